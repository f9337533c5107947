// One question on the screen: its words, its control, and what is wrong with its answer.

import { _, plural } from "../text.js";
import { h, present, uniqueId } from "../view.js";
import { translated } from "./languages.js";
import { MAX_ENTRIES } from "./logic/limits.js";
import { toText } from "./logic/values.js";
import { typedNumber } from "./numbers.js";
import { choicesByName } from "./structure.js";
import { TYPES } from "./types.js";
import { formatted, pictureOf, plain, sourceOf } from "./writing.js";

const MENTION = /\$\{([^{}]*)\}/g;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}]/u;
// An XLSForm's or_other adds these words, in English for every language.
const GENERATED = { Other: () => _("Other"), "Specify other.": () => _("Specify other.") };

/** A field's texts as the worker reads them: translated, and with answers in place of ${key}. */
export class Wording {
  constructor(view, slot) {
    Object.assign(this, { view, slot });
  }

  raw(part, of = this.slot.question) {
    const text = translated(of, part, this.view.language) ?? "";
    return Object.hasOwn(GENERATED, text) ? GENERATED[text]() : text;
  }

  /** Answers are put in after the Markdown is read, so that they stay plain text. */
  nodes(text) {
    return formatted(text, this.view.pictures, (words) => this.withAnswers(words, text));
  }

  withAnswers(text, sentence = text) {
    if (!text.includes("${")) return text;
    const filling = this.view.displayed();
    return text.replace(MENTION, (whole, key) => {
      const nodes = filling.mentioned(filling.byPath.get(this.slot.path) ?? this.slot, key.trim());
      const answer = nodes?.map((node) => new Wording(this.view, node).answer()).join(", ") ?? whole;
      return RIGHT_TO_LEFT.test(sentence) ? `\u2068${answer}\u2069` : answer; // or -4.5 would show as 4.5-
    });
  }

  answer() {
    const { question, answer, value } = this.slot;
    if (answer === undefined) return "";
    const labelOf = (name) => plain(this.raw("label", choicesByName(question).get(name) ?? { label: name }));
    return TYPES[question.type].display?.(answer, labelOf) ?? (typeof value === "number" ? typedNumber(value) : toText(value));
  }

  complaint(entered) {
    const { question, fault } = this.slot;
    const own = { required: "required_message", constraint: "constraint_message" }[fault];
    if (own && this.raw(own)) return this.withAnswers(plain(this.raw(own)));
    if (fault === "required") return question.type === "note" ? _("Change your answers before going on.") : _("This is needed.");
    if (fault === "entries") return plural("There can be at most {count} entry.", "There can be at most {count} entries.", MAX_ENTRIES);
    const explained = ["invalid", "range"].includes(fault) && TYPES[question.type].explain?.(question, entered);
    return explained || _("This answer is not allowed.");
  }
}

export class Row {
  element = h("div.question");
  complaint = h("p.complaint", { id: uniqueId(), dir: "auto" });

  constructor(view) {
    this.view = view;
    this.element.addEventListener("focusout", () => view.left(this.slot));
  }

  /** Draws the question again only if its words, choices or value changed, so typing is not disturbed. */
  show(slot) {
    this.slot = slot;
    const { question, required } = slot;
    const [kind, wording] = [TYPES[question.type], new Wording(this.view, slot)];
    const entered = this.view.entering.get(slot.path);
    const fixed = Boolean(question.calculation || question.read_only) || !kind.control;
    const given = fixed ? new Wording(this.view, this.view.displayed().byPath.get(slot.path) ?? slot).answer() : (entered ?? slot.answer);
    const value = typeof given === "number" && kind.typed ? kind.typed(given) : given;
    const choices = !fixed && (question.choices || question.choices_from) ? this.view.entering.filling.offered(slot) : [];
    const changing = question.choice_filter || question.choices_from ? choices.map(({ name }) => name) : [];
    const mentioning = this.view.mentionsInChoices(question) ? choices.map((choice) => wording.raw("label", choice)) : [];
    const words = [wording.raw("label"), wording.raw("help"), ...mentioning].map((text) => wording.withAnswers(text));
    const look = JSON.stringify([words, required, changing]);
    const isTyping = this.element.contains(document.activeElement) && document.activeElement.matches("textarea, input:not([name], [type=file])");
    if (!isTyping && (look !== this.look || JSON.stringify(value) !== this.value)) {
      [this.look, this.value] = [look, JSON.stringify(value)];
      this.draw(wording, fixed ? h("output", { dir: "auto", hidden: !kind.control }, value || "–") : { value, choices });
    }
    this.complain(slot.fault && this.view.isRevealed(slot) ? wording.complaint(entered) : "");
    return this.element;
  }

  draw(wording, content) {
    const { question, required } = this.slot;
    const [id, isFixed] = [uniqueId(), content instanceof Element];
    const [label, unit] = [wording.raw("label"), wording.raw("unit")];
    let title = label;
    if (unit) title = /\p{Terminal_Punctuation}$/u.test(label) ? `${label} (${unit})` : _("{label}, in {unit}", { label, unit });
    if (!required && !isFixed) title = _("{label} (optional)", { label: title });
    const help = wording.raw("help") && h("p.muted.written", { id: `${id}-help`, dir: "auto" }, wording.nodes(wording.raw("help")));
    let input;
    const labelled = (element) => (input = Object.assign(element, { id }));
    const control = isFixed ? (question.type === "note" ? content : labelled(content)) : this.control(wording, content, labelled);
    const body = [help, pictureOf(this.view.pictures, wording.raw("picture")), control];
    const heading = (selector, attributes) => h(`${selector}.written`, { dir: "auto", ...attributes }, wording.nodes(title));
    const hadFocus = this.element.contains(document.activeElement);
    this.element.replaceChildren(...present([
      question.type === "note" ? h("div.notice", heading("p"), body)
        : input ? h("div.field", heading("label", { for: id }), body)
        : h("fieldset.field", heading("legend"), body),
      this.complaint,
    ]));
    for (const one of this.inputs()) one.setAttribute("aria-describedby", `${this.complaint.id} ${help ? help.id : ""}`);
    if (hadFocus) this.element.querySelector(":checked")?.focus({ preventScroll: true });
    this.mistake = undefined;
  }

  control(wording, { value, choices }, labelled) {
    const { question, required, path } = this.slot;
    const ordered = question.shuffle ? this.view.shuffled(choices) : choices;
    const options = ordered.map((choice) => {
      const label = wording.raw("label", choice);
      const words = /[*_#<\\]/.test(label) ? plain(label) : label;
      return { value: choice.name, label: wording.withAnswers(words), picture: sourceOf(this.view.pictures, choice.picture) };
    });
    const set = (entered) => {
      if (JSON.stringify(entered) === (this.value ?? '""')) return;
      this.value = JSON.stringify(entered);
      this.view.enter(path, entered);
    };
    return TYPES[question.type].control({ question, value, set, required, labelled, options, album: this.view.album });
  }

  inputs() {
    return this.element.querySelectorAll("input, textarea");
  }

  complain(mistake) {
    if (mistake === this.mistake) return;
    this.complaint.textContent = this.mistake = mistake;
    for (const input of this.inputs()) input.ariaInvalid = String(mistake !== "");
  }
}
