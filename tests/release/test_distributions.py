"""The wheel and the sdist hold what they need and nothing else."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

from memorix import __version__

ROOT = Path(__file__).parents[2]
NAME = f"memorix_mcp-{__version__}"
BESIDE = {"pyproject.toml", "README.md", "CHANGELOG.md", "LICENSE", ".gitignore"}


def build(source, target, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def files():
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, encoding="utf-8").stdout
    return {name for name in listed.split("\0") if (ROOT / name).is_file()}


@pytest.fixture(scope="module")
def checkout(files, tmp_path_factory):
    """A copy that has been worked in."""
    root = tmp_path_factory.mktemp("checkout")
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, root / name)
    for name in ("src/memorix/__pycache__/a.pyc", "fixtures/go/.ruff_cache/a", ".venv/README.md", "notes.md"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).touch()
    return root


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    return build(checkout, "wheel", tmp_path_factory.mktemp("wheel"))


def test_the_wheel_is_the_package_its_fixtures_and_its_licence(wheel, files):
    wanted = {name.removeprefix("src/") for name in files if name.startswith("src/")}
    wanted |= {f"memorix/evaluation/{name}" for name in files if name.startswith("fixtures/")}
    about = ("METADATA", "WHEEL", "RECORD", "entry_points.txt", "licenses/LICENSE")
    with zipfile.ZipFile(wheel) as archive:
        assert set(archive.namelist()) == wanted | {f"{NAME}.dist-info/{name}" for name in about}
        commands = archive.read(f"{NAME}.dist-info/entry_points.txt").decode()
        metadata = message_from_bytes(archive.read(f"{NAME}.dist-info/METADATA"))
    assert commands.split() == ["[console_scripts]", "memorix", "=", "memorix.__main__:main"]
    assert (metadata["Name"], metadata["License-Expression"]) == ("memorix-mcp", "Apache-2.0")


def test_the_sdist_is_what_builds_the_same_wheel(checkout, wheel, files, tmp_path):
    with tarfile.open(build(checkout, "sdist", tmp_path / "sdist")) as archive:
        held = {name.removeprefix(f"{NAME}/") for name in archive.getnames()}
        archive.extractall(tmp_path, filter="data")
    assert held == {name for name in files if name.startswith(("src/", "fixtures/"))} | BESIDE | {"PKG-INFO"}
    assert build(tmp_path / NAME, "wheel", tmp_path / "wheel").read_bytes() == wheel.read_bytes()
