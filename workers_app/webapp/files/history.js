// The worker's readings and what became of them. The server forgets whose a reading is at the purge,
// so the phone keeps each as it last heard of it, with `forgotten` set.
//
// The account's `verdicts` are the rejections that the worker has yet to dismiss.

import { callAs, changeAccount } from "./accounts.js";
import { store } from "./store.js";

const MOST = 5000;

const keyOf = ({ id }) => `kept/${id}/history`;
const latestFirst = (one, other) => Date.parse(other.taken_at) - Date.parse(one.taken_at);

export const historyOf = async (account) => (await store.get(keyOf(account))) ?? [];

/** Notes a reading as it arrives, in case the phone is not opened again before the purge. */
export const noteReading = (account, reading) =>
  store.update(keyOf(account), (kept = []) => (kept.some(({ id }) => id === reading.id) ? kept : [reading, ...kept].slice(0, MOST)));

/** Resolves to whether there is a new rejection to tell of. */
export async function fetchHistory(account) {
  const before = new Map((await historyOf(account)).map((reading) => [reading.id, reading]));
  const headers = account.historyVersion ? { "If-None-Match": account.historyVersion } : {};
  const read = async (response) => response.status !== 304 && { ...(await response.json()), version: response.headers.get("ETag") };
  const answer = await callAs(account, "GET", "readings", undefined, { headers, read });
  if (!answer) return void (await changeAccount(account, () => ({ historyAt: Date.now() })));

  const linked = new Map(answer.readings.map((reading) => [reading.id, reading]));
  // One that arrived while this request was on its way is missing from the answer, but not forgotten.
  const unlinked = (reading) => (before.has(reading.id) ? { ...reading, forgotten: true, redo_by: null } : reading);
  const others = (kept) => kept.filter(({ id }) => !linked.has(id)).map(unlinked);
  const all = await store.update(keyOf(account), (kept = []) => [...linked.values(), ...others(kept)].sort(latestFirst).slice(0, MOST));

  const isNews = ({ id, state, sent_back, redo_by }, was = before.get(id)) =>
    state === "rejected" && (redo_by ? !was?.redo_by : was ? was.state !== state || was.sent_back !== sent_back : account.historyAt > 0);
  const fresh = answer.readings.filter((reading) => isNews(reading));
  const done = new Set(all.filter(({ sent_back }) => !sent_back).map(({ task }) => task));
  const reopened = new Set(all.map(({ task }) => task).filter((task) => !done.has(task)));
  const stands = (reading) => reading?.state === "rejected" && !(reading.sent_back && done.has(reading.task));
  await changeAccount(account, ({ verdicts, tasksDone, sitesAt }) => ({
    historyAt: Date.now(),
    historyVersion: answer.version,
    verdicts: [...new Set([...fresh, ...verdicts.map(({ id }) => linked.get(id))])].filter(stands),
    tasksDone: [...new Set([...tasksDone, ...done])].filter((task) => !reopened.has(task)),
    sitesAt: fresh.some(({ redo_by }) => redo_by) ? 0 : sitesAt, // so that the list has the task again
  }));
  return fresh.some(stands);
}

export const dismissVerdicts = (account, some) =>
  changeAccount(account, ({ verdicts }) => ({ verdicts: verdicts.filter(({ id }) => !some.some((one) => one.id === id)) }));
