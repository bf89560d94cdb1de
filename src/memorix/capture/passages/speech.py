"""A message as the sentences that someone said: no client's wrapper, no secret and nothing of ours."""

import re
from collections.abc import Collection, Iterator, Sequence, Set
from zlib import crc32

from memorix.core.redaction import redact, redacted_part, without_private
from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.core.text import code_line, one_line
from memorix.core.wrappers import is_by_a_machine, without_wrappers
from memorix.knowledge.passages.passage import Sentence, Speaker

_READ = 8000  # characters from each end of a long message; what lies between is something pasted
_LONGEST_SENTENCE = 600
_LONGEST_ITEM = 300
_LONGEST_CODE = 160  # a longer block is a listing or a log

_ID = r"\[[a-hjkmnp-tv-z][0-9a-hjkmnp-tv-z]{3,19}\]"
SERVED_LINE = rf"(?m)^[ \t]*(?:- )?{_ID} (.+)"
_SERVED_IN_JSON = _ID.encode() + rb' ((?:[^\\"]|\\[^n]){1,3000})'
_OPENING = r"Memorix, .*:$"
_HEADING_OR_ITEM = r"[A-Z][a-z]+$|- "
_CITES_US = rf"(?<![\w\]`]){_ID}(?![(\w`])|\b(?i:memorix|workset)\b"

_FENCE = r"(?ms)^[ \t]*```[^\n`]*\n(.*?)(?:^[ \t]*```[ \t]*$|\Z)"
_MARKUP = (
    r"^(?:\s*(?:>|#{1,6} ))+\s*|(`[^`]*`)|(?<!\S)\*\*(?=\S)(?=[^*]{1,300}\*\*)|(?<=[^\s*/])\*\*(?![\w*/])"
)
_ITEM = r"(?:(?:\d{1,2}|[A-Z])[.)]|-) "
# An agent says these between its tool calls, and they mean nothing afterwards.
_NARRATION = (
    r"(?i)(?:(?:now|first|next|ok|okay|good|great|perfect)[,.!]? )*(?:let me|let's)\b"
    r"|now i(?:'ll| need| will)\b"
    r"|i'll (?:now |first |also )?(?:read|check|look|run|start|search|see|take a look|inspect|explore)\b"
)

_ECHO = 0.6  # of a sentence's terms, in one line that we served
_LEAST_TERMS = 3


def spoken(by: Speaker, message: str) -> list[Sentence]:
    text = without_wrappers(without_private(message.replace("\r\n", "\n")))
    if by == "person" and (any(map(is_by_a_machine, (message, text))) or re.match(r"\s*Memorix: ", text)):
        return []
    text = re.sub(_FENCE, _inline, _without_worksets(text))
    if len(text) > 2 * _READ:
        text = f"{redacted_part(text, 0, _READ)}\n{redacted_part(text, len(text) - _READ, len(text))}"
    found = (one_line(one, _LONGEST_SENTENCE) for one in _split(redact(text)))
    return [Sentence(by, one) for one in found if by == "person" or _is_the_agents_own(one)]


def served_in(row: bytes) -> Iterator[str]:
    """The lines of ours in a transcript's row, in whichever of its fields a client has put them."""
    for found in re.finditer(_SERVED_IN_JSON, row):
        if row.endswith((b"\\n- ", b"\\n", b'"- ', b'"'), 0, found.start()):
            yield found[1].decode(errors="replace")


def private_marks(message: str) -> set[int]:
    """Of the words that stand only in `<private>`, which the agent's answer may well repeat."""
    rest = without_private(message)
    return set() if rest == message else set(marks(message[: 2 * _READ])).difference(marks(rest))


def marks(text: str) -> list[int]:
    """Knows a served line again, and keeps none of its words."""
    return sorted({crc32(term.encode("utf-8", "replace")) for term in terms(text)})


def is_echo(text: str, served: Collection[Sequence[int]], private: Set[int]) -> bool:
    """Whether it has a private word, or repeats a line of ours, which would pass for a new agreement."""
    own = set(marks(text)) if served or private else set()
    least = (_ECHO * min(len(own), max(len(line), _LEAST_TERMS)) for line in served)
    repeats = (len(own.intersection(line)) >= count for line, count in zip(served, least, strict=True))
    return not own.isdisjoint(private) or (len(own) >= _LEAST_TERMS and any(repeats))


def _is_the_agents_own(sentence: str) -> bool:
    return not (re.match(_NARRATION, sentence) or re.search(_CITES_US, sentence))


def _without_worksets(text: str) -> str:
    """Leaves out each run of headings and items that has our opening or one of our ids."""
    kept: list[str] = []
    run: list[str] = []
    for line in [*text.split("\n"), ""]:
        if re.match(_HEADING_OR_ITEM, line) or _is_ours(line):
            run.append(line)
            continue
        kept += [line] if any(map(_is_ours, run)) else [*run, line]
        run = []
    return "\n".join(kept)


def _is_ours(line: str) -> bool:
    return bool(re.match(_OPENING, line) or re.match(SERVED_LINE, line))


def _inline(block: re.Match[str]) -> str:
    code = code_line(block[1])
    return f"`{code}`" if 0 < len(code) <= _LONGEST_CODE and "`" not in code else ""


def _split(text: str) -> Iterator[str]:
    """Nobody wraps the lines of a chat, so each ends a sentence. An item of a list stays whole."""
    for written in text.split("\n"):
        line = re.sub(r"^[*•+] ", "- ", re.sub(_MARKUP, r"\1", written.strip()))
        if line.startswith("|"):
            line = ", ".join(filter(None, (cell.strip(" :-") for cell in line.split("|"))))
        is_item = re.match(_ITEM, line) and len(line) <= _LONGEST_ITEM
        yield from (one for one in ([line] if is_item else sentences(line)) if re.search(r"\w", one))
