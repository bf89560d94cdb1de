"""Takes purged claims out of the workspace's generated zones."""

from collections.abc import Callable, Sequence

from memorix.codegraph.anchors.model import spec_of
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.purge.quotes import TELLING, Quotes
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.markdown import Malformed
from memorix.knowledge.workspace.pages import merging
from memorix.knowledge.workspace.pages.cards import CACHES
from memorix.knowledge.workspace.pages.markup import escaped, is_marked, short
from memorix.knowledge.workspace.pages.pages import Page, read_page


def erase(workspace: Workspace, claims: Sequence[Claim], quotes: Quotes | None = None) -> list[str]:
    """Removes each generated line that cites one of them, reworded or not. Returns the files that changed.

    So goes a line that has a secret of theirs, as a caution may, unless it states a claim that has it too.
    """
    ids = {short(id_) for claim in claims for id_ in claim.ids}
    holders = [short(id_) for id_ in quotes.holders()] if quotes else []

    def is_doomed(line: str) -> bool:
        if any(id_ in line for id_ in ids):
            return True
        if not quotes or any(id_ in line for id_ in holders):
            return False
        return quotes.has_secret(line) or (is_marked(line) and quotes.has_suspect(line))

    with workspace.locked():
        workspace.sweep(seconds=0)
        for cache in workspace.home.glob(CACHES):
            cache.unlink(missing_ok=True)
        pages = (read_page(workspace, name) for name in workspace.files())
        return [
            page.name
            for page in pages
            if any(map(is_doomed, page.text.splitlines()))
            and markdown.write(workspace.file(page.name), _without(page, is_doomed, claims))
        ]


def holding(workspace: Workspace, quotes: Quotes) -> list[str]:
    """The files in which their words still stand. Those are people's own, so they are only named."""
    texts = [" ".join(text.split()) for text in quotes.texts if len(text) >= TELLING]
    signs = [form[:200] for text in texts for form in (text, escaped(text))]
    held = {name: " ".join(read_page(workspace, name).text.split()) for name in workspace.files()}
    return [
        name for name, text in held.items() if quotes.has_secret(text) or any(map(text.__contains__, signs))
    ]


def _without(page: Page, is_doomed: Callable[[str], bool], claims: Sequence[Claim]) -> str:
    ids = {short(id_) for claim in claims for id_ in claim.ids}
    try:
        zones = markdown.zones(page.text)
    except Malformed:
        zones = None
    if zones is None:
        return page.text
    lines = zones.generated.split("\n")
    doomed = set(filter(is_doomed, lines))
    if not doomed and ids.isdisjoint(map(short, page.claims)):
        return page.text
    text = markdown.joined(merging.without(zones, is_doomed))
    if not page.claims:
        return text
    theirs = {f"{item.kind}:{item.locator}" for claim in claims for item in claim.evidence}
    theirs |= {f"code:{spec_of(anchor.path, anchor.symbol)}" for claim in claims for anchor in claim.anchors}
    keys = {
        "claimIds": tuple(id_ for id_ in page.claims if short(id_) not in ids),
        "evidenceRefs": tuple(ref for ref in page.document.strings("evidenceRefs") if ref not in theirs),
        "sourceHash": "",
    }
    return markdown.with_keys(text, keys)
