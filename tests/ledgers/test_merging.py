import shutil

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.ledgers.merging import list_ledgers, merge_ledger
from memorix.surfaces.wording.ledgers import ledger_list


def texts(project):
    return sorted(claim["text"] for claim in api.check(project)["claims"])


@pytest.fixture
def other(make_repo, open_project, project):
    api.remember(project, "Invoices go out daily.")
    other = open_project(make_repo({"a.txt": "a"}, name="other"))
    api.remember(other, "Never force a push for Zanzibarrow.")
    return other


def test_merged_projects_share_one_ledger_and_a_running_server_follows(project, other, open_project):
    compile_wiki(other)
    merge_ledger(project, other.root)
    assert project.workspace().files("pages")
    with pytest.raises(MemorixError, match="merged into another"):
        api.remember(other, "Tags are signed.")
    other.follow_changes()
    api.remember(other, "Tags are signed.")
    assert len(texts(project)) == 3
    assert merge_ledger(project, other.root)["added"] == 0


def test_a_purge_after_a_merge_finds_every_copy(project, other, data_dir):
    merge_ledger(project, other.home.name[:8])
    api.forget(project, "2", purge=True)
    assert not [file for file in data_dir.rglob("*") if file.is_file() and b"anzibar" in file.read_bytes()]


def test_an_unknown_ledger_is_refused(project, other):
    with pytest.raises(MemorixError, match="`memorix merge` lists them"):
        merge_ledger(project, "nothing-like-it")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"junk" * 5000),
        lambda file: file.write_bytes(file.read_bytes()[:4096] + b"\xff" * (file.stat().st_size - 4096)),
    ],
    ids=["deleted", "emptied", "junk", "inner pages"],
)
def test_a_lost_list_of_projects_is_rebuilt_unaided(project, other, repo, data_dir, tmp_path, damage):
    repo.git("remote", "add", "origin", "https://example.com/acme/old")
    for one in (project, other):
        one.close()
        api.search(one, "anything")
        one.close()
    damage(data_dir / "projects.db")
    assert (texts(project), len(texts(other))) == (["Invoices go out daily."], 1)
    assert [one["origins"] for one in list_ledgers(project)["ledgers"]] == [["example.com/acme/old"], []]


def test_a_ledger_that_nothing_leads_to_is_listed_and_can_be_merged(project, data_dir):
    api.remember(project, "Invoices go out daily.")
    shutil.copytree(
        project.home, data_dir / "projects" / "orphan", ignore=shutil.ignore_patterns("aliases.*")
    )
    shutil.rmtree(project.home)
    project.follow_changes()
    assert "orphan        3 records  no project leads to it" in ledger_list(list_ledgers(project))
    merge_ledger(project, "orphan")
    assert texts(project) == ["Invoices go out daily."]
