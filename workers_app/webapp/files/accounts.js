// The accounts that this phone has joined or recovered, with what it last heard from the server.

import { call, Refusal, Unreachable } from "./api.js";
import { keepPictures } from "./forms/pictures.js";
import { Places } from "./privacy/places.js";
import { store } from "./store.js";

const CODE_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const RATE_LIMIT_PAUSE_MS = 5000;

export const places = new Places(store);

// An account that an earlier release stored lacks some of these.
const BLANK = {
  ...{ offers: [], bookings: [], finished: [], news: [], tasksDone: [], tasksTaken: [], readingsSent: 0 },
  ...{ choices: {}, clockOffset: 0, profileAt: 0, bookingsAt: 0, sitesAt: 0 },
  ...{ announcements: [], announcementsVersion: "", verdicts: [], historyAt: 0, polledAt: 0 },
};
const whole = (account) => account && { ...BLANK, ...account };

export const allAccounts = async () => (await store.list("account/")).map(whole);
export const accountOf = async (id) => whole(await store.get(`account/${id}`));
export const switchTo = (id) => store.set("current", id);

/** This phone's working account in a campaign. Of several, it is the one in use. */
export async function accountIn(campaign) {
  const accounts = [await currentAccount(), ...(await allAccounts())];
  return accounts.find((account) => account?.campaign.id === campaign.id && !account.signedOut);
}

export async function currentAccount() {
  return (await accountOf(await store.get("current"))) ?? (await allAccounts())[0];
}

/** Merge `change(account)` into the stored account, unless that is gone. */
export function changeAccount({ id }, change) {
  return store.update(`account/${id}`, (account) => account && { ...whole(account), ...change(whole(account)) });
}

/** Whichever request finds that the account has moved or gone, the phone is signed out. */
export async function callAs(account, method, path, json, options) {
  try {
    return await call(method, path, { token: account.token, json, ...options });
  } catch (error) {
    if (error.status === 401) await changeAccount(account, ({ token }) => ({ signedOut: token === account.token }));
    if (error.code === "blocked") await changeAccount(account, () => ({ blocked: true }));
    throw error;
  }
}

/** The campaign's time in milliseconds. The phone's own clock may be wrong. */
export const now = (account) => Date.now() + account.clockOffset;

export const tidyCode = (typed) => typed.toUpperCase().replace(/[^0-9A-Z]/g, "").replace(/.{4}(?=.)/g, "$&-");

function randomCode(length) {
  const bytes = crypto.getRandomValues(new Uint8Array(length));
  return Array.from(bytes, (byte) => CODE_ALPHABET[byte % CODE_ALPHABET.length]).join("");
}

const newToken = () => randomCode(52);

/** The campaign behind a code. A single-use code stops working once this phone has sent it. */
export async function invitation(code) {
  const joined = (await allAccounts()).find((account) => account.code === code && !account.signedOut);
  if (joined) return joined.campaign;
  const begun = await store.get(`joining/${code}`);
  return begun?.campaign ?? call("POST", "invitation", { json: { code } });
}

export async function join(code, campaign) {
  // The secrets are stored before they are sent, so that a retry reaches the same account.
  const fresh = { campaign, token: newToken(), recoveryCode: tidyCode(randomCode(24)) };
  const { token, recoveryCode } = await store.update(`joining/${code}`, (begun) => begun ?? fresh);
  const profile = await call("POST", "join", { json: { code, token, recovery_code: recoveryCode } });
  await keep(profile, { code, token, recoveryCode, recoverySaved: false });
  await store.remove(`joining/${code}`);
}

/** Resolves to the noisy points that the server still holds from the earlier phone. */
export async function recover(code) {
  const token = newToken();
  const { points, ...profile } = await call("POST", "recover", { json: { recovery_code: code, token } });
  await keep(profile, { token, recoveryCode: code, recoverySaved: true });
  return points;
}

/** Takes up an account again after the browser wiped its storage, unless it has since moved or gone. */
export async function resume(token, recoveryCode) {
  try {
    const news = [{ kind: "restored", at: Date.now() }];
    await keep(await call("GET", "account", { token }), { token, recoveryCode, recoverySaved: true, news });
  } catch (error) {
    if (error.status !== 401) throw error;
  }
}

async function keep(profile, secrets) {
  // Not by campaign: an account that is recovered must not displace another in the same one.
  const id = profile.earnings.claim_code;
  await store.update(`account/${id}`, (before) => ({ readingsSent: profile.earnings.readings, ...before, id, ...profile, ...secrets, signedOut: false, erasing: false }));
  await switchTo(id);
  navigator.storage?.persist?.();
}

export async function refreshProfile(account) {
  const profile = await callAs(account, "GET", "account");
  return changeAccount(account, ({ finished }) => ({ ...profile, profileAt: Date.now(), profileAfter: finished.at(-1) }));
}

/** Fetched as soon as it is named, because the form may be needed where there is no signal. */
export async function keepForm(account, version) {
  if (version === null || version === (await accountOf(account.id)).form?.version) return;
  const form = await callAs(account, "GET", `forms/${version}`);
  await keepPictures(account, form, () => callAs(account, "GET", "pictures"));
  await changeAccount(account, () => ({ form }));
}

export async function addSkills(account, code) {
  const profile = await callAs(account, "POST", "account/skills", { code });
  await changeAccount(account, () => ({ ...profile, code }));
}

/** Everything that the server holds, with each photo as a JPEG in base64. */
export async function ownData(account) {
  const data = await callAs(account, "GET", "account/data");
  for (const { photos } of data.readings) {
    for (const [key, id] of Object.entries(photos)) photos[key] = (await patiently(account, `account/photos/${id}`)).jpeg;
  }
  return data;
}

/** Hundreds of photos in a row would run into the server's rate limit. */
async function patiently(account, path) {
  for (;;) {
    try {
      return await callAs(account, "GET", path);
    } catch (error) {
      if (error.status !== 429) throw error;
      await new Promise((resolve) => setTimeout(resolve, RATE_LIMIT_PAUSE_MS));
    }
  }
}

/**
 * Erases the account on the server, then here. With no answer it stays `erasing`, and is tried again.
 * The welcome screen tells how it ended.
 */
export async function leave(account) {
  const askedBefore = (await accountOf(account.id))?.erasing;
  await changeAccount(account, () => ({ erasing: true }));
  let farewell = "erased";
  try {
    await call("DELETE", "account", { token: account.token });
  } catch (error) {
    if (error instanceof Unreachable) return;
    const dead = error instanceof Refusal && error.status === 401;
    if (!dead) throw error;
    // A dead token means that the earlier try got through or, with none, that the account has moved.
    if (!askedBefore) return void (await changeAccount(account, () => ({ erasing: false, signedOut: true })));
    farewell = "gone";
  }
  await store.set("farewell", farewell);
  await removeFromPhone(account);
}

export async function removeFromPhone({ id }) {
  for (const kind of ["outbox", "draft", "kept", "map"]) await store.removeAll(`${kind}/${id}/`);
  await store.remove(`account/${id}`);
  if ((await allAccounts()).length > 0) return;
  await store.remove("current");
  for (const place of await places.saved()) await places.forget(place.name);
}
