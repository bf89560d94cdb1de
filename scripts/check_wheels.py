"""Checks that Memorix installs from wheels alone, and so with no compiler, on each common platform.

pip takes a package's newest release even if only an older one has a wheel. So the versions are chosen first,
as a user's `pip install` would choose them today, and then held to wheels. So are those of the lock file.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLATFORMS = (
    *("x86_64-apple-darwin", "x86_64-pc-windows-msvc", "x86_64-manylinux_2_28"),
    *("aarch64-apple-darwin", "aarch64-pc-windows-msvc", "aarch64-manylinux_2_28"),
)
OLDEST, NEWEST = "3.11", "3.14"
OLDEST_ON = {"aarch64-pc-windows-msvc": "3.12"}  # PyYAML has no wheel for 3.11 there


def resolve(*args: str, pins: str = "") -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-annotate", "--no-header", *args]
    env = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"}
    return subprocess.run(command, cwd=ROOT, env=env, input=pins, capture_output=True, text=True, check=False)


def faults(platform: str, python: str) -> str:
    target = ("--python-platform", platform, "--python-version", python)
    newest = resolve(*target, "--extra", "embeddings", "--extra", "tui", "pyproject.toml")
    wheels = (*target, "--only-binary", ":all:", "--no-deps")
    # The list of each package's files is in uv's cache by then.
    held = newest if newest.returncode else resolve(*wheels, "--offline", "-", pins=newest.stdout)
    runs = {"pip install": held, "The lock file": resolve(*wheels, "--offline", "requirements.lock")}
    failed = ((name, done.stderr) for name, done in runs.items() if done.returncode)
    return "".join(f"{name}, on {platform} with Python {python}:\n{errors}\n" for name, errors in failed)


def main() -> None:
    if (
        listed := resolve("--universal", "--python-version", OLDEST, "--no-deps", "requirements.lock")
    ).returncode:
        sys.exit(listed.stderr)
    targets = [(one, python) for one in PLATFORMS for python in (OLDEST_ON.get(one, OLDEST), NEWEST)]
    with ThreadPoolExecutor(4) as pool:
        if found := "".join(pool.map(lambda target: faults(*target), targets)):
            sys.exit(found)
    print(f"Wheels suffice on {len(PLATFORMS)} platforms, for pip and for the lock file.")


if __name__ == "__main__":
    main()
