"""Says what happened to anchored code: in a few words, in which commit, and as a diff."""

from __future__ import annotations

import difflib
import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.anchors import is_present
from memorix.codegraph.anchors.history import changing_commit, holds
from memorix.codegraph.anchors.migrations import statement_of
from memorix.codegraph.anchors.model import Anchor, AnchorStatus, Change, Obstacle
from memorix.codegraph.anchors.reader import CheckoutReader, checkout_reader, content_key
from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.anchors.summaries import Difference, Side, listed, plain_value
from memorix.codegraph.anchors.tokens import Token, plain_tokens
from memorix.codegraph.anchors.values import lost
from memorix.codegraph.checkout import Checkout
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.repo.git import GitError
from memorix.repo.state import blob_id

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout


_TYPES_FIRST = ("java", "c", "cpp", "csharp", "php", "dart", "groovy")
_LARGEST_COMPARED = 60_000  # bytes


def explain(checkout: Checkout, status: AnchorStatus, value: str = "") -> Change:
    """With a `value`, the commit is the one that took that value away."""
    anchor, state, now, why, _ = status
    if state == "current":
        return Change("unchanged")
    if state == "moved":
        return Change(one_line(f"moved to {now}"))
    if state == "elsewhere":
        where = (
            f"noted in {why}, and its file differs here" if is_present(checkout, status) else f"only in {why}"
        )
        return Change(one_line(redact(where), 100))
    if state == "unknown":
        return Change(f"can't be checked: {why}")
    if not anchor.resolved and state == "gone":
        return Change("not found, nor when the claim was stored")
    with checkout_reader(checkout) as reader:
        if anchor.is_sql_symbol and why in reader.files:
            statement = one_line(redact(statement_of(reader, status)), 80).rstrip(";")
            return Change(f"`{statement}` in {why.rpartition('/')[2]}", uncommitted=why in reader.changed)
        if not anchor.resolved:
            return Change(one_line(redact(_in_file(reader, status))))
        content = reader.content_id(status.path)
        question = ("change", reader.head, content, content_key(anchor), anchor.commit, status[1:], value)
        try:
            return Change(*reader.cached(question, partial(_explain, reader, status, value)))
        except _Unblamed as partly:
            return partly.change


class _Unblamed(Exception):
    """Git failed, which is not worth remembering."""

    def __init__(self, change: Change) -> None:
        self.change = change


def _explain(reader: CheckoutReader, status: AnchorStatus, value: str) -> Change:
    change = Change("deleted" if status.state == "gone" else "changed", is_bare=True)
    try:
        if status.state == "changed":
            detail = (_in_symbol if status.symbol else _in_file)(reader, status)
            summary = detail or "changed"
            if status.now:
                summary += (
                    f"; moved to {status.path if status.symbol == status.anchor.symbol else status.now}"
                )
            is_bare = not (detail or status.now)
            change = Change(one_line(redact(summary)), is_bare=is_bare)
        if not reader.head:
            return change._replace(uncommitted=reader.checkout.has_git)
        if status.anchor.kind == "folder":
            return _blame_folder(reader, status.anchor, change)
        return _blame(reader, status, value, change)
    except GitError as error:
        logging.getLogger(__name__).info("No commit for the change of %r: %s", status.anchor.spec, error)
        raise _Unblamed(change) from error


def _in_file(reader: CheckoutReader, status: AnchorStatus) -> str:
    facts = [one.fact for one in lost(reader.source(status.path) or b"", status.anchor.watched)]
    return "; ".join(facts[:2]) or "rewritten"


def _in_symbol(reader: CheckoutReader, status: AnchorStatus) -> str:
    """What changed, or "" if that can't be told."""
    anchor, name, new = status.anchor, status.symbol or "", reader.version(status.path)
    if not new or name not in new.places:
        return ""
    old, old_name = reader.original(anchor, new) or (None, "")
    if old and old.is_lite:
        new = version_of(new.path, new.source, True)
    if name not in new.places:
        return ""
    if old and max(old.size(old_name), new.size(name)) < _LARGEST_COMPARED:
        sides = (
            Side(old.source, old.tokens(old_name, anchor.shallow)),
            Side(new.source, new.tokens(name, anchor.shallow)),
        )
    elif not old and anchor.text:
        sides = _kept_sides(anchor, new, name)
    else:
        return ""
    difference = Difference(*sides, anchor.kind, types_first=new.language in _TYPES_FIRST)
    if not old and not difference.edits:
        return "changed, in a part that was not kept"
    if old and anchor.kind == "class" and not anchor.shallow:
        edited, gained, removed = _members(old, old_name, new, name)
        facts = [*listed("changed in", edited), *listed("gained", gained), *listed("lost", removed)]
        if facts and (len(difference.edits) > 1 or not edited):  # one edit in a member is shown itself
            return "; ".join(facts)
    return difference.summary()


def _kept_sides(anchor: Anchor, new: Version, name: str) -> tuple[Side, Side]:
    """With only the kept text to go by, both sides are redacted, read without a grammar and cut alike."""

    def read(text: str, own: str) -> tuple[bytes, list[Token]]:
        source = text.encode("utf-8", "replace")
        return source, plain_tokens(source, 0, len(source), new.language, own)

    old_source, old_tokens = read(anchor.text, anchor.symbol or "")
    new_source, new_tokens = read(redact(new.text(name)[:_LARGEST_COMPARED]), name)
    ending = [token.text for token in old_tokens[-4:]]
    texts = [token.text for token in new_tokens]
    ends = [at for at in range(len(ending), len(texts) + 1) if texts[at - len(ending) : at] == ending]
    if anchor.partial:
        new_tokens = new_tokens[
            : min(ends, key=lambda at: abs(at - len(old_tokens)), default=len(old_tokens))
        ]
    return Side(old_source, old_tokens), Side(new_source, new_tokens)


def _members(old: Version, old_name: str, new: Version, name: str) -> tuple[list[str], list[str], list[str]]:
    """The members of a class that were edited, added and removed."""

    def inside(version: Version, owner: str) -> dict[str, str]:
        members = (
            other.removeprefix(owner + ".") for other in version.places if other.startswith(owner + ".")
        )
        return {member: version.shape(f"{owner}.{member}") for member in members if "." not in member}

    before, after = inside(old, old_name), inside(new, name)
    return (
        [member for member in after if member in before and before[member] != after[member]],
        [member for member in after if member not in before],
        [member for member in before if member not in after],
    )


def _blame(reader: CheckoutReader, status: AnchorStatus, value: str, change: Change) -> Change:
    anchor = status.anchor
    aspect = partial(_aspect, reader, status, value)
    now = aspect(lambda path: reader.source(path) if path in reader.files else None)

    def at(revision: str) -> object:
        return aspect(lambda path: reader.stored(f"{revision}:{path}"))

    def had_changed(revision: str) -> bool:
        comparable = status.state == "changed" and bool(anchor.symbol) and not value and not anchor.dirty
        return comparable and at(revision) not in (None, anchor.shape)

    paths = sorted({status.path, anchor.path})
    if reader.changed.intersection(paths) and at("HEAD") != now:
        return change._replace(uncommitted=True)
    commit = changing_commit(reader, paths, anchor.commit, lambda revision: at(revision) == now)
    if commit is None:
        # Learned on an edit that was never committed, and has been taken back.
        return change._replace(uncommitted=anchor.dirty and anchor.commit == reader.head)
    if had_changed(commit.parents[0]):
        change = change._replace(summary=f"{change.summary}; partly in earlier commits", is_bare=False)
    return change._replace(commit=commit.id, subject=one_line(redact(commit.subject), 200))


def _blame_folder(reader: CheckoutReader, anchor: Anchor, change: Change) -> Change:
    if any(path.startswith(anchor.path + "/") for path in reader.changed):
        return change._replace(uncommitted=True)
    for commit in reader.ancestry.touching([f"{anchor.path}/"], reader.merge_base(anchor.commit))[:1]:
        return change._replace(commit=commit.id, subject=one_line(redact(commit.subject), 200) or None)
    return change


def _aspect(
    reader: CheckoutReader, status: AnchorStatus, value: str, read: Callable[[str], bytes | None]
) -> object:
    """What the change consists in, at one revision. There the code may not have moved yet."""
    anchor = status.anchor
    for path, name in dict.fromkeys([(status.path, status.symbol), (anchor.path, anchor.symbol)]):
        if (source := read(path)) is None:
            continue
        if not name:
            return status.state == "gone" or holds(reader, anchor, source)
        if (
            anchor.kind in ("function", "method")
            and name.rpartition(".")[2].encode(errors="replace") not in source
        ):
            continue
        if status.state == "gone" and anchor.blob and blob_id(source, anchor.blob) == anchor.blob:
            return anchor.shape
        version = version_of(path, source)
        if name in version.places and not value:
            return version.shape(name, anchor.shallow)
        if name in version.places:
            return sum(plain_value(token.text) == value for token in version.tokens(name))
    return None


_MOST_LINES = 400  # shown
_MOST_COMPARED = 10_000  # lines; difflib can take quadratic time


class CodeDiff(NamedTuple):
    diff: str = ""  # unified, without file names
    code: str = ""  # a symbol's text, if there is no diff to show
    obstacle: Obstacle | None = None  # why nothing was compared
    lines_cut: int = 0


def code_diff(checkout: Checkout, status: AnchorStatus) -> CodeDiff:
    """Anchored code as it was when a claim was tied to it, against what is there now."""
    anchor = status.anchor
    if anchor.kind == "folder" or not anchor.resolved:
        return CodeDiff()
    with checkout_reader(checkout) as reader:
        old, new = _then(reader, status), _now(reader, status)
    if old is None:
        return CodeDiff(code=anchor.text, obstacle="not in git")
    if new is None:
        return CodeDiff(code=old if anchor.symbol else "", obstacle="unreadable")
    before, after = old.splitlines(), new.splitlines()
    if before == after:
        code, cut = _shown(before if anchor.symbol else [])
        return CodeDiff(code=code, lines_cut=cut)
    if max(len(before), len(after)) > _MOST_COMPARED:
        return CodeDiff(obstacle="too long")
    diff, cut = _shown([*difflib.unified_diff(before, after, lineterm="", n=4)][2:])
    return CodeDiff(diff=diff, lines_cut=cut)


def _shown(lines: list[str]) -> tuple[str, int]:
    """The first lines, and how many more there are."""
    return "\n".join(lines[:_MOST_LINES]), max(0, len(lines) - _MOST_LINES)


def _then(reader: CheckoutReader, status: AnchorStatus) -> str | None:
    anchor, source = status.anchor, None
    try:
        if anchor.blob and reader.files.get(status.path) == anchor.blob:
            source = reader.source(status.path)
        elif anchor.blob:
            source = reader.stored(anchor.blob, anchor.path)
    except GitError as error:
        logging.getLogger(__name__).info("No earlier version of %r: %s", anchor.spec, error)
    whole = None if anchor.partial else anchor.text or None
    return whole if source is None else _text(anchor.path, source, anchor.symbol) or whole


def _now(reader: CheckoutReader, status: AnchorStatus) -> str | None:
    if status.state == "gone":
        return ""
    source = reader.source(status.path) if status.path in reader.files else None
    return None if source is None else _text(status.path, source, status.symbol)


def _text(path: str, source: bytes, symbol: str | None) -> str | None:
    if not symbol:
        return redact(source.decode("utf-8", "replace"))
    version = version_of(path, source)
    return redact(version.text(symbol)) if symbol in version.places else None
