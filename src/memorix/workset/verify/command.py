"""A command as an ecosystem describes it, and how it is written for a shell."""

import posixpath
import re
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from memorix.capture.conversations.invocations import read_call
from memorix.capture.conversations.shell import LEFT_TO_THE_SHELL, steps, typed

FILES = "{files}"


class Discovery(IntEnum):
    """What a runner makes of a file."""

    NO_TEST = 0
    IF_NAMED = 1  # it runs the file's tests, but leaves them out of the project's suite
    FOUND = 2


@dataclass(frozen=True)
class Command:
    """Runs that differ only in their targets can be joined into one."""

    words: tuple[str, ...]
    source: str  # the file from which it was inferred
    folder: str = ""
    targets: tuple[str, ...] = ()
    option: str = ""  # written once before the targets, for a runner that takes them as one value
    separator: str = ","
    joins: bool = True
    setup: str = ""  # the steps before it, as they are written
    via: str = ""  # the runner behind a script
    note: str = ""  # where it comes from, if it was not inferred
    is_whole: bool = False  # it can't be told which tests to run
    template: str = ""  # in place of `words`: the user's own line, with `FILES` for the targets

    @property
    def origin(self) -> str:
        return self.note or f"inferred from {self.source}"

    @property
    def runner(self) -> str:
        """Its name in the table of runners."""
        return self.via or (call.name if (call := read_call(self.argv)) else "")

    @property
    def argv(self) -> tuple[str, ...]:
        """The words of the step that runs the tests or checks."""
        if self.template:
            own = (step.words for step in steps(self.line(), Path())[::-1] if read_call(step.words))
            return tuple(next(own, ()))
        if self.option and self.targets:
            return *self.words, self.option + self.separator.join(self.targets)
        return *self.words, *self.targets

    def line(self) -> str:
        if self.template:
            # Inside the user's own quotes, ours would not keep a name from being read as shell syntax.
            has_quotes = re.search(r"[\"'`]", self.template.rpartition(FILES)[0])
            safe = (typed(one) for one in self.targets if not has_quotes or typed(one) == one)
            line = self.template.replace(FILES, " ".join(safe)).strip()
        else:
            kept = [word for word in self.words if re.fullmatch(LEFT_TO_THE_SHELL, word)]
            line = " ".join(word if word in kept else typed(word) for word in self.argv)
        entering = self.folder and f"cd {typed(operand(self.folder))}"
        return " && ".join(filter(None, (entering, self.setup, line)))


def beside(source: str, words: tuple[str, ...], path: str = "") -> Command:
    """One that runs in the folder of the file that it was inferred from, on `path` if that is given."""
    folder = folder_of(source)
    return Command(words, source, folder, (operand(path, folder),) if path else ())


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def stem_of(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def within(folder: str, path: str) -> str:
    return path[len(folder) + 1 :] if folder else path


def operand(path: str, folder: str = "") -> str:
    """`path` as seen from `folder`, in a form that no program takes for an option or a file of options."""
    path = within(folder, path)
    return f"./{path}" if path.startswith(("-", "@", "+", "~")) else path
