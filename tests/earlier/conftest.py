"""Conversations as Claude Code and Codex write them, and a project that keeps them."""

import itertools
import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from memorix.capture.ingest.ingesting import ingest
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import read_event
from memorix.workset.context import context

FILES = {
    "app/db.py": """
        class Pool:
            def acquire(self):
                connection = self.idle.get(timeout=30)
                return connection

            def release(self, connection):
                self.idle.put(connection)
        """,
    "app/invoices.py": """
        def round_invoice_total(total):
            return round(total, 2)
        """,
    "app/mail.py": "def send_letter(letter):\n    return letter.post()\n",
}


class Talk:
    """One transcript. Each call adds a turn."""

    numbers = itertools.count()

    def __init__(self, home, folder, client, days_ago):
        self.folder, self.client, self.id = folder, client, f"talk{next(self.numbers):03}x"
        self.at = datetime.now(UTC) - timedelta(days=days_ago)
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
        self.file = home / f".claude/projects/{slug}/{self.id}.jsonl"
        if client == "codex":
            self.file = home / f".codex/sessions/2027/01/02/rollout-{self.id}.jsonl"
            self.add({"type": "session_meta", "payload": {"id": self.id, "cwd": str(folder)}})
        self.date = self.at.date().isoformat()

    def add(self, *rows):
        self.file.parent.mkdir(parents=True, exist_ok=True)
        about = {"cwd": str(self.folder), "sessionId": self.id} if self.client == "claude" else {}
        with self.file.open("a", encoding="utf-8") as stream:
            for row in rows:
                self.at += timedelta(milliseconds=1)
                stream.write(json.dumps({**about, "timestamp": self.at.isoformat(), **row}) + "\n")
        return self

    def item(self, kind, **fields):
        return self.add(
            {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind, **fields}}}
        )

    def row(self, role, content, **fields):
        return self.add({"type": role, "message": {"role": role, "content": content}, **fields})

    def person(self, text):
        if self.client == "codex":
            return self.item("UserMessage", content=[{"type": "text", "text": text}])
        return self.row("user", text)

    def agent(self, text):
        if self.client == "codex":
            return self.item("AgentMessage", content=[{"type": "Text", "text": text}])
        return self.row("assistant", [{"type": "text", "text": text}])

    def edit(self, path, old, new):
        file = str(self.folder / path)
        if self.client == "codex":
            return self.item("FileChange", changes={file: {"unified_diff": f"@@ -1 +1 @@\n-{old}\n+{new}\n"}})
        given = {"file_path": file, "old_string": old, "new_string": new}
        return self.row("assistant", [{"type": "tool_use", "name": "Edit", "input": given}])

    def output(self, text, status=0):
        if self.client == "codex":
            return self.item("CommandExecution", aggregated_output=text, exit_code=status)
        content = f"Exit code {status}\n{text}" if status else text
        return self.row("user", [{"type": "tool_result", "content": content, "is_error": bool(status)}])

    def __call__(self, person, agent):
        return self.person(person).agent(agent)

    def agree(self):
        """A proposal is turned down, and the rule comes out in two pieces with other talk between."""
        self(
            "What does Pool.acquire do when the pool is exhausted?",
            "It waits. We could grow the pool to 50 connections.",
        )
        self("No. Never grow the pool, because the database allows only 20 connections.", "Understood.")
        self("unrelated, why is the docs job yellow?", "A link to the style guide is dead.")
        return self("Back to the pool: acquire must wait at most 5 seconds, then fail.", "Noted.")

    def hook(self, event, **fields):
        """What the hook answers to an event of this conversation."""
        given = {"session_id": self.id, "cwd": str(self.folder), "transcript_path": str(self.file)}
        return handle(read_event({**given, "hook_event_name": event, **fields}, self.client, "", None))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def talk(home, repo):
    return lambda client="claude", days_ago=10, folder=None: Talk(home, folder or repo.root, client, days_ago)


@pytest.fixture(params=["claude", "codex"])
def client(request):
    return request.param


@pytest.fixture
def keep(project):
    return lambda: ingest(project, transcripts=True)


@pytest.fixture
def earlier(project):
    """earlier(task) is what its Workset quotes."""
    return lambda task="Pool.acquire hangs when the pool is exhausted", **options: context(
        project, task, **options
    )["earlier"]


@pytest.fixture
def said(project):
    """said() is every sentence that is kept of conversations."""
    return lambda: [
        one.text
        for passage in project.passages.select("commit_id = '' ORDER BY at")
        for one in passage.sentences
    ]


@pytest.fixture
def on_disk(data_dir):
    """on_disk(word) is the names of the files in the data folder that have it."""
    files = lambda: (file for file in data_dir.rglob("*") if file.is_file())  # noqa: E731
    return lambda word: [file.name for file in files() if word.lower().encode() in file.read_bytes().lower()]
