"""JavaScript and TypeScript: the nearest package.json's scripts, run by the project's package manager."""

import posixpath
import re
import shlex
from typing import Any, NamedTuple

from memorix.workset.verify.command import Command, folder_of, operand
from memorix.workset.verify.manifests import Manifests, json_of, table_of

_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_EXECUTE = {"npm": ("npx",), "pnpm": ("pnpm", "exec"), "yarn": ("yarn",), "bun": ("bunx",)}
# Runners that take test files as arguments, and the word that some need to run tests at all.
_RUNNERS = {
    **dict.fromkeys(("vitest", "jest", "mocha", "ava", "tap", "jasmine", "borp"), ""),
    **dict.fromkeys(("node", "tsx"), "--test"),
    **dict.fromkeys(("bun", "deno", "playwright", "react-scripts"), "test"),
}
_ON_PATH = ("node", "bun", "deno")
# A test that holds one of these can't be run by any other runner.
_TIED_TO = {"Deno.test": "deno", "bun:test": "bun", "@playwright/test": "playwright"}
# Options that take no value, so that a word after them is a file.
_SWITCH = (
    r"--(?:run|test|recursive|exit|bail|check-leaks|coverage|verbose|silent|ci|colors?|parallel|runInBand"
    r"|passWithNoTests|globals|forceExit|enable-source-maps|(?:no|allow|experimental)-.*)|-[Aib]|.*=.*"
)
_TYPE_SCRIPTS = (
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "test:types",
    "types",
    "tsc",
    "check",
)
_REWRITES_OR_WAITS = r"--(?:fix|write|watch)\b(?!All=false|=false)"


class _Call(NamedTuple):
    """Where a script calls a runner."""

    script: str
    runner: str
    words: list[str]  # without the files
    files: list[str]
    is_last: bool  # arguments given to the script reach only its last step


def test(manifests: Manifests, path: str) -> Command | None:
    if not re.search(r"[._-](?:test|spec)\.\w+$", path) and not manifests.find(path, r"\b(?:test|it)[.(]"):
        return None
    tied = _TIED_TO.get(manifests.find(path, "|".join(map(re.escape, _TIED_TO))) or "")
    knows_a_runner = bool(tied)
    for package in manifests.above(path, "package.json"):
        calls = manifests.read(package, _calls)
        knows_a_runner |= bool(calls)
        target = operand(path, folder_of(package))
        if call := _call_for(calls, target, tied):
            return _narrowed(manifests, package, call, target)
    if tied in (None, "deno") and (config := manifests.nearest(path, "deno.json", "deno.jsonc")):
        return Command(("deno", "test"), config, folder_of(config), (operand(path, folder_of(config)),))
    return None if knows_a_runner else suite(manifests, path)


def _call_for(calls: list[_Call], target: str, tied: str | None) -> _Call | None:
    """The plainest script that takes this file, unless one hands its folder to another runner."""
    if tied:
        calls = [call for call in calls if call.runner == tied]
    named = [call for call in calls if any(target.startswith(_fixed_part(file)) for file in call.files)]
    able = [
        call for call in calls if call in named or (not call.files and (tied or call.runner != "playwright"))
    ]
    return next((call for call in named if call.runner != able[0].runner), able[0]) if able else None


def _narrowed(manifests: Manifests, package: str, call: _Call, target: str) -> Command:
    once = ("--run",) * (call.runner == "vitest" and not {"run", "--run"} & set(call.words))
    once += ("--watchAll=false",) * (call.runner == "react-scripts")
    if call.is_last and not call.files:
        return script(manifests, package, call.script, *once, targets=(target,))
    at = call.words.index(call.runner)
    execute = () if call.runner in _ON_PATH else _EXECUTE[_manager(manifests, package)]
    settings = ("env", *call.words[:at]) if at else ()
    return Command((*settings, *execute, *call.words[at:], *once), package, folder_of(package), (target,))


def suite(manifests: Manifests, path: str) -> Command | None:
    for package in manifests.above(path, "package.json"):
        line = scripts(manifests, package).get("test", "")
        if line and "no test specified" not in line and not re.search(_REWRITES_OR_WAITS, line):
            waits = re.search(r"\bvitest(?!.*\brun\b)[^&|;]*$", line)
            return script(manifests, package, "test", *(["--run"] if waits else []))
    return None


def checks(manifests: Manifests, path: str) -> list[Command]:
    runs = []
    # Test runners strip types unchecked, so the type check comes first.
    wanted = [(_TYPE_SCRIPTS, r"tsc\b|tsgo|svelte-check|type")] * (not path.endswith(("js", "jsx")))
    for names, sign in (*wanted, (("lint",), "")):
        found = (
            script(manifests, package, name)
            for package in manifests.above(path, "package.json")
            for name, line in scripts(manifests, package).items()
            if name in names and re.search(sign, line) and not re.search(_REWRITES_OR_WAITS, line)
        )
        if run := next(found, None):
            runs.append(run)
    return runs


def scripts(manifests: Manifests, package: str) -> dict[str, str]:
    return _lines(manifests.table(package, "scripts"))


def _lines(table: dict[str, Any]) -> dict[str, str]:
    return {name: line for name, line in table.items() if isinstance(line, str)}


def script(
    manifests: Manifests, package: str, name: str, *options: str, targets: tuple[str, ...] = ()
) -> Command:
    manager = _manager(manifests, package)
    # `bun test` is Bun's own runner, and not the script.
    words = (manager, name) if name == "test" and manager != "bun" else (manager, "run", name)
    dashes = ("--",) if manager == "npm" and (options or targets) else ()
    return Command((*words, *dashes, *options), package, folder_of(package), targets)


def _manager(manifests: Manifests, package: str) -> str:
    for file in manifests.above(package, "package.json", *_LOCKS):
        name = posixpath.basename(file)
        named = _LOCKS.get(name) or str(manifests.table(file).get("packageManager")).partition("@")[0]
        if named in _EXECUTE:
            return named
    return "npm"


def _calls(package: str) -> list[_Call]:
    """The calls in a package's test scripts, the plainest script first."""
    lines = _lines(table_of(json_of(package), "scripts"))
    names = [name for name in lines if re.match(r"test|unit|e2e|jest|mocha|vitest", name)]
    calls = []
    for name in sorted(names, key=lambda name: (name != "test", "unit" not in name)):
        line = lines[name]
        if re.search(r"watch|update|debug|\bui\b", name) or re.search(_REWRITES_OR_WAITS, line):
            continue
        steps = line.split("&&")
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
            for before, word in zip(words[at:], words[at + 1 :], strict=False):
                is_value = before.startswith("-") and not re.fullmatch(_SWITCH, before)
                is_verb = before == runner and word in ("run", _RUNNERS[runner])
                (kept if is_value or is_verb or word.startswith("-") else files).append(word)
            calls.append(_Call(name, runner, kept, files, step is steps[-1]))
    return calls


def _fixed_part(pattern: str) -> str:
    return re.split(r"[*?{\[(]", pattern.removeprefix("./"))[0].removesuffix(".")
