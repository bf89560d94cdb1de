"""Lists the kept conversations, and forgets, restores or erases one. The ledger remembers which are out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge import ingested
from memorix.knowledge.claims.answers import Mention, mention
from memorix.knowledge.passages.keeping import is_keeping
from memorix.knowledge.passages.passage import COMMITS, Kind, Passage
from memorix.knowledge.passages.salvaging import salvage

if TYPE_CHECKING:
    from memorix.knowledge.claims.memory import Memory
    from memorix.knowledge.claims.recorder import Recorder
    from memorix.project import Project

_SHORTEST_NAME = 4
_OPENING = 100  # characters


class KeptConversation(TypedDict):
    id: str  # of its first passage
    source: str
    client: str
    first_at: str
    last_at: str
    turns: int
    opening: str
    passed_over: int  # lines of its transcript
    forgotten: bool


class KeptConversations(TypedDict):
    keeping: bool
    conversations: list[KeptConversation]  # newest first
    more: int


class Forgetting(TypedDict):
    id: str | None  # None if all conversations were meant
    outcome: Literal["forgotten", "restored", "purged"]
    kind: Kind
    passages: int
    claims: list[Mention]  # they cited what was erased, and keep their own words


def is_forgotten(project: Project, source: str) -> bool:
    return ingested.latest(project.memory.ledger, source).get("removed") is True


def quotable(memory: Memory, commit: str, subject: str | None) -> str:
    """A commit's subject, unless the user has forgotten its message."""
    return "" if ingested.latest(memory.ledger, COMMITS + commit).get("removed") is True else subject or ""


def passage_named(project: Project, reference: str) -> Passage | None:
    """By its id's start, or by its conversation's for the first turn. A claim with that id comes first."""
    name, store = one_line(reference).strip("[] "), project.passages
    if len(name) < _SHORTEST_NAME or not store.exists() or _is_claim(project, name):
        return None
    with store.explained():
        found = store.named(name.lower()) or store.select(
            "number IN (SELECT min(number) FROM passages WHERE source = ?1 OR instr(source, '#' || ?1)"
            " GROUP BY source)",
            name,
        )
    found = [one for one in found if name in (one.source, one.source.partition("#")[2])] or found
    if len(found) > 1:
        raise MemorixError(f"Several passages' or conversations' ids start with {name!r}. Give more of it.")
    return found[0] if found else None


def require_passage(project: Project, reference: str) -> Passage:
    if not (passage := passage_named(project, reference)):
        raise MemorixError(
            f"No passage or conversation has the id {one_line(reference, 60)!r}."
            " `memorix conversations` lists them."
        )
    return passage


def citing(project: Project, passages: Sequence[Passage], live: bool = False) -> list[Mention]:
    memory = project.memory
    found = {claim.id: claim for one in passages for claim in memory.citing(one.id) if claim.live or not live}
    return [mention(memory, claim) for claim in found.values()]


@operation
def list_conversations(project: Project, limit: int = 20, offset: int = 0) -> KeptConversations:
    store, limit = project.passages, checked_limit(limit)
    listed: list[KeptConversation] = []
    salvage(project)
    with store.explained():
        spans = store.conversations()[max(offset, 0) :] if store.exists() else []
        for source, last_at, turns in spans[:limit]:
            (first,) = store.select("source = ? ORDER BY turn LIMIT 1", source)
            listed.append(
                {
                    "id": first.id,
                    "source": source,
                    "client": first.client,
                    "first_at": first.at,
                    "last_at": last_at,
                    "turns": turns,
                    "opening": one_line(" ".join(first.said_by("person")), _OPENING),
                    "passed_over": store.progress(source).passed_over,
                    "forgotten": is_forgotten(project, source),
                }
            )
    return {"keeping": is_keeping(project), "conversations": listed, "more": len(spans) - len(listed)}


@operation
def forget_conversation(
    project: Project, id: str, *, purge: bool = False, turns: int | None = None
) -> Forgetting:
    """The conversation or commit message that a passage is from. It is not quoted or read again.

    `turns` is how many the user saw of it. If it has gone on since, nothing is done.
    """
    passage = require_passage(project, id)
    if turns is not None and turns != len(project.passages.turns(passage.source)):
        from memorix.knowledge.claims.seen import Outdated

        raise Outdated("The conversation has gone on since you looked at it. Nothing was changed.")
    count, claims = _take_out(project, [passage.source], purge)
    return {
        "id": passage.id,
        "outcome": "purged" if purge else "forgotten",
        "kind": passage.kind,
        "passages": count,
        "claims": claims,
    }


@operation
def erase_conversations(project: Project) -> Forgetting:
    """All that are kept now. Later ones are kept, unless that has been refused."""
    salvage(project)  # or those of a damaged file would come back
    with project.passages.explained():
        sources = (
            [source for source, *_ in project.passages.conversations()] if project.passages.exists() else []
        )
    count, claims = _take_out(project, sources, purge=True) if sources else (0, [])
    project.passages.drop_damaged()
    return {"id": None, "outcome": "purged", "kind": "conversation", "passages": count, "claims": claims}


@operation
def restore_conversation(project: Project, id: str) -> Forgetting:
    passage = require_passage(project, id)
    count = restore_source(project, passage.source)
    return {"id": passage.id, "outcome": "restored", "kind": passage.kind, "passages": count, "claims": []}


def restore_source(project: Project, source: str) -> int:
    """What was erased stays so."""
    _note(project, [source], removed=False)
    with project.passages.writing():
        project.passages.show(source)
        return len(project.passages.turns(source))


def withdraw_origin(project: Project, origin: str) -> None:
    """For an origin of claims that has been removed: a conversation, or the history."""
    if project.passages.exists():
        with project.passages.writing():
            if origin == ingested.HISTORY:
                project.passages.drop_commits()
            project.passages.hide(origin)


def _take_out(project: Project, sources: Sequence[str], purge: bool) -> tuple[int, list[Mention]]:
    """How many passages there were, and the claims that have lost them as evidence."""
    store = project.passages
    _note(project, sources, removed=True)  # first, so that no job reads them on meanwhile
    with store.writing():
        passages = [one for source in sources for one in store.turns(source)]
        for source in sources:
            store.hide(source)
    if not purge:
        return len(passages), []
    from memorix.knowledge.purge.conversations import erase_traces

    erase_traces(project, [source.partition("#")[2] for source in sources if not source.startswith(COMMITS)])
    claims, ids = citing(project, passages), {one.id for one in passages}
    for claim in (project.memory.find(one["id"]) for one in claims):

        def detach(recorder: Recorder, id_: str = claim.id) -> None:
            for source in {one.source for one in recorder.now(id_).evidence if one.locator in ids}:
                recorder.event("detached", recorder.now(id_), source=source, reason="Its passage was erased.")

        project.memory.write(claim.scope, "cli", detach)
    with store.scrubbing():  # last, so that an erasure which was cut off can be asked for again
        for source in sources:
            store.erase(source)
    return len(passages), claims


def _note(project: Project, sources: Sequence[str], removed: bool) -> None:
    with project.passages.explained():
        turns = (project.passages.turns(one) for one in sources if one.startswith(COMMITS))
        commits = [COMMITS + one.commit for own in turns for one in own]

    def write(recorder: Recorder) -> None:
        for source in (*sources, *commits):
            before = ingested.latest(recorder.ledger, source)
            if bool(before.get("removed")) != removed:
                ingested.note(
                    recorder.ledger, source, recorder.at, marks=ingested.marks(before), removed=removed
                )

    project.memory.write("project", "cli", write)


def _is_claim(project: Project, name: str) -> bool:
    try:
        return bool(project.memory.find(name))
    except MemorixError:
        return False
