import json
import os
import re
import sys

import pytest
from mcp import Client, StdioServerParameters

from memorix.surfaces.mcp import build_server

pytestmark = pytest.mark.anyio

FILES = {
    "pyproject.toml": '[project]\nname = "app"\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get(timeout=30)\n",
    "tests/test_db.py": "from app.db import Pool\n\ndef test_acquire():\n    assert Pool().acquire()\n",
    ".windsurf/workflows/deploy.md": "---\ndescription: Deploy it\n---\n1. Build the image.\n2. Push it.\n",
}
CLAIM = "Pool.acquire gives up after 30 seconds, so callers must not hold a lock around it."
TASK = "Fix the bug: Pool.acquire hangs when the pool is exhausted"
THEIR_ACTIONS = (
    "workspace_init status claim_list claim_review compile lint proposal_apply workflow_import workflow_list"
    " workflow_select workflow_preview workflow_apply workflow_run"
)
THEIR_ARGUMENTS = (
    "mode path proposalId allowManualOverwrite claimId claimReviewState reviewDetail workflowId agent task"
    " outcome verificationVerdict failureReason startingSnapshotId evidenceIds"
)


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(f"memorix_{tool}", arguments)
    [block] = result.content
    assert result.is_error == fails, block.text
    return block.text


async def do(client, action, **arguments):
    return await call(client, "knowledge", action=action, **arguments)


def first_id(text):
    return re.search(r"\[(\w+)\]", text)[1]


@pytest.mark.parametrize("profile", [None, "micro", "lite", "team", "full"])
async def test_only_team_and_full_list_it_with_the_typescript_names(repo, profile):
    async with Client(build_server(repo.root, profile)) as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
    assert ("memorix_knowledge" in tools) == (profile in ("team", "full"))
    if schema := tools.get("memorix_knowledge"):
        assert set(THEIR_ACTIONS.split()) <= set(schema["properties"]["action"]["enum"])
        assert set(THEIR_ARGUMENTS.split()) <= schema["properties"].keys()
        assert all(isinstance(argument["type"], str) for argument in schema["properties"].values())


async def test_a_claim_is_reviewed_shared_compiled_and_checked_over_stdio(repo):
    serve = ["-m", "memorix", "serve", "--mode", "team"]
    server = StdioServerParameters(command=sys.executable, args=serve, cwd=repo.root, env=dict(os.environ))
    async with Client(server) as client:
        assert "versioned" in await do(client, "workspace_init", mode="versioned", path=str(repo.root / "kb"))
        id_ = first_id(await call(client, "store", text=CLAIM, kind="gotcha", review="draft"))
        await call(client, "store", text="Pool.acquire was written by Zebediah.")
        assert CLAIM[:40] in await do(client, "claim_list", claimReviewState="draft")
        assert "Approved" in await do(client, "claim_review", claimId=id_, claimReviewState="approved")
        assert "Would share" in await do(client, "share", claimIds=f'["{id_}"]', dryRun="true")
        assert "Commit the 2 new files in kb/events, and memorix.toml" in await do(
            client, "share", claimId=id_
        )

        proposals = re.findall(r"Proposed \[(\w+)\] (\S+)", await do(client, "compile"))
        page = next(proposal for proposal, path in proposals if path.startswith("pages/"))
        assert page in await do(client, "proposal_list", kind="page")
        assert "+++" in await do(client, "proposal_show", proposalId=page)
        assert "Wrote kb/pages/" in await do(client, "proposal_apply", proposalId=page)
        for other in {proposal for proposal, _ in proposals} - {page}:
            await do(client, "proposal_apply", proposalId=other)
        assert "0 errors" in await do(client, "lint")
        assert "Claims: 2 (1 shared" in await do(client, "status")
        assert "Pages\n" in await do(client, "query", query="pool lock", limit="3")

        assert "hold a lock" in await call(client, "project_context", id="page:app")

        repo.commit("Share")
        assert "Zebediah" not in repo.git("show")
        repo.replace("app/db.py", "30", "60")
        assert "app/db.py:2: " in await do(client, "check", base="main")


async def test_the_default_tools_open_the_page_and_the_workflow_that_a_workset_names(repo):
    async with Client(build_server(repo.root, "team")) as client:
        await do(client, "workspace_init", path="kb")
        await do(client, "workflow_new", workflowId="bugfix")
    repo.write({"kb/pages/pool.md": "---\nid: pool-notes\ntitle: An exhausted pool\n---\nLook for a leak.\n"})
    async with Client(build_server(repo.root)) as client:
        workset = json.loads(await call(client, "project_context", task=TASK, format="json"))
        [page], [workflow] = workset["pages"], workset["workflows"]
        # An agent that reads only the prompt must find there a name that opens it.
        [shown, *_] = [name for name in (page["id"], page["path"]) if name in workset["prompt"]]
        for name in (shown, page["id"]):
            assert "Look for a leak" in await call(client, "project_context", id=name)
        assert workflow["id"] in workset["prompt"]
        assert "pytest" in await call(client, "project_context", id=workflow["id"])
        assert "No page has" in await call(client, "project_context", id="page:none", fails=True)


async def test_a_workflow_is_made_opened_rendered_and_run(repo):
    async with Client(build_server(repo.root, "full")) as client:
        assert "private" in await do(client, "workspace_init", mode="local")
        assert "bugfix.md" in await do(client, "workflow_new", workflowId="bugfix")
        assert "deploy.md: created" in await do(client, "workflow_import")
        assert len((await do(client, "workflow_list")).splitlines()) == 2
        assert (await do(client, "workflow_select", task=TASK)).startswith("bugfix: ")

        [named] = json.loads(await call(client, "project_context", task=TASK, format="json"))["workflows"]
        opened = await call(client, "project_context", id=named["id"])
        assert opened == await do(client, "workflow_show", workflowId="bugfix")
        [gate, *_] = json.loads(await call(client, "project_context", id="bugfix", format="json"))["gates"]

        assert "would create" in await do(client, "workflow_preview", workflowId="bugfix", agent="codex")
        assert repo.git("status", "--porcelain") == ""
        await do(client, "workflow_apply", workflow_id="bugfix", agent="claude-code")
        assert (repo.root / ".claude/skills/memorix-workflow-bugfix/SKILL.md").is_file()

        told = {"outcome": "failed", "verificationVerdict": "failed", "failureReason": "It still hangs."}
        await do(client, "workflow_run", workflowId="bugfix", task=TASK, failed=gate, **told)
        assert "It still hangs" in await do(client, "workflow_runs", workflowId="bugfix")
        cautions = json.loads(await call(client, "project_context", task=TASK, format="json"))["cautions"]
        assert [caution["kind"] for caution in cautions] == ["failed_gate"]


async def test_conflicts_skills_reflection_and_jobs_are_reachable(repo):
    async with Client(build_server(repo.root, "team")) as client:
        await do(client, "workspace_init")
        id_ = first_id(await call(client, "store", text=CLAIM))
        await call(client, "store", text=CLAIM.replace("30", "60"))
        conflict = first_id(await do(client, "proposal_list", kind="conflict"))
        assert "stands" in await do(client, "proposal_apply", proposalId=conflict, keep=id_)
        assert "mini-skill" in await do(client, "claim_promote", claimId=id_, trigger="taking a lock")
        draft = first_id(await call(client, "store", text="Invoices are rendered nightly.", review="draft"))
        assert "is rejected" in await do(
            client, "proposal_reject", proposalId=draft, reviewDetail="They aren't."
        )
        assert "is rejected" in await do(client, "claim_review", claimId=id_, claimReviewState="rejected")
        assert "Proposed 0" in await do(client, "reflect")
        assert "queued" in await do(client, "job_list")
        assert "done" in await do(client, "job_run", kind="wiki-lint")
        assert "No such job" in await do(client, "job_cancel", kind="wiki-lint")


async def test_a_workflow_cannot_take_a_claims_id(repo):
    async with Client(build_server(repo.root, "team")) as client:
        await do(client, "workspace_init", path="kb")
        id_ = first_id(await call(client, "store", text=CLAIM))
        for name in (id_, id_[:2]):
            repo.write({f"kb/workflows/{name}.md": f"---\nid: {name}\ntitle: Other\n---\n## Begin\nGo.\n"})
        assert CLAIM in await call(client, "project_context", id=id_)
        assert "Other" in await call(client, "project_context", id=id_[:2])


async def test_a_bad_call_is_told_what_its_action_takes(repo):
    async with Client(build_server(repo.root, "team")) as client:
        for arguments, advice in (
            ({}, "one of: workspace_init"),
            ({"action": "workflow_run"}, "Give `workflowId`"),
            ({"action": "status", "depth": 2}, "no argument 'depth'. `status` takes: no arguments"),
            ({"action": "query", "query": "pool", "limit": "many"}, "Invalid limit"),
            ({"action": "workspace_init", "mode": "versioned"}, "needs a `path`"),
            ({"action": "workspace_init", "path": "../outside"}, "outside the project"),
            ({"action": "claim_review", "claimId": 1, "claimReviewState": "draft"}, "approved or rejected"),
            ({"action": "share", "pending": True}, "needs a workspace in git"),
        ):
            assert advice in await call(client, "knowledge", fails=True, **arguments)
    assert repo.git("status", "--porcelain") == ""


async def test_a_dry_run_never_writes(repo):
    async with Client(build_server(repo.root, "team")) as client:
        refusal = await do(client, "workspace_init", path="kb", dryRun=True, fails=True)
        assert "no dry run" in refusal and repo.git("status", "--porcelain") == ""
        await do(client, "status", dryRun=True)
