// A list's search and filters, which are kept in its address.

import { h, icon, to } from "../dom.js";
import { readdress } from "../place.js";

export function searchBox(label, placeholder) {
  const attributes = { type: "search", name: "query", "data-search": true, autocomplete: "off" };
  return h("label.search", icon("search"), h("input", { ...attributes, "aria-label": label, placeholder }));
}

export const claimBoxes = () => [
  searchBox("Search claims", "Words, file, symbol or id"),
  h("input.folder-filter", {
    name: "path",
    "aria-label": "File or folder",
    placeholder: "File or folder",
    autocomplete: "off",
  }),
];

/** `changed` is called with the form's values, typed or navigated to. */
export function filterForm(name, view, parameters, controls, changed) {
  const form = h("form.filters", { role: "search" }, controls);
  const values = () => Object.fromEntries(new FormData(form));
  const show = (given) => {
    for (const control of form.elements) control.value = given[control.name] ?? "";
  };
  let timer;
  const apply = () => {
    clearTimeout(timer);
    if (form.isConnected) changed(values());
  };
  form.addEventListener("input", () => {
    readdress(to(name, values()));
    clearTimeout(timer);
    timer = setTimeout(apply, 150);
  });
  form.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && event.target.matches("input") && apply(),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  view.follow = (given) => {
    clearTimeout(timer);
    show(given);
    changed(given);
    scrollTo(0, 0);
  };
  show(parameters);
  return form;
}
