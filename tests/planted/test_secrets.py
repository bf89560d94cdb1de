"""A made-up secret goes in by every way, and is then looked for in every byte that was written."""

import json
import random
import re
import shlex
from collections import defaultdict

import pytest

from memorix import api
from memorix.capture.conversations.checkpoints import save_checkpoint
from memorix.core.limits import TASK_READ
from memorix.health.hook_log import note_failure
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import read_event
from memorix.workset.task import read_task

# A secret's core has digits around it and is one word, so any case, search term or stem of it is found.
KEY = "gh" + "p_A1b2C3d4E5f6{}7G8h9"
SHAPES = [
    KEY,
    "postgres://app:4{}7@db.example.com/shop",
    "DB_PASSWORD=4{}7",
    "<PRIVATE>Always.\n\nNever use the <private>old</private> {} host.\n</Private>",
    "\x1b[1mgh" + "p_\x1b[0mA1b2C3d4E5f6{}7G8h9",
    "postgres%3A%2F%2Fapp%3A4{}7%40db.example.com",
]
# What people wrote, as opposed to what we did.
THEIRS = r"(?s)\.git/|app/|tests/|docs/adr/|\.windsurf/|AGENTS|settings|.*/(retry|bad|by hand.*)\.md"
# A file can't be found without its name, so the index lists it, and a Workset may point to it.
FILE_NAMES = {"file-name", "test-name", "page-name", "windsurf-name"}


class Secrets(dict):
    """Called with a way in, it makes a new secret for it. The shapes take turns, starting from `first`."""

    def __init__(self, first=0):
        super().__init__()
        self.first, self.random = first, random.Random(0)

    def __call__(self, where):
        shape = SHAPES[(self.first + len(self)) % len(SHAPES)]
        core = "zq" + "".join(self.random.choices("bcfhjkmnpqvwxz", k=6))
        self[core] = where
        # Only a key is the same once it is made fit for a name, or for XML.
        return (KEY if re.search("-name|branch|author|junit", where) else shape).format(core)

    def found(self, places):
        """By way in, the places that hold its secret."""
        leaks = defaultdict(set)
        for place, content in places:
            for core in self.keys() & re.findall(r"zq[a-z]{6}", content.lower()):
                leaks[self[core]].add(place)
        return dict(leaks)


def written(folder, but="$^"):
    for file in folder.rglob("*"):
        name = file.relative_to(folder).as_posix()
        if file.is_file() and not re.match(but, name):
            yield re.sub(r"projects/[^/]+/", "", name), name + file.read_bytes().decode("latin-1")


@pytest.mark.parametrize("first", [0, 3])
def test_a_secret_is_in_no_byte_that_we_write(tour, first, data_dir, tmp_path):
    done = tour(secrets := Secrets(first)).everything()
    disk = [*written(data_dir), *written(tmp_path / "temporary"), *written(done.repo.root, THEIRS)]
    assert len(secrets) > 150 and "[REDACTED]" in dict(disk)["ledger.db"]
    on_disk = secrets.found(disk)
    for where in FILE_NAMES:
        assert not [place for place in on_disk.pop(where, ()) if not place.startswith("index-")], where
    assert on_disk == {}
    assert {
        where: asked for where, asked in secrets.found(done.shown).items() if where not in FILE_NAMES
    } == {}


@pytest.mark.parametrize(
    "url",
    [
        "https://ada:{}@example.com/acme/app",
        "https://{}@example.com:8443/acme/app",
        "https://ada:a/b@{}@example.com/acme/app",
        "https://example.com/acme/app.git?token=a@{}",
        "example.com:acme/app?private_token={}",
        "hg::https://ada:{}@example.com/acme/app",
        "ada:{}@example.com/acme/app",
        f"https://example.com/{KEY}/app",
    ],
)
def test_a_remote_leaves_no_credential(make_repo, open_project, data_dir, url):
    repo = make_repo({"a.py": "a = 1\n"})
    repo.git("remote", "add", "origin", url.format("zqcore"))
    api.remember(open_project(repo), "We deploy on Tuesdays.")
    assert [name for name, content in written(data_dir) if "zqcore" in content.lower()] == []


def test_a_password_in_a_field_of_its_own_is_known_by_the_field_that_names_it(make_repo, open_project):
    project = open_project(make_repo())
    api.remember(
        project, "Staging takes zqcore47.", subject="staging", predicate="password", value="zqcore47"
    )
    api.remember(project, "It is rotated.", subject="DB_PASSWORD", predicate="is", value="zqcore48")
    api.remember(project, "Hashing is slow.", subject="password", predicate="hashed with", value="argon2id")
    export = "".join(api.export_ledger(project))
    assert "zqcore" not in export and "argon2id" in export


def send(repo, name, **fields):
    event = {"session_id": "s", "cwd": str(repo.root), "hook_event_name": name, **fields}
    return handle(read_event(event, "claude", "", None))


def fail(repo, command, output):
    error = f"Exit code 1\n{output}"
    send(repo, "PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error)


def test_a_private_span_holds_when_only_some_lines_of_a_text_are_kept(make_repo, open_project, data_dir):
    repo = make_repo({"app/db.py": "def acquire():\n    return 1\n"})
    body = "It hung because zqcore was held by `acquire`.</private>"
    repo.commit(
        f"Fix the deadlock of the pool on retry <private>soon\n\n{body}", {"app/db.py": "acquire = 2\n"}
    )
    fail(repo, "pytest", "<private>\nFAILED test_db.py::test_a - zqcore\n</private>\n1 failed in 0.1s")
    api.ingest(open_project(repo))
    assert [name for name, content in written(data_dir) if "zqcore" in content] == []


def test_the_cut_of_a_long_task_exposes_nothing():
    filler = "a line of the log\n" * (TASK_READ // 18)
    tail = "zqcore" + KEY[-5:] + " " + "x" * (TASK_READ // 2 - 12)
    for task in (f"{filler}<private>{filler} zqcore</private>", f"{filler} {KEY.partition('{')[0]}{tail}"):
        assert "zqcore" not in read_task(task).text


def test_a_purge_reaches_all_that_quoted_the_claim(tour, data_dir):
    text = "The zqcore pool must drain before deliveries retry."
    going = tour(lambda where: "plain")
    going.history()
    going.workflows()
    id_ = going.remember(text, "--anchor", "app/db.py::Pool.acquire")
    going.run("context", text)
    going.run("knowledge", "compile")
    going.run(
        "knowledge", "workflow", "run", "retry", "--task", text, "--outcome", "failed", "--reason", text
    )
    send(going.repo, "UserPromptSubmit", prompt=f"Fix Pool.acquire. {text}")
    fail(
        going.repo, f"pytest -k {shlex.quote(text)}", f"FAILED test_db.py::test_a - {text}\n1 failed in 0.1s"
    )
    send(going.repo, "Stop")
    note_failure(data_dir, "claude", "Stop", going.repo.root, f"Cannot read {json.dumps(text)}")
    with api.Project(going.repo.root) as project:
        save_checkpoint(project, "other", summary=f"Learned this. {text}")
    going.run("backup")

    def holding():
        files = [*written(data_dir), *written(going.repo.root)]
        return {name for name, content in files if "zqcore" in content}

    assert {"ledger.db", "conversations.db", "hook-failures.jsonl"} <= {
        name.removesuffix("-wal") for name in holding()
    }
    going.run("forget", id_, "--purge")
    assert holding() == set()
