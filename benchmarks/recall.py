"""Which notes a Workset shows, beside plain BM25 over the same notes.

python -m benchmarks.recall TASKS NOTES --repos DIR [--without LANE] [--alone] [--features FILE]
"""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.cases import Case, Workbench, empty_memory, read_cases
from memorix.capture.imports.transfer import import_text
from memorix.core.redaction import redact
from memorix.core.terms import terms
from memorix.knowledge.claims.embeddings import nearest
from memorix.project import Project, index
from memorix.workset.context import context_by_lanes
from memorix.workset.pipeline import LANES, build_workset
from memorix.workset.task import read_task
from memorix.workset.tuning import DEFAULT_BUDGET

Outcome = tuple[set[str], set[str]]  # the relevant notes, and those shown
HEADER = "| | a relevant one shown | shown ones relevant | quiet when none is |\n| --- | --- | --- | --- |"


def figures(outcomes: list[Outcome]) -> list[tuple[int, int]]:
    having = [bool(relevant & shown) for relevant, shown in outcomes if relevant]
    right = [note in relevant for relevant, shown in outcomes for note in shown]
    quiet = [not shown for relevant, shown in outcomes if not relevant]
    return [(sum(results), len(results)) for results in (having, right, quiet)]


def row(name: str, outcomes: list[Outcome]) -> str:
    cells = [f"{good / of:.0%} ({good}/{of})" if of else "" for good, of in figures(outcomes)]
    return f"| {name} | {' | '.join(cells)} |"


def store(project: Project, notes: list[Case]) -> dict[str, str]:
    """Makes these notes the project's whole memory, and returns each claim's note."""
    empty_memory(project)
    lines = [json.dumps({"text": note["text"], "anchors": note["files"]}) for note in notes]
    import_text(project, "\n".join(lines), "notes")
    by_text = {redact(note["text"]).strip(): note["id"] for note in notes}
    project.memory.take_in()
    return {claim.id: by_text[claim.text] for claim in project.memory.every()}


def rounds(bench: Workbench, tasks: list[Case], notes: list[Case], alone: bool) -> Iterator[Any]:
    """Each task with a project that holds its repository's notes: all of them, or one at a time."""
    at_commit = defaultdict(list)
    for task in bench.in_order(tasks):
        at_commit[task["repo"], task["base_commit"]].append(task)
    for (repo, commit), asked in at_commit.items():
        project = bench.at(repo, commit)
        index(project)
        own = [note for note in notes if note["repo"] == repo]
        for stored in [[note] for note in own] if alone else [own]:
            note_of = store(project, stored)
            for task in asked:
                yield project, note_of, task


def candidates(project: Project, note_of: dict[str, str], text: str, lanes: frozenset[str]) -> list[Any]:
    """What the ranker saw, for `benchmarks.recall_fit`."""
    considered = build_workset(project, read_task(text), DEFAULT_BUDGET, lanes=lanes).recalled.considered
    return [(note_of[one.claim.id], one.features) for one in considered if one.features]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--work", type=Path, help="keep checkouts and indexes here between runs")
    parser.add_argument("--without", action="append", default=[], choices=sorted(LANES), help="also run so")
    parser.add_argument("--alone", action="store_true", help="store one note at a time")
    parser.add_argument("--model", help="also run with this embedding model")
    parser.add_argument("--features", type=Path, help="write the ranker's inputs here")
    args = parser.parse_args()

    variants = {"Memorix": LANES - {"embeddings"}}
    variants |= {f"without {lane}": variants["Memorix"] - {lane} for lane in args.without}
    variants |= {"with embeddings": LANES} if args.model else {}
    outcomes: dict[str, list[tuple[str, Outcome]]] = defaultdict(list)
    best_scores = []
    if args.features:
        args.features.write_text("")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Workbench(args.repos, args.work or Path(scratch))
        for project, note_of, task in rounds(
            bench, read_cases(args.tasks), read_cases(args.notes), args.alone
        ):
            relevant, kind = set(task["relevant"]) & set(note_of.values()), task.get("kind", "")
            if args.features:
                found = candidates(project, note_of, task["task"], variants["Memorix"])
                line = {"repo": task["repo"], "id": task["id"], "relevant": sorted(relevant), "found": found}
                with args.features.open("a", encoding="utf-8") as file:
                    print(json.dumps(line), file=file)
            for name, lanes in variants.items():
                shown = ask(project, task["task"], lanes, args.model if "embeddings" in lanes else None)
                outcomes[name].append((kind, (relevant, {note_of[claim] for claim in shown})))
            weights = dict.fromkeys(terms(task["task"]), 1.0)
            hits = project.memory.matching(weights, 3, postings=10**6)
            for name, count in (("BM25, top three", 3), ("BM25, top one", 1)):
                outcomes[name].append((kind, (relevant, {note_of[hit.claim.id] for hit in hits[:count]})))
            best_scores.append(hits[0].score / len(weights) ** 0.5 if hits else 0)
        bench.close()

    # The baseline's threshold is set with hindsight: it is quiet for half of the tasks that have no note.
    top_one = list(zip(best_scores, outcomes["BM25, top one"], strict=True))
    bar = median([score for score, (_, (relevant, _)) in top_one if not relevant] or [0])
    outcomes["BM25, top one over a threshold"] = [
        (kind, (relevant, shown if score > bar else set())) for score, (kind, (relevant, shown)) in top_one
    ]
    print(HEADER)
    for name, results in outcomes.items():
        print(row(name, [outcome for _, outcome in results]))
    for name in variants:
        for kind in sorted({kind for kind, _ in outcomes[name]} - {""}):
            print(row(f"{name}: {kind}", [outcome for own, outcome in outcomes[name] if own == kind]))


def ask(project: Project, task: str, lanes: frozenset[str], model: str | None) -> set[str]:
    """The claims that the Workset shows, as known or in a caution."""
    if model:
        environ = {
            **os.environ,
            "MEMORIX_DATA_DIR": str(project.settings.data_dir),
            "MEMORIX_EMBEDDING_MODEL": model,
        }
        with Project(project.root, environ=environ) as embedding:
            while nearest(embedding.memory, model, task, 1)[1]:
                pass  # one call embeds for a second at most
            return ask(embedding, task, lanes, None)
    workset = context_by_lanes(project, task, DEFAULT_BUDGET, lanes)
    cautioned = {claim for caution in workset["cautions"] for claim in caution["claims"]}
    return cautioned | {claim["id"] for claim in workset["claims"]}


if __name__ == "__main__":
    main()
