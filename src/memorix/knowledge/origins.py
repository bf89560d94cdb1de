"""Where claims came from: conversations, documents, imported files and git history."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge import ingested
from memorix.knowledge.claims import curation
from memorix.knowledge.claims.claim import Claim, Evidence
from memorix.knowledge.claims.curation import Reattribution, checked_reason, reattribute
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.sources import tool_row
from memorix.knowledge.ingested import HISTORY

if TYPE_CHECKING:
    from memorix.project import Project

_SHORTEST_PREFIX = 4


class Origin(NamedTuple):
    id: str  # `agent:claude#<conversation>`, a document's path, an imported file's name, or `git-history`
    kind: str  # conversation, document, import, history, or direct for `cli`, `api` and the like


class OriginJson(TypedDict):
    id: str
    kind: str
    first_at: str
    last_at: str
    claims: list[str]  # the ids of the live claims that were born in it, oldest first
    supports: list[str]  # of the other live claims that cite it


class Origins(TypedDict):
    origins: list[OriginJson]  # newest first
    message: str


def origin_of(claim: Claim) -> Origin:
    """Where a claim was born. It reads nothing."""
    return _origin(claim.evidence[0]) if claim.evidence else Origin("unknown", "direct")


@operation
def list_origins(project: Project, origin: str | None = None) -> Origins:
    """Each origin with the claims born in it; or the one with this id, with their text."""
    memory = project.memory
    claims = {claim.id: claim for claim in memory.every()}
    found = _grouped(list(claims.values()))
    if origin is not None:
        found = [_named(found, origin)]
    lines = []
    for one in found:
        more = f", supports {len(one['supports'])}" * bool(one["supports"])
        born = f"claims: {len(one['claims'])}{more}"
        lines.append(f"{one['kind']:12} {one['last_at'][:10]}  {one_line(one['id'])} ({born})")
        for id_ in one["claims"] if origin is not None else ():
            draft = "(draft) " * (claims[id_].review != "approved")
            lines.append(f"  [{memory.short_id(claims[id_])}] {draft}{one_line(claims[id_].text, 160)}")
    return {"origins": found, "message": "\n".join(lines) or "There are no claims yet."}


@operation
def remove_origin(
    project: Project, origin: str, *, reason: str | None = None, by: str = "api"
) -> Reattribution:
    """Withdraws all that came from an origin, and stops reading it.

    Claims with other evidence rest on that. The others are forgotten, reversibly, and a claim that one of
    those had superseded stands again.
    """
    memory = project.memory
    name = _named(_grouped([*memory.every(), *memory.every(live=False)]), origin)["id"]
    why = checked_reason(reason) or "Its origin was removed."

    def change(recorder: Recorder) -> dict[str, bool]:
        shelf, stands = recorder.shelf, {}
        undone: list[str] = []
        for claim in [*shelf.catalogue.each(), *shelf.catalogue.each(live=False)]:
            if sources := {item.source for item in claim.evidence if _origin(item).id == name}:
                # An agent's citation of a file or a commit is only as good as the word that came with it.
                own = [item for item in claim.evidence if _is_own_word(item)]
                if own and all(item.source in sources for item in own):
                    sources = {item.source for item in claim.evidence}
                stands[claim.id] = curation.detach(recorder, claim, sources, why)
                undone += claim.replaces if claim.live and not stands[claim.id] else ()
        for id_ in undone:  # grows where the origin revised its own revision
            old = shelf.catalogue.by_id(id_)
            if old and old.retired == "superseded" and stands.get(old.id, True):
                recorder.restore(old, "What superseded it was removed.")
            elif old:
                undone += [earlier for earlier in old.replaces if earlier not in undone]
        if not shelf.personal:
            before = ingested.latest(shelf.ledger, name)
            ingested.note(shelf.ledger, name, memory.now(), marks=ingested.marks(before), removed=True)
        return stands

    return reattribute(project, by, change, name)


def _is_own_word(item: Evidence) -> bool:
    return item.relation == "derives" or (item.kind == "observation" and item.locator != "quoted")


def _origin(item: Evidence) -> Origin:
    name, mark, _ = item.locator.partition("#")
    if item.relation == "derives" and item.kind in ("commit", "document"):
        return Origin(HISTORY, "history") if item.kind == "commit" else Origin(item.locator, "document")
    if item.kind != "observation":
        return Origin(f"{item.kind}:{name}", "direct")
    if row := tool_row(item):
        return Origin(row.tool, "import")
    if mark and name.partition(":")[0] == "agent":
        return Origin(item.locator, "conversation")
    return Origin(name, "import" if mark else "direct")


def _grouped(claims: list[Claim]) -> list[OriginJson]:
    found: dict[str, OriginJson] = {}
    for claim in claims:
        born = origin_of(claim)
        cited = (_origin(item) for item in claim.evidence if _is_own_word(item))
        for origin in dict.fromkeys((born, *cited)):
            at = claim.observed_at if origin == born else claim.touched_at
            blank = OriginJson(
                id=origin.id, kind=origin.kind, first_at=at, last_at=at, claims=[], supports=[]
            )
            one = found.setdefault(origin.id, blank)
            one["first_at"], one["last_at"] = min(one["first_at"], at), max(one["last_at"], at)
            (one["claims"] if origin == born else one["supports"]).append(claim.id)
    return sorted(found.values(), key=lambda one: (one["last_at"], one["id"]), reverse=True)


def _named(origins: list[OriginJson], reference: str) -> OriginJson:
    name = reference.strip().removeprefix("./")
    found = [one for one in origins if one["id"] == name] or [
        one
        for one in origins
        if one["kind"] == "conversation"
        and len(name) >= _SHORTEST_PREFIX
        and one["id"].partition("#")[2].startswith(name)
    ]
    if len(found) > 1:
        raise MemorixError(f"Several conversations' ids start with {one_line(name, 80)!r}. Give more of it.")
    if not found:
        raise MemorixError(
            f"No claim comes from {one_line(name, 80)!r}. `memorix knowledge origins` lists the origins."
        )
    return found[0]
