"""What the paths alone say: each file's role, words, folder and module names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import count
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from memorix.codegraph.index import postings
from memorix.codegraph.index.builder import module_name
from memorix.codegraph.index.cache import Cache
from memorix.codegraph.index.postings import Flags, Floats, Ints, Postings, term_hash
from memorix.codegraph.roles import Role, role_of
from memorix.codegraph.search.query import spelling
from memorix.core.terms import terms

_ROLES = get_args(Role)
# A file with one of these names stands for its folder.
_FOLDER_FILES = {"__init__", "index", "mod", "lib", "main", "tests"}
_TEST_MARK = re.compile(r"(?<![a-z])(?:tests?|spec|unittest)(?![a-z])|Tests?(?![a-z])|Spec$")


class Layout:
    def __init__(self, paths: Sequence[str], kept: Cache | None = None, key: str = "") -> None:
        self.paths = paths
        self.by_name: dict[str, list[int]] = defaultdict(list)
        self.by_module: dict[str, list[int]] = defaultdict(list)
        self.modules: list[list[str]] = []
        self._folders: dict[str, int] = defaultdict(count().__next__)
        folder_of_file, stands_for_folder = [], []
        for file, path in enumerate(paths):
            folder, _, name = path.rpartition("/")
            stem = name.rpartition(".")[0] or name
            whole = bool(folder) and stem in _FOLDER_FILES
            module = (folder.split("/") if folder else []) + [stem] * (not whole)
            self.modules.append(module)
            self.by_name[name].append(file)
            self.by_module[module[-1]].append(file)
            folder_of_file.append(self._folders[folder])
            stands_for_folder.append(whole)
        self.folder: Ints = np.array(folder_of_file, np.int64)
        self.stands_for_folder: Flags = np.array(stands_for_folder, bool)
        self.path_hashes = postings.hashes(paths)

        tables = kept.arrays(key, self.path_hashes.tobytes(), self._tables) if kept else self._tables()
        roles, self.name, imported = tables[:3]
        self.name_terms, self.name_lengths, self.path_terms, self.path_lengths = tables[3:]
        self.is_a: dict[Role, Flags] = {role: roles == code for code, role in enumerate(_ROLES)}
        # In a project with no code, every file counts as its source.
        self.source = self.is_a["source"] if self.is_a["source"].any() else np.ones(len(paths), bool)
        # Per file, what an import of it is called: its last part, and its last two.
        self.module_names: Ints = imported.reshape(-1, 2)

    def _tables(self) -> list[NDArray[Any]]:
        """What takes longest to work out."""
        present, of_folder = set(self.paths), [name_terms(folder) for folder in self._folders]
        of_name = [name_terms(module[-1]) for module in self.modules]
        of_path = [[*{*name, *of_folder[folder]}] for name, folder in zip(of_name, self.folder, strict=True)]
        namesakes: dict[tuple[int, ...], int] = defaultdict(count().__next__)
        return [
            np.array([_ROLES.index(role_of(path, present)) for path in self.paths], np.int8),
            np.array([namesakes[name] for name in of_name], np.int64),
            postings.hashes(module_name(*module[-parts:]) for module in self.modules for parts in (1, 2)),
            *_table(of_name),
            *_table(of_path),
        ]

    def relative(self, scores: Floats) -> Floats:
        """1 for the best source file. Others may score higher, but not without bound."""
        best = max((scores * self.source).max(initial=0), scores.max(initial=0) / 2)
        return scores / best if best > 0 else scores

    def has_terms(self, hashes: Ints) -> Flags:
        """Which of these terms are in some path."""
        return np.bincount(postings.lookup(self.path_terms, hashes).term, minlength=len(hashes)) > 0

    def with_terms(self, name: str, *, whole_path: bool) -> tuple[postings.Hits, int]:
        """Where the terms of `name` are in the files' names or paths, and how many terms it has."""
        asked = np.array(name_terms(name), np.int64)
        return postings.lookup(self.path_terms if whole_path else self.name_terms, asked), len(asked)

    @cached_property
    def by_spelling(self) -> dict[str, list[int]]:
        """The files of each name, in the singular."""
        files: dict[str, list[int]] = defaultdict(list)
        for name, own in self.by_module.items():
            files[spelling(name).removesuffix("s")] += own
        return dict(files)

    def find_path(self, mention: str) -> tuple[list[int], int]:
        """The files whose paths end most like `mention`, and how many parts agree."""
        parts = [part for part in mention.split("/") if part not in ("", ".", "..")] or [""]
        if files := self.by_name.get(parts[-1]):
            return _best_suffix(parts, {file: self.paths[file].split("/") for file in files})
        files, agree = self.find_module(parts)
        return (files, agree) if agree > 1 else ([], 0)

    def find_module(self, parts: list[str]) -> tuple[list[int], int]:
        return _best_suffix(parts, {file: self.modules[file] for file in self.by_module.get(parts[-1], ())})


def lasting_name(path: str) -> str:
    """What usually stays of a path when the file moves, or changes its language."""
    folder, _, name = path.rpartition("/")
    stem = name.partition(".")[0]
    return f"{folder.rpartition('/')[2]}/" if stem in _FOLDER_FILES else stem


@lru_cache(maxsize=1 << 16)
def name_terms(name: str) -> tuple[int, ...]:
    """The hashed terms of a file's or folder's name; a test has the same as the file that it is named for."""
    plain = _TEST_MARK.sub(" ", name).strip(" /_.-") or name
    return tuple(map(term_hash, dict.fromkeys(terms(plain))))


def _table(lists: Sequence[Sequence[int]]) -> tuple[Postings, Ints]:
    lengths = np.array([len(items) for items in lists], np.int64)
    return postings.build(
        [item for items in lists for item in items], np.arange(len(lists)).repeat(lengths)
    ), lengths


def _best_suffix(parts: list[str], candidates: dict[int, list[str]]) -> tuple[list[int], int]:
    agree = 0
    while True:
        agree += 1
        longer = {
            file: own
            for file, own in candidates.items()
            if agree < len(parts) and own[-agree - 1 :] == parts[-agree - 1 :]
        }
        if not longer:
            exact = [file for file, own in candidates.items() if len(own) == agree]
            return exact or list(candidates), agree if candidates else 0
        candidates = longer
