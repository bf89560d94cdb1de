// One claim: its code since it was learned, its evidence and history, and what can be done about it.

import { action, write } from "../acting.js";
import { read } from "../api.js";
import { ask, reasonField } from "../dialogs.js";
import { ago, capital, date, h, percent, to } from "../dom.js";
import { isOwnChange } from "../live.js";
import {
  callout,
  card,
  chip,
  claimChips,
  diff,
  empty,
  facts,
  field,
  freshnessChip,
  prose,
} from "../parts.js";
import { backTo } from "../place.js";
import { load } from "../regions.js";
import { anchorsField, lines } from "./anchors_field.js";
import { editClaim, writeTo } from "./claim_form.js";

const EVENTS = {
  asserted: "Learned",
  forgotten: "Retired",
  amended: "Changed",
  revised: "Reworded",
  detached: "Lost a source",
};
const UNDONE = "Undone.";
const VERDICTS = {
  holds: ["good", "Holds", "Agents are told it as known."],
  check: ["warn", "Check it", "Agents get it only as a caution, until it is confirmed or edited."],
  contradicted: ["bad", "Contradicted", "The code has another value. Agents get it only as a caution."],
};

export function claim({ id }, view) {
  let [seen, news] = [null, null];
  const draw = (shown) => {
    if (isOwnChange()) news = null;
    else if (seen && seen !== shown.seen)
      news = seen.split(".")[0] === shown.seen.split(".")[0] ? "Its code" : "This claim";
    seen = shown.seen;
    view.anchor = () => shown.anchors.map((one) => one.now ?? one.anchor)[0];
    return details(shown, news);
  };
  return [
    h("header.heading.compact", h("a", backTo("claims"), "← All claims"), h("h1.hidden", "Claim")),
    load(() => read("claim", { id }), draw),
  ];
}

const link = (id, text) => h("a", { href: to("claim", { id }) }, text ?? h("code", id.slice(0, 8)));

function details(shown, news) {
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
      news && callout("warn", `${news} changed while the page was open. You now see it as it is.`),
      h("div.actions", actions(shown)),
    ),
    shown.successor &&
      callout(
        "plain",
        shown.set_aside ? "The code here bears out another wording: " : "A later claim took its place: ",
        link(shown.successor, prose(shown.mentions[shown.successor]?.text.slice(0, 300) || shown.successor)),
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
        verdict(shown),
        card(
          "Its code since it was learned",
          null,
          shown.code.length ? shown.code.map(code) : empty("It is tied to no code, so nothing checks it."),
        ),
        shown.code.length > 0 && grounds(shown),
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
            ["Valid from", shown.valid_from && date(shown.valid_from)],
            ["Valid to", shown.valid_to && date(shown.valid_to)],
            ["Stale after", shown.stale_after && date(shown.stale_after)],
            ["Matters when", shown.when],
            ["Topic", shown.topic_key],
            ["Tags", shown.tags.join(", ")],
            ["States", [shown.subject, shown.predicate, shown.value].filter(Boolean).join(" · ")],
            ["Turned down", list(shown.alternatives)],
            ["Linked", list(shown.links.map((id) => link(id, shown.mentions[id]?.text.slice(0, 120))))],
          ]),
        ),
        card(
          "History",
          null,
          h(
            "ol.history",
            shown.history.filter(isTold).map((one) => event(one, shown)),
          ),
        ),
      ),
    ),
  );
}

function verdict(shown) {
  const [tone, name, effect] = VERDICTS[shown.verdict];
  const doubts = [...shown.code, ...shown.grounds].filter((one) => one.bears);
  const isServed = !shown.retired && shown.status === "active";
  const isUntouched = shown.code.every((one) => one.state === "current");
  const why = isUntouched
    ? "Nothing that it rests on has changed."
    : "Its code has changed, but not in what it states.";
  return (
    (shown.code.length > 0 || doubts.length > 0) &&
    card(
      "Verdict",
      null,
      h("div.meta", chip(tone, name), h("span", shown.verdict === "holds" && `${why} `, isServed && effect)),
      doubts.map((one) => h("p", h("span.path", one.anchor), " ", prose(one.change))),
    )
  );
}

/** What bears on the claim is unfolded. */
function grounds({ grounds: all, users }) {
  const ground = (one) =>
    h(
      "li",
      h(
        "details",
        { open: one.bears },
        h(
          "summary",
          h("span.path", one.anchor),
          one.bears || !one.diff ? freshnessChip(one.state) : chip("good", "Edited, to no effect"),
        ),
        h("div.anchor", changes(one)),
      ),
    );
  const used = ({ symbol, users: names }) =>
    h(
      "li",
      h("p", "Who uses ", h("code", symbol)),
      names.map((name) => h("div.path.muted", name)),
    );
  return card(
    "What else it rests on",
    "Constants, defaults and callees that its words lead to.",
    all.length + users.length
      ? h("ul.rows", all.map(ground), users.map(used))
      : h("p.muted", "Nothing but its own code."),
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
    changes(anchor),
  );
}

function changes(anchor) {
  return [
    anchor.change && !anchor.bears && h("p", prose(capital(anchor.change))),
    anchor.diff &&
      anchor.state === "current" &&
      h("p.muted", "It has been edited, but not in a way that bears on the claim."),
    anchor.diff && diff(anchor.diff, `Changes to ${anchor.anchor}`),
    anchor.code && h("pre.source", { tabindex: 0, role: "group", "aria-label": anchor.anchor }, anchor.code),
    anchor.note && h("p.muted", anchor.note),
  ];
}

function source({ kind, relation, locator, snapshot, text }, shown) {
  return h(
    "li",
    h(
      "div.meta",
      h("strong", capital(kind)),
      kind === "passage" && text
        ? h("a", { href: to("conversation", { id: locator }) }, "Open it where it was said")
        : h("span.path", kind === "passage" ? "not kept on this machine" : locator),
      h("span", relation),
      snapshot?.revision &&
        kind !== "commit" &&
        h("span.when", "at ", h("code", String(snapshot.revision).slice(0, 7))),
    ),
    text && text !== shown.text && h("blockquote", prose(text)),
  );
}

/** An undo, or a new wording, is several events, of which the last tells it. */
function isTold({ kind, at, reason }, place, history) {
  const next = history[place + 1];
  return (
    next?.at !== at ||
    !((reason === UNDONE && next.reason === UNDONE) || (kind === "superseded" && next.kind === "revised"))
  );
}

function event({ kind, at, by, reason, text, claim: wording }, shown) {
  return h(
    "li",
    h("strong", reason === UNDONE ? "Undone" : (EVENTS[kind] ?? capital(kind))),
    h("p.muted", ago(at), by && ` by ${by}`),
    text && wording !== shown.id && h("blockquote", link(wording, prose(text))),
    reason && reason !== UNDONE && h("p", prose(reason)),
  );
}

function actions(shown) {
  const { id, seen } = shown;
  const run = (name, more) => () => write(name, { id, seen, ...more });
  if (shown.retired) return action("Restore", run("restore"), { key: "standing", tone: "primary" });

  /** A dialog's action, which follows the claim if the user goes ahead after it has changed. */
  const asking = (title, lead, fields, verb, name, body) => () => {
    const target = { id, seen };
    ask(title, lead, fields(), verb, async (values) => {
      const done = await writeTo(target, name, body(values));
      if (done.id !== id) location.replace(to("claim", { id: done.id }));
    });
  };
  const reanchor = asking(
    "Confirm claim",
    "Its code is gone. Name the code that it is about now.",
    () => anchorsField(shown.anchors.map((anchor) => anchor.now ?? anchor.anchor).join("\n")),
    "Confirm",
    "confirm",
    ({ anchors }) => ({ anchors: lines(anchors) }),
  );
  const overrule = asking(
    "Confirm claim",
    "The code contradicts it. Say why it still holds, or edit it instead.",
    () => field("Reason", h("input", { name: "reason", autocomplete: "off", required: true })),
    "Confirm",
    "confirm",
    ({ reason }) => ({ reason }),
  );
  const retire = asking(
    "Retire claim",
    "Agents are no longer told it. You can restore it at any time.",
    reasonField,
    "Retire",
    "retire",
    ({ reason }) => ({ reason: reason || undefined }),
  );
  const confirm = shown.freshness === "gone" ? reanchor : shown.contradicted ? overrule : run("confirm");
  const isShareable =
    ["project", "team", "workflow"].includes(shown.scope) && (!shown.shared || shown.unshared_changes);
  return [
    action("Confirm", confirm, { tone: shown.contradicted ? "" : "primary" }),
    action("Edit", () => editClaim(shown), { tone: shown.contradicted ? "primary" : "" }),
    action(shown.pinned ? "Unpin" : "Pin", run("pin", { pinned: !shown.pinned }), { key: "pin" }),
    shown.has_team && isShareable && action("Share", () => write("share", { ids: [id] })),
    action("Retire", retire, { key: "standing", tone: "danger" }),
  ];
}
