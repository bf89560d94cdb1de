"""Whether a folder without git is somebody's project, judged by what is in it."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

_SIGNS = (
    *(".hg", ".jj", ".svn", ".mcp.json", ".claude", ".codex", ".cursor", ".gemini", "AGENTS.md", "CLAUDE.md"),
    *("pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml", "pom.xml", "Makefile", "Gemfile"),
)
_FOR_EVERYTHING = ("Desktop", "Documents", "Downloads")  # in a home folder
_PROGRAM_SUFFIXES = (".exe", ".dll", ".so", ".dylib", ".appimage", ".asar", ".pak")
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90")
_PROGRAM_FOLDERS = (".", "bin", "MacOS", "Contents/MacOS")
_LAUNCHERS = ("shell", "powershell")  # languages in which an installed program brings scripts
_MOST_ENTRIES = 300  # of one folder
_MOST_FOLDERS = 60


def has_project_sign(folder: Path) -> bool:
    """A manifest, an agent's settings, or another version control system."""
    return any(os.path.lexists(folder / sign) for sign in _SIGNS)


def is_no_project(folder: Path) -> bool:
    """A place that serves all of a user's work, or one where a program is installed."""
    import tempfile

    home = Path.home().resolve()
    if home.is_relative_to(folder) or folder == Path(tempfile.gettempdir()).resolve():
        return True
    if has_project_sign(folder):
        return False
    if folder in (home / name for name in _FOR_EVERYTHING):
        return True
    programs = sum(_is_program(file) for name in _PROGRAM_FOLDERS for file in _entries(folder / name))
    if not programs:
        return False
    # What was built from a project lies beside its source. A program's own scripts lie deeper.
    source = [file for file in (*_entries(folder), *_files(folder / "src")) if _role(file) == "code"]
    return len(source) < programs


def holds_work(folder: Path) -> bool:
    """Whether it has source or documents. Settings alone are what any program leaves in a folder."""
    return has_project_sign(folder) or any(_role(file) not in (None, "config") for file in _files(folder))


def was_used(folder: Path) -> bool:
    """Whether Memorix has claims or an index for it. Asking leaves no trace."""
    from memorix.ledgers.homes import is_registered
    from memorix.project import Project

    with Project(folder) as project:
        if not is_registered(project.settings.data_dir, project.aliases):
            return False
        return any(project.home.glob("ledger.db")) or any(project.home.glob("index-code-*"))


def _role(file: Path) -> str | None:
    from memorix.codegraph.providers.languages import LANGUAGES, language_of

    language = language_of(file.name)
    return "launcher" if language in _LAUNCHERS else language and LANGUAGES[language].role


def _is_program(file: Path) -> bool:
    try:
        if not file.is_file():
            return False
        if file.suffix.lower() in _PROGRAM_SUFFIXES:
            return True
        with file.open("rb") as opened:
            start = opened.read(256)
    except OSError:
        return False
    return start.startswith(_PROGRAM_STARTS) or (
        not file.suffix and b"\0" in start and os.access(file, os.X_OK)
    )


def _entries(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [Path(one) for one in islice(entries, _MOST_ENTRIES) if not one.name.startswith(".")]
    except OSError:
        return []


def _files(folder: Path) -> Iterator[Path]:
    """The nearest first, and not all of a large tree."""
    folders = [folder]
    for one in islice(folders, _MOST_FOLDERS):
        for entry in _entries(one):
            if os.path.isdir(entry):  # noqa: PTH112 (it never raises)
                folders.append(entry)
            else:
                yield entry
