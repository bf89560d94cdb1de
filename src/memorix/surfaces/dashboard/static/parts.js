// What the views share: headings, fields, claims and diffs.

import { ago, capital, counted, h, icon, number, put, to } from "./dom.js";

export const KINDS = document.querySelector("meta[name=memorix-kinds]").content.split(" ");

const FRESHNESS = {
  current: ["good", "Current", "Its code is as it was."],
  moved: ["good", "Code moved", "Its code is the same, under another name or path."],
  changed: ["warn", "Code changed", "Its code has changed since. Check whether it still holds."],
  holds: ["good", "Still holds", "Its code has changed, but not in what the claim states."],
  check: ["warn", "Check it", "Other code that it rests on has changed."],
  contradicted: ["bad", "Contradicted", "The code has another value than the one that it states."],
  gone: ["bad", "Code gone", "Its code is no longer here."],
  elsewhere: ["plain", "On another branch", "Its code is not in this worktree."],
  unknown: ["plain", "Not checked", "Its code could not be read or parsed."],
  unanchored: ["plain", "Not tied to code", "It has no anchor, so nothing checks it."],
};

export function empty(title, advice) {
  return h("div.empty", h("strong", title), advice && h("p", prose(advice)));
}

export function callout(tone, ...content) {
  return h(`div.callout.${tone}`, icon("alert"), h("div", content));
}

/** Text, with what is in backticks set as code. As in Markdown, more backticks may enclose fewer. */
export function prose(text, words = (part) => part) {
  return String(text)
    .split(/(?<!`)(`+)(?!`)(.*?[^`])\1(?!`)/s)
    .map((part, place) => [() => words(part), () => null, () => h("code", words(part))][place % 3]());
}

export function heading(title, lead, ...controls) {
  return h("header.heading", h("div", h("h1", title), lead && h("p", lead)), controls);
}

export function card(title, note, ...content) {
  return h(
    "section.card",
    { "aria-label": title },
    h("header", h("h2", title), note && h("p", note)),
    content,
  );
}

export function chip(tone, text, title) {
  return h(`span.chip.${tone}`, { title }, text);
}

export function tabs(label, entries) {
  const link = ([text, target, current]) =>
    h("a", { ...(target.href ? target : { href: target }), "aria-current": current && "page" }, text);
  return h("nav.tabs", { "aria-label": label }, entries.map(link));
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

export function choice(name, options, chosen) {
  const option = ([value, text]) => h("option", { value, selected: value === (chosen ?? "") }, text);
  return h("select", { name }, options.map(option));
}

export function facts(entries) {
  const given = entries.filter(([, value]) => value);
  return h(
    "dl.facts",
    given.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

export function checkbox(name, value, ...label) {
  return h("label.checkbox", h("input", { type: "checkbox", name, value }), h("span", label));
}

export function pager(offset, shown, total, size, noun, address) {
  const link = (text, at, possible) =>
    possible ? h("a.button", { href: address(at), "data-key": text }, text) : h("span.button.off", text);
  const paged = total > size || offset > 0;
  const range = paged && shown ? `${number(offset + 1)}–${number(offset + shown)} of ` : "";
  return h(
    "footer.pager",
    h("span", { role: "status" }, range + counted(total, noun)),
    paged && [
      link("Previous", Math.max(0, offset - size), offset > 0),
      link("Next", offset + size, offset + size < total),
    ],
  );
}

export function freshnessChip(state) {
  return chip(...(FRESHNESS[state] ?? FRESHNESS.unknown));
}

/** A claim's freshness, or its verdict where that says otherwise. */
function condition({ freshness, verdict }) {
  const sound = ["current", "moved", "unanchored"].includes(freshness);
  return verdict === (sound ? "holds" : "check") ? freshness : verdict;
}

/** The ledger says "forgotten" of what is called Retire here. */
export const retirement = (how) => capital(how === "forgotten" ? "retired" : how);

/** All that a reader must know before trusting a claim. */
export function claimChips(claim) {
  const unapproved = claim.review && claim.review !== "approved";
  return [
    claim.retired && chip("bad", retirement(claim.retired)),
    claim.status === "disputed" && chip("bad", "Disputed"),
    unapproved && chip("warn", capital(claim.review.replace("-", " "))),
    claim.status === "unknown" && !claim.retired && !unapproved && chip("plain", "Not served"),
    condition(claim) === "current" && (claim.retired || claim.status !== "active")
      ? chip("plain", "Code unchanged")
      : freshnessChip(condition(claim)),
    claim.pinned && chip("accent", [icon("pin"), "Pinned"]),
    claim.scope === "user" && chip("accent", "Personal", "It follows you into every project."),
    claim.branch && chip("warn", `From unmerged branch ${claim.branch}`),
    claim.shared && chip("accent", claim.from_repository ? "From the repository" : "Shared"),
    claim.awaits_approval && chip("bad", "Could do harm", "It is served once you approve it."),
  ];
}

/** A row cuts a long claim short, unless it is to be `whole`. */
export function claimRow(claim, whole = false) {
  const [first, ...others] = claim.anchors;
  return h(
    "li.claim-row",
    h(
      `a.claim-text.${whole ? "stated" : "clamped"}`,
      { href: to("claim", { id: claim.id }) },
      prose(whole ? claim.text : claim.text.slice(0, 600)),
    ),
    h(
      "div.meta",
      claimChips(claim),
      h("span", claim.kind),
      first && h("span.path", first.now ?? first.anchor, others.length > 0 && ` +${others.length}`),
      claim.touched_at && h("span.when", ago(claim.touched_at)),
    ),
  );
}

/** Claims side by side, with the words that only one of them has marked. */
export function sideBySide(claims, control) {
  const split = (text) => text.split(/([\p{L}\p{N}_]+)/u);
  const words = claims.map((claim) => new Set(split(claim.text.toLowerCase())));
  const marked = (text) =>
    prose(text, (part) =>
      split(part).map((word, at) =>
        at % 2 && words.some((own) => !own.has(word.toLowerCase())) ? h("mark", word) : word,
      ),
    );
  return h(
    "div.sides",
    claims.map((claim) =>
      h(
        "article.side-claim",
        h("p.stated", marked(claim.text)),
        h(
          "div.meta",
          claimChips(claim),
          claim.confirmations > 0 && h("span", `confirmed ${claim.confirmations}×`),
        ),
        facts([
          [
            "Code",
            claim.anchors.length > 0 && claim.anchors.map((one) => h("div.path", one.now ?? one.anchor)),
          ],
          [
            "Evidence",
            claim.evidence.slice(0, 3).map((one) => h("div", `${one.kind} `, h("span.path", one.locator))),
          ],
          ["Changed", claim.touched_at && ago(claim.touched_at)],
        ]),
        h("footer", control(claim), h("a", { href: to("claim", { id: claim.id }) }, "Open claim")),
      ),
    ),
  );
}

export function diff(text, label = "Diff") {
  const lines = text.replace(/\n$/, "").split("\n");
  const body = lines[0].startsWith("--- ") && lines[1]?.startsWith("+++ ") ? lines.slice(2) : lines;
  const line = (one) => h({ "+": "ins", "-": "del", "@": "span.hunk" }[one[0]] ?? "span", one || " ");
  return h("pre.diff", { tabindex: 0, role: "group", "aria-label": label }, body.map(line));
}

/** A list beside the one entry of it that is open. */
export function listAndDetail(label, entries, detail) {
  return h("div.split", h("nav.card.entries", { "aria-label": label }, entries), detail);
}

export function entry(href, ...content) {
  return h("a.entry", { href }, content);
}

export function markCurrent(entries, place) {
  entries.forEach((one, at) => (one.ariaCurrent = at === place ? "true" : null));
}
