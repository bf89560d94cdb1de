"""Splits text into sentences."""

import re

_END = re.compile(
    r"(?<=[.!?])(?<!\s[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\.\.)\s+"
    r"|(?<=[。！？])|\n\s*\n\s*|\n(?=\s*[-*•] )"
)
_BULLET = re.compile(r"^[-*•] +")


def sentences(text: str) -> list[str]:
    """Each on one line. A line break alone ends none, since notes are often wrapped."""
    found: list[str] = []
    open_code = False
    for piece in _END.split(text):
        if line := _BULLET.sub("", " ".join(piece.split())):
            if open_code and "`" in line:
                found[-1] += f" {line}"
                open_code = line.count("`") % 2 == 0
            else:
                found.append(line)
                open_code = line.count("`") % 2 == 1
    return found
