"""Reads the cues out of a project's claims. This alone, of the package, needs the project."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.verdicts import with_settings
from memorix.core.operations import operation
from memorix.knowledge.claims.ageing import is_rule
from memorix.knowledge.claims.claim import Claim
from memorix.workset import tuning
from memorix.workset.cues.code_rules import code_cue
from memorix.workset.cues.commands import CommandCue
from memorix.workset.cues.edits import CodeCue
from memorix.workset.cues.errors import ErrorCue, error_cue, explains_error
from memorix.workset.cues.symbols import SymbolCue
from memorix.workset.cues.wording import DEMANDS

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_READ = 1500  # characters of a claim


class Cues(NamedTuple):
    commands: list[CommandCue]
    errors: list[ErrorCue]
    code: list[CodeCue]
    symbols: list[SymbolCue]


@operation
def claims_with_cues(project: Project) -> list[Claim]:
    """A commit's claim is history, and waits for a task."""
    memory = project.memory
    claims = memory.of_this_worktree(memory.last_changed(tuning.MOST_WITH_CUES))
    return [claim for claim in claims if claim.review == "approved" and claim.derived != "commit"]


def cues_of(claims: list[Claim]) -> Cues:
    found = Cues([], [], code_cues(claims), [])
    for claim in claims:
        text, when = claim.text[:_MOST_READ], situation(claim)
        # A document names many commands only to say what they are.
        if not claim.derived or is_rule(claim):
            found.commands.append(CommandCue(claim.id, text, when, waits_for_error(claim)))
        if error := error_cue(claim.id, text, when, claim.errors):
            found.errors.append(error)
        given = with_settings(anchor for anchor in claim.anchors if not anchor.found)
        found.symbols.extend(SymbolCue(claim.id, one.path, one.symbol) for one in given if one.symbol)
    return found


def code_cues(claims: list[Claim]) -> list[CodeCue]:
    return [cue for claim in claims if (not claim.derived or is_rule(claim)) and (cue := _code_cue(claim))]


def situation(claim: Claim) -> str:
    """A document's `when` is only its headings, which are too broad to name a step."""
    return "" if claim.derived else claim.when or ""


def waits_for_error(claim: Claim) -> bool:
    """Whether it says how to get past an error, which may never come."""
    text = claim.text[:_MOST_READ]
    return explains_error(text) or bool(claim.errors and not re.search(DEMANDS, text))


def waits_for_code(claim: Claim) -> bool:
    """Whether an edit that breaks it will bring it."""
    return _code_cue(claim) is not None


def _code_cue(claim: Claim) -> CodeCue | None:
    given = [anchor for anchor in claim.anchors if not anchor.found]
    folders = [anchor.path for anchor in given if anchor.kind == "folder"]
    files = [anchor.path for anchor in given if anchor.kind != "folder"]
    own = [part for anchor in claim.anchors for part in (anchor.symbol or "").split(".")]
    cue = code_cue(claim.id, claim.text[:_MOST_READ], situation(claim), folders, files, own)
    return cue and cue._replace(globs=claim.globs)
