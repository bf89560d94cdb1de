"""Decides which pages there are, and which statements each has."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count

from memorix.core.files import is_portable
from memorix.core.text import one_line
from memorix.knowledge.claims.trust import could_do_harm
from memorix.knowledge.workspace.pages.page import Page
from memorix.knowledge.workspace.pages.statements import Statement

DECISIONS, RISKS, GENERAL = "decisions", "risks", "general"
MOST_STATEMENTS = 200

_ENOUGH = 3  # statements, for a file, a folder or a tag to have a page of its own
_CONTAINERS = frozenset(
    ("src", "lib", "source", "packages", "crates", "internal", "pkg", "apps", "main", "java")
)
_SPEAKS_FOR_ITS_FOLDER = re.compile(r"(?:^|/)(?:__init__\.py|index\.[jt]sx?|mod\.rs|lib\.rs)$")
_FIXED = {DECISIONS: ("decision", "Decisions"), RISKS: ("risk", "Risks"), GENERAL: ("topic", "General")}


@dataclass(eq=False)
class Subject:
    about: str  # `code:FILE`, `code:FOLDER/`, `topic:TAG`, or one of the three fixed pages
    page: Page | None  # None until it is written
    name: str = ""
    id: str = ""
    statements: list[Statement] = field(default_factory=list)
    left_out: int = 0

    @property
    def path(self) -> str | None:
        return self.about.removeprefix("code:") if self.about.startswith("code:") else None

    @property
    def kind(self) -> str:
        return "subsystem" if self.path else _FIXED.get(self.about, ("topic",))[0]

    @property
    def title(self) -> str:
        if self.page:
            return self.page.title
        if self.path:
            return "Top-level files" if self.path == "/" else one_line(self.path)
        tag = self.about.removeprefix("topic:")
        return _FIXED[self.about][1] if self.about in _FIXED else tag[:1].upper() + tag[1:]


@dataclass(frozen=True)
class Grouping:
    subjects: list[Subject]
    homes: dict[str, Subject]  # by claim id: the page on which it chiefly stands


def group(statements: Sequence[Statement], pages: Sequence[Page], declined: Iterable[str] = ()) -> Grouping:
    """A page that exists keeps its subject, so statements don't wander as claims come and go.

    `declined` are the paths whose new page was rejected. Their statements stay on the page above, if any.
    """
    existing = {page.about: page for page in reversed(pages) if _is_subject(page.about)}
    members = _by_code(statements, existing)
    for path in declined:
        above = path
        while above != "/" and f"code:{above}" not in existing:
            above = parent(above)
        if f"code:{above}" in existing:
            members[f"code:{above}"] += members.pop(f"code:{path}")
    home = {statement.claim.id: about for about, own in members.items() for statement in own}
    for about, own in _by_topic(statements, existing).items():
        members[about] = own
        home = {statement.claim.id: about for statement in own} | home
    for statement in statements:
        if home.setdefault(statement.claim.id, GENERAL) == GENERAL:
            members[GENERAL].append(statement)
        if statement.claim.kind in ("decision", "reasoning"):
            members[DECISIONS].append(statement)
        if statement.claim.kind == "gotcha" or statement.mark:
            members[RISKS].append(statement)
    subjects = {about: Subject(about, existing.get(about)) for about in sorted({*members, *existing})}
    for about, subject in subjects.items():
        subject.statements = sorted(members[about], key=lambda one: one.weight, reverse=True)[
            :MOST_STATEMENTS
        ]
        subject.left_out = len(members[about]) - len(subject.statements)
    _name(list(subjects.values()), pages)
    return Grouping(list(subjects.values()), {id_: subjects[about] for id_, about in home.items()})


def parent(path: str) -> str:
    """Of a file or a `folder/`. The root is `/`."""
    return posixpath.dirname(path.rstrip("/")) + "/"


def _is_subject(about: str) -> bool:
    return about in _FIXED or bool(re.fullmatch(r"(?:code|topic):.+", about))


def _by_code(statements: Sequence[Statement], existing: dict[str, Page]) -> defaultdict[str, list[Statement]]:
    """What is too little for a page of its own joins its folder's, deepest first."""
    waiting: defaultdict[str, list[Statement]] = defaultdict(list)

    @cache
    def place(written: str, kind: str) -> str:
        path = one_line(written).strip("/") + "/" * (kind == "folder")
        return parent(path) if _SPEAKS_FOR_ITS_FOLDER.search(path) or not path else path

    for statement in statements:
        if home := statement.home:
            waiting[place(home.path, home.anchor.kind)].append(statement)
    members: defaultdict[str, list[Statement]] = defaultdict(list)
    for depth in range(max(map(_depth, waiting), default=0), -1, -1):
        for path in sorted(path for path in waiting if _depth(path) == depth):
            own = waiting.pop(path)
            is_top = path.endswith("/") and set(path.split("/")[:-2]) <= _CONTAINERS
            if len(own) >= _ENOUGH or is_top or f"code:{path}" in existing:
                members[f"code:{path}"] = own
            else:
                waiting[parent(path)] += own
    return members


def _depth(path: str) -> int:
    return 0 if path == "/" else path.rstrip("/").count("/") + 1


def _by_topic(statements: Sequence[Statement], existing: dict[str, Page]) -> dict[str, list[Statement]]:
    tagged = defaultdict(list)
    for statement in statements:
        tags = (*statement.claim.tags, statement.claim.subject or "")
        for tag in {one_line(tag, 60).lower() for tag in tags if tag} - {""}:
            if not (statement.claim.shared and could_do_harm(tag)):  # it would become a page's title
                tagged[f"topic:{tag}"].append(statement)
    return {about: own for about, own in sorted(tagged.items()) if len(own) >= _ENOUGH or about in existing}


def _name(subjects: Sequence[Subject], pages: Sequence[Page]) -> None:
    taken = {page.name.lower() for page in pages} | {page.id.lower() for page in pages}
    for subject in sorted(subjects, key=lambda subject: subject.about not in _FIXED):
        if subject.page:
            subject.name, subject.id = subject.page.name, subject.page.id
            continue
        folder = "pages" if subject.about in _FIXED else "pages/code" if subject.path else "pages/topics"
        options = ((f"{folder}/{slug}.md", f"page:{slug}") for slug in _slugs(subject))
        subject.name, subject.id = next(option for option in options if taken.isdisjoint(option))
        taken |= {subject.name, subject.id}


def _slugs(subject: Subject) -> Iterator[str]:
    """Shortest first: `sessions`, `flask-sessions`, ..., then numbered."""
    if subject.path:
        parts = re.sub(r"(?<=[^/])\.\w+$", "", subject.path).strip("/").split("/")
        names = ["-".join(parts[-size:]) or "top-level" for size in range(1, len(parts) + 1)]
    else:
        tag = subject.about.removeprefix("topic:")
        names = [tag] if subject.about in _FIXED else [tag, f"{tag}-topic"]
    slugs = [re.sub(r"[\W_]+", "-", name.lower())[-60:].strip("-") or "page" for name in names]
    yield from filter(is_portable, slugs)
    yield from (f"{slugs[0]}-{number}" for number in count(2))
