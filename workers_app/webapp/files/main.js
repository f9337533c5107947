// Shows the screen that the address names, and keeps it up to date.
//
// A screen is an async function from {account, argument, opening, refresh} to {title, body, actions}.
// It may add `tab` (its tab), `back` (a route), `live` (to be redrawn when there is news) and
// `nowhereToGo` (to save the battery that following the position takes).

import { currentAccount } from "./accounts.js";
import { allowSound, keepAwake, signal } from "./attention.js";
import { calibrationScreen } from "./forms/sound/calibration.js";
import { restore } from "./keepsake.js";
import { hasExpired, isHeld, onShift } from "./offers.js";
import { stopFollowing } from "./position.js";
import { hearsByPush } from "./push.js";
import { isQuiet } from "./quiet.js";
import { accountScreen, erasingScreen, farewellScreen, leaveScreen, placesScreen, signedOutScreen } from "./screens/account.js";
import { announcementsScreen } from "./screens/announcements.js";
import { bookScreen } from "./screens/book.js";
import { checkInScreen } from "./screens/check-in.js";
import { earningsScreen } from "./screens/earnings.js";
import { historyScreen } from "./screens/history.js";
import { consentScreen, recoverScreen, recoveryCodeScreen, welcomeScreen } from "./screens/joining.js";
import { appLanguageMenu } from "./screens/language.js";
import { newPlaceScreen } from "./screens/new-place.js";
import { notificationsScreen } from "./screens/notifications.js";
import { outingScreen } from "./screens/outing.js";
import { privacyScreen } from "./screens/privacy.js";
import { readingScreen } from "./screens/reading.js";
import { reportScreen } from "./screens/report.js";
import { sentScreen } from "./screens/sent.js";
import { siteScreen } from "./screens/site.js";
import { sitesScreen } from "./screens/sites.js";
import { tasksScreen } from "./screens/tasks.js";
import { changes, store } from "./store.js";
import { events, sync } from "./sync.js";
import { _, direction, language } from "./text.js";
import { loadTranslations } from "./translations.js";
import { button, explain, h, icon, ignoreSecondTap, link, notice, present, showError } from "./view.js";

const FOR_ANYONE = new Map([
  ["join", consentScreen],
  ["recover", recoverScreen],
  ["welcome", welcomeScreen],
]);
const FOR_WORKERS = new Map([
  ["account", accountScreen],
  ["announcements", announcementsScreen],
  ["book", bookScreen],
  ["calibrate", calibrationScreen],
  ["check-in", checkInScreen],
  ["earnings", earningsScreen],
  ["impossible", reportScreen],
  ["leave", leaveScreen],
  ["new-place", newPlaceScreen],
  ["notifications", notificationsScreen],
  ["outing", outingScreen],
  ["places", placesScreen],
  ["privacy", privacyScreen],
  ["reading", readingScreen],
  ["readings", historyScreen],
  ["recovery-code", recoveryCodeScreen],
  ["sent", sentScreen],
  ["site", siteScreen],
  ["sites", sitesScreen],
]);

const byId = (id) => document.getElementById(id);

let shown; // the screen on display, or undefined while another is being opened
let latest = 0;
let missedNews = false;

async function build(opening) {
  if (!isSecureContext) {
    const advice = _("Phones only give a location to pages that are served over HTTPS. Ask the organisers for a link that starts with https.");
    return { title: _("This link is not secure"), body: [notice("bad", advice)] };
  }
  const [name, argument = ""] = location.hash.slice(1).split("=");
  try {
    await restore();
    const account = await currentAccount();
    let screen = FOR_ANYONE.get(name);
    if (await store.get("farewell")) screen = farewellScreen;
    else if (!account) screen ??= welcomeScreen;
    else if (account.erasing) screen ??= erasingScreen;
    else if (account.signedOut) screen ??= signedOutScreen;
    else if (!account.recoverySaved) screen ??= recoveryCodeScreen;
    screen ??= FOR_WORKERS.get(name) ?? tasksScreen;
    return { account, ...(await screen({ account, argument, opening, refresh })) };
  } catch (error) {
    return {
      title: _("That did not work"),
      body: [notice("bad", explain(error))],
      actions: [button(_("Try again"), open, "primary"), link(_("Back to the start"), "")],
    };
  }
}

async function open() {
  const turn = ++latest;
  shown = undefined;
  stopFollowing();
  showError("");
  const screen = await build(true);
  if (turn !== latest) return;
  draw(screen, (parent, children) => parent.replaceChildren(...children));
  byId("screen").scrollTop = 0;
  byId("title").focus();
  if (missedNews) await refresh();
}

async function refresh() {
  missedNews = !shown;
  if (!shown?.live) return;
  const turn = ++latest;
  const screen = await build(false);
  if (turn !== latest) return;
  const focused = document.activeElement.id;
  draw(screen, replaceChanged);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/** Leaves alone what has not changed, so that neither a tap nor a screen reader loses its place. */
function replaceChanged(parent, children) {
  const markup = (element) => element.outerHTML.replaceAll(' aria-busy="true"', "");
  const before = [...parent.children];
  children.forEach((child, index) => {
    if (!before[index]) parent.append(child);
    else if (markup(before[index]) !== markup(child)) before[index].replaceWith(child);
  });
  for (const extra of before.slice(children.length)) extra.remove();
}

function draw(screen, put) {
  const { account, title, body, actions = [], tab, back } = screen;
  shown = screen;
  if (screen.nowhereToGo) stopFollowing();
  document.title = title;
  Object.assign(document.documentElement, { lang: language(), dir: direction() });
  put(byId("bar"), present([
    back === undefined
      ? icon("shield")
      : h("a", { href: `#${back}`, "aria-label": _("Back") }, icon("back")),
    h("span", { dir: "auto" }, screen.brand ?? account?.campaign.name ?? "Crowdveil"),
    // Choosing draws the screen afresh, so the menu is left off those where the worker fills things in.
    (back === undefined || back === "account") && appLanguageMenu(open),
  ]));
  put(byId("screen"), present([h("h1", { id: "title", tabindex: -1 }, h("bdi", title)), body]));
  put(byId("actions"), present(actions));
  put(byId("tabs"), tab ? tabs(account, tab) : []);
  stayAwakeIfWaiting();
}

function stayAwakeIfWaiting() {
  if (!shown) return;
  const { account } = shown;
  keepAwake(account && onShift(account) && !hearsByPush(account) && !account.offers.some((offer) => isHeld(offer) && !offer.booking));
}

function tabs(account, current) {
  const offered = [...account.offers, ...account.bookings].filter((each) => each.state === "offered" && !hasExpired(account, each)).length;
  const tab = (route, symbol, label, count) =>
    h("a", { href: `#${route}`, "aria-current": route === current && "page" }, icon(symbol), label, count > 0 && h("b", count));
  return present([
    tab("tasks", "pin", _("Tasks"), offered),
    account.campaign.paid ? tab("earnings", "wallet", _("Earnings")) : tab("earnings", "sum", _("Your part")),
    tab("account", "person", _("Account")),
  ]);
}

await loadTranslations();
addEventListener("hashchange", open);
addEventListener("online", () => sync());
addEventListener("click", ignoreSecondTap, { capture: true });
addEventListener("click", allowSound);
addEventListener("click", stayAwakeIfWaiting);
document.addEventListener("visibilitychange", () => {
  stayAwakeIfWaiting();
  if (!document.hidden) sync();
});
// Enter in a one-line field presses the screen's main button, unless the screen is a long form.
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target.enterKeyHint === "go") document.querySelector("#actions .primary").click();
});
changes.addEventListener("message", refresh);
events.addEventListener("synced", refresh);
events.addEventListener("offer", () => signal(_("New offer")));
events.addEventListener("outing", () => signal(_("An outing is ready for your answer")));
events.addEventListener("withdrawn", () => signal(_("A task is no longer held for you")));
events.addEventListener("told", () => signal(_("Message from the organisers")));
await open();
// Registering asks the server for the worker's files, so it too waits for the end of a quiet time.
if (!(await isQuiet().catch(() => false))) {
  navigator.serviceWorker?.register("service-worker.js", { type: "module", updateViaCache: "none" }).catch(console.warn);
}
await sync();
