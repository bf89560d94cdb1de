"""Says whether anchored code still stands. Content decides, and nothing is written but a cache."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from memorix.codegraph.anchors.following import follow
from memorix.codegraph.anchors.history import Neighbours, holds
from memorix.codegraph.anchors.model import Anchor, State, Verdict
from memorix.codegraph.anchors.shapes import Version
from memorix.codegraph.anchors.sight import HIDDEN, is_lfs_pointer, out_of_sight
from memorix.codegraph.anchors.survey import Survey, identity, surveying
from memorix.codegraph.anchors.watching import lost
from memorix.repo.git import GitError

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_Finding = tuple[State, str | None, str]  # a verdict without its anchor
_MISSING: _Finding = ("gone", None, "")
_BROKEN: _Finding = ("unknown", None, "its file does not parse")
_POINTER: _Finding = ("unknown", None, "its file is a Git LFS pointer")


def verdicts_on(checkout: Checkout, anchors: Iterable[Anchor]) -> dict[Anchor, Verdict]:
    with surveying(checkout) as survey:
        neighbours = Neighbours(survey)
        by_file = sorted(anchors, key=lambda anchor: anchor.path)  # so that each is parsed once
        return {anchor: _judge(survey, neighbours, anchor) for anchor in by_file}


def is_in_place(checkout: Checkout, anchor: Anchor) -> bool:
    with surveying(checkout) as survey:
        if anchor.kind == "folder":
            return anchor.path in survey.folders
        try:
            return anchor.path in survey.files and _in_file(survey, anchor, anchor.path)[0] == "current"
        except GitError as error:
            logging.getLogger(__name__).info("Judging %r without its history: %s", anchor.spec, error)
            return False


def _judge(survey: Survey, neighbours: Neighbours, anchor: Anchor) -> Verdict:
    verdict = Verdict(anchor, "unknown", why="git did not answer")
    try:
        question = (
            "verdict",
            identity(anchor),
            anchor.commit,
            anchor.blob,
            anchor.twins,
            anchor.kind,
            anchor.waiting,
        )
        verdict = Verdict(anchor, *survey.once(question, partial(_here, survey, anchor)))
        if anchor.resolved and verdict.state in ("changed", "gone") and (holder := neighbours.holder(anchor)):
            return Verdict(anchor, "elsewhere", why=holder)
    except GitError as error:
        logging.getLogger(__name__).info("Judging %r without its history: %s", anchor.spec, error)
    return verdict


def _here(survey: Survey, anchor: Anchor) -> _Finding:
    path = anchor.path
    if not anchor.resolved:
        return _never_resolved(survey, anchor)
    if anchor.kind == "folder" and path in survey.folders:
        return "current", None, ""
    if path in survey.files:
        finding = _in_file(survey, anchor, path)
        if finding[0] != "gone":
            return finding
    elif (cause := survey.checkout.hidden_by(path)) and cause != "symlink":  # a link may mark a move
        return "unknown", None, HIDDEN[cause]
    snapshot = survey.checkout.snapshot
    question = ("trace", snapshot.id, snapshot.complete, identity(anchor), anchor.commit, anchor.twins)
    now, intact, doubt = survey.cached(question, partial(follow, survey, anchor))
    if not now:
        doubt = doubt or out_of_sight(survey, anchor)
        return ("unknown", None, doubt) if doubt else _MISSING
    if intact and anchor.kind == "file":
        state, _, why = _in_file(survey, anchor, now)
        return "moved" if state == "current" else state, now, why
    return "moved" if intact else "changed", now, ""


def _never_resolved(survey: Survey, anchor: Anchor) -> _Finding:
    if anchor.path not in survey.files:
        cause = survey.checkout.hidden_by(anchor.path)
        return ("unknown", None, HIDDEN[cause]) if cause else _MISSING
    if is_lfs_pointer(survey, anchor.path):
        return _POINTER
    if anchor.waiting and survey.is_half_written(anchor.path):
        return _BROKEN
    if anchor.waiting and lost(survey.source(anchor.path) or b"", anchor.watched):
        return "changed", None, ""
    if anchor.symbol and all(symbol.name != anchor.symbol for symbol in survey.checkout.symbols(anchor.path)):
        return _MISSING
    return "unknown", None, "it was not seen when the claim was stored"


def _in_file(survey: Survey, anchor: Anchor, path: str) -> _Finding:
    if not anchor.symbol and not (anchor.watched or anchor.marks):
        return "current", None, ""
    if survey.source(path) is None:
        if not anchor.symbol and not anchor.watched:
            return "current", None, ""
        return "unknown", None, f"its file can't be read ({survey.checkout.skipped.get(path, 'unreadable')})"
    if is_lfs_pointer(survey, path):
        # The same pointer stands for the same content.
        return ("current", None, "") if survey.files[path] == anchor.blob else _POINTER
    settled = survey.checkout.has_git and path not in survey.changed
    question = (
        "in file",
        path,
        survey.content_id(path),
        identity(anchor),
        anchor.blob,
        anchor.rough,
        settled,
    )
    state, _, why = survey.cached(question, partial(_compare, survey, anchor, path, settled))
    return state, None, why


def _compare(survey: Survey, anchor: Anchor, path: str, settled: bool) -> _Finding:
    if not anchor.symbol and holds(survey, anchor, survey.source(path)):
        return "current", None, ""
    version = survey.version(path)
    assert version
    broken = _is_half_written(version, anchor, settled)
    if not anchor.symbol:
        return _BROKEN if broken else ("changed", None, "")
    if anchor.symbol not in version.places:
        return _BROKEN if broken or version.may_hide(anchor.symbol) else _MISSING
    expected = survey.expected(anchor, version)
    if expected == version.shape(anchor.symbol, anchor.shallow):
        return "current", None, ""
    if expected is None:
        return "unknown", None, "the parser has changed since, and too little was kept to compare"
    return _BROKEN if broken and version.has_errors_at(anchor.symbol) else ("changed", None, "")


def _is_half_written(version: Version, anchor: Anchor, settled: bool) -> bool:
    """Grammars have gaps, so errors in a committed file, or one that always had some, prove little."""
    if not version.has_errors:
        return False
    return (version.is_torn or not settled) if not anchor.rough else (version.is_torn and not settled)
