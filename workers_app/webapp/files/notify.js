// The service worker's part in Web Push. A message holds only a kind, which is put into words here.
// It asks nothing of the server, since a message may be held back until the phone wakes or has signal.

import { store } from "./store.js";
import { _, direction, language } from "./text.js";
import { loadTranslations } from "./translations.js";

function wording(kind) {
  const known = new Map([
    ["offer", [_("New offer"), _("Open the app in the next few minutes to see it.")]],
    ["missed", [_("You missed an offer"), _("Open the app if you would like more.")]],
    ["outing", [_("Your outing is ready"), _("Open the app to see it and accept it.")]],
    ["reminder", [_("Your outing is coming up"), _("Open the app to see when to leave.")]],
    ["changed", [_("Your outing has changed"), _("Open the app before you set off.")]],
    ["cancelled", [_("Something that you accepted was cancelled"), _("Open the app before you go any further.")]],
    ["site", [_("A site that you are going to has changed"), _("Open the app before you go any further.")]],
    ["rejected", [_("A reading was rejected"), _("Open the app to see why.")]],
    ["redo", [_("A reading was sent back to you"), _("Open the app to see why.")]],
    ["announced", [_("Message from the organisers"), _("Open the app to read it.")]],
  ]);
  return known.get(kind) ?? [_("There is news for you"), _("Open the app to see it.")];
}

/** Every message shows a notification, whatever fails: Safari ends a subscription whose messages do not. */
export async function notify(registration, data) {
  const kind = await Promise.resolve().then(() => data.json().kind).catch(() => undefined);
  await loadTranslations((name) => caches.match(name, { ignoreVary: true }));
  await store.set("news", true).catch(() => {});
  const [title, body] = wording(kind);
  const tag = kind === "missed" ? "offer" : String(kind); // so that it replaces the offer that it is about
  // It names no icon, which the browser would fetch from the server.
  await registration.showNotification(title, { body, tag, renotify: true, lang: language(), dir: direction() });
}
