"""A stranger's project, with its `.git` as an archive would bring it. Each trap would leave a marker file."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

from memorix import api
from memorix.health.doctor import diagnose

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the traps are shell scripts and symbolic links")

POOL = "def acquire(pool, timeout=30):\n    return pool.take(timeout)\n"


@pytest.fixture
def marks(tmp_path):
    (tmp_path / "marks").mkdir()
    return tmp_path / "marks"


@pytest.fixture
def trap(tmp_path, marks):
    """trap(name) is a program that leaves a marker of that name."""

    def make(name, folder=tmp_path / "traps"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n: > {shlex.quote(str(marks / name))}\nexit 1\n")
        (folder / name).chmod(0o755)
        return str(folder / name)

    return make


@pytest.fixture
def clone(make_repo, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    repo = make_repo({"pool.py": POOL, ".gitattributes": "*.py filter=x diff=x\n"})
    repo.commit("Fix the pool, which hung because it never timed out", {"pool.py": POOL.replace("30", "20")})
    return repo


def use(repo):
    """Whatever runs git."""
    os.utime(repo.root / "pool.py", (1, 1))  # so that git has to read it
    with api.Project(repo.root) as project:
        api.remember(project, "acquire waits 20 s.", anchors=["pool.py::acquire"])
        repo.replace("pool.py", "20", "40")
        assert api.context(project, "acquire hangs")["start"]
        assert "changed" in [claim["freshness"] for claim in api.check(project)["claims"]]
        api.ingest(project)
    diagnose(repo.root)


def ran(marks):
    return sorted(mark.name for mark in marks.iterdir())


@pytest.mark.parametrize("file", ["config", "included", "config.worktree"])
@pytest.mark.parametrize("kind", ["clean", "process"])
def test_no_program_that_the_repositorys_settings_name_is_run(clone, trap, marks, file, kind):
    for hook in ("post-index-change", "reference-transaction", "fsmonitor-watchman"):
        trap(hook, clone.root / ".git/hooks")
    if file == "included":
        clone.git("config", "include.path", "included")
    elif file == "config.worktree":
        clone.git("config", "extensions.worktreeConfig", "true")
    programs = (
        *(f"filter.x.{kind}", "filter.x.smudge", "diff.x.textconv", "diff.x.command", "diff.external"),
        *("core.fsmonitor", "core.pager", "pager.log", "gpg.program", "core.alternateRefsCommand"),
        "hook.x.command",
    )
    switches = {"filter.x.required": "true", "log.showSignature": "true", "hook.x.event": "post-index-change"}
    for key, value in ({key: trap(key) for key in programs} | switches).items():
        clone.git("config", "--file", f".git/{file}", key, value)
    use(clone)
    assert ran(marks) == []
    with suppress(subprocess.CalledProcessError):
        clone.git("diff")
    assert f"filter.x.{kind}" in ran(marks)


def test_a_filter_of_any_name_is_not_run(clone, trap, marks):
    clone.write({".git/info/attributes": "*.py filter=a=b.c\n"})
    clone.git("config", "filter.a=b.c.clean", trap("clean"))
    use(clone)
    assert ran(marks) == []


def test_a_submodules_settings_are_not_run_either(clone, make_repo, trap, marks):
    inner = make_repo({"lib.py": POOL, ".gitattributes": "* filter=y\n"}, name="project/lib")
    clone.commit()
    inner.git("config", "filter.y.clean", trap("clean"))
    os.utime(inner.root / "lib.py", (1, 1))
    use(clone)
    assert ran(marks) == []


def test_the_users_own_filter_still_tells_git_what_is_unchanged(clone, open_project, tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text('[filter "x"]\nclean = tr A-Z a-z\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    clone.git("config", "filter.other.clean", "cat")
    clone.replace("pool.py", "take", "TAKE")
    assert api.context(open_project(clone), "acquire hangs")["snapshot"]["worktree"] == "clean"


def test_a_missing_object_is_not_fetched_whatever_the_settings_allow(clone, trap, marks, monkeypatch):
    from memorix.repo import git, pinned

    monkeypatch.delitem(pinned._ENVIRONMENT, "GIT_NO_LAZY_FETCH")  # which an older git ignores
    for key, value in {
        "remote.origin.url": f"ext::{trap('remote')}",
        "remote.origin.promisor": "true",
        "protocol.ext.allow": "always",
    }.items():
        clone.git("config", key, value)
    with suppress(git.GitError):  # git dies too if the refused fetch ends before it has been fed
        assert git.read_objects(clone.root, ["1" * 40]) == [None]
    assert ran(marks) == []


def test_a_bare_repository_among_the_files_is_not_taken_for_the_project(clone, trap, marks):
    clone.git("clone", "-q", "--bare", ".", "docs")
    for key, value in {"core.bare": "false", "core.worktree": ".", "core.fsmonitor": trap("x")}.items():
        clone.git("config", "--file", "docs/config", key, value)
    with api.Project(clone.root / "docs") as project:
        assert api.context(project, "acquire hangs")["start"][0]["path"] == "pool.py"
    assert ran(marks) == []


@pytest.mark.parametrize("entry", [".", "", "bin"])
def test_a_relative_path_entry_finds_no_program_of_the_project(clone, trap, marks, monkeypatch, entry):
    for name in ("git", "codegraph", "claude", "codex", "memorix", "python"):
        trap(name, clone.root / entry)
    clone.write({"memorix.toml": '[codegraph]\nexternal_context = true\nexternal_command = "codegraph"\n'})
    monkeypatch.chdir(clone.root)
    monkeypatch.setenv("PATH", entry + os.pathsep + os.environ["PATH"])
    use(clone)
    assert ran(marks) == []


@pytest.mark.parametrize("command", ["index", "hook --agent claude"])
def test_the_projects_modules_do_not_stand_in_for_pythons_or_ours(clone, marks, command):
    for name in ("click", "numpy", "json", "logging", "sqlite3", "tomllib", "queue", "tree_sitter"):
        clone.write({f"{name}.py": f"open({str(marks / name)!r}, 'w').close()\n"})
    clone.write({f"module{n}.py": f"x = {n}\n" for n in range(110)})  # enough for parser processes
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "acquire hangs", "cwd": str(clone.root)}
    subprocess.run(
        [sys.executable, "-m", "memorix", *command.split()],
        cwd=clone.root,
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join(["", *filter(None, [os.getenv("PYTHONPATH")]), "."]),
        },
        input=json.dumps({**event, "session_id": "s"}).encode(),
        capture_output=True,
        check=True,
    )
    assert ran(marks) == []
