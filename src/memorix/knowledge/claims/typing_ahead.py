"""Matches claims to a query as it is typed: by all its words, the last of which may be half written."""

import re
from collections.abc import Collection, Mapping

from memorix.core.languages import prose_terms
from memorix.core.terms import is_unspaced, unaccented, word_terms, words
from memorix.knowledge.claims.index.catalogue import Catalogue

_MOST_PARTS = 12
_MOST_READ = 3000  # claims whose text is read without asking the index first
_ID = re.compile(r"\[?([a-z][0-9a-z]{3,39})\]?")

Paths = Mapping[str, Collection[int]]  # the rows of the claims whose code is now in each file


def rows_matching(catalogue: Catalogue, query: str, paths: Paths) -> set[int]:
    """Each part of the query may also name a file, by its old or its new path, or `path::Symbol`."""
    parts, telling = query.split()[:_MOST_PARTS], set(prose_terms(query))
    found: set[int] | None = None
    for at, part in enumerate(parts, 1):
        said = [word for word in words(part) if telling.intersection(word_terms(word)) or not telling]
        if not said:
            continue
        rows = _saying(catalogue, said, found, is_typed=at == len(parts))
        path, _, symbol = part.strip("`'\",:").partition("::")
        placed = rows_placed(catalogue, path, paths)
        if placed and (names := [word for word in words(symbol) if word_terms(word)]):
            placed = _saying(catalogue, names, placed, is_typed=True)
        found = rows | (placed if found is None else placed & found)
    named = catalogue.by_prefix(id_[1], 5) if (id_ := _ID.fullmatch(query)) else []
    return (found or set()) | {claim.number for claim in named}


def rows_placed(catalogue: Catalogue, typed: str, paths: Paths) -> set[int]:
    """The claims about the files whose path has a name that starts so."""
    typed = typed.replace("\\", "/").removeprefix("./")
    if len(start := typed.lower()) < 2:
        return set()
    rows = catalogue.facets.starting(f"anchor:{typed}" if "/" in typed else f"file:{start}")
    for path, own in paths.items():
        if f"/{start.lstrip('/')}" in f"/{path.lower()}":
            rows.update(own)
    return rows


def _saying(catalogue: Catalogue, said: list[str], among: set[int] | None, is_typed: bool) -> set[int]:
    for at, word in enumerate(said, 1):
        having = [catalogue.facets.having(term) for term in word_terms(word)]
        rows = set.intersection(*having) if having else set()
        if not rows or (is_typed and at == len(said)):
            rows |= _beginning(catalogue, word, among, rows)
        among = rows if among is None else among & rows
    return among or set()


def _beginning(catalogue: Catalogue, word: str, among: set[int] | None, known: set[int]) -> set[int]:
    """The index has stems, which may be shorter than what was typed: `expir` for `expirat`."""
    facets, start = catalogue.facets, unaccented(word).lower()
    rows = facets.starting(start)
    is_large = (catalogue.statistics(()).claims if among is None else len(among)) > _MOST_READ
    if is_large and word_terms(word):
        stemmed = facets.stemmed_from(start)
        among = stemmed if among is None else among & stemmed
    edge = "" if is_unspaced(word) else r"(?:(?<![^\W_])|(?-i:(?=[A-Z])))"
    pattern = re.compile(edge + re.escape(start), re.IGNORECASE)
    texts = facets.wordings(None if among is None else among - rows - known)
    return rows | {row for row, text in texts if pattern.search(text if text.isascii() else unaccented(text))}
