"""How much a claim matters. Age changes rank, never truth, and is counted in days of use."""

import re
from collections.abc import Sequence

from memorix.codegraph.anchors import AnchorStatus
from memorix.knowledge.claims.claim import Claim

SINKS_AFTER = 30
ARCHIVED_AFTER = 60

_FRESH = 0.6
_CONFIRMATION_GAIN = 0.3  # each closes this share of the gap to 1
_HALF_LIFE = 14
_CORRECTED_HALF_LIFE = 7  # what has changed once is likelier to change again
_FLOOR = 0.1
_EXPIRED = 0.5
_PROTECTED = 0.9
_RULE = re.compile(
    r"\b(?:never|always|must(?:n['’]?t)?|shall|should(?:n['’]?t| not| only)|may not|forbidden|prohibited"
    r"|banned|mandatory|off.limits|not (?:allowed|permitted)|no ?(?:one|body) (?:may|should)"
    r"|under no circumstances)\b"
    r"|(?:^|[.:;,!] )(?:please )?(?:do not|don['’]?t|avoid|only|make sure|be sure|remember to|no \w+ing)\b"
    r"|禁止|不要|不得|必须|不能|切勿|严禁|务必|必ず|ないで|てはいけ|てはなら|ないこと",
    re.IGNORECASE | re.MULTILINE,
)


def importance(claim: Claim, idle_days: int, now: str) -> float:
    """From 0 to 1."""
    worth = 1 - (1 - _FRESH) * (1 - _CONFIRMATION_GAIN) ** claim.confirmations
    if idle_days and is_rule(claim):
        idle_days = 0
    if idle_days >= SINKS_AFTER or claim.retired == "archived":  # being archived is no use of it
        worth = _FLOOR
    else:
        worth *= 0.5 ** (idle_days / (_CORRECTED_HALF_LIFE if claim.corrected else _HALF_LIFE))
    if is_expired(claim, now):
        worth *= _EXPIRED
    return round(max(worth, _PROTECTED if claim.pinned or claim.verified else _FLOOR), 3)


def is_rule(claim: Claim) -> bool:
    """A convention, a prohibition or a duty. It doesn't age: a rare occasion needs it most."""
    if claim.derived == "commit":  # that tells what was done once
        return False
    return claim.kind == "convention" or bool(_RULE.search(claim.text))


def is_expired(claim: Claim, now: str) -> bool:
    return claim.stale_after is not None and claim.stale_after <= now


def protection(claim: Claim, statuses: Sequence[AnchorStatus]) -> str | None:
    """Why disuse must not archive this claim, if anything stands in the way."""
    states = {status.state for status in statuses}
    reasons = {
        "pinned": claim.pinned,
        "verified": claim.verified,
        "anchored to current code": states & {"current", "moved"},
        "anchored to code that can't be judged here": states & {"unknown", "elsewhere"},
        "a rule": is_rule(claim),
        "disputed": claim.disputed,  # archiving one side would settle it without a reason
        "about the user": claim.scope == "user",  # its use in other projects isn't seen from this one
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
