// The workspace's pages, with their backlinks and what lint finds.

import { action } from "../acting.js";
import { read } from "../api.js";
import { capital, h, number, put, to } from "../dom.js";
import { rendered } from "../markdown.js";
import {
  callout,
  card,
  chip,
  empty,
  entry,
  heading,
  listAndDetail,
  markCurrent,
  prose,
  tabs,
} from "../parts.js";
import { kept, refocus } from "../place.js";
import { load } from "../regions.js";
import { compile, reopenButton } from "./compiling.js";

const MOST_FINDINGS = 200;
const LINTS = new Map([
  ["links", { title: "Broken links", operation: "broken-links" }],
  [
    "all",
    {
      title: "Lint findings",
      operation: "lint",
      note: "This checks every page and claim, so a large memory takes a while.",
    },
  ],
]);

export function knowledge(parameters, view) {
  let [asked, pages, entries, open] = [parameters, [], [], null];
  const [switcher, detail, report] = [h("div"), h("div.stack"), h("div.stack")];
  const filter = h("input", {
    type: "search",
    placeholder: "Filter pages",
    "aria-label": "Filter pages",
    "data-search": true,
    value: kept("knowledge").filter,
    oninput: sift,
  });

  function sift() {
    const wanted = (kept("knowledge").filter = filter.value).toLowerCase();
    for (const one of entries) one.hidden = !one.textContent.toLowerCase().includes(wanted);
  }
  /** What is open stays, and keeps itself current, when only the list has changed. */
  function show() {
    const lint = LINTS.get(asked.lint);
    const name = !lint && (asked.name ?? pages[0]?.name);
    markCurrent(
      entries,
      pages.findIndex((page) => page.name === name),
    );
    if (open === (open = [asked.lint, name, asked.heading].join())) return;
    const others = [...LINTS].map(([key, { title }]) => [
      title,
      to("knowledge", { lint: key }),
      key === asked.lint,
    ]);
    put(switcher, tabs("Knowledge", [["Pages", to("knowledge"), !lint], ...others]));
    let wanted = asked.heading;
    const drawPage = (page) => {
      const drawn = opened(page, wanted);
      wanted = null; // the reader is led to the heading only once
      return drawn;
    };
    const drawFindings = ({ findings }) => listed(findings, pages);
    put(
      detail,
      lint
        ? card(
            lint.title,
            lint.note,
            load(() => read(lint.operation), drawFindings, { costly: Boolean(lint.note) }),
          )
        : name && load(() => read("page", { name }), drawPage),
    );
  }

  const body = load(
    () => read("pages"),
    (contents) => {
      const advice =
        "Compile them from its claims. They stay private unless you run `memorix knowledge init --path DIR`.";
      if (!contents.mode) return h("div.card", empty("This project has no pages yet.", advice));
      pages = contents.pages;
      entries = pages.map((page) => entry(to("knowledge", { name: page.name }), page.title));
      sift();
      show();
      return [switcher, listAndDetail("Pages", [filter, entries], detail)];
    },
  );
  view.follow = (next) => {
    asked = next;
    show();
    scrollTo(0, 0);
    if (document.activeElement === document.body) refocus(detail);
  };
  return [
    heading(
      "Knowledge",
      "Pages compiled from claims or written by people. Each cited claim is checked as you read.",
      action("Compile pages", () => compile(report)),
    ),
    report,
    body,
  ];
}

function opened(page, wanted) {
  const article = h(
    "article.card.page",
    { "aria-label": page.title },
    h(
      "div.meta",
      page.kind && chip("accent", capital(page.kind)),
      page.standing && chip("warn", page.standing),
      page.from_repository && chip("plain", "From the repository"),
      h("span.path", page.name),
    ),
    page.rejected &&
      callout(
        "plain",
        h(
          "div.beside",
          h("p", "The last change to this page was rejected, so a compile leaves it out."),
          reopenButton(page.rejected),
        ),
      ),
    page.cautions.map((caution) => callout("warn", prose(caution))),
    h("div.markdown", page.body.map(rendered)),
  );
  const plain = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const target =
    wanted &&
    [...article.querySelectorAll("h2, h3, h4, h5, h6")].find(
      (one) => plain(one.textContent) === plain(wanted),
    );
  if (target) queueMicrotask(() => target.scrollIntoView());
  return h(
    "div.stack",
    article,
    h(
      "div.columns.even",
      card(
        "Backlinks",
        null,
        page.backlinks.length
          ? h(
              "ul.rows",
              page.backlinks.map(({ name, title }) =>
                h("li", h("a", { href: to("knowledge", { name }) }, title)),
              ),
            )
          : empty("No page links here."),
      ),
      card("Lint", null, listed(page.findings)),
    ),
  );
}

/** With `pages`, each finding names its file. */
function listed(findings, pages) {
  if (!findings.length) return empty("Lint finds nothing.");
  const place = ({ path, line }) => {
    const page = pages?.find(({ name }) => path.endsWith(`/${name}`));
    if (page) return h("a.path", { href: to("knowledge", { name: page.name }) }, `${page.name}:${line}`);
    return h("span.path", pages ? `${path}:${line}` : `line ${line}`);
  };
  const errorsFirst = findings.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return [
    h(
      "ul.rows",
      errorsFirst
        .slice(0, MOST_FINDINGS)
        .map((one) =>
          h(
            "li",
            h(
              "div.meta",
              chip(one.severity === "error" ? "bad" : "warn", one.rule, capital(one.severity)),
              place(one),
            ),
            h("p", prose(one.message)),
            h("p.muted", prose(one.fix)),
          ),
        ),
    ),
    findings.length > MOST_FINDINGS &&
      h(
        "p.muted",
        prose(`And ${number(findings.length - MOST_FINDINGS)} more: \`memorix knowledge lint\` lists all.`),
      ),
  ];
}
