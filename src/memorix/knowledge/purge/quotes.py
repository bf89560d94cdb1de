"""For a purge: finds the claims' words in all other records, and takes them out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import Any, NamedTuple

from memorix.codegraph.anchors.tokens import code_tokens
from memorix.codegraph.providers.languages import language_of, language_role
from memorix.core.redaction import REDACTED
from memorix.core.sentences import sentences
from memorix.core.terms import STOP_WORDS
from memorix.core.text import strings_in
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.events import blanked, fields_of
from memorix.knowledge.workspace.pages.markup import short, unescaped
from memorix.store.ledger import ERASURES, Record, erasures, items_in, text_in

_SHORTEST = 4
_WORD = re.compile(r"""[^\s"'`“”‘’()\[\]{}<>,;=，。]+""")
_QUOTED = re.compile(r"""(?<!\w)["'`“‘]([^"'`“”‘’\n]{4,200})["'`”’]""")
_LOGIN = r"pass(?:word|wd|phrase|code)?s?|pwd?|pin|logins?|secrets?|credentials?"
_ABOUT_SECRETS = re.compile(rf"(?i)(?<![a-z])(?:{_LOGIN}|keys?|tokens?|(?:log|sign)s? in)(?![a-z])|密码|口令")
_GIVEN = re.compile(rf"(?i)(?<![a-z])(?:{_LOGIN})\b[^,;]{{0,60}}?(?: is| was|:| ?=) ?(\S+?)(?:[,;]|\.?$)")
# Letters with digits, signs that no word has, a long number, or several words in a chain.
_ODD = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{6,}|.*\w[!#$%^&*+~?|]+\w.*|\d{6,}|(?:\w{3,}-){2,}\w{3,}")
# A quantity, a version, a date and a commit have letters and digits too.
_MEASURE = re.compile(
    r"[\d.,]+-?[a-zA-Z]+|[A-Za-z-]*\d+(?:\.\d+)+|\d{4}-[\d:.TZ-]+|(?!\d+$)[\da-f]{7,12}|[\da-f]{40}"
)


class SensitiveWords(NamedTuple):
    """In lower case. Each set holds the one before it."""

    secrets: frozenset[str] = frozenset()  # look like one
    suspects: frozenset[str] = frozenset()  # names, numbers, and words that stand beside talk of a secret
    own: frozenset[str] = frozenset()  # all that no other claim and no code uses


def words_in(text: str) -> Iterator[str]:
    """A path or a login counts piece by piece, and so does a word that stands in a script without spaces."""
    for match in _WORD.finditer(text):
        pieces = re.split(r"[:/@\\]|[\u2e80-\ud7ff]+", match[0])
        for piece in pieces if "/" in match[0] else dict.fromkeys([match[0], *pieces]):
            word = piece.strip(".:!?*_-")
            if len(word) >= _SHORTEST and word.lower() not in STOP_WORDS and word != "REDACTED":
                yield word


def pattern_of(words: Iterable[str]) -> re.Pattern[str]:
    """Finds any of them. A plain word or number must stand alone, and any other may be glued to anything."""
    choices = [
        re.escape(word)
        if _is_odd(word) and not word.isdigit()
        else rf"(?<![a-z\d]){re.escape(word)}(?![a-z\d])"
        for word in sorted(words, key=lambda word: (-len(word), word))
    ]
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)


def _secrets(sentence: str, words: list[str], values: Set[str]) -> Iterator[str]:
    yield from filter(_is_odd, words)
    if _ABOUT_SECRETS.search(sentence):
        yield from _QUOTED.findall(sentence)
        given = {word for said in _GIVEN.findall(sentence) for word in words_in(said)}
        for word in words:
            if word in given or (word.lower() in values and not _ABOUT_SECRETS.fullmatch(word)):
                yield word


def _is_odd(word: str) -> bool:
    return bool(_ODD.fullmatch(word[:200])) and not _MEASURE.fullmatch(word)


def _stands_out(word: str, sentence: str) -> bool:
    return not word.isalpha() or not (word[1:] if sentence.startswith(word) else word).islower()


def _is_name(word: str, names: Set[str]) -> bool:
    return all(part in names for part in re.split(r"[.:/]+", word.lower().removesuffix("()")))


ERASED = "[purged]"
TELLING = 12  # characters; a shorter text could be anyone's
_START = 40  # letters and digits: a title or a page may cut a sentence short
_STRUCTURE = ("type", "id", "at", "run", "workflow", "outcome")
# What a record is found by, or what points to something. A mere word is left in these.
_REFERENCES = frozenset(
    (
        *("key", "kind", "by", "agent", "worktree", "snapshot", "files", "claims", "source", "hash", "marks"),
        *("document", "head", "others", "signature", "version", "gates", "phases", "patch", "place"),
    )
)
_WORDING = ("text", "when", "subject", "predicate", "value", "topic_key")
_LISTED_WORDING = ("alternatives", "tags", "errors")


class Quotes:
    """What some claims said, and the records of one ledger without it."""

    def __init__(self, ids: Iterable[str], records: Iterable[Record], known: "Quotes | None" = None) -> None:
        """`known` is from another ledger, for where these records lack the claims' words."""
        self.ids = set(ids)
        self._wordings: dict[str, list[str]] = defaultdict(list)  # by claim
        self._citing: dict[str, set[str]] = defaultdict(set)  # claims, by source
        self._reasons: set[str] = set()  # on the purged claims' events
        self._sources: dict[str, str] = {}  # their texts
        self._names: set[str] = set()  # in anchored code, as the values are
        self._values: set[str] = set()
        self._seen_code: set[tuple[str, str]] = set()
        texts: list[str] = []
        for record in records:
            self._learn(record)
            if record.get("claim") in self.ids and (text := text_in(fields_of(record), "text")):
                texts.append(text)
        self.texts: list[str] = list(dict.fromkeys([*texts, *(known.texts if known else ())]))
        self.words: SensitiveWords = self._sensitive_words()
        if known:
            self.words = SensitiveWords(*map(frozenset.union, self.words, known.words))
        parts = (part for text in self.texts for part in (text, *text.splitlines(), *sentences(text)))
        self._signs = {_letters(part)[:_START] for part in parts if len(part) >= TELLING and _letters(part)}
        self._secret, self._suspect, self._own = map(pattern_of, self.words)

    def holders(self) -> list[str]:
        """The other claims whose own wording has a secret of theirs, or one of their texts whole."""
        texts = [_letters(text) for text in self.texts if len(text) >= TELLING and _letters(text)]
        said = {id_: "\n".join(wording) for id_, wording in self._wordings.items() if id_ not in self.ids}
        return [
            id_
            for id_, wording in said.items()
            if self.has_secret(wording) or any(map(_letters(wording).__contains__, texts))
        ]

    def has_secret(self, text: str) -> bool:
        return bool(self._secret.search(text) or self._secret.search(unescaped(text)))

    def without_secrets(self, sentence: str) -> str:
        """For what is no record of the ledger, and has every right to the claims' ordinary words."""
        return self._prose(sentence, "", self._secret)

    def has_suspect(self, text: str) -> bool:
        return bool(self._suspect.search(unescaped(text)))

    def without(self, record: Record) -> Record:
        """Another claim keeps its own wording, and all that it is judged by."""
        if record["type"] == "snapshot":
            return record
        if record["type"] == "event":
            if record.get("claim") in self.ids:
                return blanked(record)
            rest = self._event(record)
        elif record["type"] == "source":
            if self._is_theirs(record):
                return blanked(record)
            rest = self._source(record)
        else:
            said = {name: value for name, value in record.items() if name not in _STRUCTURE}
            rest = record | {
                name: self._erased(value, name not in _REFERENCES) for name, value in said.items()
            }
            if record["type"] == "proposal" and self._is_about_them(record):
                return {name: record[name] for name in ("type", "id", "at")}
        return record if rest == record else {**rest, ERASURES: erasures(record) + 1}

    def _learn(self, record: Record) -> None:
        if record["type"] == "source":
            self._sources[record["id"]] = text_in(record, "text")
        if record["type"] != "event":
            return
        claim, stated = text_in(record, "claim"), fields_of(record)
        self._wordings[claim] += filter(None, (text_in(stated, name) for name in _WORDING))
        self._wordings[claim] += [item for name in _LISTED_WORDING for item in items_in(stated, name)]
        for item in items_in(record, "evidence", dict):
            self._citing[text_in(item, "source")].add(claim)
        if claim in self.ids and (reason := text_in(record, "reason")):
            self._reasons.add(reason)
        anchors = items_in(stated, "anchors", dict)
        for anchor in (*anchors, *(ground for one in anchors for ground in items_in(one, "grounds", dict))):
            path, text = text_in(anchor, "path"), text_in(anchor, "text")
            self._names.update(re.split(r"[./]", f"{path}/{text_in(anchor, 'symbol')}".lower()))
            for name, _, value in (entry.lower().partition(" ") for entry in items_in(anchor, "watched")):
                self._values.add(value)
                self._names.update([name] if value else [])
            if text and (path, text) not in self._seen_code:
                self._seen_code.add((path, text))
                self._learn_code(path, text)

    def _learn_code(self, path: str, text: str) -> None:
        """Outside a program, as in a shell script or a config file, a bare word may be a password."""
        language, source = language_of(path), text.encode("utf-8", "replace")
        self._values.update(value.lower() for value in re.findall(r"""(?<=["'])[^"'\n]+(?=["'])""", text))
        if language != "shell" and language_role(path) == "code":
            tokens = code_tokens(source, 0, len(source), language)
            self._names.update(token.text.lower() for token in tokens if token.text.isidentifier())
        else:
            self._values.update(value.lower() for value in re.findall(r"(?m)[:=] *(\S+)$", text))

    def _sensitive_words(self) -> SensitiveWords:
        said = [text for id_ in self.ids for text in self._wordings.get(id_, ())]
        if not said:
            return SensitiveWords()
        names, values = self._names, self._values
        secrets: set[str] = set()
        suspects: set[str] = set()
        own: set[str] = set()
        for sentence in (sentence for text in said for sentence in sentences(text)):
            words = [word for word in words_in(sentence) if not _is_name(word, names)]
            secrets.update(_secrets(sentence, words, values))
            own.update(words)
            is_about_secrets = _ABOUT_SECRETS.search(sentence)
            suspects.update(
                word
                for word in words
                if not _ABOUT_SECRETS.fullmatch(word)
                and (is_about_secrets or word.lower() in values or _stands_out(word, sentence))
            )
        evidence = (self._sources.get(id_, "") for id_, claims in self._citing.items() if claims <= self.ids)
        for sentence in (sentence for aside in (*self._reasons, *evidence) for sentence in sentences(aside)):
            secrets.update(_secrets(sentence, list(words_in(sentence)), values))
        others = (text for id_, texts in self._wordings.items() if id_ not in self.ids for text in texts)
        usual = {word.lower() for text in others for word in words_in(text)}
        sure = frozenset(word.lower() for word in secrets if not _is_name(word, names))
        return SensitiveWords(
            sure, *(sure | ({word.lower() for word in some} - usual) for some in (suspects, own))
        )

    def _event(self, event: Record) -> Record:
        rest, kept = dict(event), self._wording([event.get("claim")])
        if reason := text_in(event, "reason"):
            named = (*items_in(event, "distinct"), *(text_in(event, one) for one in ("against", "successor")))
            is_about_them = reason in self._reasons or not self.ids.isdisjoint(named)
            rest["reason"] = self._prose(reason, kept, self._own if is_about_them else self._suspect)
        if anchors := items_in(fields_of(event), "anchors", dict):
            rest["set"] = {**event["set"], "anchors": [self._anchor(anchor, kept) for anchor in anchors]}
        if evidence := items_in(event, "evidence", dict):
            rest["evidence"] = [self._reference(item, text_in(item, "source")) for item in evidence]
        return rest

    def _anchor(self, anchor: Record, kept: str) -> Record:
        """It becomes what it would be had redaction caught the words. Its shape stays, and decides."""
        rest = dict(anchor)
        if (text := _replaced(self._own, text_in(anchor, "text"), kept, REDACTED)) != text_in(anchor, "text"):
            rest |= {"text": text, "partial": True}
        if grounds := items_in(anchor, "grounds", dict):
            rest["grounds"] = [self._anchor(ground, kept) for ground in grounds]
        if watched := items_in(anchor, "watched"):
            settings = (entry.partition(" ") for entry in watched)
            rest["watched"] = [
                name if _replaced(self._suspect, value, kept) != value else name + gap + value
                for name, gap, value in settings
                if _replaced(self._secret, name, kept) == name
            ]
        if marks := items_in(anchor, "marks"):
            pieces = {piece for word in self.words.secrets for piece in re.findall(r"\w+", word)}
            clean = [mark for mark in marks if mark.lower() not in pieces and not self._own.search(mark)]
            # Their number says whether they are enough to tell a rewritten file by.
            rest["marks"] = (clean * len(marks))[: len(marks)]
        return rest

    def _is_theirs(self, source: Record) -> bool:
        citing, text = self._citing.get(source["id"], set()), text_in(source, "text")
        if citing & self.ids:
            return citing <= self.ids or any(said in text for said in self.texts)
        return source.get("kind") == "test" and self._quotes(f"{text} {text_in(source, 'locator')}")

    def _source(self, source: Record) -> Record:
        rest = self._reference(source, source["id"])
        return {**rest, "text": self._source_text(source["id"])} if text_in(source, "text") else rest

    def _reference(self, item: Record, id_: str) -> Record:
        """A source, or an event's evidence. The hash of a text would give away what was taken out of it."""
        rest, kept = dict(item), self._wording(self._citing.get(id_, ()))
        if self._source_text(id_) != self._sources.get(id_, ""):
            rest.pop("hash", None)
        if locator := text_in(item, "locator"):
            rest["locator"] = _replaced(self._secret, locator, kept)
        return rest

    def _source_text(self, id_: str) -> str:
        text = self._sources.get(id_, "")
        words = self._own if text in self._reasons else self._suspect
        return self._prose(text, self._wording(self._citing.get(id_, ())), words)

    def _is_about_them(self, proposal: Record) -> bool:
        """A patch may hold a page's line that someone reworded, which only its footnote gives away."""
        patch = "\n".join(strings_in(proposal.get("patch")))
        return (
            any(id_ in items_in(proposal, "claims") or short(id_) in patch for id_ in self.ids)
            or any(map(self._quotes, strings_in(proposal)))
            or self.has_secret(patch)
        )

    def _erased(self, value: Any, words: bool) -> Any:
        if isinstance(value, dict):
            return {
                self._erased(name, False): self._erased(item, words and name not in _REFERENCES)
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._erased(item, words) for item in value]
        if isinstance(value, str):
            return (
                self._prose(value, "", self._suspect) if words else ERASED if self._quotes(value) else value
            )
        return value

    def _prose(self, text: str, kept: str, words: re.Pattern[str]) -> str:
        """`kept` is the wording of the claim that the text belongs to."""
        return ERASED if self._quotes(text, kept) else _replaced(words, text, kept)

    def _quotes(self, text: str, kept: str = "") -> bool:
        letters = _letters(text) if self._signs else ""
        return any(sign in letters and sign not in _letters(kept) for sign in self._signs)

    def _wording(self, claims: Iterable[Any]) -> str:
        others = (claim for claim in claims if claim not in self.ids)
        return "\n".join(text for claim in others for text in self._wordings.get(claim, ())).lower()


def outline(text: str) -> str:
    """Knows a purged line again by the lengths of its words and one byte of its hash, which spell nothing."""
    return digest(re.sub(r"\S", "x", text), digest(text)[:2])


def _replaced(words: re.Pattern[str], text: str, kept: str, mark: str = ERASED) -> str:
    """What an earlier purge left in a word's place is no word."""
    parts = text.split(mark)
    return mark.join(words.sub(lambda it: it[0] if it[0].lower() in kept else mark, part) for part in parts)


def _letters(text: str) -> str:
    """What is left the same by escaping for Markdown or HTML, and by wrapping."""
    return re.sub(r"&#?\w+;|[\W_]", "", text.casefold())
