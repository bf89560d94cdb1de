// Keeps the page current while it is visible. It asks for a version, and for more only when that has changed.

import { Locked, opening, read, Unreachable } from "./api.js";
import { put, updateAges } from "./dom.js";
import { failure } from "./failures.js";
import { loaded, refreshRegions } from "./regions.js";

const RETRY = 2000; // ms
const WHILE_JUDGING = 2000; // ms between showings of its progress

const banner = document.getElementById("connection");
let last = {}; // the pulse that the page is as new as
let [timer, beating, shownAt, trouble, ownChanges] = [0, Promise.resolve(), 0, null, 0];

/** Whether what is being drawn follows from a change that was made on this page. */
export const isOwnChange = () => ownChanges > 0;

export async function showOwnChange() {
  ownChanges++;
  await beat(true);
  ownChanges--;
}

function beat(forced = false) {
  clearTimeout(timer);
  return (beating = beating.then(async () => {
    if (document.hidden && !forced) return;
    const pause = await look(forced);
    clearTimeout(timer);
    if (pause !== null) timer = setTimeout(beat, pause);
  }));
}

/** Returns the ms until the next look, or null if only a new token can help. */
async function look(forced) {
  let now;
  try {
    now = await read("pulse", { judging: !forced && last.waiting > 0 }, null);
  } catch (error) {
    if (trouble !== error.message) put(banner, error instanceof Unreachable && failure(error));
    if (forced) await refreshRegions();
    trouble = error.message;
    return error instanceof Locked ? null : RETRY;
  }
  const isJudged =
    now.verdicts !== last.verdicts && (!now.waiting || performance.now() - shownAt > WHILE_JUDGING);
  if (forced || trouble || isJudged || now.version !== last.version) {
    [last, trouble] = [now, null];
    put(banner);
    dispatchEvent(new Event("memory-changed"));
    await refreshRegions();
    shownAt = performance.now();
  }
  last.waiting = now.waiting;
  updateAges();
  return now.waiting ? 50 : now.pause * 1000;
}

export async function stayCurrent() {
  last = await opening.catch(() => ({ pause: RETRY / 1000 }));
  await loaded();
  shownAt = performance.now();
  timer = setTimeout(beat, last.waiting ? 0 : last.pause * 1000);
  // On the way back from an editor, the code may just have changed.
  for (const name of ["focus", "unlocked", "storage"]) addEventListener(name, () => beat());
  document.addEventListener("visibilitychange", () => beat());
}
