"""The project's own commands that verify work on the start files, narrowed to the tests that cover them.

Commands are only ever suggested. Where the project's files don't show one, there is none.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from memorix.codegraph.roles import role_of
from memorix.workset import tuning
from memorix.workset.lines import Reason, Verify
from memorix.workset.quoting import is_inert
from memorix.workset.verify import go, javascript, jvm, python, rust, simple
from memorix.workset.verify.command import Command, folder_of, operand
from memorix.workset.verify.manifests import PARSED, Manifests

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_SETTINGS = (".toml", ".cfg", ".json", ".mod")
_DOCUMENTS = (".md", ".mdx", ".rst", ".adoc")
_DOCUMENT_SCRIPTS = ("docs:build", "build:docs", "docs-build", "lint:docs", "docs:lint", "lint:md")
_MARKDOWNLINT = (".markdownlint.json", ".markdownlint.jsonc", ".markdownlint.yaml", ".markdownlint.yml")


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
    if not (starts or tests):
        return []
    code = [path for path in starts if not _is_document(path)]
    is_about_documents = bool(starts) and starts[0] not in code and not (lens == "release" and code)
    covering = _covering(manifests, [path for path in tests if not _is_under_a_fault(manifests, path)])
    if is_about_documents:
        build = None if lens == "question" else _documents_check(manifests, starts[0])
        found = [*([_line(build, "checks the documentation,")] if build else []), *covering]
    elif code and not _is_under_a_fault(manifests, code[0]):
        if not covering and lens != "question":
            covering = _instead_of_covering(manifests, code[0])
        found = [*covering, *_checks(manifests, code[0], lens)]
    else:
        found = covering
    return found[: tuning.MOST_COMMANDS]


def _line(command: Command, why: str) -> Verify:
    return Verify(command.line(), reason=Reason("convention", f"{why} from {command.source}"))


def _checks(manifests: Manifests, path: str, lens: str) -> list[Verify]:
    checks = [] if path.endswith(_SETTINGS) else ecosystem_of(path).checks(manifests, path)
    return [_line(check, "a check,") for check in checks[: tuning.CHECKS.get(lens, 1)]]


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
            found.append(Verify(command, reason=Reason("match", "covers the start files")))
        else:
            reason = Reason("match", f"{'runs' if run.targets else 'includes'} {', '.join(paths)}")
            found.append(Verify(command, shows_reason=True, reason=reason))
    return found


def _instead_of_covering(manifests: Manifests, start: str) -> list[Verify]:
    # Rust keeps unit tests in the file that they test.
    if start.endswith(".rs") and (own := _covering(manifests, [start])):
        return own
    run = ecosystem_of(start).suite(manifests, start) or simple.any_suite(manifests, start)
    return [_line(run, "no closer test found;")] if run else []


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


def _is_document(path: str) -> bool:
    return path.endswith(_DOCUMENTS) or (path.endswith(".txt") and role_of(path, ()) != "text")


def _documents_check(manifests: Manifests, path: str) -> Command | None:
    """The build or lint that covers a page of documentation."""
    if (conf := manifests.nearest(path, "conf.py")) and manifests.find(conf, r"(?i)sphinx|^html_theme"):
        pages = folder_of(conf) or "."
        makefile = manifests.nearest(conf, "Makefile")
        # The Makefile knows what to generate first. The root's is for the code.
        if makefile and "/" in makefile and manifests.find(makefile, r"^(?:html|%) *:"):
            words = ("make", "-C", operand(folder_of(makefile)), "html")
            return Command(python.in_environment(manifests, "pyproject.toml", words, "sphinx"), makefile)
        build: tuple[str, ...] = ("sphinx-build", operand(pages), operand(f"{pages}/_build/html"))
        return Command(python.in_environment(manifests, "pyproject.toml", build, "sphinx"), conf)
    if config := manifests.nearest(path, "mkdocs.yml", "mkdocs.yaml"):
        pages = manifests.find(config, r"""^docs_dir: *["']?(?:\./)?([^\s"']+)""") or "docs"
        if operand(path, folder_of(config)).startswith(pages):
            strict = ("--strict",) if manifests.ci_line(r"mkdocs build.*(?:--strict|-s\b)") else ()
            build = ("mkdocs", "build", *strict)
            return Command(python.in_environment(manifests, config, build), config, folder_of(config))
    if book := manifests.nearest(path, "book.toml"):
        return Command(("mdbook", "build", operand(folder_of(book)) or "."), book)
    for package in manifests.above(path, "package.json"):
        for name, line in javascript.scripts(manifests, package).items():
            if name in _DOCUMENT_SCRIPTS or re.fullmatch(
                r"(?:vitepress|docusaurus|vuepress) build[\w ./-]*", line
            ):
                return javascript.script(manifests, package, name)
    if path.endswith(".md") and (config := manifests.nearest(path, *_MARKDOWNLINT)):
        folder = folder_of(config)
        return Command(("npx", "markdownlint-cli2"), config, folder, (operand(path, folder),))
    return simple.task(manifests, path, "docs") if re.match(r"docs?/", path) else None
