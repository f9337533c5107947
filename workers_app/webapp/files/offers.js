// The offers that the phone holds, and what became of those that the server no longer lists.
//
// Beside the server's fields, one may have `withdrawn` (accepted, but no longer held), `selfStarted`
// or `unclaimed` (begun at a site, with signal or without), or `booking`, `mode` and `outingAt`.

import { now } from "./accounts.js";
import { siteNews, withNews } from "./news.js";

const FINISHED_REMEMBERED = 100;
const GRACE_MS = 600_000;
const GETTING_READY_MS = 3_600_000;
const WITHDRAWN_KEPT_MS = 12 * 3_600_000;

export const onShift = (account) =>
  account.campaignState !== "closed" && !account.blocked && !account.stopping && Date.parse(account.shiftEndsAt) > now(account);

export const isHeld = (offer) => offer.state === "accepted" && !offer.withdrawn;
export const hasExpired = (account, offer) => Date.parse(offer.expires_at) < now(account);

/** A booked stop can be sent for two days, but must be taken in its time. */
export const isMissed = (account, { booking, start_by, duration_s }) =>
  Boolean(booking) && Date.parse(start_by) + 1000 * duration_s + GRACE_MS < now(account);

/** An outing's stops are among the worker's tasks from when they might be getting ready for it. */
export const isImminent = (account, { booking, outingAt }) => !booking || now(account) >= outingAt - GETTING_READY_MS;

/** Arrival time would give the starting point away, so the form opens at a time set beforehand. */
export const formIsOpen = (account, offer) => Date.parse(offer.opens_at) <= now(account);

/** The change to an account that is done with an offer. A poll on its way may still list it. */
export const without = ({ offers, finished }, offer) => ({
  offers: offers.filter(({ id }) => id !== offer.id),
  finished: [...finished, offer.id].slice(-FINISHED_REMEMBERED),
});

/** Why an offer has gone, as far as the phone can tell. */
function lossOf(account, offer) {
  if (hasExpired(account, offer)) return "expired";
  if (account.campaignState !== "live") return "stopped";
  // Each stop is timed from the one before, so the server plans again when one falls through.
  return offer.state === "offered" && !offer.appointed ? "replanned" : "taken_back";
}

/**
 * The change to an account whose poll lists the offers `open`. An accepted task that the server has
 * dropped stays, since a late reading still counts: for some hours, or for good if it is in `begun`.
 */
export function reconciled(account, open, begun) {
  const known = ({ id }) => account.offers.find((offer) => offer.id === id);
  // A start whose answer was lost is listed too, though the phone has begun or even done it without.
  const unclaimed = ({ id, task, state }) =>
    account.offers.some((offer) => offer.unclaimed && offer.task === task) || (state === "accepted" && !known({ id }) && account.tasksDone.includes(task));
  const listed = open
    .filter((offer) => !account.finished.includes(offer.id) && !unclaimed(offer))
    // Another tab may have accepted it while this poll was on its way.
    .map((offer) => (offer.state === "offered" && known(offer)?.state === "accepted" ? known(offer) : offer))
    .map((offer) => (known(offer)?.selfStarted ? { ...offer, selfStarted: true } : offer));
  const [own, polled] = split(account.offers, (offer) => offer.booking || offer.unclaimed);
  const [dropped, lost] = split(polled.filter(({ id }) => !open.some((offer) => offer.id === id)), ({ state }) => state === "accepted");
  const withdrawn = dropped
    .filter((offer) => begun.has(offer.id) || now(account) - Date.parse(offer.expires_at) < WITHDRAWN_KEPT_MS)
    .map((offer) => ({ withdrawn: lossOf(account, offer), ...offer }));

  const fresh = new Set(listed.filter((offer) => !known(offer)).map(({ task }) => task));
  const news = withNews(account, ...siteNews(account.offers, listed), ...lost.map((offer) => ({ kind: lossOf(account, offer), name: offer.name, task: offer.task })))
    .map((item) => (fresh.has(item.task) ? { kind: "offered_again", name: item.name, task: item.task, at: Date.now() } : item))
    .filter((item) => item.kind !== "offered_again" || listed.some(({ task, state }) => task === item.task && state === "offered"));
  return { offers: [...listed, ...own, ...withdrawn], news };
}

const split = (items, test) => [items.filter(test), items.filter((item) => !test(item))];
