"""Carries out a plan, with what goes with it: the first reading of the project, the trials and the advice."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from memorix.capture.ingest.ingesting import follow
from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.text import counted
from memorix.jobs.control import list_jobs
from memorix.project import Project
from memorix.repo.root import find_root
from memorix.surfaces.agents import advice, plans, probes
from memorix.surfaces.agents.changes import Change, apply
from memorix.surfaces.agents.clients import CLIENTS, Client, named
from memorix.surfaces.agents.receipts import Receipts
from memorix.surfaces.agents.site import Site


@dataclass
class Outcome:
    notes: list[str]
    steps: list[str] = field(default_factory=list)  # that only the user can take
    failure: str | None = None


def to_connect(names: tuple[str, ...], site: Site) -> list[Client]:
    found = named(names) or [client for client in CLIENTS.values() if client.in_use(site)]
    if not found:
        raise MemorixError(f"Found no coding agent here. Name yours with --agent: {', '.join(CLIENTS)}.")
    return found


def connect(clients: list[Client], changes: list[Change], site: Site, folder: Path, verify: bool) -> Outcome:
    receipts = Receipts(site.data_dir)
    apply(changes, receipts)
    titles = ", ".join(client.title for client in clients)
    done = f"Connected: {titles}. Restart any that is running."
    outcome = Outcome([done if changes else f"Nothing to change. Already connected: {titles}."])
    if any(change.old for change in changes):
        outcome.notes.append(f"The files as they were are in {receipts.folder}.")
    if verify:
        _verify(clients, site, outcome)
    if root := site.root or _repository(folder):
        try:
            outcome.notes.append(_start_reading(root, site))
        except MemorixError as error:
            outcome.failure = f"The agents are connected, but the project is not being read. {error}"
    outcome.notes += [*advice.notes_on_lasting(site), *advice.notes_on_sharing(clients, site)]
    outcome.steps = [
        f"{one.title}: {step}" for one in clients for step in advice.steps_for(one, site, changes)
    ]
    return outcome


def disconnect(clients: list[Client], changes: list[Change], site: Site) -> Outcome:
    apply(changes, Receipts(site.data_dir))
    done = f"Undid the setup in {counted(len(changes), 'file')}. What Memorix knows stays in {site.data_dir}."
    notes = [done if changes else "There is no setup to undo here."]
    left, everywhere = plans.connected(site), plans.connected(Site(None, site.environ)) if site.root else []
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
    if site.root and changes and not left and not everywhere:
        with Project(site.root, environ=site.environ) as project:
            # Worktrees and clones share the ledger, and with it this switch.
            others = {Path(job["worktree"]) for job in list_jobs(project)["jobs"]}
            if not any(plans.connected(Site(root, site.environ)) for root in others if root.is_dir()):
                follow(project, on=False)
    return Outcome(notes)


def _verify(clients: list[Client], site: Site, outcome: Outcome) -> None:
    with ThreadPoolExecutor() as pool:
        views = [(client, pool.submit(probes.sees_server, client, site)) for client in clients]
        try:
            tools = probes.handshake([*site.launcher.absolute, "serve"], site)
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


def _start_reading(root: Path, site: Site) -> str:
    with Project(root, environ=site.environ) as project:
        project.signal("unscanned")
        follow(project)
        if not project.settings.enabled:
            off = f"Memorix stays silent here until you remove `enabled = false` from {CONFIG_NAME}."
            return " ".join(project.settings.faults) or off
        if not project.settings.worker:
            return "MEMORIX_WORKER is off, so `memorix knowledge jobs run` must read the project."
    return "The code, history and documents are being read in the background: see `memorix status`."
