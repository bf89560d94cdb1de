// A claim's anchors, one a line, with the paths and symbols that complete the line being typed.

import { read } from "../api.js";
import { h, put } from "../dom.js";
import { field } from "../parts.js";

export const lines = (text = "") =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

export function anchorsField(text) {
  const box = h(
    "textarea.path",
    {
      name: "anchors",
      rows: 2,
      spellcheck: "false",
      "aria-autocomplete": "list",
      "aria-controls": "completions",
    },
    text,
  );
  const list = h("ul.completions", {
    id: "completions",
    role: "listbox",
    "aria-label": "Completions",
    hidden: true,
  });
  let [offered, chosen, asking] = [[], -1, new AbortController()];

  /** Where the line with the caret starts and ends. */
  function span() {
    const start = box.value.slice(0, box.selectionStart).lastIndexOf("\n") + 1;
    return [start, `${box.value}\n`.indexOf("\n", start)];
  }
  function show(completions, place = -1) {
    [offered, chosen] = [completions, place];
    const option = ({ anchor, kind }, at) =>
      h(
        "li",
        {
          id: `completion-${at}`,
          role: "option",
          "aria-selected": String(at === chosen),
          onclick: () => take(at),
        },
        h("span.path", anchor.split("::").at(-1)),
        h("small", anchor.includes("::") ? anchor.split("::")[0] : kind),
      );
    put(list, offered.map(option)).hidden = !offered.length;
    box.setAttribute("aria-activedescendant", chosen < 0 ? "" : `completion-${chosen}`);
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }
  function dismiss() {
    asking.abort();
    show([]);
  }
  async function complete() {
    asking.abort();
    asking = new AbortController();
    const text = box.value.slice(...span()).trim();
    if (!text) return show([]);
    // Saving says what is wrong, so a failure here only means that nothing is offered.
    const answer = await read("complete", { text }, asking.signal).catch(() => null);
    if (answer) show(answer.completions.filter(({ anchor }) => anchor !== text));
  }
  /** A folder goes on to its files, and a file to its symbols. */
  function take(at) {
    const { anchor, kind } = offered[at];
    box.setRangeText(kind === "folder" ? `${anchor}/` : anchor, ...span(), "end");
    dismiss();
    box.dispatchEvent(new Event("change", { bubbles: true }));
    if (["folder", "file"].includes(kind)) complete();
  }

  box.addEventListener("input", complete);
  box.addEventListener("blur", dismiss);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!offered.length || event.isComposing) return;
    if (step) show(offered, (Math.max(chosen, -step > 0 ? 0 : -1) + step + offered.length) % offered.length);
    else if (["Enter", "Tab"].includes(event.key) && chosen >= 0) take(chosen);
    else if (event.key === "Escape") dismiss();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  const hint = "One a line: a path, or path::Symbol. Type any part of either, and choose with ↓ and Enter.";
  return h("div.completing", field("Anchors", box, hint), list);
}
