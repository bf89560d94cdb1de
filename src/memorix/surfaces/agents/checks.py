"""Whether each connected agent works: its settings, a real handshake, and the approvals that it awaits.

A client's records of trust are read here, and never written.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from memorix import __version__
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import counted, decode, one_line
from memorix.health.checks import Check
from memorix.project import Project
from memorix.repo.root import git_dirs
from memorix.surfaces.agents import plans
from memorix.surfaces.agents.clients import Client
from memorix.surfaces.agents.document import Document
from memorix.surfaces.agents.parts import Hooks, PluginOff, Server
from memorix.surfaces.agents.plans import file_of, opened, parts_of
from memorix.surfaces.agents.target import NAME, SetupTarget

_PROBE_SECONDS = 60
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": NAME, "version": __version__},
}
_MESSAGES = (
    {"id": 1, "method": "initialize", "params": _HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)
_HOMES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_OFFLINE = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
CODEX_HOOKS = "In `codex`, run /hooks and trust Memorix's hooks. Until then Codex skips them."
# In seconds. Codex hashes a hook with its defaults filled in and its limits applied.
_CODEX_TIMEOUT = 600
_CODEX_LONGEST_END = 3


def connected(project: Project, environ: Mapping[str, str] = os.environ) -> list[str]:
    """The agents with an entry for Memorix, in the project's settings or the user's."""
    targets = (SetupTarget(project.root, environ), SetupTarget(None, environ))
    return list(dict.fromkeys(client.name for target in targets for client in plans.connected(target)))


def agent_checks(project: Project, environ: Mapping[str, str] = os.environ) -> list[Check]:
    """None has a `repair`: settings change only through setup, which shows the change first."""
    checks: list[Check] = []
    started = False  # whether any entry starts this installation
    for target in (SetupTarget(project.root, environ), SetupTarget(None, environ)):
        for client in plans.connected(target):
            name = client.name if target.root else f"{client.name} (global)"
            setup = f"Run `memorix setup --agent {client.name}{'' if target.root else ' --global'}`."
            try:
                check, is_ours = _server(name, client, target, setup)
                checks += [check, *_hooks(name, client, target, setup)]
            except MemorixError as error:
                checks.append(Check(f"{name} settings", False, str(error), "Correct the file."))
                continue
            if client.program(target) and (steps := awaited(client, target)):
                checks.append(
                    Check(f"{name} approval", False, f"{client.title} awaits your approval.", " ".join(steps))
                )
            started |= is_ours
    if started:
        checks.append(_handshake(SetupTarget(project.root, environ)))
    none = Check("agents", True, "No agent is connected. `memorix setup` connects those that you use.")
    return checks or [none]


def _server(name: str, client: Client, target: SetupTarget, setup: str) -> tuple[Check, bool]:
    """And whether the entry's program is this installation. A clone's settings could name any other."""
    (server,) = plans.parts_of(client, target, Server)
    with plans.opened(path := plans.file_of(server, target), target) as file:
        entry, words = file.table(server.keys(file)), server.words(file)
    name, where = f"{name} server", target.shown(path)
    program = tuple(words[: words.index("serve")]) if "serve" in words else ()
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return Check(name, False, f"The server is switched off in {where}.", "Switch it on there."), False
    if not _is_this_installation(program, target):
        line = one_line(shlex.join(words[:4]), 120) or "no command"
        message = f"{where} starts {line}, which is not this installation's server. It was not tried."
        return Check(name, False, message, setup), False
    if missing := [key for key in server.defaults if key not in entry]:
        return Check(name, False, f"The entry in {where} lacks {', '.join(missing)}.", setup), True
    return Check(name, True, f"{where} starts this installation."), True


def _is_this_installation(program: tuple[str, ...], target: SetupTarget) -> bool:
    ours = target.launcher.absolute
    if program in target.launcher.spellings(shared=False):
        return True
    found = shutil.which(program[0]) if program and Path(program[0]).is_absolute() else None
    return bool(found and len(program) == len(ours) == 1 and Path(found).samefile(ours[0]))


def _hooks(name: str, client: Client, target: SetupTarget, setup: str) -> Iterator[Check]:
    for hooks in plans.parts_of(client, target, Hooks):
        with plans.opened(path := plans.file_of(hooks, target), target) as file:
            before, count = file.text, len(hooks.handlers(file))
            switched_off = file.get(("disableAllHooks",)) is True
            doubled = file.get(PluginOff.keys) is True
            hooks.add(file, target.launcher)
        name, where = f"{name} hooks", target.shown(path)
        if switched_off:
            yield Check(name, False, f"{where} switches all hooks off.", "Remove disableAllHooks there.")
        elif doubled and count:
            yield Check(name, False, f"{where} has our hooks and our plugin, so each runs twice.", setup)
        elif file.text == before:
            yield Check(name, True, f"{where} has {counted(count, 'hook')}.")
        else:
            fault = "hooks that are out of date, or another installation's" if count else "none of our hooks"
            yield Check(name, False, f"{where} has {fault}.", setup)


def _handshake(target: SetupTarget) -> Check:
    """With none of the entry's options or variables, which could make even our program run another."""
    command = [*target.launcher.absolute, "serve"]
    try:
        tools = handshake(command, target)
    except MemorixError as error:
        return Check("handshake", False, str(error), "Install Memorix again, then run `memorix setup`.")
    return Check("handshake", True, f"`{shlex.join(command)}` answers, with {counted(len(tools), 'tool')}.")


def handshake(command: list[str], target: SetupTarget) -> list[str]:
    """The names of the tools that a server lists. The caller vouches for the command."""
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command,
                cwd=target.root or target.home,
                env=target.environ,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            raise MemorixError(f"{command[0]} does not start: {error.strerror}.") from error
        watchdog = threading.Timer(_PROBE_SECONDS, process.kill)
        watchdog.start()
        with suppress(OSError, ValueError, KeyError, TypeError), process:  # its stderr says why
            try:
                return _list_tools(process)
            finally:
                watchdog.cancel()
                process.kill()
        errors.seek(0)
        said = (
            decode(errors.read()).strip().rpartition("\n")[2] or f"no answer in MCP within {_PROBE_SECONDS} s"
        )
    raise MemorixError(f"The server did not complete a handshake: {one_line(redact(said), 200)}")


def _list_tools(process: subprocess.Popen[bytes]) -> list[str]:
    assert process.stdin and process.stdout
    answer = {}
    for message in _MESSAGES:
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()
        if "id" in message:
            answer = json.loads(process.stdout.readline())["result"]
    return [tool["name"] for tool in answer["tools"]]


def sees_server(client: Client, target: SetupTarget) -> bool:
    """Whether the client's `mcp get` was asked, and found the entry. Raises if it didn't find it.

    The client gets an empty home, so that it starts no server and the user's own stays untouched.
    """
    if client.name not in _HOMES or (program := client.program(target)) is None:
        return False
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        homes = dict.fromkeys(
            ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", _HOMES[client.name]), folder
        )
        empty = SetupTarget(None, {**target.environ, **homes, **_OFFLINE})
        (server,) = parts_of(client, empty, Server)
        settings = Document(file_of(server, empty), "")
        if target.root is None:
            server.add(settings, target.launcher)
        elif client.name == "codex":
            settings.put(("projects", str(target.root)), {"trust_level": "trusted"})
        if settings.text:
            file_of(server, empty).write_text(settings.text, "utf-8")
        try:
            done = subprocess.run(
                [program, "mcp", "get", NAME],
                cwd=target.root or folder,
                env=empty.environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PROBE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise MemorixError(f"`{client.name} mcp get {NAME}` did not finish: {error}") from error
    if done.returncode:
        said = one_line(redact(decode(done.stderr + done.stdout)), 400)
        raise MemorixError(f"{client.title} does not see the server: {said}")
    return True


def awaited(client: Client, target: SetupTarget) -> list[str]:
    """The steps that the client's records show to be still open."""
    steps = {"claude": _claude, "codex": _codex}.get(client.name)
    try:
        return list(steps(client, target)) if steps else []
    except MemorixError as error:
        return [str(error)]


def _claude(client: Client, target: SetupTarget) -> Iterator[str]:
    if target.root is None:
        return
    with opened(target.path("<claude-state>/.claude.json"), target) as state:
        if not any(state.get(("projects", name, "hasTrustDialogAccepted")) for name in _names(target.root)):
            yield "Start `claude` here and trust the folder. Until then it ignores the tools' permissions."
    with opened(target.path(".claude/settings.local.json"), target) as settings:
        if "memorix" in settings.items(("disabledMcpjsonServers",)):
            yield "The memorix server was declined once. Run `claude mcp reset-project-choices`."


def _codex(client: Client, target: SetupTarget) -> Iterator[str]:
    (hooks,) = parts_of(client, target, Hooks)
    with opened(file := file_of(hooks, target), target) as registered:
        hashes = dict(_codex_hashes(hooks, registered))
    with opened(settings := target.path("<codex>/config.toml"), target) as config:
        if target.root and not any(
            config.get(("projects", name, "trust_level")) == "trusted" for name in _names(target.root)
        ):
            yield "Start `codex` here and trust the project. Until then it ignores the .codex folder."
        states = {name: config.table(("hooks", "state", f"{file}:{name}")) for name in hashes}
        if any(state.get("trusted_hash") != hashes[name] for name, state in states.items()):
            yield CODEX_HOOKS
        elif any(state.get("enabled") is False for state in states.values()):
            yield "In `codex`, run /hooks and switch Memorix's hooks on."
        if config.get(("features", "hooks")) is False:
            yield f"Hooks are switched off. Remove `hooks = false` from {target.shown(settings)}."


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
