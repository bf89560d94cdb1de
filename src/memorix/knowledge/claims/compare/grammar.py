"""One clause's tokens into what it is about, the values that it gives, and whether it says yes or no.

There is no parser behind this: word lists and word order make the guesses.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from memorix.knowledge.claims.compare.tokens import Token, vocabulary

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


ARTICLES = ("the", "a", "an", "our", "its")
COPULAS = ("is", "are", "be", "=", ":", "是", "为", "は")
MEANS = ("with", "via", "through", "using", "over", "as")
_PLACES = ("in", "on", "at", "under", "to", "from", "by", "into", "behind", "inside", "在", "到")
PREPOSITIONS = frozenset((*MEANS, *_PLACES, "of", "for", "after", "before", "per", "within", "than"))
SLOT = "slot"  # a specific after any other verb: a value only between clauses that are otherwise alike
_MEASURED = ("time", "size", "share", "pixels")
_HIRAGANA = re.compile(r"[\u3040-\u309f]+")
_ADJECTIVE = re.compile(r".*(?:ed|en|ing|[ai]ble|ive|al|ic|ous|ful|less|[ae]nt|[^aeiou]y|ish|ile|er|est)")


def carries_meaning(token: Token) -> bool:
    if token.kind == "word":
        known = vocabulary()
        idle = token.key in known.light or token.word in known.conditions or token.word in known.auxiliaries
        return not idle and not _HIRAGANA.fullmatch(token.word)
    return token.kind != "mark" or token.word in "<>!"


def sort_of_value(tokens: list[Token], at: int, start: int, verb: int) -> str | None:
    """What sort of value a token is, or None if it only says what the clause is about.

    The predicate begins at `start`, and its main verb is at `verb`.
    """
    token = tokens[at]
    if token.kind in (*_MEASURED, "clock"):
        return None if at < start and at and tokens[at - 1].word == "for" else token.kind
    if _adds_up(tokens, at):
        return None
    if at < start:
        return _sort_in_subject(tokens, at, start, verb)
    if token.kind in ("count", "version"):
        if at - 1 == verb and tokens[verb].key == "return" and not _counts_something(tokens, at):
            return "name"  # -1 is a rival of None
        bounded = _counts_something(tokens, at) or any(t.key in ("minimum", "maximum") for t in tokens)
        return (
            None if _is_label(tokens, at, verb) or (_takes_many(tokens, verb) and not bounded) else "number"
        )
    return _sort_of_name(tokens, at, start, verb)


def _adds_up(tokens: list[Token], at: int) -> bool:
    """One who speaks Spanish may speak French. "The learning rate is 0.1" has a verb of its own."""
    known = vocabulary()
    for before in reversed(tokens[max(at - 3, 0) : at]):
        if before.word in known.acquainting and before.kind in ("word", "name"):
            return not _counts_something(tokens, at)
        if before.word in COPULAS or before.key in known.numbered or before.key in known.verbs:
            break
    return False


def _sort_in_subject(tokens: list[Token], at: int, start: int, verb: int) -> str | None:
    token, action = tokens[at], tokens[verb]
    if token.kind in ("count", "version"):
        if not at or tokens[at - 1].word in PREPOSITIONS:
            return "number" if _counts_something(tokens, at) else None
        # "Java 17 is required" leaves no room for another; "Java 17 is supported" does.
        return (
            "number"
            if tokens[at - 1].word not in ("step", "note") and action.key in ("requir", "use")
            else None
        )
    # "Alice is the owner", "the search team maintains it"
    equated = action.word == "is" and tokens[verb + 1 :] and tokens[verb + 1].word in ("the", "our")
    if (equated and start == 1) or (verb == start and action.word in ("owns", "maintains")):
        return "path" if token.kind == "path" else "name"
    return None


def _sort_of_name(tokens: list[Token], at: int, start: int, verb: int) -> str | None:
    known = vocabulary()
    token, action = tokens[at], tokens[verb]
    opener = at - 1
    while opener > verb and (tokens[opener].word in ARTICLES or _is_noun(tokens[opener])):
        opener -= 1
    direct = opener <= verb
    intro = action.word if direct else tokens[opener].word
    placed = intro in _PLACES and (action.key in known.placing or action.word in COPULAS)
    if intro == "under" and token.kind == "word":
        return None  # "under load"
    spreads = (
        intro in ("to", "from") and action.key in known.reaching and token.word not in ("primary", "replica")
    )
    if spreads and _is_done_by_code(tokens, start, verb):
        return None  # it can write to two files, and talk to two servers
    if intro in COPULAS and tokens[opener + 1].word in ("a", "an") and not _is_attribute(tokens[:start]):
        return None  # a thing is of many kinds at once
    if tokens[0].word == "there" or action.word in ("has", "have") or action.key == "watch":
        return None
    if intro in ("for", "of") or (
        _takes_many(tokens, verb)
        and not (placed and action.key in known.placing)
        and not _is_means(tokens, intro, start, verb)
    ):
        return None  # in "we use X for Y", Y is the question
    if choice := known.choices.get(token.word):
        return f"choice of {choice}"
    sort = "path" if token.kind == "path" else "name"
    if at <= verb or token.kind == "mark":
        return None
    if not action.word.isascii():
        return None if token.kind == "word" else sort
    # Only the first thing after the verb can be its answer, not the "miss" of "returns None on a miss".
    first = not any(carries_meaning(between) for between in tokens[verb + 1 : opener])
    role = (
        direct and action.key in ("use", "run") and any(later.word in ("as", "for") for later in tokens[at:])
    )
    role = role or (
        direct and action.key in ("use", "run") and _is_purpose(tokens[at + 1 :] if not start else tokens)
    )
    if token.word.endswith("ly") and token.kind == "word":
        return None
    if role or ((first or intro == "by") and (action.key, "" if direct else intro) in known.answering):
        return sort
    if token.kind == "word":
        passive = verb > start or action.key in ("live", "happen")
        if placed and passive and intro in ("in", "inside", "to"):
            return "name"  # "is defined in the database"
        # A name in lower case: at the end, with no article, and no adjective.
        alone = at == len(tokens) - 1 and at - opener < 3 and tokens[opener + 1].word not in ARTICLES
        if intro in COPULAS:
            describes = token.key in known.adjectives or _ADJECTIVE.fullmatch(token.word)
            return sort if _is_attribute(tokens[:start]) or (alone and not describes) else None
        return (
            sort
            if alone and (intro in ("with", "via", "using", "through") or (placed and intro != "on"))
            else None
        )
    named = (
        token.kind == "name" and first and (intro in _PLACES or (token.shown.isupper() and tokens[at + 1 :]))
    )
    if placed or named or intro in COPULAS or intro in MEANS:
        return sort
    # Most verbs take any number of objects: "reads A" and "reads B".
    return SLOT if first and (not direct or action.key in ("use", "hit")) else None


def _is_means(tokens: list[Token], intro: str, start: int, verb: int) -> bool:
    """ "Is validated with X" names the one tool, though a validator checks many things."""
    return intro == "with" and verb > start and tokens[verb].word.endswith("ed")


def _is_attribute(subject: list[Token]) -> bool:
    return any(token.key in vocabulary().attributes for token in subject)


def _is_done_by_code(tokens: list[Token], start: int, verb: int) -> bool:
    """Whether the subject acts ("the crawler writes to"), with no object to narrow it down."""
    return verb == start and tokens[verb].word.endswith("s") and tokens[verb + 1].word in _PLACES


def _is_purpose(rest: list[Token]) -> bool:
    return len(rest) > 1 and rest[0].word == "to"


def _is_noun(token: Token) -> bool:
    return carries_meaning(token) and token.word not in PREPOSITIONS


def _takes_many(tokens: list[Token], verb: int) -> bool:
    """Whether two objects of this verb would be two facts, as with "imports" or "is used by"."""
    action = tokens[verb]
    helped = tokens[verb - 1].word if verb else ""
    if action.key == "work" and tokens[verb + 1 :] and tokens[verb + 1].word in ("on", "with"):
        return True
    if action.word in COPULAS and tokens[verb + 1 :] and tokens[verb + 1].word in ("available", "compatible"):
        return True
    if tokens[0].word == "there" or helped == "can" or tokens[-1].word == "too":
        return True
    return action.kind == "word" and (
        action.key in vocabulary().many or (action.word in ("used", "called") and helped in COPULAS)
    )


def _counts_something(tokens: list[Token], at: int) -> bool:
    counted = tokens[at + 1] if at + 1 < len(tokens) else None
    named = at and (tokens[at - 1].kind == "name" or tokens[at - 1].word in vocabulary().choices)
    return tokens[at].kind == "count" and not named and counted is not None and _is_noun(counted)


def _is_label(tokens: list[Token], at: int, verb: int) -> bool:
    """Whether a bare number names something ("note 7", "on 503") rather than measures it."""
    known = vocabulary()
    before = tokens[at - 1] if at else None
    if before is None or not before.word.isascii():
        return False
    if before.word in ("#", "number", "note"):
        return True
    if before.word in ("for", "on") and tokens[verb].key != "listen":
        return tokens[at].kind == "count" and not (before.word == "for" and _counts_something(tokens, at))
    if before.word == "on":
        return False
    if before.kind == "name" or before.word in known.choices or before.key in known.numbered:
        return before.key in known.labels
    if at - 1 == verb:
        return not verb and before.key not in known.verbs and before.word not in COPULAS
    if before.key in known.qualifiers or before.word.endswith(("ed", "ing", "ly")):
        return False
    return _is_noun(before) and tokens[at].kind == "count" and tokens[at].shown == tokens[at].key
