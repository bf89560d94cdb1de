"""Says what happened to anchored code: in a few words, and in which commit."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from memorix.codegraph.anchors.history import culprit, holds
from memorix.codegraph.anchors.literals import Token
from memorix.codegraph.anchors.model import Anchor, Change, Verdict
from memorix.codegraph.anchors.plain import plain_tokens
from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.anchors.stating import replaced, stated_values
from memorix.codegraph.anchors.summaries import Difference, Side, listed, plain_value
from memorix.codegraph.anchors.survey import Survey, identity, surveying
from memorix.codegraph.anchors.watching import lost
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.repo.git import GitError

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_TYPES_FIRST = ("java", "c", "cpp", "csharp", "php", "dart", "groovy")
_LARGEST_COMPARED = 60_000  # bytes


def explain(checkout: Checkout, verdict: Verdict, claim_text: str) -> Change:
    anchor, state, now, why, _ = verdict
    if state == "current":
        return Change("unchanged")
    if state == "moved":
        return Change(one_line(f"moved to {now}"))
    if state == "elsewhere":
        return Change(one_line(redact(f"only in {why}"), 100))
    if state == "unknown":
        return Change(f"can't be checked: {why}")
    if not anchor.resolved and state == "gone":
        return Change("not found, nor when the claim was stored")
    with surveying(checkout) as survey:
        if not anchor.resolved:
            summary, value = _in_file(survey, verdict, claim_text)
            return Change(one_line(redact(summary)), contradicts=value is not None)
        # The cache is not purged with a claim, so it gets nothing of the claim: the key is a digest.
        content = survey.content_id(verdict.path)
        question = ("change", survey.head, content, identity(anchor), anchor.commit, verdict[1:], claim_text)
        try:
            return Change(*survey.cached(question, partial(_explain, survey, verdict, claim_text)))
        except _Unblamed as partly:
            return partly.change


def contradiction(checkout: Checkout, verdict: Verdict, claim_text: str) -> Change | None:
    if verdict.state not in ("changed", "elsewhere") or verdict.path not in checkout.files:
        return None
    change = explain(checkout, verdict._replace(state="changed"), claim_text)
    if change.contradicts:
        return change
    # After a rewrite no one value stands in the place of the stated one, which has left the file.
    source = (checkout.source(verdict.path) or b"").decode("utf-8", "replace")
    for value, is_sure in stated_values(claim_text).items():
        written = re.compile(rf"(?<![\w.]){re.escape(value)}(?!\w)")
        if is_sure and written.search(verdict.anchor.text) and not written.search(source):
            return change._replace(summary=one_line(f"`{value}` is no longer there"), contradicts=True)
    return None


class _Unblamed(Exception):
    """Git failed, which is not worth remembering."""

    def __init__(self, change: Change) -> None:
        self.change = change


def _explain(survey: Survey, verdict: Verdict, claim: str) -> Change:
    change, value = Change("deleted" if verdict.state == "gone" else "changed"), None
    try:
        if verdict.state == "changed":
            summary, value = (_in_symbol if verdict.symbol else _in_file)(survey, verdict, claim)
            if verdict.now:
                summary += (
                    f"; moved to {verdict.path if verdict.symbol == verdict.anchor.symbol else verdict.now}"
                )
            change = Change(one_line(redact(summary)), contradicts=value is not None)
        if not survey.head:
            return change._replace(uncommitted=survey.checkout.has_git)
        if verdict.anchor.kind == "folder":
            return _blame_folder(survey, verdict.anchor, change)
        return _blame(survey, verdict, value, change)
    except GitError as error:
        logging.getLogger(__name__).info("No commit for the change of %r: %s", verdict.anchor.spec, error)
        raise _Unblamed(change) from error


def _in_file(survey: Survey, verdict: Verdict, claim: str) -> tuple[str, str | None]:
    stated, facts, contradicted = stated_values(claim), [], None
    for name, value, now in lost(survey.source(verdict.path) or b"", verdict.anchor.watched):
        if now is None:
            facts.append(f"{name} is no longer there")
        elif len(now) == 1 and replaced(stated, value, now[0]):
            facts.insert(0, f"{name}: `{value}` became `{now[0]}`")
            contradicted = value
        else:
            facts.append(
                f"{name}: `{value}` became `{now[0]}`" if len(now) == 1 else f"{name} is no longer `{value}`"
            )
    return "; ".join(facts[:2]) or "rewritten", contradicted


def _in_symbol(survey: Survey, verdict: Verdict, claim: str) -> tuple[str, str | None]:
    anchor, name, new = verdict.anchor, verdict.symbol or "", survey.version(verdict.path)
    if not new or name not in new.places:
        return "changed", None
    old, old_name = survey.original(anchor, new) or (None, "")
    if old and old.is_lite:
        new = version_of(new.path, new.source, True)
    if name not in new.places:
        return "changed", None
    if old and max(old.size(old_name), new.size(name)) < _LARGEST_COMPARED:
        sides = (
            Side(old.source, old.tokens(old_name, anchor.shallow)),
            Side(new.source, new.tokens(name, anchor.shallow)),
        )
    elif not old and anchor.text:
        sides = _kept_sides(anchor, new, name)
    else:
        return "changed", None
    difference = Difference(*sides, anchor.kind, types_first=new.language in _TYPES_FIRST)
    if found := difference.contradiction(claim):
        return difference.replacement(found[1]), found[0]
    if not old and not difference.edits:
        return "changed, in a part that was not kept", None
    members = (
        _members(old, old_name, new, name) if old and anchor.kind == "class" and not anchor.shallow else ""
    )
    return (
        members if len(difference.edits) > 1 or members.startswith(("gained", "lost")) else ""
    ) or difference.summary(), None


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


def _members(old: Version, old_name: str, new: Version, name: str) -> str:
    def inside(version: Version, owner: str) -> dict[str, str]:
        members = (
            other.removeprefix(owner + ".") for other in version.places if other.startswith(owner + ".")
        )
        return {member: version.shape(f"{owner}.{member}") for member in members if "." not in member}

    before, after = inside(old, old_name), inside(new, name)
    return "; ".join(
        [
            *listed(
                "changed in",
                [member for member in after if before.get(member, after[member]) != after[member]],
            ),
            *listed("gained", [member for member in after if member not in before]),
            *listed("lost", [member for member in before if member not in after]),
        ]
    )


def _blame(survey: Survey, verdict: Verdict, value: str | None, change: Change) -> Change:
    anchor = verdict.anchor
    aspect = partial(_aspect, survey, verdict, value)
    now = aspect(lambda path: survey.source(path) if path in survey.files else None)

    def at(revision: str) -> object:
        return aspect(lambda path: survey.stored(f"{revision}:{path}"))

    def had_changed(revision: str) -> bool:
        comparable = verdict.state == "changed" and bool(anchor.symbol) and value is None and not anchor.dirty
        return comparable and at(revision) not in (None, anchor.shape)

    paths = sorted({verdict.path, anchor.path})
    if survey.changed.intersection(paths) and at("HEAD") != now:
        return change._replace(uncommitted=True)
    commit = culprit(survey, paths, anchor.commit, lambda revision: at(revision) == now)
    if commit is None:
        # Learned on an edit that was never committed, and has been taken back.
        return change._replace(uncommitted=anchor.dirty and anchor.commit == survey.head)
    if had_changed(commit.parents[0]):
        change = change._replace(summary=f"{change.summary}; partly in earlier commits")
    return change._replace(commit=commit.id, subject=one_line(redact(commit.subject), 200))


def _blame_folder(survey: Survey, anchor: Anchor, change: Change) -> Change:
    if any(path.startswith(anchor.path + "/") for path in survey.changed):
        return change._replace(uncommitted=True)
    output = survey.git("log", "-1", "--no-follow", "--format=%H %s", "HEAD", "--", anchor.path)
    commit, _, subject = output.decode(errors="replace").partition(" ")
    return change._replace(commit=commit or None, subject=one_line(redact(subject), 200) or None)


def _aspect(
    survey: Survey, verdict: Verdict, value: str | None, read: Callable[[str], bytes | None]
) -> object:
    """What the change consists in, at one revision. There the code may not have moved yet."""
    anchor = verdict.anchor
    for path, name in dict.fromkeys([(verdict.path, verdict.symbol), (anchor.path, anchor.symbol)]):
        if (source := read(path)) is None:
            continue
        if not name:
            return verdict.state == "gone" or holds(survey, anchor, source)
        version = version_of(path, source)
        if name in version.places and value is None:
            return version.shape(name, anchor.shallow)
        if name in version.places:
            return sum(plain_value(token.text) == value for token in version.tokens(name))
    return None
