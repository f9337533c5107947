// The organisers' announcements: the unread ones on the home screen, and all on a screen of their own.

import { now } from "../accounts.js";
import { announcementsOf, markRead, unreadAnnouncements } from "../announcements.js";
import { written } from "../forms/writing.js";
import { _, time } from "../text.js";
import { button, card, h, link, notice } from "../view.js";

const posted = (account, { posted_at }) => h("small", time(posted_at, now(account)));

/** Only the latest is shown, or a newcomer would have to scroll past them all to find a task. */
export function announcementNotice(account, refresh) {
  const [latest] = unreadAnnouncements(account);
  return latest && notice("info", { role: "status" },
    h("strong", _("Message from the organisers")),
    posted(account, latest),
    written(latest.text),
    button(_("Got it"), () => markRead(account, [latest]).then(refresh), "plain", { id: `read-${latest.id}` }),
  );
}

export const announcementsLink = (account) => announcementsOf(account).length > 0 && link(_("Announcements"), "announcements", "quiet");

export async function announcementsScreen({ account }) {
  const all = announcementsOf(account);
  if (!document.hidden && all.some(({ read }) => !read)) await markRead(account, all);
  return {
    title: _("Announcements"),
    back: "tasks",
    live: true,
    body: all.length > 0 ? all.map((one) => card(undefined, posted(account, one), written(one.text))) : [h("p", _("There are no announcements just now."))],
  };
}
