"""What the stress scenarios share: forked processes, a repository, and a schema one step newer."""

import gc
import json
import os
import pickle
import pkgutil
import re
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

_ENVIRONMENT = {
    "MEMORIX_WORKER": "off",  # the scenarios fork their own
    "OPENBLAS_NUM_THREADS": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_{part}": "stress" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")},
}
_WORDS = "invoice ledger parcel refund tariff voucher courier pallet customs basket depot manifest".split()  # noqa: SIM905


def warm_up() -> None:
    """Imports the product and uses it once. Nothing stays open, since SQLite can't be carried over a fork."""
    os.environ.update(_ENVIRONMENT)
    import memorix
    from memorix import api
    from memorix.knowledge.workspace.pages.operations import compile_wiki

    for module in pkgutil.walk_packages(memorix.__path__, "memorix.", onerror=lambda _: None):
        if not module.name.startswith(("memorix.surfaces.tui", "memorix.surfaces.dashboard")):
            import_module(module.name)
    with tempfile.TemporaryDirectory() as folder:
        root = repository(Path(folder, "project"), 2)
        with api.Project(root, environ={**os.environ, "MEMORIX_DATA_DIR": f"{folder}/data"}) as project:
            for n in range(2):
                api.remember(project, claim("warm", n))
            compile_wiki(project)
            api.context(project, claim("warm", 0))
    gc.freeze()  # or each child would copy every page that the collector visits


def repository(root: Path, files: int) -> Path:
    root.mkdir(parents=True)
    write_code(root, files)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(root, *command)
    return root


def write_code(root: Path, files: int, version: int = 0) -> None:
    for n in range(files):
        word = _WORDS[n % len(_WORDS)]
        (root / word).mkdir(exist_ok=True)
        steps = (
            f"def {word}_step_{n}_{at}(order):\n    return order.total + {version}\n" for at in range(20)
        )
        (root / word / f"part{n}.py").write_text("\n\n".join(steps))


def git(root: Path, *args: str) -> None:
    subprocess.run(["git", *args], cwd=root, check=True, capture_output=True)


def claim(writer: str, n: int) -> str:
    """No two are alike, and every fifth names a function, so that it is anchored."""
    word = _WORDS[n % len(_WORDS)]
    code = f" in {word}_step_{n % len(_WORDS)}_{n % 20}" * (n % 5 == 0)
    return f"The {word} job {writer}x{n} is owned by {writer}y{n}{code}."


def rule(conversation: str, turn: int) -> str:
    word = _WORDS[turn % len(_WORDS)]
    return f"Never raise the timeout of {word}_step_{turn % len(_WORDS)}_0 for {conversation}x{turn}"


def talk(root: Path, conversation: str, turns: Iterable[int]) -> Path:
    """Adds these turns to a transcript, as Claude Code writes it. Each settles a rule."""
    file = _transcript(root, conversation)
    file.parent.mkdir(parents=True, exist_ok=True)
    about = {"cwd": str(root), "sessionId": conversation, "timestamp": "2026-01-05T09:00:00Z"}
    with file.open("a") as stream:
        for n in turns:
            for role, text in (
                ("user", f"No. {rule(conversation, n)}, because it hangs."),
                ("assistant", "Noted."),
            ):
                row = {
                    **about,
                    "uuid": f"{conversation}{role}{n}",
                    "type": role,
                    "message": {"content": text},
                }
                print(json.dumps(row), file=stream)
    return file


def _transcript(root: Path, conversation: str) -> Path:
    return (
        Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / f"{conversation}.jsonl"
    )


def turn_events(root: Path, conversation: str, turn: int) -> list[dict[str, Any]]:
    """What hooks get of a turn: its prompt, a read, a test run and its end."""
    file, ran = {"file_path": str(root / "invoice/part0.py")}, {"stdout": "1 passed in 0.1s"}
    events = (
        ("UserPromptSubmit", {"prompt": f"Fix invoice_step_0_0, which rounds order {turn} wrongly"}),
        ("PostToolUse", {"tool_name": "Read", "tool_input": file, "tool_response": {}}),
        ("PostToolUse", {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}, "tool_response": ran}),
        ("Stop", {}),
    )
    about = {
        "session_id": conversation,
        "cwd": str(root),
        "transcript_path": str(_transcript(root, conversation)),
    }
    return [{**about, "hook_event_name": name, **fields} for name, fields in events]


def hook(root: Path, event: dict[str, Any]) -> str:
    """What it complained of."""
    status, _, errors = Command(root, "hook", "--agent", "claude").finish(json.dumps(event))
    return errors + f" Traceback: it ended with {status}." * bool(status)


def unsound(file: Path) -> str | None:
    with closing(sqlite3.connect(file)) as db:
        (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    return None if verdict == "ok" else f"{file.name}: {verdict}"


def add_migration() -> None:
    """Only one schema has shipped, so this process gets a second, which rewrites every record."""
    from memorix.store import migrations

    def step(db: Any) -> None:
        db["records"].add_column("size", int)
        db.execute("UPDATE records SET size = length(body)")
        db["records"].create_index(["size"])

    migrations.MIGRATIONS = (*migrations.MIGRATIONS, migrations.Migration("sizes", step))


class Child:
    """Runs `work` in a fork, in a process group of its own."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self._outcome = tempfile.TemporaryFile()  # noqa: SIM115
        self.pid = os.fork()
        if self.pid:
            return
        try:
            os.setpgid(0, 0)
            try:
                outcome = True, work()
            except BaseException:  # noqa: BLE001
                outcome = False, traceback.format_exc()
            pickle.dump(outcome, self._outcome)
            self._outcome.flush()
        finally:
            os._exit(0)

    def wait(self) -> None:
        os.waitpid(self.pid, 0)
        self._outcome.close()

    def result(self) -> Any:
        os.waitpid(self.pid, 0)
        with self._outcome as file:
            file.seek(0)
            succeeded, value = pickle.load(file)
        if not succeeded:
            raise RuntimeError(value)
        return value


class Command:
    """`memorix *args` through its real entry point, with pipes for stdin and stdout."""

    def __init__(self, root: Path, *args: str) -> None:
        (stdin, feed), (answers, stdout) = os.pipe(), os.pipe()
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.pid = os.fork()
        if not self.pid:
            os.close(feed)
            for number, descriptor in enumerate((stdin, stdout, self._errors.fileno())):
                os.dup2(descriptor, number)
            os._exit(_run(root, args))
        os.close(stdin)
        os.close(stdout)
        self.stdin, self.stdout = os.fdopen(feed, "w", 1), os.fdopen(answers)

    def finish(self, feed: str = "") -> tuple[int, str, str]:
        """Its status, output and errors."""
        with self.stdin:
            self.stdin.write(feed)
        with self.stdout, self._errors:
            output, (_, status) = self.stdout.read(), os.waitpid(self.pid, 0)
            self._errors.seek(0)
            return status, output, self._errors.read().strip()


def _run(root: Path, args: tuple[str, ...]) -> int:
    from memorix.__main__ import main

    os.chdir(root)
    sys.stdin, sys.stdout, sys.stderr = (os.fdopen(n, "w" if n else "r", closefd=False) for n in range(3))
    sys.argv = ["memorix", *args]
    try:
        main()
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        return int(bool(end.code))
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0
