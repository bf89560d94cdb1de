"""Rust: Cargo's package, test target and module for a file, with the features that its tests are gated on."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from memorix.capture.conversations.invocations import RUNNERS
from memorix.workset.verify.command import Command, Discovery, folder_of, stem_of, within
from memorix.workset.verify.manifests import Manifests, strings

_PLATFORM_WORDS = {"all", "any", "not", "test", "unix", "windows", "debug_assertions"}
_SELECTS_A_TARGET = r"--(?:lib|bins|(?:test|bin)=.*)"
PACKAGES = ("Cargo.toml",)


class _Target(NamedTuple):
    root: str  # its first file
    option: str  # that selects it
    needs: list[str]  # features


def discovery(manifests: Manifests, path: str) -> Discovery:
    is_test = manifests.find(path, r"#\[[\w:]*test|test!") and test(manifests, path)
    return Discovery.FOUND if is_test else Discovery.NO_TEST


def test(manifests: Manifests, path: str) -> list[Command]:
    if not (manifest := _package(manifests, path)):
        return []
    targets = [one for one in _targets(manifests, manifest, path) if manifests.has(one.root)]
    # A module belongs to the nearest target whose first file declares it.
    targets.sort(key=lambda one: (one.root != path, -len(folder_of(one.root))))
    for root, option, needs in targets:
        if root == path:
            return _narrowed(manifests, manifest, [path], needs, (), option)
        parts = within(folder_of(root), path).removesuffix(".rs").split("/")
        is_declared = _declares(manifests, root, parts[0])
        # A macro or a `#[path]` may bring a module in, which is likely only where a target has the folder.
        is_a_guess = not option.startswith("--test") or root.endswith("/main.rs")
        is_a_guess &= not any(_declares(manifests, one.root, parts[0]) for one in targets)
        if path.startswith(f"{folder_of(root)}/".lstrip("/")) and (is_declared or is_a_guess):
            return _narrowed(manifests, manifest, [root, path], needs, (option, "--"), _module(parts))
    return []


def suite(manifests: Manifests, path: str) -> list[Command]:
    if path.endswith("Cargo.toml") and manifests.find(path, r"^\[workspace\]"):
        return [Command((*RUNNERS["cargo"].words, "--workspace"), path, folder_of(path))]
    manifest = _package(manifests, path)
    return [_cargo(manifests, manifest, "cargo")] if manifest else []


def checks(manifests: Manifests, path: str) -> list[Command]:
    manifest = _package(manifests, path)
    wanted = manifests.nearest(path, "clippy.toml", ".clippy.toml") or manifests.ci_line(r"\bclippy\b")
    return [_cargo(manifests, manifest, "clippy")] if manifest and wanted else []


def together(runs: list[tuple[Command, list[str]]]) -> list[tuple[Command, list[str]]]:
    """Several targets of one package as one run. A filter would hold for them all, so none is kept."""
    found: dict[object, tuple[Command, list[str]]] = {}
    for run, paths in runs:
        start = run.words[:-2] if run.words[-1:] == ("--",) else run.words
        key = (run.folder, start) if run.words and run.runner == "cargo" else run
        if key in found:
            first, earlier = found[key]
            options = (word for word in (*first.argv, *run.argv) if re.fullmatch(_SELECTS_A_TARGET, word))
            run, paths = replace(first, words=start, targets=tuple(dict.fromkeys(options))), earlier + paths
        found[key] = run, paths
    return [*found.values()]


def _targets(manifests: Manifests, manifest: str, path: str) -> Iterator[_Target]:
    """Those that the manifest declares, then those that Cargo finds by itself and that may hold `path`."""
    crate, table = folder_of(manifest), manifests.table(manifest)
    library = manifests.table(manifest, "lib")
    yield _Target(posixpath.join(crate, str(library.get("path", "src/lib.rs"))), "--lib", [])
    top, name, *_ = *within(crate, path).removeprefix("src/").split("/"), ""
    for kind, folder in (("test", "tests"), ("bin", "src/bin")):
        declared = table.get(kind)
        entries = [one for one in declared if isinstance(one, dict)] if isinstance(declared, list) else []
        if manifests.table(manifest, "package").get(f"auto{kind}s") is not False and folder.endswith(top):
            entries.append({"name": stem_of(name)})
        for entry in entries:
            usual = [f"{folder}/{entry.get('name')}{ending}" for ending in (".rs", "/main.rs")]
            option, needs = f"--{kind}={entry.get('name')}", strings(entry.get("required-features"))
            for root in strings(entry.get("path")) or usual:
                yield _Target(posixpath.normpath(posixpath.join(crate, root)), option, needs)
    yield _Target(posixpath.join(crate, "src/main.rs"), "--bins", [])


def _declares(manifests: Manifests, root: str, module: str) -> bool:
    return bool(manifests.find(root, rf"\bmod {re.escape(module)}\b|automod"))


def _package(manifests: Manifests, path: str) -> str | None:
    files = manifests.above(path, "Cargo.toml")
    return next((file for file in files if manifests.table(file, "package")), None)


def _module(parts: list[str]) -> str:
    parts = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
    return "".join(f"{part}::" for part in parts) if all(map(str.isidentifier, parts)) else ""


def _narrowed(
    manifests: Manifests, manifest: str, files: list[str], needs: list[str], more: tuple[str, ...], only: str
) -> list[Command]:
    gates = [manifests.read(file, _gate) for file in files]
    run = _cargo(manifests, manifest, "cargo", *needs, *(name for gate in gates for name in gate or ()))
    return [] if None in gates else [replace(run, words=run.words + more, targets=(only,) if only else ())]


def _cargo(manifests: Manifests, manifest: str, runner: str, *features: str) -> Command:
    known = manifests.table(manifest, "features")
    # A crate with a `full` feature enables little by default, and its tests count on the rest.
    chosen = ["full"] * ("full" in known)
    enabled = {name for group in ("default", *chosen) for name in (group, *strings(known.get(group)))}
    chosen += sorted(set(features) - enabled)
    words = RUNNERS[runner].words
    folder, name = folder_of(manifest), manifests.table(manifest, "package").get("name")
    members = strings(manifests.table("Cargo.toml", "workspace").get("members"))
    if folder and str(name)[:1].isalnum() and any(fnmatchcase(folder, member) for member in members):
        words, folder = (*words, "-p", str(name)), ""
    if chosen:
        words += (f"--features={','.join(chosen)}",)
    return Command(words, manifest, folder)


def _gate(source: str) -> list[str] | None:
    """The features that a file's `#![cfg(...)]` asks for; None if it needs a compiler flag as well."""
    gates = " ".join(re.findall(r"(?m)^#!\[cfg\(([^\]]{0,1000})\)\]", source))
    gates = re.sub(r"\bnot\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)", "", gates)
    flags = set(re.findall(r"\w+", re.sub(r'\b\w++ *= *"[^"]*"|//.*', "", gates))) - _PLATFORM_WORDS
    return None if flags else re.findall(r'feature *= *"([\w/-]+)"', gates)
