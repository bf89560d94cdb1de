"""What the page may ask for: each route's operation, and the arguments that it passes on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, signature
from typing import Any

from pydantic import TypeAdapter, ValidationError

from memorix.capture.conversations.learned import forget_command, list_commands
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.jobs.control import list_jobs, run_jobs
from memorix.knowledge.claims.browsing import browse_claims, list_conflicts, private_claims
from memorix.knowledge.claims.completing import complete_anchor
from memorix.knowledge.claims.curation import confirm, forget, pin, restore, revise
from memorix.knowledge.claims.overviews import claim_timeline, repository_map
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.passages.browsing import find_passages, read_conversation
from memorix.knowledge.passages.forgetting import list_conversations
from memorix.knowledge.workspace.pages.operations import compile_wiki, lint_wiki
from memorix.knowledge.workspace.pages.reading import find_broken_links, wiki_contents
from memorix.knowledge.workspace.review.operations import accept, reflect, reject, review_item, review_queue
from memorix.project import index
from memorix.surfaces.dashboard import changes, readings
from memorix.workset.context import served_worksets

_TYPES: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(("offset", "limit", "budget", "turns"), TypeAdapter(int)),
    **dict.fromkeys(("pinned", "force", "judging", "pending", "remove_when", "successor"), TypeAdapter(bool)),
    **dict.fromkeys(("anchors", "remove_anchors", "evidence", "ids"), TypeAdapter(list[str])),
}
_TEXT = TypeAdapter(str)


@dataclass(frozen=True)
class Operation:
    method: str
    run: Callable[..., object]
    takes: str = ""  # its arguments' names
    queue: str = "views"  # those of one queue take turns, so what can be slow has its own
    takes_steps: bool = False

    def arguments(self, given: Mapping[str, object]) -> dict[str, Any]:
        names, parameters = self.takes.split(), signature(self.run).parameters
        arguments = {}
        for name, value in given.items():
            if name not in names:
                raise MemorixError(
                    f"There is no argument {one_line(name, 40)!r}. It takes: {', '.join(names) or 'none'}."
                )
            try:
                arguments[name] = _TYPES.get(name, _TEXT).validate_python(value)
            except ValidationError as error:
                raise MemorixError(f"The {name} is not valid. {error.errors()[0]['msg']}.") from error
        for name in names:
            if name not in given and name in parameters and parameters[name].default is Parameter.empty:
                raise MemorixError(f"The {name} is missing.")
        return arguments


_read, _post = partial(Operation, "GET"), partial(Operation, "POST")
_undoable = partial(Operation, "POST", takes_steps=True)

OPERATIONS = {
    "pulse": _read(readings.beat, "judging"),
    "attention": _read(readings.summary),
    "timeline": _read(claim_timeline),
    "repository": _read(repository_map, "path"),
    "jobs": _read(list_jobs),
    "served": _read(served_worksets, "limit"),
    "claims": _read(browse_claims, "query standing kind scope verdict path offset limit"),
    "claim": _read(readings.claim, "id successor"),
    "private": _read(private_claims),
    "complete": _read(complete_anchor, "text"),
    "conflicts": _read(list_conflicts, "offset limit"),
    "conversations": _read(list_conversations, "offset limit"),
    "passages": _read(find_passages, "query offset limit"),
    "conversation": _read(read_conversation, "id"),
    "commands": _read(list_commands),
    "pages": _read(wiki_contents),
    "page": _read(readings.page, "name"),
    "broken-links": _read(find_broken_links),
    "lint": _read(lint_wiki, queue="slow"),
    "review": _read(review_queue, "kind limit"),
    "review-counts": _read(readings.waiting),
    "review-item": _read(review_item, "id"),
    "workflows": _read(readings.workflows),
    "workflow": _read(readings.workflow, "id"),
    "map": _read(readings.graph, "query path limit"),
    "explain": _post(readings.explanation, "task budget"),  # a task can be too long for a URL
    "add": _undoable(changes.of_claim(remember), "text anchors kind when evidence"),
    "confirm": _undoable(changes.of_claim(confirm), "id seen anchors reason"),
    "revise": _undoable(
        changes.of_claim(revise), "id seen text anchors remove_anchors kind when remove_when reason"
    ),
    "pin": _undoable(changes.of_claim(pin), "id seen pinned"),
    "retire": _undoable(changes.of_claim(forget), "id seen reason"),
    "restore": _undoable(changes.of_claim(restore), "id seen"),
    "accept": _undoable(changes.of_item(accept), "id seen keep force reason"),
    "reject": _undoable(changes.of_item(reject), "id seen reason"),
    "share": _undoable(changes.share, "ids pending"),
    "undo": _undoable(changes.undo, "step"),
    "reopen": _post(changes.reopen, "id"),
    "forget-conversation": _post(changes.forget, "id turns"),
    "restore-conversation": _post(changes.restore, "id"),
    "erase-conversation": _post(changes.erase, "id turns ids"),
    "forget-command": _post(forget_command, "id_"),
    "compile": _post(partial(compile_wiki, by=changes.BY), queue="slow"),
    "reflect": _post(partial(reflect, by=changes.BY), queue="slow"),
    "index": _post(index, queue="slow"),
    "run-jobs": _post(run_jobs, queue="slow"),
}
