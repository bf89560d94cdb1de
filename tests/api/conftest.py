from datetime import UTC, datetime, timedelta

import pytest

from tests.conftest import POOL

FILES = {
    "app/db.py": POOL,
    "app/invoices.py": "def render_invoice(order):\n    return order.total\n",
}


class Clock:
    def __init__(self):
        self.now = datetime(2027, 3, 1, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def pass_(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def project(repo, open_project, clock):
    return open_project(repo, clock=clock)


@pytest.fixture
def other_machine(repo, open_project, clock, tmp_path):
    """The same code, with a data directory of its own."""
    return open_project(
        repo, clock=clock, environ={"MEMORIX_DATA_DIR": str(tmp_path / "other"), "MEMORIX_WORKER": "off"}
    )
