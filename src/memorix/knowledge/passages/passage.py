"""A passage as a value: one exchange of a conversation, or one commit's message."""

import hashlib
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from memorix.core.ids import id_from

Speaker = Literal["person", "agent"]
Tie = Literal["edited", "named", "read"]
Kind = Literal["conversation", "commit"]

COMMITS = "commit:"  # a commit's source starts with this; a conversation's is `agent:CLIENT#ID`
FIRM = 0.2  # from this firmness, a sentence is worth finding
UNSETTLED = -1.0  # the firmness of a proposal that was not taken up, which is never quoted alone
SHORT_ID = 7  # characters; longer than a claim's, so that the two don't meet


class Sentence(NamedTuple):
    by: Speaker
    text: str  # redacted, and on one line
    firmness: float = 0  # the chance that it states something that was settled; see `settling`


class Place(NamedTuple):
    """Code that a passage is about."""

    path: str
    symbol: str  # empty for the whole file
    tie: Tie
    wrote: tuple[int, ...] = ()  # hashes of some of the lines that were written there
    terms: tuple[str, ...] = ()  # of the lines that changed
    shape: str = ""  # of the symbol, when the passage was taken in
    is_seen: bool = False  # that was while the conversation went on, so it is the shape that was meant


@dataclass(frozen=True)
class Passage:
    id: str
    source: str
    turn: int  # its place in the conversation, from 1
    at: str
    sentences: tuple[Sentence, ...] = ()
    places: tuple[Place, ...] = ()
    commit: str = ""
    author: str = ""  # of the commit
    errors: tuple[int, ...] = ()  # hashes of the lines that failed commands printed, or that were pasted

    @property
    def kind(self) -> Kind:
        return "commit" if self.commit else "conversation"

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def date(self) -> str:
        return self.at[:10]

    @property
    def client(self) -> str:
        return client_of(self.source)

    @property
    def firmness(self) -> float:
        """That one of its firmest sentences states something that was settled."""
        first, *others = sorted((max(0, one.firmness) for one in self.sentences), reverse=True)[:3]
        return round(1 - (1 - first) * math.prod(1 - one / 2 for one in others), 2)

    @property
    def is_firm(self) -> bool:
        """A commit is kept only if it explains something."""
        return bool(self.commit) or self.firmness >= FIRM

    def said_by(self, speaker: Speaker) -> list[str]:
        return [sentence.text for sentence in self.sentences if sentence.by == speaker]


def passage_id(*parts: str) -> str:
    """The same words get the same id when they are read again."""
    return id_from(hashlib.sha256("\x1f".join(parts).encode("utf-8", "replace")).digest()[:20])


def conversation_key(client: str, id_: str) -> str:
    return f"agent:{client}#{id_}"


def client_of(source: str) -> str:
    """Empty for a commit."""
    return "" if source.startswith(COMMITS) else source.removeprefix("agent:").partition("#")[0]
