"""What does work in bulk cost?

    python -m benchmarks.bulk STEP REPOSITORY --work DIR [--size N] [--baseline PYTHON]

`ingest`   the first ingest, beside a full index
`deleted`  `check` and `status` with 10 and with N claims on deleted code, among 50,000 generated files
`import`   N generated notes
`edited`   the first `check` after an edit, on N imported notes
`shared`   the first read of N generated shared events
`lint`     N generated claims and their wiki, as compiled and then after some edits

Each figure is the CPU time of one command in a new process, with that of git and the parsers. REPOSITORY is
cloned into DIR, where inputs are kept between runs. PYTHON has another version installed, to run beside it.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path

from benchmarks.cases import git
from benchmarks.claims_scale import notes
from benchmarks.teams import events_of
from memorix import api
from memorix.codegraph.anchors import bind
from memorix.core.ids import new_id
from memorix.knowledge.claims.events import IMPORT, new_event
from memorix.knowledge.claims.fold import fold, identity
from memorix.knowledge.sharing.event_files import name_of

_FILES = 50_000
_PER_FUNCTION = 30  # claims, in the large ledger


class Bench:
    def __init__(self, root: Path, pythons: dict[str, str]) -> None:
        self.root, self.pythons = root, pythons
        self.indexed = root.with_name(f"{root.name}-indexed")

    def run(self, data: Path, *args: str, label: str = "", python: str = sys.executable) -> bytes:
        environ = {**os.environ, "MEMORIX_DATA_DIR": str(data), "MEMORIX_WORKER": "off"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            [python, "-m", "memorix", *args], cwd=self.root, env=environ, **pipes
        ) as process:
            output = process.stdout.read()
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode and not output:
            raise SystemExit(f"memorix {' '.join(args)} failed in {self.root}.")
        if label:
            print(
                f"| {label} | {used.ru_utime + used.ru_stime:.1f} s | {used.ru_maxrss >> 10} MB |", flush=True
            )
        return output

    def each(self, label: str, start: Path, *args: str) -> None:
        """With every version, each on its own copy of the data folder."""
        outputs = set()
        for version, python in self.pythons.items():
            data = copied(start, self.root.with_name(f"{self.root.name}-{version}"))
            outputs.add(self.run(data, *args, label=f"{label}, {version}", python=python))
        print("The versions print different things.\n" * (len(outputs) > 1), end="")

    def index(self) -> Path:
        if not self.indexed.exists():
            self.run(self.indexed, "index", label="A full index")
        return self.indexed

    def open(self, data: Path) -> api.Project:
        return api.Project(self.root, environ={"MEMORIX_DATA_DIR": str(data), "MEMORIX_WORKER": "off"})

    def commit(self) -> None:
        git(self.root, "add", "-A")
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")
        git(self.root, *identity, "commit", "-qm", "Change")


def copied(data: Path, to: Path) -> Path:
    shutil.rmtree(to, ignore_errors=True)
    return shutil.copytree(data, to)


def ingest(bench: Bench, _: int) -> None:
    shutil.rmtree(bench.indexed, ignore_errors=True)
    bench.each("The first ingest", bench.index(), "knowledge", "ingest")


def deleted(bench: Bench, size: int) -> None:
    """A claim's function is deleted from a file of its own, which keeps another."""
    kept, doomed = (
        "def kept_{0}(x):\n    return x + {0}\n",
        "def load_{0}(rows):\n    return sorted(rows)[:{0}]\n",
    )
    paths = [Path(f"generated/p{n // 100}/m{n}.py") for n in range(_FILES)]
    ledgers = {count: bench.root.with_name(f"{bench.root.name}-{count}") for count in (10, size)}
    if not ledgers[size].exists():
        for n, path in enumerate(paths):
            (bench.root / path).parent.mkdir(parents=True, exist_ok=True)
            (bench.root / path).write_text(kept.format(n) + f"\n\n{doomed.format(n)}" * (n < size))
        bench.commit()
        for count, data in ledgers.items():
            said = (
                {"text": f"load_{n} keeps the first {n} rows.", "anchors": [f"{path}::load_{n}"]}
                for n, path in enumerate(paths[:count])
            )
            (file := data.with_suffix(".jsonl")).write_text("\n".join(map(json.dumps, said)))
            bench.run(copied(bench.index(), data), "import", str(file))
        for n, path in enumerate(paths[:size]):
            (bench.root / path).write_text(kept.format(n))
        bench.commit()
        for data in ledgers.values():
            bench.run(data, "index")
    for command in ("check", "status"):
        for count, data in ledgers.items():
            bench.each(f"`{command}`, {count:,} claims", data, command)


def import_(bench: Bench, size: int) -> None:
    if not (file := bench.root.with_name(f"n{size}.jsonl")).exists():
        file.write_text("\n".join(islice(notes(bench.root), size)))
    bench.each(f"{size:,} lines", bench.index(), "import", str(file))


def edited(bench: Bench, size: int) -> None:
    file, data = (bench.root.with_name(f"edited{size}{suffix}") for suffix in (".jsonl", ""))
    file.write_text("\n".join(lines := [*islice(notes(bench.root), size)]))
    bench.run(copied(bench.index(), data), "import", str(file))
    paths = (json.loads(line)["anchors"][0].partition("::")[0] for line in lines)
    with editing(bench.root, [next(path for path in paths if "test" not in path)]):
        bench.each(f"{size:,} claims", data, "check", "--json")


@contextmanager
def editing(root: Path, paths: list[str]) -> Iterator[None]:
    try:
        for path in paths:
            with (root / path).open("a") as file:
                file.write("EDITED = True\n")
        yield
    finally:
        git(root, "checkout", "-q", "--", *paths)


def shared(bench: Bench, size: int) -> None:
    data = bench.index()
    if not (bench.root / "knowledge").exists():
        with bench.open(data) as project:
            api.init_workspace(project, "knowledge")
            bench.commit()
            said = map(json.loads, sorted(islice(notes(bench.root), size * 6 // 10)))
            for event in list(events_of([*said], project)):
                (file := bench.root / "knowledge" / name_of(event)).parent.mkdir(parents=True, exist_ok=True)
                file.write_text(json.dumps(event, indent=2) + "\n", encoding="utf-8")
        bench.commit()
    bench.each(f"{size:,} events", data, "index")


def lint(bench: Bench, size: int) -> None:
    """The edits add a line to a hundredth of the anchored files."""
    if not (data := bench.root.with_name(f"{bench.root.name}-{size}")).exists():
        with bench.open(copied(bench.index(), data)) as project:
            _fill(project, size)
        bench.run(data, "knowledge", "init")
        bench.run(data, "knowledge", "compile", label="The first compile")
    bench.run(data, "knowledge", "lint", "--json", label=f"{size:,} claims, as compiled")
    with bench.open(data) as project:
        paths = sorted(project.memory.anchored_paths())[::100]
    with editing(bench.root, paths):
        bench.run(data, "knowledge", "lint", "--json", label=f"After edits to {len(paths)} files")
    bench.each("A copy of the wiki, of which nothing is cached", data, "knowledge", "lint", "--json")


def _fill(project: api.Project, size: int) -> None:
    """Straight into the ledger and its index, with no grounds and no search for conflicts."""
    checkout, shelf, now = project.checkout(), project.memory.shelf("project"), project.memory.now()
    said = [json.loads(line) for line in islice(notes(project.root), size)]
    specs = sorted(islice(dict.fromkeys(note["anchors"][0] for note in said), size // _PER_FUNCTION))
    anchors = cache(
        lambda spec: [{**one.to_json(), "traced": True} for one in bind(checkout, "", [spec]).anchors]
    )
    for spec in specs:
        anchors(spec)
    known, seen = set(specs), set()
    with shelf.writing():
        for number, note in enumerate(said):
            spec = note["anchors"][0] if note["anchors"][0] in known else specs[number % len(specs)]
            source = {"source": new_id(), "kind": "observation", "relation": "supports", "locator": "notes"}
            event = new_event(
                "asserted", new_id(), [], now, IMPORT, [source], {**note, "anchors": anchors(spec)}
            )
            if (words := identity([event])) not in seen:
                seen.add(words)
                shelf.ledger.append(event)
                shelf.catalogue.add(
                    words, fold([event]), {event["claim"]: shelf.ledger.number(event["claim"])}
                )
        shelf.catalogue.db.execute("INSERT OR REPLACE INTO progress VALUES (1, ?, ?)", shelf.ledger.last())


STEPS: dict[str, tuple[Callable[[Bench, int], None], int]] = {
    "ingest": (ingest, 0),
    "deleted": (deleted, 1000),
    "import": (import_, 5000),
    "edited": (edited, 200),
    "shared": (shared, 20_000),
    "lint": (lint, 100_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--size", type=int)
    parser.add_argument("--baseline", metavar="PYTHON")
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    if not (root := options.work.resolve() / options.repository.name).exists():
        git(options.work, "clone", "-q", "--shared", str(options.repository.resolve()))
    pythons = {"now": sys.executable} | ({"baseline": options.baseline} if options.baseline else {})
    step, size = STEPS[options.step]
    step(Bench(root, pythons), options.size or size)


if __name__ == "__main__":
    main()
