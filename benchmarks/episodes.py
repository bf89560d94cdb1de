"""Whether a note arrives before the step that needs it, through Claude Code's hooks, among 200 notes.

python -m benchmarks.episodes CASES... --repos DIR [--work DIR] [--without-when] [--show]
python -m benchmarks.episodes CASES --repos DIR --conversations LIST [--every N]

The second form replays real conversations against the notes of CASES, and counts the commands and edits
that get nothing.
"""

import argparse
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.cases import Case, Workbench, empty_memory, find_repository, git, read_cases
from memorix.core.errors import MemorixError
from memorix.core.tokens import count_tokens
from memorix.project import Project, index
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import HOOKS, read_event
from memorix.surfaces.mcp.calls import Call, write

MOMENTS = ("command", "error", "edit", "task", "standing")
KINDS = ("decision", "gotcha", "convention")
EDITS = ("Edit", "MultiEdit", "Write")
TRANSCRIPTS = "entire/checkpoints/v1"


class Conversation:
    """Sends the events that setup registers, and returns what would reach the model."""

    def __init__(self, root: Path, name: str) -> None:
        self.root, self.name = root, name

    def send(self, event: str, **fields: object) -> str:
        matcher = next(hook.matcher for hook in HOOKS["claude"] if hook.event == event)
        if matcher and not re.fullmatch(matcher, str(fields["tool_name"])):
            return ""
        data = {"session_id": self.name, "cwd": str(self.root), "hook_event_name": event, **fields}
        return handle(read_event(data, "claude", "", None))

    def use(self, tool: str, given: Case, output: str = "", status: int = 0) -> tuple[str, str]:
        """What is said before the tool runs, and after."""
        call = {"tool_name": tool, "tool_input": given}
        before = self.send("PreToolUse", **call)
        if status:
            return before, self.send("PostToolUseFailure", **call, error=f"Exit code {status}\n{output}")
        return before, self.send("PostToolUse", **call, tool_response={"stdout": output})

    def take(self, step: Case) -> tuple[str, str]:
        if "run" in step:
            return self.use("Bash", {"command": step["run"]}, step.get("output", ""), step.get("exit", 0))
        file = {"file_path": str(self.root / (step.get("read") or step.get("edit") or step["write"]))}
        if "edit" in step:
            return self.use("Edit", {**file, "old_string": step["old"], "new_string": step["new"]})
        return (
            self.use("Write", {**file, "content": step["new"]}) if "write" in step else self.use("Read", file)
        )


def store(project: Project, notes: list[Case], with_when: bool) -> dict[str, str]:
    """Makes these notes the whole memory, through the store tool. Returns each claim's note."""
    empty_memory(project)
    index(project)
    stored = {}
    for note in notes:
        if after := note.get("after"):
            Conversation(project.root, note["id"]).use(
                "Bash", {"command": after["command"]}, after["output"], 1
            )
        given = {"text": note["text"], "anchors": note.get("anchors", [])}
        given |= {"kind": note["kind"]} if note.get("kind") in KINDS else {}
        given |= {"when": note["when"]} if with_when and note.get("when") else {}
        try:
            answer = write(Call(project, given, "claude", False, note["id"]))
        except MemorixError:  # an agent would try again without the symbol that wasn't found
            given["anchors"] = [anchor.partition("::")[0] for anchor in given["anchors"]]
            answer = write(Call(project, given, "claude", False, note["id"]))
        stored[answer["id"]] = note["id"]
    return stored


def notes_in(text: str, stored: dict[str, str]) -> list[str]:
    starts = re.findall(r"\[([0-9a-z]{4,20})\]", text)
    return [note for start in starts for id_, note in stored.items() if id_.startswith(start)]


def play(root: Path, episode: Case, stored: dict[str, str]) -> Case:
    """The notes that arrived, each with where, and whether the one that was needed came in time."""
    agent = Conversation(root, f"episode-{episode['id']}")
    said = [("start", agent.send("SessionStart", source="startup"))]
    said.append(("prompt", agent.send("UserPromptSubmit", prompt=episode["prompt"])))
    in_time = ""
    for at, step in enumerate(episode["steps"]):
        before, after = agent.take(step)
        if at == episode.get("before"):
            in_time = "".join(text for _, text in said) + before
        parts = (part for text in (before, after) for part in text.split("\n\n"))
        said += [(_source(part), part) for part in parts]
    arrived = {note: where for where, text in reversed(said) for note in notes_in(text, stored)}
    tokens = sum(count_tokens(text) for _, text in said if text)
    return {
        **episode,
        "arrived": arrived,
        "tokens": tokens,
        "hit": episode["note"] in notes_in(in_time, stored),
    }


def _source(text: str) -> str:
    return next(
        (name for name in ("command", "error", "edit") if f"this {name}" in text.partition("\n")[0]), "file"
    )


def share(results: list[bool]) -> str:
    return f"{mean(results):.0%} ({sum(results)}/{len(results)})" if results else "none"


def report(played: list[Case]) -> None:
    needing = [one for one in played if one["note"]]
    print(f"The note arrives before its step: {share([one['hit'] for one in needing])}")
    for moment in MOMENTS:
        print(f"  {moment}: {share([one['hit'] for one in needing if one['moment'] == moment])}")
    shown = [
        (where, note in (one["note"], *one["also"]) or note in one["standing"])
        for one in played
        for note, where in one["arrived"].items()
    ]
    print(f"Relevant, after the start: {share([good for where, good in shown if where != 'start'])}")
    for source in ("start", "prompt", "file", "command", "error", "edit"):
        print(f"  {source}: {share([good for where, good in shown if where == source])}")
    print(f"Tokens in an episode: {mean(one['tokens'] for one in played):.0f}")
    relevant = mean(
        len({one["note"], *one["also"], *one["standing"]} - {None}) / one["notes"] for one in played
    )
    print(
        f"All notes always loaded: {relevant:.0%} relevant, {mean(one['flat'] for one in played):.0f} tokens"
    )


def show(played: list[Case]) -> None:
    for one in played:
        wanted = (one["note"], *one["also"], *one["standing"])
        noise = [
            f"{note}@{where}"
            for note, where in one["arrived"].items()
            if note not in wanted and where != "start"
        ]
        if noise or (one["note"] and not one["hit"]):
            print(one["id"], one["note"], "MISSED" * (not one["hit"] and bool(one["note"])), *noise)


def real_steps(transcript: str, root: Path) -> Iterator[tuple[str, Case, str, int]]:
    """Each prompt, and each call of a tool with its output and status, as if made in `root`."""
    calls = {}
    for line in transcript.split("\n"):
        try:
            folder = json.loads(line).get("cwd") or str(root)
            row = json.loads(line.replace(folder, str(root)))
        except ValueError:
            continue
        content = row.get("message", {}).get("content") if row.get("type") in ("user", "assistant") else []
        if isinstance(content, str) and not row.get("isMeta"):
            yield "prompt", {}, content, 0
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                calls[block["id"]] = block
            elif call := calls.pop(block.get("tool_use_id"), None):
                output = block.get("content") if isinstance(block.get("content"), str) else ""
                yield call["name"], call["input"], output, int(bool(block.get("is_error")))


def routine(root: Path, stored: dict[str, str], options: argparse.Namespace) -> None:
    quiet: dict[str, list[bool]] = {"commands": [], "edits": []}
    told: Counter[tuple[str, str]] = Counter()
    for number, case in enumerate(read_cases(options.conversations)[options.first :: options.every]):
        source = find_repository(options.repos, case["repo"])
        branch = git(source, "for-each-ref", "--format=%(refname)", f"**/{TRANSCRIPTS}").split()[0]
        agent = Conversation(root, f"real-{number}")
        agent.send("SessionStart", source="startup")
        for tool, given, output, status in real_steps(
            git(source, "show", f"{branch}:{case['transcript']}"), root
        ):
            if tool == "prompt":
                agent.send("UserPromptSubmit", prompt=output)
                continue
            said = "\n\n".join(filter(None, agent.use(tool, given, output, status)))
            if tool == "Bash" or tool in EDITS:
                quiet["commands" if tool == "Bash" else "edits"].append(not said)
                told.update(
                    (_source(part), note) for part in said.split("\n\n") for note in notes_in(part, stored)
                )
    for name, results in {**quiet, "both": quiet["commands"] + quiet["edits"]}.items():
        print(f"Got nothing, {name}: {mean(results):.1%} ({sum(results)}/{len(results)})")
    if options.show:
        print(*(f"{note}@{where}×{count}" for (where, note), count in told.most_common()))


def run(options: argparse.Namespace, work: Path) -> None:
    os.environ |= {"MEMORIX_DATA_DIR": str(work / "data"), "MEMORIX_WORKER": "off"}
    bench, played = Workbench(options.repos, work), []
    for file in options.cases:
        repo, *rows = read_cases(file)
        for path in (work / "data").glob("conversations.db*"):
            path.unlink()
        project = bench.at(repo["repo"], repo["commit"])
        notes = [row for row in rows if row["type"] == "note"]
        stored = store(project, notes, not options.without_when)
        if options.conversations:
            routine(project.root, stored, options)
            continue
        known = {
            "standing": [note["id"] for note in notes if note.get("standing")],
            "notes": len(notes),
            "flat": count_tokens("\n".join(f"- {note['text']}" for note in notes)),
        }
        played += [play(project.root, row | known, stored) for row in rows if row["type"] == "episode"]
    bench.close()
    if played:
        report(played)
    if options.show:
        show(played)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--work", type=Path, help="a folder to keep, so that a rerun needs no scan")
    parser.add_argument("--without-when", action="store_true", help="store the notes without `when`")
    parser.add_argument("--show", action="store_true", help="list what was missed, and the noise")
    parser.add_argument("--conversations", type=Path, help="JSON Lines with `repo` and `transcript`")
    parser.add_argument("--every", type=int, default=1, help="replay only every Nth conversation")
    parser.add_argument("--first", type=int, default=0, help="the one to start from")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run(options, (options.work or Path(folder)).resolve())


if __name__ == "__main__":
    main()
