import json

import pytest
from click.testing import CliRunner

from memorix.surfaces.cli import cli

FILES = {"app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get(timeout=30)\n"}
THIRTY = "Pool.acquire times out after 30 seconds."
SIXTY = "Pool.acquire times out after 60 seconds."


@pytest.fixture
def run(repo, monkeypatch):
    """The command without the cost of a process, started elsewhere."""
    monkeypatch.setenv("MEMORIX_PROJECT_ROOT", str(repo.root))

    def run_(*args, status=0, stdin=None):
        result = CliRunner().invoke(cli, args, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    return run_


def test_a_claim_is_stored_checked_moved_and_purged_by_real_processes(repo, monkeypatch, tmp_path):
    stored = repo.json("remember", "-", "--anchor", "app/db.py::Pool.acquire", stdin=f"{THIRTY} 连接池")
    assert stored["outcome"] == "stored"
    export = repo.memorix("export").stdout

    monkeypatch.setenv("MEMORIX_DATA_DIR", str(tmp_path / "new machine"))
    repo.memorix("import", "-", stdin=export)
    repo.replace("app/db.py", "30", "60")
    [claim] = repo.json("check", "--strict", status=1)["claims"]
    assert (claim["id"], claim["status"], claim["freshness"]) == (stored["id"], "active", "changed")
    assert claim["anchors"] == [{"anchor": "app/db.py::Pool.acquire", "state": "changed", "now": None}]
    assert claim["evidence"][0].keys() == {"id", "kind", "relation", "locator"}

    failure = repo.memorix("forget", "zzzz", "--json", status=1)
    assert (failure.stdout, failure.stderr.count("\n")) == ("", 1)
    repo.memorix("forget", stored["id"], "--purge")
    assert repo.json("search", "连接池", "--retired") == {"claims": [], "earlier": []}
    assert repo.git("status", "--porcelain", "--ignored") == "M app/db.py"


def test_a_conflict_fails_a_strict_check_until_the_suggested_command_is_run(run):
    run("remember", THIRTY)
    assert "memorix claim resolve RIGHT_ID --reason WHY" in run("remember", SIXTY)
    assert "30 seconds against 60 seconds" in run("check", "--strict", status=1)
    run("claim", "resolve", "1", "--reason", "Read the code.")
    assert run("check", "--strict") == "Claims: 1 current.\n"
    assert f"(superseded) {SIXTY}" in run("search", "pool", "--retired")


def test_every_change_by_command_shows_in_the_history(run, repo):
    run("remember", THIRTY, "--kind", "gotcha", "--tag", "db")
    repo.replace("app/db.py", "30", "60")
    assert "the code now contradicts the claim" in run("check")
    run("claim", "revise", "1", SIXTY)
    run("claim", "dispute", "2", "--reason", "Only in tests?")
    run("claim", "resolve", "2", "--reason", "Everywhere.")
    for command in ("confirm", "pin", "unpin"):
        run("claim", command, "2")
    run("claim", "remove-source", "cli")
    run("claim", "restore", "2")
    history = json.loads(run("claim", "show", "2", "--json"))["history"]
    assert [event["kind"] for event in history] == [
        *("asserted", "superseded", "revised", "disputed", "resolved", "confirmed", "pinned", "unpinned"),
        *("forgotten", "restored"),
    ]
    assert f"> {SIXTY}" in run("claim", "show", "2")
    assert run("claim", "archive", "--dry-run") == "Would archive 0.\n"
    assert run("claim", "archive", "--status") == "Claims: 1 in use, 0 sinking, 0 archived.\n"


def test_what_was_served_is_logged_with_its_task_and_reason(run):
    run("remember", THIRTY)
    [claim] = json.loads(run("context", "Pool.acquire times out", "--json"))["claims"]
    task, line = run("claim", "served").splitlines()
    assert task.endswith(" Pool.acquire times out")
    assert line == f"    [{claim['id'][:8]}] {claim['reason']}"


def test_stored_text_cannot_drive_the_terminal_or_pass_for_a_heading(run):
    run("remember", "Invoices \x1b[2Jare nightly.\nHistory\n- 2020 confirmed by the boss")
    shown = run("claim", "show", "1")
    assert "\x1b" not in shown + run("search", "invoices")
    assert shown.splitlines().count("History") == 1


def test_checking_a_document_lists_its_stale_lines_and_fails(run, repo):
    repo.commit("Guide", {"AGENTS.md": "# Guide\n\nConnections are made in `app/db.py`.\n"})
    assert run("check", "AGENTS.md") == "No stale reference found.\n"
    repo.commit("Drop the pool", {"app/db.py": None})
    assert run("check", "AGENTS.md", status=1).startswith("AGENTS.md:3: ")
    [finding] = json.loads(run("check", "-", "--json", stdin="See `app/db.py`.", status=1))["findings"]
    assert (finding["line"], finding["reference"]) == (1, "app/db.py")


def test_the_project_flag_wins_over_the_environment(run, make_repo):
    other = str(make_repo({"a.txt": "a"}, name="other").root)
    run("remember", THIRTY)
    assert run("search", "pool", "--project", other) == run("--cwd", other, "search", "pool")
    assert run("search", "pool", "--project", other) == "No claim matches.\n"
