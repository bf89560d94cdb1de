"""What the tabs are built on: a panel that loads in the background, and a list beside its open entry."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from markdown_it import MarkdownIt
from textual import on
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import Input, Markdown, OptionList, Static

from memorix.core import markdown
from memorix.core.text import one_line
from memorix.project import Project
from memorix.surfaces.runner import Runner
from memorix.surfaces.tui import text
from memorix.surfaces.wording.failures import describe

_P = ParamSpec("_P")
_T = TypeVar("_T")

BY = "tui"  # the author of its events
_ROW = 140
Undo = Callable[[Project], object]


class Entry(NamedTuple):
    kind: str
    key: str  # opens it
    label: Content


def listed(kind: str, key: str, title: str, *notes: tuple[str, str]) -> Entry:
    """Under its title stand some words, each with its style."""
    words = text.spaced(*(text.plain(*note) for note in notes))
    return Entry(kind, key, text.lines(text.plain(one_line(title, _ROW)), words))


class View(NamedTuple):
    head: Content
    markdown: str = ""


class Changed(Message):
    def __init__(self, undo: Undo | None) -> None:
        super().__init__()
        self.undo = undo


class Question(ModalScreen[str | None]):
    """Answers with the key of one of its choices, or with typed text if it has none. None is a no."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(self, question: str, choices: Mapping[str, str] | None = None, typed: str = "") -> None:
        super().__init__()
        self._question = question
        self._choices = choices or {}
        self._text = typed

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(text.plain(self._question, "bold"))
            if self._choices:
                yield OptionList(*map(text.plain, self._choices.values()))
            else:
                hint = "" if self._text else "Why, for the record (optional)"
                yield Input(self._text, hint, select_on_focus=False)
            yield Static(text.plain("Enter confirms, Esc cancels.", text.QUIET))

    @on(OptionList.OptionSelected)
    def _chosen(self, choice: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._choices)[choice.option_index])

    @on(Input.Submitted)
    def _typed(self, typed: Input.Submitted) -> None:
        self.dismiss(typed.value)


class Panel(Vertical):
    """A tab's body. It loads each time that it is shown."""

    def __init__(self, runner: Runner, root: Path) -> None:
        super().__init__()
        self.runner = runner
        self.root = root

    async def call(
        self, operation: Callable[Concatenate[Project, _P], _T], *args: _P.args, **options: _P.kwargs
    ) -> _T:
        """The tabs share a queue, so that each sees what another has just written."""
        return await self.runner.call("tabs", self.root, lambda project: operation(project, *args, **options))

    def reload(self) -> None:
        raise NotImplementedError

    def keep_current(self) -> None:
        """Something has changed meanwhile."""

    def take_focus(self) -> None:
        raise NotImplementedError

    def attempt(
        self, group: str, work: Callable[[], Awaitable[None]], failed: Callable[[str], object]
    ) -> None:
        """Runs `work` in place of the group's earlier work. A failure is shown, and never ends the app."""

        async def guarded() -> None:
            try:
                await work()
            except Exception as error:  # noqa: BLE001 - `describe` explains any of them
                if self.app.is_running:  # or it met the widgets as they were being taken down
                    failed(describe(error))

        # Not yet a coroutine, which would never be awaited if it were cancelled before it starts.
        self.run_worker(cast("Callable[[], Any]", guarded), group=group, exclusive=True)

    def ask(self, question: Question, then: Callable[[str], None]) -> None:
        self.app.push_screen(question, lambda answer: None if answer is None else then(answer))

    def change(self, make: Callable[[Project], tuple[str, Undo | None]]) -> None:
        """`make` gives what to tell the user, and how to take the change back."""

        async def work() -> None:
            try:
                message, undo = await self.call(make)
                self.post_message(Changed(undo))
                self.notify(one_line(message) + " Press u to undo." * bool(undo), markup=False)
            finally:
                self.reload()

        self.attempt(f"change {id(make)}", work, self.warn)

    def warn(self, message: str) -> None:
        self.notify(text.plain(message).plain, severity="error", timeout=10, markup=False)


class _List(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]


class ListPanel(Panel):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", show=False)]

    def __init__(self, runner: Runner, root: Path) -> None:
        super().__init__(runner, root)
        self.entries: list[Entry] = []
        self.shown: Entry | None = None
        self._wanted: str | None = None
        self._drawn: tuple[str | None, View] = (None, View(Content()))

    async def listing(self) -> tuple[list[Entry], str, str]:
        """The entries, a title for them, and what to say if there are none."""
        raise NotImplementedError

    async def view(self, entry: Entry) -> View:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Container(classes="split"):
            yield _List()
            with VerticalScroll(classes="detail"):
                yield Static(classes="head", markup=False)
                yield Markdown(parser_factory=_parser, open_links=False)

    def reload(self) -> None:
        self.query_one(OptionList).border_title = "Loading…"
        self.keep_current()

    def take_focus(self) -> None:
        self.query_one(OptionList).focus()

    def keep_current(self) -> None:
        self.attempt("list", self._load, self._cannot_list)

    def want(self, key: str = "") -> None:
        """Has the next load highlight this entry, or the first."""
        self._wanted = key

    def action_back(self) -> None:
        self.take_focus()

    async def _load(self) -> None:
        entries, title, if_none = await self.listing()
        options = self.query_one(OptionList)
        keys, at, wanted = [entry.key for entry in entries], options.highlighted or 0, self._wanted
        if wanted is None and entries == self.entries and self.shown:
            options.border_title = text.plain(title)
            await self._fetch(self.shown)
            return
        if wanted is not None:
            at, self._wanted = 0, None
        elif self.entries:
            wanted = self.entries[at].key
        self._list(entries, title)
        if not entries:
            self._show(None, View(text.plain(if_none, text.QUIET)))
        else:  # where an entry has gone, the next takes its place
            options.highlighted = keys.index(wanted) if wanted in keys else min(at, len(keys) - 1)

    def _list(self, entries: list[Entry], title: str) -> None:
        self.workers.cancel_group(self, "view")
        self.entries, self.shown = entries, None
        options = self.query_one(OptionList)
        options.border_title = text.plain(title)
        options.clear_options().add_options(part for entry in entries for part in (entry.label, None))

    def _cannot_list(self, message: str) -> None:
        self._list([], "")
        self._cannot_show(message)

    def _cannot_show(self, message: str) -> None:
        self._show(None, View(text.plain(message, text.BAD)))

    @on(OptionList.OptionHighlighted)
    def _open(self) -> None:
        self.shown = None
        if (at := self.query_one(OptionList).highlighted) is not None:
            self.attempt("view", partial(self._fetch, self.entries[at]), self._cannot_show)

    @on(OptionList.OptionSelected)
    def _enter(self) -> None:
        self.query_one(".detail").focus()

    async def _fetch(self, entry: Entry) -> None:
        await asyncio.shield(self._show(entry, await self.view(entry)))  # a page is never left half drawn

    def _show(self, entry: Entry | None, view: View) -> Awaitable[None]:
        was, self._drawn, self.shown = self._drawn, (entry and entry.key, view), entry
        head, body = self.query_one(".head", Static), self.query_one(Markdown)
        head.update(view.head)
        head.display, body.display = bool(view.head.plain), bool(view.markdown)
        if was[0] != self._drawn[0]:
            self.query_one(".detail").scroll_home(animate=False)
        if was[1].markdown != view.markdown:
            return body.update(text.readable_markdown(view.markdown))
        return AwaitComplete()


def _parser() -> MarkdownIt:
    """HTML stays text, and so does an entity, which could spell a character that was stripped."""
    return markdown.parser(html=False).disable("entity")


class SearchPanel(ListPanel):
    """Its list follows what is typed into the box above it."""

    PLACEHOLDER: ClassVar[str]

    def compose(self) -> ComposeResult:
        yield Input(placeholder=self.PLACEHOLDER)
        yield from super().compose()

    @on(Input.Changed)
    def _search(self) -> None:
        self.want()
        self.reload()

    @on(Input.Submitted)
    def _to_results(self) -> None:
        self.take_focus()
