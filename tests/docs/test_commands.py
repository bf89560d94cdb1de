"""The docs' commands work. CONTRIBUTING.md says which lines are run."""

import itertools
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from memorix.core.errors import MemorixError
from memorix.surfaces.cli import cli

ENDLESS = ("serve", "serve-http", "dashboard", "tui")
JUDGES = ("check", "doctor", "lint")  # their status 1 is a finding


def blocks(text):
    """Each shell block's line number, its commands, and whether it is to be run."""
    tokens = MarkdownIt().parse(text)
    for before, block in zip([None, *tokens], tokens, strict=False):
        if block.type == "fence" and block.info in ("sh", "bash", "shell", "console"):
            lines = block.content.replace("\\\n", " ").splitlines()
            if block.info == "console":
                lines = [line[2:] for line in lines if line.startswith("$ ")]
            excused = before and re.fullmatch(r"<!-- not run: \w.* -->\n", before.content)
            ours = [words for line in lines for words in commands(line) if words[0] in ("memorix", "git")]
            if ours:
                yield block.map[0] + 1, ours, not excused


def commands(line):
    words = shlex.split(line, comments=True) if re.search(r"\b(memorix|git) ", line) else []
    return [list(group) for joins, group in itertools.groupby(words, {"&&", "|"}.__contains__) if not joins]


def parse(command, args, parent=None):
    context = command.make_context(command.name, args, parent)
    if isinstance(command, click.Group) and (rest := [*context._protected_args, *context.args]):
        _, inner, rest = command.resolve_command(context, rest)
        parse(inner, rest, context)


def run(sample, words, wholly):
    """The bundled fixtures are left to `.ci/run`, which evaluates them all."""
    program, *args = map(sample.real, words)
    files = {sign: Path(args[args.index(sign) + 1]) for sign in "<>" if sign in args}
    args = list(itertools.takewhile(lambda word: word not in files, args))
    if program == "git":
        if wholly:
            sample.git(*args)
    elif not wholly or args[0] in ENDLESS or (args[0] == "eval" and "./" not in "".join(args)):
        parse(cli, args)
    elif args[0] == "hook" and "<" in files:  # it ends its process
        hook = [sys.executable, "-m", "memorix", *args]
        assert not subprocess.run(hook, input=files["<"].read_bytes(), capture_output=True).stderr
    else:
        quick = ["--no-verify"] * (args[0] == "setup")
        done = sample.memorix(*args, *quick, stdin=files["<"].read_bytes() if "<" in files else None)
        found = done.exit_code == 1 and done.stdout and {*JUDGES} & {*args[:2]}
        assert done.exit_code == 0 or found, done.output
        if ">" in files:
            files[">"].write_bytes(done.stdout_bytes)


def failures(text, new_sample):
    for number, lines, wholly in blocks(text):
        sample = new_sample()
        for words in lines:
            try:
                run(sample, words, wholly)
            except (AssertionError, MemorixError, click.UsageError, subprocess.CalledProcessError) as error:
                yield f"{number}: {shlex.join(words)}: {error}"


def test_the_commands_of_a_page_work(page, new_sample):
    if failed := list(failures(page.read_text("utf-8"), new_sample)):
        pytest.fail("\n".join(f"{page.name}:{line}" for line in failed), pytrace=False)


@pytest.mark.parametrize(
    ("text", "fails"),
    [
        ("```sh\nmemorix search pool --limt 3\n```", True),
        ("```sh\nmemorix claim show zzzz\n```", True),
        ("1. So:\n\n   ```console\n   $ cd shop && memorix serve --prot 1\n   ```", True),
        ("<!-- not run: -->\n```sh\nmemorix claim show zzzz\n```", True),
        ("<!-- not run: no such claim -->\n```sh\nmemorix claim shew zzzz\n```", True),
        ("<!-- not run: no such claim -->\n```sh\nmemorix claim show zzzz\n```", False),
        ("```console\n$ memorix claim show k3f9  # a comment\nmemorix prints this\n```", False),
    ],
)
def test_a_wrong_command_is_found(text, fails, new_sample):
    assert bool(list(failures(text, new_sample))) == fails
