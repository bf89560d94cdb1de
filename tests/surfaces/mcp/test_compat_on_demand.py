"""What stands in for the TypeScript Memorix is loaded only by a call that needs it."""

import re

import pytest

from memorix.compat.tools.profiles import tools_of
from memorix.surfaces.mcp.server import TYPESCRIPT_ARGUMENTS

TRACING = {"PYTHONPROFILEIMPORTTIME": "1"}  # Python names on stderr each module that it loads


def loaded_of_compat(log):
    assert " memorix.project\n" in log
    return set(re.findall(r" (memorix\.compat[\w.]*)", log))


@pytest.fixture
def traced(repo, start, tmp_path):
    """traced(act, *arguments) is the modules of compat that the command loads, once `act` is done with it."""

    def trace(act, *arguments):
        with (log := tmp_path / "imports.log").open("wb") as stderr:
            wire = start(repo.root, *arguments, stderr=stderr, **TRACING)
            act(wire)
            wire.process.communicate(timeout=120)
        assert wire.process.returncode == 0
        return loaded_of_compat(log.read_text("utf-8"))

    return trace


def test_a_default_session_loads_nothing_of_compat(traced):
    def session(wire):
        wire.greet()
        assert len(wire.ask("tools/list")["tools"]) == 2
        wire.call(
            "store", text="Pool.acquire gives up after 30 seconds.", anchors=["app/db.py"], kind="gotcha"
        )
        assert "30 seconds" in wire.call("project_context", task="Pool.acquire hangs", budget=300)
        wire.call("store", id="1", action="confirm")
        wire.call(
            "store",
            text="We deploy on Tuesdays.",
            kind="note",
            stale_after="30d",
            evidence="observation:chat",
        )
        assert "`tsak`" in wire.call("project_context", fails=True, tsak="Pool.acquire hangs")

    assert traced(session) == set()


def test_the_default_tools_take_its_arguments_all_the_same(traced):
    def session(wire):
        wire.greet()
        stored = wire.call("store", title="Pool.acquire hung", narrative="A lock was held.", type="gotcha")
        assert re.match(r"Stored \[\w+\] #1\b", stored)
        assert "lock was held" in wire.call("project_context", task="Pool.acquire hung", refresh="auto")
        summary = wire.call("project_context", task="Pool.acquire hung", format="summary")
        assert wire.call("project_context", task="Pool.acquire hung", format="receipt") == summary

    assert "memorix.compat.tools.profiles" in traced(session)


def test_the_server_knows_every_argument_that_a_profile_adds_to_our_tools():
    widened = {tool.name: tool.input_schema["properties"].keys() for tool in tools_of("full")}
    for tool in tools_of(None):
        assert widened[tool.name] - tool.input_schema["properties"].keys() == {
            *TYPESCRIPT_ARGUMENTS[tool.name]
        }


def test_remember_loads_compat_only_for_one_of_its_flags(traced, repo, stored):
    assert traced(lambda _: None, "remember", "We deploy on Tuesdays.", "--topic-key=day") == set()
    assert "memorix.compat.flags" in traced(
        lambda _: None, "remember", "We deploy on Fridays.", "--topicKey=day"
    )
    assert stored(repo) == ["We deploy on Fridays."]


def test_importing_our_own_lines_loads_nothing_of_compat(traced, repo, stored, tmp_path):
    (file := tmp_path / "notes.jsonl").write_text('{"text": "We deploy on Tuesdays."}\n')
    assert traced(lambda _: None, "import", str(file)) == set()
    assert stored(repo) == ["We deploy on Tuesdays."]
