// The accounts that this phone has joined or recovered, with what it last heard from the server.

import { call, Refusal } from "./api.js";
import { Places } from "./privacy/places.js";
import { store } from "./store.js";

const CODE_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const RATE_LIMIT_PAUSE_MS = 5000;

export const places = new Places(store);

export const allAccounts = () => store.list("account/");
export const accountOf = (id) => store.get(`account/${id}`);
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
  return store.update(`account/${id}`, (account) => account && { ...account, ...change(account) });
}

export const callAs = (account, method, path, json) => call(method, path, { token: account.token, json });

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

async function keep(profile, secrets) {
  // Not by campaign: an account that is recovered must not displace another in the same one.
  const id = profile.earnings.claim_code;
  const blank = { id, offers: [], finished: [], choices: {}, clockOffset: 0 };
  await store.update(`account/${id}`, (before) => ({ ...blank, ...before, ...profile, ...secrets, signedOut: false }));
  await switchTo(id);
  navigator.storage?.persist?.();
}

export async function refreshProfile(account) {
  const profile = await callAs(account, "GET", "account");
  return changeAccount(account, () => profile);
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

/** Erase the account on the server, then here. */
export async function leave(account) {
  try {
    await callAs(account, "DELETE", "account");
  } catch (error) {
    // The token is dead if an earlier try got through, or if the account moved to another phone.
    if (!(error instanceof Refusal && error.status === 401)) throw error;
    await changeAccount(account, () => ({ signedOut: true }));
    return false;
  }
  await removeFromPhone(account);
  return true;
}

export async function removeFromPhone({ id }) {
  for (const kind of ["outbox", "draft"]) await store.removeAll(`${kind}/${id}/`);
  await store.remove(`account/${id}`);
  if ((await allAccounts()).length > 0) return;
  await store.remove("current");
  for (const place of await places.saved()) await places.forget(place.name);
}
