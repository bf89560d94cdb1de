"""What only the user can approve in a client. Its records of trust are read here, and never written."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.repo.root import git_dirs
from memorix.surfaces.agents.clients import Client
from memorix.surfaces.agents.document import Document
from memorix.surfaces.agents.parts import Hooks
from memorix.surfaces.agents.plans import opened, parts_of, place
from memorix.surfaces.agents.site import Site

CODEX_HOOKS = "In `codex`, run /hooks and trust Memorix's hooks. Until then Codex skips them."
# In seconds. Codex hashes a hook with its defaults filled in and its limits applied.
_CODEX_TIMEOUT = 600
_CODEX_LONGEST_END = 3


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
        hashes = dict(_codex_hashes(hooks, registered))
    with opened(settings := site.path("<codex>/config.toml"), site) as config:
        if site.root and not any(
            config.get(("projects", name, "trust_level")) == "trusted" for name in _names(site.root)
        ):
            yield "Start `codex` here and trust the project. Until then it ignores the .codex folder."
        states = {name: config.table(("hooks", "state", f"{file}:{name}")) for name in hashes}
        if any(state.get("trusted_hash") != hashes[name] for name, state in states.items()):
            yield CODEX_HOOKS
        elif any(state.get("enabled") is False for state in states.values()):
            yield "In `codex`, run /hooks and switch Memorix's hooks on."
        if config.get(("features", "hooks")) is False:
            yield f"Hooks are switched off. Remove `hooks = false` from {site.shown(settings)}."


def _codex_hashes(hooks: Hooks, file: Document) -> Iterator[tuple[str, str]]:
    """Codex's name for each of our hooks, and the hash by which it knows that it is the one approved."""
    for keys in hooks.handlers(file):
        event = re.sub("(?<=.)(?=[A-Z])", "_", str(keys[1])).lower()
        handler = {"async": False, "timeout": _CODEX_TIMEOUT, **file.table(keys)}
        if event == "session_end" and isinstance(handler["timeout"], int):
            handler["timeout"] = min(handler["timeout"], _CODEX_LONGEST_END)
        approved = {**file.table(keys[:3]), "event_name": event, "hooks": [handler]}
        text = json.dumps(approved, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        place = keys[4] if len(keys) > 4 else 0
        yield (
            f"{event}:{keys[2]}:{place}",
            f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}",
        )


def _names(root: Path) -> set[str]:
    """Under which a client may have recorded its trust. A worktree shares its main checkout's."""
    _, common = git_dirs(root)
    folders = [root, common.parent] if common.name == ".git" else [root]
    return {name for one in folders for name in (str(one), one.as_posix(), str(one).lower())}
