import os
import shlex
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from memorix import api
from memorix.repo import git as git_module

posix_only = pytest.mark.skipif(os.name != "posix", reason="the fake git is a shell script")


@pytest.fixture
def fake_git(tmp_path, monkeypatch, need_tool):
    """fake_git(script) puts it first on PATH. In it, `real` is git."""

    def install(script):
        file = tmp_path / "bin" / "git"
        file.parent.mkdir()
        file.write_text(f'#!/bin/sh\nreal() {{ {shlex.quote(need_tool("git"))} "$@"; }}\n{script}\n')
        file.chmod(0o755)
        monkeypatch.setenv("PATH", f"{file.parent}{os.pathsep}{os.environ['PATH']}")

    return install


def test_without_git_a_linked_worktree_keeps_its_memory(shop, open_project, tmp_path, monkeypatch):
    shop.repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    with monkeypatch.context() as patch, api.Project(tmp_path / "linked") as linked:
        patch.setenv("PATH", str(tmp_path / "nowhere"))
        assert shop.served(linked) == shop.whole
        assert "Cannot run git" in api.context(linked, shop.task)["prompt"]
        api.remember(linked, "render_invoice leaves out the tax.")
    assert [claim["freshness"] for claim in api.check(open_project(shop))["claims"]] == ["current"] * 2


@posix_only
@pytest.mark.parametrize(
    "script",
    [
        'echo Welcome; real "$@"',
        'real "$@"; echo Goodbye',
        "echo noise",
        "exit 0",
        "head -c 999 /dev/urandom",
    ],
)
def test_a_git_that_prints_noise_is_not_believed(shop, open_project, fake_git, script):
    fake_git(script)
    project = open_project(shop)
    assert shop.served(project) == shop.whole
    assert "prints more than git does" in api.context(project, shop.task)["prompt"]
    assert api.remember(project, "render_invoice leaves out the tax.")["anchors"]


@posix_only
def test_a_git_that_hangs_is_waited_for_once(shop, open_project, fake_git, tmp_path, monkeypatch):
    fake_git(f"echo >> {shlex.quote(str(tmp_path / 'calls'))}; exec sleep 600")
    communicate = subprocess.Popen.communicate
    monkeypatch.setattr(
        git_module.subprocess.Popen,
        "communicate",
        lambda self, feed, limit: communicate(self, feed, limit / 20),
    )
    project = open_project(shop)
    assert [shop.served(project) for _ in range(3)] == [shop.whole] * 3
    assert (tmp_path / "calls").read_text().count("\n") <= 2


@posix_only
@pytest.mark.anyio
async def test_a_git_that_reads_stdin_and_prints_does_not_reach_the_protocol(shop, fake_git):
    fake_git("cat > /dev/null; echo noise; echo noise >&2; sleep 0.1")
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "memorix", "serve"], cwd=shop.root, env=dict(os.environ)
    )
    async with Client(server) as client:
        stored = await client.call_tool("memorix_store", {"text": "render_invoice leaves out the tax."})
        workset = await client.call_tool("memorix_project_context", {"task": shop.task})
    assert not stored.is_error
    assert shop.claim in workset.content[0].text


def test_a_rebase_that_has_stopped_at_a_conflict_is_worked_in_and_left_alone(shop, open_project):
    repo = shop.repo
    repo.git("switch", "-q", "-c", "topic")
    repo.replace("app/db.py", "30", "60")
    repo.commit("Wait longer")
    repo.git("switch", "-q", "main")
    repo.replace("app/db.py", "30", "10")
    repo.commit("Wait less")
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("rebase", "main", "topic")
    index = (repo.root / ".git" / "index").read_bytes()

    project = open_project(repo)
    assert api.index(project)["worktree"] == "dirty"
    workset = api.context(project, shop.task)
    assert (workset["start"][0]["path"], workset["claims"]) == ("app/db.py", [])
    assert "was not checked" in workset["cautions"][0]["text"]
    api.remember(project, "render_invoice leaves out the tax.")
    assert (repo.root / ".git" / "index").read_bytes() == index

    repo.git("rebase", "--abort")
    repo.replace("app/db.py", "60", "30")
    assert [claim["freshness"] for claim in api.check(open_project(repo))["claims"]] == ["current"] * 2
