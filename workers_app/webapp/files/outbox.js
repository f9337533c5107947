// Readings and reports wait here until the server has acknowledged them. Each is given its
// identifier before the first try, so however often it is sent, it is stored once.
//
// An entry is {accountId, offer, request}. It gains `refusal` if the server said no, or else
// `trouble`, `failures` and `retryAt` if the server could not take it just then.

import { accountOf, callAs, changeAccount } from "./accounts.js";
import { Refusal } from "./api.js";
import { noteReading } from "./history.js";
import { withNews } from "./news.js";
import { formIsOpen, without } from "./offers.js";
import { isQuiet } from "./quiet.js";
import { store } from "./store.js";

const FIRST_PAUSE_MS = 10_000;
const LONGEST_PAUSE_MS = 600_000;

const keyOf = (accountId, offer) => `outbox/${accountId}/${offer.id}`;
const draftKey = (accountId, offer) => `draft/${accountId}/${offer.id}`;

export const outboxOf = (account) => store.list(`outbox/${account.id}/`);
export const isReport = ({ request: [method] }) => method === "POST";
const isSame = (one, other) => one?.request[1] === other.request[1];

/** A form being filled in survives the browser closing the page to make room for the camera. */
export const draftOf = (account, offer) => store.get(draftKey(account.id, offer));
export const saveDraft = (account, offer, draft) => store.overwrite(draftKey(account.id, offer), draft);
export const draftPartOf = (account, offer, name) => store.get(`${draftKey(account.id, offer)}/${name}`);
export const saveDraftPart = (account, offer, name, part) => store.set(`${draftKey(account.id, offer)}/${name}`, part);

export async function dropDraft(account, offer) {
  await store.remove(draftKey(account.id, offer));
  await store.removeAll(`${draftKey(account.id, offer)}/`);
}

/** The ids of the offers that have a draft, or something waiting to be sent. */
export async function begunOffers(account) {
  const keys = new Set([...(await store.keys(`draft/${account.id}/`)), ...(await store.keys(`outbox/${account.id}/`))]);
  const begun = (offer) => keys.has(draftKey(account.id, offer)) || keys.has(keyOf(account.id, offer));
  return new Set(account.offers.filter(begun).map(({ id }) => id));
}

/** A reading takes the place of a report, or of other answers. A second tap or tab adds nothing. */
export function queueReading(account, offer, reading) {
  const about = offer.unclaimed ? { task: offer.task, mode: offer.mode, site_moves: offer.moves } : { offer: offer.id };
  const content = ({ taken_at, form_seconds, circumstances, ...rest }) => JSON.stringify(rest);
  const body = { ...about, ...reading };
  const repeats = (before) => !before.refusal && content(before.request[2]) === content(body);
  return queue(account, offer, ["PUT", `readings/${crypto.randomUUID()}`, body], repeats);
}

/** A report never takes the place of a reading that may yet be accepted. Resolves to whether it is kept. */
export async function queueImpossible(account, offer, note) {
  const request = ["POST", `offers/${offer.id}/impossible`, { note }];
  return isReport(await queue(account, offer, request, (before) => !before.refusal && !isReport(before)));
}

async function queue(account, offer, request, stands) {
  const entry = { accountId: account.id, offer, request };
  const kept = await store.update(keyOf(account.id, offer), (before) => (before && stands(before) ? before : entry));
  navigator.serviceWorker?.ready.then((worker) => worker.sync?.register("outbox")).catch(() => {});
  return kept;
}

/** Changes an entry, unless another has taken its place. */
const amend = (entry, change) => store.update(keyOf(entry.accountId, entry.offer), (kept) => (isSame(kept, entry) ? change(kept) : kept));

export const retry = (entry) => amend(entry, ({ accountId, offer, request }) => ({ accountId, offer, request }));
export const takeBack = (entry) => amend(entry, () => undefined);
export const discard = (entry) => settle(entry);

/** The offer as it stands, since its form may open sooner once a stop before it is dropped. */
export const offerOf = (account, { offer }) => account.offers.find(({ id }) => id === offer.id) ?? offer;

/** Send what is due, for every campaign. Rejects if something should be tried again. */
export async function flushOutbox({ asked = false } = {}) {
  let failure;
  for (const key of await store.keys("outbox/")) {
    const entry = await store.get(key);
    const account = entry && (await accountOf(entry.accountId));
    if (!account || account.signedOut || entry.refusal) continue;
    const resting = entry.retryAt > Date.now() && entry.retryAt <= Date.now() + LONGEST_PAUSE_MS;
    const due = formIsOpen(account, offerOf(account, entry)) && (asked || !(resting || (await isQuiet())));
    if (due) await send(account, entry).catch((error) => (failure = error));
    else failure ??= new Error("Something in the outbox is not due yet.");
  }
  if (failure) throw failure;
}

async function send(account, entry) {
  try {
    const receipt = await deliver(account, entry);
    const { task, name } = entry.offer;
    if (receipt) await noteReading(account, { id: receipt.id, state: receipt.state, task, name, taken_at: entry.request[2].taken_at });
    await settle(entry, receipt ? (receipt.state === "surplus" ? "surplus" : "arrived") : "reported");
  } catch (error) {
    if (error instanceof Refusal && ![401, 429].includes(error.status) && error.code !== "too_early") {
      // Kept, so that the worker sees why and decides what becomes of it.
      await amend(entry, (kept) => ({ ...kept, refusal: { code: error.code, detail: error.message } }));
      return;
    }
    await amend(entry, (kept) => ({ ...kept, ...setback(kept, error) }));
    throw error;
  }
}

/** An offer is purged in time. Its reading then goes by its task, as one begun offline does. */
async function deliver(account, { offer, request }) {
  const [method, path, { offer: answered, ...reading }] = request;
  try {
    return await callAs(account, ...request);
  } catch (error) {
    if (error.code !== "not_found" || !answered || !offer.task || !account.campaign.site_starts) throw error;
    return callAs(account, method, path, { ...reading, task: offer.task, mode: account.choices.mode });
  }
}

/** A server that cannot take a reading is asked less and less often: photos cost the worker's data. */
function setback({ failures = 0 }, error) {
  if (!error.status || error.status === 401) return { trouble: "no_signal" };
  const trouble = { 409: "too_early", 429: "throttled", 507: "storage_full" }[error.status] ?? "server";
  return { trouble, failures: failures + 1, retryAt: Date.now() + Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS) };
}

async function settle(entry, kind) {
  const { accountId, offer } = entry;
  if (!isSame(await store.get(keyOf(accountId, offer)), entry)) return;
  await changeAccount({ id: accountId }, (account) => {
    if (account.finished.includes(offer.id) || !kind) return without(account, offer);
    return {
      ...without(account, offer),
      news: withNews(account, { kind, name: offer.name }),
      readingsSent: account.readingsSent + Number(kind !== "reported"),
      verdicts: account.verdicts.filter(({ task }) => task !== offer.task),
      tasksDone: [...account.tasksDone, offer.task].filter(Boolean),
      lastSite: { name: offer.name, lat: offer.lat, lon: offer.lon, at: Date.parse(offer.starts_at) },
    };
  });
  if (!(await amend(entry, () => undefined))) await dropDraft({ id: accountId }, offer);
}
