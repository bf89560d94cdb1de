"""Replays real conversations through the hooks, and compares the files that they name with the agent's own.

python -m benchmarks.conversations CONVERSATIONS.jsonl --repos CLONES --work WORK [--held-back] > turns.jsonl
python -m benchmarks.conversations turns.jsonl

The output holds the conversations' own words, so keep it out of the repository. Every third conversation is
held back. Events go to the hook's handler in this process, or with `--processes` to a new one each.
`--no-commands` saves time by sending no shell command's event.
Give `--fit` to both commands for the weights of follow-ups.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.cases import Case, Workbench, find_repository, git, read_cases
from benchmarks.recall_fit import logistic
from memorix.capture.conversations import shell
from memorix.capture.passages import clients, speech
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import read_event

_BRANCH = "entire/checkpoints/v1"
_LONGEST_SHORT = 1500  # characters of a prompt
_EDITS = ("Edit", "MultiEdit", "Write")
_PROSE = (".md", ".txt")

Send = Callable[[Case], str]
_signals: Case = {}  # of the prompt that was last answered, if it was a follow-up


@dataclass
class Turn:
    prompt: str
    calls: list[tuple[Case, Case]] = field(default_factory=list)  # each use of a tool, and its result
    answer: str = ""
    is_compacted: bool = False  # before it


def rows_of(repos: Path, case: Case, root: Path) -> list[Case]:
    """Its transcript, as if it had taken place in `root`."""
    command = ["git", "show", f"{_BRANCH}:{case['transcript']}"]
    text = subprocess.run(
        command, cwd=find_repository(repos, case["repo"]), capture_output=True, check=True
    ).stdout
    began = next(json.loads(line)["cwd"] for line in text.splitlines() if b'"cwd":"' in line)
    rows = []
    for line in text.replace(began.encode(), str(root).encode()).splitlines():
        try:
            rows.append(json.loads(line))
        except ValueError:
            rows.append({})
    return rows


def turns_of(rows: list[Case]) -> list[Turn]:
    turns, uses, is_compacted = [Turn("")], {}, False
    for row in rows:
        is_compacted |= row.get("subtype") == "compact_boundary"
        for said in clients.claude(row) if "toolUseResult" not in row else ():
            if isinstance(said, clients.Said) and said.by == "agent":
                turns[-1].answer = said.text
            elif (
                isinstance(said, clients.Said)
                and row["type"] == "user"
                and speech.spoken("person", said.text)
            ):
                turns.append(Turn(said.text, is_compacted=is_compacted))
                is_compacted = False
        content = clients.table(row.get("message")).get("content")
        if own := clients.table(clients.table(row.get("data")).get("message")):  # a subagent's
            blocks = clients.table(own.get("message")).get("content")
            reads = (one for one in blocks if one.get("name") == "Read") if isinstance(blocks, list) else ()
            turns[-1].calls += (({**use, "agent_id": "subagent"}, {}) for use in reads)
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                uses[block["id"]] = block
            elif use := uses.pop(block.get("tool_use_id"), None):
                turns[-1].calls.append((use, block))
    return turns[1:]


def conversations(cases: list[Case], repos: Path, work: Path) -> Iterator[tuple[int, Case, list[Turn]]]:
    """Some transcripts are longer copies of earlier ones. Each is replayed once, at its full length."""
    found: dict[str, tuple[int, Case, list[Turn]]] = {}
    for number, case in enumerate(sorted(cases, key=lambda case: case["began"])):
        rows = rows_of(repos, case, work / case["repo"].replace("/", "__"))
        key, turns = next(row["uuid"] for row in rows if "uuid" in row), turns_of(rows)
        number, case, known = found.get(key, (number, case, []))
        found[key] = number, case, max(known, turns, key=len)
    yield from found.values()


def in_this_process(event: Case) -> str:
    heard = read_event(json.loads(json.dumps(event)), "claude", "", None)
    return handle(heard) if heard else ""


def in_a_process(event: Case) -> str:
    command = [sys.executable, "-m", "memorix", "hook", "--agent", "claude"]
    out = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, check=True).stdout
    return json.loads(out).get("hookSpecificOutput", {}).get("additionalContext", "") if out else ""


def replay(number: int, turns: list[Turn], root: Path, send: Send) -> Iterator[Case]:
    def tell(name: str, **fields: object) -> str:
        return send({"session_id": f"c{number}", "cwd": str(root), "hook_event_name": name, **fields})

    tracked = set(git(root, "ls-files", "-z").split("\0"))
    files = set(tracked)
    tell("SessionStart", source="startup")
    for turn in turns:
        if turn.is_compacted:
            tell("SessionStart", source="compact")
        _signals.clear()
        said = tell("UserPromptSubmit", prompt=turn.prompt)
        named = [path for path in dict.fromkeys(re.findall(r"[\w./@-]*\w", said)) if path in files]
        read, edited = set[str](), set[str]()
        for use, result in turn.calls:
            seen, changed = _use_tool(use, result, root, tell)
            for paths, own in ((read, seen), (edited, changed)):
                paths.update(file.relative_to(root).as_posix() for file in own if file.is_relative_to(root))
        files |= edited
        tell("Stop", last_assistant_message=turn.answer, stop_hook_active=True)
        code = [path for path in edited & tracked if not path.endswith(_PROSE)]
        sets = {"read": sorted(read), "edited": sorted(edited), "code": sorted(code)}
        yield {
            "conversation": number,
            "prompt": turn.prompt,
            "said": said,
            "named": named,
            **sets,
            **_signals,
        }


def _use_tool(use: Case, result: Case, root: Path, tell: Callable[..., str]) -> tuple[list[Path], list[Path]]:
    """Sends its event, makes its edit where that still applies, and returns what it read and edited."""
    name, given, content = use["name"], clients.table(use.get("input")), result.get("content") or ""
    output = content if isinstance(content, str) else "\n".join(one.get("text", "") for one in content)
    tool, file = (
        {"tool_name": name, "tool_input": given},
        Path(os.path.normpath(root / given.get("file_path", ""))),
    )
    if name == "Bash" and result.get("is_error"):
        tell("PostToolUseFailure", **tool, error=output)
    elif name == "Bash":
        tell("PostToolUse", **tool, tool_response={"stdout": output})
        return shell.files(shell.steps(given.get("command", ""), root))
    elif name in ("Read", *_EDITS) and not result.get("is_error"):
        if name in _EDITS and file.is_relative_to(root) and ".git" not in file.relative_to(root).parts:
            _edit(file, given)
        tell("PostToolUse", **tool, tool_response={}, agent_id=use.get("agent_id", ""))
        return ([], [file]) if name in _EDITS else ([file], [])
    return [], []


def _edit(file: Path, given: Case) -> None:
    if "content" in given:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(given["content"])
    elif file.is_file():
        for edit in given.get("edits", [given]):
            times = -1 if edit.get("replace_all") else 1
            file.write_text(file.read_text().replace(edit["old_string"], edit["new_string"], times))


def watch_follow_ups() -> None:
    from memorix.workset import following, pipeline

    class Watched(following.Following):
        def starts(self, ranked):
            _signals["starts"] = [(one.path, one.probability, one.reason.ground) for one in ranked]
            if self.is_follow_up and not self._task.is_about_process:
                _signals["signals"] = self.signals
            return super().starts(ranked)

    pipeline.Following = Watched


def fit(turns: list[Case]) -> dict[str, float]:
    rows = [
        (signals, path in (*turn["read"], *turn["edited"]))
        for turn in turns
        for path, signals in turn.get("signals", {}).items()
    ]
    names = [*rows[0][0]]
    x = np.array([[signals[name] for name in names] for signals, _ in rows], float)
    return logistic(names, x, np.array([is_used for _, is_used in rows], float), np.ones(len(rows)))


def report(turns: list[Case]) -> None:
    def share(label: str, outcomes: list[bool]) -> None:
        print(f"{label}: {sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / max(1, len(outcomes)):.0%})")

    found, named = {}, dict[int, set[str]]()
    for turn in turns:
        (so_far := named.setdefault(turn["conversation"], set())).update(turn["named"])
        if turn["code"] and turn["conversation"] not in found:
            found[turn["conversation"]] = len(turn["prompt"]), not so_far.isdisjoint(turn["code"])
    share(
        "named a file of the first edit", [hit for length, hit in found.values() if length < _LONGEST_SHORT]
    )
    answers = [(one["named"], {*one["read"], *one["edited"]}) for one in turns if one["named"]]
    share("answers that name a file of their turn", [not used.isdisjoint(own) for own, used in answers])
    share("the same, in turns that used any", [not used.isdisjoint(own) for own, used in answers if used])
    share("named files that their turn used", [path in used for own, used in answers for path in own])
    share("prompts that got an answer", [bool(one["said"]) for one in turns])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    for name in ("--repos", "--work"):
        parser.add_argument(name, type=Path)
    for name in ("--held-back", "--processes", "--fit", "--no-commands"):
        parser.add_argument(name, action="store_true")
    parser.add_argument("--limit", type=int, help="how many conversations")
    options = parser.parse_args()
    if not options.repos:
        report(turns := read_cases(options.cases))
        if options.fit:
            print(json.dumps(fit(turns), indent=4))
        return
    if options.fit:
        watch_follow_ups()
    work = options.work.resolve()
    os.environ.update(MEMORIX_DATA_DIR=str(work / "data"), MEMORIX_WORKER="off")
    for file in work.glob("data/conversations.db*"):  # an earlier run's
        file.unlink()
    to_hook = in_a_process if options.processes else in_this_process

    def send(event: Case) -> str:
        return "" if options.no_commands and event.get("tool_name") == "Bash" else to_hook(event)

    bench, every = (
        Workbench(options.repos, work),
        conversations(read_cases(options.cases), options.repos, work),
    )
    for number, case, turns in [one for one in every if (one[0] % 3 == 2) == options.held_back][
        : options.limit
    ]:
        project = bench.at(case["repo"], case["base_commit"])
        project.checkout(finish_scan=True)
        bench.close()
        for turn in replay(number, turns, project.root, send):
            print(json.dumps(turn), flush=True)


if __name__ == "__main__":
    main()
