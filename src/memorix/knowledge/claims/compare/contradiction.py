"""Whether two clauses are about the same thing and disagree on it."""

from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from memorix.core.terms import terms
from memorix.knowledge.claims.compare.clauses import Reading
from memorix.knowledge.claims.compare.grammar import MEANS, SLOT, Clause, without_prefix
from memorix.knowledge.claims.compare.tokens import Token, vocabulary


class Surroundings(NamedTuple):
    """What is around two clauses."""

    one: Reading
    other: Reading
    anchored: frozenset[str]  # the terms of the code that both are tied to
    apart: bool  # each is tied to code of its own


def is_minor(a: Clause, rest_a: set[str], b: Clause, rest_b: set[str], shared: set[str]) -> bool:
    """Whether the words left over are a detail that one side adds, and not a different subject or case."""
    known = vocabulary()
    two_subjects = a.subject and b.subject and not a.subject & b.subject and a.passive == b.passive
    if two_subjects and (rest_a & a.subject or rest_b & b.subject):
        return False
    if rest_a & known.generic and rest_b & known.generic:
        return False
    rest_a, rest_b = rest_a - known.generic, rest_b - known.generic
    if (rest_a or a.poles.keys() - b.poles.keys()) and (rest_b or b.poles.keys() - a.poles.keys()):
        return False
    clause, rest = (a, rest_a) if rest_a else (b, rest_b)
    if rest & (clause.condition | known.qualifiers):
        return False
    if any(clause.topic[key].kind not in ("word", "name") for key in rest):
        return False
    # With one word in common, one more makes another subject: "the build", "a cold build".
    return len(rest) <= (len(shared) + 1) // 2 and not (len(shared) < 2 and rest & clause.subject)


def contradiction(a: Clause, b: Clause, around: Surroundings) -> str | None:
    """How the clauses disagree, in a few words; None if both can hold."""
    if (a.adds or b.adds) and a.negated == b.negated:
        return None
    if around.apart and len(a.subject & b.subject) < 2:
        return None
    shared = a.topic.keys() & b.topic.keys()
    if not shared and not around.anchored and not (a.values and b.values):
        return None
    only_a, only_b = a.topic.keys() - shared, b.topic.keys() - shared
    shared |= _respelled(a, only_a, b, only_b) | _respelled(b, only_b, a, only_a)
    for clause, only in ((a, only_a), (b, only_b)) if around.anchored else ():
        only -= {
            key for key in only if key not in clause.values and _names(clause.topic[key], around.anchored)
        }
    if not _same_thing(a, b, shared, around):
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
    if rivals := rivals_of(a, only_a, b, only_b, around):
        if flips or swapped or not exclude_each_other(a, only_a, b, only_b, shared, rivals, around):
            return None
        return " against ".join(rival.shown for rival in rivals)
    if differences != 1 or not is_minor(a, only_a, b, only_b, shared):
        return None
    if flips:
        ordinal = "first" in a.poles and (only_a or only_b)  # one thing first, another last
        return None if ordinal else " against ".join(flips[0])
    return "the opposite order" if swapped else _denial(a, only_a, b, only_b, shared, around)


def _denial(
    a: Clause, only_a: set[str], b: Clause, only_b: set[str], shared: set[str], around: Surroundings
) -> str | None:
    """Of two clauses that differ in saying yes or no, and in little else."""
    if (only_a or only_b) and (shared <= a.subject & b.subject or (len(shared) < 2 and not around.anchored)):
        return None  # they share no predicate: "is YAML", "is optional"
    # A denial of something narrower is an exception: "parses comments", "does not parse nested comments".
    denial, extra, other = (a, only_a, b) if a.negated else (b, only_b, a)
    if denial.excepts and not other.excepts:
        return None  # "don't merge unless it is green" agrees with "it must be green before merging"
    narrower = extra - vocabulary().generic or denial.poles.keys() - other.poles.keys() - {"automatic"}
    return None if narrower else "one denies what the other says"


def _prefixed(a: Clause, only_a: set[str], b: Clause, only_b: set[str]) -> list[tuple[str, ...]]:
    """Takes out of the differences a pair like "unsigned" and "signed", and returns it."""
    for key in sorted(only_a - a.subject - a.condition):
        token = a.topic[key]
        if token.kind == "word" and (plain := _unprefixed(token.word)) in only_b and plain not in b.subject:
            only_a.discard(key)
            only_b.discard(plain)
            return [(token.shown, b.topic[plain].shown)]
    return []


@lru_cache(maxsize=1 << 13)
def _unprefixed(word: str) -> str:
    return vocabulary().meaning(without_prefix(word))


@lru_cache(maxsize=1 << 13)
def _parts(shown: str) -> tuple[frozenset[str], frozenset[str]]:
    """Its terms, and what the words mean of which it is made."""
    own, known = terms(shown), vocabulary()
    return frozenset(own), frozenset(map(known.meaning, own[:-1])) - known.light


def _names(token: Token, anchored: frozenset[str]) -> bool:
    return bool(parts := _parts(token.shown)[0]) and parts <= anchored


def _respelled(a: Clause, only_a: set[str], b: Clause, only_b: set[str]) -> set[str]:
    """Take out of the differences what `b` writes more briefly or in plain words, and return it."""
    found = set()
    for key in sorted([key for key in only_a if a.topic[key].kind in ("path", "code", "version")]):
        kind = a.topic[key].kind
        if kind in ("path", "code"):
            ends = () if key.isidentifier() else [other for other in only_b if key.endswith(other)]
            same = {other for other in ends if key.removesuffix(other).endswith(("/", ".", "::"))}
            same = {other for other in same if kind == "code" or b.topic[other].kind == "path"}
            parts = _parts(a.topic[key].shown)[1] if kind == "code" and key.isidentifier() else ()
            if not same and all(part in b.topic and b.topic[part].kind in ("word", "name") for part in parts):
                same = set(parts)
        else:
            same = {other for other in only_b if key.startswith(f"{other.removesuffix('.x')}.")}
            same = {other for other in same if "." in other or not key.startswith("0")}
        if same:
            found |= same
            only_a.discard(key)
            only_b -= same
    return found


def _same_thing(a: Clause, b: Clause, shared: set[str], around: Surroundings) -> bool:
    if around.apart:
        return len(shared & a.subject & b.subject) > 1
    if around.anchored:
        return bool(shared or a.head == b.head or a.poles.keys() & b.poles.keys() or not a.values)
    if (a.follows or b.follows) and not shared & a.subject & b.subject and len(shared) < 3:
        return False  # a word or two in common, somewhere in a longer note
    if a.follows and b.follows and len(shared) < 3:
        # "The timeout is 3 s" is about whatever its note is about.
        return bool(shared and around.one.context & around.other.context - shared)
    choices = {sort for sort in a.values.values() if sort.startswith("choice")} & set(b.values.values())
    return bool(shared or (choices and all(len(c.topic.keys() - vocabulary().generic) == 1 for c in (a, b))))


def _swapped(a: Clause, b: Clause) -> bool:
    return bool(
        a.order and b.order and a.order[0] & b.order[1] - a.order[1] and a.order[1] & b.order[0] - a.order[0]
    )


_COMPARABLE = (
    {"name", "choice"},
    {"name", "path"},
    {"name", SLOT},
    {"path", SLOT},
    {"choice", SLOT},
    {"choice", "path"},
)
_WAYS = dict.fromkeys(("at", "under", "inside", "into"), "in") | dict.fromkeys((*MEANS[:-1], "by"), "with")
# A row of alternatives goes by its first word.
_STORE, _LANGUAGE, _WEEKDAY = "choice of postgres", "choice of python", "choice of monday"


def rivals_of(
    a: Clause, only_a: set[str], b: Clause, only_b: set[str], around: Surroundings
) -> tuple[Token, Token] | None:
    """A value of each that answers one question in two ways."""
    others = sorted(only_b) if a.values or b.values or a.rejected or b.rejected else ()
    for mine in sorted(only_a):
        for theirs in others:
            if not (mine in a.values or theirs in b.values or a.rejected or b.rejected):
                continue
            tokens = a.topic[mine], b.topic[theirs]
            if mine in b.rejected or theirs in a.rejected:
                return tokens
            if mine in around.other.keys and theirs in around.one.keys:
                continue  # both notes give both
            one, other = a.values.get(mine), b.values.get(theirs)
            if one and other:
                if one == other or {one.split()[0], other.split()[0]} in _COMPARABLE:
                    return tokens
            # "deploy/helm holds the charts" gives as its subject what the other gives as its value.
            elif (one and theirs in b.subject) or (other and mine in a.subject):
                alike = tokens[0].kind == tokens[1].kind and tokens[0].kind in ("path", "version")
                if alike and (
                    a.subject & b.topic.keys() - b.subject or b.subject & a.topic.keys() - a.subject
                ):
                    return tokens
    return None


def exclude_each_other(
    a: Clause,
    only_a: set[str],
    b: Clause,
    only_b: set[str],
    shared: set[str],
    rivals: tuple[Token, Token],
    around: Surroundings,
) -> bool:
    """Whether the rivals are all that the clauses differ in, and only one of them can be right."""
    mine, theirs = rivals
    if _denies(a) or _denies(b) or ("default" in (a.bound, b.bound) and "" != a.bound != b.bound != ""):
        return False
    rest_a, rest_b = only_a - _whole(a, mine) - b.rejected, only_b - _whole(b, theirs) - a.rejected
    if a.bound == b.bound:
        rest_a, rest_b = rest_a - {a.bound}, rest_b - {b.bound}
    if not _one_answer(a, mine, b, theirs, bool(rest_a or rest_b), shared):
        return False
    if mine.kind == theirs.kind != "word" and _reworded(a, rest_a, b, rest_b, shared):
        return True
    return is_minor(a, rest_a, b, rest_b, shared) and not _other_attribute(
        a, rest_a, b, rest_b, shared, around
    )


def _one_answer(a: Clause, mine: Token, b: Clause, theirs: Token, leftover: bool, shared: set[str]) -> bool:
    """Whether the question that both values answer has room for only one."""
    sorts = {a.values.get(mine.key), b.values.get(theirs.key)}
    if a.head == b.head == "rais":
        return len(shared) > 2 or bool(shared & a.condition)  # on one occasion, that is
    if mine.kind == theirs.kind == "count" and not _count_alike(a, mine, b, theirs):
        return False
    telling = shared - vocabulary().generic
    if len(telling) < 2 and not (_same_role(a, mine, b, theirs) and (telling or len(sorts) == 1)):
        return False
    intros = {a.intros.get(mine.key, ""), b.intros.get(theirs.key, "")}
    how_and_where = len({intro in (*MEANS, "by") for intro in intros}) > 1
    if (
        sorts <= {"name", SLOT}
        and "" not in intros
        and (how_and_where or (intros == {"by"} and a.head != b.head))
    ):
        return False
    if SLOT in sorts:
        # A function can read two files and use two libraries.
        acts = any(a.topic[key].kind in ("code", "path") for key in a.subject) or not a.subject
        return not leftover and len(shared) > 1 and not (acts and len(shared) < 3)
    if _WEEKDAY in sorts:
        return len(sorts) == 1
    if _STORE in sorts and {mine.key, theirs.key} & {"databas", "cach"}:
        return False  # one names what the other is
    if mine.kind == theirs.kind == "path" and any(_is_within(*pair) for pair in permutations((mine, theirs))):
        return False
    if (mine.kind == "path") != (theirs.kind == "path") and a.head in a.subject:
        return False  # "is in storage.py", "is in the public API"
    # A project can have two stores and two languages.
    return bool(telling - {"choos"}) or not sorts <= {_STORE, _LANGUAGE}


def _count_alike(a: Clause, mine: Token, b: Clause, theirs: Token) -> bool:
    """False for "1000 entries" and "16 shards"."""
    counted = []
    for clause, number, other in ((a, mine, b), (b, theirs, a)):
        run = clause.phrases.get(number.key, [number.key])
        after = run[run.index(number.key) + 1 :]
        counted.append(bool(after) and other.topic.keys().isdisjoint(after))
    return not all(counted)


def _same_role(a: Clause, mine: Token, b: Clause, theirs: Token) -> bool:
    """Clauses with little in common must lead up to their values in the same way."""
    sorts = {a.values.get(mine.key, ""), b.values.get(theirs.key, "")}
    if len(sorts) == 1 and not sorts & {"name", SLOT}:
        return True
    ways = {_WAYS.get(intro, intro) for intro in (a.intros.get(mine.key, ""), b.intros.get(theirs.key, ""))}
    if a.head == b.head:
        return len(ways) == 1 or ways == {"", "as"}
    if (mine.kind == "path") != (theirs.kind == "path") and ways != {"in"}:
        return False
    # "The ORM is X" and "we use Y as the ORM"; "are stored in X" and "live in Y".
    idle = all(c.head in vocabulary().light or c.head in c.subject for c in (a, b))
    return idle and (len(ways) == 1 or not ways & {"in", "on"})


def _is_within(inner: Token, outer: Token) -> bool:
    """Or is the same place, reached from further off."""
    if inner.key.endswith("/" + outer.key.lstrip("./")) and outer.key.startswith("../"):
        return True
    return inner.key.startswith(f"{outer.key}/") and not outer.key.startswith("/")


def _whole(clause: Clause, value: Token) -> set[str]:
    """A value with the words that belong to it, like both of "GitHub Actions"."""
    run, sort = clause.phrases.get(value.key, []), clause.values.get(value.key, "")
    if sort.startswith("choice") and value.key in run:
        return {*run[: run.index(value.key) + 1], *(key for key in run if key in clause.values)}
    if sort != "name":
        return {value.key}
    return {value.key, *(key for key in run if (clause.topic[key].kind == "word") == (value.kind == "word"))}


def _reworded(a: Clause, rest_a: set[str], b: Clause, rest_b: set[str], shared: set[str]) -> bool:
    """Whether all else is alike but the verbs, and we don't know those to mean different things."""
    known = vocabulary()
    verbs = {a.head, b.head}
    only_verbs = rest_a == {a.head} - a.subject and rest_b == {b.head} - b.subject and rest_a and rest_b
    return bool(only_verbs) and len(shared) > 2 and not verbs & known.qualifiers and not verbs <= known.verbs


def _other_attribute(
    a: Clause, rest_a: set[str], b: Clause, rest_b: set[str], shared: set[str], around: Surroundings
) -> bool:
    """Whether the leftover word is what the value is of: a queue's size against its priority."""
    for clause, rest, other in ((a, rest_a, b), (b, rest_b, a)):
        rest = rest - vocabulary().generic
        if rest & clause.subject and len(shared) < 2 and not around.anchored:
            return True
        if clause.head in rest:
            nouns = clause.head in clause.subject and other.head in vocabulary().measures
            if nouns or (clause.head not in clause.subject and shared <= clause.subject):
                return True
    return False


def _denies(clause: Clause) -> bool:
    # "Uploads over 25 MB are rejected" sets a limit, as "uploads may be 25 MB" does.
    return clause.negated and "over" not in clause.poles
