"""The project's code as the checkout has it, or as a commit had it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from memorix.codegraph.anchors import Anchor
from memorix.codegraph.anchors.binding import bare_anchor, taken_down, with_text
from memorix.codegraph.anchors.history import blobs_at
from memorix.codegraph.anchors.reader import GIT_SECONDS, CheckoutReader
from memorix.codegraph.anchors.shapes import version_of
from memorix.codegraph.anchors.thinning import thin_today
from memorix.codegraph.outline import Symbol
from memorix.codegraph.verdicts.steps import Step, steps_of
from memorix.core.operations import operation_scope
from memorix.repo.git import read_objects

_MOST_READ = 600  # files whose steps one operation keeps
_MOST_DIFFERING = 100  # files that are searched as they were; of more, only those that the index points to


class Tree:
    """With a `commit`, the index answers for the files that are the same today, and git for the others."""

    def __init__(self, reader: CheckoutReader, commit: str = "") -> None:
        self.reader, self.commit = reader, commit
        self._differing = (reader.differences(commit) or {}) if commit else {}
        self.steps = lru_cache(maxsize=16)(self._steps)

    def source(self, path: str) -> bytes | None:
        if path not in self._differing:
            return self.reader.source(path) if path in self.reader.files else None
        return self._earlier[path] if path in self._earlier else self.reader.stored(f"{self.commit}:{path}")

    def has(self, anchor: Anchor) -> bool:
        """Whether tracing the anchor here would go by the code that it was tied to."""
        if self.commit or anchor.kind == "folder":
            return True
        return self.reader.files.get(anchor.path) == anchor.blob or not anchor.blob

    def symbols(self, path: str) -> Sequence[Symbol]:
        if path not in self._differing:
            return self.reader.checkout.symbols(path)
        return version_of(path, self.source(path) or b"").outline.symbols

    def steps_in(self, path: str, symbol: str | None) -> list[Step]:
        return within(self.steps(path), self.symbols(path), symbol)

    def symbol_at(self, path: str, step: Step) -> str | None:
        """The innermost one that holds the step."""
        around = [one for one in self.symbols(path) if one.start < step.end and step.start < one.end]
        whole = [one for one in around if b"\n" not in (self.source(path) or b"")[step.start : one.start]]
        starting = [one for one in whole if one.start >= step.start]
        return (starting[0] if starting else whole[-1]).name if whole else None

    def holding(self, word: str, limit: int) -> list[str]:
        """Files that have the word."""
        today = self.reader.once(
            ("holding", word, limit), lambda: self.reader.checkout.containing([word], limit)
        )
        return self._with_earlier(today, word)

    def defining(self, name: str) -> list[tuple[str, Symbol]]:
        today = self.reader.once(("definitions", name), lambda: self.reader.defining(name))
        found = [pair for pair in today if pair[0] not in self._differing]
        for path in self._with_earlier((path for path, _ in today), name):
            if path in self._differing:
                found += [(path, one) for one in self.symbols(path) if f".{one.name}".endswith(f".{name}")]
        return found

    def anchor(self, path: str, symbol: str | None, steps: Sequence[Step]) -> Anchor | None:
        """To a symbol or, without one, to the outermost blocks that hold `steps`. None if unreadable."""
        anchor, source = bare_anchor(self.reader, path, "file"), self.source(path) or b""
        if self.commit:
            blob = blobs_at(self.reader, [self.commit], path)[0] if path in self._differing else anchor.blob
            anchor = replace(anchor, commit=self.commit, blob=blob or "", dirty=False)
        if symbol:
            is_todays = path not in self._differing and path in self.reader.files
            version = thin_today(self.reader, path).holding(symbol) if is_todays else version_of(path, source)
            return taken_down(anchor, version, symbol) if symbol in version.places else None
        heads = {step.outermost for step in steps}
        inside = sorted(
            (step for step in self.steps(path) if step.outermost in heads), key=lambda step: step.end
        )
        ends = {step.outermost: step.end for step in inside}
        blocks = (source[head.start : end].decode("utf-8", "replace") for head, end in ends.items())
        return with_text(anchor, "\n".join(blocks))

    def _steps(self, path: str) -> Sequence[Step]:
        with operation_scope() as scope:  # many claims lead to the same files, which a server is not to keep
            if steps_of not in scope.kept:
                scope.kept[steps_of] = lru_cache(_MOST_READ)(steps_of)
            steps: Sequence[Step] = scope.kept[steps_of](path, self.source(path) or b"")
        return steps

    def _with_earlier(self, paths: Iterable[str], word: str) -> list[str]:
        written = word.encode("utf-8", "replace")
        earlier = (path for path, source in self._earlier.items() if source and written in source)
        return list(dict.fromkeys((*paths, *earlier)))

    @cached_property
    def _earlier(self) -> dict[str, bytes | None]:
        paths = sorted(path for path, how in self._differing.items() if how != "A")
        if not paths or len(paths) > _MOST_DIFFERING:
            return {}
        names = [f"{self.commit}:{path}" for path in paths]
        contents = read_objects(self.reader.checkout.root, names, GIT_SECONDS)
        return dict(zip(paths, map(self.reader.readable, contents, paths), strict=True))


def within(steps: Sequence[Step], symbols: Iterable[Symbol], name: str | None) -> list[Step]:
    """The steps of a symbol, or all of them."""
    spans = [(one.start, one.end) for one in symbols if one.name == name]
    inside = (step for start, end in spans for step in steps if start < step.end and step.start < end)
    return list(dict.fromkeys(inside) if name else steps)
