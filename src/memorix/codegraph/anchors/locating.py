"""Finds the place that a caller means by `path`, `path::symbol`, `path:line` or a bare symbol."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from memorix.codegraph.anchors.migrations import in_force
from memorix.codegraph.anchors.model import spec_of
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.spelling import is_qualified_rightly, owner_called, readings, symbols_called
from memorix.codegraph.outline import Symbol
from memorix.codegraph.providers import language_of
from memorix.codegraph.providers.notebooks import cell_called
from memorix.core.text import nearest

_LINE = re.compile(r"(?::|::|#)L?(\d{1,9})(?:[-:,]L?\d+|C\d+)*$")
_MOST_FILES = 200
# Files that mostly repeat names which the project's code defines.
_BORROWERS = ("notebook", "sql", "hcl", "css", "make", "docker", "cmake")
_FORM = "Give a path from the project's root, or path::Symbol."
_ADVICE = {
    "sparse checkout": "Check it out, or leave this anchor out.",
    "symlink": "Give the path that the link leads to, if that is in the project.",
    **dict.fromkeys(
        ("submodule", "nested repository"), "Store the claim in that project, or leave this anchor out."
    ),
}


class Place(NamedTuple):
    path: str
    symbol: str | None = None


class NotFound(Exception):
    def __init__(self, place: Place, reason: str) -> None:
        super().__init__(reason)
        self.place = place


def locate(reader: CheckoutReader, spec: str) -> Place:
    written, name, line = _split(reader, spec)
    path = relative(reader, _with_stray_bytes(reader, written))
    if path is None and len(places := places_called(reader, spec)) == 1:
        return places[0]  # PHP's `\App\Pool`
    if path is None:
        raise NotFound(Place(written, name), f"it is outside the project. {_FORM}")
    if not name and (folder := next((form for form in _forms(path) if form in reader.folders), None)):
        return Place(folder)
    if path not in reader.files and (cause := reader.checkout.hidden_by(path)):
        raise NotFound(Place(path, name), f"it can't be seen from here ({cause}). {_ADVICE[cause]}")
    paths = files_called(reader, path, loosely=False)
    if not paths and not (language_of(path) and (name or "/" in path)):
        places = places_called(reader, spec.strip().strip("`"))
        if len(places) == 1:
            return places[0]
        if places:
            specs = (spec_of(*other) for other in places)
            raise NotFound(Place(path, name), f"it could be {_either(specs)}. Say which.")
    if len(paths) != 1:
        raise _no_file(reader, Place(path, name), paths)
    path = paths[0]
    if not name and not line:
        return Place(path)
    version = reader.version(path)
    symbols = version.outline.symbols if version else ()
    if not name:
        return Place(path, at_line(version.source, symbols, line) if version else None)
    if not version:
        why = reader.checkout.skipped.get(path, "unreadable")
        raise NotFound(
            Place(path, name), f"symbols can't be read from this file ({why}). Give the path alone."
        )
    if reader.is_half_written(path):
        symbols = (*symbols, *reader.symbols(path))
    if version.language == "notebook":
        name = cell_called(version.source, name) or name
    names = [name] if name in version.places else symbols_called(symbols, name, path)
    names = names or owner_called(symbols, name, path, version.source)
    if len(names) == 1:
        return Place(path, names[0])
    if names:
        raise NotFound(Place(path, name), f"it could be {_either(names)}. Say which.")
    raise NotFound(Place(path, name), _why_no_symbol(reader, path, name, symbols))


def _with_stray_bytes(reader: CheckoutReader, written: str) -> str:
    """A name's bytes that aren't UTF-8 reach us as U+FFFD, or as the escapes that a Workset shows."""
    if "\ufffd" not in written and "\\udc" not in written:
        return written
    wanted = re.sub(r"\\udc[89a-f][0-9a-f]", "\ufffd", written.strip("'"))
    paths = (path for path in (*reader.files, *reader.folders) if not path.isascii())
    found = [path for path in paths if re.sub(r"[\udc80-\udcff]", "\ufffd", path) == wanted]
    return found[0] if len(found) == 1 else written


def relative(reader: CheckoutReader, written: str) -> str | None:
    """From the root, with `/`; None if it leads outside."""
    path = written if written in reader.files or written in reader.folders else written.replace("\\", "/")
    if path.startswith("file://"):
        path = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(path[7:]))
    if re.match(r"/|[A-Za-z]:/|~/", path):
        try:
            # Through any symlinked folder above the project, but not through the file itself.
            whole = Path(os.path.normpath(Path(path).expanduser()))
            inside = (whole.parent.resolve() / whole.name).relative_to(reader.checkout.root)
        except (ValueError, OSError, RuntimeError):
            return path[1:] if path[1:] in reader.files and not os.path.lexists(path) else None
        path = inside.as_posix()
    path = posixpath.normpath(path)
    return None if path == ".." or path.startswith("../") else path


def files_called(reader: CheckoutReader, path: str, loosely: bool = True) -> list[str]:
    """The file at `path`, or else those whose path ends that way."""
    for form in _forms(path):
        if form in reader.files:
            return [form]
    named = reader.by_name.get(path.rpartition("/")[2].lower(), [])
    exact = [other for other in named if other.endswith("/" + path)]
    return exact if exact or loosely else [other for other in named if other.lower() == path.lower()]


def _forms(path: str) -> tuple[str, ...]:
    return path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)


def places_called(reader: CheckoutReader, written: str) -> list[Place]:
    """The symbols of the whole project that `written` may stand for, or else that have such a member."""
    parts = readings(written)
    for last in (1, 2):
        names = {reading[-last] for reading in parts if len(reading) >= last}
        names |= {written, written.title()} if parts and last == 1 else set()  # `log::warn`, `Get-Widget`
        found = [
            Place(path, name)
            for path in sorted({path for name in names for path, _ in reader.defining(name)})[:_MOST_FILES]
            for name in _called_in(reader, path, written, as_member=last == 2)
        ]
        if found:
            return narrowed(reader, found)
    return []


def _called_in(reader: CheckoutReader, path: str, written: str, as_member: bool) -> list[str]:
    symbols, source = reader.symbols(path), reader.source(path) or b""
    symbols = [symbol for symbol in symbols if symbol.kind != "section"]
    names = (
        owner_called(symbols, written, path, source) if as_member else symbols_called(symbols, written, path)
    )
    fitting = (
        one.name for one in symbols if one.name in names and is_qualified_rightly(written, path, one, source)
    )
    return list(dict.fromkeys(fitting))


def narrowed(reader: CheckoutReader, places: list[Place]) -> list[Place]:
    """A program's own name comes before a notebook's or a schema's, and of migrations one is in force."""
    places = [place for place in places if language_of(place.path) not in _BORROWERS] or places
    return [Place(*one)] if len(places) > 1 and (one := in_force(reader, places)) else places


def _split(reader: CheckoutReader, spec: str) -> tuple[str, str | None, int]:
    if spec in reader.files or spec in reader.folders:
        return spec, None, 0
    path, _, name = spec.rpartition("::")
    if "::" in path and path in reader.files:
        return path, name, 0
    spec = spec.strip().strip("`\"'").removeprefix("@") if "::" not in spec else spec.strip().strip("`")
    line = 0
    match = _LINE.search(spec)
    # A line after a symbol is how a Workset shows it, but a key may be a number.
    if match and not (match[0].startswith("::") and "::" in spec[: match.start()]):
        spec, line = spec[: match.start()], int(match[1])
    path, sign, name = spec.partition("::")
    if not sign and (match := re.fullmatch(r"(.*\.\w+)(?:#|: ?)([^/\\]+)", spec)):
        path, name = match.groups()
    return path.strip(), name.strip() or None, line


def at_line(source: bytes, symbols: Iterable[Symbol], line: int) -> str | None:
    lines = source.split(b"\n", line)
    if len(lines) < line:
        return None
    end = sum(map(len, lines[:line])) + line - 1
    start = end - len(lines[line - 1])
    around = [symbol for symbol in symbols if symbol.start < end and symbol.end > start]
    here = [symbol for symbol in around if symbol.line == line]
    return here[0].name if here else around[-1].name if around else None


def _no_file(reader: CheckoutReader, place: Place, paths: list[str]) -> NotFound:
    path = place.path
    if paths:
        return NotFound(place, f"it could be in {_either(paths)}. Say which.")
    if path == ".":
        return NotFound(place, f"it names no file. {_FORM}")
    if reader.checkout.is_on_disk(path):
        why = reader.checkout.skipped.get(path, "ignored by git")
        return NotFound(place, f"it is not one of the project's files ({why}). Leave this anchor out.")
    file_name = path.rpartition("/")[2].lower()
    names = (
        [file_name]
        if file_name in reader.by_name
        else nearest(file_name, reader.by_name, likeness=0.8, limit=2)
    )
    near = [other for close in names for other in reader.by_name[close]]
    near = sorted(near, key=lambda other: -len(set(other.split("/")) & set(path.split("/"))))
    return NotFound(place, "there is no such file. " + (f"Did you mean {_either(near)}?" if near else _FORM))


def _why_no_symbol(reader: CheckoutReader, path: str, name: str, symbols: Iterable[Symbol]) -> str:
    if symbols_called(reader.checkout.symbols(path), name, path):  # the index read it without the grammar
        return f"that part of {path} can't be parsed. Mend its syntax, or give the path alone."
    names = list(dict.fromkeys(symbol.name for symbol in symbols))
    own = name.rpartition(".")[2]
    near = [other for other in names if other.rpartition(".")[2].lower() == own.lower()]
    if not near and reader.checkout.snapshot.complete:
        near = [spec_of(other, symbol.name) for other, symbol in reader.checkout.defining(name)]
    near = near or nearest(name, names, likeness=0.7, limit=3)
    near = near or [other for other in names if nearest(own, [other.rpartition(".")[2]], likeness=0.8)]
    advice = f"Did you mean {_either(near)}?" if near else "Check the name, or give the path alone."
    return f"{path} has no such symbol. {advice}"


def _either(options: Iterable[str]) -> str:
    listed = list(options)
    return " or ".join(listed[:3]) + (f" (or {len(listed) - 3} more)" if len(listed) > 3 else "")
