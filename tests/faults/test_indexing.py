import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from memorix import api
from memorix.knowledge.workspace.pages.operations import compile_wiki


def test_reading_takes_no_write_lock_even_to_open_the_files(shop, data_dir, monkeypatch):
    with api.Project(shop.root) as project:
        compile_wiki(project)
    shop.repo.write({"app/new.py": "def fresh(): pass\n"})
    monkeypatch.setattr("memorix.store.sqlite.BUSY_SECONDS", 0)  # so that wanting one is an error
    with ExitStack() as held:
        for file in (*data_dir.rglob("*.db"), *data_dir.rglob("*.lock")):
            held.enter_context(closing(sqlite3.connect(file, isolation_level=None))).execute(
                "BEGIN IMMEDIATE"
            )
        with api.Project(shop.root) as project:
            assert shop.served(project) == shop.whole
            assert api.search(project, "pool")["claims"] == api.check(project)["claims"]
            assert len(list(api.export_ledger(project))) == 4


def test_an_interrupted_scan_is_served_as_partial_and_resumed_to_the_same_ranking(make_repo, open_project):
    steps = "def step_{n}_{at}(order):\n    return order.total\n"
    repo = make_repo(
        {f"part{n}.py": "".join(steps.format(n=n, at=at) for at in range(9)) for n in range(130)}
    )
    project, task = open_project(repo), "Fix the total in step_99_7"

    def ranked():
        return project.code_search.rank(project.checkout(), task).files

    def interrupt(done, _):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.index(project, interrupt)
    partial = api.context(project, task)
    assert partial["start"][0]["path"] == "part99.py"
    assert f"Partial: {partial['snapshot']['completeness']['indexed']} of 130" in partial["prompt"]
    assert api.index(project)["complete"]
    resumed, home = ranked(), project.home
    project.close()
    shutil.rmtree(next(home.glob("index-code-*")))
    api.index(project)
    assert ranked() == resumed  # the files tie, and were indexed in another order


def test_two_projects_that_are_indexed_at_once_keep_their_own_state(make_repo, open_project):
    repos = [make_repo({f"{name}.py": f"def pay_{name}(): pass\n"}, name=name) for name in ("rent", "tax")]
    command = [sys.executable, "-m", "memorix", "index"]
    scans = [subprocess.Popen(command, cwd=repo.root, stdout=subprocess.DEVNULL) for repo in repos]
    assert [scan.wait() for scan in scans] == [0, 0]
    for repo in repos:
        workset = api.context(open_project(repo), "Fix pay_rent and pay_tax")
        assert [start["path"] for start in workset["start"]] == [f"{repo.root.name}.py"]
        assert workset["snapshot"]["complete"]


def test_hostile_files_cost_only_themselves_and_are_named_when_asked_for(make_repo, open_project):
    hostile = {
        "broken.tsx": "export function Basket() { return <div><p>{total(</div>\n",
        "bundle.js": b"var a=1;" * 650_000,
        "noise.ts": random.Random(1).randbytes(100_000),
    }
    project = open_project(make_repo({**hostile, "pay.ts": "export function pay() {}\n"}))
    seen = api.index(project)["completeness"]
    assert (seen["indexed"], seen["skipped"]) == (2, {"binary": 1, "oversized": 1})
    assert "bundle.js was not searched" in api.context(project, "Fix pay in bundle.js")["prompt"]
