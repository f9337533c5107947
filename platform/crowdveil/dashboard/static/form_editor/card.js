// The open card of one field. Which parts it offers comes from the server's table of types.

import { choicesEditor, pictureMenu } from "./choices.js";
import { conditionEditor } from "./conditions.js";
import { isContainer, placed, titleOf } from "./draft.js";
import { area, h, input, labelled, select, tick } from "./elements.js";
import { calculationEditor, defaultEditor, repeatCountEditor } from "./sources.js";

const AGGREGATES = [["median", "Median"], ["mean", "Mean"], ["energy_mean", "Energy mean"]];
const APPEARANCES = [["", "Several lines"], ["line", "One line"], ["digits", "Digits"]];
const NUMBERS = { min: "Lowest allowed", max: "Highest allowed", step: "Step", seconds: "Seconds to measure" };
const LOGIC = ["relevant", "required_if", "constraint", "default", "default_from", "read_only", "reset_by"];

/** `context` has the draft, `attributes`, `pictures`, `changed()`, `redraw()` and `problem(part)`. */
export function card(context, field) {
  const { draft, changed, problem } = context;
  const has = (part) => draft.has(field, part);
  const set = (part) => (value) => changed((field[part] = value));
  const part = (name, label, control, help) => has(name) && h("div", labelled(label, control, help), problem(name));
  const text = (name, label) => {
    const more = { placeholder: (draft.language && field[name]) || "" };
    return part(name, label, area(draft.text(field, name), (words) => changed(draft.setText(field, name, words)), more));
  };
  const number = (name) => {
    const control = input(field[name], (typed) => set(name)(typed && Number(typed)), { type: "number", step: "any" });
    return part(name, field.type === "photos" ? "Most photos" : NUMBERS[name], control);
  };

  const aggregate = select(AGGREGATES, field.aggregate ?? "median", set("aggregate"));
  const setUnit = (unit) => {
    // Decibels are logarithms, so their plain mean or median is rarely what is wanted.
    if (!draft.language && /^db/i.test(unit)) field.aggregate = aggregate.value = "energy_mean";
    changed(draft.setText(field, "unit", unit));
  };
  const setType = (type) => {
    const cleared = [type, field.type].includes("photos") ? { max: undefined } : {};
    Object.assign(field, cleared, { type, default: undefined });
    for (const [name, preset] of Object.entries(draft.types[type].presets)) if ([undefined, ""].includes(field[name])) field[name] = preset;
    if (type === "note" || isContainer(field)) field.required = false;
    context.redraw();
  };
  // A section that holds questions can only become a repeat, or they would be lost.
  const types = Object.entries(draft.types).filter(([type]) => !field.fields?.length || isContainer({ type }));
  const isCalculated = field.type === "calculation" || (has("calculation") && field.calculation);
  const isAnswered = !["section", "calculation"].includes(field.type) && (field.type !== "note" || field.required);
  const usesLogic = LOGIC.some((name) => has(name) && ![undefined, "", false].includes(field[name]));

  return h("div.stack.card-body",
    h("div.main",
      text("label", isContainer(field) ? "Title" : field.type === "note" ? "Words" : "Question"),
      part("type", "Kind of answer", select(types.map(([type, { title }]) => [type, title]), field.type, setType)),
    ),
    h("div.settings",
      part("unit", "Unit", input(draft.text(field, "unit"), setUnit, { placeholder: draft.language ? (field.unit ?? "") : "dB, °C, cars" })),
      Object.keys(NUMBERS).map(number),
      part("aggregate", "A site's result is the", aggregate),
      part("appearance", "Typed as", select(APPEARANCES, field.appearance ?? "", set("appearance"))),
    ),
    has("choices") && choicesEditor(context, field),
    isCalculated && calculationEditor(context, field),
    has("repeat_count") && repeatCountEditor(context, field),
    field.type !== "calculation" && text("help", "Hint for the worker"),
    isAnswered && h("div.row.loose",
      tick(field.type === "repeat" ? "Needs at least one entry" : "Must be answered", field.required, set("required")),
      has("shuffle") && tick("Shuffle the choices", field.shuffle, set("shuffle")),
    ),
    h("details", { open: usesLogic }, h("summary", "Logic"), h("div.stack",
      conditionEditor(context, field, "relevant", field.type === "calculation" ? "Calculate only if" : "Show only if"),
      isAnswered && conditionEditor(context, field, "required_if", "Must be answered if"),
      isAnswered && has("constraint") && [conditionEditor(context, field, "constraint", "Accept only if"), text("constraint_message", "Otherwise say")],
      has("default") && !isCalculated && [defaultEditor(context, field), tick("The worker cannot change it", field.read_only, set("read_only"))],
      field.reset_by && part("reset_by", "Starts afresh with each change to", input(field.reset_by, set("reset_by"), { className: "expression", dir: "ltr" })),
    )),
    h("details", h("summary", "More"), h("div.fields", more(context, field, part), isAnswered && text("required_message", "If it is left blank, say"))),
    problem(""),
  );
}

function more(context, field, part) {
  const { draft } = context;
  const inside = new Set(placed([field]).map((one) => one.field));
  const { parent, siblings } = draft.all.find((one) => one.field === field);
  const homes = draft.all.map((one) => one.field).filter((other) => isContainer(other) && !inside.has(other));
  const move = (chosen) => {
    siblings.splice(siblings.indexOf(field), 1);
    (chosen === "" ? draft.form.fields : (homes[chosen].fields ??= [])).push(field);
    context.redraw();
  };
  const rename = ({ target }) => {
    const key = target.value.trim();
    // Logic that refers to it is rewritten, which must not merge it with another question.
    if (key && draft.find(key)) field.key = key;
    else draft.rename(field, key);
    context.changed();
  };
  const places = [["", "No section"], ...homes.map((home, index) => [String(index), titleOf(home)])];
  return [
    part("key", "Key", input(field.key, () => {}, { onchange: rename, placeholder: "Made from the question" }), "Names its column in exports."),
    homes.length > 0 && labelled("Part of", select(places, parent ? String(homes.indexOf(parent)) : "", move)),
    field.type !== "calculation" && part("picture", "Picture", pictureMenu(context, field)),
  ];
}
