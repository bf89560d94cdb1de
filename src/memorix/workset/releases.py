"""Where a release starts, and how it is told from the release of a lock, which merely has the word."""

import re
from collections.abc import Sequence

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.codegraph.search.engine import Ranking
from memorix.core.terms import terms
from memorix.workset.starts import MOST_STARTS, Start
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
_ITS_NOTES = re.compile(r"(?:write|update) (?:the )?(?:release notes|changelog)\W*")
_HELD = r"(?:locks?(?! ?files?)|mutex(?:es)?|semaphores?|connections?|memory|buffers?|handles?|sockets?)"
_FREEING = re.compile(
    rf"(?-i:\b[A-Z]\w*)\.release\b|\brelease\(\)|\b{_HELD}[._]release"
    rf"|\breleas\w*?[ _](?:\w+ ){{0,2}}{_HELD}\b|\b{_HELD} (?:\w+ ){{0,3}}released\b",
    re.IGNORECASE,
)
_SHIPPING = re.compile(
    r"\b(?:an?|the|each|every|next|last|new|major|minor|patch) releases?\b|^releases (?:are|go|must)\b"
    r"|\brelease (?:notes|branch|process|tags?|candidates?|builds?|checklist|v?\d)",
    re.IGNORECASE,
)


def is_release(task: Task) -> bool:
    """Told strictly, unlike the lens: "the deploy to production fails" has no use for the changelog."""
    return task.intent.is_("release") or bool(_ITS_NOTES.fullmatch(task.intent.request))


def is_false_friend(task: Task, text: str) -> bool:
    """Whether all that `text` shares with the task is the word "release", in its other sense."""
    if "releas" not in text.lower() or "releas" not in task.title.lower():
        return False
    shared = {term for term in set(terms(task.text)) & set(terms(text)) if not term.isdigit()}
    if shared != set(terms("release")):
        return False
    frees, ships = bool(_FREEING.search(text)), bool(_SHIPPING.search(text))
    if is_release(task):
        return frees and not ships
    return ships and not frees and bool(_FREEING.search(task.title))


def release_starts(ranking: Ranking, task: Task, ranked: Sequence[Start]) -> list[Start]:
    """What the task names, the changelog, the version's manifests, and the ranked files about releasing."""
    if task.text != task.title:  # a longer text has words enough of its own
        return list(ranked)
    checkout = ranking.checkout
    named = [start for start in ranked if ranking.is_named(start.path)]
    logs = [Start(path, 0, (), "the changelog") for path in changelogs(checkout)]
    versions = [Start(path, 0, (), "holds the version") for path in version_files(checkout)]
    guides = [Start(path, 0, (), "named for releasing") for path in filter(_GUIDE.fullmatch, checkout.files)]
    by_path: dict[str, Start] = {}
    tooling = [one for one in ranked if _ABOUT_RELEASING.search(one.path) and _TOOLING.fullmatch(one.path)]
    for start in (
        *named,
        *logs,
        *versions,
        *sorted(guides),
        *(one._replace(probability=0) for one in tooling),
    ):
        by_path.setdefault(start.path, start)
    return [*by_path.values()][:MOST_STARTS]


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
