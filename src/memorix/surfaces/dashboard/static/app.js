// The frame: navigation, the theme, and the view that the address names.

import { abandonReads, Locked, read } from "./api.js";
import { capital, h, icon, number, put, to } from "./dom.js";
import { empty, failure, heading, refocus } from "./parts.js";
import { claim } from "./views/claim.js";
import { claims, conflicts } from "./views/claims.js";
import { graph } from "./views/graph.js";
import { knowledge } from "./views/knowledge.js";
import { overview } from "./views/overview.js";
import { review } from "./views/review.js";
import { workflows } from "./views/workflows.js";
import { workset } from "./views/workset.js";

const LISTED = { overview, workset, claims, knowledge, review, workflows, graph };
const VIEWS = new Map(Object.entries({ ...LISTED, claim, conflicts }));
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

/** A view returns its elements, and may set `follow` to take a new address without being drawn afresh. */
function route(event) {
  const [path, search] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  const name = path || "overview";
  const parameters = Object.fromEntries(new URLSearchParams(search));
  if (shown.name === name && shown.follow) return shown.follow(parameters);
  abandonReads();
  document.querySelector("dialog")?.close();
  const stays = shown.name === name && main.contains(document.activeElement);
  const key = stays && document.activeElement.getAttribute("href");
  shown = { name };
  put(main, (VIEWS.get(name) ?? missing)(parameters, shown));
  const section = name in LISTED ? name : VIEWS.has(name) && "claims";
  for (const link of links) link.ariaCurrent = link.dataset.view === section ? "page" : null;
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

/** The frame's own calls. If one fails, so do the view's, and those say why. */
function forFrame(name, parameters, show) {
  read(name, parameters, null).then(show, (error) => error instanceof Locked && lock(error));
}

/** One message in place of every view's. */
function lock(error) {
  abandonReads();
  removeEventListener("hashchange", route);
  document.querySelector(".side nav").hidden = true;
  put(main, heading("This dashboard needs its token"), failure(error));
  entitle();
}

function countWaiting() {
  forFrame("review", { limit: 1 }, ({ counts }) => {
    const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
    put(waiting, number(total)).hidden = !total;
  });
}

put(document.querySelector(".side nav"), links);
setTheme(THEMES.find((theme) => theme === localStorage.getItem("theme")) ?? THEMES[0]);
document.getElementById("theme").addEventListener("click", () => {
  const next = THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length];
  localStorage.setItem("theme", next);
  setTheme(next);
});
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("keydown", (event) => {
  if (
    event.key !== "/" ||
    event.ctrlKey ||
    event.metaKey ||
    event.target.closest("input, textarea, select, dialog")
  )
    return;
  event.preventDefault();
  if (!main.querySelector("[data-search]")) {
    history.pushState(null, "", to("claims"));
    route(event);
  }
  main.querySelector("[data-search]").focus();
});
addEventListener("hashchange", route);
addEventListener("memory-changed", countWaiting);

route();
forFrame("project", {}, ({ name, root }) => {
  put(document.getElementById("project"), (project = name)).title = root;
  entitle();
});
countWaiting();
