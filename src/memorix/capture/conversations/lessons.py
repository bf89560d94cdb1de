"""Ties a claim to the error that it was stored after, so that it is told when that error comes again."""

from __future__ import annotations

import time
from contextlib import closing
from typing import TYPE_CHECKING

from memorix.capture.conversations.errors import error_words, is_telling
from memorix.core.operations import operation
from memorix.core.terms import terms
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.conversation_state import NAME, Conversations, SeenError

if TYPE_CHECKING:
    from memorix.project import Project

_RECENT_SECONDS = 30 * 60
_CONVERSATIONS_SEEN = 5
_MOST_ERRORS = 6  # lines, for one claim
_CURES = ("note", "gotcha", "fix")


@operation
def tie_to_error(project: Project, id: str, by: str) -> None:
    """If `by` names no conversation, as on the command line, it is the one here that was last at work."""
    claim = project.memory.find(id)
    if claim.scope == "user" or not (project.settings.data_dir / NAME).exists():
        return
    root = str(project.root)
    with closing(Conversations(project.settings.data_dir)) as store:
        here = (key for key, _, one in store.recent(_CONVERSATIONS_SEEN) if root in one.projects)
        key = by if "#" in by else next(here, "")
        if not store.get(key).errors:
            return
        with store.editing(key) as conversation:
            since = time.time() - _RECENT_SECONDS
            errors = [error for error in conversation.errors if error["root"] == root and error["at"] > since]
            meant = _meant(claim, errors, conversation.work(project.root)["files"])
            # The first claim is the lesson. Any later one has to speak of the error.
            conversation.errors = [{**error, "is_answered": True} for error in errors]
    if meant and not set(meant["lines"]) <= set(claim.errors):

        def change(recorder: Recorder) -> None:
            now = recorder.now(claim.id)
            lines = list(dict.fromkeys([*meant["lines"], *now.errors]))[:_MOST_ERRORS]
            recorder.event("amended", now, set={"errors": lines})

        project.memory.write("project", by, change)


def _meant(claim: Claim, newest_first: list[SeenError], edited: list[str]) -> SeenError | None:
    own = set(terms(f"{claim.text} {claim.when or ''}"))

    def shared(error: SeenError) -> int:
        words = filter(is_telling, error_words(" ".join([error["command"], *error["lines"]])))
        return len(own.intersection(terms(" ".join(words))))

    if not newest_first:
        return None
    if shared(closest := max(newest_first, key=shared)) > closest["is_answered"]:
        return closest
    given = {anchor.path for anchor in claim.anchors if not anchor.found}
    may_be_a_cure = claim.kind in _CURES and (not given or not given.isdisjoint(edited))
    return newest_first[0] if may_be_a_cure and not newest_first[0]["is_answered"] else None
