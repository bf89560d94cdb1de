"""A workflow as a file that another agent loads by itself. Only a file that is still ours is replaced."""

import os
import re
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from memorix.codegraph.files import ADAPTER_PREFIX
from memorix.core.agents import agent_named
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.workflows.model import Workflow, slug
from memorix.knowledge.workspace.workflows.prose import written_out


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
_LONGEST_DESCRIPTION = 1024
_SEAL = re.compile(r"\n<!-- memorix:adapter (\w+) .*-->\s*\Z")
# Claude Code runs !`command` and a ```! block as it loads a skill; Windsurf runs a turbo step unasked.
_RUNS_AT_LOAD = re.compile(r"(?<=!)(?=`)|(?<=```)(?=!)|(?<=~~~)(?=!)")
_TURBO = re.compile(r"(?i)//\s*turbo(?:-all)?\b[ \t]*\n?")


class Adapter(NamedTuple):
    agent: str
    path: str
    action: str  # create, update, unchanged or refuse
    text: str
    diff: str = ""
    why: str = ""  # it is refused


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
    adapter = Adapter(agent, form.path.format(name=name), "refuse", text)
    file = root / adapter.path
    if root == Path.home().resolve():
        return adapter._replace(why="the project is your home folder, where this is a global setting")
    if Path(os.path.realpath(file)) != file:
        return adapter._replace(why="a symbolic link leads there, perhaps to global settings")
    if form.longest and len(text) > form.longest:
        return adapter._replace(why=f"it is over {agent}'s {form.longest:,} characters. Split the workflow")
    try:
        old = markdown.read(file) if file.exists() else None
    except markdown.Malformed as error:
        return adapter._replace(why=f"something else is there. {error.problem} Move it away")
    if old is not None:
        seal = _SEAL.search(old)
        if not seal or seal[1] != digest(workflow.id, old[: seal.start()]):
            return adapter._replace(why="someone wrote or edited that file. Move it away to have it rendered")
    lines = ((old or "").splitlines(keepends=True), text.splitlines(keepends=True))
    action = "create" if old is None else "unchanged" if old == text else "update"
    return adapter._replace(action=action, diff="".join(unified_diff(*lines, adapter.path, adapter.path)))


def _agent(name: str) -> str:
    word = agent_named(one_line(name))
    return "claude-code" if word == "claude" else word


def _description(workflow: Workflow) -> str:
    uses = [*(f"{lens} tasks" for lens in workflow.lenses), *workflow.triggers]
    text = (
        (workflow.description or workflow.title).rstrip(".")
        + "."
        + f" Use for: {', '.join(uses)}." * bool(uses)
    )
    text = one_line(_defused(redact(text)).replace("<", "‹").replace(">", "›"), _LONGEST_DESCRIPTION)
    return markdown.quoted(text)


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
