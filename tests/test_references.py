"""The generated pages say what the code does."""

import runpy
import tomllib
from pathlib import Path

import pytest

from memorix.core.config import config_notices, load_settings

pytestmark = pytest.mark.quick

DOCS = Path(__file__).parents[1] / "docs"


def test_the_references_have_not_drifted():
    pages = runpy.run_path(str(DOCS / "generate.py"))["pages"]()
    behind = [name for name, text in pages.items() if (DOCS / "reference" / name).read_text("utf-8") != text]
    assert not behind, "Run `python dev.py docs`."


def test_the_documented_file_loads_as_the_defaults(tmp_path):
    sample = (DOCS / "reference/config.md").read_text("utf-8").split("```")[1].removeprefix("toml")
    (tmp_path / "memorix.toml").write_text(sample, "utf-8")
    assert tomllib.loads(sample)["codegraph"]
    assert (load_settings(tmp_path), config_notices(tmp_path)) == (load_settings(None), [])
