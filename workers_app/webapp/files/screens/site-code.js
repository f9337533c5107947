// The code on a site's sign. The phone is never told it, and can only see whether it is well formed.

import { barcodeControl } from "../forms/controls/barcode.js";
import { westernDigits } from "../forms/numbers.js";
import { _ } from "../text.js";
import { h, Mistake, uniqueId } from "../view.js";

const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH = 8;
const MODULUS = 37;

/** Keyboards for Arabic, Persian and Chinese have digits and letters of their own. */
function tidy(typed) {
  const latin = westernDigits(typed.normalize("NFKC"));
  return latin.toUpperCase().replace(/[^0-9A-Z]/g, "").replace(/[IL]/g, "1").replaceAll("O", "0");
}

/** The last character checks the others, by the rule of the server's `site_codes.py`. */
export function isSiteCode(typed) {
  const values = [...tidy(typed)].map((character) => ALPHABET.indexOf(character));
  if (values.length !== LENGTH || values.includes(-1)) return false;
  const check = values.pop();
  return values.reduce((sum, value, index) => sum + (index + 1) * value, 0) % MODULUS === check;
}

/** Gives the `element` that asks for the code, which is kept in the draft's `state`, and `read`. */
export function siteCodeField(state, onChange) {
  const id = uniqueId();
  const complaint = h("p.complaint", { id: `${id}-complaint` });
  const mistyped = _("This is not a site's code. Check it against the sign, or leave it empty.");
  let input;
  const labelled = (control) => (input = Object.assign(control, { id }));
  const complain = (isWrong) => {
    complaint.textContent = isWrong ? mistyped : "";
    input.ariaInvalid = String(isWrong);
  };
  const set = (typed) => {
    state.siteCode = typed;
    complain(tidy(typed).length >= LENGTH && !isSiteCode(typed));
    onChange();
  };
  const element = h("div.question",
    h("div.field",
      h("label", { for: id }, _("Site code")),
      h("p.muted", { id: `${id}-help` }, _("It is on the sign at the site, under the QR code.")),
      barcodeControl({ value: state.siteCode, set, labelled }, { explained: true }),
    ),
    complaint,
  );
  input.setAttribute("aria-describedby", `${complaint.id} ${id}-help`);
  input.autocapitalize = "characters";

  /** The code to send, or "" for none. Undefined if the worker would rather go and look for it. */
  function read() {
    const typed = state.siteCode?.trim();
    if (typed && isSiteCode(typed)) return tidy(typed);
    if (!typed && confirm(_("Send it without the site's code? The organisers will see that it is missing."))) return "";
    element.hidden = false;
    complain(Boolean(typed));
    input.focus({ preventScroll: true });
    element.scrollIntoView({ block: "center" });
    if (typed) throw new Mistake(_("Please check the marked answers."));
    return undefined;
  }
  return { element, read };
}
