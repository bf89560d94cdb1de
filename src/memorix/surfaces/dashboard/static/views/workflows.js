// Workflows: their phases and gates, and how their runs went.

import { read } from "../api.js";
import { ago, capital, h, icon, put, to } from "../dom.js";
import { rendered } from "../markdown.js";
import {
  callout,
  card,
  chip,
  empty,
  entry,
  facts,
  heading,
  listAndDetail,
  markCurrent,
  prose,
} from "../parts.js";
import { load } from "../regions.js";

const GATES = {
  passed: ["good", "check", "passed"],
  failed: ["bad", "cross", "failed"],
  stale: ["warn", "alert", "passed on other code, which is no proof now"],
  "not-run": ["plain", "dash", "not run"],
};

export function workflows(parameters, view) {
  let [asked, ids, entries, open] = [parameters, [], [], null];
  const detail = h("div.stack");

  function show() {
    const id = asked.id ?? ids[0];
    markCurrent(entries, ids.indexOf(id));
    if (id && open !== (open = id))
      put(
        detail,
        load(() => read("workflow", { id }), opened),
      );
  }
  function draw({ workflows: all, problems, failing }) {
    const advice =
      "`memorix knowledge workflow new` adds starters for release, bugfix, migration and review.";
    if (!all.length) return [problems.map(problem), h("div.card", empty("No workflows yet.", advice))];
    ids = all.map((one) => one.id);
    entries = all.map(({ id, title, status }) =>
      entry(
        to("workflows", { id }),
        h("span", title),
        h(
          "span.meta",
          h("span.path", id),
          status !== "active" && chip("warn", status),
          Object.hasOwn(failing, id) && chip("bad", "Failing gate", failing[id].join(", ")),
        ),
      ),
    );
    show();
    return [problems.map(problem), listAndDetail("Workflows", entries, detail)];
  }

  view.follow = (next) => {
    asked = next;
    show();
  };
  return [
    heading("Workflows", "How work is done here. Agents report their runs; Memorix runs no command itself."),
    load(() => read("workflows"), draw),
  ];
}

/** A gate is shown as it was written, since a backtick in a command means something. */
const command = (gate) => h("code", /^`([^`]+)`$/.exec(gate)?.[1] ?? gate);

function problem({ severity, path, line, message, fix }) {
  return callout(
    severity === "error" ? "bad" : "warn",
    h("span.path", `${path}:${line}`),
    " ",
    prose(`${message} ${fix}`),
  );
}

function opened(workflow) {
  const lines = (items) => items.length > 0 && items.map((item) => h("div", prose(item)));
  const gates = (items) => items.length > 0 && items.map((gate) => h("div", command(gate)));
  const markdown = (parts) => parts.length > 0 && h("div.markdown", parts.map(rendered));
  const ofPhases = new Set(workflow.phases.flatMap((phase) => phase.gates));
  const last = workflow.gates.filter((gate) => !ofPhases.has(gate));
  const article = h(
    "article.card.workflow",
    { "aria-label": workflow.title },
    h("header", h("h2", workflow.title), h("p", `version ${workflow.version}, ${workflow.status}`)),
    markdown(workflow.description),
    markdown(workflow.notes),
    workflow.problems.map(problem),
    facts([
      ["Triggers", workflow.triggers.join(", ")],
      ["For tasks", workflow.lenses.join(", ")],
      ["Assumes", lines(workflow.assumptions)],
      ["Read first", lines([...workflow.context, ...workflow.code])],
      ["Guardrails", lines(workflow.guardrails)],
      ["Tools", gates(workflow.tools)],
      ["Produces", lines(workflow.outputs)],
      ["For agents", workflow.agents.join(", ")],
      ["Evidence", lines(workflow.evidence)],
      [
        "Rests on",
        workflow.claims.length > 0 &&
          workflow.claims.map((id) => h("div", h("a", { href: to("claim", { id }) }, h("code", id)))),
      ],
    ]),
    h(
      "ol.phases",
      { "aria-label": "Phases" },
      workflow.phases.map((phase) =>
        h(
          "li",
          h("h3", phase.title),
          markdown(phase.instructions),
          facts([
            ["Branches", lines(phase.branches)],
            ["Produces", lines(phase.outputs)],
            ["Gates", gates(phase.gates)],
          ]),
        ),
      ),
      last.length > 0 && h("li.final", h("h3", "Before it is done"), facts([["Gates", gates(last)]])),
    ),
  );
  const runs = workflow.runs.length ? h("ul.rows", workflow.runs.map(run)) : empty("No runs yet.");
  return [article, card("Runs", "The latest, with each gate judged against the code as it is now.", runs)];
}

function run(one) {
  const gate = ({ gate: name, state, detail }) => {
    const [tone, mark, words] = GATES[state] ?? ["plain", "dash", state];
    return h(`li.gate.${tone}`, icon(mark), h("span", command(name), ` ${words}`, detail && ` (${detail})`));
  };
  const isLost = ["failed", "cancelled"].includes(one.outcome);
  const tone = { passed: "good", failed: "bad" }[one.outcome] ?? "plain";
  return h(
    "li",
    h("strong", one.task || "No task given"),
    h(
      "div.meta",
      chip(tone, capital(one.outcome.replace("-", " "))),
      // Gates that passed make no success of a run that failed.
      chip(
        one.verdict === "passed" && isLost ? "plain" : (GATES[one.verdict]?.[0] ?? "plain"),
        `Gates: ${one.verdict.replace("-", " ")}`,
      ),
      one.phases.length > 0 && h("span", `Phases done: ${one.phases.join(", ")}`),
      h("span.when", ago(one.started_at)),
    ),
    h("ul", one.gates.map(gate)),
    one.failure_reason && h("p.muted", one.failure_reason),
  );
}
