"""Bytes from users' files into text, and untrusted text into one safe line."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Terminal escapes, control characters, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_CONFLICT = re.compile(r"^(?:<{7}(?: .*)?|={7}|>{7}(?: .*)?)$", re.M)


def decode(data: bytes) -> str:
    """The text of a file as people save it: any byte order mark, else UTF-8, else Windows Latin-1.

    Line ends become `\\n`.
    """
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding:
        text = data.decode(encoding, "replace")
    else:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and not data.startswith(tuple(mark for mark, _ in _MARKS))


def conflict_line(text: str) -> int | None:
    """Where the first conflict of an unfinished merge starts: all three of git's markers, in order."""
    if "<<<<<<<" not in text:
        return None
    start, divided = None, False
    for marker in _CONFLICT.finditer(text):
        if marker[0][0] == "<":
            start, divided = marker.start(), False
        elif marker[0][0] == "=":
            divided = True
        elif start is not None and divided:
            return text.count("\n", 0, start) + 1
    return None


def storable(text: str) -> str:
    """With escapes for the lone surrogates that stand for a file name's stray bytes, which SQLite refuses."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def one_line(text: str, limit: int | None = None) -> str:
    """`text` with nothing that could start a new line or drive a terminal, cut to `limit` characters."""
    line = " ".join(_UNPRINTABLE.sub("", text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"
