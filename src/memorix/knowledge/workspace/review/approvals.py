"""Holds back a workflow or page that came with the repository and could do harm, until this user approves.

A verdict is a file in the project's private folder, named by the hash of what it is on. It is kept out of
the ledger, because an import can add records to that.
"""

import hashlib
import logging
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.files import remedy, write_whole
from memorix.core.text import decode, one_line, strings_in
from memorix.knowledge.claims.trust import could_do_harm
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import UnusableWorkspace, Workspace, versioned_workspace
from memorix.knowledge.workspace.pages.markup import marked, unescaped
from memorix.repo.git import GitError, fields, git, read_objects

_log = logging.getLogger(__name__)

FROM_THE_REPOSITORY = "from the repository"
_FOLDER = "approvals"
_COMMENT = re.compile(r"<!--.{0,4000}?-->", re.S)
# A first commit is not among these: it usually holds a template or an unpacked archive. What a rebase
# rewrote is, since the reflog still leads to the original.
_MADE_HERE = re.compile(r"commit(?: \(amend\))?: |[^:]*\((?:pick|reword|squash|fixup|continue)\): ")
_EVERY_REF = ("--exclude=refs/stash", "--all")
_RAW = ("--raw", "-z", "-c", "--root", "--no-abbrev", "--no-renames", "--no-follow", "--full-history")


class HeldFile(NamedTuple):
    """A file that is not served. Nothing here but `text` quotes what could do harm."""

    id: str
    path: str  # for people
    text: str
    key: str
    is_rejected: bool

    @property
    def why(self) -> str:
        state = "the user has rejected it" if self.is_rejected else "waits for the user's approval"
        return f"{self.path} comes {FROM_THE_REPOSITORY}, could do harm, and {state}."

    @property
    def remedy(self) -> str:
        return f"The user can read it with `memorix knowledge review show {self.id[:8]}`, and accept it."

    def refusal(self) -> MemorixError:
        return MemorixError(f"{self.why} {self.remedy}")


def origin(workspace: Workspace, name: str, text: str) -> str:
    """The file of the repository that this one is, or is a copy of. Empty if there is none."""
    return workspace.shown(name) if workspace.versioned else _imported_from(text)


def risks(name: str, text: str) -> set[str]:
    """The passages that could do harm, in each form in which a reader may get them."""
    found = set()
    # The frontmatter is read as parsed too, since YAML can spell any word with escapes.
    for form in dict.fromkeys((name, text, _COMMENT.sub("", text), *strings_in(_meta(text).meta))):
        lines = [line for line in map(plain, form.split("\n")) if line]
        risky = set(filter(could_do_harm, lines))
        wrapped = (" ".join(pair) for pair in pairwise(lines) if risky.isdisjoint(pair))
        found |= risky.union(filter(could_do_harm, wrapped))
    return found


def plain(line: str) -> str:
    """A line as `risks` gives it."""
    return one_line(unescaped(marked(line, None)))


def held(workspace: Workspace, name: str, text: str) -> HeldFile | None:
    """None if it may be served: it is harmless, this user's own work, or approved as it now is."""
    if not origin(workspace, name, text) or not (passages := risks(name, text)):
        return None
    key = _key(name, text)
    verdict = _noted(workspace, key, "verdict")
    if verdict == "accepted" or (not verdict and _is_own(workspace, name, text, passages)):
        return None
    path = harmless(one_line(workspace.shown(name)), "A file of the workspace")
    return HeldFile(f"t{key[:19]}", path, text, key, verdict == "rejected")


def decide(workspace: Workspace, file: HeldFile, verdict: Literal["accepted", "rejected"]) -> None:
    path = verdict_file(workspace, file)
    try:
        write_whole(path, verdict.encode(), private=True)
    except OSError as error:
        raise MemorixError(f"Cannot write {path}: {error.strerror}. {remedy(error)}") from error


def verdict_file(workspace: Workspace, file: HeldFile) -> Path:
    return _note(workspace, file.key, "verdict")


def harmless(words: str, instead: str) -> str:
    """For words of a file that are shown whether or not it is approved."""
    return instead if could_do_harm(plain(words)) else words


def _is_own(workspace: Workspace, name: str, text: str, passages: set[str]) -> bool:
    """The answer is kept: a squash merge or the reflog's expiry would make one's own work look foreign."""
    key = _key(name, text)
    if known := _noted(workspace, key, "author"):
        return known == "user"
    root, source = workspace.project_root, _imported_from(text)
    paths = [path for path in (workspace.versioned and workspace.shown(name), source) if path]
    try:
        if not all(is_traceable(root, path) for path in paths):
            return False
        is_own = not source or all(version.is_own for version in versions(root, [source]))
        is_own = is_own and not (workspace.versioned and _came_along(workspace, passages))
    except GitError as error:
        _log.warning("Cannot tell who wrote %s, so it needs approval: %s", workspace.shown(name), error)
        return False
    try:
        write_whole(_note(workspace, key, "author"), b"user" if is_own else b"repository", private=True)
    except OSError as error:
        _log.info("Who wrote %s will be looked up again: %s", workspace.shown(name), error)
    return is_own


def _came_along(workspace: Workspace, passages: set[str]) -> bool:
    """Whether one is in a file that someone else committed. Editing or moving that changes nothing."""
    root, folders = workspace.project_root, _folders(workspace)
    theirs = {
        (version.path, version.blob)
        for version in versions(root, folders)
        if not version.is_own and version.path.lower().endswith(".md")
    }
    for (path, _), content in zip(theirs, read_objects(root, [blob for _, blob in theirs]), strict=True):
        if content is None:  # a partial clone lacks it
            return True
        name = min((path.removeprefix(f"{folder}/") for folder in folders), key=len)
        text = decode(content)
        if passages & risks(name, text) and _noted(workspace, _key(name, text), "author") != "user":
            return True
    return False


def _folders(workspace: Workspace) -> list[str]:
    """Where the workspace is, and where it has been."""
    from memorix.knowledge.workspace.pages.creating import path_in_config

    root, folders = workspace.project_root, {workspace.shown()}
    for config in read_objects(root, {version.blob for version in versions(root, [CONFIG_NAME])}):
        if isinstance(path := path_in_config(decode(config or b"")), str):
            with suppress(UnusableWorkspace):
                folders.add(versioned_workspace(root, workspace.home, path).shown())
    return sorted(folders)


def _key(name: str, text: str) -> str:
    return hashlib.sha256(f"{name}\0{text}".encode("utf-8", "backslashreplace")).hexdigest()


def _note(workspace: Workspace, key: str, kind: str) -> Path:
    return workspace.home / _FOLDER / f"{key}.{kind}"


def _noted(workspace: Workspace, key: str, kind: str) -> str:
    try:
        return _note(workspace, key, kind).read_text("ascii", "replace")
    except OSError:
        return ""


def _imported_from(text: str) -> str:
    return one_line(_meta(text).string("importedFrom"))


def _meta(text: str) -> markdown_files.Document:
    try:
        return markdown_files.parse(text)
    except markdown_files.Malformed:
        return markdown_files.Document(text, {}, text)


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
