// A form's fields and choices, arranged for looking things up.

const spelledOut = (choice) => (typeof choice === "string" ? { name: choice, label: choice } : choice);

/** Every field in the order of the form, each section or repeat before its own. */
export const walk = (fields) => fields.flatMap((field) => [field, ...walk(field.fields ?? [])]);

/** The fields whose answers lie side by side: sections are opened, and repeats are not. */
export const opened = (fields) => fields.flatMap((field) => (field.type === "section" ? opened(field.fields) : [field]));

/** An answer, which a key such as `constructor` must not find on the prototype. */
export const own = (answers, key) => (Object.hasOwn(answers, key) ? answers[key] : undefined);

/** Remembers what `make` gives for each object, for as long as that object lives. */
export function remembered(make) {
  const made = new WeakMap();
  return (key) => (made.has(key) ? made : made.set(key, make(key))).get(key);
}

export const choicesOf = remembered((question) => (question.choices ?? []).map(spelledOut));

/** Of two choices with one name, this holds the first. */
export const choicesByName = remembered((question) => new Map(choicesOf(question).map((choice) => [choice.name, choice]).reverse()));

/** The fields by key, the path of keys that leads to each, and the lists that expressions look in. */
export const indexOf = remembered((fields) => {
  const index = { byKey: new Map(), paths: new Map(), lists: new Map() };
  const add = (field, outer) => {
    index.byKey.set(field.key, field);
    index.paths.set(field.key, [...outer, field.key]);
    for (const [name, rows] of Object.entries(field.lists ?? {})) index.lists.set(name, rows.map(spelledOut));
    for (const inner of field.fields ?? []) add(inner, [...outer, field.key]);
  };
  for (const field of fields) add(field, []);
  return index;
});
