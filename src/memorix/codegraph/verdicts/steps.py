"""Source text as steps: statements, settings or list items, each under the one that it is indented from.

It needs no grammar, so a function, a Makefile and the kept excerpt of either are read in the same way.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from memorix.codegraph.anchors.tokens import comment_mark, number
from memorix.codegraph.providers.languages import language_of, language_role

_LONGEST_STEP = 90  # tokens; a longer statement is read line by line
_LONGEST_COMMENT = 600  # characters
_TYPES_FIRST = ("java", "c", "cpp", "csharp", "dart", "groovy")
_COMMENTS = {"//": rb"(?<!:)//[^\n]*|/\*[\s\S]*?\*/", "--": rb"--[^\n]*", "#": rb"(?<!\S)#[^\n]*"}
_ONE_LINE_STRING = rb""""(?:[^"\\\n]|\\[\s\S])*"|(?<![\w&<])[bfr]{0,2}'(?:[^'\\\n]|\\.)*\'"""
_STRING = rb'''(?:\b[bfr]{1,2})?(?:"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|`[^`]*`|%s)''' % _ONE_LINE_STRING
_REGEX = rb"(?:(?<=[(!])|(?<=[=,:|&] ))/(?![*/ ])(?:[^/\\\n]|\\.){1,200}/"
_TOKEN = (
    rb"(?P<comment>%s)|(?P<string>%s)|(?P<number>\d(?:\.?\w|(?<=\d[eE])[+-]\d)*)|[\w$\x80-\xff]+"
    rb"|[=!]==?|[<>+\-*/|&:%%]=|&&|\|\||\?\?|=>|->|::|<<|\.\.\.|[^\s\\]"
)
# As in `this.#count`, `vec![]` and `a?.b`.
_ORNAMENT = re.compile(rb"#|(?<=[\w)\]])(?<!\bif)(?<!\breturn)[!?](?=[.(\[;)\s])")
_SAME = {":=": "=", "===": "==", "!==": "!=", "&&": "and", "||": "or", "!": "not"}
_JOINS_NEXT = frozenset(("and", "or", "+", "=", "??", "==", "!=", "."))
_JOINS_LAST = frozenset(("and", "or", "+", "?", "??", ":", ".", ")", "]", "{"))
_DEFINES = frozenset(("def", "fn", "func", "fun", "function", "sub"))
CONTROL = frozenset(
    """if elif else for foreach while switch case match when catch except try with unless until select
    do loop synchronized using return throw raise new await yield defer go assert""".split()  # noqa: SIM905
)
_NO_NAMES = _DEFINES | {"async"}
_IMPORTS = frozenset(("import", "from", "use", "require", "using", "package", "__all__"))
_MODIFIERS = frozenset(
    "var let const final mut val static pub private protected public readonly export".split()  # noqa: SIM905
)
SWITCHES = frozenset(("0", '"', "true", "false", "True", "False", "None", "null", "nil", "undefined"))
_EXITS = frozenset(("return", "continue", "break"))
_RAISES = frozenset(("raise", "throw", "panic", "bail"))
_ERRORS = frozenset(("err", "Err", "Errorf", "errors"))
_LOGS = re.compile(
    r"(?i)_?(?:s?log(?:ger|ging)?|console|e?print(?:ln|f)?|puts|\w*debug\w*|trac(?:e|ing)|warn(?:ings)?)"
)
_STYLE = frozenset(",;{}:")
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")


@dataclass(eq=False)
class Step:
    tokens: list[str]  # a string is its value after one `"`
    start: int
    end: int
    parent: Step | None = None
    function: str = ""  # the name that it defines, if it is a function's header
    parameters: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)  # its annotations, which `tokens` is without
    is_default: bool = False  # of a parameter
    comment: str = ""  # beside it, or above its paragraph

    @property
    def key(self) -> tuple[str, ...]:
        """Without what only style decides."""
        return tuple([text for text in self.tokens if text not in _STYLE])

    @property
    def ancestors(self) -> Iterator[Step]:
        step = self.parent
        while step:
            yield step
            step = step.parent

    @property
    def outermost(self) -> Step:
        return [self, *self.ancestors][-1]

    @property
    def head(self) -> Step | None:
        """The header of the outermost function that it is part of."""
        return next((one for one in reversed([self, *self.ancestors]) if one.function), None)

    @property
    def is_condition(self) -> bool:
        return not CONTROL.isdisjoint(self.tokens[:2]) and self.tokens[0] not in ("return", "throw", "raise")

    @property
    def is_loop(self) -> bool:
        return self.tokens[0] in ("for", "foreach", "while", "loop", "until")

    @property
    def is_exit(self) -> bool:
        return not _EXITS.isdisjoint(self.tokens if self.tokens[:1] == ["if"] else self.tokens[:1])

    @property
    def is_failure(self) -> bool:
        """Whether it raises an error, or returns one."""
        return not _RAISES.isdisjoint(self.tokens) or (self.is_exit and not _ERRORS.isdisjoint(self.tokens))

    @property
    def is_log(self) -> bool:
        callee = self.tokens[: top_level(self.tokens, ("(",)) or 1]
        return any(map(_LOGS.fullmatch, callee)) and "=" not in callee and CONTROL.isdisjoint(callee)

    @property
    def is_import(self) -> bool:
        return self.outermost.tokens[:1] in ([word] for word in _IMPORTS)

    @property
    def target(self) -> str:
        """The name that it gives a value: in `a = 1`, `self.a = 1`, `"a": 1` and `a: 1`."""
        if setting := self._setting:
            return self.tokens[setting].removeprefix('"')
        at = top_level(self.tokens, ("=", ":"))
        if not at or self.tokens[0] in CONTROL or self.function or "," in self.tokens[:at]:
            return ""
        name = self.tokens[at - 1 - (self.tokens[at - 1] == "]")]
        return name.removeprefix('"') if is_word(name) or is_string(name) else ""

    @property
    def value(self) -> list[str]:
        """What it gives its target."""
        sign = self._setting + 1 if self._setting else top_level(self.tokens, ("=", ":")) or 0
        tokens = self.tokens[sign + 1 :]
        return tokens[:-1] if tokens[-1:] in ([","], [";"]) else tokens

    @property
    def _setting(self) -> int:
        """The place of the key in `set("a", 1)` or `set :a, 1`; else 0."""
        tokens = self.tokens
        if "," not in tokens[3:8] or tokens[0] in CONTROL:
            return 0
        at = tokens.index(",", 3) - 1
        is_symbol = at == 2 and tokens[1] == ":" and len(tokens) > 4 and ":" not in tokens[4:6]
        is_key = (
            tokens[at - 1] == "("
            and is_string(tokens[at])
            and not is_prose(tokens[at])
            and "=" not in tokens[:at]
        )
        return at if is_symbol or is_key else 0


def is_word(text: str) -> bool:
    return text[0].isalpha() or text[0] in "_$"


def is_string(text: str) -> bool:
    return text[0] == '"'


def is_prose(text: str) -> bool:
    return text[0] == '"' and text.count(" ") >= 2


def is_literal(text: str) -> bool:
    return text[0] == '"' or text[0].isdigit()


def top_level(tokens: Sequence[str], wanted: Sequence[str]) -> int | None:
    """The place of the first of them that no bracket encloses."""
    depth = 0
    for at, text in enumerate(tokens if any(map(tokens.__contains__, wanted)) else ()):
        if depth <= 0 and text in wanted:
            return at
        depth += (text in OPENERS) - (text in CLOSERS)
    return None


def enclosed(tokens: Sequence[str], opening: int) -> tuple[list[list[str]], int]:
    """The comma-separated parts within a bracket, and the place after its end."""
    parts: list[list[str]] = [[]]
    depth = angles = 0
    for at in range(opening, len(tokens)):
        text = tokens[at]
        depth += (text in OPENERS) - (text in CLOSERS)
        angles = max(0, angles + (text == "<" and tokens[at - 1][0].isupper()) - (text == ">"))
        if not depth:
            return [part for part in parts if part], at + 1
        if depth == 1 and not angles and text == ",":
            parts.append([])
        elif at > opening:
            parts[-1].append(text)
    return [part for part in parts if part], len(tokens)


def is_code(path: str) -> bool:
    """Rather than settings or prose, where a bare word is a value."""
    return language_role(path) == "code"


@lru_cache(maxsize=64)
def steps_of(path: str, source: bytes) -> tuple[Step, ...]:
    language, code = language_of(path) or "", is_code(path)
    steps: list[Step] = []
    above: list[tuple[float, Step]] = []
    attributes: list[Step] = []  # they go under what they adorn
    for step in _statements(_lines(source, language, code)) if code else _lines(source, language, code):
        if not set(step.key) - {*CLOSERS, "end"} or (language == "python" and _is_docstring(step, source)):
            continue
        if code and language != "ruby" and _is_attribute(step, source):
            attributes.append(step)
            continue
        margin = source[source.rfind(b"\n", 0, step.start) + 1 : step.start]
        indent = len(margin.expandtabs(4)) + (0 if code else _rank(step))
        while above and above[-1][0] >= indent:
            above.pop()
        step.parent = above[-1][1] if above else None
        if any(one.function and one.comment == step.comment for one in step.ancestors):
            step.comment = ""  # it tells of the whole function
        if step.tokens[-1] != ";" or not code:
            above.append((indent, step))
        for attribute in attributes:
            attribute.parent = step
        steps += [step, *(_take_apart(step, language) if code else ()), *attributes]
        attributes = []
    return (*steps, *attributes)


def _is_attribute(step: Step, source: bytes) -> bool:
    """Rather than a declaration that starts with one."""
    starts_so = source.startswith((b"@", b"#["), step.start - (step.tokens[0] == "["))
    return starts_so and step.tokens[-1] not in ("{", ";") and top_level(step.tokens, ("=",)) is None


def _rank(step: Step) -> float:
    """A table's keys, and a list that is level with its key, are inside it."""
    return {"[": -0.5, "-": 0.5}.get(step.tokens[0], 0) if len(step.tokens) > 1 else 0


def _is_docstring(step: Step, source: bytes) -> bool:
    return len(step.tokens) == 1 and source.endswith((b'"""', b"'''"), 0, step.end)


def _lines(source: bytes, language: str, code: bool) -> list[Step]:
    is_prose = language in ("markdown", "rst")
    mark = comment_mark(language) or ("" if code or is_prose else "#")
    strings = rb"(?!)" if is_prose else _STRING if code else _ONE_LINE_STRING
    if language in ("javascript", "typescript", "tsx", "ruby"):
        strings += b"|" + _REGEX
    lines: list[Step] = []
    comment, end = "", 0
    for match in re.finditer(_TOKEN % (_COMMENTS.get(mark, rb"(?!)"), strings), source):
        text, kind, (start, stop) = match[0].decode("utf-8", "replace"), match.lastgroup, match.span()
        breaks, before, end = source.count(b"\n", end, start), end, stop
        if breaks > 1:
            comment = ""
        if kind == "comment" and lines and not breaks:
            lines[-1].comment = text
        elif kind == "comment":
            comment = comment + text if not lines or lines[-1].end < before else text
        if kind == "comment" or (code and text[0] in "#!?" and _ORNAMENT.match(source, start)):
            continue
        if kind == "string":
            text = text.lstrip("bfr")
            text = '"' + (text[3:-3] if text[:3] in ('"""', "'''") else text[1:-1])
        elif kind == "number" and code:
            text = number(text, one_type=True)
        if not lines or b"\n" in source[lines[-1].end : match.start()]:
            is_telling = len(comment) < _LONGEST_COMMENT and "/**" not in comment
            lines.append(Step([], *match.span(), comment=comment if is_telling else ""))
        lines[-1].tokens.append(_SAME.get(text, text))
        lines[-1].end = stop
    return lines


def _statements(lines: list[Step]) -> Iterator[Step]:
    group: list[Step] = []
    opened: list[str] = []
    for at, line in enumerate(lines):
        group.append(line)
        for text in line.tokens:
            if text in OPENERS:
                opened.append(text)
            elif text in CLOSERS and opened:
                opened.pop()
        following = lines[at + 1].tokens if at + 1 < len(lines) else None
        is_block = line.tokens[-1] == "{" or following == ["{", *following[1:2]] if following else False
        goes_on = (opened and opened[-1] != "{") or line.tokens[-1] in _JOINS_NEXT
        if following and not is_block and (goes_on or following[0] in _JOINS_LAST):
            continue
        tokens = [text for one in group for text in one.tokens]
        is_list = group[0].tokens[-1] == "(" and group[0].tokens[0] in ("const", "var", "import", "type")
        if is_list or (len(tokens) > _LONGEST_STEP and _DEFINES.isdisjoint(tokens[:4])):
            yield from group
        else:
            yield Step(tokens, group[0].start, line.end, comment=" ".join({one.comment: 0 for one in group}))
        group = []


def _take_apart(step: Step, language: str) -> list[Step]:
    """Moves its annotations and parameters out of its tokens. Each default is a step of its own."""
    if not _MODIFIERS.isdisjoint(tokens := step.tokens):
        pairs = list(zip(tokens, [*tokens[1:], ";"], strict=True))
        step.types = [text for text, after in pairs if _is_modifier(text, after)]
        tokens = step.tokens = [text for text, after in pairs if not _is_modifier(text, after)]
    opening = _parameter_list(tokens, language)
    if opening is None:
        _drop_annotation(step, language)
        return []
    parts, end = enclosed(tokens, opening)
    head = tokens[: top_level(tokens[:opening], ("<", "[")) or opening]
    step.function = next((text for text in reversed(head) if is_word(text) and text not in _NO_NAMES), "?")
    body = top_level(tokens[end:], (":",) if language == "python" else ("=>", "{", "="))
    rest = tokens[end + body + 1 :] if body is not None else []
    step.types += [text for text in tokens[: len(tokens) - len(rest)] if is_word(text)]
    step.tokens = [*(["async"] * ("async" in head)), step.function, *rest]
    defaults = []
    for part in parts:
        sign = top_level(part, ("=",))
        declared = part[:sign]
        words = [text for text in declared[: top_level(declared, (":",))] if is_word(text)] or ["?"]
        step.parameters.append(words[-1] if language in (*_TYPES_FIRST, "php") else words[0])
        if sign is not None:
            defaults.append(Step([step.parameters[-1], *part[sign:]], step.start, step.end, step))
            defaults[-1].is_default = True
    step.types = [text for text in step.types if text not in step.parameters and text != step.function]
    return defaults


def _is_modifier(text: str, after: str) -> bool:
    return (
        text in _MODIFIERS and is_word(after) and after not in ("and", "or", "is", "in", "if", "else", "for")
    )


def _parameter_list(tokens: list[str], language: str) -> int | None:
    """Where it opens, if the step is a function's header."""
    opening = top_level(tokens, ("(",))
    if not opening or tokens[0] in CONTROL or tokens[0] in ("}", ".", "@", "class"):
        return None
    head, end = tokens[:opening], enclosed(tokens, opening)[1]
    if head == ["func"] and tokens[end + 1 : end + 2] == ["("]:
        return end + 1  # the first list was the receiver
    if not _DEFINES.isdisjoint(head):
        return opening
    if "=" in head:
        return opening if head[-1] in ("=", "async", ">") and "=>" in tokens[end:] else None
    is_closed = tokens.count("(") == tokens.count(")")
    is_method = is_closed and "{" in tokens[end:] and "." not in head and "=>" not in tokens[end:]
    return opening if is_method and language not in ("python", "go", "rust", "ruby") else None


def _drop_annotation(step: Step, language: str) -> None:
    tokens = step.tokens
    sign, colon = top_level(tokens, ("=",)), top_level(tokens, (":",))
    if not sign or tokens[0] in CONTROL:
        return
    if colon and colon < sign and colon <= 4:
        step.types, step.tokens = step.types + tokens[colon:sign], tokens[:colon] + tokens[sign:]
    elif (
        language in _TYPES_FIRST and sign > 1 and is_word(tokens[sign - 1]) and tokens[sign - 2] not in ".->"
    ):
        step.types, step.tokens = step.types + tokens[: sign - 1], tokens[sign - 1 :]
