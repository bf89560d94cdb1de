"""What do many shared events cost a teammate?

    python -m benchmarks.teams CASES --repos DIR [--repo pytest-dev/pytest] [--events 20000]

Two branches of generated events are pushed to a bare remote. A fresh clone merges both, and is measured
beside one that has no shared events. No worker runs, so all the work is counted.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.cases import Workbench, git, last_cases, one_repository_parser
from benchmarks.claims_scale import notes
from memorix import api
from memorix.codegraph.anchors import bind
from memorix.core.ids import new_id
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.events import new_event
from memorix.knowledge.sharing.event_files import name_of
from memorix.store.ledger import Record

_PULLED = 100  # events


def cpu_seconds() -> float:
    """Of this process and its finished children, such as git."""
    return time.process_time() + sum(os.times()[2:4])


@contextmanager
def timed(step: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    yield
    print(f"| {step} | {time.perf_counter() - wall:.2f} s | {cpu_seconds() - cpu:.2f} s |", flush=True)


def clone(work: Path, name: str) -> api.Project:
    git(work, "clone", "-q", "remote.git", name)
    return api.Project(work / name, environ=settings_of(work / name))


def settings_of(root: Path) -> dict[str, str]:
    return {"MEMORIX_DATA_DIR": f"{root}-data", "MEMORIX_WORKER": "off"}


def command(project: api.Project, *args: str) -> str:
    environ = {**os.environ, **settings_of(project.root)}
    line = [sys.executable, "-m", "memorix", *args]
    return subprocess.run(
        line, cwd=project.root, env=environ, stdout=subprocess.PIPE, check=True
    ).stdout.decode()


def push(root: Path) -> None:
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Share")
    git(root, "push", "-q", "origin", "HEAD")


def found(source: Path, work: Path) -> api.Project:
    """A remote with one commit: the project's files and an empty workspace."""
    git(work, "init", "-q", "--bare", "-b", "main", "remote.git")
    git(source, "remote", "set-url", "origin", str(work / "remote.git"))
    git(source, "checkout", "-q", "--orphan", "main")
    project = api.Project(source, environ=settings_of(source))
    api.init_workspace(project, "knowledge")
    push(source)
    api.index(project)
    return project


def events_of(notes_: list[dict[str, Any]], project: api.Project) -> Iterator[Record]:
    """Of ten events, six assert a claim, two confirm one, and two are a revision."""
    checkout, now = project.checkout(), project.memory.now()
    anchors = cache(lambda spec: [anchor.to_json() for anchor in bind(checkout, "", [spec]).anchors])

    def stating(kind: str, claim: str, earlier: list[Record], text: str, **details: Any) -> Record:
        source = {"source": new_id(), "kind": "observation", "relation": "supports", "locator": "cli"}
        evidence = [{**source, "hash": digest(text), "snapshot": checkout.snapshot.id}]
        return new_event(kind, claim, earlier, now, "cli", evidence=evidence, **details)

    for n, note in enumerate(notes_):
        id_, text = new_id(), note["text"]
        stated = {**note, "anchors": anchors(note["anchors"][0])}
        yield (first := stating("asserted", id_, [], text, set=stated))
        if n % 3 == 0:
            yield stating("confirmed", id_, [first], text)
        elif n % 6 == 1:
            later, stated = new_id(), {**stated, "text": f"{text} This holds for subclasses too."}
            yield stating("revised", later, [], stated["text"], set=stated, replaces=[id_], lineage=[id_])
            yield new_event("superseded", id_, [first], now, "cli", successor=later)


def write(project: api.Project, lines: Iterator[str], events: int, branch: str) -> None:
    """Makes the files directly: filling a ledger first would take longer than all that is measured."""
    git(project.root, "switch", "-qc", branch, "origin/main")
    new = sorted(islice(lines, events * 6 // 10))  # sorting spares parsing each file many times
    for event in list(events_of(list(map(json.loads, new)), project)):
        file = project.root / "knowledge" / name_of(event)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(event, indent=2) + "\n", encoding="utf-8")
    push(project.root)


def warm(projects: list[api.Project], tasks: list[str]) -> None:
    """Calls alternate between the clones, so that both meet the same load."""
    samples: list[list[tuple[float, float]]] = [[] for _ in projects]
    for task in tasks:
        for project, own in zip(projects, samples, strict=True):
            api.context(project, task)
            wall, cpu = time.perf_counter(), cpu_seconds()
            api.context(project, task)
            own.append((time.perf_counter() - wall, cpu_seconds() - cpu))
    for project, own in zip(projects, samples, strict=True):
        wall, cpu = (statistics.mean(part) * 1000 for part in zip(*own, strict=True))
        print(f"| Warm Workset, {project.root.name} | {wall:.0f} ms | {cpu:.0f} ms |", flush=True)


def merge(project: api.Project, *branches: str) -> None:
    git(project.root, "fetch", "-q")
    for branch in branches:
        git(project.root, "merge", "-q", "--no-edit", f"origin/{branch}")


def measure(
    author: api.Project, without: api.Project, reader: api.Project, events: int, tasks: list[str]
) -> None:
    lines = notes(author.root)
    for branch, count in (("one", events // 2), ("two", events // 2), ("later", _PULLED)):
        write(author, lines, count, branch)
    print("| Step | Wall | CPU, with git |\n| --- | --- | --- |")
    with timed("git fetch, and merge both branches"):
        merge(reader, "one", "two")
    for step, args in (("First Workset", ("context", tasks[0])), ("memorix index", ("index",))):
        for project in (without, reader):
            with timed(f"{step}, {project.root.name}"):
                command(project, *args)
    warm([without, reader], tasks)
    for project in (without, reader):
        with timed(f"Workset in a new process, {project.root.name}"):
            command(project, "context", tasks[0])
    report(reader)
    merge(reader, "later")
    with timed(f"Workset after pulling {_PULLED} events"):
        api.context(reader, tasks[0])
    print(f"That Workset had {'not ' * reader.memory.behind}read them all.")
    with timed("Store and share one claim"):
        api.share(reader, [api.remember(reader, "Releases are cut on Tuesdays.")["id"]])
    with timed("memorix check --base"):
        command(reader, "check", "--base", "HEAD")


def report(project: api.Project) -> None:
    files = list(project.root.glob("knowledge/events/*/*.json"))
    kinds = Counter(json.loads(file.read_bytes())["kind"] for file in files)
    claims = project.memory.every()
    print(f"{len(files):,} events {dict(kinds)}, {len(project.memory.unread())} refused")
    print(f"{len(claims):,} live claims, {sum(claim.disputed for claim in claims):,} disputed")
    content = sum(file.stat().st_size for file in files)
    index = sum(file.stat().st_size for file in project.home.glob("index-claims-*.db"))
    print(f"Files: {content / 1e6:.0f} MB; claim index: {index / 1e6:.0f} MB", flush=True)


def main() -> None:
    parser = one_repository_parser(__doc__, repo="pytest-dev/pytest", tasks=20)
    parser.add_argument("--events", type=int, default=20_000)
    parser.add_argument("--work", type=Path, help="a new folder in which to leave the clones")
    options = parser.parse_args()
    cases = last_cases(options)
    if options.work and options.work.exists():
        raise SystemExit(f"{options.work} exists. Name a new folder.")
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.com"}
    # Or git would repack in the background, while a later step is timed.
    os.environ |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "gc.auto", "GIT_CONFIG_VALUE_0": "0"}
    with tempfile.TemporaryDirectory() as temporary:
        work = (options.work or Path(temporary)).resolve()
        source = Workbench(options.repos, work).at(options.repo, cases[-1]["base_commit"]).root
        with found(source, work) as author, clone(work, "without") as without, clone(work, "with") as reader:
            measure(author, without, reader, options.events, [case["task"] for case in cases])


if __name__ == "__main__":
    main()
