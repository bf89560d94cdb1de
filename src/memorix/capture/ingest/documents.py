"""Documents into claims. A changed one is read again, and what it no longer says is retired."""

import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memorix.capture.ingest import genres
from memorix.capture.ingest.genres import Genre, genre_of
from memorix.capture.ingest.keeping import Ingest, Keeper
from memorix.capture.ingest.statements import Statement
from memorix.codegraph.anchors import Anchor, bind
from memorix.codegraph.files import ADAPTER_PREFIX, Skipped, as_source, read_bytes, skip_reason
from memorix.codegraph.snapshot import is_content_id
from memorix.core.clock import timestamp
from memorix.core.limits import LARGEST_DOCUMENT
from memorix.core.operations import stop_if_cancelled
from memorix.core.redaction import redact
from memorix.core.text import conflict_line
from memorix.knowledge import ingested
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.sources import versioned_source
from memorix.knowledge.documents.checking import DocumentChecker
from memorix.knowledge.documents.instructions import CLAUDE_FILES, imported, is_outside, real_name
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.repo.git import git

MOST_STATEMENTS = 300  # of one document; past that, only those that are claims already
_READER = 3  # raise it when a document would give other statements: it is then read again
_OFTEN_IGNORED = ("AGENTS.md", "AGENTS.override.md", "GEMINI.md", *CLAUDE_FILES)


class DocumentFile(NamedTuple):
    """A document to read."""

    locator: str  # its path in the project, its absolute path, or `claude-memory:NAME`
    file: Path
    genre: Genre
    asked: bool = False  # named in this ingest
    # A path outside the project may have come from anyone's export, so unless it is named, it adds nothing.
    known_only: bool = False


class _Versions:
    """Of one document: those whose statements stand, and those that other worktrees still have."""

    def __init__(self, ingest: Ingest, locator: str, own: str | None) -> None:
        self._records = ingest.ledger.records(ingested.TYPE, locator)
        self.latest = self._records[-1] if self._records else {}
        listed = others if isinstance(others := self.latest.get("others"), list) else []
        self.standing = {one for one in (self.latest.get("hash"), *listed) if isinstance(one, str)}
        self.others = sorted(one for one in self.standing - {own} if digest(locator, one) in ingest.elsewhere)
        self.are_read = self.standing == {own, *self.others} - {None}
        self.are_read &= not self.standing or self.latest.get("reader") == _READER

    def marks(self, *hashes: str | None) -> dict[str, str]:
        return ingested.marks(*(one for one in self._records if one.get("hash") and one["hash"] in hashes))


def project_documents(ingest: Ingest, workspace: Workspace | None) -> Iterator[DocumentFile]:
    """Those that are read without being named, those that were named before, and those that are gone."""
    checkout, root = ingest.checkout, ingest.checkout.root
    listed = [path for path in (*checkout.files, *checkout.skipped) if genre_of(path)]
    found: dict[str, Genre] = dict.fromkeys(
        (*_OFTEN_IGNORED, *imported(root, (*CLAUDE_FILES, "GEMINI.md"))), "instructions"
    )
    found = {path: genre for path, genre in found.items() if path.lower().endswith((".md", ".txt", ".rst"))}
    found |= {
        path: genre_of(path) or "named"
        for path in listed
        if skip_reason(path) not in ("vendored", "generated")
    }
    documents = {real_name(root, path): genre for path, genre in found.items() if (root / path).is_file()}
    for locator, record in ingest.before.items():
        if record.get("document") and not is_outside(locator) and ".." not in locator.split("/"):
            documents.setdefault(locator, genre_of(locator) or "named")
    for path, genre in sorted(documents.items()):
        if not is_ours(path, workspace):
            yield DocumentFile(path, root / path, genre)
    for locator, record in ingest.before.items():
        file = Path(locator)
        # Without its folder, it is on another machine or a drive that isn't there.
        if record.get("document") and file.is_absolute() and os.path.isdir(file.parent):  # noqa: PTH112
            yield DocumentFile(locator, file, genre_of(locator) or "named", known_only=True)


def is_ours(path: str, workspace: Workspace | None) -> bool:
    """The wiki and the workflow adapters say what the claims say already."""
    in_wiki = workspace is not None and (workspace.project_root / path).is_relative_to(workspace.root)
    return in_wiki or ADAPTER_PREFIX in path


def ingest_documents(ingest: Ingest, documents: Iterable[DocumentFile]) -> None:
    checker = DocumentChecker(ingest.checkout)
    own: set[str] = set()
    # Those that are gone come first, so that a renamed one takes over its own claims.
    for document in sorted(documents, key=lambda document: document.file.exists()):
        before = ingest.before.get(document.locator, {})
        if before.get("removed") and not document.asked:
            continue
        if not document.file.exists() and ingest.checkout.hidden_by(document.locator):
            continue  # not checked out, which says nothing to the other worktrees that share its claims
        try:
            text = text_of(document, ingest.checkout.root) if document.file.exists() else None
        except Skipped as why:
            ingest.warnings.append(f"{document.locator} was not read ({why}).")
            continue
        if line := _unmerged_line(ingest, document, text or ""):
            ingest.warnings.append(
                f"{document.locator} was not read: line {line} starts an unfinished merge. Finish it first."
            )
            continue
        blob = ingest.checkout.files.get(document.locator, "")
        hash_ = None if text is None else blob if blob and is_content_id(blob) else digest(redact(text))
        versions = _Versions(ingest, document.locator, hash_)
        if document.known_only and hash_ and hash_ not in versions.standing:
            hash_ = digest("known only", hash_)  # so that it is still read in full once it is named
            versions = _Versions(ingest, document.locator, hash_)
        if versions.are_read:
            ingest.read["unchanged"] += text is not None
        else:
            statements = [] if text is None else _statements(ingest, checker, document, text)
            ingest.write(partial(_keep, ingest=ingest, document=document, hash_=hash_, statements=statements))
            ingest.read["documents"] += 1
            versions = _Versions(ingest, document.locator, hash_)
        ingest.holding.held.update([digest(document.locator, hash_)] if hash_ else [])
        ingest.holding.borrowed.update(versions.marks(*versions.others).values())
        own.update(versions.marks(hash_).values())
    ingest.holding.borrowed.difference_update(own)


def _unmerged_line(ingest: Ingest, document: DocumentFile, text: str) -> int | None:
    """Markers in a code block are an example, unless git says that the file is in conflict."""
    if not (line := conflict_line(text)):
        return None
    is_in_git = ingest.checkout.has_git and not is_outside(document.locator)
    if is_in_git and git(ingest.checkout.root, "ls-files", "--unmerged", "--", document.locator):
        return line
    return markdown_files.unmerged_line(text)


def text_of(document: DocumentFile, root: Path) -> str:
    """Raises `Skipped`. A link in the project may not lead out of it."""
    within = document.file.resolve().parent if is_outside(document.locator) else root
    return as_source(read_bytes(within, str(document.file), LARGEST_DOCUMENT)).decode()


def _statements(
    ingest: Ingest, checker: DocumentChecker, document: DocumentFile, text: str
) -> list[Statement]:
    statements, scope = genres.read(document.locator, text, document.genre)
    most = 0 if document.known_only else MOST_STATEMENTS
    kept = [one for at, one in enumerate(statements) if at < most or one.mark in ingest.marks]
    if len(kept) < len(statements) and document.known_only:
        ingest.warnings.append(f"{document.locator} has new statements. Name it again to add them.")
    elif len(kept) < len(statements):
        ingest.warnings.append(
            f"{document.locator} has {len(statements)} statements, and the first {MOST_STATEMENTS} were kept."
            " Split it to keep them all."
        )
    if not kept:
        return []
    findings = checker.check("-" if is_outside(document.locator) else document.locator, text)
    bound = []
    for statement in kept:
        stop_if_cancelled()
        anchors, doubt = bind(ingest.checkout, statement.text, scope).anchors, statement.doubt
        for finding in (one for one in findings if one["reference"] in statement.text):
            if document.genre not in ("instructions", "memory"):
                doubt = doubt or finding["message"]
            elif finding["kind"] != "command":  # an agent reads it anyway, so it must be warned
                path, _, symbol = finding["reference"].removesuffix("()").partition("::")
                anchors.append(Anchor(path, symbol or None, found=True))
        bound.append(
            statement._replace(
                anchors=tuple({anchor.spec: anchor for anchor in anchors}.values()), doubt=doubt
            )
        )
    return bound


def _keep(
    keeper: Keeper, ingest: Ingest, document: DocumentFile, hash_: str | None, statements: list[Statement]
) -> None:
    versions = _Versions(ingest, document.locator, hash_)
    if versions.are_read:  # another process has just done it
        return
    said = {statement.mark for statement in statements} | versions.marks(*versions.others).keys()
    why = f"{document.locator} no longer says it." if hash_ else f"{document.locator} is gone."
    held = versions.marks(*versions.standing) | ingested.marks(versions.latest)
    for id_ in {id_ for mark, id_ in held.items() if mark not in said} - {held.get(mark) for mark in said}:
        keeper.withdraw(id_, document.locator, why)
    cited = versioned_source("document", document.locator, hash_ or "")
    is_note = document.genre == "memory" and statements and document.file.exists()
    written = timestamp(datetime.fromtimestamp(document.file.stat().st_mtime, UTC)) if is_note else None
    marks = {statement.mark: keeper.keep(statement, cited, written) for statement in statements}
    others = {"others": versions.others} if versions.others else {}
    keeper.note(document.locator, document=True, hash=hash_, reader=_READER, marks=marks, **others)
