"""Whether two statements say the same thing, contradict each other, or are about different things.

Two clauses conflict when they are about the same thing and differ in exactly one respect: a value, a yes or
no, or an order. Differing in two ("reads are cached", "writes are not") makes them two facts.
"""

from typing import Literal, NamedTuple

from memorix.core.terms import terms
from memorix.knowledge.claims.compare.clauses import Reading, read
from memorix.knowledge.claims.compare.contradiction import Surroundings, contradiction
from memorix.knowledge.claims.compare.replacements import replacements
from memorix.knowledge.claims.compare.tokens import vocabulary


class Statement(NamedTuple):
    text: str
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    anchors: tuple[str, ...] = ()  # specs: `path` or `path::Symbol`


class Comparison(NamedTuple):
    relation: Literal["same", "conflict", "unrelated"]
    why: str


def compare(a: Statement, b: Statement) -> Comparison:
    """`same` merges two claims, so it is said only when they differ in nothing but form."""
    one, other = read(a.text), read(b.text)
    if by_fields := _compare_fields(a, b):
        return by_fields
    apart = are_apart(a, b)
    if one.wording == other.wording and (one.wording or a.text == b.text):
        if apart:
            return Comparison("unrelated", "the same words about different code")
        return Comparison("same", "the same words and specifics")
    for teller, note, text in ((a, other, b.text), (b, one, a.text)) if not apart else ():
        if ended := next((it for it in replacements(teller.text) if it.denies(note, text)), None):
            return Comparison("conflict", f"one says that {ended.shown} was replaced")
    # A file holds too much to be the subject of "the default is 5".
    shared = [spec.partition("::")[2] for spec in a.anchors if spec in b.anchors]
    around = Surroundings(one, other, frozenset(terms(" ".join(shared))), apart)
    for mine in one.clauses:
        for theirs in other.clauses:
            if why := contradiction(mine, theirs, around):
                return Comparison("conflict", why)
    return Comparison("unrelated", "about different code" if apart else "different facts")


def may_meet(a: Statement, b: Statement) -> bool:
    """False spares `compare`: tied to different code and with no subject in common, they are unrelated."""
    if (a.subject and b.subject) or not are_apart(a, b):
        return True
    mine = read(a.text).subjects
    return len(mine) > 1 and len(mine & read(b.text).subjects) > 1


def are_apart(a: Statement, b: Statement) -> bool:
    """Whether each is tied to code of its own."""
    return a.anchors != b.anchors and _has_own_anchor(a, b) and _has_own_anchor(b, a)


def _compare_fields(a: Statement, b: Statement) -> Comparison | None:
    if not (a.subject and b.subject):
        return None
    if _field(a.subject) != _field(b.subject):
        return Comparison("unrelated", "different subjects")
    if not (a.predicate and b.predicate and a.value and b.value):
        return None
    predicate = _field(a.predicate.replace("_", " "))
    if predicate != _field(b.predicate.replace("_", " ")):
        # The texts may still contradict each other, but they are not one claim.
        return Comparison("unrelated", "different predicates") if _alike(a.text, b.text) else None
    if _field(a.value) == _field(b.value):
        if _flags(a.value) != _flags(b.value):
            return Comparison("conflict", f"{a.value} against {b.value}")
        return Comparison("same", "the same subject, predicate and value") if _adds_nothing(a, b) else None
    known = vocabulary()
    if any(known.meaning(word) in known.many or word == "use" for word in predicate[:1]):
        return Comparison("unrelated", f"both can hold for {a.predicate}")
    return Comparison("conflict", f"{a.value} against {b.value}")


def _field(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in read(text).wording) or (text,)


def _flags(text: str) -> list[str]:
    """In these, another case is another value."""
    return [word for word in read(text).wording if word.startswith("-") or len(word) == 1]


def _alike(one: str, other: str) -> bool:
    return read(one).wording == read(other).wording


def _adds_nothing(a: Statement, b: Statement) -> bool:
    """Whether both texts only spell out their fields, so that merging them loses nothing."""

    def said(note: Reading) -> list[tuple[set[str], bool, set[str]]]:
        return [(set(c.topic) - fields, c.negated, set(c.poles)) for c in note.clauses]

    fields = (
        read(f"{a.subject} {a.predicate} {a.value} {b.value}".replace("_", " ")).keys
        | read(a.subject or "").keys
    )
    return said(read(a.text)) == said(read(b.text)) == [(set(), False, set())]


def _has_own_anchor(a: Statement, b: Statement) -> bool:
    """Whether `a` is tied to code that `b` has nothing to do with."""
    for mine in a.anchors:
        for theirs in b.anchors:
            if _overlap(mine, theirs):
                break
        else:
            return True
    return False


def _overlap(one: str, other: str) -> bool:
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if not long.startswith(short.rstrip("/")):
        return False
    return long == short or long.startswith((f"{short}::", f"{short}.", f"{short.rstrip('/')}/"))
