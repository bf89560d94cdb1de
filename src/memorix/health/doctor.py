"""Runs every health check, each on its own, and applies the fixes that are safe."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypedDict

from memorix.core.config import load_settings
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.health import checks
from memorix.health.checks import Check, failed
from memorix.project import Project

Examiner = Callable[[Project], Iterable[Check]]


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


class _Step(NamedTuple):
    name: str
    examine: Callable[[Project], Check | None]
    needs: tuple[str, ...] = ()  # the checks whose failure would explain an error in this one


_HOME = ("data-directory", "project")
_STEPS = (
    _Step("project", checks.identity, ("data-directory",)),
    _Step("config", checks.config),
    _Step("git", checks.git_repository),
    _Step("ledger", checks.ledger, _HOME),
    _Step("ledger-writes", checks.ledger_writes, (*_HOME, "ledger")),
    _Step("search-tables", checks.search_tables, (*_HOME, "ledger")),
    _Step("provider", checks.provider, (*_HOME, "config")),
    _Step("snapshot", checks.snapshot, (*_HOME, "config")),
    _Step("embeddings", checks.embeddings),
    _Step("workspace", checks.workspace, _HOME),
    _Step("lint", checks.lint, (*_HOME, "config", "ledger", "workspace")),
    _Step("adapters", checks.adapters, (*_HOME, "workspace")),
    _Step("jobs", checks.jobs, (*_HOME, "ledger-writes")),
    _Step("hook-failures", checks.hook_failures),
)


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
    examine = partial(_examine, Path(path), agents, environ)
    repairs: dict[str, str | None] = {}  # of each check that was repaired, why that failed
    while True:
        with ExitStack() as opened:
            found = list(examine(opened))
            # One repair can let a later check run for the first time. None is tried twice.
            due = [one for one in found if fix and not one.ok and one.repair and one.name not in repairs]
            repairs |= {check.name: _repair(check) for check in due}
        if not due:
            break
    return {"ok": all(check.ok for check in found), "checks": [_json(check, repairs) for check in found]}


def _examine(
    path: Path, agents: Examiner | None, environ: Mapping[str, str], opened: ExitStack
) -> Iterator[Check]:
    folder = load_settings(None, environ).data_dir
    broken: set[str] = set()

    def run(name: str, needs: Iterable[str], examine: Callable[[], Check | None]) -> Iterator[Check]:
        try:
            check = examine()
        except Exception as error:  # noqa: BLE001 - whatever went wrong is this check's finding
            check = failed(name, error)
            if cause := next((need for need in needs if need in broken), None):
                check = replace(check, message="Not checked.", fix=f"Mend {cause} first.")
        if check:
            broken.update([] if check.ok else [name])
            yield check

    yield from run("data-directory", (), partial(checks.directory, folder))
    yield from run("permissions", ["data-directory"], partial(checks.permissions, folder))
    try:
        project = opened.enter_context(Project(path, environ=environ))
    except (MemorixError, OSError) as error:
        yield failed("project", error)
        return
    for step in _STEPS:
        yield from run(step.name, step.needs, partial(step.examine, project))
    try:
        yield from agents(project) if agents else ()
    except Exception as error:  # noqa: BLE001 - as above
        yield failed("agents", error)


def _repair(check: Check) -> str | None:
    assert check.repair is not None
    try:
        check.repair()
    except Exception as error:  # noqa: BLE001 - it is reported with the check, and the other repairs go on
        return str(error)
    return None


def _json(check: Check, repairs: Mapping[str, str | None]) -> CheckJson:
    tried = check.name in repairs
    message = check.message
    if tried and not check.ok:
        message += (
            f" The fix failed: {repairs[check.name]}" if repairs[check.name] else " The fix didn't help."
        )
    return {
        "name": check.name,
        "ok": check.ok,
        "message": one_line(redact(message)),
        "fix": one_line(redact(check.fix)) if check.fix else None,
        "fixable": bool(check.repair) and not check.ok and not tried,
        "fixed": tried and check.ok,
    }
