"""A project's commands for the whole of it, which fill the starter workflows."""

from collections import defaultdict
from dataclasses import replace

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.knowledge.workspace.workflows.starters import Habits
from memorix.workset.landmarks import changelogs, version_files
from memorix.workset.verify import ecosystem_of, go, javascript, jvm, python, rust, simple
from memorix.workset.verify.command import Command, folder_of, operand
from memorix.workset.verify.manifests import Manifests

_LEAST_SHARE = 0.25  # of the source files, for a second language to count
# These test a package if given one of its files, and everything if given the top manifest.
_TOPS: dict[object, tuple[str, ...]] = {
    go: ("go.mod",),
    jvm: ("pom.xml", "build.gradle", "build.gradle.kts"),
    rust: ("Cargo.toml",),
}
_MIGRATORS = {
    "manage.py": ("python", "manage.py", "migrate"),
    "alembic.ini": ("alembic", "upgrade", "head"),
    "prisma/schema.prisma": ("npx", "prisma", "migrate", "dev"),
    "bin/rails": ("bin/rails", "db:migrate"),
}


def habits_of(checkout: Checkout) -> Habits:
    manifests = Manifests(checkout)
    tests: list[Command] = []
    checks: list[Command] = []
    for path in _typical_sources(checkout):
        ecosystem = ecosystem_of(path)
        top = [path, *manifests.above(path, *_TOPS.get(ecosystem, ()))][-1]
        suite = ecosystem.suite(manifests, top) or simple.any_suite(manifests, path)
        own = [_widened(run, path) for run in ecosystem.checks(manifests, path)[:2]]
        if ecosystem is rust and manifests.find(top, r"^\[workspace\]"):
            suite = Command(("cargo", "test", "--workspace"), top, folder_of(top))
            own = [replace(suite, words=("cargo", "clippy", "--workspace"))] * bool(own)
        tests += filter(None, [suite])
        checks += own
    if not tests:
        tests += filter(None, [simple.any_suite(manifests, "Makefile")])
    return Habits(
        tests=list(dict.fromkeys(run.line() for run in tests)),
        checks=list(dict.fromkeys(run.line() for run in checks)),
        build=_named(manifests, "build", "dist"),
        publish=_named(manifests, "release", "publish"),
        migrate=_named(manifests, "migrate", "db:migrate") or _migrator(manifests),
        version_file=next(iter(version_files(checkout)), None),
        changelog=next(iter(changelogs(checkout)), None),
    )


def _typical_sources(checkout: Checkout) -> list[str]:
    """For each main language, a file from the middle of its sources."""
    groups: dict[object, list[str]] = defaultdict(list)
    for path in sorted(checkout.corpus.paths):
        if path.isprintable() and role_of(path, checkout.files) == "source":
            groups[ecosystem_of(path)].append(path)
    ordered = sorted(groups.values(), key=len, reverse=True)
    least = _LEAST_SHARE * sum(map(len, ordered))
    return [paths[len(paths) // 2] for at, paths in enumerate(ordered[:2]) if not at or len(paths) >= least]


def _widened(run: Command, path: str) -> Command:
    """A check of one file, for its top folder instead."""
    if not run.targets:
        return run
    top, inside, _ = operand(path, run.folder).removeprefix("./").partition("/")
    return replace(run, targets=("./..." if path.endswith(".go") else operand(top) if inside else ".",))


def _named(manifests: Manifests, *names: str) -> str | None:
    """A script or a make target at the root."""
    scripts = javascript.scripts(manifests, "package.json")
    name = next((name for name in names if name in scripts), None)
    run = javascript.script(manifests, "package.json", name) if name else None
    run = run or simple.task(manifests, "Makefile", *names)
    return run.line() if run else None


def _migrator(manifests: Manifests) -> str | None:
    for file, words in _MIGRATORS.items():
        if manifests.has(file):
            is_python = file.endswith((".py", ".ini"))
            return Command(python.in_environment(manifests, file, words) if is_python else words, file).line()
    return None
