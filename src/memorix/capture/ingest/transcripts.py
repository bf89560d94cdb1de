"""Claude Code and Codex transcripts into draft claims: the few sentences that outlast a conversation."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memorix.capture.ingest.keeping import Ingest, Keeper
from memorix.capture.ingest.statements import Statement, any_of, capitalised
from memorix.codegraph.anchors import bind
from memorix.core.limits import LARGEST_TRANSCRIPT_ROW
from memorix.core.redaction import redact
from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge import ingested
from memorix.knowledge.claims.sources import observation
from memorix.repo.git import GitError, git

_HEAD_ROWS = 200
_ID = re.compile(r"[\w.-]{1,100}")
_STORED = re.compile(r"memorix_store")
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


class Transcript(NamedTuple):
    file: Path
    client: str
    id: str
    folder: str  # where the conversation started

    @property
    def locator(self) -> str:
        return f"agent:{self.client}#{self.id}"


class Message(NamedTuple):
    role: Literal["user", "agent", "other"]  # the last is whatever else the agent was shown, or stored
    text: str


class AgentFolders:
    """Where the two clients keep their data, and which of it is this project's."""

    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self._root = root
        home = Path(environ.get("HOME") or environ.get("USERPROFILE") or Path.home())
        self._claude = Path(environ.get("CLAUDE_CONFIG_DIR") or home / ".claude") / "projects"
        self._codex = Path(environ.get("CODEX_HOME") or home / ".codex")
        self._ours: dict[str, bool] = {}

    @cached_property
    def _worktrees(self) -> list[Path]:
        try:
            listing = git(self._root, "worktree", "list", "--porcelain").decode(errors="surrogateescape")
        except GitError:
            listing = ""
        others = [Path(path) for path in re.findall(r"(?m)^worktree (.+)$", listing)]
        return others if self._root in others else [self._root]

    def is_ours(self, folder: str) -> bool:
        """In one of our worktrees, and not in another repository inside it."""
        if folder not in self._ours:
            try:
                path = Path(folder).resolve() if Path(folder).is_absolute() else Path()
                around = (
                    one for one in (path, *path.parents) if one in self._worktrees or (one / ".git").exists()
                )
                self._ours[folder] = next(around, None) in self._worktrees
            except (OSError, ValueError):
                self._ours[folder] = False
        return self._ours[folder]

    def transcripts(self) -> Iterator[Transcript]:
        # A folder's name is a lossy spelling of a path, so it only narrows the search.
        files = [
            file for tree in self._worktrees for file in self._claude.glob(f"{_slug(tree)[:200]}*/*.jsonl")
        ]
        files += [
            file
            for name in ("sessions", "archived_sessions")
            for file in (self._codex / name).rglob("*.jsonl")
        ]
        for file in sorted(set(files)):
            if (found := identified(file)) and self.is_ours(found.folder):
                yield found


def identified(file: Path) -> Transcript | None:
    """None if it is no transcript of a conversation with a person."""
    try:
        for row in islice(rows(file), _HEAD_ROWS):
            client, about = (
                ("codex", _table(row.get("payload")))
                if row.get("type") == "session_meta"
                else ("claude", row)
            )
            if row.get("isSidechain") or "subagent" in _table(about.get("source")):
                return None
            if isinstance(folder := about.get("cwd"), str):
                id_ = str(about.get("id" if client == "codex" else "sessionId") or file.stem)
                return Transcript(file, client, id_, folder) if _ID.fullmatch(id_) else None
    except OSError:
        return None
    return None


def rows(file: Path) -> Iterator[dict[str, Any]]:
    """One at a time. A damaged row, or the one being written, is passed over."""
    if not file.is_file():
        return
    with file.open("rb") as stream:
        while line := stream.readline(LARGEST_TRANSCRIPT_ROW):
            if len(line) == LARGEST_TRANSCRIPT_ROW:
                while line and not line.endswith(b"\n"):
                    line = stream.readline(LARGEST_TRANSCRIPT_ROW)
                continue
            try:
                row = json.loads(line.decode("utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                continue
            if isinstance(row, dict):
                yield row


def turns(transcript: Transcript, folders: AgentFolders) -> Iterator[Message]:
    here = True
    for row in rows(transcript.file):
        payload = _table(row.get("payload"))
        folder = payload.get("cwd") if row.get("type") == "turn_context" else row.get("cwd")
        here = folders.is_ours(folder) if isinstance(folder, str) else here
        said = _codex(row, payload) if transcript.client == "codex" else _claude(row)
        if said and said.text and here:
            yield said
        for text in _strings(row) if not said or said.role == "user" else ():
            yield Message("other", text)
        yield from _stored(row, payload)


def _claude(row: dict[str, Any]) -> Message | None:
    is_spoken = not any(
        row.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
    )
    if row.get("type") not in ("user", "assistant") or not is_spoken:
        return None
    return Message(
        "user" if row["type"] == "user" else "agent", _text(_table(row.get("message")).get("content"))
    )


def _codex(row: dict[str, Any], payload: dict[str, Any]) -> Message | None:
    """Only events: the other rows repeat them, mixed with what was injected."""
    item = _table(payload.get("item")) if payload.get("type") == "item_completed" else payload
    kind = str(item.get("type")).replace("_", "").lower()
    if row.get("type") != "event_msg" or kind not in ("usermessage", "agentmessage"):
        return None
    text = _text(item.get("content") or item.get("message") or item.get("text"))
    return Message("user" if kind == "usermessage" else "agent", text)


def _stored(row: dict[str, Any], payload: dict[str, Any]) -> Iterator[Message]:
    """What the agent stored itself, written as a Workset would show it."""
    content = _table(row.get("message")).get("content")
    for call in map(_table, [*(content if isinstance(content, list) else ()), payload.get("item")]):
        if _STORED.search(str(call.get("name") or call.get("tool"))):
            text = _table(call.get("input") or call.get("arguments")).get("text")
            yield Message("other", f"- [stored] {' '.join(str(text).split())}")


def _text(content: object) -> str:
    if isinstance(content, list):
        blocks = [block for block in map(_table, content) if str(block.get("type")).lower() == "text"]
        return "\n\n".join(str(block.get("text", "")) for block in blocks)
    return content if isinstance(content, str) else ""


def _strings(value: object, depth: int = 8) -> Iterator[str]:
    """Those that could hold a Workset's lines."""
    if isinstance(value, str) and "- [" in value:
        yield value
    elif depth and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item, depth - 1)


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _slug(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def ingest_transcript(
    ingest: Ingest, transcript: Transcript, folders: AgentFolders, asked: bool = False
) -> None:
    before = ingest.before.get(transcript.locator, {})
    if before.get("removed") and not asked:
        return
    try:
        with transcript.file.open("rb") as stream:
            hash_ = hashlib.file_digest(stream, "sha256").hexdigest()[:20]
        if hash_ == before.get("hash"):
            ingest.read["unchanged"] += 1
            return
        found = lessons_in(turns(transcript, folders))
    except OSError as error:
        ingest.warnings.append(f"{transcript.file} was not read: {error.strerror}.")
        return
    # The last word on a matter is the likeliest to be right.
    new = [one for one in found[-MOST_LESSONS:] if one.mark not in ingested.marks(before)]
    bound = [one._replace(anchors=tuple(bind(ingest.checkout, one.text).anchors)) for one in new]
    ingest.write(partial(_keep, ingest=ingest, locator=transcript.locator, hash_=hash_, statements=bound))
    ingest.read["conversations"] += 1


def lessons_in(conversation: Iterable[Message]) -> list[Statement]:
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


def _lessons(turn: Message) -> Iterator[Statement]:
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


def _keep(keeper: Keeper, ingest: Ingest, locator: str, hash_: str, statements: list[Statement]) -> None:
    before = ingested.latest(ingest.ledger, locator)
    if before.get("hash") != hash_:
        marks = {one.mark: keeper.keep(one, observation(one.text, locator)) for one in statements}
        keeper.note(locator, hash=hash_, marks=ingested.marks(before) | marks)
