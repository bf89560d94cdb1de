// The claims, searched and filtered; and their conflicts side by side.

import { action } from "../acting.js";
import { read } from "../api.js";
import { capital, counted, h, to } from "../dom.js";
import { callout, choice, claimRow, empty, heading, KINDS, pager, sideBySide, tabs } from "../parts.js";
import { backTo } from "../place.js";
import { load } from "../regions.js";
import { addClaim } from "./claim_form.js";
import { claimBoxes, filterForm } from "./filters.js";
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
    ["", "Any verdict"],
    ["holds", "Holds"],
    ["stale", "Stale"],
    ["check", "Stale: to check"],
    ["contradicted", "Stale: contradicted"],
    ["unsure", "Code out of sight"],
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
      ["All claims", conflictsShown ? backTo("claims") : to("claims"), !conflictsShown],
      ["Conflicts", to("conflicts"), conflictsShown],
    ]),
  ];
}

export function claims(parameters, view) {
  let asked = parameters;
  const list = load(
    () => read("claims", { ...asked, limit: PAGE }),
    (page) => {
      view.anchor = () => page.file;
      return listed(page, asked);
    },
  );
  const selects = Object.entries(FILTERS).map(([name, options]) =>
    Object.assign(choice(name, options), { ariaLabel: capital(name) }),
  );
  return [
    head(false),
    filterForm("claims", view, parameters, [claimBoxes(), selects], (values) => {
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
  const add =
    page.file &&
    action(`Add a claim about ${page.file.split("/").at(-1)}`, () => addClaim({ anchors: page.file }));
  const others =
    page.others > 0 &&
    h(
      "a",
      { href: to("claims", { ...asked, standing: "all", offset: "" }) },
      `${counted(page.others, "more claim")} among drafts, retired and others`,
    );
  const offers =
    (add || others) &&
    h(
      "div.beside",
      h("div", page.file && h("span.path", page.file), page.file && others && " · ", others),
      add,
    );
  if (!page.total) {
    return [
      unfinished,
      offers,
      h(
        "div.card",
        Object.values(asked).some(Boolean)
          ? empty("No claim matches.", "A claim must have all the words. Try fewer, or take off a filter.")
          : empty("No claims yet.", "Agents store them as they work. So can you, with “Add a claim”."),
      ),
    ];
  }
  return [
    unfinished,
    offers,
    h(
      "div.card",
      h(
        "ul.rows",
        { "aria-label": "Claims" },
        page.claims.map((claim) => claimRow(claim)),
      ),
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
      (page) => {
        if (!page.total)
          return h(
            "div.card",
            empty("No conflicts.", "When two claims disagree, both are kept and shown here."),
          );
        return h(
          "div.stack",
          page.conflicts.map((one) =>
            h(
              "section.card.conflict",
              h(
                "header",
                h("h2", capital(one.why)),
                one.claims.length > 1 && rejectButton({ ...one, kind: "conflict" }),
              ),
              sideBySide(one.claims, (claim) => keepButton(one, claim)),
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
