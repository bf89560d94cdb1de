import pytest

from memorix import api
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import accept

FILES = {
    "app/db.py": """
        class Pool:
            def acquire(self):
                return self.idle.get(timeout=30)

            def release(self, connection):
                self.idle.put(connection)

            def close(self):
                self.idle.clear()
        """,
    "app/invoices.py": "def render_invoice(order):\n    return order.total\n",
    "tests/test_db.py": "def test_release():\n    assert True\n",
}
CLAIMS = {
    "timeout": ("Waiting for a connection times out after 30 seconds.", "app/db.py::Pool.acquire", "note"),
    "release": (
        "Give a connection back before a retry, or it deadlocks.",
        "app/db.py::Pool.release",
        "gotcha",
    ),
    "close": (
        "Closing drops idle sockets at once, to speed up deploys.",
        "app/db.py::Pool.close",
        "decision",
    ),
    "invoice": ("Totals are in cents.", "app/invoices.py::render_invoice", "convention"),
    "branches": ("Fixes branch from stable.", None, "convention"),
}


class Wiki:
    """A project with five claims and a workspace."""

    def __init__(self, repo, project, path):
        self.repo, self.project = repo, project
        api.init_workspace(project, path)
        self.root = project.workspace().root
        self.ids = {
            name: api.remember(project, text, [anchor] if anchor else [], kind=kind)["id"]
            for name, (text, anchor, kind) in CLAIMS.items()
        }

    def compile(self):
        return compile_wiki(self.project)

    def publish(self):
        """Compiles, and accepts every proposal."""
        for id_ in self.compile()["proposed"].values():
            accept(self.project, id_)

    def read(self, name="pages/code/db.md"):
        return (self.root / name).read_text("utf-8")

    def write(self, name, text):
        (self.root / name).write_text(text, "utf-8")

    def edit(self, old, new, name="pages/code/db.md"):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def bytes(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in files}

    def lines_with(self, words):
        lines = (line for data in self.bytes().values() for line in data.decode().split("\n"))
        return [line for line in lines if words in line]

    def findings(self):
        return api.lint_wiki(self.project)["findings"]

    def change_the_timeout(self):
        self.repo.replace("app/db.py", "timeout=30", "timeout=60")


@pytest.fixture(autouse=True)
def no_worker(data_dir, monkeypatch):
    monkeypatch.setenv("MEMORIX_WORKER", "off")


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def wiki(repo, open_project):
    """Private, and compiled."""
    made = Wiki(repo, open_project(repo), None)
    made.compile()
    return made


@pytest.fixture
def versioned(repo, open_project):
    """With every claim shared, and nothing compiled."""
    made = Wiki(repo, open_project(repo), "docs/kb")
    api.share(made.project, list(made.ids.values()))
    return made
