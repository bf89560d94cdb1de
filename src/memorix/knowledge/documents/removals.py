"""What git can tell of a path or symbol that a document names and the worktree lacks."""

from __future__ import annotations

import logging
import posixpath
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from memorix.codegraph.anchors import Anchor, explain, judge
from memorix.codegraph.anchors.binding import bind_at
from memorix.codegraph.roles import role_of
from memorix.core.text import one_line
from memorix.repo.git import GitError, fields, git

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_GIT_SECONDS = 10
_MOST_HOLDERS = 20
_FOLDER_MARKS = 6
# Where a line may have stood before it came to its present file.
_EARLIER_HOMES = (
    *("AGENTS.md", "CLAUDE.md", "GEMINI.md", "CONTRIBUTING.md", "README.md", ".claude/CLAUDE.md"),
    *(".cursorrules", ".windsurfrules", ".cursor/rules", ".github/copilot-instructions.md"),
)


class Removals:
    """Its `of_` methods give a finding's message, or None if history doesn't show that we had the thing."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._head = checkout.snapshot.revision
        self._blames: dict[str, dict[int, str]] = {}
        self._tree = lru_cache(maxsize=32)(self._files_at)
        self._additions = lru_cache(maxsize=8)(self._added_lines)

    def written(self, document: str, line: int, words: str | None) -> list[str]:
        """The commits at which the words were presumably true: that of their line, and their first.

        A line that is reworded, or moved to another file, is seldom checked again.
        """
        if document not in self._blames:
            output = self._git("blame", "--porcelain", "-w", "--", document).decode(errors="replace")
            heads = re.findall(r"(?m)^(?!0{40})([0-9a-f]{40,64}) \d+ (\d+)", output)
            self._blames[document] = {int(number): commit for commit, number in heads}
        commits = [self._blames[document].get(line, self._head), words and self._first_said(document, words)]
        return list(dict.fromkeys(filter(None, commits)))

    def _first_said(self, document: str, words: str) -> str | None:
        whole = re.compile(rf"(?<![\w-]){re.escape(words)}(?![\w-])")
        saying = (
            commit for commit, added in self._additions(document) if words in added and whole.search(added)
        )
        return next(saying, None)

    def _added_lines(self, document: str) -> list[tuple[str, str]]:
        """Each commit, oldest first, with what it added to the document or its earlier homes."""
        folder = posixpath.dirname(document)
        if posixpath.isabs(folder) or not self._head:
            return []
        homes = {document, *_EARLIER_HOMES, *(posixpath.join(folder, name) for name in _EARLIER_HOMES)}
        options = ("--reverse", "--no-renames", "-U0", "--format=%x00%H")
        log = self._git("log", *options, "HEAD", "--", *sorted(homes))
        entries = log.decode(errors="replace").split("\0")[1:]
        return [
            (entry.partition("\n")[0], "\n".join(re.findall(r"(?m)^\+(?!\+\+ ).*", entry)))
            for entry in entries
        ]

    def text_at(self, commit: str, path: str) -> str:
        return self._git("cat-file", "blob", f"{commit}:{path}").decode(errors="replace")

    def is_ignored(self, path: str) -> bool:
        feed = f"./{path}\0./{path}/\0".encode("utf-8", "replace")
        return bool(self._git("check-ignore", "--no-index", "-z", "--stdin", feed=feed))

    def of_path(self, path: str, commit: str) -> str | None:
        """A file or folder that the project had at `commit`."""
        if path in self._tree(commit):
            return self._what_became_of(bind_at(self._checkout, commit, path), path)
        inside = [one.removeprefix(f"{path}/") for one in self._tree(commit) if one.startswith(f"{path}/")]
        marks = tuple(inside[:: max(1, len(inside) // _FOLDER_MARKS)])
        folder = Anchor(path, kind="folder", commit=commit, marks=marks)
        return self._what_became_of(folder, path) if marks else None

    def of_path_ever(self, path: str) -> str | None:
        if not self._head:
            return None
        parents = self._git("log", "-1", "--format=%P", "HEAD", "--", path).decode().split()
        return next(filter(None, (self.of_path(path, commit) for commit in (self._head, *parents[:1]))), None)

    def ending_in(self, ending: str, commit: str) -> str | None:
        """The one file or folder at `commit` whose path ended that way."""
        ends = ((path, f"/{path}/".find(f"/{ending}/")) for path in self._tree(commit))
        paths = {path[: at + len(ending)] for path, at in ends if at > 0}
        return paths.pop() if len(paths) == 1 else None

    def _files_at(self, commit: str) -> list[str]:
        return fields(self._git("ls-tree", "-r", "-z", "--name-only", commit))

    def of_symbol(self, name: str, commit: str, path: str | None = None) -> str | None:
        """A symbol that the project defined at `commit`, in `path` or in any source file or test."""
        if path:
            return self._what_became_of(bind_at(self._checkout, commit, path, name), f"{path}::{name}")
        found = fields(self._git("grep", "-lzwIF", "-e", name.rpartition(".")[2], commit))
        paths = [entry.partition(":")[2] for entry in found]
        for holder in [path for path in paths if role_of(path, ()) in ("source", "test")][:_MOST_HOLDERS]:
            if message := self._what_became_of(bind_at(self._checkout, commit, holder, name), name):
                return message
        return None

    def _what_became_of(self, anchor: Anchor | None, name: str) -> str | None:
        if anchor is None:
            return None
        (verdict,) = judge(self._checkout, [anchor])
        if verdict.now:
            return f"{name} is now {verdict.now}."
        if verdict.state not in ("gone", "elsewhere"):
            return None
        change = explain(self._checkout, verdict._replace(state="gone"))
        when = f' in {change.commit[:7]} "{one_line(change.subject or "", 60)}"' if change.commit else ""
        return f"{name} was deleted{when}."

    def _git(self, *args: str, feed: bytes | None = None) -> bytes:
        """Nothing where there is no history to ask."""
        if not self._checkout.has_git:
            return b""
        try:
            return git(self._checkout.root, *args, feed=feed, ok=(0, 1), timeout=_GIT_SECONDS)
        except GitError as error:
            logging.getLogger(__name__).info("Checking a document without history: %s", error)
            return b""
