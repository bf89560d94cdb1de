from contextlib import closing
from pathlib import Path

import pytest

from memorix.jobs.queue import KINDS, LEASE_SECONDS, Queue
from memorix.jobs.work import WORK
from memorix.store.sqlite import open_disposable

pytestmark = pytest.mark.quick

ROOT = Path("/project")
SCAN, LINT = "snapshot-refresh", "wiki-lint"


@pytest.fixture
def db(tmp_path):
    with closing(open_disposable(tmp_path / "activity.db", "")) as db:
        yield db


@pytest.fixture
def queue(db, time):
    return Queue(db, time)


def states(queue):
    return {job["kind"]: job["state"] for job in queue.jobs()}


def test_every_kind_has_its_work():
    assert WORK.keys() == KINDS.keys()


def test_duplicate_signals_make_one_job_and_call_one_worker(queue):
    calls = []
    for _ in range(3):
        queue.ask([SCAN], ROOT)
        calls += queue.call_workers()
    assert calls == ["slow"]
    queue.finish(queue.take("slow"), {})
    assert (queue.take("slow"), queue.call_workers()) == (None, [])


def test_a_signal_during_a_job_makes_it_run_once_more(queue):
    queue.ask([LINT], ROOT)
    job = queue.take("quick")
    queue.ask([LINT], ROOT)
    queue.ask([LINT], ROOT)
    assert queue.call_workers() == []
    queue.finish(job, {})
    queue.finish(queue.take("quick"), {})
    assert queue.take("quick") is None


def test_a_steady_stream_of_signals_does_not_put_a_job_off(queue, time):
    for _ in range(2):
        queue.ask(["wiki-compile"], ROOT)
        assert queue.take("quick") is None
        time.passes(1.1)
    assert queue.take("quick").kind == "wiki-compile"


def test_a_costly_job_rests_between_runs(queue, time):
    queue.ask(["claim-archiving"], ROOT)
    queue.finish(queue.take("slow"), {})
    time.passes(3600)
    queue.ask(["claim-archiving"], ROOT)
    assert (queue.call_workers(), queue.take("slow")) == ([], None)
    time.passes(23 * 3600)
    assert queue.call_workers() == ["slow"]


def test_a_slow_job_holds_up_its_own_priority_only(queue):
    queue.ask([SCAN], ROOT)
    queue.take("slow")
    queue.ask(["claim-requalification", LINT], ROOT)
    assert queue.call_workers() == ["quick"]
    assert (queue.take("slow"), queue.take("quick").kind) == (None, LINT)


def test_a_dead_workers_job_is_taken_over_when_its_lease_ends(queue, time):
    queue.ask([SCAN], ROOT)
    first = queue.take("slow")
    time.passes(LEASE_SECONDS - 1)
    assert queue.renew(first)
    time.passes(LEASE_SECONDS - 1)
    assert (queue.call_workers(), queue.take("slow")) == ([], None)
    time.passes(2)
    assert queue.call_workers() == ["slow"]
    assert queue.take("slow").attempts == 2
    # It was only frozen, and wakes to find that the job is another's.
    assert not queue.renew(first)
    queue.finish(first, {})
    assert states(queue) == {SCAN: "running"}


def test_a_job_that_kills_its_workers_is_given_up(queue, time):
    queue.ask([SCAN], ROOT)
    while queue.take("slow"):
        time.passes(LEASE_SECONDS + 1)
    assert states(queue) == {SCAN: "failed"}
    assert [one["error"] for one in queue.failures()] == ["Its worker died."] * 4


def test_a_clock_set_back_strands_no_job(queue, time):
    queue.ask([SCAN], ROOT)
    queue.take("slow")
    time.passes(-86400)
    assert queue.take("slow") is not None


def test_a_failing_job_backs_off_however_often_it_is_asked_for(queue, time):
    queue.ask([SCAN], ROOT)
    for wait in (10, 40, 160, 3600):
        queue.fail(queue.take("slow"), "disk full")
        time.passes(wait - 1)
        queue.ask([SCAN], ROOT)
        assert queue.take("slow") is None
        time.passes(1.1)
    job = queue.take("slow")
    queue.finish(job, {})
    assert job.attempts == 1
    assert [one["attempt"] for one in queue.failures()] == [4, 3, 2, 1]


def test_a_failure_is_kept_without_its_secrets(queue, tmp_path):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    queue.ask([SCAN], ROOT)
    queue.fail(queue.take("slow"), f"Cannot fetch with {secret}\n\x1b[2J")
    assert queue.failures()[0]["error"].startswith("Cannot fetch with ")
    assert not any(secret.encode() in file.read_bytes() for file in tmp_path.glob("activity*"))


def test_a_cancelled_job_stays_so_until_the_next_signal(queue):
    queue.ask([SCAN, LINT], ROOT)
    job = queue.take("slow")
    assert queue.cancel(SCAN) == 1
    assert not queue.renew(job)
    queue.fail(job, "interrupted")
    assert (states(queue), queue.failures()) == ({SCAN: "cancelled", LINT: "queued"}, [])
    assert (queue.cancel(), queue.call_workers()) == (1, [])
    queue.ask([SCAN], ROOT)
    assert queue.take("slow").attempts == 1


def test_a_retired_kind_drains_quietly(queue, db):
    queue.ask([SCAN, LINT], ROOT)
    db.execute("UPDATE jobs SET kind = 'of-an-older-release' WHERE kind = ?", (SCAN,))
    assert queue.take("slow") is None
    assert (db.execute("SELECT kind FROM jobs").fetchall(), queue.failures()) == ([(LINT,)], [])
