// What an agent would get for a task and why, and what agents were given.

import { post, read } from "../api.js";
import { ago, capital, counted, h, number, percent, put, to } from "../dom.js";
import { card, chip, empty, field, heading, prose, retirement } from "../parts.js";
import { kept } from "../place.js";
import { load } from "../regions.js";

const SCORES = {
  words: "It has the task's words",
  phrases: "It has the task's phrases",
  symbols: "One of its symbols matches",
  paths: "Its path matches",
  mentions: "The task names it, or something in it",
  graph: "Matching code uses it",
  tests: "Matching tests use it",
  history: "Similar commits changed it",
  memory: "A matching claim is about it",
  place: "Its code is where the work is likely to be",
  named: "The task names its code",
  meaning: "It is close in meaning",
};
const NOUNS = {
  start: "File",
  uses: "Count",
  claims: "Claim",
  earlier: "Passage",
  also: "File",
  checkpoint: "Checkpoint",
  cautions: "Caution",
  pages: "Page",
  workflows: "Workflow",
  verify: "Command",
};

// Kept here, not in the address: a task may hold a secret, and addresses go into the browser's history.
const last = Object.assign(kept("workset"), { task: "", budget: 400, ...kept("workset") });

export function workset() {
  const task = h(
    "textarea",
    {
      name: "task",
      rows: 2,
      required: true,
      "data-search": true,
      placeholder: "Describe a task as an agent would, with its error text if there is one",
    },
    last.task,
  );
  const budget = h("input", { name: "budget", type: "number", min: 1, required: true, value: last.budget });
  const result = h("div");
  const form = h(
    "form.card.task",
    field("Task", task),
    field("Budget", budget),
    h("button.primary", "Preview"),
  );
  const preview = () =>
    put(
      result,
      load(() => post("explain", { ...last }), explanation),
    );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    Object.assign(last, { task: task.value, budget: Number(budget.value) });
    preview();
  });
  task.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  const again = (served) => {
    [task.value, budget.value] = [served.task, served.budget];
    task.focus();
    form.requestSubmit();
  };
  if (last.task) preview();
  return [
    heading(
      "Workset",
      "See what an agent would get. A preview is not recorded, and counts as no use of a claim.",
    ),
    form,
    result,
    card(
      "Recently served",
      "What agents and commands were given.",
      load(
        () => read("served"),
        ({ worksets }) => recent(worksets, again),
      ),
    ),
  ];
}

function explanation({ workset: made, lens, sections, missed }) {
  const share = (tokens) => ({ width: `${(100 * tokens) / made.budget}%` });
  const line = (text) => h(text.startsWith("- ") ? "span.line" : "span", text);
  return h(
    "div.columns.even",
    h(
      "div.stack",
      card(
        "What the agent reads",
        `${number(made.tokens)} of ${counted(made.budget, "token")} · ${lens.replace("_", " ")} lens`,
        h(
          "div.budget",
          { "aria-hidden": "true" },
          sections.map((one) => h(`i.${one.section}`, { style: share(one.tokens) })),
        ),
        h(
          "ul.legend",
          { "aria-label": "Tokens per section" },
          sections.map((one) =>
            h("li", h(`i.swatch.${one.section}`), `${one.heading} `, h("b", number(one.tokens))),
          ),
        ),
        made.prompt ? h("pre.prompt", made.prompt.split("\n").map(line)) : empty("Nothing fits this budget."),
      ),
      card(
        "Just missed",
        "What the budget cut, and the best of what was passed over.",
        missed.length
          ? h(
              "ul.rows",
              missed.map((miss) => item(miss, capital(miss.why_not))),
            )
          : empty("Nothing else came close."),
      ),
    ),
    card(
      "Why each is there",
      "A chance is that a file is the one to change, or that a claim helps.",
      sections.length
        ? sections.map((section) => [
            h(
              "h3.section",
              h(`i.swatch.${section.section}`),
              section.heading,
              h("span", counted(section.tokens, "token")),
            ),
            h(
              "ul.rows",
              section.items.map((one, at) => item({ ...one, ...besides(made, one, at) })),
            ),
          ])
        : empty("Nothing was chosen."),
    ),
  );
}

/** What the Workset's own lists know of the item at this place in its section. */
function besides(made, { section, id }, at) {
  if (section === "earlier") return { id: made.earlier[at]?.id };
  return { isGuess: section === "start" && made.start.some((one) => one.path === id && one.guess) };
}

function item(one, whyNot) {
  const href =
    one.id &&
    {
      claims: to("claim", { id: one.id }),
      cautions: to("claim", { id: one.id }),
      earlier: to("conversation", { id: one.id }),
      start: to("claims", { path: one.id }),
      workflows: to("workflows", { id: one.id }),
    }[one.section];
  const isCode = ["start", "also", "verify"].includes(one.section);
  const text = isCode ? one.text.replace(` (${one.reason})`, "") : one.text;
  return h(
    "li.item",
    h(
      "div.item-head",
      h(`${href ? "a" : "span"}.${isCode ? "path" : ""}`, { href }, isCode ? text : prose(text)),
      one.chance !== null && h("b", { title: "Chance" }, percent(one.chance)),
    ),
    h(
      "p.muted",
      whyNot
        ? [h("b", `${whyNot}.`), ` ${NOUNS[one.section]}: ${one.reason}`]
        : [capital(one.reason), ` · ${counted(one.tokens, "token")}`],
    ),
    h(
      "div.meta",
      one.doubts?.map((doubt) => chip("warn", capital(doubt))),
      one.isGuess && chip("plain", "A guess", "The agent reads “maybe” before it."),
      one.shortened && chip("warn", "Shortened to fit"),
      Object.entries(one.scores).map(([name, score]) =>
        h(
          "span.score",
          { title: SCORES[name] },
          name,
          h("i", { style: { "--score": `${score * 100}%` } }),
          score.toFixed(2),
        ),
      ),
    ),
  );
}

function recent(worksets, again) {
  if (!worksets.length) return empty("No Workset has been served yet.", "`memorix setup` connects an agent.");
  const told = (claim) =>
    h(
      "li",
      h("a", { href: to("claim", { id: claim.id }) }, prose(claim.text.slice(0, 240))),
      claim.retired && [" ", chip("bad", `${retirement(claim.retired)} since`)],
      h("p.muted", claim.reason),
    );
  return h(
    "ul.rows",
    worksets.map((served) =>
      h(
        "li",
        h(
          "details",
          h(
            "summary",
            { "data-key": `served ${served.at}` },
            h("span", served.task || "(The task was erased by a purge.)"),
            h(
              "span.meta",
              [...new Set(served.cautions)].map((kind) => chip("warn", kind.replace("_", " "))),
              h("span", counted(served.claims.length, "claim")),
              h("span", counted(served.tokens, "token")),
              ago(served.at),
            ),
          ),
          h(
            "div.served",
            served.start.map((path) => h("div.path", path)),
            h("ul", served.claims.map(told)),
            served.task &&
              h(
                "button",
                { type: "button", "data-key": served.at, onclick: () => again(served) },
                "Preview this task now",
              ),
          ),
        ),
      ),
    ),
  );
}
