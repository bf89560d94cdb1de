// The workspace's pages, with their backlinks and what lint finds.

import { read, write } from "../api.js";
import { capital, counted, h, number, put, to } from "../dom.js";
import {
  action,
  callout,
  card,
  chip,
  empty,
  entry,
  heading,
  listAndDetail,
  load,
  markCurrent,
  notify,
  prose,
  refocus,
  tabs,
} from "../parts.js";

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
  let asked = parameters;
  const body = load(
    () => read("pages"),
    ({ mode, pages }) => {
      if (!mode) {
        return h(
          "div.card",
          empty(
            "This project has no pages yet.",
            "Compile them from its claims. They stay private unless you run `memorix knowledge init --path DIR`.",
          ),
        );
      }
      const entries = pages.map((page) => entry(to("knowledge", { name: page.name }), page.title));
      const filter = h("input", {
        type: "search",
        placeholder: "Filter pages",
        "aria-label": "Filter pages",
        "data-search": true,
      });
      filter.addEventListener("input", () => {
        for (const one of entries)
          one.hidden = !one.textContent.toLowerCase().includes(filter.value.toLowerCase());
      });
      const [switcher, detail] = [h("div"), h("div.stack")];
      const show = () => {
        const lint = LINTS.get(asked.lint);
        const name = !lint && (asked.name ?? pages[0]?.name);
        markCurrent(
          entries,
          pages.findIndex((page) => page.name === name),
        );
        put(
          switcher,
          tabs("Knowledge", [
            ["Pages", to("knowledge"), !lint],
            ...[...LINTS].map(([key, { title }]) => [
              title,
              to("knowledge", { lint: key }),
              key === asked.lint,
            ]),
          ]),
        );
        put(
          detail,
          lint
            ? card(
                lint.title,
                lint.note,
                load(
                  () => read(lint.operation),
                  ({ findings }) => listed(findings, pages),
                ),
              )
            : name &&
                load(
                  () => read("page", { name }),
                  (page) => opened(page, asked.heading),
                ),
        );
      };
      view.follow = (next) => {
        asked = next;
        show();
        scrollTo(0, 0);
        if (document.activeElement === document.body) refocus(detail);
      };
      show();
      return [switcher, listAndDetail("Pages", [filter, entries], detail)];
    },
  );
  const compile = action("Compile pages", async () => {
    const { written, proposed, skipped } = await write("compile");
    const [changes, left] = [Object.keys(proposed).length, Object.entries(skipped)];
    notify(
      [
        changes
          ? `Proposed ${counted(changes, "change")} for review.`
          : `Wrote ${counted(written.length, "file")}.`,
        ...left.slice(0, 3).map(([path, why]) => `Skipped ${path}: ${why}`),
      ].join(" "),
      left.length ? "warn" : "good",
    );
    await body.reload();
  });
  return [
    heading(
      "Knowledge",
      "Pages compiled from claims or written by people. Each cited claim is checked as you read.",
      compile,
    ),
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

const SPECIAL = {
  claim: ({ id }) =>
    h("a.citation", { href: to("claim", { id }), "aria-label": `Claim ${id}` }, id.slice(0, 4)),
  page: ({ name, heading: part }, children) =>
    h("a", { href: to("knowledge", { name, heading: part }) }, children),
  outside: ({ href }, children) =>
    h("a.outside", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, children),
  broken: ({ why }, children) =>
    h("span.broken", { title: why }, children, h("span.hidden", " (broken link)")),
  image: (_, children) => h("span.chip.plain", "Image not loaded", children.length > 0 && [": ", children]),
  table: (_, children) => h("div.scrolls", { tabindex: 0 }, h("table", children)),
  pre: (_, children) => h("pre.source", { tabindex: 0 }, children),
  notes: (_, children) => h("ul.notes", children),
  li: (_, children) => h(String(children[0]).startsWith("⚠") ? "li.doubted" : "li", children),
  ol: ({ start }, children) => h("ol", { start }, children),
};

/** The server has chosen each `type` from a fixed list. The view's own title is its only h1. */
function rendered(part) {
  if (typeof part === "string") return part;
  const children = part.children.map(rendered);
  const level = /^h([1-5])$/.exec(part.type);
  return SPECIAL[part.type]?.(part, children) ?? h(level ? `h${Number(level[1]) + 1}` : part.type, children);
}
