"""No id, path or planted link makes Memorix open anything in a folder beside the project."""

import json
import os
import shutil
import sys
from contextlib import suppress
from urllib.parse import quote

import pytest
from mcp import Client

from memorix import api
from memorix.core.errors import MemorixError
from memorix.health.doctor import diagnose
from memorix.knowledge.documents.checking import check_documents
from memorix.knowledge.workspace.pages.operations import compile_wiki, show_page
from memorix.knowledge.workspace.review.operations import accept, review_queue
from memorix.knowledge.workspace.workflows.operations import workflow_apply, workflow_import
from memorix.surfaces.dashboard.operations import OPERATIONS
from memorix.surfaces.mcp import build_server, resources
from memorix.workset.workflow_operations import workflow_new

pytestmark = pytest.mark.skipif(os.name != "posix", reason="links need a privilege on Windows")

POOL = "def acquire(pool, timeout=30):\n    return pool.take(timeout)\n"
PAGE = "---\nid: {0}\ntitle: Pool\n---\n\n# Pool\n\nNever call `acquire` twice, because it hangs.\n"
_watched = {}


def _audit(event, arguments):
    if _watched and event in ("open", "os.scandir", "os.listdir", "os.mkdir", "os.remove", "sqlite3.connect"):
        path = arguments[0]
        if isinstance(path, str | bytes | os.PathLike):
            real = os.path.realpath(os.fsdecode(path).removeprefix("file:").replace("\0", ""))
            if real.startswith(_watched["folder"]):
                _watched["touched"].append((event, str(path)))


@pytest.fixture(scope="module")
def audit():
    sys.addaudithook(_audit)


@pytest.fixture
def watch(tmp_path, audit):
    """watch() is a list that gets each use, from then on, of anything under `outside`."""

    def start():
        _watched.update(folder=os.path.realpath(tmp_path / "outside"), touched=[])
        return _watched["touched"]

    yield start
    _watched.clear()


@pytest.fixture
def clone(make_repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    repo = make_repo(
        {
            "src/pool.py": POOL,
            "tests/test_pool.py": "def test_acquire(): acquire()\n",
            "pyproject.toml": "[tool.pytest.ini_options]\n",
            "AGENTS.md": PAGE.format("agents"),
            "docs/adr/0001-pool.md": PAGE.format("adr"),
            ".windsurf/workflows/ship.md": "1. Ship it.\n",
            ".claude/rules/pool.md": PAGE.format("rule"),
            ".codegraph/codegraph.db": "",
            "memorix.toml": "[codegraph]\nexternal_context = true\n",
        }
    )
    with api.Project(repo.root) as project:
        api.init_workspace(project, "kb")
        workflow_new(project, ["bugfix"])
        claim = api.remember(project, "acquire waits 30 s.", anchors=["src/pool.py::acquire"])
        api.share(project, [claim["id"]])
    repo.commit(files={"kb/pages/pool.md": PAGE.format("page:pool")})
    return repo


def attempt(operation, *arguments, **options):
    with suppress(MemorixError):
        return operation(*arguments, **options)


def use(project):
    attempt(api.context, project, "Fix the bug: acquire hangs in src/pool.py")
    claim = attempt(api.remember, project, "Release first, in src/pool.py.")
    attempt(api.share, project, [claim["id"]] if claim else [])
    for operation in (api.ingest, compile_wiki, workflow_import, workflow_new, api.lint_wiki):
        attempt(operation, project)
    for item in (attempt(review_queue, project) or {"items": []})["items"]:
        attempt(accept, project, item["id"])
    attempt(workflow_apply, project, "bugfix", "claude")
    attempt(api.ingest, project, ["docs", "AGENTS.md"])
    attempt(check_documents, project, ["AGENTS.md"])
    attempt(check_documents, project, ["."])
    attempt(api.check, project)
    attempt(api.forget, project, claim["id"] if claim else "1", purge=True)
    diagnose(project.root, fix=True)


@pytest.mark.parametrize(
    "links",
    [
        "src docs .claude .windsurf .codegraph",
        "src/pool.py AGENTS.md pyproject.toml docs/adr/0001-pool.md .windsurf/workflows kb/pages/pool.md",
        "kb/pages kb/events kb/workflows",
        "kb/index.md kb/log.md kb/schema.md kb/workflows/bugfix.md .windsurf/workflows/ship.md",
        "kb",
        "memorix.toml",
    ],
)
def test_a_committed_link_is_not_followed_out_of_the_project(clone, tmp_path, watch, links):
    for name in links.split():
        (target := tmp_path / "outside" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(clone.root / name, target)
        (clone.root / name).symlink_to(target)
    clone.commit()
    touched = watch()
    with suppress(MemorixError), api.Project(clone.root) as project:
        use(project)
    assert touched == []


def test_no_argument_names_a_file_outside(clone, make_repo, open_project, watch):
    outside = make_repo({"note.md": PAGE.format("note"), "pool.py": POOL}, name="outside", git=False).root
    project = open_project(clone)
    routes = [
        (operation.run, name)
        for operation in OPERATIONS.values()
        for name in operation.takes.split()[:1]
        if name in ("id", "name", "path", "task")
    ]
    names = [
        "../outside/note.md",
        "../../outside/note",
        "pages/../../../outside/note.md",
        "..\\outside\\note.md",
    ]
    touched = watch()
    for name in (*names, str(outside / "note.md"), (outside / "pool.py").as_uri(), "../outside"):
        for run, argument in routes:
            if run != OPERATIONS["revise"].run:
                attempt(run, project, **{argument: name})
        for operation in (show_page, workflow_apply, api.init_workspace):
            with pytest.raises(MemorixError):
                operation(project, name if operation != api.init_workspace else str(outside))
        with pytest.raises(MemorixError):
            api.remember(project, "It hangs.", anchors=[name])
        with pytest.raises(MemorixError):
            resources.read(project, f"memorix://pages/{quote(name)}")
    assert touched == []


def test_no_committed_file_names_a_file_outside(clone, make_repo, open_project, watch):
    outside = make_repo({"note.md": PAGE.format("note"), "pool.py": POOL}, name="outside", git=False).root
    clone.git("worktree", "add", "-q", "../linked")
    for file in (clone.root / "kb/events").rglob("*.json"):
        file.write_text(file.read_text().replace('"src/pool.py"', json.dumps(str(outside / "pool.py"))))
    clone.commit(
        files={
            "kb/pages/out.md": PAGE.format("../../outside/id")
            + "[a](../../../outside/note.md) [[../../../outside/note]]",
            "kb/workflows/out.md": "---\nid: ../../../outside/flow\ntitle: Out\n---\n\nDo it.\n",
            "CLAUDE.md": f"@../outside/note.md\n@{outside}/note.md\nSee `../outside/pool.py::acquire`.\n",
        }
    )
    touched = watch()
    project = open_project(clone)
    use(project)
    attempt(workflow_apply, project, "../../../outside/flow", "claude")
    assert touched == []
    assert sorted(file.name for file in outside.iterdir()) == ["note.md", "pool.py"]
    (outside / "note.md").read_bytes()
    assert len(touched) == 2  # the watch itself works


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_agent_cannot_have_a_file_outside_ingested(clone, make_repo, watch, anyio_backend):
    outside = make_repo({"note.md": PAGE.format("note")}, name="outside", git=False).root
    touched = watch()
    async with Client(build_server(clone.root, "team")) as client:
        for path in ("../outside/note.md", str(outside)):
            result = await client.call_tool("memorix_knowledge", {"action": "ingest", "paths": [path]})
            assert result.is_error and "outside the project" in result.content[0].text
    assert touched == []
