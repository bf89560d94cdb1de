"""Answers `memorix_knowledge`: translates each of its actions, with its arguments, into one operation."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from memorix.capture.ingest.ingesting import ingest
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.jobs.control import cancel_jobs, list_jobs, run_jobs
from memorix.knowledge.claims.notes import Texts, validated
from memorix.knowledge.claims.search import search
from memorix.knowledge.claims.skills import promote
from memorix.knowledge.sharing.branches import check_branch
from memorix.knowledge.sharing.outgoing import share
from memorix.knowledge.workspace.pages.operations import (
    compile_wiki,
    init_workspace,
    lint_wiki,
    query_wiki,
    workspace_status,
)
from memorix.knowledge.workspace.review.operations import (
    accept,
    reflect,
    reject,
    require_open_to_agents,
    review_item,
    review_queue,
)
from memorix.knowledge.workspace.workflows.operations import (
    workflow_apply,
    workflow_import,
    workflow_list,
    workflow_preview,
    workflow_show,
)
from memorix.knowledge.workspace.workflows.reporting import workflow_run, workflow_runs
from memorix.project import Project
from memorix.surfaces.mcp.calls import Call
from memorix.surfaces.mcp.tools import KNOWLEDGE, KNOWLEDGE_ACTIONS
from memorix.surfaces.wording import pages, review, workflows
from memorix.surfaces.wording.capture import ingested
from memorix.surfaces.wording.claims import answer_text, search_text
from memorix.surfaces.wording.health import job_list, jobs_cancelled
from memorix.surfaces.wording.sharing import branch_text, sharing_text
from memorix.workset.workflow_operations import workflow_new, workflow_select

_READING = (
    *("status", "lint", "query", "claim_list", "check", "proposal_list", "proposal_show", "job_list"),
    *("workflow_list", "workflow_select", "workflow_show", "workflow_preview", "workflow_runs"),
)


class _Asked(BaseModel):
    """What an action doesn't use is ignored, since some models fill in every argument."""

    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)

    mode: Literal["local", "versioned"] | None = None
    path: str | None = None
    paths: Texts
    transcripts: bool = False
    query: str = ""
    base: str = ""
    kind: str | None = None
    limit: int = Field(0, ge=0)
    claim_id: str = ""
    claim_ids: Texts
    claim_review_state: str | None = None
    review_detail: str | None = None
    trigger: str | None = None
    instruction: str | None = None
    pending: bool = False
    dry_run: bool = False
    proposal_id: str = ""
    keep: str | None = None
    allow_manual_overwrite: bool = False
    workflow_id: str = ""
    agent: str | None = None
    task: str | None = None
    run_id: str | None = None
    phases: Texts
    passed: Texts
    failed: Texts
    dismissed: Texts
    junit: Texts
    gate: str | None = None
    outcome: str | None = None
    verification_verdict: str | None = None
    failure_reason: str | None = None
    starting_snapshot_id: str | None = None
    evidence_ids: Texts


def knowledge(call: Call) -> str:
    given = {to_camel(name) if "_" in name else name: value for name, value in call.arguments.items()}
    action = str(given.get("action", "")).strip().lower()
    if action not in KNOWLEDGE_ACTIONS:
        raise MemorixError(f"Give an `action`, one of: {', '.join(KNOWLEDGE_ACTIONS)}.")
    takes = f"`{action}` takes: {KNOWLEDGE_ACTIONS[action] or 'no arguments'}."
    if unknown := given.keys() - KNOWLEDGE.input_schema["properties"].keys():
        raise MemorixError(f"There is no argument {one_line(min(unknown), 40)!r}. {takes}")
    needed = [name for name in KNOWLEDGE_ACTIONS[action].partition("(")[0].split() if not name.endswith("?")]
    if missing := [name for name in needed if name not in given]:
        raise MemorixError(f"Give `{missing[0]}`. {takes}")
    asked = validated(_Asked, given)
    if asked.dry_run and action not in (*_READING, "share"):
        raise MemorixError(f"`{action}` has no dry run, so nothing was done. {takes}")
    if action in ("proposal_show", "proposal_apply", "proposal_reject"):
        require_open_to_agents(call.project, asked.proposal_id)
    project, by = call.project, call.by
    answers = (
        _on_knowledge(project, asked, by) | _on_review(project, asked, by) | _on_workflows(project, asked, by)
    )
    return answers[action]() + call.place


def _on_knowledge(project: Project, asked: _Asked, by: str) -> dict[str, Callable[[], str]]:
    claims = [*asked.claim_ids, *filter(None, [asked.claim_id])]
    return {
        "workspace_init": lambda: _init(project, asked),
        "status": lambda: pages.workspace_text(workspace_status(project)),
        "ingest": lambda: _ingest(project, asked),
        "compile": lambda: pages.compiled_text(compile_wiki(project, by=by)),
        "lint": lambda: pages.lint_text(lint_wiki(project)),
        "query": lambda: pages.matches_text(query_wiki(project, asked.query, asked.limit or 5)),
        "claim_list": lambda: search_text(
            search(project, limit=asked.limit or 20, review=asked.claim_review_state)
        ),
        "claim_promote": lambda: answer_text(
            promote(project, asked.claim_id, asked.trigger, asked.instruction, by=by)
        ),
        "share": lambda: sharing_text(share(project, claims, pending=asked.pending, dry_run=asked.dry_run)),
        "check": lambda: branch_text(check_branch(project, asked.base), asked.base),
        "job_list": lambda: job_list(list_jobs(project, asked.kind), project.root),
        "job_run": lambda: job_list(run_jobs(project, asked.kind), project.root),
        "job_cancel": lambda: jobs_cancelled(cancel_jobs(project, asked.kind)),
    }


def _on_review(project: Project, asked: _Asked, by: str) -> dict[str, Callable[[], str]]:
    id_, why, limit = asked.proposal_id, asked.review_detail, asked.limit or 20
    return {
        "claim_review": lambda: _review_claim(project, asked, by),
        "reflect": lambda: review.reflection_text(reflect(project, limit, by=by)),
        "proposal_list": lambda: review.queue_text(review_queue(project, asked.kind, limit)),
        "proposal_show": lambda: review.item_text(review_item(project, id_)),
        "proposal_apply": lambda: review.ruling_text(
            accept(project, id_, keep=asked.keep, force=asked.allow_manual_overwrite, reason=why, by=by)
        ),
        "proposal_reject": lambda: review.ruling_text(reject(project, id_, reason=why, by=by)),
    }


def _on_workflows(project: Project, asked: _Asked, by: str) -> dict[str, Callable[[], str]]:
    id_ = asked.workflow_id
    return {
        "workflow_new": lambda: workflows.starters_text(workflow_new(project, [id_] if id_ else [])),
        "workflow_import": lambda: workflows.import_text(workflow_import(project)),
        "workflow_list": lambda: workflows.workflows_text(workflow_list(project)),
        "workflow_select": lambda: workflows.selection_text(workflow_select(project, asked.task or "")),
        "workflow_show": lambda: workflows.workflow_text(workflow_show(project, id_)),
        "workflow_preview": lambda: workflows.preview_text(workflow_preview(project, id_, asked.agent)),
        "workflow_apply": lambda: workflows.applied_text(workflow_apply(project, id_, asked.agent)),
        "workflow_run": lambda: _run(project, asked, by),
        "workflow_runs": lambda: workflows.runs_text(workflow_runs(project, id_ or None, asked.limit or 10)),
    }


def _init(project: Project, asked: _Asked) -> str:
    if asked.mode and (asked.mode == "versioned") != bool(asked.path):
        raise MemorixError(
            "A versioned workspace needs a `path`, such as docs/knowledge, and a local one takes none."
        )
    return pages.initialised_text(init_workspace(project, asked.path))


def _ingest(project: Project, asked: _Asked) -> str:
    paths = [project.root / path for path in (*asked.paths, asked.path) if path]
    # An agent's client decides which files it may read, and a tool must not be the way round that.
    if outside := [path for path in paths if not Path(os.path.realpath(path)).is_relative_to(project.root)]:
        raise MemorixError(
            f"{one_line(str(outside[0]), 200)} is outside the project."
            " To read it, ask the user to run `memorix knowledge ingest PATH`."
        )
    done = ingest(project, paths, transcripts=asked.transcripts)
    return "\n".join([ingested(done), *done["warnings"]])


def _review_claim(project: Project, asked: _Asked, by: str) -> str:
    if asked.claim_review_state not in ("approved", "rejected"):
        raise MemorixError("`claim_review` sets `claimReviewState` to approved or rejected.")
    claim = project.memory.find(asked.claim_id)
    require_open_to_agents(project, claim.id)
    rule = accept if asked.claim_review_state == "approved" else reject
    return review.ruling_text(rule(project, claim.id, reason=asked.review_detail, by=by))


def _run(project: Project, asked: _Asked, by: str) -> str:
    run = workflow_run(
        project,
        asked.workflow_id,
        asked.task,
        run=asked.run_id,
        phases=asked.phases,
        passed=asked.passed,
        failed=asked.failed,
        dismissed=asked.dismissed,
        junit=asked.junit,
        gate=asked.gate,
        outcome=asked.outcome,
        verdict=asked.verification_verdict,
        failure_reason=asked.failure_reason,
        starting_snapshot=asked.starting_snapshot_id,
        evidence=asked.evidence_ids,
        by=by,
    )
    return workflows.recorded_run_text(run)
