"""Which module knows a file's ecosystem, and what each of them offers."""

from collections.abc import Sequence
from typing import Protocol

from memorix.capture.conversations.invocations import JAVASCRIPT, PYTHON
from memorix.workset.verify import go, javascript, jvm, python, rust, simple
from memorix.workset.verify.command import Command, Discovery, folder_of
from memorix.workset.verify.manifests import Manifests


class Ecosystem(Protocol):
    @property
    def PACKAGES(self) -> Sequence[str]:
        """The files that make a folder a package."""

    def discovery(self, manifests: Manifests, path: str) -> Discovery:
        """What the runner's own rules make of this file."""

    def test(self, manifests: Manifests, path: str) -> list[Command]:
        """What runs this test file, the likeliest first."""

    def suite(self, manifests: Manifests, path: str) -> list[Command]:
        """What runs the tests of the package that holds this file, the likeliest first."""

    def checks(self, manifests: Manifests, path: str) -> list[Command]:
        """Lint and type checks for this file, the most telling first."""


_ECOSYSTEMS: tuple[tuple[tuple[str, ...], Ecosystem], ...] = (
    ((*PYTHON, "pyproject.toml", "setup.cfg"), python),
    ((*JAVASCRIPT, "package.json"), javascript),
    ((".go", "go.mod"), go),
    ((".rs", "Cargo.toml"), rust),
    ((".java", ".kt", ".groovy", "pom.xml", ".gradle", ".gradle.kts"), jvm),
)


def ecosystem_of(path: str) -> Ecosystem:
    return next((ecosystem for endings, ecosystem in _ECOSYSTEMS if path.endswith(endings)), simple)


def package_of(manifests: Manifests, path: str) -> str:
    return folder_of(manifests.nearest(path, *ecosystem_of(path).PACKAGES) or "")
