"""Git history into claims, each anchored to the symbols that its commit changed. Bounded, newest first."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from memorix.capture.ingest.commit_messages import lesson_of
from memorix.capture.ingest.keeping import Ingest, Keeper
from memorix.capture.ingest.statements import Statement
from memorix.codegraph.anchors import Anchor, judge
from memorix.codegraph.anchors.reader import CheckoutReader, checkout_reader, content_key
from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.anchors.thinning import thinned
from memorix.codegraph.anchors.values import marks_of
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.files import skip_reason
from memorix.codegraph.outline import Symbol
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
            if anchors and _is_outdated(checkout, anchors):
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


def _anchors_of(checkout: Checkout, commit: str, edits: Sequence[Edit], files_do: bool) -> list[Anchor]:
    """Nothing for a change of layout or comments. With `files_do`, a removal is tied to its file."""
    contents = read_objects(checkout.root, [blob for edit in edits for blob in (edit.old, edit.new)])
    edited: list[tuple[int, Edit, Version, Version, bytes, str]] = []
    files = []
    with checkout_reader(checkout) as reader:
        sources = [reader.readable(content, edits[at // 2].path) for at, content in enumerate(contents)]
        for edit, before, after in zip(edits, sources[::2], sources[1::2], strict=True):
            if after is None:
                continue
            old, new = (one.version for one in thinned(reader, edit.path, [before or b"", after]))
            edited += [(size, edit, old, new, after, name) for name, size in _edited(old, new)]
            is_opaque = not new.places and b"".join(after.split()) != b"".join((before or b"").split())
            files += [(edit, after)] * (
                files_do and (is_opaque or bool(old.places.keys() - new.places.keys()))
            )
    if len(edited) > _MOST_CHANGED:
        return []
    changed = (
        _anchor(
            reader,
            commit,
            edit,
            new if new.text(name).encode() in after else version_of(edit.path, after),
            name,
        )
        for _, edit, old, new, after, name in sorted(edited, key=lambda one: -one[0])
        if name not in old.places or old.shape(name) != new.shape(name)
    )
    whole = (_file_anchor(commit, edit, version_of(edit.path, after)) for edit, after in files)
    return list(islice(changed, _MOST_ANCHORS)) or list(islice(whole, _MOST_ANCHORS))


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
            if differs or (differs is None and judge(checkout, [anchor])[0].state in _LOST):
                return True
    return False


def _differs(reader: CheckoutReader, anchor: Anchor) -> bool | None:
    """From what is committed in its file. None if it has to be looked for."""
    is_edited = anchor.path in reader.changed
    source = reader.stored(f"HEAD:{anchor.path}") if is_edited else reader.source(anchor.path)
    if source is None or not anchor.symbol:
        return None if source is None else False
    today = [] if is_edited else [one for one in reader.symbols(anchor.path) if one.name == anchor.symbol]
    if today and _texts(source, today) == reader.once(("as committed", anchor.blob, anchor.symbol), list):
        return False
    now = thinned(reader, anchor.path, [source], keep=anchor.symbol)[0].version
    if anchor.symbol not in now.places or now.scheme != anchor.scheme:
        return None
    return now.shape(anchor.symbol, anchor.shallow) != anchor.shape


def _texts(source: bytes, symbols: Sequence[Symbol]) -> list[bytes]:
    return [source[one.start : one.end] for one in symbols]


def _edited(old: Version, new: Version) -> Iterator[tuple[str, int]]:
    """The innermost symbols whose text differs, each with how many of its lines do."""
    differing = {name for name in new.places if new.text(name) != old.text(name)}
    removed = old.places.keys() - new.places.keys()
    outer = {name[:at] for name in differing | removed for at, char in enumerate(name) if char == "."}
    for name in sorted(differing - outer):
        lines = set(new.text(name).split("\n")) ^ set(old.text(name).split("\n"))
        # What was mended says more about the fault than a helper that came with the fix.
        yield name, len(lines) if name in old.places else 0


def _anchor(reader: CheckoutReader, commit: str, edit: Edit, version: Version, name: str) -> Anchor:
    first, whole = version.symbols(name)[0], version.text(name)
    shallow = first.kind == "class" and not version.is_lite and version.size(name) > _BIG_CLASS
    text = redact(whole[: 4 * _TEXT])[:_TEXT]
    reader.once(("as committed", edit.new, name), lambda: _texts(version.source, version.symbols(name)))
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
