"""The few sentences of a conversation that outlast it. They are inferred, so they wait as drafts."""

import hashlib
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

from memorix.capture.ingest import progress
from memorix.capture.ingest.keeping import Batch, Keeper
from memorix.capture.ingest.statements import Statement, any_of, capitalised
from memorix.capture.ingest.transcripts import Homes, Transcript, Turn, turns
from memorix.codegraph.anchors import bind
from memorix.core.redaction import redact
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.sentences import sentences
from memorix.knowledge.claims.sources import observation

MOST_LESSONS = 10  # of one conversation, each time it is read
_LONGEST_MESSAGE = 20_000
_LONGEST_TYPED = 3000  # a user's message that is longer is something pasted
_LONGEST = 400
_LEAST_TERMS = 3
_MOST_HELD = 500
_ECHO = 0.6  # of a sentence's terms, in one line that we served

_SERVED = re.compile(r"(?m)^[ \t]*+- \[[0-9a-z]{4,20}\] (.{1,600})")
_NOT_SAID = any_of(
    r"<([a-z][\w-]*)(?: [^<>]*)?>(?:(?!<\1>).)*?</\1>",  # what a client adds to a message
    r"```.*?(?:```|\Z)",
    r"^[ \t]*(?:>|#+ |\|)[^\n]*",
    r"\A\s*(?:Memorix|Stop hook feedback)\b.*",
    flags=re.S | re.M,
)
_OURS = re.compile(r"(?i)memorix|\bworkset\b|(?<![\w\]])\[[a-z][0-9a-z]{3,19}\](?!\()")
_RULE = any_of(
    r"^(?:(?:no|nope|wrong|actually|please|and|also|but)\W+)*"
    r"(?:always|never(?! mind)|remember(?: that|:|,)|from now on|going forward)",
    r"\b(?:we|you) (?:should )?(?:always|never|must|don't use|do not use)\b|\bwe use\b",
    r"\bmust (?:always|never)\b",
    r"\bin this (?:repo|repository|project|codebase)\b.*\b(?:use|must|go|live)",
    r"^(?:no|nope|wrong|actually)[,.:!].*\b(?:use|instead|because)\b",
    r"^(?:don't|do not)\b.*(?:\b(?:because|instead|ever|otherwise)\b|[,;:] (?:use|it|they)\b)",
    r"记住|以后都|永远不要|必须",
)
_FINDING = any_of(
    r"\broot cause(?::| (?:was|is)\b| of\b.* (?:was|is)\b)",
    r"\bthe (?:real |actual |underlying )?(?:cause|problem|bug|issue|catch|culprit) (?:was|is)\b",
    r"\b(?:fail(?:s|ed|ing)|broke|crashe[sd]|hangs|hung|deadlock(?:s|ed))\b.{0,60}\bbecause\b",
    r"\bturn(?:s|ed) out\b|\b(?:was|is) caused by\b|^(?:gotcha|lesson)\b|根本原因",
)
_FLEETING = any_of(
    r"\b(?:for now|this time|right now|just yet|today|let me|let's|i'll|i will|i need)\b",
    r"\b(?:maybe|might|probably|likely|whether)\b",
    r"\b(?:is|was) (?:now )?(?:fixed|resolved|clear|gone)\b",
)
_OPENER = re.compile(
    r"(?i)^(?:(?:(?:no|nope|wrong|actually|also|found it|remember)[,.:!]|please|remember that)\s+)+"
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
    if len(turn.text) > _LONGEST_MESSAGE:
        return
    text = _SERVED.sub("", _NOT_SAID.sub("\n\n", turn.text)).replace("**", "").replace("\u2019", "'")
    is_user = turn.role == "user"
    cue = _RULE if is_user else _FINDING
    if (is_user and len(text) > _LONGEST_TYPED) or not any(map(cue.search, sentences(text))):
        return
    said = sentences(redact(text))
    for sentence, after in pairwise([*said, ""]):
        if not cue.search(sentence) or sentence.endswith(("?", ":", "？")):
            continue
        goes_on = _GOES_ON.match(after) and not cue.search(after) and len(sentence + after) < _LONGEST
        line = one_line(_OPENER.sub("", f"{sentence} {after}" if goes_on else sentence))
        is_lasting = not (_OURS.search(line) or _FLEETING.search(line))
        if is_lasting and len(line) <= _LONGEST and len(set(terms(line))) >= _LEAST_TERMS:
            kind, who = ("convention", "the user said") if is_user else ("gotcha", "the agent found")
            yield Statement(capitalised(line), kind, f"It is inferred from what {who}.")


def _keep(keeper: Keeper, batch: Batch, locator: str, hash_: str, statements: list[Statement]) -> None:
    before = progress.latest(batch.ledger, locator)
    if before.get("hash") != hash_:
        marks = {one.mark: keeper.keep(one, observation(one.text, locator)) for one in statements}
        keeper.note(locator, hash=hash_, marks=progress.marks(before) | marks)
