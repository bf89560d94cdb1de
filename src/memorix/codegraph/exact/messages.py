"""The lines that hold a message, also where the source has placeholders in it or splits it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.exact.text import Text, text_of
from memorix.codegraph.exact.uses import rank_of
from memorix.codegraph.index.builder import split_words
from memorix.codegraph.index.postings import Floats, Ints, distinct, hashes, pair_hashes
from memorix.codegraph.outline import Symbol
from memorix.core.terms import STOP_WORDS, terms

# In UTF-8. Each character of a script without spaces is a word.
_WORD = rb"(?:\w|[\xc3-\xdf][\x80-\xbf])++|(?:[\xe0\xe1\xe4-\xed][\x80-\xbf]|\xe3[\x81-\xbf])[\x80-\xbf]"
_BETWEEN = rb"(?:\\[nrt]|[^\w\x80-\xff]|\xc2.|\xe2..|\xe3\x80.|\xef..)"
_PLACEHOLDER = (
    rb"[$#%]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}|\\\((?:[^()]|\([^()]*+\))*+\)|\$[\w@]++|<%=.*?%>"
    rb"|%(?:\(\w++\)|<\w++>|\d\$|\[\d\])?[-+#]*+[\d*.]*+(?:[hlzjt]{0,2}[diux]|[a-zA-Z@])"
)
_PIECE = re.compile(
    rb"\\[nrt]|\\(?:x1b|033|e)\[[\d;]*m|%%%%|(?P<hole>%b)|(?P<word>%b)" % (_PLACEHOLDER, _WORD)
)
_JOINED = re.compile(rb"[\s\\]*+(?:\+|<<|\.\.?|\+\+|<>|\|\|)?[\s\\]*+[a-zA-Z$@]{0,2}")
_JOINED_BY_VALUE = re.compile(rb"\s*+(?:[A-Z]\w++|(?:\+|<<|\.|,)[^;\"]{1,160}(?:\+|<<|\s\.|,))\s*+[a-z]?")
_VALUE_AFTER = re.compile(rb"\s*+(?:\+|<<|\.\s|,)\s*+[\w$(&]")
_VALUE_BEFORE = re.compile(rb"(?:\+|<<|\s\.)\s*+\Z")
_QUOTATION_MARK = re.compile(rb"(?<![\"'])(?:\"(?!\"\")|(?<!\w\w)'|`)")
_OPENING = re.compile(rb"r#+|<<[<~-]?['\"]?\w+.*")
_KEY_OR_TAG = re.compile(rb"\A\s*+(?:\"?[\w.-]++\"?\s*+[:=]|msgid|msgstr)|</?\w[^<>]*+>")
# A word as a sentence has it. A value is more often quoted, a number, a path or a name.
_PROSE = re.compile(r"(?<!\S)[^\W\d_][a-zß-ÿа-я]*+(?=[,.:;!?]?(?!\S))")
_QUOTED_VALUE = re.compile(r"(?<!\w)(['\"`]).*?\1(?!\w)")

_MOST_WORDS = 60
_MOST_AROUND = 3  # words that are shown on either side of those that the source has
_MOST_IN_A_VALUE = 12  # words
_MOST_CANDIDATES = 40  # files, or places in one
_MOST_STRINGS = 30  # of one file
_MOST_READ = 4  # of the source's files, and of the others, beyond those that have every pair of words
_COMMON_IN_A_FILE = 150
_FEW_HOLDERS = 20
_ANCHORS = 5  # a file's strings are looked at where they have one of this many of the rarest words


class Holder(NamedTuple):
    path: str
    line: int
    within: Symbol | None
    words: Sequence[int]  # the places of the message's words that the source spells out
    is_whole: bool  # the message has all of the string's own words
    is_string: bool  # and no comment or code

    @property
    def matched(self) -> int:
        return len(self.words)


class _Piece(NamedTuple):
    """A word of a string, or with no text a place for a value."""

    text: bytes
    start: int
    end: int


def parts_held(checkout: Checkout, message: str, *, thorough: bool = True) -> dict[str, list[Holder]]:
    """The message with its lines, or each of its parts with theirs, as when one error wraps another."""
    found = lines_holding(checkout, message, thorough=thorough)
    if not (found and thorough):
        return {message: found}
    whole = message.encode(errors="replace")
    said = [piece for piece in _pieces(whole) if piece.text]
    start, end = said[found[0].words[0]].start, said[found[0].words[-1]].end
    before, own, after = (
        part.decode(errors="replace").strip(" :;,") for part in (whole[:start], whole[start:end], whole[end:])
    )

    def of_rest(rest: str) -> list[Holder]:
        held = lines_holding(checkout, rest) if rest.count(" ") > 1 else []
        return [
            one
            for one in held
            if one.is_string and (one.is_whole or one.matched > 2) and not rank_of(checkout, one.path)
        ]

    of_own = [one._replace(words=[at - found[0].words[0] for at in one.words]) for one in found]
    parts = {
        part: held
        for part, held in ((before, of_rest(before)), (own, of_own), (after, of_rest(after)))
        if held
    }
    return parts if len(parts) > 1 else {message: found}


def part_held(message: str, holder: Holder) -> str:
    """Without a run of words before or after those that the source has, such as a test's name."""
    whole, first, last = message.encode(errors="replace"), holder.words[0], holder.words[-1]
    said = [piece for piece in _pieces(whole) if piece.text]
    start = said[first].start if _MOST_AROUND < first < len(said) else 0
    end = said[last].end if len(said) - 1 - last > _MOST_AROUND else None
    return whole[start:end].decode(errors="replace")


def lines_holding(checkout: Checkout, message: str, *, thorough: bool = True) -> list[Holder]:
    """Those that match it best; tests and documents only if the source has none.

    Unless it is `thorough`, only the source's likeliest files are read.
    """
    said = [piece.text for piece in _pieces(message.encode(errors="replace")) if piece.text][:_MOST_WORDS]
    for paths in _candidates(checkout, message, thorough) if len(said) > 1 else ():
        texts = [text for path in paths if (text := text_of(checkout, path))]
        texts = [text for text in texts if thorough or _quotes_some(text, message)]
        found = [one for text in texts for one in _verbatim(text, said, message)]
        if not any(one.is_string for one in found):
            found += [one for text in texts for one in _filled(text, said, message)]
        found = [one for one in found if one.is_string] or found
        if most := max((one.matched for one in found), default=0):
            best = sorted((one for one in found if one.matched == most), key=lambda one: not one.is_whole)
            lines: dict[tuple[str, int], Holder] = {}
            for one in best:
                lines.setdefault(one[:2], one)
            return [*lines.values()]
    return []


def _quotes_some(text: Text, message: str) -> bool:
    """A glance, before its strings are found: some of the words stand in a row after a quotation mark."""
    words = message.encode(errors="replace").lower().split()[:_MOST_WORDS]
    length = 2 if len(words) < 7 else 3
    runs = (b" ".join(words[at : at + length]).strip(b"'\"`.:,") for at in range(len(words) - length + 1))
    held = (re.escape(run) for run in runs if run in text.lowered)
    places = (found.start() for run in held for found in islice(re.finditer(run, text.lowered), 20))
    return any(_QUOTATION_MARK.search(text.source, text.line_around(at)[0], at) for at in places)


def _candidates(checkout: Checkout, message: str, thorough: bool) -> Iterator[list[str]]:
    """The source's likeliest files, then the others'."""
    corpus = checkout.corpus
    plain = re.sub(_PLACEHOLDER, b" ", message.encode(errors="replace"))
    words = [word.decode(errors="replace") for word in split_words(plain)][:_MOST_WORDS]
    lowered = hashes(word.lower() for word in words)
    forms = [(hashes(words),) * 2, (lowered, lowered), (hashes(word.capitalize() for word in words), lowered)]
    pairs = np.concatenate([pair_hashes(first[:-1], second[1:]) for first, second in forms])
    period = max(1, len(words) - 1)
    row, pair, rarity = _held(checkout, "pairs", pairs, period)

    def by_file(rows: Ints, weights: Floats | None = None) -> Floats:
        return np.bincount(rows, weights, len(corpus.live_documents))[corpus.document_of_file] * 1.0

    count, scores = by_file(row), by_file(row, rarity)
    if thorough:
        own = hashes(dict.fromkeys(terms(" ".join(words))))
        row, _, rarity = _held(checkout, "terms", own, max(1, len(own)))
        scores += by_file(row, rarity) / 2
    else:  # three words in a row that few files have, or most of the message
        is_run = (row[1:] == row[:-1]) & (pair[1:] == pair[:-1] + 1)
        is_rare = np.bincount(pair, minlength=period)[pair] <= _FEW_HOLDERS
        runs = by_file(row[1:][is_run & (is_rare[1:] | is_rare[:-1])])
        scores *= ((runs > 0) & (count >= min(4, period / 3))) | (
            (by_file(row[is_rare]) > 0) & (count >= period / 3) & (period < 5)
        )
    order = np.argsort(-scores, kind="stable")[: 10 * _MOST_CANDIDATES]
    has_all = {corpus.paths[file]: count[file] >= period for file in order if scores[file]}
    is_source = {path: rank_of(checkout, path) == 0 for path in has_all}
    most = _MOST_READ if thorough else 2
    for wanted in (True, False) if thorough else (True,):
        paths = [path for path in has_all if is_source[path] == wanted]
        paths = [path for at, path in enumerate(paths) if at < most or (thorough and has_all[path])]
        yield sorted(paths[:_MOST_CANDIDATES], key=lambda path: rank_of(checkout, path))


def _held(checkout: Checkout, field: str, asked: Ints, period: int) -> tuple[Ints, Ints, Floats]:
    """Each document with each of these that it has, and its rarity. Those `period` apart are forms of one."""
    hits = checkout.corpus.lookup(field, asked)
    row, term = np.divmod(distinct(hits.row * period + hits.term % period), period)
    return row, term, np.log(1 + len(checkout.corpus.paths) / np.bincount(term, minlength=period)[term])


def _pieces(source: bytes, start: int = 0, end: int | None = None) -> list[_Piece]:
    found = _PIECE.finditer(source, start, len(source) if end is None else end)
    return [_Piece((one["word"] or b"").lower(), *one.span()) for one in found if one.lastgroup]


def _holder(text: Text, offset: int, words: Sequence[int], is_whole: bool) -> Holder:
    at = text.span_at(offset)
    is_string = not text.is_code if at is None else text.spans[at].is_string
    if at is not None and text.language in ("python", "notebook"):
        start = text.spans[at].start
        before = text.source[max(0, start - 200) : start].rstrip(b" \nr")
        is_string &= not (text.source[start : start + 3] in (b'"""', b"'''") and before[-1:] in b":")
    return Holder(text.path, text.line_at(offset), text.symbol_at(offset), words, is_whole, is_string)


def _verbatim(text: Text, said: list[bytes], message: str) -> Iterator[Holder]:
    """Its words in a row, with any punctuation between them."""
    pattern = b"".join(re.escape(word) + _BETWEEN + b"{0,80}+" for word in said[:-1]) + re.escape(said[-1])
    source, written = text.source, b"".join(message.encode(errors="replace").lower().split())
    for match in islice(re.finditer(pattern, text.lowered), _MOST_CANDIDATES):
        start, end = match.span()
        edges = re.sub(rb"\\[nrt]$", b"", source[max(0, start - 2) : start])[-1:] + source[end : end + 1]
        if re.search(rb"\w", edges) or len(re.findall(_WORD, re.sub(rb"\\[nrt]", b" ", match[0]))) != len(
            said
        ):
            continue
        first, last = text.span_at(start), text.span_at(end - 1)
        if None in (first, last) and text.is_code:
            around = source[text.line_around(start)[0] : text.line_around(end)[1]]
            if written not in b"".join(around.lower().split()):
                continue  # `pool.timeout` is not "pool timeout"
        elif first != last and len(said) < 4:
            continue
        is_whole = (
            first is not None
            and first == last
            and len(_pieces(source, *text.spans[first][:2])) <= len(said) + 2
        )
        yield _holder(text, start, range(len(said)), is_whole)


def _filled(text: Text, said: list[bytes], message: str) -> Iterator[Holder]:
    """The strings that give the message once their values are filled in."""
    prose = Counter(word.encode().lower() for word in _PROSE.findall(_QUOTED_VALUE.sub(" ", message)))
    for pieces in _strings_near(text, said):
        places, first = _aligned(said, pieces)
        own, matched = sum(bool(piece.text) for piece in pieces), len(places)
        # A value may be a plain word, but a sentence that a string doesn't spell out is another's.
        left = (prose - Counter(said[place] for place in places)).total() - (len(pieces) - own)
        if matched >= (min(4, 2 + max(0, left)) if matched == own else 6 if left > 0 else 3):
            yield _holder(text, first, places, matched == own)


def _strings_near(text: Text, said: list[bytes]) -> Iterator[list[_Piece]]:
    """Those with the most of these words. Outside code, and in markup, a line stands for a string."""
    units: dict[int, set[bytes]] = {}  # by the place among the spans, or the line's start as a negative
    times = {
        word: text.lowered.count(word) for word in said if len(word) > 2 and word.decode() not in STOP_WORDS
    }
    for word in sorted(
        (word for word in times if 0 < times[word] <= _COMMON_IN_A_FILE), key=lambda word: times[word]
    )[:_ANCHORS]:
        for match in re.finditer(re.escape(word), text.lowered):
            if (at := text.span_at(match.start())) is None:
                if not text.is_code or text.language in ("tsx", "javascript", "component", "php"):
                    units.setdefault(~text.line_around(match.start())[0], set()).add(word)
            elif text.spans[at].is_string:
                units.setdefault(at, set()).add(word)
    for unit in sorted(units, key=lambda unit: (-sum(map(len, units[unit])), unit))[:_MOST_STRINGS]:
        if unit >= 0:
            yield _joined(text, unit)[:400]
            continue
        start, end = text.line_around(~unit)
        line = text.source[start : min(end, start + 2000)]
        if not text.is_code or re.search(rb"</\w+>", line):
            bare = _KEY_OR_TAG.sub(lambda found: b" " * len(found[0]), line)
            yield [_Piece(word, start + first, start + last) for word, first, last in _pieces(bare)]


def _joined(text: Text, at: int) -> list[_Piece]:
    """A string with those that the code joins to it, and a place for each value that it adds."""
    source, spans = text.source, text.spans

    def link(left: int) -> list[_Piece] | None:
        if not (0 <= left < len(spans) - 1 and spans[left].is_string and spans[left + 1].is_string):
            return None
        gap = spans[left].end, spans[left + 1].start
        if _JOINED.fullmatch(source, *gap):
            return []
        return [_Piece(b"", *gap)] if _JOINED_BY_VALUE.fullmatch(source, *gap) else None

    first = next((n for n in range(at, at - 20, -1) if link(n - 1) is None), at)
    start = spans[first].start
    pieces = [_Piece(b"", start, start)] if _VALUE_BEFORE.search(source, max(0, start - 40), start) else []
    for n in range(first, first + 40):
        start, end, _ = spans[n]
        opening = _OPENING.match(source, start, end)
        pieces += _pieces(source, opening.end() if opening else start, min(end, start + 4000))
        if (between := link(n)) is None:
            break
        pieces += between
    return [*pieces, _Piece(b"", end, end)] if _VALUE_AFTER.match(source, end) else pieces


def _aligned(said: list[bytes], pieces: list[_Piece]) -> tuple[tuple[int, ...], int]:
    """The places in `said` that the string spells out, and the offset of the first in the source.

    Either may start or end before the other, but between those ends they differ only by values.
    """
    holes = [piece for piece in pieces if not piece.text]
    before, after = {hole.end for hole in holes}, {hole.start for hole in holes}

    def is_same(word: bytes, piece: _Piece) -> bool:
        """A value may be part of a word, as in `item%s` and `{n}ms`."""
        is_start, is_end = piece.end in after, piece.start in before
        return (
            word == piece.text
            or (is_start and word.startswith(piece.text))
            or (is_end and word.endswith(piece.text))
        )

    @cache
    def run(i: int, j: int) -> tuple[int, ...] | None:
        if i >= len(said) or j == len(pieces):
            return ()
        if pieces[j].text:
            rest = run(i + 1, j + 1) if is_same(said[i], pieces[j]) else None
            return None if rest is None else (i, *rest)
        ends = [run(k, j + 1) for k in range(i, min(len(said), i + _MOST_IN_A_VALUE) + 1)]
        return max((one for one in ends if one is not None), key=len, default=None)

    starts = (
        (run(i, j) or (), piece.start)
        for j, piece in enumerate(pieces)
        if piece.text
        for i in range(len(said) if not j or not pieces[j - 1].text else 1)
    )
    return max(starts, key=lambda start: len(start[0]), default=((), 0))
