"""Why a Workset is what it is: what each section costs, each item's scores, and what just missed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypedDict

from memorix.capture.conversations.checkpoints import checkpoint_meant
from memorix.codegraph.search.engine import Ranking
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.text import counted, one_line
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.activity import Shape
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge, claim_json, doubts
from memorix.workset import lines as render
from memorix.workset.context import DEFAULT_BUDGET, assemble
from memorix.workset.lines import HEADINGS, Line, Section, Workset
from memorix.workset.pipeline import Working
from memorix.workset.recall.derived import is_worth_telling
from memorix.workset.recall.lanes import Candidate
from memorix.workset.recall.phrasing import reason
from memorix.workset.resuming import go_on
from memorix.workset.starts import LEAST_PROBABILITY, MOST_STARTS, REMEMBERED, lifted

if TYPE_CHECKING:
    from memorix.project import Project


_MOST_MISSED = 4  # files, and claims
_CLAIM_SCORES = {"cosine": "words", "place": "place", "named": "named"}
_IDENTITY: dict[Section, str] = {"start": "path", "claims": "id", "cautions": "claims", "verify": "command"}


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


class Explainer:
    def __init__(self, working: Working, ranking: Ranking | None, memory: Memory) -> None:
        self._memory = memory
        self._working = working
        self._ranking = ranking
        self._files = lifted(ranking, working.recalled.lifts) if ranking else {}
        self._claims = {candidate.claim.id: candidate for candidate in working.recalled.considered}

    def sections(self) -> list[SectionCost]:
        """A line costs what it adds to the prompt before it."""
        sections: list[SectionCost] = []
        so_far: list[Line] = []
        spent = 0
        for section, heading in HEADINGS.items():
            items: list[Shown] = []
            for line in (line for line in self._working.shown if line.section == section):
                so_far.append(line)
                before, spent = spent, count_tokens(render.prompt(so_far))
                shortened = line not in self._working.offered
                items.append({**self._item(line), "tokens": spent - before, "shortened": shortened})
            if items:
                tokens = sum(item["tokens"] for item in items)
                sections.append({"section": section, "heading": heading, "tokens": tokens, "items": items})
        return sections

    def missed(self) -> list[Missed]:
        """What the budget cut, then the best files and claims that were never offered to it."""
        offered = self._working.offered
        cut: list[Missed] = [
            {**self._item(line), "why_not": "it did not fit the budget", "doubts": []}
            for line in offered
            if not any(form in self._working.shown for form in _forms(line))
        ]
        return [*cut, *self._missed_files(offered), *self._missed_claims(offered)]

    def _item(self, line: Line) -> Item:
        id_ = next(iter(_ids(line)), None)
        item: Item = {
            "section": line.section,
            "text": line.text,
            "id": None if line.section == "verify" else id_,
            "reason": line.item["reason"] or "it came up for this task",
            "chance": None,
            "scores": {},
        }
        if line.section == "start" and id_ in self._files:
            item["chance"], item["scores"] = self._of_file(id_)
        elif line.section in ("claims", "cautions") and id_ in self._claims:
            item["chance"], item["scores"] = _of_claim(self._claims[id_])
        return item

    def _of_file(self, path: str) -> tuple[float, dict[str, float]]:
        assert self._ranking
        memory = self._working.recalled.lifts.get(path, 0)
        return _rounded(self._files[path], {**self._ranking.strengths(path), "memory": memory})

    def _missed_files(self, offered: Sequence[Line]) -> Iterator[Missed]:
        named = {id_ for line in offered if line.section == "start" for id_ in _ids(line)}
        own = dict(self._ranking.files) if self._ranking else {}
        for path in [path for path in self._files if path not in named][:_MOST_MISSED]:
            assert self._ranking
            chance, scores = self._of_file(path)
            yield {
                "section": "start",
                "text": one_line(path),
                "id": path,
                "reason": self._ranking.reason(path) if path in own else REMEMBERED,
                "chance": chance,
                "scores": scores,
                "why_not": f"a Workset names at most {MOST_STARTS} files"
                if self._files[path] >= LEAST_PROBABILITY
                else f"its chance is under the bar of {LEAST_PROBABILITY:.1%}",
                "doubts": [],
            }

    def _missed_claims(self, offered: Sequence[Line]) -> Iterator[Missed]:
        if not (ranking := self._ranking):
            return
        judge = Judge(lambda: ranking.checkout)
        told = {id_ for line in offered if line.section in ("claims", "cautions") for id_ in _ids(line)}
        left = [candidate for id_, candidate in self._claims.items() if id_ not in told]
        for candidate in sorted(left, key=lambda one: (not one.passed, -one.chance))[:_MOST_MISSED]:
            claim, (chance, scores) = candidate.claim, _of_claim(candidate)
            (verdicts,) = judge.statuses([claim])
            report = claim_json(claim, verdicts, now=self._memory.now(), branch=judge.branch(claim))
            yield {
                "section": "claims",
                "text": f"[{self._memory.short_id(claim)}] {one_line(claim.text, 240)}",
                "id": claim.id,
                "reason": reason(candidate),
                "chance": chance,
                "scores": scores,
                "why_not": _why_not(candidate),
                "doubts": doubts(report),
            }


def checkpoint_section(lines: Sequence[str], tokens: int) -> SectionCost:
    """What comes before the Workset of a task such as "continue"."""
    item: Shown = {
        "section": "checkpoint",
        "text": " ".join(lines),
        "id": None,
        "reason": "the task asks to go on from the last checkpoint",
        "chance": None,
        "scores": {},
        "tokens": tokens,
        "shortened": False,
    }
    return {"section": "checkpoint", "heading": "Last time", "tokens": tokens, "items": [item]}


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


def _ids(line: Line) -> list[str]:
    value = line.item[_IDENTITY.get(line.section, "id")]
    return value if isinstance(value, list) else [value]


def _forms(line: Line | None) -> Iterator[Line]:
    while line:
        yield line
        line = line.shorter


class Explanation(TypedDict):
    workset: Workset
    lens: str  # the kind of task, which decides the sections' shares of the budget
    sections: list[SectionCost]
    missed: list[Missed]
    message: str


class ServedClaim(TypedDict):
    id: str
    text: str  # as it reads now
    retired: str | None
    reason: str


class ServedWorkset(Shape):
    at: str
    task: str  # its start; empty after a purge
    claims: list[ServedClaim]


class ServedWorksets(TypedDict):
    worksets: list[ServedWorkset]


@operation
def explain(
    project: Project, task: str, budget: int = DEFAULT_BUDGET, *, agent: str | None = None
) -> Explanation:
    """The Workset that `context` would give, with its costs, scores and near misses. It serves nothing."""
    working, attempts = Working(), []

    def build(text: str, room: int) -> Workset:
        attempts.append(assemble(project, text, room, agent=agent, working=working))
        return attempts[-1].workset

    checkpoint = checkpoint_meant(project, task) if budget > 0 else None
    workset = go_on(project, checkpoint, budget, agent, build) if checkpoint else build(task, budget)
    built, lens = attempts[-1], attempts[-1].lens.name
    explainer = Explainer(working, built.ranking, project.memory)
    sections, missed = explainer.sections(), explainer.missed()
    if "checkpoint" in workset:
        spent = sum(section["tokens"] for section in sections)
        sections.insert(0, checkpoint_section(workset["checkpoint"]["lines"], workset["tokens"] - spent))
    lines = [f"{workset['tokens']} of {counted(budget, 'token')}; lens: {lens}"]
    lines += [] if sections else ["", workset["prompt"] or "Nothing fits the budget."]
    for section in sections:
        lines += ["", f"{section['heading']}: {counted(section['tokens'], 'token')}"]
        for item in section["items"]:
            cost = counted(item["tokens"], "token") + ", shortened to fit" * item["shortened"]
            lines += [
                f"- {item['text']}",
                f"    {cost}{_scores(item)}",
                f"    why: {one_line(item['reason'])}",
            ]
    lines += ["", "Just missed"] * bool(missed)
    for miss in missed:
        doubts = "".join(f"({doubt}) " for doubt in miss["doubts"])
        lines += [f"- {doubts}{miss['text']}", f"    {miss['why_not']}{_scores(miss)}"]
    message = "\n".join(lines)
    return {"workset": workset, "lens": lens, "sections": sections, "missed": missed, "message": message}


@operation
def served_worksets(project: Project, limit: int = 20) -> ServedWorksets:
    """The latest Worksets that had something to say, newest first."""
    limit = checked_limit(limit)
    memory = project.memory
    return {
        "worksets": [
            {
                **shape,
                "at": serving["at"],
                "task": serving["task"],
                "claims": [
                    {"id": claim.id, "text": claim.text, "retired": claim.retired, "reason": reason}
                    for id_, reason in serving["claims"].items()
                    if (claim := memory.get(id_))
                ],
            }
            for serving, shape in memory.usage.worksets(limit)
        ]
    }


def _scores(item: Item) -> str:
    if item["chance"] is None:
        return ""
    scores = ", ".join(f"{name} {score:.2f}" for name, score in item["scores"].items())
    return f"; chance {item['chance']:.{2 if item['chance'] < 0.01 else 0}%}" + f" ({scores})" * bool(scores)
