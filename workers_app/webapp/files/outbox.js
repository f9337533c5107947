// Readings and reports wait here until the server has acknowledged them. Each is given its
// identifier before the first try, so however often it is sent, it is stored once.

import { accountOf, callAs, changeAccount } from "./accounts.js";
import { Refusal } from "./api.js";
import { store } from "./store.js";

const FINISHED_REMEMBERED = 50;

const keyOf = (accountId, offer) => `outbox/${accountId}/${offer.id}`;
const draftKey = (accountId, offer) => `draft/${accountId}/${offer.id}`;

export const outboxOf = (account) => store.list(`outbox/${account.id}/`);
export const discard = (entry) => settle(entry);

/** A form being filled in survives the browser closing the page to make room for the camera. */
export const draftOf = (account, offer) => store.get(draftKey(account.id, offer));
export const saveDraft = (account, offer, draft) => store.set(draftKey(account.id, offer), draft);
export const dropDraft = (account, offer) => store.remove(draftKey(account.id, offer));

export function queueReading(account, offer, reading) {
  return queue(account, offer, ["PUT", `readings/${crypto.randomUUID()}`, { offer: offer.id, ...reading }]);
}

export function queueImpossible(account, offer, note) {
  return queue(account, offer, ["POST", `offers/${offer.id}/impossible`, { note }]);
}

/** One entry for each offer: a second tap or tab adds nothing. Only a refused one is replaced. */
async function queue(account, offer, request) {
  const entry = { accountId: account.id, offer, request };
  await store.update(keyOf(account.id, offer), (before) => (before && !before.refusal ? before : entry));
  navigator.serviceWorker?.ready.then((worker) => worker.sync?.register("outbox")).catch(() => {});
}

/** Send what waits, for every campaign. Rejects if something should be tried again. */
export async function flushOutbox() {
  let failure;
  for (const entry of await store.list("outbox/")) {
    const account = await accountOf(entry.accountId);
    if (entry.refusal || !account || account.signedOut) continue;
    await send(account, entry).catch((error) => (failure = error));
  }
  if (failure) throw failure;
}

async function send(account, entry) {
  try {
    const receipt = await callAs(account, ...entry.request);
    await settle(entry);
    const sent = { name: entry.offer.name, state: receipt?.state ?? "reported", at: Date.now() };
    await changeAccount(account, () => ({ sent }));
  } catch (error) {
    const final = error instanceof Refusal && ![401, 429].includes(error.status) && error.code !== "too_early";
    if (!final) throw error;
    const refusal = { code: error.code, detail: error.message };
    // Kept, so that the worker sees why and decides what becomes of it.
    await store.update(keyOf(account.id, entry.offer), (kept) => kept && { ...kept, refusal });
  }
}

async function settle({ accountId, offer }) {
  // Remembered, because a poll already on its way may still list the offer.
  await changeAccount({ id: accountId }, ({ offers, finished }) => ({
    offers: offers.filter(({ id }) => id !== offer.id),
    finished: [...finished, offer.id].slice(-FINISHED_REMEMBERED),
  }));
  await store.remove(draftKey(accountId, offer));
  await store.remove(keyOf(accountId, offer));
}
