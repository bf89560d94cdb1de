"""The pages, and the sample project that their commands run in."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from memorix.surfaces.cli import cli
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import read_event

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
POOL = """class Pool:
    def __init__(self):
        self.timeout = 30

    def acquire(self):
        return self.free.get(timeout=self.timeout)
"""
FILES = {
    "pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\n\n[tool.ruff]\n\n[tool.mypy]\n',
    "app/db.py": POOL,
    "src/retry.py": "def backoff(attempt):\n    return min(2**attempt, 60)\n",
    "tests/test_db.py": "from app.db import Pool\n\n\ndef test_timeout():\n    assert Pool().timeout\n",
    "docs/design.md": "# Design\n\nOrders must be written before a payment is requested.\n",
    "docs/old-design.md": "# Old design\n\nInvoices must never be rendered during a request.\n",
    "notes/release.md": "# Notes\n\nNever publish on a Friday.\n",
    "AGENTS.md": "Start in `app/db.py`.\n",
    "CLAUDE.md": "Start in `app/db.py`.\n",
    "report.txt": "Pool.acquire hangs.\n",
    "traceback.txt": 'File "app/db.py", line 6, in acquire\n',
    "report.xml": '<testsuite><testcase classname="tests.test_db" name="test_timeout"/></testsuite>',
    "memory.jsonl": '{"text": "Refunds take three days."}\n',
    "event.json": '{"hook_event_name": "SessionStart", "session_id": "s"}',
}
for fixture in ("my-fixture", "more/other"):
    FILES[f"{fixture}/files/a.py"] = "def greet():\n    pass\n"
    FILES[f"{fixture}/fixture.toml"] = 'about = "Mine."\n[[step]]\ntask = "Fix greet"\nfirst = "a.py"\n'
TYPESCRIPT_DATA = """
CREATE TABLE observations AS SELECT 1 id, 'team/shop' projectId, 'gotcha' type, 'Carts are capped' title,
    '2026-05-01T08:00:00.000Z' createdAt
"""
# The ids that examples may use, and what `remember` is given for each.
CLAIMS = {
    "k3f9 mc5b 12": [
        "Pool.acquire waits for a free connection.",
        "--evidence",
        "document:docs/old-design.md",
    ],
    "p07d": ["The function backoff doubles the delay.", "--anchor", "src/retry.py::backoff"],
    "kadd w2v4": ["Sessions expire after 31 days."],
    "": ["Sessions expire after 7 days."],
    "w4n2": ["Blueprints must be registered before the first request.", "--review", "draft"],
}
TALK = ("Pool.acquire must never wait more than 5 seconds, because checkout times out.", "Understood.")
PASSAGE = "e81cw2v"
COMMAND = "3fa91c"
CONFLICT = "c81e c4b0"


def pytest_generate_tests(metafunc):
    if "page" in metafunc.fixturenames:
        metafunc.parametrize("page", PAGES, ids=[page.relative_to(ROOT).as_posix() for page in PAGES])


@pytest.fixture
def pages():
    return PAGES


class Sample:
    """A project with a home of its own, which is the current folder."""

    def __init__(self, folder):
        self.folder, self.root, self.ids = folder, folder / "shop", {}

    def git(self, *args):
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *args], cwd=self.root, env=env, check=True, capture_output=True)

    def memorix(self, *args, stdin=None):
        return CliRunner().invoke(cli, args, input=stdin, prog_name="memorix", catch_exceptions=False)

    def json(self, *args):
        return json.loads(self.memorix(*args, "--json").stdout)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, "utf-8")

    def create(self):
        self.write(FILES)
        self.git("init", "-b", "main")
        self.git("add", "--all")
        self.git("commit", "--message", "Open the shop")
        self.git("remote", "add", "origin", "https://example.com/team/shop.git")
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")
        self.memorix("knowledge", "init", "--path", "docs/knowledge")
        self.memorix("knowledge", "workflow", "new", "release", "bugfix")
        for name in ("rate-limiter", "sessions"):
            page = f"---\nid: page:{name}\ntitle: {name}\n---\nHow the {name} work.\n"
            self.write({f"docs/knowledge/pages/{name}.md": page})
        for names, said in CLAIMS.items():
            self.ids |= dict.fromkeys(names.split(), self.json("remember", *said)["id"])
        (conflict,) = self.json("knowledge", "review", "list", "--kind", "conflict")["items"]
        self.ids |= dict.fromkeys(CONFLICT.split(), conflict["id"])
        self.memorix("knowledge", "ingest", "docs/old-design.md")
        self.keep_a_conversation()
        self.learn_a_command()
        self.merge_a_fork()
        self.memorix("backup")

        (theirs := self.folder / "home/.memorix/data").mkdir(parents=True)
        with closing(sqlite3.connect(theirs / "memorix.db")) as db:
            db.execute(TYPESCRIPT_DATA)
        old = self.folder / "old-checkout"
        old.mkdir()
        self.memorix("remember", "Prices are kept in cents.", "--project", str(old))

    def keep_a_conversation(self):
        about = {"cwd": str(self.root), "sessionId": "talk", "timestamp": "2026-01-03T15:00:00Z"}
        said = zip(("user", "assistant"), TALK, strict=True)
        rows = (json.dumps({**about, "type": role, "message": {"content": text}}) for role, text in said)
        (transcript := self.folder / "talk.jsonl").write_text("\n".join(rows) + "\n")
        self.memorix("knowledge", "ingest", str(transcript))
        self.ids[PASSAGE] = self.json("search", "checkout times out")["earlier"][0]["id"]

    def learn_a_command(self):
        run = {"tool_input": {"command": "pytest -q"}, "tool_response": {"stdout": "1 passed in 0.1s"}}
        event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "cwd": str(self.root), **run}
        handle(read_event(event, "claude", "", None))
        self.ids[COMMAND] = self.json("commands")["commands"][0]["id"]

    def merge_a_fork(self):
        """So that `memorix split` has a merge to end."""
        fork = str(self.folder / "fork")
        self.git("clone", ".", fork)
        self.git("-C", fork, "remote", "set-url", "origin", "https://example.com/me/shop.git")
        self.json("remember", "Invoices are numbered by year.", "--project", fork)
        self.json("merge", fork)

    def real(self, word):
        """What an example's word stands for here. No path leads out of the sample."""
        if word.startswith("/"):
            return str(self.folder / word[1:])
        return self.ids.get(word) or os.path.expanduser(word)  # noqa: PTH111


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    return Sample(tmp_path_factory.mktemp("docs") / "sample")


@pytest.fixture
def new_sample(saved, monkeypatch):
    """new_sample() is the sample as it was made. It is made once, and always stands in the same place."""
    copy, home = saved.folder.with_name("copy"), saved.folder / "home"
    for name in [name for name in os.environ if re.match("XDG_|CODEX_|COPILOT_|GEMINI_", name)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_APPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("MEMORIX_DATA_DIR", str(saved.folder / "data"))
    # No real agent is found, so none is started.
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **more: which(name, **more) if name == "git" else None)

    def new():
        if saved.folder.exists():
            monkeypatch.chdir(copy.parent)
            saved.folder.rename(copy.with_name(f"used-{len(os.listdir(copy.parent))}"))  # noqa: PTH208
        if copy.exists():
            shutil.copytree(copy, saved.folder)
        for folder in (saved.root, home / ".claude"):
            folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(saved.root)
        if not copy.exists():
            saved.create()
            shutil.copytree(saved.folder, copy)
        return saved

    return new
