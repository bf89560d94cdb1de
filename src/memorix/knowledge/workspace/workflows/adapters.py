"""Workflows as other agents' files: rendered for them to load, or imported from Windsurf.

Only a file that is still ours is replaced, and Windsurf's originals are only read.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from memorix.codegraph.files import ADAPTER_PREFIX
from memorix.core.agents import agent_named
from memorix.core.errors import MemorixError
from memorix.core.files import is_portable
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.workflows.library import file_names, load
from memorix.knowledge.workspace.workflows.workflow import FOLDER, Workflow, slug, written_out

_LONGEST_DESCRIPTION = 1024
_SEAL = re.compile(r"\n<!-- memorix:adapter (\w+) .*-->\s*\Z")
# Claude Code runs !`command` and a ```! block as it loads a skill; Windsurf runs a turbo step unasked.
_RUNS_AT_LOAD = re.compile(r"(?<=!)(?=`)|(?<=```)(?=!)|(?<=~~~)(?=!)")
_TURBO = re.compile(r"(?i)//\s*turbo(?:-all)?\b[ \t]*\n?")
_WINDSURF = ".windsurf/workflows/"


class _Format(NamedTuple):
    path: str
    frontmatter: str
    longest: int | None = None


# No skill gets `allowed-tools`: there it grants permissions, where a workflow's list means to narrow them.
_SKILL = "name: {name}\ndescription: {description}"
FORMATS = {
    "claude-code": _Format(".claude/skills/{name}/SKILL.md", _SKILL),
    "codex": _Format(".agents/skills/{name}/SKILL.md", _SKILL),
    "cursor": _Format(".cursor/rules/{name}.mdc", "description: {description}\nglobs:\nalwaysApply: false"),
    "windsurf": _Format(".windsurf/workflows/{name}.md", "description: {description}", 12_000),
}


class AdapterFile(TypedDict):
    agent: str
    path: str
    action: Literal["create", "update", "unchanged", "refuse"]


class Adapter(AdapterFile):
    text: str
    diff: str
    why: str  # it is refused; else empty


def agents_for(workflow: Workflow, agent: str | None) -> list[str]:
    """The one asked for, or those that the workflow names, or all."""
    named = [_agent(name) for name in workflow.agents]
    if not agent:
        if named and not FORMATS.keys() & named:
            raise MemorixError(f"{workflow.id} is for no agent with an adapter: {', '.join(FORMATS)}.")
        return [name for name in FORMATS if name in named or not named]
    if (wanted := _agent(agent)) not in FORMATS:
        raise MemorixError(f"There is no adapter for {wanted[:40]!r}. Use one of: {', '.join(FORMATS)}.")
    if named and wanted not in named:
        raise MemorixError(f"{workflow.id} is only for {', '.join(named)}. Add {wanted} to compatibleAgents.")
    return [wanted]


def plan(workflow: Workflow, agent: str, root: Path) -> Adapter:
    form, name = FORMATS[agent], ADAPTER_PREFIX + slug(workflow.id.removeprefix("workflow:"))
    content = f"---\n{form.frontmatter.format(name=name, description=_description(workflow))}\n---\n\n"
    content += _body(workflow)
    note = "Change the workflow, not this file: once edited, it is yours and is never updated."
    text = f"{content}\n<!-- memorix:adapter {digest(workflow.id, content)} {note} -->\n"
    path = form.path.format(name=name)
    adapter = Adapter(agent=agent, path=path, action="refuse", text=text, diff="", why="")
    file = root / path
    if root == Path.home().resolve():
        return {**adapter, "why": "the project is your home folder, where this is a global setting"}
    if Path(os.path.realpath(file)) != file:
        return {**adapter, "why": "a symbolic link leads there, perhaps to global settings"}
    if form.longest and len(text) > form.longest:
        return {**adapter, "why": f"it is over {agent}'s {form.longest:,} characters. Split the workflow"}
    try:
        old = markdown_files.read(file) if file.exists() else None
    except markdown_files.Malformed as error:
        return {**adapter, "why": f"something else is there. {error.problem} Move it away"}
    if old is not None:
        seal = _SEAL.search(old)
        if not seal or seal[1] != digest(workflow.id, old[: seal.start()]):
            return {**adapter, "why": "someone wrote or edited that file. Move it away to have it rendered"}
    lines = ((old or "").splitlines(keepends=True), text.splitlines(keepends=True))
    adapter["action"] = "create" if old is None else "unchanged" if old == text else "update"
    return {**adapter, "diff": "".join(unified_diff(*lines, path, path))}


def rendered(workflow: Workflow, root: Path) -> list[Adapter]:
    """Those that are in the project. A file that someone has edited is theirs, and not an adapter."""
    planned = (plan(workflow, agent, root) for agent in FORMATS)
    return [one for one in planned if one["action"] in ("update", "unchanged")]


def _agent(name: str) -> str:
    word = agent_named(one_line(name))
    return "claude-code" if word == "claude" else word


def _description(workflow: Workflow) -> str:
    uses = [*(f"{lens} tasks" for lens in workflow.lenses), *workflow.triggers]
    text = (workflow.description or workflow.title).rstrip(".") + "."
    text += f" Use for: {', '.join(uses)}." * bool(uses)
    text = one_line(_defused(redact(text)).replace("<", "‹").replace(">", "›"), _LONGEST_DESCRIPTION)
    return json.dumps(text, ensure_ascii=False)


def _body(workflow: Workflow) -> str:
    body = written_out(workflow)
    if workflow.from_repository:
        body += "\n\nThis workflow comes from the repository's files."
    if workflow.gates:
        id_ = workflow.id if re.fullmatch(r"\w[\w:./-]*", workflow.id) else "ID"
        body += (
            f"\n\nReport each gate: `memorix knowledge workflow run {id_} --passed GATE`, or `--failed GATE`."
        )
    return _defused(body) + "\n"


def _defused(text: str) -> str:
    while _TURBO.search(text):
        text = _TURBO.sub("", text)
    return _RUNS_AT_LOAD.sub(" ", text)


class ImportedWorkflow(TypedDict):
    source: str
    id: str | None
    action: Literal["created", "updated", "unchanged", "skipped"]
    why: str  # it was skipped; else empty


def _skipped(source: str, why: str, id_: str | None = None) -> ImportedWorkflow:
    return {"source": source, "id": id_, "action": "skipped", "why": why}


def windsurf_files(root: Path, files: Iterable[str]) -> list[str]:
    """Those at the root, even if git ignores them, and those of sub-projects."""
    folder = root / _WINDSURF
    is_inside = Path(os.path.realpath(folder)).is_relative_to(root)
    found = {path.relative_to(root).as_posix() for path in folder.rglob("*.md")} if is_inside else set()
    found.update(path for path in files if f"/{_WINDSURF}" in path and path.endswith(".md"))
    return sorted(path for path in found if not path.rpartition("/")[2].startswith(ADAPTER_PREFIX))


def import_windsurf(workspace: Workspace, paths: Iterable[str]) -> Iterator[ImportedWorkflow]:
    copies = {}
    for name in file_names(workspace):
        try:
            document = markdown_files.parse(markdown_files.read(workspace.file(name)))
        except markdown_files.Malformed:
            continue  # lint reports it, and its name stays taken
        copies[document.string("importedFrom")] = name, document
    taken = {workflow.id for workflow in load(workspace).workflows}
    for source in paths:
        file = workspace.project_root / source
        if not Path(os.path.realpath(file)).is_relative_to(workspace.project_root):
            yield _skipped(source, "a symbolic link leads out of the project")
            continue
        if redact(source) != source:
            yield _skipped(redact(source), "its name holds a secret. Rename it")
            continue
        try:
            description, body = _parts(redact(markdown_files.read(file)))
        except markdown_files.Malformed as error:
            yield _skipped(source, error.problem)
            continue
        keys = {"description": description, "sourceHash": digest(description, body.strip())}
        if source in copies:
            yield _refresh(workspace, source, *copies[source], keys, body)
        elif not body.strip():
            yield _skipped(source, "it has no steps")
        else:
            id_ = _free_id(workspace, source, taken)
            taken.add(id_)
            heading = re.match(r"\s*# (.+)", body)
            title = one_line(heading[1] if heading else re.sub(r"[-_]", " ", file.stem).capitalize(), 200)
            meta = {"id": id_, "title": title or id_, **keys, "status": "active", "importedFrom": source}
            markdown_files.write(workspace.file(f"{FOLDER}/{id_}.md"), markdown_files.compose(meta, body))
            yield {"source": source, "id": id_, "action": "created", "why": ""}


def _refresh(
    workspace: Workspace,
    source: str,
    name: str,
    copy: markdown_files.Document,
    keys: dict[str, str],
    body: str,
) -> ImportedWorkflow:
    id_, held = one_line(copy.string("id")), copy.string("sourceHash")
    if held == keys["sourceHash"]:
        return {"source": source, "id": id_, "action": "unchanged", "why": ""}
    if held != digest(copy.string("description"), copy.body.strip()):
        why = f"both it and {one_line(name)} have changed. Merge by hand, or delete the copy and import again"
        return _skipped(source, why, id_)
    head = copy.text[: len(copy.text) - len(copy.body)]
    markdown_files.write(workspace.file(name), markdown_files.with_keys(head + body, keys))
    return {"source": source, "id": id_, "action": "updated", "why": ""}


def _parts(text: str) -> tuple[str, str]:
    """The description and the steps."""
    try:
        document = markdown_files.parse(text)
    except markdown_files.Malformed:
        # Windsurf takes `description: Review: the docs`, which is not YAML.
        from memorix.knowledge.workspace import frontmatter

        if not (parts := frontmatter.split(text)):
            raise
        line = re.search(r"^description:(.*)", parts.block, re.M)
        return one_line(line[1]) if line else "", parts.body
    return one_line(document.string("description")), document.body


def _free_id(workspace: Workspace, source: str, taken: set[str]) -> str:
    stem = slug(Path(source).stem)
    choices = (stem, f"windsurf-{stem}", f"{stem}-{digest(source)[:6]}")
    for id_ in choices:
        is_free = id_ not in taken and not os.path.lexists(workspace.root / FOLDER / f"{id_}.md")
        if is_free and is_portable(id_):
            return id_
    return _free_id(workspace, choices[-1], taken)
