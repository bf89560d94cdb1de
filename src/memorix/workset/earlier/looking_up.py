"""Passages on request: those that a search finds, and the exchange around one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.search.engine import LANES
from memorix.core.errors import MemorixError
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.trust import could_do_harm
from memorix.knowledge.passages.forgetting import is_forgotten, require_passage
from memorix.knowledge.passages.index import TURNS_BEFORE
from memorix.knowledge.passages.keeping import may_quote
from memorix.knowledge.passages.passage import UNSETTLED, Kind, Passage
from memorix.workset import tuning
from memorix.workset.earlier.choosing import finder_for, finder_of_passage, quoted
from memorix.workset.earlier.quotes import change_of, origin_of, quotation, speaker_of
from memorix.workset.lines import Earlier, Reason
from memorix.workset.quoting import inert
from memorix.workset.quoting import quoted as in_quotes
from memorix.workset.starts import rank_code
from memorix.workset.task import read_task

if TYPE_CHECKING:
    from memorix.project import Project

_WIDTH = 500  # characters of each that a search lists
_MOST_LISTED = 5


class OpenedPassage(TypedDict):
    id: str
    kind: Kind
    date: str
    text: str  # as an agent reads it


@operation
def search_passages(project: Project, query: str, limit: int = 10) -> list[Earlier]:
    """What was settled about `query`, the last word first, and then other turns that have its words."""
    store, widths = project.passages, [_WIDTH] * min(checked_limit(limit), _MOST_LISTED)
    if not (query.strip() and store.exists()):
        return []
    task = read_task(query)
    ranking = rank_code(project, task, LANES)
    with store.explained(), store.reading():
        finder = finder_for(project, task, ranking)
        matches = [one for one in finder.matches() if finder.is_asked_for(one)]
        told = [*quoted(finder, matches, task, widths, tuning.SHARE_OF_BEST_PASSAGE**3)]
        lines, sources = [line for line, *_ in told], {thread.source for _, thread, _ in told}
        for passage in finder.with_all_words(2 * len(widths)):
            if len(lines) < len(widths) and passage.source not in sources:
                sources.add(passage.source)
                lines += filter(None, [quotation(finder, passage, _WIDTH, Reason("match", "has its words"))])
    return lines


@operation
def open_passage(project: Project, id: str, budget: int = tuning.DEFAULT_BUDGET) -> OpenedPassage:
    """The passage and the turns around it, as far as they fit the budget."""
    passage, store = require_passage(project, id), project.passages
    if is_forgotten(project, passage.source):
        raise MemorixError(
            f"[{passage.short_id}] was forgotten."
            f" `memorix conversations restore {passage.short_id}` brings it back."
        )
    if not (passage.commit or may_quote(project)):
        raise MemorixError("Conversations are switched off in this project.")
    checkout = project.checkout()
    with store.explained(), store.reading():
        turns = (
            [passage]
            if passage.commit
            else store.turns(passage.source, passage.turn - TURNS_BEFORE, passage.turn + TURNS_BEFORE)
        )
        finder, thread = finder_of_passage(project, checkout, passage)
        later = [finder.passage(one.number) for one in finder.with_amendments(thread)[:-1]] if thread else []
        change = change_of(finder, [one for one in turns if abs(one.turn - passage.turn) < 3])
    about = origin_of(passage) or f"a conversation with {passage.client.capitalize()}"
    notes = [inert(f"From {about}, {passage.date}"), inert(change)]
    notes += [f"a later one on this subject is [{one.short_id}], of {one.date}" for one in later[:1]]
    text = _within(budget, "; ".join(filter(None, notes)) + ".", turns, passage)
    return {"id": passage.id, "kind": passage.kind, "date": passage.date, "text": text}


def _within(budget: int, heading: str, turns: Sequence[Passage], passage: Passage) -> str:
    """Sentences are taken from the passage outwards. A proposal comes only with the reply to it."""

    def distance(spot: tuple[int, int]) -> float:
        turn, sentence = turns[spot[0]], turns[spot[0]].sentences[spot[1]]
        away = abs(turn.turn - passage.turn - 0.3) + spot[1] / 30
        return (
            away
            + 1.5 * (sentence.by == "agent")
            + (sentence.firmness == UNSETTLED)
            - 3 * max(0, sentence.firmness)
        )

    spots = [
        (at, n)
        for at, turn in enumerate(turns)
        for n, one in enumerate(turn.sentences)
        if not (turn.commit and could_do_harm(one.text))
    ]
    spots.sort(key=distance)
    low, high = 0, len(spots)
    while low < high:
        middle = (low + high + 1) // 2
        fits = count_tokens("\n".join([heading, *_rows(turns, set(spots[:middle]))])) <= budget
        low, high = (middle, high) if fits else (low, middle - 1)
    if not low:
        raise MemorixError(
            f"Nothing of [{passage.short_id}] fits a budget of {budget} tokens. Give a larger one."
        )
    return "\n".join([heading, *_rows(turns, set(spots[:low]))])


def _rows(turns: Sequence[Passage], shown: set[tuple[int, int]]) -> Iterator[str]:
    for at, turn in enumerate(turns):
        speeches: dict[str, str] = {}
        for n, sentence in enumerate(turn.sentences):
            by = speaker_of(turn, sentence)
            is_unanswered = (
                sentence.firmness == UNSETTLED and at + 1 < len(turns) and (at + 1, 0) not in shown
            )
            if (at, n) in shown and not is_unanswered:
                speeches[by] = f"{speeches.get(by, '')} {sentence.text}"
            elif not speeches.get(by, "…").endswith("…"):
                speeches[by] += " …"
        if speeches:
            said = (f"{by}: " * bool(by) + in_quotes(inert(text)) for by, text in speeches.items())
            yield f"[{turn.short_id}] {' '.join(said)}"
