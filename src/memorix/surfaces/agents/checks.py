"""Doctor's checks of each connected agent: its settings, its hooks, its approvals and a real handshake."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.core.text import counted, one_line
from memorix.health.status import Check
from memorix.project import Project
from memorix.surfaces.agents import plans
from memorix.surfaces.agents.approvals import awaited
from memorix.surfaces.agents.clients import Client
from memorix.surfaces.agents.parts import Hooks, PluginOff, Server
from memorix.surfaces.agents.probes import handshake
from memorix.surfaces.agents.site import Site


def connected(project: Project, environ: Mapping[str, str] = os.environ) -> list[str]:
    """The agents with an entry for Memorix, in the project's settings or the user's."""
    sites = (Site(project.root, environ), Site(None, environ))
    return list(dict.fromkeys(client.name for site in sites for client in plans.connected(site)))


def agent_checks(project: Project, environ: Mapping[str, str] = os.environ) -> list[Check]:
    """None has a `repair`: settings change only through setup, which shows the change first."""
    checks: list[Check] = []
    started = False  # whether any entry starts this installation
    for site in (Site(project.root, environ), Site(None, environ)):
        for client in plans.connected(site):
            name = client.name if site.root else f"{client.name} (global)"
            setup = f"Run `memorix setup --agent {client.name}{'' if site.root else ' --global'}`."
            try:
                check, is_ours = _server(name, client, site, setup)
                checks += [check, *_hooks(name, client, site, setup)]
            except MemorixError as error:
                checks.append(Check(f"{name} settings", False, str(error), "Correct the file."))
                continue
            if client.program(site) and (steps := awaited(client, site)):
                checks.append(
                    Check(f"{name} approval", False, f"{client.title} awaits your approval.", " ".join(steps))
                )
            started |= is_ours
    if started:
        checks.append(_handshake(Site(project.root, environ)))
    none = Check("agents", True, "No agent is connected. `memorix setup` connects those that you use.")
    return checks or [none]


def _server(name: str, client: Client, site: Site, setup: str) -> tuple[Check, bool]:
    """And whether the entry's program is this installation. A clone's settings could name any other."""
    (server,) = plans.parts_of(client, site, Server)
    with plans.opened(path := plans.place(server, site), site) as file:
        entry, words = file.table(server.keys(file)), server.words(file)
    name, where = f"{name} server", site.shown(path)
    program = tuple(words[: words.index("serve")]) if "serve" in words else ()
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return Check(name, False, f"The server is switched off in {where}.", "Switch it on there."), False
    if not _is_this_installation(program, site):
        line = one_line(shlex.join(words[:4]), 120) or "no command"
        message = f"{where} starts {line}, which is not this installation's server. It was not tried."
        return Check(name, False, message, setup), False
    if missing := [key for key in server.defaults if key not in entry]:
        return Check(name, False, f"The entry in {where} lacks {', '.join(missing)}.", setup), True
    return Check(name, True, f"{where} starts this installation."), True


def _is_this_installation(program: tuple[str, ...], site: Site) -> bool:
    ours = site.launcher.absolute
    if program in site.launcher.spellings(shared=False):
        return True
    found = shutil.which(program[0]) if program and Path(program[0]).is_absolute() else None
    return bool(found and len(program) == len(ours) == 1 and Path(found).samefile(ours[0]))


def _hooks(name: str, client: Client, site: Site, setup: str) -> Iterator[Check]:
    for hooks in plans.parts_of(client, site, Hooks):
        with plans.opened(path := plans.place(hooks, site), site) as file:
            before, count = file.text, len(hooks.handlers(file))
            switched_off = file.get(("disableAllHooks",)) is True
            doubled = file.get(PluginOff.keys) is True
            hooks.add(file, site.launcher)
        name, where = f"{name} hooks", site.shown(path)
        if switched_off:
            yield Check(name, False, f"{where} switches all hooks off.", "Remove disableAllHooks there.")
        elif doubled and count:
            yield Check(name, False, f"{where} has our hooks and our plugin, so each runs twice.", setup)
        elif file.text == before:
            yield Check(name, True, f"{where} has {counted(count, 'hook')}.")
        else:
            fault = "hooks that are out of date, or another installation's" if count else "none of our hooks"
            yield Check(name, False, f"{where} has {fault}.", setup)


def _handshake(site: Site) -> Check:
    """With none of the entry's options or variables, which could make even our program run another."""
    command = [*site.launcher.absolute, "serve"]
    try:
        tools = handshake(command, site)
    except MemorixError as error:
        return Check("handshake", False, str(error), "Install Memorix again, then run `memorix setup`.")
    return Check("handshake", True, f"`{shlex.join(command)}` answers, with {counted(len(tools), 'tool')}.")
