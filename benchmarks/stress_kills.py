"""Kills an operation at a random moment, looks at what it left, and then goes on as a user would."""

import json
import os
import random
import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.stress_processes import (
    Child,
    add_migration,
    claim,
    repository,
    talk,
    turn_events,
    unsound,
    write_code,
)

Say = Callable[[str], None]  # "start" when the work begins; anything else is an acknowledgement

_CLAIMS = 60
_FILES = 130
_PARTIAL = (".tmp", "-journal", "draft")  # how the names of files that are being written end
_NOW = datetime(2027, 3, 1, tzinfo=UTC)  # so that a page comes out the same each time


class Store:
    """An operation: what comes before it, the work, and what must be the same however often it is killed."""

    def prepare(self, project: Any) -> None:
        _import(project, "old", _CLAIMS)

    def work(self, project: Any, say: Say) -> None:
        from memorix import api

        say("start")
        for n in range(8):
            say(api.remember(project, claim("new", n))["id"])

    def outcome(self, project: Any) -> object:
        from memorix import api

        return sorted(one["text"] for one in api.check(project)["claims"])


class Index(Store):
    def prepare(self, project: Any) -> None:
        super().prepare(project)
        write_code(project.root, _FILES, version=1)

    def work(self, project: Any, say: Say) -> None:
        from memorix import api

        # The parsers are new interpreters, so the work starts when the first takes up a file.
        api.index(project, lambda done, _: say("start") if done == 1 else None)

    def outcome(self, project: Any) -> object:
        from memorix import api

        workset = api.context(project, "Fix the total in tariff_step_4_7")
        return workset["snapshot"]["completeness"], workset["start"], super().outcome(project)


class Compile(Store):
    def prepare(self, project: Any) -> None:
        from memorix.knowledge.workspace.pages.operations import compile_wiki

        super().prepare(project)
        compile_wiki(project)
        _import(project, "more", _CLAIMS)

    def work(self, project: Any, say: Say) -> None:
        from memorix.knowledge.workspace.pages.operations import compile_wiki

        say("start")
        compile_wiki(project)

    def outcome(self, project: Any) -> object:
        from memorix.knowledge.workspace.review.operations import review_queue

        return _pages(project.home), review_queue(project)["items"]


class Import(Store):
    def prepare(self, project: Any) -> None:
        from memorix import api
        from memorix.capture.conversations.checkpoints import checkpoint_record
        from memorix.core.clock import timestamp

        elsewhere = {**os.environ, "MEMORIX_DATA_DIR": str(project.root.with_name("elsewhere"))}
        with api.Project(project.root, environ=elsewhere) as other:
            ledger = other.memory.ledger
            for part in "abc":  # checkpoints are cheap, and make the import three transactions long
                _import(other, part, _CLAIMS // 2)
                with ledger.writing():
                    for n in range(700):
                        ledger.append(
                            checkpoint_record(f"{part}{n}", part, timestamp(_NOW), task=claim(part, n))
                        )
            project.root.with_name("export").write_text("\n".join(api.export_ledger(other)))

    def work(self, project: Any, say: Say) -> None:
        from memorix import api

        say("start")
        api.import_file(project, project.root.with_name("export"))

    def outcome(self, project: Any) -> object:
        from memorix import api

        return list(api.export_ledger(project)), project.memory.count


class Migration(Import):
    def prepare(self, project: Any) -> None:
        _import(project, "old", 5 * _CLAIMS)

    def work(self, project: Any, say: Say) -> None:
        ledger = project.memory.ledger
        say("start")
        ledger.last()


class Restore(Import):
    def prepare(self, project: Any) -> None:
        from memorix import api

        _import(project, "old", _CLAIMS)
        api.remember(project, claim("new", 1))  # which is in no backup
        project.memory.close()
        with (project.home / "ledger.db").open("r+b") as file:
            file.write(b"junk" * 100)

    def work(self, project: Any, say: Say) -> None:
        from memorix.ledgers.backups import restore_backup

        _ = project.home
        say("start")
        restore_backup(project)


class Transcripts(Store):
    def prepare(self, project: Any) -> None:
        from memorix import api

        api.ingest(project, transcripts=True)
        for n in range(8):
            talk(project.root, f"talk{n}", range(6))

    def work(self, project: Any, say: Say) -> None:
        from memorix import api

        say("start")
        api.ingest(project)

    def outcome(self, project: Any) -> object:
        passages = project.passages.select("TRUE ORDER BY id")
        return [(one.id, one.turn, one.sentences) for one in passages], project.passages.index.size()


class Erase(Transcripts):
    def prepare(self, project: Any) -> None:
        from memorix import api

        super().prepare(project)
        api.ingest(project)

    def work(self, project: Any, say: Say) -> None:
        from memorix.knowledge.passages.forgetting import forget_conversation, passage_named

        say("start")
        if passage_named(project, "talk3"):  # otherwise the user sees that it is gone
            forget_conversation(project, "talk3", purge=True)

    def outcome(self, project: Any) -> object:
        files = (file for file in project.home.rglob("*") if file.is_file())
        return super().outcome(project), [file.name for file in files if b"talk3x" in file.read_bytes()]


class Hooks(Transcripts):
    """A server does the same, so this is also a server that is killed while it has a hook's event."""

    def prepare(self, project: Any) -> None:
        from memorix import api

        api.ingest(project, transcripts=True)
        talk(project.root, "talk", range(3))

    def work(self, project: Any, say: Say) -> None:
        from memorix.surfaces.hooks.dispatch import handle
        from memorix.surfaces.hooks.events import read_event

        say("start")
        for event in turn_events(project.root, "talk", 0):
            handle(read_event(event, "claude", "", None))

    def outcome(self, project: Any) -> object:
        from memorix.capture.conversations.learned import list_commands

        return super().outcome(project), [one["outcome"] for one in list_commands(project)["commands"]]


_KINDS = (Store, Index, Compile, Import, Migration, Restore, Transcripts, Erase, Hooks)
OPERATIONS = {kind.__name__.lower(): kind() for kind in _KINDS}


def run(name: str, kills: int, seed: int, folder: Path) -> dict[str, Any]:
    return Child(partial(_scenario, name, kills, random.Random(seed), folder)).result()


def _scenario(name: str, kills: int, chance: random.Random, folder: Path) -> dict[str, Any]:
    operation, root, data = OPERATIONS[name], repository(folder / "project", _FILES), folder / "data"

    def forked(work: Callable[[Any], Any]) -> Child:
        from memorix import api

        def opened() -> Any:
            with api.Project(root, clock=lambda: _NOW) as project:
                return work(project)

        return Child(opened)

    home = forked(partial(_prepare, operation)).result()
    shutil.copytree(data, folder / "saved")
    if name == "migration":
        add_migration()
    whole = [_pages(home)]
    seconds, expected = forked(partial(_undisturbed, operation)).result()
    whole.append(_pages(home))
    counts, faults = Counter[str](), Counter[str]()
    while counts["kills"] < kills:
        shutil.rmtree(data)
        shutil.copytree(folder / "saved", data)
        heard, told = os.pipe()
        victim = forked(partial(_victim, operation, told))
        os.close(told)
        with os.fdopen(heard, "rb", 0) as lines:
            if lines.readline() != b"start\n":
                raise RuntimeError(f"It ended before it began: {victim.result()}")
            time.sleep(chance.uniform(0, seconds))
            # Most of the time goes into reading and thinking, so every other kill waits for a write.
            until = time.monotonic() + seconds * (counts["kills"] % 2)
            while time.monotonic() < until and not _is_writing(home):
                time.sleep(0.0002)
            with suppress(ProcessLookupError):
                os.killpg(victim.pid, signal.SIGKILL)
            said = lines.read().decode().split()
        victim.wait()
        if "end" in said:
            counts["too late"] += 1
            seconds *= 0.95
            continue
        counts.update({"kills": 1, "in mid-write": int(_is_writing(home)), "acknowledged": len(said)})
        try:
            forked(partial(_inspect, operation, said, whole, expected)).result()
        except RuntimeError as error:
            faults[str(error)[-1000:]] += 1
    return {**counts, "faults": dict(faults)}


def _prepare(operation: Store, project: Any) -> Path:
    from memorix import api

    api.index(project)
    operation.prepare(project)
    return project.home


def _undisturbed(operation: Store, project: Any) -> tuple[float, object]:
    times: list[float] = []
    operation.work(project, lambda _: times.append(time.monotonic()))
    return time.monotonic() - times[0], operation.outcome(project)


def _victim(operation: Store, told: int, project: Any) -> None:
    def say(line: str) -> None:
        os.write(told, f"{line}\n".encode())

    operation.work(project, say)
    say("end")


def _inspect(
    operation: Store, acknowledged: list[str], whole: list[dict], expected: object, project: Any
) -> None:
    from memorix import api
    from memorix.codegraph.index.segment import read_segment
    from memorix.health.checks import ledger_fault
    from memorix.store import backups
    from memorix.store.restoring import backup_fault

    home = project.home
    for name, content in _pages(home).items():
        assert content in [pages.get(name) for pages in whole], f"{name} is neither the old page nor the new"
    for segment in home.rglob("*.segment"):
        read_segment(segment)
    assert not any(backup_fault(backup.path) for backup in backups.listed(home)), "a backup is damaged"
    if not isinstance(operation, Restore):  # which starts from a damaged ledger
        assert api.context(project, "Fix the total in tariff_step_4_7")["start"]
        assert (fault := ledger_fault(home)) is None, fault
        assert not (faults := [*filter(None, map(unsound, home.parents[1].rglob("*.db")))]), faults
    assert all(project.memory.get(id_) for id_ in acknowledged), "an acknowledged claim is missing"
    operation.work(project, lambda _: None)
    assert (got := operation.outcome(project)) == expected, _difference(repr(got), repr(expected))
    assert api.remember(project, claim("next", 1))["outcome"] in ("stored", "conflict")
    assert (fault := ledger_fault(home)) is None, fault


def _difference(got: str, expected: str) -> str:
    at = max(len(os.path.commonprefix([got, expected])) - 60, 0)  # noqa: RUF071
    return f"a second run gave {got[at : at + 200]} where an undisturbed one gave {expected[at : at + 200]}"


def _import(project: Any, writer: str, claims: int) -> None:
    from memorix.capture.imports.transfer import import_text

    import_text(project, "\n".join(json.dumps({"text": claim(writer, n)}) for n in range(claims)))


def _pages(home: Path) -> dict[str, bytes]:
    return {str(path): path.read_bytes() for path in home.glob("workspace/**/*.md") if path.name != "log.md"}


def _is_writing(home: Path) -> bool:
    return any(name.endswith(_PARTIAL) for _, _, names in os.walk(home) for name in names)
