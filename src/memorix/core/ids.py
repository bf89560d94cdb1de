"""Makes random, globally unique ids, and finds the one that a user means by its start."""

import os
import re
from collections.abc import Mapping
from typing import TypeVar

from memorix.core.errors import MemorixError
from memorix.core.text import one_line

GIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")  # of a commit or a blob
_LETTERS = "abcdefghjkmnpqrstvwxyz"
_SYMBOLS = "0123456789" + _LETTERS


def new_id() -> str:
    """About 100 random bits."""
    return id_from(os.urandom(20))


def id_from(data: bytes) -> str:
    """It starts with a letter, so no prefix can pass for a numeric alias."""
    first, *rest = data
    return _LETTERS[first % len(_LETTERS)] + "".join(_SYMBOLS[byte % 32] for byte in rest)


_LISTED = 8
_T = TypeVar("_T")


def by_prefix(start: str, things: Mapping[str, _T], plural: str, mark: str = "") -> _T | None:
    """Of `things` by id. Case doesn't count, nor the `mark` that ids may begin with. A whole id wins."""

    def bare(id_: str) -> str:
        return id_.casefold().removeprefix(mark)

    if not (wanted := bare(start)):
        return None
    found = [id_ for id_ in things if bare(id_).startswith(wanted)]
    found = [id_ for id_ in found if bare(id_) == wanted][:1] or sorted(found)
    if len(found) > 1:
        more = f" and {len(found) - _LISTED} more" if len(found) > _LISTED else ""
        choices = one_line(", ".join(found[:_LISTED]))
        raise MemorixError(f"Several {plural}' ids start with {start!r}: {choices}{more}. Give more of it.")
    return things[found[0]] if found else None
