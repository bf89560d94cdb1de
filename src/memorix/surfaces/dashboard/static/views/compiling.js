// Compiles the pages, and offers the way on from whatever a compile left out.

import { action, notify, write } from "../acting.js";
import { read } from "../api.js";
import { ask } from "../dialogs.js";
import { counted, h, number, put, to } from "../dom.js";
import { callout, checkbox, prose } from "../parts.js";

export function reopenButton(id) {
  const reopen = async () => (location.hash = to("review", { id: (await write("reopen", { id })).id }));
  return action("Propose it again", reopen, { key: `reopen ${id}` });
}

/** `report` is the element that is to say what was left out. */
export async function compile(report, { quietly = false } = {}) {
  const done = await write("compile");
  const [written, proposed] = [done.written.length, Object.keys(done.proposed).length];
  const outcome = proposed
    ? `Proposed ${counted(proposed, "change")} for review.`
    : written
      ? `Wrote ${counted(written, "file")}.`
      : "No page was changed.";
  const offer = (tone, text, control) => callout(tone, h("div.beside", h("p", text), control));
  const shared = (body) => write("share", body).then(() => compile(report, { quietly: true }));
  const left = [
    done.private > 0 &&
      offer(
        "warn",
        `${counted(done.private, "private claim")} left out: pages in git state only what is shared.`,
        action("Share claims…", () => choose(shared)),
      ),
    done.has_unshared_changes &&
      offer(
        "warn",
        "The team lacks some of your changes to shared claims.",
        action("Share the changes", () => shared({ pending: true })),
      ),
    Object.entries(done.skipped).map(([path, why]) =>
      offer(
        "warn",
        [h("span.path", path), ": ", prose(why)],
        path in done.rejected && reopenButton(done.rejected[path]),
      ),
    ),
  ].flat();
  put(
    report,
    proposed > 0 &&
      offer("accent", outcome, h("a.button", { href: to("review", { kind: "page" }) }, "Review them")),
    left,
  );
  const isWhole = !left.some(Boolean);
  if (!quietly)
    notify(
      outcome + (isWhole ? "" : " Something was left out: see the top of the page."),
      isWhole ? "good" : "warn",
    );
}

async function choose(shared) {
  const { claims, more } = await read("private");
  const boxes = h(
    "div.choices",
    claims.map((claim) => checkbox("ids", claim.id, prose(claim.text))),
  );
  const all = checkbox(
    "all",
    "",
    h("b", more ? `All of these (${number(more)} older ones come next time)` : "All of these"),
  );
  all.addEventListener("change", ({ target }) => {
    for (const box of boxes.querySelectorAll("input")) box.checked = target.checked;
  });
  const lead =
    "They are written into the repository with their history, for you to commit. Drafts and personal claims stay private.";
  ask("Share claims", lead, [claims.length > 1 && all, boxes], "Share", (_, data) => {
    if (!data.has("ids")) throw new Error("Tick the claims to share.");
    return shared({ ids: data.getAll("ids") });
  });
}
