"""Which of the ledger's events go with a claim that is shared, and what is taken out of them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_EVENT_FILE
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import ARCHIVING
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.sharing.event_files import is_inside
from memorix.store.ledger import redacted
from memorix.store.records import Event

PRIVATE_SCOPES = ("user", "workspace", "task")


def unshared_events(shelf: Shelf, claim: Claim) -> list[Event]:
    """Ours that this worktree's files lack. A teammate's are never passed on."""
    out = {event["id"] for id_ in claim.ids for event in shelf.shared.events(id_)}
    out.update(shelf.wordings.view(claim.ids).suspended)  # those go with the branch that they are true of
    own = [event for id_ in claim.ids for event in shelf.ledger.events(id_)]
    private = {event["id"] for event in own if event["kind"] in ARCHIVING}
    return [
        {**event, "follows": [id_ for id_ in event["follows"] if id_ not in private]}
        for event in own
        if event["id"] not in out
        and event["id"] not in private
        and (claim.retired != "purged" or event["kind"] == "purged")
    ]


def pending(shelf: Shelf) -> list[Claim]:
    """Shared claims that have changed in private, their new wordings, and claims of the team's scope."""
    waiting = shelf.catalogue.ever_keyed("unshared:")
    changed = [claim for claim in waiting if claim.shared]
    new = [*(claim for claim in waiting if not claim.shared), *(_last_wording(shelf, one) for one in changed)]
    ready = (one for one in new if one.live and one.review == "approved" and one.scope not in PRIVATE_SCOPES)
    return _unique([*changed, *(claim for claim in ready if not claim.shared)])


def with_companions(shelf: Shelf, claims: Sequence[Claim]) -> list[Claim]:
    """These, and the shared claims that they revised, disputed or were ruled against. Never a private one."""
    changed = [
        (claim, _mentioned(shelf, claim)) for claim in shelf.catalogue.ever_keyed("unshared:") if claim.shared
    ]
    found = _unique(claims)
    while True:
        ids = {id_ for claim in found for id_ in claim.ids}
        named = {id_ for claim in found for id_ in (*_mentioned(shelf, claim), *_earlier(shelf, claim))}
        more = [
            claim
            for claim, mentions in changed
            if claim.id not in ids and (mentions & ids or named.intersection(claim.ids))
        ]
        if not more:
            return found
        found += more


class Redactor:
    """Makes an event's file, without secrets or the paths of this machine."""

    def __init__(self, root: Path, data_dir: Path, home: Path) -> None:
        places = [(root, "."), (data_dir, "$MEMORIX_DATA_DIR"), (home, "~")]
        # A folder like /app or /root names nobody, and may as well be a route.
        self._places = [
            (re.compile(rf"(?<![\w.-]){_either_slash(folder)}(?![\w-]|\.\w)"), name)
            for folder, name in places
            if len(folder.parts) > 2
        ]

    def file(self, event: Event) -> str:
        """The same event gives the same bytes."""
        anchors = event["set"].get("anchors") if isinstance(event.get("set"), dict) else None
        clean = self._value(redacted(event))
        if isinstance(anchors, list):
            clean["set"]["anchors"] = [self._anchor(anchor) for anchor in redacted(anchors)]
        for item in clean.get("evidence", ()):
            if PureWindowsPath(item["locator"]).root or item["locator"].startswith(("~", "file:")):
                item["locator"] = PureWindowsPath(item["locator"]).name or item["locator"]
        text = json.dumps(clean, ensure_ascii=False, indent=2) + "\n"
        # What a reviewer can't see, such as a change of writing direction, is spelled out.
        text = "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
        if len(text.encode()) > LARGEST_EVENT_FILE:
            raise MemorixError(
                f"An event of {event['claim']} is over 1 MB. Store it anew with fewer anchors."
            )
        return text

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._value(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._value, value))
        if isinstance(value, str):
            for pattern, name in self._places:
                value = pattern.sub(name, value)
        return value

    def _anchor(self, anchor: dict[str, Any]) -> dict[str, Any]:
        """What it kept of the code is dropped rather than reworded, or it would look changed."""
        clean = dict(anchor)
        if not is_inside(anchor["path"]):  # an imported one that never resolved
            clean["path"] = PureWindowsPath(anchor["path"]).name.strip(".") or "unknown"
        if self._value(anchor.get("text")) != anchor.get("text"):
            clean |= {"text": "", "partial": True}
        for name in {"watched", "marks"} & anchor.keys():
            clean[name] = [item for item in anchor[name] if self._value(item) == item]
        return clean


def _either_slash(folder: Path) -> str:
    return r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(folder))))


def _mentioned(shelf: Shelf, claim: Claim) -> set[str]:
    return {
        id_
        for event in unshared_events(shelf, claim)
        for id_ in (event.get("successor"), event.get("against"), *event.get("distinct", ()))
        if id_
    }


def _earlier(shelf: Shelf, claim: Claim) -> Iterator[str]:
    ids = list(claim.replaces)
    for id_ in ids:
        yield id_
        if earlier := shelf.catalogue.by_id(id_):
            ids += [other for other in earlier.replaces if other not in ids]


def _last_wording(shelf: Shelf, claim: Claim) -> Claim:
    """A claim that only won a conflict against it is not one of its wordings."""
    seen = {claim.id}
    while (
        claim.successor
        and (later := shelf.catalogue.by_id(claim.successor))
        and later.id not in seen
        and set(later.replaces) & set(claim.ids)
    ):
        seen.add(later.id)
        claim = later
    return claim


def _unique(claims: Iterable[Claim]) -> list[Claim]:
    return list({claim.id: claim for claim in claims}.values())
