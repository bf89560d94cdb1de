"""A statement that a source makes, and whether it may be served before a person has looked at it."""

import re
from typing import NamedTuple

from memorix.codegraph.anchors import Anchor
from memorix.core.redaction import REDACTED
from memorix.knowledge.claims.claim import digest, fingerprint
from memorix.knowledge.claims.trust import could_do_harm

LEANS_BACK = re.compile(  # starts a sentence that needs the one before it
    r"(?:Its?|This|That|They|These|Those|Otherwise|But|However|Except|Unless|Instead(?! of)|Then|So|Thus"
    r"|Hence|Therefore|Afterwards|As a result|If (?:so|not)|For example|Why|Doing so)\b"
)
_HEDGED = re.compile(
    r"(?i)\b(?:maybe|perhaps|probably|possibly|hopefully|i think|i guess|not sure|seems?|todo|tbd|wip"
    r"|try(?:ing)? to fix|attempt(?:ing)? to fix|(?:should|might|may) fix|we (?:could|might))\b"
)


class Statement(NamedTuple):
    text: str  # redacted
    kind: str = "note"
    doubt: str = ""  # why it waits as a draft
    anchors: tuple[Anchor, ...] = ()
    when: str = ""  # its headings, and what its document says that it is about
    globs: tuple[str, ...] = ()

    @property
    def mark(self) -> str:
        """Knows the statement again after its claim is purged. It is too short to prove what was said."""
        return digest("mark", fingerprint(self.text))[:10]


def any_of(*patterns: str, flags: int = re.I) -> re.Pattern[str]:
    return re.compile("|".join(patterns), flags)


def capitalised(sentence: str) -> str:
    """Unless it starts with what may be a name in the code."""
    return sentence[0].upper() + sentence[1:] if re.match(r"[a-z]+ ", sentence) else sentence


def doubt_about(text: str, is_instruction: bool = False) -> str:
    """Empty for an explicit statement of low risk. Agents follow a project's instructions as they stand."""
    if could_do_harm(text):
        return "Acting on it could do harm."
    if is_instruction:
        return ""
    if REDACTED in text:
        return "It held a secret."
    return "Its source is unsure of it." if _HEDGED.search(text) else ""
