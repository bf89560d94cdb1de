import pytest

from memorix import api

FILES = {
    "README.md": "# Shop\n",
    "CONTRIBUTING.md": "# Contributing\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\n',
    "examples/main.py": "print('hello')\n",
    "shop/__main__.py": "def new_project():\n    start()\n",
    "shop/prices.py": "def round_to_cents(amount):\n    return round(amount, 2)\n",
    "shop/till.py": "def ring_up(items):\n    return round_to_cents(sum(items))\n",
    "shop/sessions.py": "def expire_sessions(now):\n    return now\n",
}


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def project(repo, open_project):
    return open_project(repo)


def starts(project, task):
    return {
        start["path"]: [symbol["name"] for symbol in start["symbols"]]
        for start in api.context(project, task)["start"]
    }


@pytest.mark.parametrize(
    "task",
    [
        "Give me an overview of this codebase",
        "I'm new to this project. Where do I start?",
        "介绍一下这个仓库",
    ],
)
def test_a_newcomer_starts_at_the_readme_and_the_entry_point(project, task):
    assert [*starts(project, task)] == ["README.md", "CONTRIBUTING.md", "shop/__main__.py", "pyproject.toml"]


def test_a_newcomer_who_asks_about_something_starts_there(project):
    assert next(iter(starts(project, "I'm new here. How do sessions expire?"))) == "shop/sessions.py"


def test_a_rename_also_starts_at_the_users_of_the_name(project):
    found = starts(project, "Rename round_to_cents to to_money")
    assert found["shop/prices.py"] == ["round_to_cents"]
    assert found["shop/till.py"] == ["ring_up"]


def test_a_release_keeps_a_named_file_that_is_being_edited(repo, project):
    repo.replace("shop/prices.py", "2)", "3)")
    assert [*starts(project, "Release 1.1 with shop/prices.py")] == ["shop/prices.py", "pyproject.toml"]


def test_a_module_called_history_is_not_the_changelog(repo, project):
    repo.commit(files={"history.py": "def undo():\n    pass\n", "History.md": "# 1.0\n"})
    assert [*starts(project, "Cut a release")] == ["History.md", "pyproject.toml"]
