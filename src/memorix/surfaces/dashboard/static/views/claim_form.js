// The form that adds or edits a claim. What is typed in it outlasts a reload, and a restart of the server.

import { write } from "../acting.js";
import { Outdated, read } from "../api.js";
import { ask, reasonField } from "../dialogs.js";
import { capital, h, to } from "../dom.js";
import { choice, claimChips, diff, field, KINDS, prose } from "../parts.js";
import { kept } from "../place.js";
import { anchorsField, lines } from "./anchors_field.js";

const draft = kept("draft"); // of the form that is open: the project's root, how it began, and its values

/**
 * Writes to the claim as the user saw it. If it has changed since, the error shows it as it is now,
 * and `target` becomes that.
 */
export async function writeTo(target, name, body, undone) {
  try {
    return await write(name, { id: target.id, seen: target.seen, ...body }, undone);
  } catch (error) {
    if (!(error instanceof Outdated)) throw error;
    const now = await read("claim", { id: target.id, successor: true }, null);
    Object.assign(target, { id: now.id, seen: now.seen });
    error.detail = h(
      "div.side-claim",
      h("strong", "This is how it stands now. Press the button again to go ahead with this."),
      h("div.meta", claimChips(now), h("span", now.kind)),
      h("p.stated", prose(now.text)),
      [...now.code, ...now.grounds].map(
        (one) => one.diff && [h("p.path", one.anchor), diff(one.diff, one.anchor)],
      ),
    );
    throw error;
  }
}

/** `passage` is the id of one that the claim is to cite. */
export function addClaim({ text = "", anchors = "", passage = null }) {
  form({ text, anchors, kind: passage ? "decision" : "note", when: "", passage });
}

export function editClaim({ id, seen, text, kind, when, scope, anchors }) {
  const held = anchors.map((anchor) => anchor.now ?? anchor.anchor).join("\n");
  form({ id, seen, text, kind, when: when ?? "", anchors: scope === "user" ? null : held });
}

export function resumeDraft(root) {
  const { start, values } = draft.root === root ? draft : {};
  draft.root = root;
  if (start && values) form(start, values);
}

function form(start, typed = null) {
  const kinds = [...new Set([...KINDS, start.kind])].map((kind) => [kind, capital(kind)]);
  const fields = [
    field("Text", h("textarea", { name: "text", rows: 4, required: true }, start.text)),
    h(
      "div.pair",
      field("Kind", choice("kind", kinds, start.kind)),
      field(
        "When it matters (optional)",
        h("input", {
          name: "when",
          value: start.when,
          autocomplete: "off",
          placeholder: "such as: adding a migration",
        }),
      ),
    ),
    start.anchors !== null && anchorsField(start.anchors),
    start.id && reasonField(),
  ];
  const lead = start.id
    ? "A new wording is tied to the code as it is now, and the old one stays in its history. Any other change vouches for nothing."
    : start.passage
      ? "Word it so that it stands alone. It cites the passage as its evidence."
      : "One statement that agents should be told. With an anchor, it is checked whenever that code changes.";
  const dialog = start.id
    ? ask("Edit claim", lead, fields, "Save", (values) => save(start, values))
    : ask("Add a claim", lead, fields, "Add", (values) => add(start, values));
  const own = dialog.querySelector("form");
  for (const [name, value] of Object.entries(typed ?? {})) own.elements[name].value = value;
  Object.assign(draft, { start, values: typed });
  for (const name of ["input", "change"])
    own.addEventListener(name, () => (draft.values = Object.fromEntries(new FormData(own))));
  dialog.addEventListener(
    "close",
    () => draft.start === start && Object.assign(draft, { start: null, values: null }),
  );
}

async function add({ passage }, { text, kind, when, anchors }) {
  const evidence = passage ? [`passage:${passage}`] : [];
  await write("add", {
    text,
    kind: kind === "note" ? undefined : kind,
    when,
    anchors: lines(anchors),
    evidence,
  });
}

/** Only what the user changed is sent, so that all else stays as it is by now. */
async function save(start, values) {
  const changed = (name) => (values[name].trim() === start[name].trim() ? undefined : values[name]);
  const [held, wanted] = [lines(start.anchors ?? ""), lines(values.anchors)];
  const body = {
    text: changed("text"),
    kind: changed("kind"),
    when: changed("when"),
    remove_when: changed("when")?.trim() === "",
    anchors: wanted.some((spec) => !held.includes(spec)) ? wanted : [],
    remove_anchors: held.filter((spec) => !wanted.includes(spec)),
    reason: values.reason || undefined,
  };
  const goBack = () =>
    location.hash === to("claim", { id }) && location.replace(to("claim", { id: start.id }));
  const { id } = await writeTo(start, "revise", body, goBack);
  if (location.hash.startsWith("#/claim?")) location.replace(to("claim", { id }));
}
