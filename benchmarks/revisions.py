"""A repository's commits, ready to search, straight from git's objects: far cheaper than checking each out."""

import gc
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import git
from memorix.codegraph import providers
from memorix.codegraph.files import Skipped, as_source, is_generated, skip_reason
from memorix.codegraph.index.builder import Builder
from memorix.codegraph.index.cache import Cache
from memorix.codegraph.index.corpus import Corpus
from memorix.codegraph.index.segment import Segment, merge, read_segment
from memorix.codegraph.search.history import FileHistory, read_history
from memorix.codegraph.search.layout import Layout
from memorix.codegraph.search.space import SearchSpace
from memorix.codegraph.snapshot import digest
from memorix.repo.git import read_objects

TOGETHER = 6  # commits that share a segment; with more, each search wades through the others' files
BATCH, LARGEST = 300, 1_000_000


class Revision(NamedTuple):
    source: Path
    commit: str
    space: SearchSpace

    def read(self, path: str) -> bytes:
        return as_source(read_objects(self.source, [f"{self.commit}:{path}"])[0] or b"", path)


def revisions(source: Path, commits: Sequence[str], folder: Path) -> Iterator[Revision]:
    """Neighbours should follow each other. `folder` keeps the index, whatever the lanes become."""
    for segment, listings in indexed(source, commits, folder):
        past = Cache(folder / "cache.db")
        for commit, keys in listings.items():
            corpus = Corpus([segment], keys)
            layout = Layout(corpus.paths)
            history = FileHistory(read_history(source, commit, past), layout)
            yield Revision(source, commit, SearchSpace(corpus, layout, history))
        past.close()


def indexed(source: Path, commits: Sequence[str], folder: Path) -> Iterator[tuple[Segment, dict]]:
    folder.mkdir(parents=True, exist_ok=True)
    segment = Builder().segment()
    for at in range(0, len(commits), TOGETHER):
        listings = {commit: _keys(source, commit) for commit in commits[at : at + TOGETHER]}
        kept = folder / f"{digest(*listings)}.segment"
        if not kept.exists():
            wanted = {key: path for keys in listings.values() for path, key in keys.items()}
            known = set(segment.keys)
            new = [(key, path) for key, path in wanted.items() if key not in known]
            parsed = [_parse(source, new[first : first + BATCH]) for first in range(0, len(new), BATCH)]
            merge([segment, *parsed], wanted.__contains__).write(kept)
        segment = read_segment(kept)
        yield segment, listings


@cache
def _language(path: str) -> str | None:
    return None if skip_reason(path) else providers.language_of(path)


def _keys(source: Path, commit: str) -> dict[str, str]:
    entries = (entry.partition("\t") for entry in git(source, "ls-tree", "-rz", commit).split("\0"))
    blobs = {path: about[12:36] for about, _, path in entries if about.startswith("100")}
    return {path: f"{blobs[path]}:{_language(path)}" for path in sorted(blobs) if _language(path)}


def _parse(source: Path, files: Sequence[tuple[str, str]]) -> Segment:
    builder = Builder()
    contents = read_objects(source, [key.partition(":")[0] for key, _ in files], timeout=600)
    gc.disable()
    for (key, path), content in zip(files, contents, strict=True):
        try:
            if content is None or len(content) > LARGEST or is_generated(text := as_source(content, path)):
                raise Skipped("oversized or generated")
        except Skipped as skipped:
            builder.skip(key, str(skipped))
        else:
            builder.add(key, text, providers.outline(path, text))
    gc.enable()
    return builder.segment()
