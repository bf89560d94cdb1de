"""Anchored code as it was when a claim was tied to it, against what is there now."""

import difflib
import logging
from typing import NamedTuple

from memorix.codegraph.anchors.model import Verdict
from memorix.codegraph.anchors.shapes import version_of
from memorix.codegraph.anchors.survey import Survey, surveying
from memorix.codegraph.checkout import Checkout
from memorix.core.redaction import redact
from memorix.repo.git import GitError

_MOST_LINES = 400  # shown
_MOST_COMPARED = 10_000  # lines; difflib can take quadratic time


class CodeDiff(NamedTuple):
    diff: str = ""  # unified, without file names
    code: str = ""  # a symbol's text, if there is no diff to show
    note: str = ""  # what is missing from them


def code_diff(checkout: Checkout, verdict: Verdict) -> CodeDiff:
    anchor = verdict.anchor
    if anchor.kind == "folder" or not anchor.resolved:
        return CodeDiff()
    with surveying(checkout) as survey:
        old, new = _then(survey, verdict), _now(survey, verdict)
    if old is None:
        note = "Git doesn't have the file as it was then" + ", and only this much was kept." * bool(
            anchor.text
        )
        return CodeDiff(code=anchor.text, note=note if anchor.text else f"{note}.")
    if new is None:
        return CodeDiff(
            code=old if anchor.symbol else "", note="It can't be read here, so nothing is compared."
        )
    before, after = old.splitlines(), new.splitlines()
    if before == after:
        return _cut("code", before if anchor.symbol else [])
    if max(len(before), len(after)) > _MOST_COMPARED:
        return CodeDiff(note="It is too long to compare here. Use `git diff`.")
    return _cut("diff", [*difflib.unified_diff(before, after, lineterm="", n=4)][2:])


def _cut(field: str, lines: list[str]) -> CodeDiff:
    more = len(lines) - _MOST_LINES
    return CodeDiff(**{field: "\n".join(lines[:_MOST_LINES])}, note=f"And {more} more lines." * (more > 0))


def _then(survey: Survey, verdict: Verdict) -> str | None:
    anchor, source = verdict.anchor, None
    try:
        if anchor.blob and survey.files.get(verdict.path) == anchor.blob:
            source = survey.source(verdict.path)
        elif anchor.blob:
            source = survey.stored(anchor.blob)
    except GitError as error:
        logging.getLogger(__name__).info("No earlier version of %r: %s", anchor.spec, error)
    whole = None if anchor.partial else anchor.text or None
    return whole if source is None else _text(anchor.path, source, anchor.symbol) or whole


def _now(survey: Survey, verdict: Verdict) -> str | None:
    if verdict.state == "gone":
        return ""
    source = survey.source(verdict.path) if verdict.path in survey.files else None
    return None if source is None else _text(verdict.path, source, verdict.symbol)


def _text(path: str, source: bytes, symbol: str | None) -> str | None:
    if not symbol:
        return redact(source.decode("utf-8", "replace"))
    version = version_of(path, source)
    return redact(version.text(symbol)) if symbol in version.places else None
