"""Tokens, the one spelling of a number or a string, and the tokens of text that has no syntax tree."""

import re
import textwrap
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from memorix.codegraph.outline import with_plain_spaces
from memorix.codegraph.providers import hcl, sql


class Token(NamedTuple):
    text: str  # a string's is its value after one `"`
    start: int
    end: int


# Marks that no source text can be mistaken for: a group, a run of statements, their end, the own name.
GROUP, BLOCK, END, NAME = "\0(", "\0{", "\0)", "\0name"

_NUMBER = re.compile(
    r"(?:(?P<based>0x[0-9a-f]+|0b[01]+|0o[0-7]+)|(?P<octal>0[0-7]+)"
    r"|(?P<whole>\d+)|(?P<real>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?))(?P<suffix>[a-df-z][a-z0-9]*)?"
)
_ESCAPE = re.compile(r"\\(?:[xu]\{(\w+)\}|x(\w\w)|u(\w{4})|U(\w{8})|([0-7]{1,3})|N\{(.{0,99}?)\}|(\n)|(.))")
_ESCAPED = {**dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True)), **{char: char for char in "\\'\"`"}}
_LONGEST_NUMBER = 100
_NESTS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)


def number(text: str, one_type: bool = False) -> str:
    """`0XFF`, `255` and `2_55` are one number; `1.0` is not `1`, unless the language has `one_type`."""
    plain = text.lower().replace("_", "").replace("'", "")
    match = _NUMBER.fullmatch(plain) if len(plain) < _LONGEST_NUMBER else None
    if not match:
        return plain
    suffix = match["suffix"] or ""
    for form, base in (("based", 0), ("octal", 8), ("whole", 10)):
        if match[form]:
            return f"{int(match[form], base)}{suffix}"
    try:
        value = Decimal(match["real"])
    except InvalidOperation:
        return plain
    if abs(value.adjusted()) > _LONGEST_NUMBER:
        return plain
    whole, _, fraction = f"{value:f}".partition(".")
    fraction = fraction.rstrip("0") or ("" if one_type else "0")
    return f"{whole}.{fraction}{suffix}" if fraction else whole + suffix


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(escape: re.Match[str]) -> str:
    *hexadecimal, octal, name, line_end, char = escape.groups()
    if digits := octal or next(filter(None, hexadecimal), None):
        try:
            return chr(int(digits, 8 if octal else 16))
        except (ValueError, OverflowError):
            return escape[0]
    if name is not None:
        return f"\\N{{{name.upper()}}}"
    return "" if line_end else _ESCAPED.get(char, escape[0])


_COMMENTS = {
    "//": rb"//[^\n]*|/\*[\s\S]*?\*/",
    "#": rb"(?<![^\s])#[^\n]*",
    "--": rb"--(?![!#$%&*+./<=>?@\\^|~])[^\n]*",
    ";": rb";[^\n]*",
    "%": rb"%[^\n]*",
    "": rb"(?!)",
}
# Where we don't know how a language writes comments, they count: a false alarm is the lesser harm.
_COMMENT_OF = {
    language: mark
    for mark, languages in {
        "//": "javascript typescript tsx go rust java c cpp csharp php kotlin swift dart groovy"
        " objective-c scala schema solidity component zig json",
        "#": "python notebook ruby shell cython elixir julia nim perl powershell r toml build",
        "--": "haskell lua sql",
        ";": "clojure lisp",
        "%": "erlang",
    }.items()
    for language in languages.split()
}
_INDENTED = ("python", "notebook", "cython", "nim", "haskell", "ocaml", "build")
_EITHER_QUOTE = (
    "python",
    "notebook",
    "cython",
    "javascript",
    "typescript",
    "tsx",
    "dart",
    "lua",
    "r",
    "component",
    "json",
    "toml",
)
_STRING = rb'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*\''''
_CODE = rb"(?P<string>%s)|(?P<comment>%s)|(?P<number>\d(?:\.?\w|(?<=[eE])[+-]\d)*)|[\w$\x80-\xff]+|\\\n|\S"
_LEXICON = rb"(?P<comment>%b)|(?P<string>%b)|%b|[\w\x80-\xff]+|\S"
_DASHED = rb"[A-Za-z_](?:-?\w)*"
_OWN_LEXICONS = {
    "sql": _LEXICON % (sql.COMMENT, sql.STRING, sql.QUOTED_NAME + rb"|\$\w*\$|\d+\.\d+"),
    "hcl": _LEXICON % (hcl.COMMENT, hcl.STRING, _DASHED + rb"|\d+\.\d+"),
    "css": _LEXICON % (rb"(?<!\S)//[^\n]*|/\*[\s\S]*?\*/", _STRING, _DASHED + rb"|#\w+|\d*\.?\d+"),
    "make": _LEXICON % (rb"(?<!\S)#[^\n]*|\\\n", _STRING, _DASHED + rb"|\d+(?:\.\d+)*\b"),
}
_OWN_LEXICONS |= dict.fromkeys(("docker", "cmake"), _OWN_LEXICONS["make"])
_SETTING = re.compile(
    rb"""(?<![^\s\[{,=])(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')|(?P<comment>(?<![^\s])#.*)"""
    rb"""|[\[\]{},=]|:(?!\S)|(?:[^\s\[\]{},=:]|:(?=\S))+"""
)
_PLAIN_SCALAR = r"(?i)(?!(?:true|false|yes|no|on|off|null|y|n)$)[a-z_/](?:[\w./@ -]|:(?=\S))*"
_DECORATION = re.compile(
    rb"(?m)<!--[\s\S]*?-->|^[ \t>]*(?:[-*+]|\d+[.)]|#{1,6})[ \t]|^[-=~^*_|:+ \t]{3,}$"
    rb"|^[ \t>]*(?:```+|~~~+)|^[ \t>]+|,(?=\s*[)\]}])"
)
_CODE_SPAN = re.compile(rb"`[^`]{1,200}`")
_PROSE = re.compile(
    rb"(?:[A-Za-z0-9\xc3-\xdf]|(?<=[\xc3-\xdf])[\x80-\xbf])+(?:(?:_+|\.)[A-Za-z0-9]+)*"
    rb"|[\xe0-\xf7][\x80-\xbf]+|(?<= )\*(?= )|(?P<emphasis>[*_])|[^\s\\|;\x80-\xc2]"
)


def plain_tokens(source: bytes, start: int, end: int, language: str | None, name: str) -> list[Token]:
    """The tokens of the symbol `name`, which lies between `start` and `end`."""
    if language in ("markdown", "rst"):
        return list(_section(source, start, end))
    if language in ("yaml", "ini", "properties"):
        tokens = list(_settings(source, start, end, language))
    else:
        tokens = code_tokens(source, start, end, language)
    if language in ("yaml", "ini", "properties", "json", "toml"):
        # A key is named by all that stands before its value, and a table by its header.
        signs = ("]",) if tokens and tokens[0].text == "[" else (":", "=")
        at = next((at for at, token in enumerate(tokens) if token.text in signs), 0)
        return [Token(NAME, start, tokens[at].start), *tokens[at + 1 :]] if tokens else []
    own = name.rpartition(".")[2]
    spellings = (own, f'"{own}') if language == "hcl" else (own,)
    at = next((at for at, token in enumerate(tokens) if token.text in spellings), -1)
    return [token._replace(text=NAME) if place == at else token for place, token in enumerate(tokens)]


def comment_mark(language: str | None) -> str:
    return _COMMENT_OF.get(language or "", "")


def code_tokens(source: bytes, start: int, end: int, language: str | None) -> list[Token]:
    if language in _OWN_LEXICONS:
        return _own_tokens(source, start, end, language)
    tokens: list[Token] = []
    indents = _Indents(source, start)
    depth = last = 0
    is_indented, has_either_quote = language in _INDENTED, language in _EITHER_QUOTE
    pattern = re.compile(_CODE % (_STRING, _COMMENTS[comment_mark(language)]))
    for match in pattern.finditer(source, start, end):
        text, kind, (first, stop) = match[0].decode("utf-8", "replace"), match.lastgroup, match.span()
        if kind == "comment" or text == "\\\n" or (text == ";" and language == "component"):
            continue
        if kind == "string" and has_either_quote:
            text = '"' + (text.strip("'") if language == "toml" and text[0] == "'" else unescape(text[1:-1]))
        elif kind == "number" and has_either_quote:
            text = number(text, language == "json")
        nests = _NESTS.get(text, 0)
        if nests < 0 and tokens and tokens[-1].text == "," and not (text == ")" and is_indented):
            tokens.pop()
        if is_indented and not depth and source.find(b"\n", last, first) >= 0:
            tokens += indents.before(first)
        depth, last = max(0, depth + nests) if nests else depth, stop
        tokens.append(tuple.__new__(Token, (text, first, stop)))
    return tokens


def _own_tokens(source: bytes, start: int, end: int, language: str) -> list[Token]:
    """Of a language that has its own way to write strings, comments or names."""
    tokens: list[Token] = []
    spaced = with_plain_spaces(source) if language in ("sql", "hcl") else source
    for match in re.compile(_OWN_LEXICONS[language]).finditer(spaced, start, end):
        text = source[match.start() : match.end()].decode("utf-8", "replace")  # a string keeps its own
        if match["comment"] or (text == ";" and language == "css"):
            continue
        if match["string"] and text.startswith("<<"):
            text = '"' + textwrap.dedent("\n".join(text.split("\n")[1:-1]))
        elif match["string"]:
            text = '"' + text.lstrip("Ee")[1:-1]
        elif language == "sql":
            text = "$$" if text[0] == text[-1] == "$" else sql.plain_name(text.encode()) or text
        elif language == "css" and text.startswith("#"):
            text = text.lower()
        elif language == "css" and re.fullmatch(r"[\d.]+", text):
            text = number(text, one_type=True)
        if text in (")", "]", "}") and tokens and tokens[-1].text == ",":
            tokens.pop()
        tokens.append(Token(text, *match.span()))
    return tokens


class _Indents:
    """Marks where a line goes in or out, whatever the width."""

    def __init__(self, source: bytes, start: int) -> None:
        self.source = source
        self.open = [start - source.rfind(b"\n", 0, start) - 1]

    def before(self, at: int, extra: int = 0) -> list[Token]:
        margin = self.source[max(0, at - 200) : at].rpartition(b"\n")
        if not margin[1] or margin[2].strip():
            return []
        column, marks = len(margin[2]) + extra, []
        while len(self.open) > 1 and column < self.open[-1]:
            self.open.pop()
            marks.append(Token(END, 0, 0))
        if column > self.open[-1]:
            self.open.append(column)
            marks.append(Token(BLOCK, 0, 0))
        return marks


def _settings(source: bytes, start: int, end: int, language: str) -> Iterator[Token]:
    indents = _Indents(source, start)
    held: Token | None = None  # a comma, until we know that something follows it
    depth, at, first = 0, start, True
    while match := _SETTING.search(source, at, end):
        text, at = match[0].decode("utf-8", "replace"), match.end()
        line_start = source.rfind(b"\n", 0, match.start()) + 1
        leads = not source[line_start : match.start()].strip()
        rest = source[
            at : max(at, source.find(b"\n", at, end)) if b"\n" in source[at : at + 4096][: end - at] else end
        ]
        if (match.lastgroup == "comment" and (leads or language == "yaml")) or (
            leads and text[0] in ";!" and language != "yaml"
        ):
            at += len(rest)
            continue
        if language == "yaml":
            if match.lastgroup == "string":
                value = unescape(text[1:-1]) if text[0] == '"' else text[1:-1].replace("''", "'")
                text = value if re.fullmatch(_PLAIN_SCALAR, value) else '"' + " ".join(value.split())
            if not depth and not first and (text == "-" or re.match(rb"[^\n]*?:(?!\S)", rest)):
                # A list may stand level with its key, and its dash counts as indentation.
                yield from indents.before(match.start(), 1 if text == "-" else 0)
        if held and text not in ("]", "}"):
            yield held
        held, first = None, False
        depth = max(0, depth + (text in ("[", "{")) - (text in ("]", "}")))
        if text == ",":
            held = Token(text, *match.span())
            continue
        is_bare = language == "yaml" and not text.startswith('"')
        yield from (Token(word, *match.span()) for word in (text.split() if is_bare else [text]))
        if language == "yaml" and re.fullmatch(r"\|[-+\d]*", text) and not rest.partition(b"#")[0].strip():
            lines = _literal_block(source, at + len(rest), end)
            yield from lines
            at = lines[-1].end if lines else at


def _literal_block(source: bytes, start: int, end: int) -> list[Token]:
    """The lines of a YAML `|` block, where line ends, `#` and inner indentation all count."""
    lines: list[Token] = []
    margin = None
    for line in re.compile(rb"\n( *)(\S[^\n]*)").finditer(source, start, end):
        margin = len(line[1]) if margin is None else margin
        if len(line[1]) < margin:
            break
        lines.append(Token(line[0][margin + 1 :].rstrip().decode("utf-8", "replace"), *line.span(2)))
    return lines


def _section(source: bytes, start: int, end: int) -> Iterator[Token]:
    """Words and punctuation, without the heading, wrapping, emphasis, list marks or table rules."""
    heading = re.compile(rb"(?:[=~^#*-]{3,}\n)?[^\n]*").match(source, start, end)
    body = heading.end() if heading else start
    yield Token(NAME, start, body)
    text = _DECORATION.sub(lambda match: b" " * len(match[0]), source[body:end])
    code = {at for span in _CODE_SPAN.finditer(text) for at in range(*span.span())}
    for match in _PROSE.finditer(text):
        word = match[0].decode("utf-8", "replace")
        if match.lastgroup == "emphasis" and match.start() not in code:
            continue
        yield Token('"' if word == "'" else word, body + match.start(), body + match.end())
