// The list of open sites, which is the same for every phone, and starting at one of them. Nothing
// here can read the phone's position.

import { callAs, changeAccount, keepForm, now } from "./accounts.js";
import { Unreachable } from "./api.js";
import { onShift } from "./offers.js";
import { flushOutbox, outboxOf } from "./outbox.js";
import { endAfter, finishStopping, shiftBegun } from "./shift.js";
import { store } from "./store.js";
import { inTurn } from "./turns.js";

const HOUR_MS = 3_600_000;
const FRESH_WHILE_USED_MS = 60_000;
const FRESH_OTHERWISE_MS = 6 * HOUR_MS;
const USED_FOR_MS = 3 * HOUR_MS;
const PATIENCE_MS = 8000;

const listKey = ({ id }) => `kept/${id}/sites`;

let opened = {};

/** Every listed site, or undefined if the list has not arrived. A long list is read from storage once. */
export async function listedSites(account) {
  const version = `${account.id}/${account.sitesVersion}`;
  if (opened.version !== version) opened = { version, sites: await store.get(listKey(account)) };
  return opened.sites;
}

/** Call it after a poll. The list is fetched before it is wanted, as there may be no signal then. */
export async function keepSites(account, { asked }) {
  if (!account.campaign.site_starts || account.blocked) {
    if (account.sitesVersion) await keep(account, undefined, undefined);
    return;
  }
  const inUse = Date.now() - account.sitesUsedAt < USED_FOR_MS;
  if (!asked && Math.abs(Date.now() - account.sitesAt) < (inUse ? FRESH_WHILE_USED_MS : FRESH_OTHERWISE_MS)) return;
  const headers = account.sitesVersion ? { "If-None-Match": account.sitesVersion } : {};
  const read = async (response) => response.status !== 304 && { ...(await response.json()), version: response.headers.get("ETag") };
  const list = await callAs(account, "GET", "sites", undefined, { headers, read });
  if (!list) return void (await changeAccount(account, () => ({ sitesAt: Date.now() })));
  await keepForm(account, list.form_version);
  await keep(account, list.sites, list.version ?? `"${Date.now()}"`);
}

async function keep(account, sites, sitesVersion) {
  await store.set(listKey(account), sites);
  await changeAccount(account, () => ({ sitesVersion, sitesAt: sites ? Date.now() : 0, tasksTaken: [] }));
}

/** Gives, for a site, the task that this worker could do there: now if there is one, or else soonest. */
export function taskChooser(account) {
  const spent = new Set([...account.tasksDone, ...account.tasksTaken, ...account.offers.filter(({ state }) => state === "accepted").map(({ task }) => task)]);
  const moment = now(account);
  const possible = ({ id, closes_at, skills }) => !spent.has(id) && Date.parse(closes_at) >= moment && skills.every((skill) => account.skills.includes(skill));
  return (site) => site.tasks.find(possible); // the server lists them as they open
}

/**
 * "I am here". Resolves to an accepted offer whose form is open. With no answer in a few seconds it
 * is an unclaimed one, whose reading takes a slot when it arrives, if one is free.
 */
export async function startAt(account, site, task) {
  let waited = false;
  const patience = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const claimed = flushOutbox({ asked: true }).catch(() => {}).then(() => inTurn(() => claim(account, site, task, () => waited)));
  const offer = await Promise.race([claimed, patience]);
  waited = true;
  return offer ?? beginUnclaimed(account, site, task);
}

async function claim(account, site, task, isTooLate) {
  // The server gives back an earlier start, so this must not overtake its reading.
  const behind = (await outboxOf(account)).some(({ offer, refusal }) => offer.selfStarted && !refusal);
  if (behind || isTooLate()) return undefined;
  const { mode, carryOnHours, maxLegKm } = account.choices;
  const until = onShift(account) ? account.shiftEndsAt : carryOnHours > 0 && endAfter(account, carryOnHours);
  try {
    if (account.stopping) await finishStopping(account);
    const shift = until ? { until, max_leg_km: maxLegKm ?? undefined } : {};
    const offer = { ...(await callAs(account, "POST", "starts", { task: task.id, mode, site_moves: site.moves, ...shift })), selfStarted: true };
    if (isTooLate()) return undefined;
    await changeAccount(account, (stored) => {
      const begun = until ? shiftBegun(stored, until) : { offers: stored.offers };
      const others = begun.offers.filter(({ id }) => id !== offer.id);
      // The answer is a moment old, which must not keep its form shut.
      return { ...begun, offers: [offer, ...others], clockOffset: Math.max(stored.clockOffset, Date.parse(offer.opens_at) - Date.now()) };
    });
    return offer;
  } catch (error) {
    if (error instanceof Unreachable) return undefined;
    if (["slot_taken", "task_closed", "already_submitted"].includes(error.code)) {
      await changeAccount(account, ({ tasksTaken }) => ({ tasksTaken: [...tasksTaken, task.id], sitesAt: 0 }));
    }
    if (error.code === "site_moved") await keepSites(account, { asked: true }).catch(() => {});
    throw error;
  }
}

async function beginUnclaimed(account, { id, tasks, ...site }, task) {
  const fresh = {
    ...site,
    id: `site-${task.id}-${Date.now()}`,
    task: task.id,
    state: "accepted",
    unclaimed: true,
    mode: account.choices.mode,
    reward: task.reward,
    duration_s: task.duration_s,
    starts_at: new Date(now(account)).toISOString(),
    opens_at: task.opens_at,
    start_by: task.closes_at,
    expires_at: task.closes_at,
  };
  const begun = ({ offers }) => offers.find((offer) => offer.task === task.id && offer.state === "accepted");
  return begun(await changeAccount(account, (stored) => ({ offers: begun(stored) ? stored.offers : [fresh, ...stored.offers] })));
}
