// The review queue: each item with its diff or its claims, to accept or reject.

import { read, write } from "../api.js";
import { ago, capital, h, number, put, to } from "../dom.js";
import {
  action,
  ask,
  callout,
  chip,
  claimRow,
  diff,
  empty,
  entry,
  field,
  heading,
  listAndDetail,
  load,
  markCurrent,
  notify,
  prose,
  sideBySide,
  tabs,
} from "../parts.js";

const LISTED = 100;
const KINDS = {
  approval: ["bad", "Accepting lets agents have this very text."],
  conflict: ["bad", "Keep the claim that is right; the other is superseded, and can be restored."],
  draft: ["warn", "Accepting lets agents be told this claim."],
  merge: ["plain", "The claim that you keep gets the evidence of both."],
  lesson: ["good", "Accepting makes the claim a mini-skill."],
  page: ["accent", "Accepting writes this change to the file."],
  workflow: ["accent", "Accepting writes this change to the file."],
};

async function rule(verb, body) {
  notify((await write(verb, body)).message);
}

export function keepButton(id, claim, sides, settled) {
  return action(
    sides > 1 ? "Keep this one" : "It holds",
    async () => {
      await rule("accept", { id, keep: claim.id });
      await settled();
    },
    { tone: "primary", key: `keep ${claim.id}` },
  );
}

export function rejectButton({ id, kind }, settled) {
  const [label, lead] = {
    conflict: ["Both hold", "Both claims stay, and are no longer shown as a conflict."],
    draft: ["Reject", "The claim is kept out of every Workset."],
  }[kind] ?? ["Reject", "The same change will not be proposed again."];
  return action(label, () =>
    ask(
      label,
      lead,
      field("Reason (optional)", h("input", { name: "reason", autocomplete: "off" })),
      label,
      async ({ reason }) => {
        await rule("reject", { id, reason: reason || undefined });
        return settled;
      },
    ),
  );
}

/** The items of one kind or of all, and the counts of all. */
async function waiting(kind) {
  const [listed, all] = await Promise.all([
    read("review", { kind, limit: LISTED }),
    kind && read("review", { limit: 1 }),
  ]);
  return { items: listed.items, counts: (all || listed).counts };
}

export function review(parameters, view) {
  let asked = parameters;
  let open = () => {};
  const queue = load(
    () => waiting(asked.kind),
    ({ items, counts }) => {
      const { kind } = asked;
      const total = kind ? counts[kind] : Object.values(counts).reduce((sum, count) => sum + count, 0);
      const kinds = tabs("Kinds", [
        ["All", to("review"), !kind],
        ...Object.keys(KINDS)
          .filter((name) => counts[name] || name === kind)
          .map((name) => [
            [`${capital(name)}s`, h("span.count", number(counts[name] ?? 0))],
            to("review", { kind: name }),
            name === kind,
          ]),
      ]);
      if (!items.length) {
        return [
          kind && kinds,
          h(
            "div.card",
            empty(
              `Nothing ${kind ? "of this kind " : ""}awaits review.`,
              "Drafts, conflicts and proposed changes to pages and workflows come here.",
            ),
          ),
        ];
      }
      const detail = h("div");
      const entries = items.map((item) =>
        entry(
          to("review", { kind, id: item.id }),
          h("span.meta", chip(KINDS[item.kind][0], capital(item.kind)), ago(item.at)),
          h("span.clamped", prose(item.title)),
        ),
      );
      open = () => {
        const id = asked.id ?? items[0].id;
        const place = items.findIndex((item) => item.id === id);
        markCurrent(entries, place);
        const settled = () => {
          asked = { kind, id: (items[place + 1] ?? items[place - 1])?.id };
          history.replaceState(null, "", to("review", asked));
          return queue.reload();
        };
        put(
          detail,
          load(
            () => read("review-item", { id }),
            (item) => opened(item, settled),
          ),
        );
      };
      open();
      const more = total > items.length && h("p.muted", `The first ${items.length} of ${number(total)}.`);
      return [kinds, listAndDetail("Queue", [entries, more], detail)];
    },
  );
  view.follow = (next) => {
    const same = next.id && next.kind === asked.kind;
    asked = next;
    if (same) open();
    else queue.reload();
  };
  return [heading("Review", "Nothing here takes effect until you accept it."), queue];
}

function opened(item, settled) {
  const pending = item.state === "pending";
  const paired = ["conflict", "merge"].includes(item.kind);
  const accept = (label, force) =>
    action(
      label,
      async () => {
        await rule("accept", { id: item.id, force });
        await settled();
      },
      { tone: force ? "danger" : "primary" },
    );
  return h(
    "article.card.proposal",
    { "aria-label": "Item" },
    h(
      "header",
      h("h2", paired || !item.diff ? capital(item.kind) : item.title),
      item.path && h("span.path", item.path),
    ),
    h("p", prose(capital(item.reason))),
    !pending && callout("plain", `This was ${item.state}.`),
    pending &&
      item.outdated &&
      callout(
        "warn",
        "The file has changed since this was proposed. The diff is against the file as it is now.",
      ),
    item.diff && diff(item.diff),
    paired
      ? sideBySide(item.claims, (claim) => pending && keepButton(item.id, claim, item.claims.length, settled))
      : item.claims.length > 0 && restsOn(item),
    item.evidence.length > 0 && h("p.muted", `Evidence: ${item.evidence.join(", ")}`),
    pending &&
      h(
        "footer.actions",
        !paired && (item.outdated ? accept("Accept anyway", true) : accept("Accept", false)),
        (!paired || item.claims.length > 1) && rejectButton(item, settled),
        h("span.muted", KINDS[item.kind]?.[1]),
      ),
  );
}

/** Beside a diff they are folded away, so that its buttons stay in sight. */
function restsOn(item) {
  const rows = h("ul.rows", item.claims.map(claimRow));
  return item.diff ? h("details", h("summary", "The claims that it rests on"), rows) : rows;
}
