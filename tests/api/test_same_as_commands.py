"""Each function of `memorix.api` for the workspace returns what its command prints with `--json`."""

import json
import shutil

import pytest
from click.testing import CliRunner

from memorix import api
from memorix.surfaces.cli import cli

TASK = "Fix the crash in Pool.acquire"
# The function, its arguments, and its command under `knowledge`. DRAFT stands for a draft's id.
CALLS = [
    ("workspace_status", [], ["status"]),
    ("compile_wiki", [], ["compile"]),
    ("lint_wiki", [], ["lint"]),
    ("query_wiki", ["pool"], ["query", "pool"]),
    ("show_page", ["pages/pools.md"], ["show", "pages/pools.md"]),
    ("list_claims", ["draft", 1], ["claims", "--review", "draft", "--limit", "1"]),
    ("review_queue", [], ["review", "list"]),
    ("review_item", ["DRAFT"], ["review", "show", "DRAFT"]),
    ("accept", ["DRAFT"], ["review", "accept", "DRAFT"]),
    ("reject", ["DRAFT"], ["review", "reject", "DRAFT"]),
    ("reflect", [], ["review", "reflect"]),
    ("list_jobs", [], ["jobs", "list"]),
    ("run_jobs", ["wiki-lint"], ["jobs", "run", "wiki-lint"]),
    ("cancel_jobs", [], ["jobs", "cancel"]),
    ("workflow_new", ["release"], ["workflow", "new", "release"]),
    ("workflow_list", [], ["workflow", "list"]),
    ("workflow_show", ["bugfix"], ["workflow", "show", "bugfix"]),
    ("workflow_select", [TASK], ["workflow", "select", TASK]),
    ("workflow_import", [], ["workflow", "import"]),
    ("workflow_preview", ["bugfix"], ["workflow", "preview", "bugfix"]),
    ("workflow_apply", ["bugfix", "codex"], ["workflow", "apply", "bugfix", "--agent", "codex"]),
    ("workflow_run", ["bugfix", TASK], ["workflow", "run", "bugfix", "--task", TASK]),
    ("workflow_runs", [], ["workflow", "runs"]),
]
DIFFERS_EACH_TIME = ("at", "due", "started_at", "updated_at")


def steady(value):
    if isinstance(value, dict):
        # A run's id is new each time, too.
        varying = (*DIFFERS_EACH_TIME, *["id"] * ("started_at" in value))
        return {key: "..." if key in varying else steady(item) for key, item in value.items()}
    return [steady(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize(("name", "arguments", "command"), CALLS, ids=[call[0] for call in CALLS])
def test_a_function_returns_its_commands_json(name, arguments, command, repo, data_dir, tmp_path):
    repo.write({".windsurf/workflows/deploy.md": "1. Build it.\n"})
    with api.Project(repo.root) as project:
        api.remember(project, "The pool deadlocks on a retry.", ["app/db.py::Pool.acquire"])
        draft = api.remember(project, "Invoices are rendered nightly.", review="draft")["id"]
        api.workflow_new(project, ["bugfix"])
        api.workflow_run(project, "bugfix", "An earlier task")
        project.workspace().file("pages").mkdir(exist_ok=True)
        project.workspace().file("pages/pools.md").write_text("---\nid: pools\ntitle: Pools\n---\nA pool.\n")
    before = shutil.copytree(data_dir, tmp_path / "before")

    with api.Project(repo.root) as project:
        returned = getattr(api, name)(project, *(draft if one == "DRAFT" else one for one in arguments))
    shutil.rmtree(data_dir)
    shutil.copytree(before, data_dir)
    shutil.rmtree(repo.root / ".agents", ignore_errors=True)  # what `workflow_apply` wrote
    words = [draft if word == "DRAFT" else word for word in command]
    ran = CliRunner().invoke(cli, ["knowledge", *words, "--json", "--project", str(repo.root)])

    printed = json.loads(ran.stdout)
    printed.pop("message", None)
    assert steady(returned) == steady(printed)
