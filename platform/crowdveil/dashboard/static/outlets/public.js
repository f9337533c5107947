// The map of published values.

import { showValues } from "../results/values-map.js";

showValues(document.getElementById("public-map"), JSON.parse(document.getElementById("values").textContent));
