import os
import re
import shutil
from typing import get_args
from xml.etree import ElementTree

import pytest

from memorix import api, evaluation
from memorix.core.errors import MemorixError
from memorix.core.tokens import estimate_tokens
from memorix.evaluation.spec import Kind, TaskStep, read_spec
from memorix.project import Project
from memorix.surfaces.wording.evaluation import as_text

FIXTURES = ["deleted-symbol", "dirty-worktree", "docs-only", "go", "incomplete-scan", "python", "typescript"]
STORY = """
[[step]]
commit = "Start"
[[step]]
remember = "The backoff is capped at 300 seconds."
label = "cap"
anchors = ["src/courier/retry.py::backoff"]
[[step]]
remember = "Topics are shell-style patterns."
label = "topics"
[[step]]
task = "Raise the cap of the backoff"
"""


@pytest.fixture
def own_fixture(tmp_path):
    def write(spec):
        shutil.copytree(evaluation.bundled()["python"] / "files", tmp_path / "own" / "files")
        (tmp_path / "own" / "fixture.toml").write_text(spec)
        return str(tmp_path / "own")

    return write


def test_seven_fixtures_are_bundled():
    assert list(evaluation.bundled()) == FIXTURES


@pytest.mark.parametrize("name", FIXTURES)
def test_a_fixture_gets_the_worksets_that_it_expects_within_tiktokens_count(name, exact_tokens, data_dir):
    report = evaluation.evaluate([name])
    assert report.ok, as_text(report)
    for result in report.results:
        exact = exact_tokens(result.prompt)
        # A short Workset that repeats one uncommon word is overcounted by more than the usual fifth at most.
        assert exact <= estimate_tokens(result.prompt) <= max(1.4 * exact, exact + 8)
        assert exact <= result.budget
    assert not data_dir.exists()


def test_every_kind_of_expectation_can_fail(own_fixture):
    wrong = {
        "most_tokens = 5": "over 5",
        'first = "README.md"': "does not start at README.md",
        'starts = ["src/courier/retry.py::nothing"]': "lacks the start",
        'commands = ["pytest tests/test_re"]': "lacks the command",
        "snapshot = { complete = false }": "snapshot.complete True",
        'says = ["unicorn"]': "does not say 'unicorn'",
        'never_says = ["backoff"]': "says 'backoff'",
        'claims = ["topics"]': "lacks the claim 'topics'",
        'stale = ["cap"]': "lacks a stale caution",
        'conflict = ["cap"]': "lacks a conflict caution",
        'cautions = ["provider"]': "not ['provider']",
        'evidence = { cap = "commit" }': "lacks commit evidence",
        'doubted = ["cap"]': "lacks a caution for 'cap'",
        'hides = ["cap"]': "shows the claim 'cap'",
    }
    (result,) = evaluation.evaluate([own_fixture(STORY + "\n".join(wrong))]).results
    for failure, expected in zip(result.failures, wrong.values(), strict=True):
        assert expected in failure


def test_the_command_exits_with_1_on_a_regression(own_fixture, make_repo):
    report = make_repo(git=False).json("eval", own_fixture(STORY + 'first = "README.md"'), status=1)
    assert (report["ok"], report["failed"]) == (False, 1)
    assert report["tasks"][0]["failures"] == ["does not start at README.md"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (STORY + 'frist = "README.md"', "step 4 task frist: There is no such key"),
        (STORY + 'kind = "cooking"', "'debugging', 'onboarding'"),
        (STORY + "budget = 0", "step 4 task budget"),
        (STORY + '[[step]]\ntask = " "', "It is empty"),
        (STORY + '[[step]]\nremember = "Again."\nlabel = "cap"', "the label 'cap' is taken"),
        (STORY + '[[step]]\ndelete = "README.md"\noutdates = ["cpa"]', "the label 'cpa'"),
        (STORY + '[[step]]\nremember = "A."\nlabel = "a"\nanchors = ["none.py"]', "fixture.toml, step 5: "),
        (STORY + '[[step]]\ncommit = "More"\npaths = ["none.py"]', "fixture.toml, step 5: "),
        (STORY + 'claims = ["cpa"]', "no earlier note has the label 'cpa'"),
        (STORY + '[[step]]\ndelete = "../other"', "stay among the repository's files"),
        (STORY + '[[step]]\nedit = "README.md"\nold = "absent"\nnew = ""', "0 times"),
        (STORY + "[[step]]\nsay = 1", "A step needs one of"),
        ('[[step]]\ncommit = "Start"', "checks nothing"),
        ("[[step", "Cannot read"),
    ],
    ids=range(14),
)
def test_a_mistake_in_a_fixture_is_named(spec, cause, own_fixture):
    with pytest.raises(MemorixError, match=re.escape(cause)):
        evaluation.evaluate([own_fixture(spec)])


def test_the_bundled_fixtures_have_several_tasks_of_every_kind():
    steps = [step for fixture in evaluation.bundled().values() for step in read_spec(fixture).step]
    kinds = [step.kind for step in steps if isinstance(step, TaskStep)]
    assert all(kinds.count(kind) >= 3 for kind in get_args(Kind))


def test_only_the_workset_keeps_a_stale_note_from_being_served_as_true(own_fixture):
    story = f"""{STORY}
        [[step]]
        edit = "src/courier/retry.py"
        old = "300"
        new = "600"
        outdates = ["cap"]
        [[step]]
        task = "Lower the cap of the backoff"
        kind = "debugging"
        starts = ["src/courier/retry.py::backoff", "src/courier/delivery.py"]
        wanted = ["topics"]
    """
    report = evaluation.evaluate([own_fixture(story)]).to_json()
    assert report["ok"]
    scores = {
        way: (s["found"], s["expected"], s["untrue"]) for way, s in report["kinds"]["debugging"].items()
    }
    assert scores == {"memories": (1, 3, 1), "unchecked": (2, 3, 1), "workset": (2, 3, 0)}
    assert [score["untrue"] for score in report["kinds"]["coding"].values()] == [0, 0, 0]


def test_the_story_and_not_the_product_says_what_is_untrue(own_fixture):
    story = STORY + '[[step]]\ndelete = "README.md"\noutdates = ["cap"]\n[[step]]\ntask = "Cap the backoff"'
    _, result = evaluation.evaluate([own_fixture(story)]).results
    assert (result.failures, result.ways["workset"].untrue) == (["serves 'cap' as true"], 1)


def test_junit_has_a_case_for_each_task_of_a_folder_of_fixtures(own_fixture, make_repo, tmp_path):
    first = own_fixture(STORY + '[[step]]\ntask = "<backoff> & \\u001b \\uffff"\nfirst = "README.md"')
    shutil.copytree(first, tmp_path / "second")
    file = tmp_path / "reports" / "memorix.xml"
    make_repo(git=False).json("eval", str(tmp_path), "--junit", str(file), status=1)
    root = ElementTree.parse(file).getroot()
    assert (root.get("tests"), root.get("failures")) == ("4", "2")
    assert [suite.get("name") for suite in root] == ["own", "second"]
    passed, failed = root[0]
    assert (passed.get("name"), passed.find("failure")) == ("step 4: Raise the cap of the backoff", None)
    assert "src/courier/retry.py" in passed.findtext("system-out")
    assert failed.findtext("failure") == "The Workset does not start at README.md"


def test_a_built_fixture_shows_a_known_claim_and_a_stale_one(tmp_path):
    root = evaluation.build_fixture("python", tmp_path / "demo", os.environ["MEMORIX_DATA_DIR"])
    with Project(root) as project:
        workset = api.context(project, "Fix the pool timeout when deliveries retry")
    assert len(workset["claims"]) == 1
    assert [caution["kind"] for caution in workset["cautions"]] == ["stale"]
    with pytest.raises(MemorixError, match="not empty"):
        evaluation.build_fixture("python", root, tmp_path / "other")
