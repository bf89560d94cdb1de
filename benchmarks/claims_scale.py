"""Does a warm call slow down as the ledger grows?

    python -m benchmarks.claims_scale CASES --repos DIR [--repo django/django] [--claims 100000]

Two ledgers for one checkout of a Python project, of 100 claims and of many, are filled through `import`.
The claims are made from the project's own names and prose, so that they compete for the words of its tasks,
and each is anchored to a function. Calls alternate between the two, so that both meet the same load.
"""

import ast
import json
import random
import re
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks.cases import Workbench, last_cases, one_repository_parser
from memorix import api
from memorix.capture.imports.transfer import import_text

FEW = 100
_CHUNK = 10_000
_FRAMES = (
    ("how-it-works", "`{name}`: {prose}"),
    ("gotcha", "Call {name} before {other}. {prose}"),
    ("gotcha", "{name} fails when `{word}` is {value}. {prose}"),
    ("fix", "Fixed {name} for ticket {number} by checking `{word}` first. {prose}"),
    ("decision", "We keep {name} apart from {other}. {prose}"),
    ("convention", "{prose} Follow {name} when adding another."),
    ("note", "{prose} See {name}."),
    ("reasoning", "{name} limits `{word}` to {number}. {prose} {more}"),
)
_VALUES = ("None", "empty", "negative", "a generator", "unset", "a lazy string", "shared between threads")


def material(root: Path) -> tuple[list[tuple[str, str, list[str]]], list[str]]:
    """The project's functions, each with the names that it uses, and the sentences of its prose."""
    functions, sentences = [], set()
    for file in sorted([*root.rglob("*.py"), *root.glob("docs/**/*.txt"), *root.glob("docs/**/*.rst")]):
        text, path = file.read_text(encoding="utf-8", errors="replace"), file.relative_to(root).as_posix()
        sentences.update(
            re.findall(r"\b[A-Z][a-z]+ [\w ,'`()-]{30,160}\.(?=\s)", re.sub(r"[\s#]+", " ", text))
        )
        if file.suffix != ".py" or "test" in path:
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(text)
        except SyntaxError:
            continue
        classes = [(f"{node.name}.", node) for node in module.body if isinstance(node, ast.ClassDef)]
        for prefix, parent in [("", module), *classes]:
            for node in parent.body:
                if isinstance(node, ast.FunctionDef):
                    names = {item.id for item in ast.walk(node) if isinstance(item, ast.Name)}
                    functions.append((path, prefix + node.name, sorted(names - {"self"}) or ["value"]))
    return functions, sorted(sentences)


def notes(root: Path) -> Iterator[str]:
    """Endless JSON Lines, the same on every run. Neighbouring functions come together, as in real work."""
    functions, sentences = material(root)
    chance = random.Random(0)
    while True:
        at = chance.randrange(len(functions))
        for path, name, words in functions[at : at + 4]:
            kind, frame = chance.choice(_FRAMES)
            text = frame.format(
                name=name,
                other=functions[at - chance.randrange(1, 9)][1],
                word=chance.choice(words),
                value=chance.choice(_VALUES),
                number=chance.randrange(2, 30_000),
                prose=chance.choice(sentences),
                more=chance.choice(sentences),
            )
            yield json.dumps({"anchors": [f"{path}::{name}"], "text": text, "kind": kind})


def fill(project: api.Project, wanted: int, lines: Iterator[str], deadline: float) -> None:
    """Goes on from where an earlier run stopped."""
    tally = project.home / "benchmark-lines"
    done = int(tally.read_text()) if tally.exists() else 0
    lines = islice(lines, done, None)
    project.memory.take_in()
    while (missing := min(wanted - project.memory.count, _CHUNK)) > 0:
        if time.monotonic() > deadline:
            raise SystemExit("Out of time. Run it again with the same --work to go on.")
        started = time.process_time()
        by_file = sorted(islice(lines, missing))  # which spares parsing each file many times
        import_text(project, "\n".join(by_file), "notes.jsonl")
        done += missing
        tally.write_text(str(done))
        each = (time.process_time() - started) / missing * 1000
        print(f"{project.memory.count:,} claims; importing takes {each:.1f} ms of CPU a line", flush=True)


def compare(name: str, projects: list[api.Project], call: Callable[..., object], inputs: list[str]) -> None:
    """Each input's time is the median of three calls, after one to warm up."""
    wall: list[list[float]] = [[] for _ in projects]
    cpu: list[list[float]] = [[] for _ in projects]
    for given in inputs:
        for side, project in enumerate(projects):
            call(project, given)
            samples = []
            for _ in range(3):
                start, start_cpu = time.perf_counter(), time.process_time()
                call(project, given)
                samples.append((time.perf_counter() - start, time.process_time() - start_cpu))
            wall[side].append(statistics.median(sample[0] for sample in samples) * 1000)
            cpu[side].append(statistics.median(sample[1] for sample in samples) * 1000)
    for label, times, summary in (
        ("median", wall, statistics.median),
        ("95th percentile", wall, lambda values: sorted(values)[int(len(values) * 0.95)]),
        ("median CPU, without git", cpu, statistics.median),
    ):
        few, many = map(summary, times)
        print(f"| {name}, {label} | {few:.1f} ms | {many:.1f} ms | {many / few:.2f} |", flush=True)


def main() -> None:
    parser = one_repository_parser(__doc__, repo="django/django", tasks=40)
    parser.add_argument("--claims", type=int, default=100_000)
    parser.add_argument("--work", type=Path, help="keeps the checkout and the ledgers between runs")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop filling after this long")
    options = parser.parse_args()
    deadline = time.monotonic() + options.minutes * 60
    cases = last_cases(options)
    with tempfile.TemporaryDirectory() as temporary:
        work = options.work or Path(temporary)
        root = Workbench(options.repos, work).at(options.repo, cases[-1]["base_commit"]).root
        folders = [{"MEMORIX_DATA_DIR": str(work / f"data-{name}")} for name in ("few", "many")]
        with api.Project(root, environ=folders[0]) as few, api.Project(root, environ=folders[1]) as many:
            for project, wanted in ((few, FEW), (many, options.claims)):
                api.index(project)
                fill(project, wanted, notes(root), deadline)
            tasks = [case["task"] for case in cases]
            print(
                f"| {len(tasks)} tasks | {few.memory.count:,} claims | {many.memory.count:,} claims | ratio |"
            )
            print("| --- | --- | --- | --- |")
            compare("context", [few, many], api.context, tasks)
            compare("search", [few, many], api.search, [task.splitlines()[0] for task in tasks])
            sizes = {file.name: file.stat().st_size / 1e6 for file in many.home.glob("*.db")}
            print(", ".join(f"{name}: {size:,.0f} MB" for name, size in sorted(sizes.items())))


if __name__ == "__main__":
    main()
