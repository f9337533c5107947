// One offer or accepted task. Its distance and direction are worked out here, on the phone.

import { now } from "../accounts.js";
import { picturesOf } from "../forms/pictures.js";
import { written } from "../forms/writing.js";
import { wayAlong } from "../map/index.js";
import { formIsOpen, hasExpired, isHeld } from "../offers.js";
import { locate, mapLink } from "../position.js";
import { accept, decline } from "../shift.js";
import { sync } from "../sync.js";
import { _, distance, duration, money, time, way } from "../text.js";
import { button, h, icon, link } from "../view.js";
import { attributeList } from "./attributes.js";
import { whatATaskShows } from "./privacy.js";

const ARRIVED_M = 25;
// A cushion that grows with the trip, so that how late people are does not grow with how far they live.
const SLACK = 1.2;
const SPARE_MS = 90_000;

export const siteName = ({ name }) => name || _("Unnamed site");

export function whereabouts({ leg, refresh }) {
  if (!leg) {
    return h("li", icon("pin"), button(_("Show how far it is"), () => locate().then(refresh), "inline"));
  }
  if (leg.metres < ARRIVED_M) return h("li", icon("pin"), _("You are there"));
  const words = leg.onStreets ? _("{distance} along the streets, about {duration}", { distance: distance(leg.metres), duration: duration(leg.seconds) }) : way(leg);
  return h("li", icon("arrow", 45 * Math.round(leg.bearing / 45)), words);
}

/** Worked out from the true position, and so only ever shown: no reminder or request is timed by it. */
export function whenToLeave(account, stop, leg) {
  if (!leg || leg.metres < ARRIVED_M || !stop.appointed || formIsOpen(account, stop)) return undefined;
  const leaveAt = Date.parse(stop.opens_at) - 1000 * SLACK * leg.seconds - SPARE_MS;
  const words = leaveAt > now(account)
    ? _("From where you are now, leave at {time}.", { time: time(leaveAt, Math.max(now(account), stop.outingAt ?? 0)) })
    : _("It is time to be on your way.");
  return h("li", icon("flag"), h("strong", words));
}

function schedule({ account, offer }) {
  const at = (moment) => time(moment, now(account));
  return h("li", icon("clock"),
    h("span",
      _("Start at {time}, takes {duration}", { time: at(offer.starts_at), duration: duration(offer.duration_s) }),
      at(offer.start_by) !== at(offer.starts_at) && h("small", _("No later than {time}", { time: at(offer.start_by) })),
    ),
  );
}

/** It names only the site. */
export const mapAppLink = (site, kind = "plain") => h(`a.button.${kind}`, { href: mapLink(site), rel: "noreferrer" }, _("Open map app"));
export const mapAppWarning = () => h("p.muted", _("Your map app may tell its maker where you are."));

export function whyWithdrawn({ withdrawn, cause }) {
  if (cause === "site_moved") return _("The organisers moved this site, so do not set off for it. If you are already there, you can still send a reading.");
  if (cause === "task_rescheduled") return _("The organisers moved this task to another time, so do not set off for it. If you are already there, you can still send a reading.");
  if (withdrawn === "expired") return _("The time for this task has run out, so do not set off for it. If you are already there, you can still send a reading.");
  if (withdrawn === "stopped") return _("The campaign has stopped, so do not set off for this task. If you are already there, you can still send a reading.");
  return _("This task is no longer held for you, so do not set off for it. If you are already there, you can still send a reading.");
}

function controls({ account, offer, refresh }) {
  const act = (label, action, kind) =>
    button(label, () => action(account, offer).then(refresh).finally(() => sync()), kind, { id: `${action.name}-${offer.id}` });
  const at = (moment) => ({ time: time(moment, now(account)) });

  if (offer.state === "offered") {
    if (hasExpired(account, offer)) return h("p", _("This offer ran out at {time}.", at(offer.expires_at)));
    return [
      h("p.muted", _("Answer by {time}.", at(offer.expires_at)), " ", whatATaskShows()),
      h("div.pair", act(_("Decline"), decline), act(_("Accept"), accept, "primary")),
    ];
  }
  const open = formIsOpen(account, offer);
  const form = link(_("Fill in the form"), `reading=${offer.id}`, offer.withdrawn ? "plain" : "primary");
  if (offer.withdrawn) return [h("p", whyWithdrawn(offer)), open && form, act(_("Dismiss"), decline)];

  const giveBack = async (...given) => confirm(_("Give this task back? It will not be offered to you again.")) && decline(...given);
  return [
    open
      ? form
      : h("p.notice.info",
          h("strong", _("The form opens at {time}.", at(offer.opens_at))),
          offer.appointed && h("small", _("A set time keeps the length of your trip private.")),
        ),
    h("div.pair", act(_("Give back"), giveBack), mapAppLink(offer)),
    account.offers.find(isHeld)?.id === offer.id && mapAppWarning(),
    !open && link(_("This task cannot be done here"), `impossible=${offer.id}`, "quiet"),
  ];
}

/** For a worker whose phone cannot say how far it is. */
const address = (offer) =>
  h("li", icon("flag"), h("span.row", h("bdi", `${offer.lat.toFixed(4)}, ${offer.lon.toFixed(4)}`), mapAppLink(offer, "inline")));

export async function offerCard(context) {
  const { account, offer, here, refresh } = context;
  const leg = here && (await wayAlong(account, here, offer, offer.mode));
  const lapsed = offer.state === "offered" && hasExpired(account, offer);
  const state = offer.withdrawn || lapsed ? "withdrawn" : offer.state;
  const label = { offered: _("New offer"), accepted: offer.unclaimed ? _("Begun with no signal") : _("Accepted"), withdrawn: _("No longer held") }[state];
  return h(`article.card.${state}`, { "data-offer": offer.id, "aria-label": siteName(offer) },
    h("header",
      h("div", h("span.state", label), h("h2", siteName(offer))),
      account.campaign.paid && h("strong.reward", money(offer.reward, account.campaign)),
    ),
    h("ul.facts",
      whereabouts({ leg, refresh }),
      state === "offered" && !here && address(offer),
      state !== "withdrawn" && schedule(context),
      state === "accepted" && whenToLeave(account, offer, leg),
    ),
    written(offer.instructions, { pictures: await picturesOf(account) }),
    attributeList(offer),
    controls(context),
  );
}
