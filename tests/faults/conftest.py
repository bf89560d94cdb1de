import pytest

from memorix import api

FILES = {
    "app/db.py": """
        class Pool:
            def acquire(self):
                return self.idle.get(timeout=30)
        """,
    "app/invoices.py": "def render_invoice(order):\n    return order.total\n",
}


class Shop:
    """A project that knows one thing, and the task whose Workset should say it."""

    claim = "Pool.acquire blocks while the pool is drained."
    task = "Fix the hang in Pool.acquire when the pool is drained"

    def __init__(self, repo):
        self.repo, self.root = repo, repo.root
        with api.Project(repo.root) as project:
            api.remember(project, self.claim)
            api.context(project, self.task)
            self.home = project.home

    def served(self, project):
        workset = api.context(project, self.task)
        return workset["start"][0]["path"], [claim["text"] for claim in workset["claims"]]

    @property
    def whole(self):
        return "app/db.py", [self.claim]


@pytest.fixture
def shop(make_repo):
    return Shop(make_repo(FILES))
