import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from memorix import api
from memorix.codegraph import snapshot
from memorix.jobs import queue
from memorix.jobs.control import run_jobs
from memorix.knowledge.sharing.branches import check_branch
from memorix.repo import state

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

CLAIM = "Pool.acquire gives up after 30 seconds."
TASK = "Pool.acquire hangs when the pool is exhausted"


@on_linux
def test_a_server_idles_cheaply_stays_flat_and_leaves_nothing_running(make_repo):
    repo = make_repo({f"app/{name}.py": f"def load_{name}():\n    return 1\n" for name in "abcdef"})
    sizes = ("--calls=200", "--servers=1", "--sessions=3", "--files=3", "--idle-seconds=1")
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.longevity", str(repo.root), *sizes],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr  # it waits for every process that a server started
    figures = json.loads(done.stdout)
    idle, samples = figures["idle"], figures["calls"]
    assert idle["after_lists"]["mb"] < 100 and idle["idle_cpu_seconds_of_all"] <= 0.02
    assert [idle["after_lists"][name] for name in ("read_locks", "write_locks", "children")] == [0, 0, 0]
    # The least of a few samples, since a cancelled call or a worker may be running at any one.
    early, late = (
        {name: min(one[name] for one in part) for name in part[0]} for part in (samples[2:6], samples[6:])
    )
    assert late["mb"] < early["mb"] + 15
    assert samples[-1]["hooks_answered"] > 0
    assert late["descriptors"] <= early["descriptors"] + 3 and late["threads"] <= early["threads"] + 2
    assert (late["children"], late["write_locks"], figures["stderr_bytes"]) == (0, 0, 0)


def test_connecting_imports_none_of_the_product_and_listing_reads_no_code(repo, start, data_dir):
    def imported(*methods):
        with (repo.root.parent / "imports").open("w+") as log:
            wire = start(repo.root, stderr=log, PYTHONPROFILEIMPORTTIME="1", MEMORIX_MODE="full")
            wire.greet()
            answers = [wire.ask(method) for method in methods]
            wire.process.communicate(timeout=60)
            log.seek(0)
            return answers, {line.rpartition("|")[2].strip() for line in log}

    heavy = {"numpy", "tree_sitter", "sqlite_utils", "tiktoken", "yaml", "webbrowser"}
    _, modules = imported("tools/list", "resources/templates/list")
    ours = {name.split(".")[1] for name in modules if name.startswith("memorix.")}
    assert ours == {"core", "repo", "surfaces", "compat"}
    of_compat = {name for name in modules if name.startswith("memorix.compat.")}
    assert of_compat == {"memorix.compat.tools", "memorix.compat.tools.profiles"}  # the list, and no answers
    assert (modules & heavy, data_dir.exists()) == (set(), False)

    repo.memorix("remember", CLAIM)
    (listed, _), modules = imported("resources/list", "prompts/list")
    assert (len(listed["resources"]), modules & heavy) == (1, set())


@on_linux
def test_a_server_on_stdio_opens_no_port(repo, start):
    wire = start(repo.root)
    wire.greet()
    wire.call("project_context", task=TASK)
    held = set()
    for descriptor in Path(f"/proc/{wire.process.pid}/fd").iterdir():
        with suppress(OSError):
            held.add(str(descriptor.readlink()))
    tables = (path.read_text() for path in Path(f"/proc/{wire.process.pid}/net").glob("tcp*"))
    ports = {f"socket:[{line.split()[9]}]" for table in tables for line in table.splitlines()[1:]}
    assert held and not held & ports


@on_linux
@pytest.mark.parametrize("ending", ["stdin", "terminate"])
def test_a_server_that_ends_takes_a_hanging_git_with_it(repo, start, hanging_git, ending):
    wire = start(repo.root)
    wire.greet()
    wire.begin("tools/call", name="memorix_project_context", arguments={"task": TASK})
    with hanging_git.open() as held_by_git:
        if ending == "terminate":
            wire.process.terminate()
            wire.process.wait(60)
        assert wire.process.communicate(timeout=60)[1] == b""
        assert held_by_git.read() == ""


def test_gits_index_is_neither_locked_nor_written(repo, open_project):
    project, git_folder = open_project(repo), repo.root / ".git"
    # Git would save its index now, since the files' times no longer match it.
    for file in repo.root.glob("app/*.py"):
        os.utime(file, (time.time() - 100,) * 2)
    repo.write({"app/new.py": "def added(): pass\n"})
    os.utime(git_folder, (0, 0))  # making or removing index.lock would set it
    index = (git_folder / "index").read_bytes()
    api.remember(project, CLAIM)
    api.index(project)
    repo.replace("app/db.py", "30", "60")
    assert api.context(project, TASK)["cautions"]
    api.ingest(project)
    api.check(project)
    check_branch(project, "main")
    assert (git_folder.stat().st_mtime, (git_folder / "index").read_bytes()) == (0, index)

    (git_folder / "index.lock").touch()  # the user is in the middle of a commit
    repo.replace("app/db.py", "60", "30")
    assert api.context(project, TASK)["claims"] and (git_folder / "index.lock").exists()


def test_worktrees_that_come_and_go_leave_a_bounded_trace(repo, tmp_path, monkeypatch, open_project):
    for module, name in (
        *((state, "MOST_WORKTREES"), (snapshot, "_KEPT_IN_ALL")),
        *((queue, "_ENDED_KEPT"), (queue, "_MARKS_KEPT")),
    ):
        monkeypatch.setattr(module, name, 2)
    main = open_project(repo)
    api.context(main, TASK)
    for n in range(4):
        repo.git("worktree", "add", "-q", str(there := tmp_path / f"task-{n}"))
        with api.Project(there) as project:
            api.context(project, TASK)
            run_jobs(project, "snapshot-refresh")
        repo.git("worktree", "remove", str(there))
    tables = ("snapshots", "jobs", "job_marks")
    assert [main.activity.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables] == [2] * 3
    assert len(list(main.home.glob("index-code-*/worktrees/*"))) == 2
    again = api.context(main, TASK)  # its own copy of git's index went first
    assert (again["start"][0]["path"], again["snapshot"]["worktree"]) == ("app/db.py", "clean")
