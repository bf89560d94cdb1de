import pytest

from memorix.knowledge.claims.search import check
from tests.conftest import POOL


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may read the conversations of whoever runs it."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def repo(make_repo):
    return make_repo({"app/db.py": POOL, "app/mail.py": "def send(letter):\n    return letter.post()\n"})


@pytest.fixture
def claims(project):
    """claims() is what `check` lists, by text."""
    return lambda: {claim["text"]: claim for claim in check(project)["claims"]}


@pytest.fixture
def ledger_bytes(project):
    return lambda: (project.home / "ledger.db").read_bytes()
