import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from memorix import api
from memorix.health.status import attention
from memorix.jobs.control import run_jobs
from memorix.knowledge.claims import tally
from memorix.surfaces.cli.health import status
from memorix.surfaces.wording.health import badges


def due(project):
    return {badge["name"]: badge["count"] for badge in badges(attention(project)) if not badge["ok"]}


def test_each_badge_lights_up_for_its_own_cause(project, repo):
    api.remember(project, "Pool.acquire times out after 30 seconds.")
    assert due(project) == {}
    repo.replace("app/db.py", "timeout=30", "timeout=60")
    assert due(project) == {"stale": 1}
    api.remember(project, "Invoices are sent on Fridays.", review="draft")
    api.remember(project, "The cache holds 100 entries.")
    api.remember(project, "The cache holds 500 entries.")
    assert due(project) == {"stale": 1, "review": 1, "conflicts": 1}
    api.init_workspace(project, "knowledge")
    repo.write({"knowledge/pages/a.md": "[b](b.md) and [c](c.md)\n"})
    assert due(project)["links"] == 2


def test_a_partial_scan_and_a_missing_workspace_are_said(project, repo):
    repo.write({f"m{at}.py": f"x = {at}\n" for at in range(101)})
    assert due(project) == {"snapshot": 103, "scan": 0}
    api.index(project)
    repo.write({"memorix.toml": '[codegraph]\nmax_files = 100\n[knowledge]\npath = "gone"\n'})
    run_jobs(project, "wiki-lint")
    assert due(project) == {"scan": 4, "links": 1, "jobs": 1}


def test_it_says_when_claims_are_still_to_be_judged_and_status_judges_all(project, repo, monkeypatch):
    monkeypatch.setattr(tally, "_STEP", 1)
    monkeypatch.setattr(tally, "_SECONDS", 0)
    api.remember(project, "Pool.acquire times out after 30 seconds.")
    api.remember(project, "Pool.acquire takes an idle connection.")
    repo.replace("app/db.py", "timeout=30", "timeout=60")
    assert badges(attention(project))[2]["message"].endswith(" so far; 1 to be checked")
    shown = CliRunner().invoke(status, ["--project", str(repo.root)]).output
    assert "stale claim" in shown and "to be checked" not in shown


@pytest.mark.parametrize("held", ["ledger.db", "ledger.lock", "the user's ledger", "the claim index"])
def test_status_says_that_writes_fail_while_a_lock_is_held(project, repo, data_dir, held):
    api.remember(project, "Invoices go out daily.")
    api.remember(project, "I prefer short answers.", scope="user")
    others = {
        "the user's ledger": data_dir / "user/ledger.db",
        "the claim index": project.memory.shelf("project").index,
    }
    file = others.get(held, project.home / held)
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        printed = repo.memorix("status").stdout
    assert f"Writes fail. Another process has held {file.parent}" in printed
    assert "Nothing needs attention" not in printed
    assert due(project) == {}


def test_status_names_a_lock_that_keeps_readers_out_too(project, repo):
    api.remember(project, "Invoices go out daily.")
    with closing(sqlite3.connect(project.home / "ledger.db", isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert "Another process has held" in repo.memorix("status", status=1).stderr
