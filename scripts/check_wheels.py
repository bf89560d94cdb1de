"""Checks that Memorix installs from wheels alone, and so with no compiler, on each common platform.

pip takes a package's newest release even if only an older one has a wheel. So the versions are chosen first,
as a user's `pip install` would choose them today, and then held to wheels. So are those of the lock file.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
PLATFORMS = {
    "x86_64-apple-darwin": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-pc-windows-msvc": PYTHONS,
    "aarch64-pc-windows-msvc": PYTHONS[1:],  # PyYAML has no wheel for 3.11 there
    "x86_64-manylinux_2_28": PYTHONS,
    "aarch64-manylinux_2_28": PYTHONS,
}
UNIVERSAL = ("--universal", "--python-version", PYTHONS[0])


def resolve(*args: str, pins: str = "") -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-annotate", "--no-header", *args]
    env = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"}
    return subprocess.run(command, cwd=ROOT, env=env, input=pins, capture_output=True, text=True, check=False)


def main() -> None:
    newest = resolve(*UNIVERSAL, "--extra", "embeddings", "--extra", "tui", "pyproject.toml")
    locked = resolve(*UNIVERSAL, "--no-deps", "requirements.lock")
    if newest.returncode or locked.returncode:
        sys.exit(newest.stderr + locked.stderr)
    failures = []
    for name, pins in (("pip install", newest.stdout), ("requirements.lock", locked.stdout)):
        for platform, pythons in PLATFORMS.items():
            for python in pythons:
                # Every list of files is in uv's cache by now.
                target = ("--offline", "--python-platform", platform, "--python-version", python)
                done = resolve(*target, "--only-binary", ":all:", "--no-deps", "-", pins=pins)
                if done.returncode:
                    failures.append(f"{name} on {platform}, Python {python}:\n{done.stderr}")
    if failures:
        sys.exit("\n".join(failures))
    print(f"Wheels suffice on {len(PLATFORMS)} platforms, for pip and for the lock file.")


if __name__ == "__main__":
    main()
