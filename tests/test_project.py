import pytest

from memorix import api
from memorix import project as module

pytestmark = pytest.mark.quick


def test_settings_are_read_once_for_an_operation_and_again_for_the_next(make_repo, open_project, monkeypatch):
    repo = make_repo({"a.py": "def a():\n    return 1\n", "b.py": "def b():\n    return 2\n"})
    project, reads, load = open_project(repo), [], module.load_settings
    monkeypatch.setattr(module, "load_settings", lambda *given: reads.append(given) or load(*given))
    api.remember(project, "The first is always one.", ["a.py::a"])
    assert len(reads) == 1
    assert api.index(project)["completeness"]["indexed"] == 2
    repo.write({"memorix.toml": '[codegraph]\nexclude_patterns = ["b.py", "*.toml"]\n'})
    assert api.index(project)["completeness"]["indexed"] == 1
