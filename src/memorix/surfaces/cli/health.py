"""The `status`, `doctor` and `knowledge jobs` commands."""

import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import (
    folder_option,
    json_option,
    project_folder,
    usual_options,
)
from memorix.surfaces.cli.output import (
    painted_commands,
    print_json,
    print_result,
    print_with_message,
    wants_json,
)
from memorix.surfaces.wording.health import badges, describe, job_list, jobs_cancelled

if TYPE_CHECKING:
    from memorix.health.doctor import CheckJson, Diagnosis
    from memorix.project import Project
_MARK = len("fixed ")
_LABEL = len("Workspace  ")
_NARROWEST = 30


@click.command()
@click.argument("action", type=click.Choice(["list", "run", "cancel"]), default="list")
@click.argument("kind", required=False)
@usual_options
def jobs(project: "Project", action: str, kind: str | None) -> None:
    """List the background jobs, run them now, or cancel them.

    `run` takes what is queued, and a KIND such as wiki-lint; it exits 1 if one fails.
    """
    from memorix.jobs.control import cancel_jobs, list_jobs, run_jobs

    if action == "cancel":
        print_with_message(cancel_jobs(project, kind), jobs_cancelled)
        return
    report = run_jobs(project, kind) if action == "run" else list_jobs(project, kind)
    print_with_message(report, job_list(report, project.root))
    if action == "run" and report["failures"]:
        sys.exit(1)


@click.command()
@click.option("--fix", is_flag=True, help="Apply the fixes that can lose nothing, and check again.")
@json_option
@folder_option
def doctor(fix: bool, folder: Path | None) -> None:
    """Check the data, the project and each agent's setup.

    Each finding says how to fix it. Exits with 1 if one is left.
    """
    from memorix.health.doctor import diagnose
    from memorix.surfaces.agents.checks import agent_checks

    diagnosis = diagnose(project_folder(folder), fix=fix, agents=agent_checks)
    print_result(diagnosis, _diagnosis_text)
    sys.exit(0 if diagnosis["ok"] else 1)


@click.command()
@usual_options
def status(project: "Project") -> None:
    """Say what is known here, and what needs attention."""
    from memorix.health.status import attention
    from memorix.surfaces.agents.checks import connected

    summary, agents = attention(project, judge_all=True), connected(project)
    if wants_json():
        print_json({**summary, "badges": badges(summary), "agents": agents})
        return
    facts = {**describe(summary), "Agents": ", ".join(agents) or "none; `memorix setup` connects one"}
    for label, fact in facts.items():
        click.echo(click.style(f"{label:{_LABEL}}", bold=True) + painted_commands(fact))
    due = [badge for badge in badges(summary) if not badge["ok"]]
    click.secho("\nNeeds attention" if due else "\nNothing needs attention.", fg="yellow" if due else "green")
    width = min(max((len(badge["message"]) for badge in due), default=0), 50)
    for badge in due:
        click.echo(f"  {badge['message']:{width}}  {click.style(badge['command'], fg='cyan')}")


def _check_lines(check: "CheckJson", width: int) -> list[str]:
    word = "fixed" if check["fixed"] else "ok" if check["ok"] else "FAIL"
    mark = click.style(f"{word:{_MARK}}", fg="green" if check["ok"] else "red", bold=word != "ok")
    said = _wrapped(check["message"], _MARK + width)
    if check["fix"] and not check["ok"]:
        said.append(f"Fix: {check['fix']}")  # whole, so that its command can be copied
    return [f"{mark}{check['name']:{width}}{said[0]}", *(" " * (_MARK + width) + line for line in said[1:])]


def _wrapped(text: str, indent: int) -> list[str]:
    if not sys.stdout.isatty():
        return [text]
    room = max(shutil.get_terminal_size().columns - indent, _NARROWEST)
    return textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False) or [""]


def _diagnosis_text(diagnosis: "Diagnosis") -> str:
    checks = diagnosis["checks"]
    fixed, fixable = sum(check["fixed"] for check in checks), sum(check["fixable"] for check in checks)
    left = sum(not check["ok"] for check in checks)
    verdict = f"{left} of {len(checks)} checks failed." if left else f"All {len(checks)} checks passed."
    verdict = f"Fixed {fixed}. " * bool(fixed) + verdict
    verdict += f" `memorix doctor --fix` mends {fixable}." * bool(fixable)
    width = max(len(check["name"]) for check in checks) + 2
    lines = [line for check in checks for line in _check_lines(check, width)]
    return painted_commands("\n".join([*lines, "", verdict]))
