"""The project's own commands that verify work on the start files, narrowed to the tests that cover them.

Commands are only ever suggested. Where the project's files don't show one, there is none.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from memorix.workset.quoting import is_inert
from memorix.workset.verify import documents, go, javascript, jvm, python, rust, simple
from memorix.workset.verify.command import Command
from memorix.workset.verify.manifests import PARSED, Manifests

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

MOST = 4
_SETTINGS = (".toml", ".cfg", ".json", ".mod")
# How many lint and type checks a lens gets. Work that should change no behaviour leans on them most.
_CHECKS = {"question": 0, "onboarding": 0, "refactor": 2, "review": 2, "release": 2, "migration": 2}


@dataclass(frozen=True)
class Verify:
    command: str
    reason: str


class _Ecosystem(Protocol):
    def test(self, manifests: Manifests, path: str) -> Command | None:
        """What runs this test file; None if it is none, or nothing shows how."""

    def suite(self, manifests: Manifests, path: str) -> Command | None:
        """What runs the tests of the package that holds this file."""

    def checks(self, manifests: Manifests, path: str) -> list[Command]:
        """Lint and type checks for this file, the most telling first."""


_ECOSYSTEMS: tuple[tuple[tuple[str, ...], _Ecosystem], ...] = (
    ((".py", ".pyi", "pyproject.toml", "setup.cfg"), python),
    ((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", "package.json"), javascript),
    ((".go", "go.mod"), go),
    ((".rs", "Cargo.toml"), rust),
    ((".java", ".kt", ".groovy", "pom.xml", ".gradle", ".gradle.kts"), jvm),
)


def verify_commands(
    checkout: "Checkout", starts: Sequence[str], tests: Sequence[str], lens: str
) -> list[Verify]:
    """At most four commands, best first. `tests` are the test files that cover `starts`, best first."""
    manifests = Manifests(checkout)
    starts, tests = _usable(manifests, starts), _usable(manifests, tests)
    if lens == "small_talk" or not (starts or tests):
        return []
    code = [path for path in starts if not documents.is_document(path)]
    is_about_documents = bool(starts) and starts[0] not in code and not (lens == "release" and code)
    found = []
    if is_about_documents and lens != "question" and (run := documents.build(manifests, starts[0])):
        found.append(Verify(run.line(), f"checks the documentation, from {run.source}"))
    if code and _is_under_a_fault(manifests, code[0]):
        code = []
    covering = _covering(manifests, [path for path in tests if not _is_under_a_fault(manifests, path)])
    if not covering and code and not is_about_documents and lens != "question":
        covering = _instead_of_covering(manifests, code[0])
    found += covering
    if code and not is_about_documents and not code[0].endswith(_SETTINGS):
        checks = ecosystem_of(code[0]).checks(manifests, code[0])[: _CHECKS.get(lens, 1)]
        found += [Verify(run.line(), f"a check, from {run.source}") for run in checks]
    return found[:MOST]


def _usable(manifests: Manifests, paths: Sequence[str]) -> list[str]:
    # A name with a line break, a tag or undecodable bytes can't be shown safely and still be right.
    return [path for path in dict.fromkeys(paths) if manifests.has(path) and is_inert(path)]


def _is_under_a_fault(manifests: Manifests, path: str) -> bool:
    """If its own manifest doesn't parse, the one above would give it another package's commands."""
    own = [name for name in PARSED if ecosystem_of(name) is ecosystem_of(path)]
    return bool(manifests.fault_above(path, own))


def ecosystem_of(path: str) -> _Ecosystem:
    return next((ecosystem for endings, ecosystem in _ECOSYSTEMS if path.endswith(endings)), simple)


def _covering(manifests: Manifests, tests: Sequence[str]) -> list[Verify]:
    found = []
    for run, paths in _joined((ecosystem_of(path).test(manifests, path), path) for path in tests):
        command = run.line()
        if all(path in command for path in paths):
            reason = "covers the start files"
        else:
            reason = f"{'runs' if run.targets else 'includes'} {', '.join(paths)}"
        found.append(Verify(command, reason))
    return found


def _instead_of_covering(manifests: Manifests, start: str) -> list[Verify]:
    # Rust keeps unit tests in the file that they test.
    if start.endswith(".rs") and (own := _covering(manifests, [start])):
        return own
    run = ecosystem_of(start).suite(manifests, start) or simple.any_suite(manifests, start)
    return [Verify(run.line(), f"no closer test found; from {run.source}")] if run else []


def _joined(runs: Iterable[tuple[Command | None, str]]) -> list[tuple[Command, list[str]]]:
    """Runs that differ only in their targets as one, with the paths that each stands for."""
    joined: dict[object, tuple[Command, list[str]]] = {}
    for run, path in runs:
        if run:
            key = (run.folder, run.words, run.option, bool(run.targets), run.joins or path)
            first, paths = joined.get(key, (run, []))
            targets = tuple(dict.fromkeys(first.targets + run.targets))
            joined[key] = replace(first, targets=targets), [*paths, path]
    return list(joined.values())
