"""Finds programs without looking in the current folder, which may be anyone's clone."""

import os
from collections.abc import Mapping


def without_relative_paths(environ: Mapping[str, str]) -> dict[str, str]:
    """The environment for a child process. An empty entry of a search path means `.` too."""
    kept = dict(environ)
    if "PATH" in kept:
        kept["PATH"] = os.pathsep.join(_folders(kept["PATH"])) or os.devnull
    if os.name == "nt":
        kept["NoDefaultCurrentDirectoryInExePath"] = "1"
    return kept


def find_program(name: str, environ: Mapping[str, str]) -> str | None:
    """By hand, since on Windows `shutil.which` and `subprocess` try the current folder first."""
    endings = (".exe", ".cmd", ".bat") if os.name == "nt" else ("",)
    folders = _folders(environ.get("PATH", os.defpath))
    files = (f"{folder.rstrip(os.sep)}{os.sep}{name}{ending}" for folder in folders for ending in endings)
    return next((file for file in files if os.access(file, os.X_OK) and os.path.isfile(file)), None)  # noqa: PTH113


def _folders(search_path: str) -> list[str]:
    entries = (entry.strip('"') for entry in search_path.split(os.pathsep))
    return [entry for entry in entries if os.path.isabs(entry)]  # noqa: PTH117
