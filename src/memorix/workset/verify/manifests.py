"""Reads a checkout's manifests and CI files, each version once. One that can't be read counts as empty."""

import fnmatch
import json
import os
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from memorix.core.text import conflict_line

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

Parsed = TypeVar("Parsed")

_CI_FILES = (".gitlab-ci.yml", ".circleci/config.yml", "azure-pipelines.yml", ".travis.yml")
_CI_KEY = r"([ -]*)(?:run|script|command|bash): *(.*)"
PARSED = ("pyproject.toml", "package.json", "Cargo.toml", "composer.json")


class _Fault(str):
    """In place of a manifest's tables: what follows its name in a message."""

    __slots__ = ()


class Manifests:
    def __init__(self, checkout: "Checkout") -> None:
        self.checkout = checkout
        self._files = checkout.searched

    def has(self, path: str) -> bool:
        return path in self._files

    def has_folder(self, path: str) -> bool:
        return self.checkout.is_on_disk(path) and (self.checkout.root / path).is_dir()

    def above(self, path: str, *names: str) -> Iterator[str]:
        """The files with one of these names or patterns in the folders that hold `path`, nearest first."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            for name in names:
                if "*" in name:
                    yield from self.matching(folder, name)
                elif (found := f"{folder}/{name}" if folder else name) in self._files:
                    yield found

    def nearest(self, path: str, *names: str) -> str | None:
        return next(self.above(path, *names), None)

    def holding(self, pattern: str, path: str, *names: str) -> str | None:
        """The nearest of these files, if it has a match."""
        file = self.nearest(path, *names)
        return file if file and self.find(file, pattern) is not None else None

    def outermost(self, path: str, *names: str) -> str | None:
        return [None, *self.above(path, *names)][-1]

    def matching(self, folder: str, pattern: str) -> list[str]:
        # Listing one folder costs the same in a repository of any size, unlike a pass over its files.
        if (key := (Manifests, folder, pattern)) not in self.checkout.memo:
            place = self.checkout.root / folder
            try:
                is_linked = os.path.realpath(place) != str(place)  # it may lead out of the project
                names = [] if is_linked else sorted(fnmatch.filter(os.listdir(place), pattern))  # noqa: PTH208
            except OSError:
                names = []
            self.checkout.memo[key] = [*filter(self.has, (posixpath.join(folder, name) for name in names))]
        return list(self.checkout.memo[key])

    def read(self, path: str, parse: Callable[..., Parsed], *arguments: str) -> Parsed:
        """`parse(text, *arguments)`, where a missing file is an empty one."""
        known = _results_of(self._files.get(path, ""))
        key = (parse, arguments)
        if key not in known:
            source = self.checkout.source(path) if self.has(path) else b""
            result = parse((source or b"").decode(errors="replace"), *arguments)
            if source is None:
                return result  # this path can't be read, but the same blob may be elsewhere
            known[key] = result
        return cast(Parsed, known[key])

    def find(self, path: str, pattern: str) -> str | None:
        """The first match in the file: its group, if the pattern has one."""
        return self.read(path, _search, pattern)

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        """The table under `keys` in a TOML or JSON file."""
        return table_of(self._parsed(path), *keys)

    def fault_above(self, path: str, names: Iterable[str] = PARSED) -> str | None:
        """Where and why the manifest nearest to `path` doesn't parse, if so."""
        manifest = self.nearest(path, *names) or ""
        return f"{manifest}{fault}" if isinstance(fault := self._parsed(manifest), _Fault) else None

    def ci_line(self, pattern: str) -> tuple[str, str] | None:
        """The first command that CI runs with a match in it, and the file that says so."""
        for path in (*self.matching(".github/workflows", "*.y*ml"), *filter(self.has, _CI_FILES)):
            if line := self.read(path, _ci_line, pattern):
                return line, path
        return None

    def _parsed(self, path: str) -> object:
        return self.read(path, parsed, posixpath.splitext(path)[1])


def table_of(document: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def strings(value: object) -> list[str]:
    """What a manifest gives where a list of strings is due."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


@lru_cache(maxsize=2048)
def _results_of(blob: str) -> dict[object, object]:
    return {}


def _search(text: str, pattern: str) -> str | None:
    found = re.search(pattern, text, re.MULTILINE)
    return found[found.lastindex or 0] if found else None


def parsed(text: str, suffix: str) -> object:
    try:
        return (json.loads if suffix == ".json" else tomllib.loads)(text) if text else None
    except (ValueError, RecursionError) as error:
        if line := conflict_line(text):
            return _Fault(f", line {line}: a merge is unfinished")
        place = re.search(r"line (\d+)", str(error))
        cause = re.sub(r": line \d.*| \(at .*", "", str(error))
        return _Fault(f", line {place[1]}: {cause}" if place else f": {cause}")


def _ci_line(text: str, pattern: str) -> str | None:
    """Commands follow a few keys, inline or indented, which takes no YAML parser to see."""
    depth = None
    for line in text.splitlines():
        command = line.strip().removeprefix("- ")
        if key := re.fullmatch(_CI_KEY, line):
            depth, command = len(key[1]), key[2].strip()
        elif depth is None or not command:
            continue
        elif len(line) - len(line.lstrip(" -")) <= depth:
            depth = None
            continue
        if command[:1] in ("'", '"') and command[-1] == command[0]:
            command = command[1:-1]
        if not command.startswith("#") and re.search(pattern, command):
            return command
    return None
