"""The tabs for what hooks have captured: earlier conversations, and learned commands."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from memorix.capture.conversations.learned import LearnedCommand, forget_command, list_commands
from memorix.core.text import counted
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.passages.browsing import Conversation, Turn, find_passages, read_conversation
from memorix.knowledge.passages.forgetting import (
    forget_conversation,
    list_conversations,
    restore_conversation,
)
from memorix.knowledge.workspace.review.undoing import recorded, undo
from memorix.project import Project
from memorix.surfaces.tui import text
from memorix.surfaces.tui.panels import BY, Entry, ListPanel, Question, SearchPanel, Undo, View, listed
from memorix.surfaces.wording.claims import answer_text
from memorix.surfaces.wording.conversations import forgetting_text

_LISTED = 100
_MOST_ANCHORS = 3
_TONES = {"passed": text.GOOD, "failed": text.BAD}


class Conversations(SearchPanel):
    PLACEHOLDER = "Press / to search what was said"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "claim", "Make a claim"),
        Binding("f", "forget", "Forget/restore"),
        Binding("x", "erase", "Erase"),
    ]

    _read: Conversation

    async def listing(self) -> tuple[list[Entry], str, str]:
        if query := self.query_one(Input).value.strip():
            found = await self.call(find_passages, query, limit=_LISTED)
            entries = [
                _entry(one["id"], one["excerpt"], f"{one['at'][:10]} {one['client'] or one['kind']}")
                for one in found["passages"]
            ]
            return entries, counted(found["total"], "passage"), "No passage matches."
        kept = await self.call(list_conversations, _LISTED)
        entries = [
            _entry(one["id"], one["opening"], f"{one['last_at'][:10]} {one['client']}", one["forgotten"])
            for one in kept["conversations"]
        ]
        advice = "No conversation is kept. `memorix knowledge ingest --transcripts` reads them."
        return entries, counted(len(entries) + kept["more"], "conversation"), advice

    async def view(self, entry: Entry) -> View:
        self._read = await self.call(read_conversation, entry.key)
        return View(text.conversation_view(self._read))

    def action_claim(self) -> None:
        if not self.shown:
            return
        turns = {turn["id"]: turn for turn in sorted(self._read["turns"], key=self._is_less_likely)}
        which = Question("From which passage?", {id_: turn["gist"][:200] for id_, turn in turns.items()})
        self.ask(which, lambda id_: self._word(turns[id_]))

    def action_forget(self) -> None:
        if not self.shown:
            return
        id_, was_forgotten = self._read["id"], self._read["forgotten"]
        forget = partial(forget_conversation, id=id_, turns=self._read["length"])
        restore = partial(restore_conversation, id=id_)
        act, back = (restore, forget) if was_forgotten else (forget, restore)
        self.change(lambda project: (forgetting_text(act(project)), back))

    def action_erase(self) -> None:
        if not self.shown:
            return
        erase = partial(forget_conversation, id=self._read["id"], purge=True, turns=self._read["length"])
        question = Question(
            "Erase all of it? This can't be undone.", {"": "Keep it", "erase": "Erase for good"}
        )
        self.ask(
            question,
            lambda key: self.change(lambda project: (forgetting_text(erase(project)), None)) if key else None,
        )

    def _is_less_likely(self, turn: Turn) -> tuple[bool, bool]:
        return not any(one["settles"] for one in turn["sentences"]), turn["id"] != self._read["id"]

    def _word(self, turn: Turn) -> None:
        anchors = turn["places"][:_MOST_ANCHORS]

        def store(words: str, project: Project) -> tuple[str, Undo | None]:
            act = partial(remember, project, words, anchors, evidence=[f"passage:{turn['id']}"], by=BY)
            answer, step = recorded(project, BY, act)
            return answer_text(answer), partial(undo, step=step, by=BY) if step else None

        tied = f" It is tied to {', '.join(anchors)}." * bool(anchors)
        question = Question(f"Word the claim so that it stands alone.{tied}", typed=turn["gist"])
        self.ask(question, lambda words: self.change(partial(store, words)))


class Commands(ListPanel):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("x", "forget", "Forget")]

    _commands: dict[str, LearnedCommand]

    async def listing(self) -> tuple[list[Entry], str, str]:
        self._commands = {one["id"]: one for one in (await self.call(list_commands))["commands"]}
        entries = [
            listed("command", id_, one["command"], _outcome(one), (one["folder"], text.QUIET))
            for id_, one in self._commands.items()
        ]
        advice = "No command has been learned yet. Hooks see what agents run, and `memorix setup` adds them."
        return entries, counted(len(entries), "command"), advice

    async def view(self, entry: Entry) -> View:
        one = self._commands[entry.key]
        runs = f"{counted(one['runs'], 'run')} in {one['folder'] or 'the root'}"
        where = text.plain(f"{runs}, the last on {one['at'][:10]}", text.QUIET)
        return View(text.lines(text.plain(one["command"], "bold"), text.plain(*_outcome(one)), where))

    def action_forget(self) -> None:
        if not (entry := self.shown):
            return

        def forget(project: Project) -> tuple[str, None]:
            return f"Forgot `{forget_command(project, entry.key)['forgotten']['command']}`.", None

        question = Question(
            "It is learned again when an agent next runs it.", {"forget": "Forget this command"}
        )
        self.ask(question, lambda _: self.change(forget))


def _entry(id_: str, words: str, note: str, forgotten: bool = False) -> Entry:
    return listed("passage", id_, words, (note, text.QUIET), ("forgotten" * forgotten, text.WARNING))


def _outcome(command: LearnedCommand) -> tuple[str, str]:
    return command["outcome"], _TONES.get(command["outcome"], text.WARNING)
