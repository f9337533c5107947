// The worker's readings with their verdicts, and the notices of rejections and of tasks to redo.

import { now } from "../accounts.js";
import { dismissVerdicts, historyOf } from "../history.js";
import { onShift } from "../offers.js";
import { _, day, inUnit, time } from "../text.js";
import { button, card, h, link, notice } from "../view.js";
import { siteName } from "./offer.js";

const LATEST = 5;
const MOST_NOTICES = 2;

const mayRedo = (account, { redo_by }) => Date.parse(redo_by) > now(account);
const reason = ({ note }) => note && h("p.written", _("Reason: {reason}", { reason: note }));

function wayToRedo(account, reading) {
  if (!mayRedo(account, reading) || account.offers.some(({ task, withdrawn }) => task === reading.task && !withdrawn)) return undefined;
  return [
    h("p", _("The task is open until {time}, to others too.", { time: time(reading.redo_by, now(account)) })),
    account.campaign.site_starts
      ? link(_("Do it again"), `site=${reading.site}`)
      : !onShift(account) && h("p", _("Check in or book a time, and it may be offered to you.")),
  ];
}

/** A few at a time, with those that can be redone first. */
export function verdictNotices(account, refresh) {
  const waiting = account.verdicts.filter(({ task }) => !account.offers.some((offer) => offer.task === task && offer.state === "accepted"));
  const ordered = waiting.sort((one, other) => mayRedo(account, other) - mayRedo(account, one));
  const shown = ordered.slice(0, MOST_NOTICES).map((reading) => {
    const values = { task: siteName(reading) };
    return notice("warning", { role: "status" },
      h("strong", mayRedo(account, reading) ? _("Please do {task} again.", values) : _("Your reading for {task} was rejected.", values)),
      reason(reading),
      wayToRedo(account, reading),
      button(_("Got it"), () => dismissVerdicts(account, [reading]).then(refresh), "plain", { id: `ok-${reading.id}` }),
    );
  });
  return [shown, ordered.length > MOST_NOTICES && link(_("All your readings"), "readings")];
}

function verdictOf({ state, sent_back, forgotten }) {
  if (sent_back) return _("Sent back");
  if (forgotten && state === "submitted") return _("Outcome unknown");
  return { submitted: _("Waiting for review"), approved: _("Approved"), rejected: _("Rejected"), surplus: _("Extra") }[state];
}

const listOf = (account, readings) =>
  h("ul.stack.bare", readings.map((reading) =>
    h("li.stack.tight",
      h("div.row", h("div", siteName(reading), h("small", day(reading.taken_at))), h(`span.verdict.${reading.state}`, verdictOf(reading))),
      reason(reading),
      wayToRedo(account, reading),
    ),
  ));

export async function latestReadings(account) {
  const readings = await historyOf(account);
  return readings.length > 0 && card(_("Your latest readings"), listOf(account, readings.slice(0, LATEST)), link(_("All your readings"), "readings"));
}

export async function historyScreen({ account, opening }) {
  if (opening && account.verdicts.length > 0) await dismissVerdicts(account, account.verdicts);
  const readings = await historyOf(account);
  const duration = inUnit(account.campaign.retention_days, "day");
  return {
    title: _("All your readings"),
    back: "earnings",
    live: true,
    body: [
      h("p.muted", _("The server links a reading to you for {duration}. After that, only this phone knows that it was yours.", { duration })),
      readings.length > 0 ? card(undefined, listOf(account, readings)) : h("p", _("You have sent no readings yet")),
    ],
  };
}
