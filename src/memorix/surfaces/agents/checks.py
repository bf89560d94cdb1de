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
from memorix.repo.git import GitError, git
from memorix.surfaces.agents import plans
from memorix.surfaces.agents.clients import CLIENTS, Client
from memorix.surfaces.agents.document import Document
from memorix.surfaces.agents.parts import Hooks, Plugin, PluginOff, Server
from memorix.surfaces.agents.plans import file_of, has_entry, in_force, opened, parts_of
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
    return list(dict.fromkeys(client.name for target in targets for client in _connected(target)))


def _connected(target: SetupTarget) -> list[Client]:
    """A worktree inside its main checkout may be served by the entry there."""
    own, above = plans.connected(target), plans.connected(target.main) if target.main else []
    served = [one for one in above if in_force(parts_of(one, target, Server)[0], target) is not target]
    return [*own, *(client for client in served if client not in own)]


def agent_checks(project: Project, environ: Mapping[str, str] = os.environ) -> list[tuple[str, Check]]:
    """None has a `repair`: settings change only through setup, which shows the change first."""
    here = SetupTarget(project.root, environ)
    checks = [*_for_teammates(here), *_left_in_main(here, connected(project, environ))]
    started = False  # whether any entry starts this installation
    for target in (here, SetupTarget(None, environ)):
        for client in _connected(target):
            name = client.name if target.root else f"{client.name} (global)"
            try:
                for server in parts_of(client, target, Server):
                    check, is_ours = _server(client, server, target)
                    checks.append((f"{name} server", check))
                    started |= is_ours
                checks += ((f"{name} hooks", check) for check in _hooks(client, target))
            except MemorixError as error:
                checks.append((f"{name} settings", Check(str(error), "Correct the file.")))
                continue
            if client.program(target) and (steps := awaited(client, target)):
                checks.append(
                    (f"{name} approval", Check(f"{client.title} awaits your approval.", " ".join(steps)))
                )
    if started:
        checks.append(("handshake", _handshake(here)))
    none = Check("No agent is connected. `memorix setup` connects those that you use.")
    return checks or [("agents", none)]


def _setup(client: Client, source: SetupTarget, target: SetupTarget) -> str:
    """The fix for a file of `source`."""
    where = "" if source is target else f" in the main checkout, {one_line(str(source.root))}"
    return f"Run `memorix setup --agent {client.name}{'' if source.root else ' --global'}`{where}."


def _left_in_main(target: SetupTarget, served: list[str]) -> Iterator[tuple[str, Check]]:
    for client in plans.connected(target.main) if target.main else ():
        if client.name not in served:
            message = f"{client.title} is connected in the main checkout, but not in this worktree."
            fix = f"{_setup(client, target, target)} Committed settings, or --global, serve every worktree."
            yield (f"{client.name} server", Check(message, fix))


def _for_teammates(target: SetupTarget) -> Iterator[tuple[str, Check]]:
    """Committed hooks that only one system's shell can read. Some clients stop at a hook that fails."""
    for client in CLIENTS.values():
        for hooks in parts_of(client, target, Hooks):
            path = file_of(hooks, target)
            # A file that can't be parsed has a check of its own.
            with suppress(MemorixError, GitError), opened(path, target) as file:
                failing = (_fails_on(file.table(keys)) for keys in hooks.handlers(file))
                system = next(filter(None, failing), "")
                if system and git(path.parent, "ls-files", "--", path.name):
                    message = (
                        f"{target.shown(path)} is committed, and its hooks fail on {system}."
                        " That can stop a teammate's agent there."
                    )
                    fix = f"{_setup(client, target, target)} Then commit the file."
                    fix = fix if hooks.shared else "It is a personal file: take it out of git."
                    yield (f"{client.name} for teammates", Check(message, fix))


def _fails_on(handler: Mapping[str, object]) -> str:
    def line(*keys: str) -> str:
        return str(next(filter(None, map(handler.get, keys)), ""))

    if re.match(r"(?i)(?:powershell|pwsh|cmd)(?:\.exe)? ", line("bash", "command")):
        return "Linux and macOS"
    on_windows = line("commandWindows", "powershell", "command")
    return "Windows" if "/dev/null" in on_windows and "try {" not in on_windows else ""


def _server(client: Client, server: Server, target: SetupTarget) -> tuple[Check, bool]:
    """And whether the entry's program is this installation. A clone's settings could name any other."""
    source = in_force(server, target)
    with opened(path := file_of(server, source), target) as file:
        entry, words = file.table(server.keys(file)), server.words(file)
    where, setup = target.shown(path), _setup(client, source, target)
    program = tuple(words[: words.index("serve")]) if "serve" in words else ()
    if not entry:
        return Check(f"{where} has no entry for Memorix.", setup), False
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return Check(f"The server is switched off in {where}.", "Switch it on there."), False
    if not _is_this_installation(program, target):
        line = one_line(shlex.join(words[:4]), 120) or "no command"
        message = f"{where} starts {line}, which is not this installation's server. It was not tried."
        return Check(message, setup), False
    if missing := [key for key in server.defaults if key not in entry]:
        return Check(f"The entry in {where} lacks {', '.join(missing)}.", setup), True
    return Check(f"{where} starts this installation."), True


def _is_this_installation(program: tuple[str, ...], target: SetupTarget) -> bool:
    ours = target.launcher.absolute
    if program in target.launcher.spellings(shared=False):
        return True
    found = shutil.which(program[0]) if program and Path(program[0]).is_absolute() else None
    return bool(found and len(program) == len(ours) == 1 and Path(found).samefile(ours[0]))


def _hooks(client: Client, target: SetupTarget) -> Iterator[Check]:
    for plugin in parts_of(client, target, Plugin):
        with opened(path := file_of(plugin, target), target) as file:
            before = file.text
            plugin.add(file, target.launcher)
        state = "is up to date" if file.text == before else "is out of date" if before else "is missing"
        fix = None if file.text == before else _setup(client, target, target)
        yield Check(f"{target.shown(path)} {state}.", fix)
    for hooks in parts_of(client, target, Hooks):
        source = in_force(hooks, target)
        with opened(path := file_of(hooks, source), target) as file:
            before, count = file.text, len(hooks.handlers(file))
            switched_off = file.get(("disableAllHooks",)) is True
            doubled = file.get(PluginOff.keys) is True
            hooks.add(file, target.launcher)
        where, setup = target.shown(path), _setup(client, source, target)
        if switched_off:
            yield Check(f"{where} switches all hooks off.", "Remove disableAllHooks there.")
        elif doubled and count:
            yield Check(f"{where} has our hooks and our plugin, so each runs twice.", setup)
        elif file.text == before:
            yield Check(f"{where} has {counted(count, 'hook')}.")
        else:
            fault = "hooks that are out of date, or another installation's" if count else "none of our hooks"
            yield Check(f"{where} has {fault}.", setup)


def _handshake(target: SetupTarget) -> Check:
    """With none of the entry's options or variables, which could make even our program run another."""
    command = [*target.launcher.absolute, "serve"]
    try:
        tools = handshake(command, target)
    except MemorixError as error:
        return Check(str(error), "Install Memorix again, then run `memorix setup`.")
    return Check(f"`{shlex.join(command)}` answers, with {counted(len(tools), 'tool')}.")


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
        last = decode(errors.read()).strip().rpartition("\n")[2]
    said = last or f"no answer in MCP within {_PROBE_SECONDS} s"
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
        if not any(state.get(("projects", name, "hasTrustDialogAccepted")) for name in _names(target)):
            yield "Start `claude` here and trust the folder. Until then it ignores the tools' permissions."
    with opened(target.path(".claude/settings.local.json"), target) as settings:
        if "memorix" in settings.items(("disabledMcpjsonServers",)):
            yield "The memorix server was declined once. Run `claude mcp reset-project-choices`."


def _codex(client: Client, target: SetupTarget) -> Iterator[str]:
    (hooks,) = parts_of(client, target, Hooks)
    if (source := in_force(hooks, target)) is not target and not has_entry(hooks, source):
        yield f"It takes a worktree's hooks from the main checkout. {_setup(client, source, target)}"
    with opened(file := file_of(hooks, source), target) as registered:
        hashes = dict(_codex_hashes(hooks, registered))
    with opened(settings := target.path("<codex>/config.toml"), target) as config:
        if target.root and not any(
            config.get(("projects", name, "trust_level")) == "trusted" for name in _names(target)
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
        if (on_windows := handler.pop("commandWindows", None)) and os.name == "nt":
            handler["command"] = on_windows
        if event == "session_end" and isinstance(handler["timeout"], int):
            handler["timeout"] = min(handler["timeout"], _CODEX_LONGEST_END)
        approved = {**file.table(keys[:3]), "event_name": event, "hooks": [handler]}
        text = json.dumps(approved, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        place = keys[4] if len(keys) > 4 else 0
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        yield f"{event}:{keys[2]}:{place}", f"sha256:{digest}"


def _names(target: SetupTarget) -> set[str]:
    """Under which a client may have recorded its trust. A worktree shares its main checkout's."""
    folders = [one.root for one in (target, target.main) if one and one.root]
    return {name for one in folders for name in (str(one), one.as_posix(), str(one).lower())}
