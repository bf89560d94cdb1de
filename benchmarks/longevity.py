"""Watches the MCP server while it idles, through many calls, and as it ends. Linux only.

python -m benchmarks.longevity [REPOSITORY] [--calls N] [--servers N] [--sessions N] [--files N]

It works in a clone and a home of its own, and prints one JSON document. REPOSITORY must hold Python code;
without one it makes 40 functions. With MEMORIX_WORKER=off, no background job runs.
"""

import argparse
import ctypes
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.cases import git
from benchmarks.peers_processes import Sandbox

SERVE = (sys.executable, "-m", "memorix", "serve", "--mode", "micro")
HOOK = (sys.executable, "-X", "importtime", "-m", "memorix", "hook", "--agent", "claude")
COMMIT = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "commit", "-qam", "Edit")
ENDINGS = ("stdin closed", "SIGTERM", "client killed")
_PR_SET_CHILD_SUBREAPER = 36
_TOPICS = 100  # so that the claims in use stay as many, while their history grows
_SAMPLES = 10


class Server:
    """A server, and a `cat` that feeds it and stands for the client's process."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.process = sandbox.start(SERVE, subprocess.PIPE)
        self.client = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=self.process.stdin)
        self.process.stdin.close()
        self._proc = Path(f"/proc/{self.process.pid}")
        self._last = 0
        about = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=about)
        self.send("notifications/initialized")

    def send(self, method: str, **message: Any) -> None:
        self.client.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **message}).encode() + b"\n")
        self.client.stdin.flush()

    def begin(self, method: str, **params: Any) -> int:
        self._last += 1
        self.send(method, id=self._last, params=params)
        return self._last

    def ask(self, method: str, **params: Any) -> Any:
        id_ = self.begin(method, **params)
        while (answer := json.loads(self.process.stdout.readline()))["id"] != id_:
            pass  # the answer to a call that was cancelled too late
        return answer["result"]

    def call(self, tool: str, fails: bool = False, **arguments: Any) -> None:
        if (result := self.ask("tools/call", name=f"memorix_{tool}", arguments=arguments))[
            "isError"
        ] != fails:
            raise SystemExit(f"{tool} {arguments}: {result}")

    def cpu_seconds(self) -> float:
        fields = (self._proc / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def state(self) -> dict[str, float]:
        status = dict(line.split(":", 1) for line in (self._proc / "status").read_text().splitlines())
        locks = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
        ours = [lock for lock in locks if str(self.process.pid) == lock[-4]]
        children = 0
        for thread in (self._proc / "task").iterdir():
            with suppress(OSError):  # it has just ended
                children += len((thread / "children").read_text().split())
        return {
            "mb": round(int(status["VmRSS"].split()[0]) * 1024 / 1e6, 1),
            "peak_mb": round(int(status["VmHWM"].split()[0]) * 1024 / 1e6, 1),
            "private_mb": round(int(status["RssAnon"].split()[0]) * 1024 / 1e6, 1),
            "descriptors": len(list((self._proc / "fd").iterdir())),
            "threads": int(status["Threads"]),
            "children": children,
            "read_locks": sum("READ" in lock for lock in ours),
            "write_locks": sum("WRITE" in lock for lock in ours),
        }

    def end(self, how: str = ENDINGS[0]) -> None:
        if how == "SIGTERM":
            self.process.terminate()
        elif how == "client killed":
            self.client.kill()
            self.process.stdout.close()
        else:
            self.client.stdin.close()
        self.process.wait(120)
        for pipe in (self.client.stdin, self.process.stdout):
            pipe.close()
        self.client.wait()


def wait_for_descendants() -> None:
    """Orphans, such as workers, become our children."""
    with suppress(ChildProcessError):
        while True:
            os.wait()


def idle(sandbox: Sandbox, count: int, files: int, seconds: float) -> dict[str, Any]:
    for n in range(files):
        (folder := sandbox.root / f"package_{n // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"module_{n}.py").write_text(f"def function_{n}(): pass\n")
    for command in (("init", "-q"), ("add", "-A"), ("-c", "gc.auto=0", *COMMIT)):
        git(sandbox.root, *command)
    servers, handshakes, imports = [], [], []
    for _ in range(count):
        imports.append(sandbox.run([sys.executable, "-c", "import os, mcp.server.lowlevel; os._exit(0)"]))
        servers.append(server := Server(sandbox))
        server.ask("tools/list")
        handshakes.append(server.cpu_seconds())
    greeted = [server.state() for server in servers]
    for server in servers:
        server.ask("resources/list"), server.ask("prompts/list")
    time.sleep(0.2)
    before = sum(server.cpu_seconds() for server in servers)
    time.sleep(seconds)
    spent = sum(server.cpu_seconds() for server in servers) - before
    listed = [server.state() for server in servers]
    for server in servers:
        server.end()
    return {
        "sdk_import_cpu_seconds": round(statistics.median(cost.cpu_seconds for cost in imports), 2),
        "handshake_cpu_seconds": round(statistics.median(handshakes), 2),
        "after_handshake": {name: max(state[name] for state in greeted) for name in greeted[0]},
        "after_lists": {name: max(state[name] for state in listed) for name in listed[0]},
        "idle_cpu_seconds_of_all": round(spent, 2),
    }


def small_repository(root: Path) -> Path:
    root.mkdir()
    for noun in ("invoice", "ledger", "parcel", "refund", "tariff", "voucher", "courier", "pallet"):
        verbs = ("load", "save", "check", "round", "send")
        functions = (f"def {verb}_{noun}(order):\n    return order.{verb} + 1\n" for verb in verbs)
        (root / f"{noun}.py").write_text("\n\n".join(functions))
    for command in (("init", "-q"), ("add", "-A"), COMMIT):
        git(root, *command)
    return root


def functions_of(root: Path) -> list[tuple[str, str]]:
    found = git(root, "grep", "-E", r"^def [a-z_]+\(", "--", "*.py")
    return re.findall(r"^([^:\n]+):def (\w+)", found, re.MULTILINE)


def hook(sandbox: Sandbox, n: int, task: str, path: str) -> bool:
    """One event of a conversation of 20. Returns whether the server handled it."""
    file = {"tool_input": {"file_path": str(sandbox.root / path)}, "tool_response": {}}
    failure = {"tool_input": {"command": f"pytest -k e{n}"}, "error": f"Exit code 1\n{task}\n1 failed in 1s"}
    event, said = (
        ("UserPromptSubmit", {"prompt": task}),
        ("PostToolUse", {"tool_name": "Read", **file}),
        ("PreToolUse", {"tool_name": "Edit", **file}),
        ("PostToolUseFailure", {"tool_name": "Bash", **failure}),
        ("Stop", {"last_assistant_message": f"We will keep it so, because {task}."}),
    )[n % 5]
    said |= {"hook_event_name": event, "session_id": f"s{n // 20}", "cwd": str(sandbox.root)}
    process = sandbox.start(HOOK, subprocess.PIPE, errors=subprocess.PIPE)
    imports = process.communicate(json.dumps(said).encode())[1].decode()
    if "the hook did nothing" in imports:
        raise SystemExit(imports.splitlines()[-1])
    return "hooks.dispatch" not in imports


def long_life(sandbox: Sandbox, data: Path, calls: int) -> list[dict[str, float]]:
    chance, functions = random.Random(1), functions_of(sandbox.root)
    topics = chance.sample(functions, min(_TOPICS, len(functions)))
    sandbox.run([sys.executable, "-m", "memorix", "knowledge", "ingest"])
    (data / "keep-conversations").touch()
    server, samples, relayed = Server(sandbox), [], []
    server.call("store", text="Releases go out on Tuesdays.")
    before = server.cpu_seconds()
    for n in range(1, calls + 1):
        path, name = chance.choice(topics if n % 10 == 1 else functions)
        task = f"{name} in {path} fails with error E{n} for request_{chance.getrandbits(40):x}"
        if n % 50 == 0:
            with (sandbox.root / path).open("a") as file:
                file.write(f"\n\ndef added_{n}():\n    return {n}\n")
        if n % 500 == 0:
            git(sandbox.root, *COMMIT)
        match n % 20:
            case 1 | 11:
                text = f"{name} gives up after {n} tries."
                server.call("store", text=text, anchors=[path], topic_key=f"{path}-{name}")
            case 2 | 12:
                server.call("search", query=task)
            case 3 | 13:
                server.ask("resources/read", uri="memorix://claims/1")
            case 8 | 18:
                relayed.append(hook(sandbox, len(relayed), task, path))
            case 4 | 14:
                server.ask("resources/list")
            case 5 | 10 | 15:
                server.call("store", fails=True, id="nothing", action="confirm")
            case 6:
                id_ = server.begin("tools/call", name="memorix_project_context", arguments={"task": task})
                time.sleep(chance.random() / 100)
                server.send("notifications/cancelled", params={"requestId": id_})
            case _:
                server.call("project_context", task=task)
        if n % (step := calls // _SAMPLES) == 0:
            spent, before = server.cpu_seconds() - before, server.cpu_seconds()
            cost = {"cpu_ms_a_call": round(spent / step * 1000, 1), "hooks_answered": sum(relayed)}
            samples.append({"calls": n, **server.state(), **cost, **_megabytes(data)})
            print(samples[-1], file=sys.stderr)
    server.end()
    return samples


def _megabytes(data: Path) -> dict[str, float]:
    sizes = dict.fromkeys(("ledger", "activity", "index-code", "index-claims"), 0)
    for file in data.rglob("*"):
        for name in sizes:
            with suppress(OSError):  # merged away meanwhile
                sizes[name] += file.stat().st_size * (f"/{name}" in f"/{file.relative_to(data)}")
    return {f"{name}_mb": round(size / 1e6, 2) for name, size in sizes.items()}


def endings(sandbox: Sandbox, count: int) -> dict[str, Any]:
    """Each session stores a claim, which starts a worker, and ends in the middle of a call."""
    seconds: dict[str, list[tuple[float, float]]] = {how: [] for how in ENDINGS}
    sandbox.run([sys.executable, "-m", "memorix", "knowledge", "init"])
    for n in range(count):
        server, how = Server(sandbox), ENDINGS[n % len(ENDINGS)]
        server.call("store", text=f"Session {n} was here.", topic_key="session")
        server.begin("tools/call", name="memorix_project_context", arguments={"task": "Fix the failing test"})
        time.sleep(0.02)
        started = time.perf_counter()
        server.end(how)
        ended = time.perf_counter()
        wait_for_descendants()
        seconds[how].append((ended - started, time.perf_counter() - started))
    return {
        how: {
            who: {"median": round(statistics.median(times), 2), "most": round(max(times), 2)}
            for who, times in zip(("server", "workers"), zip(*pairs, strict=True), strict=True)
        }
        for how, pairs in seconds.items()
        if pairs
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path, nargs="?")
    for name, default in (("calls", 10_000), ("servers", 30), ("sessions", 50), ("files", 50_000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--idle-seconds", type=float, default=30)
    asked = parser.parse_args()
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    figures: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        repository = asked.repository or small_repository(folder / "small")
        variables = {
            name: os.environ[name] for name in ("MEMORIX_WORKER", "PYTHONPATH") if name in os.environ
        }

        def cloned(name: str) -> Sandbox:
            git(repository, "clone", "-q", "--shared", "-c", "gc.auto=0", ".", str(folder / name))
            return Sandbox(folder / name, folder / f"{name}-home", variables)

        if asked.servers:
            wide = Sandbox(folder / "wide", folder / "wide-home")
            figures["idle"] = idle(wide, asked.servers, asked.files, asked.idle_seconds)
        if asked.calls:
            figures["calls"] = long_life(cloned("long"), folder / "long-home/memorix", asked.calls)
            wait_for_descendants()
        if asked.sessions:
            figures["endings"] = endings(cloned("short"), asked.sessions)
        figures["stderr_bytes"] = sum(log.stat().st_size for log in folder.glob("*-home/stderr.log"))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
