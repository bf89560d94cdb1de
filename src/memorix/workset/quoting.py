"""A stored text as one safe line: whole if it is short, else its best sentences for the task."""

import re
from collections.abc import Mapping

from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.core.text import one_line

# An opening or closing tag, but not `List<String>` or `a < b`.
_TAG = re.compile(r"(?<!\w)<(?=[A-Za-z!?|])|<(?=/|(?i:script|iframe|img|svg|style|system)\b|\w+ [^<>]*=)")
# What would read as the start of another entry of a Workset.
_ENTRY = re.compile(r"(^|[-*] )\[(\w{4,20})\]")
# The sentence that says what to do is worth more than the one that retells the problem.
_LESSON = re.compile(
    r"(?i)\b(?:must|never|always|don't|do not|because|cause[ds]?|fix(?:ed)?|instead|gotcha)\b"
    r"|必须|不要|因为|原因|必ず"
)
_LEANS_BACK = re.compile(r"(?:It|This|That|They|These|Otherwise|But|However|Except|Unless)\b")


def inert(text: str, limit: int | None = None) -> str:
    """One line that can't pass for a Workset's structure, a terminal escape or HTML."""
    return _ENTRY.sub(r"\1(\2)", _TAG.sub("‹", one_line(text, limit)))


def inert_entry(text: str) -> str:
    """For a line of ours that starts with a real id, and quotes code or a commit after it."""
    line = one_line(text)
    return inert(f"x{line}")[1:] if line.startswith("[") else inert(line)


def quoted(text: str) -> str:
    """A quote inside can't close ours, so what follows it can't pass for our words."""
    return '"' + text.replace('"', "'") + '"'


def is_inert(path: str) -> bool:
    return path.isprintable() and not (_TAG.search(path) or _ENTRY.search(path))


def inert_path(path: str) -> str:
    """A name must stay exact, so one that could pass for structure is shown as a quoted literal."""
    return path if is_inert(path) else repr(path).replace("<", r"\x3c").replace("[", r"\x5b")


def excerpt(text: str, weights: Mapping[str, float], width: int) -> tuple[str, bool]:
    """The line to show, and whether it is the whole text."""
    line = one_line(text)
    if _width(line) <= width:
        return inert(line), True
    parts = [one_line(sentence) for sentence in sentences(text)]
    # "This is only safe in tests" means nothing alone, and what it follows may mislead without it.
    passages: list[str] = []
    for part in parts:
        if passages and _LEANS_BACK.match(part) and _width(passages[-1] + part) < width:
            passages[-1] += f" {part}"
        else:
            passages.append(part)
    matches = [sum(weights.get(term, 0) for term in dict.fromkeys(terms(part))) for part in passages]
    best = max(matches) or 1
    worth = [
        match / best + 0.3 * bool(_LESSON.search(part)) + 0.1 * (at == 0)
        for at, (part, match) in enumerate(zip(passages, matches, strict=True))
    ]
    first, *others = sorted(range(len(passages)), key=lambda at: -worth[at])
    chosen = {first: _around_the_match(passages[first], weights, width)}
    for at in others:
        if worth[at] >= 0.3 and sum(map(_width, chosen.values())) + _width(passages[at]) < width:
            chosen[at] = passages[at]
    shown = ""
    for at in sorted(chosen):
        shown += ("" if not shown else " " if at - 1 in chosen else " … ") + chosen[at]
    return inert(shown), False


def _width(text: str) -> int:
    # A Chinese character costs about as many tokens as three or four letters.
    return len(text.encode("utf-8", "replace"))


def _around_the_match(sentence: str, weights: Mapping[str, float], width: int) -> str:
    if _width(sentence) <= width:
        return sentence
    length = max(1, width * len(sentence) // _width(sentence))
    starts = range(0, len(sentence) - length // 2, max(1, length // 2))

    def worth(start: int) -> float:
        match = sum(weights.get(term, 0) for term in dict.fromkeys(terms(sentence[start : start + length])))
        return match * (1 if start else 2)  # a sentence read from the middle can lose its "never"

    start = max(starts, key=worth)
    piece = sentence[start : start + length]
    if start:
        piece = "…" + (piece.partition(" ")[2] or piece)
    if start + length < len(sentence):
        piece = (piece.rpartition(" ")[0] if " " in piece[-30:] else piece) + "…"
    return piece
