"""Follows a claim's words and values from its anchor to the constants, defaults and callees that give them.

What it finds are the anchor's grounds. Each is an anchor itself, whose `watched` names the settings in it
that the claim was led to.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from memorix.codegraph.anchors import Anchor
from memorix.codegraph.outline import Symbol
from memorix.codegraph.roles import role_of
from memorix.codegraph.verdicts.focus import RESTS, Focus, Key
from memorix.codegraph.verdicts.reading import Reading, Value
from memorix.codegraph.verdicts.steps import CONTROL, SWITCHES, Step, is_literal, is_string, is_word
from memorix.codegraph.verdicts.trees import Tree, within

_HOPS = 2  # and one more to a constant
_MOST_GROUNDS = 8
_MOST_NAMES = 24  # followed from one place
_MOST_FILES = 6  # searched for where one name is set
_MOST_HOLDERS = 40
_MOST_PARTS = 4
_LEAST_ECHOED = 3  # of the claim's words, for a callee that has none that its caller lacks
_GIVEN = re.compile(rb"""["'`\s?!\]\\]*(?:=(?!=)|[:#/])|["'`]+\s*,""")  # what follows a name that is set
_PULL = 0.8  # from which a place is kept


class _Place(NamedTuple):
    path: str
    symbol: str | None
    steps: Sequence[Step]
    lead: str = ""  # the name that these steps set; empty for a callee
    pull: float = 0.0  # how much of the claim its name and its steps have


class _Name(NamedTuple):
    text: str
    owner: str  # the word before its dot
    share: float  # of the step that uses it
    is_setting: bool = False  # a string, or a member that is not called: a key of a settings file may give it


class Tracer:
    def __init__(self, tree: Tree, reading: Reading, anchors: Sequence[Anchor]) -> None:
        self._tree, self._reading = tree, reading
        self._anchored = {(anchor.path, anchor.symbol) for anchor in anchors}
        self._found: set[Key] = set()  # what of the claim is accounted for

    def grounds(self, anchor: Anchor, steps: Sequence[Step]) -> list[Anchor]:
        """`steps` are the anchor's own."""
        start = _Place(anchor.path, anchor.symbol, steps)
        self._found |= set(Focus(self._reading, steps).found)
        kept: list[_Place] = []
        frontier, seen = [start], {(anchor.path, anchor.symbol, "")}
        for hop in range(_HOPS + 1):
            reached = []
            for place in (to for origin in frontier for to in self._next(origin, hop)):
                key = (place.path, place.symbol, place.lead)
                if key not in seen and not _is_inside(place, anchor):
                    seen.add(key)
                    reached.append(place)
            frontier = self._worth_keeping(reached, kept)
        return self._anchors([*kept, *self._strays([start, *kept] if anchor.symbol else kept)])

    def parts(self, anchor: Anchor, steps: Sequence[Step]) -> list[Anchor]:
        """The symbols in a file or big class that the claim rests on, for when git won't have the whole."""
        focus = Focus(self._reading, steps)
        best = sorted(focus.rested_on, key=lambda step: -focus.score(step))[: 2 * _MOST_PARTS]
        held: dict[str | None, list[Step]] = {}
        for step in best:
            held.setdefault(self._tree.symbol_at(anchor.path, step), []).append(step)
        held.pop(anchor.symbol or "", None)
        parts = [self._tree.anchor(anchor.path, name, own) for name, own in held.items()]
        return [replace(part, found=True) for part in parts[:_MOST_PARTS] if part]

    @property
    def loose_numbers(self) -> list[Value]:
        return [one for one in self._loose_values if one.is_number]

    @property
    def _loose_values(self) -> list[Value]:
        """The stated numbers and paths that no code has given yet."""
        values = (one for one in self._reading.values if one.is_number or "/" in one.shown)
        return [one for one in values if one.is_sure and one not in self._found]

    def _worth_keeping(self, reached: list[_Place], kept: list[_Place]) -> list[_Place]:
        """Adds to `kept` those that tell of the claim, and gives those from which to go on."""
        judged = []
        for place in reached:
            keys = Focus(self._reading, place.steps).found
            news = self._news(keys)
            echoes = (
                sum(self._reading.worth(key) >= 1 for key in keys) >= _LEAST_ECHOED and len(place.steps) < 60
            )
            pull = place.pull + sum(map(self._reading.worth, news)) + _PULL * echoes
            judged.append((place._replace(pull=pull), news))
        judged.sort(key=lambda pair: -pair[0].pull)
        places, is_seeking = [place for place, _ in judged], bool(self._loose_values)
        onward = [one for one in places if one.pull >= _PULL or (is_seeking and len(one.steps) < 30)]
        kept += [one for one in places if one.pull >= _PULL]
        self._found.update(*(news for _, news in judged))
        return onward[:_MOST_GROUNDS]

    def _news(self, keys: Iterable[Key]) -> list[Key]:
        """Those that tell something, and that no code has given yet."""
        return [key for key in keys if key not in self._found and self._reading.worth(key) >= 1]

    def _next(self, place: _Place, hop: int) -> Iterator[_Place]:
        for name, pull in self._references(place)[:_MOST_NAMES]:
            for found in self._definitions(place, name, pull):
                if hop < _HOPS or found.lead or self._has_value(found):
                    # What a telling step or setting takes its value from is part of it.
                    is_value = (
                        bool(found.lead) and found.symbol is not None and found.symbol.endswith(found.lead)
                    )
                    yield found._replace(pull=max(pull, _PULL * (is_value and name.share >= RESTS)))

    def _references(self, place: _Place) -> list[tuple[_Name, float]]:
        """The names in the steps that the claim rests on, each with how much of the claim it has."""
        focus = Focus(self._reading, place.steps)
        is_all = bool(place.lead) or len(place.steps) <= 4 or (bool(self._loose_values) and not focus.is_wide)
        own = {name for step in place.steps for name in (*step.parameters, step.function, step.target)}
        names: dict[str, _Name] = {}
        for step in sorted(place.steps, key=lambda step: -focus.shares[step]):
            share = 1.0 if len(place.steps) == 1 and place.pull >= _PULL else focus.own_share(step)
            tokens = ["", "", *step.tokens]
            for at, text in enumerate(step.tokens, 2):
                if not (is_all or focus.shares[step] >= RESTS or len(focus.keys([text])) > 1):
                    continue
                owner = tokens[at - 2] if tokens[at - 1] in (".", "::") else ""
                if (
                    _is_reference(text)
                    and (owner or text not in own)
                    and text.removeprefix('"') != place.lead
                ):
                    is_setting = is_string(text) or (bool(owner) and tokens[at + 1 : at + 2] != ["("])
                    names.setdefault(text, _Name(text, owner, share, is_setting))
        if "super" in names or "base" in names:
            names["super"] = _Name((place.symbol or "?").rpartition(".")[2], "", 1.0)
        # A word that many of the names have tells little of each.
        counts = Counter(key for text in names for key in focus.keys([text]))
        pulls = {
            name: sum(
                self._reading.worth(key) / (1 + math.log(counts[key] or 1)) for key in focus.keys([name.text])
            )
            for name in names.values()
        }
        return sorted(pulls.items(), key=lambda pair: -pair[1] - pair[0].share / 2)

    def _definitions(self, origin: _Place, name: _Name, pull: float) -> Iterator[_Place]:
        tree, text, is_key = self._tree, name.text.removeprefix('"'), is_string(name.text)
        found = tree.defining(f"{name.owner}.{text}") if name.owner[:1].isupper() else []
        defined = self._nearest(origin, found or tree.defining(text)) if text.isidentifier() else []
        defined = [
            (path, one)
            for path, one in defined
            if (name.is_setting if one.kind == "key" else not is_key and self._is_in_reach(origin, name, one))
        ]
        for path, symbol in defined:
            steps = within(tree.steps(path), [symbol], symbol.name)
            if symbol.kind == "class":
                yield from self._members(path, steps)
            else:
                yield _Place(path, symbol.name, steps, text if symbol.kind in ("constant", "key") else "")
        is_sought = pull >= _PULL / 2 or (self.loose_numbers and name.share >= RESTS)
        if (
            (name.owner or is_key or len(origin.steps) <= 4 or not defined)
            and is_sought
            and not any(one.kind != "method" for _, one in defined)
        ):
            yield from self._settings(origin, text, is_key, anywhere=bool(name.owner or is_key))

    def _is_in_reach(self, origin: _Place, name: _Name, symbol: Symbol) -> bool:
        """A bare name is no member of a class that its file never mentions."""
        owner = symbol.name.rpartition(".")[0].rpartition(".")[2].encode("utf-8", "replace")
        return bool(name.owner) or owner in (self._tree.source(origin.path) or b"")

    def _members(self, path: str, steps: Sequence[Step]) -> Iterator[_Place]:
        """A class is followed only to what in it has a stated value, or two of the claim's words."""
        focus = Focus(self._reading, steps)
        for step in sorted(steps, key=lambda step: -focus.score(step))[:2]:
            news = self._news(focus.keys(step.tokens))
            if news and (len(news) > 1 or isinstance(news[0], Value) or _gives_value(step)):
                yield self._place_of(path, step, step.target)

    def _settings(self, origin: _Place, name: str, is_key: bool, anywhere: bool) -> Iterator[_Place]:
        """Where an attribute, a field or a key gets its default: in this file, or else in the nearest."""
        tree = self._tree
        word = max(name.replace("-", " ").replace(".", " ").split(), key=len, default=name)
        others = self._ranked(origin, tree.holding(word, _MOST_HOLDERS))[:_MOST_FILES] if anywhere else []
        for path in dict.fromkeys((origin.path, *others)):
            if not _may_set(tree.source(path) or b"", name, is_key):
                continue
            steps = [
                step
                for step in tree.steps(path)
                if name in step.tokens or f'"{name}' in step.tokens
                if (step.target == name and _gives_value(step) and not step.is_default)
                or (
                    is_key and f'"{name}' in step.tokens and step.tokens[0] not in CONTROL and not step.target
                )
            ]
            steps = [step for step in steps if step not in origin.steps]
            if steps:
                stated = [step for step in steps if self._reading.stated(step.tokens)]
                yield from (self._place_of(path, step, name) for step in (stated or steps)[:2])
                return

    def _strays(self, places: Sequence[_Place]) -> Iterator[_Place]:
        """A stated number that no name led to may stand by the claim's words, here or in an imported file."""
        loose, reading = set(self.loose_numbers), self._reading
        if not loose or not places:
            return
        digits = (value.shown for value in reading.values if value in loose and len(value.shown) > 2)
        holders = [
            path for word in digits if word.isdigit() for path in self._tree.holding(word, _MOST_HOLDERS)
        ]
        imported = [
            path for path in self._ranked(places[0], holders) if all(self._kinship(places[0], path)[:2])
        ]
        for path in dict.fromkeys((*(place.path for place in places), *imported[:_MOST_FILES])):
            for step in self._tree.steps(path):
                if loose & reading.stated(step.tokens) and any(
                    reading.matched(one.tokens) for one in (step, *step.ancestors)
                ):
                    yield self._place_of(path, step, step.target)

    def _place_of(self, path: str, step: Step, lead: str) -> _Place:
        """The step with those under it if it sets a `lead`, and else the symbol around it."""
        steps, name = self._tree.steps(path), self._tree.symbol_at(path, step)
        if not lead:
            return _Place(path, name, self._tree.steps_in(path, name))
        return _Place(path, name, [step, *(other for other in steps if step in other.ancestors)], lead)

    def _nearest(self, origin: _Place, found: list[tuple[str, Symbol]]) -> list[tuple[str, Symbol]]:
        """The definitions that `origin` most likely means. None if too many are as likely."""
        owner = (origin.symbol or "").rpartition(".")[0]
        source = self._tree.source(origin.path) or b""

        def nearness(path: str, symbol: Symbol) -> tuple[bool, ...]:
            its = symbol.name.rpartition(".")[0]
            is_known = bool(its) and its.rpartition(".")[2].encode("utf-8", "replace") in source
            is_beside = path == origin.path
            return is_beside and its == owner, is_beside, is_known, *self._kinship(origin, path)

        usable = set(self._ranked(origin, [path for path, _ in found]))
        found = [
            (path, one)
            for path, one in found
            if path in usable and one.kind != "section" and (path, one.name) != (origin.path, origin.symbol)
        ]
        best = max((nearness(*pair) for pair in found), default=None)
        nearest = [pair for pair in found if nearness(*pair) == best]
        return nearest if len({(path, one.name) for path, one in nearest}) <= 2 else []

    def _ranked(self, origin: _Place, paths: Sequence[str]) -> list[str]:
        """Those that code in `origin` can depend on, nearest first."""
        files = self._tree.reader.files
        roles = ("source", "config", role_of(origin.path, files))
        usable = [path for path in dict.fromkeys(paths) if role_of(path, files) in roles]
        return sorted(usable, key=lambda path: (self._kinship(origin, path), path), reverse=True)

    def _kinship(self, origin: _Place, path: str) -> tuple[bool, ...]:
        folder, _, name = path.rpartition("/")
        stem, _, suffix = name.rpartition(".")
        is_imported = _has(self._tree.source(origin.path) or b"", stem)
        return origin.path.endswith(f".{suffix}"), is_imported, folder == origin.path.rpartition("/")[0]

    def _anchors(self, places: Sequence[_Place]) -> list[Anchor]:
        together: dict[tuple[str, str | None], list[_Place]] = {}
        for place in sorted(places, key=lambda place: (not self._has_value(place), -place.pull)):
            if place[:2] not in self._anchored or place.lead:
                together.setdefault((place.path, place.symbol), []).append(place)
        grounds = []
        for (path, symbol), own in list(together.items())[:_MOST_GROUNDS]:
            leads = tuple(dict.fromkeys(place.lead for place in own))
            if ground := self._tree.anchor(path, symbol, [step for place in own for step in place.steps]):
                grounds.append(replace(ground, watched=leads if all(leads) else ()))
        return grounds

    def _has_value(self, place: _Place) -> bool:
        return any(self._reading.stated(step.tokens) for step in place.steps)


def _is_inside(place: _Place, anchor: Anchor) -> bool:
    """Whether comparing the anchor itself covers the place."""
    return place.path == anchor.path and anchor.symbol in (place.symbol, None)


@lru_cache(maxsize=1024)
def _has(source: bytes, word: str) -> bool:
    return word.encode("utf-8", "replace") in source


def _may_set(source: bytes, name: str, is_key: bool) -> bool:
    """False spares reading a file's steps: the name is only ever used there, or passed by keyword."""
    word, at = name.encode("utf-8", "replace"), -1
    while (at := source.find(word, at + 1)) >= 0:
        before = source[max(at - 200, 0) : at].rpartition(b"\n")[2]
        if before.endswith((b'"', b"'", b"`", b":")):
            if is_key or _GIVEN.match(source, at + len(word)) or source.startswith(b",", at + len(word)):
                return True
        elif (
            not before[-1:].isalnum()
            and before.count(b"(") <= before.count(b")")
            and _GIVEN.match(source, at + len(word))
        ):
            return True
    return False


def _is_reference(text: str) -> bool:
    if is_string(text):
        return 3 < len(text) < 60 and text.count(" ") < 2 and text[1].isalpha()
    return is_word(text) and len(text) > 2 and text not in CONTROL and text not in SWITCHES


def _gives_value(step: Step) -> bool:
    """Rather than hands on a variable, or declares a type."""
    return bool(step.target) and any(
        is_literal(text)
        or text in SWITCHES
        or (is_word(text) and (text[0].isupper() or (len(step.value) == 1 and text != step.target)))
        for text in step.value
    )
