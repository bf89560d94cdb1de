"""Replays real conversations in order, and writes what each prompt's Workset quotes, to be labelled.

python -m benchmarks.earlier_replay CONVERSATIONS.jsonl --repos CLONES --work WORK > quoted.jsonl
python -m benchmarks.earlier_replay quoted.jsonl --labels LABELS.jsonl

The output holds the conversations' own words, so keep it out of the repository. Each label is
{"prompt": NUMBER, "passage": ID[:8], "bears": true or false}. Every third conversation is held back.
"""

import argparse
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from benchmarks.cases import Case, Workbench, read_cases
from benchmarks.conversations import rows_of
from benchmarks.earlier_cases import claude_folder, environment
from memorix.capture.passages import clients, speech
from memorix.capture.passages.commits import keep_commits
from memorix.capture.passages.conversations import Intake
from memorix.core.wrappers import without_wrappers
from memorix.knowledge.conversation_state import Conversation
from memorix.project import Project
from memorix.workset.background import Background, background_of
from memorix.workset.earlier.choosing import finder_for
from memorix.workset.earlier.quotes import quotation
from memorix.workset.lines import Earlier, Reason, only
from memorix.workset.pipeline import build_workset
from memorix.workset.task import Task, read_task
from memorix.workset.tuning import DEFAULT_BUDGET

_NEAR_MISS = 0.05  # the chance from which the best passage is written too, for fitting


def prompts(rows: list[Case], root: Path) -> Iterator[tuple[str, str, Background]]:
    """What the person typed, each with its row's id and with what the hooks would know by then."""
    so_far = Conversation()
    for row in rows:
        for said in clients.claude(row) if "toolUseResult" not in row else ():
            if isinstance(said, clients.Touched) and Path(said.path).is_relative_to(root):
                path = Path(said.path).relative_to(root).as_posix()
                so_far.touch(root, path, "edited" if said.is_edit else "read")
            elif (
                isinstance(said, clients.Said)
                and row["type"] == "user"
                and speech.spoken("person", said.text)
            ):
                task = Task(without_wrappers(said.text).strip())
                so_far.prompts += 1
                so_far.task = so_far.task or task.text[:600] * bool(task.subject)
                yield clients.id_of(row), task.text, background_of(so_far, root)
                if task.stands_alone() and not (task.is_question or task.goes_ahead):
                    so_far.task = task.text[:600]


def answer(project: Project, prompt: str, conversation: str, background: Background) -> Case:
    task = read_task(prompt, "claude", conversation).within(background)
    built = build_workset(project, task, DEFAULT_BUDGET)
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
            for id_, prompt, background in prompts(rows, root):
                if id_ not in asked:  # some transcripts are longer copies of others
                    asked.add(id_)
                    about = {"prompt": len(asked), "held_back": number % 3 == 2, "before": before[:400]}
                    yield {**about, **answer(project, prompt, conversation, background)}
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
