// What the publisher lets workers know of a site, besides its name and instructions.

import { h } from "../view.js";

export function attributeList({ attributes = {} }) {
  const rows = Object.entries(attributes).map(([name, value]) =>
    h("div", h("dt", { dir: "auto" }, name), h("dd.written", { dir: "auto" }, value)),
  );
  return rows.length > 0 && h("dl.rows.attributes", rows);
}
