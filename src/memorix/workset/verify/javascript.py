"""JavaScript and TypeScript: the nearest package.json's scripts, run by the project's package manager."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from memorix.capture.conversations.invocations import JAVASCRIPT, RUNNERS, Call
from memorix.workset.verify import javascript_discovery
from memorix.workset.verify.command import Command, Discovery, beside, folder_of, operand
from memorix.workset.verify.manifests import Manifests, parsed, table_of

LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
PACKAGES = ("package.json", "deno.json", "deno.jsonc")
_EXECUTE = {"npm": ("npx",), "pnpm": ("pnpm", "exec"), "yarn": ("yarn",), "bun": ("bunx",)}
# Runners that take test files as arguments, and the word that some need to run tests at all.
_RUNNERS = {
    name: "".join(runner.words[1:])
    for name, runner in RUNNERS.items()
    if (runner.endings, runner.takes) == (JAVASCRIPT, "paths")
}
_ON_PATH = ("node", "bun", "deno")
# A test that holds one of these can't be run by any other runner.
_TIED_TO = {"Deno.test": "deno", "bun:test": "bun", "@playwright/test": "playwright"}
# Options that take no value, so that a word after them is a file.
_SWITCH = (
    r"--(?:run|test|recursive|exit|bail|check-leaks|coverage|verbose|silent|ci|colors?|parallel|runInBand"
    r"|passWithNoTests|globals|forceExit|enable-source-maps|(?:no|allow|experimental)-.*)|-[Aib]|.*=.*"
)
_TYPE_SCRIPTS = r"type-?check|check[-:]types|test:types|types|tsc|check"
_DEFINES_TEST = r"(?<![\w.])(?:test|it|describe)[.(]|Deno\.test|\bt\.test\("
REWRITES_OR_WAITS = r"--(?:fix|write|watch)\b(?!All=false|=false)"


class _Call(NamedTuple):
    """Where a script calls a runner."""

    script: str
    runner: str
    words: list[str]  # without the files
    files: list[str]
    is_last: bool  # arguments given to the script reach only its last step
    builds: bool  # the script builds first, so its tests may load what was built


def discovery(manifests: Manifests, path: str) -> Discovery:
    if not re.search(r"[._-](?:test|spec)\.\w+$", path) and not manifests.find(path, _DEFINES_TEST):
        return Discovery.NO_TEST
    # It may still be one if no script calls a runner that we know.
    is_refused = _scripts_around(manifests, path) and not test(manifests, path)
    return Discovery.NO_TEST if is_refused else Discovery.FOUND


def test(manifests: Manifests, path: str) -> list[Command]:
    tied = _TIED_TO.get(manifests.find(path, "|".join(map(re.escape, _TIED_TO))) or "")
    found = []
    for package in (packages := _scripts_around(manifests, path)):
        target = operand(path, folder_of(package))
        calls = [
            call
            for call in manifests.read(package, _calls)
            if javascript_discovery.finds(manifests, package, call.words, path)
        ]
        if call := _call_for(calls, target, tied):
            found.append(_narrowed(manifests, package, call, target))
    if tied in (None, "deno") and (config := manifests.nearest(path, "deno.json", "deno.jsonc")):
        found.append(beside(config, RUNNERS["deno"].words, path))
    if found or tied or packages:
        return _workspace_first(manifests, found)
    return [replace(run, is_whole=True) for run in suite(manifests, path)]


def _scripts_around(manifests: Manifests, path: str) -> list[str]:
    return [package for package in manifests.above(path, "package.json") if manifests.read(package, _calls)]


def _workspace_first(manifests: Manifests, runs: list[Command]) -> list[Command]:
    """Settings that list projects are written to be run from their own folder.

    Any other package further up has the file only if it uses the same runner.
    """
    runs = [run for run in runs if run.runner == runs[0].runner]
    return sorted(runs, key=lambda run: not javascript_discovery.has_projects(manifests, run.source, run.via))


def _call_for(calls: list[_Call], target: str, tied: str | None) -> _Call | None:
    """The plainest script that takes this file, unless one hands its folder to another runner."""
    if tied:
        calls = [call for call in calls if call.runner == tied]
    named = [call for call in calls if any(target.startswith(_fixed_part(file)) for file in call.files)]
    able = [
        call for call in calls if call in named or (not call.files and (tied or call.runner != "playwright"))
    ]
    return next((call for call in named if call.runner != able[0].runner), able[0]) if able else None


def call_in(manifests: Manifests, package: str, name: str) -> _Call | None:
    """Where this script calls a runner, or the script that it only stands for does."""
    other = re.fullmatch(r"(?:npm|pnpm|yarn)(?: run)? (\S+)", scripts(manifests, package).get(name, ""))
    for call in manifests.read(package, _calls)[::-1]:
        if call.script in (name, other and other[1]):
            return call._replace(is_last=call.is_last and call.script == name)
    return None


def passing_on(command: Command, call: _Call, is_seen: bool = False) -> Command:
    """A script's command, ready for arguments."""
    once = () if is_seen else [word for word in _once(call.words) if word not in command.words]
    dashes = ["--"] * ("npm" in command.words and "--" not in command.words)
    return replace(command, words=(*command.words, *dashes, *once), via=call.runner)


def as_started(manifests: Manifests, command: Command, call: Call) -> Command:
    """A document may name a runner without the package manager that finds it, or what makes it end."""
    if call.name not in _RUNNERS:
        return command
    is_bare = call.head[0] == call.name and call.name not in _ON_PATH
    execute = _EXECUTE[_manager(manifests, posixpath.join(command.folder, "package.json"))] * is_bare
    return replace(command, words=(*execute, *command.words, *_once(command.words)))


def _once(words: Sequence[str]) -> tuple[str, ...]:
    """What keeps a runner from waiting for changes."""
    once = ("--run",) * ("vitest" in words and not {"run", "--run"} & set(words))
    return once + ("--watchAll=false",) * ("react-scripts" in words)


def _narrowed(manifests: Manifests, package: str, call: _Call, target: str) -> Command:
    if call.is_last and not call.files:
        return replace(passing_on(script(manifests, package, call.script), call), targets=(target,))
    at = call.words.index(call.runner)
    execute = () if call.runner in _ON_PATH else _EXECUTE[_manager(manifests, package)]
    settings = ("env", *call.words[:at]) if at else ()
    setup = " ".join(script(manifests, package, "build").words) * call.builds
    words = (*settings, *execute, *call.words[at:], *_once(call.words))
    return Command(words, package, folder_of(package), (target,), setup=setup, via=call.runner)


def suite(manifests: Manifests, path: str) -> list[Command]:
    found = []
    for package in manifests.above(path, "package.json"):
        line = scripts(manifests, package).get("test", "")
        if line and "no test specified" not in line and not re.search(REWRITES_OR_WAITS, line):
            run, call = script(manifests, package, "test"), call_in(manifests, package, "test")
            if call and call.is_last and _once(call.words):
                run = passing_on(run, call)
            found.append(replace(run, via=call.runner if call else ""))
    return _workspace_first(manifests, found)


def checks(manifests: Manifests, path: str) -> list[Command]:
    runs = []
    # Test runners strip types unchecked, so the type check comes first.
    wanted = [(_TYPE_SCRIPTS, r"tsc\b|tsgo|svelte-check|type")] * (not path.endswith(("js", "jsx")))
    for names, sign in (*wanted, ("lint|lint:check", "")):
        found = (
            script(manifests, package, name)
            for package in manifests.above(path, "package.json")
            for name, line in scripts(manifests, package).items()
            if re.fullmatch(names, name) and re.search(sign, line) and not re.search(REWRITES_OR_WAITS, line)
        )
        if run := next(found, None):
            runs.append(run)
    return runs


def scripts(manifests: Manifests, package: str) -> dict[str, str]:
    return _lines(manifests.table(package, "scripts"))


def _lines(table: dict[str, Any]) -> dict[str, str]:
    return {name: line for name, line in table.items() if isinstance(line, str)}


def script(manifests: Manifests, package: str, name: str) -> Command:
    manager = _manager(manifests, package)
    # `bun test` is Bun's own runner, and not the script.
    words = (manager, name) if name == "test" and manager != "bun" else (manager, "run", name)
    return Command(words, package, folder_of(package))


def _manager(manifests: Manifests, package: str) -> str:
    for file in manifests.above(package, "package.json", *LOCKS):
        name = posixpath.basename(file)
        named = LOCKS.get(name) or str(manifests.table(file).get("packageManager")).partition("@")[0]
        if named in _EXECUTE:
            return named
    return "npm"


def _calls(package: str) -> list[_Call]:
    """The calls in a package's test scripts, the plainest script first."""
    lines = _lines(table_of(parsed(package, ".json"), "scripts"))
    names = [name for name in lines if re.match(r"test|unit|e2e|jest|mocha|vitest", name)]
    calls = []
    for name in sorted(names, key=lambda name: (name != "test", "unit" not in name)):
        line = lines[name]
        if re.search(r"watch|update|debug|\bui\b", name) or re.search(REWRITES_OR_WAITS, line):
            continue
        steps = line.split("&&")
        before = " ".join([lines.get(f"pre{name}", ""), *steps[:-1]])
        builds = "build" in lines and bool(re.search(r"(?:run|yarn|pnpm) build(?!\S)", before))
        for step in steps:
            try:
                words = shlex.split(step)
            except ValueError:
                continue  # a quotation that runs across `&&`: too tangled to narrow
            at = next((at for at, word in enumerate(words) if word in _RUNNERS), None)
            if at is None or re.search(r"[|;<>$`]", step) or _RUNNERS[words[at]] not in ("", *words[at:]):
                continue
            runner = words[at]
            files: list[str] = []
            kept = [word for word in words[:at] if re.match(r"[A-Z_]+=", word)] + [runner]
            for before, word in pairwise(words[at:]):
                is_value = before.startswith("-") and not re.fullmatch(_SWITCH, before)
                is_verb = before == runner and word in ("run", _RUNNERS[runner])
                (kept if is_value or is_verb or word.startswith("-") else files).append(word)
            calls.append(_Call(name, runner, kept, files, step is steps[-1], builds))
    return calls


def _fixed_part(pattern: str) -> str:
    return re.split(r"[*?{\[(]", pattern.removeprefix("./"))[0].removesuffix(".")
