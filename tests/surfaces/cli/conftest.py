import pytest
from click.testing import CliRunner

from memorix.surfaces.cli import cli

FILES = {"app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get(timeout=30)\n"}


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def run(repo, monkeypatch, own_home):
    """The command without the cost of a process. `terminal` keeps what only a terminal would get."""
    monkeypatch.chdir(repo.root)
    for name in ("NO_COLOR", "FORCE_COLOR", "TERM"):
        monkeypatch.delenv(name, raising=False)

    def run_(*args, status=0, terminal=False):
        result = CliRunner().invoke(cli, args, color=terminal, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run_
