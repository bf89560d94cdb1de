"""One project's memory never reaches another, and never vanishes without a word."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from memorix import api
from memorix.api import MemorixError, Project
from memorix.health.status import attention
from memorix.jobs.control import run_jobs
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.ledgers import parting
from memorix.ledgers.merging import ignore_ledger, merge_ledger, split_ledger
from memorix.repo import identity
from memorix.surfaces.wording.claims import answer_text
from memorix.surfaces.wording.health import badges
from tests.conftest import Repo

STARTER, SHOP, BLOG = (f"https://example.com/acme/{name}.git" for name in ("starter", "shop", "blog"))
KNOWN, OURS, THEIRS = "Tags are signed.", "Invoices go out daily.", "Posts need a review."


@pytest.fixture
def clone(make_repo, tmp_path):
    """clone(name) is a clone of one starter, whose own working copy Memorix never sees."""
    starter = make_repo({"db.py": "def acquire(): pass\n"}, name="starter")

    def clone_(name, origin=STARTER, *options):
        starter.git("clone", "-q", *options, starter.root.as_uri(), str(tmp_path / name))
        repo = Repo(tmp_path / name)
        return set_url(repo, origin) if origin else repo

    return clone_


@pytest.fixture
def pair(clone):
    a, b = clone("a"), clone("b")
    note(a, KNOWN)
    assert notes(b) == {KNOWN}
    return a, b


@pytest.fixture(params=["with birth times", "without"])
def any_file_system(request, monkeypatch):
    if request.param == "without":
        monkeypatch.setattr(identity, "_birth", lambda _: 0)


def set_url(repo, url):
    repo.git("remote", "set-url", "origin", url)
    return repo


def move(repo, name):
    repo.root = repo.root.rename(repo.root.with_name(name))
    return repo


def remove(repo):
    for file in repo.root.rglob("*"):
        file.chmod(0o700)  # git's objects are read-only
    shutil.rmtree(repo.root)


def note(repo, text):
    with Project(repo.root) as project:
        return api.remember(project, text)["id"]


def notes(repo):
    with Project(repo.root) as project:
        return {claim["text"] for claim in api.check(project)["claims"]}


def home(repo):
    with Project(repo.root) as project:
        return project.home


def advice(repo):
    with Project(repo.root) as project:
        badge = next(badge for badge in badges(attention(project)) if badge["name"] == "merge")
    return None if badge["ok"] else badge["command"]


def as_release_1_2_left_it(data_dir, folder, origins, places):
    """Rewrites the list of projects: that release had no marks for repositories, and kept every origin."""
    root = places[0][0].git("rev-list", "--max-parents=0", "HEAD")
    names = {
        "aliases": [f"root:{root}", *(f"origin:example.com/acme/{name}" for name in origins)],
        "places": [
            [str(repo.root), f"example.com/acme/{name}", repo.git("rev-parse", "HEAD"), None]
            for repo, name in places
        ],
    }
    (folder / "aliases.json").write_text(json.dumps(names))
    (data_dir / "projects.db").unlink()


def assert_apart(a, b):
    note(a, OURS)
    note(b, THEIRS)
    assert (notes(a), notes(b)) == ({KNOWN, OURS}, {KNOWN, THEIRS})
    assert advice(a) is advice(b) is None


CHANGES = {
    "both": lambda a, b: (set_url(a, SHOP), set_url(b, BLOG)),
    "the one seen first": lambda a, b: set_url(a, SHOP),
    "the one seen last": lambda a, b: set_url(b, BLOG),
    "one by one": lambda a, b: (set_url(a, SHOP), notes(a), set_url(b, BLOG)),
    "one removed": lambda a, b: b.git("remote", "remove", "origin"),
    "both removed": lambda a, b: [repo.git("remote", "remove", "origin") for repo in (a, b)],
    "kept as upstream": lambda a, b: (
        b.git("remote", "rename", "origin", "upstream"),
        b.git("remote", "add", "origin", BLOG),
    ),
    "and moved": lambda a, b: set_url(move(a, "shop"), SHOP),
}


@pytest.mark.parametrize("change", CHANGES)
def test_clones_whose_origins_change_keep_what_was_known_and_part(pair, change):
    CHANGES[change](*pair)
    assert_apart(*pair)


def test_a_remote_that_only_changes_its_name_or_spelling_parts_nothing(pair):
    a, b = pair
    a.git("remote", "rename", "origin", "github")
    set_url(b, "git@example.com:acme/starter")
    note(a, OURS)
    assert notes(b) == {KNOWN, OURS}


def test_worktrees_local_clones_and_the_private_workspace_go_along(pair, tmp_path):
    a, b = pair
    a.git("worktree", "add", "-q", str(tmp_path / "worktree"))
    a.git("clone", "-q", str(tmp_path / "worktree"), str(tmp_path / "local"))
    followers = Repo(tmp_path / "worktree"), Repo(tmp_path / "local")
    assert [notes(repo) for repo in followers] == [{KNOWN}] * 2
    with Project(a.root) as project:
        compile_wiki(project)
    (home(a) / "workspace/pages/mine.md").write_text("By hand.\n")
    set_url(a, SHOP)
    assert_apart(followers[0], b)
    assert notes(a) == notes(followers[1]) == {KNOWN, OURS}
    assert [(home(repo) / "workspace/pages/mine.md").read_text() for repo in pair] == ["By hand.\n"] * 2


def test_clones_of_a_local_starter_part_from_it_and_each_other(clone, tmp_path):
    starter, a = Repo(tmp_path / "starter"), clone("a", None)
    note(starter, KNOWN)
    assert notes(a) == {KNOWN}
    assert notes(clone("never seen", BLOG)) == set()
    assert_apart(starter, set_url(a, SHOP))


def test_a_later_clone_of_the_starter_gets_neither_projects_notes(pair, clone):
    CHANGES["both"](*pair)
    assert_apart(*pair)
    third, bare = clone("third"), clone("no remote")
    bare.git("remote", "remove", "origin")
    assert (notes(third), advice(third), notes(bare)) == (set(), None, set())
    assert notes(clone("second shop", SHOP)) == {KNOWN, OURS}


def test_a_rename_keeps_the_memory_and_a_clone_by_the_old_name_is_told_of_it(clone):
    note(a := clone("a"), KNOWN)
    set_url(a, SHOP)
    assert notes(clone("new", SHOP)) == notes(a) == {KNOWN}
    old = clone("old")
    assert (notes(old), advice(old)) == (set(), f"memorix merge {home(a).name}")
    assert notes(set_url(old, SHOP)) == {KNOWN}


def test_clones_that_learn_of_a_rename_one_by_one_share_again_and_a_purge_holds(pair):
    a, b = pair
    secret = note(a, "The password is Zanzibarrow.")
    assert notes(set_url(a, SHOP)) == notes(b)
    with Project(a.root) as project:
        api.forget(project, secret, purge=True)
    note(a, OURS)
    note(b, THEIRS)
    assert notes(set_url(b, SHOP)) == notes(a) == {KNOWN, OURS, THEIRS}
    assert home(a) == home(b)
    assert b"Zanzibarrow" not in (home(a) / "ledger.db").read_bytes()


@pytest.mark.parametrize("changed", [0, 1])
def test_a_running_server_follows(pair, open_project, changed):
    servers = list(map(open_project, pair))
    for server in servers:
        api.context(server, "acquire hangs")
    set_url(pair[changed], SHOP)
    for server, text in zip(servers, (OURS, THEIRS), strict=True):
        server.follow_changes()
        api.remember(server, text)
    assert list(map(notes, pair)) == [{KNOWN, OURS}, {KNOWN, THEIRS}]


def test_a_job_from_before_does_not_read_a_parted_checkout_into_the_other_ledger(pair):
    from memorix.jobs.queue import Queue

    a, b = pair
    a.commit("Add notes", {"AGENTS.md": "- Never edit invoices by hand.\n"})
    with Project(a.root) as project:
        api.ingest(project)
        before = notes(b)
        Queue(project.activity, project.clock).ask(["ingest"], a.root)
    set_url(a, SHOP).commit("Add more", {"AGENTS.md": "- Always round prices down to the cent.\n"})
    with Project(b.root) as project:
        assert not run_jobs(project)["failures"]
    assert notes(b) == before


def test_where_no_copy_can_be_made_nothing_is_stored_in_the_shared_ledger(pair, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    a, b = pair
    set_url(a, SHOP)
    with monkeypatch.context() as patch, pytest.raises(MemorixError, match="disk is full"):
        patch.setattr(parting, "copy", full)
        note(a, "Refunds take a week.")
    assert_apart(a, b)


def test_a_damaged_ledger_can_be_restored_on_both_sides(pair):
    (home(pair[0]) / "ledger.db").write_bytes(b"junk" * 5000)
    set_url(pair[0], SHOP)
    for repo in pair:
        repo.memorix("backup", "restore")
    assert_apart(*pair)


def test_what_release_1_2_tangled_is_parted(pair, clone, data_dir):
    a, b = pair
    folder = home(a)
    CHANGES["both"](a, b)
    as_release_1_2_left_it(data_dir, folder, ["starter", "shop", "blog"], [(a, "shop"), (b, "blog")])
    assert notes(clone("third")) == set()
    assert_apart(a, b)


@pytest.mark.parametrize("by_1_2", [False, True])
def test_a_merge_holds_until_it_is_split(clone, data_dir, by_1_2):
    a, b = clone("a", SHOP), clone("b", BLOG)
    note(b, KNOWN)
    with Project(a.root) as project:
        merge_ledger(project, b.root)
    if by_1_2:
        as_release_1_2_left_it(data_dir, home(a), ["shop", "blog"], [(a, "shop"), (b, "blog")])
    b.commit()
    assert home(b) == home(a) == home(clone("c", BLOG))
    assert "a ledger of its own" in b.memorix("split").stdout
    assert_apart(a, b)
    assert notes(clone("d", BLOG)) == {KNOWN, THEIRS}
    with Project(b.root) as project, pytest.raises(MemorixError, match="No merge ties"):
        split_ledger(project)


@pytest.mark.parametrize("origin", [BLOG, STARTER, None])
@pytest.mark.parametrize("by_1_2", [False, True])
def test_a_path_ties_no_new_clone_to_an_older_ledger(clone, data_dir, origin, by_1_2, any_file_system):
    notes(a := clone("app"))
    note(set_url(a, SHOP), OURS)
    if by_1_2:
        as_release_1_2_left_it(data_dir, home(a), ["starter", "shop"], [(a, "shop")])
    remove(a)
    again = clone("app", origin)
    if not origin:
        again.git("remote", "remove", "origin")
    assert notes(again) == set()
    assert notes(clone("shop again", SHOP)) == {OURS}


@pytest.mark.parametrize("git", [False, True], ids=["plain", "unborn"])
def test_a_path_ties_no_repository_to_a_folder_that_had_no_commit(make_repo, clone, git, any_file_system):
    earlier = make_repo(name="app", git=git)
    earlier.write({"plan.md": "A shop.\n"})
    note(earlier, OURS)
    remove(earlier)
    assert notes(clone("app")) == set()


def test_an_empty_folder_keeps_its_memory_when_a_project_is_started_in_it(make_repo):
    note(repo := make_repo(git=False), OURS)
    folder = home(repo)
    repo.git("init", "-q")
    repo.commit("Start", {"a.py": "a = 1\n"})
    if identity.folder_mark(repo.root):
        assert notes(repo) == {OURS}
    else:
        assert advice(repo) == f"memorix merge {folder.name}"


@pytest.mark.parametrize("successor", [None, STARTER, BLOG])
def test_a_checkout_that_is_renamed_with_its_remote_keeps_its_ledger(clone, successor, any_file_system):
    note(a := clone("a"), KNOWN)
    set_url(move(a, "shop"), SHOP)
    if successor:
        notes(clone("a", successor))
    assert (notes(a), advice(a)) == ({KNOWN}, None)


@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["whole", "shallow"])
def test_where_it_is_not_certain_status_doctor_and_the_workset_give_the_command(clone, options):
    note(a := clone("a"), KNOWN)
    command = f"memorix merge {home(a).name}"
    remove(a)
    shop = clone("shop", SHOP, *options)
    assert command in shop.memorix("context", "acquire hangs").stdout
    note(shop, OURS)
    assert command in shop.memorix("status").stdout
    assert command in shop.memorix("doctor", status=1).stdout
    shop.memorix(*command.split()[1:])
    assert (notes(shop), advice(shop)) == ({KNOWN, OURS}, None)


def test_a_repository_that_is_started_afresh_in_its_folder_is_told_of_its_notes(clone):
    note(a := clone("a"), KNOWN)
    earlier = home(a)
    remove(Repo(a.root / ".git"))
    a.git("init", "-q")
    a.commit("A history of our own")
    assert advice(a) == f"memorix merge {earlier.name}"
    with Project(a.root) as project:
        ignore_ledger(project, earlier.name[:8])
    assert (notes(a), advice(a)) == (set(), None)


def test_a_fork_of_a_live_project_and_a_stranger_at_an_old_path_get_no_advice(clone, make_repo):
    note(a := clone("a"), KNOWN)
    assert advice(clone("fork", BLOG)) is None
    remove(a)
    assert advice(make_repo({"b.txt": "b"}, name="a")) is None


def test_without_git_a_clone_still_finds_its_own_ledger_and_no_other(pair, clone, monkeypatch):
    a, b = pair
    new = clone("new")
    set_url(a, SHOP)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        note(a, OURS)
        note(new, THEIRS)
    assert (notes(a), notes(b)) == ({KNOWN, OURS}, {KNOWN, THEIRS})


def test_what_was_parted_stays_so_when_the_list_of_projects_is_lost(pair, data_dir):
    notes(set_url(pair[0], SHOP))
    with closing(sqlite3.connect(data_dir / "projects.db")) as db:
        db.execute("DROP TABLE places")
        db.execute("DROP TABLE aliases")
    assert_apart(*pair)


@pytest.mark.parametrize("purged_in", [0, 1], ids=["the taker", "the other"])
def test_a_merge_leaves_no_copy_of_what_one_side_has_purged(pair, data_dir, purged_in):
    secret = note(pair[0], "The password is Zanzibarrow.")
    set_url(pair[0], SHOP)
    for repo in pair:
        with Project(repo.root) as project:
            compile_wiki(project)
    with Project(pair[purged_in].root) as project:
        message = answer_text(api.forget(project, secret, purge=True))
    assert f"purge it in {pair[1 - purged_in].root}" in message
    with Project(pair[0].root) as project:
        merge_ledger(project, pair[1].root)
    assert [file for file in data_dir.rglob("*") if file.is_file() and b"anzibar" in file.read_bytes()] == []
