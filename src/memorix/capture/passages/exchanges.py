"""Gathers what happens in a conversation into exchanges: the person's words, and the agent's answer."""

import json
import re
from collections import deque
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from memorix.capture.conversations.errors import COMPLAINT, error_marks, printed_lines, telling_lines
from memorix.capture.passages import speech
from memorix.capture.passages.clients import Compacted, Failed, Happening, Said, Served, Touched
from memorix.capture.passages.places import Locator, merged
from memorix.core.clock import timestamp
from memorix.core.redaction import without_private
from memorix.knowledge.passages.passage import Passage, passage_id
from memorix.knowledge.passages.settling import within_bound
from memorix.knowledge.passages.store import PassageStore, Progress

_MOST_SERVED = 100  # lines
_MOST_ERRORS = 12  # lines
_MOST_IN_HAND = 8  # places
_STILL_GOING_ON = timedelta(minutes=10)  # a turn that is kept within this time saw the code as it is


@dataclass
class _Exchange:
    passage: Passage
    last_at: datetime | None = None  # of what has been added; None while nothing has
    private: set[int] = field(default_factory=set)  # the marks of words that the person hid


class Gatherer:
    """It goes on with the last exchange that was kept of a conversation. Only `keep` writes."""

    def __init__(self, store: PassageStore, progress: Progress, locator: Locator, now: datetime) -> None:
        self._store, self._locator, self._now = store, locator, now
        self._kept = self.progress = progress
        self._served: deque[list[int]] = deque(json.loads(progress.served), maxlen=_MOST_SERVED)
        last = store.last_turn(progress.key)
        self._exchanges = [_Exchange(last)] if last else []
        self._in_hand = list(last.places) if last else []
        self.added = 0  # exchanges

    def __len__(self) -> int:
        return len(self._exchanges)

    def hear(self, happening: Happening, at: datetime, name: str) -> None:
        """`name` is the same whenever this happening is read again."""
        match happening:
            case Said("person", text):
                self._person(text, at, name)
            case Said(_, text) if self._exchanges:
                self._agent(text, at)
            case Touched() if self._exchanges and (places := self._locator.edited([happening])):
                self._change(at, places=tuple(merged([*self._exchanges[-1].passage.places, *places])))
            case Failed(output) if self._exchanges:
                self._fail(telling_lines(output), at)
            case Served(text) if (marks := speech.marks(text)) not in self._served:
                self._served.append(marks)
            case Compacted() if self._exchanges:
                self.progress = self.progress._replace(evicted=self._exchanges[-1].passage.turn)

    def keep(self) -> bool:
        """False if another process has read on meanwhile, in which case nothing is written."""
        passages = [self._placed(one.passage, one.last_at) for one in self._exchanges if one.last_at]
        self.progress = self.progress._replace(served=json.dumps([*self._served]))
        with self._store.writing():
            if self._store.progress(self._kept.key) != self._kept:
                return False
            self.added += len(self._store.put(passages))
            self._store.save(self.progress)
            self._store.trim()
        self._kept = self.progress
        self._exchanges = [replace(last, last_at=None) for last in self._exchanges[-1:]]
        return True

    def _person(self, text: str, at: datetime, name: str) -> None:
        for line in re.findall(speech.SERVED_LINE, text):
            self.hear(Served(line), at, name)
        if not (said := speech.spoken("person", text)):
            return
        turn = self._exchanges[-1].passage.turn + 1 if self._exchanges else 1
        id_ = passage_id(name, *(sentence.text for sentence in said))
        passage = Passage(id_, self.progress.key, turn, timestamp(at), within_bound(said))
        self._exchanges.append(_Exchange(passage, last_at=at, private=speech.private_marks(text)))
        pasted = printed_lines(without_private(text))
        self._fail([line for line in pasted if re.search(COMPLAINT, line)], at)

    def _agent(self, text: str, at: datetime) -> None:
        exchange = self._exchanges[-1]
        known = set(exchange.passage.said_by("agent"))
        said = [
            sentence
            for sentence in speech.spoken("agent", text)
            if sentence.text not in known
            and not speech.is_echo(sentence.text, self._served, exchange.private)
        ]
        if said:
            self._change(at, sentences=within_bound([*exchange.passage.sentences, *said]))

    def _fail(self, lines: list[str], at: datetime) -> None:
        errors = dict.fromkeys((*self._exchanges[-1].passage.errors, *error_marks(lines)))
        self._change(at, errors=tuple(errors)[:_MOST_ERRORS])

    def _change(self, at: datetime, **fields: Any) -> None:
        exchange = self._exchanges[-1]
        exchange.passage, exchange.last_at = replace(exchange.passage, **fields), at

    def _placed(self, passage: Passage, last_at: datetime) -> Passage:
        self._in_hand = [*passage.places, *self._in_hand][:_MOST_IN_HAND]
        named = self._locator.named("\n".join(one.text for one in passage.sentences), self._in_hand)
        is_seen = self._now - last_at < _STILL_GOING_ON
        places = (self._locator.with_shape(place, is_seen) for place in merged([*passage.places, *named]))
        return replace(passage, places=tuple(places))
