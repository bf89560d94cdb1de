// A modal form that loses nothing typed: not to a failure, and not to Escape.

import { HOLD, showWrites } from "./acting.js";
import { Outdated } from "./api.js";
import { h, put } from "./dom.js";
import { failure } from "./failures.js";
import { field } from "./parts.js";

export function isTypedIn(dialog) {
  const texts = dialog.querySelectorAll("textarea, input:not([type=checkbox], [data-aside])");
  return [...texts].some((one) => one.value !== one.defaultValue);
}

export const reasonField = () =>
  field("Reason (optional)", h("input", { name: "reason", autocomplete: "off" }));

/** `submit(values, data)` gets the fields by name. If it fails, the form stays, with the error's `detail`. */
export function ask(title, lead, fields, verb, submit, tone = "primary") {
  const problem = h("div");
  const confirm = h(`button.${tone}`, verb);
  const button = (label, onclick, own = "") => h(`button.${own}`, { type: "button", onclick }, label);
  const usual = h(
    "footer",
    button("Cancel", () => cancel()),
    confirm,
  );
  const keep = button("Keep editing", () => asking(false), "primary");
  const question = h(
    "footer",
    { hidden: true },
    h("strong", { role: "alert" }, "Discard what you typed?"),
    button("Discard", ({ detail }) => detail < 2 && dialog.close(), "danger"),
    keep,
  );
  const form = h("form", h("h2", title), h("p.muted", lead), fields, problem, usual, question);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  let focused;

  function asking(isOn) {
    if (isOn) focused = document.activeElement;
    [usual.hidden, question.hidden] = [isOn, !isOn];
    (isOn ? keep : focused).focus();
  }
  function cancel(event) {
    event?.preventDefault();
    if (isTypedIn(dialog)) asking(question.hidden);
    else dialog.close();
  }
  // By the key, since a browser lets only the first of two `cancel` events be prevented.
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.isComposing) cancel(event);
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  dialog.addEventListener("cancel", cancel);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (confirm.ariaDisabled === "true") return;
    confirm.ariaDisabled = "true";
    try {
      const data = new FormData(form);
      await submit(Object.fromEntries(data), data);
      dialog.close();
    } catch (error) {
      put(problem, failure(error), error.detail).scrollIntoView({ block: "nearest" });
      setTimeout(() => (confirm.ariaDisabled = null), error instanceof Outdated ? HOLD : 0);
    }
    await showWrites();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
