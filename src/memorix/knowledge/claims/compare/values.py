"""Which tokens of a clause are values: answers that leave no room for a second one."""

import re

from memorix.knowledge.claims.compare.tokens import Token
from memorix.knowledge.claims.compare.vocabulary import vocabulary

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
