"""For "add a Slovak locale" and its like: the last change that added one of that kind, and its files.

A kind is what a folder is named for (`locales/`), or what several names start or end with (`adapter-node/`).
"""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.snapshot import digest
from memorix.core.terms import terms
from memorix.knowledge.claims.memory import Memory
from memorix.repo.git import GitError
from memorix.workset import tuning
from memorix.workset.also.history import Landed, folder_of, kind_of, kinds_in, landed
from memorix.workset.lines import Also, Reason, Start
from memorix.workset.quoting import quoted
from memorix.workset.task import Task

Members = dict[str, str]  # each file of a kind, with the file or folder that is the one of that kind

_ADDS = (
    r"(?:(?:add|create|implement|write|introduce|register|scaffold|generate|build|make|contribute|support)"
    r"(?: support for)?(?: an?| another| one more| the)?|(?:an? )?new|another) (.+)"
)
_AFTER_IT = (
    r" (?:for|to|that|which|in|on|of|from|with|so|called|named|like|when|where|under|at|by|if"
    r"|\w+ing (?:an?|the|code))\b.*|\s*\(.*"
)
_IN_PASSING = r"(?: (?:support|file|class|module|implementation|code|please)\b|\W)+$"
# These nearly always get a file each, and the words of a row stand for each other. Any other noun, such as
# "option" or "check", is a kind only where history shows it.
_KINDS = (
    *("locale translation language lang localization localisation i18n l10n", "command subcommand cmd"),
    *("rule lint linter checker cop", "migration migrate", "endpoint route", "benchmark bench", "provider"),
    *("adapter", "driver", "backend", "plugin", "integration", "connector", "dialect", "middleware", "theme"),
)
_NO_KIND = (
    r"(?:test|spec|file|module|package|folder|function|method|type|doc|src|lib|util|helper|code|feature"
    r"|field|option|flag|setting|config|param\w*|argument|property|error|warning|message|log|case|value)s?"
)
_ADDING = r"(?i)\b(?:add\w*|new|implement\w*|creat\w+|support\w*|introduc\w+|feat)\b"
_BY_THE_WAY = r"(?i)\b(?:fix\w*|perf|chore|refactor\w*|mov\w+|split|renam\w+|extract\w*|revert\w*)\b"
_SHARED = r"(?i)(?:^|/)(?:__init__|index|mod|base|common|utils?|helpers?|shared|types|readme|cargo)(?:\.|$)"
_MOST_WORDS = 5  # for what is added
_LEAST_MEMBERS = 3
_MOST_FOLDERS = 200
_MOST_READ = 40  # changes that added something there
_MOST_COUNTED = 8
_MOST_ADDED = 3  # members, by a change that is no import of many
_WIDEST = 40
_GOOD_MATCH = 0.25


def with_precedent(
    memory: Memory, checkout: Checkout, task: Task, ranked: list[Start]
) -> tuple[list[Start], list[Also]]:
    """The starts as they are, unless the task is to add one more of a kind that the project has."""
    *words, noun = _asked_for(task) or [""]
    if not (noun.isalnum() and terms(noun)) or re.fullmatch(_NO_KIND, noun):
        return ranked, []
    known = next((row.split() for row in _KINDS if terms(noun)[0] in terms(row)), [])
    families = (_nearest(task, noun, _members(checkout, one)) for one in dict.fromkeys((noun, *known)))
    example: list[Start] = []
    for members in filter(None, families):
        changes = _additions(checkout, members)
        if changes and (known or sum(terms(noun)[0] in terms(one.subject) for one in changes) > 1):
            own = set(terms(" ".join(words))) - set(
                terms(" ".join({*known, *map(folder_of, members.values())}))
            )
            starts, also = _lines(memory, checkout, noun, own, members, changes)
            if not (known or _is_borne_out(ranked, {*members, *(line.subject for line in (*starts, *also))})):
                return ranked, []
            sure = [one for one in ranked if not one.is_guess or one.reason.ground in ("named", "memory")]
            rest = [one for one in sure if one.path not in {line.subject for line in (*starts, *also)}]
            return ([*starts, *rest] if known else [*rest[:1], *starts, *rest[1:]])[
                : tuning.MOST_STARTS
            ], also
        if known and not example:
            path = max(sorted(members), key=lambda one: (_is_one(one), len(task.subject & {*terms(one)})))
            example = [_start(path, f"one of {len({*filter(_is_one, members.values())})} of this kind")]
    return [*example, *(one for one in ranked if not example or one.path != example[0].path)][
        : tuning.MOST_STARTS
    ], []


def _is_borne_out(ranked: Sequence[Start], places: set[str]) -> bool:
    """Most checks are a few lines in a file that exists, even if some have come with a file of their own."""
    return not ranked or ranked[0].probability < _GOOD_MATCH or ranked[0].path in places


def _asked_for(task: Task) -> list[str]:
    """The words for what is to be added. The last says what kind of thing it is."""
    clause = next(iter(task.clauses), "")
    clause = re.sub(r"^(?:translate|locali[sz]e) .*\b(?:in)?to (\w+)\W*$", r"add a \1 locale", clause)
    clause = re.sub(r"^(?:add|support) (.+?) as (?:an?|another) (?:new )?", r"add a \1 ", clause)
    if not (asked := re.match(_ADDS, clause)):
        return []
    words = re.sub(_IN_PASSING, "", re.sub(_AFTER_IT, "", asked[1])).split()
    return [word for word in words if word != "new"] if len(words) <= _MOST_WORDS else []


def _members(checkout: Checkout, noun: str) -> Members:
    (wanted,) = terms(noun)[-1:]
    sought = wanted.removesuffix("i")[:6]
    parts_of = cache(
        lambda name: terms(" ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+", name.partition(".")[0])))
    )
    in_folders: Members = {}
    by_name: Members = {}
    for path in checkout.files:
        if (
            sought not in path.lower()
            or path[0] == "."
            or checkout.skipped.get(path) in ("vendored", "generated", "secret", "excluded")
        ):
            continue
        if kind_of(path, checkout.files) in ("test", "snapshot", "changelog"):
            continue
        names = path.split("/")
        for depth, name in enumerate(names, 1):
            parts = parts_of(name)
            if depth < len(names) and parts[-1:] == [wanted] and (len(parts) == 1 or name.endswith("s")):
                in_folders[path] = "/".join(names[: depth + 1])
            elif len(parts) > 1 and wanted in (parts[0], parts[-1]):
                by_name.setdefault(path, "/".join(names[:depth]))
    for found in (in_folders, by_name):
        own = {
            path: one
            for path, one in found.items()
            if not re.search(rf"(?:^|/)(?!{sought})(?:docs?|examples?)/", path)
        }
        code = {one for path, one in own.items() if kinds_in(checkout)(path) == "source"}
        for kept in (code, {*own.values()}):
            if len(kept) >= max(_LEAST_MEMBERS, len({*own.values()}) / 10):
                return {path: one for path, one in own.items() if one in kept}
    return {}


def _nearest(task: Task, noun: str, members: Members) -> Members:
    """Where the kind has several homes, those whose paths have most of the task's other words."""
    words = set(terms(task.title)) - set(terms(noun))
    shared = {home: len(words.intersection(terms(home))) for home in {*map(folder_of, members.values())}}
    most = max(shared.values(), default=0)
    return {path: one for path, one in members.items() if shared[folder_of(one)] == most}


def _additions(checkout: Checkout, members: Members) -> list[Landed]:
    """The latest changes that added one of them, whole. A move, or an import of many, is no precedent."""
    if not (revision := checkout.snapshot.revision):
        return []
    homes = sorted({folder_of(one) or one for one in members.values()})[:_MOST_FOLDERS]
    key, sizes = f"additions {digest(revision, sorted(members))}", Counter(members.values())

    def adds_one(change: Landed) -> bool:
        """One that is a folder comes with a good part of its files."""
        counts = Counter(members[path] for path in change.added if path in members and _is_one(members[path]))
        return len(counts) <= _MOST_ADDED and any(3 * count >= sizes[one] for one, count in counts.items())

    def is_narrow(change: Landed) -> bool:
        endings = {path.rpartition(".")[2] for path in change.added if path in members}
        moves = any(path.rpartition(".")[2] in endings for path in change.deleted)
        return len(change.added + change.edited) <= _WIDEST and not moves

    try:
        if (ids := checkout.cache.get(key)) is None:
            found = landed(checkout.root, "--diff-filter=A", f"-{_MOST_READ}", revision, "--", *homes)
            checkout.cache.put(key, ids := json.dumps([one.id for one in found if adds_one(one)]))
        feed = "".join(f"{id_}\n" for id_ in json.loads(ids)).encode()
        whole = landed(checkout.root, "--no-walk=unsorted", "--stdin", feed=feed) if feed else ()
        narrow = [*filter(is_narrow, whole)]
    except GitError as error:
        logging.getLogger(__name__).info("No precedent was looked for: %s", error)
        return []
    meant = [
        one for one in narrow if re.search(_ADDING, one.subject) or not re.search(_BY_THE_WAY, one.subject)
    ]
    return meant or narrow


def _lines(
    memory: Memory,
    checkout: Checkout,
    noun: str,
    words: set[str],
    members: Members,
    changes: Sequence[Landed],
) -> tuple[list[Start], list[Also]]:
    """What the last one added is the example to follow, and what most of them edited is due again."""

    def added(change: Landed) -> list[str]:
        files = (path for path in change.added if path in checkout.files)
        new = (path for path in files if kind_of(path, checkout.files) not in ("changelog", "snapshot"))
        return sorted(
            new, key=lambda path: (path not in members, path in checkout.skipped, not _is_one(path))
        )

    usual = [*_usual(checkout, changes[:_MOST_COUNTED])]
    edits = {one.path for one in usual if one.path in checkout.files}
    model = next(
        (one for one in changes if 3 * len(edits.intersection(one.edited)) >= len(edits)), changes[0]
    )
    first, *others = added(model)
    starts = [
        _start(
            first,
            f"{'the last' if model is changes[0] else 'a recent'} {noun} added, in {_named(memory, model)}",
        )
    ]
    starts += (_start(path, "added with it") for path in others[:2] if _is_one(path))
    alike = [one for one in changes if words and words <= {*terms(one.subject)}]
    if len(alike) == 1 and alike[0] is not model:
        starts.insert(
            0, _start(added(alike[0])[0], f"may be it already: added in {_named(memory, alike[0])}")
        )
    # What the section has no room for goes among the starts.
    room = min(len(usual) - tuning.MOST_ALSO, tuning.MOST_STARTS - len(starts))
    moved = [one for one in usual if kinds_in(checkout)(one.path) == "source"][: max(0, room)]
    starts += (_start(one.path, one.reason.text) for one in moved)
    return starts, [one for one in usual if one not in moved][: tuning.MOST_ALSO]


def _usual(checkout: Checkout, changes: Sequence[Landed]) -> Iterator[Also]:
    places = Counter[str]()
    for change in changes:
        own = {path for path in change.edited if path in checkout.files}
        entries = {path for path in (*change.added, *own) if kind_of(path, checkout.files) == "changelog"}
        passing = {path for path in entries if "/" in path and (path not in own or re.search(r"\d", path))}
        places.update(sorted(own - passing | {*map(folder_of, passing)}))  # such an entry is for one release
    for path, times in sorted(places.items(), key=lambda one: (kind_of(one[0], ()) != "source", -one[1])):
        if times >= max(min(2, len(changes)), len(changes) / 2):
            did = "wrote an entry here" if path.endswith("/") else "edited it"
            counted = (
                f"{times} of the last {len(changes)} such changes" if len(changes) > 1 else "that change"
            )
            yield Also(path, times / len(changes), reason=Reason("convention", f"{counted} {did}"))


def _named(memory: Memory, change: Landed) -> str:
    from memorix.core.redaction import redact
    from memorix.knowledge.passages.forgetting import quotable

    subject = re.sub(r" \(#\d+\)$", "", redact(quotable(memory, change.id, change.subject)))
    return change.id[:7] + f" {quoted(subject if len(subject) <= 72 else subject[:70] + '…')}" * bool(subject)


def _start(path: str, why: str) -> Start:
    return Start(path, tuning.SURE_START, reason=Reason("named", why))


def _is_one(path: str) -> bool:
    """Of the kind, rather than their index or what they share."""
    return not re.search(_SHARED, path)
