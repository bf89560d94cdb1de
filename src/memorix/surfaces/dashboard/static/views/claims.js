// The claims, searched and filtered; and their conflicts side by side.

import { read } from "../api.js";
import { capital, counted, h, icon, to } from "../dom.js";
import { KINDS, callout, choice, claimRow, empty, heading, load, pager, sideBySide, tabs } from "../parts.js";
import { keepButton, rejectButton } from "./review.js";

const PAGE = 25;
const CONFLICTS_PAGE = 10;
const FILTERS = {
  standing: [
    ["", "In use"],
    ["disputed", "Disputed"],
    ["draft", "Drafts"],
    ["pinned", "Pinned"],
    ["retired", "Retired"],
    ["all", "All, retired too"],
  ],
  verdict: [
    ["", "Any freshness"],
    ["holds", "Holds"],
    ["stale", "Stale"],
    ["unsure", "Unsure"],
    ["unanchored", "Not tied to code"],
    ["unjudged", "Not checked yet"],
  ],
  kind: [["", "Any kind"], ...KINDS.map((kind) => [kind, capital(kind)])],
  scope: [
    ["", "Any scope"],
    ...["project", "team", "workspace", "workflow", "task"].map((scope) => [scope, capital(scope)]),
    ["user", "Personal"],
  ],
};

function head(conflictsShown) {
  return [
    heading("Claims", "Statements that agents and people stored, each with its evidence."),
    tabs("Claims", [
      ["All claims", to("claims"), !conflictsShown],
      ["Conflicts", to("conflicts"), conflictsShown],
    ]),
  ];
}

/** A form whose values are the address's parameters. `changed` is called with them, typed or navigated to. */
export function filterForm(name, view, parameters, controls, changed) {
  const form = h(
    "form.filters",
    { role: "search" },
    h(
      "label.search",
      icon("search"),
      h("input", {
        type: "search",
        name: "query",
        "aria-label": "Search claims",
        placeholder: "Search by words, id or symbol",
        "data-search": true,
        autocomplete: "off",
      }),
    ),
    h("input.folder-filter", {
      name: "path",
      "aria-label": "File or folder",
      placeholder: "File or folder",
      autocomplete: "off",
    }),
    controls,
  );
  const show = (values) => {
    for (const control of form.elements) control.value = values[control.name] ?? "";
  };
  let timer;
  const apply = () => {
    clearTimeout(timer);
    if (!form.isConnected) return;
    const values = Object.fromEntries(new FormData(form));
    history.replaceState(null, "", to(name, values));
    changed(values);
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(apply, 200);
  });
  form.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && event.target.matches("input") && apply(),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  view.follow = (values) => {
    clearTimeout(timer);
    show(values);
    changed(values);
    scrollTo(0, 0);
  };
  show(parameters);
  return form;
}

export function claims(parameters, view) {
  let asked = parameters;
  const list = load(
    () => read("claims", { ...asked, limit: PAGE }),
    (page) => listed(page, asked),
    (page) => page.unjudged > 0,
  );
  const selects = Object.entries(FILTERS).map(([name, options]) =>
    Object.assign(choice(name, options), { ariaLabel: capital(name) }),
  );
  return [
    head(false),
    filterForm("claims", view, parameters, selects, (values) => {
      asked = values;
      list.reload();
    }),
    list,
  ];
}

function listed(page, asked) {
  const unfinished =
    page.unjudged > 0 &&
    callout(
      "plain",
      `${counted(page.unjudged, "claim")} still to be checked against the code, so this list is not complete.`,
    );
  if (!page.total) {
    return [
      unfinished,
      h(
        "div.card",
        Object.values(asked).some(Boolean)
          ? empty("No claim matches.", "A claim must have all the words. Try fewer, or take off a filter.")
          : empty("No claims yet.", 'Agents store them as they work. So can you: `memorix remember "…"`.'),
      ),
    ];
  }
  return [
    unfinished,
    h(
      "div.card",
      h("ul.rows", { "aria-label": "Claims" }, page.claims.map(claimRow)),
      pager(page.offset, page.claims.length, page.total, PAGE, "claim", (offset) =>
        to("claims", { ...asked, offset }),
      ),
    ),
  ];
}

export function conflicts({ offset }) {
  return [
    head(true),
    load(
      () => read("conflicts", { offset, limit: CONFLICTS_PAGE }),
      (page, region) => {
        if (!page.total)
          return h(
            "div.card",
            empty("No conflicts.", "When two claims disagree, both are kept and shown here."),
          );
        const settled = () => region.reload();
        return h(
          "div.stack",
          page.conflicts.map(({ id, why, claims: sides }) =>
            h(
              "section.card.conflict",
              h(
                "header",
                h("h2", capital(why)),
                sides.length > 1 && rejectButton({ id, kind: "conflict" }, settled),
              ),
              sideBySide(sides, (claim) => keepButton(id, claim, sides.length, settled)),
            ),
          ),
          pager(page.offset, page.conflicts.length, page.total, CONFLICTS_PAGE, "conflict", (at) =>
            to("conflicts", { offset: at }),
          ),
        );
      },
    ),
  ];
}
