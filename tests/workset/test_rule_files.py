"""Which statements of a project's rule files a task is told."""

import pytest

from memorix import api
from memorix.capture.ingest import documents
from memorix.workset.workflow_operations import workflow_new

UPGRADE = "Version policy: To upgrade Acme, bump the pin and run the snapshot suite."
FILES = {
    "AGENTS.md": f"""
        # Shop
        ## Overview
        Acme is the client that talks to the bank.

        The Acme client lives behind one adapter.
        ## Version policy
        - {UPGRADE.partition(": ")[2]}
        ## Loops
        - Never call `time.After()` in a loop.
        ## Release steps
        - Create a branch from `develop`.
        - Set the number in `VERSION`.
    """,
    ".cursor/rules/testing.mdc": "---\nglobs: src/**/*.test.ts\n---\n- Never mock `fetch` by hand.\n",
    ".cursor/rules/ui.mdc": "---\nglobs: *.tsx\n---\n- Avoid inline styles in components.\n",
    "src/Card.tsx": "export function Card() {\n  return null;\n}\n",
    "src/card.test.ts": "test('card', () => {});\n",
    "VERSION": "1.0.0\n",
}


@pytest.fixture
def project(repo, open_project):
    project = open_project(repo)
    api.ingest(project, follow=False)
    return project


def told(project, task):
    return [claim["text"] for claim in api.context(project, task)["claims"]]


def test_an_instruction_comes_before_a_description(project):
    lines = told(project, "Upgrade Acme")
    assert lines[0] == UPGRADE and len(lines) <= 2


@pytest.mark.parametrize(
    ("task", "rules"),
    [
        ("add a retry loop with time.After", ["Loops: Never call `time.After()` in a loop."]),
        ("Give the Card component a border", ["Avoid inline styles in components."]),
        ("Write tests for the checkout", ["Never mock `fetch` by hand."]),
        ("Fix the typo in the licence", []),
    ],
)
def test_a_task_is_told_the_rule_that_applies(project, task, rules):
    assert told(project, task) == rules


def test_the_project_s_own_release_steps_take_the_starter_s_place(project):
    api.init_workspace(project)
    workflow_new(project)
    release = api.context(project, "Cut the 3.2 release")
    assert "from `develop`; Set the number" in release["prompt"] and not release["workflows"]
    assert [one["id"] for one in api.context(project, "Fix the crash in Card")["workflows"]] == ["bugfix"]


def test_a_rule_follows_its_file_s_patterns(repo, project):
    def covering(path):
        return [claim.text for claim in project.memory.covering(path, 9)]

    assert covering("src/Card.tsx") == ["Avoid inline styles in components."]
    repo.replace(".cursor/rules/ui.mdc", "*.tsx", "*.vue")
    api.ingest(project, follow=False)
    assert covering("src/Card.tsx") == [] != covering("src/Card.vue")


def test_a_newer_reader_reads_an_unchanged_document_again(project, monkeypatch):
    assert api.ingest(project, follow=False)["read"]["documents"] == 0
    monkeypatch.setattr(documents, "_READER", documents._READER + 1)
    again = api.ingest(project, follow=False)
    assert again["read"]["documents"] == 3 and not again["claims"]
