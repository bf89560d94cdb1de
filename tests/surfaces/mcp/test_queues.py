import select
import sqlite3
import threading
from contextlib import closing

import anyio
import anyio.to_thread
import pytest
from mcp import Client

from memorix import api
from memorix.core import terms
from memorix.core.operations import Cancellation, Cancelled
from memorix.repo.git import git
from memorix.surfaces import runner as running
from memorix.surfaces.mcp import build_server

pytestmark = pytest.mark.anyio

TASK = "Pool.acquire hangs when the pool is exhausted"


async def test_a_cancelled_call_frees_its_queue_and_a_queued_one_never_runs():
    runner, ran = running.Runner(), []
    started, release = threading.Event(), threading.Event()

    def stuck():
        started.set()
        release.wait(60)
        ran.append("stuck")

    async with anyio.create_task_group() as calls:
        calls.start_soon(runner.run, "one", stuck)
        calls.start_soon(runner.run, "one", lambda: ran.append("queued"))
        await anyio.to_thread.run_sync(started.wait)
        await runner.run("other", lambda: ran.append("beside"))
        calls.cancel_scope.cancel()
    await runner.run("one", lambda: ran.append("next"))
    assert ran == ["beside", "next"]
    release.set()
    runner.close()
    assert "queued" not in ran


async def test_each_queue_keeps_its_own_project_open_until_an_operation_breaks(repo):
    def broken(_):
        raise OSError

    with closing(running.Runner()) as runner:
        first, other, again = [await runner.call(queue, repo.root, lambda one: one) for queue in "aba"]
        assert first is again and first is not other
        with pytest.raises(OSError):
            await runner.call("a", repo.root, broken)
        assert await runner.call("a", repo.root, lambda one: one) is not first


def test_a_store_that_is_cancelled_while_it_waits_for_the_ledger_stores_nothing(repo, start, open_project):
    wire = start(repo.root)
    wire.greet()
    wire.call("store", text="Releases go out on Tuesdays.")
    with closing(sqlite3.connect(open_project(repo).home / "ledger.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        texts = ("The first one waits for the lock.", "Its successor is merely queued.")
        ids = [wire.begin("tools/call", name="memorix_store", arguments={"text": text}) for text in texts]
        assert "app/db.py" in wire.call("project_context", task=TASK)
        for id_ in reversed(ids):
            wire.send("notifications/cancelled", params={"requestId": id_})
        assert "Tuesdays" in wire.call("project_context", id="1")
    wire.call("store", text="Invoices are kept on paper.")
    assert (wire.process.communicate(timeout=60)[0], wire.unasked) == (b"", [])
    assert len(repo.json("check")["claims"]) == 2


def test_an_operation_that_has_begun_to_write_runs_to_its_end(repo, open_project, stored):
    project, cancellation = open_project(repo), Cancellation()
    with cancellation.applied():
        api.remember(project, "Releases go out on Tuesdays.")
        cancellation.cancel()
        api.remember(project, "Pool.acquire gives up after 30 seconds.")
    assert len(stored(repo)) == 2


def test_a_cancelled_scan_stops_and_the_next_one_finishes(make_repo, open_project):
    project = open_project(make_repo({f"page_{n}.py": f"def page_{n}(): pass\n" for n in range(150)}))
    cancellation, seen = Cancellation(), []

    def progress(done, _):
        seen.append(done)
        cancellation.cancel()

    with pytest.raises(Cancelled), cancellation.applied():
        api.index(project, progress)
    assert seen == [1]
    assert api.index(project)["complete"]


async def test_memory_is_served_during_a_scan_whose_git_a_cancellation_ends(
    repo, hanging_git, monkeypatch, call
):
    monkeypatch.setitem(git.__kwdefaults__, "timeout", 300)
    async with Client(build_server(repo.root, "micro"), mode="legacy") as client:
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "memorix_project_context", {"task": TASK})
            held_by_git = await anyio.open_file(hanging_git)
            with anyio.fail_after(120):
                await call(client, "store", text="I like short answers.", scope="user")
                assert "short answers" in await call(client, "search", query="answers")
            calls.cancel_scope.cancel()
        async with held_by_git:
            assert await anyio.to_thread.run_sync(select.select, [held_by_git], [], [], 120) != ([], [], [])


async def test_an_idle_server_closes_its_projects_and_opens_them_again(repo, monkeypatch, call, data_dir):
    monkeypatch.setattr(running, "_IDLE_SECONDS", 0.05)
    async with Client(build_server(repo.root)) as client:
        await call(client, "store", text="Pool.acquire gives up after 30 seconds.")
        with anyio.fail_after(60):
            while any(data_dir.rglob("*-wal")):  # SQLite removes it with the last connection
                await anyio.sleep(0.05)
        assert "30 seconds" in await call(client, "project_context", task=TASK)


async def test_a_busy_server_forgets_the_words_of_old_tasks_and_answers_the_same(repo, monkeypatch, call):
    monkeypatch.setattr(running, "_CALLS_BETWEEN_RENEWALS", 4)
    async with Client(build_server(repo.root)) as client:
        await call(client, "store", text="Pool.acquire gives up after 30 seconds.")
        before = await call(client, "project_context", task=TASK)
        await call(client, "project_context", task=" ".join(f"word{n}x" for n in range(300)))
        assert terms.word_terms.cache_info().currsize >= 300
        assert await call(client, "project_context", task=TASK) == before
        assert terms.word_terms.cache_info().currsize < 300  # what is left is our own vocabulary
