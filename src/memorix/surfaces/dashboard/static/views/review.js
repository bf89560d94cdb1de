// The review queue: each item with its diff or its claims, to accept or reject.

import { action, notify, write } from "../acting.js";
import { Outdated, read } from "../api.js";
import { ask, reasonField } from "../dialogs.js";
import { ago, capital, h, number, to } from "../dom.js";
import { isOwnChange } from "../live.js";
import {
  callout,
  chip,
  claimRow,
  diff,
  empty,
  entry,
  heading,
  listAndDetail,
  markCurrent,
  prose,
  sideBySide,
  tabs,
} from "../parts.js";
import { readdress } from "../place.js";
import { load } from "../regions.js";
import { reopenButton } from "./compiling.js";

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

export function keepButton({ id, seen, claims }, claim) {
  const keep = () => write("accept", { id, seen, keep: claim.id });
  return action(claims.length > 1 ? "Keep this one" : "It holds", keep, {
    tone: "primary",
    key: `keep ${id} ${claim.id}`,
  });
}

export function rejectButton({ id, seen, kind }) {
  const [label, lead] = {
    conflict: ["Both hold", "Both claims stay, and are no longer shown as a conflict."],
    draft: ["Reject", "The claim is kept out of every Workset."],
  }[kind] ?? ["Reject", "The same change will not be proposed again."];
  // If the item has changed, the dialog gives way to it.
  const submit = ({ reason }) =>
    write("reject", { id, seen, reason: reason || undefined }).catch((error) =>
      error instanceof Outdated ? notify(error.message, "warn") : Promise.reject(error),
    );
  return action(label, () => ask(label, lead, reasonField(), label, submit), { key: `reject ${id}` });
}

export function review(parameters, view) {
  let asked = parameters;
  let place = 0;

  /** The open item is the user's to leave: only their own ruling brings the next in its place. */
  async function get() {
    const { kind, id: wanted } = asked;
    const goesOn = isOwnChange();
    const [{ items, counts }, all] = await Promise.all([
      read("review", { kind, limit: LISTED }),
      kind && read("review-counts"),
    ]);
    const at = items.findIndex((item) => item.id === wanted);
    if (at >= 0) place = at;
    const next = items[Math.min(place, items.length - 1)]?.id;
    const id = at < 0 && (goesOn || !wanted) ? next : wanted;
    const item = id && (await read("review-item", { id }).catch((error) => settled(error)));
    return { items, counts: all || counts, id, item, next };
  }

  function draw({ items, counts, id, item, next }) {
    const { kind } = asked;
    readdress(to("review", (asked = { kind, id })));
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
    const onward = next && h("a.button", { href: to("review", { kind, id: next }) }, "Open the next");
    const detail = item && (item.state === "pending" ? opened(item) : closed(item, onward));
    if (!items.length) {
      const advice = "Drafts, conflicts and proposed changes to pages and workflows come here.";
      return [
        kind && kinds,
        detail,
        h("div.card", empty(`Nothing ${kind ? "of this kind " : ""}awaits review.`, advice)),
      ];
    }
    const entries = items.map((one) =>
      entry(
        to("review", { kind, id: one.id }),
        h("span.meta", chip(KINDS[one.kind][0], capital(one.kind)), one.kind !== "approval" && ago(one.at)),
        h("span.clamped", prose(one.title)),
      ),
    );
    markCurrent(
      entries,
      items.findIndex((one) => one.id === id),
    );
    const more = total > items.length && h("p.muted", `The first ${items.length} of ${number(total)}.`);
    return [kinds, listAndDetail("Queue", [entries, more], detail)];
  }

  const queue = load(get, draw);
  view.follow = (next) => {
    [asked, place] = [next, 0];
    queue
      .reload()
      .then(() => next.id && queue.querySelector(".proposal h2")?.scrollIntoView({ block: "nearest" }));
  };
  return [heading("Review", "These wait for you: nothing in the background accepts them."), queue];
}

/** An item that was never stored, such as a conflict, leaves nothing behind when it is settled. */
function settled(error) {
  if (!(error instanceof Outdated)) throw error;
  return { state: "settled" };
}

function closed({ id, kind, state, title, path }, onward) {
  const words = { superseded: "is no longer needed, or was proposed afresh", settled: "has been settled" };
  return h(
    "article.card.proposal",
    { "aria-label": "Item" },
    h("header", h("h2", `This ${words[state] ?? `was ${state}`}.`)),
    title && h("p.muted", prose(title), path && [" · ", h("span.path", path)]),
    h(
      "div.actions",
      onward,
      state === "rejected" &&
        (["draft", "approval"].includes(kind) ? accepting({ id }, "Accept after all") : reopenButton(id)),
    ),
  );
}

function accepting({ id, seen }, label, force = false) {
  return action(label, () => write("accept", { id, seen, force }), {
    tone: force ? "danger" : "primary",
    key: "accept",
  });
}

async function proposeAfresh({ id, kind, path }) {
  await write(kind === "page" ? "compile" : "reflect");
  const fresh = (await read("review", { kind, limit: LISTED })).items.find((one) => one.path === path);
  if (fresh?.id === id)
    notify("Nothing new can be proposed for this file. Reject this, or edit the file.", "warn");
  else if (!fresh) notify("No change to this file is proposed now.");
  else location.replace(to("review", { id: fresh.id }));
}

function opened(item) {
  const paired = ["conflict", "merge"].includes(item.kind);
  const claims = h(
    "ul.rows",
    item.claims.map((claim) => claimRow(claim, !item.path)),
  );
  const folded = (label, content) => h("details", h("summary", h("span", label)), content);
  const main = item.obstacle
    ? action("Propose it afresh", () => proposeAfresh(item), { tone: "primary" })
    : accepting(item, item.outdated ? "Accept anyway" : "Accept", item.outdated);
  return h(
    "article.card.proposal",
    { "aria-label": "Item" },
    h(
      "header",
      h("h2", item.path || item.diff ? item.title : capital(item.kind)),
      item.path && h("span.path", item.path),
    ),
    h("p", prose(capital(item.reason))),
    item.obstacle
      ? callout("warn", `This can't be accepted. ${item.obstacle}`)
      : item.outdated &&
          callout(
            "warn",
            "The file has changed since this was proposed. The diff is against the file as it is now.",
          ),
    item.gist
      ? [
          diff(item.gist, "What the page says"),
          folded("The whole diff, with ids and sources", diff(item.diff)),
        ]
      : item.diff && diff(item.diff),
    paired
      ? sideBySide(item.claims, (claim) => keepButton(item, claim))
      : item.claims.length > 0 && (item.path ? folded("The claims that it rests on", claims) : claims),
    item.evidence.length > 0 && h("p.muted", `Evidence: ${item.evidence.join(", ")}`),
    h(
      "footer.actions",
      !paired && main,
      (!paired || item.claims.length > 1) && rejectButton(item),
      !item.obstacle && h("span.muted", KINDS[item.kind]?.[1]),
    ),
  );
}
