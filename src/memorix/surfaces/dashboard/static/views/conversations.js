// Earlier conversations: searched, read, turned into claims, forgotten and erased.

import { action, write } from "../acting.js";
import { read } from "../api.js";
import { ask } from "../dialogs.js";
import { ago, capital, counted, date, h, to } from "../dom.js";
import { callout, checkbox, chip, empty, heading, pager, prose } from "../parts.js";
import { backTo } from "../place.js";
import { load } from "../regions.js";
import { addClaim } from "./claim_form.js";
import { filterForm, searchBox } from "./filters.js";

const PAGE = 25;
const MOST_ANCHORS = 3;

export function conversations(parameters, view) {
  let asked = parameters;
  const address = (offset) => to("conversations", { ...asked, offset });
  const list = load(
    () =>
      asked.query?.trim()
        ? read("passages", { ...asked, limit: PAGE })
        : read("conversations", { offset: asked.offset, limit: PAGE }),
    (answer) => (answer.passages ? found : listed)(answer, Number(asked.offset ?? 0), address),
  );
  return [
    heading(
      "Conversations",
      "What was said with agents. A Workset quotes what was settled, as evidence that nobody has checked.",
    ),
    filterForm(
      "conversations",
      view,
      parameters,
      searchBox("Search conversations", "Search by words or a file"),
      (values) => {
        asked = values;
        list.reload();
      },
    ),
    list,
  ];
}

function row(id, text, at, ...notes) {
  return h(
    "li",
    h(
      "a.claim-text.clamped",
      { href: to("conversation", { id }) },
      prose(text || "(No words of yours were kept.)"),
    ),
    h("div.meta", notes, h("span.when", ago(at))),
  );
}

function listed({ conversations: all, keeping, more }, offset, address) {
  const advice =
    "`memorix knowledge ingest --transcripts` reads those that your agents have, and keeps new ones.";
  if (!all.length && !offset) return h("div.card", empty("No conversation is kept.", advice));
  const rows = all.map((one) =>
    row(
      one.id,
      one.opening,
      one.last_at,
      one.forgotten && chip("bad", "Forgotten"),
      h("span", capital(one.client)),
      h("span", counted(one.turns, "turn")),
    ),
  );
  return [
    !keeping && callout("plain", "New conversations are not being kept. ", prose(advice)),
    h(
      "div.card",
      h("ul.rows", rows),
      pager(offset, all.length, offset + all.length + more, PAGE, "conversation", address),
    ),
  ];
}

function found({ passages, total }, offset, address) {
  if (!total)
    return h(
      "div.card",
      empty("No passage matches.", "It must have all the words. What was forgotten is not searched."),
    );
  const rows = passages.map(({ id, kind, client, at, excerpt, settles }) =>
    row(id, excerpt, at, settles && chip("accent", "May be quoted"), h("span", capital(client || kind))),
  );
  return h("div.card", h("ul.rows", rows), pager(offset, passages.length, total, PAGE, "passage", address));
}

export function conversation({ id }) {
  let isNew = true;
  return [
    h(
      "header.heading.compact",
      h("a", backTo("conversations"), "← All conversations"),
      h("h1.hidden", "Conversation"),
    ),
    load(
      () => read("conversation", { id }),
      (shown) => {
        const isFarDown = isNew && shown.turns[0].id !== shown.id;
        if (isFarDown)
          queueMicrotask(() =>
            document.querySelector(".turn[aria-current]")?.scrollIntoView({ block: "center" }),
          );
        isNew = false;
        return opened(shown);
      },
    ),
  ];
}

function opened(shown) {
  const { id, kind, length: turns } = shown;
  const other = (passage, text) =>
    passage && h("a.button", { href: to("conversation", { id: passage }) }, text);
  return [
    h(
      "section.card.beside",
      h(
        "div",
        h("h2", kind === "commit" ? `Commit ${shown.commit.slice(0, 7)}` : `With ${capital(shown.client)}`),
        h(
          "div.meta",
          shown.forgotten
            ? chip("bad", "Forgotten")
            : !shown.is_quoted && chip("warn", "Quoting is switched off"),
          h("span", shown.author || counted(turns, "turn")),
          h("span", shown.is_quoted ? "A Workset may quote what is marked." : "No Workset quotes it."),
        ),
      ),
      h(
        "div.actions",
        shown.forgotten
          ? action("Restore", () => write("restore-conversation", { id }), { key: "standing" })
          : action("Forget", () => write("forget-conversation", { id, turns }), { key: "standing" }),
        action("Erase", () => erase(shown), { tone: "danger" }),
      ),
    ),
    other(shown.before, "Earlier turns"),
    shown.turns.map((one) => turn(one, shown)),
    other(shown.after, "Later turns"),
  ];
}

function turn({ id, at, sentences, places, gist, claims }, shown) {
  const speeches = [];
  for (const { by, text, settles } of sentences) {
    if (speeches.at(-1)?.by !== by) speeches.push({ by, parts: [] });
    const { parts } = speeches.at(-1);
    parts.push(
      parts.length > 0 && (/^(- |\d+[.)] )/.test(text) ? "\n" : " "),
      settles ? h("mark", prose(text)) : prose(text),
    );
  }
  const name = (by) => (shown.commit ? "Message" : by === "person" ? "You" : capital(shown.client));
  const make = () => addClaim({ text: gist, anchors: places.slice(0, MOST_ANCHORS).join("\n"), passage: id });
  return h(
    "article.card.turn",
    { "aria-current": id === shown.id && shown.turns[0].id !== id && "true" },
    h(
      "dl.facts",
      speeches.map(({ by, parts }) => [h("dt", name(by)), h(`dd.stated.${by}`, parts)]),
    ),
    claims.map((claim) =>
      h(
        "p.muted",
        "Cited by ",
        h("a", { href: to("claim", { id: claim.id }) }, prose(claim.text.slice(0, 200))),
      ),
    ),
    h(
      "footer.beside",
      h(
        "div.meta",
        date(at),
        places.slice(0, MOST_ANCHORS).map((place) => h("span.path", place)),
      ),
      action("Make a claim", make, { key: `make ${id}` }),
    ),
  );
}

function erase({ id, kind, length: turns, claims }) {
  const lead = `All of it is erased for good, and is never read again. This can't be undone. ${kind === "commit" ? "Git" : "Your agent"} may still have its own copy.`;
  const choices = claims.length > 0 && [
    h("p", "These claims cite it, and may repeat its words. Tick those that are to be erased too."),
    h(
      "div.choices",
      claims.map((claim) => checkbox("ids", claim.id, prose(claim.text))),
    ),
  ];
  const submit = async (_, data) => {
    await write("erase-conversation", { id, turns, ids: data.getAll("ids") });
    await new Promise((done) => {
      addEventListener("hashchange", done, { once: true });
      location.replace(backTo("conversations").href);
    });
  };
  ask(`Erase ${kind}`, lead, choices, "Erase for good", submit, "danger");
}
