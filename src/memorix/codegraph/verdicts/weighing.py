"""Weighs a claim against its anchors and their grounds. Each answer is cached by the content that gave it."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from memorix.codegraph.anchors import HOLDING, Anchor, AnchorStatus, is_present, judge
from memorix.codegraph.anchors.reader import CheckoutReader, content_key
from memorix.codegraph.anchors.values import lost, replaced, stated_values
from memorix.codegraph.verdicts.bearing import Scope
from memorix.codegraph.verdicts.callers import ONLY, doubt_about_users
from memorix.codegraph.verdicts.comparing import Comparer, Outcome, code_then
from memorix.codegraph.verdicts.focus import Key
from memorix.codegraph.verdicts.grounding import grounds_of, reading_of, unmet_number
from memorix.codegraph.verdicts.model import RULES, USERS, Doubt, Judgement, gravest_first
from memorix.codegraph.verdicts.pointing import is_misdirected, only_points_to, points_to
from memorix.codegraph.verdicts.reading import Reading
from memorix.codegraph.verdicts.steps import is_code
from memorix.core.redaction import redact
from memorix.core.text import one_line


class Scales:
    """For one claim."""

    def __init__(self, reader: CheckoutReader, text: str, statuses: Sequence[AnchorStatus]) -> None:
        self._reader, self._text, self._statuses = reader, text, statuses
        self._anchors = [status.anchor for status in statuses]
        self._standing: list[int] = []
        self._compared: set[str] = set()  # the files whose parts need no comparing of their own

    def judgement(self) -> Judgement:
        found = [*map(self._of_anchor, self._statuses), *self._of_grounds()]
        if not any(found):
            found = [unmet_number(self._reader, self._text, self._anchors)]
        standing = [self._reading.values[at].shown for at in sorted(set(self._standing))]
        standing = sorted((value for value in standing if value in self._text), key=self._text.find)
        return Judgement(self._statuses, gravest_first([doubt for doubt in found if doubt]), standing)

    def bore(self, status: AnchorStatus, source: bytes) -> bool | None:
        """Whether this content of its file would have put the claim in doubt. None if that can't be told."""
        outcome = self._compare(status, source) if status.anchor.resolved else None
        return outcome and outcome.bears

    @cached_property
    def _reading(self) -> Reading:
        return reading_of(self._text, self._anchors)

    @cached_property
    def _grounds(self) -> list[Anchor]:
        if all(status.state == "gone" for status in self._statuses):  # in doubt, whatever history gives
            return list(dict.fromkeys(ground for anchor in self._anchors for ground in anchor.grounds))
        return grounds_of(self._reader, self._text, self._anchors)

    def _of_anchor(self, status: AnchorStatus) -> Doubt | None:
        anchor, is_changed = status.anchor, status.state == "changed"
        if status.state not in (*HOLDING, "changed") or (is_changed and status.why):
            return Doubt(status)
        if status.now and is_misdirected(self._text, status):
            return Doubt(status._replace(state="changed"), f"it was {anchor.spec}")
        if only_points_to(self._text, anchor):
            return None
        if not is_changed:
            is_whole = status.edited and (anchor.kind == "file" or anchor.shallow)
            return self._doubt(status, outcome) if is_whole and (outcome := self._outcome(status)) else None
        outcome = self._outcome(status) if anchor.resolved else None
        if anchor.symbol and outcome and not outcome.bears:
            return self._doubt(status, outcome)
        if anchor.symbol and not outcome and any(ground.found for ground in anchor.grounds):
            return None  # its parts tell
        return self._replaced_setting(status) or (
            self._doubt(status, outcome) if outcome and outcome.bears else Doubt(status)
        )

    def _replaced_setting(self, status: AnchorStatus) -> Doubt | None:
        """A file's anchor keeps the settings that the claim states, so this needs no earlier version."""
        stated = stated_values(self._text)
        for one in lost(self._reader.source(status.path) or b"", status.anchor.watched):
            if one.now and len(one.now) == 1 and replaced(stated, one.value, one.now[0]):
                return Doubt(status, one_line(redact(one.fact)), one.value)
        return None

    def _of_grounds(self) -> Iterator[Doubt | None]:
        reader, edited = self._reader, []
        for ground in self._grounds:
            if ground.kind == USERS:
                yield doubt_about_users(reader, ground)
            elif not (ground.blob and reader.files.get(ground.path) == ground.blob):
                edited += [ground] * (not ground.found or ground.path not in self._compared)
        for status in judge(reader.checkout, edited):
            if status.state in HOLDING and status.symbol:
                continue
            if status.state == "unknown":
                yield Doubt(status)
            elif is_present(reader.checkout, status):
                outcome = self._outcome(status)
                yield self._doubt(status, outcome or Outcome(bears=True))
            elif self._is_still_needed(status.anchor):
                yield Doubt(status._replace(state="gone"))

    def _is_still_needed(self, ground: Anchor) -> bool:
        """If the anchored code has stopped using it, comparing that code tells what came of it."""
        names = ground.watched or [(ground.symbol or "").rpartition(".")[2]]
        sources = [self._reader.source(one.path) or b"" for one in self._statuses]
        return ground.found or any(
            name.encode("utf-8", "replace") in one for name in names for one in sources
        )

    def _doubt(self, status: AnchorStatus, outcome: Outcome) -> Doubt | None:
        if not outcome.bears:
            self._standing += outcome.standing
            return None
        return Doubt(status._replace(state="changed", why=""), outcome.summary, outcome.replaced)

    def _outcome(self, status: AnchorStatus) -> Outcome | None:
        """None if one of the two versions can't be had."""
        reader, anchor = self._reader, status.anchor
        question = (
            RULES,
            self._text,
            [(content_key(one), one.found, one.commit, one.blob) for one in (anchor, *self._anchors)],
            status.now,
            reader.content_id(status.path),
            anchor.dirty and reader.head,  # any commit may bring the code that it was tied to
        )
        compare = partial(self._compare, status, reader.source(status.path) or b"")
        kept = reader.cached(question, compare)
        if kept and Outcome(*kept).looked_around:
            kept = reader.cached((*question, reader.checkout.snapshot.id), compare)
        if kept and anchor in self._anchors:
            self._compared.add(anchor.path)
        return Outcome(*kept) if kept else None

    def _compare(self, status: AnchorStatus, source: bytes) -> Outcome | None:
        anchor = status.anchor
        is_own = anchor in self._anchors
        is_subject = is_own and self._is_subject(anchor)
        scope = Scope(
            is_subject=is_subject,
            is_flagged=is_subject and bool(anchor.symbol) and not anchor.shallow,
            is_code=is_code(status.path),
            leads=() if is_own else anchor.watched,
            known=self._known(anchor),
        )
        return Comparer(self._reader, self._reading).outcome(status, source, scope)

    def _is_subject(self, anchor: Anchor) -> bool:
        """Whether the claim says something of this code, rather than of its name or of code that uses it."""
        is_chief = not anchor.found or (
            anchor == self._anchors[0] and all(one.found for one in self._anchors)
        )
        is_of_users = any(ground.kind == USERS and ground.shape == ONLY for ground in self._grounds)
        return is_chief and not is_of_users and not points_to(self._text, anchor)

    def _known(self, apart_from: Anchor) -> set[Key]:
        """The claim's values that its other code had."""
        every = (one for one in (*self._anchors, *self._grounds) if one.kind != USERS)
        others = [one for one in every if not _overlap(one, apart_from)]
        codes = (code_then(self._reader, one) for one in others if self._reading.values and one.symbol)
        steps = (step for code in codes if code for step in code.steps)
        return {value for step in steps for value in self._reading.stated(step.tokens)}


def _overlap(one: Anchor, other: Anchor) -> bool:
    """Whether they are the same, or one symbol is inside the other."""
    outer, inner = sorted((one.spec, other.spec))
    return one == other or (bool(one.symbol and other.symbol) and inner.startswith(f"{outer}."))
