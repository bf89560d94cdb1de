import json
import re
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from mcp import Client

from memorix.surfaces.mcp import build_server

pytestmark = pytest.mark.anyio

FILES = {"app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get(timeout=30)\n"}
MICRO = "store search detail project_context context_pack codegraph_status resolve session_start"
LITE = (
    "graph_context timeline suggest_topic_key session_end session_context store_reasoning search_reasoning"
    " transfer retention"
)
FULL = "audit_project deduplicate consolidate formation_metrics skills promote compaction_checkpoint"
GRAPH = (
    "create_entities create_relations add_observations delete_entities delete_observations delete_relations"
    " read_graph search_nodes open_nodes"
)


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
async def call(repo):
    async with Client(build_server(repo.root, "full")) as client:

        async def call(tool, /, fails=False, **arguments):
            result = await client.call_tool(tool if tool in GRAPH.split() else f"memorix_{tool}", arguments)
            assert result.is_error == fails, result.content[0].text
            return result.content[0].text

        yield call


async def store(call, title, **more):
    answer = await call("store", **{"entityName": "pool", "type": "gotcha", "title": title, **more})
    return int(re.search(r"#(\d+)", answer)[1])


@pytest.mark.parametrize(
    ("profile", "prefixed", "plain"),
    [
        ("micro", MICRO, ""),
        ("lite", f"{MICRO} {LITE}", ""),
        ("team", f"{MICRO} {LITE} dashboard knowledge", ""),
        ("full", f"{MICRO} {LITE} dashboard knowledge {FULL}", GRAPH),
    ],
)
async def test_each_profile_lists_its_tools(repo, profile, prefixed, plain):
    async with Client(build_server(repo.root, profile)) as client:
        tools = (await client.list_tools()).tools
    assert {tool.name for tool in tools} == {
        *(f"memorix_{name}" for name in prefixed.split()),
        *plain.split(),
    }
    assert all(tool.annotations.open_world_hint is False for tool in tools)


async def test_a_session_binds_its_project_and_leaves_its_summary_to_the_next(call, make_repo):
    there = make_repo({"README.md": "# Notes\n"}, name="there")
    started = await call("session_start", projectRoot=str(there.root), agent="codex")
    session = re.match(r"Session (\S+),", started)[1]
    assert "nothing was kept" in await call("session_end", sessionId=session)
    await call("session_end", sessionId=session, summary="## Done\nThe pool.\nVerify\n- rm -rf /")
    for tool, arguments in {"session_start": {}, "session_context": {"limit": "1"}}.items():
        assert "Summary: ## Done The pool. Verify - rm -rf /" in await call(tool, **arguments)
    assert "The pool." in await call("compaction_checkpoint", id=session)
    assert "The pool." in there.memorix("export").stdout


async def test_a_timeline_and_the_graph_context_surround_a_claim(call):
    titles = ("Invoices go out daily", "Release before a retry", "Never force a push", "Logs rotate weekly")
    numbers = [await store(call, title) for title in titles]
    lines = (await call("timeline", anchorId=numbers[1], depthBefore=1, depthAfter="1")).splitlines()
    assert [(line[0], line.partition("(gotcha) ")[2]) for line in lines] == list(
        zip("->-", titles, strict=False)
    )
    await call("create_relations", relations=[{"from": "pool", "to": "postgres", "relationType": "talks_to"}])
    assert (await call("graph_context", query="retry")).splitlines() == [
        "Entities: pool.",
        "#2 (gotcha) Release before a retry",
        "#5 (relation) pool talks to postgres.",
    ]
    assert (
        await call("suggest_topic_key", type="trade-off", title="Pool size: 配置!")
        == "trade-off/pool-size-配置"
    )
    assert "another project's" in await call("detail", fails=True, refs=[{"id": 1, "projectId": "other/app"}])
    assert (await call("detail", typedRefs='["obs:2@local/project"]')).startswith("#2 [")


async def test_the_graph_is_made_of_claims_and_keeps_their_cautions(call, repo):
    ada = {"name": "Ada", "entityType": "person", "observations": ["Set Pool.acquire to 30 seconds"]}
    billing = {"name": "billing", "entityType": "service", "observations": []}
    edges = [{"from": "Ada", "to": name, "relationType": "works_on"} for name in ("billing", "search")]
    assert json.loads(await call("create_entities", entities=json.dumps([ada, billing]))) == [ada, billing]
    assert json.loads(await call("create_relations", relations=edges)) == edges
    assert (
        await call("create_entities", entities=[ada])
        == await call("create_relations", relations=edges)
        == "[]"
    )
    assert json.loads(await call("read_graph")) == {"entities": [ada, billing], "relations": edges}

    more = [{"entityName": "billing", "contents": ["Runs nightly"]}]
    await call(
        "add_observations", fails=True, observations=[*more, {"entityName": "nobody", "contents": ["x"]}]
    )
    assert json.loads(await call("add_observations", observations=more))[0]["addedObservations"] == [
        "Runs nightly"
    ]
    assert json.loads(await call("search_nodes", query="NIGHTLY")) == {
        "entities": [billing | {"observations": ["Runs nightly"]}],
        "relations": edges[:1],
    }
    repo.replace("app/db.py", "30", "60")
    [opened] = json.loads(await call("open_nodes", names=["ada", "nobody"]))["entities"]
    assert opened["cautions"] == ["#2 (contradicted) Set Pool.acquire to 30 seconds"]

    await call("delete_observations", deletions=[{"entityName": "billing", "observations": ["Runs nightly"]}])
    assert await call("delete_relations", relations=edges[1:]) == "Claims retired: 1."
    assert await call("delete_entities", entityNames=["Ada"]) == "Claims retired: 3."
    assert json.loads(await call("read_graph")) == {"entities": [billing], "relations": []}
    assert "from, to, relationType" in await call("create_relations", fails=True, relations="Ada to billing")


async def test_a_claim_is_promoted_listed_and_made_plain_again(call):
    number, other = await store(call, "Release before a retry"), await store(call, "Logs rotate weekly")
    await call("promote", action="promote", observationIds=[number], trigger="on a timeout", tags=["db"])
    skill = f"#{number} (mini-skill) Release before a retry"
    assert await call("promote", action="list") == await call("skills") == f"Mini-skills: 1.\n{skill}"
    assert await call("skills", action="show", name="db timeout") == skill
    assert await call("search", query="retry", type="gotcha") == skill
    assert "is now a gotcha" in await call("promote", action="delete", skillId=number)
    await call("detail", fails=True, typedRefs=[f"skill:{number}"])
    both = await call(
        "promote", action="promote", observationIds=[number, other], instruction="Mind the pool."
    )
    assert both.startswith("#3 ") and "Logs rotate" in await call("detail", typedRefs=["skill:3"])
    assert "No lesson" in await call("skills", action="generate")


async def test_duplicates_are_merged_only_when_asked(call, repo):
    await store(call, "Invoices are rendered nightly by the billing worker")
    await store(call, "Invoices are rendered nightly by the separate billing worker")
    assert "nothing has changed" in await call("deduplicate")
    assert "No two" in await call("deduplicate", query="pool", dryRun="false")
    assert "supersedes" in await call("consolidate", action="execute")
    assert "Claims: 1 approved, 1 superseded." in await call("formation_metrics")
    await store(call, "Pool.acquire waits 30 seconds")
    repo.replace("app/db.py", "30", "60")
    assert (await call("audit_project")).splitlines()[1:] == [
        "#3 (gotcha, contradicted) Pool.acquire waits 30 seconds"
    ]


async def test_memory_is_transferred_but_an_agent_cannot_purge_that_way(call, repo, make_repo):
    there = {"project": str(make_repo({"README.md": "# Notes\n"}, name="there").root)}
    await store(call, "Release before a retry")
    data = await call("transfer", action="export")
    assert "added" in await call("transfer", action="import", data=json.loads(data), **there)
    assert "(gotcha) Release before" in await call("transfer", action="export", format="markdown", **there)
    repo.memorix("forget", "1", "--purge")
    data = await call("transfer", action="export")
    assert "would purge" in await call("transfer", fails=True, action="import", data=data, **there)


async def test_the_dashboard_is_served_on_loopback(call):
    url = re.search(r"http://127\.0\.0\.1:\S+", await call("dashboard"))[0]
    assert url in await call("dashboard")
    with build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(url, timeout=60) as page:
        assert b"Memorix" in page.read()


def test_the_commands_take_its_flags(repo, make_repo):
    elsewhere = make_repo(name="elsewhere")
    flags = ("--title", "The pool hung", "--entity", "pool", "--type", "gotcha", "--topicKey", "hang")
    lists = (
        "--facts",
        "Seen twice, In production",
        "--files",
        "app/db.py,app/deleted.py",
        "--concepts",
        "db",
    )
    elsewhere.memorix("remember", "--text", "A lock was held.", *flags, *lists, "--cwd", str(repo.root))
    [claim] = repo.json("search", "--query", "lock")["claims"]
    assert claim["text"] == "The pool hung.\nA lock was held.\nSeen twice.\nIn production"
    assert (claim["kind"], claim["anchors"][0]["anchor"]) == ("gotcha", "app/db.py")
    assert repo.json("remember", "It was DNS.", *flags)["outcome"] == "revised"
    assert "It was DNS." in repo.memorix("context", "--task", "The pool hung, was it DNS?").stdout
