"""The at most two pages that a Workset names for a task."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.workspace.folder import Workspace
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.knowledge.workspace.pages.page import PageCard

_MOST = 2
_STARTS_USED = 2  # further down, a file is too often the wrong one
_WORTH_OPENING = 2  # statements that the Workset doesn't already show
_WHOLE_PROJECT = ("decisions", "risks", "general")


class NamedPage(NamedTuple):
    id: str
    title: str
    path: str
    reason: str
    from_repository: bool


def choose_pages(
    workspace: Workspace, task: Task, paths: Sequence[str], claims: Sequence[str]
) -> list[NamedPage]:
    """`paths` are the Workset's starting files, best first, and `claims` the ids of those that it shows."""
    from memorix.knowledge.workspace.pages.page import cards

    asked, shown = set(terms(task.title)), set(claims)
    fitting = [
        (fit, card)
        for card in cards(workspace)
        if card.is_offered and (fit := _fit(card, asked, paths[:_STARTS_USED], shown))
    ]
    chosen: list[NamedPage] = []
    for (_, reason), card in sorted(fitting, key=lambda pair: -pair[0][0]):
        if len(chosen) < _MOST and (not card.about or len(set(card.claims) - shown) >= _WORTH_OPENING):
            path = workspace.shown(card.name)
            chosen.append(NamedPage(card.id, card.title, path, one_line(reason), workspace.versioned))
            shown.update(card.claims)
    return chosen


def _fit(
    card: "PageCard", asked: set[str], paths: Sequence[str], shown: set[str]
) -> tuple[float, str] | None:
    if card.about in _WHOLE_PROJECT:  # they fit every task, so they are news to none
        return None
    signs = []
    if not card.about.startswith("code:"):
        title = set(terms(card.title))
        shared = title & asked
        tags = [tag for tag in card.tags if (own := set(terms(tag))) and own <= asked and not card.about]
        if shared and (shared == title or (len(shared) > 1 and len(shared) * 2 >= len(title))):
            signs.append((3.0, "the task names its subject"))
        elif len(shared.union(*map(terms, tags))) > 1 and tags:
            signs.append((2.0, f"tagged {tags[0]}"))
    for rank, path in enumerate(paths):
        # Most compiled pages cite code that they are not about.
        is_home = card.about == f"code:{path}" or (
            card.about.endswith("/") and f"code:{path}".startswith(card.about) and path in card.paths
        )
        if is_home or (not card.about and path in card.paths):
            signs.append((2.5 - rank - card.about.endswith("/") / 2, f"about {path}"))
    if held := len(shown.intersection(card.claims)):
        signs.append((min(held, 2) * 0.75, "it has more on what is known"))
    score = sum(weight for weight, _ in signs)
    return (score, max(signs)[1]) if score >= 1.5 else None
