// The commands that agents were seen to run here, and how each went.

import { action, notify, write } from "../acting.js";
import { read } from "../api.js";
import { ask } from "../dialogs.js";
import { ago, capital, counted, h } from "../dom.js";
import { chip, empty, heading } from "../parts.js";
import { load } from "../regions.js";

const TONES = { passed: "good", failed: "bad" };

export function commands() {
  return [
    heading(
      "Commands",
      "How agents were seen to run tests and checks here. Worksets suggest those that work. Memorix runs none.",
    ),
    load(
      () => read("commands"),
      ({ commands: all }) =>
        h(
          "div.card",
          all.length
            ? h("ul.rows", { "aria-label": "Commands" }, all.map(row))
            : empty(
                "No command has been learned yet.",
                "Hooks see what agents run. `memorix setup` adds them.",
              ),
        ),
    ),
  ];
}

function row({ id, command, folder, outcome, at, runs }) {
  const lead =
    "What was seen of it is erased, which can't be undone. It is learned again when an agent next runs it.";
  const forget = () =>
    ask("Forget command", lead, h("pre.source", command), "Forget", async () => {
      await write("forget-command", { id_: id });
      notify("The command is forgotten.");
    });
  return h(
    "li.beside",
    h(
      "div",
      h("pre.command", command),
      h(
        "div.meta",
        chip(TONES[outcome] ?? "warn", capital(outcome)),
        folder && h("span", "in ", h("span.path", `${folder}/`)),
        h("span", counted(runs, "run")),
        ago(at),
      ),
    ),
    action("Forget", forget, { key: `forget ${id}` }),
  );
}
