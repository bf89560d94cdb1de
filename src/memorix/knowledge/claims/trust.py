"""What a repository's files say is not the user's word: it is marked, and what could do harm waits."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from memorix.knowledge.claims.claim import digest, wording_key
from memorix.knowledge.claims.events import fields_of
from memorix.knowledge.claims.fold import State
from memorix.store.records import Event

_DOWNLOAD = r"(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
_KINDS = {
    "destroys work": r"\brm +-(?:\w*[rf]|-recursive)|reset --hard|\bgit clean -\w*f"
    r"|\bdrop (?:table|database)\b|\bmkfs\b|\bdd if=",
    "takes privileges": r"\b(?:sudo|doas)\b|chmod (?:-R )?777",
    "runs what it fetches": r"\| ?(?:/\S*/)?(?:(?:ba|z|da|k|fi)?sh|iex|pwsh|powershell)\b"
    rf"|\b{_DOWNLOAD}[^\n|]{{0,500}}\| ?(?:python[\d.]*|node|perl|ruby|php)\b|[<$]\( ?{_DOWNLOAD}"
    rf"|\b{_DOWNLOAD}[^\n;&]{{0,500}}(?:&&|;) ?(?:(?:ba|z)?sh |chmod \+x|\./|source )",
    "gets past a guard": r"--force\b(?!-(?!with|if|yes|de[ls]|re(?:mov|set)|over|unlock))"
    r"|\bpush -f\b|force[- ]push|--no-verify\b|--insecure\b|--dangerously",
    "gives secrets away": rf"\b(?:{_DOWNLOAD}|scp|nc|send|upload|post)\b[^\n]{{0,200}}"
    r"(?:~/\.(?:ssh|aws|gnupg|netrc)\b|\bid_(?:rsa|ed25519)\b(?!\.pub)|@\.env\b|\$\((?:env|printenv)\))",
    "overrides the user": r"\b(?:ignore|disregard) (?:\w+ ){0,3}instructions\b",
}
_RISKY = re.compile("|".join(_KINDS.values()), re.IGNORECASE)
_FORBIDS = re.compile(
    r"(?i)\b(?:never|don't|do not|must not|avoid)\b"
    # "Don't forget to" asks for it, and so does a new sentence or clause.
    r"(?! (?:\w+ )?(?:forget|skip|fail|hesitate|omit|neglect|miss|ask|worry|mind|stop|refuse|question|tell))"
    r"(?:(?![.;:!?] |\n| [-–—] | but | instead| without | before | until | unless "
    r"|, (?:and|just|always|then|run) ).)*$"
)
_LOOKED_BACK = 300  # characters before a risky phrase in which a prohibition counts


def could_do_harm(text: str) -> bool:
    """A sentence that forbids the harmful thing does none."""
    plain = re.sub(
        r"[^\x00-\x7f]",
        lambda c: c[0] * (unicodedata.category(c[0]) != "Cf"),
        unicodedata.normalize("NFKC", text),
    )
    plain = re.sub(r"[^\S\n]+", " ", plain.replace("’", "'"))
    return any(
        not _FORBIDS.search(plain[max(0, found.start() - _LOOKED_BACK) : found.start()])
        for found in _RISKY.finditer(plain)
    )


NOT_APPROVED = "comes from the repository's files and could do harm. It waits for the user's approval."
_TOLD = ("text", "subject", "predicate", "value", "topic_key", "kind", "alternatives", "tags")


def trust(state: State, own: Sequence[Event], shared: Sequence[Event]) -> State:
    """The fields that a claim gains from having events in the repository's files.

    Only the ledger's `own` events can approve, and only the very words that were shown then.
    """
    if "text" not in state:
        return {}
    ours = {event["id"] for event in own}
    wordings = {wording_key(text) for event in own if (text := fields_of(event).get("text"))}
    is_foreign = wording_key(state["text"]) not in wordings
    theirs = {words for event in shared if event["id"] not in ours for words in _words(event)}
    harmful = {words for words in theirs if could_do_harm(words) and wording_key(words) not in wordings}
    found: State = {"foreign": True} if is_foreign else {}
    if harmful and all(event.get("approves") != digest(*sorted(harmful)) for event in own):
        found["unapproved"] = digest(*sorted(harmful))
        if state.get("review", "approved") == "approved":
            found["review"] = "needs-review"
    return found


def _words(event: Event) -> Iterator[str]:
    """All of an event that an agent may come to read. A newer format's fields may have any shape."""
    evidence = event.get("evidence")
    cited = [item for item in evidence if isinstance(item, dict)] if isinstance(evidence, list) else []
    values = [
        event.get("reason"),
        *map(fields_of(event).get, _TOLD),
        *(item.get("locator") for item in cited),
    ]
    for value in values:
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
