// Evaluates an expression's tree, which the server made, over a form's nodes. Nothing is passed to eval.

import { remembered } from "../structure.js";
import { FUNCTIONS, spread } from "./functions.js";
import { MAX_STEPS, MAX_STRING, TooComplex } from "./limits.js";
import { matches } from "./patterns.js";
import { equal, members, scalar, toBoolean, toInteger, toNumber, toText, words } from "./values.js";

const CHARACTERS_PER_STEP = 20;
const COMPARISONS = {
  "=": equal,
  "!=": (left, right) => !equal(left, right),
  "<": (left, right) => toNumber(left) < toNumber(right),
  "<=": (left, right) => toNumber(left) <= toNumber(right),
  ">": (left, right) => toNumber(left) > toNumber(right),
  ">=": (left, right) => toNumber(left) >= toNumber(right),
};

const unique = (nodes) => [...new Set(nodes)];
const sizeOf = (value) => (Array.isArray(value) && value.length) || 1;
const addCharacters = (sum, value) => (Array.isArray(value) ? value.reduce(addCharacters, sum) : sum + ((value.value ?? value).length ?? 0));
const orBlank = (values) => (values.length > 0 ? values : [""]);

/**
 * What all the expressions share while one set of answers is worked out. It is given `root`, `paths`,
 * `rows(list)`, `choiceLabel(key, name)`, `now`, `site`, and `draw(node)`, which gives random numbers.
 */
export class Run {
  steps = 0;
  passes = 0;
  readAhead = false; // This pass read a node that it had not yet worked out.

  constructor(given) {
    Object.assign(this, given);
  }

  spend(steps) {
    this.steps += steps;
    if (this.steps > MAX_STEPS) throw new TooComplex();
  }
}

/** `current` is the node whose expression this is, and `node` is the one that `.` means. */
export class Scope {
  constructor(run, current, node = current, position = 1, size = 1) {
    this.run = run;
    this.current = current;
    this.node = node;
    this.position = position;
    this.size = size;
  }

  /** It runs thousands of times after a tap, at first unoptimised, so the commonest operations copy nothing. */
  evaluate(tree) {
    if (!Array.isArray(tree)) return tree;
    const name = tree[0];
    this.run.spend(1);
    if (name === "ref") return this.reference(tree[1]);
    if (name in COMPARISONS) return this.compare(COMPARISONS[name], this.evaluate(tree[1]), this.evaluate(tree[2]));
    const parts = tree.slice(1);
    if (name in OPERATIONS) return OPERATIONS[name](this, ...parts);
    const values = this.evaluateAll(parts);
    return name === "+" ? values.reduce((sum, value) => FUNCTIONS[name](sum, value)) : FUNCTIONS[name](...values);
  }

  /** Whether any of one side's values and any of the other's pass the test. */
  compare(test, left, right) {
    const pairs = sizeOf(left) * sizeOf(right);
    this.run.spend(pairs);
    if (pairs === 1) return test(scalar(left), scalar(right));
    const others = orBlank(members(right));
    return orBlank(members(left)).some((one) => others.some((other) => test(one, other)));
  }

  /** Evaluates a function's arguments, and counts their text against the limits. */
  evaluateAll(trees) {
    const values = trees.map((tree) => this.evaluate(tree));
    this.spendText(values.reduce(addCharacters, 0));
    return values;
  }

  spendText(characters) {
    if (characters > MAX_STRING) throw new TooComplex();
    this.run.spend(Math.floor(characters / CHARACTERS_PER_STEP));
  }

  nodes(tree) {
    const value = this.evaluate(tree);
    return Array.isArray(value) ? value : [];
  }

  /** The children that are shown. A repeat stands for all its entries. */
  children(parents, name) {
    const found = [];
    const take = (child) => {
      if (child?.visited < this.run.passes) this.run.readAhead = true;
      if (child?.shown && child.entries) found.push(...child.entries);
      else if (child?.shown) found.push(child);
    };
    for (const parent of parents) {
      if (name === "*") parent.children.forEach(take);
      else take(parent.children.get(name));
      this.run.spend(name === "*" ? parent.children.size : 1);
    }
    this.run.spend(found.length);
    return found;
  }

  /** Finds ${key}. In a repeat that both share, it is in this entry unless `entries` says. */
  reference(key, entries) {
    const path = this.run.paths.get(key);
    let own = [];
    for (let node = this.current; node.parent; node = node.parent) own.push(node);
    let nodes = [this.run.root];
    for (let depth = 0; depth < path.length; depth++) {
      const name = path[depth];
      const shared = depth + 1 < path.length && !entries?.has(name) && own.pop();
      if (shared && isChild(shared, name)) {
        nodes = [shared];
        continue;
      }
      own = [];
      nodes = this.children(nodes, name);
      if (entries?.has(name)) nodes = nodes.filter((entry) => entry.position === entries.get(name));
    }
    return nodes;
  }

  passing(nodes, predicate) {
    const scope = new Scope(this.run, this.current, this.node, 1, nodes.length);
    return nodes.filter((node, index) => {
      [scope.node, scope.position] = [node, index + 1];
      const verdict = scope.evaluate(predicate);
      return typeof verdict === "number" ? verdict === index + 1 : toBoolean(verdict);
    });
  }
}

/** Whether a node is its parent's child of this name, or one of that child's entries. */
function isChild(node, name) {
  const child = node.parent.children.get(name);
  return child === node || child?.entries?.[node.position - 1] === node;
}

function indexedRepeat(scope, target, ...pairs) {
  const entries = new Map();
  for (let at = 0; at < pairs.length; at += 2) entries.set(pairs[at][1], toInteger(scope.evaluate(pairs[at + 1])));
  return scope.reference(target[1], entries);
}

const cellOf = (row, column) => row.children.get(column)?.value ?? "";
const indexesOf = remembered(() => new Map()); // of a list's rows: by column, and then by that column's text

function lookup(scope, name, column, wanted) {
  const [rows, values] = [scope.run.rows(name), orBlank(members(scope.evaluate(wanted)))];
  // A number equals many texts.
  if (values.length > 1 || typeof values[0] !== "string") {
    scope.run.spend(rows.length * values.length);
    return rows.filter((row) => values.some((one) => equal(cellOf(row, column), one)));
  }
  const indexes = indexesOf(rows);
  if (!indexes.has(column)) {
    const index = indexes.set(column, new Map()).get(column);
    for (const row of rows) {
      const text = cellOf(row, column);
      (index.has(text) ? index : index.set(text, [])).get(text).push(row);
    }
  }
  const found = indexes.get(column).get(values[0]) ?? [];
  scope.run.spend(found.length);
  return found;
}

function coalesce(scope, ...options) {
  for (const option of options) {
    const value = scope.evaluate(option);
    if (!["", "NaN"].includes(toText(value))) return value;
  }
  return "";
}

function join(scope, ...trees) {
  const [separator, ...values] = scope.evaluateAll(trees);
  const parts = spread(...values);
  scope.spendText(toText(separator).length * parts.length);
  return parts.map(toText).join(toText(separator));
}

function newId(scope, length) {
  const digit = (values = 16, first = 0) => (first + Math.floor(values * scope.run.draw(scope.current))).toString(16);
  const layout = length === undefined ? "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx" : "x".repeat(Math.max(0, Math.min(toInteger(scope.evaluate(length)), 100)));
  return layout.replace(/[xy]/g, (mark) => (mark === "x" ? digit() : digit(4, 8)));
}

const OPERATIONS = {
  and: (scope, ...tests) => tests.every((test) => toBoolean(scope.evaluate(test))),
  or: (scope, ...tests) => tests.some((test) => toBoolean(scope.evaluate(test))),
  if: (scope, test, then, otherwise) => scope.evaluate(toBoolean(scope.evaluate(test)) ? then : otherwise),
  once: (scope, tree) => (scope.current.value === "" ? scope.evaluate(tree) : scope.current.value),
  coalesce,
  ".": (scope) => [scope.node],
  current: (scope) => [scope.current],
  child: (scope, nodes, name) => scope.children(scope.nodes(nodes), name),
  parent: (scope, nodes) => unique(scope.nodes(nodes).flatMap((node) => node.parent ?? [])),
  filter: (scope, nodes, predicate) => scope.passing(scope.nodes(nodes), predicate),
  "|": (scope, ...parts) => unique(parts.flatMap((part) => scope.nodes(part))),
  items: (scope, name) => scope.run.rows(name),
  lookup,
  "indexed-repeat": indexedRepeat,
  position: (scope, nodes) => (nodes === undefined ? scope.position : (scope.nodes(nodes)[0]?.position ?? NaN)),
  last: (scope) => scope.size,
  join,
  regex: (scope, text, pattern) => matches(pattern, toText(scope.evaluate(text)), (steps) => scope.run.spend(steps)),
  "jr:choice-name": (scope, choice, question) => scope.run.choiceLabel(question[1], words(scope.evaluate(choice)).join(" ")),
  today: (scope) => scope.run.now.slice(0, 10),
  now: (scope) => scope.run.now,
  site: (scope, name) => (Object.hasOwn(scope.run.site, name) ? scope.run.site[name] : ""),
  random: (scope) => scope.run.draw(scope.current),
  uuid: newId,
};
