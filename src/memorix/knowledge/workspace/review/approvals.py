"""Holds back a workflow or page that came with the repository and could do harm, until this user approves.

A verdict is a file in the project's private folder, named by the hash of what it is on. It is kept out of
the ledger, because an import can add records to that.
"""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.files import remedy, write_whole
from memorix.core.text import decode, one_line
from memorix.knowledge.claims.harm import could_do_harm
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.folder import UnusableWorkspace, Workspace, versioned_workspace
from memorix.knowledge.workspace.pages.markup import marked, unescaped
from memorix.knowledge.workspace.review import authorship
from memorix.repo.git import GitError, read_objects

_log = logging.getLogger(__name__)

FROM_THE_REPOSITORY = "from the repository"
_FOLDER = "approvals"
_COMMENT = re.compile(r"<!--.{0,4000}?-->", re.S)


class Held(NamedTuple):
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
    for form in dict.fromkeys((name, text, _COMMENT.sub("", text), *_strings(_meta(text).meta))):
        lines = [line for line in map(plain, form.split("\n")) if line]
        risky = set(filter(could_do_harm, lines))
        wrapped = (" ".join(pair) for pair in pairwise(lines) if risky.isdisjoint(pair))
        found |= risky.union(filter(could_do_harm, wrapped))
    return found


def plain(line: str) -> str:
    """A line as `risks` gives it."""
    return one_line(unescaped(marked(line, None)))


def held(workspace: Workspace, name: str, text: str) -> Held | None:
    """None if it may be served: it is harmless, this user's own work, or approved as it now is."""
    if not origin(workspace, name, text) or not (passages := risks(name, text)):
        return None
    key = _key(name, text)
    verdict = _noted(workspace, key, "verdict")
    if verdict == "accepted" or (not verdict and _is_own(workspace, name, text, passages)):
        return None
    path = harmless(one_line(workspace.shown(name)), "A file of the workspace")
    return Held(f"t{key[:19]}", path, text, key, verdict == "rejected")


def decide(workspace: Workspace, file: Held, verdict: Literal["accepted", "rejected"]) -> None:
    path = _note(workspace, file.key, "verdict")
    try:
        write_whole(path, verdict.encode(), private=True)
    except OSError as error:
        raise MemorixError(f"Cannot write {path}: {error.strerror}. {remedy(error)}") from error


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
        if not all(authorship.is_traceable(root, path) for path in paths):
            return False
        is_own = not source or all(version.is_own for version in authorship.versions(root, [source]))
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
        for version in authorship.versions(root, folders)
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
    for config in read_objects(root, {version.blob for version in authorship.versions(root, [CONFIG_NAME])}):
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


def _meta(text: str) -> markdown.Document:
    try:
        return markdown.parse(text)
    except markdown.Malformed:
        return markdown.Document(text, {}, text)


def _strings(value: Any) -> Iterator[str]:
    """YAML can spell any word with escapes."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
