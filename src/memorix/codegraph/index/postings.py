"""A sparse table as one sorted array, which can be searched straight from a mapped file.

An entry is 64 bits: a term's 32-bit hash, a 24-bit row and an 8-bit count. Only hashes are stored, so
the table holds none of the source's words.
"""

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Postings = NDArray[np.uint64]
Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_ROW_MASK = (1 << 24) - 1


class Hits(NamedTuple):
    term: Ints  # the position of the term among those asked for
    row: Ints
    times: Ints

    def only(self, wanted: Flags) -> "Hits":
        return Hits(self.term[wanted], self.row[wanted], self.times[wanted])


def term_hash(term: str) -> int:
    return zlib.crc32(term.encode("utf-8", "replace"))


def hashes(terms: Iterable[str]) -> Ints:
    return np.array([term_hash(term) for term in terms], np.int64)


def pair_hashes(first: Ints, second: Ints) -> Ints:
    """One hash for each two words in a row."""
    return (first * 1_000_003 + second * 8191 + (first >> 15)) & 0xFFFFFFFF


def distinct(*values: NDArray[Any]) -> Ints:
    """Of all these, in order. Asked for nothing more, `np.unique` is slower, and imports `numpy.ma`."""
    return np.unique(np.concatenate(values).astype(np.int64), return_counts=True)[0]


def among(values: NDArray[Any], wanted: NDArray[Any]) -> Flags:
    """Which of the `values` are `wanted`."""
    known = distinct(wanted)
    return np.asarray(known.searchsorted(values) < known.searchsorted(values, "right"))


def build(terms: NDArray[Any] | list[int], rows: NDArray[Any] | list[int]) -> Postings:
    """Counts how often each term occurs in each row."""
    keys = (np.asarray(terms, np.uint64) << 32) | (np.asarray(rows, np.uint64) << 8)
    unique, counts = np.unique(keys, return_counts=True)
    return np.asarray(unique | np.minimum(counts, 255).astype(np.uint64), np.uint64)


def rows_of(postings: Postings) -> Ints:
    return (postings.view(np.int64) >> 8) & _ROW_MASK


def renumber(postings: Postings, new_rows: Ints) -> Postings:
    """The entries with row `r` moved to `new_rows[r]`, or dropped where that is negative."""
    rows = new_rows[rows_of(postings)]
    kept = rows >= 0
    moved = (postings[kept] & ~np.uint64(_ROW_MASK << 8)) | (rows[kept].astype(np.uint64) << 8)
    return np.asarray(moved, np.uint64)


def spans(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """For every position in the given ranges: which range it is in, and the position."""
    sizes = ends - starts
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + np.repeat(ends - np.cumsum(sizes), sizes)


def bounds(postings: Postings, terms: Ints) -> tuple[Ints, Ints]:
    """Where each term's entries start, and where they end."""
    low = terms.astype(np.uint64) << 32
    return postings.searchsorted(low), postings.searchsorted(low | 0xFFFFFFFF, "right")


def lookup(postings: Postings, terms: Ints) -> Hits:
    which, positions = spans(*bounds(postings, terms))
    entries = postings[positions]
    return Hits(which, rows_of(entries), entries.view(np.int64) & 255)
