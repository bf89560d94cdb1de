"""The application: its tabs, its keys and its look."""

import logging
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.logging import TextualHandler
from textual.widgets import Footer, Input, Static, TabbedContent, TabPane

from memorix.surfaces.runner import Runner
from memorix.surfaces.tui import text
from memorix.surfaces.tui.panels import Panel
from memorix.surfaces.tui.tabs import Health, Pages, PageWanted, Review, Search, Workflows

_TABS: dict[str, type[Panel]] = {
    "search": Search,
    "pages": Pages,
    "workflows": Workflows,
    "review": Review,
    "health": Health,
}


class MemorixApp(App[None]):
    TITLE = "Memorix"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Question Input, OptionList"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (80, "-wide")]  # noqa: RUF012 (Textual's own declaration)
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(at), f"tab('{name}')", show=False) for at, name in enumerate(_TABS, 1)),
        Binding("slash", "search", "Search"),
        Binding("ctrl+r", "reload", "Reload"),
        Binding("t", "toggle_dark", "Light/dark"),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._project_root = root
        self._runner = Runner()

    def compose(self) -> ComposeResult:
        with TabbedContent():
            for at, (name, tab) in enumerate(_TABS.items(), 1):
                yield TabPane(f"{at} {name.title()}", tab(self._runner, self._project_root), id=name)
        yield Static(text.plain(self._project_root.name), id="project")
        yield Footer()

    def on_unmount(self) -> None:
        self._runner.close(seconds=None)

    @property
    def tab(self) -> Panel:
        return self.query_one(f"#{self.query_one(TabbedContent).active} Panel", Panel)

    def action_tab(self, name: str) -> None:
        self.set_focus(None)  # or the tab that has it would come back
        self.query_one(TabbedContent).active = name
        self.tab.take_focus()

    def action_search(self) -> None:
        self.action_tab("search")
        self.query_one(Input).focus()

    def action_reload(self) -> None:
        self.tab.reload()

    @on(TabbedContent.TabActivated)
    def _load(self) -> None:
        if not self.tab.has_focus_within:
            self.tab.take_focus()
        self.tab.reload()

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
