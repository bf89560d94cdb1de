"""Text from outside: decoded from bytes, made into one safe line, or matched despite a typo."""

import codecs
import math
import re
from collections.abc import Iterable, Iterator

# Of readings that are equally clean, the earlier wins. KOI8-R takes any bytes, so there is always one.
# Left out on purpose: with `ascii`, the library settles for a double-byte reading of "Año" without trying
# cp1252; cp1250 and cp1254 would be taken for about one Western text in thirty.
_ENCODINGS = (
    *("utf_8", "utf_16", "utf_32", "cp1252"),
    *("euc_jp", "gb18030", "cp950", "cp932", "cp949"),  # Japanese, Chinese and Korean
    *("cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"),  # Cyrillic, Greek, Hebrew, Arabic and Thai
)
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)  # whose text has zero bytes
# Terminal escapes, control characters, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_CONFLICT = re.compile(r"^(?:<{7}(?: .*)?|={7}|>{7}(?: .*)?)$", re.M)


def decode(data: bytes) -> str:
    """The text of a file however it was saved, with `\\n` line ends. Valid UTF-8 is always read as that."""
    from charset_normalizer import from_bytes

    readings = from_bytes(
        data,
        cp_isolation=list(_ENCODINGS),
        threshold=math.inf,  # code can look like noise, which is no reason to rule out its encoding
        preemptive_behaviour=False,  # a `charset=` in the text is often about something else
        steps=8,
        chunk_size=8192,  # a sample would miss the one comment that isn't ASCII
    )
    best = min(
        readings,
        key=lambda reading: (
            reading.encoding != "utf_8",
            reading.chaos,
            -reading.coherence,
            min(map(_ENCODINGS.index, reading.could_be_from_charset)),
        ),
    )
    text = str(best)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def strings_in(value: object) -> Iterator[str]:
    """Those of parsed JSON or YAML, at any depth. Keys are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and not data.startswith(_WIDE_MARKS)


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


def code_line(block: str) -> str:
    """A block of code on one line. Joined by a space, two commands would read as one."""
    return " ⏎ ".join(filter(None, map(str.strip, re.sub(r" \\\n\s*", " ", block).splitlines())))


def nearest(word: str, choices: Iterable[str], *, likeness: float = 0.6, limit: int = 1) -> list[str]:
    """The choices that `word` may be a misspelling of, best first. A `likeness` of 1 takes only the word."""
    from rapidfuzz import fuzz, process

    found = process.extract(word, list(choices), scorer=fuzz.ratio, score_cutoff=100 * likeness, limit=limit)
    return [choice for choice, _, _ in found]
