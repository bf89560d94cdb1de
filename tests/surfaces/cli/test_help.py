"""The help, its examples and the commands that messages suggest all match the real commands."""

import ast
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import memorix
from memorix.surfaces.cli import cli
from memorix.surfaces.cli.groups import MODULES, SectionedGroup, walk
from memorix.surfaces.cli.help import EXAMPLES, OTHER_NAMES, SECTIONS, SUMMARIES

ROOT = click.Context(cli, **cli.context_settings)
COMMANDS = {"": cli, **dict(walk(cli, ROOT))}
SOURCE = Path(memorix.__file__).parent
ANY = "ANY"  # stands for what a message fills in


def resolved(words):
    """The command that the words name, and the words after it."""
    command = cli
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        command = command.get_command(ROOT, words[0])
        assert command, f"there is no command {words[0]}"
        words = words[1:]
    return command, words


def assert_exists(line):
    words = [word.strip("[]().,:") for word in line.split()]
    if at := next((at for at, word in enumerate(words) if "|" in word), None):
        for one in words[at].split("|") if words[at] != "|" else [None]:
            assert_exists(" ".join([*words[:at], one, *words[at + 1 :]] if one else words[:at]))
        return
    command, rest = resolved(words)
    takers = [command, *([command.commands["list"]] if "list" in getattr(command, "commands", ()) else [])]
    known = {name for one in takers for param in one.params for name in (*param.opts, *param.secondary_opts)}
    assert {found for word in rest for found in re.findall(r"^--[a-z-]+", word)} <= {*known, "--help"}
    first = next((param for param in command.params if isinstance(param, click.Argument)), None)
    if rest and rest[0].isalpha() and rest[0].islower():
        assert first and rest[0] in getattr(first.type, "choices", rest), f"it takes no {rest[0]}"


def strings_in(path):
    tree = ast.parse(path.read_text("utf-8"))
    joined = [node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr)]
    parts = {id(part) for node in joined for part in node.values}
    for node in joined:
        yield "".join(part.value if isinstance(part, ast.Constant) else ANY for part in node.values)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in parts:
            yield node.value


def suggestions():
    texts = [(path, text) for path in SOURCE.rglob("*.py") for text in strings_in(path)]
    pages = [*SOURCE.rglob("*.md"), *(Path(__file__).parents[3] / "docs").rglob("*.md")]
    for path, text in texts:
        for line in re.findall(r"(?:`|^|: |\$\()memorix ([a-z-][^`\n()]*)", text):
            yield path.name, line
    for path in pages:
        for line in re.findall(r"(?m)(?:`|^\$ )memorix ([a-z-][^`\n#]*)", path.read_text("utf-8")):
            yield path.name, re.sub(r"\"[^\"]*\"|'[^']*'", ANY, line.replace("\\|", "|"))


def test_every_command_that_a_message_or_a_page_suggests_exists():
    found = {*suggestions(), *(("help.py", line) for line in OTHER_NAMES.values())}
    assert len(found) > 100
    faults = []
    for where, line in sorted(found):
        try:
            assert_exists(line)
        except AssertionError as error:
            faults.append(f"{where}: memorix {line}: {str(error).splitlines()[0]}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("line", ["repair", "claim open ID", "doctor --all", "backup undo", "status now"])
def test_that_check_fails_on_a_command_that_does_not_exist(line):
    with pytest.raises(AssertionError):
        assert_exists(line)


def test_every_command_has_examples_and_each_one_parses():
    assert set(EXAMPLES) == set(COMMANDS)
    for path, lines in EXAMPLES.items():
        for line in lines:
            command, rest = resolved(shlex.split(re.sub(r" [<>] .*", "", line)))
            assert line.startswith(path)
            if rest != ["--help"]:
                command.make_context(line, rest, ROOT)


def test_every_visible_command_is_under_a_heading_and_in_its_module():
    for group in (one for one in COMMANDS.values() if isinstance(one, SectionedGroup)):
        visible = [name for name, command in group.commands.items() if not command.hidden]
        assert sorted(" ".join(SECTIONS[group.name].values()).split()) == sorted(visible)
    assert sorted(" ".join(MODULES.values()).split()) == sorted(cli.commands)


def test_the_help_has_headings_and_examples(run):
    shown = run("--help").stdout
    listed = re.findall(r"(?m)^(\S.*):$|^  ([a-z-]+)  ", shown)
    first = ["Every day", "context", "remember", "search", "check", "forget", "Set up", "setup"]
    assert [heading or name for heading, name in listed[:8]] == first
    assert set(SUMMARIES) <= set(COMMANDS)
    assert "\nExamples:\n  memorix claim show k3f9\n" in run("claim", "show", "-h").stdout


@pytest.mark.parametrize(
    ("option", "unwanted"), [("--version", "memorix.surfaces.cli.claims"), ("--help", "numpy")]
)
def test_version_and_help_import_only_what_they_print(option, unwanted):
    script = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules))"
    script += "; runpy.run_module('memorix', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", script, option], capture_output=True, text=True, check=True)
    imported = set(done.stdout.splitlines()[-1].split())
    assert "click" in imported and not imported & {
        unwanted,
        "memorix.project",
        "pydantic",
        "textual",
        "mcp",
    }


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("serach", "search"),
        ("Doctor", "doctor"),
        ("dash", "dashboard"),
        ("review", "knowledge review"),
        ("repair", "doctor --fix"),
        ("claim shwo", "claim show"),
        ("claim forget", "forget"),
        ("knowledge workflow lst", "knowledge workflow list"),
    ],
)
def test_a_mistyped_command_gets_a_suggestion(run, typed, meant):
    assert run(*typed.split(), status=2).stderr.endswith(f" Did you mean `memorix {meant}`?\n")


def test_nonsense_gets_none(run):
    assert run("qqqq", status=2).stderr.endswith("No such command 'qqqq'.\n")
