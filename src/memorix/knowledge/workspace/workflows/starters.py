"""Workflows to start from, filled with a project's own commands. What it lacks is left out, not guessed."""

from collections.abc import Sequence
from typing import NamedTuple

from memorix.knowledge.workspace import markdown_files


class Habits(NamedTuple):
    """What a project's files show of how it is worked on."""

    tests: Sequence[str] = ()
    checks: Sequence[str] = ()
    build: str | None = None
    publish: str | None = None
    migrate: str | None = None
    version_file: str | None = None
    changelog: str | None = None


class _Starter(NamedTuple):
    title: str
    description: str
    guardrails: list[str]
    gates: list[str]
    phases: dict[str, str]


def starter(name: str, habits: Habits) -> str:
    """The text of its file."""
    title, description, guardrails, gates, phases = STARTERS[name](habits)
    meta = {"id": name, "title": title, "description": description, "status": "active", "version": 1}
    lists = {"taskLenses": [name], "triggers": [], "guardrails": guardrails, "verificationGates": gates}
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in phases.items())
    return markdown_files.compose({**meta, **lists}, f"\n# {title}\n{body}")


def is_starter(name: str, phases: Sequence[tuple[str, str]]) -> bool:
    """Whether a workflow still has a starter's phases, and begins with its words."""
    ours = STARTERS[name](Habits()).phases if name in STARTERS else {}
    return [title for title, _ in phases] == [*ours] and phases[0][1].strip() == ours[phases[0][0]]


def _run(commands: Sequence[str], otherwise: str = "the project's tests") -> str:
    quoted = [f"`{command}`" for command in commands]
    return " and ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:]))) or otherwise


def _bugfix(habits: Habits) -> _Starter:
    gates = [*habits.tests, *habits.checks]
    return _Starter(
        "Fix a bug",
        "Reproduce a bug, fix its cause, and leave a test that would have caught it.",
        ["Never weaken, skip or delete a test to make it pass.", "Keep unrelated changes out of the fix."],
        gates,
        {
            "Reproduce": "Write a test that fails because of the bug, before changing any code.",
            "Diagnose": "Find the cause, not only where it shows. Look for the same mistake nearby.\n"
            "If the bug can't be reproduced, stop and say what is missing.",
            "Fix": "Make the smallest change that removes the cause.",
            "Verify": f"Run the new test, then {_run(gates)}.",
        },
    )


def _release(habits: Habits) -> _Starter:
    gates = [*habits.tests, *habits.checks, *filter(None, [habits.build])]
    where = f" in `{habits.version_file}`" if habits.version_file else ""
    notes = f"Add the changes to `{habits.changelog}`" if habits.changelog else "Write the release notes"
    how = f" with `{habits.publish}`" if habits.publish else ""
    return _Starter(
        "Cut a release",
        "Choose the version, write the notes, check the exact commit, and publish it.",
        ["Ask before pushing a tag or publishing.", "Never reuse a version or move a tag."],
        gates,
        {
            "Prepare": "On a clean branch, list the commits since the last tag and choose the version.",
            "Version": f"Set the version{where}. {notes}, breaking changes first.",
            "Verify": f"On the commit to be released, run {_run(gates)}. After any change, start over.",
            "Publish": f"Tag that commit and publish it{how}. Check that the published version installs.",
        },
    )


def _migration(habits: Habits) -> _Starter:
    gates = [*habits.tests, *habits.checks]
    schema = f" Apply a schema change to a local database with `{habits.migrate}`." if habits.migrate else ""
    return _Starter(
        "Migrate a schema, data or a dependency",
        "Move from the old form to the new in steps that can each be undone.",
        ["Never edit a migration that has shipped.", "Ask before touching shared or production data."],
        gates,
        {
            "Survey": "List what depends on the old form, and decide how to roll back.",
            "Baseline": f"Run {_run(habits.tests)}, so that old failures aren't blamed on the migration.",
            "Migrate": f"Add the new form, move its users over, and only then remove the old one.{schema}",
            "Verify": f"Run {_run(gates)}. Try the rollback, and search for what still uses the old form.",
        },
    )


def _review(habits: Habits) -> _Starter:
    gates = [*habits.tests, *habits.checks]
    return _Starter(
        "Review a change",
        "Read a change against its purpose, check it, and report what matters most first.",
        ["Change no code unless asked.", "Report only what you can point to in the code."],
        gates,
        {
            "Read": "Read the change's purpose, then the whole diff and the callers of what it touches.",
            "Probe": "Look for wrong behaviour, unhandled input, broken compatibility and missing tests.",
            "Verify": f"If you trust the change enough to execute it, run {_run(gates)}.",
            "Report": "Give each finding its file, line, effect and fix, the worst first.",
        },
    )


STARTERS = {"release": _release, "bugfix": _bugfix, "migration": _migration, "review": _review}
