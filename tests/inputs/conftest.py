"""A project with one of every kind of file that people edit, all of which bear on one task."""

import signal

import pytest
from hypothesis import settings

from memorix import api

FILES = {
    "memorix.toml": '[codegraph]\nexclude_patterns = ["old/"]\n\n[knowledge]\npath = "kb"\n',
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\n\n[tool.pytest.ini_options]\n',
    "package.json": '{\n  "scripts": {\n    "test": "vitest run"\n  }\n}\n',
    "Makefile": "test:\n\tpytest\n",
    ".gitignore": "*.log\n",
    "AGENTS.md": "# Rules\n\n- Never retry inside `Pool.acquire`, since callers do.\n",
    "shop/pool.py": "class Pool:\n    def acquire(self, timeout=30):\n        return timeout\n",
    "old/pool.py": "class Pool:\n    def acquire(self, timeout=5):\n        return timeout\n",
    "tests/test_pool.py": "from shop.pool import Pool\n\ndef test_acquire():\n    assert Pool().acquire()\n",
    "kb/index.md": "# Index\n\n- [Pool](pages/pool.md)\n",
    "kb/schema.md": "# Schema\n",
    "kb/log.md": "# Log\n\n",
    "kb/pages/pool.md": """
        ---
        id: pool
        title: The pool's acquire timeout
        tags: [pool, timeout]
        evidenceRefs: [code:shop/pool.py]
        ---
        Why it waits as long as it does.
        """,
    "kb/workflows/mend.md": """
        ---
        id: mend
        title: Mend a fault
        taskLenses: [bugfix]
        ---
        ## Reproduce
        Write a failing test.
        """,
}


@pytest.fixture
def no_hang():
    """Allows a second for each example, in CPU time, which a busy machine doesn't use up."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("It hangs."))
    signal.setitimer(signal.ITIMER_VIRTUAL, settings().max_examples)
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@pytest.fixture
def shop(make_repo):
    return make_repo(FILES)


@pytest.fixture
def project(shop, open_project):
    project = open_project(shop)
    api.index(project)
    return project


@pytest.fixture
def workset(project):
    return lambda task="Fix the timeout bug in Pool.acquire": api.context(project, task)


@pytest.fixture
def event_file(shop, project, tmp_path, open_project):
    """The path of a claim that a teammate shared."""
    theirs = open_project(
        shop, environ={"MEMORIX_DATA_DIR": str(tmp_path / "theirs"), "MEMORIX_WORKER": "off"}
    )
    api.share(
        theirs, [api.remember(theirs, "Pool.acquire has a timeout of 30 s for the proxy's sake.")["id"]]
    )
    return next(shop.root.glob("kb/events/*/*.json")).relative_to(shop.root).as_posix()
