// All that the app asks of the server by itself: polling, and sending what waits. Nothing here can
// read the phone's position.

import { accountOf, allAccounts, callAs, changeAccount, currentAccount, keepForm, leave, now, refreshProfile } from "./accounts.js";
import { keepAnnouncements } from "./announcements.js";
import { Unreachable } from "./api.js";
import { bookingsAhead, fetchBookings } from "./bookings.js";
import { fetchHistory } from "./history.js";
import { renewKeepsake } from "./keepsake.js";
import { keepMap } from "./map/keeping.js";
import { isLoss, tell, withNews } from "./news.js";
import { isHeld, onShift, reconciled } from "./offers.js";
import { begunOffers, flushOutbox } from "./outbox.js";
import { clearNotifications, keepPush } from "./push.js";
import { isQuiet } from "./quiet.js";
import { finishStopping } from "./shift.js";
import { keepSites } from "./sites.js";
import { store } from "./store.js";
import { inTurn } from "./turns.js";

const IDLE_SECONDS = 60;
const RETRY_SECONDS = 10;
const QUIET_SECONDS = 5;
const BOOKINGS_FRESH_MS = 50_000;
const PROFILE_FRESH_MS = 300_000;
const OTHERS_FRESH_MS = 3_600_000;

/** Emits "synced" after every poll, "offer" or "outing" for a new one, "withdrawn" for a lost task, and "told" for word from the organisers. */
export const events = new EventTarget();
export const connection = { lost: false };

const emit = (name) => events.dispatchEvent(new Event(name));

const openedAt = Date.now();
let timer;
let polling;
let flushing;
let flushAgain;

/** Send the outbox and poll now, and again in a while. Only the worker's `asked` breaks a quiet time. */
export async function sync({ asked = false } = {}) {
  flush(asked); // not awaited: a photo on a slow link must not hold up offers
  if (asked) await polling?.catch(() => {});
  polling ??= inTurn(() => pollAll(asked)).finally(() => (polling = undefined));
  const seconds = await polling.catch(() => RETRY_SECONDS);
  clearTimeout(timer);
  timer = setTimeout(() => sync(), 1000 * seconds);
  emit("synced");
}

/** What fails stays in the outbox, with the cause. */
function flush(asked) {
  if (flushing) {
    flushAgain ||= asked;
    return;
  }
  flushing = flushOutbox({ asked }).catch(() => {}).then(() => {
    const again = flushAgain;
    flushing = flushAgain = undefined;
    emit("synced");
    if (again) flush(true);
  });
}

const isBusy = (account) => onShift(account) || account.stopping || account.offers.some((offer) => !offer.withdrawn && !offer.booking);

/** Polls the account in use, any other with something at stake, and the rest hourly or after a push. Resolves to the seconds until the next. */
async function pollAll(asked) {
  const current = await currentAccount();
  const pushed = await store.get("news");
  const waits = [IDLE_SECONDS];
  for (const account of await allAccounts()) {
    const atStake = account.erasing || isBusy(account) || bookingsAhead(account).length > 0;
    const due = pushed || Math.abs(Date.now() - account.polledAt) > OTHERS_FRESH_MS;
    if (account.signedOut || !(account.id === current.id || atStake || due)) continue;
    if (!asked && (await isQuiet())) return QUIET_SECONDS;
    try {
      waits.push(await pollAccount(account, asked, pushed));
      connection.lost = false;
    } catch (error) {
      connection.lost = error instanceof Unreachable;
      waits.push(RETRY_SECONDS);
    }
  }
  if (waits.length === 1) connection.lost = false;
  if (connection.lost || (await isQuiet())) return Math.min(...waits, RETRY_SECONDS);
  // These are not awaited, as a large map or a slow push service must not hold up offers.
  if (current && !current.signedOut) keepMap(current).then((changed) => changed && emit("synced"));
  keepPush();
  await renewKeepsake();
  return Math.min(...waits);
}

async function pollAccount(before, asked, pushed) {
  if (before.erasing) return leave(before).then(() => IDLE_SECONDS);
  if (before.stopping && !(await finishStopping(before))) return RETRY_SECONDS;
  const poll = await callAs(before, "GET", "offers");
  const heard = { shiftEndsAt: poll.shift_ends_at, campaignState: poll.campaign_state, clockOffset: Date.parse(poll.now) - Date.now(), polledAt: Date.now() };
  await keepForm(before, poll.form_version);
  const begun = await begunOffers(before);
  const account = await changeAccount(before, (stored) => ({ ...heard, ...reconciled({ ...stored, ...heard }, poll.offers, begun) }));
  await store.remove("news");
  if (!document.hidden) clearNotifications().catch(() => {});

  const earlier = ({ id }) => before.offers.find((offer) => offer.id === id);
  if (account.offers.some((offer) => offer.state === "offered" && !earlier(offer))) emit("offer");
  if (account.offers.some((offer) => offer.withdrawn && isHeld(earlier(offer) ?? offer) && !begun.has(offer.id))) emit("withdrawn");
  await noticeTheEnd(account);

  // A worker who is waiting must learn if no more offers will come.
  const waiting = poll.offers.length === 0 && (before.offers.length > account.offers.length || !onShift(account));
  const stale = account.profileAt < openedAt || Math.abs(Date.now() - account.profileAt) > PROFILE_FRESH_MS;
  if (waiting || stale || account.finished.at(-1) !== account.profileAfter) await refreshProfile(account);
  const planning = await pollBookings(account, asked);
  if (asked || !(await isQuiet())) {
    await learnCauses(await accountOf(account.id));
    await hearOrganisers(await accountOf(account.id), poll, asked || pushed);
    await keepSites(await accountOf(account.id), { asked });
  }
  return Math.min(planning ?? IDLE_SECONDS, isBusy(account) ? poll.poll_seconds : IDLE_SECONDS);
}

async function hearOrganisers(account, poll, atOnce) {
  const announced = await keepAnnouncements(account, poll.announcements_version);
  const stale = account.historyAt < openedAt || Math.abs(Date.now() - account.historyAt) > PROFILE_FRESH_MS;
  const hasReadings = account.readingsSent + account.earnings.readings > 0;
  const rejected = hasReadings && (atOnce || stale) && (await fetchHistory(account));
  if (announced || rejected) emit("told");
}

/** A poll does not say why an accepted task has gone, so the server is asked once. */
async function learnCauses(account) {
  for (const { id, name, booking } of account.offers.filter(({ withdrawn, cause }) => withdrawn === "taken_back" && cause === undefined)) {
    const { cause = "" } = await callAs(account, "GET", `offers/${id}`).catch((error) => (error.status === 404 ? {} : Promise.reject(error)));
    const isNews = !booking && ["site_moved", "task_rescheduled"].includes(cause); // a booking brings its own
    const earlier = (news) => news.filter((item) => !(item.kind === "site_shifted" && item.name === name));
    await changeAccount(account, ({ offers, news }) => ({
      offers: offers.map((offer) => (offer.id === id ? { ...offer, cause } : offer)),
      news: isNews ? withNews({ news: earlier(news) }, { kind: cause, name }) : news,
    }));
  }
}

/** Resolves to the seconds until an outing that is being planned may be ready. */
async function pollBookings(account, asked) {
  const ahead = bookingsAhead(account);
  const due = asked || ahead.some(({ state }) => state === "planning") || Math.abs(Date.now() - account.bookingsAt) > BOOKINGS_FRESH_MS;
  if (!(account.bookingsAt < openedAt || (account.bookings.length > 0 && due))) return undefined;
  const seconds = await fetchBookings(account);
  const { bookings, news } = await accountOf(account.id);
  const wasOffered = ({ id }) => ahead.some((booking) => booking.id === id && booking.state === "offered");
  if (bookings.some((booking) => booking.state === "offered" && !wasOffered(booking))) emit("outing");
  const losses = (items) => items.filter(isLoss).length;
  if (losses(news) > losses(account.news)) emit("withdrawn");
  return seconds;
}

async function noticeTheEnd(account) {
  const ended = Date.parse(account.shiftEndsAt) <= now(account);
  if (!ended || account.endNoticed === account.shiftEndsAt) return;
  await changeAccount(account, () => ({ endNoticed: account.shiftEndsAt }));
  if (account.campaignState !== "closed") await tell(account, { kind: "shift_over" });
}
