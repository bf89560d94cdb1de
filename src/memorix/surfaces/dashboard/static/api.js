// Calls the server's operations, with the token of this run of it.

import { query } from "./dom.js";

let token = new URLSearchParams(location.search).get("token") ?? localStorage.getItem("token") ?? "";
let root; // of the project that this page shows

/** The server does not answer. */
export class Unreachable extends Error {}
/** It has refused this page's token. */
export class Locked extends Unreachable {}
/** What was acted on is no longer as the page showed it, so nothing was done. */
export class Outdated extends Error {}

/** The first pulse. Reads wait for it, so that it is never newer than what they show. */
export const opening = send("pulse", {}, token).then((pulse) => {
  root = pulse.root;
  // A token that works moves out of the address bar, to where reloads and new tabs of this port find it.
  if (location.search) localStorage.setItem("token", token);
  history.replaceState(history.state, "", location.pathname + location.hash);
  return pulse;
});

/** Goes on with the token of a later run, but never with one of another project's dashboard. */
export async function adopt(later) {
  const pulse = await send("pulse", {}, later);
  if (root && pulse.root !== root) throw new Error("That is the dashboard of another project.");
  localStorage.setItem("token", (token = later));
  dispatchEvent(new Event("unlocked"));
}

let leaving = new AbortController();

/** Drops the reads of the view that is being left. */
export function abandonReads() {
  leaving.abort();
  leaving = new AbortController();
}

export async function read(name, parameters = {}, signal = leaving.signal) {
  await Promise.allSettled([opening]);
  return call(`${name}${query(parameters)}`, { signal });
}

export function post(name, body = {}) {
  return call(name, { method: "POST", body: JSON.stringify(body) });
}

/** After a restart, the tab in which the new URL was opened has left its token for this one. */
async function call(path, options) {
  const used = token;
  try {
    return await send(path, options, used);
  } catch (error) {
    const left = localStorage.getItem("token");
    if (!(error instanceof Locked && root && left && left !== used)) throw error;
    if (left !== token) await adopt(left).catch(() => Promise.reject(error));
    return send(path, options, token);
  }
}

async function send(path, options, secret) {
  let response;
  try {
    response = await fetch(`/api/${path}`, {
      ...options,
      headers: { "X-Memorix-Token": encodeURIComponent(secret), "Content-Type": "application/json" },
    });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Unreachable(
      `The dashboard's server does not answer. Start it again with \`memorix dashboard --port ${location.port}\`, and this page goes on.`,
    );
  }
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => ({}));
  const Failure = { 403: Locked, 409: Outdated }[response.status] ?? Error;
  throw new Failure(answer.error ?? `The server answered ${response.status}.`);
}
