// Checking in, polling for offers and answering them. Nothing here can read the phone's position,
// so it has no say in whether or when anything is sent.

import { callAs, changeAccount, currentAccount, now, refreshProfile } from "./accounts.js";
import { Refusal, Unreachable } from "./api.js";
import { dropDraft, flushOutbox, outboxOf } from "./outbox.js";

const IDLE_POLL_SECONDS = 60;
const RETRY_SECONDS = 10;
const MINUTE_MS = 60_000;
const PROFILE_FRESH_MS = 5 * MINUTE_MS;

/** Emits "synced" after every poll, "offer" for a new one, and "withdrawn" for a lost task. */
export const events = new EventTarget();
export const connection = { lost: false };

export const onShift = (account) => account.campaignState !== "closed" && Date.parse(account.shiftEndsAt) > now(account);

/** Start from a saved place or, with none, from the site of the last task. */
export function checkIn(account, place) {
  const { mode, hours, maxLegKm } = account.choices;
  return inTurn(async () => {
    const shift = await callAs(account, "PUT", "shift", {
      point: place ? { lat_e3: place.lat_e3, lon_e3: place.lon_e3, privacy: place.preset } : null,
      mode,
      until: new Date(MINUTE_MS * (Math.floor(now(account) / MINUTE_MS) + 60 * hours)).toISOString(),
      max_leg_km: maxLegKm ?? undefined,
    });
    await changeAccount(account, () => ({ shiftEndsAt: shift.ends_at, startedFrom: place, allowance_spent: false }));
    profileDueAt = 0;
  });
}

export async function endShift(account) {
  await flushOutbox(); // first, because ending the shift gives back accepted offers
  return inTurn(async () => {
    await callAs(account, "DELETE", "shift");
    const unsent = (await outboxOf(account)).map(({ offer }) => offer);
    await changeAccount(account, () => ({ shiftEndsAt: null, offers: unsent }));
  });
}

export function accept(account, offer) {
  return inTurn(async () => {
    const accepted = await callAs(account, "POST", `offers/${offer.id}/accept`);
    await changeAccount(account, ({ offers }) => ({
      offers: offers.map((held) => (held.id === offer.id ? accepted : held)),
    }));
  });
}

export function decline(account, offer) {
  return inTurn(async () => {
    if (!offer.withdrawn) await callAs(account, "POST", `offers/${offer.id}/decline`);
    await changeAccount(account, ({ offers }) => ({ offers: offers.filter(({ id }) => id !== offer.id) }));
    await dropDraft(account, offer);
  });
}

// Polls and the worker's actions take turns, so that a slow poll cannot undo a later action.
let queue = Promise.resolve();
function inTurn(work) {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

let timer;
let polling;
let flushing;
let profileDueAt = 0;

/** Send the outbox and poll now, and again in a while. */
export async function sync() {
  // A photo on a slow link must not hold up offers. What fails stays in the outbox.
  flushing ??= flushOutbox().catch(() => {}).then(() => {
    flushing = undefined;
    events.dispatchEvent(new Event("synced"));
  });
  polling ??= inTurn(poll).finally(() => (polling = undefined));
  const seconds = await polling.catch(() => RETRY_SECONDS);
  clearTimeout(timer);
  timer = setTimeout(sync, 1000 * seconds);
  events.dispatchEvent(new Event("synced"));
}

/** Resolves to the seconds until the next poll. */
async function poll() {
  const before = await currentAccount();
  if (!before || before.signedOut) return IDLE_POLL_SECONDS;
  try {
    const news = await callAs(before, "GET", "offers");
    connection.lost = false;
    const clockOffset = Date.parse(news.now) - Date.now();
    // Fetched now, because the form may be needed where there is no signal.
    const current = [null, before.form?.version].includes(news.form_version);
    const form = current ? before.form : await callAs(before, "GET", `forms/${news.form_version}`);
    const account = await changeAccount(before, (stored) => ({
      offers: merged(stored, news.offers),
      shiftEndsAt: news.shift_ends_at,
      campaignState: news.campaign_state,
      clockOffset,
      form,
    }));
    const isNew = (offer) => offer.state === "offered" && !before.offers.some(({ id }) => id === offer.id);
    if (account.offers.some(isNew)) events.dispatchEvent(new Event("offer"));
    const isLost = (offer) => offer.withdrawn && before.offers.some(({ id, withdrawn }) => id === offer.id && !withdrawn);
    const unsent = await outboxOf(account);
    if (unsent.length === 0 && account.offers.some(isLost)) events.dispatchEvent(new Event("withdrawn"));

    const busy = onShift(account) || news.offers.length > 0 || unsent.length > 0;
    // A worker who is waiting must learn if no more offers will come.
    if (news.offers.length > 0) profileDueAt = 0;
    else if (!onShift(account) || Date.now() >= profileDueAt) {
      await refreshProfile(account);
      profileDueAt = Date.now() + PROFILE_FRESH_MS;
    }
    return busy ? news.poll_seconds : IDLE_POLL_SECONDS;
  } catch (error) {
    connection.lost = error instanceof Unreachable;
    if (error instanceof Refusal && error.status === 401) {
      await changeAccount(before, ({ token }) => ({ signedOut: token === before.token }));
    }
    throw error;
  }
}

/** An accepted task that the server has dropped stays until dismissed: a late reading still counts. */
function merged({ offers, finished }, open) {
  const withdrawn = offers
    .filter((offer) => offer.state === "accepted" && !open.some(({ id }) => id === offer.id))
    .map((offer) => ({ ...offer, withdrawn: true }));
  return [...open, ...withdrawn].filter(({ id }) => !finished.includes(id));
}
