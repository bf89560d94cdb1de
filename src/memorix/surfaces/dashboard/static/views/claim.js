// One claim: its code since it was learned, its evidence and history, and what can be done about it.

import { read, write } from "../api.js";
import { ago, capital, h, percent, to } from "../dom.js";
import {
  KINDS,
  action,
  ask,
  callout,
  card,
  choice,
  claimChips,
  diff,
  empty,
  facts,
  field,
  freshnessChip,
  load,
  notify,
  prose,
} from "../parts.js";

const EVENTS = { asserted: "Learned", forgotten: "Retired" };

export function claim({ id }) {
  return [
    h("header.heading.compact", h("a", { href: to("claims") }, "← All claims"), h("h1.hidden", "Claim")),
    load(() => read("claim", { id }), details),
  ];
}

const link = (id, text) => h("a", { href: to("claim", { id }) }, text ?? h("code", id.slice(0, 8)));

function details(shown, region) {
  if (shown.retired === "purged")
    return h("div.card", empty("This claim was purged.", "Only its id is left."));
  const list = (items) => items.length > 0 && items.map((item) => h("div", item));
  return h(
    "div.stack",
    h(
      "section.card.claim",
      { "aria-label": "Statement" },
      h("div.meta", claimChips(shown)),
      h("p.stated", prose(shown.text)),
      h(
        "div.actions",
        actions(shown, () => region.reload()),
      ),
    ),
    shown.successor &&
      callout(
        "plain",
        shown.set_aside ? "The code here bears out another wording: " : "A later claim took its place: ",
        link(shown.successor),
      ),
    shown.conflicts.map(({ id, text, why }) =>
      callout(
        "bad",
        id
          ? ["It conflicts with ", link(id, prose(text.slice(0, 300))), ` (${why}) `]
          : `It is disputed: ${why} `,
        h("a", { href: to("conflicts") }, "Settle it"),
      ),
    ),
    h(
      "div.columns",
      h(
        "div.stack",
        card(
          "Its code since it was learned",
          null,
          shown.anchors.length
            ? load(
                () => read("code", { id: shown.id }),
                ({ anchors }) => anchors.map(code),
              )
            : empty("It is tied to no code, so nothing checks it."),
        ),
        card(
          "Evidence",
          null,
          h(
            "ul.rows",
            shown.sources.map((one) => source(one, shown)),
          ),
        ),
      ),
      h(
        "div.stack",
        card(
          "Details",
          null,
          facts([
            ["Id", h("code", shown.id)],
            ["Kind", shown.kind],
            ["Scope", shown.scope],
            ["Confidence", percent(shown.confidence)],
            ["Confirmed", shown.confirmations && `${shown.confirmations}×`],
            ["Learned", ago(shown.observed_at)],
            ["Valid from", shown.valid_from],
            ["Valid to", shown.valid_to],
            ["Stale after", shown.stale_after],
            ["Matters when", shown.when],
            ["Topic", shown.topic_key],
            ["Tags", shown.tags.join(", ")],
            ["States", [shown.subject, shown.predicate, shown.value].filter(Boolean).join(" · ")],
            ["Turned down", list(shown.alternatives)],
            ["Linked", list(shown.links.map((id) => link(id)))],
          ]),
        ),
        card(
          "History",
          null,
          h(
            "ol.history",
            shown.history.map((one) => event(one, shown)),
          ),
        ),
      ),
    ),
  );
}

function code(anchor) {
  return h(
    "div.anchor",
    h(
      "div.meta",
      freshnessChip(anchor.state),
      h("span.path", anchor.anchor),
      anchor.commit && h("span.when", "tied at ", h("code", anchor.commit.slice(0, 7))),
    ),
    anchor.change && h("p", prose(capital(anchor.change))),
    anchor.diff &&
      anchor.state === "current" &&
      h("p.muted", "It has been edited, but not in a way that bears on the claim."),
    anchor.diff && diff(anchor.diff, `Changes to ${anchor.anchor}`),
    anchor.code && h("pre.source", { tabindex: 0, role: "group", "aria-label": anchor.anchor }, anchor.code),
    anchor.note && h("p.muted", anchor.note),
  );
}

function source({ kind, relation, locator, snapshot, text }, shown) {
  return h(
    "li",
    h(
      "div.meta",
      h("strong", capital(kind)),
      h("span.path", locator),
      h("span", relation),
      snapshot?.revision &&
        kind !== "commit" &&
        h("span.when", "at ", h("code", String(snapshot.revision).slice(0, 7))),
    ),
    text && text !== shown.text && h("blockquote", prose(text)),
  );
}

function event({ kind, at, by, reason, text, claim: wording }, shown) {
  return h(
    "li",
    h("strong", EVENTS[kind] ?? capital(kind)),
    h("p.muted", ago(at), by && ` by ${by}`),
    text && wording !== shown.id && h("blockquote", link(wording, prose(text))),
    reason && h("p", prose(reason)),
  );
}

function actions(shown, refresh) {
  const { id } = shown;
  const done = (answer) => () => {
    notify(answer.message, answer.outcome === "unchanged" || answer.outcome === "conflict" ? "warn" : "good");
    if (answer.id === id) refresh();
    else location.hash = to("claim", { id: answer.id });
  };
  const run = (name, more) => async () => done(await write(name, { id, ...more }))();
  if (shown.retired) return action("Restore", run("restore"), { key: "standing", tone: "primary" });

  const held = shown.anchors.map((anchor) => anchor.now ?? anchor.anchor).join("\n");
  const anchorsField =
    shown.scope !== "user" &&
    (() =>
      field(
        "Anchors",
        h("textarea.path", { name: "anchors", rows: 2 }, held),
        "One a line: a path, or path::Symbol.",
      ));
  // Left as they were, they are inherited, along with which of them the text only mentioned.
  const lines = (text) =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const given = (text = held) => (text.trim() === held ? [] : lines(text));
  const removed = (text = held) => held.split("\n").filter((spec) => spec && !lines(text).includes(spec));
  const reasonField = () => field("Reason (optional)", h("input", { name: "reason", autocomplete: "off" }));
  const reanchor = () =>
    ask(
      "Confirm claim",
      "Its code is gone. Name the code that it is about now.",
      anchorsField(),
      "Confirm",
      async ({ anchors }) => done(await write("confirm", { id, anchors: given(anchors) })),
    );
  const overrule = () =>
    ask(
      "Confirm claim",
      "The code contradicts it. Say why it still holds, or edit it instead.",
      field("Reason", h("input", { name: "reason", autocomplete: "off", required: true })),
      "Confirm",
      async ({ reason }) => done(await write("confirm", { id, reason })),
    );
  const confirm = shown.freshness === "gone" ? reanchor : shown.contradicted ? overrule : run("confirm");
  const kinds = [...new Set([...KINDS, shown.kind])].map((kind) => [kind, capital(kind)]);
  const edit = () =>
    ask(
      "Edit claim",
      "A new wording is tied to the code as it is now, and keeps all else that fits it. The old one stays in its history.",
      [
        field("Text", h("textarea", { name: "text", rows: 5, required: true }, shown.text)),
        anchorsField && anchorsField(),
        field("Kind", choice("kind", kinds, shown.kind)),
        reasonField(),
      ],
      "Save",
      async ({ text, anchors, kind, reason }) =>
        done(
          await write("revise", {
            id,
            text,
            anchors: given(anchors),
            remove_anchors: removed(anchors),
            kind: kind === shown.kind ? undefined : kind,
            reason: reason || undefined,
          }),
        ),
    );
  const retire = () =>
    ask(
      "Retire claim",
      "Agents are no longer told it. You can restore it at any time.",
      reasonField(),
      "Retire",
      async ({ reason }) => done(await write("retire", { id, reason: reason || undefined })),
    );
  return [
    action("Confirm", confirm, { tone: "primary" }),
    action("Edit", edit),
    action(shown.pinned ? "Unpin" : "Pin", run("pin", { pinned: !shown.pinned }), { key: "pin" }),
    action("Retire", retire, { key: "standing", tone: "danger" }),
  ];
}
