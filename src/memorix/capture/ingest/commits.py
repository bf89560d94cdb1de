"""Git history into claims: the commits that no ingest has read yet, newest first and bounded."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from memorix.capture.imports.tally import batches
from memorix.capture.ingest import progress
from memorix.capture.ingest.changes import anchors_of, is_outdated, worth_reading
from memorix.capture.ingest.keeping import Batch, Keeper, source
from memorix.capture.ingest.messages import lesson_of
from memorix.capture.ingest.progress import HISTORY
from memorix.capture.ingest.statements import Statement
from memorix.core.clock import timestamp
from memorix.knowledge.claims.claim import Claim
from memorix.repo.git import GitError
from memorix.repo.history import edits_of, messages_since

MOST_COMMITS = 2000  # whose messages one ingest reads
MOST_PARSED = 300  # of those, whose code it reads
_MOST_TIPS = 200
_PER_WRITE = 50
_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class _Lesson(NamedTuple):
    commit: str
    at: str
    statement: Statement


def ingest_history(batch: Batch) -> None:
    head = batch.checkout.snapshot.revision
    before = batch.before.get(HISTORY, {})
    if not head or before.get("removed"):
        return
    heads = (str(record.get("head")) for record in batch.ledger.records(progress.TYPE, HISTORY))
    tips = list(filter(_ID.fullmatch, heads))
    messages = messages_since(batch.checkout.root, head, [*tips[:1], *tips[-_MOST_TIPS:]], MOST_COMMITS)
    lessons = list(_lessons(batch, messages))
    batch.read["commits"] += len(messages)
    # Oldest first, as claims are. The head is noted last, so an ingest that was stopped is taken up again.
    parts = list(batches(reversed(lessons), _PER_WRITE)) or [[]]
    is_resumed = progress.latest(batch.ledger, HISTORY).get("removed")
    for part in parts if messages or is_resumed else ():
        batch.write(partial(_keep, lessons=part, head=head if part is parts[-1] else None))
    _set_aside(batch)


def _lessons(batch: Batch, messages: Sequence[tuple[str, str, str]]) -> Iterator[_Lesson]:
    checkout, parsed, said = batch.checkout, 0, set()
    worded = [(id_, time, found) for id_, time, message in messages if (found := lesson_of(message))]
    for part in batches(worded, MOST_PARSED):
        edits = edits_of(checkout.root, [id_ for id_, *_ in part])
        for id_, time, statement in part:
            own = worth_reading(checkout, edits.get(id_, []))
            if not own or statement.mark in said:
                continue
            if (parsed := parsed + 1) > MOST_PARSED:
                return
            batch.go_on()
            try:
                anchors = anchors_of(checkout, id_, own, files_do=statement.kind != "fix")
            except GitError:  # a partial clone lacks the old files, and nothing is ever fetched
                batch.counts["unreadable"] += 1
                continue
            if anchors and is_outdated(checkout, anchors):
                batch.counts["outdated"] += 1
            elif anchors:
                said.add(statement.mark)
                # A commit's date is whatever its author's clock said.
                seconds = min(float(time) if time.isdecimal() else 0, batch.memory.clock().timestamp())
                at = timestamp(datetime.fromtimestamp(seconds, UTC))
                yield _Lesson(id_, at, statement._replace(anchors=tuple(anchors)))


def _keep(keeper: Keeper, lessons: Sequence[_Lesson], head: str | None) -> None:
    marks = {
        statement.mark: keeper.keep(statement, source("commit", commit, commit), at)
        for commit, at, statement in lessons
    }
    keeper.note(HISTORY, marks=marks, head=head)


def _set_aside(batch: Batch) -> None:
    """Archives the commits' claims whose code later commits changed, and brings back those that hold again.

    Nobody asked for these claims, so nobody should have to clear them out of `check`.
    """
    ids = dict.fromkeys(progress.marks(*batch.ledger.records(progress.TYPE, HISTORY)).values())
    claims = [claim for id_ in ids if (claim := batch.memory.get(id_)) and claim.derived == "commit"]
    due: list[Claim] = []
    for claim in sorted(claims, key=lambda claim: [anchor.path for anchor in claim.anchors]):
        batch.go_on()
        if claim.retired in (None, "archived") and not claim.shared and claim.review != "rejected":
            if not is_outdated(batch.checkout, claim.anchors):
                batch.holding.held.add(claim.id)
            elif claim.id in batch.elsewhere:
                batch.holding.borrowed.add(claim.id)
                continue
            due += [claim] if (claim.id in batch.holding.held) == bool(claim.retired) else []

    def change(keeper: Keeper) -> None:
        for was in due:
            claim = keeper.catalogue.by_id(was.id)
            if not claim or claim.retired != was.retired or not claim.derived:
                continue
            if not keeper.is_our_doing(claim, lambda event: event["kind"] != "amended"):
                continue  # someone restored or archived it themselves
            if claim.retired:
                keeper.recorder.restore(claim, "Its code is as the commit left it again.")
            else:
                keeper.recorder.event("archived", claim, reason="Later commits changed its code.")
            batch.counts["restored" if claim.retired else "archived"] += 1

    if due:
        batch.write(change)
