"""A command line in the form in which two can be compared: one that runs, and one that a claim spells out."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from memorix.capture.conversations.shell import without_launchers

_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "mise")  # their `run` may be left out,
_BUILT_IN = ("bun test", "bun build")  # unless that makes another command
_HAVE_SHORT_FORMS = ("--force", "--all", "--volumes", "--update", "--recursive", "--delete", "--global")
_ROUTINE = r"test|jest|^(?:build|lint|check|vet|fmt|format)$"
_ROUTINE_IN_GIT = ("add", "commit", "push", "pull", "fetch", "checkout")
_QUERY = r"(?:--)?(?:list|ls|view|logs?|show|status|get|describe|ps|why|info|inspect|checks|diff)(?:-\w+)*"
_RUNS_A_SCRIPT = r"(?:bun|deno|tsx|ts-node|ruby|perl)(?: run)?(?: -\S+)* (?=\S+\.(?:[cm]?[jt]s|rb|pl)(?: |$))"


class CommandLine(NamedTuple):
    program: str
    words: list[str]  # its other arguments
    flags: set[str]  # with the variables that it sets
    folder: str = ""  # of its program, as it was typed

    @classmethod
    def read(cls, given: Sequence[str]) -> "CommandLine":
        program, *rest = from_program(given) or [""]
        folder, _, program = program.removeprefix("./").rpartition("/")
        program = program.partition("@")[0].removesuffix(".exe")
        words = [word.strip("'\"").removeprefix("./") for word in rest if not word.startswith("-")]
        flags = {flag for word in rest for flag in flags_in(word)}
        flags |= {word.partition("=")[0] for word in given if re.match(r"[A-Z_]+=", word)}
        if program == "docker-compose":
            return cls("docker", ["compose", *words], flags)
        if program in _SCRIPT_RUNNERS and words[:1] == ["i"]:
            words[0] = "install"
        is_script = program in _SCRIPT_RUNNERS and words[:1] == ["run"]
        words = words[is_script and " ".join([program, *words[1:2]]) not in _BUILT_IN :]
        return cls(program, words, flags, folder)

    @property
    def is_own_script(self) -> bool:
        """Whether its name is the project's own, as `seed.py` and `test:e2e` are."""
        return bool(re.search(r"\w[.:][a-z][\w-]*$", self.program))

    @property
    def script(self) -> "CommandLine | None":
        """The script that it has a runner run, if people would call that by its name alone."""
        script = CommandLine(self.words[0], self.words[1:], self.flags) if self.words else None
        return script if script and self.program in _SCRIPT_RUNNERS and ":" in script.program else None

    @property
    def is_query(self) -> bool:
        return any(re.fullmatch(_QUERY, word) for word in (*self.words[:2], *self.flags))

    @property
    def is_routine(self) -> bool:
        """Whether it is of the kind that runs many times a day, and that many claims name in passing."""
        if self.program == "git":
            return any(word in _ROUTINE_IN_GIT for word in self.words[:1])
        return any(re.search(_ROUTINE, word) for word in (self.program, *self.words[:1]))

    @property
    def routine_words(self) -> int:
        """How many of its words any such command has: one of `pytest -x`, two of `go test -race`."""
        return 1 if re.search(_ROUTINE, self.program) else 2

    def has(self, word: str) -> bool:
        inside = f"{word.rstrip('/')}/", f"{word}::", f"{word}@", f"{word}="
        return any(
            own == word or own.endswith(f"/{word}") or own.startswith(inside) or fnmatchcase(own, word)
            for own in self.words
        )

    def has_flag(self, flag: str) -> bool:
        """`-f` passes for `--force`, and the other way round."""
        return flag in self.flags or any(_short(own) == flag or _short(flag) == own for own in self.flags)


def from_program(given: Sequence[str]) -> list[str]:
    """From the program or the script that does the work."""
    words = without_launchers(given)
    runner = re.match(_RUNS_A_SCRIPT, " ".join(words))
    return words[runner[0].count(" ") :] if runner else words


def flags_in(word: str) -> list[str]:
    """`-fdx` and `-xdf` are the same flags. A longer word, such as Go's `-race`, is one flag."""
    name = word.partition("=")[0]
    if re.fullmatch(r"-[A-Za-z]{2,3}", name):
        return [f"-{letter}" for letter in name[1:]]
    return [name] if re.match(r"--?[A-Za-z]", name) else []


def _short(flag: str) -> str:
    return flag[1:3] if flag in _HAVE_SHORT_FORMS else ""
