import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix import api
from memorix.api import MemorixError
from memorix.knowledge.claims.curation import revise
from memorix.knowledge.workspace.workflows.operations import workflow_list, workflow_show
from memorix.knowledge.workspace.workflows.reading import LISTS, read_workflow
from memorix.knowledge.workspace.workflows.workflow import Phase, written_out
from memorix.surfaces.wording.workflows import starters_text, workflow_text, workflows_text
from memorix.workset.workflow_operations import workflow_new

pytestmark = pytest.mark.quick

FULL = """---
id: workflow:ship
title: Ship
description: Ship the shop.
status: active
version: 1.10
sourceHash: abc
createdAt: 2026-01-01T00:00:00Z
taskLenses: [Release]
triggers: [ship it]
assumptions: [CI is green]
requiredContext: [CHANGELOG.md]
guardrails:
  - Tags: never move one
allowedTools: [git]
expected_outputs: [a tag]
verificationGates: [pytest]
claimIds: []
evidenceRefs: ["git:abc"]
codeRefs: [shop/pool.py]
allowedAgents: [codex]
phases:
  - id: check
    title: Check
    instructions: |
      Read the log.
    branches: [{when: nothing changed, goto: stop}, Ask if unsure]
    expectedOutputs: [a version]
    verificationGates: [mypy, pytest]
  - Stop
---
# Ship

Read this first.

## Stop
Say why.

## Notes
Fridays are out.
"""


def test_every_key_is_read_and_written_out():
    workflow, problems = read_workflow("workflows/ship.md", FULL)
    assert problems == []
    assert (workflow.version, workflow.lenses, workflow.agents) == ("1.10", ("release",), ("codex",))
    branches = ("If nothing changed, go to `stop`.", "Ask if unsure")
    assert workflow.phases == (
        Phase("check", "Check", "Read the log.", branches, ("a version",), ("mypy", "pytest")),
        Phase("stop", "Stop", "Say why."),
    )
    assert workflow.gates == ["mypy", "pytest"]
    text = written_out(workflow)
    for said in (
        "CI is green",
        "CHANGELOG.md",
        "Tags: never move one",
        "- git",
        "a tag",
        "Fridays",
        *branches,
    ):
        assert text.count(said) == 1


def test_only_an_id_and_a_title_are_needed_and_each_heading_is_a_phase():
    body = "## One\n```sh\n## a comment\n```\n### Detail\n## One\n## 确认\n"
    workflow, problems = read_workflow("w.md", f"---\nid: 7\ntitle: no\n---\n{body}")
    assert (workflow.id, workflow.title, workflow.status, problems) == ("7", "no", "active", [])
    assert [phase.title for phase in workflow.phases] == ["One", "One", "确认"]
    assert len({phase.id for phase in workflow.phases}) == 3


@pytest.mark.parametrize(
    ("keys", "line", "said", "is_error"),
    [
        ("status: actve", 4, "'actve' is no status. Did you mean `active`?", True),
        ("trigers: [a]", 4, "The key `trigers` is ignored. Did you mean `triggers`?", False),
        ("taskLenses: [bugfx]", 4, "Did you mean `bugfix`?", False),
        ("gates: [a]\nverificationGates: [b]", 5, "`verificationGates` repeats `gates`", True),
        ("gates: [{name: a, run: b}]", 4, "An item of `gates` is not text", True),
        ("description: [a]", 4, "Make it one line of text", True),
        ("description: Ship: now", 4, "not valid YAML", True),
        ("phases: a, b", 4, "Start each phase with `- title:`", True),
        (
            "phases:\n  - title: A\n    gates:\n      - x\n  - instructions: b",
            8,
            "Phase 2 has no title",
            True,
        ),
        ("phases:\n- A\n- a", 6, "Two phases have the id 'a'", True),
        ("phases:\n- title: Test\n  branches: [{when: x, goto: tset}]", 5, "Did you mean `test`?", True),
        ("phases:\n- title: A\n  instruction: b", 5, "Did you mean `instructions`?", False),
    ],
)
def test_a_mistake_is_told_with_its_line_and_its_fix(keys, line, said, is_error):
    workflow, (problem,) = read_workflow("w.md", f"---\nid: a\ntitle: A\n{keys}\n---\n")
    assert (problem.line, problem.is_error, workflow is None) == (line, is_error, is_error)
    assert said in f"{problem.message} {problem.fix}"


values = st.recursive(
    st.sampled_from(["a", "''", "null", "'x: y'"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(
            st.sampled_from(["id", "title", "branches", "when", "goto", "instructions"]), inner
        ).map(lambda keys: "{" + ", ".join(f"{key}: {value}" for key, value in keys.items()) + "}")
    ),
    max_leaves=8,
)


@given(st.sampled_from(["phases", "phases", "status", "id", *(keys[0] for keys in LISTS.values())]), values)
def test_any_shape_gives_a_workflow_or_an_error(key, value):
    workflow, problems = read_workflow("w.md", f"---\nid: a\ntitle: A\n{key}: {value}\n---\n")
    assert (workflow is None) == any(problem.is_error for problem in problems)
    assert workflow is None or (workflow.id and all(phase.id for phase in workflow.phases))


def test_a_broken_file_is_reported_and_the_others_still_serve(shop, project):
    mend = (shop.root / "kb/workflows/mend.md").read_text()
    shop.write(
        {
            "kb/workflows/mend.md": mend.replace("\n", "\r\n").encode("utf-16"),
            "kb/workflows/twin.md": mend,
            "kb/workflows/bare.md": "# No frontmatter\n",
            "kb/workflows/README.md": "# Our workflows\n",
        }
    )
    listed = workflow_list(project)
    assert [one["path"] for one in listed["workflows"]] == ["kb/workflows/mend.md"]
    assert "kb/workflows/twin.md:2: error: The id 'mend' is also that of" in workflows_text(listed)
    assert len(listed["problems"]) == 3
    assert [one["id"] for one in api.context(project, "Fix Pool.acquire")["workflows"]] == ["mend"]
    with pytest.raises(MemorixError, match=r"bare\.md:1: The workflow has no id\. Put `id: bare`"):
        workflow_show(project, "bare")
    with pytest.raises(MemorixError, match="Did you mean 'mend'"):
        workflow_show(project, "mnd")


def test_references_are_checked_when_shown_and_linted(shop, project, add):
    old = api.remember(project, "Tags are signed with the old key.")["id"]
    tied = api.remember(project, "It waits 30 seconds.", ["shop/pool.py::Pool.acquire"])["id"]
    new = revise(project, old, "Tags are signed by CI.")["id"]
    add("own", f"claimIds: [{old}, {tied}]\ncodeRefs: [shop/gone.py]")
    shop.replace("shop/pool.py", "30", "5")
    shown = workflow_text(workflow_show(project, "own"))
    assert f"Careful: The claim {old} is superseded." in shown
    assert 'It waits 30 seconds." (check this: its code is changed)' in shown
    found = [one for one in api.lint_wiki(project)["findings"] if one["rule"] == "stale-workflow"]
    assert [(one["line"], one["fix"].endswith(f"cite {new}.")) for one in found] == [(4, True), (5, False)]


@pytest.mark.parametrize(
    ("files", "gates", "said"),
    [
        (
            {
                "pyproject.toml": '[project]\nversion = "1"\n[tool.pytest.ini_options]\n[tool.ruff]\n',
                "src/shop/a.py": "x = 1\n",
                "CHANGELOG.md": "# Changes\n",
                "Makefile": "dist:\n\ttrue\n",
            },
            ["pytest", "ruff check src", "make dist"],
            "Set the version in `pyproject.toml`. Add the changes to `CHANGELOG.md`",
        ),
        (
            {"setup.cfg": "[metadata]\nversion = attr: shop.VERSION\n", "History.md": "# 1.0\n"},
            [],
            "Set the version. Add the changes to `History.md`",
        ),
        (
            {
                "package.json": '{"scripts": {"test": "jest", "lint": "eslint .", "release": "np"}}',
                "pnpm-lock.yaml": "",
                "src/a.js": "let a\n",
            },
            ["pnpm test", "pnpm run lint"],
            "publish it with `pnpm run release`",
        ),
        (
            {"go.mod": "module a\n", "x/a.go": "package x\n", "x/a_test.go": "package x\n"},
            ["go test ./...", "go vet ./..."],
            "run `go test ./...` and `go vet ./...`",
        ),
        (
            {
                "Cargo.toml": "[workspace]\n",
                "a/Cargo.toml": '[package]\nname = "a"\n',
                "a/src/lib.rs": "fn a() {}",
            },
            ["cargo test --workspace"],
            "Write the release notes",
        ),
        ({"notes.md": "# Notes\n"}, [], "run the project's tests"),
    ],
)
def test_starters_hold_the_projects_own_commands(make_repo, open_project, files, gates, said):
    repo = make_repo(files)
    project = open_project(repo)
    made = workflow_new(project)
    assert made["created"] == ["release", "bugfix", "migration", "review"]
    assert ("no test command" in starters_text(made)) == (not gates)
    shown = workflow_show(project, "release")
    assert shown["gates"] == gates
    assert said in workflow_text(shown)
    assert workflow_list(project)["problems"] == []
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_starter_replaces_nothing_and_does_not_compete_unasked(shop, project):
    shop.write({"kb/workflows/review.md": "my draft"})
    assert workflow_new(project)["created"] == ["release", "migration"]
    assert workflow_new(project, ["bugfix", "review", "release"])["created"] == ["bugfix"]
    assert (shop.root / "kb/workflows/review.md").read_text() == "my draft"
    with pytest.raises(MemorixError, match="Choose from release, bugfix"):
        workflow_new(project, ["deploy"])
