"""Real failures, met by a forked child: it may lower its limits or stop being root, which can't be undone."""

import errno
import json
import mmap
import os
import pickle
import shutil
import signal
import sqlite3
import stat
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.core import files
from memorix.health.doctor import diagnose
from memorix.health.status import attention
from memorix.jobs.control import run_jobs
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.ledgers.backups import back_up, restore_backup
from memorix.surfaces.hooks import entry
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import read_event
from memorix.surfaces.wording.health import badges
from memorix.workset.workflow_operations import workflow_new

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, limits and modes")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
NOBODY = 65534


@pytest.fixture
def tmp_path():
    """One that another user can enter."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


def in_child(work):
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            result = work()
        except BaseException:  # noqa: BLE001
            result = traceback.format_exc()
        finally:
            os.write(writer, pickle.dumps(result))
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as answer:
        result = pickle.load(answer)
    os.waitpid(pid, 0)
    return result


def limit_file_size(size):
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def refusal(project, text="render_invoice leaves out the tax."):
    with pytest.raises(MemorixError) as refused:
        api.remember(project, text)
    return str(refused.value)


def drop_indexes(home):
    for path in home.glob("index-*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@posix_only
@pytest.mark.parametrize("state", ["running", "closed", "no index"])
def test_a_full_disk_stops_writes_with_their_cause_and_no_workset(shop, open_project, state):
    def work():
        import resource

        with api.Project(shop.root) as project:
            if state == "running":
                shop.served(project)
            shop.repo.commit("Move on", {"app/new.py": "def fresh(): pass\n"})
            limit_file_size(0)
            during = shop.served(project), refusal(project)
            limit_file_size(resource.RLIM_INFINITY)
            return *during, api.remember(project, "Tags are signed.")["outcome"]

    if state == "no index":
        drop_indexes(shop.home)
    result = in_child(work)
    assert (result[0], result[2]) == (shop.whole, "stored"), result
    assert "Nothing was changed" in result[1] and "free some space" in result[1]
    assert [claim["text"] for claim in api.check(open_project(shop))["claims"]] == [
        shop.claim,
        "Tags are signed.",
    ]


def test_a_ledger_that_cannot_grow_keeps_all_that_it_acknowledged(shop, open_project):
    project = open_project(shop)
    api.remember(project, "Tags are signed.")
    project.memory.ledger._db.execute("PRAGMA max_page_count = 1")  # so, its present size
    stored = 2
    with pytest.raises(MemorixError, match="The disk is full"):
        for n in range(100):
            api.remember(project, f"Shard s{n} is in region r{n}.", subject=f"s{n}")
            stored += 1
    assert len(api.check(project)["claims"]) == len(api.check(open_project(shop))["claims"]) == stored


@posix_only
def test_a_restore_or_a_page_that_finds_no_room_changes_nothing(shop):
    def work():
        with api.Project(shop.root) as project:
            limit_file_size(5000)
            with pytest.raises(OSError):
                files.write_whole(page, b"new" * 5000)
            with pytest.raises(MemorixError, match="free some space"):
                restore_backup(project)

    files.write_whole(page := shop.home / "pages" / "page.md", b"old")
    (shop.home / "ledger.db").write_bytes(b"junk" * 5000)
    assert in_child(work) is None
    assert [file.read_bytes() for file in page.parent.iterdir()] == [b"old"]
    assert (shop.home / "ledger.db").read_bytes() == b"junk" * 5000


@posix_only
@pytest.mark.parametrize("state", ["whole", "no index", "no list of projects", "empty", "not there"])
def test_a_read_only_data_directory_still_serves_a_workset(shop, tmp_path, data_dir, state):
    def work():
        if not os.getuid():
            os.setuid(NOBODY)
        with api.Project(shop.root) as project:
            return shop.served(project), refusal(project)

    with api.Project(shop.root) as project:  # imports what the child may not be allowed to read
        drop_indexes(shop.home)
        shop.served(project)
    if state == "no index":
        drop_indexes(shop.home)
    elif state == "no list of projects":
        (data_dir / "projects.db").unlink()
    elif state != "whole":
        shutil.rmtree(data_dir)
        if state == "empty":
            data_dir.mkdir()
    hand_over(tmp_path, lambda path: not path.is_relative_to(shop.root))
    result = in_child(work)
    assert result[0] == (("app/db.py", []) if state in ("empty", "not there") else shop.whole), result
    assert "read-only" in result[1] and "MEMORIX_DATA_DIR" in result[1]


def test_a_file_system_that_maps_nothing_is_used_without_it(shop, open_project, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENODEV, "No such device")

    for path in (*shop.home.glob("index-claims*"), shop.home / "activity.db"):
        path.unlink()
    monkeypatch.setattr(mmap, "mmap", refuse)
    assert shop.served(open_project(shop)) == shop.whole
    for path in shop.home.glob("*.db"):
        with closing(sqlite3.connect(path)) as db:
            assert db.execute("PRAGMA journal_mode").fetchone() == ("delete",)


@posix_only
def test_all_private_data_is_its_owners_alone(shop, open_project, data_dir, tmp_path):
    before = os.umask(0)
    try:
        shutil.rmtree(data_dir)
        project = open_project(shop)
        shop.repo.write({"app/new.py": "def fresh(): pass\n"})
        api.index(project)
        api.remember(project, shop.claim, kind="decision")
        api.remember(project, "Sign every commit.", scope="user")
        workflow_new(project)
        compile_wiki(project)
        shop.served(project)
        run_jobs(project)
        back_up(project, tmp_path / "drive")
        restore_backup(project, tmp_path / "drive")
    finally:
        os.umask(before)
    made = [path for folder in (data_dir, tmp_path / "drive") for path in (folder, *folder.rglob("*"))]
    assert len(made) > 40
    assert [path for path in made if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_relative_data_directory_does_not_follow_the_current_folder(
    shop, open_project, tmp_path, monkeypatch
):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("MEMORIX_DATA_DIR", "data")
    monkeypatch.chdir(shop.root / "app")
    assert shop.served(open_project(shop)) == shop.whole


def hand_over(tmp_path, is_read_only):
    """Gives everything to the user that the child becomes, and takes the right to write from some of it."""
    for path in (tmp_path, *tmp_path.rglob("*")):
        if not os.getuid():
            os.chown(path, NOBODY, NOBODY)
        if is_read_only(path):
            path.chmod(0o500 if path.is_dir() else 0o400)


@posix_only
@pytest.mark.parametrize("part", ["data", "the project's data", "ledger", "checkout"])
def test_doctor_names_what_is_read_only(shop, tmp_path, data_dir, part):
    def work():
        if not os.getuid():
            os.setuid(NOBODY)
        return {one["name"]: one for one in diagnose(shop.root, fix=True)["checks"] if not one["ok"]}

    assert diagnose(shop.root)["ok"]  # which also imports what the child may not be allowed to read
    places = {"data": data_dir, "the project's data": shop.home, "ledger": shop.home / "ledger.db"}
    hand_over(tmp_path, lambda path: path.is_relative_to(places.get(part, shop.root)))
    failing = in_child(work)
    assert isinstance(failing, dict), failing
    if part == "checkout":
        assert failing == {}
    else:
        first = next(iter(failing.values()))
        assert first["name"] == ("data-directory" if part == "data" else "ledger-writes")
        assert (
            str(data_dir) in first["message"] and "MEMORIX_DATA_DIR" in f"{first['message']} {first['fix']}"
        )
        assert not [one for one in failing.values() if "delete" in one["fix"]]


@posix_only
@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "Stop"])
def test_no_hook_stands_in_the_way_when_the_data_is_read_only(shop, tmp_path, data_dir, capfd, event):
    said = {"hook_event_name": event, "session_id": "s", "cwd": str(shop.root), "prompt": shop.task}
    said |= {"tool_name": "Read", "tool_input": {"file_path": "app/db.py"}, "stop_hook_active": True}
    handle(read_event({**said, "session_id": "earlier"}, "claude", "", None))  # for its imports
    (tmp_path / "event").write_text(json.dumps(said))
    hand_over(tmp_path, lambda path: path.is_relative_to(data_dir))
    if not (pid := os.fork()):
        try:
            if not os.getuid():
                os.setuid(NOBODY)
            os.environ["MEMORIX_HOOK_SECONDS"] = "100"
            os.dup2(os.open(tmp_path / "event", os.O_RDONLY), 0)
            sys.stdin = sys.__stdin__
            entry.main(["--agent", "claude"])
        finally:
            os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0
    printed = capfd.readouterr()
    assert printed.out == "" and "read-only" in printed.err and "Traceback" not in printed.err


def writes_badge(root):
    with api.Project(root) as project:
        return next(badge["message"] for badge in badges(attention(project)) if badge["name"] == "writes")


@posix_only
@pytest.mark.parametrize("room", ["none", "for no more pages"])
def test_status_says_that_writes_fail_on_a_full_disk(shop, room):
    def work():
        limit_file_size(0 if room == "none" else (shop.home / "ledger.db").stat().st_size)
        return writes_badge(shop.root)

    assert in_child(work).startswith("Writes fail. Cannot use the ledger")
    assert writes_badge(shop.root) == "Claims can be stored"


@posix_only
@pytest.mark.parametrize("locked", ["", "projects/*", "projects/*/ledger.db"])
def test_status_says_that_writes_fail_where_the_data_is_read_only(shop, data_dir, tmp_path, locked):
    writes_badge(shop.root)  # imports what the child may be unable to read

    def work():
        if os.getuid() == 0:
            for path in (tmp_path, *tmp_path.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
            os.environ["HOME"] = str(tmp_path)
            os.setuid(NOBODY)
        before = writes_badge(shop.root)
        target = next(data_dir.glob(locked)) if locked else data_dir
        target.chmod(0o500)
        try:
            return before, writes_badge(shop.root)[:12]
        finally:
            target.chmod(0o700)

    assert in_child(work) == ("Claims can be stored", "Writes fail.")
