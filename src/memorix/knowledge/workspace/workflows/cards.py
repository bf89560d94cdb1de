"""What a Workset needs of each workflow, cached by content so that reading one parses no YAML."""

import logging
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.sentences import sentences
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.file_cache import cached
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.review import approvals
from memorix.knowledge.workspace.review.approvals import Held
from memorix.knowledge.workspace.workflows.library import file_names
from memorix.knowledge.workspace.workflows.reading import read_workflow

_log = logging.getLogger(__name__)

_CACHE = "workflows-4"  # raise the number when a file would give another card
_STEP_BYTES = 170
_MARKUP = re.compile(
    r"^\s*(?:(?:[-*+>]|#+|\d+[.)]|\[[ x]\])\s+)+|^\s*// turbo.*|^\s*(?:`{3}|~{3}|---).*|\*\*"
)


class Card(NamedTuple):
    id: str
    title: str
    is_active: bool
    triggers: Sequence[str]
    lenses: Sequence[str]
    code: Sequence[str]
    phases: int
    phase: str  # the first one's title, if it has one of its own
    step: str  # and how its instructions begin
    from_repository: bool
    is_risky: bool


def active_cards(workspace: Workspace) -> tuple[list[Card], list[tuple[Card, Held]]]:
    """Those that may be served, and those that are held back. Files with errors are left out."""
    files = {}
    for name in file_names(workspace):
        try:
            text = markdown.read(workspace.root / name)
        except markdown.Malformed as error:
            _log.info("Left out %s: %s", name, error)
        else:
            files[digest(name, text)] = name, text
    wanted = {key: partial(_card, workspace, *file) for key, file in files.items()}
    cards = cached(workspace, _CACHE, wanted, lambda row: row and Card(*row))
    by_id: dict[str, Card] = {}
    held = []
    for key, card in cards.items():
        if card and card.is_risky and (file := approvals.held(workspace, *files[key])):
            held += [(card, file)] * card.is_active
        elif card:
            by_id.setdefault(card.id, card)
    return [card for card in by_id.values() if card.is_active], held


def _card(workspace: Workspace, name: str, text: str) -> Card | None:
    if not (workflow := read_workflow(name, text)[0]):
        return None
    first, from_repository = workflow.phases[0], bool(approvals.origin(workspace, name, text))
    return Card(
        redact(workflow.id),
        one_line(redact(workflow.title), 200),
        workflow.status == "active",
        [redact(trigger) for trigger in workflow.triggers],
        [redact(lens) for lens in workflow.lenses],
        [redact(reference) for reference in workflow.code],
        len(workflow.phases),
        "" if first.title == workflow.title else one_line(redact(first.title), 60),
        _opening(
            redact(first.instructions or ("" if first.title != workflow.title else workflow.description))
        ),
        from_repository,
        from_repository and bool(approvals.risks(name, text)),
    )


def _opening(instructions: str) -> str:
    """Whole sentences from the start. Where that isn't all, it says so."""
    text = ""
    for line in re.sub(r"(?s)<!--.*?-->", "", instructions[:4000]).split("\n"):
        if plain := one_line(_MARKUP.sub("", line)):
            is_item = not line.lstrip().startswith((plain[0], "**"))
            is_unended = text[-1:].isalnum() or text.endswith(("`", ")"))
            text += (";" if is_item and is_unended else "") + " " + plain
    shown = ""
    for sentence in sentences(text.strip()):
        if len(f"{shown} {sentence}".encode()) > _STEP_BYTES:
            cut = sentence.encode()[:_STEP_BYTES].decode(errors="ignore")
            return f"{shown} …".strip() if shown else (cut.rpartition(" ")[0] or cut) + "…"
        shown += f" {sentence.strip()}"
    return shown.strip()
