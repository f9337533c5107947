// Tells the worker what has happened, and what still waits to be sent.

import { allAccounts, now, switchTo } from "../accounts.js";
import { unreadAnnouncements } from "../announcements.js";
import { Refusal } from "../api.js";
import { currentNews, dismiss, isLasting, markSeen } from "../news.js";
import { formIsOpen, isImminent } from "../offers.js";
import { discard, isReport, offerOf, retry, takeBack } from "../outbox.js";
import { connection, sync } from "../sync.js";
import { _, day, listed, plural, time } from "../text.js";
import { button, explain, go, h, link, notice } from "../view.js";
import { siteName, whyWithdrawn } from "./offer.js";

/** The tone and the words for some items of one kind. */
function worded(kind, items) {
  const names = [...new Set(items.map(siteName))];
  const [count, values] = [names.length, { task: listed(names) }];
  const days = { day: listed([...new Set(items.filter(({ date }) => date).map(({ date }) => day(date)))]) };
  const each = (words) => [...new Set(items.map((item) => words({ task: siteName(item), was: item.was })))].join(" ");
  const calendar = _("If the outing is in your calendar, add it again.");
  return {
    arrived: ["good", plural("Thank you. Your reading for {task} has arrived.", "Thank you. Your readings for {task} have arrived.", count, values)],
    reported: ["good", _("Thank you. The organisers will look into {task}.", values)],
    surplus: ["warning", plural(
      "Your reading for {task} was kept, but the task was no longer free for you. The organisers decide whether it counts.",
      "Your readings for {task} were kept, but the tasks were no longer free for you. The organisers decide whether they count.", count, values)],
    declined: ["info", _("You declined {task}.", values)],
    given_back: ["info", _("You gave back {task}.", values)],
    expired: ["info", plural("The offer of {task} ran out before it was answered.", "The offers of {task} ran out before they were answered.", count, values)],
    taken_back: ["info", plural("The offer of {task} was taken back.", "The offers of {task} were taken back.", count, values)],
    replanned: ["info", plural("Your route changed, so the offer of {task} was taken back.", "Your route changed, so the offers of {task} were taken back.", count, values)],
    stopped: ["info", plural("The campaign has stopped, so the offer of {task} was taken back.", "The campaign has stopped, so the offers of {task} were taken back.", count, values)],
    offered_again: ["info", plural("The offer of {task} was made again. Check its time and terms.", "The offers of {task} were made again. Check their times and terms.", count, values)],
    stop_removed: ["warning", plural("{task} is no longer part of your outing: the organisers took it out.", "{task} are no longer part of your outing: the organisers took them out.", count, values)],
    stop_moved: ["warning", `${each((one) => _("The organisers moved {task} to another place, so it is no longer part of your outing.", one))} ${calendar}`],
    stop_rescheduled: ["warning", `${each((one) => _("The organisers moved {task} to another time, so it is no longer part of your outing.", one))} ${calendar}`],
    site_moved: ["warning", each(({ task }) => `${task}: ${whyWithdrawn({ cause: kind })}`)],
    task_rescheduled: ["warning", each(({ task }) => `${task}: ${whyWithdrawn({ cause: kind })}`)],
    site_renamed: ["info", each((one) => _("{was} is now called {task}.", one))],
    site_shifted: ["info", each((one) => _("The position of {task} has been corrected. Check your way there.", one))],
    stop_missed: ["warning", plural("The time for {task} ran out with no reading.", "The times for {task} ran out with no reading.", count, values)],
    outing_off: ["warning", plural("Your booking for {day} has been called off. Take it out of your calendar.", "Your bookings for {day} have been called off. Take them out of your calendar.", items.length, days)],
    outing_cancelled: ["info", plural("You cancelled your booking for {day}.", "You cancelled your bookings for {day}.", items.length, days)],
    you_stopped: ["info", _("You have stopped, and will get no more offers.")],
    shift_over: ["info", _("The time that you checked in for is over.")],
    restored: ["good", _("This browser had cleared the app's storage. Your account and saved places are back, though not the places' names.")],
  }[kind];
}

export function newsNotices(account, refresh) {
  const news = currentNews(account);
  if (!document.hidden) markSeen(account).catch(() => {});
  return [...new Set(news.map(({ kind }) => kind))].map((kind) => {
    const [tone, words] = worded(kind, news.filter((item) => item.kind === kind));
    const ok = isLasting({ kind }) && button(_("Got it"), () => dismiss(account, kind).then(refresh), "plain", { id: `ok-${kind}` });
    return notice(tone, { role: "status" }, h("p", words), ok);
  });
}

/** A way over to each other campaign on this phone that needs its worker. */
export async function newsElsewhere(account) {
  const needed = (other) => other.offers.some((offer) => isImminent(other, offer)) || other.bookings.some(({ state }) => state === "offered") || currentNews(other).some((item) => !item.seenAt && isLasting(item));
  const told = (other) => other.verdicts.length + unreadAnnouncements(other).length > 0;
  const others = (await allAccounts()).filter((other) => other.id !== account.id && !other.signedOut && (needed(other) || told(other)));
  return others.map((other) => {
    const values = { campaign: other.campaign.name };
    const lost = other.offers.some(({ withdrawn }) => withdrawn);
    return notice(lost ? "warning" : "info", { role: "status" },
      h("p", lost ? _("A task in {campaign} is no longer held for you.", values) : _("You have tasks or news in {campaign}.", values)),
      button(_("Show me"), () => switchTo(other.id).then(() => go("tasks", { replace: true })), "plain", { id: `show-${other.id}` }),
    );
  });
}

function whyItWaits(account, entry, quiet) {
  const offer = offerOf(account, entry);
  if (!formIsOpen(account, offer)) {
    return _("It will be sent at {time}, when the form opens. If you close the app, open it again after that.", { time: time(offer.opens_at, now(account)) });
  }
  if (quiet) return _("It will be sent when the form at your next stop opens.");
  return {
    no_signal: _("It will be sent when you have signal. If you close the app, open it again later."),
    server: _("The server is having trouble. It is safe here, and the app keeps trying."),
    storage_full: _("The campaign has no room for it just now. It is safe here, and the app keeps trying. Please tell the organisers."),
    throttled: _("The server asks us to wait. It is safe here, and the app keeps trying."),
    too_early: _("The server cannot take it yet. It is safe here, and the app keeps trying."),
  }[entry.trouble ?? (connection.lost && "no_signal")] ?? _("Sending…");
}

export function outboxNotice({ account, entry, quiet, refresh }) {
  const { offer, refusal } = entry;
  const task = siteName(offer);
  const act = (label, action, name) => button(label, () => action().then(refresh), "plain", { id: `${name}-${offer.id}` });
  const tryAgain = act(_("Try again"), () => retry(entry).then(() => sync({ asked: true })), "retry");
  if (!refusal) {
    const early = isReport(entry) && !formIsOpen(account, offerOf(account, entry));
    return notice("info", { role: "status" },
      h("strong", isReport(entry) ? _("Report saved on this phone: {task}", { task }) : _("Saved on this phone: {task}", { task })),
      h("p", whyItWaits(account, entry, quiet)),
      early && act(_("It can be done after all"), () => takeBack(entry), "take-back"),
      entry.failures > 0 && !quiet && tryAgain,
    );
  }
  const drop = async () => confirm(_("Delete it from this phone? It has not been sent.")) && discard(entry);
  const hasForm = account.offers.some(({ id }) => id === offer.id);
  return notice("bad", { "data-offer": offer.id },
    h("strong", _("Not accepted: {task}", { task })),
    h("p", explain(new Refusal(refusal))),
    h("div.pair", act(_("Delete"), drop, "delete"), tryAgain),
    hasForm && link(_("Open the form"), `reading=${offer.id}`),
  );
}
