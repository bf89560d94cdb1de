import shutil
import subprocess
import sys

import pytest

from memorix import api

pytestmark = pytest.mark.quick

FILES = {
    "pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\n',
    "shop/pool.py": """
        class Pool:
            def acquire(self, timeout=30):
                return self.connections.get(timeout)

            def release(self, connection):
                self.connections.put(connection)
        """,
    "shop/prices.py": "def discount(price, percent):\n    return price * (100 - percent) / 100\n",
    "tests/test_pool.py": "from shop.pool import Pool\n\ndef test_acquire():\n    assert Pool().acquire()\n",
    "tests/test_prices.py": "from shop.prices import discount\n\ndef test_half():\n    discount(2, 50)\n",
}
TASK = "Pool.acquire hangs past its timeout"


@pytest.fixture
def shop(make_repo):
    return make_repo(FILES)


def test_a_workset_says_where_to_start_what_is_known_and_how_to_verify(shop, open_project):
    project = open_project(shop)
    api.remember(project, "Pool.acquire must not be called while holding a connection, or it hangs.")
    workset = api.context(project, TASK)
    first = workset["start"][0]
    assert (first["path"], first["reason"]) == ("shop/pool.py", "named in the task")
    assert first["symbols"][0] == {"name": "Pool.acquire", "line": 2, "end_line": 3}
    assert "pytest tests/test_pool.py" in workset["verify"][0]["command"]
    assert "prices" not in workset["prompt"]
    assert [row for row in workset["prompt"].split("\n") if row[0] != "-"] == ["Start", "Known", "Verify"]
    assert shop.git("status", "--porcelain", "--ignored") == ""


def test_no_budget_is_exceeded_and_the_lists_hold_what_the_prompt_shows(shop, open_project, exact_tokens):
    project = open_project(shop)
    api.remember(project, "连接池的 Pool.acquire 超时是 30 秒，见 3f2a91c8be01d4。")
    api.remember(project, "Pool.release returns the connection that Pool.acquire waits for.")
    shop.replace("shop/pool.py", "put(", "put_nowait(")
    for budget in (*range(1, 130, 4), 400):
        workset = api.context(project, TASK, budget)
        assert exact_tokens(workset["prompt"]) <= workset["tokens"] <= budget
        listed = sum(len(workset[section]) for section in ("start", "claims", "cautions", "verify"))
        assert listed == workset["prompt"].count("\n- ")
    assert workset["cautions"]


@pytest.mark.parametrize(
    "task", ["hi", "write me a poem", "thanks!", "What is the capital of Mongolia?", "你好", "?!"]
)
def test_a_task_that_we_know_nothing_about_gets_next_to_nothing(shop, open_project, exact_tokens, task):
    project = open_project(shop)
    api.remember(project, "Pool.acquire waits for a free connection.")
    workset = api.context(project, task)
    assert workset["start"] == workset["claims"] == workset["verify"] == []
    assert exact_tokens(workset["prompt"]) < 40


def test_a_workset_does_not_depend_on_what_was_indexed_before(shop, open_project, data_dir):
    project = open_project(shop)
    before = api.context(project, "free a connection")["prompt"]
    shop.git("checkout", "-qb", "other")
    shop.commit("Free a connection", {"shop/connection.py": "def free_connection(): ...\n"})
    assert api.context(project, "free a connection")["start"][0]["path"] == "shop/connection.py"
    shop.git("checkout", "-q", "main")
    assert api.context(project, "free a connection")["prompt"] == before
    project.close()
    for index in data_dir.rglob("index-code-*"):
        shutil.rmtree(index)
    assert api.context(project, "free a connection")["prompt"] == before


def test_an_edit_between_two_calls_is_seen(shop, open_project):
    project = open_project(shop)
    api.context(project, TASK)
    shop.replace("shop/pool.py", "class Pool", "\n\nclass Pool")
    assert api.context(project, TASK)["start"][0]["symbols"][0] == {
        "name": "Pool.acquire",
        "line": 4,
        "end_line": 5,
    }


def test_reading_a_workset_imports_nothing_heavy(shop):
    shop.memorix("remember", "Pool.acquire hangs if the pool is empty.")
    script = f"""
import sys
from memorix import api
with api.Project() as project:
    assert api.context(project, {TASK!r})["claims"]
print(*{{"pydantic", "sqlite_utils", "git", "tiktoken", "mcp"}} & sys.modules.keys())
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=shop.root, capture_output=True, check=True)
    assert done.stdout.split() == []
