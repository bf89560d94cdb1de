"""A file's commands: memorix.toml's, else what was seen to work, else what is said, else the manifests'."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.capture.conversations.invocations import read_call
from memorix.capture.conversations.learned import is_fit_to_tell
from memorix.capture.conversations.shell import steps
from memorix.core.config import CONFIG_NAME
from memorix.workset.quoting import is_inert
from memorix.workset.verify import go, jvm, python, rust, simple
from memorix.workset.verify.adapting import adapted, nearness
from memorix.workset.verify.command import FILES, Command, operand
from memorix.workset.verify.ecosystems import ecosystem_of
from memorix.workset.verify.manifests import Manifests
from memorix.workset.verify.ways import Way, Ways

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.project import Project

# These test a package if given one of its files, and everything if given the top manifest.
_TOPS: dict[object, Sequence[str]] = {one: one.PACKAGES for one in (go, jvm, rust)}


class Chooser:
    def __init__(self, checkout: Checkout, project: Project) -> None:
        self.manifests = Manifests(checkout)
        self.ways = Ways(self.manifests, project)
        self._settings = checkout.settings

    def test(self, path: str) -> list[Command]:
        """What runs this test file. If that is only inferred, a whole run that is known comes with it."""
        own = ecosystem_of(path).test(self.manifests, path)
        if configured := self._configured(self._settings.test_commands, path, own, whole=False):
            return configured[:1]
        suite: tuple[Way, Command] | None = None
        for way, command in self._known(path, own, is_test=True, whole=False):
            if not command.is_whole:
                return [command]
            suite = suite or (way, command)
        inferred = self._inferred(own, path)
        if not suite:
            return inferred
        way, command = suite
        # A script that only wraps the same runner is no surer than that runner, and takes longer.
        is_a_wrapper = bool(inferred) and command.via == inferred[0].runner
        if way.kind == "shown":  # what a contributor runs before a pull request may need much else
            return inferred if is_a_wrapper else [*inferred, command]
        return [*inferred, command] if is_a_wrapper else [command, *inferred]

    def suite(self, path: str, everything: bool = False) -> list[Command]:
        """What runs the tests of this file's package, or `everything` in the build that it is part of."""
        top = (everything and self.manifests.outermost(path, *_TOPS.get(ecosystem_of(path), ()))) or path
        own = ecosystem_of(path).suite(self.manifests, top) or simple.any_suite(self.manifests, path)
        configured = self._configured(self._settings.test_commands, path, own, whole=True)
        known = (command for _, command in self._known(path, own, is_test=True, whole=True))
        return configured[:1] or [*islice(known, 1)] or self._inferred(own, path)

    def checks(self, path: str, whole: bool = False) -> list[Command]:
        own = ecosystem_of(path).checks(self.manifests, path)
        if self._settings.check_commands is not None:
            return self._configured(self._settings.check_commands, path, [], whole)
        known = [command for _, command in self._known(path, own, is_test=False, whole=False)]
        found: dict[object, Command] = {}
        for command in (*known, *(one for check in own for one in self._inferred([check], path))):
            call = read_call(command.argv)
            key = call and (call.name, call.runner.takes == "script" and call.head[-1])
            found.setdefault(key or command, _widened(command, path) if whole else command)
        return [*found.values()]

    def _known(
        self, path: str, own: Sequence[Command], is_test: bool, whole: bool
    ) -> Iterator[tuple[Way, Command]]:
        runners = {one.runner for one in own}

        def order(way: Way) -> tuple[int, ...]:
            if way.kind == "seen":
                ran_all = not (way.call.targets or way.call.selection)
                return (-(path.count("/") if ran_all else nearness(way, path)),)
            # Of a document's examples, the plainest is the rule.
            call, is_ill_suited = way.call, bool(way.call.targets) == whole
            return len(call.options), bool(call.selection), is_ill_suited, call.name not in runners

        for ways in self.ways.for_file(path):
            for way in sorted((way for way in ways if way.call.runner.is_test == is_test), key=order):
                command = adapted(self.manifests, way, path, own, whole)
                if command and is_inert(command.line()) and self._may_run(command, path):
                    # A guide that only shows the runner adds nothing to the manifests' words for it.
                    is_no_news = way.kind == "shown" and way.call.runner.takes in ("names", "tasks")
                    same = (one for one in own if is_no_news and one.words == command.words)
                    yield way, next(same, command)

    def _inferred(self, own: Iterable[Command], path: str) -> list[Command]:
        """The first that may run. One that was seen not to start may yet do so with another launcher."""
        allowed = [command for command in own if not self.ways.is_ruled_out(command, path)]
        others = (other for command in allowed for other in _with_other_launchers(self.manifests, command))
        for commands in (allowed, others):
            if found := next((command for command in commands if self._may_run(command, path)), None):
                return [found]
        return []

    def _may_run(self, command: Command, path: str) -> bool:
        return not self.ways.did_not_start(command) and not self.ways.is_ruled_out(command, path)

    def _configured(
        self, lines: Sequence[str] | None, path: str, own: Sequence[Command], whole: bool
    ) -> list[Command]:
        """A line holds below the folder that it enters, and for its runner's language."""
        found = []
        for line in filter(is_fit_to_configure, lines or ()):
            entered = re.match(r"cd (?:\./)?([\w./@-]+?)/? *&& *", line)
            folder, rest = (entered[1], line[entered.end() :]) if entered else ("", line)
            calls = [call for step in steps(rest, Path()) if (call := read_call(step.words))]
            endings = tuple(ending for call in calls for ending in call.runner.endings or ("",))
            if not path.startswith(f"{folder}/".lstrip("/")) or not path.endswith(endings or ""):
                continue
            targets = (operand(path, folder),) if FILES in line and not whole else ()
            if calls and calls[-1].name in ("go", "go vet") and FILES in line:  # Go takes packages
                targets = (f"./{operand(path, folder)}".rpartition("/")[0] if targets else "./...",)
            found.append(Command((), CONFIG_NAME, folder, targets, note=f"from {CONFIG_NAME}", template=rest))
        return sorted(found, key=lambda command: -len(command.folder))


def is_fit_to_configure(line: str) -> bool:
    """The file comes with the repository, so it gets no more trust than a document does."""
    return is_fit_to_tell(line) and is_inert(line)


def _with_other_launchers(manifests: Manifests, command: Command) -> Iterator[Command]:
    if not (call := read_call(command.words)):
        return
    rest = command.words[len(call.head) :]
    if call.name in ("pytest", "ruff check", "mypy", "flake8"):
        tool = call.runner.words
        local = python.from_venv(manifests, command.folder, tool)
        heads = [local, ("python", "-m", *tool), ("python3", "-m", *tool)]
    elif call.program == "python":
        heads = [("python3", *call.head[1:])]
    elif call.program in ("pnpm", "yarn") and call.name == "npm":
        heads = [("npm", *call.head[1:], *["--"] * bool(rest or command.targets))]
    else:
        heads = [call.head[2:]] if call.program == "bundle" else []
    yield from (replace(command, words=(*head, *rest)) for head in heads)


def _widened(check: Command, path: str) -> Command:
    """A check of one file, for its top folder instead."""
    if "-p" in check.words and check.runner == "clippy":
        return replace(check, words=(*check.words[: check.words.index("-p")], "--workspace"))
    if not check.targets:
        return check
    top, inside, _ = operand(path, check.folder).removeprefix("./").partition("/")
    return replace(check, targets=("./..." if path.endswith(".go") else operand(top) if inside else ".",))
