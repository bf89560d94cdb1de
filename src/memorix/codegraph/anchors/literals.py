"""Tokens, and the one spelling that a number or a string has in a shape."""

import re
from decimal import Decimal, InvalidOperation
from typing import NamedTuple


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
