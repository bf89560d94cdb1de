import pytest

from memorix import api

pytestmark = pytest.mark.quick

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


def test_a_release_keeps_a_named_file_that_is_being_edited(repo, project):
    repo.replace("shop/prices.py", "2)", "3)")
    assert [*starts(project, "Release 1.1 with shop/prices.py")] == ["shop/prices.py", "pyproject.toml"]


def test_a_module_called_history_is_not_the_changelog(repo, project):
    repo.commit(files={"history.py": "def undo():\n    pass\n", "History.md": "# 1.0\n"})
    assert [*starts(project, "Cut a release")] == ["History.md", "pyproject.toml"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/shop/__init__.py", '"""A shop."""\n\n__version__ = "1.0"\n'),
        ("shop/__about__.py", "VERSION: str = '1.0.2'\n"),
        ("lib/shop/version.rb", "module Shop\n  VERSION = '1.0.2'\nend\n"),
        ("internal/version.go", 'package internal\n\nconst Version = "v1.0.2"\n'),
        ("VERSION", "1.0.2\n"),
    ],
)
def test_a_release_starts_at_the_module_that_holds_the_version(repo, project, path, text):
    others = {"tests/version.py": "__version__ = '9.9'\n", "shop/cart/version.py": "API_VERSION = '2.0'\n"}
    repo.commit(files={"pyproject.toml": '[project]\ndynamic = ["version"]\n', path: text, **others})
    assert [*starts(project, "Cut release 1.1")] == [path]


def test_a_release_starts_at_its_scripts_and_runs_the_whole_suite(repo, project):
    repo.commit(
        files={
            "pyproject.toml": FILES["pyproject.toml"] + "[tool.pytest.ini_options]\n",
            "docs/releasing.md": "# Shipping\n",
            "tools/cut_release.py": "def cut_release(version):\n    pass\n",
            "shop/releases.py": "def release_order(order):\n    return order.cut\n",
            "tests/test_releases.py": "from shop.releases import release_order\n\n\ndef test_release():\n"
            "    assert release_order\n",
        }
    )
    workset = api.context(project, "Cut release 1.1")
    assert [start["path"] for start in workset["start"]] == [
        "pyproject.toml",
        "docs/releasing.md",
        "tools/cut_release.py",
    ]
    assert [one["command"] for one in workset["verify"]] == ["pytest"]


def test_a_start_with_strong_evidence_is_no_guess_and_stands_alone(project):
    workset = api.context(project, "`expire_sessions` keeps the new ones")
    assert [(start["path"], start["guess"]) for start in workset["start"]] == [("shop/sessions.py", False)]
    assert "maybe" not in workset["prompt"]


def test_files_that_match_alike_are_all_shown_as_guesses(repo, project):
    paths = [f"shop/{name}.py" for name in ("card", "cash", "voucher")]
    repo.commit(files={path: f"def refund(order):\n    return order.refund({len(path)})\n" for path in paths})
    workset = api.context(project, "refunds are too slow")
    assert {start["path"]: start["guess"] for start in workset["start"]} == dict.fromkeys(paths, True)
    assert all(f"\n- maybe {path}" in workset["prompt"] for path in paths)


def test_files_that_the_task_names_together_are_no_guesses(project):
    found = api.context(project, "Add type hints to shop/prices.py, shop/till.py and shop/sessions.py")
    sure = {start["path"] for start in found["start"] if not start["guess"]}
    assert sure == {"shop/prices.py", "shop/till.py", "shop/sessions.py"}


def test_a_request_means_our_file_by_its_bare_name(project):
    found = api.context(project, "Move the rounding to cents into till.py")["start"]
    assert {start["path"]: start["guess"] for start in found}["shop/till.py"] is False


def test_a_named_file_is_a_start_however_many_others_match_the_words_better(repo, project):
    source = "def string_index_out_of_range(null):\n    fail('string index out of range when null')\n"
    repo.commit(files={f"shop/string_index_range{n}.py": source for n in range(60)})
    assert "shop/prices.py" in starts(project, "Fix prices.py string index out of range when null")
