// A form that is being filled in. It survives a restart, and the browser closing the page to make room
// for the camera. The form and each photo are stored once, apart from the answers, which change often.

import { draftOf, draftPartOf, saveDraft, saveDraftPart } from "../outbox.js";
import { choicesByName, opened, own, walk } from "./structure.js";
import { TYPES } from "./types.js";

/** The names of the photos among what was entered. */
function photoNames(fields, entered) {
  const keys = new Set(walk(fields).filter(({ type }) => TYPES[type].photosOf).map(({ key }) => key));
  const within = (holder) =>
    Object.entries(holder).flatMap(([key, value]) => {
      if (keys.has(key)) return value || [];
      return Array.isArray(value) ? value.filter((entry) => typeof entry === "object").flatMap(within) : [];
    });
  return within(entered);
}

/** What was entered under one version of a form, as far as another asks the same. */
function carriedOver(entered, before, after) {
  const earlier = new Map(opened(before).map((question) => [question.key, question]));
  const kept = {};
  for (const question of opened(after)) {
    const { key, type, unit, choices } = question;
    const [old, value] = [earlier.get(key), own(entered, key)];
    if (value === undefined || old?.type !== type || old.unit !== unit || old.seconds !== question.seconds) continue;
    const isOffered = (name) => !choices || choicesByName(question).has(name);
    if (type === "repeat") kept[key] = value.map((entry) => carriedOver(entry, old.fields, question.fields));
    else if (Array.isArray(value)) kept[key] = value.filter(isOffered);
    else if (isOffered(value)) kept[key] = value;
  }
  return kept;
}

/** Moves a draft to the newest form, which may mend a rule that no answer could pass. */
export async function renewDraft(account, offer, { form, state }) {
  await saveDraft(account, offer, { ...state, page: 0, entered: carriedOver(state.entered, form.fields, account.form.fields) });
  await saveDraftPart(account, offer, "form", account.form);
}

/** Gives {form, state, album, save}. A draft keeps the version of the form that it was begun on. */
export async function openDraft(account, offer, now) {
  const { form: inline, ...stored } = (await draftOf(account, offer)) ?? {};
  const begunOn = stored.entered && (await draftPartOf(account, offer, "form"));
  const form = begunOn ?? inline ?? account.form;
  const state = { entered: {}, draws: {}, openedAt: now, ...stored };
  const photos = new Map();
  const album = {
    get: (name) => photos.get(name),
    async add(photo) {
      const name = crypto.randomUUID();
      await saveDraftPart(account, offer, name, photo);
      photos.set(name, photo);
      return name;
    },
  };
  // The first release kept the form and the photos in the draft itself.
  for (const { key, type } of inline?.fields ?? []) {
    if (type === "photo" && state.entered[key]) state.entered[key] = await album.add(state.entered[key]);
  }
  for (const name of photoNames(form.fields, state.entered)) photos.set(name, await draftPartOf(account, offer, name));

  let isFormKept = Boolean(begunOn);
  async function save() {
    const saving = [!isFormKept && saveDraftPart(account, offer, "form", form), saveDraft(account, offer, state)];
    isFormKept = true;
    await Promise.all(saving).catch((error) => {
      isFormKept = false;
      throw error;
    });
  }
  return { form, state, album, save };
}
