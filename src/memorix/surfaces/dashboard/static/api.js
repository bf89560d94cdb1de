// Calls the server's operations.

import { query } from "./dom.js";

// Read once: a tab that outlives its server must not take up the token of another project's dashboard.
const TOKEN = new URLSearchParams(location.search).get("token") ?? localStorage.getItem("token") ?? "";

/** The server has refused this page's token. */
export class Locked extends Error {}

/** Moves a token that works out of the address bar, to where reloads and new tabs of this port find it. */
function keepToken() {
  if (!location.search) return;
  localStorage.setItem("token", TOKEN);
  history.replaceState(null, "", location.pathname + location.hash);
}

let leaving = new AbortController();

/** Drops the reads of the view that is being left. */
export function abandonReads() {
  leaving.abort();
  leaving = new AbortController();
}

export function read(name, parameters = {}, signal = leaving.signal) {
  return call(`${name}${query(parameters)}`, { signal });
}

export function post(name, body = {}) {
  return call(name, { method: "POST", body: JSON.stringify(body) });
}

export async function write(name, body) {
  const answer = await post(name, body);
  dispatchEvent(new Event("memory-changed"));
  return answer;
}

async function call(path, options) {
  let response;
  try {
    response = await fetch(`/api/${path}`, {
      ...options,
      headers: { "X-Memorix-Token": encodeURIComponent(TOKEN), "Content-Type": "application/json" },
    });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The dashboard's server does not answer. Start it again with `memorix dashboard`.");
  }
  if (response.ok) {
    keepToken();
    return response.json();
  }
  const answer = await response.json().catch(() => ({}));
  const message = answer.error ?? `The server answered ${response.status}.`;
  throw response.status === 403 ? new Locked(message) : new Error(message);
}
