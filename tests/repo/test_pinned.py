"""All tests run under `contrary.gitconfig`. These hold it against git's own output under no settings."""

import os
import subprocess

import pytest

from memorix.repo import pinned
from memorix.repo.git import git

pytestmark = pytest.mark.quick

COMMANDS = (
    *("log -p", "log --stat", "log --format=%h%d%ad%s -- lib/new.py", "log -z --raw -m", "show HEAD~"),
    *("diff HEAD", "diff HEAD~3 --name-status", "diff --name-only", "diff-tree -r -p HEAD~3 HEAD"),
    *("grep -lzI -e line", "grep -e li.e.1$", "grep -c -e line HEAD", "blame HEAD -- lib/new.py"),
    *("status", "status --porcelain=v2", "status --short", "branch", "tag", "rev-parse --short HEAD"),
    *("rev-list --header HEAD", "ls-files -- lib", "ls-tree -r HEAD"),
)
VARIABLES = {
    "GIT_DIFF_OPTS": "--unified=1",
    "GIT_EXTERNAL_DIFF": "false",
    "GIT_NOGLOB_PATHSPECS": "1",
    "GIT_ICASE_PATHSPECS": "1",
    "GIT_PRINT_SHA1_ELLIPSIS": "yes",
    "GIT_NOTES_DISPLAY_REF": "refs/notes/*",
    "GIT_INDEX_FILE": "another",
    "GIT_DIR": "another",
    "GIT_CONFIG_PARAMETERS": "'color.grep=always' 'diff.color=always'",
    "COLUMNS": "30",
}


def test_no_setting_or_variable_changes_what_git_prints(make_repo, monkeypatch):
    text = "".join(f"line {number}\n\n" for number in range(30))
    repo = make_repo({"lib/old.py": text, "touched.py": "a = 1\n", "b.py": text.upper()})
    repo.git("mv", "lib/old.py", "lib/new.py")
    repo.commit("Move, café")
    repo.commit(files={"lib/new.py": text.replace("line 3\n", "three\n").replace("line 20", "twenty")})
    repo.commit()
    for words in ("branch a", "tag v1", "tag v2", "notes --ref=other add -m Noted"):
        repo.git(*words.split())
    repo.write({"b.py": "stashed\n"})
    repo.git("stash")
    repo.write({"b.py": text.upper().replace("LINE 9", "NINE"), "untracked.py": "line\n"})
    os.utime(repo.root / "touched.py", (1, 1))
    plain = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "LC_ALL": "C", "COLUMNS": "80"}
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    for command in COMMANDS:
        ours = git(repo.root, *command.split())
        expected = subprocess.check_output(["git", *command.split()], cwd=repo.root, env=plain)
        assert ours and (command, ours) == (command, expected)


def test_the_contrary_settings_cover_all_that_are_pinned():
    listed = subprocess.check_output(["git", "config", "--global", "--list"], text=True).lower().splitlines()
    contrary = dict(line.split("=", 1) for line in listed)
    ours = (f"{section}.{one}".lower() for section, own in pinned._SETTINGS.items() for one in own.split())
    pairs = (setting.split("=") for setting in ours)
    assert [key for key, value in pairs if contrary.get(key, value) == value] == []


def test_a_callers_own_options_win(make_repo):
    repo = make_repo({"a.py": "a = 1\n"})
    assert git(repo.root, "log", "--format=", "--name-only") == b"a.py\n"
    assert git(repo.root, "-c", "log.showRoot=false", "log", "--format=", "--name-only") == b""
