// Booking ahead, and keeping the outings for use with no signal. Nothing here can read the phone's
// position. An accepted outing's stops join the account's offers, so they are done like any other.

import { callAs, changeAccount, keepForm, now, places } from "./accounts.js";
import { siteNews, withNews } from "./news.js";
import { formIsOpen, isMissed } from "./offers.js";
import { begunOffers, flushOutbox } from "./outbox.js";
import { decline, pointOf } from "./shift.js";
import { store } from "./store.js";
import { inTurn } from "./turns.js";

const calendarKey = (account, { id }) => `kept/${account.id}/calendar/${id}`;

/** The bookings that are neither over nor cancelled, in order of time. */
export function bookingsAhead(account) {
  const isOver = ({ state, until, ends_at }) => Math.max(Date.parse(until), state === "accepted" ? Date.parse(ends_at) : 0) < now(account);
  return account.bookings.filter((booking) => !["cancelled", "finished"].includes(booking.state) && !isOver(booking));
}

/** Books each of `times`, which are {starts_at, until}. Resolves to the bookings for them. */
export function book(account, place, times, weekly) {
  const { mode, maxLegKm } = account.choices;
  return inTurn(async () => {
    await places.markSent(place);
    await changeAccount(account, () => ({ bookingsAt: 0 })); // so that a poll finds them if the answer is lost
    const body = { point: pointOf(place), mode, times, weekly, max_leg_km: maxLegKm ?? undefined };
    await keep(account, await callAs(account, "POST", "bookings", body));
    const asked = ({ starts_at }) => times.some((time) => Date.parse(time.starts_at) === Date.parse(starts_at));
    return bookingsAhead(await changeAccount(account, () => ({ bookingDraft: undefined }))).filter(asked);
  });
}

/** Resolves to the seconds until it is worth asking again, if it is. */
export async function fetchBookings(account) {
  const agenda = await callAs(account, "GET", "bookings");
  await keep(account, agenda);
  return agenda.poll_seconds;
}

/** Makes one change, and then fetches all, since a refusal too means that the outing is not as it was shown. */
function change(account, method, path, json) {
  return inTurn(async () => {
    await changeAccount(account, () => ({ bookingsAt: 0 }));
    const refusal = await callAs(account, method, path, json).then(() => {}, (error) => error.code ? error : Promise.reject(error));
    await fetchBookings(account);
    if (refusal) throw refusal;
  });
}

export const acceptOuting = (account, { id }, stops) => change(account, "POST", `bookings/${id}/accept`, { stops: stops.map((stop) => stop.id) });
export const planAgain = (account, { id }) => change(account, "POST", `bookings/${id}/plan`);

export async function cancelBooking(account, { id }, { series = false } = {}) {
  await flushOutbox({ asked: true }).catch(() => {}); // first, because cancelling gives back the stops
  await change(account, "DELETE", series ? `bookings/${id}/series` : `bookings/${id}`);
}

export async function dropStop(account, stop) {
  await decline(account, stop);
  await inTurn(() => fetchBookings(account));
}

async function keep(account, agenda) {
  if (agenda.bookings.length > 0) await keepForm(account, agenda.form_version);
  const begun = await begunOffers(account);
  const clockOffset = Date.parse(agenda.now) - Date.now();
  await changeAccount(account, (stored) => ({
    clockOffset,
    bookings: agenda.bookings,
    bookingsAt: Date.now(),
    offers: withStops({ ...stored, clockOffset }, agenda.bookings, begun),
    news: withNews(stored, ...agenda.bookings.flatMap((booking) => newsOf(stored, booking))),
  }));
  const accepted = agenda.bookings.filter(({ state }) => state === "accepted");
  for (const key of await store.keys(`kept/${account.id}/calendar/`)) {
    if (!accepted.some((booking) => key === calendarKey(account, booking))) await store.remove(key);
  }
  for (const booking of accepted) await calendarOf(account, booking).catch(() => {});
}

/** A stop that has gone stays on the phone if its worker may be at it, since a late reading still counts. */
function withStops(account, bookings, begun) {
  const stopsOf = ({ id, mode, stops, starts_at, set_off_at }) => {
    const outingAt = Math.min(Date.parse(starts_at), Date.parse(set_off_at));
    return stops.filter(({ state }) => state === "accepted").map((stop) => ({ ...stop, booking: id, mode, outingAt }));
  };
  const held = bookings.flatMap(stopsOf).filter(({ id }) => !account.finished.includes(id));
  const takenBack = ({ id }) => bookings.some(({ changes }) => changes.some(({ offer }) => offer === id));
  const gone = account.offers
    .filter((offer) => offer.booking && !held.some(({ id }) => id === offer.id))
    .filter((offer) => begun.has(offer.id) || (takenBack(offer) && formIsOpen(account, offer) && !isMissed(account, offer)));
  return [...account.offers.filter(({ booking }) => !booking), ...held, ...gone.map((offer) => ({ withdrawn: "taken_back", ...offer }))];
}

function newsOf(account, booking) {
  const before = account.bookings.find(({ id }) => id === booking.id);
  if (!before || ["cancelled", "finished"].includes(before.state)) return [];
  const date = booking.starts_at;
  if (booking.state === "cancelled") return [{ kind: booking.cause === "shift_changed" ? "outing_cancelled" : "outing_off", date }];
  const known = ({ offer }) => before.changes.some((change) => change.offer === offer) || account.finished.includes(offer);
  const changes = before.state === "accepted" ? booking.changes.filter((change) => !known(change)) : [];
  const kinds = { expired: "stop_missed", site_moved: "stop_moved", task_rescheduled: "stop_rescheduled" };
  const ahead = booking.stops.filter(({ state }) => state === "accepted");
  return [...changes.map(({ name, cause }) => ({ kind: kinds[cause] ?? "stop_removed", name })), ...siteNews(before.stops, ahead)];
}

/** The server's calendar file, which holds only the server's times. It is fetched once for each set of stops. */
export async function calendarOf(account, booking) {
  const stops = booking.stops.map(({ id }) => id).join();
  const kept = await store.get(calendarKey(account, booking));
  if (kept?.stops === stops) return kept.text;
  const read = async (response) => {
    const text = await response.text();
    if (!text.startsWith("BEGIN:VCALENDAR")) throw new Error("This is no calendar.");
    return text;
  };
  const text = await callAs(account, "GET", `bookings/${booking.id}/calendar`, undefined, { read });
  await store.set(calendarKey(account, booking), { stops, text });
  return text;
}
