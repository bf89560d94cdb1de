"""Where a release starts, and how it is told from the release of a lock, which merely has the word."""

import re
from collections.abc import Sequence

from memorix.codegraph.checkout import Checkout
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
_ABOUT_RELEASING = re.compile(r"releas|publish|deploy|change(?:s|log)|version", re.IGNORECASE)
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
    by_path: dict[str, Start] = {}
    for start in (*named, *logs, *versions, *(one for one in ranked if _ABOUT_RELEASING.search(one.path))):
        by_path.setdefault(start.path, start)
    return [*by_path.values()][:MOST_STARTS]


def changelogs(checkout: Checkout) -> list[str]:
    return sorted(filter(_CHANGELOG.fullmatch, checkout.files), key=str.lower)


def version_files(checkout: Checkout) -> list[str]:
    """The manifests at the root that spell the version out."""
    present = (path for path in _MANIFESTS if path in checkout.files)
    return [path for path in present if _VERSION.search(checkout.source(path) or b"")]
