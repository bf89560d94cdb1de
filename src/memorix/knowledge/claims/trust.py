"""What a repository's files say is not the user's word: it is marked, and what could do harm waits."""

from collections.abc import Iterator, Sequence

from memorix.knowledge.claims.claim import digest, wording_key
from memorix.knowledge.claims.fold import State
from memorix.knowledge.claims.harm import could_do_harm
from memorix.store.ledger import Record

NOT_APPROVED = "comes from the repository's files and could do harm. It waits for the user's approval."
_TOLD = ("text", "subject", "predicate", "value", "topic_key", "kind", "alternatives", "tags")


def trust(state: State, own: Sequence[Record], shared: Sequence[Record]) -> State:
    """The fields that a claim gains from having events in the repository's files.

    Only the ledger's `own` events can approve, and only the very words that were shown then.
    """
    if "text" not in state:
        return {}
    ours = {event["id"] for event in own}
    wordings = {wording_key(text) for event in own if (text := _stated(event).get("text"))}
    is_foreign = wording_key(state["text"]) not in wordings
    theirs = {words for event in shared if event["id"] not in ours for words in _words(event)}
    harmful = {words for words in theirs if could_do_harm(words) and wording_key(words) not in wordings}
    found: State = {"foreign": True} if is_foreign else {}
    if harmful and all(event.get("approves") != digest(*sorted(harmful)) for event in own):
        found["unapproved"] = digest(*sorted(harmful))
        if state.get("review", "approved") == "approved":
            found["review"] = "needs-review"
    return found


def _stated(event: Record) -> Record:
    return stated if isinstance(stated := event.get("set"), dict) else {}


def _words(event: Record) -> Iterator[str]:
    """All of an event that an agent may come to read. A newer format's fields may have any shape."""
    evidence = event.get("evidence")
    cited = [item for item in evidence if isinstance(item, dict)] if isinstance(evidence, list) else []
    values = [event.get("reason"), *map(_stated(event).get, _TOLD), *(item.get("locator") for item in cited)]
    for value in values:
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
