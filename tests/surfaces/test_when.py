"""A claim is found by words that are not its own: its `when`, and the tasks in which it was used."""

import json

import pytest
from click.testing import CliRunner
from mcp import Client

from memorix.surfaces.cli import cli
from memorix.surfaces.mcp import build_server

FILES = {"app/db.py": "def connect():\n    return 1\n", "app/mail.py": "def send():\n    return 1\n"}
NOTE = "The vendor's gateway drops sockets that idle for five minutes."
WHEN = "nightly export hangs or times out"
TASK = "the nightly export hangs halfway"


@pytest.fixture
def run(repo, monkeypatch):
    monkeypatch.setenv("MEMORIX_PROJECT_ROOT", str(repo.root))

    def run_(*args, stdin=None):
        result = CliRunner().invoke(cli, args, input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run_


def stored(run, *args):
    return json.loads(run("remember", *args, "--json"))["id"]


def test_when_finds_a_claim_and_is_not_shown(run):
    id_ = stored(run, NOTE)
    assert NOTE not in run("context", TASK)
    assert stored(run, NOTE, "--when", WHEN) == id_
    for answer in (run("context", TASK), run("context", TASK, "--json"), run("search", "nightly export")):
        assert NOTE in answer
        assert "times out" not in answer


def test_when_outlasts_a_revision_and_an_export(run, monkeypatch, tmp_path):
    run("claim", "revise", stored(run, NOTE, "--when", WHEN), NOTE.replace("five", "ten"))
    export = run("export")
    monkeypatch.setenv("MEMORIX_DATA_DIR", str(tmp_path / "new machine"))
    run("import", "-", stdin=export)
    assert "ten minutes" in run("context", TASK)


def test_when_is_imported_shared_and_redacted(run, monkeypatch, tmp_path):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    run("import", "-", stdin=json.dumps({"text": NOTE, "when": f"{WHEN} with {secret}"}))
    assert secret not in run("export")
    run("knowledge", "init", "--path", "docs/knowledge")
    run("knowledge", "share", "1")
    monkeypatch.setenv("MEMORIX_DATA_DIR", str(tmp_path / "teammate"))
    assert NOTE in run("context", TASK)


def test_a_purge_erases_when_and_the_tasks(run, data_dir):
    run("context", "the quarterly reconciliation stalls")
    id_ = stored(run, NOTE, "--when", WHEN)
    run("claim", "show", id_)
    run("forget", id_, "--purge")
    kept = b"".join(file.read_bytes() for file in data_dir.rglob("*") if file.is_file())
    assert b"nightly" not in kept
    assert b"reconciliation" not in kept


@pytest.mark.parametrize("use", [("claim", "show", "1"), ("claim", "confirm", "1"), ("remember", NOTE)])
def test_a_claim_is_found_by_a_task_like_one_in_which_it_was_used(run, use):
    stored(run, NOTE)
    assert NOTE not in run("context", TASK)
    run(*use)
    assert NOTE in run("context", "why does the nightly export hang?")
    assert NOTE not in run("context", "export the invoices as a spreadsheet")
    assert "nightly" not in run("export")


@pytest.mark.anyio
async def test_the_tools_take_when_and_remember_where_a_claim_was_opened(repo, run):
    async with Client(build_server(repo.root)) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(f"memorix_{tool}", arguments)).content[0].text

        await call("store", text=NOTE, when=WHEN)
        assert NOTE in await call("project_context", task=TASK)
        assert NOTE not in await call("project_context", task="webhook deliveries vanish overnight")
        run("context", "rename the colour palette")  # another caller's task
        for format_ in ("prompt", "json"):
            assert "nightly" not in await call("project_context", id="1", format=format_)
        assert NOTE in await call("project_context", task="webhook deliveries vanish")
        assert NOTE not in await call("project_context", task="rename the colour palette")
