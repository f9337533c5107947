// One open site: the way there, and "I am here". Looking at it sends nothing.

import { changeAccount, now } from "../accounts.js";
import { picturesOf } from "../forms/pictures.js";
import { written } from "../forms/writing.js";
import { streetMap, wayAlong } from "../map/index.js";
import { onShift } from "../offers.js";
import { follow } from "../position.js";
import { listedSites, startAt, taskChooser } from "../sites.js";
import { sync } from "../sync.js";
import { _, duration, money, time } from "../text.js";
import { button, go, h, icon, link, notice } from "../view.js";
import { attributeList } from "./attributes.js";
import { farWarning } from "./far-away.js";
import { mapAppLink, mapAppWarning, siteName, whereabouts } from "./offer.js";
import { whatATaskShows } from "./privacy.js";
import { chips, choicesOf, modeChips } from "./starting.js";

let choices;
let last; // the site on display, which stays so when it leaves the list

function unavailable(account, site) {
  const begun = account.offers.find(({ task, state }) => state === "accepted" && site?.tasks.some(({ id }) => id === task));
  const done = site?.tasks.some(({ id }) => account.tasksDone.includes(id));
  let words = _("This site is no longer open. Someone else may have taken its last slot.");
  if (done) words = _("You have done this site. Thank you.");
  if (begun) words = _("This site is already among your tasks.");
  return {
    body: [notice(begun || done ? "info" : "warning", { role: "status" }, words)],
    actions: [begun ? link(_("See my tasks"), "tasks", "primary") : link(_("Choose another site"), "sites", "primary")],
  };
}

export async function siteScreen({ account, argument, opening, refresh }) {
  if (opening) choices = { carryOnHours: 1, ...choicesOf(account) };
  const listed = (await listedSites(account))?.find(({ id }) => String(id) === argument);
  const site = (last = listed ?? (String(last?.id) === argument ? last : undefined));
  const task = listed && taskChooser(account)(listed);
  const screen = { title: site ? siteName(site) : _("Start at a site"), back: "sites", live: true };
  if (!task) return { ...screen, ...unavailable(account, site) };

  const here = await follow(refresh);
  const open = Date.parse(task.opens_at) <= now(account);
  const at = (moment) => ({ time: time(moment, now(account)) });
  const start = async () => {
    const offer = await startAt(await changeAccount(account, () => ({ choices })), site, task).catch(async (error) => {
      await refresh();
      throw error;
    });
    go(`reading=${offer.id}`, { replace: true });
    sync();
  };
  const carryOn = [{ value: 0, label: _("No") }, ...[1, 2, 4].map((value) => ({ value, label: duration(3600 * value) }))];
  return {
    ...screen,
    body: [
      h("ul.facts",
        whereabouts({ leg: here && (await wayAlong(account, here, site, choices.mode)), refresh }),
        h("li", icon("clock"), open ? _("Open until {time}, takes {duration}", { ...at(task.closes_at), duration: duration(task.duration_s) }) : _("Opens at {time}", at(task.opens_at))),
        account.campaign.paid && h("li", icon("wallet"), h("strong", money(task.reward, account.campaign))),
      ),
      h("div.stack", await streetMap(account, { key: `site/${site.id}`, stops: [site], here, mode: choices.mode })),
      h("div.stack", written(site.instructions, { pictures: await picturesOf(account) }), attributeList(site)),
      modeChips(choices),
      h("div.stack", !onShift(account) && chips(_("Carry on to more tasks afterwards?"), choices, "carryOnHours", carryOn)),
      h("div.stack", mapAppLink(site), mapAppWarning()),
      h("p.muted", _("Nothing is held for you until you are there."), " ", whatATaskShows()),
    ],
    actions: [
      h("div.stack", open && farWarning(here, site)),
      open && button(_("I am here"), start, "primary", { "data-task": task.id }),
    ],
  };
}
