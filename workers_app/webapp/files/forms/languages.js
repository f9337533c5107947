// Which of a publisher's languages the worker reads. Every phone fetches them all, and the choice
// stays in this browser: it is never sent, and changes no answer.

import { _, locale } from "../text.js";
import { h } from "../view.js";

const CHOICE = "content-language";
const MARK = /^\[lang:\s*([^\]\n]{1,40})\][ \t]*\n?/im;

let chosen; // for a browser that stores nothing

function stored() {
  try {
    return chosen ?? localStorage.getItem(CHOICE);
  } catch {
    return null;
  }
}

function chooseLanguage(code) {
  chosen = code;
  try {
    localStorage.setItem(CHOICE, code);
  } catch {
    // The choice then lasts until the page is closed.
  }
}

function nameOf(code, namedIn = code) {
  try {
    return new Intl.DisplayNames([namedIn], { type: "language", fallback: "none" }).of(code);
  } catch {
    return undefined; // An XLSForm may call a language by any name.
  }
}

function suits(available, wanted, exactly) {
  const [have, want] = [available.toLowerCase(), wanted.toLowerCase()];
  if (exactly) return have === want;
  const [base] = want.split("-");
  return [base, nameOf(base, "en"), nameOf(base)].some((name) => name?.toLowerCase() === have.split("-")[0]);
}

/**
 * The best of `codes` for this worker, or else the first. A first code of "" is a language that the
 * publisher did not name: it may well be the phone's own, so only the phone's first choice beats it.
 */
export function pickLanguage(codes) {
  const phone = [...(locale() ? [locale()] : []), ...navigator.languages];
  const liked = [stored(), ...(codes[0] === "" ? phone.slice(0, 1) : phone)].filter((code) => code !== null);
  for (const wanted of liked) {
    for (const exactly of [true, false]) {
      const found = codes.find((code) => suits(code, wanted, exactly));
      if (found !== undefined) return found;
    }
  }
  return codes[0];
}

export function languageMenu(codes, current, onChoose) {
  const title = (code) => (code ? (nameOf(code) ?? code) : _("Original language"));
  const onchange = ({ target }) => {
    chooseLanguage(target.value);
    onChoose(target.value);
  };
  const options = codes.map((code) => h("option", { value: code, selected: code === current }, title(code)));
  return h("select.language", { "aria-label": _("Language of the organisers' texts"), onchange }, options);
}

/** Splits a text at its [lang:de] marks, into a map by language. What precedes them is under "". */
export function versionsOf(text) {
  const [first, ...rest] = text.split(MARK);
  const versions = new Map(first.trim() || rest.length === 0 ? [["", first.trim()]] : []);
  for (let at = 0; at < rest.length; at += 2) versions.set(rest[at].trim(), rest[at + 1].trim());
  return versions;
}

/** A part of a field or a choice, such as its label, in a language if it was translated. */
export const translated = (one, part, code) => one.translations?.[code]?.[part] ?? one[part];
