"""Looks for a symbol that is no longer where it was anchored."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import islice

from memorix.codegraph import providers
from memorix.codegraph.anchors.following_files import (
    FEW_FILES,
    MOST_FROM_INDEX,
    Trace,
    best_of,
    file_name,
    follow_file,
    follow_folder,
    kinship,
)
from memorix.codegraph.anchors.likeness import ALIKE, FILLER, Declaration, Wording, respelled
from memorix.codegraph.anchors.model import Anchor, spec_of
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.shapes import Version, shape_of, version_of
from memorix.codegraph.anchors.thinning import Thin, thin_today
from memorix.codegraph.anchors.tokens import NAME, Token, code_tokens
from memorix.codegraph.providers.languages import language_role
from memorix.core.terms import terms, word_terms

_WORD = re.compile(r"[^\W\d]\w{2,}")
_FAR = 0.15  # how much more alike it must be in another file, or where history can't say that it is new
_CLEAR_LEAD = 0.05
_STYLE_WORDS = 3
_OWN = ("self", "this", "cls", "Self", "$this")


def follow(reader: CheckoutReader, anchor: Anchor) -> Trace:
    if anchor.symbol:
        return _Search(reader, anchor, anchor.symbol).trace()
    return follow_folder(reader, anchor) if anchor.kind == "folder" else follow_file(reader, anchor)


class _Search:
    def __init__(self, reader: CheckoutReader, anchor: Anchor, name: str) -> None:
        self.reader = reader
        self.anchor = anchor
        self.name = name
        self.owner, self.own = _split(name, anchor.kind)
        self.differences = reader.differences(anchor.commit)
        self.words = _words(anchor, anchor.text) - set(name.split("."))

    def trace(self) -> Trace:
        paths, doubt = self._paths()
        paths.sort(key=lambda path: (-kinship(self.anchor.path, path), path))
        # Parsing is the cost, so the likeliest places go first: the same name, then any name.
        namesakes = [(path, name) for path in paths for name in self._namesakes(path)]
        for places in (namesakes, self._others(paths)):
            found = [place for place in places if self._is_same(*place) and not self._was_there(*place)]
            if found:
                best = best_of(found, self._likeness)
                return Trace(spec_of(*best), True) if best else Trace(None, doubt="it has several new copies")
        if self.anchor.kind == "constant" and (trace := self._redeclared(paths)):
            return trace
        edited = [place for place in namesakes if self._is_edited(*place)]
        if best := best_of(edited, self._likeness) or self._successor(paths):
            return Trace(spec_of(*best))
        return Trace(None, doubt=doubt)

    def _likeness(self, place: tuple[str, str]) -> tuple[float, ...]:
        path, name = place
        old, new = set(terms(self.name)), set(terms(name))
        return name == self.name, kinship(self.anchor.path, path), len(old & new) - len(old ^ new)

    def _paths(self) -> tuple[list[str], str]:
        reader, anchor, differences = self.reader, self.anchor, self.differences
        role = language_role(anchor.path)
        pool: Iterable[str] = reader.files if differences is None else differences
        doubt = ""
        fits = (path for path in pool if path in reader.files and language_role(path) == role)
        paths = reader.once(("first few", anchor.commit, role), lambda: [*islice(fits, FEW_FILES + 1)])
        if len(paths) > FEW_FILES:
            rare = sorted(self.words - FILLER, key=lambda word: (-len(word), word))[:12]
            defining = [path for path, _ in reader.checkout.defining(self.name)]
            holders = reader.checkout.containing([self.own, *rare], 3 * MOST_FROM_INDEX)
            same_name = reader.by_name.get(file_name(anchor.path).lower(), [])
            paths = []
            for group in (defining, same_name, holders):
                kept = [
                    path
                    for path in group
                    if language_role(path) == role and (differences is None or path in differences)
                ]
                if group is not holders:
                    kept.sort(key=lambda path: -kinship(anchor.path, path))
                paths += kept[:MOST_FROM_INDEX]
            doubt = (
                "" if reader.checkout.snapshot.complete else "the scan is incomplete, so it may have moved"
            )
        return [path for path in dict.fromkeys([anchor.path, *paths]) if path in reader.files], doubt

    def _namesakes(self, path: str) -> list[str]:
        if self.own.encode("utf-8", "replace") not in (self.reader.source(path) or b""):
            return []
        symbols = self.reader.checkout.symbols(path)
        return list({symbol.name: 0 for symbol in symbols if _split(symbol.name, symbol.kind)[1] == self.own})

    def _others(self, paths: list[str], missing: float = 0.25) -> Iterator[tuple[str, str]]:
        """The symbols of its kind that lack no more than this share of its words."""
        for path in paths:
            source = self.reader.source(path) or b""
            if not _holds_most(source, self.words, missing):
                continue
            for symbol in self.reader.checkout.symbols(path):
                if _family(symbol.kind) == _family(self.anchor.kind) and (
                    _holds_most(source[symbol.start : symbol.end], self.words, missing)
                ):
                    yield path, symbol.name

    def _today(self, path: str) -> Thin:
        return self.reader.once("today", lambda: lru_cache(64)(partial(thin_today, self.reader)))(path)

    def _is_same(self, path: str, name: str) -> bool:
        # Hashing is the cost. A few keywords come and go with the style, and other words don't.
        text = self._today(path).text(name).lower()
        if not text or sum(word.lower() not in text for word in self.words) > _STYLE_WORDS:
            return False
        version = self._today(path).holding(name, self.anchor.shallow)
        expected = self.reader.expected(self.anchor, version)
        if version.shape(name, self.anchor.shallow) == expected and name == self.name:
            return True
        tokens = version.tokens(name, self.anchor.shallow)
        as_before = _renamed(tokens, _split(name, self.anchor.kind), (self.owner, self.own))
        same = expected in (version.shape(name, self.anchor.shallow), shape_of(as_before))
        return same and self._is_telling(path, version, name, tokens)

    def _is_telling(self, path: str, version: Version, name: str, tokens: list[Token]) -> bool:
        """The less a body says, the more else must agree: `pass` is the same everywhere."""
        anchor = self.anchor
        substance = {token.text.lower() for token in tokens if re.match(r'"?\w', token.text)} - FILLER
        nearby = file_name(path) == file_name(anchor.path) or anchor.path not in self.reader.files
        if _split(name, anchor.kind)[1] == self.own:
            return len(substance) > 1 or (
                nearby and not any(n.startswith(self.owner + ".") for n in self._today(path).named)
            )
        if anchor.kind in ("constant", "key") and len(substance) < 2:
            alike = set(terms(self.own)) & set(terms(name.rpartition(".")[2]))
            return nearby and bool(alike or (substance and version.symbols(name)[0].line == anchor.line))
        return len(substance) >= (1 if nearby else 2) and _has_body(tokens, anchor.kind)

    def _was_there(self, path: str, name: str) -> bool:
        anchor, reader = self.anchor, self.reader
        for twin in anchor.twins:
            twin_path, _, twin_name = twin.partition("::")
            if twin_name == name and (
                twin_path == path or (twin_path not in reader.files and name != self.name)
            ):
                return True
        now = reader.version(path)
        return any(
            now and name in old.places and old.shape(name, anchor.shallow) == now.shape(name, anchor.shallow)
            for old in self._earlier(path, name)
        )

    def _earlier(self, path: str, name: str) -> Iterator[Version]:
        """The file as it was when the claim was made, under this path or one that it has left since."""
        anchor, reader = self.anchor, self.reader
        if self.differences is None:
            return
        origins = [path] if self.differences.get(path) != "A" else []
        if file_name(path) != file_name(anchor.path):
            origins += [
                old
                for old, how in self.differences.items()
                if how == "D" and old.endswith("/" + file_name(path))
            ][:3]
        if name != self.name and anchor.path not in reader.files:
            origins.append(anchor.path)
        for origin in origins:
            stored = anchor.blob if origin == anchor.path and anchor.blob else f"{anchor.commit}:{origin}"
            if (
                source := reader.stored(stored, origin) or reader.stored(f"{anchor.commit}:{origin}")
            ) is not None:
                yield version_of(path, source)

    def _is_edited(self, path: str, name: str) -> bool:
        """The same name in a new place, with much of the same text."""
        if not (text := self._today(path).text(name)) or spec_of(path, name) in self.anchor.twins:
            return False
        words = _words(self.anchor, text[: 2 * len(self.anchor.text)]) - set(name.split("."))
        shared = len(words & self.words) / max(1, len(words | self.words))
        file_moved = self.anchor.path not in self.reader.files and file_name(path) == file_name(
            self.anchor.path
        )
        if shared < (0.0 if file_moved else 0.4) + (0.0 if name == self.name else 0.3):
            return False
        if self.differences is None:
            return file_moved
        return self._is_new(path, name)

    def _is_new(self, path: str, name: str) -> bool:
        """As far as we can tell."""
        was_seen = spec_of(path, name) in self.anchor.twins
        return not was_seen and not any(name in old.places for old in self._earlier(path, name))

    @cached_property
    def _original(self) -> tuple[Version, str] | None:
        return self.reader.original(self.anchor, version_of(self.anchor.path, b""))

    def _redeclared(self, paths: list[str]) -> Trace | None:
        """A constant that became a member of a class, or left one, and is declared as its new place asks."""
        if not self._original:
            return None
        was = Declaration.of(self._original[0].tokens(self._original[1]))
        is_rare = len(list(word_terms(self.own))) > 1
        kept: dict[tuple[str, str], bool] = {}
        for path in paths if self.differences is not None else set(paths) & {self.anchor.path}:
            for name, now in self._declarations(path):
                if was.is_kept_by(now) or is_rare or path == self.anchor.path:
                    kept[path, name] = was.is_kept_by(now)
        if not kept and self.differences is not None:
            kept = {(path, name): True for path in paths for name in self._setters(path, was)}
        best = best_of(list(kept), lambda place: (kept[place], *self._likeness(place)))
        return Trace(spec_of(*best), kept[best]) if best else None

    def _declarations(self, path: str) -> Iterator[tuple[str, Declaration]]:
        """The new constants that have its name, however that is cased."""
        own = respelled(self.own)
        for symbol in self.reader.checkout.symbols(path):
            if symbol.kind == "constant" and respelled(symbol.name.rpartition(".")[2]) == own:
                today = self._today(path)
                if symbol.name in today.named and self._is_new(path, symbol.name):
                    yield symbol.name, Declaration.of(today.holding(symbol.name).tokens(symbol.name))

    def _setters(self, path: str, was: Declaration) -> Iterator[str]:
        """The methods that have begun to keep its value in an attribute of its name."""
        source, own = self.reader.source(path) or b"", respelled(self.own).encode()
        names = [word.encode().lower() for word in was.value if _WORD.fullmatch(word)]
        for symbol in self.reader.checkout.symbols(path):
            text = source[symbol.start : symbol.end].lower() if symbol.kind == "method" else b""
            if text and own in text.replace(b"_", b"") and all(name in text for name in names):
                versions = (self.reader.version(path), *self._earlier(path, symbol.name))
                now, *before = (
                    one and was.is_assigned_in(one.tokens(symbol.name), self.own) for one in versions
                )
                if now and not any(before):
                    yield symbol.name

    def _successor(self, paths: list[str]) -> tuple[str, str] | None:
        """Renamed and edited: the new symbol that is clearly most like it."""
        anchor = self.anchor
        old, old_name = ((anchor.partial or not anchor.text) and self._original) or (None, "")
        was = Wording.of(
            old.text(old_name) if old else anchor.text, providers.language_of(anchor.path), self.name
        )
        scores: dict[tuple[str, str], float] = {}
        for path, name in self._others(paths if self.differences is not None else paths[:1], missing=0.5):
            now = Wording.of(self._today(path).text(name), providers.language_of(path), name)
            likeness = was.likeness(now)
            is_near = path == anchor.path or anchor.path not in self.reader.files
            score = likeness - _FAR * (not is_near or self.differences is None)
            if score >= ALIKE and self._is_new(path, name) and not self._has_better_claim(now, likeness):
                scores[path, name] = score
        ranked = sorted(scores, key=lambda place: -scores[place])
        is_clear = len(ranked) == 1 or (ranked and scores[ranked[0]] - scores[ranked[1]] >= _CLEAR_LEAD)
        return ranked[0] if is_clear else None

    def _has_better_claim(self, candidate: Wording, likeness: float) -> bool:
        """Whether another symbol that has left its file is more like the candidate."""
        (old, old_name), now = self._original or (None, ""), self.reader.version(self.anchor.path)
        return old is not None and any(
            Wording.of(old.text(name), old.language, name).likeness(candidate) > likeness
            for name in old.places.keys() - {old_name, *(now.places if now else ())}
        )


def _renamed(tokens: list[Token], new: tuple[str, str], old: tuple[str, str]) -> Iterator[str]:
    """Under its old owner and name: a receiver and a recursive call follow, but not `other.get` in `get`."""
    texts = [token.text for token in tokens]
    owners = {new[0].rpartition(".")[2]: old[0].rpartition(".")[2]}
    name_at = texts.index(NAME) if NAME in texts else 0
    receivers = {*_OWN, *texts[:name_at]}
    for at, text in enumerate(texts):
        if at < name_at:
            yield owners.get(text) or text
        elif text == new[1] and (texts[at - 1] not in (".", "->") or texts[at - 2] in receivers):
            yield old[1]
        else:
            yield text


def _has_body(tokens: list[Token], kind: str) -> bool:
    """Whether a function says anything after its parameters."""
    texts = [token.text for token in tokens]
    if _family(kind) != "function" or ")" not in texts:
        return True
    return any(re.match(r'"?\w', text) and text.lower() not in FILLER for text in texts[texts.index(")") :])


def _words(anchor: Anchor, text: str) -> set[str]:
    """Those that any symbol of the same shape has too: not from comments or docstrings."""
    if language_role(anchor.path) == "code":
        source = text.encode("utf-8", "replace")
        tokens = code_tokens(source, 0, len(source), providers.language_of(anchor.path))
        return {token.text for token in tokens if _WORD.fullmatch(token.text)} - {"REDACTED"}
    body = (
        text.partition("\n")[2] if anchor.kind == "section" else re.sub(r"(?m)(?:^|\s)(?:#|//) .*", "", text)
    )
    return set(_WORD.findall(body)) - {"REDACTED", *_WORD.findall(anchor.symbol or "")}


def _holds_most(source: bytes, words: set[str], missing: float) -> bool:
    absent = (word for word in words if word.encode() not in source)
    return next(islice(absent, int(len(words) * missing), None), None) is None


def _split(name: str, kind: str) -> tuple[str, str]:
    owner, _, own = name.rpartition(".")
    return ("", name) if kind == "section" else (owner, own)


def _family(kind: str) -> str:
    return "function" if kind == "method" else kind
