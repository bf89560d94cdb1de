"""What kept conversations cost: taking in a large set of transcripts, one more turn, and a warm call.

python -m benchmarks.earlier_scale CONVERSATIONS.jsonl --repos CLONES --work WORK

The real conversations are copied, each copy with ids and dates of its own. For the warm call, further copies
keep only what was said, which reads sooner and gives the same passages.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from benchmarks.cases import Case, Workbench, read_cases
from benchmarks.conversations import rows_of
from benchmarks.earlier_cases import claude_folder, environment
from benchmarks.earlier_replay import prompts
from memorix.capture.passages.conversations import Intake
from memorix.knowledge.passages.store import SWEPT, PassageStore
from memorix.project import Project, index
from memorix.workset.context import context

_TASKS = 40
_MEASURED = """
import atexit, runpy
atexit.register(lambda: print(open("/proc/self/status").read()))
runpy.run_module("memorix", run_name="__main__")
"""


def copies(talks: list[list[Case]]) -> Iterator[tuple[str, list[Case]]]:
    for copy in count():
        for number, rows in enumerate(talks):
            name = f"copy{copy}-{number}"
            own = ({**row, "sessionId": name, "uuid": f"{name}-{at}"} for at, row in enumerate(rows))
            yield name, [*own]


def write(folder: Path, name: str, rows: list[Case]) -> int:
    return (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def take_in(root: Path, work: Path) -> str:
    """In a process of its own, which says its peak memory. `ru_maxrss` would count this one's too."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [
        sys.executable,
        "-c",
        _MEASURED,
        "knowledge",
        "ingest",
        "--transcripts",
        "--project",
        str(root),
    ]
    environ = {"PATH": "/usr/bin:/bin", **environment(work)}
    printed = subprocess.run(command, env=environ, check=True, capture_output=True, text=True).stdout
    peak = int(printed.rpartition("VmHWM:")[2].split()[0])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{seconds:.0f} s of CPU, at most {peak / 1000:.0f} MB"


def warm_calls(project: Project, tasks: list[str]) -> str:
    """With and without the store in turn, so that both see the same machine."""
    kept, none = project.passages, PassageStore(project.home / "none")
    for store in (kept, none):  # or else a call would first catch up with the transcripts
        with store.writing():
            store.set_note(SWEPT, time.time())
    times: dict[PassageStore, list[float]] = {kept: [], none: []}
    for round_ in range(3):
        for task in tasks:
            for store, taken in times.items():
                vars(project)["passages"] = store
                began = time.perf_counter()
                context(project, task)
                taken += [time.perf_counter() - began] * bool(round_)
    with_them, without = (1000 * statistics.median(taken) for taken in times.values())
    return f"{with_them:.1f} ms against {without:.1f} ms with none: {with_them / without:.2f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--repos", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--conversations", type=int, default=2000)
    options = parser.parse_args()
    cases, work = read_cases(options.cases), options.work.resolve()
    root = Workbench(options.repos, work).at(cases[-1]["repo"], cases[-1]["base_commit"]).root
    (folder := claude_folder(work / "home", root)).mkdir(parents=True)
    with Project(root, environ=environment(work)) as project:
        index(project)
        take_in(root, work)  # the history, so that what follows is the transcripts alone
        talks = [rows_of(options.repos, case, root) for case in cases]
        more, size, files = copies(talks), 0, 0
        while size < options.megabytes * 10**6:
            size, files = size + write(folder, *next(more)), files + 1
        print(f"{size / 10**6:.0f} MB in {files} transcripts: {take_in(root, work)}", flush=True)

        turn = {"type": "user", "cwd": str(root), "message": {"content": "Never retry more than 3 times."}}
        with max(folder.iterdir(), key=lambda file: file.stat().st_size).open("a") as stream:
            stream.write(json.dumps(turn) + "\n")
        began = time.process_time()
        Intake(project).sweep()
        print(
            f"One more turn in the largest: {1000 * (time.process_time() - began):.0f} ms of CPU", flush=True
        )

        for name, rows in islice(more, max(0, options.conversations - files)):
            write(
                folder,
                name,
                [row for row in rows if row.get("type") != "progress" and "toolUseResult" not in row],
            )
        Intake(project).sweep()
        store = project.passages
        print(f"{store.index.size()} passages in {store.path.stat().st_size / 10**6:.0f} MB")
        tasks = [
            text for rows in talks[:: len(talks) // _TASKS] for _, text, _ in islice(prompts(rows, root), 1)
        ]
        print(f"A warm call: {warm_calls(project, tasks)}")


if __name__ == "__main__":
    main()
