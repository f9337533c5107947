// Warns a worker who is far from a site. It changes nothing that a button does, and nobody else is told.

import { follow, wayTo } from "../position.js";
import { _, distance } from "../text.js";
import { h, present } from "../view.js";

const FAR_M = 150; // beyond the position's own uncertainty

export function farWarning(here, site) {
  const metres = here && wayTo(here, site).metres;
  const isFar = here && metres - here.accuracy > FAR_M;
  return isFar && h("p.notice.warning", _("You seem to be {distance} away. Go to the site first.", { distance: distance(metres) }));
}

/** A warning that follows the worker by itself, for a screen that must not be redrawn under them. */
export function liveFarWarning(site) {
  const element = h("div.stack");
  const update = async () => element.replaceChildren(...present([farWarning(await follow(update), site)]));
  update().catch(() => {});
  return element;
}
