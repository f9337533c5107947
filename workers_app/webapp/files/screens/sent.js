// What was sent, against where the worker is. A sketch, because map tiles would give them away.

import { locate, wayTo } from "../position.js";
import { positionOf } from "../privacy/places.js";
import { PRESETS, radians } from "../privacy/sampler.js";
import { _, distance, presetName, way } from "../text.js";
import { button, go, h, link, svg } from "../view.js";
import { takeDrawnPosition } from "./new-place.js";

const SCALES_FOR_95_PERCENT = 4.74;
const RADIUS = 100; // of the sketch, in its own units

function sketch(place, here) {
  const reach = SCALES_FOR_95_PERCENT * PRESETS[place.preset];
  const toWorker = here && wayTo(positionOf(place), here);
  const perMetre = RADIUS / Math.max(reach, toWorker?.metres ?? 0);
  const marks = [svg("circle", { class: "reach", r: reach * perMetre })];
  let [x, y] = [0, -1];
  if (toWorker) {
    x = toWorker.metres * perMetre * Math.sin(radians(toWorker.bearing));
    y = -toWorker.metres * perMetre * Math.cos(radians(toWorker.bearing));
    marks.push(
      svg("line", { x2: x, y2: y }),
      svg("circle", { class: "you", cx: x, cy: y, r: 6 }),
      svg("text", { x, y: y + (y > 0 ? 21 : -12) }, _("You")),
    );
  }
  marks.push(svg("circle", { class: "point", r: 6 }), svg("text", { y: y > 0 ? -12 : 21 }, _("Sent")));
  return [
    svg("svg", { class: "sketch", viewBox: "-170 -126 340 252", "aria-hidden": "true" }, marks),
    here && h("p.lead", _("The point that was sent is {way} of you.", { way: way(wayTo(here, positionOf(place))) })),
    h("p", _("From this point, the organisers can tell only that you probably started within {distance} of it.", { distance: distance(reach) })),
  ];
}

export async function sentScreen({ account }) {
  const place = account.startedFrom;
  if (!place) return go("tasks", { replace: true });
  const here = takeDrawnPosition();
  const picture = h("div.stack", { "aria-live": "polite" }, sketch(place, here));
  const compare = async () => picture.replaceChildren(h("div.stack", sketch(place, await locate())));
  const { lat, lon } = positionOf(place);
  return {
    title: _("You are checked in"),
    body: [
      picture,
      h("p.muted", _("Sent: {point}. Privacy: {level}.", { point: `${lat.toFixed(3)}, ${lon.toFixed(3)}`, level: presetName(place.preset) })),
      !here && button(_("Compare with where I am"), compare),
    ],
    actions: [link(_("See my offers"), "tasks", "primary")],
  };
}
