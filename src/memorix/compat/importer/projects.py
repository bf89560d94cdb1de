"""Which rows of a data directory that all projects share are this project's."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from memorix.capture.imports.tally import Tally
from memorix.compat.importer.tables import Row, Tables
from memorix.core.text import decode
from memorix.knowledge.claims.notes import Camel, Texts
from memorix.repo.identity import aliases, normalise_origin

_ALIASES = ".project-aliases.json"
_BY_FOLDER = ("local/", "untracked/")


class _Group(Camel):
    canonical: str
    aliases: Texts
    root_paths: Texts
    git_remote: str | None = None


class _Groups(BaseModel):
    groups: list[_Group]


class Ids(NamedTuple):
    """The ids under which it knew this project."""

    names: frozenset[str]

    @classmethod
    def of(cls, names: Collection[str]) -> "Ids":
        # It keeps a remote's case, so one repository may have several spellings. Folders are what they are.
        return cls(frozenset(name if name.startswith(_BY_FOLDER) else name.lower() for name in names))

    def has(self, name: object) -> bool:
        return Ids.of([str(name)]).names <= self.names


def ids_of(root: Path, folder: Path | None, tally: Tally) -> Ids:
    """By its own rules, and by the alias file in its data directory, `folder`."""
    here = aliases(root)
    places = {root, Path(here.place)}  # a worktree, and the main one
    by_folder = {prefix + place.name for prefix in _BY_FOLDER for place in places}
    own = {_remote_id(here.origin)} if here.origin else by_folder
    names = set(own)
    for group in _groups(folder / _ALIASES, tally) if folder else ():
        roots = set(map(Path, group.root_paths))
        same_remote = group.git_remote and normalise_origin(group.git_remote, root) == here.origin
        if not (roots & places or same_remote):
            continue
        members = {group.canonical, *group.aliases}
        if roots & places:
            names |= by_folder & members
        if len(roots - places) <= (not roots & places):  # one folder has had all these names
            names |= {name for name in members if not _is_namesake(name, own)}
    return Ids.of(names)


def is_known_as(root: Path, name: str) -> bool:
    return ids_of(root, None, Tally()).has(name)


def _is_namesake(name: str, own: set[str]) -> bool:
    """It also groups ids that merely end alike, such as acme/api and other/api."""
    remotes = (other for other in own if not other.startswith(_BY_FOLDER))
    last = name.rpartition("/")[2].lower()
    return not name.startswith(_BY_FOLDER) and any(other.rpartition("/")[2] == last for other in remotes)


def _remote_id(origin: str) -> str:
    path = origin.removeprefix("file:") if origin.startswith("file:") else origin.partition("/")[2]
    return path.strip("/").removesuffix(".git").lower()


def _groups(path: Path, tally: Tally) -> list[_Group]:
    try:
        return _Groups.model_validate_json(decode(path.read_bytes())).groups
    except FileNotFoundError:
        return []
    except (OSError, ValidationError):
        tally.warnings.append(f"{path} can't be read, so this project's earlier ids were not looked for.")
        return []


def owner(row: Row) -> str | None:
    name = row.get("projectId", row.get("originProjectId"))
    return None if name is None else str(name)


def narrowed(tables: Tables, ids: Ids, tally: Tally) -> Tables:
    """Without other projects' rows. One that names no project is reached through its parent, or not."""
    kept: dict[str, list[Row]] = {}
    for name, rows in tables.rows.items():
        kept[name] = []
        for row in rows:
            if (its := owner(row)) is None or ids.has(its) or is_portable(row):
                kept[name].append(row)
            elif not name.startswith("code_"):
                tally.other_projects[its] += 1
    return Tables(kept, tables.unread)


def is_portable(row: Row) -> bool:
    """A long-term memory that follows its user into every project."""
    return row.get("scope") == "user" and row.get("portability") == "portable"
