// Keeps the chosen cell in the address, and searches the contents. The pages can be read without it.
"use strict";

const GROUPS = ["target", "level"];
const wish = new URLSearchParams(location.search);

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(selector) {
  return Array.from(document.querySelectorAll(selector));
}

/**
 * @param {string} group
 * @returns {HTMLInputElement[]}
 */
function choices(group) {
  return /** @type {HTMLInputElement[]} */ (all(`.switch input[name="${group}"]`));
}

// Found just once: giving a link a query makes its address absolute, like that of a link to another site.
const linksToPages = /** @type {HTMLAnchorElement[]} */ (all("a[href]:not([href^='#'], [href*=':'])"));

/** A page that lacks the cell hands it on to the next all the same. */
function carryWishInLinks() {
  for (const link of linksToPages) {
    link.search = wish.toString();
  }
}

function rememberCell() {
  for (const group of GROUPS) {
    choices(group).filter((choice) => choice.checked).forEach((choice) => wish.set(group, choice.value));
  }
  history.replaceState(null, "", `?${wish}${location.hash}`);
  carryWishInLinks();
}

/** @param {string} query */
function search(query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const lesson of all("[data-words]")) {
    lesson.hidden = !words.every((word) => (lesson.dataset.words || "").includes(word));
  }
  for (const chapter of all(".chapters section")) {
    chapter.hidden = query.trim() !== "" && !chapter.querySelector("li:not([hidden])");
  }
  const found = all("[data-words]:not([hidden])").length;
  for (const output of all(".search output")) {
    output.textContent = query.trim() && `${found} of ${all("[data-words]").length} lessons`;
  }
}

for (const group of GROUPS) {
  for (const choice of choices(group)) {
    choice.checked = choice.checked || (!choice.disabled && choice.value === wish.get(group));
    choice.addEventListener("change", rememberCell);
  }
}
carryWishInLinks();

all(".needs-script").forEach((element) => element.removeAttribute("hidden"));
for (const field of /** @type {HTMLInputElement[]} */ (all(".search input"))) {
  field.addEventListener("input", () => search(field.value));
  // Going back to the contents restores the field's text.
  addEventListener("pageshow", () => search(field.value));
}
