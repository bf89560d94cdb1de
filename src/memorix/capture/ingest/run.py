"""One ingest, for the command and for the background job alike."""

from collections.abc import Sequence

from memorix.capture.ingest.commits import ingest_history
from memorix.capture.ingest.documents import Paper, ingest_documents, project_papers
from memorix.capture.ingest.keeping import Batch
from memorix.capture.ingest.page import propose_page
from memorix.knowledge.workspace.folder import Workspace
from memorix.repo.git import GitError


def ingest_project(batch: Batch, workspace: Workspace | None, named: Sequence[Paper] = ()) -> str | None:
    """Reads the documents and the history. Returns the id of the page patch, if one awaits review."""
    papers = {paper.locator: paper for paper in (*project_papers(batch, workspace), *named)}
    ingest_documents(batch, list(papers.values()))
    try:
        ingest_history(batch)
    except GitError as error:
        batch.warnings.append(f"Not all of the history was read. {error}")
    batch.memory.holdings.note(batch.checkout.root, batch.holding)
    # They may be old, but they have had no chance to be used yet.
    batch.memory.usage.note(batch.stored)
    return propose_page(batch.memory, batch.checkout, workspace) if workspace else None
