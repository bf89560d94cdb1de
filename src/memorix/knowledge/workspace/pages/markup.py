"""Stored text as Markdown that can't pass for the page's own, and the way a line cites a claim."""

import posixpath
import re
from functools import lru_cache
from urllib.parse import quote

from memorix.core.redaction import redact
from memorix.core.text import one_line

CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)")
STALE, DISPUTED, UNCHECKED, ELSEWHERE, WITHDRAWN = MARKS = (
    "Stale",
    "Disputed",
    "Unchecked",
    "Not on this branch",
    "Withdrawn",
)

_SHORT = 8
# What GitHub or Obsidian would take for HTML, a link, emphasis, mathematics, a tag or a comment.
_ACTIVE = re.compile(
    r"(?=[\\`<\[\]*~$#&_%=+>-])"  # which lets the search skip other characters quickly
    r"(?:[\\`<\[\]*~$#]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|%(?=%)|=(?==)|^[-+>])"
)
_CITATION = re.compile(r"\[(?<!\\\[)\^?claim[- ]([0-9a-z]{4,40})\]")
_LEAD = re.compile(
    rf"(\s*(?:(?:[-*+>]|#+|\d+[.)])\s+|\[\^[^\]]+\]:\s*|\|\s*)*)(⚠ \*\*(?:{'|'.join(MARKS)}):\*\* )?"
)


def escaped(text: str, limit: int | None = None) -> str:
    """One line in which only code spans still mean anything."""
    line, parts, at = one_line(text, limit), [], 0
    for span in CODE_SPAN.finditer(line):
        parts += [_ACTIVE.sub(_backslashed, line[at : span.start()]), span[0]]
        at = span.end()
    parts.append(_ACTIVE.sub(_backslashed, line[at:]))
    # Redaction would undo an escape of its own marker when a proposal is stored.
    line = "".join(parts)
    line = re.sub(r"\\\[REDACTED\\\](?![(:])", "[REDACTED]", line) if "REDACTED" in line else line
    return re.sub(r"^(\d+)([.)]) ", r"\1\\\2 ", line) if line[:1].isdigit() else line


def _backslashed(sign: re.Match[str]) -> str:
    return f"\\{sign[0]}"


def unescaped(line: str) -> str:
    """For a terminal or a search: without our backslashes, citations and bold type."""
    return re.sub(r"\\([^\w\s]|_)|\*\*", r"\1", _CITATION.sub("", line))


@lru_cache(maxsize=1024)
def code(text: str) -> str:
    return "`" + one_line(text, 200).replace("`", "'") + "`"


def link(label: str, source: str, target: str) -> str:
    """From the file `source` to `target`, both relative to one folder. `label` is Markdown."""
    path = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{source}"))
    return f"[{label}]({quote(path, errors='surrogateescape')})"


def short(claim_id: str) -> str:
    return claim_id[:_SHORT]


def footnote(claim_id: str) -> str:
    return f"[^claim-{short(claim_id)}]"


def citing(words: str, citation: str) -> str:
    """Both, so joined that redaction can't take the citation for a secret, as it would after "password"."""
    words = redact(words)
    if redact(line := words + citation) == line:
        return line
    return words + (". " if words[-1:].isalnum() else " · ") + citation.lstrip()


def cited(line: str) -> list[str]:
    """The short ids of the claims that a line states. A footnote's own line states none."""
    if "claim" not in line or line.startswith("[^"):
        return []
    return [short(found) for found in _CITATION.findall(CODE_SPAN.sub("", line))]


def mentioned(text: str) -> set[str]:
    """All that its lines may cite, found in one pass."""
    return set(map(short, _CITATION.findall(text)))


def marked(line: str, mark: str | None) -> str:
    """`line` with that warning before its first word, in place of any that it had."""
    return _LEAD.sub(lambda lead: lead[1] + (f"⚠ **{mark}:** " if mark else ""), line, count=1)


def is_marked(line: str) -> bool:
    return marked(line, None) != line
