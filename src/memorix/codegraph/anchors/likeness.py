"""How alike two definitions are, when their shapes differ."""

import re
from collections import Counter
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from memorix.codegraph.anchors.tokens import BLOCK, END, GROUP, Token, plain_tokens
from memorix.core.terms import terms

FILLER = frozenset(
    """self cls this pass return def fn func fun function async public private protected static final void
    pub const let var val export default end class struct interface type override new raise throw none
    null nil true false undefined notimplementederror notimplemented todo unimplemented int bool boolean
    str string object error property staticmethod classmethod abstractmethod args kwargs mut 0 1
    """.split()  # noqa: SIM905
)
ALIKE = 0.6  # the least at which one definition may be another's edited form
_LEAST_SHARED = 3  # different words
_MOST_WORDS = 600
_NAME_WEIGHT = 0.2
_SAYING = re.compile(r"[\"'\w]")
_DECLARING = FILLER | {"readonly", "constexpr", "inline", "internal", "define"}


class Wording(NamedTuple):
    """What a definition says, without its syntax."""

    own: str
    words: list[str]

    @staticmethod
    @lru_cache(maxsize=512)  # the claims on one file, or on one commit's losses, meet the same candidates
    def of(text: str, language: str | None, name: str) -> "Wording":
        source = text[: 20 * _MOST_WORDS].encode("utf-8", "replace")
        texts = (token.text for token in plain_tokens(source, 0, len(source), language, name))
        words = [text for text in filter(_SAYING.match, texts) if text.lower() not in FILLER]
        return Wording(name.rpartition(".")[2], words[:_MOST_WORDS])

    def likeness(self, other: "Wording") -> float:
        """The share of words that both have in the same order, and a little more for a like name."""
        ours, theirs = set(terms(self.own)), set(terms(other.own))
        if len({*self.words, *ours} & {*other.words, *theirs}) < _LEAST_SHARED:
            return 0.0
        by_name = _NAME_WEIGHT * len(ours & theirs) / max(1, len(ours | theirs))
        shared = (Counter(self.words) & Counter(other.words)).total()
        if 2 * shared < (ALIKE - by_name) * (len(self.words) + len(other.words)):  # in any order
            return 0.0
        return SequenceMatcher(None, self.words, other.words, autojunk=False).ratio() + by_name


class Declaration(NamedTuple):
    """A constant, without the words that its place in a module or a class asks for."""

    type: set[str]
    value: list[str]

    @classmethod
    def of(cls, tokens: list[Token]) -> "Declaration":
        texts = [token.text for token in tokens if not token.text.startswith("\0")]
        at = texts.index("=") if "=" in texts else len(texts)
        declared = {text for text in texts[:at] if re.match(r"\w", text) and text.lower() not in _DECLARING}
        return cls(declared, texts[at + 1 : -1 if texts[-1:] == [";"] else None])

    def is_kept_by(self, other: "Declaration") -> bool:
        return bool(self.value) and self.value == other.value and self.type <= other.type

    def is_assigned_in(self, tokens: list[Token], own: str) -> bool:
        """Whether a method sets an attribute of that name to this value: `self.max_retries = 3`."""
        texts = [token.text for token in tokens]
        for at, text in enumerate(texts):
            if respelled(text) == respelled(own) and (text[:1] == "@" or texts[at - 1] in (".", "->")):
                after = texts[at + 1 + (texts[at + 1] == END) :]
                depths = accumulate((one in (GROUP, BLOCK)) - (one == END) for one in after)
                statement = after[: next((n for n, depth in enumerate(depths) if depth < 0), 0)]
                if self.value and [one for one in statement if one[:1] != "\0"] == ["=", *self.value]:
                    return True
        return False


def respelled(name: str) -> str:
    """`MAX_RETRIES`, `_max_retries` and `maxRetries` are one name."""
    return re.sub(r"[\W_]", "", name).lower()
