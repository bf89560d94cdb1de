"""Copies its pages and workflows into our workspace. No file that is there is replaced."""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from memorix.capture.tally import Tally
from memorix.capture.typescript.tables import Row
from memorix.capture.typescript.writing import claims_from
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge import markdown
from memorix.knowledge.claims import digest
from memorix.knowledge.memory import Memory
from memorix.knowledge.workspace import LOG, Workspace

_UUID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")


def folders(rows: list[Row], ids: set[str], data: Path, root: Path, tally: Tally) -> Iterator[Path]:
    """Where its workspaces are now: the data directory or the project may have moved."""
    private = data / "knowledge-workspaces"
    yield from (private / hashlib.sha256(id_.encode()).hexdigest()[:24] for id_ in sorted(ids))
    for row in rows:
        written, project = (str(row.get(name, "")).replace("\\", "/") for name in ("rootPath", "projectRoot"))
        places = [private / written.rpartition("/")[2], Path(written)]
        if project and written.startswith(f"{project.rstrip('/')}/") and row.get("mode") == "versioned":
            places.insert(0, root / written.removeprefix(project).lstrip("/"))
        if found := next((place for place in places if written and place.is_dir()), None):
            yield found
        else:
            tally.leave("workspaces", f"the folder {one_line(written)} is not there")


def copy(folder: Path, memory: Memory, workspace: Callable[[], Workspace], tally: Tally) -> None:
    theirs = Workspace(folder, folder, folder, versioned=False)
    names = [*theirs.files("pages"), *theirs.files("workflows")]
    tally.leave(
        "page proposals", "`memorix knowledge compile` makes new ones", len(theirs.files("proposals"))
    )
    if not names:
        return
    ours = workspace()
    with ours.locked():
        log = markdown.read(ours.file(LOG)) if ours.file(LOG).exists() else ""
        for name in names:
            what = name.partition("/")[0]
            try:
                tally.count(
                    what, "skipped" if ours.root == folder else _copy(theirs, ours, name, memory, log)
                )
            except MemorixError as error:
                tally.leave(what, f"{one_line(name)}: {error}".rstrip("."))


def _copy(theirs: Workspace, ours: Workspace, name: str, memory: Memory, log: str) -> str:
    text = redact(markdown.read(theirs.file(name)))
    # The log remembers it, so a copy that has since been edited or deleted stays so.
    if (key := digest(name, text)) in log:
        return "skipped"
    if ours.file(name).exists():
        raise MemorixError("the workspace has another file of that name. Move that, and import again")

    def our_id(found: re.Match[str]) -> str:
        claims = claims_from(memory, f"claim/{found[0]}")
        return claims[-1][1].id if claims else found[0]

    markdown.write(ours.file(name), _UUID.sub(our_id, text))
    ours.log(memory.now(), f"Imported {name} from the TypeScript Memorix.", key)
    return "copied"
