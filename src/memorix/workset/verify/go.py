"""Go: the package of a file, from its module's folder."""

import re
from dataclasses import replace

from memorix.workset.verify.command import Command, folder_of, within
from memorix.workset.verify.manifests import Manifests

_PLATFORM = r"linux|darwin|windows|unix|\w+bsd|solaris|plan9|js|wasm|amd64|arm\w*|386|cgo|race|go1\.\d+"


def test(manifests: Manifests, path: str) -> Command | None:
    if not path.endswith("_test.go"):
        return None
    constraint = manifests.find(path, r"^//go:build (.*)") or ""
    tags = [tag for tag in re.findall(r"(?<![!\w.])[\w.]+", constraint) if not re.fullmatch(_PLATFORM, tag)]
    return _go(manifests, path, "go", "test", *([f"-tags={','.join(tags)}"] if tags else []))


def suite(manifests: Manifests, path: str) -> Command | None:
    if path.endswith(".go") and manifests.matching(folder_of(path), "*_test.go"):
        return _go(manifests, path, "go", "test")
    module = manifests.nearest(path, "go.mod")
    return Command(("go", "test", "./..."), module, folder_of(module)) if module else None


def checks(manifests: Manifests, path: str) -> list[Command]:
    configured = manifests.nearest(path, ".golangci.yml", ".golangci.yaml", ".golangci.toml")
    run = _go(manifests, path, *(("golangci-lint", "run") if configured else ("go", "vet")))
    return [replace(run, source=configured or run.source)] if run else []


def _go(manifests: Manifests, path: str, *words: str) -> Command | None:
    module = manifests.nearest(path, "go.mod")
    if not module:
        return None
    package = folder_of(within(folder_of(module), path))
    return Command(words, module, folder_of(module), (f"./{package}" if package else ".",))
