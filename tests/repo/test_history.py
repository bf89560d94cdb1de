import pytest

from memorix.repo.history import ancestors, branch_paths, read_commits

pytestmark = pytest.mark.quick


def test_commits_come_with_their_message_and_paths(make_repo):
    repo = make_repo({"a.py": "a = 1\n"})
    empty = repo.commit("Change nothing")
    head = repo.commit("Add two\n\nWith a body.", {"b c.py": "b = 1\n", "数.py": "c = 1\n"})
    commits = list(read_commits(repo.root, ancestors(repo.root, head, 10)))
    assert [(commit.message.strip(), commit.paths) for commit in commits] == [
        ("Add two\n\nWith a body.", ["b c.py", "数.py"]),
        ("Change nothing", []),
        ("Start project", []),  # a root commit says nothing about any one file
    ]
    assert [commit.id for commit in commits[:2]] == [head, empty]


def test_a_branch_has_the_paths_of_its_own_commits(make_repo):
    repo = make_repo({"a.py": "a = 1\n"})
    repo.git("checkout", "-qb", "feature")
    tip = repo.commit(files={"b.py": "b = 1\n"})
    repo.git("checkout", "-q", "main")
    trunk = repo.commit(files={"c.py": "c = 1\n"})
    assert branch_paths(repo.root, tip) == ["b.py"]
    assert branch_paths(repo.root, trunk) == []
