"""The Python API: the documented names, re-exported. Each function takes an open `Project` first."""

from memorix.capture.imports.transfer import export_ledger, import_file
from memorix.capture.ingest.ingesting import ingest
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.curation import forget
from memorix.knowledge.claims.search import check, search
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.sharing.outgoing import share
from memorix.knowledge.workspace.pages.operations import init_workspace, lint_wiki
from memorix.project import Project
from memorix.workset.context import context, index

__all__ = [
    "MemorixError",
    "Project",
    "check",
    "context",
    "export_ledger",
    "forget",
    "import_file",
    "index",
    "ingest",
    "init_workspace",
    "lint_wiki",
    "remember",
    "search",
    "share",
]
