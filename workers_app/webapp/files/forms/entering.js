// What the worker has entered in a form, and what the form makes of it.
//
// `entered` is laid out like the answers, but holds what was typed, such as "1,5". A question that was
// never touched has no entry, and so follows its default.

import { Filling, isBlank } from "./filling.js";
import { opened, own, remembered, walk } from "./structure.js";
import { TYPES } from "./types.js";

const MOST_ROUNDS = 20; // of clearing choices, each of which may filter the next list

const questionsIn = remembered(opened);
const hasResets = remembered((fields) => walk(fields).some((field) => field.reset_by));
const looksUpLabels = remembered((fields) => walk(fields).some(({ calculation = "" }) => /jr:choice-name|jr:itext|\/label/.test(calculation)));

function parsed(fields, entered) {
  const answers = {};
  for (const question of questionsIn(fields)) {
    const value = own(entered, question.key);
    if (value === undefined) continue;
    if (question.type === "repeat") answers[question.key] = value.map((entry) => parsed(question.fields, entry));
    else answers[question.key] = isBlank(value) ? null : (TYPES[question.type].parse?.(value, question) ?? value);
  }
  return answers;
}

export class Entering {
  /** `state` has `entered` and `draws`, and is changed in place. `circumstances()` gives `now` and `site`. */
  constructor(fields, state, circumstances) {
    Object.assign(this, { fields, state, circumstances });
  }

  /** Works the form out again. A choice that other answers no longer offer is taken back. */
  update(circumstances = this.circumstances()) {
    this.context = { ...circumstances, draws: this.state.draws };
    for (let round = 0; round < MOST_ROUNDS; round++) {
      this.answers = parsed(this.fields, this.state.entered);
      this.filling = new Filling(this.fields, this.answers, this.context);
      const stale = this.filling.shown.filter(({ fault, question }) => fault === "filtered" && !question.calculation && !question.read_only);
      for (const slot of stale) this.keepOffered(slot);
      if (stale.length === 0) break;
    }
    for (const slot of this.filling.shown) {
      const isNew = slot.answer !== undefined && (slot.question.calculation || this.get(slot.path) === undefined);
      if (slot.question.logic?.kept && isNew) this.set(slot.path, slot.answer);
    }
    return this.filling;
  }

  /** Takes the worker's own change, which may start other fields afresh. */
  enter(path, value) {
    this.set(path, value);
    for (const slot of hasResets(this.fields) ? this.filling.resetBy(path) : []) {
      this.set(slot.path, undefined);
      delete this.state.draws[`/${slot.path}`];
    }
  }

  keepOffered(slot) {
    const offered = new Set(this.filling.offered(slot).map(({ name }) => name));
    this.set(slot.path, Array.isArray(slot.answer) ? slot.answer.filter((name) => offered.has(name)) : "");
  }

  /** The same form with its calculations' labels in the worker's language, to show and never to send. */
  forDisplay(labelOf) {
    return labelOf && looksUpLabels(this.fields) ? new Filling(this.fields, this.answers, { ...this.context, labelOf }) : this.filling;
  }

  get(path) {
    const steps = path.split("/");
    return steps.reduce((holder, step, depth) => holder && (depth % 2 ? holder[step - 1] : own(holder, step)), this.state.entered);
  }

  set(path, value) {
    const steps = path.split("/");
    let holder = this.state.entered;
    for (let at = 0; at + 1 < steps.length; at += 2) {
      const entries = (holder[steps[at]] = own(holder, steps[at]) ?? []);
      while (entries.length < steps[at + 1]) entries.push({});
      holder = entries[steps[at + 1] - 1];
    }
    holder[steps.at(-1)] = value;
  }

  /** The reading's `answers`, and the names of its `photos` by path. Nothing hidden is among them. */
  reading() {
    const photos = {};
    const answersIn = (parent, answers = {}) => {
      for (const slot of [...parent.children.values()].filter(({ shown }) => shown)) {
        const { question, answer } = slot;
        const { photosOf } = TYPES[question.type];
        if (photosOf) Object.assign(photos, Object.fromEntries(answer ? photosOf(answer, slot.path) : []));
        else if (slot.entries?.length > 0) answers[question.key] = slot.entries.map((entry) => answersIn(entry));
        else if (answer !== undefined) answers[question.key] = answer;
        // Left out, a cleared answer would get its default back on the server.
        else if ("default" in question || "default_from" in question) answers[question.key] = null;
        answersIn(slot, answers);
      }
      return answers;
    };
    return { answers: answersIn(this.filling.root), photos };
  }
}
