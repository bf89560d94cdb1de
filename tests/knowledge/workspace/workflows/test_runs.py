import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.capture.imports.transfer import import_text
from memorix.jobs.control import run_jobs
from memorix.knowledge.workspace.review.operations import accept, reject, review_queue
from memorix.knowledge.workspace.workflows.operations import workflow_apply, workflow_show
from memorix.knowledge.workspace.workflows.reporting import workflow_run, workflow_runs

FIX = "Fix Pool.acquire"


def report(*passed, failed=()):
    cases = [f'<testcase classname="t" name="{name}"/>' for name in passed]
    cases += [f'<testcase classname="t" name="{name}"><failure message="no"/></testcase>' for name in failed]
    return f"<testsuite>{''.join(cases)}</testsuite>".encode()


def verdict(project):
    return workflow_runs(project)["runs"][0]["verdict"]


def test_a_run_through_the_command_line(shop):
    def run(*args, **options):
        return shop.json("knowledge", "workflow", "run", "mend", *args, **options)

    workset = shop.json("context", FIX)
    first = run("--task", FIX, "--phase", "1", "--junit", "-", stdin=report("a", failed=["b"]).decode())
    text = 'Gate "pytest" failed in mend and has not passed since: 1 of 2 tests, first t::b: no.'
    assert f"Careful\n- {text}\n" in shop.memorix("context", "Add a size to Pool").stdout
    shop.replace("shop/pool.py", "30", "31")
    last = run(
        "--phase", "Repair", "--outcome", "failed", "--reason", "Out of time", "--evidence", "git:3f2a"
    )
    assert last["id"] == first["id"]
    assert (last["task"], last["starting_snapshot"]) == (FIX, workset["snapshot"]["id"])
    assert (last["outcome"], last["verdict"], last["failure_reason"]) == ("failed", "failed", "Out of time")
    assert last["phases"] == ["reproduce", "repair"]
    assert [(one["kind"], one["locator"]) for one in last["evidence"]] == [
        ("test", "pytest"),
        ("given", "git:3f2a"),
    ]
    assert shop.json("knowledge", "workflow")["workflows"][0]["id"] == "mend"
    assert "Reason: Out of time" in shop.memorix("knowledge", "workflow", "runs").stdout


def test_a_gate_is_known_by_its_tool_but_not_with_other_arguments(project, add, cautions):
    add("own", "gates: [uv run pytest, uv run mypy src]")
    workflow_run(project, "own", failed=["pytest", "mypy"])
    workflow_run(project, "own", passed=["mypy src", "pytest tests/test_pool.py"])
    assert cautions("failed_gate") == ['Gate "uv run pytest" failed in own and has not passed since.']
    with pytest.raises(MemorixError, match="Say which gate 'uv' is"):
        workflow_run(project, "own", passed=["uv"])
    assert workflow_run(project, "own", passed=["pytest"])["verdict"] == "passed"


def test_a_failed_gate_stays_until_it_passes(shop, project, add, cautions):
    workflow_run(project, "mend", FIX, failed=["pytest"], outcome="cancelled")
    shop.commit("Try", {"shop/more.py": "x = 1\n"})
    workflow_run(project, "mend", "Another", passed=["ruff check"])
    assert cautions("failed_gate") == ['Gate "pytest" failed in mend and has not passed since.']
    assert cautions("failed_gate", "thanks!") == []
    add("other")
    workflow_run(project, "other", passed=["`PyTest`"])
    assert cautions("failed_gate") == []


def test_many_failed_gates_take_three_lines_and_can_be_dismissed(project, cautions):
    workflow_run(project, "mend", failed=list("abcdef"))
    assert cautions("failed_gate")[2:] == ['Also failing: "d", "c", "b" and 1 more.']
    assert workflow_run(project, "mend", dismissed=list("abcdef"))["verdict"] == "not-run"
    assert cautions("failed_gate") == []


def test_a_pass_is_no_proof_once_the_code_has_changed(shop, project, cautions):
    shop.replace("shop/pool.py", "30", "31")
    assert workflow_run(project, "mend", FIX, passed=["pytest"])["verdict"] == "not-run"
    assert workflow_run(project, "mend", passed=["ruff check"], outcome="passed")["verdict"] == "passed"
    workflow_apply(project, "mend", "codex")
    shop.commit("The same code", {"kb/pages/a.md": "A page", "shop/__pycache__/pool.pyc": b"\0"})
    assert (verdict(project), cautions("stale", FIX)) == ("passed", [])
    shop.replace("shop/pool.py", "31", "32")
    assert verdict(project) == "stale"
    assert cautions("stale", FIX) == ['"pytest", "`ruff check`" passed before the code changed: run again.']
    assert cautions("stale", "Fix another bug") == []
    shop.replace("shop/pool.py", "32", "31")
    assert verdict(project) == "passed"


def test_a_report_is_no_part_of_the_code_and_an_old_one_proves_nothing(shop, project, cautions):
    shop.write({"out.xml": report("a")})
    workflow_run(project, "mend", junit=["out.xml"], passed=["ruff check"])
    shop.write({"out.xml": None})
    assert workflow_runs(project)["runs"][0]["gates"][1] == {
        "gate": "pytest",
        "state": "passed",
        "detail": "1 test",
    }
    shop.write({"out.xml": report("a")})
    os.utime(shop.root / "out.xml", (0, 0))
    assert workflow_run(project, "mend", junit=["out.xml"])["verdict"] == "stale"
    workflow_run(project, "mend", failed=["pytest"])
    assert workflow_run(project, "mend", junit=["out.xml"])["verdict"] == "failed"
    assert "the report is older than shop/pool.py" in cautions("failed_gate")[0]


def test_a_report_without_the_failed_test_does_not_clear_its_gate(project, cautions):
    workflow_run(project, "mend", junit=[report("a", failed=["b", "c"])])
    workflow_run(project, "mend", junit=[report("a", "b")])
    assert "t::c failed before, and did not run" in cautions("failed_gate")[0]
    workflow_run(project, "mend", junit=[report("c")])
    assert cautions("failed_gate") == []


def test_a_module_that_failed_to_load_is_not_waited_for(project, cautions):
    broken = (
        b'<testsuite><testcase classname="" name="t"><error message="collection"/></testcase></testsuite>'
    )
    workflow_run(project, "mend", junit=[broken])
    assert cautions("failed_gate")
    workflow_run(project, "mend", junit=[report("a")])
    assert cautions("failed_gate") == []


@pytest.mark.parametrize("recovery", [{"verdict": "passed"}, {"passed": ["pytest", "ruff check"]}])
def test_a_verdict_stands_for_all_gates(project, cautions, recovery):
    said = {
        "outcome": "failed",
        "verdict": "failed",
        "failure_reason": "Timed out",
        "starting_snapshot": "s1",
    }
    assert workflow_run(project, "mend", FIX, **said)["starting_snapshot"] == "s1"
    assert cautions("failed_gate")[0].endswith("Timed out.")
    assert workflow_run(project, "mend", FIX, outcome="passed", **recovery)["verdict"] == "passed"
    assert cautions("failed_gate") == []


@pytest.mark.parametrize(
    ("said", "error"),
    [
        ({"outcome": "done"}, "Use one of: in-progress, passed"),
        ({"verdict": "ok"}, "is no verdict"),
        ({"phases": ["3"]}, "It has: reproduce, repair"),
        ({"failed": ["pytest"], "outcome": "passed"}, "can't pass while"),
        ({"failed": ["pytest"], "verdict": "passed"}, "but a gate failed"),
        ({"passed": [" "]}, "name is empty"),
        ({"dismissed": ["pytest"]}, "nothing to dismiss"),
        ({"gate": "pytest"}, "which gate a JUnit report is for"),
        ({"run": "zzzz"}, "is not one run of mend"),
        ({"junit": ["none.xml"]}, "Cannot read"),
        ({"junit": [report()]}, "No test ran"),
    ],
)
def test_a_report_that_makes_no_sense_records_nothing(project, said, error):
    with pytest.raises(MemorixError, match=error):
        workflow_run(project, "mend", FIX, **said)
    assert workflow_runs(project)["runs"] == []


def test_two_tasks_are_two_runs_and_an_ended_one_takes_no_more(project):
    one, two = (workflow_run(project, "mend", task)["id"] for task in ("One", "Two"))
    assert workflow_run(project, "mend", "One", outcome="cancelled")["id"] == one != two
    assert workflow_run(project, "mend", run=two[:6], phases=["repair"])["id"] == two
    with pytest.raises(MemorixError, match="has cancelled"):
        workflow_run(project, "mend", run=one)


def test_a_gate_fails_in_its_own_worktree_only(shop, project, cautions, make_repo, open_project):
    shop.git("worktree", "add", "-q", "../other")
    other = open_project(make_repo(name="other", git=False))
    workflow_run(project, "mend", failed=["pytest"])
    assert api.context(other, FIX)["cautions"] == []
    workflow_run(other, "mend", passed=["pytest"])
    assert len(workflow_runs(other)["runs"]) == 2
    assert cautions("failed_gate")


def test_a_gate_can_pass_after_its_workflow_is_deleted_and_the_clock_set_back(shop, open_project, cautions):
    ahead = open_project(shop, clock=lambda: datetime.now(UTC) + timedelta(days=1))
    workflow_run(ahead, "mend", failed=["pytest"])
    shop.write({"kb/workflows/mend.md": None})
    assert cautions("failed_gate")
    workflow_run(open_project(shop), "mend", passed=["pytest"])
    assert cautions("failed_gate") == []


def test_results_are_test_evidence_that_survives_an_export(shop, project, tmp_path, data_dir, open_project):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    run = workflow_run(project, "mend", f"Use {secret}", failed=["touch ran"], failure_reason=f"Got {secret}")
    assert not (shop.root / "ran").exists()
    assert not any(secret.encode() in file.read_bytes() for file in data_dir.rglob("*") if file.is_file())
    exported = shop.memorix("export").stdout
    (source,) = (one for one in map(json.loads, exported.splitlines()) if one.get("kind") == "test")
    assert (source["id"], source["text"]) == (run["evidence"][0]["id"], "failed: Got [REDACTED]")
    odd = {"type": "run", "id": "odd", "key": "mend", "results": [1, {"gate": []}], "at": "0", "gates": "x"}
    fresh = open_project(shop, environ={"MEMORIX_DATA_DIR": str(tmp_path / "fresh"), "MEMORIX_WORKER": "off"})
    import_text(fresh, exported + json.dumps(odd) + "\n")
    assert workflow_runs(fresh)["runs"][0] == workflow_runs(project)["runs"][0]
    assert [one["kind"] for one in api.context(fresh, FIX)["cautions"]] == ["failed_gate"]


def improvements(project):
    run_jobs(project)
    return review_queue(project, "workflow")["items"]


@pytest.mark.parametrize(
    ("failures", "guardrail"),
    [
        (
            [{"failure_reason": f"Port {n} is taken"} for n in (80, 81, 82)],
            "failing on it: Port 82 is taken.",
        ),
        ([{"failed": ["pytest"]}] * 3, 'Runs keep failing at "pytest"'),
        (
            [{"failure_reason": why} for why in ("No disk", "No key", "No log")],
            "runs: No disk; No key; No log.",
        ),
    ],
)
def test_repeated_failures_propose_a_guardrail(shop, project, failures, guardrail):
    for number, said in enumerate(failures):
        assert improvements(project) == []
        workflow_run(project, "mend", f"Task {number}", outcome="failed", **said)
    (proposal,) = improvements(project)
    assert shop.git("status", "--porcelain") == ""
    accept(project, proposal["id"])
    shown = workflow_show(project, "mend")
    assert (shown["version"], len(shown["phases"])) == ("2", 2)
    assert guardrail in shown["guardrails"][0]
    assert "# every fault" in (shop.root / "kb/workflows/mend.md").read_text()
    workflow_run(project, "mend", "Again", outcome="failed", **failures[0])
    assert improvements(project) == []


def test_neither_ordinary_work_nor_a_rejected_improvement_is_proposed(project):
    for number in range(3):
        workflow_run(project, "mend", f"Task {number}", failed=["pytest"])
        workflow_run(project, "mend", verdict="passed", outcome="passed")
    assert improvements(project) == []
    for number in range(4):
        workflow_run(project, "mend", f"Try {number}", failed=["pytest"], outcome="failed")
        if number == 2:
            reject(project, improvements(project)[0]["id"])
    assert improvements(project) == []
