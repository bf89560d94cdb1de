import pytest

from memorix.core.errors import MemorixError
from memorix.repo.root import find_root

pytestmark = pytest.mark.quick


def test_the_root_is_found_from_a_subfolder(make_repo):
    repo = make_repo({"src/app/db.py": "x = 1\n"})
    assert find_root(repo.root / "src/app") == repo.root.resolve()


def test_a_home_directory_is_no_project_even_as_a_repository(make_repo, monkeypatch):
    home = make_repo({"notes/a.md": "# A\n"}, name="home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home.root))
    with pytest.raises(MemorixError, match="--project"):
        find_root(home.root)
    assert find_root(home.root / "notes") == home.root.resolve() / "notes"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(MemorixError, match="nowhere does not exist"):
        find_root(tmp_path / "nowhere")
