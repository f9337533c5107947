// The map of results, on which each site leads to its own.

import { showValues } from "./values-map.js";

const sites = JSON.parse(document.getElementById("results").textContent);

showValues(document.getElementById("results-map"), sites, (i) => {
  const query = new URLSearchParams(location.search);
  query.set("site", sites.id[i]);
  query.delete("page");
  return [{ text: "This site over time", href: `?${query}` }];
});
