import json
import re
import shutil
import subprocess
import sys
import threading
from time import monotonic, sleep

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.core.operations import interrupted_by
from memorix.jobs import queue
from memorix.jobs.control import cancel_jobs, list_jobs, run_jobs
from memorix.jobs.queue import LEASE_SECONDS
from memorix.jobs.work import WORK
from memorix.knowledge.claims.archiving import archive_status
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.review.operations import review_queue
from memorix.surfaces.wording.health import job_list, job_result, jobs_cancelled

FILES = {f"{name}/main.py": f"def {name}():\n    return 30\n" for name in ("billing", "mail", "search")}
NOTES = {
    "billing": "Invoices are numbered without gaps.",
    "mail": "Bounces are read from a separate inbox.",
    "search": "Stemming is off for product codes.",
}
# The real worker, which says so and waits when it is about to touch the workspace for the Nth time.
STALLING = """
import os, runpy, sys, time
left = int(sys.argv.pop())
def watch(event, args):
    global left
    writes = event == "os.rename" or (event == "open" and args[2] & os.O_WRONLY)
    if writes and "workspace" in str(args[0]).replace("\\\\", "/").split("/"):
        left -= 1
        if left == 0:
            print(event, flush=True)
            time.sleep(60)
sys.addaudithook(watch)
runpy.run_module("memorix.jobs.worker", run_name="__main__")
"""


@pytest.fixture
def project(repo, open_project, time):
    return open_project(repo, clock=time)


@pytest.fixture
def workers(data_dir, monkeypatch):
    """The workers that signals start, with the switch on. None outlives the test."""
    monkeypatch.delenv("MEMORIX_WORKER")
    started = []

    class Noting(subprocess.Popen):
        def __init__(self, command, *args, **options):
            super().__init__(command, *args, **options)
            if "memorix.jobs.worker" in command:
                started.append(self)

    monkeypatch.setattr(queue.subprocess, "Popen", Noting)
    yield started
    for process in started:
        process.kill()
        process.wait()


def remember_all(project):
    return [api.remember(project, text, [f"{name}/main.py::{name}"])["id"] for name, text in NOTES.items()]


def states(report):
    return {job["kind"]: job["state"] for job in report["jobs"]}


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def test_without_a_workspace_writes_and_prompts_queue_nothing(project, repo, workers):
    remember_all(project)
    api.context(project, "Fix the billing")
    repo.commit("More", {"new.py": "x = 1\n"})
    api.context(project, "Fix the billing")
    assert (list_jobs(project)["jobs"], workers) == ([], [])


def test_a_project_that_is_switched_off_starts_no_worker(repo, open_project, workers):
    project = open_project(repo)
    repo.write({"memorix.toml": "[project]\nenabled = false\n"})
    api.init_workspace(project)
    remember_all(project)
    assert workers == [] and states(list_jobs(project))["wiki-compile"] != "done"


def test_a_burst_of_claims_is_compiled_by_workers_that_then_exit(repo, open_project, workers):
    project = open_project(repo)
    api.init_workspace(project)
    remember_all(project)
    for worker in workers:
        assert worker.wait(60) == 0
    report = list_jobs(project)
    assert report["failures"] == []
    assert states(report)["wiki-compile"] == states(report)["wiki-lint"] == "done"
    assert len(project.workspace().files("pages")) == 3


def test_a_new_snapshot_queues_jobs_and_a_prompt_does_not(project, repo, time):
    api.init_workspace(project)
    remember_all(project)
    api.context(project, "Fix the billing")
    assert set(states(run_jobs(project)).values()) == {"done"}
    time.passes(86_400)
    api.context(project, "Now fix the mail")
    assert set(states(list_jobs(project)).values()) == {"done"}

    repo.commit("Slower", {"billing/main.py": "def billing():\n    return 60\n"})
    api.context(project, "Now fix the mail")
    assert states(list_jobs(project))["claim-requalification"] == "queued"
    results = {job["kind"]: job_result(job) for job in run_jobs(project)["jobs"]}
    assert results["claim-requalification"] == "changed: 1, current: 2"
    assert NOTES["billing"] in project.workspace().file("pages/risks.md").read_text()


def test_no_job_writes_into_the_checkout(project, repo):
    api.init_workspace(project, "knowledge")
    api.share(project, remember_all(project))
    repo.commit("Share")
    before = files(repo.root)
    for kind in ("snapshot-refresh", "claim-requalification", "workflow-analysis", "claim-archiving"):
        report = run_jobs(project, kind)
        assert report["failures"] == []
    assert list(states(report).values()) == ["done"] * 7
    assert files(repo.root) == before
    assert review_queue(project)["counts"]["page"] >= 3


def test_a_worker_killed_in_the_middle_of_its_writes_leaves_no_duplicate(project, time):
    time.passes(-60)
    api.init_workspace(project)
    remember_all(project)
    stopped_at = []
    for step in (3, 2, 3):  # after a log line; before a page's rename; after it
        command = [sys.executable, "-c", STALLING, str(project.home), "quick", str(step)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
            stopped_at.append(worker.stdout.readline().strip())
            worker.kill()
        project.activity.execute("UPDATE jobs SET not_before = not_before - ?", (LEASE_SECONDS + 60,))
    assert stopped_at == ["open", "os.rename", "open"]

    report = run_jobs(project)
    assert states(report)["wiki-compile"] == "done"
    assert [one["error"] for one in list_jobs(project)["failures"]] == ["Its worker died."] * 3
    workspace = project.workspace()
    pages = workspace.files("pages")
    assert pages == [f"pages/code/{name}.md" for name in NOTES]
    logged = re.findall(r"\]\((.*?)\)", workspace.file("log.md").read_text())
    assert sorted(logged) == ["MEMORY.md", "index.md", *pages]
    assert api.lint_wiki(project)["findings"] == []


def test_a_running_scan_stops_when_it_is_cancelled(repo, open_project):
    repo.write({f"many/{n}.py": f"def f{n}(x):\n    return x + {n}\n" * 2000 for n in range(150)})
    project, reports = open_project(repo), []
    runner = threading.Thread(target=lambda: reports.append(run_jobs(open_project(repo), "snapshot-refresh")))
    assert project.home.is_dir()
    runner.start()
    deadline = monotonic() + 30
    while states(list_jobs(project)) != {"snapshot-refresh": "running"} and monotonic() < deadline:
        sleep(0.01)
    assert jobs_cancelled(cancel_jobs(project, "snapshot-refresh")) == "Cancelled 1."
    runner.join()
    assert (states(reports[0]), reports[0]["failures"]) == ({"snapshot-refresh": "cancelled"}, [])
    assert project.checkout().corpus.pending


def test_unused_claims_are_archived_by_a_job_that_signs_it(project, time):
    anchored, *_ = remember_all(project)
    loose = api.remember(project, "The office closes early on Fridays.")["id"]
    for _ in range(60):
        assert list_jobs(project)["jobs"] == []
        time.passes(86_400)
        project.memory.usage.count_day()
    api.remember(project, "Releases are cut from main.")
    assert run_jobs(project)["jobs"][0]["result"] == {"archived": 1, "protected": 3}
    [entry] = archive_status(project)["archived"]
    assert (entry["id"], entry["by"], entry["reason"]) == (loose, "maintenance", "Unused for 60 days of use.")
    assert show(project, anchored)["retired"] is None


def test_a_missing_workspace_fails_the_job_and_no_other_is_made(project, repo):
    api.init_workspace(project, "knowledge")
    shutil.rmtree(repo.root / "knowledge")
    remember_all(project)
    failed = json.loads(repo.memorix("knowledge", "jobs", "run", "--json", status=1).stdout)["failures"]
    assert all("is missing" in one["error"] for one in failed)
    assert "wiki-compile failed at" in repo.memorix("knowledge", "jobs").stdout
    assert not (repo.root / "knowledge").exists() and not (project.home / "workspace").exists()


def test_a_removed_worktrees_jobs_vanish(project, repo, open_project, tmp_path):
    api.init_workspace(project)
    repo.git("worktree", "add", "-q", str(tmp_path / "side"))
    with api.Project(tmp_path / "side") as side:
        api.remember(side, NOTES["mail"])
    repo.git("worktree", "remove", str(tmp_path / "side"))
    assert len(list_jobs(project)["jobs"]) == 2
    assert job_list(run_jobs(project), project.root) == "There are no jobs."


def test_a_locked_queue_costs_a_write_nothing_but_its_job(project, open_project, repo):
    api.init_workspace(project)
    list_jobs(project)
    holder = open_project(repo).activity
    holder.execute("BEGIN IMMEDIATE")
    assert api.remember(project, NOTES["mail"])["outcome"] == "stored"
    holder.execute("ROLLBACK")


def test_an_unknown_kind_is_refused_with_the_known_ones(project):
    with pytest.raises(MemorixError, match="The kinds are: snapshot-refresh"):
        run_jobs(project, "tidy")


def test_a_job_that_has_begun_to_write_still_stops_when_it_is_cancelled(project, monkeypatch):
    def writes_on(own):
        api.remember(own, NOTES["mail"])
        noticed = threading.Event()
        with interrupted_by(noticed.set):
            cancel_jobs(project)
            noticed.wait(30)
        api.remember(own, NOTES["search"])

    monkeypatch.setitem(WORK, "wiki-lint", writes_on)
    assert states(run_jobs(project, "wiki-lint")) == {"wiki-lint": "cancelled"}
    assert [claim["text"] for claim in api.check(project)["claims"]] == [NOTES["mail"]]


def test_a_quick_job_does_not_wait_for_the_scan(project, repo):
    repo.write({f"many/{n}.py": f"def f{n}():\n    return {n}\n" for n in range(400)})
    api.init_workspace(project)
    assert states(run_jobs(project, "wiki-lint"))["wiki-lint"] == "done"
    assert project.checkout().corpus.pending


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("snapshot-refresh", "files: 1"),
        ("claim-requalification", "no claims"),
        ("wiki-lint", "no findings"),
        ("workflow-analysis", "in review: 0"),
        ("stale-artifact-review", "proposed: 0, examined: 0 of 0"),
    ],
)
def test_the_list_says_what_a_job_did(make_repo, kind, line):
    repo = make_repo({"pool.py": "SIZE = 1\n"})
    repo.memorix("knowledge", "init")
    rows = repo.memorix("knowledge", "jobs", "run", kind).stdout.splitlines()
    assert next(row for row in rows if row.startswith(kind)).endswith(f"  {line}")


def test_a_result_that_was_stored_as_a_line_is_listed(make_repo, open_project):
    repo = make_repo({"pool.py": "SIZE = 1\n"})
    project = open_project(repo)
    run_jobs(project, "stale-artifact-review")
    project.activity.execute("UPDATE jobs SET result = 'proposed: 2, examined: 7 of 9'")
    assert "  proposed: 2, examined: 7 of 9" in repo.memorix("knowledge", "jobs").stdout
