// The parts that screens are built from. Strings always become text nodes, never markup.

import { Refusal, Unreachable } from "./api.js";
import { LocationError } from "./position.js";
import { DrawBudgetError, DRAWS_PER_DAY } from "./privacy/places.js";
import { StorageError } from "./store.js";
import { _, distance, time } from "./text.js";

const ICONS = {
  arrow: "M12 20V4M6 10l6-6 6 6",
  back: "M15 5l-7 7 7 7",
  calendar: "M4 6h16v15H4zM4 11h16M8 3v5M16 3v5",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 10a3 3 0 1 0 0 6 3 3 0 0 0 0-6",
  check: "M5 13l5 5 9-11",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2",
  eye: "M2 12q10-14 20 0-10 14-20 0M12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5",
  flag: "M6 21V4h12l-3 4 3 4H6",
  globe: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3 12h18M12 3q-7.5 9 0 18 7.5-9 0-18",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4 21q1-6 8-6t8 6",
  pin: "M12 22q-7-7-7-12a7 7 0 0 1 14 0q0 5-7 12M12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  shield: "M12 2l8 3v7q0 7-8 10-8-3-8-10V5zM9 12l2 2 4-4",
  sum: "M5 20v-7M12 20V4M19 20V9",
  wallet: "M3 6h18v13H3zM21 10h-6v5h6",
};

let made = 0;
export const uniqueId = () => `element-${++made}`;

export const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("p.muted", {id: "x"}, "text")`. Attributes are optional, and those named on… are listeners. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  return fill(element, children[0]?.constructor === Object ? children.shift() : {}, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export function icon(name, turn = 0) {
  const path = svg("path", { d: ICONS[name], transform: `rotate(${turn} 12 12)` });
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, path);
}

export const link = (label, route, kind = "plain") => h(`a.button.${kind}`, { href: `#${route}` }, label);
export const notice = (kind, ...children) => h(`div.notice.${kind}`, ...children);
export const card = (title, ...children) => h("section.card", title && h("h2", title), children);

/** A button that waits for its action, and shows what went wrong. */
export function button(label, action, kind = "plain", attributes = {}) {
  const onclick = async ({ currentTarget }) => {
    if (currentTarget.ariaBusy) return;
    currentTarget.ariaBusy = "true";
    showError("");
    try {
      await action();
    } catch (error) {
      showError(explain(error));
    } finally {
      currentTarget.ariaBusy = null;
    }
  };
  return h(`button.button.${kind}`, { type: "button", onclick, ...attributes }, label);
}

let lastTapped;

/** The second half of a double tap must not press whatever has appeared under the finger since the first. */
export function ignoreSecondTap(event) {
  const control = event.target.closest("button, a");
  if (event.detail > 1 && control && control !== lastTapped) {
    event.preventDefault();
    event.stopPropagation();
  } else lastTapped = control;
}

/** Radio buttons, as rows or as chips. Each option is {value, label, hint, disabled}. */
export function choice(legend, options, chosen, onChoose, layout = "rows") {
  const name = uniqueId();
  const option = ({ value, label, hint, disabled }) =>
    h("label.option",
      h("input", { type: "radio", name, checked: value === chosen, disabled, onchange: () => onChoose(value) }),
      h("span", label, hint && h("small", hint)),
    );
  return h("fieldset", h("legend", legend), h(`div.${layout}`, options.map(option)));
}

export function field(label, input, hint) {
  input.id = uniqueId();
  if (hint) input.setAttribute("aria-describedby", `${input.id}-hint`);
  const hintText = hint && h("p.muted.written", { id: `${input.id}-hint` }, hint);
  return h("div.field", h("label", { for: input.id }, label), hintText, input);
}

/** Go to a route. With `replace`, the back button skips the screen that is being left. */
export function go(route, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", `#${route}`);
  dispatchEvent(new Event("hashchange"));
}

export function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  h("a", { href, download: name }).click();
}

export const announce = (text) => document.getElementById("announcer").replaceChildren(text);
export const showError = (text) => document.getElementById("error").replaceChildren(text);

/** The worker's own mistake. Its message is shown as it is. */
export class Mistake extends Error {}

export function explain(error) {
  if (error instanceof Mistake) return error.message;
  if (error instanceof Unreachable) {
    return error.status
      ? _("The server is having trouble. Please try again in a few minutes.")
      : _("The server cannot be reached. Check your signal and try again.");
  }
  if (error instanceof StorageError) {
    return _("This browser could not save to the phone. Free some space or leave private browsing, then try again.");
  }
  if (error instanceof LocationError) {
    if (error.accuracy) {
      return _("Your phone knows its position only to within {distance}. Turn on precise location or step outside, then try again.", {
        distance: distance(error.accuracy),
      });
    }
    return error.denied
      ? _("Location is blocked for this app. Allow it in the browser's settings for this site, then try again.")
      : _("Your phone could not find its position. Turn location on or step outside, then try again.");
  }
  if (error instanceof DrawBudgetError) {
    return _("You have added {count} places in 24 hours, which is the limit. Use a saved place, or try again after {time}.", {
      count: DRAWS_PER_DAY,
      time: time(1000 * error.nextDraw),
    });
  }
  if (error instanceof Refusal) {
    const known = {
      already_submitted: _("You have already sent a reading for this task."),
      blocked: _("The organisers have blocked this account."),
      campaign_closed: _("This campaign has ended."),
      limit_reached: _("You hold as many tasks or bookings as you may just now. A new account may hold more once a reading is approved."),
      needs_skill: _("This task needs a skill that you have not been given."),
      no_last_site: _("There is no recent task to carry on from. Choose another start."),
      not_authenticated: _("This phone is no longer signed in."),
      not_found: _("The server no longer has this. The organisers may have removed it."),
      offer_gone: _("That offer is no longer open."),
      outing_changed: _("The outing has changed since you saw it. Please look at it again."),
      over_budget: _("The campaign's budget does not cover this task just now."),
      overlap: _("You have already booked some of that time."),
      privacy_too_low: _("This campaign now asks for more privacy. Add the place again at a stronger level."),
      site_moved: _("The organisers have moved this site. Please look at it again."),
      sites_private: _("This campaign no longer lets you start at a site."),
      slot_taken: _("Someone else has just taken this site. Please choose another."),
      task_closed: _("This task is not open just now."),
      throttled: _("Too many tries. Wait a few minutes, then try again."),
      too_early: _("It is too soon after your last task to have come this far. Try again in a few minutes."),
      too_large: _("This is larger than the server accepts. Please tell the organisers."),
      unknown_code: _("This code is not known, or no longer works. Check it, or ask the organisers."),
    };
    // The server speaks only English, as it is never told the worker's language.
    return known[error.code] ?? _("The server did not accept this. Check what you entered, or show the organisers its answer: {answer}", { answer: error.message });
  }
  console.error(error);
  return _("Something went wrong. Please try again.");
}
