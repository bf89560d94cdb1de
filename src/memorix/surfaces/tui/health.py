"""The health tab: what `status` and `doctor` say."""

import asyncio
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.widgets import Static

from memorix.health.doctor import diagnose
from memorix.health.status import attention
from memorix.surfaces.agents.checks import agent_checks
from memorix.surfaces.tui import text
from memorix.surfaces.tui.browser import Panel


class Health(Panel):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("f", "fix", "Apply safe fixes")]

    _examining = False

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="detail"):
            yield Static(id="summary", markup=False)
            yield Static(id="verdict", markup=False)
            yield VerticalGroup(id="checks")

    def take_focus(self) -> None:
        self.query_one(".detail").focus()

    def reload(self) -> None:
        self._summarise()
        self._examine(fix=False)

    def action_fix(self) -> None:
        if self._examining:
            self.notify("The checks are still running.")
        self._examine(fix=True)

    def _summarise(self) -> None:
        place = self.query_one("#summary", Static)

        async def summarise() -> None:
            place.update(text.summary_view(await self.backend.call(attention)))

        self.attempt("summary", summarise, lambda message: place.update(text.plain(message, text.BAD)))

    def _examine(self, fix: bool) -> None:
        verdict, rows = self.query_one("#verdict", Static), self.query_one("#checks")
        heading = f"bold {text.ACCENT}"

        async def examine() -> None:
            # It opens the project for itself, on a thread of its own, so the other tabs don't wait.
            try:
                found = await asyncio.to_thread(
                    partial(diagnose, self.backend.root, fix=fix, agents=agent_checks)
                )
            finally:
                self._examining = False
            left = sum(not check["ok"] for check in found["checks"])
            fixable = sum(check["fixable"] for check in found["checks"])
            said = f"{left} failed" + f"; f mends {fixable}" * bool(fixable) if left else "all passed"
            verdict.update(text.plain(f"Checks: {said}", heading))
            await rows.remove_children()
            await rows.mount_all(
                HorizontalGroup(Static(name, classes="name"), Static(finding, classes="finding"))
                for name, finding in text.check_rows(found)
            )
            if fix:
                self._summarise()

        if not self._examining:
            self._examining = True
            verdict.update(text.plain("Fixing…" if fix else "Checking…", heading))
            self.attempt("checks", examine, self.warn)
