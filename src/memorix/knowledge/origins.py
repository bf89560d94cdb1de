"""Where claims came from: conversations, documents, imported files and git history."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge import ingested
from memorix.knowledge.claims.claim import Claim, Evidence
from memorix.knowledge.claims.index.catalogue import Catalogue
from memorix.knowledge.claims.memory import Memory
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


class BornClaim(TypedDict):
    id: str  # short
    text: str
    draft: bool


class Origins(TypedDict):
    origins: list[OriginJson]  # newest first
    claims: list[BornClaim]  # of the origin that was named


def origin_of(claim: Claim) -> Origin:
    """Where a claim was born. It reads nothing."""
    return _origin(claim.evidence[0]) if claim.evidence else Origin("unknown", "direct")


@operation
def list_origins(project: Project, origin: str | None = None) -> Origins:
    """Each origin with the claims born in it; or the one with this id, with their text."""
    memory = project.memory
    claims = {claim.id: claim for claim in memory.every()}
    found = _grouped(list(claims.values()))
    if origin is None:
        return {"origins": found, "claims": []}
    if not (one := _chosen(found, origin, by_prefix=True)):
        raise MemorixError(
            f"No claim comes from {one_line(origin, 80)!r}. `memorix knowledge origins` lists the origins."
        )
    born: list[BornClaim] = [
        {"id": memory.short_id(claim), "text": claim.text, "draft": claim.review != "approved"}
        for claim in map(claims.__getitem__, one["claims"])
    ]
    return {"origins": [one], "claims": born}


def named(memory: Memory, reference: str, by_prefix: bool) -> str | None:
    """The id of that origin, of retired claims too. With `by_prefix`, a conversation's may be cut short."""
    found = _chosen(_grouped([*memory.every(), *memory.every(live=False)]), reference, by_prefix)
    return found["id"] if found else None


def sources_from(catalogue: Catalogue, origin: str) -> Iterator[tuple[Claim, set[str]]]:
    """Each claim that has sources from this origin, with their ids."""
    for claim in [*catalogue.each(), *catalogue.each(live=False)]:
        if sources := {item.source for item in claim.evidence if _origin(item).id == origin}:
            # An agent's citation of a file or a commit is only as good as the word that came with it.
            own = [item for item in claim.evidence if _is_own_word(item)]
            if own and all(item.source in sources for item in own):
                sources = {item.source for item in claim.evidence}
            yield claim, sources


def stop_reading(recorder: Recorder, origin: str) -> None:
    """No ingest reads it again until it is named."""
    if not recorder.shelf.personal:
        marks = ingested.marks(ingested.latest(recorder.ledger, origin))
        ingested.note(recorder.ledger, origin, recorder.at, marks=marks, removed=True)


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


def _chosen(origins: list[OriginJson], reference: str, by_prefix: bool) -> OriginJson | None:
    name = reference.strip().removeprefix("./")
    found = [one for one in origins if one["id"] == name]
    if not found and by_prefix and len(name) >= _SHORTEST_PREFIX:
        conversations = (one for one in origins if one["kind"] == "conversation")
        found = [one for one in conversations if one["id"].partition("#")[2].startswith(name)]
    if len(found) > 1:
        raise MemorixError(f"Several conversations' ids start with {one_line(name, 80)!r}. Give more of it.")
    return found[0] if found else None
