"""Go: the package of a file, from its module's folder, with the build tags that bring the file in."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from memorix.capture.conversations.invocations import RUNNERS
from memorix.workset.verify.command import Command, Discovery, folder_of, within
from memorix.workset.verify.manifests import Manifests

PACKAGES = ("go.mod",)
_SYSTEMS = (
    r"linux|darwin|windows|unix|\w+bsd|solaris|illumos|aix|plan9|js|wasip1|wasm|android|ios|dragonfly|zos"
)
_HERE = {"win32": ("windows",)}.get(sys.platform, (sys.platform.rstrip("0123456789"), "unix"))
# Tags that the toolchain sets, and one that is never set.
_SET, _UNSET = r"amd64|arm64|cgo|gc|go1\.\d+", r"386|arm|s390x|ppc64\w*|riscv64|mips\w*|race|gccgo|ignore"
_MOST_TAGS = 6


def discovery(manifests: Manifests, path: str) -> Discovery:
    is_passed_over = re.search(r"(?:^|/)(?:testdata/|vendor/|[_.])", path)
    if not path.endswith("_test.go") or is_passed_over:
        return Discovery.NO_TEST
    return Discovery.NO_TEST if _tags(manifests, path) is None else Discovery.FOUND


def test(manifests: Manifests, path: str) -> list[Command]:
    return _go(manifests, path, "go")


def suite(manifests: Manifests, path: str) -> list[Command]:
    if path.endswith(".go") and manifests.matching(folder_of(path), "*_test.go"):
        return _go(manifests, path, "go")
    return [replace(run, targets=("./...",)) for run in _go(manifests, path, "go")]


def checks(manifests: Manifests, path: str) -> list[Command]:
    configured = manifests.nearest(path, ".golangci.yml", ".golangci.yaml", ".golangci.toml")
    runs = _go(manifests, path, "golangci-lint" if configured else "go vet")
    return [replace(run, source=configured or run.source) for run in runs]


def with_tags(manifests: Manifests, run: Command, paths: Sequence[str]) -> Command:
    """Without its tags, a file is left out of the build, and the command passes whatever is in it."""
    tags = [tag for path in paths[:1] if path.endswith(".go") for tag in _tags(manifests, path) or ()]
    if not tags or run.template or run.runner not in ("go", "go vet", "golangci-lint"):
        return run
    option = "--build-tags" if run.runner == "golangci-lint" else "-tags"
    parts = re.split(rf"\0{option}[=\0]([^\0]*)", "\0".join(run.words), maxsplit=1)
    before, given, after = (*parts, "", "")[:3]
    merged = ",".join(filter(None, dict.fromkeys([*given.split(","), *tags])))
    return replace(run, words=tuple(f"{before}\0{option}={merged}{after}".split("\0")))


def _go(manifests: Manifests, path: str, runner: str) -> list[Command]:
    module = manifests.nearest(path, "go.mod")
    if not module:
        return []
    package = folder_of(within(folder_of(module), path))
    run = Command(RUNNERS[runner].words, module, folder_of(module), (f"./{package}" if package else ".",))
    return [with_tags(manifests, run, [path])]


def _tags(manifests: Manifests, path: str) -> Sequence[str] | None:
    """The fewest with which the file is built on this system; None if it never is."""
    system = re.search(rf"_(?!unix)({_SYSTEMS})(?:_\w+64)?(?:_test)?\.go$", path)
    if system and system[1] not in _HERE:
        return None
    older = (manifests.find(path, r"^// \+build (.*)") or "").strip().replace(" ", "||").replace(",", "&&")
    constraint = (manifests.find(path, r"^//go:build (.*)") or older)[:300]
    names = dict.fromkeys(re.findall(r"[\w.]+", constraint))
    free = [name for name in names if not re.fullmatch(f"{_SYSTEMS}|{_SET}|{_UNSET}", name)][:_MOST_TAGS]
    choices = (tags for size in range(len(free) + 1) for tags in combinations(free, size))
    return next((tags for tags in choices if _holds(constraint, (*tags, *_HERE))), None)


def _holds(constraint: str, tags: Sequence[str]) -> bool:
    rest = re.sub(
        r"[\w.]+", lambda name: str(int(name[0] in tags or bool(re.fullmatch(_SET, name[0])))), constraint
    )
    rest, count = f"({rest.replace(' ', '')})", 1
    while count:  # from the innermost brackets outwards
        rest, count = re.subn(r"\(([^()]*)\)", lambda inner: str(int(_is_true(inner[1]))), rest)
    return rest == "1"


def _is_true(flat: str) -> bool:
    return any("0" not in term for term in flat.replace("!0", "1").replace("!1", "0").split("||"))
