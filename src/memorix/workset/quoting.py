"""A stored text as one safe line: whole if it is short, else its best sentences for the task."""

import re
from collections.abc import Iterator, Mapping

from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.core.text import code_line, one_line

_FENCE = re.compile(r"(?s)```[\w+-]*[ \t]*\r?\n(.*?)```")
_CODE = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)")
_LONGEST_COMMAND = 300
# What a client or a model takes for its own structure. It is defused in code too, where all else stays.
_CLIENTS = (
    r"<(?=\||(?i:(?:\s*/\s*)?(?:system(?:[-_][\w-]+)?|[\w-]*reminder|[\w-]+[-_]instructions?|antml:\w+|ide_\w+"
    r"|(?:hook|environment|session|editor|user|additional)[-_](?:context|data)|(?:start|end)_of_turn|turn_aborted"
    r"|user[-_](?:query|request|prompt[\w-]*|message|action)|(?:function|tool)[-_](?:calls?|results?|use|response)"
    r"|command-(?:name|message|args)|local-command-\w+|bash-(?:input|std\w+)|\w+[-_](?:notification|important))"
    r"(?![\w.-])|\s+system[\w-]*\s*>"
    # Clients name their wrappers with a dash or an underscore, which tells them from HTML.
    r"|/(?:\w+[-_][\w-]+|user|context|prompt|task|message|memory|output|result|content|response)\s*>))"
    r"|(?i:(?<!\w)<|<(?=/))(?=/?(?i:instructions|important|assistant|human|developer|think(?:ing)?|invoke)[\s>])"
)
# Outside code, so is all that reads as a tag: not `forget <id>`, `sort <names`, `List<String>` or `a < b`.
_TAGS = (
    r"<(?=/[\w:-]+\s*>|(?i:script|iframe|img|svg|style)(?![\w.-])|([\w:-]+)>.{0,400}?</\1>)"
    r"|(?<![\w<])<(?=[!?]|[\w:-]+[ /][^<>`]*=[^<>]*>)|(?:^|(?<=[.!?] ))<(?=[\w:-]+>)"
)
# Either would read as the start of another entry of a Workset, which `git checkout -- [file]` doesn't.
_ENTRY = re.compile(r"(^|[-*] )\[(\w{4,20})\]")
_ENTRY_IN_CODE = re.compile(r"((?<!-)[-*] )\[(\w{4,20})\]")
_QUOTE = re.compile(r"""((?:(?<![^\s=(\[{:,'])|(?<= -\w))"(?:[^"\\]|\\.)*")|\"""")
_HELD = {" ": "\ue000", "\t": "\ue001"}
# The sentence that says what to do is worth more than the one that retells the problem.
_LESSON = re.compile(
    r"(?i)\b(?:must|never|always|don't|do not|because|cause[ds]?|fix(?:ed)?|instead|gotcha)\b"
    r"|必须|不要|因为|原因|必ず"
)
_LEANS_BACK = re.compile(r"(?:It|This|That|They|These|Otherwise|But|However|Except|Unless)\b")


def inert(text: str, limit: int | None = None) -> str:
    """One line that can't pass for a Workset's or a client's structure, a terminal escape or HTML.

    A command stays as it can be run. Its `<placeholders>` and redirections do outside backticks too.
    """
    parts = []
    for part, is_code in _parts(one_line(_held(text), limit)):
        if "<" in part:  # as a rule, a hook need not compile these
            part = re.sub(_CLIENTS if is_code else f"{_TAGS}|{_CLIENTS}", "‹", part)
        parts.append((_ENTRY_IN_CODE if is_code else _ENTRY).sub(r"\1(\2)", part))
    return "".join(parts).translate({ord(held): blank for blank, held in _HELD.items()})


def _held(text: str) -> str:
    """With its blocks of code as spans, and the blanks that a command quotes safe from being joined."""
    if "`" not in text:
        return text.replace(" \\\n", " ")

    def hold(quote: re.Match[str]) -> str:
        return quote[0].translate(str.maketrans(_HELD)) if re.search(r"\t|  ", quote[0]) else quote[0]

    def span(block: re.Match[str]) -> str:
        return f"`` {code} ``" if "`" in (code := code_line(block[1])) else f"`{code}`"

    parts = _parts(_FENCE.sub(span, text).replace(" \\\n", " "))
    return "".join(re.sub(r"'[^']{0,80}'|\"[^\"]{0,80}\"", hold, one) if code else one for one, code in parts)


def _parts(line: str) -> Iterator[tuple[str, bool]]:
    """Its stretches, each with whether it is a span of code."""
    at = 0
    for span in _CODE.finditer(line):
        yield from ((line[at : span.start()], False), (span[0], True))
        at = span.end()
    yield line[at:], False


def inert_entry(text: str) -> str:
    """For a line of ours that starts with a real id, and quotes code or a commit after it."""
    return inert(f"x{text.lstrip()}")[1:] if text.lstrip().startswith("[") else inert(text)


def quoted(text: str) -> str:
    """A quote inside can't close ours, so what follows it can't pass for our words.

    A shell tells `"` from `'`. So only a stray one in prose is replaced. Around others, ours are curly.
    """
    parts = (one if code else _QUOTE.sub(lambda quote: quote[1] or "'", one) for one, code in _parts(text))
    text = "".join(parts)
    return "“" + text.replace("“", "‘").replace("”", "’") + "”" if '"' in text else f'"{text}"'


def is_inert(path: str) -> bool:
    has_tag = "<" in path and re.search(rf"{_TAGS}|{_CLIENTS}|(?<!\w)<[A-Za-z]|</", path)
    return path.isprintable() and not (has_tag or _ENTRY.search(path))


def inert_path(path: str) -> str:
    """A name must stay exact, so one that could pass for structure is shown as a quoted literal."""
    return path if is_inert(path) else repr(path).replace("<", r"\x3c").replace("[", r"\x5b")


def excerpt(text: str, weights: Mapping[str, float], width: int) -> tuple[str, bool]:
    """The line to show, and whether it is the whole text."""
    line = one_line(text := _held(text))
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
    end = start + length
    if start and (space := sentence.find(" ", start, end - 1)) >= 0:
        start = space + 1
    if end < len(sentence) and (space := sentence.rfind(" ", max(start, end - 30), end)) >= 0:
        end = space
    for span in _CODE.finditer(sentence):  # a part of a command is another command
        if span.start() < end and start < span.end() and len(span[0]) <= _LONGEST_COMMAND:
            start, end = min(start, span.start()), max(end, span.end())
    return "…" * bool(start) + sentence[start:end] + "…" * (end < len(sentence))
