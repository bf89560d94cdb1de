"""Times hooks as whole processes, beside a process that only imports the MCP SDK. Linux and macOS.

python -m benchmarks.hooks REPOSITORY [--rounds N] [--claims N] [--data FOLDER]

It works in a temporary clone. REPOSITORY is only read; its latest commit subjects are the prompts.
"""

import argparse
import compileall
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import memorix
from benchmarks.cases import git
from benchmarks.speed import clone, rest

SDK = "import mcp.server.lowlevel"


def timed(command: list[str], root: Path, stdin: str = "") -> tuple[float, float, str]:
    """Wall and CPU milliseconds, the latter with git's, and what it printed."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, encoding="utf-8", check=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if "did nothing" in done.stderr:
        raise SystemExit(done.stderr)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return wall * 1000, cpu * 1000, done.stdout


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
        timed([command, "import", "-"], root, lines)
        timed([command, "index"], root)
        rest(root)
        times = defaultdict(list)
        answered = 0
        for number, subject in enumerate(subjects[: options.rounds + 1]):
            measured = {
                SDK: timed([sys.executable, "-c", SDK], root),
                "python -c pass": timed([sys.executable, "-c", "pass"], root),
            }
            for name, speaks, fields in events(subject, root / anchored[0], root / files[0]):
                event = json.dumps({"session_id": f"{folder}-{number}", "cwd": str(root), **fields})
                measured[name] = timed([command, "hook", "--agent", "claude"], root, event)
                if speaks not in (None, bool(measured[name][2])):
                    raise SystemExit(f"{name}: unexpected answer {measured[name][2]!r}")
            if number:  # the first round warms the caches
                answered += bool(measured["prompt"][2])
                for name, (wall, cpu, _) in measured.items():
                    times[name].append((wall, cpu))
    medians = {
        name: [statistics.median(column) for column in zip(*rows, strict=True)]
        for name, rows in times.items()
    }
    print("| | wall | × SDK | CPU | × SDK |\n| --- | --- | --- | --- | --- |")
    for name, (wall, cpu) in medians.items():
        shares = wall / medians[SDK][0], cpu / medians[SDK][1]
        print(f"| {name} | {wall:.0f} ms | {shares[0]:.3f} | {cpu:.0f} ms | {shares[1]:.3f} |")
    print(f"\n{answered} of {options.rounds} prompts were answered. Load average: {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
