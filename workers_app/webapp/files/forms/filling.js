// Works out a form from the answers given: what is shown, what is calculated, and what is wrong.
// The fields are visited in order. If an expression read one that comes later, they are visited again,
// until nothing changes. This is the twin of the server's forms/filling.py.

import { Run, Scope } from "./logic/evaluation.js";
import { MAX_ENTRIES, MAX_PASSES } from "./logic/limits.js";
import { members, Node, scalar, toBoolean, toInteger, toText, words } from "./logic/values.js";
import { choicesByName, choicesOf, indexOf, own, remembered } from "./structure.js";
import { INVALID, TYPES } from "./types.js";

const STEPS_PER_FIELD = 5;

export const isBlank = (answer) => answer == null || answer.length === 0 || (typeof answer === "string" && !answer.trim());

/** One field's place in the filled form. A field in a repeat has one in each entry. */
class Slot extends Node {
  visited = 0;
  answer = undefined;
  fault = undefined; // invalid, range, required, constraint, filtered or entries
  required = false;
  drawn = 0; // random numbers, in this pass

  constructor(parent, question, prefix) {
    super(parent);
    this.question = question;
    this.path = prefix + question.key;
    if (question.type === "section") this.children = slots(question.fields, this, prefix);
    if (question.type === "repeat") this.entries = [];
  }
}

function slots(fields, parent, prefix) {
  const byKey = new Map();
  for (const question of fields) byKey.set(question.key, new Slot(parent, question, prefix));
  return byKey;
}

/** The node by which expressions see a choice. */
function row({ name, attributes }, label) {
  const node = new Node();
  const cells = Object.entries({ ...attributes, name, label, itextId: label });
  node.children = new Map(cells.map(([column, value]) => [column, new Node(node, value)]));
  return node;
}

/** The parts of a filter that look outside the choice, or undefined if their values do not tell it all. */
function inputsOf(tree) {
  if (!Array.isArray(tree)) return [];
  const [name, ...parts] = tree;
  if (["ref", "site", "today", "now"].includes(name)) return [tree];
  if (name === "child" && parts[0][0] === ".") return [];
  if (["child", "parent", "filter", "current", "once", "position", "indexed-repeat"].includes(name)) return undefined;
  const inner = (name === "regex" ? parts.slice(0, 1) : parts).map(inputsOf);
  return inner.includes(undefined) ? undefined : inner.flat();
}

/** A long list is filtered again only when what its filter reads has changed. */
const lastFiltered = remembered(({ logic }) => ({ trees: inputsOf(logic.choice_filter) }));

const plainRow = remembered((choice) => row(choice, choice.label));
const plainRows = remembered((choices) => choices.map(plainRow));
const translatedRows = remembered((labelOf) => remembered((choices) => choices.map((choice) => row(choice, labelOf(choice)))));

/**
 * Gives `root`, whose children are slots; `shown`, the slots in order, and `byPath`; and `values`, as they
 * are stored. It throws TooComplex if the form's logic takes too long.
 *
 * `now` is on the campaign's clock. `draws` holds each field's random numbers, so that they stay as they
 * are. With `labelOf`, expressions see choices in another language: that is for display, never for sending.
 */
export class Filling {
  shown = [];
  byPath = new Map();
  values = {};

  constructor(fields, answers, { now, site = {}, draws = {}, labelOf }) {
    const { byKey, paths, lists } = indexOf(fields);
    const rowsOf = labelOf ? translatedRows(labelOf) : plainRows;
    const choiceLabel = (key, answer) => {
      const question = byKey.get(key);
      if (question.choices_from) return answer;
      const names = question.type === "multiple_choice" ? words(answer) : [answer];
      return names.flatMap((name) => choicesByName(question).get(name) ?? []).map((choice) => labelOf?.(choice) ?? choice.label).join(", ");
    };
    const draw = (slot) => ((draws[`/${slot.path}`] ??= [])[slot.drawn++] ??= Math.random());
    this.root = new Node();
    this.root.children = slots(fields, this.root, "");
    this.run = new Run({ root: this.root, paths, rows: (name) => rowsOf(lists.get(name)), choiceLabel, now, site, draw });
    do {
      this.run.passes += 1;
      this.run.readAhead = this.changed = false;
      this.visitAll(this.root, answers);
    } while (this.run.readAhead && this.changed && this.run.passes < MAX_PASSES);
    this.collect(this.root, this.values);
  }

  rule(slot, name, otherwise = "") {
    const tree = slot.question.logic?.[name];
    return tree === undefined ? otherwise : new Scope(this.run, slot).evaluate(tree);
  }

  visitAll(parent, answers) {
    for (const slot of parent.children.values()) {
      this.run.spend(STEPS_PER_FIELD);
      const { shown, value, answer } = slot;
      slot.visited = this.run.passes;
      slot.shown = true;
      slot.drawn = 0;
      this.visit(slot, answers);
      this.changed ||= shown !== slot.shown || value !== slot.value || (slot.entries !== undefined && answer !== slot.answer);
    }
  }

  visit(slot, answers) {
    const { key, type, logic = {}, read_only: readOnly, default: preset } = slot.question;
    const calculated = "calculation" in logic;
    const isGiven = (!(calculated || readOnly) || logic.kept || logic.drawn) && Object.hasOwn(answers, key);
    const workOut = (rule) => this.set(slot, TYPES[type].fromLogic(scalar(this.rule(slot, rule))));
    this.set(slot, isGiven ? answers[key] : preset);
    slot.shown = toBoolean(this.rule(slot, "relevant", true));
    if (!slot.shown) this.set(slot, undefined);
    else if (type === "section") this.visitAll(slot, answers);
    else if (type === "repeat") this.visitEntries(slot, own(answers, key) ?? []);
    else if (calculated && !(logic.drawn && slot.answer !== undefined)) workOut("calculation");
    else if ("default_from" in logic && !isGiven) workOut("default_from");
    if ((calculated || !isGiven) && !slot.entries) slot.fault = undefined; // No worker could fix it.
  }

  set(slot, given) {
    const kind = TYPES[slot.question.type];
    const answer = isBlank(given) ? undefined : kind.read?.(slot.question, given);
    slot.fault = answer === INVALID ? "invalid" : undefined;
    slot.answer = slot.fault ? undefined : answer;
    slot.value = slot.answer === undefined ? "" : (kind.toLogic?.(answer) ?? answer);
  }

  visitEntries(repeat, given) {
    const isGrowing = Boolean(repeat.question.logic?.growing);
    this.run.readAhead ||= isGrowing; // Its count reads the entries of the pass before.
    const least = isGrowing && this.run.passes === 1 ? given.length : 0; // or each entry would take a pass
    const wanted = Math.max(least, toInteger(this.rule(repeat, "repeat_count", given.length)));
    const count = Math.min(wanted, MAX_ENTRIES);
    if (wanted > count) repeat.fault = "entries";
    repeat.entries = repeat.entries.slice(0, count);
    while (repeat.entries.length < count) {
      const entry = Object.assign(new Node(repeat.parent), { position: repeat.entries.length + 1 });
      entry.children = slots(repeat.question.fields, entry, `${repeat.path}/${entry.position}/`);
      repeat.entries.push(entry);
      this.run.spend(indexOf(repeat.question.fields).paths.size);
    }
    repeat.entries.forEach((entry, index) => this.visitAll(entry, given[index] ?? {}));
    repeat.answer = count || undefined;
  }

  collect(parent, values) {
    for (const slot of parent.children.values()) {
      if (!slot.shown) continue;
      this.shown.push(slot);
      this.byPath.set(slot.path, slot);
      slot.required = slot.question.required || toBoolean(this.rule(slot, "required_if"));
      slot.fault ??= this.faultOf(slot);
      if (slot.entries?.length > 0) values[slot.question.key] = slot.entries.map((entry) => this.collect(entry, {}));
      else if (slot.answer !== undefined) values[slot.question.key] = slot.answer;
      if (slot.children.size > 0) this.collect(slot, values);
    }
    return values;
  }

  faultOf(slot) {
    const { question, answer } = slot;
    if (question.type === "calculation") return undefined; // Nobody sees it, so nobody could put it right.
    if (answer === undefined) return slot.required ? "required" : undefined;
    if (TYPES[question.type].inBounds?.(question, answer) === false) return "range";
    if (question.choice_filter || question.choices_from) {
      const chosen = new Set([answer].flat());
      const offered = new Set(this.offered(slot, chosen).map(({ name }) => name));
      if (![...chosen].every((name) => offered.has(name))) return "filtered";
    }
    return toBoolean(this.rule(slot, "constraint", true)) ? undefined : "constraint";
  }

  /** The choices that a question offers just now, or those of them that are `among` some names. */
  offered(slot, among) {
    const { choice_filter: filter, choices_from: source } = slot.question.logic ?? {};
    if (source !== undefined) {
      const names = new Set(members(this.rule(slot, "choices_from")).map(toText).filter(Boolean));
      return [...names].map((name) => ({ name, label: name }));
    }
    const choices = choicesOf(slot.question);
    if (filter === undefined) return choices;
    const passes = (choice, index) => toBoolean(new Scope(this.run, slot, plainRow(choice), index + 1, choices.length).evaluate(filter));
    if (among) {
      this.run.spend(Math.floor(choices.length / 10));
      return choices.filter((choice, index) => among.has(choice.name) && passes(choice, index));
    }
    this.run.steps = 0; // The server lists no choices, so this is not part of what both must afford.
    const last = lastFiltered(slot.question);
    const inputs = last.trees && JSON.stringify(last.trees.map((tree) => members(new Scope(this.run, slot).evaluate(tree))));
    if (!inputs || inputs !== last.inputs) Object.assign(last, { inputs, choices: choices.filter(passes) });
    return last.choices;
  }

  /** The slots, shown or not, that start afresh when the answer at a path is changed. */
  resetBy(path, parent = this.root) {
    return [...parent.children.values()].flatMap((slot) => {
      if (slot.entries || slot.children.size > 0) return (slot.entries ?? [slot]).flatMap((inner) => this.resetBy(path, inner));
      this.run.steps = 0;
      const sources = this.rule(slot, "reset_by");
      return slot.path !== path && Array.isArray(sources) && sources.some((source) => source.path === path) ? [slot] : [];
    });
  }

  /** The nodes that ${key} means in a text of this slot's, or undefined if there is no such key. */
  mentioned(slot, key) {
    this.run.steps = 0;
    return this.run.paths.has(key) ? new Scope(this.run, slot).reference(key) : undefined;
  }
}
