import pytest


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    """For whatever reads the user's own agent settings."""
    (home := tmp_path / "home").mkdir(exist_ok=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    return home
