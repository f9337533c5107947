// Reviewing by keyboard. A key presses the current reading's control that names it in
// aria-keyshortcuts, so it can do nothing that a click cannot.

const sheet = document.querySelector(".readings");
const rows = [...document.querySelectorAll("[data-reading]")];
const sizeToggle = document.getElementById("large-photos");
const TOOLBAR_PX = 64;
let current;
let leaving = false;
addEventListener("pageshow", () => (leaving = false));

function choose(row, { show = true } = {}) {
  if (!row) return;
  current?.removeAttribute("aria-current");
  (current = row).setAttribute("aria-current", "true");
  if (!show) return;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function isInSight(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return bottom > 2 * TOOLBAR_PX && top < innerHeight - TOOLBAR_PX;
}

function press(key) {
  const selector = `[aria-keyshortcuts="${key}"]`;
  const ofThePage = document.querySelector(`${selector}:not(tr *)`);
  if (ofThePage) return ofThePage.click();
  // Nobody should judge a reading that has been scrolled away.
  if (current && isInSight(current)) current.querySelector(selector)?.click();
  else choose(rows.find(isInSight) ?? current);
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (typing || leaving || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
  const key = event.key.toUpperCase();
  const step = { J: 1, K: -1 }[key];
  if (step) choose(rows[rows.indexOf(current) + step] ?? current);
  else if (!event.repeat) press(key);
});

for (const type of ["focusin", "pointerdown"]) {
  sheet?.addEventListener(type, ({ target }) => choose(target.closest("[data-reading]"), { show: false }));
}

sheet?.addEventListener("click", (event) => {
  const button = event.target.closest("[data-asks]");
  if (event.target.closest("a[aria-keyshortcuts=C]")) sessionStorage.readings = current.dataset.reading;
  if (!button) return;
  const field = button.form.elements.note;
  let note = prompt(button.dataset.asks);
  while (note?.length > field.maxLength) note = prompt(`That has ${note.length} characters. Use at most ${field.maxLength}.`, note);
  if (note === null) event.preventDefault();
  else field.value = note;
});

// The next page carries on at the first of these that it still lists.
addEventListener("submit", ({ defaultPrevented, submitter, target: form }) => {
  if (defaultPrevented) return;
  leaving = true;
  const at = rows.indexOf(submitter?.closest("[data-reading]"));
  const onwards = at < 0 ? [] : [...rows.slice(at + 1), ...rows.slice(0, at + 1).reverse()];
  const ids = onwards.map(({ dataset }) => dataset.reading);
  const stays = submitter?.hasAttribute("formaction") || submitter?.name === "block";
  sessionStorage.readings = [...new FormData(form).getAll("last"), ...(stays && at >= 0 ? [rows[at].dataset.reading] : []), ...ids];
});

function setSize() {
  sheet.classList.toggle("large", sizeToggle.checked);
}

if (sizeToggle) {
  sizeToggle.checked = localStorage.smallPhotos !== "true";
  setSize();
  sizeToggle.addEventListener("change", () => {
    localStorage.smallPhotos = !sizeToggle.checked;
    setSize();
    choose(current);
  });
}

const wanted = (sessionStorage.readings ?? "").split(",");
const resumed = wanted.map((id) => rows.find(({ dataset }) => dataset.reading === id)).find(Boolean);
delete sessionStorage.readings;
const hasTrouble = document.querySelector(".messages :is(.error, .warning)");
if (hasTrouble) scrollTo(0, 0);
choose(resumed ?? rows[0], { show: Boolean(resumed) && !hasTrouble });
