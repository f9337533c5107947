// What the organisers say to everyone. Whether it has been read stays on the phone.

import { callAs, changeAccount, now } from "./accounts.js";

const keyOf = ({ id, posted_at }) => `${id} ${posted_at}`; // a restored backup uses ids again

export const announcementsOf = (account) => account.announcements.filter(({ shown_until }) => Date.parse(shown_until) > now(account));
export const unreadAnnouncements = (account) => announcementsOf(account).filter(({ read }) => !read);

/** Fetches them if a poll has named another version. Resolves to whether any is new. */
export async function keepAnnouncements(account, named) {
  if (named === account.announcementsVersion) return false;
  const { version, announcements } = await callAs(account, "GET", "announcements");
  const known = (one, stored) => stored.announcements.find((other) => keyOf(other) === keyOf(one));
  await changeAccount(account, (stored) => ({
    announcementsVersion: version,
    announcements: announcements.map((one) => ({ ...known(one, stored), ...one })),
  }));
  return announcements.some((one) => !known(one, account));
}

export function markRead(account, some) {
  const keys = new Set(some.map(keyOf));
  const marked = (one) => (keys.has(keyOf(one)) ? { ...one, read: true } : one);
  return changeAccount(account, ({ announcements }) => ({ announcements: announcements.map(marked) }));
}
