"""The page that an ingest proposes: which sources were read, and what came of each."""

from collections import defaultdict
from collections.abc import Sequence

from memorix.capture.ingest.keeping import BY
from memorix.codegraph.checkout import Checkout
from memorix.core.redaction import redact
from memorix.knowledge.claims.claim import Claim, digest
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.markdown_files import Zones
from memorix.knowledge.workspace.pages.markup import code, escaped, link
from memorix.knowledge.workspace.pages.merging import merged
from memorix.knowledge.workspace.pages.page import SOURCES_PAGE, read_page
from memorix.knowledge.workspace.review import proposals
from memorix.knowledge.workspace.review.patches import make_patch

_TITLE = "Sources"
_MOST_QUOTED = 12  # of one document
_MOST_COMMITS = 40
_WIDTH = 300


def propose_page(memory: Memory, checkout: Checkout, workspace: Workspace) -> str | None:
    """The id of the pending patch; None if the page is up to date, or this very change was rejected."""
    by_source: defaultdict[tuple[str, str], list[Claim]] = defaultdict(list)
    changed = set(checkout.changed) if checkout.has_git else set()
    for claim in memory.live():
        for item in claim.evidence:
            is_read = item.relation == "derives" and item.kind in ("commit", "document")
            # A page in git may quote only what is in git already.
            is_committed = item.locator in checkout.files and item.locator not in changed
            is_public = item.kind == "commit" or is_committed or not workspace.versioned
            if is_read and is_public and _holds(claim, memory, checkout):
                by_source[item.kind, item.locator].append(claim)
    page = read_page(workspace, SOURCES_PAGE) if workspace.file(SOURCES_PAGE).exists() else None
    if (page and (page.fault or page.about != "sources")) or not (page or by_source):
        return None
    meta = {"id": "page:sources", "title": _TITLE, "kind": "topic", "about": "sources", "status": "active"}
    blank = markdown_files.compose(meta, markdown_files.joined(Zones(f"# {_TITLE}\n\n", "", "")))
    document = page.document if page else markdown_files.parse(blank)
    if not (zones := markdown_files.zones(document.body)):
        return None
    lines = [redact(line) for line in _lines(by_source, checkout, workspace)]
    body = markdown_files.joined(merged(zones, lines, lambda _: None))
    if page and body == document.body:
        proposals.withdraw(memory, SOURCES_PAGE, BY)
        return None
    documents = sorted(locator for kind, locator in by_source if kind == "document")
    after = document.text.removesuffix(document.body) + body
    return proposals.propose(
        memory,
        "page",
        SOURCES_PAGE,
        patch=make_patch(SOURCES_PAGE, page.text if page else None, after),
        title=_TITLE,
        reason=f"What was ingested. Documents: {len(documents)}, commits: {len(by_source) - len(documents)}",
        signature=digest(*lines),
        evidence=[f"document:{locator}" for locator in documents[:_MOST_COMMITS]],
        by=BY,
    )


def _holds(claim: Claim, memory: Memory, checkout: Checkout) -> bool:
    return claim.status(memory.now()) == "active" and not Judge(lambda: checkout).judgement(claim).is_stale


def _lines(
    by_source: dict[tuple[str, str], list[Claim]], checkout: Checkout, workspace: Workspace
) -> list[str]:
    def linked(path: str) -> str:
        if path not in checkout.files:
            return code(path)
        if workspace.versioned:
            return link(code(path), workspace.shown(SOURCES_PAGE), path)
        return f"[{code(path)}]({(checkout.root / path).as_uri()})"

    blocks: list[Sequence[str]] = [
        ["What the project's documents and commits said when they were last ingested."]
    ]
    commits = []
    for (kind, locator), claims in sorted(by_source.items()):
        if kind == "commit":
            commits.append((claims[0].observed_at, locator, claims[0]))
            continue
        more = [f"- And {len(claims) - _MOST_QUOTED} more."] * (len(claims) > _MOST_QUOTED)
        quoted = [f"- {escaped(claim.text, _WIDTH)}" for claim in claims[:_MOST_QUOTED]]
        blocks += [[f"## {linked(locator)}"], quoted + more]
    rows = []
    for at, commit, claim in sorted(commits, key=lambda one: one[:2], reverse=True)[:_MOST_COMMITS]:
        files = ", ".join(map(linked, dict.fromkeys(anchor.path for anchor in claim.anchors)))
        rows.append(f"- {escaped(claim.text, _WIDTH)} (commit {commit[:10]}, {at[:10]}; {files})")
    if rows:
        blocks += [
            ["## Git history"],
            rows + [f"- And {len(commits) - len(rows)} older."] * (len(commits) > len(rows)),
        ]
    return [line for block in blocks for line in ("", *block)] + [""]
