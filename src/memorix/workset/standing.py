"""The standing rules: what holds for all work in a project, and so is told before any task."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from memorix.core.operations import operation
from memorix.knowledge.claims.ageing import is_rule
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.report import reported
from memorix.workset.cues.collecting import claims_with_cues, situation
from memorix.workset.cues.errors import explains_error

if TYPE_CHECKING:
    from memorix.knowledge.claims.search import Claims
    from memorix.project import Project

_MOST_READ = 2000
_PREFERS = (
    r"(?i)\b(?:I|we|the (?:user|team|maintainer)) (?:\w+ )?(?:prefers?|likes?|wants?|hates?|expects?)\b"
    r"|^(?:please )?(?:use|prefer|keep|write|ask|answer|reply|respond|explain|stick|follow|be|no|stop|run|put"
    r"|name|tell|show|say|give|leave|check|sign|mention)\b(?! (?:is|are|has|of)\b)"
)
_FOR_ALL_WORK = (
    r"(?i)\b(?:I|me|my|user|answers?|repl(?:y|ies)|respond|ask|english|language|tone|emojis?|summar\w+"
    r"|commits?|pull requests?|prs?|push|main|comments?)\b"
)
_NAMES_CODE = r"`|\w\(|\w[._/]\w|[a-z][A-Z]| --?\w"


def is_standing(claim: Claim) -> bool:
    """A rule or a preference that is tied to no code, or anything pinned or personal."""
    if claim.pinned or claim.scope == "user":
        return True
    if any(not anchor.found for anchor in claim.anchors) or claim.errors or claim.scope == "task":
        return False
    if claim.is_confined or (claim.derived == "document" and not _is_always_on(claim)):
        return False
    return (is_rule(claim) or bool(re.search(_PREFERS, claim.text))) and not explains_error(claim.text)


def _is_always_on(claim: Claim) -> bool:
    """Whether some agent would be told it at its start, as against a manual or a rule on request."""
    from memorix.knowledge.documents.instructions import AGENT_FILES, ON_REQUEST

    paths = [
        one.locator for one in claim.evidence if claim.globs or not re.fullmatch(ON_REQUEST, one.locator)
    ]
    return any(path in one.first_of or re.fullmatch(one.loads, path) for one in AGENT_FILES for path in paths)


def has_own_moment(claim: Claim) -> bool:
    """Whether a task, a command or an edit is likely to bring it, so that the start need not."""
    if claim.pinned or claim.scope == "user":
        return False
    return bool(
        claim.anchors or re.search(_NAMES_CODE, claim.text) or (situation(claim) and not is_general(claim))
    )


def is_general(claim: Claim) -> bool:
    return bool(re.search(_FOR_ALL_WORK, claim.text))


def standing_claims(project: Project) -> list[Claim]:
    memory = project.memory
    claims = [*memory.pinned(_MOST_READ), *claims_with_cues(project)]
    return list({claim.id: claim for claim in claims if is_standing(claim)}.values())


def precedence(claim: Claim) -> tuple[bool, ...]:
    """The user's own come first, and those for all work before those that are tied to some code."""
    own = not claim.pinned, claim.scope != "user", claim.foreign, bool(claim.derived)
    return has_own_moment(claim), *own, bool(claim.anchors), not is_general(claim)


@operation
def standing_rules(project: Project) -> Claims:
    """All of them, the most important first."""
    now = project.memory.now()
    claims = [claim for claim in standing_claims(project) if claim.servable(now)]
    return {"claims": reported(project, sorted(claims, key=precedence))}
