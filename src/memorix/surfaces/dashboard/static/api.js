// Calls the server's operations.

import { query } from "./dom.js";

const TOKEN = document.querySelector("meta[name=memorix-token]").content;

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
      headers: { "X-Memorix-Token": TOKEN, "Content-Type": "application/json" },
    });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The dashboard's server does not answer. Start it again with `memorix dashboard`.");
  }
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `The server answered ${response.status}.`);
}
