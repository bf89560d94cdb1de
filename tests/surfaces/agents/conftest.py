"""Throw-away homes, and the real clients with a scripted model on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import venv
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import tomlkit
from click.testing import CliRunner

CHECKOUT = Path(__file__).parents[3]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
CODEX_CONFIG = """
model = "gpt-6.3-astra"  # a real name: an invented one would not get the deferred tools that users get
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
plugins = false
remote_plugin = false
apps = false
daemon_auto_start = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
HOOK_FILES = (
    *(".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json"),
    *(".gemini/settings.json", ".github/hooks/memorix.json"),
)
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},  # or it first asks a model which model to ask
}
SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
    "GEMINI_CLI_NO_RELAUNCH",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
    "OPENCODE_DISABLE_MODELS_FETCH",
)


def claude_events(step, number):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if step:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": step[2] if step and len(step) > 2 else 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "m", "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if step else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def codex_events(step, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if step and len(step) > 2:  # a tool that scripts don't have, with its namespace
        item = {"type": "function_call", "call_id": f"call_{number}", "namespace": step[2], "name": step[0]}
        item["arguments"] = json.dumps(step[1])
    elif step:  # current models call every other tool from a script
        script = f"text(await tools.{step[0]}({json.dumps(step[1])}))"
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": "exec", "input": script}
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def gemini_events(step, number):
    part = {"functionCall": {"name": step[0], "args": step[1]}} if step else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Model(BaseHTTPRequestHandler):
    """Makes each call of the server's `steps` in turn. For None, and after the last, it says that it is done.

    Copilot and OpenCode are given Claude's protocol, where a step may end with the tokens that are used.
    """

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocols = {"messages": claude_events, "responses": codex_events}
        protocols["gemini-2.5-pro:streamGenerateContent"] = gemini_events
        if (events := protocols.get(self.path.split("?")[0].rpartition("/")[2])) is None:
            self.send_error(404)
            return
        step = None
        if body.get("tools") or events is codex_events:  # not a side request, as for a title
            step = self.server.next_step(json.dumps(body, ensure_ascii=False))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(step, len(self.server.requests)):
            named = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{named}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    aside = None

    def next_step(self, request):
        """Those of a subagent that runs beside its parent, which are known by `aside`, take no step."""
        self.requests.append(request)
        if self.aside and self.aside(request):
            return None
        return self.steps.pop(0) if self.steps else None


class Programs(dict):
    """A test needs only the clients that it runs."""

    def __init__(self, need_tool, **known):
        super().__init__(known)
        self.need_tool = need_tool

    def __missing__(self, name):
        return self.need_tool(name)


class Agents:
    """One user's machine: a home, the installed `memorix`, and the clients."""

    def __init__(self, home, model, programs, data_dir):
        self.home, self.model, self.programs = home, model, programs
        url = f"http://127.0.0.1:{model.server_port}"
        (home / ".codex").mkdir(parents=True)
        (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=url))
        (home / ".gemini").mkdir()
        (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
        opencode = {"model": "anthropic/claude-sonnet-4-5", "enabled_providers": ["anthropic"]}
        opencode |= {"provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}, "share": "disabled"}
        kept = (
            "PATH",
            "PATHEXT",
            "SYSTEMROOT",
            "COMSPEC",
            "TEMP",
            "GIT_CONFIG_GLOBAL",
            "GIT_CONFIG_NOSYSTEM",
        )
        self.env = {
            **{name: os.environ[name] for name in kept if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
            **dict.fromkeys(SWITCHES, "1"),
            "CODEX_HOME": str(home / ".codex"),
            "LANG": "C.UTF-8",
            "MEMORIX_DATA_DIR": str(data_dir),
            "MEMORIX_WORKER": "off",
            # A busy machine may need longer than users wait.
            "MEMORIX_HOOK_SECONDS": "60",
            "MCP_CONNECT_TIMEOUT_MS": "60000",
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            "SCRIPTED_KEY": "none",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "none",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",  # which also trusts the folder
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": "none",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "npm_config_registry": url,
            "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
        }

    def run(self, folder, program, *args, check=True):
        done = subprocess.run(
            [self.programs[program], *args],
            cwd=folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def setup(self, folder, *options, clients="claude,codex"):
        """What setup said. The hooks then get longer than users wait, since the machine may be busy."""
        assert all(self.programs[name] for name in clients.split(","))
        said = self.run(folder, "memorix", "setup", "--agent", clients, *options)
        for name in HOOK_FILES:
            if (file := folder / name).exists():
                file.write_bytes(re.sub(rb'("timeout(?:Sec)?": )10', rb"\g<1>90", file.read_bytes()))
        return said

    def trust_folder(self, folder):
        """What a user's "yes" to each client's question about the folder saves."""
        state = self.home / ".claude.json"
        known = json.loads(state.read_bytes()) if state.exists() else {}
        state.write_text(
            json.dumps(known | {"projects": {folder.as_posix(): {"hasTrustDialogAccepted": True}}})
        )
        self._tell_codex({"projects": {str(folder): {"trust_level": "trusted"}}})

    def trust_hooks(self, folder):
        """What Codex's /hooks saves: the hash of each hook that it found."""
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
        ]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen(
            [self.programs["codex"], "app-server"], cwd=folder, env=self.env, **pipes
        ) as codex:
            codex.stdin.write("".join(json.dumps(message) + "\n" for message in messages).encode())
            codex.stdin.flush()
            answer = next(line for line in map(json.loads, codex.stdout) if line.get("id") == 2)
        (found,) = answer["result"]["data"]
        assert not found["warnings"] + found["errors"]
        hashes = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in found["hooks"]}
        self._tell_codex({"hooks": {"state": hashes}})

    def _tell_codex(self, tables):
        with (self.home / ".codex/config.toml").open("a", encoding="utf-8") as config:
            config.write("\n" + tomlkit.dumps(tables))

    def converse(self, agent, folder, prompt, *steps, options=()):
        """The requests that the client sent to its model, which answered with these (tool, input) calls."""
        self.model.steps, self.model.requests = list(steps), []
        if agent == "claude":
            self.run(folder, agent, "-p", prompt, "--output-format", "json", *options)
        elif agent == "gemini":
            self.run(folder, agent, "--approval-mode", "yolo", *options, "-p", prompt)
        elif agent == "copilot":
            self.run(folder, agent, "--allow-all-paths", *options, "-p", prompt)
        elif agent == "opencode":
            self._spare_opencode_its_download(self.home / ".config/opencode", folder / ".opencode")
            self.run(folder, agent, "run", *options, prompt)
        else:
            patient = ("--config", "mcp_optional_startup_grace_ms=60000")
            self.run(folder, agent, "exec", "--strict-config", *patient, *options, prompt)
        assert not self.model.steps
        return self.model.requests

    def _spare_opencode_its_download(self, *folders):
        """It installs a package for plugins in each folder of settings, unless a lock file has it."""
        for folder in folders:
            (folder / "node_modules").mkdir(parents=True, exist_ok=True)
            locked = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
            (folder / "package-lock.json").write_text(json.dumps(locked))


@pytest.fixture(scope="session")
def installed_wheel(tmp_path_factory):
    """The `memorix` command of a new environment that has the wheel, and borrows our dependencies."""
    folder = tmp_path_factory.mktemp("wheel")
    environment = folder / "A B" / "用户 (x)"
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    venv.create(environment, symlinks=os.name != "nt")
    python = environment / SCRIPTS / "python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps"]
    subprocess.run([*install, *folder.glob("*.whl")], check=True, capture_output=True)
    # A path in a .pth file is searched last, and its .pth files, which lead to the checkout, are not read.
    (packages,) = environment.glob("[Ll]ib/**/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(tomlkit.__file__).parents[1]))
    where = [python, "-c", "import memorix, sys; sys.exit(not memorix.__file__.startswith(sys.prefix))"]
    subprocess.run(where, cwd=folder, check=True)
    return environment / SCRIPTS / "memorix"


@pytest.fixture
def agents(request, need_tool, tmp_path, data_dir):
    programs = Programs(need_tool, memorix=request.getfixturevalue("installed_wheel"))
    with ModelServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        yield Agents(tmp_path / "home", model, programs, data_dir)
        model.shutdown()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, and a PATH with no agent and no `memorix` on it."""
    folder, programs = tmp_path / "home", tmp_path / "bin"
    folder.mkdir()
    programs.mkdir()
    git = Path(shutil.which("git"))
    if os.name != "nt":
        (programs / "git").symlink_to(git)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(programs), *([str(git.parent)] if os.name == "nt" else [])])
    )
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("WIN_PD_OVERRIDE_APPDATA", str(folder / "AppData"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def run(home):
    """run(repo, "setup", ...) is what the command printed. It runs in this process, and tries no server."""
    from memorix.surfaces.cli import agents

    def run_(repo, name, *args):
        command = getattr(agents, name)
        quick = ["--no-verify"] if name == "setup" else []
        done = CliRunner().invoke(command, [*args, *quick, "--project", repo.root], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return run_


@pytest.fixture
def tree():
    """tree(folder) is each file's bytes and mode, each link's target, and each folder."""

    def entry(path):
        if path.is_symlink():
            return path.readlink()
        return (path.read_bytes(), path.stat().st_mode) if path.is_file() else "folder"

    def tree_(folder):
        paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
        return {name: entry(path) for name, path in paths.items() if name.split("/")[0] != ".git"}

    return tree_
