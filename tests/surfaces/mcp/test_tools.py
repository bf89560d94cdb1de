import json
import os
import subprocess
import sys
import time

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp_types import Implementation

from memorix.surfaces.mcp import build_server
from tests.conftest import POOL

pytestmark = pytest.mark.anyio

FILES = {
    "pyproject.toml": '[project]\nname = "app"\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "app/db.py": POOL,
    "app/invoices.py": "def render_invoice(order):\n    return order.total\n",
    "tests/test_db.py": "from app.db import Pool\n\ndef test_acquire():\n    assert Pool().acquire()\n",
}
CLAIM = "Pool.acquire gives up after 30 seconds, so callers must not hold a lock around it."
TASK = "Pool.acquire hangs when the pool is exhausted"


def over_stdio(repo, *flags, **options):
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "memorix", "serve", *flags], cwd=repo.root, env=dict(os.environ)
    )
    return Client(command, **options)


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(f"memorix_{tool}", arguments)
    [block] = result.content
    assert (result.is_error, result.structured_content) == (fails, None), block.text
    return block.text


async def workset(client, task, **arguments):
    return json.loads(await call(client, "project_context", task=task, format="json", **arguments))


async def test_a_claim_outlives_the_server_and_follows_its_code(make_repo):
    repo = make_repo(FILES)
    async with over_stdio(repo, mode="legacy") as client:
        assert "app/db.py::Pool.acquire" in await call(client, "store", text=CLAIM)
    async with over_stdio(repo) as client:
        related = await workset(client, TASK)
        assert {"name": "Pool.acquire", "line": 2, "end_line": 3} in related["start"][0]["symbols"]
        assert [claim["text"] for claim in related["claims"]] == [CLAIM]
        assert "pytest tests/test_db.py" in related["verify"][0]["command"]
        assert (await workset(client, "Round the invoice total"))["claims"] == []

        repo.replace("app/db.py", "30", "60")
        edited = await workset(client, TASK)
        assert edited["claims"] == []
        assert "`30` became `60`" in edited["cautions"][0]["text"]

        repo.replace("app/db.py", "60", "30")
        assert await call(client, "project_context", task=TASK) == related["prompt"]
    assert repo.git("status", "--porcelain", "--ignored") == ""


async def test_an_agent_is_told_what_the_code_has_and_its_revision_stays_on_its_branch(make_repo):
    repo, words = make_repo(FILES), "Pool.acquire times out after 30 seconds."
    async with over_stdio(repo) as client:
        await call(client, "store", text=words)
        repo.git("checkout", "-qb", "slow")
        repo.replace("app/db.py", "30", "60")
        assert "`30` became `60`" in await call(client, "store", text=words)
        await call(client, "store", id="1", action="revise", text=words.replace("30", "60"))
        repo.commit("Wait longer")
        repo.git("checkout", "-q", "main")
        told = await workset(client, "Pool.acquire times out")
        assert ([claim["text"] for claim in told["claims"]], told["cautions"]) == ([words], [])


async def test_the_two_tools_are_flat_and_cheap(make_repo, exact_tokens, data_dir):
    async with Client(build_server(make_repo(FILES).root)) as client:
        tools = (await client.list_tools()).tools
        opening = client.instructions[:250]
    listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert [tool.name for tool in tools] == ["memorix_project_context", "memorix_store"]
    assert exact_tokens(listed) < 600
    assert not any(keyword in listed for keyword in ("anyOf", "oneOf", "$ref"))
    assert all(tool.name in opening for tool in tools)
    assert not data_dir.exists()


async def test_the_first_call_is_partial_and_a_worker_finishes_the_scan(make_repo, monkeypatch):
    monkeypatch.delenv("MEMORIX_WORKER")
    repo = make_repo({**FILES, **{f"app/page_{n}.py": f"def page_{n}(): pass\n" for n in range(250)}})
    async with Client(build_server(repo.root)) as client:
        first = await workset(client, TASK)
        assert first["start"][0]["path"] == "app/db.py"
        assert (first["snapshot"]["complete"], first["cautions"][0]["kind"]) == (False, "incomplete")
        deadline = time.monotonic() + 90
        while not (later := await workset(client, TASK))["snapshot"]["complete"]:
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert (later["start"][0]["path"], later["cautions"]) == ("app/db.py", [])


async def test_a_claim_is_opened_confirmed_revised_and_retired_by_its_id(make_repo):
    repo = make_repo(FILES)
    async with Client(build_server(repo.root)) as client:
        await call(client, "store", text=CLAIM, anchors='["app/db.py::Pool.acquire"]', kind="gotcha")
        [claim] = (await workset(client, TASK, budget="300"))["claims"]
        assert CLAIM in await call(client, "project_context", id=f"[{claim['id'][:4]}]")

        repo.replace("app/db.py", "self.idle.get", "self.free.get")
        assert (await workset(client, TASK))["claims"] == []
        await call(client, "store", id=claim["id"], action="confirm")
        assert (await workset(client, TASK))["claims"][0]["id"] == claim["id"]

        await call(
            client, "store", id=claim["id"], text="Pool.acquire takes connections from the free queue."
        )
        [revised] = (await workset(client, TASK))["claims"]
        assert "free queue" in revised["text"]
        await call(client, "store", id=revised["id"], action="retire")
        assert (await workset(client, TASK))["claims"] == []


async def test_a_conflict_is_served_until_it_is_resolved(make_repo):
    async with Client(build_server(make_repo(FILES).root)) as client:
        await call(client, "store", text="Pool.acquire times out after 30 seconds.")
        assert "conflicts with" in await call(
            client, "store", text="Pool.acquire times out after 60 seconds."
        )
        [conflict] = (await workset(client, TASK))["cautions"]
        assert (conflict["kind"], len(conflict["claims"])) == ("conflict", 2)
        await call(client, "store", id=conflict["claims"][0], action="resolve", reason="Read the code.")
        settled = await workset(client, TASK)
        assert ([claim["id"] for claim in settled["claims"]], settled["cautions"]) == (
            conflict["claims"][:1],
            [],
        )


async def test_an_agent_can_rule_that_both_hold_and_is_named_in_the_history(make_repo):
    named = Implementation(name="codex", version="1")
    async with Client(build_server(make_repo(FILES).root), client_info=named) as client:
        await call(client, "store", text="Pool.acquire times out after 30 seconds.", tags='["db", "pool"]')
        assert "both=true" in await call(client, "store", text="Pool.acquire times out after 60 seconds.")
        await call(client, "store", id=1, action="resolve", both="true", reason="One is for tests.")
        assert len((await workset(client, TASK))["claims"]) == 2
        shown = json.loads(await call(client, "project_context", id=1, format="json"))
    assert (shown["tags"], shown["history"][-1]["by"]) == (["db", "pool"], "agent:codex")


async def test_pipelined_writes_are_all_applied_around_a_bad_one(make_repo):
    repo = make_repo(FILES)
    async with Client(build_server(repo.root)) as client, anyio.create_task_group() as calls:
        for n in range(20):
            arguments = {"text": f'{{"fact": {n}}}', "subject": n, "kind": "rumour" if n == 7 else "fix"}
            calls.start_soon(client.call_tool, "memorix_store", arguments)
    stored = {json.loads(claim["text"])["fact"] for claim in repo.json("check")["claims"]}
    assert stored == set(range(20)) - {7}


async def test_a_profile_lists_the_typescript_arguments_and_a_bad_one_is_skipped(make_repo, monkeypatch):
    monkeypatch.setenv("MEMORIX_MODE", "lite")
    async with over_stdio(make_repo(FILES), "--mode", "huge") as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert {"text", "narrative", "topicKey"} <= tools["memorix_store"].input_schema["properties"].keys()


async def test_the_typescript_arguments_are_taken_in_any_profile(make_repo):
    theirs = {
        "entityName": "pool",
        "type": "problem-solution",
        "title": "The pool hung",
        "narrative": "A lock was held around it.",
        "facts": '["Seen twice"]',
        "filesModified": ["app/db.py", "app/deleted.py"],
        "topicKey": "pool/hang",
        "visibility": "project",
    }
    async with Client(build_server(make_repo(FILES).root)) as client:
        await call(client, "store", **theirs)
        progress = '{"feature": "The fix", "status": "in-progress"}'
        assert "in place of" in await call(client, "store", **theirs, progress=progress)
        [claim] = (await workset(client, "The pool hung on a lock", refresh="auto", agent="codex"))["claims"]
    assert claim["text"] == "The pool hung.\nA lock was held around it.\nSeen twice.\nThe fix is in progress."
    assert (claim["kind"], [item["anchor"] for item in claim["anchors"]]) == ("fix", ["app/db.py"])


async def test_the_tools_of_a_profile_work_by_number_and_keep_a_claims_caution(make_repo):
    repo = make_repo(FILES)
    decided = {
        "decision": "Keep the pool small",
        "rationale": "Memory is short.",
        "alternatives": ["No pool"],
    }
    async with Client(build_server(repo.root, "lite")) as client:
        await call(client, "store", text=CLAIM, type="gotcha")
        await call(client, "store_reasoning", entityName="pool", risks=["Waits"], **decided)
        assert CLAIM in await call(client, "context_pack", task=TASK, limit=5)
        repo.replace("app/db.py", "30", "60")
        reasoning = "#2 (reasoning) Keep the pool small. Memory is short. Risk: Waits"
        assert await call(client, "search_reasoning", query="pool") == reasoning
        assert (
            await call(client, "search", query="pool", type="gotcha") == f"#1 (gotcha, contradicted) {CLAIM}"
        )
        for unmet in ({"until": "2020-01-01"}, {"source": "git"}, {"status": "resolved"}, {"maxTokens": 3}):
            assert "No claim" in await call(client, "search", query="pool", **unmet)
        assert "Alternatives\n- No pool" in await call(client, "detail", typedRefs=["obs:2"])

        await call(client, "resolve", fails=True, ids=[1, 99])
        await call(client, "resolve", ids="[2]")
        assert "forgotten" in await call(client, "search", query="pool", status="resolved")
        assert await call(client, "retention") == "1 in use, 0 sinking, 0 archived."
        assert await call(client, "retention", action="stale") == "Due for the archive: 0."
        assert json.loads(await call(client, "codegraph_status"))["worktree"] == "dirty"


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("project_context", {}, "Give `task`"),
        ("project_context", {"task": TASK, "budget": "lots"}, "`budget`"),
        ("project_context", {"task": TASK, "budget": 0}, "positive number"),
        ("project_context", {"query": TASK}, "The arguments are task"),
        ("project_context", {"task": TASK, "project": "nowhere"}, "does not exist"),
        ("store", {"action": "confirm"}, "needs the claim's `id`"),
        ("store", {"text": CLAIM, "anchors": ["app/db.py::Pool.aquire"]}, "Pool.acquire"),
        ("search", {}, "The tools are"),
    ],
)
async def test_a_bad_call_is_told_how_to_fix_itself(make_repo, tool, arguments, advice):
    async with Client(build_server(make_repo(FILES).root)) as client:
        assert advice in await call(client, tool, fails=True, **arguments)


async def test_a_call_can_name_another_project(make_repo):
    here, there = make_repo({"README.md": "# Notes\n"}), make_repo(FILES, name="there")
    async with Client(build_server(here.root)) as client:
        assert str(there.root) in await call(client, "store", text=CLAIM, project=str(there.root))
        assert (await workset(client, TASK))["claims"] == []
        assert len((await workset(client, TASK, project=str(there.root)))["claims"]) == 1


def test_only_protocol_reaches_stdout_and_the_server_ends_with_its_client(make_repo):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    asking = {"name": "memorix_project_context", "arguments": {"task": TASK}}
    with subprocess.Popen(
        [sys.executable, "-m", "memorix", "serve"],
        cwd=make_repo(FILES).root,
        env={**os.environ, "MEMORIX_DEBUG": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": asking},
        ):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            if "id" in message:
                assert json.loads(server.stdout.readline())["id"] == message["id"]
        assert server.communicate(timeout=30)[0] == b""
    assert server.returncode == 0


async def test_a_passage_is_quoted_opened_and_retired_by_its_id(make_repo, home):
    repo = make_repo(FILES)
    rule = "When the pool is exhausted, Pool.acquire must wait at most 5 seconds."
    row = {"type": "user", "cwd": str(repo.root), "sessionId": "s1", "message": {"content": rule}}
    (transcript := home / "s1.jsonl").write_text(json.dumps(row))
    repo.memorix("knowledge", "ingest", str(transcript))
    async with over_stdio(repo) as client:
        (quote,) = json.loads(await call(client, "project_context", task=TASK, format="json"))["earlier"]
        assert quote["text"] == rule and rule in await call(client, "project_context", id=quote["id"][:7])
        assert (await call(client, "store", id=quote["id"], action="retire")).startswith("Forgot the conv")
        assert rule not in await call(client, "project_context", task=TASK)
