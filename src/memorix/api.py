"""The Python API: the documented names, re-exported. Each function takes an open `Project` first."""

from memorix.capture.imports.transfer import export_ledger, import_file
from memorix.capture.ingest.ingesting import ingest
from memorix.core.errors import MemorixError
from memorix.jobs.control import cancel_jobs, list_jobs, run_jobs
from memorix.knowledge.claims.curation import forget
from memorix.knowledge.claims.search import check, list_claims, search
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.sharing.outgoing import share
from memorix.knowledge.workspace.pages.operations import (
    compile_wiki,
    init_workspace,
    lint_wiki,
    query_wiki,
    show_page,
    workspace_status,
)
from memorix.knowledge.workspace.review.operations import accept, reflect, reject, review_item, review_queue
from memorix.knowledge.workspace.workflows.operations import (
    workflow_apply,
    workflow_import,
    workflow_list,
    workflow_preview,
    workflow_show,
)
from memorix.knowledge.workspace.workflows.reporting import workflow_run, workflow_runs
from memorix.project import Project, index
from memorix.workset.context import context
from memorix.workset.workflow_operations import workflow_new, workflow_select

__all__ = [
    "MemorixError",
    "Project",
    "accept",
    "cancel_jobs",
    "check",
    "compile_wiki",
    "context",
    "export_ledger",
    "forget",
    "import_file",
    "index",
    "ingest",
    "init_workspace",
    "lint_wiki",
    "list_claims",
    "list_jobs",
    "query_wiki",
    "reflect",
    "reject",
    "remember",
    "review_item",
    "review_queue",
    "run_jobs",
    "search",
    "share",
    "show_page",
    "workflow_apply",
    "workflow_import",
    "workflow_list",
    "workflow_new",
    "workflow_preview",
    "workflow_run",
    "workflow_runs",
    "workflow_select",
    "workflow_show",
    "workspace_status",
]
