// Durable values by key, in IndexedDB. Its transactions are atomic across tabs.

export class StorageError extends Error {}

/** Its "message" tells a page that another tab, or the service worker, has changed what it may be showing. */
export const changes = new BroadcastChannel("crowdveil");

let opened;

function database() {
  opened ??= new Promise((resolve, reject) => {
    const request = indexedDB.open("crowdveil");
    request.onupgradeneeded = () => request.result.createObjectStore("values");
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      request.result.onclose = () => (opened = undefined);
      resolve(request.result);
    };
  });
  return opened;
}

/** Run `work(values)`, and give the result of the request that it returns once all is on disk. */
async function transact(mode, work) {
  try {
    const transaction = (await database()).transaction("values", mode, { durability: "strict" });
    const request = work(transaction.objectStore("values"));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return request.result;
  } catch (cause) {
    opened = undefined;
    throw new StorageError("The browser's storage failed.", { cause });
  }
}

const startingWith = (prefix) => IDBKeyRange.bound(prefix, `${prefix}\uffff`);

export const store = {
  get: (key) => transact("readonly", (values) => values.get(key)),

  /** The values whose keys start with `prefix`. */
  list: (prefix) => transact("readonly", (values) => values.getAll(startingWith(prefix))),

  keys: (prefix) => transact("readonly", (values) => values.getAllKeys(startingWith(prefix))),

  /** Replace the value by `change(value)` and return it. Undefined deletes the key. */
  async update(key, change) {
    let value;
    let failure;
    await transact("readwrite", (values) => {
      const request = values.get(key);
      request.onsuccess = () => {
        try {
          value = change(request.result);
        } catch (error) {
          failure = error;
          return;
        }
        if (value === undefined) values.delete(key);
        else values.put(value, key);
      };
      return request;
    });
    if (failure) throw failure;
    if (/^(account|outbox)\//.test(key)) changes.postMessage(key);
    return value;
  },

  set: (key, value) => store.update(key, () => value),

  /** Like `set`, without first reading the old value or telling other tabs. It is for what changes with each tap. */
  overwrite: (key, value) => transact("readwrite", (values) => values.put(value, key)),

  remove: (key) => store.set(key, undefined),
  removeAll: (prefix) => transact("readwrite", (values) => values.delete(startingWith(prefix))),
};
