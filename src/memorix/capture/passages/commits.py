"""Keeps the commit messages that explain something, each tied to the code that its commit wrote."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence, Set
from functools import partial
from typing import TYPE_CHECKING

from memorix.capture.ingest.commit_messages import explanation_in
from memorix.capture.passages.clients import Touched, edits_in
from memorix.capture.passages.places import Locator
from memorix.codegraph.anchors.reader import checkout_reader
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.core.operations import stop_if_cancelled
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.recorder import batches
from memorix.knowledge.passages.forgetting import is_forgotten
from memorix.knowledge.passages.passage import COMMITS, Passage, Sentence, passage_id
from memorix.knowledge.passages.settling import within_bound
from memorix.knowledge.passages.store import COMMITS_READ, LATEST_COMMIT
from memorix.repo.git import GitError
from memorix.repo.history import Message, diffs_of, edits_of, messages_since

if TYPE_CHECKING:
    from memorix.project import Project

MOST_COMMITS = 2000  # whose messages one ingest reads
_MOST_PARSED = 200  # the newest, whose old files are parsed where that is needed
_MOST_FILES = 12  # a wider commit is about no place in particular
_MOST_TIPS = 200
_PER_WRITE = 100
_log = logging.getLogger(__name__)


def keep_commits(project: Project, checkout: Checkout) -> int:
    """Returns how many are new."""
    store, head = project.passages, checkout.snapshot.revision
    with store.explained():
        tips = (store.note(COMMITS_READ) or "").split() if store.exists() else []
    if not head or not (messages := messages_since(checkout.root, head, tips, MOST_COMMITS)):
        return 0
    explained = [(message, said) for message in reversed(messages) if (said := explanation_in(message.text))]
    parsed = {message for message, _ in explained[-_MOST_PARSED:]}
    locator, added = Locator(checkout), 0
    for part in batches(explained, _PER_WRITE):
        stop_if_cancelled()
        passages = [*_passages(project, checkout, locator, part, parsed)]
        with store.writing():
            added += sum(len(store.put([passage])) for passage in passages)
            store.trim()
    with store.writing():  # last, so that an ingest that was stopped is taken up again
        store.set_note(COMMITS_READ, " ".join([*tips[:1], *tips[1:][-_MOST_TIPS:], head]))
        store.set_note(LATEST_COMMIT, max(store.note(LATEST_COMMIT) or "", messages[0].at(project.clock())))
    return added


def _passages(
    project: Project,
    checkout: Checkout,
    locator: Locator,
    explained: Sequence[tuple[Message, list[str]]],
    parsed: Set[Message],
) -> Iterator[Passage]:
    edits = edits_of(checkout.root, [message.commit for message, _ in explained])
    paths = {
        commit: _most_telling(checkout, [edit.path for edit in own])
        for commit, own in edits.items()
        if len(own) <= _MOST_FILES
    }
    try:
        diffs = diffs_of(checkout.root, [*paths], (path for own in paths.values() for path in own))
    except GitError as error:  # a partial clone lacks the old files, and nothing is ever fetched
        _log.info("Commits are tied to whole files: %s", error)
        diffs = {}
    for message, said in explained:
        # Known by its words, so that it stays forgotten after a rebase.
        source = COMMITS + passage_id(*said)
        own = paths.get(message.commit, [])
        if not own or is_forgotten(project, source):
            continue
        hunks = diffs.get(message.commit, {})
        touches = (
            touch
            for path in own
            for touch in (edits_in(path, hunks[path]) if path in hunks else [Touched(path, is_edit=True)])
        )
        yield Passage(
            passage_id(source, message.commit),
            source,
            turn=1,
            at=message.at(project.clock()),
            sentences=within_bound([Sentence("person", sentence) for sentence in said]),
            places=tuple(
                locator.edited(touches, partial(_source, checkout, message) if message in parsed else None)
            ),
            commit=message.commit,
            author=one_line(redact(message.author), 40),
        )


def _source(checkout: Checkout, message: Message, path: str) -> bytes | None:
    with checkout_reader(checkout) as reader:
        return reader.stored(f"{message.commit}:{path}")


def _most_telling(checkout: Checkout, paths: Sequence[str]) -> list[str]:
    """The product's code, or else whatever was changed but documents."""
    roles = {path: role_of(path, checkout.files) for path in paths}
    return [path for path in paths if roles[path] == "source"] or [
        path for path in paths if roles[path] != "doc"
    ]
