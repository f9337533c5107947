// What has happened that the worker has yet to be told. It is kept with the account, so that it
// waits for them if the app is closed. An item is {kind, at, name or date}, and screens/news.js words it.

import { changeAccount } from "./accounts.js";

const MOST = 50;
const SHOWN_FOR_MS = 60_000;

/** These cost the worker something, so they stay until they are dismissed. */
export const isLasting = ({ kind }) => isLoss({ kind }) || ["surplus", "site_renamed", "site_shifted", "site_moved", "task_rescheduled"].includes(kind);
export const isLoss = ({ kind }) => ["stop_removed", "stop_moved", "stop_rescheduled", "stop_missed", "outing_off"].includes(kind);

/** The news of accepted stops that the phone held `before`, and whose sites have been corrected since. */
export function siteNews(before, stops) {
  return stops.flatMap(({ id, name, lat, lon }) => {
    const was = before.find((stop) => stop.id === id && stop.state === "accepted");
    const renamed = was && was.name !== name && { kind: "site_renamed", name, was: was.name };
    return [renamed, was && (was.lat !== lat || was.lon !== lon) && { kind: "site_shifted", name }].filter(Boolean);
  });
}

const isCurrent = (item) => isLasting(item) || !(Date.now() - item.seenAt > SHOWN_FOR_MS);

export const currentNews = (account) => account.news.filter(isCurrent);

/** The account's news with these items added. */
export const withNews = (account, ...items) =>
  [...currentNews(account), ...items.map((item) => ({ ...item, at: Date.now() }))].slice(-MOST);

export const tell = (account, item) => changeAccount(account, (stored) => ({ news: withNews(stored, item) }));

/** Starts the time for which passing news is shown. */
export async function markSeen(account) {
  if (account.news.every(({ seenAt }) => seenAt)) return;
  const latest = account.news.at(-1).at;
  const seen = (item) => (item.at <= latest ? { seenAt: Date.now(), ...item } : item);
  await changeAccount(account, ({ news }) => ({ news: news.map(seen) }));
}

export const dismiss = (account, kind) => changeAccount(account, ({ news }) => ({ news: news.filter((item) => item.kind !== kind) }));
