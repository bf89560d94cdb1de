"""Worksets for people: why one is what it is, and which were served."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from memorix.capture.conversations.checkpointing import checkpoint_meant
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.text import counted, one_line
from memorix.knowledge.claims.activity import Shape
from memorix.workset.context import DEFAULT_BUDGET, assemble
from memorix.workset.explanation import Explainer, Item, Missed, SectionCost, checkpoint_section
from memorix.workset.pipeline import Working
from memorix.workset.render import Workset
from memorix.workset.resuming import go_on

if TYPE_CHECKING:
    from memorix.project import Project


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
