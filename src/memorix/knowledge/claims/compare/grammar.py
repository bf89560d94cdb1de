"""One clause's tokens into what it is about, the values that it gives, and whether it says yes or no.

There is no parser behind this: word lists and word order make the guesses.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from memorix.knowledge.claims.compare.tokens import Token
from memorix.knowledge.claims.compare.values import (
    ARTICLES,
    COPULAS,
    PREPOSITIONS,
    carries_meaning,
    sort_of_value,
)
from memorix.knowledge.claims.compare.vocabulary import vocabulary

_OPENERS = ("=", ":", "we", "always")
_ORDERING = ("before", "after", "over", "overrides", "override", "precedes", "than", "beats", "wraps")
_INFLECTED = re.compile(r"(?:[^sui]s|ed)$")
_NOUN = re.compile(
    r"(?:[ts]ion|[ae]nc[ey]|[ae]ncie|ture|\w{5}ment|[a-z]{3}(?<!f)(?<!ff)(?<!v)(?<!gg)(?<!nd)(?<!st)er)s?$"
)


@dataclass
class Clause:
    topic: dict[str, Token] = field(default_factory=dict)  # every token that carries meaning, by key
    subject: set[str] = field(default_factory=set)
    head: str = ""  # the noun of "the pool size is", or the verb of "the pool grows"
    condition: set[str] = field(default_factory=set)
    values: dict[str, str] = field(default_factory=dict)  # key -> its sort; values of one sort are rivals
    phrases: dict[str, list[str]] = field(default_factory=dict)  # key -> the run of words that it is in
    intros: dict[str, str] = field(default_factory=dict)  # a value's key -> the preposition before it
    poles: dict[str, tuple[bool, str]] = field(default_factory=dict)  # question -> its answer, and the word
    negated: bool = False
    rejected: frozenset[str] = frozenset()  # the Y of "X, not Y"
    order: tuple[set[str], set[str]] | None = None  # the two sides of "before", "overrides" and the like
    bound: str = ""  # its value is a "default", a "maximum" or a "minimum"
    passive: bool = False
    adds: bool = False  # it has an "also"
    follows: bool = False  # it isn't the first of its note


def clause_of(tokens: list[Token]) -> Clause:
    known = vocabulary()
    clause = Clause()
    main, condition = _split_condition(tokens)
    for token in condition:
        if token.word in known.negations or _is_polar(token) or carries_meaning(token):
            clause.topic[token.key] = token
            clause.condition.add(token.key)
    for before, token in pairwise(condition):
        if before.key in ("reach", "exceed") and token.key[0].isdigit():
            clause.values[token.key] = "threshold"
    start = _predicate_at(main)
    verb = _main_verb_at(main, start)
    clause.head = _head(main, start, verb)
    clause.bound = next((known.bounds[token.key] for token in main if token.key in known.bounds), "")
    clause.passive = any(t.word in (*COPULAS, "get", "gets") for t in main[start:verb])
    clause.adds = any(token.word in ("also", "too", "as_well", "additionally") for token in main)
    run: list[str] = []
    for at, token in enumerate(main):
        pole = _pole(main, at)
        if token.word == "off" and at and main[at - 1].key in ("sign", "back", "kick", "cut"):
            continue
        if token.kind == "word" and token.word in known.negations:
            clause.negated ^= True
        elif pole and (at >= start or pole[0] == "over") and not (at == verb and pole[0] == "uppercase"):
            if pole[0] == "*":
                clause.negated ^= not pole[1]
            else:
                clause.poles[pole[0]] = (pole[1], token.shown)
        elif carries_meaning(token) or (at < start and (_is_polar(token) or token.key in known.qualifiers)):
            clause.topic[token.key] = token
            if at < start:
                clause.subject.add(token.key)
            if sort := sort_of_value(main, at, start, verb):
                clause.values[token.key] = sort
                intros = (said.word for said in reversed(main[verb:at]) if said.word in PREPOSITIONS)
                clause.intros[token.key] = next(intros, "")
            if at > verb or (at == verb and sort):
                run.append(token.key)
                clause.phrases[token.key] = run
                continue
        run = []
        if token.word in _ORDERING and clause.order is None:
            clause.order = _keys(main[:at]), _keys(main[at + 1 :])
    if clause.order is None and verb < len(main) and main[verb].word in _ORDERING:
        clause.order = _keys(main[:verb]), _keys(main[verb + 1 :])
    return clause


def without_prefix(word: str) -> str:
    """What is left of a word if its start is read as a negating prefix."""
    return re.sub(r"^(?:un|non|in|im|ir|dis)(?=[a-z]{4})", "", word)


def _keys(tokens: list[Token]) -> set[str]:
    return {token.key for token in tokens if carries_meaning(token)}


def _is_polar(token: Token) -> bool:
    return token.word in vocabulary().poles and token.word not in PREPOSITIONS - {"before", "after"}


def _split_condition(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    known = vocabulary()
    start = next((at for at, t in enumerate(tokens) if t.kind == "word" and t.word in known.conditions), None)
    if start is None and tokens[1:] and tokens[0].word in ("with", "without", "before", "after", "since"):
        start = None if tokens[0].word == "after" and tokens[1].kind in ("count", "time") else 0
    if start is None:
        return tokens, []
    end = next((at for at in range(start, len(tokens)) if tokens[at].word == ","), None)
    if end is None and start == 0:  # no comma: the main clause starts at the next "the" or "we"
        openers = (at for at in range(2, len(tokens)) if tokens[at].word in ("the", "we", "it", "you"))
        end = next((at for at in openers if tokens[at - 1].word not in PREPOSITIONS), None)
    end = len(tokens) if end is None else end
    return tokens[:start] + tokens[end + 1 if tokens[end:] and tokens[end].word == "," else end :], tokens[
        start:end
    ]


def _predicate_at(tokens: list[Token]) -> int:
    """Where the subject ends: 0 for an order, or where there is no telling."""
    known = vocabulary()
    plain = [at for at, token in enumerate(tokens) if token.kind in ("word", "mark")]
    likeness = {at: _verb_likeness(tokens, at) for at in plain}
    likeliest = max(plain, key=likeness.__getitem__, default=0)
    for at in plain:
        word = tokens[at].word
        if word in ("no", "without") and likeliest < at and likeness[likeliest] > 0:
            continue
        if word in known.auxiliaries or word in known.negations or word in _OPENERS:
            return at
    return likeliest if likeness.get(likeliest, 0) > 0 else 0


def _verb_likeness(tokens: list[Token], at: int) -> float:
    """Most English verbs are nouns too, so the neighbours decide: "the health check hits /status"."""
    token, before, after = tokens[at], tokens[at - 1] if at else None, tokens[at + 1 : at + 2]
    if not token.word.isascii():
        return float(_can_be_verb(token))
    if before and _opens_a_noun(before) and (before.kind != "count" or at == 1):
        return 0
    inflected = bool(before) and _INFLECTED.search(token.word) is not None
    if not (_can_be_verb(token) or (inflected and after)):
        return 0
    if before is None and token.word in ("use", "put", "keep"):
        return 9
    if before is None and token.word.endswith("s") and after and _can_be_verb(after[0]):
        return 0  # "Backups finish"
    agrees = inflected or (
        before.word.endswith("s") if before else not token.word.endswith(("s", "ing", "ed"))
    )
    likeness = 2.0 * _can_be_verb(token) + 1.5 * agrees - 0.35 * at
    for following in after:
        if following.kind != "word" or _opens_a_noun(following):
            likeness += 1.5
        elif _can_be_verb(following) and tokens[at + 2 :]:
            likeness -= 1
    return max(likeness, 0.1)


def _can_be_verb(token: Token) -> bool:
    known = vocabulary()
    listed = token.key in known.verbs or token.key in known.many or token.word in ("time_out", "times_out")
    return token.kind == "word" and listed and not _NOUN.search(token.word)


def _main_verb_at(tokens: list[Token], start: int) -> int:
    """Past the helping words: the "tested" of "is not tested", but the "is" of "is 5"."""
    known = vocabulary()
    for at in range(start, len(tokens)):
        word = tokens[at].word
        helps = word in known.auxiliaries or word in known.negations or word in _OPENERS
        if (
            helps
            or (word.endswith("ly") and at + 1 < len(tokens))
            or word in ("only", "also", "now", "still")
        ):
            continue
        after_copula = at > start and tokens[at - 1].word in (*COPULAS, "has", "have")
        participle = word.endswith(("ed", "en", "ing")) or tokens[at].key in known.verbs
        return (
            at - 1 if at > start and (tokens[at].kind != "word" or (after_copula and not participle)) else at
        )
    return max(start, len(tokens) - 1)


def _head(tokens: list[Token], start: int, verb: int) -> str:
    if verb >= len(tokens) or not tokens[verb].word.isascii():
        return ""
    if tokens[verb].word not in COPULAS:
        return tokens[verb].key
    end = next((at for at in range(1, start) if tokens[at].word in PREPOSITIONS), start)
    return tokens[end - 1].key if end else ""


def _opens_a_noun(token: Token) -> bool:
    return token.word in ARTICLES or token.word in PREPOSITIONS or token.kind == "count"


def _pole(tokens: list[Token], at: int) -> tuple[str, bool] | None:
    token = tokens[at]
    if token.kind == "code" and token.word not in ("true", "false"):
        return None
    poles = vocabulary().poles
    pole = poles.get(token.word)
    if not pole and (plain := poles.get(without_prefix(token.word))):
        pole = plain[0], not plain[1]
    measures = at + 1 < len(tokens) and tokens[at + 1].key[0].isdigit()
    if pole and pole[0] == ("before" if measures else "over"):
        return "*", True  # "expires after 5 s" orders nothing, and "over HTTP" is no amount
    return pole
