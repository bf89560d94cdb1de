"""Carries out a plan, then tries the server, starts reading the project and says what is left to do."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from memorix.capture.ingest.ingesting import follow
from memorix.compat.leftovers import removal_steps
from memorix.core.config import CONFIG_NAME, load_settings
from memorix.core.errors import MemorixError
from memorix.core.text import counted
from memorix.jobs.control import list_jobs
from memorix.knowledge.passages.keeping import choice_in, choose, may_quote
from memorix.project import Project
from memorix.repo.git import GitError, git
from memorix.repo.root import find_root
from memorix.surfaces.agents import plans
from memorix.surfaces.agents.changes import Change, Receipts, apply
from memorix.surfaces.agents.checks import CODEX_HOOKS, awaited, handshake, sees_server
from memorix.surfaces.agents.clients import CLIENTS, Client, named
from memorix.surfaces.agents.parts import Hooks, Plugin, Server
from memorix.surfaces.agents.plans import file_of, opened, parts_of
from memorix.surfaces.agents.target import NAME, SetupTarget
from memorix.surfaces.folders import was_used

_CACHES = re.compile(r"(?i)[/\\](?:archive-v\d+|pipx[/\\]\.?cache|(?:\.cache|caches)[/\\]pipx)[/\\]")


@dataclass
class Outcome:
    notes: list[str]
    steps: list[str] = field(default_factory=list)  # that only the user can take
    failure: str | None = None


def to_connect(names: tuple[str, ...], target: SetupTarget) -> list[Client]:
    found = named(names) or [client for client in CLIENTS.values() if client.in_use(target)]
    if not found:
        raise MemorixError(f"Found no coding agent here. Name yours with --agent: {', '.join(CLIENTS)}.")
    return found


def would_keep(target: SetupTarget, asked: bool | None) -> bool:
    """Whether conversations are kept after this setup. It writes nothing where Memorix has not been used."""
    if not load_settings(target.root, target.environ).keeps_conversations:
        return False
    if asked is not None:
        return asked
    if target.root and was_used(target.root):
        with Project(target.root, environ=target.environ) as project:
            return may_quote(project)
    return choice_in(target.data_dir) is not False


def note_choice(target: SetupTarget, asked: bool | None) -> None:
    """An earlier refusal stands until it is taken back."""
    if asked is None and not would_keep(target, None):
        return
    if not target.root:
        choose(target.data_dir, asked is not False)
        return
    with Project(target.root, environ=target.environ) as project:
        choose(project.home, asked is not False)


def connect(
    clients: list[Client], changes: list[Change], target: SetupTarget, folder: Path, verify: bool
) -> Outcome:
    receipts = Receipts(target.data_dir)
    apply(changes, receipts)
    titles = ", ".join(client.title for client in clients)
    done = f"Connected: {titles}. Restart any that is running."
    outcome = Outcome([done if changes else f"Nothing to change. Already connected: {titles}."])
    if any(change.old for change in changes):
        outcome.notes.append(f"The files as they were are in {receipts.folder}.")
    if verify:
        _verify(clients, target, outcome)
    if root := target.root or _repository(folder):
        try:
            outcome.notes.append(_start_reading(root, target))
        except MemorixError as error:
            outcome.failure = f"The agents are connected, but the project is not being read. {error}"
    outcome.notes += [*notes_on_lasting(target), *notes_on_sharing(clients, target)]
    outcome.steps = [f"{one.title}: {step}" for one in clients for step in steps_for(one, target, changes)]
    return outcome


def disconnect(clients: list[Client], changes: list[Change], target: SetupTarget) -> Outcome:
    apply(changes, Receipts(target.data_dir))
    done = f"Undid the setup in {counted(len(changes), 'file')}."
    kept = f"What Memorix knows stays in {target.data_dir}."
    notes = [f"{done} {kept}" if changes else "There is no setup to undo here."]
    left = plans.connected(target)
    everywhere = plans.connected(SetupTarget(None, target.environ)) if target.root else []
    for client in clients:
        if client in left:
            notes.append(
                f"{client.title} still has an entry, from before setup or shared with another agent."
                " `memorix uninstall` removes that too."
            )
        if client in everywhere:
            notes.append(
                f"{client.title} is still connected by your own settings: add --global to undo those."
            )
    if not (target.root or left) and choice_in(target.data_dir):
        choose(target.data_dir, None)
    if target.root and changes and not left and not everywhere:
        with Project(target.root, environ=target.environ) as project:
            # Worktrees and clones share the ledger, and with it this switch.
            others = {Path(job["worktree"]) for job in list_jobs(project)["jobs"]}
            trees = (SetupTarget(root, target.environ) for root in others if root.is_dir())
            if not any(map(plans.connected, trees)):
                follow(project, on=False)
    return Outcome(notes)


def _verify(clients: list[Client], target: SetupTarget, outcome: Outcome) -> None:
    with ThreadPoolExecutor() as pool:
        views = [(client, pool.submit(sees_server, client, target)) for client in clients]
        try:
            tools = handshake([*target.launcher.absolute, "serve"], target)
            outcome.notes.append(f"The server answers, with {counted(len(tools), 'tool')}.")
        except MemorixError as error:
            outcome.failure = f"{error} Install Memorix again, then run setup again."
    for client, view in views:
        try:
            outcome.notes += [f"{client.title} finds its entry."] if view.result() else []
        except MemorixError as error:
            outcome.notes.append(f"Warning: {error}")


def _repository(folder: Path) -> Path | None:
    """A global setup may be run anywhere, and reads no folder just for being there."""
    try:
        root = find_root(folder)
    except MemorixError:
        return None
    return root if (root / ".git").exists() else None


def _start_reading(root: Path, target: SetupTarget) -> str:
    with Project(root, environ=target.environ) as project:
        project.signal("index_behind")
        follow(project)
        if not project.settings.enabled:
            off = f"Memorix stays silent here until you remove `enabled = false` from {CONFIG_NAME}."
            return " ".join(project.settings.faults) or off
        if not project.settings.worker:
            return "MEMORIX_WORKER is off, so `memorix knowledge jobs run` must read the project."
    return "The code, history and documents are being read in the background: see `memorix status`."


def steps_for(client: Client, target: SetupTarget, changes: list[Change]) -> list[str]:
    """What only the user can do."""
    steps = awaited(client, target)
    changed = {change.shown for change in changes}
    hook_files = {target.shown(file_of(hooks, target)) for hooks in parts_of(client, target, Hooks)}
    if client.name == "codex" and not target.main and hook_files & changed and CODEX_HOOKS not in steps:
        steps.append(CODEX_HOOKS)  # a changed hook has lost its approval
    if client.name == "claude" and any(one.shown == ".mcp.json" and one.old is None for one in changes):
        hidden = "Copilot reads the new .mcp.json instead of .github/mcp.json. Move your servers over."
        steps += [hidden] * target.path(".github/mcp.json").exists()
    if client.approval and target.root:
        steps.append(client.approval)
    return [*steps, *removal_steps(client, target)]


def notes_on_lasting(target: SetupTarget) -> Iterator[str]:
    """`uvx` and `pipx run` install into a cache, and the agents would lose the server with it."""
    if _CACHES.search(program := target.launcher.absolute[0]):
        yield (
            f"Warning: {program} is in a cache, and agents will lose Memorix when that is cleaned. What it"
            " knows is safe. Install it for good (with `uv tool install` or `pipx install`)"
            " and run setup again."
        )


def notes_on_sharing(clients: list[Client], target: SetupTarget) -> Iterator[str]:
    """Names the project's files that hold a path of this machine and could be committed."""
    if target.root is None:
        return
    local: dict[str, bool] = {}
    for part in (part for client in clients for part in client.parts(target)):
        if not isinstance(part, Server | Hooks | Plugin):
            continue
        with opened(path := file_of(part, target), target) as file:
            if isinstance(part, Server):
                portable = part.words(file)[:1] == [NAME]
            elif isinstance(part, Hooks):
                portable = part.has(part.lines((NAME,), target.launcher), file)
            else:
                portable = file.text == part.text((NAME,))
        if not portable:
            local[target.shown(path)] = part.shared
    if not local:
        return
    try:
        listed = git(target.root, "ls-files", "--cached", "--others", "--exclude-standard", "--", *local)
    except GitError:
        return
    exposed = [name for name in local if name in listed.decode(errors="replace").splitlines()]
    if exposed:
        yield f"Keep these out of commits, as they hold a path of this machine: {', '.join(exposed)}."
    if any(local[name] for name in exposed):
        yield (
            "For settings that a team can commit, put `memorix` on PATH for good (with `uv tool install` or"
            " `pipx install`) and run setup again."
        )
