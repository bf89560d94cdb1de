"""Erase a claim for good, and name the copies that are out of reach."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.operations import Answer, answer, label

if TYPE_CHECKING:
    from memorix.project import Project

_COPIES_NAMED = 10


def purge_claim(project: Project, claim: Claim, by: str) -> Answer:
    from memorix.knowledge.purge import erasing as purging
    from memorix.knowledge.purge.quotes import TELLING
    from memorix.store.restoring import set_aside_holding

    memory = project.memory
    purged = purging.purge(memory, claim, by)
    claim, *earlier = doomed = purged.claims
    project.signal("claim")
    labels = ", ".join(label(memory, one) for one in earlier)
    wordings = f", with its earlier wordings {labels}" if earlier else ""
    pages = purging.clear_workspace(project.workspace, purged)
    signs = [
        *purged.quotes.words.secrets,
        *(text.lower() for text in purged.quotes.texts if len(text) >= TELLING),
    ]
    kept = set_aside_holding(memory.shelf(claim.scope).folder, signs)
    places = list(dict.fromkeys([*map(str, kept), *pages, *purging.copies(project.root, purged)]))
    message = f"Purged {label(memory, claim)}{wordings}."
    if holders := [label(memory, one) if (one := memory.get(id_)) else f"[{id_}]" for id_ in purged.holders]:
        message += f" The wording of {_listed(holders)} has some of the same: purge that too if it is secret."
    if places:
        message += f" A copy remains in {_listed(places)}."
    if others := purging.other_projects(memory, purged):
        message += f" Another project has it too: purge it in {_listed(others)} as well."
    message += " Any export made before now still holds it."
    if purged.quotes.words.secrets:
        message += " So does any commit that had a secret of it: change that secret."
    if any(one.shared for one in doomed):
        message += (
            " It was shared, so git's history holds it too. To hide it from the team, run"
            " `memorix knowledge share --pending` before you delete its older event files."
        )
    return answer(project, memory.find(claim.id), "purged", message)


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _COPIES_NAMED} more" if len(names) > _COPIES_NAMED else ""
    return one_line(", ".join(names[:_COPIES_NAMED])) + more
