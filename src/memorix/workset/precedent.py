"""For "add a Slovak locale" and its like: the last change that added one of that kind, and its files.

A kind is what a folder is named for (`locales/`), or what the names of several files start or end with.
"""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.files import skip_reason
from memorix.codegraph.snapshot import digest
from memorix.core.terms import terms
from memorix.repo.git import GitError
from memorix.workset import tuning
from memorix.workset.also.history import Landed, kind_of, landed
from memorix.workset.lines import Also, Reason, Start
from memorix.workset.quoting import quoted
from memorix.workset.task import Task

_ADDS = re.compile(
    r"(?:(?:add|create|implement|write|introduce|register|scaffold|generate|build|make|contribute|support)"
    r"(?: support for)?(?: an?| another| one more| the)?|(?:an? )?new|another) (?P<what>.+)"
)
_AFTER_IT = (
    r" (?:for|to|that|which|in|on|of|from|with|so|called|named|like|when|where|under|at|by|if"
    r"|\w+ing (?:an?|the|code)\b)\b.*|\s*\(.*"
)
_SYNONYMS = (
    "locale translation language lang localization localisation i18n l10n",
    "command subcommand cmd",
    "rule lint check checker cop",
    "migration migrate",
    "endpoint route",
)
_NO_KIND = "test spec file module package folder function method type doc src lib util helper code"
_LEAST_MEMBERS = 3
_MOST_FOLDERS = 200
_MOST_READ = 40  # changes that added something there
_MOST_COUNTED = 8
_MOST_ADDED = 3  # members, by a change that is one's addition and no move or import
_WIDEST = 30
_LEAST_KEPT = 0.3  # the chance from which a ranked start stays beside the precedent's


class Precedent(NamedTuple):
    starts: list[Start]
    also: list[Also]


def with_precedent(checkout: Checkout, task: Task, ranked: list[Start]) -> Precedent:
    """The starts as they are, unless the task is to add one more of a kind that the project has."""
    for noun in _kinds_asked(task):
        if members := _members(checkout, noun):
            found = _precedent(checkout, task, noun, members)
            named = [one for one in ranked if one.reason.ground in ("named", "memory")]
            likely = [one for one in ranked if one.probability >= _LEAST_KEPT and one.path not in members]
            starts = {one.path: one for one in reversed([*found.starts, *named, *likely[:1]])}
            also = [one for one in found.also if one.path not in {one.path for one in found.starts}]
            kept = [one for one in reversed(starts.values()) if one.path not in {one.path for one in also}]
            return Precedent(
                sorted(kept, key=lambda one: one not in found.starts)[: tuning.MOST_STARTS], also
            )
    return Precedent(ranked, [])


def _kinds_asked(task: Task) -> list[str]:
    """The noun for what is to be added, and then other words for it."""
    clause = next(iter(task.clauses), "")
    if re.match(r"(?:translate|locali[sz]e) .*\b(?:in)?to \w+\W*$", clause):
        clause = "add a locale"
    if not (asked := _ADDS.match(re.sub(r"^(add|support) .+? as (an?|another) ", r"add \2 ", clause))):
        return []
    what = re.sub(
        r"(?: support| file| class| module| implementation| code| please|\W)+$",
        "",
        re.sub(_AFTER_IT, "", asked["what"]),
    )
    noun = what.rpartition(" ")[2]
    if (
        len(what.split()) > 5
        or noun.removesuffix("s") in _NO_KIND.split()
        or not (noun.isalnum() and terms(noun))
    ):
        return []
    others = (row.split() for row in _SYNONYMS if terms(noun)[0] in terms(row))
    return [noun, *(other for row in others for other in row)]


def _members(checkout: Checkout, noun: str) -> dict[str, str]:
    """The files of that kind, each with the file or folder that is the one of the kind."""
    wanted = terms(noun)[-1:]
    sought = wanted[0].removesuffix("i")[:6]
    is_named = cache(
        lambda name: (
            (terms(name)[:1] == wanted and len(re.findall(r"[A-Za-z\d]+", name)) == 1)
            or (terms(name)[-2:-1] == wanted and name.endswith("s"))
        )
    )
    by_folder: dict[str, str] = {}
    by_name: dict[str, str] = {}
    for path in checkout.files:
        if sought not in path.lower() or skip_reason(path) in ("vendored", "generated", "secret"):
            continue
        parts = path.split("/")
        if parts[0][0] == "." or kind_of(path, checkout.files) in ("test", "snapshot", "changelog"):
            continue
        if depth := max((at + 1 for at, name in enumerate(parts[:-1]) if is_named(name)), default=0):
            by_folder[path] = "/".join(parts[: depth + 1])
        elif len(own := terms(parts[-1].partition(".")[0])) > 2 and wanted[0] in (own[0], own[-2]):
            by_name[path] = path
    for found in (by_folder, by_name):
        code = {path: one for path, one in found.items() if kind_of(path, checkout.files) == "source"}
        data = {
            path: one
            for path, one in found.items()
            if not re.search(r"(?:^|/)(?:docs?|examples?)/", path) or noun in ("example", "guide")
        }
        for kept in (code, data):
            if len(set(kept.values())) >= _LEAST_MEMBERS and len(kept) * 10 >= len(data):
                return kept
    return {}


def _precedent(checkout: Checkout, task: Task, noun: str, members: dict[str, str]) -> Precedent:
    members = _nearest(task, noun, members)
    changes = _additions(checkout, members)
    if not changes:
        example = max(
            sorted(members),
            key=lambda path: _is_plain(path) * len(task.subject.intersection(terms(path))) + _is_plain(path),
        )
        reason = Reason("named", f"one of {len(set(members.values()))} of this kind")
        return Precedent([Start(example, tuning.SURE_START, reason=reason)], [])
    edits = Counter(path for one in changes for path in one.edited if path in checkout.files)
    usual = [
        path for path, times in edits.most_common() if times >= max(min(2, len(changes)), len(changes) / 2)
    ]
    last = changes[0]
    new = sorted(
        (path for path in last.added if path in checkout.files),
        key=lambda path: (path not in members, not _is_plain(path)),
    )
    entries = [path for path in new if kind_of(path, checkout.files) == "changelog"]
    new = [path for path in new if path not in entries and not skip_reason(path)]
    from memorix.core.redaction import redact

    subject = quoted(redact(last.subject)[:70])
    first = Reason("named", f"the last {noun} added, in {last.id[:7]} {subject}")
    starts = [
        Start(path, tuning.SURE_START, reason=Reason("named", "added with it") if at else first)
        for at, path in enumerate(new[:3])
    ]
    counted = {
        path: f"{edits[path]} of the last {len(changes)} such changes edit it"
        if len(changes) > 1
        else "edited with it"
        for path in usual
    }
    folders = Counter(
        folder
        for one in changes
        for folder in {
            path.rpartition("/")[0] + "/"
            for path in one.added
            if kind_of(path, checkout.files) == "changelog"
        }
    )
    counted |= {
        folder: f"{times} of the last {len(changes)} such changes add a file here"
        for folder, times in folders.most_common(1)
        if times * 2 >= len(changes)
    }
    code = [path for path in counted if kind_of(path, checkout.files) == "source"]
    others = [path for path in counted if path not in code]
    overflow = code[: max(0, len(counted) - tuning.MOST_ALSO)]
    starts += (
        Start(path, tuning.SURE_START, reason=Reason("named", counted[path]))
        for path in overflow[: tuning.MOST_STARTS - len(starts)]
    )
    rest = [path for path in (*code, *others) if path not in {one.path for one in starts}]
    also = [
        Also(path, (edits[path] or folders[path]) / len(changes), reason=Reason("convention", counted[path]))
        for path in rest
    ]
    return Precedent(starts, also[: tuning.MOST_ALSO])


def _nearest(task: Task, noun: str, members: dict[str, str]) -> dict[str, str]:
    """Where the kind has several homes, those whose paths have most of the task's other words."""
    words = set(terms(task.title)) - set(terms(noun))
    shared = {home: len(words.intersection(terms(home))) for home in map(_home, set(members.values()))}
    return (
        {path: one for path, one in members.items() if shared[_home(one)] == max(shared.values())}
        if len(shared) > 1
        else members
    )


def _additions(checkout: Checkout, members: dict[str, str]) -> list[Landed]:
    """The latest changes that added one of them, whole. A move, or an import of many, is no precedent."""
    revision, homes = (
        checkout.snapshot.revision,
        sorted({_home(one) or "." for one in members.values()})[:_MOST_FOLDERS],
    )
    if not revision:
        return []
    key = f"additions {digest(revision, sorted(members))}"
    try:
        if (kept := checkout.cache.get(key)) is None:
            found = landed(checkout.root, "--diff-filter=A", f"-{_MOST_READ}", revision, "--", *homes)
            checkout.cache.put(
                key, kept := json.dumps([one.id for one in found if _adds_one(one.added, members)])
            )
        feed = "".join(f"{id_}\n" for id_ in json.loads(kept)[: 3 * _MOST_COUNTED]).encode()
        whole = [*landed(checkout.root, "--no-walk=unsorted", "--stdin", feed=feed)] if feed else []
    except GitError as error:
        logging.getLogger(__name__).info("No precedent was looked for: %s", error)
        return []
    narrow = [one for one in whole if len(one.added + one.edited) <= _WIDEST and not _moves(one, members)]
    return narrow[:_MOST_COUNTED]


def _adds_one(added: Iterable[str], members: dict[str, str]) -> bool:
    """One that is a folder must come with half of its files or more."""
    counts = Counter(members[path] for path in added if path in members and _is_plain(members[path]))
    sizes = Counter(members.values()) if any(one not in members for one in counts) else counts
    return sum(2 * count >= sizes[one] for one, count in counts.items()) > 0 and len(counts) <= _MOST_ADDED


def _moves(change: Landed, members: dict[str, str]) -> bool:
    endings = {path.rpartition(".")[2] for path in change.added if path in members}
    return any(path.rpartition(".")[2] in endings for path in change.deleted)


def _home(member: str) -> str:
    return member.rpartition("/")[0]


def _is_plain(path: str) -> bool:
    """Whether it is one of the kind, rather than their index or what they share."""
    return not re.search(
        r"(?i)(?:^|/)(?:__init__|index|mod|base|common|utils?|helpers?|shared|types|readme)(?:\.|$)", path
    )
