// Each site's value as a coloured dot, for the results and for their public page.

import { addLegend, createMap, Dots, fit, textBox } from "../dashboard/map.js";

/** `moreAbout` gives the further lines of a site's pop-up. */
export function showValues(element, sites, moreAbout = () => []) {
  function popup(i) {
    const readings = `${sites.readings[i].toLocaleString("en")} reading${sites.readings[i] === 1 ? "" : "s"}`;
    return textBox(sites.names[i], [`${sites.values[i]}${sites.unit}, from ${readings}`, ...moreAbout(i)]);
  }

  const map = createMap(element);
  map.scrollWheelZoom.disable(); // the page goes on below the map
  map.once("click", () => map.scrollWheelZoom.enable());
  fit(map, sites.lat, sites.lon);
  new Dots({ colours: sites.colours, popup }).addTo(map).show(sites);
  addLegend(map, sites.labels.map((label, i) => ({ label, colour: sites.colours[i] })).reverse());
}
