// The form that is being edited: its own JSON, changed in place, with a history for Undo.

const RULES = ["relevant", "required_if", "constraint", "calculation", "default_from", "choice_filter", "choices_from", "repeat_count", "reset_by"];
const MENTIONING = [...RULES, "label", "help", "constraint_message", "required_message"];
const MOST_UNDONE = 50;

export const isContainer = ({ type }) => type === "section" || type === "repeat";
export const titleOf = ({ label, key }) => (label || key || "Untitled").replace(/<[^<>]*>|[*#]/g, "").slice(0, 70);

/** Every field with the list that holds it, its section or repeat, and its address in errors. */
export function placed(fields, parent, at = "") {
  return fields.flatMap((field, index) => {
    const address = `${at}fields.${index}`;
    return [{ field, siblings: fields, parent, address }, ...placed(field.fields ?? [], field, `${address}.`)];
  });
}

/** A name made from a label, which none of `taken` has. */
function nameFrom(label, taken, fallback) {
  const words = (label ?? "").normalize("NFKD").replace(/[\p{M}'’]/gu, "").toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const stem = words.join("_").slice(0, 30).replace(/_$/, "") || fallback;
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`;
  return name;
}

/** Every choice becomes an object. One with a `name` keeps it, and a new one follows its label. */
function opened(form) {
  for (const { field } of placed(form.fields)) {
    if (field.choices) field.choices = field.choices.map((choice) => (typeof choice === "string" ? { name: choice, label: choice } : choice));
  }
  return form;
}

/** The names of a field's choices. Those of a multiple choice cannot hold spaces. */
export function choiceNames({ type, choices = [] }) {
  const taken = new Set(choices.map(({ name }) => name));
  return choices.map(({ name, label = "" }) => {
    const wanted = name ?? label.trim();
    if (type !== "multiple_choice" || !/\s/.test(wanted)) return wanted;
    const made = nameFrom(wanted, taken, "choice");
    taken.add(made);
    return made;
  });
}

export class Draft {
  history = [];
  language = ""; // the translation that is being edited, if any

  /** `types` gives each type's title and the parts that it may have. */
  constructor(form, types) {
    Object.assign(this, { form: opened(form), types });
  }

  get all() {
    return placed(this.form.fields);
  }

  has(field, part) {
    return this.types[field.type].parts.includes(part);
  }

  find(key) {
    return this.all.find(({ field }) => field.key === key)?.field;
  }

  remember() {
    const now = JSON.stringify(this.form);
    if (now !== this.history.at(-1)) this.history = [...this.history.slice(-MOST_UNDONE), now];
  }

  undo() {
    const now = JSON.stringify(this.form);
    while (this.history.at(-1) === now) this.history.pop();
    if (this.history.length > 0) this.form = JSON.parse(this.history.pop());
  }

  replace(form) {
    this.remember();
    this.form = opened(form);
    this.language = "";
  }

  /** A field gets its key when it is saved, or before that if logic refers to it. */
  keyOf(field) {
    const taken = new Set(this.all.map((one) => one.field.key));
    return (field.key ||= nameFrom(field.label?.replace(/^[\d\W]+/, ""), taken, "field"));
  }

  /** Gives a copy a key of its own, in the logic of the fields that were copied with it too. */
  rekey(field, copies) {
    if (field.key) this.rename(field, nameFrom(field.key, new Set(this.all.map((one) => one.field.key)), "field"), copies);
  }

  rename(field, key, readers = this.all.map((one) => one.field)) {
    const [before, after] = [`\${${field.key}}`, `\${${key}}`];
    // Imported forms also name questions in paths, as in selected(../fruit, 'other').
    const inPaths = (source) => source.replace(/(?<=[.\]}]\/)[\p{L}\p{N}_.-]+/gu, (step) => (step === field.key ? key : step));
    for (const other of field.key && key ? readers : []) {
      for (const rule of RULES) if (other[rule] && !other[rule].includes("instance(")) other[rule] = inPaths(other[rule]);
      for (const texts of [other, ...Object.values(other.translations ?? {})]) {
        for (const part of MENTIONING) if (texts[part]) texts[part] = texts[part].split(before).join(after);
      }
    }
    field.key = key;
  }

  /** A text of a field or a choice, in the language that is being edited. */
  text(holder, part) {
    return (this.language ? holder.translations?.[this.language] : holder)?.[part];
  }

  setText(holder, part, text) {
    const texts = this.language ? ((holder.translations ??= {})[this.language] ??= {}) : holder;
    texts[part] = text;
  }

  translatedHolders() {
    return this.all.flatMap(({ field }) => [field, ...(field.choices ?? [])]).filter(({ translations }) => translations);
  }

  languages() {
    return [...new Set([...this.translatedHolders().flatMap(({ translations }) => Object.keys(translations)), this.language])].filter(Boolean).sort();
  }

  removeLanguage(code) {
    for (const { translations } of this.translatedHolders()) delete translations[code];
    if (this.language === code) this.language = "";
  }

  /**
   * The form as the server takes it. A field keeps the parts of the types that it had, in case the
   * publisher switches back, and loses them here. For the preview, what is not yet typed is filled in.
   */
  toSend({ forPreview = false } = {}) {
    const written = (field) => {
      const parts = Object.entries(field).filter(([part, value]) => this.has(field, part) && value !== "" && value !== undefined);
      const sent = Object.fromEntries(parts);
      if (isContainer(field)) sent.fields = (field.fields ?? []).map(written);
      if (sent.choices) sent.choices = writtenChoices(field);
      if (field.type === "section") sent.required = false;
      return forPreview ? this.completed(sent) : sent;
    };
    return { language: this.form.language, fields: this.form.fields.map(written) };
  }

  completed(field) {
    const placeholders = {
      label: !field.label && !field.key && "…",
      choices: this.has(field, "choices") && !field.choices?.length && !field.choices_from && ["…"],
      calculation: field.type === "calculation" && !field.calculation && "''",
      fields: field.type === "repeat" && field.fields.length === 0 && [{ type: "note", label: "…" }],
    };
    return { ...field, ...Object.fromEntries(Object.entries(placeholders).filter(([, value]) => value)) };
  }
}

/** A choice whose name is its label, and which has nothing else, is written as that one text. */
function writtenChoices(field) {
  const names = choiceNames(field);
  const hasWords = (texts) => Object.values(texts ?? {}).some((text) => (typeof text === "string" ? text : text.label));
  return field.choices.flatMap((choice, index) => {
    const [name, label] = [names[index], choice.label?.trim()];
    if (!name) return [];
    const isPlain = name === label && !choice.picture && !hasWords(choice.translations) && !hasWords(choice.attributes);
    return [isPlain ? name : { ...choice, name }];
  });
}
