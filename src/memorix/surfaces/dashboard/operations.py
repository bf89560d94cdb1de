"""What the page may ask for: each route's operation in `api`, and the arguments that it passes on."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from memorix import __version__, api
from memorix.api.pages import find_broken_links
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.surfaces.dashboard.markdown import outline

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
    lane: str = "views"  # those of one lane take turns, so what can be slow has a lane apart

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
        for name in names:
            if (
                name not in given
                and name in parameters
                and parameters[name].default is inspect.Parameter.empty
            ):
                raise MemorixError(f"The {name} is missing.")
        return arguments


def _about(project: api.Project) -> object:
    return {"name": project.root.name, "root": str(project.root), "version": __version__}


def _page(project: api.Project, name: str) -> object:
    page = api.linked_page(project, name)
    return {**page, "text": None, "body": outline(page["text"], page["links"])}


def _map(project: api.Project, query: str = "", path: str = "", limit: int = 80) -> object:
    from memorix.surfaces.dashboard.layout import laid_out

    return laid_out(api.knowledge_map(project, query, path=path, limit=limit))


def _change(operation: Callable[..., object], takes: str = "", lane: str = "views") -> Operation:
    return Operation("POST", partial(operation, by=_BY), takes, lane)


OPERATIONS = {
    "project": Operation("GET", _about),
    "attention": Operation("GET", api.attention, lane="health"),
    "timeline": Operation("GET", api.claim_timeline),
    "repository": Operation("GET", api.repository_map, "path"),
    "jobs": Operation("GET", api.list_jobs),
    "served": Operation("GET", api.served_worksets, "limit"),
    "claims": Operation("GET", api.browse_claims, "query standing kind scope freshness path offset limit"),
    "claim": Operation("GET", api.show, "id"),
    "code": Operation("GET", api.code_changes, "id"),
    "conflicts": Operation("GET", api.list_conflicts, "offset limit"),
    "pages": Operation("GET", api.wiki_contents),
    "page": Operation("GET", _page, "name"),
    "broken-links": Operation("GET", find_broken_links, lane="health"),
    "lint": Operation("GET", api.lint_wiki, lane="slow"),
    "review": Operation("GET", api.review_queue, "kind limit"),
    "review-item": Operation("GET", api.review_item, "id"),
    "workflows": Operation("GET", api.workflow_list),
    "workflow": Operation("GET", api.workflow_show, "id"),
    "runs": Operation("GET", api.workflow_runs, "id limit"),
    "map": Operation("GET", _map, "query path limit"),
    "explain": Operation("POST", api.explain, "task budget"),  # a task can be too long for a URL
    "confirm": _change(api.confirm, "id anchors reason"),
    "revise": _change(api.revise, "id text anchors remove_anchors kind reason"),
    "pin": _change(api.pin, "id pinned"),
    "retire": _change(api.forget, "id reason"),
    "restore": _change(api.restore, "id"),
    "accept": _change(api.accept, "id keep force reason"),
    "reject": _change(api.reject, "id reason"),
    "compile": _change(api.compile_wiki, lane="slow"),
    "index": Operation("POST", api.index, lane="slow"),
    "run-jobs": Operation("POST", api.run_jobs, lane="slow"),
}
