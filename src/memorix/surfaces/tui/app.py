"""The application: its tabs, its keys and its look."""

import logging
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.logging import TextualHandler
from textual.widgets import Footer, Input, Static, TabbedContent, TabPane

from memorix.core.errors import MemorixError
from memorix.project import Project
from memorix.surfaces.pulse import pulse
from memorix.surfaces.runner import Runner
from memorix.surfaces.tui import text
from memorix.surfaces.tui.captured import Commands, Conversations
from memorix.surfaces.tui.panels import Changed, Panel, Undo
from memorix.surfaces.tui.tabs import Health, Pages, PageWanted, Review, Search, Workflows

_RETRY = 5.0  # seconds
_TABS: dict[str, type[Panel]] = {
    "search": Search,
    "pages": Pages,
    "workflows": Workflows,
    "review": Review,
    "health": Health,
    "conversations": Conversations,
    "commands": Commands,
}


class MemorixApp(App[None]):
    TITLE = "Memorix"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Question Input, OptionList"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (80, "-medium"), (115, "-wide")]  # noqa: RUF012 (Textual's own declaration)
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(at), f"tab('{name}')", show=False) for at, name in enumerate(_TABS, 1)),
        Binding("slash", "search", "Search"),
        Binding("ctrl+r", "reload", "Reload"),
        Binding("u", "undo", "Undo"),
        Binding("t", "toggle_dark", "Light/dark"),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._project_root = root
        self._runner = Runner()
        self._undo: Undo | None = None
        self._version: tuple[str, int] | None = None

    def compose(self) -> ComposeResult:
        with TabbedContent():
            for at, (name, tab) in enumerate(_TABS.items(), 1):
                yield TabPane(f"{at} {name.title()}", tab(self._runner, self._project_root), id=name)
        yield Static(text.plain(self._project_root.name), id="project")
        yield Footer()

    def on_mount(self) -> None:
        self._look_soon(0.01)

    def on_unmount(self) -> None:
        self._runner.close(seconds=None)

    @property
    def tab(self) -> Panel:
        screen = self.screen_stack[0]  # a question may be on top of it
        return screen.query_one(f"#{screen.query_one(TabbedContent).active} Panel", Panel)

    def action_tab(self, name: str) -> None:
        self.set_focus(None)  # or the tab that has it would come back
        self.query_one(TabbedContent).active = name
        self.tab.take_focus()

    def action_search(self) -> None:
        if not self.tab.query(Input):
            self.action_tab("search")
        self.tab.query_one(Input).focus()

    def action_undo(self) -> None:
        undo, tab = self._undo, self.tab

        def take_back(project: Project) -> tuple[str, None]:
            if undo is None:
                raise MemorixError("There is nothing to undo.")
            undo(project)
            return "Undone.", None

        tab.change(take_back)

    def action_reload(self) -> None:
        self.tab.reload()

    @on(TabbedContent.TabActivated)
    def _load(self) -> None:
        if not self.tab.has_focus_within:
            self.tab.take_focus()
        self.tab.reload()

    @on(Changed)
    def _keep_undo(self, change: Changed) -> None:
        self._undo = change.undo

    def _look_soon(self, seconds: float) -> None:
        def look() -> None:
            if self.is_running and self.screen_stack:  # or the tabs are being taken down
                self.tab.attempt("pulse", self._look, lambda _: self._look_soon(_RETRY))

        self.set_timer(seconds, look)

    async def _look(self) -> None:
        """Keeps the open tab current. If this fails, so do the tab's own calls, and those say why."""
        now = await self.tab.call(pulse, judging=isinstance(self.tab, Health))
        if self._version not in (None, version := (now["version"], now["verdicts"])):
            self.tab.keep_current()
        self._version = version
        self._look_soon(now["pause"])

    @on(PageWanted)
    def _open_page(self, wanted: PageWanted) -> None:
        self.query_one(Pages).want(wanted.path)
        if isinstance(self.tab, Pages):
            self.tab.reload()
        self.action_tab("pages")


def run(root: Path) -> int:
    """Returns the exit status."""
    logging.basicConfig(handlers=[TextualHandler()], force=True)  # a line on stderr would tear the screen
    app = MemorixApp(root)
    app.run()
    return app.return_code or 0
