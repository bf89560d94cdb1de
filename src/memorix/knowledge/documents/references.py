"""Picks out of Markdown what may refer to the project: paths, symbols and commands."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from memorix.codegraph.providers import language_of
from memorix.core import markdown

Form = Literal["link", "path", "argument", "tree", "module", "symbol", "command"]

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
    r"|rather than|avoid|never|no|not|don't|consider)\b"
)
_PAST = re.compile(
    r"(?i)\b(?:removed|deleted|renamed|replaced|retired|dropped|former(?:ly)?|previously|no longer|used to be"
    r"|was|were|gone|do(?:es)?(?: not|n't) exist)\b|\bthe old [\s,]*(?:(?:and|or)\s+)?\n"
)
# Advice against a name is none the worse when the name has gone.
_REJECTED = re.compile(
    r"(?i)\b(?:instead of|rather than|(?:not|never|don't) (?:use|call)|avoid) (?:\w+ ){0,2}\s*\n"
)
_EXAMPLES = re.compile(r"(?i)\b(?:examples?|samples?|templates?|e\.g|for instance)\b")
_STAND_IN = re.compile(
    r"(?:^|[\W_])(?:[Ff]oo|[Bb]ar|baz|[Mm]y|[Yy]our|[Ss]ome|specific|xyz|path[/_-]to|name|[Ee]xample|[Nn]ew)(?![a-z])"
    r"|[Xx]{3}|YY|NNN|(?:^|[/_.-])[XN](?:$|[/_.-])|\.\.\.|\[|[a-z](?:Name|Here|Your|Foo)(?![a-z])"
)
# A name of these words alone says what kind of thing goes in its place: `TestClass`, `test_file.py`.
_KIND_OF_THING = (
    r"class|method|func(?:tion)?|file(?:name)?|module|case|feature|(?:some)?thing|suite|pattern|name"
)
_GENERIC = re.compile(
    rf"(?i)(?:test_?)?(?:(?:{_KIND_OF_THING})[_-]?)+(?:[_.]?(?:test|spec))?\d?(?:\.\w+|\(\))?"
)
_BRANCH = re.compile(r"([\s│|]*)(?:[├└]─+|[|+`]--+) *([\w.@\[\]/-]+)(?!\S)")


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
        if code.start + 1 not in ignored:
            every += _script(code) if code.language in _SHELLS else ()
            every += _tree(code) if code.language in (*_SHELLS, "text", "txt", "plaintext", "tree") else ()
    examples = _example_lines(text.split("\n"), found.headings)
    # A link is meant to be followed, wherever it stands.
    every = [
        one._replace(hedged=True) if one.line in examples and one.form != "link" else one for one in every
    ]
    return sorted((one for one in every if one.line not in ignored), key=lambda one: one.line)


def is_stand_in(name: str) -> bool:
    """Whether the reader is meant to put a name of their own in its place."""
    return bool(_STAND_IN.search(name)) or any(map(_GENERIC.fullmatch, re.split(r"/|::|#|\.(?=\w{5})", name)))


def _example_lines(lines: list[str], headings: list[markdown.Heading]) -> set[int]:
    """Those under a heading such as "Examples", and the list or code that "For example:" leads to."""
    levels = {heading.start: heading for heading in headings}
    found, under, lead, is_fenced = set(), 0, None, False
    for at, line in enumerate(lines):
        indent, is_fence = len(line) - len(line.lstrip()), line.lstrip().startswith(("```", "~~~"))
        if (heading := levels.get(at)) and (not under or heading.level <= under):
            under = heading.level if _EXAMPLES.search(heading.title) else 0
        if lead is not None and line.strip() and not (is_fenced or is_fence):
            lead = lead if indent + bool(re.match(r"\s*(?:[-*+]|\d+\.) ", line)) > lead else None
        if under or lead is not None:
            found.add(at + 1)
        elif not is_fenced and line.rstrip("*_ ").endswith(":") and _EXAMPLES.search(line):
            lead = indent + bool(re.match(r"\s*(?:[-*+]|\d+\.) ", line))
        is_fenced ^= is_fence
    return found


def _tree(code: markdown.Code) -> Iterator[Reference]:
    """The paths in a drawing of folders. They lack its first line, which may be the project's own name."""
    parents: list[tuple[int, str]] = []
    for at, line in code.lines:
        if not (branch := _BRANCH.match(line)):
            parents = parents if re.match(r"\s*[│|]", line) else []
            continue
        parents = [*(parent for parent in parents if parent[0] < len(branch[1])), (len(branch[1]), branch[2])]
        yield Reference(at + 1, "tree", "/".join(name.strip("/") for _, name in parents), hedged=True)


def references_in_prose(content: str, first: int = 1) -> Iterator[Reference]:
    """Those of one paragraph, which starts on the line `first`."""
    spans = markdown.spans(content)
    words = _without_markup(content, spans)
    for span in spans:
        if span.kind == "link":
            is_example = bool(_EXAMPLES.search(words, max(0, span.start - 20), span.start))
            yield from _link(first + span.line, span.value, is_example)
        elif span.kind == "code" and len(span.value) <= _LONGEST_CODE:
            is_label = content.startswith(("](", "]["), span.end)
            context = _context(words, span.start, span.end)
            is_quoted = words.count('"', words.rfind("\n", 0, span.start) + 1, span.start) % 2 == 1
            if not (is_label or _PAST.search(context) or _REJECTED.search(context)):
                hedged = is_quoted or bool(_HEDGE.search(context))
                yield from _in_code_span(first + span.line, span.value.strip(), hedged)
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
    """The words before and after a place, within its sentence, with a line end between the two."""
    before = re.split(r"(?<!e\.g)(?<!i\.e)[.!?]\s|\|", words[max(start - 160, 0) : start])[-1]
    after = re.split(r"[.!?;]\s|\|", words[end : end + 60])[0]
    return "\n".join(part.replace("\n", " ") for part in (before, after))


def _link(number: int, target: str, hedged: bool = False) -> Iterator[Reference]:
    if target.startswith("mdc:"):  # Cursor's links start from the project's root
        target = re.sub(r"^mdc:(?!\w+:)/?", "/", target)
    if target and not re.match(r"[A-Za-z][\w+.-]*:|#|//|www\.", target):
        yield Reference(number, "link", unquote(re.split(r"[#?]", target)[0]), hedged)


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
        return  # a drawing of a tree, which `_tree` reads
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
                elif "." in word and language_of(word) and not (makes or output):
                    yield Reference(number, "argument", word, hedged=True)
