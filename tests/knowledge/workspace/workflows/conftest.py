import textwrap

import pytest

from memorix import api

SHOP = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\n\n[tool.pytest.ini_options]\n',
    "memorix.toml": '[knowledge]\npath = "kb"\n',
    "kb/index.md": "# Index\n",
    "shop/pool.py": "class Pool:\n    def acquire(self, timeout=30):\n        return timeout\n",
    "tests/test_pool.py": "from shop.pool import Pool\n\ndef test_acquire():\n    assert Pool().acquire()\n",
    "kb/workflows/mend.md": """
        ---
        id: mend
        title: Mend a fault
        taskLenses: [bugfix]  # every fault
        verificationGates: [pytest, "`ruff check`"]
        ---
        ## Reproduce
        Write a failing test.
        ## Repair
        Remove the cause.
        """,
}


@pytest.fixture
def shop(make_repo, monkeypatch):
    monkeypatch.setenv("MEMORIX_WORKER", "off")
    return make_repo(SHOP)


@pytest.fixture
def project(shop, open_project):
    return open_project(shop)


@pytest.fixture
def add(shop):
    """add(id, frontmatter, body) writes a workflow with that id."""

    def write(id_, keys="", body="", title="Steps"):
        text = (
            f"---\nid: {id_}\ntitle: {title}\n{textwrap.dedent(keys).strip()}\n---\n{textwrap.dedent(body)}"
        )
        shop.write({f"kb/workflows/{id_}.md": text.encode()})

    return write


@pytest.fixture
def cautions(project):
    def of(kind, task="Add a size to Pool", **options):
        return [
            one["text"] for one in api.context(project, task, **options)["cautions"] if one["kind"] == kind
        ]

    return of
