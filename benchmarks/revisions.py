"""A repository's commits, ready to search, straight from git's objects.

Parsing is most of the cost, so a file keeps its older text until its size has drifted, and only source
is read to its end. The paths and the history are exactly the commit's, and nothing is ever newer than it.
"""

import gc
import json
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
from memorix.codegraph.roles import role_of
from memorix.codegraph.search.history import FileHistory, read_history
from memorix.codegraph.search.layout import Layout
from memorix.codegraph.search.space import SearchSpace
from memorix.codegraph.snapshot import digest
from memorix.repo.git import read_objects

TOGETHER = 12  # commits that share a segment; with more, each search wades through the others' files
DRIFT_OF_SOURCE, DRIFT_OF_OTHERS = 0.15, 3.0
BATCH, LARGEST, READ_OF_OTHERS = 300, 1_000_000, 24_000


class Revision(NamedTuple):
    source: Path
    commit: str
    keys: dict[str, str]
    space: SearchSpace

    def read(self, path: str) -> bytes:
        return as_source(read_objects(self.source, [self.keys[path].partition(":")[0]])[0] or b"", path)


def revisions(source: Path, commits: Sequence[str], folder: Path) -> Iterator[Revision]:
    """The oldest must come first. `folder` keeps the index, whatever the lanes become."""
    for segment, listings in indexed(source, commits, folder):
        past = Cache(folder / "cache.db")
        for commit, keys in listings.items():
            corpus = Corpus([segment], keys)
            layout = Layout(corpus.paths)
            history = FileHistory(read_history(source, commit, past), layout)
            yield Revision(source, commit, keys, SearchSpace(corpus, layout, history))
        past.close()


def indexed(source: Path, commits: Sequence[str], folder: Path) -> Iterator[tuple[Segment, dict]]:
    folder.mkdir(parents=True, exist_ok=True)
    segment, older = Builder().segment(), {}
    for at in range(0, len(commits), TOGETHER):
        kept = folder / f"{digest(*commits[: at + TOGETHER])}.segment"
        if not kept.with_suffix(".json").exists():
            listings = {commit: _listing(source, commit, older) for commit in commits[at : at + TOGETHER]}
            kept.with_suffix(".json").write_text(json.dumps([listings, older]), encoding="utf-8")
        listings, older = json.loads(kept.with_suffix(".json").read_bytes())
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


def _listing(source: Path, commit: str, older: dict[str, tuple[str, int]]) -> dict[str, str]:
    """The index key of each path. `older` has the blob and size that stand for each, and is kept so."""
    keys = {}
    for entry in git(source, "ls-tree", "-rlz", commit, check=False).split("\0"):
        about, _, path = entry.partition("\t")
        if about.startswith("100") and _language(path) and about[-1].isdigit():
            blob, size = about[12:36], int(about[53:])
            was, then = older.get(path, ("", 0))
            if blob != was:
                drift = DRIFT_OF_SOURCE if role_of(path, ()) == "source" else DRIFT_OF_OTHERS
                if max(size, then) > (1 + drift) * min(size, then) or not was:
                    older[path] = blob, size
            keys[path] = f"{older[path][0]}:{_language(path)}"
    return dict(sorted(keys.items()))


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
            text = text if role_of(path, ()) == "source" else text[:READ_OF_OTHERS]
            builder.add(key, text, providers.outline(path, text))
    gc.enable()
    return builder.segment()
