// The controls of a campaign's form, one for each type of field.

import { reencode } from "../photo.js";
import { _, number, parseNumber } from "../text.js";
import { button, choice, field, h, icon, showError } from "../view.js";

const MAX_TEXT = 5000;

const isBlank = (value) => value === undefined || value === "";
const labelOf = ({ label, required }) => (required ? label : _("{label} (optional)", { label }));

function rangeOf({ min, max }) {
  const limits = { min: number(min), max: number(max) };
  if (min != null && max != null) return _("From {min} to {max}", limits);
  if (min != null) return _("At least {min}", limits);
  return max != null ? _("At most {max}", limits) : "";
}

function numberControl(question, value, set) {
  // The decimal keypad of an iPhone has no minus sign.
  const inputmode = question.min != null && question.min >= 0 ? "decimal" : "text";
  const input = h("input", { value, inputmode, autocomplete: "off", oninput: () => set(input.value) });
  const label = question.unit ? _("{label}, in {unit}", question) : question.label;
  return field(labelOf({ ...question, label }), input, [question.help, rangeOf(question)].filter(Boolean).join("\n"));
}

function textControl(question, value, set) {
  const input = h("textarea", { rows: 3, maxlength: MAX_TEXT, oninput: () => set(input.value) }, value);
  return field(labelOf(question), input, question.help);
}

function optionsControl(question, options, value, set, layout) {
  const all = question.required ? options : [...options, { value: "", label: _("No answer") }];
  const control = choice(labelOf(question), all, value, set, layout);
  if (question.help) control.firstChild.after(h("p.muted", question.help));
  return control;
}

function choiceControl(question, value, set) {
  const options = question.choices.map((label) => ({ value: label, label }));
  return optionsControl(question, options, value, set, "rows");
}

function yesNoControl(question, value, set) {
  const options = [{ value: true, label: _("Yes") }, { value: false, label: _("No") }];
  return optionsControl(question, options, value, set, "chips");
}

function photoControl(question, value, set) {
  const preview = h("img.photo", { alt: _("Your photo") });
  const prompt = h("span");
  const remove = button(_("Remove the photo"), () => show(undefined), "quiet");
  const show = (photo) => {
    preview.hidden = remove.hidden = !photo;
    if (photo) preview.src = `data:image/jpeg;base64,${photo}`;
    prompt.textContent = photo ? _("Take another") : _("Take a photo");
    set(photo);
  };
  const onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    showError("");
    picker.ariaBusy = "true";
    await reencode(file).then(show, () => showError(_("That file is not a picture that this phone can read.")));
    picker.ariaBusy = null;
    input.value = "";
  };
  const input = h("input.unseen", { type: "file", accept: "image/*", capture: "environment", onchange });
  const picker = h("label.button.plain", input, icon("camera"), prompt);
  show(value);
  return h("fieldset.stack",
    h("legend", labelOf(question)),
    h("p.muted", question.help, " ", _("Hidden location data is removed. Keep faces and your home out of the picture.")),
    preview,
    picker,
    remove,
  );
}

const CONTROLS = { number: numberControl, text: textControl, choice: choiceControl, yes_no: yesNoControl, photo: photoControl };

/** The control for a question. It calls `set` with what the worker has entered. */
export const controlFor = (question, value, set) => CONTROLS[question.type](question, value, set);

/** What was entered as {answer}, which is undefined for a blank, or as {mistake}. */
export function interpret(question, entered) {
  const value = ["number", "text"].includes(question.type) ? entered?.trim() : entered;
  if (isBlank(value)) return question.required ? { mistake: _("This is needed.") } : {};
  if (question.type !== "number") return { answer: value };

  const answer = parseNumber(value);
  if (answer === undefined) {
    return { mistake: _("Is that thousands or decimals? Write it like {whole} or {decimal}.", { whole: "1250", decimal: number(1.25) }) };
  }
  if (!Number.isFinite(answer)) return { mistake: _("Enter a number, such as {example}.", { example: number(12.5) }) };
  const inRange = answer >= (question.min ?? -Infinity) && answer <= (question.max ?? Infinity);
  return inRange ? { answer } : { mistake: _("That is out of range. {range}.", { range: rangeOf(question) }) };
}
