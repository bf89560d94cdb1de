"""What hooks keep of commands and edited files, and what a shell or a Workset then makes of it."""

import sqlite3
from contextlib import closing

import pytest

from memorix import api
from memorix.capture.conversations.invocations import read_call
from memorix.capture.conversations.learned import list_commands
from memorix.codegraph.anchors.shapes import Version
from memorix.knowledge.conversation_state import NAME
from memorix.workset.review import line_hashes
from memorix.workset.review.differences import Difference
from memorix.workset.verify import verify_commands
from memorix.workset.verify.change import commands_for_change

TEST = "tests/test_pool.py"


def suggested(project, test=TEST):
    return [one.command for one in verify_commands(project.checkout(), [], [test], "bugfix", project)]


def kept(project):
    with closing(sqlite3.connect(project.settings.data_dir / NAME)) as db:
        return "\n".join(db.iterdump())


@pytest.mark.parametrize(
    "way", ["PYTEST_ADDOPTS='-p no:cov' pytest", "~/envs/shop/bin/pytest", "PYTHONPATH=~/lib pytest"]
)
def test_an_assignment_and_the_home_folder_stay_what_they_were(start, project, way):
    start().shell(way, "1 passed in 0.1s")
    assert suggested(project) == [f"{way} {TEST}"]
    assert [one["command"] for one in list_commands(project)["commands"]] == [way]


def test_a_folder_named_with_a_tilde_is_not_the_home_folder(repo, project):
    repo.write({"~/test_it.py": "def test_it(): assert 1\n"})
    assert suggested(project, "~/test_it.py")[0].endswith(" './~/test_it.py'")


@pytest.mark.parametrize("setup", ["nvm use '18; touch x'", "source '$(id)/activate'", "nvm use '&&' id"])
def test_a_quoted_word_of_a_document_does_not_become_shell_syntax(repo, project, setup):
    before = suggested(project)
    repo.write({"AGENTS.md": f"```\n{setup} && pytest -n 2\n```\n"})
    assert suggested(project) == before


def test_the_name_of_a_document_stays_text_in_a_review(repo, project):
    repo.write({".claude/rules/[abcd] - [efgh] x.md": "Run `pytest -n 2 <file>`.\n"})
    (one,) = commands_for_change(project, project.checkout(), [TEST])
    assert "-n 2" in one.text and "- [efgh]" not in one.text


def test_a_name_in_a_manifest_cannot_start_a_line(repo, project):
    target = '[[test]]\nname = "a\\nKnown:"\npath = "tests/a.rs"\n'
    repo.write({"Cargo.toml": f'[package]\nname = "a"\n{target}', "tests/a.rs": "#[test]\nfn a() {}\n"})
    assert suggested(project, "tests/a.rs") == []


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        (f"pytest --password Hunt3r/2xyzw {TEST}", "Hunt3r"),
        (f'PASSWORD="a horse battery" pytest {TEST}', "horse"),
    ],
)
def test_a_secret_that_only_its_name_shows_is_not_kept(start, project, records, command, secret):
    start().shell(command, "1 failed in 0.1s", 1)
    assert TEST in kept(project)
    assert secret not in f"{kept(project)} {list_commands(project)} {records('source')}"


def test_a_host_that_only_starts_like_this_machine_is_remote(start, project):
    start().shell("API=http://localhost.example.com/ pytest", "1 passed in 0.1s")
    assert list_commands(project) == {"commands": []}


def test_no_hash_is_kept_of_a_secret_file_and_a_purge_takes_the_others(repo, start, project):
    repo.write({".env": "PIN=4711\nMODE=a\n", "app/settings.py": "PIN = 4712\nMODE = 1\n"})
    (agent := start()).edit(".env", "MODE=a", "MODE=b")
    agent.edit("app/settings.py", "MODE = 1", "MODE = 2")
    assert line_hashes("PIN=4711") not in kept(project) and line_hashes("PIN = 4712") in kept(project)
    api.forget(project, api.remember(project, "The door opens with 4712.")["id"], purge=True)
    assert line_hashes("PIN = 4712") not in kept(project)


@pytest.mark.parametrize("start", ["npm -w", "make -j", "ruby -I", "uv run -p", "python -W"])
def test_a_long_row_of_options_is_read_one_way(start):
    program, _, option = start.rpartition(" ")
    assert read_call([*program.split(), *[option] * 200, "latest"]) is None


def test_a_rewritten_file_has_each_symbol_read_once(monkeypatch):
    def module(name, body):
        return "".join(f"def {name}{n}(a):\n    return {body} {n}\n" for n in range(40)).encode()

    read, tokens = [], Version.tokens
    monkeypatch.setattr(Version, "tokens", lambda *given: read.append(given[1]) or tokens(*given))
    same = "(a):\n" + "".join(f"    a = a.step({n})\n" for n in range(9))
    old = module("old", "a +") + f"def take{same}".encode()
    new = module("new", "[a, a] *") + f"def fetch{same}".encode()
    changed = Difference("app/many.py", old, new).symbols
    assert [(one.was, one.symbol.name) for one in changed if one.how == "renamed"] == [("take", "fetch")]
    assert len(read) < 4 * len(changed)


def test_each_use_of_a_removed_function_is_named(repo, project):
    repo.commit(
        "Use it", {"app/shop.py": "from app.invoices import round_invoice_total\n\nround_invoice_total(1)\n"}
    )
    repo.write({"app/invoices.py": "RATE = 1\n"})
    assert "is removed, but still used: app/shop.py:1,3" in api.context(project, "review my diff")["prompt"]
