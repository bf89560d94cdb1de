"""What the user should know, or must do, after setup."""

import re
from collections.abc import Iterator

from memorix.repo.git import GitError, git
from memorix.surfaces.agents.approvals import CODEX_HOOKS, awaited
from memorix.surfaces.agents.changes import Change
from memorix.surfaces.agents.clients import Client
from memorix.surfaces.agents.launcher import NAME
from memorix.surfaces.agents.parts import Hooks, Server
from memorix.surfaces.agents.plans import opened, parts_of, place
from memorix.surfaces.agents.site import Site

_CACHES = re.compile(r"(?i)[/\\](?:archive-v\d+|pipx[/\\]\.?cache|(?:\.cache|caches)[/\\]pipx)[/\\]")


def steps_for(client: Client, site: Site, changes: list[Change]) -> list[str]:
    """What only the user can do."""
    steps = awaited(client, site)
    changed = {change.shown for change in changes}
    hook_files = {site.shown(place(hooks, site)) for hooks in parts_of(client, site, Hooks)}
    if client.name == "codex" and hook_files & changed and CODEX_HOOKS not in steps:
        steps.append(CODEX_HOOKS)  # a changed hook has lost its approval
    if client.approval and site.root:
        steps.append(client.approval)
    if client.old_plugin and site.path(client.old_plugin[0]).exists():
        steps.append(
            f"The TypeScript Memorix's plugin would run beside this. Remove it: {client.old_plugin[1]}."
        )
    return steps


def notes_on_lasting(site: Site) -> Iterator[str]:
    """`uvx` and `pipx run` install into a cache, and the agents would lose the server with it."""
    if _CACHES.search(program := site.launcher.absolute[0]):
        yield (
            f"Warning: {program} is in a cache, and agents will lose Memorix when that is cleaned. What it"
            " knows is safe. Install it for good (with `uv tool install` or `pipx install`)"
            " and run setup again."
        )


def notes_on_sharing(clients: list[Client], site: Site) -> Iterator[str]:
    """Names the project's files that hold a path of this machine and could be committed."""
    if site.root is None:
        return
    local: dict[str, bool] = {}
    for part in (part for client in clients for part in client.project if isinstance(part, Server | Hooks)):
        with opened(path := place(part, site), site) as file:
            if isinstance(part, Server):
                portable = part.words(file)[:1] == [NAME]
            else:
                portable = site.launcher.hook_command((NAME,), part.agent, part.shell) in part.commands(file)
        if not portable:
            local[site.shown(path)] = part.shared
    try:
        listed = git(site.root, "ls-files", "--cached", "--others", "--exclude-standard", "--", *local)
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
