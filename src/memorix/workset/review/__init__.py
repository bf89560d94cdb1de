"""The review of a change: what it alters, what it leaves behind, and what it goes against.

`asking` tells a request for one, `change` reads it, `findings` judges it, and `lines` makes the Workset.
"""

from zlib import crc32

AS_COMMITTED = "?"  # in the place of a file's hashes, where what it held before an edit was not seen


def line_hashes(text: str) -> str:
    """Enough to tell later which lines a file had, and none of its words."""
    return (
        " ".join(f"{crc32(line.encode('utf-8', 'replace')):x}" for line in text.split("\n")) if text else ""
    )
