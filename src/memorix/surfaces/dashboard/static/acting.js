// Buttons that change something, and the notice that tells of the change and takes it back.

import { Outdated, post } from "./api.js";
import { h, icon, put } from "./dom.js";
import { showOwnChange } from "./live.js";
import { prose } from "./parts.js";

/** For this many ms after the page has moved, a press is taken to be meant for what was there before. */
export const HOLD = 700;

let isHeld = false;
let release;
let hasWritten = false;

function setHeld(held) {
  isHeld = held;
  for (const button of document.querySelectorAll("[data-acts]"))
    button.ariaDisabled = held || button.isBusy ? "true" : null;
}

function hold() {
  setHeld(true);
  clearTimeout(release);
  release = setTimeout(setHeld, HOLD, false);
}

addEventListener("moved", ({ target }) => target.querySelector("[data-acts]") && hold());

export function notify(message, tone = "good", undo = null) {
  const notice = h(
    `div.notice.${tone}`,
    icon(tone === "good" ? "check" : "alert"),
    h("p", prose(message)),
    undo && action("Undo", undo),
    h("button.quiet", { "aria-label": "Dismiss", onclick: () => notice.remove() }, icon("cross")),
  );
  put(document.getElementById("notices"), notice);
  const fade = () => (notice.matches(":hover, :focus-within") ? setTimeout(fade, 2000) : notice.remove());
  if (tone === "good") setTimeout(fade, undo ? 30_000 : 8000);
}

/** Makes a change, and gives notice of it if the answer has a message. `undone` follows its undoing. */
export async function write(name, body, undone = () => {}) {
  try {
    const answer = await post(name, body);
    hasWritten = true;
    hold();
    const undo = answer.undo && (() => write(answer.undo.name, answer.undo.body).then(undone));
    const tone = ["unchanged", "conflict"].includes(answer.outcome) ? "warn" : "good";
    if (answer.message) notify(answer.message, tone, undo);
    return answer;
  } catch (error) {
    hasWritten ||= error instanceof Outdated;
    throw error;
  }
}

/** Shows the page as it is after the writes that were just made. */
export async function showWrites() {
  if (!hasWritten) return;
  hasWritten = false;
  await showOwnChange();
}

/** A button that runs `act` once at a time, and reports its failure. */
export function action(label, act, { key = label, tone = "" } = {}) {
  const attributes = {
    type: "button",
    "data-key": key,
    "data-acts": true,
    "aria-disabled": isHeld && "true",
  };
  const button = h(`button.${tone}`, attributes, label);
  button.addEventListener("click", async (event) => {
    if (button.ariaDisabled === "true" || event.detail > 1) return;
    [button.isBusy, button.ariaDisabled] = [true, "true"];
    try {
      await act();
    } catch (error) {
      if (error instanceof Outdated) hold();
      notify(error.message, error instanceof Outdated ? "warn" : "bad");
    }
    await showWrites();
    button.isBusy = false;
    setHeld(isHeld);
  });
  return button;
}
