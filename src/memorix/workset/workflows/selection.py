"""The at most two workflows that a task calls for."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from memorix.core.terms import terms
from memorix.knowledge.workspace.workflows.library import WorkflowCard
from memorix.workset.intents import kind_of_term, strict_kinds
from memorix.workset.task import Task

MOST = 2
_SLACK = 2  # other words among a trigger's own
_FILLER = frozenset(terms("workflow process procedure checklist playbook runbook guide steps new"))
_NAMED, _TRIGGERED, _BY_LENS, _FALLBACK = 3, 2, 1, 0


class Choice(NamedTuple):
    card: WorkflowCard
    reason: str


def select(cards: Sequence[WorkflowCard], task: Task, lens: str) -> list[Choice]:
    """Best first: named in the task, then by the longest trigger, then by lens."""
    matcher = _Matcher(task, lens)
    scored = [(found[0], Choice(card, found[1])) for card in cards if (found := matcher.match(card))]
    scored.sort(key=lambda item: item[0], reverse=True)
    return [choice for score, choice in scored if score[0] != _FALLBACK or score == scored[0][0]][:MOST]


class _Matcher:
    def __init__(self, task: Task, lens: str) -> None:
        self._title = task.text.partition("\n")[0].lower()
        self._intent = task.intent
        self._lens = lens
        self._known: dict[str, bool] = {}

    @cached_property
    def _clauses(self) -> list[list[str]]:
        return [] if self._intent.is_question else [terms(clause) for clause in self._intent.clauses]

    def match(self, card: WorkflowCard) -> tuple[tuple[int, int], str] | None:
        name = card.id.lower().removeprefix("workflow:")
        if name in self._title:
            own = re.escape(name)
            verb = r"\b(?:run|use|follow|start) (?:the |our )?"
            calls = rf"(?:^|{verb})/{own}(?![\w/.-])|{verb}{own} workflow\b"
            if any(re.search(calls, clause) for clause in self._intent.clauses):
                return (_NAMED, 0), "named in the task"
        if hits := [trigger for trigger in card.triggers if self._says(terms(trigger))]:
            trigger = max(hits, key=len)
            return (_TRIGGERED, len(terms(trigger))), f'matches its trigger "{trigger}"'
        if lens := next((lens for lens in card.lenses if self._is(lens)), None):
            return (_FALLBACK if lens == "general" else _BY_LENS, 0), f"a {lens} task"
        if not (card.triggers or card.lenses):
            for label in (card.title, name):
                wanted = [term for term in terms(label) if term not in _FILLER]
                if self._says(wanted, lead=len(wanted) == 1):
                    return (_TRIGGERED if len(wanted) > 1 else _BY_LENS, len(wanted)), "matches its name"
        return None

    def _is(self, kind: str) -> bool:
        if kind not in self._known:
            if kind in strict_kinds():
                self._known[kind] = self._intent.is_(kind)
            else:
                self._known[kind] = kind == self._lens and not any(map(self._is, strict_kinds()))
        return self._known[kind]

    def _says(self, wanted: list[str], lead: bool = False) -> bool:
        """Whether one clause of the request has these terms close together; with `lead`, at its start."""
        kinds = {kind_of_term().get(term) for term in wanted}
        if len(kinds) == 1 and (kind := next(iter(kinds))):
            # "Release" alone means a release, in whatever words, and never "release the lock".
            return self._is(kind)
        in_any_order = all(self._is(kind) for kind in kinds if kind)
        for clause in self._clauses if wanted else ():
            for at in range(1 if lead else len(clause)):
                window = clause[at : at + len(wanted) + (0 if lead else _SLACK)]
                rest = iter(window)
                if set(wanted) <= set(window) and (in_any_order or all(term in rest for term in wanted)):
                    return True
        return False
