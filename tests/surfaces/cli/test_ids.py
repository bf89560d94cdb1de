"""Ids by their start, typed or completed by a shell."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

from memorix import api
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.pages.operations import show_page
from memorix.knowledge.workspace.review.operations import review_item
from memorix.knowledge.workspace.workflows.operations import workflow_show
from memorix.knowledge.workspace.workflows.reporting import workflow_run, workflow_runs
from memorix.surfaces.cli import cli
from memorix.surfaces.cli.groups import walk
from memorix.workset.workflow_operations import workflow_new


@pytest.fixture
def project(repo, open_project):
    project = open_project(repo)
    api.init_workspace(project, "knowledge")
    workflow_new(project, ["release", "review"])
    pages = {
        "pool": "page:pool",
        "pool-sizes": "page:pool-sizes",
        "retry": "page:retry",
        "odd": "re; touch x",
    }
    repo.write(
        {f"knowledge/pages/{name}.md": f"---\nid: {id_}\ntitle: {name}\n---\n" for name, id_ in pages.items()}
    )
    return project


def test_the_start_of_a_page_s_id_opens_it_and_a_whole_id_wins(project):
    opened = {typed: show_page(project, typed)["title"] for typed in ("ret", "PAGE:Ret", "pool", "pool-")}
    assert opened == {"ret": "retry", "PAGE:Ret": "retry", "pool": "pool", "pool-": "pool-sizes"}
    with pytest.raises(MemorixError, match="start with 'po': page:pool, page:pool-sizes"):
        show_page(project, "po")
    with pytest.raises(MemorixError, match="No page"):
        show_page(project, "page:")


def test_the_start_of_a_workflow_s_id_and_of_a_run_s(project):
    started = workflow_run(project, "rel", "Publish 2.1")
    assert started["workflow"] == "release"
    assert (
        workflow_run(project, "rel", run=started["id"][:2].upper(), phases=["prepare"])["id"] == started["id"]
    )
    with pytest.raises(MemorixError, match="start with 're': release, review"):
        workflow_show(project, "re")


def test_a_deleted_workflow_s_id_is_not_the_start_of_another(project, repo):
    workflow_run(project, "release", "Publish 2.1")
    repo.replace("knowledge/workflows/release.md", "id: release", "id: release-notes")
    (file := repo.root / "knowledge/workflows/release.md").rename(file.with_name("notes.md"))
    assert [run["task"] for run in workflow_runs(project, "release")["runs"]] == ["Publish 2.1"]


def test_an_ambiguous_start_lists_the_claims_or_the_items(project):
    first = {}
    for at in range(30):  # there are fewer first letters than that
        id_ = api.remember(project, f"Office{at} has a {'x' * at}plant.", review="draft")["id"]
        if (other := first.setdefault(id_[0], id_)) != id_:
            break
    for operation in (show, review_item):
        with pytest.raises(MemorixError, match="Several") as raised:
            operation(project, id_[0])
        assert id_[:4] in str(raised.value) and other[:4] in str(raised.value)
        assert operation(project, id_[:10])["id"] == id_


def shell(program, script, repo):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [program, "-c", script],
        cwd=repo.root,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    return done.stdout.split()


@pytest.mark.skipif(os.name != "posix", reason="needs bash 4.4")
def test_bash_completes_commands_options_and_ids(project, repo, need_tool):
    id_ = api.remember(project, "Pool.acquire blocks.")["id"]

    def completed(line):
        words = line.split(" ")
        script = (
            f'eval "$(memorix completion bash)"; COMP_WORDS=(memorix {" ".join(map(repr, words))});'
            f' COMP_CWORD={len(words)}; _memorix_completion memorix; echo "${{COMPREPLY[@]}}"'
        )
        return shell(need_tool("bash"), script, repo)

    assert completed("doc") == ["doctor"]
    assert completed("doctor --f") == ["--fix"]
    assert completed("knowledge review acc") == ["accept"]
    assert completed("claim show ") == [id_[:8]]
    assert completed("knowledge show re") == ["retry"]  # and not the id that a shell would run


@pytest.mark.parametrize("name", ["zsh", "fish"])
def test_the_other_shells_get_ids_with_their_titles(project, run, monkeypatch, name):
    assert f"_MEMORIX_COMPLETE={name}_complete" in run("completion", name).stdout
    draft = json.loads(run("remember", "Invoices go out on Fridays.", "--review", "draft", "--json").stdout)[
        "id"
    ]
    started = workflow_run(project, "release", "Publish 2.1")["id"]
    monkeypatch.setenv("_MEMORIX_COMPLETE", f"{name}_complete")
    for line, wanted in {
        "knowledge workflow show rel": ("release", "Cut a release"),
        f"knowledge review accept {draft[0]}": (draft[:8], "draft: Invoices go out on Fridays."),
        f"knowledge workflow run release --run {started[0]}": (started[:8], "Publish 2.1"),
        f"forget {draft[0]}": (draft[:8], "Invoices go out on Fridays."),
    }.items():
        monkeypatch.setenv("COMP_WORDS", f"memorix {line}")
        monkeypatch.setenv("COMP_CWORD", line.split()[-1] if name == "fish" else str(len(line.split())))
        offered = run().stdout
        assert all(part in offered for part in wanted), offered


def test_every_argument_that_takes_an_id_completes_it():
    arguments = {
        f"{path} {param.name}": hasattr(param.type, "kind")
        for path, command in walk(cli, click.Context(cli))
        for param in command.params
        if isinstance(param, click.Argument) and param.name.rstrip("_s") == "id"
    }
    assert "knowledge review reject ids" in arguments
    assert [name for name, completes in arguments.items() if not completes] == []
