"""What a reader is not given of the workspace's files, because it could do harm and is not approved."""

from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.trust import could_do_harm
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.markdown_files import by_file
from memorix.knowledge.workspace.pages import markup
from memorix.knowledge.workspace.pages.page import Page, read_page
from memorix.knowledge.workspace.review import approvals
from memorix.knowledge.workspace.review.approvals import HeldFile
from memorix.knowledge.workspace.workflows.workflow import FOLDER


def held_page(workspace: Workspace, page: Page, memory: Memory) -> HeldFile | None:
    """A claim's words are approved with the claim, so they alone don't hold back a page that states them."""
    if not approvals.origin(workspace, page.name, page.text):
        return None
    if not page.name.startswith(f"{FOLDER}/"):
        rest = "\n".join(_without_claims(line, memory) for line in page.text.split("\n"))
        if not approvals.risks(page.name, rest):
            return None
    return approvals.held(workspace, page.name, page.text)


def held_files(workspace: Workspace, memory: Memory) -> dict[str, HeldFile]:
    """Workflows and pages alike, by name, the rejected ones too."""

    def is_risky(name: str) -> bool:
        return bool(approvals.risks(name, read_page(workspace, name).text))

    names = workspace.files("" if workspace.versioned else FOLDER)
    risky = by_file(workspace, "pages-risky-1", names, is_risky, bool)
    pages = (read_page(workspace, name) for name in risky if risky[name])
    return {page.name: file for page in pages if (file := held_page(workspace, page, memory))}


def stand_in(line: str, memory: Memory) -> str | None:
    """What is shown for a line that states a shared claim which this user has not approved."""
    for id_ in markup.cited(line):
        if (claim := memory.look_up(id_)) and claim.shared and _is_withheld(claim, line):
            words = f"The words of claim {markup.code(id_)} are left out: it is not approved here."
            return markup.marked(f"- {words} [claim {id_}]", markup.WITHDRAWN)
    return None


def _is_withheld(claim: Claim, line: str) -> bool:
    stands = claim.review == "approved" and claim.retired in (None, "archived")
    return not stands and (claim.review == "needs-review" or could_do_harm(approvals.plain(line)))


def _without_claims(line: str, memory: Memory) -> str:
    if not (ids := markup.cited(line)) or not could_do_harm(plain := approvals.plain(line)):
        return line
    for id_ in ids:
        if (claim := memory.look_up(id_)) and claim.shared and could_do_harm(claim.text):
            plain = plain.replace(approvals.plain(markup.escaped(claim.text)), "")
    return plain
