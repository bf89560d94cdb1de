"""The review tab: each item with its diff and evidence, to accept or reject."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from memorix.core.text import one_line
from memorix.knowledge.workspace.review.operations import (
    OpenedItem,
    Ruling,
    accept,
    reject,
    review_item,
    review_queue,
)
from memorix.surfaces.tui import text
from memorix.surfaces.tui.browser import Browser, Entry, View

_LISTED = 500
_REJECTING = {
    "conflict": "Rule that there is no conflict, and that each claim holds?",
    "draft": "Keep this claim out of every Workset?",
}


class Question(ModalScreen[str | None]):
    """Answers with the key of one of its choices, or with typed text if it has none. None is a no."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(self, question: str, choices: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._question = question
        self._choices = choices or {}

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(text.plain(self._question, "bold"))
            if self._choices:
                yield OptionList(*map(text.plain, self._choices.values()))
            else:
                yield Input(placeholder="Why, for the record (optional)")
            yield Static(text.plain("Enter confirms, Esc cancels.", text.QUIET))

    @on(OptionList.OptionSelected)
    def _chosen(self, choice: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._choices)[choice.option_index])

    @on(Input.Submitted)
    def _typed(self, typed: Input.Submitted) -> None:
        self.dismiss(typed.value)


class Review(Browser):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept", "Accept"),
        Binding("r", "reject", "Reject"),
    ]

    _item: OpenedItem

    async def listing(self) -> tuple[list[Entry], str, str]:
        queue = await self.backend.call(review_queue, limit=_LISTED)
        entries = [
            Entry(
                item["kind"],
                item["id"],
                text.row(
                    item["title"],
                    (item["kind"], text.WARNING if item["kind"] == "conflict" else text.ACCENT),
                    (item["at"][:10], text.QUIET),
                    ("outdated" * item["outdated"], text.WARNING),
                ),
            )
            for item in queue["items"]
        ]
        return entries, f"{sum(queue['counts'].values()):,} to review", "Nothing awaits review."

    async def view(self, entry: Entry) -> View:
        self._item = await self.backend.call(review_item, entry.key)
        return View(text.item_view(self._item))

    def action_accept(self) -> None:
        if not self.shown:  # only what is on the screen is ruled on
            return
        item = self._item
        if item["kind"] in ("conflict", "merge"):
            sides = {claim["id"]: one_line(claim["text"], 300) for claim in item["claims"]}
            self._ask(Question("Which claim stays?", sides), lambda id_: self._rule(accept, item, keep=id_))
        elif item["outdated"]:
            question = Question("The file has changed since.", {"force": "Patch it, if the patch still fits"})
            self._ask(question, lambda _: self._rule(accept, item, force=True))
        else:
            self._rule(accept, item)

    def action_reject(self) -> None:
        if not self.shown:
            return
        item = self._item
        question = Question(_REJECTING.get(item["kind"], "Reject this? It will not be proposed again."))
        self._ask(question, lambda why: self._rule(reject, item, reason=why.strip() or None))

    def _ask(self, question: Question, then: Callable[[str], None]) -> None:
        self.app.push_screen(question, lambda answer: None if answer is None else then(answer))

    def _rule(self, ruling: Callable[..., Ruling], item: OpenedItem, **options: Any) -> None:
        async def rule() -> None:
            try:
                done = await self.backend.call(ruling, item["id"], by="tui", **options)
                self.notify(one_line(done["message"]), markup=False)
            finally:
                self.reload()

        self.shown = None
        self.attempt(f"rule {item['id']}", rule, self.warn)
