// Every word that a worker sees goes through `_`, and every number and time through Intl.

let catalog = {};

export async function loadTranslations() {
  // With no catalogue the app speaks English.
  ({ catalog } = await fetch("translations.json")
    .then((response) => response.json())
    .catch(() => ({ catalog })));
  // Translators: the code of your language, such as "de".
  document.documentElement.lang = _("en");
  // Translators: "rtl" if your language is written from right to left.
  document.documentElement.dir = _("ltr");
}

/** Translate, then fill each {name} from `values`. */
export function _(message, values = {}) {
  return (catalog[message] || message).replace(/\{(\w+)\}/g, (placeholder, name) => values[name] ?? placeholder);
}

export const number = (value, options) =>
  new Intl.NumberFormat(undefined, { maximumFractionDigits: 10, ...options }).format(value);

export const inUnit = (value, unit) =>
  number(value, { style: "unit", unit, maximumFractionDigits: 1 }).replaceAll(" ", "\u00a0");

export const money = (amount, { currency }) =>
  new Intl.NumberFormat(undefined, { style: "currency", currency }).format(amount);

export function distance(metres) {
  return metres < 995 ? inUnit(10 * Math.round(metres / 10), "meter") : inUnit(metres / 1000, "kilometer");
}

/** The time of day, with the date unless it is that of `today`. */
export function time(moment, today = Date.now()) {
  const date = new Date(moment);
  const sameDay = date.toDateString() === new Date(today).toDateString();
  return date.toLocaleString(undefined, { hour: "numeric", minute: "2-digit", ...(!sameDay && { month: "short", day: "numeric" }) });
}

/** Such as "1.2 km north-east". */
export function way({ metres, bearing }) {
  const values = { distance: distance(metres) };
  return [
    _("{distance} north", values),
    _("{distance} north-east", values),
    _("{distance} east", values),
    _("{distance} south-east", values),
    _("{distance} south", values),
    _("{distance} south-west", values),
    _("{distance} west", values),
    _("{distance} north-west", values),
  ][Math.round(bearing / 45) % 8];
}

export const presetName = (preset) => ({ light: _("Light"), standard: _("Standard"), strong: _("Strong") })[preset];

/**
 * A typed number, with a decimal point or comma. NaN if it is none, and undefined if the mark could
 * as well be grouping thousands, as the comma of 1,250 does in English.
 */
export function parseNumber(typed) {
  const text = typed.trim().replace("−", "-");
  if (!/^[+-]?(\d+[.,]?\d*|[.,]\d+)$/.test(text)) return NaN;
  const mark = text.match(/^[+-]?[1-9]\d{0,2}([.,])\d{3}$/)?.[1];
  return mark && !number(0.5).includes(mark) ? undefined : Number(text.replace(",", "."));
}
