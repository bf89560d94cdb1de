"""Picks out of Markdown what may refer to the project: paths, symbols and commands."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from memorix.core import markdown

Form = Literal["link", "path", "argument", "module", "symbol", "command"]

_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "fish", "powershell", "pwsh", "cmd")
_LONGEST_CODE = 300
_LONGEST_LINE = 10_000
_IGNORE = re.compile(r"<!--\s*memorix:\s*ignore\s*-->")
_PROSE_PATH = re.compile(
    r"(?<![^\s(\"'*|，。：（\u2018\u201c])(?:@[\w./-]+\.md|(?:[\w.-]++/)++[\w.-]*\.[A-Za-z]\w*)(?![\w/<{])",
    re.ASCII,
)
_PATH = re.compile(r"(?:[\w.@+\[\]()-]+[/\\])*[\w.@+\[\]-]*(?:::[\w.:]+(?:\(\))?|(?::|#L)\d+(?:-L?\d+)?)?")
_SYMBOL = re.compile(r"[A-Za-z_]\w*(?:(?:\.|::|#)[A-Za-z_]\w*)*(?:\([^()]*\))?")
# Prose that offers an example, asks for something to be made, or says itself that it is not there.
_HEDGE = re.compile(
    r"(?i)\b(?:e\.g\b|for (?:example|instance)|examples?:|such as|like|becomes?|creat(?:e|es|ed|ing)"
    r"|generate[sd]?|add(?:ing)? an?|new|writ(?:es|ten) (?:to|in)|saved? (?:\w+ )?(?:as|to|in)|outputs?"
    r"|produces?|if (?:\w+ ){0,3}(?:exists?|present)|optional|planned|todo|future|upstream|instead of"
    r"|rather than|avoid|never|no|not|don't)\b"
)
_PAST = re.compile(
    r"(?i)\b(?:removed|deleted|renamed|replaced|retired|dropped|former(?:ly)?|previously|no longer|used to be"
    r"|was|were|gone|do(?:es)?(?: not|n't) exist)\b"
)


class Reference(NamedTuple):
    line: int
    form: Form
    text: str
    hedged: bool = False  # only history can show that it was meant to exist


def references(text: str) -> list[Reference]:
    """In the order of their lines."""
    found, ignored = markdown.blocks(text), _ignored_lines(text)
    every = [one for part in found.texts for one in references_in_prose(part.content, part.start + 1)]
    every += [one for part in found.definitions for one in _link(part.start + 1, part.target)]
    for code in found.code:
        if code.language in _SHELLS and code.start + 1 not in ignored:
            every += _script(code)
    return sorted((one for one in every if one.line not in ignored), key=lambda one: one.line)


def references_in_prose(content: str, first: int = 1) -> Iterator[Reference]:
    """Those of one paragraph, which starts on the line `first`."""
    spans = markdown.spans(content)
    words = _without_markup(content, spans)
    for span in spans:
        if span.kind == "link":
            yield from _link(first + span.line, span.value)
        elif span.kind == "code" and len(span.value) <= _LONGEST_CODE:
            is_label = content.startswith(("](", "]["), span.end)
            context = _context(words, span.start, span.end)
            if not (is_label or _PAST.search(context)):
                yield from _in_code_span(first + span.line, span.value.strip(), bool(_HEDGE.search(context)))
    for number, line in enumerate(words.split("\n"), first):
        for path in _PROSE_PATH.finditer(line[:_LONGEST_LINE]):
            context = _context(line, *path.span())
            if not _PAST.search(context):
                yield Reference(number, "argument", path[0].removeprefix("@"), bool(_HEDGE.search(context)))


def _ignored_lines(text: str) -> set[int]:
    """The comment covers its line. On a line of its own, it covers the next line or code block."""
    ignored, covers_next = set(), False
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            if covers_next or _IGNORE.search(line):
                ignored.add(number)
            covers_next = bool(_IGNORE.fullmatch(line.strip()))
    return ignored


def _without_markup(content: str, spans: list[markdown.Span]) -> str:
    """With blanks for code, comments and the targets of links, so that every word keeps its place."""
    characters = list(content)
    for span in spans:
        start = (
            max(span.start, content.rfind("](", span.start, span.end)) if span.kind == "link" else span.start
        )
        characters[start : span.end] = re.sub(r".", " ", content[start : span.end])
    return "".join(characters)


def _context(words: str, start: int, end: int) -> str:
    """The words before and after a place, within its sentence and its line."""
    before = re.split(r"(?<!e\.g)(?<!i\.e)[.!?] |[|\n]", words[max(start - 160, 0) : start])[-1]
    after = re.split(r"[.!?;] |[|\n]", words[end : end + 60])[0]
    return f"{before}\n{after}"


def _link(number: int, target: str) -> Iterator[Reference]:
    if target and not re.match(r"[A-Za-z][\w+.-]*:|#|//|www\.", target):
        yield Reference(number, "link", unquote(re.split(r"[#?]", target)[0]))


def _in_code_span(number: int, text: str, hedged: bool) -> Iterator[Reference]:
    if _PATH.fullmatch(text) and (re.search(r"[/\\]", text) or not _SYMBOL.fullmatch(text)):
        yield Reference(number, "path", text, hedged)
    elif _SYMBOL.fullmatch(text):
        yield Reference(number, "symbol", text, hedged)  # or a file's name: the project decides
    else:
        yield from _commands(number, text, hedged)


def _script(code: markdown.Code) -> Iterator[Reference]:
    has_left = False  # the project's folder
    for at, line in code.lines:
        has_left = has_left or bool(re.search(r"\b(?:mkdir|cd (?:\.\./|[/~$<])|npm (?:init|create))", line))
        yield from _commands(at + 1, line, hedged=has_left)


def _commands(number: int, line: str, hedged: bool) -> Iterator[Reference]:
    line = re.sub(r"(?:^|\s)#.*", "", re.sub(r"^[\s>]*(?:[$%] )?", "", line[:1000]))
    if re.search("[│├└]|^[|+`]-", line):
        return  # a drawing of a tree, whose paths are relative to their parents
    for part in re.split(r"&&|\|\||[;|]", line):
        words = re.sub(r"^\s*(?:(?:\w+=\S*|sudo|time|env)\s+)*|\s\d?>.*", "", part).split()
        if not words:
            continue
        yield Reference(number, "command", " ".join(words), hedged)
        makes = words[0] in ("mkdir", "touch", "cp", "mv", "rm", "ln", "tee", "git", "curl", "wget", "echo")
        for before, word in zip(["", *words], words, strict=False):
            word = word.strip("\"'")
            if before == "-m" and re.fullmatch(r"\w+(?:\.\w+)+", word):
                yield Reference(number, "module", word, hedged)
            elif (
                _PATH.fullmatch(word)
                and word
                and not word.startswith("-")
                and (words[0], before) != ("npm", "run")
            ):
                output = bool(re.match(r"-o$|--out", before))
                if "/" in word or (before in ("python", "python3", "node", "bash", "sh") and "." in word):
                    yield Reference(number, "argument", word, hedged or makes or output)
