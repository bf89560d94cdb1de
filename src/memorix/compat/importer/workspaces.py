"""Copies the TypeScript Memorix's pages and workflows into our workspace, and replaces no file there."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memorix.capture.imports.intake import Tally
from memorix.compat.importer.tables import Row, Tables
from memorix.compat.importer.writing import claims_from
from memorix.core.errors import MemorixError
from memorix.core.files import is_portable
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import LOG, Workspace

_UUID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")


class File(NamedTuple):
    name: str  # in the workspace
    read: Callable[[], str]
    folder: Path | None = None


def files(tables: Tables, ids: Iterable[str], data: Path, root: Path, tally: Tally) -> list[File]:
    """The files are the truth. A workflow whose file is lost is written again from its row."""
    found = []
    for folder in dict.fromkeys(map(Path.resolve, _folders(tables["knowledge_workspaces"], ids, data, root))):
        theirs = Workspace(folder, folder, folder, versioned=False)
        names = [*theirs.files("pages"), *theirs.files("workflows")]
        found += [File(name, partial(markdown_files.read, folder / name), folder) for name in names]
        proposals = len(theirs.files("proposals"))
        tally.leave("page proposals", "`memorix knowledge compile` makes new ones", proposals)
    held = {_last(file.name) for file in found} | {"index.md", "log.md", "schema.md"}
    own = {row.get("id") for row in tables["knowledge_workspaces"]}
    for row in tables["knowledge_pages"]:
        if row.get("workspaceId") in own and _last(row.get("relativePath")) not in held:
            tally.leave("pages", "its file is not there")
    for row in tables["knowledge_workflows"]:
        if (
            row.get("workspaceId") in own
            and (name := _last(row.get("sourcePath") or row.get("id"))) not in held
        ):
            plain = re.sub(r"[^\w-]+", "-", name.removesuffix(".md"))[:100]
            plain += "" if is_portable(plain) else "-workflow"
            found.append(File(f"workflows/{plain}.md", partial(_written_out, row)))
    return found


def copy(found: list[File], memory: Memory, ours: Workspace, tally: Tally) -> None:
    def our_id(theirs: re.Match[str]) -> str:
        claims = claims_from(memory, f"claim/{theirs[0]}")
        return claims[-1][1].id if claims else theirs[0]

    with ours.locked():
        log = ours.file(LOG).read_bytes() if ours.file(LOG).exists() else b""
        for name, read, folder in found:
            what = name.partition("/")[0]
            try:
                text = redact(read())
                # The log remembers it, so a copy that has since been edited or deleted stays so.
                if (key := digest(name, text)).encode() in log or folder == ours.root:
                    tally.count(what, "skipped")
                    continue
                if ours.file(name).exists():
                    raise MemorixError("the workspace has another of that name. Move it, and import again")
                markdown_files.write(ours.file(name), _UUID.sub(our_id, text))
                ours.log(memory.now(), f"Imported {name} from the TypeScript Memorix.", key)
                tally.count(what, "copied")
            except MemorixError as error:
                tally.leave(what, f"{one_line(name)}: {error}".rstrip("."))


def _folders(rows: list[Row], ids: Iterable[str], data: Path, root: Path) -> Iterator[Path]:
    """Where its workspaces are now: the data directory or the project may have moved."""
    private = data / "knowledge-workspaces"
    yield from (private / hashlib.sha256(id_.encode()).hexdigest()[:24] for id_ in sorted(ids))
    for row in filter(lambda row: row.get("rootPath"), rows):
        written, project = (str(row.get(name, "")).replace("\\", "/") for name in ("rootPath", "projectRoot"))
        places = [private / _last(written), Path(written)]
        if project and written.startswith(f"{project.rstrip('/')}/") and row.get("mode") == "versioned":
            places.insert(0, root / written.removeprefix(project).lstrip("/"))
        yield from [place for place in places if place.is_dir()][:1]


def _written_out(row: Row) -> str:
    try:
        spec: Row = {name: row[name] for name in ("id", "title", "status") if name in row}
        spec |= json.loads(row["specJson"])
    except (KeyError, TypeError, ValueError, RecursionError):
        raise MemorixError("its file is not there, and its row can't be read") from None
    body = str(spec.pop("body", ""))
    return markdown_files.compose(spec, body)


def _last(path: object) -> str:
    return re.split(r"[/\\]", str(path))[-1]
