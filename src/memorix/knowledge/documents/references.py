"""Picks out of Markdown what may refer to the project: paths, symbols and commands."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

Form = Literal["link", "path", "argument", "module", "symbol", "command"]

_FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)]) ++)?(`{3,}+(?!.*`)|~{3,})\s*+([\w-]*)")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "fish", "powershell", "pwsh", "cmd")
_IGNORE = re.compile(r"<!--\s*memorix:\s*ignore\s*-->")
_CODE = re.compile(r"(?<!`)(`{1,2})(?!`)(.{1,300}?)\1")
_LINK = re.compile(
    r"\]\((?:<([^>]{1,300})>|([^\s()]{1,300}))(?: \"[^\"]*\")?\)|^ {0,3}\[[^\]^]{1,200}\]: +(\S+)$"
)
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


def references(markdown: str) -> Iterator[Reference]:
    fence, shell, skip, in_comment, away = "", False, False, False, False
    for number, line in enumerate(markdown.split("\n"), 1):
        mark = _FENCE.match(line)
        if fence:
            if mark and mark[1].startswith(fence) and not mark[2]:
                fence, skip = "", False
            elif shell and not skip:
                away = away or bool(re.search(r"\b(?:mkdir|cd (?:\.\./|[/~$<])|npm (?:init|create))", line))
                yield from _commands(number, line, hedged=away)
        elif mark and not in_comment:
            fence, shell, away = mark[1], mark[2].lower() in _SHELLS, False
        elif _IGNORE.search(line):
            skip = not _IGNORE.sub("", line).strip()  # on a line of its own, it covers the next line or block
        elif line.strip():
            visible = re.sub(r"<!--.*?(?:-->|$)", " ", "<!--" * in_comment + line[:10_000])
            bare = "<!--" * in_comment + _CODE.sub("", line[:10_000])
            in_comment = bare.rfind("<!--") > bare.rfind("-->")
            if not skip:
                yield from _in_prose(number, visible)
            skip = False


def _in_prose(number: int, line: str) -> Iterator[Reference]:
    prose = _LINK.sub(lambda link: " " * len(link[0]), _CODE.sub(lambda code: " " * len(code[0]), line))
    for link in _LINK.finditer(_CODE.sub(lambda code: "x" * len(code[0]), line)):
        target = link[1] or link[2] or link[3]
        if not re.match(r"[A-Za-z][\w+.-]*:|#|//|www\.", target):
            yield Reference(number, "link", unquote(re.split(r"[#?]", target)[0]))
    for match in (*_CODE.finditer(line), *_PROSE_PATH.finditer(prose)):
        before = re.split(r"(?<!e\.g)(?<!i\.e)[.!?] |\|", prose[: match.start()][-160:])[-1]
        after = re.split(r"[.!?;] |\|", prose[match.end() :][:60])[0]
        if _PAST.search(before) or _PAST.search(after) or line[match.end() : match.end() + 2] in ("](", "]["):
            continue
        hedged = bool(_HEDGE.search(before) or _HEDGE.search(after))
        text = match[2].strip() if match.re is _CODE else match[0].removeprefix("@")
        if match.re is not _CODE:
            yield Reference(number, "argument", text, hedged)
        elif _PATH.fullmatch(text) and (re.search(r"[/\\]", text) or not _SYMBOL.fullmatch(text)):
            yield Reference(number, "path", text, hedged)
        elif _SYMBOL.fullmatch(text):
            yield Reference(number, "symbol", text, hedged)  # or a file's name: the project decides
        else:
            yield from _commands(number, text, hedged)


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
