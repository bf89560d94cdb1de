"""Checks Markdown that others wrote for paths, symbols and commands that the project no longer has.

A false alarm fails someone's build. So a missing thing is reported only if history shows that the project
had it, or if it is written so that it could hardly be anyone else's.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from operator import ne
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from memorix.codegraph.anchors import bind
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.providers.languages import language_of, language_role
from memorix.codegraph.roles import role_of
from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_CHECKED, size
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import decode, is_binary, one_line
from memorix.knowledge.documents.commands import Commands
from memorix.knowledge.documents.references import Reference, is_stand_in, references
from memorix.knowledge.documents.removals import Removals

if TYPE_CHECKING:
    from memorix.project import Project

Kind = Literal["path", "symbol", "command"]
_CODE_LIKE = re.compile(r"[A-Za-z\d]_[A-Za-z]|[a-z\d][A-Z]")
# These speak of the project itself. Any other document may be describing its reader's.
_FOR_CONTRIBUTORS = re.compile(
    r"(?i)(?:^|/)(?:agents?|claude|gemini|contributing|architecture|hacking|develop\w+|conventions)\.[\w.]+$"
    r"|instructions\.md$|rules$|\.mdc$|^-$"
)
_FOR_OTHER_PROJECTS = re.compile(r"(?:^|/)(?:examples?|samples?|templates?|assets|fixtures|testdata)/")
# Elsewhere a type has members that no one wrote down: derived, generated, or every object's.
_EXPLICIT_MEMBERS = ("python", "javascript", "typescript", "tsx")
_MOST_MANIFESTS = 5
_MOST_UNKNOWN = 2  # with more functions that the project never had, a document is about some other program's


class Checked(TypedDict):
    findings: list[DeadReference]


@operation
def check_documents(project: Project, paths: Iterable[str | os.PathLike[str]], *, stdin: str = "") -> Checked:
    """The paths, symbols and commands in these files that no longer exist.

    A folder stands for the Markdown in it, and `-` for the text in `stdin`.
    """

    checkout = project.checkout(finish_scan=True)
    documents: dict[str, str] = {}
    for path in paths:
        documents.update([("-", stdin)] if path == "-" else _read(project, checkout, Path(path)))
    checker = DocumentChecker(checkout)
    return {"findings": [found for path, text in documents.items() for found in checker.check(path, text)]}


def _read(project: Project, checkout: Checkout, given: Path) -> Iterator[tuple[str, str]]:
    root = checkout.root
    try:
        file = project.path_of(given).resolve()
        name = file.relative_to(root).as_posix() if file.is_relative_to(root) else file.as_posix()
        if file.is_dir():
            inside = [path for path in sorted(checkout.files) if name == "." or path.startswith(name + "/")]
            for path in inside:
                if path.endswith((".md", ".mdc")) and path not in checkout.skipped:
                    yield path, (checkout.source(path) or b"").decode()
            return
        with file.open("rb") as stream:
            content = stream.read(LARGEST_CHECKED + 1)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise MemorixError(f"Cannot read {one_line(str(given), 200)}: {cause}. Check the path.") from error
    if len(content) > LARGEST_CHECKED or is_binary(content):
        raise MemorixError(f"{name} is binary or over {size(LARGEST_CHECKED)}. Give a Markdown or text file.")
    yield name, decode(content)


class DeadReference(TypedDict):
    path: str
    line: int
    kind: Kind
    reference: str
    message: str


class _Problem(NamedTuple):
    kind: Kind
    reference: str
    message: str
    unknown: str = ""  # the name of a function that the project never had


class DocumentChecker:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.commands = Commands(checkout)
        self.removals = Removals(checkout)

    def check(self, path: str, markdown: str) -> list[DeadReference]:
        """`path` says where relative links start, and whose history to ask."""
        document = _Document(self, path)
        problems: dict[tuple[object, ...], _Problem | None] = {}
        findings: dict[tuple[int, str], DeadReference] = {}
        named = references(markdown)
        for reference in named:
            if reference[1:] not in problems:
                problems[reference[1:]] = document.problem(reference)
        is_foreign = len({one.unknown for one in problems.values() if one and one.unknown}) > _MOST_UNKNOWN
        for reference in named:
            if (problem := problems[reference[1:]]) and not (problem.unknown and is_foreign):
                text, message = (one_line(redact(part), 600) for part in (problem.reference, problem.message))
                line, kind = reference.line, problem.kind
                found = DeadReference(path=path, line=line, kind=kind, reference=text, message=message)
                findings.setdefault((line, text), found)
        return list(findings.values())

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """Each file and folder, by its last part: documents leave out the folders that go without saying."""
        named: dict[str, list[str]] = {}
        seen: set[str] = set()
        for path in (*self.checkout.files, *self.checkout.skipped, *self.checkout.unseen):
            while path and path not in seen:
                seen.add(path)
                named.setdefault(posixpath.basename(path), []).append(path)
                path = posixpath.dirname(path)
        return named

    def ending_in(self, path: str) -> list[str]:
        namesakes = self.by_name.get(posixpath.basename(path), ())
        return [other for other in namesakes if f"/{other}".endswith(f"/{path}")]

    def has(self, path: str) -> bool:
        return path in self.by_name.get(posixpath.basename(path), ())

    def is_out_of_sight(self, path: str) -> bool:
        """Built, local or in a submodule; or written as an import or a site's page is, without its suffix."""
        checkout = self.checkout
        parents = [path[:at] for at, char in enumerate(path) if char == "/"]
        if checkout.hidden_by(path):
            return True
        if any(parent in checkout.skipped for parent in parents) or checkout.is_on_disk(path):
            return not any(other.lower() == path.lower() for other in checkout.files)
        if not re.search(r"\.(?!html$)\w+$", path):
            stem = f"/{path.removesuffix('.html')}."
            if any(stem in f"/{other}" for other in checkout.files):
                return True
        return self.removals.is_ignored(path)

    def holders(self, *words: str) -> list[str]:
        """The files with these words, less documents: a changelog names everything that there ever was."""
        files = self.checkout.files
        return [path for path in self.checkout.containing(words, 200) if role_of(path, files) != "doc"]

    def is_closed(self, owner: str, member: str, homes: list[str]) -> bool:
        """Whether a class can't have this member: its file never says the word, and it inherits nothing."""
        for path in homes:
            outline, source = self.checkout.outline(path), self.checkout.source(path) or b""
            if not outline or role_of(path, self.checkout.files) != "source":
                return False
            bases = (link for link in outline.relations if link.kind == "inherits" and link.source >= 0)
            if any(outline.symbols[link.source].name == owner for link in bases):
                return False
            another_has_it = any(symbol.name.rpartition(".")[2] == member for symbol in outline.symbols)
            if not another_has_it and _says(source, member):
                return False
        return True

    def namesake(self, own: str) -> str:
        places = self.checkout.defining(own)
        return f" Did you mean {places[0][0]}::{places[0][1].name}?" if len(places) == 1 else ""


class _Document:
    def __init__(self, checker: DocumentChecker, path: str) -> None:
        self._checker = checker
        self._checkout = checker.checkout
        self._removals = checker.removals
        self._file = path
        self._is_ours = bool(_FOR_CONTRIBUTORS.search(path)) and not _FOR_OTHER_PROJECTS.search(path)

    def problem(self, reference: Reference) -> _Problem | None:
        if reference.form == "command":
            return self._command(reference)
        if reference.form == "module":
            return self._module(reference)
        name = reference.text.partition("::")[0]
        if reference.form != "symbol" or ("." in name and language_of(name)):
            return self._path(reference)
        return self._symbol(reference) or self._module(reference._replace(hedged=True))

    def _once_true(self, reference: Reference, words: str, ask: Callable[[str], str | None]) -> str | None:
        """The first answer for a commit at which the document had these words."""
        commits = self._removals.written(self._file, reference.line, words if self._is_ours else None)
        return next(filter(None, map(ask, commits)), None)

    def _command(self, reference: Reference) -> _Problem | None:
        missing = self._checker.commands.missing(reference.text)
        if not missing or not (missing.manifests or self._is_ours):
            return None

        def defining(commit: str) -> str | None:
            texts = (self._removals.text_at(commit, path) for path in missing.manifests[:_MOST_MANIFESTS])
            return commit if any(missing.name in missing.defined(text) for text in texts) else None

        is_offered = reference.hedged or is_stand_in(missing.name)
        if is_offered and not (self._is_ours and self._once_true(reference, missing.name, defining)):
            return None
        return _Problem("command", missing.command, missing.message)

    def _module(self, reference: Reference) -> _Problem | None:
        package, _, inside = reference.text.partition(".")
        homes = self._checker.ending_in(f"{package}/__init__.py")
        if len(homes) != 1 or not re.fullmatch(r"\w[\w.]*", inside):
            return None
        path = f"{posixpath.dirname(homes[0])}/{inside.replace('.', '/')}"
        if self._checker.has(path) or _says(self._checkout.source(homes[0]) or b"", inside):
            return None
        problem = self._path(reference._replace(text=f"{path}.py", form="path"))
        return problem and problem._replace(reference=reference.text)

    def _path(self, reference: Reference) -> _Problem | None:
        checker, link, folder = self._checker, reference.form == "link", posixpath.dirname(self._file)
        text, _, symbol = reference.text.replace("\\", "/").partition("::")
        text = re.sub(r"(?::|#L)\d+(?:-L?\d+)?$|/\.\.\.$", "", text)
        starts = [""] if text.startswith("/") else [folder] if link else [folder, ""]
        joined = (posixpath.normpath(posixpath.join(start, text.lstrip("/"))) for start in starts)
        places = [place for place in dict.fromkeys(joined) if not re.match(r"\.$|\.\.(?:/|$)|/", place)]
        if not places or "\0" in text or (text.startswith("@") and not link):
            return None
        short = posixpath.normpath(text.lstrip("/"))
        if present := list(filter(checker.has, places)) or checker.ending_in(short):
            return self._inside(reference, present[0], symbol) if symbol and len(present) == 1 else None
        if any(map(checker.is_out_of_sight, places)):
            return None
        if not link and not self._is_ours and "/" in short and self._is_named_in_code(short):
            return None
        if message := self._removed(reference, places, short):
            return _Problem("path", reference.text, message)
        if not self._looks_ours(reference, starts, short):
            return None
        others = checker.by_name.get(posixpath.basename(short), [])
        advice = f" Did you mean {others[0]}?" if len(others) == 1 else ""
        return _Problem("path", reference.text, f"{places[-1]} does not exist.{advice}")

    def _removed(self, reference: Reference, places: list[str], short: str) -> str | None:
        removals, link = self._removals, reference.form == "link"

        def at_place(commit: str) -> str | None:
            return next(filter(None, (removals.of_path(place, commit) for place in places)), None)

        def is_told_as_ours() -> bool:
            return self._is_ours and (
                reference.form == "tree" or not (reference.hedged or self._is_named_in_code(short))
            )

        def at_ending(commit: str) -> str | None:
            path = None if link else removals.ending_in(short, commit)
            # Any file but code may be one that the code makes, or that its users have.
            is_meant = path and (role_of(path, ()) in ("source", "test") or is_told_as_ours())
            return removals.of_path(path, commit) if path and is_meant else None

        name = posixpath.basename(short)
        message = self._once_true(reference, name, at_place)
        # A bare name, or one that is only offered, may match some old file by chance.
        if not message and not reference.hedged and (link or "/" in reference.text):
            message = next(filter(None, map(removals.of_path_ever, places)), None)
        return message or self._once_true(reference, name, at_ending)

    def _looks_ours(self, reference: Reference, starts: list[str], short: str) -> bool:
        language = language_of(short)
        if reference.hedged or is_stand_in(short):
            return False
        if reference.form == "link":
            return language not in (None, "html")
        if reference.text.startswith("/") or not re.search(r"/|\\|::", reference.text):
            return False
        top = short.partition("/")[0]
        is_code = language_role(short) == "code"
        if top.startswith(".") and top != ".github" and not is_code:
            return False  # a tool's folder, which each user fills
        if any(self._checker.has(posixpath.join(start, top)) for start in starts):
            plausible = bool(language) or reference.text.endswith("/")
        else:
            plausible = self._is_ours and is_code and (top in self._checker.by_name or top == short)
        return plausible and not self._is_one_of_many(short) and not self._is_named_in_code(short)

    def _is_one_of_many(self, path: str) -> bool:
        """Whether a folder in it stands for any of several: `tests/provider/evals`."""
        parts = path.split("/")
        others = (other.split("/") for other in self._checker.by_name.get(parts[-1], ()))
        return sum(len(other) == len(parts) and sum(map(ne, other, parts)) == 1 for other in others) > 1

    def _is_named_in_code(self, path: str) -> bool:
        """Then it is likely made when the code runs, or lives in its users' projects."""
        holders = self._checker.holders(*re.findall(r"\w+", path))
        return any(path.encode() in (self._checkout.source(holder) or b"") for holder in holders)

    def _inside(self, reference: Reference, path: str, symbol: str) -> _Problem | None:
        source, spec = self._checkout.source(path), f"{path}::{symbol}"
        own = re.split(r"\W+", symbol.removesuffix("()"))[-1]
        if source is None or not bind(self._checkout, "", [spec]).unresolved:
            return None
        message = self._once_true(
            reference, own, lambda commit: self._removals.of_symbol(symbol, commit, path)
        )
        if not (message or reference.hedged or is_stand_in(symbol) or _says(source, own)):
            message = f"{path} has no {symbol}.{self._checker.namesake(own)}"
        return _Problem("symbol", reference.text, message) if message else None

    def _symbol(self, reference: Reference) -> _Problem | None:
        checker, checkout = self._checker, self._checkout
        written, call, _ = reference.text.partition("(")
        *owners, own = re.split(r"\.|::|#", written)
        is_code = owners or call or _CODE_LIKE.search(own) or (own.istitle() and self._is_ours)
        if not checkout.snapshot.complete or len(own) < 3 or not is_code:
            return None
        owner = owners[-1] if owners and owners[-1].lstrip("_")[:1].isupper() else ""
        homes = [path for path, found in checkout.defining(owner) if found.kind == "class"] if owner else []
        name = f"{owner}.{own}" if homes else own
        holders = checker.holders(own)
        lacks = bool(homes) and not checkout.defining(name) and checker.is_closed(owner, own, homes)
        if holders and not lacks:
            return None
        message = self._once_true(reference, own, partial(self._removals.of_symbol, name))
        if not message and not reference.hedged and not is_stand_in(written):
            if lacks and (not holders or language_of(homes[0]) in _EXPLICIT_MEMBERS):
                message = f"{owner} has no {own}.{checker.namesake(own)}"
            elif self._is_ours and not owners and call and _CODE_LIKE.search(own) and checkout.is_whole:
                return _Problem("symbol", reference.text, f"{own} is nowhere in the code.", unknown=own)
        return _Problem("symbol", reference.text, message) if message else None


def _says(source: bytes, word: str) -> bool:
    return bool(re.search(rb"\b%s\b" % re.escape(word.encode()), source))
