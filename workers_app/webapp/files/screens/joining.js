// From a code to an account: welcome, consent, the recovery code, and recovery on a new phone.

import { accountIn, addSkills, changeAccount, invitation, join, places, recover, switchTo, tidyCode } from "../accounts.js";
import { sync } from "../shift.js";
import { _ } from "../text.js";
import { button, download, field, go, h, link, Mistake, notice } from "../view.js";
import { privacyFacts } from "./privacy.js";

const codeInput = () =>
  h("input", { autocapitalize: "characters", autocomplete: "off", spellcheck: "false", enterkeyhint: "go", dir: "ltr" });

/** The code that was typed, or that is in a pasted link. */
function typedCode(input) {
  const code = tidyCode(input.value.split("=").at(-1));
  if (!code) throw new Mistake(_("Enter the code first."));
  return code;
}

export async function welcomeScreen({ account, argument }) {
  const input = codeInput();
  const next = async () => {
    const code = typedCode(input);
    await invitation(code);
    go(`join=${code}`);
  };
  return {
    title: _("Join a campaign"),
    brand: "Crowdveil",
    back: account && "account",
    body: [
      argument === "erased" && notice("good", { role: "status" }, _("Your account has been erased. Thank you for taking part.")),
      h("p.promise", _("Take readings around your city, without telling anyone where you live.")),
      h("p", _("Point your phone's camera at the campaign's QR code, and open the link that it shows.")),
      field(_("Or enter the campaign's code"), input),
    ],
    actions: [button(_("Continue"), next, "primary"), link(_("I have a recovery code"), "recover", "quiet")],
  };
}

export async function consentScreen({ argument }) {
  const code = tidyCode(argument);
  const campaign = await invitation(code);
  const begin = () => {
    go("tasks", { replace: true });
    sync();
  };
  const joined = await accountIn(campaign);
  if (joined) {
    const gained = campaign.skills?.filter((skill) => !joined.skills.includes(skill)) ?? [];
    await switchTo(joined.id);
    if (gained.length > 0) return skillsScreen(campaign, gained, () => addSkills(joined, code).then(begin));
    begin();
  }
  return {
    title: campaign.name,
    brand: "Crowdveil",
    body: [
      campaign.description && h("p.written", campaign.description),
      h("p.muted", campaign.paid ? _("Each task shows its reward before you accept it.") : _("This campaign is unpaid."), " ", _("Please read this page, then join at the bottom.")),
      privacyFacts(campaign),
      // After the text, not in the footer, so that nobody agrees without having passed it.
      button(_("I agree, join"), () => join(code, campaign).then(begin), "primary"),
      link(_("I have a recovery code"), "recover", "quiet"),
    ],
  };
}

/** For a worker who has joined already, and is then given an invitation. */
function skillsScreen(campaign, skills, add) {
  return {
    title: _("Add to your account?"),
    brand: campaign.name,
    body: [
      h("p", _("This invitation lets you do tasks that need: {skills}.", { skills: skills.join(", ") })),
      h("p.muted", _("If few people have a skill, the organisers can guess who did the tasks that need it.")),
    ],
    actions: [button(_("Add it"), add, "primary"), link(_("Not now"), "tasks", "quiet")],
  };
}

export async function recoveryCodeScreen({ account }) {
  const { recoveryCode, recoverySaved, campaign } = account;
  const note = _("Recovery code for {campaign}: {code}. Enter it at {address}", {
    campaign: campaign.name,
    code: recoveryCode,
    address: new URL("./", location).href,
  });
  const done = async () => {
    await changeAccount(account, () => ({ recoverySaved: true }));
    go("check-in", { replace: true });
  };
  return {
    title: _("Keep your recovery code"),
    back: recoverySaved ? "account" : undefined,
    body: [
      h("p", _("There is no password or email here. If you lose or change this phone, this code is the only way back to your account.")),
      h("p.code", { translate: "no", dir: "ltr" }, recoveryCode),
      notice("warning", _("Write it down somewhere other than this phone. Show it to nobody, not even the organisers.")),
      button(_("Save as a file"), () => download("recovery-code.txt", "text/plain", note)),
    ],
    actions: [!recoverySaved && button(_("I have kept it"), done, "primary")],
  };
}

export async function recoverScreen({ account }) {
  const input = codeInput();
  const next = async () => {
    const points = await recover(typedCode(input));
    for (const { lat_e3, lon_e3, privacy } of points) {
      await places.adopt({ name: _("Earlier place"), lat_e3, lon_e3, preset: privacy });
    }
    go("tasks", { replace: true });
    sync();
  };
  return {
    title: _("Recover your account"),
    brand: "Crowdveil",
    back: "",
    body: [
      field(_("Recovery code"), input, _("The 24 letters and digits that you were given when you joined.")),
      h("p.muted", _("Your account moves to this phone, and the old phone is signed out.")),
      account && h("p.muted", _("What is on this phone now stays. You can switch back to it under Account.")),
    ],
    actions: [button(_("Recover"), next, "primary")],
  };
}
