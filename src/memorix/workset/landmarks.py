"""Files that a project has by convention, where work on the project as a whole starts.

"Cut a release" and "show me around" have no word by which a search would find the changelog or the README.
"""

import re

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.workset.task import Task

_CHANGELOG = re.compile(
    r"(?:change(?:s|log)|news|history|release[-_]?notes)(?:\.(?:md|markdown|rst|txt|adoc|rdoc|org))?",
    re.IGNORECASE,
)
_MANIFESTS = (
    *("pyproject.toml", "setup.cfg", "package.json", "jsr.json"),
    *("Cargo.toml", "pom.xml", "gradle.properties"),
)
_VERSION = re.compile(rb'^[ \t]*(?:"?version"?[ \t]*[=:][ \t]*["\']?|<version>)v?\d', re.MULTILINE)
_MODULE = re.compile(
    r"(?:src/|lib/)?(?:\w+/){0,2}(?:(?:_*(?:version|about)_*|release)\.\w+|VERSION(?:\.txt)?)"
    r"|(?:src/)?\w+/__init__\.py"
)
_CONSTANT = re.compile(rb"""(?im)^[\w \t]*?\b_*version_*\b[\w :]*= *["']v?\d+\.\d|\Av?\d+\.\d\S*\s*\Z""")
_MOST_MODULES = 30  # that are read
_MOST_COPIES = 2  # more are the versions of several packages
_GUIDE = re.compile(r"(?:(?:docs?|scripts?)/)?releas(?:e|ing)(?:[-_]process)?(?:\.\w+)?", re.IGNORECASE)
# The product's own code may have these words for other reasons, so it counts only among the tooling.
_ABOUT_RELEASING = re.compile(r"releas|publish|deploy|change(?:s|log)|version", re.IGNORECASE)
_TOOLING = re.compile(
    r"(?:(?:\.[\w-]+|bin|build|ci|dev|hack|release|scripts?|tools?|docs?)/.*)?[^/]*", re.IGNORECASE
)
_PROSE = r"(?:\.(?:md|rst|txt|adoc))?"
_FOR_A_NEWCOMER = {
    "introduces the project": rf"readme{_PROSE}|docs?/(?:index|readme){_PROSE}",
    "describes its design": rf"(?:docs?/)?(?:architecture|design){_PROSE}",
    "says how to work on it": rf"(?:\.github/|docs?/)?(?:contributing|development|hacking){_PROSE}",
    "the entry point": r"(?:cmd/[^/]+/)?main\.go|src/(?:main|lib)\.rs"
    r"|(?:src/)?(?:[^/]+/)?(?:__main__|main)\.py|(?:src/|lib/)?(?:index|main)\.[cm]?[jt]sx?",
    "the manifest": r"pyproject\.toml|package\.json|cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?",
}


def landmarks(checkout: Checkout, task: Task) -> dict[str, str]:
    """For a task that is about the whole project: each file, with what it is."""
    if task.lens == "release":
        return {
            **dict.fromkeys(changelogs(checkout), "the changelog"),
            **dict.fromkeys(version_files(checkout), "holds the version"),
            **dict.fromkeys(sorted(filter(_GUIDE.fullmatch, checkout.files)), "named for releasing"),
        }
    return {path: what for what, pattern in _FOR_A_NEWCOMER.items() if (path := _topmost(checkout, pattern))}


def _topmost(checkout: Checkout, pattern: str) -> str | None:
    fitting = filter(re.compile(pattern, re.IGNORECASE).fullmatch, checkout.files)
    own = (path for path in fitting if role_of(path, checkout.files) not in ("test", "test data", "example"))
    return min(own, key=lambda path: (path.count("/"), path), default=None)


def is_release_tooling(path: str) -> bool:
    return bool(_ABOUT_RELEASING.search(path) and _TOOLING.fullmatch(path))


def changelogs(checkout: Checkout) -> list[str]:
    return sorted(filter(_CHANGELOG.fullmatch, checkout.files), key=str.lower)


def version_files(checkout: Checkout) -> list[str]:
    """The manifests at the root that spell the version out, or else the module that does."""
    present = (path for path in _MANIFESTS if path in checkout.files)
    if manifests := [path for path in present if _VERSION.search(checkout.source(path) or b"")]:
        return manifests
    modules = [
        path
        for path in sorted(filter(_MODULE.fullmatch, checkout.files))
        if role_of(path, checkout.files) in ("source", "doc", "text")
    ]
    found = [path for path in modules[:_MOST_MODULES] if _CONSTANT.search(checkout.source(path) or b"")]
    return found if len(found) <= _MOST_COPIES else []
