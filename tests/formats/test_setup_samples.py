"""What an earlier release's `setup` wrote keeps working, and can be renewed or undone."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the samples have Linux's places and lines")

HERE = Path(__file__).parent
maker = SimpleNamespace(**runpy.run_path(str(HERE / "make_setup_sample.py")))
RULE = "Never force a push."


@pytest.fixture(params=sorted(HERE.glob("samples/*/setup.json")), ids=lambda path: path.parent.name)
def sample(request):
    return json.loads(request.param.read_bytes())


@pytest.fixture
def memorix(sample, tmp_path, data_dir):
    """Runs the command in the sample's project, with its home and its receipts."""
    maker.lay_out(tmp_path, sample["after"])
    receipts = {
        maker.receipt_of(tmp_path / name, data_dir): text.replace(sample["folder"], str(tmp_path))
        for name, text in sample["receipts"].items()
    }
    maker.lay_out(
        tmp_path, receipts | {"bin/memorix": f'#!/bin/sh\nexec "{sys.executable}" -m memorix "$@"\n'}
    )
    (tmp_path / "bin/memorix").chmod(0o755)
    env = {"HOME": str(tmp_path / "user"), "PATH": f"{tmp_path}/bin:{os.defpath}", "MEMORIX_WORKER": "off"}
    env["MEMORIX_DATA_DIR"] = str(data_dir)

    def run(line, stdin=""):
        how = {"cwd": tmp_path / "agents", "env": env, "input": stdin, "capture_output": True, "text": True}
        done = subprocess.run(line, shell=True, timeout=120, **how)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("git init -q")
    return run


def hook_lines(text):
    return [
        json.loads(line) for line in re.findall(r'"command": ("(?:[^"\\]|\\.)* hook (?:[^"\\]|\\.)*")', text)
    ]


def test_uninstall_puts_back_the_very_bytes(sample, memorix, tmp_path):
    memorix("memorix uninstall && memorix uninstall --global")
    assert maker.files_in(tmp_path) == sample["before"]


def test_setup_renews_it_with_no_hook_twice_and_can_still_be_undone(sample, memorix, tmp_path):
    setup = f"memorix setup --no-verify --agent {maker.AGENTS}"
    memorix(f"{setup} && {setup} --global")
    for name, text in maker.files_in(tmp_path).items():
        events = json.loads(text) if hook_lines(text) else {}
        for entries in events.get("hooks", events).values():
            assert len(hook_lines(json.dumps(entries))) == 1, name
    memorix("memorix uninstall && memorix uninstall --global")
    assert maker.files_in(tmp_path) == sample["before"]


def test_its_hook_lines_run_as_they_were_written(sample, memorix, tmp_path):
    memorix(f"memorix remember '{RULE}' && memorix claim pin 1")
    for name in (
        ".claude/settings.local.json",
        ".codex/hooks.json",
        ".gemini/settings.json",
        ".cursor/hooks.json",
    ):
        line = hook_lines(sample["after"][f"agents/{name}"])[0].replace(sample["folder"], str(tmp_path))
        start = "sessionStart" if "cursor" in name else "SessionStart"
        event = {"hook_event_name": start, "session_id": name, "cwd": str(tmp_path / "agents")}
        assert RULE in memorix(line, json.dumps(event)), name
