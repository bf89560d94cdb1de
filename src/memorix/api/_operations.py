"""Every operation, public or not. `memorix.api` loads this when it is first asked for one."""

from memorix.api.archiving import archive, archive_status
from memorix.api.backups import back_up, list_backups, restore_backup
from memorix.api.browsing import browse_claims, code_changes, list_conflicts
from memorix.api.checkpoints import list_checkpoints, save_checkpoint
from memorix.api.checks import diagnose
from memorix.api.claim_details import show
from memorix.api.claims import check, remember, search, served
from memorix.api.curation import confirm, dispute, forget, pin, remove_source, resolve, restore, revise
from memorix.api.documents import check_documents
from memorix.api.explanations import explain, served_worksets
from memorix.api.health import attention
from memorix.api.ingesting import ingest
from memorix.api.jobs import cancel_jobs, list_jobs, run_jobs
from memorix.api.ledgers import list_ledgers, merge_ledger
from memorix.api.listing import list_claims
from memorix.api.maps import knowledge_map
from memorix.api.origins import list_origins, remove_origin
from memorix.api.overviews import claim_timeline, repository_map
from memorix.api.pages import linked_page, wiki_contents
from memorix.api.project import Project
from memorix.api.review import accept, reflect, reject, review_item, review_queue
from memorix.api.runs import workflow_run, workflow_runs
from memorix.api.sharing import check_branch, share
from memorix.api.skills import promote
from memorix.api.transfer import export_ledger, import_file, import_text
from memorix.api.wiki import (
    compile_wiki,
    init_workspace,
    lint_wiki,
    list_pages,
    query_wiki,
    show_page,
    workspace_status,
)
from memorix.api.workflows import (
    workflow_apply,
    workflow_import,
    workflow_list,
    workflow_new,
    workflow_preview,
    workflow_select,
    workflow_show,
)
from memorix.api.worksets import context, index
from memorix.core.errors import MemorixError

__all__ = [
    "MemorixError",
    "Project",
    "accept",
    "archive",
    "archive_status",
    "attention",
    "back_up",
    "browse_claims",
    "cancel_jobs",
    "check",
    "check_branch",
    "check_documents",
    "claim_timeline",
    "code_changes",
    "compile_wiki",
    "confirm",
    "context",
    "diagnose",
    "dispute",
    "explain",
    "export_ledger",
    "forget",
    "import_file",
    "import_text",
    "index",
    "ingest",
    "init_workspace",
    "knowledge_map",
    "linked_page",
    "lint_wiki",
    "list_backups",
    "list_checkpoints",
    "list_claims",
    "list_conflicts",
    "list_jobs",
    "list_ledgers",
    "list_origins",
    "list_pages",
    "merge_ledger",
    "pin",
    "promote",
    "query_wiki",
    "reflect",
    "reject",
    "remember",
    "remove_origin",
    "remove_source",
    "repository_map",
    "resolve",
    "restore",
    "restore_backup",
    "review_item",
    "review_queue",
    "revise",
    "run_jobs",
    "save_checkpoint",
    "search",
    "served",
    "served_worksets",
    "share",
    "show",
    "show_page",
    "wiki_contents",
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
