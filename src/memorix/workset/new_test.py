"""For "add a test for it": the test file, the test to put it beside, and the notes on testing there."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.outline import Symbol
from memorix.codegraph.roles import role_of
from memorix.codegraph.search.engine import Ranking
from memorix.core.terms import terms
from memorix.knowledge.claims.ageing import is_rule
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.store.faults import LedgerError
from memorix.workset import tuning
from memorix.workset.lines import Line, Reason, Start
from memorix.workset.recall.derived import DerivedClaims
from memorix.workset.recall.phrasing import Phraser
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_SOURCES = 3
_MOST_READ = 20  # claims, for each place
_INLINE_TESTS = b"#[cfg(test)]\nmod "
# Such a test is a call and no definition, so an outline lacks it.
_CALLED_TEST = rb"""(?m)^[ \t]*(?:it|test|specify)(?:\.\w+)*[ (]+(["'`])(.{1,200}?)\1"""


def place_of_test(project: Project, ranking: Ranking, task: Task, lanes: Collection[str]) -> Start | None:
    """For the code that was edited last, or else that of the conversation's task. There may be neither."""
    checkout, background = ranking.checkout, task.background
    is_source = partial(_is, checkout, "source")
    changed = [path for path in checkout.changed if path in background.files or not background.files]
    edited = [*filter(is_source, background.edited() or changed)][:_MOST_SOURCES]
    if not (edited or background.task):
        return None
    names = [name for path in edited for name in _edited_in(checkout, path, task)]
    text = "\n".join([" ".join([*(f"`{name}`" for name in names), task.text]), background.task])
    ranking = project.code_search.rank(checkout, text, lanes)
    sources = edited or [one.path for one in ranking.files if is_source(one.path)][:1]
    if not sources:
        return None
    names = names or [symbol.name for symbol in ranking.symbols(sources[0])[:1]]
    covering = ranking.tests({path: 0.5**at for at, path in enumerate(sources)})
    since = background.files.get(sources[0], {}).get("edited", 0)
    in_hand = [path for path in background.edited() if _is(checkout, "test", path)]
    in_hand = [path for path in in_hand if path in covering or background.files[path]["edited"] >= since]
    inline = [path for path in sources[:1] if _INLINE_TESTS in (checkout.source(path) or b"")]
    tests = [*dict.fromkeys([*in_hand, *inline, *covering])]
    found = [(path, *_nearest_test(checkout, path, names, text)) for path in tests]
    if not found:
        return None
    # A file that uses the code beats a likelier one that doesn't.
    path, test, uses = next((one for one in found if one[2] or one[0] in (*in_hand, *inline)), found[0])
    said = f"tests {uses or sources[0].rpartition('/')[2]}"
    reason = Reason("named", f"{said}; put the new test beside this one" if test else said)
    chance = 1 if uses or path in (*in_hand, *inline) else 1 / len(found)
    return Start(path, chance, (test,) if test else (), reason=reason, asked=f"a test of {names}")


def _is(checkout: Checkout, role: str, path: str) -> bool:
    return path in checkout.files and role_of(path, checkout.files) == role


def _edited_in(checkout: Checkout, path: str, task: Task) -> list[str]:
    line = task.background.files.get(path, {}).get("line", 0)
    around = [one for one in checkout.symbols(path) if one.line <= line <= one.last_line]
    return [max(around, key=lambda one: (one.kind != "class", one.line)).name] if around else []


def _nearest_test(
    checkout: Checkout, path: str, names: Sequence[str], text: str
) -> tuple[Symbol | None, str]:
    """The test that uses one of these names, with that name, and among those the one most like the task."""
    source, wanted = checkout.source(path) or b"", Task(text).subject
    tests = {test: source[test.start : test.end].decode(errors="replace") for test in _tests(checkout, path)}
    words = {test: wanted.intersection(terms(body)) for test, body in tests.items()}
    rarity = {term: 1 / sum(term in own for own in words.values()) for term in set().union(*words.values())}

    def used(test: Symbol) -> str:
        own = (name for name in names if re.search(rf"\b{re.escape(name.rpartition('.')[2])}\b", tests[test]))
        return next(own, "")

    def likeness(test: Symbol) -> tuple[bool, float, int]:
        named = wanted.intersection(terms(test.name))
        shared = sum(rarity[term] ** 0.5 * (1 + 2 * (term in named)) for term in sorted(words[test]))
        return bool(used(test)), shared / (len(tests[test]) + 1000) ** 0.25, test.line

    best = max(tests, key=likeness, default=None)
    return (best, used(best)) if best and (used(best) or words[best]) else (None, "")


def _tests(checkout: Checkout, path: str) -> list[Symbol]:
    source, found = checkout.source(path) or b"", []
    calls = [*re.finditer(_CALLED_TEST, source)]
    for call, end in zip(calls, [*(one.start() for one in calls[1:]), len(source)], strict=False):
        line = source.count(b"\n", 0, call.start()) + 1
        found.append(Symbol(call[2].decode(errors="replace"), "function", line, call.start(), end))
    first = source.find(_INLINE_TESTS)
    defined = [
        one for one in checkout.symbols(path) if one.kind in ("function", "method") and one.start > first
    ]
    named = [one for one in defined if re.match(r"(?i)test", one.name.rpartition(".")[2])]
    return found or named or defined


def notes_on_testing(
    memory: Memory, checkout: Checkout, task: Task, test: str, told: Collection[str]
) -> list[Line]:
    """They share no word with the task but "test", which is too common to recall anything."""
    derived, reason = DerivedClaims(task.agent, checkout), Reason("memory", "about testing there")
    try:
        claims = {one.id: one for one in _about_testing(memory, test) if one.id not in told}
    except LedgerError:  # recall has said so
        return []
    claims_here = memory.of_this_worktree([one for one in claims.values() if one.servable(memory.now())])
    fit = (one for one in claims_here if derived.may_tell(one) and not derived.is_loaded(one))
    phraser, room = Phraser(memory, checkout, {}), max(0, tuning.MOST_KNOWN - len(told))
    return [phraser.caution(one, reason) or phraser.known(one, reason) for one in islice(fit, room)]


def _about_testing(memory: Memory, test: str) -> Iterator[Claim]:
    """Those on the file, those on its folders, and then the rules on all tests."""
    path, word = PurePosixPath(test), terms("test")[0]
    for place in (path, *path.parents[:-1], *(folder / "conftest.py" for folder in path.parents)):
        is_for_tests = bool(re.search(r"(?i)test|spec", place.name))
        for claim in memory.anchored(str(place), _MOST_READ):
            is_on_all = any(one.path == str(place) and not (one.found or one.symbol) for one in claim.anchors)
            if not claim.derived and (word in memory.terms(claim) or (is_for_tests and is_on_all)):
                yield claim
    for claim in (hit.claim for hit in memory.matching({word: 1}, _MOST_READ)):
        if not claim.derived and is_rule(claim) and all(one.found for one in claim.anchors):
            yield claim
