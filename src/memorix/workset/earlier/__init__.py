"""Quotes the earlier conversations and commits that bear on a task, the last word on a subject first."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memorix.codegraph.search.engine import Ranking
from memorix.core.errors import MemorixError
from memorix.knowledge.passages.store import NAME
from memorix.workset.lines import Caution, Line
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.project import Project

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recollection:
    lines: Sequence[Line] = ()
    lifts: dict[str, float] = field(default_factory=dict)  # for the files that they are about
    commits: frozenset[str] = frozenset()  # that they quote


def recollect(project: Project, task: Task, ranking: Ranking, budget: int, topic: str = "") -> Recollection:
    """`topic` is the conversation's task, where this one only follows it up."""
    if not (task.subject and project.passages.exists()):
        return Recollection()
    from memorix.workset.earlier.choosing import choose, finder_for

    try:
        with project.passages.explained(), project.passages.reading():
            return choose(project, finder_for(project, task, ranking), task, budget, topic)
    except MemorixError as error:
        _log.info("No passage was quoted: %s", error)
        return Recollection(
            [
                Caution(
                    "incomplete",
                    f"Earlier conversations were not searched ({NAME}: {error.__cause__ or error}).",
                )
            ]
        )
