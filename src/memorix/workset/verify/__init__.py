"""The commands that verify work on the start files, narrowed to the tests that cover them.

Commands are only ever suggested. Where nothing shows one, there is none.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from memorix.codegraph.roles import role_of
from memorix.workset import tuning
from memorix.workset.lines import Caution, Reason, Verify
from memorix.workset.quoting import inert, is_inert
from memorix.workset.verify import go, javascript, python, rust, simple
from memorix.workset.verify.choosing import Chooser, is_fit_to_configure
from memorix.workset.verify.command import Command, Discovery, beside, folder_of, operand, stem_of
from memorix.workset.verify.ecosystems import ecosystem_of
from memorix.workset.verify.manifests import PARSED, Manifests

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.project import Project

Chosen = tuple[Command, list[str]]  # with the test files that it is for

_SETTINGS = (".toml", ".cfg", ".json", ".mod")
_DOCUMENTS = (".md", ".mdx", ".rst", ".adoc")
_DOCUMENT_SCRIPTS = ("docs:build", "build:docs", "docs-build", "lint:docs", "docs:lint", "lint:md")
_BUILDS_A_SITE = r"(?:vitepress|docusaurus|vuepress) build[\w ./-]*"
_MARKDOWNLINT = (".markdownlint.json", ".markdownlint.jsonc", ".markdownlint.yaml", ".markdownlint.yml")


def verify_commands(
    checkout: Checkout, starts: Sequence[str], tests: Sequence[str], lens: str, project: Project
) -> list[Verify]:
    """At most four commands, best first. `tests` are the test files that cover `starts`, best first."""
    chooser = Chooser(checkout, project)
    chosen = chosen_commands(chooser, starts, tests, lens)
    return [line_of(command, paths, chooser.ways.last_run(command)) for command, paths in chosen]


def refused_commands(checkout: Checkout) -> list[Caution]:
    lines = (*(checkout.settings.test_commands or ()), *(checkout.settings.check_commands or ()))
    why = "it could do harm, or holds a secret or a tag"
    text = f"A command under [verify] in memorix.toml is not used: {why}."
    return [] if all(map(is_fit_to_configure, lines)) else [Caution("incomplete", text)]


def chosen_commands(chooser: Chooser, starts: Sequence[str], tests: Sequence[str], lens: str) -> list[Chosen]:
    manifests = chooser.manifests
    starts, tests = _usable(manifests, starts), _usable(manifests, tests)
    code = [path for path in starts if not _is_document(path)]
    is_about_documents = bool(starts) and starts[0] not in code and not (lens == "release" and code)
    first = "" if is_about_documents or not code or _is_under_a_fault(manifests, code[0]) else code[0]
    sound = [path for path in tests if not _is_under_a_fault(manifests, path)]
    found = _covering(chooser, sound, first, lens)
    if is_about_documents and lens != "question" and (build := _documents_check(manifests, starts[0])):
        found.insert(0, (build, []))
    if first and lens != "question":
        suite = [] if found else chooser.suite(first)
        checks = [] if first.endswith(_SETTINGS) else chooser.checks(first)
        room = len(checks) if checks and checks[0].template else tuning.CHECKS.get(lens, 1)
        found += ((command, []) for command in (*suite, *checks[:room]))
    # A manifest's own words, such as a target's name, may be as unfit to show as a path.
    fit = [(command, paths) for command, paths in found if is_inert(command.line())]
    return [(go.with_tags(manifests, command, code), paths) for command, paths in fit[: tuning.MOST_COMMANDS]]


def line_of(command: Command, paths: Sequence[str], last_run: str = "") -> Verify:
    """Its comment says where it comes from, and names a test only if the command doesn't."""
    line = command.line()
    origin = "; ".join(filter(None, (command.origin * (bool(command.template) or not last_run), last_run)))
    is_unnamed = paths and stem_of(paths[0]) not in line
    note = f"{origin}; runs {posixpath.basename(paths[0])}" if is_unnamed else origin
    reason = Reason("match", f"{origin}; runs {', '.join(paths)}") if paths else Reason("convention", origin)
    return Verify(line, inert(note), reason=reason)


def _usable(manifests: Manifests, paths: Sequence[str]) -> list[str]:
    # A name with a line break, a tag or undecodable bytes can't be shown safely and still be right.
    return [path for path in dict.fromkeys(paths) if manifests.has(path) and is_inert(path)]


def _is_under_a_fault(manifests: Manifests, path: str) -> bool:
    """If its own manifest doesn't parse, the one above would give it another package's commands."""
    own = [name for name in PARSED if ecosystem_of(name) is ecosystem_of(path)]
    return bool(manifests.fault_above(path, own))


def _covering(chooser: Chooser, tests: Sequence[str], start: str, lens: str) -> list[Chosen]:
    # Rust keeps unit tests in the file that they test.
    tests = [*dict.fromkeys([*tests, *[start] * (start.endswith(".rs") and lens != "question")])]
    found = {path: ecosystem_of(path).discovery(chooser.manifests, path) for path in tests}
    if chooser.manifests.checkout.settings.test_commands:  # which may run files that no script takes
        found |= {path: Discovery.FOUND for path in tests if re.search(r"\.(?:test|spec)\.", path)}
    least = max([Discovery.IF_NAMED, *found.values()])
    usual = [path for path in tests if found[path] >= least or (path == start and found[path])]
    return rust.together(_joined((run, path) for path in usual for run in chooser.test(path)))


def _joined(runs: Iterable[tuple[Command, str]]) -> list[Chosen]:
    """Runs that differ only in their targets as one, with the paths that each stands for."""
    joined: dict[object, Chosen] = {}
    for run, path in runs:
        key = (run.folder, run.words, run.template, run.option, bool(run.targets), run.joins or path)
        first, paths = joined.get(key, (run, []))
        targets = tuple(dict.fromkeys(first.targets + run.targets))
        joined[key] = replace(first, targets=targets), [*paths, path]
    return list(joined.values())


def _is_document(path: str) -> bool:
    return path.endswith(_DOCUMENTS) or (path.endswith(".txt") and role_of(path, ()) != "text")


def _documents_check(manifests: Manifests, path: str) -> Command | None:
    """The build or lint that covers a page of documentation."""
    if conf := manifests.holding(r"(?i)sphinx|^html_theme", path, "conf.py"):
        pages = folder_of(conf) or "."
        makefile = manifests.holding(r"^(?:html|%) *:", conf, "Makefile")
        # The Makefile knows what to generate first. The root's is for the code.
        if makefile and "/" in makefile:
            words = ("make", "-C", operand(folder_of(makefile)), "html")
            return Command(python.in_environment(manifests, "pyproject.toml", words, "sphinx"), makefile)
        build: tuple[str, ...] = ("sphinx-build", operand(pages), operand(f"{pages}/_build/html"))
        return Command(python.in_environment(manifests, "pyproject.toml", build, "sphinx"), conf)
    if config := manifests.nearest(path, "mkdocs.yml", "mkdocs.yaml"):
        pages = manifests.find(config, r"""^docs_dir: *["']?(?:\./)?([^\s"']+)""") or "docs"
        if operand(path, folder_of(config)).startswith(pages):
            strict = ("--strict",) if manifests.ci_line(r"mkdocs build.*(?:--strict|-s\b)") else ()
            return beside(config, python.in_environment(manifests, config, ("mkdocs", "build", *strict)))
    if book := manifests.nearest(path, "book.toml"):
        return Command(("mdbook", "build", operand(folder_of(book)) or "."), book)
    for package in manifests.above(path, "package.json"):
        for name, line in javascript.scripts(manifests, package).items():
            if name in _DOCUMENT_SCRIPTS or re.fullmatch(_BUILDS_A_SITE, line):
                return javascript.script(manifests, package, name)
    if path.endswith(".md") and (config := manifests.nearest(path, *_MARKDOWNLINT)):
        return beside(config, ("npx", "markdownlint-cli2"), path)
    return simple.task(manifests, path, "docs") if re.match(r"docs?/", path) else None
