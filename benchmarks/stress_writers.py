"""Servers, commands and hooks write from four worktrees, while a worker runs jobs and an index is rebuilt."""

import json
import os
import re
import statistics
import time
import traceback
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.stress_processes import (
    Child,
    Command,
    add_migration,
    claim,
    git,
    hook,
    repository,
    talk,
    turn_events,
    unsound,
    write_code,
)

STATES = ("in-use", "empty", "needs-migration")

_WORKTREES = 4
_FILES = 120  # more than a call parses on the spot
_CLAIMS_BEFORE = 300
_READ_EVERY = 10  # claims
_PAUSE_SECONDS = 3  # of the worker and the indexer


@dataclass
class Report:
    stored: dict[str, str] = field(default_factory=dict)  # each text, with the start of its id
    seconds: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def run(state: str, processes: int, claims: int, folder: Path) -> dict[str, Any]:
    return Child(partial(_scenario, state, processes, claims, folder)).result()


def _scenario(state: str, processes: int, claims: int, folder: Path) -> dict[str, Any]:
    roots = [repository(folder / "project", _FILES)]
    for n in range(1, _WORKTREES + 1):  # the last is the indexer's
        git(roots[0], "worktree", "add", "-q", "--detach", str(folder / f"worktree{n}"))
        roots.append(folder / f"worktree{n}")
    (folder / "data").mkdir()
    (folder / "data/keep-conversations").touch()
    before = 0 if state == "empty" else min(_CLAIMS_BEFORE, claims * 2)
    if before:
        Child(partial(_fill, roots[0], before)).result()
    if state == "needs-migration":
        add_migration()
    gate, opener = os.pipe()
    done = folder / "done"

    def released(work: Callable[[Report], None]) -> Report:
        os.close(opener)
        os.read(gate, 1)
        report = Report()
        try:
            work(report)
        except Exception:  # noqa: BLE001
            report.faults.append(traceback.format_exc()[-1000:])
        return report

    roles = (_server, _commands, _server, _hooked)
    writers = [
        Child(partial(released, partial(roles[n % 4], roots[n // 4 % _WORKTREES], f"w{n}", claims)))
        for n in range(processes)
    ]
    others = [Child(partial(released, partial(work, roots[-1], done))) for work in (_worker, _indexer)]
    os.close(opener)  # all start at once
    reports = [child.result() for child in writers]
    done.touch()
    reports += [child.result() for child in others]
    return _judged(roots[0], reports, before, processes * claims)


def _fill(root: Path, claims: int) -> None:
    from memorix import api
    from memorix.capture.imports.transfer import import_text

    with api.Project(root) as project:
        api.index(project)
        import_text(project, "\n".join(json.dumps({"text": claim("old", n)}) for n in range(claims)))


def _server(root: Path, name: str, claims: int, report: Report) -> None:
    server = Command(root, "serve")

    def ask(method: str, **params: object) -> dict[str, Any]:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin)
        return json.loads(server.stdout.readline())["result"]

    def call(tool: str, **arguments: str) -> str | None:
        result = ask("tools/call", name=tool, arguments=arguments)
        report.faults += [result["content"][0]["text"]] * result["isError"]
        return None if result["isError"] else result["content"][0]["text"]

    ask(
        "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": name, "version": "1"}
    )
    print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin)
    for n in range(claims):
        started = time.monotonic()
        if answer := call("memorix_store", text=claim(name, n)):
            report.stored[claim(name, n)] = re.findall(r"\[(\w+)\]", answer)[0]
        report.seconds.append(time.monotonic() - started)
        if n % _READ_EVERY == 0 and (workset := call("memorix_project_context", task=claim(name, n))):
            report.counts["worksets"] += 1
            report.faults += re.findall(r".*Memory is unavailable.*", workset)
    report.faults += filter(None, server.finish()[2:])


def _commands(root: Path, name: str, claims: int, report: Report, first: int = 0) -> None:
    for n in range(first, claims):
        started = time.monotonic()
        status, output, errors = Command(root, "remember", claim(name, n), "--json").finish()
        report.seconds.append(time.monotonic() - started)
        if not status:
            report.stored[claim(name, n)] = json.loads(output)["id"]
        report.faults += filter(None, [errors])


def _hooked(root: Path, name: str, claims: int, report: Report) -> None:
    """An agent whose hooks keep its turns, commands and checkpoints: through a server, if one is free."""
    for first in range(0, claims, _READ_EVERY):
        talk(root, name, [first])
        report.counts["turns"] += 1
        for event in turn_events(root, name, first):
            errors = hook(root, event)
            late = "It gave up after" in errors  # as it should, rather than hold the agent up
            report.counts["hooks that gave up" if late else "hooks"] += 1
            report.faults += [errors] * bool(errors and not late)
        _commands(root, name, min(first + _READ_EVERY, claims), report, first)


def _worker(root: Path, done: Path, report: Report) -> None:
    from memorix import api
    from memorix.jobs.control import run_jobs

    os.nice(10)  # as a real one does
    with api.Project(root) as project:
        api.init_workspace(project)
        while True:
            report.faults += [failure["error"] for failure in run_jobs(project, "wiki-compile")["failures"]]
            report.counts["rounds of jobs"] += 1
            if _paused(done):
                return


def _indexer(root: Path, done: Path, report: Report) -> None:
    while True:
        write_code(root, _FILES, version=report.counts["indexes"] + 1)
        status, _, errors = Command(root, "index", "--json").finish()
        report.faults += [errors] * bool(status or "memorix:" in errors)
        report.counts["indexes"] += 1
        if _paused(done):
            return


def _paused(done: Path) -> bool:
    until = time.monotonic() + _PAUSE_SECONDS
    while not done.exists() and time.monotonic() < until:
        time.sleep(0.1)
    return done.exists()


def _judged(root: Path, reports: list[Report], before: int, asked: int) -> dict[str, Any]:
    """Against the ledger's own records, and against what a search of its index would see."""
    from memorix import api
    from memorix.health.checks import ledger_fault
    from memorix.store import backups
    from memorix.store.restoring import backup_fault

    faults = [fault for report in reports for fault in report.faults]
    with api.Project(root) as project:
        records = [json.loads(line) for line in api.export_ledger(project)]
        held = {one["set"]["text"]: one["claim"] for one in records if one.get("kind") == "asserted"}
        indexed = len(api.check(project)["claims"])
        taken = backups.listed(project.home)
        faults += filter(None, [ledger_fault(project.home), *(backup_fault(one.path) for one in taken)])
        kept = len(project.passages.select("commit_id = ''"))
        api.ingest(project)  # which reads what a hook that gave up has left
        turns = len(project.passages.select("commit_id = ''"))
        faults += filter(None, map(unsound, project.settings.data_dir.rglob("*.db")))
        logged = project.settings.data_dir / "hook-failures.jsonl"
        faults += (
            [line for line in logged.read_text().splitlines() if "gave up" not in line]
            if logged.exists()
            else []
        )
        homes = len(list(project.home.parent.iterdir()))
    stored = {text: id_ for report in reports for text, id_ in report.stored.items()}
    lost = [text for text, id_ in stored.items() if not held.get(text, "").startswith(id_)]
    faults += [f"Lost: {text}" for text in lost]
    if not indexed == len(held) == before + asked or homes != 1:
        faults.append(f"{len(held)} claims, {indexed} indexed, of {before + asked}, in {homes} ledgers")
    if turns != sum(report.counts["turns"] for report in reports):
        faults.append(f"{turns} turns were kept.")
    seconds = sorted(second for report in reports for second in report.seconds)
    return {
        "acknowledged": len(stored),
        "lost": len(lost),
        "faults": dict(Counter(faults).most_common(10)),
        "checkpoints": sum(one["type"] == "checkpoint" for one in records),
        "turns kept by hooks": kept,
        "migrations backed up": sum(one.label.startswith("schema") for one in taken),
        **sum((report.counts for report in reports), Counter()),
        "write seconds": {
            "median": round(statistics.median(seconds), 2),
            "p99": round(seconds[len(seconds) * 99 // 100], 2),
            "most": round(seconds[-1], 2),
        },
    }
