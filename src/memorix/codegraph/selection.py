"""Which of a worktree's files are the project's own code, and why each other is left out.

The settings have the last word, then git's `linguist-` attributes, then what a file's path suggests.
"""

import json
import logging
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from memorix.codegraph.files import (
    ADAPTER_PREFIX,
    SKIPPED_FOLDERS,
    Skipped,
    ignoring,
    name_reason,
    read_bytes,
)
from memorix.codegraph.index.cache import Cache
from memorix.codegraph.providers import language_of
from memorix.codegraph.providers.languages import language_role
from memorix.codegraph.snapshot import Listing, digest
from memorix.core.config import Settings
from memorix.repo.git import GitError, fields, git

_ADAPTER = f"/{ADAPTER_PREFIX}"
_MAY_BE_OWN = re.compile(r"vendor|third[_-]?party|dist|Pods")
_AMONG_ASSETS = re.compile(r"(?:^|/)(?:static|assets|public|www\w*|webroot|js|javascripts?|css|deps|ext\w*)/")
# What comes with somebody else's code: its papers, a package manager's lists, a version, a host's name.
_BORROWED = re.compile(
    r"(?i)(?:^|/)(?:(?:licen[cs]e|copying|notice|authors)(?:[._-](?:md|txt|rst|mit|apache|bsd)\b.*)?$"
    r"|modules\.txt|vendor\.(?:txt|json)|autoload\.php|\.cargo-checksum|manifest\.lock|gems/|[\w-]+\."
    r"(?:com|org|in|io)/"
    r"|(?:jquery|lodash|underscore|modernizr|six)\b)|\.min\.\w+$|[-@_]v?\d+\.\d+"
)
_MANIFESTS = (
    "go.mod",
    "composer.json",
    "Gemfile",
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.py",
)
_OFTEN_BORROWED = ("javascript", "c", "cpp", "shell")
_COPYRIGHT = re.compile(rb"(?i)(?:copyright|\(c\)|@license|@author)\b(.*)")
_SAMPLED = 5


class Selection:
    def __init__(self, root: Path, listing: Listing, settings: Settings, kept: Cache) -> None:
        self._root, self._listing, self._settings, self._kept = root, listing, settings, kept
        self._patterns = ignoring(settings.exclude_patterns) if settings.exclude_patterns else None
        self._knowledge = _workspace_files(root, settings.workspace)
        self._folder_reasons = cache(self._reasons_of_folder)
        self._is_own = cache(self._is_own_folder)

    def judge(self, path: str) -> tuple[str | None, bool]:
        """Why it is left out, and whether it is wanted even if its content looks generated."""
        folder, _, name = path.rpartition("/")
        by_name = name_reason(name)
        if path.startswith(self._knowledge) or _ADAPTER in path:
            return "workspace", False
        if by_name == "secret":
            return by_name, False
        is_excluded = self._patterns.check_file(path).include if self._patterns else None
        said = (
            self._attributes.get(path, {})
            if is_excluded is not False
            else {"vendored": False, "generated": False}
        )
        for reason in (*self._folder_reasons(folder), by_name, *said):
            if reason and said.get(reason, True):
                return reason, False
        if by_name and not language_of(path):
            return "binary or unknown type", False
        return "excluded" if is_excluded else None, said.get("generated") is False

    def excludes(self, path: str) -> bool:
        """Whether the user has left it out, whatever else it is. No answer names it for what it holds."""
        return bool(self._patterns and self._patterns.check_file(path).include)

    def against(self, submodule: str) -> str | None:
        """Why code in it would be left out, so that it isn't worth looking into."""
        has_exceptions = any(one.startswith(f"!{submodule}/") for one in self._settings.exclude_patterns)
        return None if has_exceptions else self.judge(_probe(submodule))[0]

    def _reasons_of_folder(self, folder: str) -> tuple[str | None, ...]:
        found = SKIPPED_FOLDERS.finditer(folder)
        return tuple(one.lastgroup for one in found if not self._is_own(folder[: one.end()]))

    def _is_own_folder(self, folder: str) -> bool:
        """`vendor` is also what a shop calls the package about its vendors."""
        parent, _, name = folder.rpartition("/")
        if not _MAY_BE_OWN.fullmatch(name) or _AMONG_ASSETS.search(f"{parent}/"):
            return False
        files, around = self._listing.searched, f"{parent}/" * bool(parent)
        inside = [path[len(folder) + 1 :] for path in files if path.startswith(f"{folder}/")]
        if any(map(_BORROWED.search, inside)):
            return False
        code = _code(inside)
        if not parent or any(around + manifest in files for manifest in _MANIFESTS):
            # Here package managers fill it, and they put no package's own top in it.
            is_package = not {"__init__.py", *_MANIFESTS * (name == "vendor")}.isdisjoint(inside)
        else:
            own = (path for path in code if "/" not in path and language_of(path) not in _OFTEN_BORROWED)
            is_package = name == "vendor" or any(not path.endswith(".d.ts") for path in own)
        if not (is_package and code):
            return False
        theirs = self._holders(f"{folder}/{path}" for path in code)
        beside = (path for path in files if path.startswith(around) and not path.startswith(f"{folder}/"))
        strangers = [holder for holder in theirs if holder]
        if strangers:
            ours = self._holders(_code(beside))
            strangers = [holder for holder in strangers if holder not in ours]
        return 2 * len(strangers) < len(theirs)

    def _holders(self, paths: Iterable[str]) -> list[bytes]:
        """Of a few of these files, whose copyright each states at its top."""
        among = sorted(path for path in paths if not path.endswith("__init__.py"))
        holders = []
        for path in among[:: len(among) // _SAMPLED + 1]:
            with suppress(Skipped):
                notice = _COPYRIGHT.search(read_bytes(self._root, path, self._settings.max_file_bytes)[:800])
                holders.append(re.sub(rb"[^a-z]", b"", notice[0].lower()) if notice else b"")
        return holders or [b""]

    @cached_property
    def _attributes(self) -> dict[str, dict[str, bool]]:
        """Whether each file is `vendored` or `generated`, where git's attributes say so."""
        listing, texts = self._listing, []
        for path in listing.searched if listing.has_git else ():
            if path.endswith(".gitattributes"):
                with suppress(Skipped):
                    texts.append(read_bytes(self._root, path, self._settings.max_file_bytes))
        if not any(b"linguist-vendored" in text or b"linguist-generated" in text for text in texts):
            return {}
        paths = [*listing.searched, *map(_probe, listing.submodules)]
        feed = "".join(f"{path}\0" for path in paths).encode("utf-8", "surrogateescape")
        if (known := self._kept.get(key := f"linguist {digest(texts, zlib.crc32(feed))}")) is None:
            try:
                asked = ("check-attr", "-z", "--stdin", "linguist-vendored", "linguist-generated")
                said = fields(git(self._root, *asked, feed=feed))
            except GitError as error:
                logging.getLogger(__name__).warning("The linguist attributes were not read: %s", error)
                return {}
            found: dict[str, dict[str, bool]] = {}
            for path, name, value in zip(said[::3], said[1::3], said[2::3], strict=False):
                if value != "unspecified":
                    found.setdefault(path, {})[name.partition("-")[2]] = value not in ("unset", "false")
            self._kept.put(key, known := json.dumps(found))
        attributes: dict[str, dict[str, bool]] = json.loads(known)
        return attributes


def _probe(folder: str) -> str:
    return f"{folder}/_.c"


def _code(paths: Iterable[str]) -> Sequence[str]:
    return [path for path in paths if language_role(path) == "code"]


def _workspace_files(root: Path, folder: str | None) -> tuple[str, ...]:
    """What a versioned workspace holds is served as claims, pages and workflows, and never as a start."""
    own = ("events/", "pages/", "workflows/", "index.md", "log.md", "schema.md", "MEMORY.md")
    if not folder or not folder.isprintable():
        return ()
    real = Path(os.path.realpath(root / folder.replace("\\", "/")))
    inside = real.as_posix().removeprefix(f"{root.as_posix()}/")
    return tuple(f"{inside}/{name}" for name in own)
