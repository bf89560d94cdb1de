"""Two versions of some steps, as the edits between them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from memorix.codegraph.verdicts.reading import amounts, forms_in
from memorix.codegraph.verdicts.steps import SWITCHES, Step, is_literal, is_prose, is_string, is_word

_BRACKETS = frozenset("()[]")
_ALIKE = 0.45  # from here on, one step is taken for the other, edited
_MOST_PAIRED = 2500  # pairs of steps
_TURNS = frozenset(("not", "==", "!=", "and", "or", "<", ">", "<=", ">="))
_UNIT = re.compile(r"\*|<<|Millisecond|Second|Minute|Hour")
_TELLS = re.compile(
    r"(?i)raise|throw|panic|bail|err|exception|msg|message|help|usage|warn|log|print|echo|assert|valid|expect"
)
_SENTENCE = re.compile(r'"(?!(?i:select|insert|update|delete|create|alter) )[A-Za-z][A-Za-z .,!?\']*')
# How a language spells a loop, a lambda, a declaration or a conversion.
_IDIOMS = frozenset(
    """( ) [ ] . :: = => -> _ for of in forEach each range iter keys new lambda function
    from into to_owned to_string toString String string Array list tuple make""".split()  # noqa: SIM905
)
_PATTERN = re.compile(r"\\[dwsb.]|\[\^|\(\?|[\])][+*?]")
_JUMPS = frozenset(("continue", "return", "else"))


class Edit(NamedTuple):
    old: Step | None  # None if it was added
    new: Step | None
    lost: Sequence[str] = ()
    gained: Sequence[str] = ()
    is_moved: bool = False  # it runs earlier or later
    is_reguarded: bool = False  # it runs under another condition
    idioms: Sequence[str] = ()  # if nothing else came or went among the steps around it

    @property
    def is_of_values(self) -> bool:
        changed = (*self.lost, *self.gained)
        return bool(changed) and all(is_literal(text) or text in SWITCHES for text in changed)

    @property
    def is_drastic(self) -> bool:
        """Whether a step was removed, or a condition widened, narrowed or reversed."""
        return self.new is None or not _TURNS.isdisjoint((*self.lost, *self.gained))

    @property
    def is_widened(self) -> bool:
        """Whether it only gained an alternative."""
        return self.old is not None and not self.lost and "or" in self.gained

    @property
    def is_of_pattern(self) -> bool:
        """Whether a regular expression changed. It has no words for a claim to match."""
        return any(is_string(text) and not is_prose(text) and _PATTERN.search(text) for text in self.lost)

    @property
    def is_message(self) -> bool:
        """Whether it only rewords what people are told."""
        step = self.old or self.new
        words = (text for one in (step, step and step.parent) if one for text in one.tokens if is_word(text))
        texts = list(filter(is_prose, (*self.lost, *self.gained)))
        return bool(texts) and (all(map(_SENTENCE.fullmatch, texts)) or any(map(_TELLS.search, words)))

    @property
    def is_reworded(self) -> bool:
        """Whether a message lost only its text, though it may show more values."""
        return bool(self.new and self.lost) and all(map(is_prose, self.lost)) and self.is_message

    @property
    def is_symmetric(self) -> bool:
        """Whether the two sides of an `and`, an `or` or an `==` may only have changed places."""
        if not (self.old and self.new) or self.lost or self.gained or self.is_moved or self.is_reguarded:
            return False
        is_test = self.old.is_condition or "and" in self.old.key  # `a or b` as a value prefers `a`
        signs = set(self.old.key)
        return (is_test and len(signs & {"and", "or"}) == 1) or bool(signs & {"==", "!="})

    @property
    def is_respelled(self) -> bool:
        """Whether a value is only written in another way, as `"GET"` is by `http.MethodGet`."""
        if not (self.old and self.new and self.lost and self.gained):
            return False
        if all(text[0].isdigit() or _UNIT.fullmatch(text) for text in (*self.lost, *self.gained)):
            return [*amounts(self.old.tokens)] == [*amounts(self.new.tokens)] != []
        return _is_name_for(self.lost, self.gained) or _is_name_for(self.gained, self.lost)


def _is_name_for(values: Sequence[str], names: Sequence[str]) -> bool:
    named = [text for text in names if text[0].isupper()]
    meant = {
        *forms_in(tuple(named)),
        *(re.split(r"_|(?<=[a-z])(?=[A-Z])", text)[-1].lower() for text in named),
    }
    is_plain = all(is_word(text) or text in (".", "::") for text in names) and len(names) <= 3 * len(values)
    return is_plain and all(is_literal(text) and text.removeprefix('"').lower() in meant for text in values)


def compare(old: Sequence[Step], new: Sequence[Step]) -> tuple[list[Edit], dict[Step, Step]]:
    """The edits, and for each new step what it was."""
    former: dict[Step, Step] = {}
    hunks = []
    matcher = SequenceMatcher(None, [step.key for step in old], [step.key for step in new], autojunk=False)
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        before, after = old[start:end], new[new_start:new_end]
        if tag == "equal":
            former.update(zip(after, before, strict=True))
        elif _bare(before) != _bare(after) or (len(before) == len(after) == 1):
            hunks.append((list(before), list(after)))
    edits = list(_moves(hunks, former))
    for before, after in hunks:
        idioms = _idioms(before, after)
        edits += [edit._replace(idioms=idioms) for edit in _edits_in(before, after, former)]
    edits += _reguarded(former)
    return [] if _is_turned_round(edits) else edits, former


def only_swap(old: Sequence[Step], new: Sequence[Step]) -> tuple[str, str] | None:
    """The one number that is gone, and the one that came after the same word, unless that is a factor."""
    before, after = _numbers(old), _numbers(new)
    match [*before - after], [*after - before]:
        case [(word, was)], [(same, now)] if word == same and all(was != kept for _, kept in after):
            return None if any({now, "*"} <= {*step.tokens} for step in new) else (was, now)
    return None


def _numbers(steps: Sequence[Step]) -> Counter[tuple[str, str]]:
    """Each with the word or value before it."""
    texts = [
        text.lower().lstrip('"') or text
        for step in steps
        for text in step.tokens
        if is_word(text) or is_literal(text)
    ]
    return Counter(pair for pair in pairwise(["", *texts]) if pair[1][0].isdigit())


def _bare(steps: Sequence[Step]) -> list[str]:
    """As they read however they are wrapped."""
    return [text for step in steps for text in step.key if text not in _BRACKETS]


def _idioms(before: Sequence[Step], after: Sequence[Step]) -> list[str]:
    """What only one side has, if the two say the same with other idioms."""
    old, new = ([text for step in steps for text in step.key] for steps in (before, after))
    meant = [sorted(text for text in side if text not in _IDIOMS) for side in (old, new)]
    return sorted(set(old) ^ set(new)) if meant[0] == meant[1] != [] else []


def _moves(hunks: list[tuple[list[Step], list[Step]]], former: dict[Step, Step]) -> Iterator[Edit]:
    """Takes the steps that left one hunk for another out of both."""
    arrived: dict[tuple[str, ...], list[tuple[Step, list[Step]]]] = {}
    for _, after in hunks:
        for step in after:
            arrived.setdefault(step.key, []).append((step, after))
    for before, _ in hunks:
        for step in list(before):
            if arrived.get(step.key):
                twin, after = arrived[step.key].pop(0)
                before.remove(step)
                after.remove(twin)
                former[twin] = step
                yield Edit(step, twin, is_moved=True)


def _edits_in(before: list[Step], after: list[Step], former: dict[Step, Step]) -> Iterator[Edit]:
    pairs = []
    if len(before) * len(after) <= _MOST_PAIRED:
        pairs = [(_likeness(was, now), was, now) for was in before for now in after]
    paired: set[Step] = set()
    for likeness, was, now in sorted(pairs, key=lambda pair: -pair[0]):
        if (likeness >= _ALIKE or len(pairs) == 1) and paired.isdisjoint((was, now)):
            paired.update((was, now))
            former[now] = was
            lost, gained = _without(was.key, now.key), _without(now.key, was.key)
            if lost or gained or was.key.count("(") == now.key.count("("):
                yield Edit(was, now, lost, gained)
    yield from (Edit(step, None, lost=step.key) for step in before if step not in paired)
    yield from (Edit(None, step, gained=step.key) for step in after if step not in paired)


def _likeness(old: Step, new: Step) -> float:
    shared = (Counter(old.key) & Counter(new.key)).total()
    return 2 * shared / (len(old.key) + len(new.key) or 1) + 0.3 * bool(
        old.target and old.target == new.target
    )


def _without(tokens: Sequence[str], others: Sequence[str]) -> list[str]:
    return [text for text in (Counter(tokens) - Counter(others)).elements() if text not in _BRACKETS]


def _reguarded(former: dict[Step, Step]) -> list[Edit]:
    """Steps that came under a condition, or out from one."""
    return [
        Edit(was, now, is_reguarded=True)
        for now, was in former.items()
        if (now.parent and now.parent.key) != (was.parent and was.parent.key)
        and (former.get(now.parent) if now.parent else None) is not was.parent
    ]


def _is_turned_round(edits: list[Edit]) -> bool:
    """Whether a condition was negated, and its branches changed places or became an early exit."""
    turned = [edit for edit in edits if edit.old and edit.new and (edit.lost or edit.gained)]
    others = [text for edit in edits if edit not in turned for text in (*edit.lost, *edit.gained)]
    if len(turned) != 1 or not _TURNS.issuperset((*turned[0].lost, *turned[0].gained)):
        return False
    return _JUMPS.issuperset(others) and any(edit.is_reguarded for edit in edits)
