// Where the shift starts, how the worker travels and for how long. GPS is not read here.

import { changeAccount, places, refreshProfile } from "../accounts.js";
import { meets } from "../privacy/places.js";
import { DEFAULT_PRESET, PRESETS } from "../privacy/sampler.js";
import { checkIn, sync } from "../shift.js";
import { _, distance, inUnit, presetName } from "../text.js";
import { button, choice, go, h, Mistake } from "../view.js";
import { promise, whatATaskShows } from "./privacy.js";

const NEW_PLACE = Symbol("somewhere new");
const LAST_TASK = Symbol("the last task");

/** A campaign may ask for more noise. Nothing that it says can give less than our own presets. */
export function isAllowed(place, { least_privacy }) {
  return !Object.hasOwn(PRESETS, least_privacy) || meets(place, least_privacy);
}

export async function startShift(account, place) {
  try {
    await checkIn(account, place);
  } catch (error) {
    refreshProfile(account).catch(() => {}); // the campaign's rules may have changed
    throw error;
  }
  go(place ? "sent" : "tasks", { replace: true });
  sync();
}

function startOptions(account, saved, drawsLeft) {
  const savedOption = (place) => ({
    value: place,
    label: place.name,
    disabled: !isAllowed(place, account.campaign),
    hint: isAllowed(place, account.campaign)
      ? _("Saved place, privacy: {level}", { level: presetName(place.preset) })
      : _("Not blurred enough for this campaign"),
  });
  const options = saved.map(savedOption);
  if (account.has_last_site) {
    options.push({ value: LAST_TASK, label: _("At my last task"), hint: _("Sends no position at all") });
  }
  options.push({
    value: NEW_PLACE,
    label: _("Somewhere new"),
    disabled: drawsLeft <= 0,
    hint: drawsLeft > 0 ? _("Blurs your position and saves it") : _("You have reached the limit of new places for 24 hours"),
  });
  return options;
}

function presetOptions(campaign) {
  return Object.entries(PRESETS).map(([preset, scale]) => ({
    value: preset,
    label: presetName(preset),
    disabled: !isAllowed({ preset }, campaign),
    hint: isAllowed({ preset }, campaign)
      ? _("Moves you by about {distance}", { distance: distance(2 * scale) })
      : _("Not allowed in this campaign"),
  }));
}

export async function checkInScreen({ account }) {
  const { campaign } = account;
  const choices = { preset: DEFAULT_PRESET, mode: "walk", hours: 2, maxLegKm: campaign.paid ? null : 2, ...account.choices };
  if (!isAllowed(choices, campaign)) choices.preset = campaign.least_privacy;

  const starts = startOptions(account, await places.saved(), await places.drawsLeft());
  const usable = starts.filter(({ disabled }) => !disabled);
  const usual = account.startedFrom && usable.find(({ value }) => value.name === account.startedFrom.name);
  let start = (usual ?? usable[0])?.value;

  const pick = (legend, key, options, layout) => choice(legend, options, choices[key], (value) => (choices[key] = value), layout);
  const amounts = (unit, values) => values.map((value) => ({ value, label: inUnit(value, unit) }));
  const level = pick(_("Privacy level"), "preset", presetOptions(campaign));
  const submit = button("", async () => {
    if (!start) throw new Mistake(_("There is no place to start from. Try again tomorrow."));
    const updated = await changeAccount(account, () => ({ choices }));
    if (start === NEW_PLACE) go("new-place");
    else await startShift(updated, start === LAST_TASK ? undefined : start);
  }, "primary");
  const chooseStart = (value) => {
    start = value;
    level.hidden = start !== NEW_PLACE;
    submit.textContent = start === NEW_PLACE ? _("Find my position") : _("Check in");
  };
  chooseStart(start);
  const firstTime = starts.length === 1 && start === NEW_PLACE;

  const modes = [
    { value: "walk", label: _("On foot") },
    { value: "bike", label: _("Bike") },
    { value: "car", label: _("Car") },
  ];
  return {
    title: _("Check in"),
    back: "tasks",
    body: [
      h("p.muted", promise(), " ", whatATaskShows()),
      !firstTime && choice(_("Where are you starting?"), starts, start, chooseStart),
      level,
      pick(_("How are you travelling?"), "mode", modes, "chips"),
      pick(_("For how long?"), "hours", amounts("hour", [1, 2, 4, 8]), "chips"),
      !campaign.paid && pick(_("How far at most for one task?"), "maxLegKm", amounts("kilometer", [1, 2, 5, 10]), "chips"),
    ],
    actions: [submit],
  };
}
