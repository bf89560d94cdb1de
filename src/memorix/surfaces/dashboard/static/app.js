// The frame: navigation, the theme, the keys, and the view that the address names.

import { abandonReads, Locked, opening, read } from "./api.js";
import { isTypedIn } from "./dialogs.js";
import { capital, h, icon, number, put, to } from "./dom.js";
import { failure } from "./failures.js";
import { stayCurrent } from "./live.js";
import { empty, heading } from "./parts.js";
import { comeBack, leave, refocus } from "./place.js";
import { loaded } from "./regions.js";
import { claim } from "./views/claim.js";
import { addClaim, resumeDraft } from "./views/claim_form.js";
import { claims, conflicts } from "./views/claims.js";
import { commands } from "./views/commands.js";
import { conversation, conversations } from "./views/conversations.js";
import { graph } from "./views/graph.js";
import { knowledge } from "./views/knowledge.js";
import { overview } from "./views/overview.js";
import { review } from "./views/review.js";
import { workflows } from "./views/workflows.js";
import { workset } from "./views/workset.js";

const LISTED = { overview, workset, claims, conversations, commands, knowledge, review, workflows, graph };
const VIEWS = new Map(Object.entries({ ...LISTED, claim, conflicts, conversation }));
const PARENTS = { claim: "claims", conflicts: "claims", conversation: "conversations" };
const THEMES = ["system", "light", "dark"];

const main = document.querySelector("main");
const waiting = h("span.count", { hidden: true });
const links = Object.keys(LISTED).map((name) =>
  h(
    "a",
    { href: to(name), "data-view": name },
    icon(name),
    h("span", capital(name)),
    name === "review" && waiting,
  ),
);
let project = "";
let shown = {};
let isReturning = false;

/**
 * A view returns its elements. It may set `follow` to take a new address without being drawn afresh,
 * and `anchor` to give the code that a new claim is likely to be about.
 */
function route(event) {
  if (event?.oldURL) leave(new URL(event.oldURL).hash);
  const returns = isReturning || history.state?.isVisited;
  history.replaceState({ isVisited: true }, "");
  const [path, search] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  const [name, address] = [path || "overview", location.hash];
  const parameters = Object.fromEntries(new URLSearchParams(search));
  if (shown.name === name && shown.follow) shown.follow(parameters);
  else draw(name, parameters, event);
  if (returns) loaded().then(() => location.hash === address && comeBack(address));
  isReturning = false;
}

function draw(name, parameters, event) {
  abandonReads();
  const dialog = document.querySelector("dialog");
  if (dialog && !isTypedIn(dialog)) dialog.close();
  const stays = shown.name === name && main.contains(document.activeElement);
  const key = stays && document.activeElement.getAttribute("href");
  shown = { name };
  put(main, (VIEWS.get(name) ?? missing)(parameters, shown));
  for (const link of links) link.ariaCurrent = link.dataset.view === (PARENTS[name] ?? name) ? "page" : null;
  entitle();
  if (event) {
    refocus(main, key);
    scrollTo(0, 0);
  }
}

function missing() {
  return [heading("Not found"), empty("There is no such view.", "Choose one from the navigation.")];
}

function entitle() {
  document.title = [main.querySelector("h1")?.textContent, project, "Memorix"].filter(Boolean).join(" · ");
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  put(document.getElementById("theme"), icon("theme"), h("span", `Theme: ${theme}`));
}

/** One message in place of every view's. */
function lock(error) {
  abandonReads();
  removeEventListener("hashchange", route);
  removeEventListener("keydown", onKey);
  for (const one of document.querySelectorAll(".side nav, #add")) one.hidden = true;
  put(main, heading("This dashboard needs its token"), failure(error));
  addEventListener("unlocked", () => {
    history.replaceState(null, "", location.pathname + location.hash);
    location.reload();
  });
  entitle();
}

/** If this fails, so do the view's calls, and those say why. */
async function countWaiting() {
  const counts = await read("review-counts", {}, null).catch(() => null);
  const total = Object.values(counts ?? {}).reduce((sum, count) => sum + count, 0);
  if (counts) put(waiting, number(total)).hidden = !total;
}

function search(event) {
  if (!main.querySelector("[data-search]")) {
    leave(location.hash);
    history.pushState(null, "", to("claims"));
    route(event);
  }
  main.querySelector("[data-search]").focus();
}

const add = () => addClaim({ anchors: shown.anchor?.() ?? "" });
const KEYS = { "/": search, n: add, u: () => document.querySelector(".notice [data-acts]")?.click() };

function onKey(event) {
  const isElsewhere = event.target.closest("input, textarea, select") || document.querySelector("dialog");
  if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey || isElsewhere)
    return;
  event.preventDefault();
  KEYS[event.key](event);
}

history.scrollRestoration = "manual";
put(document.querySelector(".side nav"), links);
put(document.getElementById("add"), icon("plus"), "Add a claim").addEventListener("click", add);
setTheme(THEMES.find((theme) => theme === localStorage.getItem("theme")) ?? THEMES[0]);
document.getElementById("theme").addEventListener("click", () => {
  const next = THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length];
  localStorage.setItem("theme", next);
  setTheme(next);
});
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("click", ({ target }) => (isReturning = Boolean(target.closest("[data-returns]"))));
addEventListener("keydown", onKey);
addEventListener("hashchange", route);
addEventListener("memory-changed", countWaiting);

route();
countWaiting();
opening.then(
  ({ name, root }) => {
    put(document.getElementById("project"), (project = name)).title = root;
    entitle();
    resumeDraft(root);
    stayCurrent();
  },
  (error) => (error instanceof Locked ? lock(error) : stayCurrent()),
);
