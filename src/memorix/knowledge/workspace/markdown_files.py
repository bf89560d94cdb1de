"""Markdown files that people also edit: their keys, their generated zone, safe writes and a cache."""

import codecs
import json
import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memorix.core.errors import MemorixError
from memorix.core.files import MOST_WORKTREES, Unreadable, keep_newest, read_text, remedy, write_whole
from memorix.core.limits import LARGEST_PAGE
from memorix.core.markdown import prose
from memorix.core.operations import begin_writing
from memorix.core.text import conflict_line, decode
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace.folder import Workspace

START = "<!-- memorix:generated -->"
END = "<!-- memorix:end -->"

_OPENED = re.compile(r"\s*---+[ \t]*\n\s*[\w-]+:")
_MARKER = re.compile(r"[ \t]*<!--\s*memorix:(generated|end)\b(.*?)-->[ \t]*")
_NULLS = ("null", "~")
_log = logging.getLogger(__name__)
_T = TypeVar("_T")


class Malformed(MemorixError):
    """A file that can't be read, with where and how to mend it. The message doesn't name the file."""

    def __init__(self, problem: str, line: int, fix: str) -> None:
        super().__init__(f"line {line}: {problem} {fix}")
        self.problem = problem
        self.line = line
        self.fix = fix


@dataclass(frozen=True)
class Document:
    text: str
    meta: dict[str, Any]  # every scalar is the string that was written: `1.10` and `no` stay as they are
    body: str

    @property
    def body_line(self) -> int:
        """The line of the file on which the body starts."""
        return self.text.count("\n", 0, len(self.text) - len(self.body)) + 1

    def line_of(self, key: str) -> int:
        found = _entry(key).search(self.text, 0, len(self.text) - len(self.body))
        return self.text.count("\n", 0, found.start()) + 1 if found else 1

    def value(self, key: str) -> Any:
        """Case, `_` and `-` in a key don't matter."""
        if key in self.meta:
            return self.meta[key]
        return next((value for name, value in self.meta.items() if plain_key(name) == plain_key(key)), None)

    def string(self, key: str) -> str:
        value = self.value(key)
        return value.strip() if isinstance(value, str) and value not in _NULLS else ""

    def strings(self, key: str) -> list[str]:
        """A list's items. They may stand without brackets, with commas between them."""
        value = self.value(key)
        items = value if isinstance(value, list) else re.split(r",(?![^{,]*\})", self.string(key))
        return [item.strip() for item in items if isinstance(item, str) and item.strip()]


class Zones(NamedTuple):
    """A text cut at its markers, which are in none of the parts."""

    before: str
    generated: str
    after: str
    seals: tuple[str, ...] = ()  # what each end marker carries; a merge can leave two

    @property
    def stamps(self) -> set[str]:
        """The hashes of the lines that we wrote."""
        return set(" ".join(self.seals).split())


def read(path: Path) -> str:
    """A file's text with `\\n` line ends, however it was saved."""
    try:
        return read_text(path, LARGEST_PAGE)
    except Unreadable as error:
        raise Malformed(error.problem, 1, error.fix) from error


def plain_key(key: str) -> str:
    return re.sub(r"[ _-]", "", key).lower()


def unmerged_line(text: str) -> int | None:
    """Where an unfinished merge starts. Markers in a code block are taken for an example."""
    if not conflict_line(text):
        return None
    outside = dict(prose(text))
    lines = enumerate(text.split("\n"), 1)
    return conflict_line("\n".join(line if at in outside or line[:1] != "<" else "" for at, line in lines))


def parse(text: str) -> Document:
    """Raises `Malformed`. A text with no frontmatter has empty `meta`."""
    from memorix.knowledge.workspace import frontmatter

    if line := unmerged_line(text):
        raise Malformed("A merge is unfinished here.", line, "Keep one side, and remove git's markers.")
    if not (parts := frontmatter.split(text)):
        if _OPENED.match(text):
            raise Malformed("The frontmatter is never closed.", 1, "End it with a line of `---`.")
        return Document(text, {}, text)
    try:
        return Document(text, frontmatter.load(parts.block), parts.body)
    except frontmatter.Invalid as error:
        line = parts.opening.count("\n") + error.line + 1
        raise Malformed(f"The frontmatter {error.problem}.", line, error.fix) from error


def compose(meta: Mapping[str, Any], body: str) -> str:
    """A new file. Keys whose value is None are left out."""
    from memorix.knowledge.workspace import frontmatter

    given = {key: value for key, value in meta.items() if value is not None}
    return f"---\n{frontmatter.dump(given)}---\n{body}"


def with_keys(text: str, values: Mapping[str, Any]) -> str:
    """`text` with these frontmatter keys set, and every other byte as it was.

    The block is not written anew, since that would drop a person's comments, quotes and spacing.
    """
    from memorix.knowledge.workspace import frontmatter

    if not (parts := frontmatter.split(text)):
        return compose(values, text)
    block = parts.block
    for key, value in values.items():
        first, *rest = _entry(key).split(block)
        block = first + frontmatter.dump({key: value}) + "".join(rest)
    return "".join(parts._replace(block=block))


@lru_cache(maxsize=2)  # each reader of a page asks
def zones(text: str) -> Zones | None:
    """None if it has no markers, and so is all manual. Raises `Malformed` if only one is left."""
    lines = text.split("\n")
    markers = {
        at: found
        for at, line in enumerate(lines)
        if "memorix:" in line and (found := _MARKER.fullmatch(line))
    }
    # Markers in a code block are an example, unless the block was left open inside the zone.
    outside = {number - 1 for number, _ in prose(text)}
    start = next((at for at, found in markers.items() if found[1] == "generated" and at in outside), None)
    ends = [at for at, found in markers.items() if found[1] == "end"]
    if start is None:
        if stray := outside.intersection(ends):
            fix = f"Put `{START}` back, or remove this marker to make the file all manual."
            raise Malformed("The generated zone has no start.", min(stray) + 1, fix)
        return None
    if not (ends := [at for at in ends if at > start]):
        fix = f"Put `{END}` back, or remove this marker to make the file all manual."
        raise Malformed("The generated zone has no end.", start + 1, fix)
    ends = [at for at in ends if at in outside] or ends[:1]
    return Zones(
        "".join(f"{line}\n" for line in lines[:start]),
        "".join(f"{lines[at]}\n" for at in range(start + 1, ends[-1]) if at not in markers),
        "\n".join(lines[ends[-1] + 1 :]),
        tuple(markers[at][2].strip() for at in ends),
    )


def is_marker(line: str) -> bool:
    return bool(_MARKER.fullmatch(line))


def joined(parts: Zones) -> str:
    end = END.replace("-->", " ".join((*filter(None, parts.seals), "-->")))
    return f"{parts.before}{START}\n{parts.generated}{end}\n{parts.after}"


def write(path: Path, text: str) -> bool:
    """Replaces a file whole or not at all, keeping its mode, line ends and UTF-8 byte order mark.

    False if it already held that text.
    """
    begin_writing()
    try:
        old = path.read_bytes() if path.is_file() else None
        if old is not None and decode(old) == text:
            return False
        if old and old.count(b"\r") * 2 > old.count(b"\n"):
            text = text.replace("\n", "\r\n")
        encoding = "utf-8-sig" if old and old.startswith(codecs.BOM_UTF8) else "utf-8"
        write_whole(path, text.encode(encoding, "replace"))
    except OSError as error:
        raise MemorixError(f"Cannot write {path}: {error.strerror}. {remedy(error)}") from error
    return True


def _entry(key: str) -> re.Pattern[str]:
    """A top-level key with the lines that continue its value."""
    name = "[ _-]?".join(map(re.escape, plain_key(key)))
    return re.compile(rf"""^["']?{name}["']?[ \t]*:.*\n(?:\n*(?:[ \t]+\S|- |\]).*\n)*""", re.M | re.I)


def cached(
    workspace: Workspace, cache: str, wanted: Mapping[str, Callable[[], _T]], load: Callable[[Any], _T]
) -> dict[str, _T]:
    """Each key's value: from the cache's JSON through `load`, else made now. Other keys are dropped."""
    if not wanted:
        return {}
    path = workspace.home / f"index-{cache}-{digest(str(workspace.root))}.json"
    try:
        known = {key: load(row) for key, row in json.loads(path.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        _log.debug("Nothing is cached in %s: %s", path, error)
        known = {}
    found = {key: known[key] if key in known else make() for key, make in wanted.items()}
    if found.keys() != known.keys():
        try:
            write_whole(path, json.dumps(found).encode(), private=True)
            keep_newest(workspace.home.glob(f"index-{cache}-*.json"), MOST_WORKTREES)
        except OSError as error:
            _log.info("%s was not written: %s", path, error)
    return found


def by_file(
    workspace: Workspace, cache: str, names: list[str], make: Callable[[str], _T], load: Callable[[Any], _T]
) -> dict[str, _T]:
    """`cached`, for each of these files that is there, as long as its size and times stay the same."""
    keys = {}
    for name in names:
        try:
            status = (workspace.root / name).stat()
        except OSError:
            continue  # deleted just now
        keys[name] = f"{name} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"
    found = cached(workspace, cache, {key: partial(make, name) for name, key in keys.items()}, load)
    return {name: found[key] for name, key in keys.items()}
