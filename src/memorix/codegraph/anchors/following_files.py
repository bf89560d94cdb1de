"""Looks for a file or folder that is no longer where it was anchored."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from memorix.codegraph.anchors.history import blobs_at
from memorix.codegraph.anchors.model import Anchor
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.values import share_of_marks
from memorix.codegraph.providers.languages import language_role

T = TypeVar("T")
FEW_FILES = 40  # with no more changed since the claim, we read them all and need no index
MOST_FROM_INDEX = 10


class Trace(NamedTuple):
    now: str | None
    intact: bool = False
    doubt: str = ""  # why finding nothing proves nothing


def follow_file(reader: CheckoutReader, anchor: Anchor) -> Trace:
    differences = reader.differences(anchor.commit)
    pool = reader.files if differences is None else [path for path in differences if path in reader.files]
    paths = (
        [path for path in pool if reader.files[path] == anchor.blob]
        if anchor.marks or not anchor.scheme
        else []
    )
    scores = dict.fromkeys(paths, 2.0)
    name = file_name(anchor.path)
    doubt = ""
    if len(pool) > FEW_FILES:
        near = sorted(reader.by_name.get(name.lower(), []), key=lambda path: -kinship(anchor.path, path))
        found = [*near[:MOST_FROM_INDEX], *reader.checkout.containing(anchor.marks, MOST_FROM_INDEX)]
        pool = [path for path in found if differences is None or path in differences]
        doubt = "" if reader.checkout.snapshot.complete else "the scan is incomplete, so it may have moved"
    for path in pool:
        share = share_of_marks(reader.source(path) or b"", anchor.marks)
        alike = (
            language_role(path) == language_role(anchor.path)
            and len(anchor.marks) > 2
            and differences is not None
        )
        if share >= (0.5 if file_name(path) == name else 0.8 if alike else 2):
            scores.setdefault(path, share)
    new = [path for path in scores if path not in anchor.twins and _is_new(reader, anchor, differences, path)]
    best = best_of(
        new,
        lambda path: (scores[path] == 2, file_name(path) == name, scores[path], kinship(anchor.path, path)),
    )
    return Trace(best, True) if best else Trace(None, doubt="it has several new copies" if new else doubt)


def _is_new(reader: CheckoutReader, anchor: Anchor, differences: dict[str, str] | None, path: str) -> bool:
    if differences is None or differences[path] == "A":
        return True
    return path in reader.changed and not any(blobs_at(reader, [anchor.commit], path))


def follow_folder(reader: CheckoutReader, anchor: Anchor) -> Trace:
    """A folder's marks are the names of some of its files."""
    differences = reader.differences(anchor.commit)
    votes = Counter(
        path.removesuffix("/" + mark)
        for mark in anchor.marks
        for path in reader.by_name.get(file_name(mark).lower(), ())
        if path.endswith("/" + mark) and (differences is None or path in differences)
    )
    likely = [
        folder
        for folder, count in votes.items()
        if 2 * count > len(anchor.marks)
        and (count > 1 or differences is not None or file_name(folder) == file_name(anchor.path))
        and (differences is None or _has_like_files(reader, anchor, folder))
    ]
    return Trace(best_of(likely, lambda folder: (votes[folder], kinship(anchor.path, folder))), True)


def _has_like_files(reader: CheckoutReader, anchor: Anchor, folder: str) -> bool:
    """Every Go module has a `go.mod`, so names alone don't show that it is the same folder."""
    alike = []
    for mark in anchor.marks:
        old, new = reader.stored(f"{anchor.commit}:{anchor.path}/{mark}"), reader.source(f"{folder}/{mark}")
        if old and new:
            lines = {line.strip() for line in old.splitlines()}
            alike.append(2 * len(lines & {line.strip() for line in new.splitlines()}) >= len(lines))
    return 2 * sum(alike) >= len(alike)


def best_of(found: list[T], score: Callable[[T], tuple[float, ...]]) -> T | None:
    """None if there is a tie."""
    ranked = sorted(dict.fromkeys(found), key=score, reverse=True)
    return ranked[0] if ranked and (len(ranked) == 1 or score(ranked[0]) > score(ranked[1])) else None


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def kinship(old: str, new: str) -> int:
    """How much two paths have in common, the file's name counting most."""
    old_parts, new_parts = (set(re.split(r"[/.]", path)) for path in (old, new))
    return 100 * (old == new) + 10 * (file_name(old) == file_name(new)) + len(old_parts & new_parts)
