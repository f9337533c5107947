// A file's places on the map, and the choice of its columns.

import { createMap, Dots, fit, textBox } from "../dashboard/map.js";
import { embedded, watchTerms } from "./terms.js";

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.answers) return;
  const form = document.getElementById("answering");
  form.elements.key.value = target.dataset.answers;
  form.elements.answer.value = target.value;
  form.submit();
});

const form = document.getElementById("adding");
if (form) {
  const points = embedded("points");
  const map = createMap(document.getElementById("adding-map"));
  const popup = (i) => textBox(points.names[i] || "No name", [`${points.lat[i]}, ${points.lon[i]}`]);
  fit(map, points.lat, points.lon);
  new Dots({ popup }).addTo(map).show(points);
  watchTerms(form);
}
