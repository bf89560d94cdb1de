"""Installs Memorix outside the checkout as a user would, and asks it for a Workset with the network off."""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
CODE = "class Pool:\n    def acquire(self):\n        return self.free.get(timeout=30)\n"
CLAIM, TASK = "Pool.acquire must not be called inside a retry.", "Fix the timeout in Pool.acquire"

# Loaded by every Python process of the environment. It leaves a record, since a caller may swallow the error.
GUARD = """
import os, sys

def refuse(event, args):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        if os.name == "nt" and event == "socket.connect" and args[1][0] == "127.0.0.1":
            return  # asyncio's own pair of sockets
        with open(os.path.join(sys.prefix, "network.log"), "a") as log:
            print(event, args, file=log)
        raise OSError("The network is off.")

sys.addaudithook(refuse)
"""
CLIENT = """
import asyncio, os, sys
from mcp import Client, StdioServerParameters

async def main(program, task):
    async with Client(StdioServerParameters(command=program, args=["serve"], env=dict(os.environ))) as client:
        print((await client.call_tool("memorix_project_context", {"task": task})).content[0].text)

asyncio.run(main(*sys.argv[1:]))
"""


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=900,
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def install(folder: Path, python: str, installer: str, source: str) -> Path:
    venv = folder / "venv"
    if installer == "uv":
        run("uv", "venv", "--python", python, venv, cwd=folder)
        run("uv", "pip", "install", "--python", venv, source, cwd=folder)
    else:
        run(python, "-m", "venv", venv, cwd=folder)
        run(venv / SCRIPTS / "python", "-m", "pip", "install", "--no-compile", source, cwd=folder)
    (packages,) = venv.glob("Lib/site-packages" if os.name == "nt" else "lib/*/site-packages")
    (packages / "network_guard.py").write_text(GUARD)
    (packages / "network_guard.pth").write_text("import network_guard\n")
    return venv


def isolation() -> list[str]:
    """Where the system allows it, a namespace with no network, which also binds git and compiled code."""
    command = ["unshare", "--map-root-user", "--net"]
    allowed = (
        shutil.which("unshare") and not subprocess.run([*command, "true"], capture_output=True).returncode
    )
    return command if allowed else []


def use(folder: Path, venv: Path) -> str:
    """The versions of Memorix and Python that served the Workset."""
    project, log = folder / "project", venv / "network.log"
    project.mkdir()
    (project / "pool.py").write_text(CODE)
    env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    env |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(folder))
    env |= {"MEMORIX_DATA_DIR": str(folder / "data"), "MEMORIX_WORKER": "off", "PYTHONUTF8": "1"}
    prefix, python, memorix = isolation(), venv / SCRIPTS / "python", venv / SCRIPTS / "memorix"

    def offline(*command: str | Path) -> str:
        return run(*prefix, *command, cwd=project, env=env)

    offline(python, "-c", "import socket\ntry: socket.gethostbyname('127.0.0.1')\nexcept OSError: pass")
    if not log.exists():
        sys.exit("The network guard was not loaded.")
    log.unlink()

    offline("git", "init", "--quiet")
    offline(memorix, "remember", CLAIM)
    worksets = {
        "The command": json.loads(offline(memorix, "context", TASK, "--json"))["prompt"],
        "The MCP server": offline(python, "-c", CLIENT, memorix, TASK),
    }
    for name, workset in worksets.items():
        if "pool.py: Pool.acquire:2" not in workset or CLAIM not in workset:
            sys.exit(f"{name} gave a Workset without the start or the claim:\n{workset}")
    offline(memorix, "eval", "python")  # the fixtures came along
    if log.exists():
        sys.exit(f"It tried to use the network:\n{log.read_text()}")
    return f"{offline(python, '-m', 'memorix', '--version').strip()} on {offline(python, '-V').strip()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} Every combination of the options is tried.")
    parser.add_argument("--python", nargs="+", default=[sys.executable], help="interpreters; else this one")
    parser.add_argument("--installer", nargs="+", choices=["pip", "uv"], default=["pip"])
    parser.add_argument(
        "--source", nargs="+", choices=["wheel", "git"], default=["wheel"], help="git is HEAD"
    )
    parser.add_argument("--wheel", type=Path, help="else one is built, with hatchling")
    options = parser.parse_args()
    if missing := [one for one in (*options.python, *{*options.installer} & {"uv"}) if not shutil.which(one)]:
        parser.error(f"There is no program {missing[0]}.")
    print(
        "The network is cut by", "a namespace and a guard." if isolation() else "a guard on Python's sockets."
    )
    with tempfile.TemporaryDirectory() as built:
        if not (wheel := options.wheel):
            run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", built, cwd=ROOT)
            (wheel,) = Path(built).glob("*.whl")
        sources = {"wheel": str(wheel.resolve()), "git": f"git+{ROOT.as_uri()}"}
        for python, installer, source in itertools.product(options.python, options.installer, options.source):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
                program = str(Path(shutil.which(python)).absolute())
                venv = install(Path(name), program, installer, sources[source])
                print(f"ok  {use(Path(name), venv)}, by {installer} from {source}", flush=True)


if __name__ == "__main__":
    main()
