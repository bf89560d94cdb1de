"""One event with what its handlers share: its project, its conversation, and the one way to speak."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.config import Settings, load_settings
from memorix.core.errors import MemorixError
from memorix.core.operations import stop_if_cancelled
from memorix.knowledge.conversation_state import Conversation, Conversations
from memorix.repo.root import find_root, is_marked
from memorix.surfaces.folders import has_project_sign, is_no_project, was_used
from memorix.surfaces.hooks import repeats
from memorix.surfaces.hooks.events import Event

if TYPE_CHECKING:
    from memorix.project import Project
    from memorix.workset.lines import Line

    Lender = Callable[[Path], AbstractContextManager[Project]]  # of projects that are kept open


_LEAST_ROOM = 40  # tokens


class HookCall(ExitStack):
    def __init__(self, event: Event, lend: Lender | None = None) -> None:
        super().__init__()
        self.event = event
        self._lend = lend
        # Without an id, a day in one folder passes for a conversation.
        self.id = event.conversation or time.strftime("%F") + repeats.mark(str(event.folder)).replace(
            "#", "-"
        )
        self.by = f"agent:{event.agent}#{self.id}"
        self.said: list[str] = []
        self.read_in_part: set[Path] = set()  # projects whose watchlists the next hook must finish
        self._projects: dict[Path, Project] = {}

    @cached_property
    def root(self) -> Path | None:
        return project_at(self.event.folder)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.root)

    @cached_property
    def store(self) -> Conversations:
        return self.enter_context(closing(Conversations(self.settings.data_dir)))

    @property
    def own_id(self) -> str:
        """That of the conversation which is in the reader's context. A subagent has a context of its own."""
        return "" if self.event.reader else self.id

    @contextmanager
    def logging_faults(self) -> Iterator[None]:
        """For a part of the work whose failure should not cost the rest."""
        try:
            yield
        except MemorixError as error:
            self.log_fault(str(error))

    def log_fault(self, message: str) -> None:
        from memorix.health.hook_log import note_failure

        event = self.event
        note_failure(self.settings.data_dir, event.agent, event.hook.event, event.folder, message)

    def is_on(self, root: Path) -> bool:
        return self.settings.enabled and (root == self.root or load_settings(root).enabled)

    def project(self, root: Path) -> Project:
        from memorix.project import Project

        if root not in self._projects:
            self._projects[root] = self.enter_context((self._lend or Project)(root))
        return self._projects[root]

    @property
    def opened(self) -> list[Path]:
        return [*self._projects]

    def conversation(self) -> Conversation:
        return self.store.get(self.by)

    def editing(self) -> AbstractContextManager[Conversation]:
        return self.store.editing(self.by)

    def known(self) -> list[str]:
        return self.conversation().told.get(self.event.reader, [])

    def room(self, most: int) -> int:
        """The tokens that may still be added, up to `most`; 0 if they are too few to say anything."""
        left = self.settings.hook_budget - self.conversation().tokens.get(self.event.reader, 0)
        return min(left, most) if left >= _LEAST_ROOM else 0

    def note(self, keys: list[str]) -> None:
        """Counts these as being in the agent's context."""
        with self.editing() as conversation:
            self._add(conversation, keys)

    def say(self, title: str, offered: Sequence[Line], end: str = "", again: bool = False) -> None:
        """Says the lines that are new, or all `again`, and with any of them the asides and the `end`."""
        if not offered:
            return
        from memorix.core.tokens import count_tokens
        from memorix.workset.lines import prompt

        reader = self.event.reader
        with self.editing() as conversation:
            known = conversation.told.get(reader, [])
            lines = [line for line in offered if again or line.is_aside or repeats.is_new(line, known)]
            if not (keys := [key for line in lines if not line.is_aside for key in repeats.keys(line)]):
                return
            text = "\n".join(filter(None, (title, prompt(lines), end)))
            spent = conversation.tokens.get(reader, 0) + count_tokens(text)
            if spent <= self.settings.hook_budget:
                stop_if_cancelled()
                conversation.tokens[reader] = spent
                self._add(conversation, keys)
                self.said.append(text)

    def _add(self, conversation: Conversation, keys: list[str]) -> None:
        known = conversation.told.get(self.event.reader, [])
        conversation.told[self.event.reader] = list(dict.fromkeys([*known, *keys]))


def project_at(folder: Path) -> Path | None:
    """None for a home directory, a folder of downloads, a program's folder or a folder of repositories."""
    try:
        root = find_root(folder)
    except (MemorixError, ValueError):
        return None
    if is_marked(root) or (has_project_sign(root) and not any(root.glob("*/.git"))):
        return root
    return root if not is_no_project(root) and was_used(root) else None


def place_of(file: Path, own: Path | None) -> tuple[Path, str] | None:
    """The repository that holds a file, or else the conversation's `own` project, and its path there."""
    with suppress(MemorixError, OSError, ValueError, RuntimeError):
        file = file.expanduser().resolve()
        root = find_root(next(folder for folder in file.parents if folder.is_dir()))
        if not is_marked(root):
            root = own or root
        if (root == own or is_marked(root)) and ".git" not in (path := file.relative_to(root)).parts:
            return root, path.as_posix()
    return None
