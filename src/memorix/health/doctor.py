"""Runs every health check, each on its own, and applies the fixes that are safe."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypedDict

from memorix.core.config import load_settings
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.health import checks
from memorix.health.checks import Check, failed
from memorix.project import Project

Examiner = Callable[[Project], Iterable[tuple[str, Check]]]


class CheckJson(TypedDict):
    name: str
    ok: bool
    message: str
    fix: str | None
    fixable: bool  # by `fix=True`
    fixed: bool  # it failed, was repaired, and now passes


class Diagnosis(TypedDict):
    ok: bool
    checks: list[CheckJson]


_HOME = ("data-directory", "project")
# Each check, with those whose failure would explain an error in it.
_STEPS = {
    "project": (checks.identity, ("data-directory",)),
    "config": (checks.config, ()),
    "git": (checks.git_repository, ()),
    "ledger": (checks.ledger, _HOME),
    "ledger-writes": (checks.ledger_writes, (*_HOME, "ledger")),
    "search-tables": (checks.search_tables, (*_HOME, "ledger")),
    "provider": (checks.provider, (*_HOME, "config")),
    "snapshot": (checks.snapshot, (*_HOME, "config")),
    "embeddings": (checks.embeddings, ()),
    "workspace": (checks.workspace, _HOME),
    "lint": (checks.lint, (*_HOME, "config", "ledger", "workspace")),
    "adapters": (checks.adapters, (*_HOME, "workspace")),
    "jobs": (checks.jobs, (*_HOME, "ledger-writes")),
    "hook-failures": (checks.hook_failures, ()),
}


def diagnose(
    path: str | os.PathLike[str] = ".",
    *,
    fix: bool = False,
    agents: Examiner | None = None,
    environ: Mapping[str, str] = os.environ,
) -> Diagnosis:
    """The health of the project that contains `path`: a path, since it may be too broken to open.

    `fix` applies the safe fixes and then checks everything again. `agents` adds the checks of their setup.
    """
    repairs: dict[str, str | None] = {}  # of each check that was repaired, why that failed
    while True:
        with ExitStack() as opened:
            found = _examine(Path(path), agents, environ, opened)
            # One repair can let a later check run for the first time. None is tried twice.
            due = {name: one.repair for name, one in found if fix and one.repair and name not in repairs}
            repairs |= {name: _tried(repair) for name, repair in due.items()}
        if not due:
            listed = [_json(name, check, repairs) for name, check in found]
            return {"ok": all(check["ok"] for check in listed), "checks": listed}


def _examine(
    path: Path, agents: Examiner | None, environ: Mapping[str, str], opened: ExitStack
) -> list[tuple[str, Check]]:
    folder = load_settings(None, environ).data_dir
    found: dict[str, Check] = {}

    def run(name: str, needs: Iterable[str], examine: Callable[[], Check | None]) -> None:
        try:
            if check := examine():
                found[name] = check
        except Exception as error:  # noqa: BLE001 - whatever went wrong is this check's finding
            cause = next((need for need in needs if not found[need].ok), None)
            found[name] = Check("Not checked.", f"Mend {cause} first.") if cause else failed(error)

    run("data-directory", (), partial(checks.directory, folder))
    run("permissions", ["data-directory"], partial(checks.permissions, folder))
    try:
        project = opened.enter_context(Project(path, environ=environ))
    except (MemorixError, OSError) as error:
        return [*found.items(), ("project", failed(error))]
    for name, (examine, needs) in _STEPS.items():
        run(name, needs, partial(examine, project))
    try:
        return [*found.items(), *(agents(project) if agents else ())]
    except Exception as error:  # noqa: BLE001 - as above
        return [*found.items(), ("agents", failed(error))]


def _tried(repair: Callable[[], object]) -> str | None:
    """Why it failed, if it did."""
    try:
        repair()
    except Exception as error:  # noqa: BLE001 - it is reported with the check, and the other repairs go on
        return str(error)
    return None


def _json(name: str, check: Check, repairs: Mapping[str, str | None]) -> CheckJson:
    message, tried = check.message, name in repairs
    if tried and not check.ok:
        message += f" The fix failed: {repairs[name]}" if repairs[name] else " The fix didn't help."
    return {
        "name": name,
        "ok": check.ok,
        "message": one_line(redact(message)),
        "fix": one_line(redact(check.fix)) if check.fix else None,
        "fixable": bool(check.repair) and not tried,
        "fixed": tried and check.ok,
    }
