"""Ties a claim to code: takes down each place as it is now."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from memorix.codegraph.anchors.history import blobs_at
from memorix.codegraph.anchors.locating import NotFound, Place, locate, symbols_called
from memorix.codegraph.anchors.mentions import mentions
from memorix.codegraph.anchors.model import Anchor, Binding, Unresolved, Verdict, spec_of
from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.anchors.survey import Survey, surveying
from memorix.codegraph.anchors.watching import lost, marks_of, watch
from memorix.codegraph.worktree import digest, is_content_id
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
    with surveying(checkout) as survey:
        for spec in filter(str.strip, given):
            found = survey.once(("locate", spec), partial(_locate, survey, spec))
            if isinstance(found, Unresolved):
                unresolved[found.anchor.spec] = found
            elif found not in places:
                places.append(found)
        named = mentions(survey, text, places)
        extra = _worth_adding(named.places, places)
        everything = [*places, *named.places]
        anchors = [
            _anchor(survey, place, place in extra, everything, text, named.loose)
            for place in (*places, *extra)
        ]
    return Binding(anchors, list(unresolved.values()))


def rebind(checkout: Checkout, verdicts: Sequence[Verdict], text: str) -> list[Anchor]:
    """What is gone, or can't be seen from here, stays as it was."""
    renewed: dict[str, Anchor] = {}
    with surveying(checkout) as survey:
        here = [Place(verdict.path, verdict.symbol) for verdict in verdicts]
        loose = mentions(survey, text, here).loose if not all(place.symbol for place in here) else []
        for (anchor, state, *_), place in zip(verdicts, here, strict=True):
            if state == "gone" or (state in ("unknown", "elsewhere") and not _is_sound(survey, place)):
                renewed.setdefault(anchor.spec, anchor)
                continue
            names = [*loose, *(entry.partition(" ")[0] for entry in anchor.watched)]
            fresh = _anchor(survey, place, anchor.found, here, text, list(dict.fromkeys(names)))
            renewed.setdefault(fresh.spec, fresh)
    return list(renewed.values())


def bind_waiting(checkout: Checkout, anchors: Sequence[Anchor], text: str) -> list[Anchor]:
    """Binds those whose file can be read by now, unless it has lost a value that the claim states."""
    places = [Place(anchor.path, anchor.symbol) for anchor in anchors]
    with surveying(checkout) as survey:

        def is_ready(anchor: Anchor, place: Place) -> bool:
            return (
                anchor.waiting == _worktree_mark(survey)
                and not survey.is_half_written(place.path)
                and _is_sound(survey, place)
                and not lost(survey.source(place.path) or b"", anchor.watched)
            )

        return [
            _anchor(survey, place, anchor.found, places, text, []) if is_ready(anchor, place) else anchor
            for anchor, place in zip(anchors, places, strict=True)
        ]


def bind_at(checkout: Checkout, commit: str, path: str, name: str | None = None) -> Anchor | None:
    """An anchor to a file or symbol as an earlier commit had it, for judging at once and not for keeping."""
    with surveying(checkout) as survey:
        (blob,) = blobs_at(survey, [commit], path)
        source = survey.stored(blob) if blob else None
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


def _locate(survey: Survey, spec: str) -> Place | Unresolved:
    try:
        return locate(survey, spec)
    except NotFound as error:
        path, symbol = (part and one_line(redact(part), 300) for part in error.place)
        shown = one_line(redact(spec), 300)
        logging.getLogger(__name__).debug("The anchor %s was not bound.", shown)
        return Unresolved(shown, f"Cannot anchor to {shown}: {error}", Anchor(path or shown, symbol))


def _is_sound(survey: Survey, place: Place) -> bool:
    version = survey.version(place.path)
    if not place.symbol:
        return place.path in survey.files and not (version and version.is_torn)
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
    survey: Survey, place: Place, found: bool, others: list[Place], text: str, loose: list[str]
) -> Anchor:
    if place.symbol and not _can_be_taken_down(survey, place):
        stated = watch(survey.source(place.path) or b"", text, ())
        anchor = Anchor(place.path, place.symbol, watched=stated, waiting=_worktree_mark(survey))
    elif place.symbol:
        # A big class changes all the time. If it was only mentioned, or the claim says which members it
        # is about, its other methods are none of the claim's business.
        in_part = found or any(_is_inside(other, place) for other in others)
        anchor = survey.once(
            ("symbol", place, in_part), partial(_symbol, survey, place.path, place.symbol, in_part)
        )
    else:
        anchor = survey.once(("file", place.path), partial(_file, survey, place.path))
        source = survey.source(place.path) if anchor.kind == "file" else None
        if source and (watched := watch(source, text, loose)):
            anchor = replace(anchor, watched=watched)
    return replace(anchor, found=True) if found else anchor


def _can_be_taken_down(survey: Survey, place: Place) -> bool:
    """The index may know a symbol that the grammar can't find in the file as it is now."""
    version = survey.version(place.path)
    return bool(version and place.symbol in version.places) and not survey.is_half_written(place.path)


def _worktree_mark(survey: Survey) -> str:
    return digest(str(survey.checkout.root))[:12]


def _base(survey: Survey, path: str, kind: str) -> Anchor:
    blob = survey.files.get(path, "")
    return Anchor(
        path,
        kind=kind,
        commit=survey.head or "",
        blob=blob if is_content_id(blob) else "",
        dirty=path in survey.changed or not survey.head,
    )


def _file(survey: Survey, path: str) -> Anchor:
    if path not in survey.files:
        inside = sorted(other[len(path) + 1 :] for other in survey.files if other.startswith(path + "/"))
        step = max(1, len(inside) // _FOLDER_MARKS)
        return replace(_base(survey, path, "folder"), marks=tuple(inside[::step][:_FOLDER_MARKS]))
    anchor = _base(survey, path, "file")
    namesakes = survey.by_name[path.rpartition("/")[2].lower()]
    copies = survey.once("copies", partial(_by_content, survey)).get(anchor.blob, [])
    twins = [other for other in dict.fromkeys((*copies, *namesakes)) if other != path]
    # Git can say later what was committed. It can't say what else was lying around.
    anchor = replace(
        anchor,
        twins=tuple(
            other for other in twins if other in copies or not survey.head or other in survey.changed
        )[:_MOST_TWINS],
    )
    version = survey.version(path)
    if version is None:
        return anchor
    return replace(anchor, scheme=version.scheme, marks=marks_of(version), rough=version.has_errors)


def _by_content(survey: Survey) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for path, blob in survey.files.items():
        paths.setdefault(blob, []).append(path)
    return paths


def _symbol(survey: Survey, path: str, name: str, in_part: bool) -> Anchor:
    version = survey.version(path)
    assert version
    first = version.symbols(name)[0]
    anchor = _base(survey, path, first.kind)
    shallow = (
        in_part and first.kind == "class" and not version.is_lite and len(version.tokens(name)) > _BIG_CLASS
    )
    whole = version.text(name)
    bound = _UNCOMMITTED_TEXT if anchor.dirty else _TEXT
    text = redact(whole[: 4 * bound])  # first, so that the cut leaves no half of a secret behind
    if len(text) > bound:
        text = text[:bound].rpartition("\n")[0] or text[:bound]
    return replace(
        anchor,
        symbol=name,
        shape=version.shape(name, shallow),
        scheme=version.scheme,
        line=first.line,
        text=text,
        partial=text != whole,
        rough=version.has_errors,
        shallow=shallow,
        twins=tuple(_twins(survey, path, version, name, shallow))[:_MOST_TWINS],
    )


def _twins(survey: Survey, path: str, version: Version, name: str, shallow: bool) -> Iterable[str]:
    """Look-alikes that we could take for its new place once history can no longer tell us otherwise."""
    first, own = version.symbols(name)[0], name.rpartition(".")[2]
    candidates = [(path, symbol) for symbol in version.outline.symbols]
    around = survey.changed if survey.head else survey.files
    if len(around) <= 20:
        candidates += [
            (other, symbol)
            for other in sorted(around)
            for symbol in survey.checkout.symbols(other)
            if other != path
        ]
    if survey.checkout.snapshot.complete:
        candidates += survey.once(("defining", name), lambda: survey.checkout.defining(name)[:200])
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
            len(words - _names_in((survey.source(other) or b"")[symbol.start : symbol.end]))
            > 1 + len(words) // 4
        ):
            continue
        there = survey.version(other)
        if (
            there
            and symbol.name in there.places
            and there.shape(symbol.name, shallow) == version.shape(name, shallow)
        ):
            yield spec_of(other, symbol.name)


def _names_in(text: bytes) -> set[bytes]:
    return set(re.findall(rb"\w+", text))
