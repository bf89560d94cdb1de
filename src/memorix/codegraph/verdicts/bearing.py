"""Whether the edits to some code bear on what a claim states.

The likelier an edit is to change what code does, the less of the claim its step must have for it to count.
"""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from memorix.codegraph.verdicts.edits import Edit, compare, only_swap
from memorix.codegraph.verdicts.focus import RESTS, Focus, Key
from memorix.codegraph.verdicts.reading import Reading, Value
from memorix.codegraph.verdicts.refactorings import Draft, undo_refactorings
from memorix.codegraph.verdicts.steps import SWITCHES, Step, is_literal, is_prose, is_word

_ORDER = (
    r"before|after\w*|first|last|then|order|earl\w+|later|prior|wins?|overrid\w+|preced\w+|priority|until"
)
_CLOSED = r"only|just|exactly|sole(?:ly)?|nothing else|no other|anything but|except"
_ABSOLUTE = r"always|never|every|all|any\w*|whatever|regardless|unconditional\w*|only|no way|even"
_DENIES = r"not|no|never|\w+n['’]t|without|cannot|nothing|neither|ignor\w+|only|un\w+ed|bare|plain"
_OUTPUT = r"log\w*|print\w*|warn\w*|stderr|stdout|silent\w*|quiet\w*"
_WORDING = r"messages?|says?|text|wording|mentions?|hint|tells?"
_SIGNATURE = r"takes|arguments?|parameters?|params?|signature|positional|keyword"
_ARITHMETIC = frozenset(("*", "/", "+", "-", "<<"))
_TOUCHES = 0.2  # the share from which a step's changed switch, pattern or stated value counts
_LEANS = 0.3  # and a step that is removed or reversed
_RESTS_FIRMLY = 0.9  # and, by its own words, one that is rewritten with all its values and the claim's words
_LEAST_KNOWN = 1.5  # the worth of what the code must have of a claim, for us to tell what that rests on
_WELL_KNOWN = 0.4  # the part of its words; with less, it may rest on steps that have none of them


class CommitsWork(NamedTuple):
    """The keys of steps."""

    written: Collection[tuple[str, ...]]
    removed: Collection[tuple[str, ...]]


class Scope(NamedTuple):
    """How a claim relates to the code that is compared."""

    is_subject: bool  # it is about this code, and doesn't only lean on it
    is_flagged: bool  # any real edit counts, unless we can tell what the claim rests on
    is_code: bool = True
    leads: Collection[str] = ()
    known: Collection[Key] = ()  # what of it other code accounts for
    work: CommitsWork | None = None  # if it describes a commit


class Bearing(NamedTuple):
    edit: Edit
    swap: tuple[str, str] | None = None  # a value that the claim states, and the one in its place

    @property
    def contradicts(self) -> bool:
        return self.swap is not None


class Weighing:
    def __init__(self, reading: Reading, old: Draft, new: Draft, scope: Scope) -> None:
        self._reading, self._old, self._new, self._scope = reading, old, new, scope
        self._written = {step for step in old.steps if scope.work and step.key in scope.work.written}
        if scope.is_code:
            undo_refactorings(old, new, reading.names)
        self._focus = Focus(reading, old.steps, scope.leads)
        self._found = {*self._focus.found, *scope.known}
        self.edits, self._former = compare(old.steps, new.steps)

    @cached_property
    def can_tell(self) -> bool:
        """Whether enough of the claim was found in the code to say what it rests on."""
        body = (step for step in self._old.steps if step.parent or not step.function)
        keys = {*self._scope.known, *(key for step in body for key in self._focus.keys_of(step))}
        return bool(self._scope.work) or sum(map(self._reading.worth, keys)) >= _LEAST_KNOWN

    @property
    def standing(self) -> list[Value]:
        still = {value for step in self._new.steps for value in self._reading.stated(step.tokens)}
        return [
            one for one in self._reading.values if one.is_sure and one in still and one in self._focus.found
        ]

    def bearing(self) -> Bearing | None:
        """The edit that speaks most against the claim."""
        found = [Bearing(edit, self._swap(edit)) for edit in self.edits if self._bears(edit)]
        gravest = max(found, key=lambda one: (one.contradicts, self._share(one.edit)), default=None)
        return gravest or self._signature()

    def _bears(self, edit: Edit) -> bool:
        if edit.is_respelled or (edit.is_symmetric and not self._reading.says(_ORDER)):
            return False
        if edit.idioms and not self._reading.matched(edit.idioms) and self.can_tell:
            return False
        if work := self._scope.work:
            is_back = edit.new is not None and bool(edit.gained) and edit.new.key in work.removed
            return (
                is_back
                or (edit.old in self._written and bool(edit.lost or edit.gained))
                or self._contradicts(edit)
            )
        if self._scope.is_flagged and not self.can_tell:
            return True
        if edit.is_reguarded:
            return self._share(edit) >= RESTS and not self._is_optional(edit.new)
        if edit.is_moved:
            return self._bears_as_move(edit)
        if self._lost_values(edit) and (self._share(edit) >= _TOUCHES or self._is_narrow):
            return True
        if edit.is_of_pattern and self._is_touched(edit):
            return True
        if edit.is_widened and not self._reading.says(f"{_CLOSED}|{_ABSOLUTE}|unless|otherwise"):
            return self._brings_news(edit)
        if edit.is_of_values or edit.is_reworded or (not self._scope.is_code and (edit.lost or edit.gained)):
            return self._bears_as_value(edit)
        if edit.old is None:
            return self._bears_as_new(edit)
        if self._new.options.intersection(edit.gained) and not edit.lost:
            return self._brings_news(edit) or (
                self._share(edit) >= RESTS and edit.is_drastic and self._reading.says(_ABSOLUTE)
            )
        if edit.is_drastic and not (edit.old.is_log and not self._reading.says(_OUTPUT)):
            return self._share(edit) >= (RESTS if self._scope.leads else _LEANS) or self._brings_news(edit)
        if self._scope.leads or not self._is_plain(edit):
            return self._share(edit) >= RESTS or self._brings_news(edit)
        return self._focus.own_share(edit.old) >= _RESTS_FIRMLY

    def _is_plain(self, edit: Edit) -> bool:
        """Whether a step that is no condition was rewritten with all its values and the claim's words."""
        if not (edit.old and edit.new and (edit.lost or edit.gained)) or edit.old.is_condition:
            return False
        is_lost = _values(edit.lost) or not self._reading.words.isdisjoint(edit.lost)
        return not is_lost and self._focus.keys(edit.old.tokens) == self._focus.keys(edit.new.tokens)

    @property
    def _is_narrow(self) -> bool:
        return not (self._focus.is_wide or self._scope.leads)

    def _share(self, edit: Edit) -> float:
        """Of its step or, for a new one, of the step that it is under."""
        step = edit.old or self._above(edit.new)
        return self._focus.shares[step] if step and (edit.old or not step.function) else 0.0

    def _above(self, new: Step | None) -> Step | None:
        return self._former.get(new.parent) if new and new.parent else None

    def _is_touched(self, edit: Edit) -> bool:
        if not (self._scope.is_subject and self._is_narrow):
            return self._share(edit) >= (RESTS if self._scope.leads else _LEANS)
        return self._share(edit) >= _TOUCHES or self._reading.coverage(self._found) < _WELL_KNOWN

    def _lost_values(self, edit: Edit) -> set[Key]:
        """The values and whole strings of the claim that the edit took away."""
        if not edit.old:
            return set()
        stated, matched = self._reading.stated, self._reading.matched
        lost, gained = (matched(filter(is_literal, tokens)) for tokens in (edit.lost, edit.gained))
        strings = (key for key in lost - gained if key[0] == "=")
        return {*strings, *stated(edit.old.tokens) - stated(edit.new.tokens if edit.new else ())}

    def _news(self, tokens: Sequence[str]) -> bool:
        """Whether they have something of the claim that the code lacked. It may have said so."""
        keys = self._focus.keys([text for text in tokens if not (is_prose(text) and self._scope.is_code)])
        return any(self._reading.worth(key) >= 1 for key in keys - self._found) and self._reading.says(
            _DENIES
        )

    def _brings_news(self, edit: Edit) -> bool:
        is_near = self._scope.is_subject or self._is_narrow or self._share(edit) >= RESTS
        return is_near and self._news(edit.gained)

    def _is_optional(self, step: Step | None) -> bool:
        """Whether it uses a new parameter, or runs only if that is given."""
        around = (step, *step.ancestors) if step else ()
        return any(self._new.options.intersection(one.tokens) for one in around) and not self._reading.says(
            _ABSOLUTE
        )

    def _bears_as_move(self, edit: Edit) -> bool:
        """The order of two steps counts if the claim rests on both, or tells of an order and rests on one."""
        olds, news = self._old.steps, [self._former.get(step) for step in self._new.steps]
        assert edit.old
        passed = set(olds[: olds.index(edit.old)]) ^ set(news[: news.index(edit.old)])
        rests = [self._share(edit) >= RESTS, not passed.isdisjoint(set(self._focus.rested_on) & set(news))]
        if self._reading.says(_ORDER):
            return any(rests)
        return all(rests) and self._scope.is_code and not self._scope.leads

    def _bears_as_value(self, edit: Edit) -> bool:
        focus, step = self._focus, edit.old or edit.new
        assert step
        named = focus.weight(focus.keys(edit.lost) ^ focus.keys(edit.gained)) >= 0.5
        if edit.is_message and self._scope.is_code:
            return named and self._share(edit) >= RESTS and self._reading.says(_WORDING)
        if edit.lost and edit.gained and not SWITCHES.isdisjoint((*edit.lost, *edit.gained)):
            is_meant = self._is_touched(edit) or (
                not self._scope.leads and self._reading.is_named(step.target)
            )
            return is_meant and self._is_best(step)
        if self._brings_news(edit):
            return True
        if not self._scope.is_code and self._reading.names & {*edit.gained} and self._reading.says(_DENIES):
            return self._share(edit) > 0  # it may have said that this is not on the list
        if self._share(edit) < RESTS:
            return False
        if named:
            return True
        if not (edit.lost and edit.gained):
            return self._bears_as_item(edit)
        if self._has_loose_number and any(map(str.isdigit, "".join(edit.lost))):
            return True
        return not self._can_do_without(step, edit.lost)

    @cached_property
    def _has_loose_number(self) -> bool:
        """A number that was found nowhere may be worked out from any that the claim's words point to."""
        return any(one.is_number and one.is_sure and one not in self._found for one in self._reading.values)

    def _can_do_without(self, step: Step, values: Sequence[str]) -> bool:
        """Of values that the claim doesn't state. It may describe a string in other words."""
        if not all(text[0].isdigit() for text in values):
            is_its_own = bool(self._reading.stated(step.tokens))
            return is_its_own or not self._is_best(step) or not (self._scope.is_subject or self._scope.leads)
        if any(isinstance(key, Value) and key.is_number for key in self._found):
            return True
        is_compared = not {"<", ">", "<=", ">=", "==", "!="}.isdisjoint(step.tokens)
        is_meant = is_compared or self._focus.score(step) >= _LEAST_KNOWN
        return not (is_meant and self._scope.is_subject and self._is_best(step))

    def _is_best(self, step: Step) -> bool:
        """Of settings that match alike, as those with one prefix do, only the best is meant."""
        focus, keys = self._focus, self._focus.keys_of(step)
        rivals = (other for other in focus.rested_on if other.parent is step.parent and other.target)
        return not step.target or not any(keys < focus.keys_of(other) for other in rivals)

    def _bears_as_item(self, edit: Edit) -> bool:
        """A list gained or lost an item that the claim doesn't name. Does it give the list as complete?"""
        if edit.old and edit.new:
            tokens = edit.old.value if edit.old.target else edit.old.tokens
        else:
            above = edit.old.parent if edit.old else self._above(edit.new)
            tokens = [text for step in self._focus.children[above] for text in step.tokens]
        items = [text for text in tokens if is_literal(text) or (is_word(text) and not self._scope.is_code)]
        named = sum(bool(self._focus.keys([item])) for item in items)
        if not named:
            return self._has_loose_number or (bool(edit.lost) and self._is_best(edit.old or Step([], 0, 0)))
        return named >= 0.5 * len(items) if self._reading.says(_CLOSED) else named >= max(2, 0.8 * len(items))

    def _bears_as_new(self, edit: Edit) -> bool:
        step = edit.new
        assert step
        if all(one.is_log for one in self._new.body(step) or [step]) and not self._reading.says(_OUTPUT):
            return False
        if self._brings_news(edit):
            return True
        if self._is_optional(step):
            return False
        if self._scope.leads:
            return step.target in self._scope.leads or (
                self._share(edit) >= RESTS and self._reading.says(_CLOSED)
            )
        added = [one for one in (step, *step.ancestors) if one not in self._former]
        if any(one.function for one in added):
            return False  # a new function does nothing until something calls it
        if (above := self._above(step)) and above.function and self._is_empty(above):
            return self._focus.shares[above] >= RESTS  # it did nothing
        later = self._rested_on_after(step)
        if step.is_failure:
            is_meant = self._reading.says(_ABSOLUTE) or self._focus.own_share(added[-1]) >= RESTS
            return is_meant and (bool(later) or self._share(edit) >= RESTS)
        if step.is_exit:
            return bool(later) or self._share(edit) >= RESTS
        is_another_case = added[-1].tokens[:1] in (["case"], ["when"], ["elif"], ["elsif"])
        if step.target and not is_another_case and any(step.target in other.tokens for other in later):
            return True
        if self._focus.own_share(added[-1]) >= 0.75:
            return True
        return self._share(edit) >= RESTS and len(self._focus.children[self._above(step)]) <= 3

    def _is_empty(self, function: Step) -> bool:
        return all(
            one.start <= function.start or one.key == ("pass",) for one in self._focus.children[function]
        )

    def _rested_on_after(self, step: Step) -> list[Step]:
        """What the claim rests on after a new step, in the same function and branch."""
        loop = next((above for above in step.ancestors if above.is_loop), None)
        if loop in self._former and step.is_exit and "continue" not in step.tokens:  # no later round runs
            return [old for old in self._focus.children[self._former[loop]] if old in self._focus.rested_on]
        kept = next((above for above in step.ancestors if above in self._former), None)
        around = (
            kept
            if kept and kept.is_condition and step.parent is not kept
            else next((one for one in step.ancestors if one.function), None)
        )
        following = self._new.steps[self._new.steps.index(step) + 1 :]
        olds = (self._former.get(one) for one in following if around is None or around in one.ancestors)
        return [old for old in olds if old and self._focus.shares[old] >= RESTS]

    def _swap(self, edit: Edit) -> tuple[str, str] | None:
        if self._contradicts(edit):
            return _values(edit.lost)[0], _values(edit.gained)[0]
        # Code that was also wrapped anew has steps that don't pair up, so its numbers are taken together.
        swap = only_swap(self._old.steps, self._new.steps)
        if not swap or swap[0] not in edit.lost or self._reading.stated(swap[1:]):
            return None
        stated = self._reading.stated(swap[:1])
        return swap if any(one.is_sure and one not in self._scope.known for one in stated) else None

    def _contradicts(self, edit: Edit) -> bool:
        """Only where one value took the place of another that the claim surely states."""
        before, after = _values(edit.lost), _values(edit.gained)
        if not (edit.old and edit.new and before and len(before) == len(after) <= 2):
            return False
        if any(map(is_prose, before)) or not _ARITHMETIC.isdisjoint(edit.gained):
            return False
        if self._is_named_with(edit, before, after):
            return True
        stated, shares = self._reading.stated, self._focus.shares
        is_its_setting = self._reading.is_named(edit.old.target)
        lost = {
            value
            for value in self._lost_values(edit)
            if isinstance(value, Value) and (value.is_sure or is_its_setting)
        }
        rested = (step for step, was in self._former.items() if shares[was] >= shares[edit.old])
        kept = {value for step in rested for value in stated(step.tokens)}
        kept |= {value for value in lost if value in self._scope.known and not self._scope.leads}
        is_foreseen = stated(edit.new.tokens) - stated(edit.old.tokens)
        return self._share(edit) >= RESTS and bool(lost - kept) and not is_foreseen

    def _is_named_with(self, edit: Edit, before: Sequence[str], after: Sequence[str]) -> bool:
        """Whether the claim gives a setting's name and then its old value, as in "the mode is lazy"."""
        tokens = edit.old.tokens if edit.old else []
        names = (
            tokens[at - 2]
            for at, text in enumerate(tokens)
            if at > 1 and text == before[0] and tokens[at - 1] in "=:"
        )
        old, new = (re.escape(side[0].removeprefix('"')) for side in (before, after))
        says = self._reading.says
        return (
            bool(old)
            and not says(new)
            and any(says(rf"{re.escape(name)}`? ?(?:is|=|:) ?\W?{old}") for name in names)
        )

    def _signature(self) -> Bearing | None:
        """Parameters, types and modifiers count where the claim names them."""
        reading = self._reading
        for new, old in self._former.items() if not self._scope.work else ():
            if (old.parameters, old.types) == (new.parameters, new.types):
                continue
            lost = {*old.parameters, *old.types} - {*new.parameters, *new.types, *new.tokens}
            gained = [name for name in new.parameters if name not in old.parameters]
            is_named = any(
                name in reading.names or (name in reading.words and _is_telling(name, old)) for name in lost
            )
            is_counted = (
                old.parameters != new.parameters
                and reading.says(_SIGNATURE)
                and reading.says(f"{_CLOSED}|no")
            )
            is_meant = not self._focus.is_wide or self._focus.shares[old] >= RESTS
            is_blind = self._scope.is_flagged and not self.can_tell
            if is_blind or (is_meant and (is_named or is_counted or self._news(gained))):
                return Bearing(Edit(old, new))
        return None


def _values(tokens: Sequence[str]) -> list[str]:
    return [text for text in tokens if is_literal(text) or text in SWITCHES]


def _is_telling(word: str, step: Step) -> bool:
    """Whether a plain word of a claim, which a signature has lost, is likely to have meant that."""
    return len(word) > 2 and (
        word in step.parameters or not re.fullmatch("let|var|val|def|function|final", word)
    )
