"""Undoes what changes no behaviour, so that two versions of some code differ only where they really do.

That is a variable, a constant or a helper that only one of them has, and a local name that was changed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from memorix.codegraph.verdicts.steps import CONTROL, Step, enclosed, is_string, is_word, top_level

Lookup = Callable[[str], Sequence[Step]]  # a name's definition outside the compared code, with its body
_OWN = ("self", "this", "cls", "Self")
_UNSET = ("None", "null", "nil", "undefined", "False", "false", '"', "0")
_MOST_UNDONE = 12


class Draft:
    """A copy of some steps, to be rewritten. `outside` has the rest of their file."""

    def __init__(self, steps: Sequence[Step], outside: Lookup) -> None:
        self.steps = _copied(steps)
        self.outside = outside
        self.options: set[str] = set()  # new parameters that do nothing unless they are given

    @property
    def words(self) -> set[str]:
        return {text for step in self.steps for text in (*step.tokens, *step.parameters) if is_word(text)}

    @property
    def names(self) -> set[str]:
        """Its words, but for the members of other objects. A constant may be another module's."""
        return {*_uses(self), *filter(str.isupper, self.words)}

    def body(self, head: Step) -> list[Step]:
        return [step for step in self.steps if head in step.ancestors]

    def substitute(self, name: str, tokens: list[str]) -> bool:
        """Whether anything used the name."""
        used = False
        for step in self.steps:
            for at in reversed([at for at, text in enumerate(step.tokens) if text == name]):
                is_member = (
                    step.tokens[at - 1] == "." and step.tokens[at - 2] not in _OWN and not name.isupper()
                )
                if not is_member and step.tokens[at + 1 : at + 2] != ["="]:  # which names an argument
                    step.tokens[_qualified_from(step.tokens, at) : at + 1] = tokens
                    used = True
        return used

    def rename(self, names: Mapping[str, str]) -> None:
        interpolated = re.compile(rf"(?<=[{{$])(?:{'|'.join(map(re.escape, names))})\b")
        for step in self.steps:
            step.function = names.get(step.function, step.function)
            step.parameters = [names.get(name, name) for name in step.parameters]
            step.tokens = [
                interpolated.sub(lambda name: names[name[0]], text)
                if is_string(text)
                else names.get(text, text)
                for text in step.tokens
            ]

    def drop(self, steps: Collection[Step]) -> None:
        self.steps = [step for step in self.steps if step not in steps]


def undo_refactorings(old: Draft, new: Draft, kept: Collection[str]) -> None:
    """`kept` are the names that the claim uses: a change to one of those is no mere refactoring."""
    for draft, other in ((new, old), (old, new)):
        for name in sorted(draft.words - other.words - set(kept))[: 4 * _MOST_UNDONE]:
            if not other.outside(name):
                _splice_helper(draft, name)
    olds, news = _by_function(old), _by_function(new)
    for name_and_overload in olds.keys() & news.keys() if len(olds) > 1 else ():
        _rename(olds[name_and_overload], news[name_and_overload], kept)
    _rename(old, new, kept)
    before, after = old.names, new.names
    for draft, names in ((new, after - before), (old, before - after)):
        for name in sorted(names - set(kept))[: 4 * _MOST_UNDONE]:
            _inline(draft, name, is_new=draft is new)


def _copied(steps: Sequence[Step]) -> list[Step]:
    copies: dict[Step | None, Step] = {}
    for step in steps:
        above = copies.get(step.parent)
        copies[step] = replace(step, tokens=[*step.tokens], parameters=[*step.parameters], parent=above)
    return list(copies.values())


def _qualified_from(tokens: list[str], at: int) -> int:
    """Where `self.name` or `Config::NAME` starts."""
    while at > 1 and tokens[at - 1] in (".", "::") and is_word(tokens[at - 2]):
        at -= 2
    return at


def _splice_helper(draft: Draft, name: str) -> None:
    inside = [step for step in draft.steps if step.function == name]
    definition = [inside[0], *draft.body(inside[0])] if inside else draft.outside(name)
    if not definition or not definition[0].function:
        return
    head, *body = definition
    callers = [step for step in draft.steps if step is not head and step not in body and _call(step, name)]
    for caller in callers[:_MOST_UNDONE]:
        at = _call(caller, name) or 0
        arguments, end = enclosed(caller.tokens, at)
        copy = Draft([step for step in body if not step.is_default], draft.outside)
        if len(head.tokens) > 1 + ("async" in head.tokens):  # its body is on the header's line
            copy.steps.append(Step(head.tokens[head.tokens.index(name) + 1 :], head.start, head.end))
        for parameter, argument in zip(
            [p for p in head.parameters if p not in _OWN], arguments, strict=False
        ):
            copy.substitute(parameter, [text for text in argument if text != "&"])
        start = _qualified_from(caller.tokens, at - 1)
        is_alone = not start and not set(caller.tokens[end:]) - {";", "?"}
        result = copy.steps.pop().tokens if copy.steps and not is_alone and not copy.steps[-1].parent else []
        caller.tokens[start:end] = [text for text in result if text not in ("return", ";")]
        for step in copy.steps:
            step.parent, step.start, step.end = step.parent or caller.parent, caller.start, caller.end
        place = draft.steps.index(caller)
        draft.steps[place : place + is_alone] = copy.steps
    if callers and inside:
        draft.drop([head, *body])


def _call(step: Step, name: str) -> int | None:
    """The place of its opening parenthesis."""
    pairs = enumerate(zip(step.tokens, step.tokens[1:], strict=False), 1)
    return next((at for at, pair in pairs if pair == (name, "(")), None)


def _inline(draft: Draft, name: str, is_new: bool) -> None:
    givers = [step for step in draft.steps if step.target == name and "=" in step.tokens]
    is_parameter = any(name in step.parameters for step in draft.steps)
    if is_parameter and is_new and (not givers or (givers[0].value[:1] and givers[0].value[0] in _UNSET)):
        draft.options.add(name)
        draft.drop([step for step in givers if step.is_default])
        return
    definition = [givers[0], *draft.body(givers[0])] if givers else draft.outside(name)
    if len(givers) > 1 or not definition or definition[0].target != name or (is_parameter and not is_new):
        return
    value = [*definition[0].value, *(text for step in definition[1:] for text in step.tokens)]
    before = draft.steps
    draft.drop(definition)
    if not draft.substitute(name, value) and not is_parameter:
        draft.steps = before


def _by_function(draft: Draft) -> dict[tuple[str, int], Draft]:
    """Views of the outermost functions, by name and number of overload. They share the draft's steps."""
    parts: dict[tuple[str, int], Draft] = {}
    of_head: dict[Step, Draft] = {}
    for step in draft.steps:
        if head := step.head:
            if head not in of_head:
                overload = sum(name == head.function for name, _ in parts)
                of_head[head] = parts[head.function, overload] = Draft((), draft.outside)
            of_head[head].steps.append(step)
    return parts


def _rename(old: Draft, new: Draft, kept: Collection[str]) -> None:
    """Gives each local of `new` the name that it had, going by the words around it."""
    written = [[(one.tokens, one.parameters) for one in draft.steps] for draft in (old, new)]
    if written[0] == written[1]:
        return
    before, after = _uses(old), _uses(new)
    # The old name may live on, as that of a member or of a variable in another block.
    left = {name: before[name] - after.get(name, Counter()) for name in _locals(old) if name in before}
    gone = [name for name, uses in left.items() if uses and name not in kept]
    fresh = [name for name in _locals(new) if name in after and name not in before]
    pairs = [
        ((left[was] & after[now]).total() / (left[was] | after[now]).total(), was, now)
        for was, now in product(gone[:40], fresh[:40])
    ]
    names: dict[str, str] = {}
    for likeness, was, now in sorted(pairs, reverse=True):
        if likeness >= (0.8 if was in after else 0.3) and now not in names and was not in names.values():
            names[now] = was
    if names:
        new.rename(names)


def _uses(draft: Draft) -> dict[str, Counter[tuple[int, str]]]:
    """Each name that isn't another object's member, with its neighbours."""
    uses: defaultdict[str, Counter[tuple[int, str]]] = defaultdict(Counter)
    for step in draft.steps:
        for place, name in enumerate(step.parameters):
            uses[name][0, str(place)] += 1
        tokens = ["", "", *step.key, ""]
        for at, text in enumerate(tokens):
            if text and is_word(text) and (tokens[at - 1] != "." or tokens[at - 2] in (*_OWN, ".")):
                uses[text][-1, tokens[at - 1]] += 1
                uses[text][1, tokens[at + 1]] += 1
    return uses


def _locals(draft: Draft) -> list[str]:
    names = (name for step in draft.steps for name in _bound_by(step))
    return [name for name in dict.fromkeys(names) if name not in CONTROL]


def _bound_by(step: Step) -> Iterator[str]:
    tokens = step.tokens
    yield from step.parameters
    if step.function and any(above.function for above in step.ancestors):
        yield step.function
    lead = top_level(tokens, ("=", "=>"))
    if {"for", "foreach", "catch", "rescue", "function", "func", "lambda", "|", "=>", "->"} & set(tokens):
        lead = len(tokens)  # it binds names in a way of its own
    for at, text in enumerate(tokens):
        before, after = tokens[at - 1] if at else "", tokens[at + 1] if at + 1 < len(tokens) else ""
        is_member = before == "." and tokens[at - 2] not in _OWN
        binds = (
            before in ("as", "for") or after in ("in", "of") or (at < (lead or 0) and after in "=,|)=>->:")
        )
        binds = binds or (tokens[0] in ("if", "while") and after == "=")
        if binds and is_word(text) and not is_member and (not text[0].isupper() or after == "="):
            yield text
