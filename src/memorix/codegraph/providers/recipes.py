"""Outlines build files and style sheets, where one pattern finds a whole definition."""

import re
from bisect import bisect_right

from memorix.codegraph.outline import Outline, Symbol

_LINE = rb"(?:\\\n|[^\n])*+"
_INDENTED = rb"(?:(?:\n(?:#[^\n]*+|if(?:n?eq|n?def) [^\n]*+|else|endif)?){1,20}(?<=\n)[ \t]++\S%b)*+" % _LINE
_BRACES = rb"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+\}"
_PATTERNS = {
    "make": (
        rb"^(?:(?:export|override) ++)?(?P<name>[A-Za-z_][\w.-]*+)[ \t]*+(?:[:?+!]|::)?=%b" % _LINE,
        rb"^@?(?P<name>[A-Za-z_][\w/-]*+)(?: [^\n:]{0,200}+)?::?(?![:=])%b%b" % (_LINE, _INDENTED),
    ),
    "docker": (
        rb"^(?i:FROM) [^\n]{1,300}? (?i:AS) ++(?P<name>[\w-]++)(?:\n*+(?!(?i:FROM) )[^\n]++)*+",
        rb"^(?i:ARG|ENV) ++(?P<name>\w++)%b" % _LINE,
    ),
    "cmake": (
        rb"^(?i:function|macro) ?\(\s*+(?P<name>[\w-]++)(?:\n*+(?!(?i:end(?:function|macro)))[^\n]++)*+",
        rb"^[ \t]*+(?i:set|option|add_(?:library|executable|custom_target)) ?\(\s*+(?P<name>[\w-]++)"
        rb"(?=[\s)])(?:[^()]|\([^()]*+\))*+\)",
    ),
    "css": (
        rb"^(?:[.#%%]|@(?:mixin|function|keyframes) ++)(?P<name>[A-Za-z_][\w-]*+)"
        rb"\s*+(?:\([^{}]{0,400}\)\s*+)?%b" % _BRACES,
        rb"(?:^[$@]|(?<![\w(-])--)(?P<name>[A-Za-z_][\w-]*+) *+:[^;{}]{1,2000}+",
    ),
}


def outline(language: str, source: bytes) -> Outline:
    line_starts = [0, *(match.end() for match in re.finditer(rb"\n", source))]
    symbols = [
        Symbol(match["name"].decode(), "key", bisect_right(line_starts, match.start()), *match.span())
        for pattern in _PATTERNS[language]
        for match in re.finditer(pattern, source, re.MULTILINE)
    ]
    return Outline("text", tuple(sorted(symbols, key=lambda symbol: (symbol.start, -symbol.end))))
