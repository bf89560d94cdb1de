"""Times indexing, calls and catching up with changes, beside git grep, ast.parse and the peers. Linux only.

python -m benchmarks.speed REPOSITORY CASES.jsonl [--codegraph EXE] [--aider PYTHON] [--semble PYTHON]

Each tool gets a clone and a home of its own in a temporary folder. REPOSITORY is only read.
"""

import argparse
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.cases import git, read_cases
from benchmarks.peers import CodeGraph, Library, Memorix, Tool
from benchmarks.peers_processes import Cost, Sandbox, offline_prefix
from memorix.core.text import is_binary
from memorix.core.tokens import count_tokens

GREP, AST, RANKER = "git grep -ilw", "ast.parse", "Memorix, ranking alone"
EDITS = 5
AS_NOBODY = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=0")


class Figures:
    """What one tree gave, by tool."""

    def __init__(self) -> None:
        self.index: dict[str, Cost] = {}
        self.calls: dict[str, list[float]] = {}
        self.tokens: dict[str, float] = {}
        self.resident: dict[str, float] = {}
        self.changes: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)

    def warm(self, name: str) -> float:
        return statistics.median(self.calls[name])


def clone(source: Path, commit: str, root: Path) -> Path:
    git(source, "clone", "-q", "--shared", "--no-checkout", "-c", "gc.auto=0", ".", str(root))
    switch(root, commit)
    return root


def switch(root: Path, commit: str) -> None:
    # A clone that lacks its largest files makes git complain, but the rest is checked out.
    git(root, "checkout", "-q", "--force", "--detach", commit, check=False)
    if git(root, "rev-parse", "HEAD").strip() != commit:
        raise SystemExit(f"Cannot check out {commit}.")


def rest(root: Path) -> None:
    """Git reads again every file that is as new as its index, which no worktree stays for long."""
    os.sync()
    time.sleep(1.1)
    git(root, "status", "--porcelain")


def files_of(root: Path) -> list[str]:
    paths = git(root, "ls-files", "-z").split("\0")
    return [path for path in paths if (root / path).is_file() and not (root / path).is_symlink()]


def multiply(root: Path, copies: int) -> None:
    """Adds copies of the tree. The index is keyed by content, so each copy's text files end differently."""
    for path in files_of(root):
        content = (root / path).read_bytes()
        for copy in range(1, copies):
            target = root / f"copy{copy}" / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content if is_binary(content) else content + b"\n" * copy)
    git(root, "add", "--all", "--force")
    git(root, *AS_NOBODY, "commit", "-q", "--no-verify", "-m", "Multiply")


def time_grep(root: Path, task: str) -> float:
    word = max(re.findall(r"\w+", task.strip().partition("\n")[0]), key=len, default="error")
    started = time.perf_counter()
    git(root, "grep", "-ilw", word, check=False)
    return time.perf_counter() - started


def measure_calls(tool: Tool, tasks: list[str], figures: Figures) -> None:
    """The first task warms the tool up, and no task is asked twice."""
    tool.ask(tasks[0])
    tool.process.settle()
    answers = [tool.ask(task) for task in tasks[1:]]
    figures.calls[tool.name] = [answer.seconds for answer in answers]
    figures.tokens[tool.name] = statistics.median(count_tokens(answer.text) for answer in answers)
    figures.resident[tool.name] = tool.process.resident_mb()


def measure_changes(tool: Tool, tasks: list[str], distances: list[int], figures: Figures) -> None:
    root = tool.sandbox.root
    head = git(root, "rev-parse", "HEAD").strip()

    def catch_up(task: str) -> tuple[float, float]:
        seconds = tool.catch_up(task)
        tool.process.settle()
        return seconds

    code = [path for path in files_of(root) if path.endswith(".py") and (root / path).stat().st_size > 2000]
    edits = []
    for number, path in enumerate(code[:: max(1, len(code) // EDITS)][:EDITS]):
        with (root / path).open("a") as file:
            file.write(f"\n\ndef added_by_edit_{number}():\n    return {number}\n")
        edits.append(catch_up(tasks[number % len(tasks)]))
    if edits:
        figures.changes["one file edited"][tool.name] = sorted(edits)[len(edits) // 2]
    for distance in distances:
        other = git(root, "rev-parse", "-q", "--verify", f"{head}~{distance}", check=False).strip()
        if not other:
            continue  # the history is shorter
        switch(root, head)
        catch_up(tasks[0])
        changed = git(root, "diff", "--name-only", "--no-renames", head, other).count("\n")
        for label, commit in ((f"switch, {changed:,} files differ", other), (f"back, {changed:,}", head)):
            switch(root, commit)
            figures.changes[label][tool.name] = catch_up(tasks[0])


def measure(root: Path, peers: list[Tool], tasks: list[str], distances: list[int]) -> Figures:
    """Prints the tables for one tree."""
    figures = Figures()
    rest(root)
    print(f"{len(files_of(root)):,} files at {git(root, 'rev-parse', '--short', 'HEAD').strip()}.", end=" ")
    with Memorix(Sandbox(root, root.with_suffix(".cold"))) as cold:
        first, whole = cold.catch_up(tasks[0])
        cold.process.settle()
    print(
        f"Unindexed, Memorix lists its tools in {shown(cold.handshake_seconds)}, answers its first call in"
        f" {shown(first)}, and answers from a whole index after {shown(whole)}.\n",
        flush=True,
    )
    ours = Memorix(Sandbox(root, root.with_suffix(".home")))
    figures.index[AST] = Library(AST, ours.sandbox, sys.executable, "ast").index()
    figures.calls[GREP] = [time_grep(root, task) for task in tasks][1:]
    for tool in (ours, *peers):
        print(f"Measuring {tool.name}", file=sys.stderr)
        rest(tool.sandbox.root)
        figures.index[tool.name] = tool.index()
        if tool is ours:
            ours.ingest()
            with Library(RANKER, ours.sandbox, sys.executable, "ranker") as ranker:
                measure_calls(ranker, tasks, figures)
        with tool:
            measure_calls(tool, tasks, figures)
            measure_changes(tool, tasks, distances, figures)
    report(figures)
    return figures


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def report(figures: Figures) -> None:
    print_table(
        ["full index", "time", "× ast.parse", "CPU", "peak memory"],
        [
            [
                name,
                shown(seconds),
                f"{seconds / figures.index[AST].seconds:.2f}",
                shown(cpu),
                f"{peak:.0f} MB",
            ]
            for name, (seconds, cpu, peak) in figures.index.items()
        ],
    )
    print_table(
        ["warm call", "median", "× Memorix", "90th percentile", "memory", "answer, tokens"],
        [
            [
                name,
                shown(figures.warm(name)),
                f"{figures.warm(name) / figures.warm('Memorix'):.2f}",
                shown(sorted(seconds)[int(0.9 * len(seconds))]),
                f"{figures.resident[name]:.0f} MB" if name != GREP else "",
                f"{figures.tokens[name]:.0f}" if name not in (GREP, RANKER) else "",
            ]
            for name, seconds in figures.calls.items()
        ],
    )
    print_table(
        ["call after a change", *(name for name in figures.index if name != AST)],
        [
            [
                change,
                *(shown(a) + f", partial until {shown(b)}" * (b > a + 0.1) for a, b in by_tool.values()),
            ]
            for change, by_tool in figures.changes.items()
        ],
    )


def report_growth(small: Figures, large: Figures) -> None:
    measures = {
        "index time": lambda figures: figures.index["Memorix"].seconds,
        "peak memory of indexing": lambda figures: figures.index["Memorix"].peak_mb,
        "memory of the server": lambda figures: figures.resident["Memorix"],
        "warm call": lambda figures: figures.warm("Memorix"),
        GREP: lambda figures: figures.warm(GREP),
    }
    print_table(["growth", "×"], [[name, f"{of(large) / of(small):.1f}"] for name, of in measures.items()])


def read_options() -> argparse.Namespace:
    def program(name: str) -> str:
        if found := shutil.which(name):
            return str(Path(found).absolute())  # not resolved: a virtual environment's Python is a link
        raise argparse.ArgumentTypeError(f"{name} is not an executable file")

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path, help="a clone of a Python project, bare or not")
    parser.add_argument("cases", type=Path, help="JSON Lines with `task`, and `repo` for --repo")
    parser.add_argument("--repo", help="take only this repository's cases, such as django/django")
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument("--tasks", type=int, default=30, help="how many to time, spread over the file")
    parser.add_argument("--switch", type=int, nargs="*", default=[10, 300], help="go back so many commits")
    parser.add_argument("--copies", type=int, default=10, help="size of the large tree; 1 leaves it out")
    parser.add_argument("--codegraph", type=program, help="the executable of @colbymchenry/codegraph")
    parser.add_argument("--aider", type=program, help="a Python that has aider-chat")
    parser.add_argument("--semble", type=program, help="a Python that has semble")
    parser.add_argument("--semble-model", type=Path, help="the folder of a model2vec model")
    options = parser.parse_args()
    if options.semble and not (options.semble_model and options.semble_model.is_dir()):
        parser.error("--semble needs --semble-model FOLDER, since nothing is downloaded")
    if not options.repository.is_dir() or not options.cases.is_file():
        parser.error("give the folder of a clone, then a file of cases")
    return options


def main() -> None:
    options = read_options()
    tasks = [case["task"] for case in read_cases(options.cases) if options.repo in (None, case.get("repo"))]
    tasks = tasks[:: max(1, len(tasks) // (options.tasks + 1))][: options.tasks + 1]
    if len(tasks) < 2:
        raise SystemExit(f"{options.cases} has fewer than two tasks for this repository. Check --repo.")
    commit = git(
        options.repository, "rev-parse", "-q", "--verify", f"{options.commit}^{{commit}}", check=False
    )
    if not (commit := commit.strip()):
        raise SystemExit(f"{options.repository} has no commit {options.commit}.")
    print(
        f"{len(tasks) - 1} tasks, of {statistics.median(map(len, tasks)):,.0f} characters at the median;"
        f" {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f};"
        f" {'no network' if offline_prefix() else 'the network could not be cut off'}.\n"
    )
    with tempfile.TemporaryDirectory(prefix="speed-") as folder:
        work = Path(folder)

        def sandbox(name: str, **variables: str) -> Sandbox:
            return Sandbox(clone(options.repository, commit, work / name), work / f"{name}.home", variables)

        peers: list[Tool] = []
        if options.semble:
            box = sandbox("semble", SEMBLE_MODEL_NAME=str(options.semble_model.resolve()))
            peers.append(Library("semble", box, options.semble, "semble"))
        if options.codegraph:
            peers.append(CodeGraph(sandbox("codegraph"), options.codegraph))
        if options.aider:
            peers.append(Library("aider", sandbox("aider"), options.aider, "aider"))
        small = measure(clone(options.repository, commit, work / "small"), peers, tasks, options.switch)
        if options.copies > 1:
            print(f"{options.copies} times the size:", end=" ")
            multiply(root := clone(options.repository, commit, work / "large"), options.copies)
            report_growth(small, measure(root, [], tasks, []))


if __name__ == "__main__":
    main()
