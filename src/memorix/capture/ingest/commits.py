"""Git history into claims, each anchored to the symbols that its commit changed. Bounded, newest first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from memorix.capture.ingest.commit_messages import lesson_of
from memorix.capture.ingest.keeping import Ingest, Keeper
from memorix.capture.ingest.statements import Statement
from memorix.codegraph.anchors import Anchor, judge
from memorix.codegraph.anchors.reader import CheckoutReader, checkout_reader, content_key
from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.anchors.thinning import Thin, thin_today, thinned
from memorix.codegraph.anchors.values import marks_of
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.files import skip_reason
from memorix.codegraph.roles import role_of
from memorix.core.ids import GIT_ID
from memorix.core.operations import stop_if_cancelled
from memorix.core.redaction import redact
from memorix.knowledge import ingested
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.recorder import batches
from memorix.knowledge.claims.sources import versioned_source
from memorix.knowledge.ingested import HISTORY
from memorix.repo.git import GitError, read_objects
from memorix.repo.history import Edit, Message, edits_of, messages_since

MOST_COMMITS = 2000  # whose messages one ingest reads
MOST_PARSED = 300  # of those, whose code it reads
_MOST_TIPS = 200
_PER_WRITE = 50
_MOST_FILES = 4  # a wider commit is about no place in particular
_MOST_CHANGED = 10
_MOST_ANCHORS = 3
_TEXT = 400  # git has the rest
_BIG_CLASS = 4000  # bytes
_LOST = ("changed", "gone", "elsewhere")


class _Lesson(NamedTuple):
    commit: str
    at: str
    statement: Statement


def ingest_history(ingest: Ingest) -> None:
    head = ingest.checkout.snapshot.revision
    before = ingest.before.get(HISTORY, {})
    if not head or before.get("removed"):
        return
    heads = (str(record.get("head")) for record in ingest.ledger.records(ingested.TYPE, HISTORY))
    tips = list(filter(GIT_ID.fullmatch, heads))
    messages = messages_since(ingest.checkout.root, head, [*tips[:1], *tips[-_MOST_TIPS:]], MOST_COMMITS)
    lessons = list(_lessons(ingest, messages))
    ingest.read["commits"] += len(messages)
    # Oldest first, as claims are. The head is noted last, so an ingest that was stopped is taken up again.
    parts = list(batches(reversed(lessons), _PER_WRITE)) or [[]]
    is_resumed = ingested.latest(ingest.ledger, HISTORY).get("removed")
    for part in parts if messages or is_resumed else ():
        ingest.write(partial(_keep, lessons=part, head=head if part is parts[-1] else None))
    _archive_outdated(ingest)


def _lessons(ingest: Ingest, messages: Sequence[Message]) -> Iterator[_Lesson]:
    checkout, parsed, said = ingest.checkout, 0, set()
    now = ingest.memory.clock()
    worded = [(one.commit, one.at(now), found) for one in messages if (found := lesson_of(one.text))]
    for part in batches(worded, MOST_PARSED):
        edits = edits_of(checkout.root, [id_ for id_, *_ in part])
        for id_, at, statement in part:
            own = _worth_reading(checkout, edits.get(id_, []))
            if not own or statement.mark in said:
                continue
            if (parsed := parsed + 1) > MOST_PARSED:
                return
            stop_if_cancelled()
            try:
                anchors = _anchors_of(checkout, id_, own, files_do=statement.kind != "fix")
            except GitError:  # a partial clone lacks the old files, and nothing is ever fetched
                ingest.counts["unreadable"] += 1
                continue
            if anchors is None or _is_outdated(checkout, anchors):
                ingest.counts["outdated"] += 1
            elif anchors:
                said.add(statement.mark)
                yield _Lesson(id_, at, statement._replace(anchors=tuple(anchors)))


def _keep(keeper: Keeper, lessons: Sequence[_Lesson], head: str | None) -> None:
    marks = {
        statement.mark: keeper.keep(statement, versioned_source("commit", commit, commit), at)
        for commit, at, statement in lessons
    }
    keeper.note(HISTORY, marks=marks, head=head)


def _archive_outdated(ingest: Ingest) -> None:
    """Archives the commits' claims whose code later commits changed, and brings back those that hold again.

    Nobody asked for these claims, so nobody should have to clear them out of `check`.
    """
    ids = dict.fromkeys(ingested.marks(*ingest.ledger.records(ingested.TYPE, HISTORY)).values())
    claims = [claim for id_ in ids if (claim := ingest.memory.get(id_)) and claim.derived == "commit"]
    due: list[Claim] = []
    for claim in sorted(claims, key=lambda claim: [anchor.path for anchor in claim.anchors]):
        stop_if_cancelled()
        if claim.retired in (None, "archived") and not claim.shared and claim.review != "rejected":
            if not _is_outdated(ingest.checkout, claim.anchors):
                ingest.holding.held.add(claim.id)
            elif claim.id in ingest.elsewhere:
                ingest.holding.borrowed.add(claim.id)
                continue
            due += [claim] if (claim.id in ingest.holding.held) == bool(claim.retired) else []
    if due:
        ingest.write(partial(_archive_or_restore, ingest=ingest, due=due))


def _archive_or_restore(keeper: Keeper, ingest: Ingest, due: Sequence[Claim]) -> None:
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
        ingest.counts["restored" if claim.retired else "archived"] += 1


def _worth_reading(checkout: Checkout, edits: Sequence[Edit]) -> list[Edit]:
    """The edits to the product's code, or else to its configuration. None if there are too many."""
    for role in ("source", "config"):
        own = [e for e in edits if role_of(e.path, checkout.files) == role and not skip_reason(e.path)]
        own = [edit for edit in own if role == "source" or not edit.path.startswith(".")]  # CI and editors
        if own:
            return own if len(own) <= _MOST_FILES else []
    return []


def _anchors_of(
    checkout: Checkout, commit: str, edits: Sequence[Edit], files_do: bool
) -> list[Anchor] | None:
    """Nothing for a change of layout or comments, and None if that code has plainly changed again.

    With `files_do`, a removal is tied to its file.
    """
    contents = read_objects(checkout.root, [blob for edit in edits for blob in (edit.old, edit.new)])
    edited: list[tuple[int, Edit, Thin, Thin, str]] = []
    files = []
    with checkout_reader(checkout) as reader:
        for edit, *sides in zip(edits, contents[::2], contents[1::2], strict=True):
            is_todays = edit.new == reader.files.get(edit.path)
            after = reader.source(edit.path) if is_todays else reader.readable(sides[1], edit.path)
            if after is None:
                continue
            old = thinned(reader, edit.path, before := reader.readable(sides[0], edit.path) or b"")
            new = old.edited(after)
            edited += [(size, edit, old, new, name) for name, size in _edited(old, new)]
            is_opaque = not new.symbols and b"".join(after.split()) != b"".join(before.split())
            files += [(edit, after)] * (files_do and (is_opaque or not old.named.keys() <= new.named.keys()))
    if len(edited) > _MOST_CHANGED:
        return []
    reshaped = (
        (edit, new, name)
        for _, edit, old, new, name in sorted(edited, key=lambda one: -one[0])
        if name not in old.named or new.is_unlike(old, name, _is_shallow(new, name))
    )
    changed = list(islice(reshaped, _MOST_ANCHORS))
    if any(_has_changed_again(reader, new, name) for _, new, name in changed):
        return None
    whole = (_file_anchor(commit, edit, version_of(edit.path, after)) for edit, after in files)
    return [_anchor(reader, commit, *one) for one in changed] or list(islice(whole, _MOST_ANCHORS))


def _has_changed_again(reader: CheckoutReader, then: Thin, name: str) -> bool:
    """In its own file. Many commits end here, before their code is hashed."""
    if then.path in reader.changed or then.path not in reader.files or not then.is_sound:
        return False
    today = thin_today(reader, then.path)
    return today.is_sound and name in today.named and then.is_unlike(today, name, _is_shallow(then, name))


def _is_shallow(thin: Thin, name: str) -> bool:
    is_big = sum(one.end - one.start for one in thin.named[name]) > _BIG_CLASS
    return is_big and thin.named[name][0].kind == "class" and not (thin.parsed and thin.parsed.is_lite)


def _file_anchor(commit: str, edit: Edit, version: Version) -> Anchor:
    place = {"kind": "file", "scheme": version.scheme, "commit": commit, "blob": edit.new}
    return Anchor.from_json({"path": edit.path, **place, "marks": marks_of(version)})


def _is_outdated(checkout: Checkout, anchors: Sequence[Anchor]) -> bool:
    """Whether later commits changed the code. An edit that is not committed may yet be undone."""
    with checkout_reader(checkout) as reader:
        for anchor in anchors:
            blob = checkout.files.get(anchor.path)
            if blob == anchor.blob:
                continue
            question = (
                "outdated",
                content_key(anchor),
                blob,
                reader.head if anchor.path in reader.changed else "",
            )
            differs = reader.cached(question, partial(_differs, reader, anchor))
            # Its whole text rules out most places that it could have moved to.
            whole = replace(anchor, text=_as_committed(reader, anchor) or anchor.text)
            if differs or (differs is None and judge(checkout, [whole])[0].state in _LOST):
                return True
    return False


def _differs(reader: CheckoutReader, anchor: Anchor) -> bool | None:
    """From what is committed in its file. None if it has to be looked for."""
    is_edited = anchor.path in reader.changed
    source = reader.stored(f"HEAD:{anchor.path}") if is_edited else reader.source(anchor.path)
    if source is None or not anchor.symbol:
        return None if source is None else False
    today = thin_today(reader, anchor.path)
    today = today.edited(source) if is_edited else today
    if anchor.symbol not in today.named:
        return None
    if today.text(anchor.symbol) == _as_committed(reader, anchor):
        return False
    now = today.holding(anchor.symbol, anchor.shallow)
    return now.shape(anchor.symbol, anchor.shallow) != anchor.shape if now.scheme == anchor.scheme else None


def _as_committed(reader: CheckoutReader, anchor: Anchor) -> str:
    """Empty unless this ingest has made the anchor."""
    return reader.once(("as committed", anchor.blob, anchor.symbol), str)


def _edited(old: Thin, new: Thin) -> Iterator[tuple[str, int]]:
    """The innermost symbols whose text differs, each with how many of its lines do."""
    differing = {
        name for name in (new.parsed.places if new.parsed else ()) if new.text(name) != old.text(name)
    }
    removed = old.named.keys() - new.named.keys()
    outer = {name[:at] for name in differing | removed for at, char in enumerate(name) if char == "."}
    for name in sorted(differing - outer):
        lines = set(new.text(name).split("\n")) ^ set(old.text(name).split("\n"))
        # What was mended says more about the fault than a helper that came with the fix.
        yield name, len(lines) if name in old.named else 0


def _anchor(reader: CheckoutReader, commit: str, edit: Edit, new: Thin, name: str) -> Anchor:
    version = new.holding(name, shallow := _is_shallow(new, name))
    whole = reader.once(("as committed", edit.new, name), partial(new.text, name)) or new.text(name)
    first, text = version.symbols(name)[0], redact(whole[: 4 * _TEXT])[:_TEXT]
    return Anchor(
        edit.path,
        name,
        kind=first.kind,
        shape=version.shape(name, shallow),
        scheme=version.scheme,
        commit=commit,
        blob=edit.new,
        line=first.line,
        text=text,
        partial=text != whole,
        rough=version.has_errors,
        shallow=shallow,
    )
