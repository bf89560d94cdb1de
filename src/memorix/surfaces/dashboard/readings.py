"""What a view reads in one call, where that takes more than one operation."""

from memorix.health.status import attention
from memorix.knowledge.claims.browsing import code_changes
from memorix.knowledge.claims.details import SourceJson, show
from memorix.knowledge.claims.overviews import knowledge_map
from memorix.knowledge.passages.browsing import gist
from memorix.knowledge.passages.forgetting import passage_named
from memorix.knowledge.workspace.pages.reading import linked_page
from memorix.knowledge.workspace.review.items import counts
from memorix.knowledge.workspace.review.proposals import last_rejected
from memorix.knowledge.workspace.workflows.operations import workflow_list, workflow_show
from memorix.knowledge.workspace.workflows.reporting import failing_gates, workflow_runs
from memorix.project import Project
from memorix.surfaces.dashboard.markdown import outline
from memorix.surfaces.pulse import pulse
from memorix.surfaces.wording.claims import diff_note
from memorix.surfaces.wording.health import badges
from memorix.surfaces.wording.worksets import explained
from memorix.workset.explanation import explain
from memorix.workset.tuning import DEFAULT_BUDGET

_RUNS = 20


def beat(project: Project, judging: bool = False) -> object:
    about = {"name": project.root.name, "root": str(project.root)}
    return {**about, **pulse(project, judging)}


def waiting(project: Project) -> object:
    return counts(project.memory, project.usable_workspace())


def summary(project: Project) -> object:
    found = attention(project)
    return {**found, "badges": badges(found)}


def claim(project: Project, id: str, successor: bool = False) -> object:
    """With `successor`, the one that has taken its place. Its `seen` is never newer than its code."""
    memory, workspace = project.memory, project.usable_workspace()
    shown = show(project, memory.standing(memory.find(id)).id if successor else id)
    changes = code_changes(project, shown["id"])
    return {
        **shown,
        "code": [{**one, "note": diff_note(one)} for one in changes["anchors"]],
        "grounds": [{**one, "note": diff_note(one)} for one in changes["grounds"]],
        "users": changes["users"],
        "sources": [_with_passage(project, source) for source in shown["sources"]],
        "has_team": bool(workspace and workspace.versioned),
    }


def _with_passage(project: Project, source: SourceJson) -> SourceJson:
    passage = passage_named(project, source["locator"]) if source["kind"] == "passage" else None
    return {**source, "text": gist(passage)} if passage else source


def page(project: Project, name: str) -> object:
    found = linked_page(project, name)
    body, rejected = outline(found["text"], found["links"]), last_rejected(project.memory.ledger, name)
    return {**found, "text": None, "body": body, "rejected": rejected}


def workflows(project: Project) -> object:
    return {**workflow_list(project), "failing": failing_gates(project)}


def workflow(project: Project, id: str) -> object:
    found = workflow_show(project, id)
    return {
        **found,
        **workflow_runs(project, id, _RUNS),
        "description": outline(found["description"], {}),
        "notes": outline(found["notes"], {}),
        "phases": [{**one, "instructions": outline(one["instructions"], {})} for one in found["phases"]],
    }


def explanation(project: Project, task: str, budget: int = DEFAULT_BUDGET) -> object:
    found = explain(project, task, budget)
    return {**found, "message": explained(found)}


def graph(project: Project, query: str = "", path: str = "", limit: int = 80) -> object:
    from memorix.surfaces.dashboard.map_layout import laid_out

    return laid_out(knowledge_map(project, query, path=path, limit=limit))
