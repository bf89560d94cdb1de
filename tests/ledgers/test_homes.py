import shutil
import stat

import pytest

from memorix.core.errors import MemorixError
from memorix.ledgers.homes import project_home
from memorix.repo.identity import aliases, normalise_origin

pytestmark = pytest.mark.quick

ORIGIN = "https://example.com/acme/app.git"


@pytest.fixture
def home(data_dir):
    """home(folder) is where that project's ledger is, once something has been stored."""

    def home_(folder):
        found = project_home(data_dir, aliases(folder))
        (found / "ledger.db").touch()
        return found

    return home_


def clone(repo, folder, *options, origin=None):
    repo.git("clone", "-q", *options, repo.root.as_uri(), str(folder))
    if origin:
        repo.git("-C", str(folder), "remote", "set-url", "origin", origin)
    return folder


@pytest.mark.parametrize(
    "url",
    [
        ORIGIN,
        "git@example.com:acme/app.git",
        "ssh://git@Example.com:2222/Acme/app/",
        "https://ada:p@ss@example.com/acme/app",
    ],
)
def test_every_spelling_of_a_remote_is_one_alias(url, tmp_path):
    assert normalise_origin(url, tmp_path) == "example.com/acme/app"


def test_memory_survives_git_init_a_first_commit_a_remote_and_moves(make_repo, home, tmp_path):
    repo = make_repo({"a.txt": "a"}, git=False)
    homes = [home(repo.root)]

    def move(name):
        repo.root = repo.root.rename(tmp_path / name)

    for step in (
        lambda: move("plain"),
        lambda: repo.git("init", "-q"),
        lambda: move("unborn"),
        lambda: repo.commit("First"),
        lambda: move("committed"),
        lambda: repo.git("remote", "add", "origin", ORIGIN),
        lambda: repo.git("remote", "set-url", "origin", "git@example.com:acme/renamed"),
        lambda: repo.git("commit", "-q", "--amend", "-m", "Rewritten"),
        lambda: move("again"),
    ):
        step()
        homes.append(home(repo.root))
    assert homes == homes[:1] * 10
    assert home(clone(repo, tmp_path / "new remote", origin="https://example.com/acme/renamed")) == homes[0]


def test_clones_and_worktrees_share_a_ledger_and_a_fork_does_not(make_repo, home, tmp_path):
    repo = make_repo({"a.txt": "a"})
    repo.commit("Second")
    repo.git("remote", "add", "origin", ORIGIN)
    repo.git("worktree", "add", "-q", str(tmp_path / "worktree"))
    ours = home(repo.root)
    assert home(tmp_path / "worktree") == ours
    assert home(clone(repo, tmp_path / "local")) == ours
    assert home(clone(repo, tmp_path / "shallow", "--depth=1", origin="git@example.com:acme/app")) == ours
    assert home(clone(repo, tmp_path / "fork", origin="https://example.org/acme/app")) != ours


def test_a_shallow_boundary_is_no_root_commit(make_repo, tmp_path):
    repo = make_repo({"a.txt": "a"})
    root = repo.git("rev-parse", "HEAD")
    repo.commit("Second")
    assert aliases(repo.root).root_commit() == root
    assert aliases(clone(repo, tmp_path / "shallow", "--depth=1")).root_commit() is None


def test_projects_are_not_joined_by_their_folders_name_or_place(make_repo, home):
    work = make_repo({"a.txt": "a"}, name="work/app")
    first = home(work.root)
    assert home(make_repo({"b.txt": "b"}, name="personal/app").root) != first
    for file in work.root.rglob("*"):
        file.chmod(stat.S_IRWXU)  # git's objects are read-only
    shutil.rmtree(work.root)
    assert home(make_repo({"c.txt": "c"}, name="work/app").root) != first


def test_gaining_a_remote_that_has_a_ledger_merges_nothing(make_repo, home):
    one, other = make_repo({"a.txt": "a"}, name="one"), make_repo({"b.txt": "b"}, name="other")
    one.git("remote", "add", "origin", ORIGIN)
    before = home(one.root), home(other.root)
    other.git("remote", "add", "origin", ORIGIN)
    assert (home(one.root), home(other.root)) == before


def test_a_data_directory_that_cannot_be_used_is_named(make_repo, home, data_dir):
    data_dir.write_text("a file")
    with pytest.raises(MemorixError, match="Set MEMORIX_DATA_DIR"):
        home(make_repo({"a.txt": "a"}).root)
