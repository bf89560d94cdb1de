"""Tells the versions of files that were committed in this clone from those that came with the repository.

A commit's author can be forged, so the reflog decides, which no fetch or clone brings along.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memorix.repo.git import fields, git

# A first commit is not among these: it usually holds a template or an unpacked archive. What a rebase
# rewrote is, since the reflog still leads to the original.
_MADE_HERE = re.compile(r"commit(?: \(amend\))?: |[^:]*\((?:pick|reword|squash|fixup|continue)\): ")
_EVERY_REF = ("--exclude=refs/stash", "--all")
_RAW = ("--raw", "-z", "-c", "--root", "--no-abbrev", "--no-renames", "--no-follow", "--full-history")


class Version(NamedTuple):
    path: str
    blob: str
    is_own: bool


def is_traceable(root: Path, path: str) -> bool:
    """Whether history holds this file as it is read: not through a link, a submodule or a filter."""
    file = root / path
    if not (root / ".git").exists() or Path(os.path.realpath(file)) != file or root not in file.parents:
        return False
    if any((folder / ".git").exists() for folder in file.parents if root in folder.parents):
        return False
    attributes = fields(git(root, "check-attr", "-z", "filter", "working-tree-encoding", "--", path))
    has_commit = git(root, "rev-parse", "-q", "--verify", "HEAD", ok=(0, 1))
    return bool(has_commit) and set(attributes[2::3]) == {"unspecified"}


def versions(root: Path, paths: Sequence[str]) -> list[Version]:
    """Of the files at or under these paths, on any branch and in any commit that the reflog remembers."""
    me = git(root, "var", "GIT_AUTHOR_IDENT", ok=(0, 128)).decode(errors="replace")
    entries = fields(git(root, "log", "-g", "-z", "--format=%H%x00%ae%x00%gs", *_EVERY_REF))
    own = {
        commit
        for commit, author, action in zip(entries[::3], entries[1::3], entries[2::3], strict=True)
        if f"<{author}>" in me and _MADE_HERE.match(action)
    }
    output = git(
        root,
        *("log", "--format=%H", *_RAW, *_EVERY_REF, "--stdin", "--"),
        *(f":(icase,literal){path}" for path in paths),
        feed="".join(f"{commit}\n" for commit in set(entries[::3])).encode(),
        env={"GIT_LITERAL_PATHSPECS": "0"},
    )
    found, commit, parts = [], "", iter(fields(output))
    for part in map(str.strip, parts):
        if not part.startswith(":"):
            commit = part or commit
            continue
        path, blob = next(parts), part.split()[-2]
        if blob.strip("0"):  # it was not deleted
            found.append(Version(path, blob, commit in own))
    return found
