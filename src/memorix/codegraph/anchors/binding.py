"""Ties a claim to code: takes down each place as it is now."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import accumulate
from typing import TYPE_CHECKING

from memorix.codegraph.anchors.history import blobs_at
from memorix.codegraph.anchors.likeness import ALIKE, Wording, respelled
from memorix.codegraph.anchors.locating import NotFound, Place, locate
from memorix.codegraph.anchors.mentions import mentions
from memorix.codegraph.anchors.migrations import later_migrations
from memorix.codegraph.anchors.model import Anchor, AnchorStatus, Binding, Unresolved, spec_of
from memorix.codegraph.anchors.reader import CheckoutReader, checkout_reader
from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.anchors.spelling import symbols_called
from memorix.codegraph.anchors.values import lost, marks_of, watch
from memorix.codegraph.outline import Symbol
from memorix.codegraph.snapshot import digest, is_content_id
from memorix.core.redaction import redact
from memorix.core.text import one_line

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_MOST_FOUND = 8
_TEXT = 1500  # characters kept of committed code, whose whole text git has as a rule
_UNCOMMITTED_TEXT = 4000
_BIG_CLASS = 1000  # tokens, about 120 lines of code
_MOST_TWINS = 12
_FOLDER_MARKS = 6


def bind(checkout: Checkout, text: str, given: Sequence[str] = ()) -> Binding:
    places: list[Place] = []
    unresolved: dict[str, Unresolved] = {}
    with checkout_reader(checkout) as reader:
        for spec in filter(str.strip, given):
            found = reader.once(("locate", spec), partial(_locate, reader, spec))
            if isinstance(found, Unresolved):
                unresolved[found.anchor.spec] = found
            elif found not in places:
                places.append(found)
        named = mentions(reader, text, places)
        extra = _worth_adding(named.places, places)
        everything = [*places, *named.places]
        anchors = [
            _anchor(reader, place, place in extra, everything, text, named.loose)
            for place in (*places, *extra)
        ]
    return Binding(anchors, list(unresolved.values()))


def rebind(checkout: Checkout, statuses: Sequence[AnchorStatus], text: str) -> list[Anchor]:
    """What is gone, or can't be seen from here, stays as it was."""
    renewed: dict[str, Anchor] = {}
    with checkout_reader(checkout) as reader:
        here = [Place(status.path, status.symbol) for status in statuses]
        loose = mentions(reader, text, here).loose if not all(place.symbol for place in here) else []
        for (anchor, state, *_), place in zip(statuses, here, strict=True):
            if state == "gone" or (state in ("unknown", "elsewhere") and not _is_sound(reader, place)):
                renewed.setdefault(anchor.spec, anchor)
                continue
            names = [*loose, *(entry.partition(" ")[0] for entry in anchor.watched)]
            fresh = _anchor(reader, place, anchor.found, here, text, list(dict.fromkeys(names)))
            renewed.setdefault(fresh.spec, fresh)
    return list(renewed.values())


def bind_waiting(checkout: Checkout, anchors: Sequence[Anchor], text: str) -> list[Anchor]:
    """Binds those whose file can be read by now, unless it has lost a value that the claim states."""
    places = [Place(anchor.path, anchor.symbol) for anchor in anchors]
    with checkout_reader(checkout) as reader:

        def is_ready(anchor: Anchor, place: Place) -> bool:
            return (
                anchor.waiting == _worktree_mark(reader)
                and not reader.is_half_written(place.path)
                and _is_sound(reader, place)
                and not lost(reader.source(place.path) or b"", anchor.watched)
            )

        return [
            _anchor(reader, place, anchor.found, places, text, []) if is_ready(anchor, place) else anchor
            for anchor, place in zip(anchors, places, strict=True)
        ]


def bind_at(checkout: Checkout, commit: str, path: str, name: str | None = None) -> Anchor | None:
    """An anchor to a file or symbol as an earlier commit had it, for judging at once and not for keeping."""
    with checkout_reader(checkout) as reader:
        (blob,) = blobs_at(reader, [commit], path)
        source = reader.stored(blob, path) if blob else None
    if not blob or source is None:
        return Anchor(path, kind="file", commit=commit, blob=blob) if blob and not name else None
    version = version_of(path, source)
    anchor = Anchor(path, kind="file", scheme=version.scheme, commit=commit, blob=blob)
    if not name:
        return replace(anchor, marks=marks_of(version))
    for found in symbols_called(version.outline.symbols, name, path):
        first, shape, text = version.symbols(found)[0], version.shape(found), version.text(found)[:_TEXT]
        return replace(anchor, symbol=found, kind=first.kind, shape=shape, text=text, partial=True)
    return None


def _locate(reader: CheckoutReader, spec: str) -> Place | Unresolved:
    try:
        return locate(reader, spec)
    except NotFound as error:
        path, symbol = (part and one_line(redact(part), 300) for part in error.place)
        shown = one_line(redact(spec), 300)
        logging.getLogger(__name__).debug("The anchor %s was not bound.", shown)
        return Unresolved(shown, f"Cannot anchor to {shown}: {error}", Anchor(path or shown, symbol))


def _is_sound(reader: CheckoutReader, place: Place) -> bool:
    version = reader.version(place.path)
    if not place.symbol:
        return place.path in reader.files and not (version and version.is_torn)
    return bool(version and place.symbol in version.places and not version.has_errors_at(place.symbol))


def _worth_adding(named: list[Place], given: list[Place]) -> list[Place]:
    """A file or class that is only named as the way to something inside it is no anchor of its own."""
    everything = [*given, *named]
    extra = [
        place
        for place in named
        if place not in given and not any(_is_inside(other, place) for other in everything)
    ]
    given_files = {place.path for place in given}
    return sorted(extra, key=lambda place: place.path not in given_files)[:_MOST_FOUND]


def _is_inside(inner: Place, outer: Place) -> bool:
    if not outer.symbol:
        return inner.path.startswith(outer.path + "/") or (inner.path == outer.path and bool(inner.symbol))
    return inner.path == outer.path and (inner.symbol or "").startswith(outer.symbol + ".")


def _anchor(
    reader: CheckoutReader, place: Place, found: bool, others: list[Place], text: str, loose: list[str]
) -> Anchor:
    if place.symbol and not _can_be_taken_down(reader, place):
        stated = watch(reader.source(place.path) or b"", text, ())
        anchor = Anchor(place.path, place.symbol, watched=stated, waiting=_worktree_mark(reader))
    elif place.symbol:
        # A big class changes all the time. If it was only mentioned, or the claim says which members it
        # is about, its other methods are none of the claim's business.
        in_part = found or any(_is_inside(other, place) for other in others)
        anchor = reader.once(
            ("symbol", place, in_part), partial(_symbol, reader, place.path, place.symbol, in_part)
        )
    else:
        anchor = reader.once(("file", place.path), partial(_file, reader, place.path))
        source = reader.source(place.path) if anchor.kind == "file" else None
        if source and (watched := watch(source, text, loose)):
            anchor = replace(anchor, watched=watched)
    return replace(anchor, found=True) if found else anchor


def _can_be_taken_down(reader: CheckoutReader, place: Place) -> bool:
    """The index may know a symbol that the grammar can't find in the file as it is now."""
    version = reader.version(place.path)
    return bool(version and place.symbol in version.places) and not reader.is_half_written(place.path)


def _worktree_mark(reader: CheckoutReader) -> str:
    return digest(str(reader.checkout.root))[:12]


def bare_anchor(reader: CheckoutReader, path: str, kind: str) -> Anchor:
    blob = reader.files.get(path, "")
    return Anchor(
        path,
        kind=kind,
        commit=reader.head or "",
        blob=blob if is_content_id(blob) else "",
        dirty=path in reader.changed or not reader.head,
    )


def _file(reader: CheckoutReader, path: str) -> Anchor:
    if path not in reader.files:
        inside = sorted(other[len(path) + 1 :] for other in reader.files if other.startswith(path + "/"))
        step = max(1, len(inside) // _FOLDER_MARKS)
        return replace(bare_anchor(reader, path, "folder"), marks=tuple(inside[::step][:_FOLDER_MARKS]))
    anchor = bare_anchor(reader, path, "file")
    namesakes = reader.by_name[path.rpartition("/")[2].lower()]
    copies = reader.once("copies", partial(_by_content, reader)).get(anchor.blob, [])
    twins = [other for other in dict.fromkeys((*copies, *namesakes)) if other != path]
    # Git can say later what was committed. It can't say what else was lying around.
    anchor = replace(
        anchor,
        twins=tuple(
            other for other in twins if other in copies or not reader.head or other in reader.changed
        )[:_MOST_TWINS],
    )
    version = reader.version(path)
    if version is None:
        return anchor
    return replace(anchor, scheme=version.scheme, marks=marks_of(version), rough=version.has_errors)


def _by_content(reader: CheckoutReader) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for path, blob in reader.files.items():
        paths.setdefault(blob, []).append(path)
    return paths


def _symbol(reader: CheckoutReader, path: str, name: str, in_part: bool) -> Anchor:
    version = reader.version(path)
    assert version
    kind = version.symbols(name)[0].kind
    is_class = in_part and kind == "class" and not version.is_lite
    shallow = is_class and _is_big(version, name)
    # A migration that is there already is no news, however long ago the anchored one was written.
    later = [spec_of(other, name) for other in later_migrations(reader, path, name)[-1:]]
    twins = dict.fromkeys((*later, *_twins(reader, path, version, name, shallow), *_kin(version, name)))
    anchor = replace(bare_anchor(reader, path, kind), shallow=shallow, twins=tuple(twins)[:_MOST_TWINS])
    return taken_down(anchor, version, name)


def _is_big(version: Version, name: str) -> bool:
    """As a rule its first few members tell, which spares reading the rest."""
    members = (other for other in version.places if other.rpartition(".")[0] == name)
    so_far = accumulate(len(version.tokens(member)) - len(version.places[member]) for member in members)
    is_clear = version.size(name) > 100 * _BIG_CLASS or any(count > _BIG_CLASS for count in so_far)
    return is_clear or len(version.tokens(name)) > _BIG_CLASS


def taken_down(anchor: Anchor, version: Version, name: str) -> Anchor:
    """The anchor with the symbol's shape, and as much of its text as is kept."""
    first = version.symbols(name)[0]
    return replace(
        with_text(anchor, version.text(name)),
        symbol=name,
        kind=first.kind,
        shape=version.shape(name, anchor.shallow),
        scheme=version.scheme,
        line=first.line,
        rough=version.has_errors,
    )


def with_text(anchor: Anchor, whole: str) -> Anchor:
    bound = _UNCOMMITTED_TEXT if anchor.dirty else _TEXT
    text = redact(whole[: 4 * bound])  # first, so that the cut leaves no half of a secret behind
    if len(text) > bound:
        text = text[:bound].rpartition("\n")[0] or text[:bound]
    return replace(anchor, text=text, partial=text != whole)


def _twins(reader: CheckoutReader, path: str, version: Version, name: str, shallow: bool) -> Iterable[str]:
    """Look-alikes that we could take for its new place once history can no longer tell us otherwise."""
    first, own = version.symbols(name)[0], name.rpartition(".")[2]
    candidates = [(path, symbol) for symbol in version.outline.symbols]
    around = reader.changed if reader.head else reader.files
    if len(around) <= 20:
        candidates += [
            (other, symbol)
            for other in sorted(around)
            for symbol in reader.checkout.symbols(other)
            if other != path
        ]
    if reader.checkout.snapshot.complete:
        candidates += reader.once(("defining", name), lambda: reader.checkout.defining(name)[:200])
    words = _names_in(version.source[first.start : first.end])
    for other, symbol in {
        (other, symbol.name): (other, symbol) for other, symbol in reversed(candidates)
    }.values():
        size = symbol.end - symbol.start - len(symbol.name.rpartition(".")[2])
        if (other, symbol.name) == (path, name) or abs(
            size - (first.end - first.start - len(own))
        ) > size // 8:
            continue
        if (
            len(words - _names_in((reader.source(other) or b"")[symbol.start : symbol.end]))
            > 1 + len(words) // 4
        ):
            continue
        there = reader.version(other)
        if (
            there
            and symbol.name in there.places
            and there.shape(symbol.name, shallow) == version.shape(name, shallow)
        ):
            yield spec_of(other, symbol.name)


def _kin(version: Version, name: str) -> Iterable[str]:
    """The symbols of its file that we could take for it, renamed and edited."""
    first, own = version.symbols(name)[0], respelled(name.rpartition(".")[2])
    words = _names_in(version.source[first.start : first.end])

    def wording(its: str) -> Wording:
        return Wording.of(version.text(its), version.language, its)

    for other, its in _said_in(version):
        if other.name == name or (other.kind == "class") != (first.kind == "class"):
            continue
        if (other.kind == "constant" and respelled(other.name.rpartition(".")[2]) == own) or (
            2 * len(words & its) > len(words) and wording(name).likeness(wording(other.name)) >= ALIKE
        ):
            yield spec_of(version.path, other.name)


@lru_cache(maxsize=2)  # an import ties many claims to one file
def _said_in(version: Version) -> list[tuple[Symbol, set[bytes]]]:
    return [(one, _names_in(version.source[one.start : one.end])) for one in version.outline.symbols]


def _names_in(text: bytes) -> set[bytes]:
    return set(re.findall(rb"\w+", text))
