"""What a claim keeps when it is reworded or stated again: fields, evidence and anchors that still fit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from memorix.codegraph.anchors import Anchor, AnchorStatus, Change, is_present, judge, rebind
from memorix.codegraph.anchors.values import stated_values, vanished
from memorix.codegraph.verdicts import Doubt, change_behind, grounded, weigh
from memorix.core.errors import MemorixError
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim, Dispute, Evidence
from memorix.knowledge.claims.compare import Statement, compare

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout


_ALWAYS = ("kind", "scope", "tags", "topic_key", "links", "pinned", "when", "errors", "globs")
_DATES = ("valid_from", "valid_to", "stale_after")
_WORD = re.compile(r"[\w'’]+")
_TIME = re.compile(
    r"\b(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d{1,4}"
    r"|\d\d?(?:st|nd|rd|th)? (?:of )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    r"|january|february|march|april|june|july|august|september|october|november|december"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|q[1-4]|\d{4}-\d\d(?:-\d\d)?|\d\d?/\d\d?(?:/\d+)?)\b"
    r"|\d+月(?:\d+日)?",
    re.IGNORECASE,
)
_MOST_WORDS = 2000  # past this, nothing counts as a typo's correction


class Revision:
    """`named` says that the writer named the claim, rather than met it under a topic key."""

    def __init__(self, old: Claim, text: str, named: bool) -> None:
        self.old = old
        self._text = text
        self._named = named

    @cached_property
    def says_otherwise(self) -> bool:
        """Whether what bore out the old words can't bear out the new."""
        if _values(self.old.text) - _values(self._text):
            return True
        return compare(Statement(self.old.text), Statement(self._text)).relation == "conflict"

    @cached_property
    def is_respelling(self) -> bool:
        """Whether it only mends typos, case or punctuation. That is no look at the code."""
        old, new = (_WORD.findall(text.lower()) for text in (self.old.text, self._text))
        if max(len(old), len(new)) > _MOST_WORDS or _values(self._text) - _values(self.old.text):
            return False
        edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return not self.says_otherwise and all(
            _is_typo(old[a:b], new[c:d], old[max(0, a - 1) : b + 1])
            for how, a, b, c, d in edits
            if how != "equal"
        )

    def fields(self) -> dict[str, Any]:
        names = list(_ALWAYS)
        if self._named or self.is_respelling:
            names += ["review", "confidence", *self._fitting_fields()]
        blank = Claim("")
        kept = {name: value for name in names if (value := getattr(self.old, name)) != getattr(blank, name)}
        if alternatives := [one for one in self.old.alternatives if not self._now_names(one)]:
            kept["alternatives"] = alternatives
        if kept.get("kind") == "relation" and not {"subject", "predicate", "value"} <= kept.keys():
            del kept["kind"]
        return kept

    def evidence(self) -> list[Evidence]:
        """Never the old words themselves, which are in the history."""
        if self.says_otherwise or not (self._named or self.is_respelling):
            return []
        cited = [one for one in self.old.evidence if one.kind != "observation" or one.locator == "quoted"]
        if self.is_respelling:
            return cited
        # A document that the old words were read from doesn't have the new ones.
        return [
            one
            for one in cited
            if one.relation != "contradicts" and (one.kind, one.relation) != ("document", "derives")
        ]

    def disputes(self) -> Sequence[Dispute]:
        return self.old.disputes if self.is_respelling else ()

    def is_about(self, anchor: Anchor) -> bool:
        """Whether the new words name the anchor's symbol or file, or say what the old ones did."""
        name = anchor.symbol.rpartition(".")[2] if anchor.symbol else anchor.path.rpartition("/")[2]
        is_named = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._text)
        return bool(is_named) or self.is_respelling

    def _fitting_fields(self) -> list[str]:
        if self.is_respelling:
            return ["subject", "predicate", "value", "observed_at", *_DATES]
        old, names = self.old, []
        if not self._no_longer_names(old.subject):
            has_value = self._names(self._text, old.value) or not (
                self.says_otherwise or self._no_longer_names(old.value)
            )
            names += ["subject", "predicate", *["value"] * has_value]
        if _times(old.text) <= _times(self._text):
            names += _DATES
        return names if self.says_otherwise else [*names, "observed_at"]

    def _no_longer_names(self, label: str | None) -> bool:
        return self._names(self.old.text, label) and not self._names(self._text, label)

    def _now_names(self, label: str) -> bool:
        return (
            self.says_otherwise and self._names(self._text, label) and not self._names(self.old.text, label)
        )

    @staticmethod
    def _names(text: str, label: str | None) -> bool:
        wanted = {*terms(label or ""), *re.findall(r"\d+", label or "")}
        return bool(wanted) and wanted <= {*terms(text), *re.findall(r"\d+", text)}


def _values(text: str) -> set[str]:
    return {value for value, is_sure in stated_values(text).items() if is_sure and re.search(r"\d", value)}


def _times(text: str) -> set[str]:
    return {found.lower() for found in _TIME.findall(text)}


def _is_typo(old: Sequence[str], new: Sequence[str], around: Sequence[str]) -> bool:
    from rapidfuzz.distance import OSA

    if not new:
        return len(old) == 1 and around.count(old[0]) > 1  # a word that was typed twice
    pairs = zip(old, new, strict=True) if len(old) == len(new) else [("".join(old), "".join(new))]
    return all(
        sorted(one) == sorted(other)
        or OSA.distance(one, other) <= min(2, max(len(one), len(other)) // 4 or int(one[:1] == other[:1]))
        for one, other in pairs
    )


class Objection(NamedTuple):
    """Why the code doesn't bear out some words."""

    status: AnchorStatus
    change: Change | None  # what it has in place of a stated value; None if it is gone

    def __str__(self) -> str:
        name = one_line(self.status.symbol or self.status.path)
        if not self.change:
            return f"{one_line(self.status.anchor.spec)} is gone"
        when = f", in {self.change.commit[:7]}" if self.change.commit else ""
        return f"in {name}, {self.change.summary}{when}"


def objections(checkout: Checkout | None, anchors: Sequence[Anchor], text: str) -> list[Objection]:
    """Contradictions first."""
    if not checkout:
        return []
    statuses = judge(checkout, anchors)
    # What another branch says is held against the code here too.
    here = [
        one._replace(state="changed", why="")
        if one.state == "elsewhere" and is_present(checkout, one)
        else one
        for one in statuses
    ]
    doubts = [doubt for doubt in weigh(checkout, text, here).doubts if doubt.contradicts]
    # After a rewrite no one value stands in the place of the stated one, which has left the file.
    told = {doubt.status.anchor for doubt in doubts}
    for one in here:
        if one.state == "changed" and one.anchor not in told and one.path in checkout.files:
            value = vanished(text, one.anchor.text, checkout.source(one.path) or b"")
            doubts += [Doubt(one, one_line(f"`{value}` is no longer there"), value)] if value else []
    own = {one.anchor: one for one in statuses}
    found = [
        Objection(own.get(one.status.anchor, one.status), change_behind(checkout, one)) for one in doubts
    ]
    return found + [Objection(one, None) for one in statuses if one.state == "gone"]


def renewed(
    checkout: Checkout | None, held: Sequence[Anchor], bound: Sequence[Anchor], text: str
) -> list[Anchor]:
    """The `held` anchors tied to the code as it is now, with those just `bound`.

    One that the words are at odds with stays as it was, so that the claim stays in doubt.
    """
    at_odds = [one.status.anchor for one in objections(checkout, held, text) if one.change]
    is_of_grounds = any(anchor not in held for anchor in at_odds)
    doubted = {anchor.spec: anchor for anchor in held if is_of_grounds or anchor in at_odds}
    sound = [anchor for anchor in held if anchor.spec not in doubted]
    if checkout and sound:
        sound = grounded(checkout, text, rebind(checkout, sound, text))
    anchors = {one.spec: one for one in sound}
    for anchor in bound:
        if not anchor.found or anchor.spec not in anchors:
            anchors[anchor.spec] = anchor
    return list((anchors | doubted).values())


def replaced(checkout: Checkout | None, held: Sequence[Anchor], bound: Sequence[Anchor]) -> list[Anchor]:
    """For a change that vouches for nothing: given anchors replace the held ones, but none is tied anew."""
    now = [one.now for one in judge(checkout, held)] if checkout else []
    by_spec = {spec: anchor for anchor, spec in zip(held, now, strict=False) if spec}
    by_spec |= {anchor.spec: anchor for anchor in held}
    kept = [] if any(not anchor.found for anchor in bound) else list(held)
    return list(dict.fromkeys([*kept, *(by_spec.get(anchor.spec, anchor) for anchor in bound)]))


def without(checkout: Checkout | None, anchors: Sequence[Anchor], specs: Sequence[str]) -> list[Anchor]:
    """A spec names an anchor as it was bound, or by where its code is now."""
    moved = {one.anchor for one in judge(checkout, anchors) if one.now in specs} if checkout and specs else ()
    return [one for one in anchors if one.spec not in specs and one not in moved]


def require_held(checkout: Checkout | None, anchors: Sequence[Anchor], specs: Sequence[str]) -> None:
    for spec in specs:
        if len(without(checkout, anchors, [spec])) == len(anchors):
            held = one_line(", ".join(anchor.spec for anchor in anchors), 300) or "none"
            raise MemorixError(f"The claim has no anchor {one_line(spec, 200)}. It has: {held}.")
