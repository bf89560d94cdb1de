// Workflows: their phases and gates, and how their runs went.

import { read } from "../api.js";
import { ago, capital, h, icon, put, to } from "../dom.js";
import {
  callout,
  card,
  chip,
  empty,
  entry,
  facts,
  heading,
  listAndDetail,
  load,
  markCurrent,
  prose,
} from "../parts.js";

const GATES = {
  passed: ["good", "check", "passed"],
  failed: ["bad", "cross", "failed"],
  stale: ["warn", "alert", "passed on other code, which is no proof now"],
  "not-run": ["plain", "dash", "not run"],
};

export function workflows(parameters, view) {
  return [
    heading("Workflows", "How work is done here. Agents report their runs; Memorix runs no command itself."),
    load(
      () => read("workflows"),
      ({ workflows: all, problems }) => {
        if (!all.length) {
          return h(
            "div.stack",
            problems.map(problem),
            h(
              "div.card",
              empty(
                "No workflows yet.",
                "`memorix knowledge workflow new` adds starters for release, bugfix, migration and review.",
              ),
            ),
          );
        }
        const detail = h("div.stack");
        const entries = all.map((one) =>
          entry(
            to("workflows", { id: one.id }),
            h("span", one.title),
            h("span.meta", h("span.path", one.id), one.status !== "active" && chip("warn", one.status)),
          ),
        );
        view.follow = ({ id = all[0].id }) => {
          markCurrent(
            entries,
            all.findIndex((one) => one.id === id),
          );
          put(
            detail,
            load(() => read("workflow", { id }), opened),
            card(
              "Runs",
              "The latest, with each gate judged against the code as it is now.",
              load(
                () => read("runs", { id, limit: 20 }),
                ({ runs }) => (runs.length ? h("ul.rows", runs.map(run)) : empty("No runs yet.")),
              ),
            ),
          );
        };
        view.follow(parameters);
        return h("div.stack", problems.map(problem), listAndDetail("Workflows", entries, detail));
      },
    ),
  ];
}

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
  const gates = (items) =>
    items.length > 0 && items.map((gate) => h("div", h("code", gate.replaceAll("`", ""))));
  const ofPhases = new Set(workflow.phases.flatMap((phase) => phase.gates));
  const last = workflow.gates.filter((gate) => !ofPhases.has(gate));
  return h(
    "article.card.workflow",
    { "aria-label": workflow.title },
    h("header", h("h2", workflow.title), h("p", `version ${workflow.version}, ${workflow.status}`)),
    workflow.description && h("p", prose(workflow.description)),
    workflow.problems.map(problem),
    facts([
      ["Triggers", workflow.triggers.join(", ")],
      ["For tasks", workflow.lenses.join(", ")],
      ["Assumes", lines(workflow.assumptions)],
      ["Guardrails", lines(workflow.guardrails)],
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
          phase.instructions && h("p.stated", prose(phase.instructions)),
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
}

function run(one) {
  const gate = ({ gate: name, state, detail }) => {
    const [tone, mark, words] = GATES[state] ?? ["plain", "dash", state];
    return h(
      `li.gate.${tone}`,
      icon(mark),
      h("span", h("code", name.replaceAll("`", "")), ` ${words}`, detail && ` (${detail})`),
    );
  };
  return h(
    "li",
    h("strong", one.task || "No task given"),
    h(
      "div.meta",
      chip(GATES[one.verdict]?.[0] ?? "plain", `Verdict: ${one.verdict}`),
      h("span", capital(one.outcome)),
      one.phases.length > 0 && h("span", `Phases done: ${one.phases.join(", ")}`),
      h("span.when", ago(one.started_at)),
    ),
    h("ul", one.gates.map(gate)),
    one.failure_reason && h("p.muted", one.failure_reason),
  );
}
