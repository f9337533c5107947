// The open sites, as a map and a list.
//
// People pick from the top. A list in order from the true position would give it away within a
// month, so this one is in order from a saved place's blurred point, and shows no true distance.
// Its top is shuffled, or a pick would show which sites were passed over as too far.

import { changeAccount, now, places } from "../accounts.js";
import { streetMap } from "../map/index.js";
import { follow, locate, mayLocate } from "../position.js";
import { positionOf } from "../privacy/places.js";
import { distanceM } from "../privacy/sampler.js";
import { listedSites, taskChooser } from "../sites.js";
import { connection, sync } from "../sync.js";
import { _, distance, duration, locale, money, plural, time } from "../text.js";
import { button, go, h, icon, notice } from "../view.js";
import { recoverFirst } from "./new-place.js";
import { siteName } from "./offer.js";
import { choicesOf } from "./starting.js";
import { whyBarred } from "./status.js";

const PAGE = 20;
const AT_A_SITE_M = 40;
const LAST_SITE_MS = 3_600_000;
const SHUFFLED = 6;
const SHUFFLED_WITHIN_M = 500; // beyond the nearest

// `from` is the {name, lat, lon} that the list is in order from. It is `near` if the worker may be there.
let view = { shown: PAGE, search: "" };

const apart = (one, other) => distanceM(one.lat, one.lon, other.lat, other.lon);
const fromPlace = (place, near) => place && { name: place.name, ...positionOf(place), near };
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Orders the list without a new draw: from the site just done, or from a saved place. */
async function chooseOrder(account, refresh) {
  if (now(account) - account.lastSite?.at < LAST_SITE_MS) return { ...account.lastSite, near: true, isSite: true };
  const nearest = async ({ lat, lon }) => {
    const [place] = await places.near(lat, lon);
    if (place) view.from = fromPlace(place, true);
  };
  if (await mayLocate()) locate().then(nearest).then(refresh, () => {});
  const saved = await places.saved();
  return fromPlace(saved.find(({ name }) => name === account.choices.from) ?? saved[0], false);
}

async function orderNote(account, refresh) {
  const { from } = view;
  const draw = async () => {
    const { lat, lon } = await locate();
    view.from = fromPlace(await places.vantage(_("Near here"), lat, lon, choicesOf(account).preset), true);
    await refresh();
  };
  const values = { place: from?.name };
  return h("div.stack.tight",
    from?.isSite && h("p.muted", _("In order from {place}, your last task.", values)),
    from && !from.isSite && h("p.muted", _("Sites near the blurred point of {place} come first, shuffled. Always starting at the site nearest your door would show where you live.", values)),
    !from?.near && button(_("Show sites near me"), draw, "plain", { id: "near" }),
    !from && [h("p.muted", _("Your phone blurs your position to order the list, and sends nothing.")), recoverFirst()],
  );
}

const lots = new Map();

/** A site keeps its lot for the day, so that the list holds still while it is read. */
function lotOf({ site }) {
  const key = `${new Date().toDateString()}/${site.id}`;
  if (!lots.has(key)) lots.set(key, crypto.getRandomValues(new Uint32Array(1))[0]);
  return lots.get(key);
}

/** Shuffled rows show no distance, which would put them in order again. */
function withTopShuffled(rows) {
  const near = ({ later, metres }) => !later && metres <= rows[0].metres + SHUFFLED_WITHIN_M;
  const top = rows.slice(0, SHUFFLED).filter(near).map((row) => ({ ...row, metres: undefined }));
  return [...top.sort((one, other) => lotOf(one) - lotOf(other)), ...rows.slice(top.length)];
}

function inOrder(account, sites) {
  const taskAt = taskChooser(account);
  const wanted = plain(view.search.trim());
  const rows = sites
    .filter((site) => !wanted || plain(site.name).includes(wanted))
    .map((site) => ({ site, task: taskAt(site), metres: view.from && apart(view.from, site) }))
    .filter(({ task }) => task)
    .map((row) => ({ ...row, later: Date.parse(row.task.opens_at) > now(account) }));
  const byName = new Intl.Collator(locale(), { numeric: true }).compare;
  rows.sort((one, other) => one.later - other.later || (view.from ? one.metres - other.metres : byName(one.site.name, other.site.name)));
  return view.from && !view.from.isSite && !wanted ? withTopShuffled(rows) : rows;
}

function line(account, { site, task, metres, later }, mark) {
  const at = (moment) => ({ time: time(moment, now(account)) });
  const details = [metres !== undefined && distance(metres), duration(task.duration_s), later ? _("opens at {time}", at(task.opens_at)) : _("until {time}", at(task.closes_at))];
  return h(mark ? "a.way.offered" : "a.way", { href: `#site=${site.id}` },
    h("span", mark && h("span.state", mark), h("strong", siteName(site)), h("small", details.filter(Boolean).map((detail) => h("bdi", detail)))),
    account.campaign.paid && h("strong.sum", money(task.reward, account.campaign)),
  );
}

function absence(account, sites) {
  if (!account.campaign.site_starts) return h("div.waiting", icon("pin"), h("p", _("This campaign does not list its sites. Check in or book ahead instead.")));
  if (sites) return undefined;
  return connection.lost
    ? h("div.waiting", icon("clock"), h("p", _("The list of sites has not reached this phone yet. It will come when you have signal.")))
    : h("div.waiting", h("div.pulse"), h("p", { role: "status" }, _("Fetching the list of sites…")));
}

export async function sitesScreen({ account, opening, refresh }) {
  if (opening) {
    view = { shown: PAGE, search: "" };
    view.from ??= await chooseOrder(account, refresh);
    changeAccount(account, () => ({ sitesUsedAt: Date.now() })).then(() => sync());
  }
  const sites = await listedSites(account);
  const screen = { title: _("Start at a site"), back: "tasks", live: true };
  const none = whyBarred(account) ?? absence(account, sites);
  if (none) return { ...screen, body: [none] };

  const rows = inOrder(account, sites);
  const here = await follow(refresh);
  const underfoot = rows.filter(({ site, later }) => here && !later && apart(here, site) <= AT_A_SITE_M);
  const listed = rows.filter((row) => !underfoot.includes(row)).slice(0, view.shown);
  const redrawn = (change) => {
    Object.assign(view, change);
    return refresh();
  };
  const oninput = ({ target }) => redrawn({ search: target.value, shown: PAGE });
  const map = await streetMap(account, { key: "sites", sites: rows.map(({ site }) => site), onPick: ({ id }) => go(`site=${id}`) });
  const more = rows.length - underfoot.length - listed.length;
  return {
    ...screen,
    body: [
      h("div.stack",
        connection.lost && notice("warning", _("No connection. This list is from {time}, so some sites may be taken.", { time: time(account.sitesAt) })),
        underfoot.map((row) => line(account, row, _("You are at this site"))),
      ),
      h("div.stack", map),
      h("div.stack", rows.length > 0 && (await orderNote(account, refresh))),
      h("div.field", { hidden: sites.length <= PAGE }, h("input", { id: "search", type: "search", "aria-label": _("Find a site by name"), placeholder: _("Find a site by name"), oninput })),
      h("div.stack", listed.map((row, index) => line(account, row, index === 0 && view.from && !row.later && !view.search && underfoot.length === 0 && _("Suggested")))),
      rows.length === 0 && h("div.waiting", icon("pin"), h("p", view.search ? _("No open site has that name.") : _("No site is open for you just now."))),
      more > 0 && button(plural("Show more: {count} site is left", "Show more: {count} sites are left", more), () => redrawn({ shown: view.shown + PAGE }), "plain", { id: "more" }),
    ],
  };
}
