"""Why a Workset is what it is: what each section costs, each item's scores, and what just missed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.search.engine import Ranking
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge, claim_json, doubts
from memorix.workset import tuning
from memorix.workset.lines import (
    HEADINGS,
    Line,
    NamedPage,
    NextStep,
    Start,
    Workset,
    by_section,
    only,
    prompt,
)
from memorix.workset.pipeline import BuiltWorkset, build_workset
from memorix.workset.recall.candidates import Candidate
from memorix.workset.recall.derived import is_worth_telling
from memorix.workset.recall.phrasing import reason_of_claim
from memorix.workset.resuming import checkpoint_meant
from memorix.workset.starts import least_chance, lifted, reason_of_file
from memorix.workset.task import read_task

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_MISSED = 4  # files, and claims
_CLAIM_SCORES = {"cosine": "words", "place": "place", "named": "named"}


class Item(TypedDict):
    section: str
    text: str
    id: str | None  # a file's path, or the id of a claim, page or workflow
    reason: str  # why it came up
    chance: float | None  # that a file is the one to change, or that a claim helps; None if a rule chose it
    scores: dict[str, float]  # what went into that, each from 0 to 1


class Shown(Item):
    tokens: int
    shortened: bool  # to fit the budget


class Missed(Item):
    why_not: str
    doubts: list[str]  # of a claim: disputed, changed, gone and the like


class SectionCost(TypedDict):
    section: str
    heading: str
    tokens: int  # with its heading; those of all sections add up to the Workset's
    items: list[Shown]


class Explanation(TypedDict):
    workset: Workset
    lens: str  # the kind of task
    sections: list[SectionCost]
    missed: list[Missed]


@operation
def explain(
    project: Project, task: str, budget: int = tuning.DEFAULT_BUDGET, *, agent: str | None = None
) -> Explanation:
    """The Workset that `context` would give, with its costs, scores and near misses. It serves nothing."""
    read = read_task(task, agent)
    built = build_workset(project, read, budget, checkpoint_meant(project, read))
    explainer = _Explainer(built, project.memory)
    return {
        "workset": built.to_json(),
        "lens": built.task.lens,
        "sections": explainer.sections(),
        "missed": explainer.missed(),
    }


class _Explainer:
    def __init__(self, built: BuiltWorkset, memory: Memory) -> None:
        self._built = built
        self._memory = memory
        self._files = lifted(built.ranking, built.recalled.lifts) if built.ranking else {}
        self._claims = {candidate.claim.id: candidate for candidate in built.recalled.considered}

    def sections(self) -> list[SectionCost]:
        """A line costs what it adds to the prompt before it."""
        sections: list[SectionCost] = []
        so_far: list[Line] = []
        spent = 0
        for lines in by_section(self._built.lines):
            items: list[Shown] = []
            for line in lines:
                so_far.append(line)
                before, spent = spent, count_tokens(prompt(so_far))
                shortened = replace(line, left_out=0) not in self._built.offered
                items.append({**self._item(line), "tokens": spent - before, "shortened": shortened})
            section, tokens = lines[0].section, sum(item["tokens"] for item in items)
            sections.append(
                SectionCost(section=section, heading=HEADINGS[section], tokens=tokens, items=items)
            )
        return sections

    def missed(self) -> list[Missed]:
        """What the budget cut, then the best files and claims that were never offered to it."""
        shown = [replace(line, left_out=0) for line in self._built.lines]
        missed: list[Missed] = [
            {**self._item(line), "why_not": "it did not fit the budget", "doubts": []}
            for line in self._built.offered
            if not any(form in shown for form in line.forms())
        ]
        if ranking := self._built.ranking:
            missed += [*self._missed_files(ranking), *self._missed_claims(ranking)]
        return missed

    def _item(self, line: Line) -> Item:
        has_id = line.claims or isinstance(line, Start | NamedPage | NextStep)
        item: Item = {
            "section": line.section,
            "text": line.text,
            "id": line.subject if has_id else None,
            "reason": line.reason.text,
            "chance": None,
            "scores": {},
        }
        if isinstance(line, Start) and line.path in self._files and self._built.ranking:
            item["chance"], item["scores"] = self._of_file(self._built.ranking, line.path)
        elif line.claims and line.claims[0] in self._claims:
            item["chance"], item["scores"] = _of_claim(self._claims[line.claims[0]])
        return item

    def _of_file(self, ranking: Ranking, path: str) -> tuple[float, dict[str, float]]:
        memory = self._built.recalled.lifts.get(path, 0)
        return _rounded(self._files[path], {**ranking.strengths(path), "memory": memory})

    def _missed_files(self, ranking: Ranking) -> Iterator[Missed]:
        offered = {start.path for start in only(Start, self._built.offered)}
        for path in [path for path in self._files if path not in offered][:_MOST_MISSED]:
            chance, scores = self._of_file(ranking, path)
            yield {
                "section": "start",
                "text": one_line(path),
                "id": path,
                "reason": reason_of_file(ranking, path, self._files[path]).text,
                "chance": chance,
                "scores": scores,
                "why_not": f"a Workset names at most {tuning.MOST_STARTS} files"
                if self._files[path] >= least_chance(self._files)
                else f"its chance is under the bar of {least_chance(self._files):.1%}",
                "doubts": [],
            }

    def _missed_claims(self, ranking: Ranking) -> Iterator[Missed]:
        judge, told = Judge(lambda: ranking.checkout), self._built.recalled.told
        left = [candidate for id_, candidate in self._claims.items() if id_ not in told]
        for candidate in sorted(left, key=lambda one: (not one.passed, -one.chance))[:_MOST_MISSED]:
            claim, (chance, scores) = candidate.claim, _of_claim(candidate)
            report = claim_json(
                claim, judge.judgement(claim), now=self._memory.now(), branch=judge.branch(claim)
            )
            yield {
                "section": "claims",
                "text": f"[{self._memory.short_id(claim)}] {one_line(claim.text, 240)}",
                "id": claim.id,
                "reason": reason_of_claim(candidate).text,
                "chance": chance,
                "scores": scores,
                "why_not": _why_not(candidate),
                "doubts": doubts(report),
            }


def _why_not(candidate: Candidate) -> str:
    if candidate.passed:
        return "there is room for only a few claims, and better ones took it"
    if candidate.chance < (bar := candidate.features["bar"]):
        return f"its chance is under the bar of {bar:.0%}"
    if not is_worth_telling(candidate):
        return (
            f"it was derived from a {candidate.claim.derived}, and needs a closer match than a stored claim"
        )
    return "it is weak beside the best claim"


def _of_claim(candidate: Candidate) -> tuple[float | None, dict[str, float]]:
    if not candidate.features:  # a link brought it along, unranked
        return None, {}
    scores = {name: candidate.features[feature] for feature, name in _CLAIM_SCORES.items()}
    return _rounded(candidate.chance, {**scores, "meaning": candidate.meaning})


def _rounded(chance: float, scores: dict[str, float]) -> tuple[float, dict[str, float]]:
    kept = {name: round(min(1.0, score), 2) for name, score in scores.items() if score >= 0.005}
    return round(min(1.0, chance), 4), kept
