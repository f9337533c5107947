// Numbers as people type them, in any script and with any keyboard's separators.

import { number } from "../text.js";

const DIGIT = /\p{Nd}/u;
const PLAIN = /^\d+(\.\d\d?)?$/; // Most are, and a long form reads them all after each tap.
const GROUPED = /^[1-9]\d{0,2}(([.,_])(\d{2,3}\2)*\d{3})$/; // 1,250,000 and 12,50,000 alike

/** Unicode lays out every script's digits in runs of ten that begin with zero. */
function valueOf(digit) {
  let below = 0;
  while (DIGIT.test(String.fromCodePoint(digit.codePointAt(0) - below - 1))) below += 1;
  return below % 10;
}

export const westernDigits = (typed) => typed.replace(/\p{Nd}/gu, valueOf);

/** In the result, _ can only group digits, and the Arabic ٫ can only mark the decimals. */
function normalised(typed) {
  const text = westernDigits(typed.normalize("NFKC").replace(/\p{Cf}/gu, "").trim());
  return text.replace(/[−–]/g, "-").replace(/[\s'’٬]/g, "_").replaceAll("،", ",").replace(/[。।]/g, ".");
}

/**
 * A typed number. NaN if it is none, and undefined if its one mark could as well be grouping thousands
 * as marking decimals, as the comma of 1,250 could on a phone set to English.
 */
export function parseNumber(typed) {
  if (PLAIN.test(typed)) return Number(typed);
  const [, sign, body] = normalised(typed).match(/^([+-]?)(.*)$/s);
  const [, whole, mark, decimals] = body.match(/^(.*)([.,٫])(\d*)$/s) ?? [];
  const isDecimal = mark !== undefined && !whole.includes(mark);
  if (isDecimal && GROUPED.test(body) && !number(0.5).includes(mark)) return undefined;
  const [digits, fraction] = isDecimal ? [whole, decimals] : [body, ""];
  if (!(/^\d*$/.test(digits) || GROUPED.test(digits)) || digits + fraction === "") return NaN;
  return Number(`${sign}0${digits.replace(/\D/g, "")}.${fraction}0`) + 0;
}

let ungrouped; // Made once, since a long form writes many numbers after each tap.

/** A number as the worker would type it. */
export const typedNumber = (value) => (ungrouped ??= new Intl.NumberFormat(undefined, { useGrouping: false, maximumFractionDigits: 10 })).format(value);
