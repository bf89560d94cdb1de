"""The at most two pages that a Workset names for a task."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.workspace.folder import Workspace
from memorix.workset import tuning
from memorix.workset.lines import NamedPage, Reason
from memorix.workset.quoting import inert
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.knowledge.workspace.pages.page import PageCard

_WHOLE_PROJECT = ("decisions", "risks", "general")


class _Sign(NamedTuple):
    """That a page fits the task."""

    weight: float
    text: str


def choose_pages(
    workspace: Workspace | None, task: Task, paths: Sequence[str], claims: Sequence[str]
) -> list[NamedPage]:
    """`paths` are the Workset's starting files, best first, and `claims` the ids of those that it shows."""
    if not workspace:
        return []
    from memorix.knowledge.workspace.pages.page import cards

    asked, shown = set(terms(task.title)), set(claims)
    # A page about the whole project fits every task, so it is news to none.
    offered = (card for card in cards(workspace) if card.is_offered and card.about not in _WHOLE_PROJECT)
    signs = [(card, [*_signs(card, asked, paths[: tuning.STARTS_WITH_PAGES], shown)]) for card in offered]
    chosen: list[NamedPage] = []
    for card, own in sorted(signs, key=lambda pair: -_score(pair[1])):
        if len(chosen) == tuning.MOST_PAGES or _score(own) < tuning.BAR_OF_PAGE:
            break
        if not card.about or len(set(card.claims) - shown) >= tuning.LEAST_NEWS_OF_PAGE:
            title, path = inert(card.title, 80), workspace.shown(card.name)
            reason = Reason("match", one_line(max(own).text))
            chosen.append(NamedPage(card.id, title, path, workspace.versioned, reason=reason))
            shown.update(card.claims)
    return chosen


def _score(signs: Sequence[_Sign]) -> float:
    return sum(sign.weight for sign in signs)


def _signs(card: "PageCard", asked: set[str], paths: Sequence[str], shown: set[str]) -> Iterator[_Sign]:
    if not card.about.startswith("code:"):
        yield from _signs_in_words(card, asked)
    is_about_a_folder = card.about.endswith("/")
    for rank, path in enumerate(paths):
        # Most compiled pages cite code that they are not about.
        is_within = not card.about or (is_about_a_folder and f"code:{path}".startswith(card.about))
        if card.about == f"code:{path}" or (is_within and path in card.paths):
            yield _Sign(tuning.PAGE_ABOUT_START - rank - is_about_a_folder / 2, f"about {path}")
    if held := len(shown.intersection(card.claims)):
        yield _Sign(min(held, 2) * tuning.PAGE_HOLDS_CLAIM, "it has more on what is known")


def _signs_in_words(card: "PageCard", asked: set[str]) -> Iterator[_Sign]:
    title = set(terms(card.title))
    shared = title & asked
    tags = [tag for tag in card.tags if (own := set(terms(tag))) and own <= asked and not card.about]
    if shared and (shared == title or (len(shared) > 1 and len(shared) * 2 >= len(title))):
        yield _Sign(tuning.PAGE_NAMED, "the task names its subject")
    elif tags and len(shared.union(*map(terms, tags))) > 1:
        yield _Sign(tuning.PAGE_TAGGED, f"tagged {tags[0]}")
