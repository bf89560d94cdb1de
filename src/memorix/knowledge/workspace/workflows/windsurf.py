"""Copies a project's Windsurf workflows into the workspace. The originals are only read."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memorix.codegraph.files import ADAPTER_PREFIX
from memorix.core.files import is_portable
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.workflows.library import file_names, load
from memorix.knowledge.workspace.workflows.model import FOLDER, slug

_FOLDER = ".windsurf/workflows/"


class Imported(NamedTuple):
    source: str
    id: str | None
    action: str  # created, updated, unchanged or skipped
    why: str = ""


def sources(root: Path, files: Iterable[str]) -> list[str]:
    """Those at the root, even if git ignores them, and those of sub-projects."""
    is_inside = Path(os.path.realpath(root / _FOLDER)).is_relative_to(root)
    found = {
        path.relative_to(root).as_posix() for path in ((root / _FOLDER).rglob("*.md") if is_inside else ())
    }
    found.update(path for path in files if f"/{_FOLDER}" in path and path.endswith(".md"))
    return sorted(path for path in found if not path.rpartition("/")[2].startswith(ADAPTER_PREFIX))


def import_all(workspace: Workspace, paths: Iterable[str]) -> Iterator[Imported]:
    copies = {}
    for name in file_names(workspace):
        try:
            document = markdown.parse(markdown.read(workspace.file(name)))
        except markdown.Malformed:
            continue  # lint reports it, and its name stays taken
        copies[document.string("importedFrom")] = name, document
    taken = {workflow.id for workflow in load(workspace).workflows}
    for source in paths:
        file = workspace.project_root / source
        if not Path(os.path.realpath(file)).is_relative_to(workspace.project_root):
            yield Imported(source, None, "skipped", "a symbolic link leads out of the project")
            continue
        if redact(source) != source:
            yield Imported(redact(source), None, "skipped", "its name holds a secret. Rename it")
            continue
        try:
            description, body = _parts(redact(markdown.read(file)))
        except markdown.Malformed as error:
            yield Imported(source, None, "skipped", error.problem)
            continue
        keys = {"description": description, "sourceHash": digest(description, body.strip())}
        if source in copies:
            yield _refresh(workspace, source, *copies[source], keys, body)
        elif not body.strip():
            yield Imported(source, None, "skipped", "it has no steps")
        else:
            id_ = _free_id(workspace, source, taken)
            taken.add(id_)
            heading = re.match(r"\s*# (.+)", body)
            title = one_line(heading[1] if heading else re.sub(r"[-_]", " ", file.stem).capitalize(), 200)
            meta = {"id": id_, "title": title or id_, **keys, "status": "active", "importedFrom": source}
            markdown.write(workspace.file(f"{FOLDER}/{id_}.md"), markdown.compose(meta, body))
            yield Imported(source, id_, "created")


def _refresh(
    workspace: Workspace, source: str, name: str, copy: markdown.Document, keys: dict[str, str], body: str
) -> Imported:
    id_, held = one_line(copy.string("id")), copy.string("sourceHash")
    if held == keys["sourceHash"]:
        return Imported(source, id_, "unchanged")
    if held != digest(copy.string("description"), copy.body.strip()):
        why = f"both it and {one_line(name)} have changed. Merge by hand, or delete the copy and import again"
        return Imported(source, id_, "skipped", why)
    head = copy.text[: len(copy.text) - len(copy.body)]
    markdown.write(workspace.file(name), markdown.with_keys(head + body, keys))
    return Imported(source, id_, "updated")


def _parts(text: str) -> tuple[str, str]:
    """The description and the steps."""
    try:
        document = markdown.parse(text)
    except markdown.Malformed:
        # Windsurf takes `description: Review: the docs`, which is not YAML.
        if not (found := re.match(r"\s*---\n(.*?)^---[ \t]*$\n?", text, re.S | re.M)):
            raise
        line = re.search(r"^description:(.*)", found[1], re.M)
        return one_line(line[1]) if line else "", text[found.end() :]
    return one_line(document.string("description")), document.body


def _free_id(workspace: Workspace, source: str, taken: set[str]) -> str:
    stem = slug(Path(source).stem)
    for id_ in (stem, f"windsurf-{stem}"):
        if (
            id_ not in taken
            and is_portable(id_)
            and not os.path.lexists(workspace.root / FOLDER / f"{id_}.md")
        ):
            return id_
    id_ = f"{stem}-{digest(source)[:6]}"
    return (
        id_ if not os.path.lexists(workspace.root / FOLDER / f"{id_}.md") else _free_id(workspace, id_, taken)
    )
