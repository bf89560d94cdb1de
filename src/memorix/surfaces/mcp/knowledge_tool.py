"""The grouped `memorix_knowledge` tool as clients see it, with the TypeScript Memorix's names."""

from mcp_types import Tool, ToolAnnotations

from memorix.surfaces.mcp.tools import PROJECT, TEXT, TEXTS, choice

# Each action with its arguments; `?` marks one that may be left out.
ACTIONS = {
    "workspace_init": "path? (a folder to keep in git)",
    "status": "",
    "ingest": "paths? (documents, beside git history and the usual ones) transcripts?",
    "compile": "",
    "lint": "",
    "query": "query limit?",
    "claim_list": "claimReviewState? limit?",
    "claim_review": "claimId claimReviewState reviewDetail?",
    "claim_promote": "claimId trigger? instruction? (to a mini-skill)",
    "share": "claimIds? pending? dryRun? (writes them into the repository)",
    "check": "base (shared claims that this branch made stale)",
    "reflect": "limit?",
    "proposal_list": "kind? limit?",
    "proposal_show": "proposalId",
    "proposal_apply": "proposalId keep? allowManualOverwrite? reviewDetail?",
    "proposal_reject": "proposalId reviewDetail?",
    "workflow_new": "workflowId? (release, bugfix, migration or review)",
    "workflow_import": "",
    "workflow_list": "",
    "workflow_select": "task",
    "workflow_show": "workflowId",
    "workflow_preview": "workflowId agent?",
    "workflow_apply": "workflowId agent?",
    "workflow_run": "workflowId task? runId? phases? passed? failed? dismissed? (gates) junit? (report files)"
    " gate? outcome? verificationVerdict? failureReason? startingSnapshotId? evidenceIds?",
    "workflow_runs": "workflowId? limit?",
    "job_list": "kind?",
    "job_run": "kind?",
    "job_cancel": "kind?",
}

KNOWLEDGE = Tool(
    name="memorix_knowledge",
    description="The project's wiki, review queue, workflows and shared claims. Actions, with arguments:\n"
    + "\n".join(f"{action}: {arguments}".removesuffix(": ") for action, arguments in ACTIONS.items()),
    input_schema={
        "type": "object",
        "properties": {
            "action": choice(*ACTIONS),
            "mode": choice("local", "versioned"),
            **dict.fromkeys(("path", "query", "base", "kind", "claimId", "proposalId", "keep"), TEXT),
            **dict.fromkeys(("reviewDetail", "trigger", "instruction", "workflowId", "agent", "task"), TEXT),
            **dict.fromkeys(("runId", "gate", "failureReason", "startingSnapshotId"), TEXT),
            **dict.fromkeys(("claimIds", "phases", "passed", "failed", "dismissed", "junit", "paths"), TEXTS),
            **{
                name: {"type": "boolean"}
                for name in ("allowManualOverwrite", "pending", "dryRun", "transcripts")
            },
            "claimReviewState": choice("approved", "rejected", "needs-review", "draft"),
            "outcome": choice("passed", "failed", "cancelled", "in-progress"),
            "verificationVerdict": choice("passed", "failed", "not-run"),
            "evidenceIds": TEXTS,
            "limit": {"type": "integer"},
            "project": PROJECT,
        },
        "required": ["action"],
    },
    annotations=ToolAnnotations(destructive_hint=True, open_world_hint=False),
)
