import json
import sqlite3
from contextlib import closing

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.health.checks import ledger_fault, write_fault
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.ledgers.backups import back_up, list_backups, restore_backup
from memorix.store import backups
from memorix.surfaces.wording.claims import answer_text
from memorix.surfaces.wording.ledgers import restored

PAGE = 4096
PRIVATE = "The pool was slowed down on purpose for the customer Zanzibarrow."


def store(project, numbers):
    return [api.remember(project, f"Shard s{n} is in region r{n}.", subject=f"s{n}")["id"] for n in numbers]


def texts(project):
    return sorted(claim["text"] for claim in api.check(project)["claims"])


def exported(project):
    return list(api.export_ledger(project))


def holding(folder, word):
    return [file for file in folder.rglob("*") if file.is_file() and word in file.read_bytes().lower()]


@pytest.fixture
def ledger(project):
    """A ledger whose last claim is in no backup."""
    store(project, range(20))
    back_up(project)
    store(project, [20])
    assert backups.listed(project.home)[0].label == "manual"
    return project.home / "ledger.db"


def test_backups_are_taken_unasked_and_stay_few(project, clock):
    for day in range(12):
        store(project, [3 * day, 3 * day + 1])
        clock.pass_(hours=2)
        store(project, [3 * day + 2])
        back_up(project)
        clock.pass_(hours=22)
    listed = list_backups(project)["backups"]
    automatic = [one for one in listed if one["label"] == "auto"]
    assert len({one["at"][:10] for one in automatic}) == 4
    assert len(listed) == len(list((project.home / "backups").iterdir())) <= 8
    assert automatic[0]["records"] == len(exported(project)) - 1


@pytest.mark.parametrize("days", [-400, 400])
def test_the_newest_backup_is_the_last_one_taken_whatever_the_clock_says(project, clock, days):
    store(project, range(12))
    for numbers in ([12], [13]):
        clock.pass_(days=(days := -days))
        store(project, numbers)
        assert list_backups(project)["backups"][0]["records"] == len(exported(project)) - 1


def test_a_damaged_ledger_pushes_out_no_good_backup(project, ledger, clock):
    before = backups.listed(project.home)
    ledger.write_bytes(ledger.read_bytes().replace(b'"locator":"api"', b'"locator"\0"api"', 1))
    clock.pass_(days=2)
    store(project, [21])  # which meets no damage itself
    assert backups.listed(project.home) == before
    with pytest.raises(MemorixError, match="memorix backup restore"):
        store(project, [22])


def test_a_sound_ledger_is_left_alone_unless_a_backup_is_named(project, ledger):
    content = ledger.read_bytes()
    assert not restore_backup(project)["restored"]
    assert ledger.read_bytes() == content


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"junk" * 25 + content[100:],
        lambda content: bytes(PAGE) + content[PAGE:],
        lambda content: content[: 2 * PAGE] + b"\xff" * 4 * PAGE + content[6 * PAGE :],
        lambda content: content.replace(b"Shard s3 ", b"Shard\0s3 "),
    ],
    ids=["header", "first page", "inner pages", "inside a record"],
)
def test_a_restore_salvages_what_is_newer_than_the_backup(project, ledger, repo, open_project, damage):
    server = open_project(repo)  # which keeps its files open throughout
    before, numbered = texts(server), show(server, "21")["id"]
    ledger.write_bytes(damaged := damage(ledger.read_bytes()))
    assert "memorix backup restore" in ledger_fault(project.home).fix
    assert ledger.read_bytes() == damaged

    done = restore_backup(project)
    assert (done["lost"], done["salvaged"], ledger_fault(project.home)) == ([], 2, None)
    assert [file.read_bytes() for file in (project.home / "set-aside").iterdir()] == [damaged]
    assert (texts(server), show(server, "21")["id"]) == (before, numbered)
    store(server, [21])
    assert len(texts(project)) == 22


@pytest.mark.parametrize("left", [None, b"", b"junk" * 5000])
def test_a_restore_names_what_it_cannot_bring_back(project, ledger, repo, open_project, left):
    api.forget(project, "1")
    server = open_project(repo)
    api.search(server, "shard")
    ledger.unlink() if left is None else ledger.write_bytes(left)
    for one in (server, open_project(repo)):
        with pytest.raises(MemorixError, match="Run `memorix backup restore`"):
            store(one, [30])
    assert (ledger.read_bytes() if ledger.exists() else None) == left

    done = restore_backup(project)
    assert {loss["text"]: loss["what"] for loss in done["lost"]} == {
        "Shard s20 is in region r20.": "claim",
        "Shard s0 is in region r0.": "change",
    }
    assert "Shard s20 is in region r20." in restored(done)
    assert len(texts(server)) == 20


def test_a_ledger_that_was_cut_short_is_restored_past_a_damaged_backup(project, ledger):
    newest = backups.listed(project.home)[0].path
    newest.write_bytes(newest.read_bytes()[:PAGE])
    ledger.write_bytes(ledger.read_bytes()[:-PAGE])
    done = restore_backup(project)
    assert f"Passed over {newest}" in restored(done)
    assert len(texts(project)) + len(done["lost"]) == 21
    assert len(texts(project)) >= 18


def test_without_any_backup_the_remains_are_still_read(project, ledger):
    before = exported(project)
    for backup in backups.listed(project.home):
        backup.path.unlink()
    ledger.write_bytes(b"junk" + ledger.read_bytes()[4:])
    assert "no usable backup" in restored(restore_backup(project))
    assert sorted(exported(project)) == sorted(before)


def test_going_back_to_a_backup_can_be_undone(project, ledger):
    before = exported(project)
    done = restore_backup(project, list_backups(project)["backups"][0]["number"])
    assert (len(texts(project)), [loss["what"] for loss in done["lost"]]) == (20, ["claim"])
    restore_backup(project, done["set_aside"])
    assert exported(project) == before


@pytest.mark.parametrize("damaged", [False, True])
def test_no_restore_revives_a_purged_claim(project, tmp_path, data_dir, damaged):
    id_ = api.remember(project, PRIVATE)["id"]
    compile_wiki(project)
    back_up(project, tmp_path / "drive")
    api.forget(project, id_, purge=True)
    if damaged:
        (project.home / "ledger.db").write_bytes(b"junk" * 5000)
        backups.listed(project.home)[0].path.unlink()
    restore_backup(project, tmp_path / "drive")
    assert (texts(project), holding(data_dir, b"zanzibar")) == ([], [])


def test_a_purge_reaches_a_damaged_ledger_that_was_set_aside(project):
    store(project, range(3))
    id_ = api.remember(project, PRIVATE)["id"]
    ledger = project.home / "ledger.db"
    ledger.write_bytes(b"junk" + ledger.read_bytes()[4:])
    kept = restore_backup(project)["set_aside"]
    assert "A copy remains" not in answer_text(api.forget(project, id_, purge=True))
    assert holding(project.home, b"zanzibar") == []
    restore_backup(project, kept)
    assert len(texts(project)) == 3


def test_a_backup_in_a_folder_brings_everything_to_another_machine(project, other_machine, tmp_path):
    store(project, range(3))
    api.remember(project, "Sign every commit.", scope="user")
    project.writable_workspace().file("pages/ours.md").write_text("# Ours\n\nWritten by hand.\n")
    for user in (False, True):
        back_up(project, tmp_path / "drive", user=user)
        restore_backup(other_machine, tmp_path / "drive", user=user)
        assert list(api.export_ledger(other_machine, user=user)) == list(
            api.export_ledger(project, user=user)
        )
    assert "Written by hand." in other_machine.workspace().file("pages/ours.md").read_text()
    with pytest.raises(MemorixError, match="already holds a backup"):
        back_up(project, tmp_path / "drive")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (None, "There is no backup"),
        (b"", "it is empty"),
        (b"junk" * 100, "not a database"),
        (b'{"type":"memorix-export"}', "memorix import"),
    ],
)
def test_what_is_no_backup_is_refused_and_nothing_changes(project, tmp_path, content, advice):
    store(project, [1])
    before = exported(project)
    if content is not None:
        (tmp_path / "saved").write_bytes(content)
    with pytest.raises(MemorixError, match=advice):
        restore_backup(project, tmp_path / "saved")
    assert (exported(project), (project.home / "set-aside").exists()) == (before, False)


def test_the_write_probe_meets_a_held_lock_and_changes_no_record(project):
    assert (write_fault(project.home), (project.home / "ledger.db").exists()) == (None, False)
    store(project, [1])
    before = exported(project)
    with closing(sqlite3.connect(project.home / "ledger.db", isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "Another process" in write_fault(project.home, wait=0.01).problem
    assert (write_fault(project.home), exported(project)) == (None, before)


def test_the_command_that_the_error_names_brings_the_memory_back(repo, project):
    repo.memorix("remember", "Invoices go out daily.")
    (project.home / "ledger.db").write_bytes(b"junk" * 5000)
    command = repo.memorix("search", "invoices", status=1).stderr.split("`")[1].split()
    assert json.loads(repo.memorix(*command[1:], "--json").stdout)["lost"] == []
    assert texts(project) == ["Invoices go out daily."]
