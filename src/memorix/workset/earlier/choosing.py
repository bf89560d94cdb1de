"""Decides which of the threads that were found are told, and in which order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.search.engine import Ranking
from memorix.core.terms import terms, word_terms, words
from memorix.knowledge.passages.index import Thread
from memorix.knowledge.passages.passage import Passage
from memorix.workset import tuning
from memorix.workset.earlier import Recollection
from memorix.workset.earlier.finding import Finder, Match
from memorix.workset.earlier.matching import Wanted, Whereabouts, weightiest
from memorix.workset.earlier.quotes import main_place, quotation
from memorix.workset.lines import Earlier, Reason
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.project import Project

_FILES_WITH_SYMBOLS = 3


def finder_for(project: Project, task: Task, ranking: Ranking) -> Finder:
    files = dict(ranking.files)
    likely = [path for path in [*files][:_FILES_WITH_SYMBOLS] if files[path] >= tuning.LEAST_START]
    symbols = {
        (path, name): chance for path in likely for name, chance in ranking.symbol_chances(path).items()
    }
    for (path, name), chance in [*symbols.items()]:  # a class is where its methods are
        if owner := name.rpartition(".")[0]:
            symbols[path, owner] = symbols.get((path, owner), 0) + chance / 3
    wanted = Wanted(project.passages.index, terms(task.text))
    return Finder(project, ranking.checkout, wanted, Whereabouts(files, symbols))


def finder_of_passage(project: Project, checkout: Checkout, passage: Passage) -> tuple[Finder, Thread | None]:
    """The passage's own subject stands for a task. It has a thread only if it is firm."""
    store = project.passages
    thread = next(store.index.threads([*store.numbered("id = ?", passage.id)]), None)
    wanted = Wanted(store.index, [*sorted(thread.settled), *sorted(thread.names)] if thread else ())
    return Finder(project, checkout, wanted, Whereabouts()), thread


def choose(project: Project, finder: Finder, task: Task, budget: int, topic: str = "") -> Recollection:
    is_asked = task.asks_what_was_said
    wider = Wanted(project.passages.index, terms(topic)) if topic else None

    def is_on_topic(match: Match) -> bool:
        """A long thread has some of any follow-up's words, so it needs some of the task's too."""
        if not (wider and match.signals["long"]):
            return True
        return wider.cosine(match.thread, wider.found_in_thread(match.thread)) >= tuning.COSINE_OF_TOPIC

    matches = [
        one
        for one in finder.matches()
        if (
            one.chance >= tuning.BAR_OF_PASSAGE + tuning.HIGHER_BAR_IF_LONG * one.signals["long"] ** 2
            and is_on_topic(one)
        )
        or (is_asked and finder.is_asked_for(one))
    ]
    widths = [int(share * budget) for share in tuning.QUOTE_WIDTHS]
    told = [*quoted(finder, matches, task, widths, tuning.SHARE_OF_BEST_PASSAGE)]
    passages = [(finder.passage(thread.number), chance) for _, thread, chance in told]
    places = ((main_place(finder, [passage]), chance) for passage, chance in passages[::-1])
    return Recollection(
        [line for line, *_ in told],
        {tied[1].path: chance for tied, chance in places if tied and tied[1].path in finder.checkout.files},
        frozenset(passage.commit for passage, _ in passages if passage.commit),
    )


def quoted(
    finder: Finder, matches: Sequence[Match], task: Task, widths: Sequence[int], share: float = 0
) -> Iterator[tuple[Earlier, Thread, float]]:
    """At most a line for each of the `widths`. A match needs this `share` of the first one's chance."""
    sources: set[str] = set()
    room, best = list(widths), 0.0
    for match in matches:
        if not room or match.chance < share * best:
            return
        if (
            match.thread.source in sources
            or is_in_context(finder, task, match.thread)
            or not finder.is_here(match.thread)
        ):
            continue
        chain = finder.with_amendments(match.thread)
        if len(chain) == 1 and len(room) > 1 and (older := finder.amended_by(match.thread)):
            chain.append(older)
        is_new = chain[0].source not in sources and not is_in_context(finder, task, chain[0])
        sources.update(thread.source for thread in chain)
        after = ""
        for thread in chain[: len(room)] if is_new else ():
            reason = _reason(finder, task, thread, match)
            if not (line := quotation(finder, finder.passage(thread.number), room[0], reason, after)):
                break
            yield line, thread, match.chance
            room, best, after = room[1:], best or match.chance, line.id


def is_in_context(finder: Finder, task: Task, thread: Thread | Passage) -> bool:
    """Whether it is of the conversation that asks, and no compaction has taken it away."""
    is_own = bool(task.conversation) and thread.source.endswith(f"#{task.conversation}")
    return is_own and thread.turn > finder.store.progress(thread.source).evicted


def _reason(finder: Finder, task: Task, thread: Thread, match: Match) -> Reason:
    if thread is not match.thread:
        return Reason(
            "memory", f"{'later' if thread.at > match.thread.at else 'earlier'} on the same subject"
        )
    spot = max(thread.places, key=finder.where.of, default=None)
    if spot and finder.where.symbols.get(spot, 0) >= tuning.LEAST_START_WITH_CLAIMS:
        return Reason("memory", f"about {spot[1]}")
    written = {term: word for word in words(task.text[:2000])[::-1] for term in word_terms(word)[-1:]}
    shared = [written.get(term, term) for term in weightiest(finder.wanted.found_in_thread(thread))]
    return Reason("memory", f"matches {', '.join(shared)}" if shared else "about the same code")
