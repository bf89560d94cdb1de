"""Erase a claim for good, and name the copies that are out of reach."""

from memorix.api.claims import Answer, answer, label
from memorix.api.jobs import signal
from memorix.api.project import Project
from memorix.core.text import one_line
from memorix.knowledge.claims import Claim

_COPIES_NAMED = 10


def purge_claim(project: Project, claim: Claim, by: str) -> Answer:
    from memorix.knowledge import purge as purging
    from memorix.store.restoring import set_aside_holding

    memory = project.memory
    claim, *earlier = doomed = purging.purge(memory, claim, by)
    signal(project, "claim")
    labels = ", ".join(label(memory, one) for one in earlier)
    wordings = f", with its earlier wordings {labels}" if earlier else ""
    pages = purging.clear_workspace(project.workspace, doomed)
    kept = set_aside_holding(memory.shelf(claim.scope).folder, [id_ for one in doomed for id_ in one.ids])
    places = list(dict.fromkeys([*map(str, kept), *pages, *purging.copies(project.root, doomed)]))
    more = f" and {len(places) - _COPIES_NAMED} more" if len(places) > _COPIES_NAMED else ""
    held = f" A copy remains in {one_line(', '.join(places[:_COPIES_NAMED]))}{more}." if places else ""
    message = f"Purged {label(memory, claim)}{wordings}.{held} Any export made before now still holds it."
    if any(one.shared for one in doomed):
        message += (
            " It was shared, so git's history holds it too. To hide it from the team, run"
            " `memorix knowledge share --pending` before you delete its older event files."
        )
    return answer(project, memory.find(claim.id), "purged", message)
