"""Times hooks as whole processes, alone and with a server running, beside `git grep`. Linux and macOS.

python -m benchmarks.hooks REPOSITORY [--rounds N] [--claims N] [--data FOLDER]

It works in a temporary clone. REPOSITORY is only read; its latest commit subjects are the prompts.
"""

import argparse
import compileall
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import memorix
from benchmarks.cases import git
from benchmarks.speed import clone, rest

GREP, IDLE = "`git grep -ilw WORD`", "`python -c pass`"


def timed(command: list[str], root: Path, stdin: str = "") -> tuple[float, str]:
    """Milliseconds, and what it printed. Finding nothing is no failure of `git grep`."""
    started = time.perf_counter()
    done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, encoding="utf-8", check=False)
    if done.returncode > (command[0] == "git") or "did nothing" in done.stderr:
        raise SystemExit(done.stderr)
    return (time.perf_counter() - started) * 1000, done.stdout


@contextmanager
def server(command: str, root: Path) -> Iterator[None]:
    """An MCP server that has started, and gets no call."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([command, "serve"], cwd=root, **pipes) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        process.stdout.readline()
        yield


def events(prompt: str, warned: Path, plain: Path) -> list[tuple[str, bool | None, dict[str, object]]]:
    """One conversation: each event's name, whether it must be answered, and its fields."""

    def tool(name: str, given: dict[str, str], output: str = "") -> dict[str, object]:
        fields = {"tool_name": name, "tool_input": given, "tool_response": {"stdout": output}}
        return {"hook_event_name": "PostToolUse", **fields}

    def said(text: str) -> dict[str, object]:
        return {"hook_event_name": "UserPromptSubmit", "prompt": text}

    stop: dict[str, object] = {"hook_event_name": "Stop"}
    return [
        ("first read after the ledger changed", False, tool("Read", {"file_path": str(plain)})),
        ("read of a file with a warning", True, tool("Read", {"file_path": str(warned)})),
        ("prompt", None, said(prompt)),
        ("nothing: small talk", False, said("thanks, looks good")),
        ("nothing: `git status`", False, tool("Bash", {"command": "git status --short | head"})),
        ("nothing: read of a file with no claim", False, tool("Read", {"file_path": str(plain)})),
        ("nothing: read of a file already warned of", False, tool("Read", {"file_path": str(warned)})),
        ("nothing: edit of a file with no claim", False, tool("Edit", {"file_path": str(plain)})),
        ("test run", False, tool("Bash", {"command": "pytest -q"}, "3 passed in 0.1s")),
        ("stop with a checkpoint", False, stop),
        ("nothing: stop", False, stop),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--claims", type=int, default=200)
    parser.add_argument("--data", type=Path, help="a data directory to keep, so that a rerun needs no scan")
    options = parser.parse_args()
    command = shutil.which("memorix", path=Path(sys.executable).parent) or sys.exit("Install Memorix here.")
    compileall.compile_dir(Path(memorix.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {
            "MEMORIX_DATA_DIR": str((options.data or Path(folder, "data")).resolve()),
            "MEMORIX_WORKER": "off",
            "MEMORIX_HOOK_SECONDS": "60",
        }
        source = options.repository.resolve()
        root = clone(source, git(source, "rev-parse", "HEAD").strip(), Path(folder, "clone"))
        subjects = git(
            root, "log", "--no-merges", f"-{options.rounds + 1 + options.claims}", "--format=%s"
        ).splitlines()
        files = [path for path in git(root, "ls-files", "-z", "*.py").split("\0") if path]
        anchored = files[1 :: max(2, len(files) // options.claims)]
        notes = zip(subjects[options.rounds + 1 :], anchored, strict=False)
        lines = "\n".join(json.dumps({"text": text, "anchors": [path]}) for text, path in notes)
        timed([command, "index"], root)
        timed([command, "import", "-"], root, lines)
        # Pinned, since among many claims a read otherwise brings only those that fit the task.
        warning = "Never import this module from a signal handler, or the process deadlocks."
        _, stored = timed([command, "remember", warning, "--anchor", anchored[0], "--json"], root)
        timed([command, "claim", "pin", json.loads(stored)["id"]], root)
        rest(root)
        rounds = list(enumerate(subjects[: options.rounds + 1]))
        times, answered = defaultdict(list), Counter()
        for way in ("alone", "served"):
            with server(command, root) if way == "served" else nullcontext():
                for number, subject in rounds:
                    word = max(re.findall(r"\w+", subject), key=len)
                    measured = {
                        (GREP, way): timed(["git", "grep", "-ilw", word], root),
                        (IDLE, way): timed([sys.executable, "-c", "pass"], root),
                    }
                    for name, speaks, fields in events(subject, root / anchored[0], root / files[0]):
                        event = {"session_id": f"{folder}-{way}-{number}", "cwd": str(root), **fields}
                        result = timed([command, "hook", "--agent", "claude"], root, json.dumps(event))
                        if speaks not in (None, bool(result[1])):
                            raise SystemExit(f"{name}: unexpected answer {result[1]!r}")
                        measured[name, way] = result
                    for key, (wall, said) in measured.items() if number else ():  # the first round warms up
                        times[key].append(wall)
                        answered[key] += bool(said)
    medians = {key: statistics.median(walls) for key, walls in times.items()}
    print("| | alone | × grep | × Python | served | × grep | × Python |\n|" + " --- |" * 7)
    for name in dict.fromkeys(name for name, _ in medians):
        cells = (
            f"{wall:.0f} ms | {wall / medians[GREP, way]:.1f} | {wall / medians[IDLE, way]:.1f}"
            for way in ("alone", "served")
            for wall in [medians[name, way]]
        )
        print(f"| {name} | {' | '.join(cells)} |")
    print(
        f"\nOf {options.rounds} prompts, {answered['prompt', 'alone']} were answered alone and"
        f" {answered['prompt', 'served']} by the server. Load average: {os.getloadavg()[0]:.1f}."
    )


if __name__ == "__main__":
    main()
