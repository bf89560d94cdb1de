"""Says how a Workset falls short of a task's expectations, and of what holds for every Workset."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

from memorix.core.tokens import count_tokens
from memorix.evaluation.spec import TaskStep
from memorix.evaluation.ways import Context
from memorix.workset.lines import Workset

_MOST_ITEMS = {"start": 5, "claims": 3, "also": 3, "pages": 2, "workflows": 2, "verify": 4}


@dataclass(frozen=True)
class Score:
    """How one way of giving context did."""

    found: int  # of the files, symbols and notes that were expected
    expected: int
    untrue: int  # stale or conflicting notes that it stated without a warning
    tokens: int


def failures(task: TaskStep, workset: Workset, ids: Mapping[str, str], untrue: Set[str]) -> list[str]:
    """`ids` gives the claim that each label became. `untrue` are those that the story put in doubt."""
    known = [claim["id"] for claim in workset["claims"]]
    served = (f"serves {label!r} as true" for label in _served(untrue, known, ids))
    return [*_always(task, workset), *_code(task, workset), *_knowledge(task, workset, ids), *served]


def score(task: TaskStep, context: Context, ids: Mapping[str, str], untrue: Set[str]) -> Score:
    """Only what every way could give is counted: no command, page or caution."""
    places, notes = {*task.starts, *filter(None, [task.first])}, {*task.claims, *task.wanted, *task.evidence}
    return Score(
        found=len(places & _places(context.starts)) + len(_served(notes, context.known, ids)),
        expected=len(places) + len(notes),
        untrue=len(_served({*untrue, *task.stale, *task.conflict}, context.known, ids)),
        tokens=context.tokens,
    )


def _served(labels: Set[str], known: list[str], ids: Mapping[str, str]) -> list[str]:
    return sorted(label for label in labels if ids[label] in known)


def _places(starts: Mapping[str, Iterable[str]]) -> set[str]:
    return {*starts, *(f"{path}::{name}" for path, names in starts.items() for name in names)}


def _always(task: TaskStep, workset: Workset) -> Iterator[str]:
    tokens = max(workset["tokens"], count_tokens(workset["prompt"]))
    if tokens > (limit := min(task.budget, task.most_tokens or task.budget)):
        yield f"takes {tokens} tokens, over {limit}"
    sections: Mapping[str, Any] = workset
    for section, most in _MOST_ITEMS.items():
        if len(items := sections[section]) > most:
            yield f"has more than {most} items in {section}"
        if not all(item["reason"] for item in items):
            yield f"has an item without a reason in {section}"
    for claim in workset["claims"]:
        if not claim["evidence"]:
            yield f"shows a claim without evidence: {claim['text']}"
        if claim["verdict"] != "holds" or claim["status"] == "disputed":
            yield f"shows a doubted claim as known: {claim['text']}"


def _code(task: TaskStep, workset: Workset) -> Iterator[str]:
    starts = {start["path"]: [one["name"] for one in start["symbols"]] for start in workset["start"]}
    commands = [item["command"] for item in workset["verify"]]
    if task.first and [*starts][:1] != [task.first]:
        yield f"does not start at {task.first}"
    yield from (f"lacks the start {start}" for start in task.starts if start not in _places(starts))
    for wanted in task.commands:
        # Further test files may follow the ones that matter.
        if not any(f"{command} ".startswith(f"{wanted} ") for command in commands):
            yield f"lacks the command `{wanted}`"
    for field, value in task.snapshot.items():
        if workset["snapshot"].get(field) != value:
            yield f"has snapshot.{field} {workset['snapshot'].get(field)!r}, not {value!r}"
    yield from (f"does not say {text!r}" for text in task.says if text not in workset["prompt"])
    yield from (f"says {text!r}" for text in task.never_says if text in workset["prompt"])


def _knowledge(task: TaskStep, workset: Workset, ids: Mapping[str, str]) -> Iterator[str]:
    known = {claim["id"]: claim for claim in workset["claims"]}
    doubted = {(caution["kind"], id) for caution in workset["cautions"] for id in caution["claims"]}
    yield from (f"lacks the claim {label!r}" for label in task.claims if ids[label] not in known)
    for kind, labels in (("stale", task.stale), ("conflict", task.conflict)):
        yield from (
            f"lacks a {kind} caution for {name!r}" for name in labels if (kind, ids[name]) not in doubted
        )
    kinds = sorted({caution["kind"] for caution in workset["cautions"]})
    if task.cautions is not None and kinds != sorted(task.cautions):
        yield f"has the cautions {kinds}, not {sorted(task.cautions)}"
    for label, kind in task.evidence.items():
        claim = known.get(ids[label])
        if not claim or kind not in (item["kind"] for item in claim["evidence"]):
            yield f"lacks {kind} evidence for {label!r}"
    cautioned = {id for _, id in doubted}
    yield from (f"lacks a caution for {label!r}" for label in task.doubted if ids[label] not in cautioned)
    shown = {*known, *cautioned}
    yield from (f"shows the claim {label!r}" for label in task.hides if ids[label] in shown)
