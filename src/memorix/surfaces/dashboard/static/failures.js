// Shows a failure, with the way on from a token that no longer works.

import { adopt, Locked } from "./api.js";
import { h, icon, put } from "./dom.js";
import { prose } from "./parts.js";

export function failure(error, ...controls) {
  const message = h("p", prose(error.message));
  const box = h("div.failure", { role: "alert" }, icon("alert"), message, controls);
  if (error instanceof Locked) box.append(unlocking(box, message));
  return box;
}

/** It is no form, since it may stand in a dialog's. */
function unlocking(box, message) {
  const label = "Paste the new URL";
  const pasted = h("input", {
    "aria-label": label,
    placeholder: label,
    autocomplete: "off",
    "data-aside": true,
  });
  const go = async () => {
    try {
      const url = new URL(pasted.value.trim(), location.href);
      if (url.port !== location.port)
        throw new Error(
          `That is on another port. Run \`memorix dashboard --port ${location.port}\` to go on here.`,
        );
      await adopt(url.searchParams.get("token") ?? pasted.value.trim());
      box.remove();
    } catch (error) {
      put(message, prose(error.message));
    }
  };
  pasted.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    go();
  });
  return h("div.unlock", pasted, h("button", { type: "button", onclick: go }, "Go on"));
}
