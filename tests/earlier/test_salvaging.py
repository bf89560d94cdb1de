import sqlite3
from contextlib import closing

import pytest

from memorix import api
from memorix.knowledge.passages.forgetting import erase_conversations, forget_conversation, list_conversations

PAGE = 4096


def junk_header(file):
    file.write_bytes(b"junk" * 100 + file.read_bytes()[400:])


def junk_index(file):
    with closing(sqlite3.connect(file)) as db:
        pages = db.execute("SELECT rootpage FROM sqlite_master WHERE tbl_name = 'frequency'").fetchall()
    with file.open("r+b") as opened:
        for (page,) in pages:
            opened.seek((page - 1) * PAGE)
            opened.write(b"\xff" * PAGE)


def junk_root(file):
    """The page that leads to those with the rows, once there is more than one of them."""
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE passages SET errors = errors || ?", (" " * 5000,))
    content = file.read_bytes()
    file.write_bytes(content[:PAGE] + b"\xff" * PAGE + content[2 * PAGE :])


def garbled_turn(file):
    file.write_bytes(file.read_bytes().replace(b'"person","unrelated', b'"person"}}unrelated'))


@pytest.fixture
def deleted(project, talk, keep):
    """Kept conversations whose transcripts their client has deleted. The user forgot one, and erased one."""
    talks = talk().agree(), *(talk()(f"Never post letters to {to}.", "Noted.") for to in ("Oslo", "Quito"))
    keep()
    forget_conversation(project, talks[1].id)
    forget_conversation(project, talks[2].id, purge=True)
    for one in talks:
        one.file.unlink()
    project.close()


@pytest.mark.parametrize("damage", [junk_header, junk_index, junk_root, garbled_turn])
def test_worksets_alone_bring_back_what_no_client_has_any_more(project, deleted, earlier, said, damage):
    damage(project.passages.path)
    earlier()  # it meets the damage
    assert "5 seconds" in str(earlier())
    assert ("unrelated" in str(said())) == (damage is not garbled_turn)
    assert [one["forgotten"] for one in list_conversations(project)["conversations"]].count(True) == 1
    assert "Oslo" not in str(earlier("May send_letter post letters to Oslo?")) and "Quito" not in str(said())


@pytest.mark.parametrize("erase", ["conversations", "claim"])
def test_an_erasure_reaches_a_damaged_file_that_is_yet_to_be_read(project, deleted, on_disk, erase):
    claim = api.remember(project, "Never post letters to Oslo.")["id"]
    junk_header(project.passages.path)
    with pytest.raises(api.MemorixError, match="memorix conversations"):
        list_conversations(project)
    assert [name for name in on_disk("Oslo") if "passages" in name]
    api.forget(project, claim, purge=True) if erase == "claim" else erase_conversations(project)
    list_conversations(project)
    assert not [name for name in on_disk("Oslo") if "passages" in name]


def test_a_newer_releases_file_is_left_alone(project, deleted):
    with closing(sqlite3.connect(project.passages.path)) as db:
        db.execute("PRAGMA user_version = 99")
    content = project.passages.path.read_bytes()
    assert "newer Memorix" in api.context(project, "Pool.acquire hangs")["prompt"]
    with pytest.raises(api.MemorixError, match="Upgrade"):
        list_conversations(project)
    assert project.passages.path.read_bytes() == content
