"""The one thing that the start of an id names."""

from collections.abc import Mapping
from typing import TypeVar

from memorix.core.errors import MemorixError
from memorix.core.text import one_line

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
