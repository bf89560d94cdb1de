"""The few sentences of a conversation that outlast it. They are inferred, so they wait as drafts."""

import hashlib
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from memorix.capture.ingest import progress
from memorix.capture.ingest.keeping import Batch, Keeper
from memorix.capture.ingest.statements import Statement
from memorix.capture.ingest.transcripts import Homes, Transcript, Turn, turns
from memorix.codegraph.anchors import bind
from memorix.core.redaction import redact
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.sentences import sentences
from memorix.knowledge.sources import observation

MOST_LESSONS = 10  # of one conversation, each time it is read
_LONGEST_MESSAGE = {"user": 3000, "agent": 20_000}  # a longer one is something pasted
_LONGEST = 400
_LEAST_TERMS = 3
_MOST_HELD = 500
_ECHO = 0.6  # of a sentence's terms, in one line that we served

_SERVED = re.compile(r"(?m)^\s*- \[[0-9a-z]{4,20}\] (.{1,600})")
_NOT_SAID = re.compile(r"(?s)<([a-z][\w-]*)>.*?</\1>|```.*?(?:```|\Z)|(?m:^\s*(?:>|#+ |\|)[^\n]*)")
_OURS = re.compile(r"(?i)memorix|\bworkset\b|\[[a-z][0-9a-z]{3,19}\]")
_RULE = re.compile(
    r"(?i)^(?:(?:no|nope|wrong|actually|please|and|also|but)\W+)*(?:always|never(?! mind)|remember(?: that|:"
    r"|,)|from now on|going forward)|\b(?:we|you) (?:always|never|must|don't use|do not use|should (?:always"
    r"|never))\b|\bmust (?:always|never|not|be)\b|\bin this (?:repo|repository|project|codebase)\b.*\b(?:use"
    r"|must|go|live)|\bwe use\b|^(?:no|nope|wrong|actually)\W.*\b(?:use|instead|because|not)\b|^(?:don't"
    r"|do not)\b.*(?:\b(?:because|instead|ever|otherwise)\b|[,;:] (?:use|it|they)\b)|记住|以后都|永远不要"
    r"|必须"
)
_FINDING = re.compile(
    r"(?i)\broot cause\W+(?!of\b.*\?)\w|\bthe (?:real |actual |underlying )?(?:cause|problem|bug|issue|catch"
    r"|culprit) (?:was|is)\b|\b(?:it )?turn(?:s|ed) out\b|\b(?:fail(?:s|ed|ing)|broke|crashe[sd]|hangs|hung"
    r"|deadlock(?:s|ed))\b.{0,60}\bbecause\b|\b(?:was|is) caused by\b|^(?:gotcha|lesson)\b|根本原因"
)
_FLEETING = re.compile(
    r"(?i)\b(?:for now|this time|right now|just yet|today|let me|let's|i'll|i will|i need|maybe|might"
    r"|probably|likely|whether|(?:is|was) (?:now )?(?:fixed|resolved|clear|gone))\b"
)
_OPENER = re.compile(
    r"(?i)^(?:(?:no|nope|wrong|actually|please|also|found it|remember(?: that)?)[,.:!]?\s+(?=\S))+"
)
_GOES_ON = re.compile(r"(?:It|They|Otherwise|Use|Instead|The fix|Fix:|So)\b")


def ingest_transcript(batch: Batch, transcript: Transcript, homes: Homes, asked: bool = False) -> None:
    before = batch.before.get(transcript.locator, {})
    if before.get("removed") and not asked:
        return
    try:
        with transcript.file.open("rb") as stream:
            hash_ = hashlib.file_digest(stream, "sha256").hexdigest()[:20]
        if hash_ == before.get("hash"):
            batch.read["unchanged"] += 1
            return
        found = lessons_in(turns(transcript, homes))
    except OSError as error:
        batch.warnings.append(f"{transcript.file} was not read: {error.strerror}.")
        return
    # The last word on a matter is the likeliest to be right.
    new = [one for one in found[-MOST_LESSONS:] if one.mark not in progress.marks(before)]
    bound = [one._replace(anchors=tuple(bind(batch.checkout, one.text).anchors)) for one in new]
    batch.write(partial(_keep, batch=batch, locator=transcript.locator, hash_=hash_, statements=bound))
    batch.read["conversations"] += 1


def lessons_in(conversation: Iterable[Turn]) -> list[Statement]:
    served: deque[set[str]] = deque(maxlen=_MOST_HELD)
    found: deque[Statement] = deque(maxlen=_MOST_HELD)
    for turn in conversation:
        if turn.role == "other":
            served.extend(set(terms(line)) for line in _SERVED.findall(turn.text))
        else:
            found.extend(_lessons(turn))

    def is_echo(statement: Statement) -> bool:
        own = set(terms(statement.text))
        return any(len(own & line) >= _ECHO * min(len(own), max(len(line), _LEAST_TERMS)) for line in served)

    return list({one.mark: one for one in found if not is_echo(one)}.values())


def _lessons(turn: Turn) -> Iterator[Statement]:
    text = _SERVED.sub("", _NOT_SAID.sub("\n\n", turn.text[:100_000])).replace("**", "")
    is_user = turn.role == "user"
    cue = _RULE if is_user else _FINDING
    if len(text) > _LONGEST_MESSAGE[turn.role]:
        return
    said = sentences(text)
    if not any(map(cue.search, said)):
        return
    said = sentences(redact(text))
    taken = -1
    for at, sentence in enumerate(said):
        if at == taken or not cue.search(sentence) or sentence.endswith(("?", ":", "？")):
            continue
        if at + 1 < len(said) and _GOES_ON.match(said[at + 1]) and len(sentence + said[at + 1]) < _LONGEST:
            sentence, taken = f"{sentence} {said[at + 1]}", at + 1
        line = one_line(
            _OPENER.sub("", sentence)
            if re.match(r"\w+(?: it)?[,.:!]|(?i:remember|please)", sentence)
            else sentence
        )
        if (
            len(line) <= _LONGEST
            and len(set(terms(line))) >= _LEAST_TERMS
            and not (_OURS.search(line) or _FLEETING.search(line))
        ):
            line = line[0].upper() + line[1:] if re.match(r"[a-z]+ ", line) else line
            who = "what the user said" if is_user else "what the agent found"
            yield Statement(line, "convention" if is_user else "gotcha", f"It is inferred from {who}.")


def _keep(keeper: Keeper, batch: Batch, locator: str, hash_: str, statements: list[Statement]) -> None:
    before = progress.latest(batch.ledger, locator)
    if before.get("hash") != hash_:
        marks = {one.mark: keeper.keep(one, observation(one.text, locator)) for one in statements}
        keeper.note(locator, hash=hash_, marks=progress.marks(before) | marks)
