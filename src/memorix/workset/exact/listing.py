"""A name's definition and uses as lines: starts for the first files, and a tally with all the others."""

import re
import shlex
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.exact.uses import Place, Uses, rank_of
from memorix.codegraph.outline import Symbol
from memorix.codegraph.snapshot import digest
from memorix.core.text import counted
from memorix.core.tokens import count_tokens
from memorix.workset import tuning
from memorix.workset.exact.left_out import NO_CODE
from memorix.workset.exact.naming import fullest
from memorix.workset.lines import Line, Reason, Start, Tally, TallyJson, prompt
from memorix.workset.quoting import inert, inert_path

_VERBS = {"call": "called", "use": "used", "import": "imported", "mention": "mentioned"}
_MOST_FILES = 60
_SECONDS_IN_LEFT_OUT = 0.3


@dataclass
class _File:
    path: str
    defined: list[Symbol] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    is_option: bool = False  # the name is one that code has only in strings

    @property
    def is_code(self) -> bool:
        return self.is_option or bool(self.defined) or any(place.kind != "mention" for place in self.places)

    def first(self, most: int | None) -> list[Place]:
        """All of them; or that many, and then mentions only if it has nothing else."""
        if most is None:
            return self.places
        return [
            place for place in self.places if place.kind != "mention" or self.is_option or not self.is_code
        ][:most]


class Listing:
    def __init__(self, checkout: Checkout, name: str, uses: Uses) -> None:
        self._checkout, self.name, self.uses = checkout, name, uses
        files = {path: _File(path) for path in (*dict(uses.definitions), *(one.path for one in uses.places))}
        for path, symbol in uses.definitions:
            files[path].defined.append(symbol)
        for place in uses.places:
            files[place.path].places.append(place)
        self._word = name.rpartition(".")[2] if uses.definitions else name
        if not uses.definitions and all(place.kind == "mention" for place in uses.places):
            for file in files.values():
                file.is_option = not rank_of(checkout, file.path)
        # Of a name with many definitions, the uses say more than yet another of those.
        leading = [*dict.fromkeys(path for path, _ in uses.definitions)]
        leading = [path for path in leading[:2] if rank_of(checkout, path) == rank_of(checkout, leading[0])]
        self.files = sorted(
            files.values(),
            key=lambda file: (
                leading.index(file.path) if file.path in leading else len(leading),
                not file.is_code,
                rank_of(checkout, file.path),
                all(place.kind not in ("call", "import") for place in file.places),
                -sum(place.kind != "mention" for place in file.places),
            ),
        )

    @cached_property
    def gaps(self) -> list[str]:
        unread = [f"{counted(self.uses.unread, 'more file')} that may hold it"] * bool(self.uses.unread)
        return unread + _left_out(self._checkout, self._word)

    def start(self, file: _File, is_alone: bool, symbols: int = 3, most: int | None = None) -> Start:
        places = file.first(most)
        lines = {verb: [str(one.line) for one in places if one.kind == kind] for kind, verb in _VERBS.items()}
        shown = fullest(file.defined)[: max(1, symbols)]
        more = ", ".join(str(one.line) for one in file.defined) if len(file.defined) > len(shown) else ""
        parts = [f"defined at {more}" if more else "defined here"] * bool(file.defined)
        parts += [f"{verb} at {', '.join(own)}" for verb, own in lines.items() if own]
        text = f"{self.name} " * (not is_alone) + "; ".join(parts)
        text += ", …" * (len(places) < len(file.first(len(file.places))))
        users = (one.within for one in places if one.within and one.kind in ("call", "use"))
        own = fullest([*shown, *users])[: max(symbols, bool(shown))]
        return Start(file.path, 1.0, own, reason=Reason("named", text))

    def tally(self, starts: Sequence[_File], others: Sequence[_File], most: int | None) -> Tally:
        places, listed = (
            self.uses.places,
            [place for file in (*starts, *others) for place in file.first(most)],
        )
        code = [place for place in places if place.kind != "mention"]
        calls, mentions = sum(place.kind == "call" for place in code), len(places) - len(code)
        definitions, files = len(self.uses.definitions), len({place.path for place in code})
        said = "at least " * bool(self.uses.unread) + counted(
            len(code), "call" if calls == len(code) else "use"
        )
        said = f"{said} in {counted(files, 'file')}" if code else "no uses" + " found" * bool(self.gaps)
        said += f" ({counted(calls, 'call')})" * (0 < calls < len(code))
        said += f", {counted(mentions, 'other mention')}" * bool(mentions)
        said += (
            f", {definitions} definitions"
            if definitions > 1
            else ""
            if definitions
            else ", no definition found"
        )
        if not (places or definitions or self.gaps):
            said = "not in the project"
        elif not (code or definitions):
            said = f"{counted(mentions, 'mention')} in {counted(len(self.files), 'file')}"
        if namesakes := len(self.uses.namesakes) * bool(code):
            said += f". Some may be of {counted(namesakes, 'other symbol')} of that name"
        unlisted = self.files[len(starts) + len(others) :]
        missing = len(places) - len(listed) + sum(len(file.defined) for file in unlisted)
        if missing:
            has_code = sum(place.kind != "mention" for place in listed) == len(code)
            is_mentions = has_code and missing == len(places) - len(listed)
            said += (
                f". All uses listed, {counted(missing, 'mention')} not"
                if is_mentions
                else f". {missing} not listed"
            )
            said += f": git grep -nwF -e {shlex.quote(self._word)}"
        elif places and not self.gaps:
            said += ". All listed"
        said += f". Not searched: {'; '.join(self.gaps)}" * bool(self.gaps)
        lines = {
            file.path: sorted({*(one.line for one in file.defined), *(one.line for one in file.first(most))})
            for file in (*starts, *others)
        }
        text = inert(f"{self.name}: {said}.")
        for lead, is_code in (("More in", True), ("Mentioned in", False)):
            own = [file.path for file in others if file.is_code == is_code]
            rows = (f"{inert_path(path)}:{','.join(map(str, lines[path]))}" for path in own)
            text += f" {lead} {' '.join(rows)}" * bool(own)
        counts = TallyJson(
            name=self.name,
            uses=len(code),
            calls=calls,
            files=files,
            mentions=mentions,
            complete=not (missing or self.gaps),
            places=[{"path": path, "lines": own} for path, own in lines.items()],
        )
        return Tally(text, counts, reason=Reason("named", "the task needs its uses"))


def _left_out(checkout: Checkout, name: str) -> list[str]:
    """Where else it is, or may be."""
    skipped = {path: why for path, why in checkout.skipped.items() if why not in NO_CODE}
    held, unread = checkout.grep([*skipped], re.findall(r"\w+", name) or [name], _SECONDS_IN_LEFT_OUT)
    gaps = []
    if paths := sorted(set.intersection(*held.values())):
        more = f" and {counted(len(paths) - 1, 'more file')}" * (len(paths) > 1)
        named = (one for one in paths if not checkout.selection.excludes(one))
        first = next(
            (f"{one} ({skipped[one].removeprefix('binary or ')})" for one in named), "an excluded file"
        )
        gaps.append(f"{first}{more}, where it also is")
    elif unread:
        gaps.append(counted(unread, "left-out file"))
    gaps += [f"the submodule {path}" for path, why in skipped.items() if why == "submodule"][:1]
    return gaps + ["what is not checked out"] * ("sparse checkout" in checkout.unseen.values())


def listed(
    listings: Sequence[Listing], others: Sequence[Start], room: int | None, is_question: bool = False
) -> list[Line]:
    """As much as fits in `room` tokens. The tallies are true of these very lines, so none may be dropped."""

    def lines(symbols: int, most: int | None, count: int) -> list[Line]:
        starts: dict[str, Start] = {}
        tallies = []
        extra = [
            one for one in others if all(one.path != file.path for own in listings for file in own.files[:2])
        ]
        free = tuning.MOST_STARTS - len(extra := extra[:2])
        for at, listing in enumerate(listings):
            files, limit = listing.files[:count], free - (len(listings) - 1 - at)
            first = 0
            for file in files:
                if not file.is_code or (file.path not in starts and len(starts) >= max(1, limit)):
                    break
                start, first = listing.start(file, len(listings) == 1, symbols, most), first + 1
                starts[file.path] = merged(starts[file.path], start) if file.path in starts else start
            tallies.append(listing.tally(files[:first], files[first:], most))
        own = [*starts.values(), *(one for one in extra if one.path not in starts), *tallies]
        asked = digest(*(line.text for line in own))
        return [replace(line, asked=asked) for line in own]

    def overflows(symbols: int, most: int | None, count: int) -> bool:
        return count_tokens(prompt(lines(symbols, most, count))) > (room or 0)

    if room is None:
        return lines(3, 3, tuning.MOST_STARTS)
    every = min(_MOST_FILES, max(3, *(len(listing.files) for listing in listings)))
    of_code = min(every, max(1, *(sum(file.is_code for file in listing.files) for listing in listings)))
    # What gives way first: mentions, then the names of the users, then a file's later lines, and last files.
    forms = [(3, None, every), (1, None, every), *((symbols, 500, of_code) for symbols in (3, 1, 0))]
    for symbols, most, least in (*forms, (0, 8, of_code), (0, 3, of_code), (0, 3, 1)):
        if not overflows(symbols, most, least):
            counts = range(least + 1, (of_code if is_question else every) + 1)
            more = bisect_left(counts, True, key=partial(overflows, symbols, most))
            return lines(symbols, most, least + more)
    return []


def merged(first: Start, second: Start) -> Start:
    symbols = {symbol.name: symbol for symbol in (*first.symbols[:2], *second.symbols, *first.symbols)}
    is_said = second.reason.text in first.reason.text
    reason = Reason("named", first.reason.text + f"; {second.reason.text}" * (not is_said))
    return replace(first, symbols=(*symbols.values(),)[:3], reason=reason, asked=first.asked + second.asked)
