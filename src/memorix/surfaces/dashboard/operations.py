"""What the page may ask for: each route's operation, and the arguments that it passes on."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from memorix import __version__
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.health.status import attention
from memorix.jobs.control import list_jobs, run_jobs
from memorix.knowledge.claims.browsing import browse_claims, code_changes, list_conflicts
from memorix.knowledge.claims.curation import confirm, forget, pin, restore, revise
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.overviews import claim_timeline, knowledge_map, repository_map
from memorix.knowledge.workspace.pages.operations import compile_wiki, lint_wiki
from memorix.knowledge.workspace.pages.reading import find_broken_links, linked_page, wiki_contents
from memorix.knowledge.workspace.review.operations import Ruling, accept, reject, review_item, review_queue
from memorix.knowledge.workspace.workflows.operations import workflow_list, workflow_show
from memorix.knowledge.workspace.workflows.reporting import workflow_runs
from memorix.project import Project, index
from memorix.surfaces.dashboard.markdown import outline
from memorix.surfaces.wording.claims import answer_json, diff_note
from memorix.surfaces.wording.health import badges
from memorix.surfaces.wording.review import ruling_text
from memorix.surfaces.wording.worksets import explained
from memorix.workset.context import served_worksets
from memorix.workset.explanation import explain
from memorix.workset.tuning import DEFAULT_BUDGET

_T = TypeVar("_T")

_BY = "dashboard"  # the author of its events
_TYPES: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(("offset", "limit", "budget"), TypeAdapter(int)),
    **dict.fromkeys(("pinned", "force"), TypeAdapter(bool)),
    **dict.fromkeys(("anchors", "remove_anchors"), TypeAdapter(list[str])),
}
_TEXT = TypeAdapter(str)


@dataclass(frozen=True)
class Operation:
    method: str
    run: Callable[..., object]
    takes: str = ""  # its arguments' names
    queue: str = "views"  # those of one queue take turns, so what can be slow has its own

    def arguments(self, given: Mapping[str, object]) -> dict[str, Any]:
        names, parameters = self.takes.split(), inspect.signature(self.run).parameters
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
        required = {name for name, one in parameters.items() if one.default is inspect.Parameter.empty}
        for name in names:
            if name in required and name not in given:
                raise MemorixError(f"The {name} is missing.")
        return arguments


def _about(project: Project) -> object:
    return {"name": project.root.name, "root": str(project.root), "version": __version__}


def _attention(project: Project) -> object:
    summary = attention(project)
    return {**summary, "badges": badges(summary)}


def _code(project: Project, id: str) -> object:
    changes = code_changes(project, id)
    places = [*changes["anchors"], *(one for one in changes["grounds"] if one["bears"])]
    return {"anchors": [{**one, "note": diff_note(one)} for one in places]}


def _page(project: Project, name: str) -> object:
    page = linked_page(project, name)
    return {**page, "text": None, "body": outline(page["text"], page["links"])}


def _explain(project: Project, task: str, budget: int = DEFAULT_BUDGET) -> object:
    explanation = explain(project, task, budget)
    return {**explanation, "message": explained(explanation)}


def _map(project: Project, query: str = "", path: str = "", limit: int = 80) -> object:
    from memorix.surfaces.dashboard.map_layout import laid_out

    return laid_out(knowledge_map(project, query, path=path, limit=limit))


def _change(operation: Callable[..., _T], takes: str, as_json: Callable[[_T], object]) -> Operation:
    @wraps(operation)  # its signature says which arguments are needed
    def change(project: Project, **arguments: Any) -> object:
        return as_json(operation(project, by=_BY, **arguments))

    return Operation("POST", change, takes)


def _ruling_json(ruling: Ruling) -> object:
    return {**ruling, "message": ruling_text(ruling)}


OPERATIONS = {
    "project": Operation("GET", _about),
    "attention": Operation("GET", _attention, queue="health"),
    "timeline": Operation("GET", claim_timeline),
    "repository": Operation("GET", repository_map, "path"),
    "jobs": Operation("GET", list_jobs),
    "served": Operation("GET", served_worksets, "limit"),
    "claims": Operation("GET", browse_claims, "query standing kind scope verdict path offset limit"),
    "claim": Operation("GET", show, "id"),
    "code": Operation("GET", _code, "id"),
    "conflicts": Operation("GET", list_conflicts, "offset limit"),
    "pages": Operation("GET", wiki_contents),
    "page": Operation("GET", _page, "name"),
    "broken-links": Operation("GET", find_broken_links, queue="health"),
    "lint": Operation("GET", lint_wiki, queue="slow"),
    "review": Operation("GET", review_queue, "kind limit"),
    "review-item": Operation("GET", review_item, "id"),
    "workflows": Operation("GET", workflow_list),
    "workflow": Operation("GET", workflow_show, "id"),
    "runs": Operation("GET", workflow_runs, "id limit"),
    "map": Operation("GET", _map, "query path limit"),
    "explain": Operation("POST", _explain, "task budget"),  # a task can be too long for a URL
    "confirm": _change(confirm, "id anchors reason", answer_json),
    "revise": _change(revise, "id text anchors remove_anchors kind reason", answer_json),
    "pin": _change(pin, "id pinned", answer_json),
    "retire": _change(forget, "id reason", answer_json),
    "restore": _change(restore, "id", answer_json),
    "accept": _change(accept, "id keep force reason", _ruling_json),
    "reject": _change(reject, "id reason", _ruling_json),
    "compile": Operation("POST", partial(compile_wiki, by=_BY), queue="slow"),
    "index": Operation("POST", index, queue="slow"),
    "run-jobs": Operation("POST", run_jobs, queue="slow"),
}
