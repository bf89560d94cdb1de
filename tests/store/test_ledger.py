import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.core.clock import system_clock
from memorix.store import backups
from memorix.store.ledger import Ledger
from memorix.store.migrations import MIGRATIONS, Migration
from memorix.store.sqlite import begin, connect, locked

SOURCE = {"type": "source", "id": "s1", "text": "Seen in production."}
ADD_TABLE = Migration("notes", lambda db: db.create_table("notes", {"text": str}))


def write(folder, steps=MIGRATIONS, record=SOURCE):
    with closing(Ledger(folder, system_clock, steps)) as ledger, ledger.writing():
        ledger.append(record)


def read(folder, steps=MIGRATIONS):
    with closing(Ledger(folder, system_clock, steps)) as ledger:
        return ledger.record("source", "s1")


def applied(file):
    with closing(sqlite3.connect(file)) as db:
        return [name for (name,) in db.execute("SELECT name FROM schema_migrations ORDER BY version")]


def test_reading_creates_nothing(tmp_path):
    assert (read(tmp_path), list(tmp_path.iterdir())) == (None, [])


def test_migrations_run_in_order_each_after_a_backup(tmp_path):
    write(tmp_path)
    steps = [*MIGRATIONS, ADD_TABLE, Migration("index", lambda db: db["notes"].create_index(["text"]))]
    assert read(tmp_path, steps) == SOURCE
    names = [step.name for step in steps]
    assert applied(tmp_path / "ledger.db") == names
    taken = [backup.path for backup in reversed(backups.listed(tmp_path))]
    assert [applied(backup) for backup in taken] == [names[:-2], names[:-1]]
    taken[0].replace(tmp_path / "ledger.db")
    assert read(tmp_path) == SOURCE


def test_a_failed_migration_leaves_the_ledger_as_it_was(tmp_path):
    def half_done(db):
        ADD_TABLE.apply(db)
        db["records"].delete_where()
        db.execute("SELECT * FROM missing")

    write(tmp_path)
    with pytest.raises(MemorixError, match="no such table"):
        read(tmp_path, [*MIGRATIONS, Migration("broken", half_done)])
    assert read(tmp_path) == read(tmp_path, [*MIGRATIONS, ADD_TABLE]) == SOURCE


KILLED = """
import os, sys
from pathlib import Path
from memorix.core.clock import system_clock
from memorix.store.ledger import Ledger
from memorix.store.migrations import MIGRATIONS, Migration

def step(number):
    def apply(db):
        db.execute("PRAGMA cache_spill = 1")  # so that the file itself is half-changed
        db.execute(f"CREATE TABLE step{number} AS SELECT zeroblob(5000000)")
        if number == int(sys.argv[2]):
            db.execute("DELETE FROM records")
            os._exit(9)
    return Migration(f"step{number}", apply)

Ledger(Path(sys.argv[1]), system_clock, [*MIGRATIONS, step(1), step(2)]).last()
"""


@pytest.mark.parametrize("step", [1, 2])
def test_a_process_that_dies_in_a_migration_step_leaves_the_step_before(tmp_path, step):
    write(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(step)]).returncode == 9
    assert (tmp_path / "ledger.db-journal").exists()
    assert read(tmp_path, [*MIGRATIONS, *[ADD_TABLE] * (step - 1)]) == SOURCE
    assert applied(tmp_path / "ledger.db") == applied(backups.listed(tmp_path)[0].path)


@pytest.mark.parametrize(("progress", "waits"), [([1, 2, 3, 3], 3), (range(100), 8)])
def test_a_writer_waits_on_while_others_finish_but_not_for_ever(tmp_path, progress, waits):
    tried = []
    with locked(tmp_path / "lock"), closing(connect(tmp_path / "lock", wait=0)) as db:
        db.set_trace_callback(tried.append)
        with pytest.raises(sqlite3.OperationalError):
            begin(db, iter(progress).__next__)
    assert len(tried) == waits


@pytest.mark.parametrize("use", [read, write])
def test_a_newer_or_corrupt_ledger_is_refused_untouched(tmp_path, use):
    write(tmp_path, [*MIGRATIONS, ADD_TABLE])
    file = tmp_path / "ledger.db"
    for content, advice in ((file.read_bytes(), "Upgrade Memorix"), (b"junk" * 2000, "is corrupt")):
        file.write_bytes(content)
        with pytest.raises(MemorixError, match=advice):
            use(tmp_path)
        assert file.read_bytes() == content


def test_a_running_process_stops_writing_once_a_newer_release_has_migrated(tmp_path):
    write(tmp_path)
    with closing(Ledger(tmp_path, system_clock)) as running:
        running.last()
        read(tmp_path, [*MIGRATIONS, ADD_TABLE])
        with pytest.raises(MemorixError, match="newer Memorix"), running.writing():
            pass


def test_a_held_lock_stops_a_write_with_a_cause_but_no_read_and_no_later_write(make_repo, open_project):
    project = open_project(make_repo({"a.txt": "a"}))
    api.remember(project, "Invoices go out daily.")
    project.memory.ledger._db.execute("PRAGMA busy_timeout = 20")  # rather than 15 s
    with closing(sqlite3.connect(project.home / "ledger.db", isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert len(api.search(project, "invoices")["claims"]) == 1
        with pytest.raises(MemorixError, match="Nothing was changed"):
            api.remember(project, "Never force a push.")
    assert api.remember(project, "Never force a push.")["outcome"] == "stored"


def test_a_backup_put_in_the_ledgers_place_is_followed(make_repo, open_project):
    project = open_project(make_repo({"a.txt": "a"}))
    api.remember(project, "Invoices go out daily.")
    saved = (project.home / "ledger.db").read_bytes()
    api.remember(project, "Never force a push.")
    project.close()
    (project.home / "ledger.db").write_bytes(saved)
    assert [claim["text"] for claim in api.check(project)["claims"]] == ["Invoices go out daily."]


WRITER = """
import sys
from memorix import api
print(flush=True)
sys.stdin.read()
with api.Project() as project:
    print(api.remember(project, "Everyone says this.")["id"])
    for n in range(15):
        print(api.remember(project, f"Fact {n} of writer {sys.argv[1]}.", subject=f"{sys.argv[1]} {n}")["id"])
"""


def test_writers_that_start_at_once_on_an_empty_folder_lose_nothing(make_repo, open_project, data_dir):
    repo = make_repo({"a.txt": "a"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": repo.root}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], **pipes) for name in "wxyz"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    acknowledged = set()
    for writer in writers:
        with writer:
            acknowledged.update(writer.stdout.read().split())
        assert writer.returncode == 0
    claims = api.check(open_project(repo))["claims"]
    assert ({claim["id"] for claim in claims}, len(claims)) == (acknowledged, 61)
    assert claims[0]["confirmations"] == 3
    if os.name == "posix":
        assert not [file for file in [data_dir, *data_dir.rglob("*.db")] if file.stat().st_mode & 0o077]
