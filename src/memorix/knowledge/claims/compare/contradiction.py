"""Whether two clauses are about the same thing and disagree on it."""

from memorix.core.terms import terms
from memorix.knowledge.claims.compare.grammar import Clause, without_prefix
from memorix.knowledge.claims.compare.overlap import Setting, is_minor
from memorix.knowledge.claims.compare.rivals import exclude_each_other, rivals_of
from memorix.knowledge.claims.compare.tokens import Token
from memorix.knowledge.claims.compare.vocabulary import vocabulary


def contradiction(a: Clause, b: Clause, setting: Setting) -> str | None:
    """How the clauses disagree, in a few words; None if both can hold."""
    if (a.adds or b.adds) and a.negated == b.negated:
        return None
    shared = a.topic.keys() & b.topic.keys()
    if not shared and not setting.anchored and not (a.values and b.values):
        return None
    only_a, only_b = set(a.topic) - shared, set(b.topic) - shared
    shared |= _respelled(a, only_a, b, only_b) | _respelled(b, only_b, a, only_a)
    for clause, only in ((a, only_a), (b, only_b)):
        only -= {
            key for key in only if key not in clause.values and _names(clause.topic[key], setting.anchored)
        }
    if not _same_thing(a, b, shared, setting):
        return None

    flips: list[tuple[str, ...]] = [
        (word, b.poles[q][1]) for q, (yes, word) in a.poles.items() if b.poles.get(q, (yes,))[0] != yes
    ]
    flips += _prefixed(a, only_a, b, only_b) or [pair[::-1] for pair in _prefixed(b, only_b, a, only_a)]
    swapped = _swapped(a, b)
    differences = len(flips) + (a.negated != b.negated) + swapped
    if {a.head, b.head} == {"return", "rais"} and not differences:
        answers = {a.head, b.head, *a.values, *b.values}
        return "returning against raising" if len(shared) > 1 and only_a | only_b <= answers else None
    if rivals := rivals_of(a, only_a, b, only_b, setting):
        if flips or swapped or not exclude_each_other(a, only_a, b, only_b, shared, rivals, setting):
            return None
        return " against ".join(rival.shown for rival in rivals)
    if differences != 1 or not is_minor(a, only_a, b, only_b, shared):
        return None
    if flips:
        ordinal = "first" in a.poles and (only_a or only_b)  # one thing first, another last
        return None if ordinal else " against ".join(flips[0])
    if swapped:
        return "the opposite order"
    if (only_a or only_b) and (shared <= a.subject & b.subject or (len(shared) < 2 and not setting.anchored)):
        return None  # they share no predicate: "is YAML", "is optional"
    # A denial of something narrower is an exception: "parses comments", "does not parse nested comments".
    denial, extra, other = (a, only_a, b) if a.negated else (b, only_b, a)
    narrower = extra - vocabulary().generic or denial.poles.keys() - other.poles.keys() - {"automatic"}
    return None if narrower else "one denies what the other says"


def _prefixed(a: Clause, only_a: set[str], b: Clause, only_b: set[str]) -> list[tuple[str, ...]]:
    """Takes out of the differences a pair like "unsigned" and "signed", and returns it."""
    for key in sorted(only_a - a.subject - a.condition):
        token = a.topic[key]
        plain = vocabulary().meaning(without_prefix(token.word))
        if token.kind == "word" and plain in only_b - b.subject:
            only_a.discard(key)
            only_b.discard(plain)
            return [(token.shown, b.topic[plain].shown)]
    return []


def _names(token: Token, anchored: frozenset[str]) -> bool:
    return bool(anchored) and bool(parts := terms(token.shown)) and anchored.issuperset(parts)


def _respelled(a: Clause, only_a: set[str], b: Clause, only_b: set[str]) -> set[str]:
    """Take out of the differences what `b` writes more briefly or in plain words, and return it."""
    known = vocabulary()
    found = set()
    for key in sorted(only_a):
        kind = a.topic[key].kind
        if kind in ("path", "code"):
            same = {other for other in only_b if key.endswith((f"/{other}", f".{other}", f"::{other}"))}
            same = {other for other in same if kind == "code" or b.topic[other].kind == "path"}
            parts = {known.meaning(part) for part in terms(a.topic[key].shown)[:-1]} - known.light
            plain = {other for other, token in b.topic.items() if token.kind in ("word", "name")}
            if not same and kind == "code" and key.isidentifier() and parts and parts <= plain:
                same = parts
        elif kind == "version":
            same = {other for other in only_b if key.startswith(f"{other.removesuffix('.x')}.")}
            same = {other for other in same if "." in other or not key.startswith("0")}
        else:
            continue
        if same:
            found |= same
            only_a.discard(key)
            only_b -= same
    return found


def _same_thing(a: Clause, b: Clause, shared: set[str], setting: Setting) -> bool:
    if setting.apart:
        return len(shared & a.subject & b.subject) > 1
    if setting.anchored:
        return bool(shared or a.head == b.head or a.poles.keys() & b.poles.keys() or not a.values)
    if (a.follows or b.follows) and not shared & a.subject & b.subject and len(shared) < 3:
        return False  # a word or two in common, somewhere in a longer note
    if a.follows and b.follows and len(shared) < 3:
        # "The timeout is 3 s" is about whatever its note is about.
        return bool(shared and setting.one.context & setting.other.context - shared)
    choices = {sort for sort in a.values.values() if sort.startswith("choice")} & set(b.values.values())
    return bool(shared or (choices and all(len(c.topic.keys() - vocabulary().generic) == 1 for c in (a, b))))


def _swapped(a: Clause, b: Clause) -> bool:
    return bool(
        a.order and b.order and a.order[0] & b.order[1] - a.order[1] and a.order[1] & b.order[0] - a.order[0]
    )
