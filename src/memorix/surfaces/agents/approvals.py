"""What only the user can approve in a client. Its records of trust are read here, and never written."""

import re
from collections.abc import Iterator
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.repo.root import git_dirs
from memorix.surfaces.agents.clients import Client
from memorix.surfaces.agents.parts import Hooks
from memorix.surfaces.agents.plans import opened, parts_of, place
from memorix.surfaces.agents.site import Site

CODEX_HOOKS = "In `codex`, run /hooks and trust Memorix's hooks. Until then Codex skips them."


def awaited(client: Client, site: Site) -> list[str]:
    """The steps that the client's records show to be still open."""
    steps = {"claude": _claude, "codex": _codex}.get(client.name)
    try:
        return list(steps(client, site)) if steps else []
    except MemorixError as error:
        return [str(error)]


def _claude(client: Client, site: Site) -> Iterator[str]:
    if site.root is None:
        return
    with opened(site.path("<claude-state>/.claude.json"), site) as state:
        if not any(state.get(("projects", name, "hasTrustDialogAccepted")) for name in _names(site.root)):
            yield "Start `claude` here and trust the folder. Until then it ignores the tools' permissions."
    with opened(site.path(".claude/settings.local.json"), site) as settings:
        if "memorix" in settings.items(("disabledMcpjsonServers",)):
            yield "The memorix server was declined once. Run `claude mcp reset-project-choices`."


def _codex(client: Client, site: Site) -> Iterator[str]:
    (hooks,) = parts_of(client, site, Hooks)
    with opened(file := place(hooks, site), site) as registered:
        handlers = hooks.handlers(registered)
    with opened(settings := site.path("<codex>/config.toml"), site) as config:
        if site.root and not any(
            config.get(("projects", name, "trust_level")) == "trusted" for name in _names(site.root)
        ):
            yield "Start `codex` here and trust the project. Until then it ignores the .codex folder."
        events = [(re.sub("(?<=.)(?=[A-Z])", "_", str(keys[1])).lower(), keys[2]) for keys in handlers]
        if not all(
            config.get(("hooks", "state", f"{file}:{event}:{at}:0", "trusted_hash")) for event, at in events
        ):
            yield CODEX_HOOKS
        if config.get(("features", "hooks")) is False:
            yield f"Hooks are switched off. Remove `hooks = false` from {site.shown(settings)}."


def _names(root: Path) -> set[str]:
    """Under which a client may have recorded its trust. A worktree shares its main checkout's."""
    _, common = git_dirs(root)
    folders = [root, common.parent] if common.name == ".git" else [root]
    return {name for one in folders for name in (str(one), one.as_posix(), str(one).lower())}
