"""Replays real conversations in order, and writes what each prompt's Workset quotes, to be labelled.

python -m benchmarks.earlier_replay CONVERSATIONS.jsonl --repos CLONES --work WORK > quoted.jsonl
python -m benchmarks.earlier_replay quoted.jsonl --labels LABELS.jsonl

The output holds the conversations' own words, so keep it out of the repository. Each label is
{"prompt": NUMBER, "passage": ID[:8], "bears": true or false}. Every third conversation is held back.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from benchmarks.cases import Case, Workbench, find_repository, read_cases
from benchmarks.earlier_cases import claude_folder, environment
from memorix.capture.passages import clients, speech
from memorix.capture.passages.commits import keep_commits
from memorix.capture.passages.conversations import Intake
from memorix.core.wrappers import without_wrappers
from memorix.project import Project
from memorix.workset.earlier.choosing import finder_for
from memorix.workset.earlier.quotes import quotation
from memorix.workset.lines import Earlier, Reason, only
from memorix.workset.pipeline import build_workset
from memorix.workset.task import read_task
from memorix.workset.tuning import DEFAULT_BUDGET

_BRANCH = "entire/checkpoints/v1"
_NEAR_MISS = 0.05  # the chance from which the best passage is written too, for fitting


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


def prompts(rows: list[Case]) -> Iterator[tuple[str, str]]:
    """What the person typed, each with its row's id."""
    for row in rows:
        if row.get("type") == "user" and "toolUseResult" not in row:
            for said in clients.claude(row):
                if isinstance(said, clients.Said) and speech.spoken("person", said.text):
                    yield clients.id_of(row), without_wrappers(said.text)


def answer(project: Project, prompt: str, conversation: str) -> Case:
    built = build_workset(project, task := read_task(prompt, "claude", conversation), DEFAULT_BUDGET)
    quoted = [{"id": line.id, "line": line.text, "shown": True} for line in only(Earlier, built.lines)]
    if built.ranking and task.subject and project.passages.exists():
        finder = finder_for(project, task, built.ranking)
        others = [one for one in finder.matches() if not one.thread.source.endswith(conversation)]
        best = {one.thread.source: one for one in others[::-1]}
        for match in [one for one in others if best[one.thread.source] is one and finder.is_here(one.thread)][
            :6
        ]:
            passage = finder.passage(match.thread.number)
            line = match.chance >= _NEAR_MISS and quotation(finder, passage, 700, Reason("memory", ""))
            if passage.id not in [one["id"] for one in quoted]:
                quoted.append({"id": passage.id, "line": line.text if line else "", "shown": False})
            (own,) = (one for one in quoted if one["id"] == passage.id)
            own.update(signals=match.signals, chance=round(match.chance, 3))
            if line:
                own["related"] = [signs for _, signs in finder.related(match.thread)]
    return {"text": prompt, "quoted": quoted}


def replay(cases: list[Case], repos: Path, work: Path) -> Iterator[Case]:
    bench, asked = Workbench(repos, work), set[str]()
    for number, case in enumerate(sorted(cases, key=lambda case: case["began"])):
        root = bench.at(case["repo"], case["base_commit"]).root
        rows = rows_of(repos, case, root)
        conversation = next(row["sessionId"] for row in reversed(rows) if "sessionId" in row)
        now = datetime.fromisoformat(max(row.get("timestamp", case["began"]) for row in rows))
        with Project(root, environ=environment(work), clock=lambda now=now: now) as project:
            keep_commits(project, project.checkout(finish_scan=True))
            before = ""
            for id_, prompt in prompts(rows):
                if id_ not in asked:  # some transcripts are longer copies of others
                    asked.add(id_)
                    about = {"prompt": len(asked), "held_back": number % 3 == 2, "before": before[:400]}
                    yield {**about, **answer(project, prompt, conversation)}
                before = prompt
            file = claude_folder(work / "home", root) / f"{conversation}.jsonl"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(json.dumps(row) + "\n" for row in rows))
            Intake(project).sweep()
    bench.close()


def report(answers: list[Case], labels: list[Case]) -> None:
    bears = {(label["prompt"], label["passage"]): label["bears"] for label in labels}
    for name, is_held_back in (("tuning", False), ("held back", True)):
        own = [one for one in answers if one["held_back"] == is_held_back]
        shown = [(one["prompt"], quote["id"][:8]) for one in own for quote in one["quoted"] if quote["shown"]]
        judged = [bears[key] for key in shown if key in bears]
        spoke = len({prompt for prompt, _ in shown})
        print(
            f"{name}: {spoke} of {len(own)} prompts got a quotation;"
            f" {sum(judged)} of {len(judged)} labelled quotations bear on theirs"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    for name in ("--repos", "--work", "--labels"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.labels:
        report(read_cases(options.cases), read_cases(options.labels))
        return
    for one in replay(read_cases(options.cases), options.repos, options.work.resolve()):
        print(json.dumps(one), flush=True)


if __name__ == "__main__":
    main()
