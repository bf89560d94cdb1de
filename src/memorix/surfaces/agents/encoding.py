"""A file's bytes as text, and back, with nothing changed on the way."""

import codecs
from typing import NamedTuple

_MARKS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))


class Encoding(NamedTuple):
    mark: bytes
    codec: str
    newline: str

    def encode(self, text: str) -> bytes:
        return self.mark + text.replace("\n", self.newline).encode(self.codec, "surrogateescape")


def read(content: bytes) -> tuple[str, Encoding]:
    """Bytes that are not UTF-8 survive. So do mixed line ends, which stay in the text."""
    mark, codec = next((pair for pair in _MARKS if content.startswith(pair[0])), (b"", "utf-8"))
    text = content[len(mark) :].decode(codec, "surrogateescape")
    if "\0" in text:
        raise ValueError("it is not text")
    ends = [end for end in ("\r\n", "\r") if end in text and "\n" not in text.replace(end, "")]
    newline = ends[0] if ends else "\n"
    return text.replace(newline, "\n"), Encoding(mark, codec, newline)
