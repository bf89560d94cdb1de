"""A command as an ecosystem describes it, and how it is written for a shell."""

import posixpath
import re
import shlex
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    """Runs that differ only in their targets can be joined into one."""

    words: tuple[str, ...]
    source: str  # the file that shows this to be the project's command
    folder: str = ""
    targets: tuple[str, ...] = ()
    option: str = ""  # written once before the targets, for a runner that takes them as one value
    separator: str = ","
    joins: bool = True
    then: str = ""  # further steps, fixed text of ours

    def line(self) -> str:
        targets = self.targets
        if self.option and targets:
            targets = (self.option + self.separator.join(targets),)
        line = " ".join(map(_quoted, (*self.words, *targets))) + (self.then and f" && {self.then}")
        return f"cd {_quoted(operand(self.folder))} && {line}" if self.folder else line


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def stem_of(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def within(folder: str, path: str) -> str:
    return path[len(folder) + 1 :] if folder else path


def operand(path: str, folder: str = "") -> str:
    """`path` as seen from `folder`, in a form that no program takes for an option or a file of options."""
    path = within(folder, path)
    return f"./{path}" if path.startswith(("-", "@", "+")) else path


def _quoted(word: str) -> str:
    # Letters of any script are safe bare, and cmd.exe knows no single quotes.
    return word if re.fullmatch(r"[\w@%+=:,./-]+", word) else shlex.quote(word)
