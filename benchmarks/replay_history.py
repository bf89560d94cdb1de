"""A repository's commits as the replay needs them: what each changed, and how much of that still stands.

What still stands is read from git's diffs and the files' text alone. No anchor or parser has a say in it.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.cases import git
from benchmarks.commit_cases import TRAILER

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/\*|\*)")
_LEAST_CHARACTERS = 12  # a shorter line, such as `return err`, could be anyone's


@dataclass
class Edit:
    """One file's part of a commit. A path is empty on the side where there is no file."""

    old: str = ""
    new: str = ""
    old_lines: list[int] = field(default_factory=list)  # removed, or the line above an insertion
    new_lines: list[int] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


@dataclass
class Commit:
    id: str
    parent: str
    time: datetime
    subject: str
    body: str
    edits: list[Edit]


def walk(source: Path, revision: str, count: int) -> list[Commit]:
    """The last `count` commits on the first-parent line, oldest first. A merge counts as one commit."""
    options = ("--first-parent", "--reverse", f"--max-count={count}", "--diff-merges=first-parent", "-M")
    log = ("-c", "core.quotePath=false", "log", "-U0", "--no-color", "--no-ext-diff", "--no-prefix")
    text = git(source, *log, *options, "--format=%x00%x01%H %ct %P%n%B%x00%x02", revision, "--", check=False)
    commits = []
    for record in text.split("\0\1")[1:]:
        head, _, patch = record.partition("\0\2")
        ids, _, message = head.partition("\n")
        id_, seconds, *parents = ids.split()
        subject, _, body = TRAILER.sub("", message).strip().partition("\n")
        if parents:
            time = datetime.fromtimestamp(int(seconds), UTC)
            edits = [_edit(part) for part in patch.split("\ndiff --git ")[1:]]
            commits.append(Commit(id_, parents[0], time, subject, body.strip(), edits))
    return commits


def _edit(patch: str) -> Edit:
    edit, in_hunks = Edit(), False
    for line in patch.split("\n"):
        if hunk := _HUNK.match(line):
            in_hunks = True
            for lines, first, count in (
                (edit.old_lines, *hunk.group(1, 2)),
                (edit.new_lines, *hunk.group(3, 4)),
            ):
                lines += range(int(first), int(first) + max(1, int(count or 1)))
        elif in_hunks:
            if line.startswith(("+", "-")):
                (edit.added if line[0] == "+" else edit.removed).append(line[1:])
        elif header := re.match(r"(---|\+\+\+|rename from|rename to) (?!/dev/null)([^\t]+)", line):
            setattr(edit, "old" if header[1] in ("---", "rename from") else "new", header[2])
    return edit


def _essence(text: str) -> str:
    """What a formatter leaves alone."""
    return re.sub(r"""[\s"'`,;()]+""", "", text)


class Oracle:
    """A note tells what its commit did. It is stale once most of the lines that the commit wrote are gone."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._written: dict[str, list[tuple[str, str]]] = {}  # by note: a path as of now, and a line
        self._texts: dict[str, str] = {}

    def learn(self, note: str, edits: list[Edit]) -> None:
        lines = []
        for edit in edits:
            own = Counter(_essence(line) for line in edit.added if not _COMMENT.match(line))
            own -= Counter(map(_essence, edit.removed))
            lines += [(edit.new, line) for line in own if len(line) >= _LEAST_CHARACTERS]
        self._written[note] = lines

    def follow(self, commit: Commit) -> None:
        """Call it after each commit. A line that turns up in another file has moved, and still stands."""
        self._texts.clear()
        renamed = {edit.old: edit.new for edit in commit.edits if edit.old and edit.new}
        left = {(edit.old, _essence(line)) for edit in commit.edits for line in edit.removed}
        arrived = {_essence(line): edit.new for edit in commit.edits for line in edit.added}
        for lines in self._written.values():
            for at, (path, line) in enumerate(lines):
                now = renamed.get(path, path)
                if (path, line) in left and line in arrived and not self._holds(now, line):
                    now = arrived[line]
                lines[at] = now, line

    def standing(self, note: str) -> float | None:
        """The share of its lines that are still there. None if it wrote none to judge it by."""
        lines = self._written.get(note)
        return sum(self._holds(*line) for line in lines) / len(lines) if lines else None

    def _holds(self, path: str, line: str) -> bool:
        if path not in self._texts:
            file = self._root / path
            self._texts[path] = _essence(file.read_text("utf-8", "replace")) if file.is_file() else ""
        return line in self._texts[path]
