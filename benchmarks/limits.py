"""Is the cost of an input linear in its size?

    python -m benchmarks.limits [--only NAME] [--shapes]

Each input is given to its operation at its usual size and at ten and a hundred times that, where the limits
allow, in a new project each time. `--shapes` gives each reader of text long runs of one thing instead.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.limits_shapes import READERS, costs
from memorix import api
from memorix.capture.conversations.runners import runs
from memorix.capture.conversations.shell import steps
from memorix.capture.imports.transfer import import_text
from memorix.capture.passages.conversations import Intake
from memorix.capture.passages.transcripts import Transcript
from memorix.core.ids import new_id
from memorix.knowledge.workspace.workflows.junit import JUnitReport
from memorix.surfaces.hooks.events import read_event

Work = Callable[[], object]

_FUNCTIONS = 500
_TASK = "Fix the timeout in step_7"


def _sentence(rng: random.Random) -> str:
    words = " ".join("".join(rng.choices("bdglmnprstaeiou", k=6)) for _ in range(5))
    return f"Always keep the {words} under {rng.randrange(99)} s in `step_{rng.randrange(_FUNCTIONS)}`. "


def _prose(characters: int, between: str = "") -> str:
    rng = random.Random()  # fresh words each time, or caches would answer
    return between.join(_sentence(rng) for _ in range(characters // 70 + 1))[:characters]


def _write(project: api.Project, name: str, text: str) -> Path:
    (path := project.root / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def task(project: api.Project, size: int) -> Work:
    text = f"{_TASK}\n" + _prose(size, "\n")
    return lambda: api.context(project, text)


def claim(project: api.Project, size: int) -> Work:
    text = _prose(size)
    return lambda: api.remember(project, text)


def anchors(project: api.Project, size: int) -> Work:
    specs = [f"app/steps_{number // 10}.py::step_{number}" for number in range(size)]
    return lambda: api.remember(project, "These steps share one lock.", specs)


def source(project: api.Project, size: int) -> Work:
    _write(
        project, "app/big.py", "".join(f"def f{n}(x):\n    return g(x) + {n}\n" for n in range(size // 36))
    )
    return lambda: api.index(project)


def page(project: api.Project, size: int) -> Work:
    _write(project, "kb/pages/a.md", "---\nid: a\ntitle: A\n---\n" + _prose(size, "[b](../index.md)\n"))
    return lambda: (api.context(project, _TASK), api.lint_wiki(project))


def frontmatter(project: api.Project, size: int) -> Work:
    keys = "".join(f"key{number}: [a, b]\n" for number in range(size // 16))
    _write(project, "kb/workflows/a.md", f"---\nid: a\ntitle: A\n{keys}---\n")
    return lambda: api.context(project, _TASK)


def document(project: api.Project, size: int) -> Work:
    _write(project, "AGENTS.md", "- " + _prose(size, "\n- "))
    return lambda: api.ingest(project)


def notes(project: api.Project, size: int) -> Work:
    text = "\n".join(json.dumps({"text": _prose(80)}) for _ in range(size))
    return lambda: import_text(project, text)


def hook(project: api.Project, size: int) -> Work:
    output = "tests/test_a.py::test_b PASSED\n" * (size // 31)
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_response": {"stdout": output}}
    text = json.dumps({"hook_event_name": "PostToolUse", **call})

    def work() -> object:
        event = read_event(json.loads(text), "claude", "", project.root)
        return event and runs(steps(event.command, project.root), event.output, event.exit_code)

    return work


def transcript(project: api.Project, size: int) -> Work:
    roles = ("user", "assistant", "assistant", "assistant")
    rows = ({"type": roles[n % 4], "message": {"content": _prose(950)}} for n in range(size // 1000))
    file = _write(project, "talk.jsonl", "\n".join(map(json.dumps, rows)))
    return lambda: Intake(project).read(Transcript(file, "claude", new_id(), str(project.root)))


def junit(project: api.Project, size: int) -> Work:
    cases = "".join(f'<testcase classname="a.B" name="test_{number}"/>' for number in range(size))
    return lambda: JUnitReport().add(f"<testsuite>{cases}</testsuite>".encode(), "a.xml")


class Input(NamedTuple):
    name: str
    prepare: Callable[[api.Project, int], Work]
    usual: int
    unit: str = "characters"


INPUTS = (
    Input("Task", task, 4000),
    Input("Claim", claim, 500),
    Input("Anchors", anchors, 5, "anchors"),
    Input("Source file", source, 9000),
    Input("Page", page, 10_000),
    Input("Frontmatter", frontmatter, 1000),
    Input("Document", document, 5000),
    Input("Import", notes, 30, "notes"),
    Input("Hook event", hook, 30_000),
    Input("Transcript", transcript, 100_000),
    Input("JUnit report", junit, 500, "tests"),
)


def measure(one: Input, size: int, memory: bool = False) -> float:
    """Seconds of CPU, or the peak of what Python allocates in MB. Tracing that would distort the time."""
    with tempfile.TemporaryDirectory() as folder:
        (root := Path(folder, "project")).mkdir()
        subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        environ = {"MEMORIX_DATA_DIR": f"{folder}/data", "MEMORIX_WORKER": "off", "HOME": folder}
        with api.Project(root, environ=environ) as project:
            for file in range(_FUNCTIONS // 10):
                body = (f"def step_{n}(x):\n    return x + {n}\n" for n in range(10 * file, 10 * file + 10))
                _write(project, f"app/steps_{file}.py", "".join(body))
            api.init_workspace(project, "kb")
            api.index(project)
            work = one.prepare(project, size)
            if memory:
                tracemalloc.start()
            start = _cpu()
            work()
            seconds, peak = _cpu() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            return peak / 1e6 if memory else seconds


def _cpu() -> float:
    """With that of git and of the parsers."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", help="an input's or a reader's name")
    parser.add_argument("--shapes", action="store_true")
    options = parser.parse_args()
    if options.shapes:
        for name in options.only or READERS:
            worst = max(costs(READERS[name], 1000), key=lambda cost: cost.large)
            print(
                f"| {name} | {worst.unit!r} | {1000 * worst.small:.1f} | {1000 * worst.large:.0f} |",
                flush=True,
            )
        return
    for one in INPUTS:
        if not options.only or one.name in options.only:
            measure(one, one.usual)  # imports, and compiled patterns
            times = [f"{1000 * measure(one, one.usual * by):,.0f}" for by in (1, 10, 100)]
            peaks = [f"{measure(one, one.usual * by, memory=True):.1f}" for by in (1, 10)]
            print(f"| {one.name} | {one.usual:,} {one.unit} | {' | '.join(times + peaks)} |", flush=True)


if __name__ == "__main__":
    main()
