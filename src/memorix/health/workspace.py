"""Checks of the workspace, its pages and adapters, and of the work that runs unseen: jobs and hooks."""

import os
import shlex
from datetime import timedelta

from memorix.core.clock import timestamp
from memorix.core.text import counted, one_line
from memorix.health import hook_log
from memorix.health.status import Check, failing_jobs
from memorix.jobs.control import list_jobs, run_jobs
from memorix.knowledge.workspace.pages.operations import compile_wiki, init_workspace, lint_wiki
from memorix.knowledge.workspace.workflows.operations import workflow_apply
from memorix.project import Project
from memorix.repo.git import ignored

_RECENT = timedelta(days=1)
_MENDED_BY_COMPILING = ("`memorix knowledge compile`", "`memorix knowledge init`")


def workspace(project: Project) -> Check:
    if (found := project.workspace()) is None:
        return Check("workspace", True, "There is none yet. `memorix knowledge init` makes one.")
    where = found.shown()
    if not os.access(found.root, os.R_OK | os.W_OK | os.X_OK):
        return Check("workspace", False, f"Cannot write to {where}.", "Check its permissions.")
    is_in_git = found.versioned and project.checkout().has_git
    if is_in_git and ignored(project.root, [f"{where}/index.md"], even_tracked=True):
        fix = f"Remove the rule that `git check-ignore -v --no-index {shlex.quote(where)}/index.md` names."
        return Check("workspace", False, f"Git ignores {where}, so the team gets nothing from it.", fix)
    return Check("workspace", True, f"{'Versioned' if found.versioned else 'Private'}, in {where}.")


def lint(project: Project) -> Check:
    if (found := project.workspace()) is None:
        return Check("lint", True, "There are no pages or workflows.")
    findings = lint_wiki(project)["findings"]
    errors = [finding for finding in findings if finding["severity"] == "error"]
    if not errors:
        warnings = f" `memorix knowledge lint` lists {counted(len(findings), 'warning')}." * bool(findings)
        return Check("lint", True, f"No errors.{warnings}")

    def compile_again() -> None:
        init_workspace(project)
        compile_wiki(project, by="doctor")

    is_ours = any(command in error["fix"] for error in errors for command in _MENDED_BY_COMPILING)
    first = "{path}:{line}: {message}".format_map(errors[0])
    return Check(
        "lint",
        False,
        f"{counted(len(errors), 'error')}, first {first}" if errors[1:] else first,
        errors[0]["fix"] + " `memorix knowledge lint` lists them all." * bool(errors[1:]),
        compile_again if is_ours and not found.versioned else None,  # a team's pages change only in review
    )


def adapters(project: Project) -> Check:
    from memorix.knowledge.workspace.workflows.adapters import FORMATS, plan
    from memorix.knowledge.workspace.workflows.library import load

    planned = [
        (workflow, plan(workflow, agent, project.root))
        for workflow in load(project.workspace()).workflows
        for agent in FORMATS
    ]
    # A file that someone has edited is theirs, and no longer an adapter.
    rendered = [(workflow, one) for workflow, one in planned if one.action in ("update", "unchanged")]
    if retired := [one.path for workflow, one in rendered if workflow.status != "active"]:
        message = f"Agents still load {', '.join(retired)}, though its workflow is not active."
        return Check("adapters", False, message, "Delete it, or set `status: active` in the workflow.")
    if behind := [(workflow.id, one) for workflow, one in rendered if one.action == "update"]:
        commands = [
            f"`memorix knowledge workflow apply {shlex.quote(id_)} --agent {one.agent}`"
            for id_, one in behind
        ]
        return Check(
            "adapters",
            False,
            f"Rendered from an earlier version: {', '.join(one.path for _, one in behind)}.",
            f"Run {' and '.join(commands)}.",
            lambda: [workflow_apply(project, id_, one.agent) for id_, one in behind],
        )
    message = f"{counted(len(rendered), 'adapter')} up to date." if rendered else "No workflow is rendered."
    return Check("adapters", True, message)


def jobs(project: Project) -> Check:
    report = list_jobs(project)
    if not (kinds := dict.fromkeys(job["kind"] for job in failing_jobs(report))):
        return Check("jobs", True, "No job is failing.")
    errors = {failure["kind"]: failure["error"] for failure in reversed(report["failures"])}
    message = " ".join(
        f"{kind} failed: {one_line(errors.get(kind, 'Its worker died.'), 300)}" for kind in kinds
    )
    return Check("jobs", False, message, "Run `memorix knowledge jobs run`.", lambda: run_jobs(project))


def hook_failures(project: Project) -> Check:
    folder = project.settings.data_dir
    if not (failures := hook_log.hook_failures(folder, project.root, timestamp(project.clock() - _RECENT))):
        return Check("hook-failures", True, "No hook has failed here in the last day.")
    last = "{agent}'s {event} at {at:.16}: {error}".format_map(failures[0])
    return Check(
        "hook-failures",
        False,
        f"{counted(len(failures), 'hook')} failed here in the last day, last {last}",
        f"Remove the cause. This passes again in a day, or once you delete {folder / hook_log.NAME}.",
    )
