"""What tells others how to run Memorix agrees with the code, and with each other."""

import json
import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

from memorix import __version__
from memorix.core.config import VARIABLES

ROOT = Path(__file__).parents[2]
prepare = runpy.run_path(str(ROOT / "scripts/prepare_release.py"))["prepare"]


def read(name):
    return (ROOT / name).read_text("utf-8")


def test_the_public_surface_and_the_manifests_are_as_pinned():
    for name, text in runpy.run_path(str(ROOT / "scripts/pin.py"))["files"]().items():
        assert read(name) == text, (
            f"If docs/stability.md allows this change to {name}, run `python dev.py docs`."
        )


def test_every_version_is_the_same():
    server = json.loads(read("server.json"))
    assert {
        server["version"],
        server["packages"][0]["version"],
        json.loads(read(".claude-plugin/plugin.json"))["version"],
        re.search(r"(?m)^## (\d\S*)", read("CHANGELOG.md"))[1],
    } == {__version__}


def test_the_workflows_try_the_oldest_and_the_newest_python_that_we_name():
    project = tomllib.loads(read("pyproject.toml"))["project"]
    oldest, *_, newest = re.findall(r"Python :: (3\.\d+)", " ".join(project["classifiers"]))
    assert project["requires-python"] == f">={oldest}"
    for workflow, job in (("ci", "check"), ("release", "install")):
        jobs = yaml.safe_load(read(f".github/workflows/{workflow}.yml"))["jobs"]
        assert jobs[job]["strategy"]["matrix"]["python"] == [oldest, newest]


def test_the_registrys_entry_spells_our_command_and_variables():
    server = json.loads(read("server.json"))
    (package,) = server["packages"]
    before, after = (
        [one.get("name") or one["value"] for one in package[key]]
        for key in ("runtimeArguments", "packageArguments")
    )
    words = [package["runtimeHint"], *before, package["identifier"], *after]
    assert words == ["uvx", "--from", "memorix-mcp", "memorix", "serve"]
    assert {variable["name"] for variable in package["environmentVariables"]} <= set(VARIABLES)
    assert len(server["description"]) <= 100, "the schema's limit"


@pytest.fixture
def release(tmp_path):
    for name in ("server.json", "CHANGELOG.md"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "README.md").write_text("[a](docs/a.md#b) ![c](c.png) [d](https://example.com) [e](#e)\n")
    return tmp_path


def test_a_release_learns_its_repository_from_the_workflow(release):
    notes = prepare(release, tag := f"v{__version__}", "example/tools", "https://example.com")
    url = "https://example.com/example/tools"
    server = json.loads((release / "server.json").read_bytes())
    assert (server["name"], server["repository"]["url"]) == ("io.github.example/memorix", url)
    assert (release / "README.md").read_text() == (
        f"[a]({url}/blob/{tag}/docs/a.md#b) ![c]({url}/raw/{tag}/c.png) [d](https://example.com) [e](#e)\n"
        "\n<!-- mcp-name: io.github.example/memorix -->\n"
    )
    assert notes and "\n## " not in notes and "](docs/" not in notes


def test_a_release_stops_at_a_wrong_tag_or_missing_notes(release):
    with pytest.raises(SystemExit, match=r"The tag is v0\.9, but"):
        prepare(release, "v0.9", "example/tools", "https://example.com")
    (release / "CHANGELOG.md").write_text("## 0.9\n\nOld.\n")
    with pytest.raises(SystemExit, match="has no section"):
        prepare(release, f"v{__version__}", "example/tools", "https://example.com")


def test_each_pre_commit_hook_passes_until_its_subject_breaks(make_repo):
    repo = make_repo({"pool.py": "def acquire():\n    return 30\n", "AGENTS.md": "See `pool.py::acquire`.\n"})
    repo.memorix("remember", "A connection is awaited for 30 s.", "--anchor", "pool.py::acquire")
    repo.memorix("knowledge", "init", "--path", "kb")
    hooks = yaml.safe_load(read(".pre-commit-hooks.yaml"))
    commands = [[*shlex.split(hook["entry"])[1:], *hook.get("args", ())] for hook in hooks]
    for command in commands:
        repo.memorix(*command)
    repo.write({"pool.py": None, "kb/pages/a.md": "---\nid: a\ntitle: A\n---\n[Gone](gone.md)\n"})
    for command in commands:
        assert re.search(r"pool\.py|gone\.md", repo.memorix(*command, status=1).stdout)
