"""Turns a way that was seen or told into the command for another file, if it is good for that file."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from memorix.capture.conversations.invocations import (
    JAVASCRIPT,
    PLACEHOLDER,
    PYTHON,
    Call,
    grouped,
    read_call,
)
from memorix.workset.verify import javascript, python, simple
from memorix.workset.verify.command import Command, folder_of, operand, within
from memorix.workset.verify.ecosystems import ecosystem_of, package_of
from memorix.workset.verify.manifests import Manifests
from memorix.workset.verify.ways import Way

_CHOOSES_A_PACKAGE = r"(?:--(?:filter|workspace|prefix|dir|cwd|directory)|-[FwC])(?:=.*)?|workspace|nx"
# The tasks that stand for a project's ordinary tests, unlike `test:e2e` or `tox -e docs`.
_ORDINARY = {"test", "tests", "unit", "all", "only", "run", "check", "spec", "t", "sh", "py"}


def adapted(manifests: Manifests, way: Way, path: str, own: Sequence[Command], whole: bool) -> Command | None:
    """It runs `path` alone where it can, unless it is for the `whole`. `own` is what the manifests give."""
    call, runner = way.call, way.call.runner
    if call.name == "ctest":
        return simple.ctest(manifests, path, way.folder, call.way, way.note)
    if (
        runner.endings
        and not path.endswith(runner.endings)
        and not ecosystem_of(path) is ecosystem_of(runner.endings[0]) is not simple
    ):
        return None
    if any(re.fullmatch(PLACEHOLDER, word) for word in call.way) or not (
        place := _place(manifests, way, path, own)
    ):
        return None
    folder, base = place
    command = Command(call.way, "", folder, setup=way.setup, note=way.note, via=call.name)
    if not _exists(manifests, way, command, base):
        return None
    if runner.takes in ("names", "tasks"):
        return _with_names(command, call, path, own, whole)
    files = [
        word for word in call.targets if re.fullmatch(rf"{PLACEHOLDER}|.*\w\.[a-z]{{1,5}}(?::.*)?", word)
    ]
    if runner.takes == "script":
        return _of_script(manifests, way, command, base, path, own, files, whole)
    if not _is_its_runner(manifests, way, call.name, path, own):
        return None
    if way.kind != "seen":
        words = python.from_venv(manifests, folder, command.words)
        if way.document and words[0] in ("python", *runner.words[:1]) and runner.endings == PYTHON:
            # A guide may have its reader enter the environment first, as with `poetry shell`.
            kept = python.in_environment(manifests, path, words)
            words = kept if manifests.find(way.document, rf"\b{kept[0]} (?:shell|install|sync)") else words
        command = replace(command, words=words)
        command = javascript.as_started(manifests, command, call)
    if not whole:
        return replace(command, targets=(operand(path, base),), joins=runner.takes == "paths")
    if (
        runner.is_test
        and files
        and call.name not in ("pytest", "hatch", "jest", "vitest", "rspec", "phpunit")
    ):
        return None  # the others may find no tests by themselves
    folders = tuple(word for word in call.targets if manifests.has_folder(posixpath.join(base, word)))
    return replace(command, words=command.words + (folders or (".",) * (not runner.is_test)))


def nearness(way: Way, path: str) -> int:
    """How many folders the file shares with one that the way was seen with."""
    seen = (posixpath.join(way.folder, word.partition(":")[0]) for word in way.call.targets)
    folders = folder_of(path).split("/")
    return max((len(posixpath.commonprefix([folders, one.split("/")])) for one in seen), default=0)


def _place(manifests: Manifests, way: Way, path: str, own: Sequence[Command]) -> tuple[str, str] | None:
    """Where it runs, and where its paths start. None if it is for another package."""
    folder, package, call = way.folder, package_of(manifests, path), way.call
    if folder and not path.startswith(f"{folder}/"):
        return None
    if call.runner.takes == "script" and any(re.fullmatch(_CHOOSES_A_PACKAGE, word) for word in call.words):
        name = manifests.table(posixpath.join(package, "package.json")).get("name")
        words = {part.strip("./") for word in call.words for part in re.split("[=:]", word)}
        return (folder, package) if package and words & {name, package, posixpath.basename(package)} else None
    if len(package) <= len(folder) or any(one.folder == folder for one in own):
        return folder, folder
    seen = (posixpath.normpath(posixpath.join(folder, word)) for word in call.targets)
    if any(f"{one}/".startswith(f"{package}/") for one in seen):
        return folder, folder
    is_a_package = bool(ecosystem_of(path).PACKAGES) and manifests.nearest(
        posixpath.join(folder, "_"), *ecosystem_of(path).PACKAGES
    )
    if not way.is_placed and not is_a_package and call.runner.endings:
        return package, package  # the document left out where to run it
    is_for_any_file = any(re.fullmatch(PLACEHOLDER, word) for word in call.targets)
    return (folder, folder) if is_for_any_file or (call.name == "own" and way.kind == "told") else None


def _exists(manifests: Manifests, way: Way, command: Command, base: str) -> bool:
    """Documents go stale, and so does what was seen before the manifests changed."""
    call = way.call
    for before, word in pairwise(("", *call.head, *way.setup.split())):
        is_a_file = ("/" in word or word.endswith((".py", ".sh"))) and not re.search(r"^[~$@]|=", word)
        is_a_program = is_a_file and not re.fullmatch(_CHOOSES_A_PACKAGE, before)
        if is_a_program and not os.path.lexists(manifests.checkout.root / command.folder / word):
            return False
    if way.is_current:
        return True
    if way.kind == "shown" and re.search(
        r"\b(?:coverage|nyc|c8|bench|fuzz)\b", " ".join(call.head + call.selection)
    ):
        return False
    locks = {**python.LOCKS, **javascript.LOCKS}
    if call.program in locks.values() and call.program != "npm":
        kin = python.LOCKS if call.program in python.LOCKS.values() else javascript.LOCKS
        keepers = {kin[posixpath.basename(lock)] for lock in manifests.above(posixpath.join(base, "_"), *kin)}
        if keepers and call.program not in keepers:
            return False
    if call.name in ("npm", "npm check"):
        return _task(call) in javascript.scripts(manifests, posixpath.join(base, "package.json"))
    if call.program in ("make", "just") and not manifests.has(posixpath.join(base, "Makefile.am")):
        return bool(simple.task(manifests, posixpath.join(base, "_"), _task(call)))
    return True


def _task(call: Call) -> str:
    return "test" if call.head[-1] == "t" else call.head[-1]


def _with_names(
    command: Command, call: Call, path: str, own: Sequence[Command], whole: bool
) -> Command | None:
    """The way's start and options, and the manifests' words for which tests to run."""
    for one in own:
        other = read_call(one.words)
        if other and other.name == call.name and one.folder == command.folder:
            rest = one.words[len(other.head) :]
            given = {word.partition("=")[0] for word in rest}
            if _package(call) not in ("", _package(other)) or (_package(other) and not _package(call)):
                given |= {"--features", "-F"}  # another package has other features
            options = [
                word for own in grouped(call.options) if own[0].partition("=")[0] not in given for word in own
            ]
            words = (*call.head, *options, *rest)
            return replace(one, words=words, setup=command.setup, note=command.note)
    if call.name != "django":
        return None
    script = next((word for word in call.head if word.endswith("manage.py")), "")
    label = python.module_name(within(posixpath.join(command.folder, folder_of(script)).strip("./"), path))
    return replace(command, targets=(label,) if label and not whole else ())


def _package(call: Call) -> str:
    return next((own[-1] for own in grouped(call.selection) if own[0] in ("-p", "--package")), "")


def _is_its_runner(manifests: Manifests, way: Way, name: str, path: str, own: Sequence[Command]) -> bool:
    """One project may have several, such as Jest and Playwright."""
    if name == "unittest":
        return bool(manifests.find(path, r"^class \w+\(.*Test")) or not manifests.find(path, r"^\s*def test")
    if not own or not way.call.runner.is_test or not path.endswith((*JAVASCRIPT, ".rb")):
        return True
    is_beside = way.is_current and nearness(way, path) == path.count("/")
    return is_beside or any(one.runner in (name, "npm", "rake") for one in own)


def _of_script(
    manifests: Manifests,
    way: Way,
    command: Command,
    base: str,
    path: str,
    own: Sequence[Command],
    files: list[str],
    whole: bool,
) -> Command | None:
    """A script is given the file only if it is known to pass it on."""
    call, package = way.call, posixpath.join(base, "package.json")
    body = javascript.scripts(manifests, package).get(_task(call), "") if call.name.startswith("npm") else ""
    if task := call.program in ("make", "just") and simple.task(manifests, package, _task(call)):
        body = simple.recipe(manifests, task.source, _task(call))
    if re.search(javascript.REWRITES_OR_WAITS, body):
        return None
    if not call.runner.is_test:
        return command
    named = [_task(call)] if call.name not in ("tox", "nox") else [*call.options[1:2]]
    special = {word for name in named for word in re.findall(r"[a-z]+", name.rpartition("/")[2])} - _ORDINARY
    is_shown_with_its_like = files and (way.kind != "seen" or nearness(way, path))
    if special and not special <= {*re.findall(r"[a-z]+", path)} and not is_shown_with_its_like:
        return None
    if any(
        "." in word
        and not re.fullmatch(PLACEHOLDER, word)
        and ecosystem_of(word.partition(":")[0]) is not ecosystem_of(path)
        for word in files
    ):
        return None
    inner = javascript.call_in(manifests, package, _task(call)) if call.name == "npm" else None
    if inner and not _is_its_runner(manifests, way, inner.runner, path, own):
        return None
    wrapped = (one.runner for one in own if one.runner and re.search(rf"(?i)\b{one.runner}\b", body))
    is_a_wrapper = call.name in ("tox", "nox", "rake", "composer") and own
    via = inner.runner if inner else own[0].runner if is_a_wrapper else next(wrapped, "")
    command = replace(command, via=via or call.name)
    takes_files = inner.is_last and not inner.files if inner else bool(files)
    if whole or not takes_files:
        words = command.words[:-1] if command.words[-1] == "--" else command.words
        kept = call.targets if call.name == "nx" else ()
        return replace(command, words=(*words, *kept), is_whole=True)
    if inner:
        command = javascript.passing_on(command, inner, is_seen=way.kind == "seen")
    variable = re.match(r"[A-Z_]+=", files[0]) if files else None
    target = operand(path, base)
    return replace(
        command,
        targets=(target,),
        option=variable[0] if variable else "",
        joins=bool(inner) or call.name in ("tox", "nox"),
    )
