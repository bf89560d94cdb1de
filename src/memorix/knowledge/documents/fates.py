"""What git can tell of a path or symbol that a document names and the worktree lacks."""

import logging
import re

from memorix.codegraph.anchors import Anchor, explain, judge
from memorix.codegraph.anchors.binding import bind_at
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.core.text import one_line
from memorix.repo.git import GitError, fields, git

_GIT_SECONDS = 10
_MOST_HOLDERS = 20
_FOLDER_MARKS = 6


class Fates:
    """Each answer is a sentence, or None if history doesn't show that the project had the thing."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._head = checkout.snapshot.revision
        self._blames: dict[str, dict[int, str]] = {}
        self._trees: dict[str, list[str]] = {}

    def written(self, document: str, line: int) -> str | None:
        """The commit at which a line was written, and so presumably true. HEAD for an uncommitted one."""
        if document not in self._blames:
            output = self._git("blame", "--porcelain", "-w", "--", document).decode(errors="replace")
            heads = re.findall(r"(?m)^(?!0{40})([0-9a-f]{40,64}) \d+ (\d+)", output)
            self._blames[document] = {int(number): commit for commit, number in heads}
        return self._blames[document].get(line, self._head)

    def is_ignored(self, path: str) -> bool:
        feed = f"./{path}\0./{path}/\0".encode("utf-8", "replace")
        return bool(self._git("check-ignore", "--no-index", "-z", "--stdin", feed=feed))

    def of_path(self, path: str, commit: str | None, ever: bool) -> str | None:
        """A path that the project had at `commit`, or with `ever` at any time."""
        entry = self._git("ls-tree", commit, "--", path) if commit else b""
        if commit and not entry and ever:
            parents = (
                self._git("log", "-1", "--no-follow", "--format=%P", "HEAD", "--", path).decode().split()
            )
            for commit in (self._head, *parents[:1]):
                if commit and (entry := self._git("ls-tree", commit, "--", path)):
                    break
        if not commit or not entry:
            return None
        if entry.split()[1] != b"tree":
            return self._told(bind_at(self._checkout, commit, path), path)
        inside = fields(self._git("ls-tree", "-r", "-z", "--name-only", f"{commit}:{path}"))
        marks = tuple(inside[:: max(1, len(inside) // _FOLDER_MARKS)])
        return self._told(Anchor(path, kind="folder", commit=commit, marks=marks), path)

    def of_ending(self, ending: str, commit: str | None) -> str | None:
        """The one source file or test at `commit` whose path ended that way."""
        if not commit or role_of(ending, ()) not in ("source", "test"):
            return None
        if commit not in self._trees:
            self._trees = {commit: fields(self._git("ls-tree", "-r", "-z", "--name-only", commit))}
        paths = [path for path in self._trees[commit] if path.endswith(f"/{ending}")]
        if len(paths) != 1 or role_of(paths[0], ()) not in ("source", "test"):
            return None
        return self._told(bind_at(self._checkout, commit, paths[0]), paths[0])

    def of_symbol(self, name: str, commit: str | None, path: str | None = None) -> str | None:
        """A symbol that the project defined at `commit`, in `path` or in any source file or test."""
        if not commit:
            return None
        if path:
            return self._told(bind_at(self._checkout, commit, path, name), f"{path}::{name}")
        found = fields(self._git("grep", "-lzwIF", "-e", name.rpartition(".")[2], commit))
        paths = [entry.partition(":")[2] for entry in found]
        for holder in [path for path in paths if role_of(path, ()) in ("source", "test")][:_MOST_HOLDERS]:
            if message := self._told(bind_at(self._checkout, commit, holder, name), name):
                return message
        return None

    def _told(self, anchor: Anchor | None, name: str) -> str | None:
        if anchor is None:
            return None
        (verdict,) = judge(self._checkout, [anchor])
        if verdict.now:
            return f"{name} is now {verdict.now}."
        if verdict.state not in ("gone", "elsewhere"):
            return None
        change = explain(self._checkout, verdict._replace(state="gone"), "")
        when = f' in {change.commit[:7]} "{one_line(change.subject or "", 60)}"' if change.commit else ""
        return f"{name} was deleted{when}."

    def _git(self, *args: str, feed: bytes | None = None) -> bytes:
        """Nothing where there is no history to ask."""
        if not self._checkout.has_git:
            return b""
        # check-ignore refuses to run with literal pathspecs.
        env = {"GIT_LITERAL_PATHSPECS": "0"} if args[0] == "check-ignore" else None
        try:
            return git(self._checkout.root, *args, feed=feed, ok=(0, 1), timeout=_GIT_SECONDS, env=env)
        except GitError as error:
            logging.getLogger(__name__).info("Checking a document without history: %s", error)
            return b""
