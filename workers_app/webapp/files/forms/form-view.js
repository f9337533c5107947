// A form on the screen, in parts if it is long. The reading screen and the dashboard's preview use it.
//
// After each change the whole form is worked out again, and only the rows that differ are redrawn.

import { _ } from "../text.js";
import { button, h, Mistake, present, showError } from "../view.js";
import { Entering } from "./entering.js";
import { languageMenu, pickLanguage, translated } from "./languages.js";
import { MAX_ENTRIES, TooComplex } from "./logic/limits.js";
import { Row, Wording } from "./rows.js";
import { choicesOf, remembered, walk } from "./structure.js";
import { TYPES } from "./types.js";
import { pictureOf, plain, written } from "./writing.js";

const MOST_UNDIVIDED = 15; // questions, above which each section is a page
const MOST_ON_A_PAGE = 25;
const MOST_OPEN_ENTRIES = 3;
const DOUBLE_TAP_MS = 400;

const isContainer = ({ type }) => type === "section" || type === "repeat";
const isAsked = ({ type }) => type !== "calculation" && type !== "section";

function hasContent(slot) {
  if (!slot.shown || isAsked(slot.question)) return slot.shown;
  for (const child of slot.children.values()) if (hasContent(child)) return true;
  return false;
}

const answeredIn = (parent) => [...parent.children.values()].filter(({ shown }) => shown).flatMap((slot) => (slot.answer === undefined ? answeredIn(slot) : [slot]));
const firstAnswers = (entry) => answeredIn(entry).filter(({ question }) => isAsked(question) && !isContainer(question) && !TYPES[question.type].photosOf).slice(0, 2);
const countAsked = (fields) => walk(fields).filter(isAsked).length;

/** Lists each page's `fields`, and the sections that they lie `within` if one was too long for a page. */
function pagesOf(fields, within = []) {
  const visible = fields.filter(({ type }) => type !== "calculation");
  if (countAsked(visible) <= MOST_UNDIVIDED) return [{ fields: visible, within }];
  const pages = [];
  let loose; // the page that is being filled with questions
  for (const field of visible) {
    if (!isContainer(field) && loose?.length < MOST_ON_A_PAGE) loose.push(field);
    else if (!isContainer(field)) pages.push({ fields: (loose = [field]), within });
    else {
      const isLong = field.type === "section" && countAsked(field.fields) > MOST_ON_A_PAGE;
      pages.push(...(isLong ? pagesOf(field.fields, [...within, field]) : [{ fields: [field], within }]));
      loose = undefined;
    }
  }
  return pages;
}

/** Makes `children` the parent's children, moving as few as it can, since moving one takes its focus. */
function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  return parent;
}

export class FormView {
  element = h("div.form");
  actions = h("div.pair");
  parts = new Map(); // what is drawn for each path
  revealed = new Set(); // the paths whose faults may be shown
  order = new Map(); // of shuffled choices
  openEntries = new Map(); // by the path of their repeat
  lastTurn = -Infinity;

  /**
   * `state` holds `entered`, `draws` and `page`, and `onChange` is called when it changes. `album` keeps
   * photos, `circumstances()` gives `now` and `site`, and `send` is the last page's action.
   */
  constructor({ form, state, album, pictures, instructions, circumstances, onChange, send, sendLabel, language }) {
    Object.assign(this, { state, album, pictures, instructions, onChange });
    this.entering = new Entering(form.fields, state, circumstances);
    this.pages = pagesOf(form.fields);
    this.languages = [...new Set([form.language ?? "", ...(form.languages ?? [])])];
    this.language = this.languages.includes(language) ? language : pickLanguage(this.languages);
    this.mentionsInChoices = remembered((question) => choicesOf(question).some((choice) => JSON.stringify(choice).includes("${")));
    this.back = button(_("Back"), () => this.turn(-1));
    this.next = button(_("Next"), () => this.turn(1), "primary");
    // It takes the place of Next, so the second tap of a double tap must not send the reading.
    this.send = button(sendLabel, () => performance.now() - this.lastTurn > DOUBLE_TAP_MS && send(), "primary");
    this.update();
  }

  enter(path, value) {
    this.entering.enter(path, value);
    this.openEntriesAround(path); // The answer may add an entry, at which the others fold up.
    const slot = this.slots.get(path);
    // A choice is complete with one tap, but half a typed number is not yet a mistake.
    if (slot?.question.choices) this.revealed.add(path);
    else this.revealed.delete(path);
    this.changed();
  }

  changed() {
    showError("");
    this.update();
    this.onChange();
  }

  /** Shows a typed answer's fault once the worker has moved on, and after the tap that took them there. */
  left({ path, fault }) {
    if (!fault || fault === "required" || this.revealed.has(path)) return;
    setTimeout(() => {
      this.revealed.add(path);
      this.draw();
    }, DOUBLE_TAP_MS);
  }

  isRevealed({ path }) {
    return this.revealed.has(path);
  }

  update(circumstances) {
    try {
      this.slots = this.entering.update(circumstances).byPath;
      this.display = undefined;
      this.failure = undefined;
      this.draw();
    } catch (error) {
      if (!(error instanceof TooComplex)) throw error;
      this.failure = _("The form cannot be worked out with these answers. Shorten them, or tell the organisers.");
      showError(this.failure);
    }
  }

  /** The filling whose values are put into labels. */
  displayed() {
    if (!this.display) {
      // It is made once for each language, as the lists that it translates are remembered by it.
      const labelOf = this.language !== this.languages[0] && this.part("#labels", () => (choice) => translated(choice, "label", this.language));
      this.display = this.entering.forDisplay(labelOf);
    }
    return this.display;
  }

  shuffled(choices) {
    for (const { name } of choices) if (!this.order.has(name)) this.order.set(name, Math.random());
    return [...choices].sort((one, other) => this.order.get(one.name) - this.order.get(other.name));
  }

  slotsOn(page) {
    return this.pages[page].fields.map(({ key }) => this.slots.get(key)).filter((slot) => slot && hasContent(slot));
  }

  sectionsAround(page) {
    return present(this.pages[page].within.map(({ key }) => this.slots.get(key)));
  }

  /** The numbers of the pages that have something to show, and always the open one. */
  openPages() {
    return [...this.pages.keys()].filter((page) => page === this.state.page || this.slotsOn(page).length > 0);
  }

  draw() {
    this.state.page = Math.min(this.state.page ?? 0, this.pages.length - 1);
    if (this.slotsOn(this.state.page).length === 0) this.state.page = this.openPages().find((page) => page !== this.state.page) ?? 0;
    const pages = this.openPages();
    const place = pages.indexOf(this.state.page);
    arrange(this.element, present([
      this.languages.length > 1 && this.part("#language", () => languageMenu(this.languages, this.language, (code) => this.speak(code))),
      place === 0 && this.part("#instructions", () => written(this.instructions, { pictures: this.pictures, language: this.languages.length > 1 ? this.language : undefined })),
      pages.length > 1 && this.pageMenu(pages),
      this.sectionsAround(this.state.page).map((slot) => this.heading(slot)),
      this.slotsOn(this.state.page).map((slot) => this.drawSlot(slot)),
    ]));
    arrange(this.actions, present([place > 0 && this.back, place < pages.length - 1 ? this.next : this.send]));
  }

  part(name, make) {
    if (!this.parts.has(name)) this.parts.set(name, make());
    return this.parts.get(name);
  }

  speak(code) {
    this.language = code;
    this.parts = new Map([["#language", this.parts.get("#language")]]);
    this.update();
  }

  pageMenu(pages) {
    const title = (page, place) => {
      const [first] = this.slotsOn(page);
      const named = first && isContainer(first.question) ? first : this.sectionsAround(page).at(-1);
      const wording = named && new Wording(this, named);
      const values = { place: place + 1, count: pages.length, title: wording && wording.withAnswers(plain(wording.raw("label"))) };
      return values.title ? _("Part {place} of {count}: {title}", values) : _("Part {place} of {count}", values);
    };
    const menu = this.part("#pages", () => h("select.pages", { "aria-label": _("Parts of the form"), onchange: () => this.open(Number(menu.value)) }));
    const look = String([this.language, this.state.page, pages]);
    if (menu.look !== look) {
      menu.look = look;
      menu.replaceChildren(...pages.map((page, place) => h("option", { value: page, selected: page === this.state.page }, title(page, place))));
    }
    return menu;
  }

  drawSlot(slot) {
    if (slot.question.type === "repeat") return this.drawRepeat(slot);
    if (slot.question.type !== "section") return this.part(slot.path, () => new Row(this)).show(slot);
    return arrange(this.part(slot.path, () => h("section.part")), present([this.heading(slot), this.drawInside(slot)]));
  }

  drawInside(parent) {
    return [...parent.children.values()].filter(hasContent).map((slot) => this.drawSlot(slot));
  }

  /** The label, hint and picture of a section or repeat. */
  heading(slot) {
    const wording = new Wording(this, slot);
    const [label, help] = [wording.raw("label"), wording.raw("help")];
    const look = wording.withAnswers(label + help);
    const header = this.part(`${slot.path}#heading`, () => h("header.stack"));
    if (header.look !== look) {
      header.look = look;
      header.replaceChildren(...present([
        label && h("h2.written", { dir: "auto" }, wording.nodes(label)),
        help && h("p.muted.written", { dir: "auto" }, wording.nodes(help)),
        pictureOf(this.pictures, wording.raw("picture")),
      ]));
    }
    return header;
  }

  drawRepeat(slot) {
    const { path, entries, question } = slot;
    const isFree = !question.repeat_count;
    const complaint = this.part(`${path}#complaint`, () => h("p.complaint"));
    complaint.textContent = slot.fault && this.isRevealed(slot) ? new Wording(this, slot).complaint() : "";
    const add = isFree && entries.length < MAX_ENTRIES && this.part(`${path}#add`, () => button("", () => this.addEntry(path)));
    if (add) add.textContent = entries.length > 0 ? _("Add another entry") : _("Add an entry");
    return arrange(this.part(path, () => h("section.part")), present([this.heading(slot), entries.map((entry) => this.drawEntry(slot, entry)), add, complaint]));
  }

  /** Of many entries, one is open, and each of the others shows its first answers. */
  drawEntry({ path, entries, question }, entry) {
    const [at, { position }] = [`${path}/${entry.position}`, entry];
    const card = this.part(at, () => h("section.card.entry"));
    const title = this.part(`${at}#title`, () => _("Entry {number}", { number: position }));
    if (entries.length > MOST_OPEN_ENTRIES && position !== Math.min(this.openEntries.get(path) ?? 1, entries.length)) {
      const opener = this.part(`${at}#opener`, () => button([h("strong", title), h("span.muted", { dir: "auto" })], () => this.openEntry(path, position), "quiet"));
      const [summary, words] = [opener.lastChild, firstAnswers(entry).map((slot) => new Wording(this, slot).answer()).join(" · ")];
      if (summary.textContent !== words) summary.textContent = words;
      return arrange(card, [opener]);
    }
    const remove = () => !question.repeat_count && button(_("Remove"), () => this.removeEntry(path, position), "inline");
    return arrange(card, [this.part(`${at}#heading`, () => h("header", h("h3", title), remove())), ...this.drawInside(entry)]);
  }

  openEntriesAround(path) {
    for (const { 1: position, index } of path.matchAll(/\/(\d+)(?=\/)/g)) this.openEntries.set(path.slice(0, index), Number(position));
  }

  openEntry(path, position) {
    this.openEntries.set(path, position);
    this.draw();
    this.parts.get(`${path}/${position}`)?.scrollIntoView({ block: "start" });
  }

  addEntry(path) {
    const entries = [...(this.entering.get(path) ?? []), {}];
    this.entering.set(path, entries);
    this.changed();
    this.openEntry(path, entries.length);
  }

  removeEntry(path, position) {
    const entries = this.entering.get(path);
    const isUsed = Object.keys(entries[position - 1]).length > 0;
    if (isUsed && !confirm(_("Remove entry {number} and its answers?", { number: position }))) return;
    this.entering.set(path, entries.filter((entry, index) => index !== position - 1));
    // The later entries move up, so what was drawn under their paths no longer fits.
    for (const known of [this.parts, this.revealed]) for (const key of known.keys()) if (key.startsWith(`${path}/`)) known.delete(key);
    this.changed();
  }

  open(page) {
    this.state.page = page;
    this.lastTurn = performance.now();
    this.changed();
    this.element.closest("main")?.scrollTo(0, 0);
  }

  turn(direction) {
    if (performance.now() - this.lastTurn < DOUBLE_TAP_MS) return;
    this.requireIdle();
    const pages = this.openPages();
    if (direction > 0) this.requireRight([this.state.page]);
    this.open(pages[pages.indexOf(this.state.page) + direction]);
  }

  requireIdle() {
    if (this.element.querySelector("label[aria-busy]")) throw new Mistake(_("The photo is still being prepared."));
    if (this.element.querySelector(".meter")) throw new Mistake(_("The measurement is still running."));
  }

  /** Throws a Mistake if an answer on these pages is wrong, and takes the worker to the first. */
  requireRight(pages) {
    const faulty = (slot) => (slot.shown ? [...(slot.fault ? [slot] : []), ...(slot.entries ?? [slot]).flatMap((one) => [...one.children.values()].flatMap(faulty))] : []);
    const wrong = pages.flatMap((page) => this.slotsOn(page).flatMap(faulty).map(({ path }) => ({ page, path })));
    if (wrong.length === 0) return;
    for (const { path } of wrong) this.revealed.add(path);
    this.state.page = wrong[0].page;
    this.openEntriesAround(wrong[0].path);
    this.draw();
    const part = this.parts.get(wrong[0].path);
    const element = part.element ?? part;
    element.querySelector("input, textarea, button")?.focus({ preventScroll: true });
    element.scrollIntoView({ block: element.offsetHeight > innerHeight / 2 ? "start" : "center" });
    throw new Mistake(_("Please check the marked answers."));
  }

  /** The answers, and the photos' names, as they are at one moment. Throws a Mistake if any is wrong. */
  finish(circumstances) {
    this.requireIdle();
    this.update(circumstances);
    if (this.failure) throw new Mistake(this.failure);
    this.requireRight([...this.pages.keys()]);
    return this.entering.reading();
  }
}
