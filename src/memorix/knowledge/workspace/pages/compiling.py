"""Works out what the wiki should say, then writes it, or proposes it where the workspace is versioned."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import NamedTuple, TypedDict

from memorix.codegraph.anchors.model import spec_of
from memorix.codegraph.checkout import Checkout
from memorix.core.redaction import redact
from memorix.core.text import counted
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import INDEX, MEMORY, Workspace
from memorix.knowledge.workspace.markdown_files import Document, Zones
from memorix.knowledge.workspace.pages import markup, rendering
from memorix.knowledge.workspace.pages.grouping import GENERAL, Grouping, Subject, group
from memorix.knowledge.workspace.pages.links import links_by_file
from memorix.knowledge.workspace.pages.merging import Heir, Mark, annotated, merged
from memorix.knowledge.workspace.pages.page import SOURCES_PAGE, Page, Pristine, cards, read_page, read_pages
from memorix.knowledge.workspace.pages.rendering import Renderer
from memorix.knowledge.workspace.pages.statements import Heirs, Statement, Statements
from memorix.knowledge.workspace.review import proposals
from memorix.knowledge.workspace.review.patches import make_patch

_MOST_EVIDENCE = 100
_MOST_TAGS = 8
_REJECTED = "This change was rejected in review."


class FileChange(NamedTuple):
    path: str  # relative to the workspace
    before: str | None
    after: str
    title: str
    reason: str
    signature: str  # the gist, without the time or the snapshot
    claims: tuple[str, ...]

    def propose(self, memory: Memory, by: str) -> str | None:
        return proposals.propose(
            memory,
            "page",
            self.path,
            title=self.title,
            reason=self.reason,
            signature=self.signature,
            claims=self.claims,
            patch=make_patch(self.path, self.before, self.after),
            by=by,
        )


class Compiled(TypedDict):
    workspace: str
    written: list[str]
    proposed: dict[str, str]  # path -> the id of its proposal
    skipped: dict[str, str]  # path -> why it was left as it is
    rejected: dict[str, str]  # path -> the id of the rejected proposal that keeps it as it is
    claims: int
    private: int  # the claims that a versioned workspace leaves out
    has_unshared_changes: bool  # to claims that it states


def plan(memory: Memory, checkout: Checkout, workspace: Workspace) -> list[FileChange]:
    """The changes that are due to the pages and MEMORY.md. It writes nothing."""
    statements = Statements(memory, checkout, shared_only=workspace.versioned)
    return due_changes(workspace, statements, read_pages(workspace))


def write_or_propose(memory: Memory, checkout: Checkout, workspace: Workspace, by: str) -> Compiled:
    statements = Statements(memory, checkout, shared_only=workspace.versioned)
    written: list[str] = []
    proposed: dict[str, str] = {}
    skipped: dict[str, str] = {}
    with workspace.locked():
        memory.expire()  # under the lock, so that a purge that has cleared the pages is not undone
        pages = read_pages(workspace)
        due = due_changes(workspace, statements, pages)
        if workspace.versioned:
            due += _index_change(workspace, pages)
        # In a private workspace, the jobs leave a change that is in review to the user.
        waiting = {one["key"] for one in proposals.pending(memory.ledger) if by == proposals.MAINTENANCE}
        asked = [change for change in due if workspace.versioned or change.path in waiting]
        proposed = {change.path: id_ for change in asked if (id_ := change.propose(memory, by))}
        if workspace.versioned:
            skipped = {change.path: _REJECTED for change in due if change.path not in proposed}
        else:
            written, skipped = _write_all(memory, workspace, [one for one in due if one.path not in proposed])
        _withdraw_all_but(memory, proposed, by)
        cards(workspace)  # so that the next Workset parses no page
        links_by_file(workspace)  # nor the next look for broken links
    overview = [read_page(workspace, name) for name in (INDEX, MEMORY) if workspace.file(name).exists()]
    skipped |= {page.name: str(page.fault) for page in (*pages, *overview) if page.fault}
    live = memory.live() if workspace.versioned else []
    every = (*memory.every(), *memory.every(live=False)) if workspace.versioned else ()
    return {
        "workspace": workspace.shown(),
        "written": [workspace.shown(name) for name in written],
        "proposed": {workspace.shown(name): id_ for name, id_ in proposed.items()},
        "skipped": {workspace.shown(name): why for name, why in skipped.items()},
        "rejected": {
            workspace.shown(name): id_
            for name in skipped
            if skipped[name] == _REJECTED and (id_ := proposals.last_rejected(memory.ledger, name))
        },
        "claims": len(statements.all),
        "private": sum(not claim.shared and claim.scope != "user" for claim in live),
        "has_unshared_changes": any(claim.unshared for claim in every),
    }


def _write_all(
    memory: Memory, workspace: Workspace, due: Sequence[FileChange]
) -> tuple[list[str], dict[str, str]]:
    """Returns the files that were written, the index last, and why each of the others was not."""
    written, skipped = [], {}
    workspace.sweep()
    for change in due:
        if proposals.was_rejected(memory.ledger, "page", change.path, change.signature):
            skipped[change.path] = _REJECTED
        elif _apply(workspace, change, memory.now()):
            written.append(change.path)
        else:
            skipped[change.path] = "It was edited meanwhile. Compile again."
    index = _index_change(workspace, read_pages(workspace))
    written += [INDEX for change in index if _apply(workspace, change, memory.now())]
    return written, skipped


def outdated_claims(statements: Statements, text: str) -> list[str]:
    """The claims that a generated zone tells as true, though they are disputed or withdrawn by now."""
    try:
        zones = markdown_files.zones(text)
    except markdown_files.Malformed:
        return []  # lint reports it
    return [
        id_
        for line in (zones.generated.split("\n") if zones else ())
        if not markup.is_marked(line)
        for id_ in markup.cited(line)
        if (doubt := statements.doubt(id_)) and doubt.mark in (markup.DISPUTED, markup.WITHDRAWN)
    ]


def after_accept(memory: Memory, workspace: Workspace, path: str, proposal_id: str, by: str) -> None:
    """Catalogues and logs a file that review has written. Doing it again changes nothing."""
    with workspace.locked():
        for change in _index_change(workspace, read_pages(workspace)):
            markdown_files.write(workspace.file(INDEX), change.after)
        proposals.withdraw(memory, INDEX, by)
        file = markup.link(markup.escaped(path), INDEX, path)
        workspace.log(memory.now(), f"Accepted a change to {file} ({markup.escaped(by)}).", proposal_id)


def due_changes(
    workspace: Workspace, statements: Statements, pages: Sequence[Page], known_due: Set[str] | None = None
) -> list[FileChange]:
    """With `known_due`, only the other changes' reasons are wanted, and not their text."""
    fit = _approved_or_stated(statements, pages)
    heirs = Heirs(statements.memory, fit)
    grouping = _grouped(fit, pages, heirs)
    ledger = statements.memory.ledger
    refused = {
        subject.name
        for subject in grouping.subjects
        if not subject.page and proposals.last_rejected(ledger, subject.name)
    }
    renderer = Renderer(workspace, statements, grouping, refused)
    if declined := [
        one.path
        for one in grouping.subjects
        if one.path
        and one.name in refused
        and proposals.was_rejected(ledger, "page", one.name, _signature(renderer.lines(one)))
    ]:
        grouping = _grouped(fit, pages, heirs, declined)
        renderer = Renderer(workspace, statements, grouping, refused)
    due = [
        change
        for one in grouping.subjects
        if one.name not in (known_due or ())
        and (change := _page_change(one, renderer, statements, heirs, grouping.homes, known_due is not None))
    ]
    overview = read_page(workspace, MEMORY)
    chosen = rendering.remembered(_approved_or_stated(statements, [overview]))
    if chosen or workspace.file(MEMORY).exists():
        kept = _annotated(overview, heirs, chosen)
        chosen += [statement for statement in kept if not statement.mark]
        lines = rendering.memory_lines(chosen)
        due += _overview_change(
            workspace, MEMORY, "Project memory", lines, statements.mark, chosen, heirs.name
        )
    return due


def _approved_or_stated(statements: Statements, pages: Sequence[Page]) -> list[Statement]:
    """What this user has yet to approve is not added, nor taken from where a teammate has put it."""
    if not statements.shared_only:
        return statements.all
    stated = {id_ for page in pages for line in page.text.split("\n") for id_ in markup.cited(line)}
    return [
        one
        for one in statements.all
        if markup.short(one.claim.id) in stated or not statements.awaits_approval(one)
    ]


def _grouped(
    statements: Sequence[Statement], pages: Sequence[Page], heirs: Heirs, declined: Sequence[str] = ()
) -> Grouping:
    """A statement that someone wrote under stays on that page too: files are accepted one at a time, so
    their lines could be lost on the way to another.
    """
    grouping = group(statements, pages, declined)
    for subject in grouping.subjects:
        if subject.page:
            subject.statements += _annotated(subject.page, heirs, subject.statements)
    return grouping


def _annotated(page: Page, heirs: Heirs, stated: Sequence[Statement]) -> list[Statement]:
    """The statements, beside those `stated`, that have someone's lines on this page."""
    zones = None if page.fault or isinstance(page, Pristine) else markdown_files.zones(page.document.body)
    there = {statement.claim.id for statement in stated}
    found = map(heirs.statement, annotated(zones, heirs.name) if zones else ())
    return [statement for statement in found if statement and statement.claim.id not in there]


def _page_change(
    subject: Subject,
    renderer: Renderer,
    statements: Statements,
    heirs: Heirs,
    homes: dict[str, Subject],
    for_its_reason: bool,
) -> FileChange | None:
    page, now = subject.page, statements.memory.now()
    claims = tuple(sorted(statement.claim.id for statement in subject.statements))
    # Lines that are on the page as they are had nothing to redact.
    if isinstance(page, Pristine) and (page.lines, *page.claims) == (
        digest(*renderer.lines(subject, None)),
        *claims,
    ):
        return None
    document = page.document if page else _new_page(subject, now)
    # Redaction is most of the work, and a line that is on the page already leaks nothing more.
    redacted = set(document.body.split("\n")) if for_its_reason else set()
    lines = renderer.lines(subject, redacted)
    body = (
        None if page and page.fault else _updated(document.body, lines, statements.mark, heirs.name, redacted)
    )
    if body is None:
        return None
    if body == document.body and tuple(document.strings("claimIds")) == claims:
        return None
    snapshot, signature = statements.checkout.snapshot, _signature(lines)
    keys = {
        "claimIds": claims,
        "evidenceRefs": _evidence(subject.statements),
        # A snapshot's id is a hash of the uncommitted files too.
        "snapshotId": (snapshot.revision or "") if statements.shared_only else snapshot.id,
        "sourceHash": signature,
        "updatedAt": now,
    }
    # If two branches each made the page, the merge has left these twice.
    doubled = {"generatedAt": document.string("generatedAt"), "tags": tuple(document.strings("tags"))}
    head = document.text.removesuffix(document.body)
    keys |= {key: value for key, value in doubled.items() if head.count(f"\n{key}:") > 1}
    after = head + body if for_its_reason else markdown_files.with_keys(head + body, keys)
    before = page.text if page else None
    held = page.claims if page and (subject.path or subject.about == GENERAL) else ()
    rehoused = {markup.short(id_) for id_ in held if homes.get(id_, subject) is not subject}
    reason = _reason(before, after, rehoused)
    return FileChange(subject.name, before, after, subject.title, reason, signature, claims)


def _signature(lines: Sequence[str]) -> str:
    """Links to other pages are left out: a rejected change must not come back because a neighbour changed."""
    return digest(*sorted(line for line in lines if markup.cited(line) or line.startswith("[^")))


def _new_page(subject: Subject, now: str) -> Document:
    tags = Counter(tag for statement in subject.statements for tag in set(statement.claim.tags))
    meta = {
        "id": subject.id,
        "title": subject.title,
        "kind": subject.kind,
        "about": subject.about,
        "status": "active",
        "reviewState": "approved",
        # A tag of one claim alone would outlive that claim's purge.
        "tags": tuple(sorted(tag for tag, count in tags.items() if count > 1))[:_MOST_TAGS],
        "generatedAt": now,
    }
    return markdown_files.parse(markdown_files.compose(meta, _empty(subject.title)))


def _empty(title: str) -> str:
    return markdown_files.joined(Zones(f"# {markup.escaped(title)}\n\n", "", ""))


def _updated(
    body: str, lines: Sequence[str], mark: Mark, heir: Heir, redacted: Set[str] = frozenset()
) -> str | None:
    """Lines are redacted before they are sealed, since storing a proposal would otherwise alter them."""
    if not (zones := markdown_files.zones(body)):
        return None
    wanted = [line if line in redacted else redact(line) for line in lines]
    return markdown_files.joined(merged(zones, wanted, mark, heir))


def _evidence(statements: Sequence[Statement]) -> tuple[str, ...]:
    code = {
        f"code:{spec_of(one.path, one.symbol)}"
        for statement in statements
        for one in statement.judgement.statuses
    }
    cited = {
        f"{item.kind}:{item.locator}"
        for statement in statements
        for item in statement.claim.evidence
        if item.kind not in ("observation", "passage")
    }
    return tuple(sorted(code | cited)[:_MOST_EVIDENCE])


def _index_change(workspace: Workspace, pages: Sequence[Page]) -> list[FileChange]:
    return _overview_change(
        workspace, INDEX, "Index", rendering.index_lines(workspace, pages), lambda _: None
    )


def _overview_change(
    workspace: Workspace,
    name: str,
    title: str,
    lines: list[str],
    mark: Mark,
    stated: Sequence[Statement] = (),
    heir: Heir = str,
) -> list[FileChange]:
    page = read_page(workspace, name) if workspace.file(name).exists() else None
    before = page.text if page else None
    text = _empty(title) if before is None else before
    after = None if page and page.fault else _updated(text, lines, mark, heir)
    if after is None or after == before:
        return []
    reason = _reason(before, after) if name == MEMORY else "The list of pages and workflows has changed"
    claims = tuple(sorted(statement.claim.id for statement in stated))
    return [FileChange(name, before, after, title, reason, digest(*lines), claims)]


def _reason(before: str | None, after: str, rehoused: Set[str] = frozenset()) -> str:
    old, new = (
        {id_: markup.is_marked(line) for line in text.split("\n") for id_ in markup.cited(line)}
        for text in (before or "", after)
    )
    if before is None:
        return f"New, with {counted(len(new), 'statement')}"
    counts = {
        "added": len(new.keys() - old.keys()),
        "removed": len(old.keys() - new.keys() - rehoused),
        "moved to another page": len((old.keys() - new.keys()) & rehoused),
        "now in doubt": sum(new[id_] > old[id_] for id_ in new.keys() & old.keys()),
        "current again": sum(new[id_] < old[id_] for id_ in new.keys() & old.keys()),
    }
    changes = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    return f"Statements: {changes}" if changes else "Evidence or links have changed"


def _apply(workspace: Workspace, change: FileChange, now: str) -> bool:
    path = workspace.file(change.path)
    if (markdown_files.read(path) if path.exists() else None) != change.before:
        return False
    # Logged first, under a key that a second try repeats, so a kill neither loses nor doubles the line.
    key = digest(change.path, change.before or "", change.signature)[:10]
    workspace.log(
        now, f"{markup.link(markup.escaped(change.title), INDEX, change.path)}. {change.reason}.", key
    )
    markdown_files.write(path, change.after)
    return True


def _withdraw_all_but(memory: Memory, proposed: dict[str, str], by: str) -> None:
    for proposal in proposals.pending(memory.ledger):
        is_ours = proposal["kind"] == "page" and proposal["key"] != SOURCES_PAGE
        if is_ours and proposal["id"] not in proposed.values():
            proposals.withdraw(memory, proposal["key"], by)
