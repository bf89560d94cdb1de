"""One clause's tokens into what it is about, the values that it gives, and whether it says yes or no.

There is no parser behind this: word lists and word order make the guesses.
"""

import re
from dataclasses import dataclass, field

from memorix.knowledge.claims.compare.tokens import Token, vocabulary

ARTICLES = ("the", "a", "an", "our", "its")
COPULAS = ("is", "are", "be", "=", ":", "是", "为", "は")
MEANS = ("with", "via", "through", "using", "over", "as")
_PLACES = ("in", "on", "at", "under", "to", "from", "by", "into", "behind", "inside", "在", "到")
PREPOSITIONS = frozenset((*MEANS, *_PLACES, "of", "for", "after", "before", "per", "within", "than"))
SLOT = "slot"  # a specific after any other verb: a value only between clauses that are otherwise alike
_MEASURED = ("time", "size", "share", "pixels")
_HIRAGANA = re.compile(r"[\u3040-\u309f]+")
_ADJECTIVE = re.compile(r".*(?:ed|en|ing|[ai]ble|ive|al|ic|ous|ful|less|[ae]nt|[^aeiou]y|ish|ile|er|est)")
_OPENERS = ("=", ":", "we", "always")
_ORDERING = ("before", "after", "over", "overrides", "override", "precedes", "than", "beats", "wraps")
_INFLECTED = re.compile(r"(?:[^sui]s|ed)$")
_NOUN = re.compile(
    r"(?:[ts]ion|[ae]nc[ey]|[ae]ncie|ture|\w{5}ment|[a-z]{3}(?<!f)(?<!ff)(?<!v)(?<!gg)(?<!nd)(?<!st)er)s?$"
)


@dataclass(slots=True)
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
    excepts: bool = False  # it has an "unless": what it says stops where its condition starts
    rejected: frozenset[str] = frozenset()  # the Y of "X, not Y"
    order: tuple[set[str], set[str]] | None = None  # the two sides of "before", "overrides" and the like
    bound: str = ""  # its value is a "default", a "maximum" or a "minimum"
    passive: bool = False
    adds: bool = False  # it has an "also"
    follows: bool = False  # it isn't the first of its note


def clause_of(tokens: list[Token]) -> Clause:
    known = vocabulary()
    main, condition = _split_condition(tokens)
    start = _predicate_at(main)
    verb = _main_verb_at(main, start)
    clause = Clause(
        head=_head(main, start, verb),
        bound=next((known.bounds[token.key] for token in main if token.key in known.bounds), ""),
        excepts=bool(condition) and condition[0].word in ("unless", "until", "except", "without"),
        passive=any(token.word in COPULAS for token in main[start:verb]),
        adds=any(token.word in ("also", "too", "as_well", "additionally") for token in main),
    )
    for token in condition:
        if token.word in known.negations or _is_polar(token) or carries_meaning(token):
            clause.topic[token.key] = token
            clause.condition.add(token.key)
    run: list[str] = []  # the words of the phrase that is being read
    for at, token in enumerate(main):
        is_topic = not _note_polarity(clause, main, at, start) and _is_topic(token, at < start)
        sort = _note_topic(clause, main, at, start, verb) if is_topic else None
        if is_topic and (at > verb or (at == verb and sort)):
            run.append(token.key)
            clause.phrases[token.key] = run
            continue
        run = []
        if token.word in _ORDERING and clause.order is None:
            clause.order = _keys(main[:at]), _keys(main[at + 1 :])
    if clause.order is None and verb < len(main) and main[verb].word in _ORDERING:
        clause.order = _keys(main[:verb]), _keys(main[verb + 1 :])
    return clause


def _note_polarity(clause: Clause, tokens: list[Token], at: int, start: int) -> bool:
    """Notes a negation, or a word that has an opposite. False if the token is neither."""
    token = tokens[at]
    if token.kind == "word" and token.word in vocabulary().negations:
        clause.negated ^= True
        return True
    pole = _pole(tokens, at)
    if not pole or (at < start and pole[0] != "over"):
        return False
    question, answer = pole
    if question == "*":  # it only says yes or no, as "enabled" does
        clause.negated ^= not answer
    else:
        clause.poles[question] = (answer, token.shown)
    return True


def _is_topic(token: Token, in_subject: bool) -> bool:
    return carries_meaning(token) or (
        in_subject and (_is_polar(token) or token.key in vocabulary().qualifiers)
    )


def _note_topic(clause: Clause, tokens: list[Token], at: int, start: int, verb: int) -> str | None:
    """Returns the sort of value that the token is, if any."""
    token = tokens[at]
    clause.topic[token.key] = token
    if at < start:
        clause.subject.add(token.key)
    if sort := sort_of_value(tokens, at, start, verb):
        clause.values[token.key] = sort
        intros = (said.word for said in reversed(tokens[verb:at]) if said.word in PREPOSITIONS)
        clause.intros[token.key] = next(intros, "")
    return sort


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
    return _Object(tokens, at, start, verb).sort()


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
        return "number" if action.key in ("requir", "use") else None
    # "Alice is the owner", "the search team maintains it"
    equated = action.word == "is" and tokens[verb + 1 :] and tokens[verb + 1].word in ("the", "our")
    if (equated and start == 1) or (verb == start and action.word in ("owns", "maintains")):
        return "path" if token.kind == "path" else "name"
    return None


class _Object:
    """A word, name or path in the predicate, with how the clause leads up to it."""

    def __init__(self, tokens: list[Token], at: int, start: int, verb: int) -> None:
        self.tokens, self.at, self.start, self.verb = tokens, at, start, verb
        self.token, self.action = tokens[at], tokens[verb]
        opener = at - 1  # of the word before its noun phrase
        while opener > verb and (tokens[opener].word in ARTICLES or _is_noun(tokens[opener])):
            opener -= 1
        self.opener = opener
        self.is_direct = opener <= verb
        self.intro = self.action.word if self.is_direct else tokens[opener].word
        is_placing = self.action.key in vocabulary().placing or self.action.word in COPULAS
        self.is_place = self.intro in _PLACES and is_placing
        # Only the first thing after the verb can be its answer, not the "miss" of "returns None on a miss".
        self.is_first = not any(map(carries_meaning, tokens[verb + 1 : opener]))

    def sort(self) -> str | None:
        token = self.token
        if self._leaves_room():
            return None
        if choice := vocabulary().choices.get(token.word):
            return f"choice of {choice}"
        if self.at <= self.verb or token.kind == "mark":
            return None
        sort = "path" if token.kind == "path" else "name"
        if token.kind == "word":
            return sort if self._is_word_a_value() else None
        if not self.action.word.isascii() or self._answers_the_verb() or self._is_specific_a_value():
            return sort
        # Most verbs take any number of objects: "reads A" and "reads B".
        return SLOT if self.is_first and (not self.is_direct or self.action.key in ("use", "hit")) else None

    def _leaves_room(self) -> bool:
        """Whether another could stand beside it, so that it is no value."""
        known, tokens, intro = vocabulary(), self.tokens, self.intro
        if intro == "under" and self.token.kind == "word":
            return True  # "under load"
        if intro in ("to", "from") and self.action.key in known.reaching and self._is_done_by_code():
            return True  # it can write to two files, and talk to two servers
        if intro in COPULAS and tokens[self.opener + 1].word in ("a", "an") and not self._is_of_attribute():
            return True  # a thing is of many kinds at once
        if self.action.word in ("has", "have") or intro in ("for", "of"):
            return True  # in "we use X for Y", Y is the question
        # "Is validated with X" names the one tool, though a validator checks many things.
        is_means = intro == "with" and self.verb > self.start and self.action.word.endswith("ed")
        is_put = self.is_place and self.action.key in known.placing
        return _takes_many(tokens, self.verb) and not (is_put or is_means)

    def _answers_the_verb(self) -> bool:
        """As in "uses X for Y" and "uses X to do Y", or after a verb that has one answer."""
        tokens = self.tokens
        if self.is_direct and self.action.key in ("use", "run"):
            rest = tokens if self.start else tokens[self.at + 1 :]
            has_purpose = len(rest) > 1 and rest[0].word == "to"
            if has_purpose or any(later.word in ("as", "for") for later in tokens[self.at :]):
                return True
        question = (self.action.key, "" if self.is_direct else self.intro)
        return (self.is_first or self.intro == "by") and question in vocabulary().answering

    def _is_word_a_value(self) -> bool:
        token, intro = self.token, self.intro
        if not self.action.word.isascii() or token.word.endswith("ly"):
            return False
        if self._answers_the_verb():
            return True
        if self.is_place and self.verb > self.start and intro in ("in", "inside", "to"):
            return True  # "is defined in the database"
        # A name in lower case: at the end, with no article, and no adjective.
        is_last = self.at == len(self.tokens) - 1
        is_bare = is_last and self.at - self.opener < 3 and self.tokens[self.opener + 1].word not in ARTICLES
        if intro in COPULAS:
            describes = token.key in vocabulary().adjectives or _ADJECTIVE.fullmatch(token.word)
            return self._is_of_attribute() or (is_bare and not describes)
        return is_bare and (intro in ("with", "via", "using", "through") or (self.is_place and intro != "on"))

    def _is_specific_a_value(self) -> bool:
        if self.is_place or self.intro in COPULAS or self.intro in MEANS:
            return True
        is_modifier = self.token.shown.isupper() and self.at + 1 < len(self.tokens)  # "sends JSON bodies"
        return self.token.kind == "name" and self.is_first and (self.intro in _PLACES or is_modifier)

    def _is_of_attribute(self) -> bool:
        return any(token.key in vocabulary().attributes for token in self.tokens[: self.start])

    def _is_done_by_code(self) -> bool:
        """Whether the subject acts ("the crawler writes to"), with no object to narrow it down."""
        is_active = self.verb == self.start and self.action.word.endswith("s")
        return is_active and self.tokens[self.verb + 1].word in _PLACES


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
    if before.word in ("for", "on"):
        return tokens[at].kind == "count" and not (before.word == "for" and _counts_something(tokens, at))
    if before.kind == "name" or before.word in known.choices or before.key in known.numbered:
        return before.key in known.labels
    if at - 1 == verb:
        return not verb and before.key not in known.verbs and before.word not in COPULAS
    if before.key in known.qualifiers or before.word.endswith(("ed", "ing", "ly")):
        return False
    return _is_noun(before) and tokens[at].kind == "count" and tokens[at].shown == tokens[at].key
