// The parts of a view that come from the server: each loads, fails and stays current by itself.

import { Unreachable } from "./api.js";
import { h, put } from "./dom.js";
import { failure } from "./failures.js";
import { callout } from "./parts.js";
import { keepingPlace } from "./place.js";

const SLOW = 3000; // ms
const loading = new Set();

/**
 * A region that shows `draw(await get())`. `reload()` keeps what is shown until there is more.
 * A `costly` one that has proved slow only says that it may be out of date.
 */
export function load(get, draw, { costly = false } = {}) {
  const region = h("div.region", h("div.loading", h("span.hidden", "Loading…"), h("i"), h("i"), h("i")));
  const again = (label) => h("button", { type: "button", onclick: () => region.reload() }, label);
  const late = callout("plain", "Something has changed since. ", again("Check again"));
  let [latest, shown, took] = [0, null, 0];

  async function run(quietly) {
    const [turn, started] = [++latest, performance.now()];
    if (!quietly) [shown, region.ariaBusy] = [null, "true"];
    const show = (content) => keepingPlace(region, quietly, () => put(region, content()));
    try {
      const answer = await get();
      took = performance.now() - started;
      // Not under a pressed button, or the click would be lost.
      while (quietly && region.matches(":active")) await new Promise((done) => setTimeout(done, 100));
      if (turn !== latest) return;
      if (shown !== (shown = JSON.stringify(answer))) {
        show(() => draw(answer));
        if (quietly) region.dispatchEvent(new Event("moved", { bubbles: true }));
      }
    } catch (error) {
      if (turn !== latest || error.name === "AbortError") return;
      if (!(shown && error instanceof Unreachable) && shown !== error.message) {
        shown = error.message;
        show(() => failure(error, again("Try again")));
      }
    }
    region.ariaBusy = "false";
  }

  function start(quietly) {
    const running = run(quietly).finally(() => loading.delete(running));
    if (!costly) loading.add(running);
    return running;
  }

  region.reload = () => start(false);
  region.refresh = () => {
    if (!costly) return start(true);
    if (took > SLOW) region.prepend(late);
    else if (region.ariaBusy === "false") start(true);
  };
  region.reload();
  return region;
}

export function refreshRegions() {
  return Promise.all([...document.querySelectorAll("main .region")].map((region) => region.refresh()));
}

/** Until every region has been drawn. */
export async function loaded() {
  while (loading.size) await Promise.all(loading);
}
