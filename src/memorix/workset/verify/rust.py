"""Rust: Cargo's package, test target and module for a file, with the features that its tests are gated on."""

import posixpath
import re
from fnmatch import fnmatchcase

from memorix.workset.verify.command import Command, folder_of, stem_of, within
from memorix.workset.verify.manifests import Manifests, strings

_PLATFORM_WORDS = {"all", "any", "not", "test", "unix", "windows", "debug_assertions"}


def test(manifests: Manifests, path: str) -> Command | None:
    manifest = _package(manifests, path)
    if not manifest or not manifests.find(path, r"#\[[\w:]*test|test!"):
        return None
    crate = folder_of(manifest)
    top, *rest = within(crate, path).removesuffix(".rs").split("/")
    if top == "src":
        has_library = manifests.has(posixpath.join(crate, "src/lib.rs"))
        kind = "--lib" if has_library and rest[0] not in ("main", "bin") else "--bins"
        module = "" if rest[0] == "bin" else _module(rest)
        return _cargo(manifests, manifest, "test", [path], (kind, "--") if module else (kind,), module)
    declared = manifests.table(manifest).get("test")
    entries = {
        posixpath.join(crate, str(entry.get("path", f"tests/{entry.get('name')}.rs"))): entry
        for entry in (declared if isinstance(declared, list) else [])
        if isinstance(entry, dict)
    }
    roots = [path] if path in entries or len(rest) == 1 else []
    roots += [file for file in entries if path.startswith(folder_of(file) + "/") and len(rest) > 1]
    roots += [posixpath.join(crate, top, *rest[:1], "main.rs")]
    root = next((file for file in roots if manifests.has(file) and (top == "tests" or file in entries)), None)
    if root is None:
        return None
    entry = entries.get(root, {})
    name = str(entry.get("name") or (rest[0] if stem_of(root) == "main" else stem_of(root)))
    needs = strings(entry.get("required-features"))
    if root == path:
        return _cargo(manifests, manifest, "test", [path], (), f"--test={name}", needs)
    module = _module(within(folder_of(root), path).removesuffix(".rs").split("/"))
    return _cargo(manifests, manifest, "test", [root, path], (f"--test={name}", "--"), module, needs)


def suite(manifests: Manifests, path: str) -> Command | None:
    manifest = _package(manifests, path)
    return _cargo(manifests, manifest, "test") if manifest else None


def checks(manifests: Manifests, path: str) -> list[Command]:
    manifest = _package(manifests, path)
    wanted = manifests.nearest(path, "clippy.toml", ".clippy.toml") or manifests.ci_line(r"\bclippy\b")
    run = _cargo(manifests, manifest, "clippy") if manifest and wanted else None
    return [run] if run else []


def _package(manifests: Manifests, path: str) -> str | None:
    return next(
        (file for file in manifests.above(path, "Cargo.toml") if manifests.table(file, "package")), None
    )


def _module(parts: list[str]) -> str:
    parts = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
    return "".join(f"{part}::" for part in parts) if all(map(str.isidentifier, parts)) else ""


def _cargo(
    manifests: Manifests,
    manifest: str,
    verb: str,
    gated: list[str] | None = None,
    options: tuple[str, ...] = (),
    target: str = "",
    needs: list[str] | None = None,
) -> Command | None:
    features = list(needs or [])
    for file in gated or []:
        wanted = manifests.read(file, _gate)
        if wanted is None:
            return None
        features += wanted
    known = manifests.table(manifest, "features")
    # A crate with a `full` feature enables little by default, and its tests count on the rest.
    chosen = ["full"] * ("full" in known)
    enabled = {name for group in ("default", *chosen) for name in (group, *strings(known.get(group)))}
    chosen += sorted(set(features) - enabled)
    words: tuple[str, ...] = ("cargo", verb)
    folder, name = folder_of(manifest), manifests.table(manifest, "package").get("name")
    members = strings(manifests.table("Cargo.toml", "workspace").get("members"))
    if folder and str(name)[:1].isalnum() and any(fnmatchcase(folder, member) for member in members):
        words, folder = (*words, "-p", str(name)), ""
    if chosen:
        words += (f"--features={','.join(chosen)}",)
    return Command((*words, *options), manifest, folder, (target,) if target else ())


def _gate(source: str) -> list[str] | None:
    """The features that a file's `#![cfg(...)]` asks for; None if it needs a compiler flag as well."""
    gates = " ".join(re.findall(r"(?m)^#!\[cfg\(([^\]]{0,1000})\)\]", source))
    gates = re.sub(r"\bnot\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)", "", gates)
    flags = set(re.findall(r"\w+", re.sub(r'\b\w++ *= *"[^"]*"|//.*', "", gates))) - _PLATFORM_WORDS
    return None if flags else re.findall(r'feature *= *"([\w/-]+)"', gates)
