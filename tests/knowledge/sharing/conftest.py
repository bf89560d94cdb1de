"""A team: a bare remote, and people who each have a clone and a data directory."""

from functools import partial

import pytest

from memorix import api
from memorix.capture.imports import transfer
from memorix.knowledge.claims import archiving, curation, details
from memorix.knowledge.sharing import branches, outgoing
from memorix.knowledge.workspace.review import operations as review
from tests.conftest import POOL

OPERATIONS = (api, curation, details, archiving, branches, outgoing, review, transfer)

FILES = {
    "app/db.py": POOL,
    "app/invoices.py": "def render_invoice(order):\n    return order.total\n",
}


class Person:
    def __init__(self, repo, project):
        self.repo, self.project, self.git = repo, project, repo.git

    def __getattr__(self, operation):
        """Any operation of the API, on this person's project."""
        run = next(getattr(module, operation) for module in OPERATIONS if hasattr(module, operation))
        return partial(run, self.project)

    def tell(self, text, **details):
        """Stores a claim and shares it."""
        id_ = self.remember(text, **details)["id"]
        self.share([id_])
        return id_

    def push(self):
        self.repo.commit("Share")
        self.git("push", "-q", "origin", "HEAD")

    def merge(self, *branches):
        """Fails on any conflict."""
        self.git("fetch", "-q")
        for branch in branches or ["main"]:
            self.git("merge", "--no-edit", f"origin/{branch}")

    def knows(self):
        return {claim["text"]: claim["status"] for claim in self.check()["claims"]}

    def event_files(self):
        return sorted((self.repo.root / "knowledge/events").glob("*/*.json"))


@pytest.fixture
def join(make_repo, open_project, tmp_path):
    """join(name) is someone who has just cloned the project, whose workspace is `knowledge`."""
    founder = make_repo(FILES, "founder")
    api.init_workspace(open_project(founder), "knowledge")
    founder.commit("Add the workspace")
    founder.git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))

    def join_(name, *flags, **options):
        repo = make_repo(name=name, git=False)
        repo.git("clone", "-q", *flags, (tmp_path / "remote.git").as_uri(), ".")
        environ = {"MEMORIX_DATA_DIR": str(tmp_path / f"{name}-data"), "MEMORIX_WORKER": "off"}
        return Person(repo, open_project(repo, environ=environ, **options))

    return join_


@pytest.fixture
def second_worktree(make_repo, open_project):
    def add(person, branch):
        repo = make_repo(name=f"worktree-{branch}", git=False)
        person.git("worktree", "add", "-q", str(repo.root), branch)
        environ = {"MEMORIX_DATA_DIR": str(person.project.settings.data_dir), "MEMORIX_WORKER": "off"}
        return Person(repo, open_project(repo, environ=environ))

    return add


@pytest.fixture
def alice(join):
    return join("alice")


@pytest.fixture
def bob(join):
    return join("bob")
