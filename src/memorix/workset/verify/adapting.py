"""Turns a way that was seen or told into the command for another file, if it is good for that file."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from memorix.capture.conversations.invocations import PLACEHOLDER, PYTHON, Call, grouped, read_call
from memorix.workset.verify import javascript, python, simple
from memorix.workset.verify.command import Command, folder_of, operand, within
from memorix.workset.verify.ecosystems import ecosystem_of, package_of
from memorix.workset.verify.manifests import Manifests
from memorix.workset.verify.ways import Way

_CHOOSES_A_PACKAGE = r"(?:--(?:filter|workspace|prefix|dir|cwd|directory)|-[FwC])(?:=.*)?|workspace|nx"
# The tasks that stand for a project's ordinary tests, unlike `test:e2e` or `tox -e docs`.
_ORDINARY = {"test", "tests", "unit", "all", "only", "run", "check", "spec", "t", "sh", "py", "runtests"}
_FIND_THEIR_TESTS = ("pytest", "hatch", "jest", "vitest", "rspec", "phpunit")  # when given no files
_MEASURES = r"\b(?:coverage|nyc|c8|bench|fuzz)\b"
_WRAPPERS = ("tox", "nox", "rake", "composer")


def adapted(manifests: Manifests, way: Way, path: str, own: Sequence[Command], whole: bool) -> Command | None:
    """It runs `path` alone where it can, unless it is for the `whole`. `own` is what the manifests give."""
    call, runner = way.call, way.call.runner
    if call.name == "ctest":
        return simple.ctest(manifests, path, way.folder, call.way, way.note)
    is_for_its_language = not runner.endings or path.endswith(runner.endings)
    is_complete = not any(re.fullmatch(PLACEHOLDER, word) for word in call.way)
    if not (is_for_its_language and is_complete and (place := _place(manifests, way, path, own))):
        return None
    folder, base = place
    command = Command(call.way, "", folder, setup=way.setup, note=way.note, via=call.name)
    if not _exists(manifests, way, command, base):
        return None
    if runner.takes in ("names", "tasks"):
        return _with_names(command, call, path, own, whole)
    if runner.takes == "script":
        return _of_script(manifests, way, command, base, path, own, whole)
    if not _is_its_runner(manifests, way, call.name, path, own):
        return None
    if way.kind != "seen":
        words = python.from_venv(manifests, folder, command.words)
        if way.document and words[0] in ("python", *runner.words[:1]) and runner.endings == PYTHON:
            # A guide may have its reader enter the environment first, as with `poetry shell`.
            kept = python.in_environment(manifests, path, words)
            words = kept if manifests.find(way.document, rf"\b{kept[0]} (?:shell|install|sync)") else words
        command = javascript.as_started(manifests, replace(command, words=words), call)
    if not whole:
        return replace(command, targets=(operand(path, base),), joins=runner.takes == "paths")
    if runner.is_test and _files(call) and call.name not in _FIND_THEIR_TESTS:
        return None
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
    is_a_package = manifests.nearest(posixpath.join(folder, "_"), *ecosystem_of(path).PACKAGES)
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
    if way.kind == "shown" and re.search(_MEASURES, " ".join(call.head + call.selection)):
        return False
    for kin in (python.LOCKS, javascript.LOCKS):
        if call.program not in kin.values() or call.program == "npm":
            continue
        keepers = {kin[posixpath.basename(lock)] for lock in manifests.above(posixpath.join(base, "_"), *kin)}
        if keepers and call.program not in keepers:
            return False
    if call.name in ("npm", "npm check"):
        return _task(call) in javascript.scripts(manifests, posixpath.join(base, "package.json"))
    if call.program in ("make", "just") and not manifests.has(posixpath.join(base, "Makefile.am")):
        return bool(simple.task(manifests, posixpath.join(base, "_"), _task(call)))
    return True


def _files(call: Call) -> list[str]:
    return [word for word in call.targets if re.fullmatch(rf"{PLACEHOLDER}|.*\w\.[a-z]{{1,5}}(?::.*)?", word)]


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
    if not own or not way.call.runner.is_test or path.endswith((*PYTHON, ".php")):
        return True
    is_beside = way.is_current and nearness(way, path) == path.count("/")
    return is_beside or any(one.runner in (name, "npm", "rake") for one in own)


def _of_script(
    manifests: Manifests, way: Way, run: Command, base: str, path: str, own: Sequence[Command], whole: bool
) -> Command | None:
    """A script is given the file only if it is known to pass it on."""
    call, files, package = way.call, _files(way.call), posixpath.join(base, "package.json")
    body, around = _script_text(manifests, call, package)
    if re.search(javascript.REWRITES_OR_WAITS, body):
        return None
    if not call.runner.is_test:
        return run
    for one in own if call.name == "own" and not whole else ():  # it may take modules, as Django's does
        if one.targets and one.words[-1].endswith(call.spelling) and path.endswith(".py"):
            is_a_path = one.targets[0].endswith(".py")
            return replace(run, targets=(operand(path, run.folder),) if is_a_path else one.targets)
    inner = javascript.call_in(manifests, package, _task(call)) if call.name == "npm" else None
    if not _is_for(way, path) or (inner and not _is_its_runner(manifests, way, inner.runner, path, own)):
        return None
    wrapped = (
        one.runner for one in own if call.name in _WRAPPERS or re.search(rf"(?i)\b{one.runner}\b", around)
    )
    run = replace(run, via=inner.runner if inner else next(wrapped, call.name))
    takes_files = inner.is_last and not inner.files if inner else bool(files)
    if whole or not takes_files:
        kept = call.targets if call.name == "nx" else ()
        if not (inner or files or kept) and (call.targets or call.selection):
            return None  # it ran only some tests, which it chose in a way that we don't know
        words = run.words[:-1] if run.words[-1] == "--" else run.words
        return replace(run, words=(*words, *kept), is_whole=True)
    if inner:
        run = javascript.passing_on(run, inner, is_seen=way.kind == "seen")
    variable = re.match(r"[A-Z_]+=", files[0]) if files else None
    option, joins = variable[0] if variable else "", bool(inner) or call.name in ("tox", "nox")
    return replace(run, targets=(operand(path, base),), option=option, joins=joins)


def _script_text(manifests: Manifests, call: Call, package: str) -> tuple[str, str]:
    """Its own lines, and those with the lines of the scripts that it may hand the work to."""
    if call.name.startswith("npm"):
        scripts = javascript.scripts(manifests, package)
        return scripts.get(_task(call), ""), " ".join(scripts.values())
    if task := call.program in ("make", "just") and simple.task(manifests, package, _task(call)):
        body = simple.recipe(manifests, task)
        return body, body.strip() or manifests.read(task.source, str)
    return "", ""


def _is_for(way: Way, path: str) -> bool:
    """Whether a script runs tests of this file's kind, by its name and the files that it was given."""
    call, files = way.call, _files(way.call)
    real = (word.partition(":")[0] for word in files if not re.fullmatch(PLACEHOLDER, word))
    if any(ecosystem_of(file) is not ecosystem_of(path) for file in real):
        return False
    name = "".join(call.options[1:2]) if call.name in ("tox", "nox") else posixpath.basename(_task(call))
    special = {*re.findall(r"[a-z]+", name)} - _ORDINARY - {*re.findall(r"[a-z]+", path)}
    return not special or bool(files and (way.kind != "seen" or nearness(way, path)))
