// Builds a condition from menus. It is stored as an XLSForm expression, and read back from one if that
// is as simple as those written here. Any other is shown as text.

import { choiceNames, isContainer, titleOf } from "./draft.js";
import { action, area, fill, h, iconButton, input, select } from "./elements.js";

const SUBJECT = String.raw`\.|\$\{[^{}]+\}|site\((?:'[^']*'|"[^"]*")\)`;
const VALUE = String.raw`'[^']*'|"[^"]*"|-?[\d.]+|\$\{[^{}]+\}|today\(\)`;
const NUMERIC = ["number", "integer", "range", "sound_level"];
const DATED = ["date", "time", "datetime"];

// Each test has its words, and its expression with S for the subject and V for the value.
const TESTS = {
  answered: ["is answered", "S != ''"],
  blank: ["is not answered", "S = ''"],
  is: ["is", "S = V"],
  not: ["is not", "S != V"],
  above: ["is more than", "S > V"],
  least: ["is at least", "S >= V"],
  below: ["is less than", "S < V"],
  most: ["is at most", "S <= V"],
  includes: ["includes", "selected(S, V)"],
  excludes: ["does not include", "not(selected(S, V))"],
  many: ["has at least this many", "count-selected(S) >= V"],
  few: ["has at most this many", "count-selected(S) <= V"],
  contains: ["contains", "contains(S, V)"],
  starts: ["starts with", "starts-with(S, V)"],
  long: ["has at least this many characters", "string-length(S) >= V"],
  short: ["has at most this many characters", "string-length(S) <= V"],
};
const DATE_WORDS = { above: "is after", least: "is on or after", below: "is before", most: "is on or before" };
const COUNTING = ["many", "few", "long", "short"];
const ORDERING = ["above", "least", "below", "most"];

const quoted = (text) => (text.includes("'") ? `"${text.replaceAll('"', "")}"` : `'${text}'`);
const unquoted = (value) => (/^['"]/.test(value) ? value.slice(1, -1) : value);
const needsValue = (test) => TESTS[test][1].includes("V");

function testsFor(field) {
  const type = field?.type;
  if (type === "multiple_choice") return ["includes", "excludes", "many", "few", "answered", "blank"];
  if (type === "photos") return ["many", "few", "answered", "blank"];
  if (type === "photo") return ["answered", "blank"];
  if (type === "choice" || type === "yes_no") return ["is", "not", "answered", "blank"];
  if ([...NUMERIC, ...DATED].includes(type)) return ["is", "not", ...ORDERING, "answered", "blank"];
  return ["is", "not", "contains", "starts", "long", "short", ...ORDERING, "answered", "blank"];
}

function readClause(source) {
  for (const [test, [, layout]] of Object.entries(TESTS)) {
    const spaced = layout.replace(/[()]/g, "\\$&").replaceAll(" ", "\\s*");
    const found = source.trim().match(new RegExp(`^${spaced.replace(/[SV]/g, (mark) => `(${mark === "S" ? SUBJECT : VALUE})`)}$`));
    if (found) return { subject: found[1], test, value: found[2] };
  }
  return undefined;
}

/** The clauses of an expression and the word between them, or undefined if it is not that simple. */
function readCondition(source = "") {
  if (!source.trim()) return { joiner: "and", clauses: [] };
  for (const joiner of ["and", "or"]) {
    const pieces = source.split(new RegExp(String.raw`\s${joiner}\s(?=(?:[^'"]|'[^']*'|"[^"]*")*$)`));
    const clauses = pieces.map(readClause);
    if (clauses.every(Boolean)) return { joiner, clauses };
  }
  return undefined;
}

function writeCondition({ joiner, clauses }) {
  const whole = clauses.filter(({ subject, test, value }) => subject && (value || !needsValue(test)));
  const write = ({ subject, test, value }) => TESTS[test][1].replace(/[SV]/g, (mark) => (mark === "S" ? subject : value));
  return whole.map(write).join(` ${joiner} `);
}

/** A menu of the other questions and the site's attributes. It gives an expression, such as ${key}. */
export function subjectMenu({ draft, attributes }, field, value, onChange, { first = [], accepts = (other) => !isContainer(other), name = "Question to look at" } = {}) {
  const others = draft.all.map((one) => one.field).filter((other) => other !== field && other.type !== "note" && accepts(other));
  const options = [
    ...first,
    ...others.map((other, index) => [other.key ? `\${${other.key}}` : `#${index}`, titleOf(other)]),
    ...attributes.map((attribute) => [`site(${quoted(attribute)})`, `The site's ${attribute}`]),
  ];
  const choose = (chosen) => onChange(chosen.startsWith("#") ? `\${${draft.keyOf(others[chosen.slice(1)])}}` : chosen);
  return select(options, value, choose, { ariaLabel: name });
}

function valueControl(context, field, subject, clause, change) {
  const name = { ariaLabel: "Value" };
  const counts = COUNTING.includes(clause.test);
  if (!counts && (subject?.type === "yes_no" || (subject?.choices && context.draft.has(subject, "choices")))) {
    const names = choiceNames(subject);
    const listed = subject.type === "yes_no" ? [["yes", "Yes"], ["no", "No"]] : subject.choices.map(({ label }, index) => [names[index], label || names[index]]);
    const choose = (chosen) => {
      // From now on the choice's name must not follow its label.
      if (names.includes(chosen)) subject.choices[names.indexOf(chosen)].name = chosen;
      change(chosen && quoted(chosen));
    };
    return select([["", "Choose…"], ...listed.filter(([one]) => one)], unquoted(clause.value ?? ""), choose, name);
  }
  const isDated = !counts && DATED.includes(subject?.type);
  const isNumber = counts || NUMERIC.includes(subject?.type) || (!isDated && ORDERING.includes(clause.test));
  const isFixed = !/^(\$|today|site)/.test(clause.value ?? "");
  const type = isNumber ? "number" : isDated ? subject.type.replace("datetime", "datetime-local") : "text";
  const fixed = input(isFixed ? unquoted(clause.value ?? "") : "", (text) => change(text && (isNumber ? text : quoted(text))), { ...name, type, step: "any", hidden: !isFixed });
  if (!isNumber && !isDated) return isFixed ? fixed : h("code", clause.value);
  const first = [["", isDated ? "a fixed one" : "a number"], ...(subject?.type === "date" ? [["today()", "today"]] : [])];
  const accepts = (other) => other !== subject && (isDated ? other.type === subject.type : [...NUMERIC, "calculation"].includes(other.type));
  const choose = (chosen) => {
    fixed.hidden = chosen !== "";
    fixed.value = "";
    change(chosen);
  };
  return [subjectMenu({ ...context, attributes: [] }, field, isFixed ? "" : clause.value, choose, { first, accepts, name: "Compare with" }), fixed];
}

/** The editor of one of a field's conditions. A constraint can also look at the field's own answer. */
export function conditionEditor(context, field, part, title) {
  const element = h("fieldset.condition");
  const own = part === "constraint" ? [[".", "This answer"]] : [];
  const fieldOf = (subject) => (subject === "." ? field : context.draft.find(subject?.match(/^\$\{(.*)\}$/)?.[1] ?? null));
  let condition = readCondition(field[part]);
  const store = (source) => {
    field[part] = source;
    context.changed();
  };
  const update = (change) => {
    change();
    store(writeCondition(condition));
    draw();
  };
  const begun = (subject) => ({ subject, test: testsFor(fieldOf(subject))[0], value: undefined });

  function clauseRow(clause, index) {
    const subject = fieldOf(clause.subject);
    const words = (test) => (DATED.includes(subject?.type) && DATE_WORDS[test]) || TESTS[test][0];
    const tests = [...new Set([...testsFor(subject), clause.test])].map((test) => [test, words(test)]);
    const setTest = (test) => Object.assign(clause, { test }, COUNTING.includes(test) !== COUNTING.includes(clause.test) && { value: undefined });
    const setValue = (value) => {
      clause.value = value;
      store(writeCondition(condition));
    };
    return h("div.clause",
      index > 0 && select([["and", "and"], ["or", "or"]], condition.joiner, (joiner) => update(() => (condition.joiner = joiner)), { ariaLabel: "All or any" }),
      subjectMenu(context, field, clause.subject, (chosen) => update(() => Object.assign(clause, begun(chosen))), { first: own.length > 0 ? own : [["", "Choose a question…"]] }),
      clause.subject && select(tests, clause.test, (test) => update(() => setTest(test)), { ariaLabel: "Test" }),
      clause.subject && needsValue(clause.test) && valueControl(context, field, subject, clause, setValue),
      iconButton("close", "Remove this condition", () => update(() => condition.clauses.splice(index, 1))),
    );
  }

  function draw() {
    const asText = () => {
      condition = undefined;
      draw();
    };
    const add = () => update(() => condition.clauses.push(begun(own[0]?.[0] ?? "")));
    fill(element,
      h("legend", title),
      condition
        ? [condition.clauses.map(clauseRow), h("div.row.loose", action("Add a condition", add), action("Write an expression", asText))]
        : area(field[part], store, { className: "expression", dir: "ltr", spellcheck: false, ariaLabel: title, placeholder: "${count} > 3 and selected(${kind}, 'other')" }),
      context.problem(part),
    );
  }
  draw();
  return element;
}
