"""Shares claims: which of their events go into the workspace's files, and what is taken out of them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, TypedDict

from memorix.codegraph.anchors import judge
from memorix.codegraph.checkout import Checkout
from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_EVENT_FILE
from memorix.core.operations import operation
from memorix.knowledge.claims.answers import Mention, label, mention
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import ARCHIVING
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.sharing.event_files import FOLDER, is_inside, name_of
from memorix.knowledge.workspace.folder import Workspace
from memorix.repo.git import ignored
from memorix.store.ledger import redacted
from memorix.store.records import AnchorJson, Event

if TYPE_CHECKING:
    from memorix.project import Project

PRIVATE_SCOPES = ("user", "workspace", "task")


class Outgoing(Mention):
    events: list[str]  # the kinds of those that the team lacked


class Unpushed(Mention):
    """A claim about code that no pushed commit has."""

    anchor: str
    state: str  # the anchor's, in this worktree


class Sharing(TypedDict):
    claims: list[str]  # the ids of the `new`
    files: list[str]  # that were added, or would be
    dry_run: bool
    new: list[Outgoing]
    already: list[Mention]  # they were named, and the team has all of them
    private_successors: list[tuple[Mention, Mention]]  # a claim, and the private one that took its place
    unpushed: list[Unpushed]
    folder: str  # of the event files
    changed_config: str | None  # the name of the project's settings, if they must be committed too


@operation
def share(
    project: Project, ids: Sequence[str] = (), *, pending: bool = False, dry_run: bool = False
) -> Sharing:
    """Writes these claims' events into the versioned workspace. It adds files, and edits none.

    `pending` adds every private change to a shared claim, and the claims of the team's scope.
    """
    from memorix.knowledge.workspace.markdown_files import write

    if not ids and not pending:
        raise MemorixError("Name the claims to share, or ask for all pending changes with `--pending`.")
    workspace, memory = project.workspace(), project.memory
    if not workspace or not workspace.versioned:
        raise MemorixError(
            "Sharing needs a workspace in git. Make one with `memorix knowledge init --path docs/knowledge`."
        )
    checkout = project.checkout()
    memory.take_in(checkout=checkout)  # the shelf is read directly, and must have the files as they are
    shelf = memory.shelf("project")
    named = [_shareable(memory, memory.find(id_)) for id_ in ([ids] if isinstance(ids, str) else ids)]
    claims = _with_companions(shelf, [*named, *(_pending(shelf) if pending else ())])
    events = {claim.id: _unshared_events(shelf, claim) for claim in claims}
    new = [claim for claim in claims if events[claim.id]]
    files, unpushed = _files(project, checkout, new, events)
    _refuse_obstacles(workspace, list(files))
    done: Sharing = {
        "claims": [claim.id for claim in new],
        "files": sorted(map(workspace.shown, files)),
        "dry_run": dry_run,
        "new": [
            {**mention(memory, claim), "events": list(dict.fromkeys(one["kind"] for one in events[claim.id]))}
            for claim in new
        ],
        "already": [mention(memory, claim) for claim in named if not events[claim.id]],
        "private_successors": _private_successors(memory, claims),
        "unpushed": unpushed,
        "folder": workspace.shown(FOLDER),
        "changed_config": CONFIG_NAME if CONFIG_NAME in checkout.changed else None,
    }
    if files and not dry_run:
        for name, text in files.items():
            write(workspace.file(name), text)
        memory.expire()  # so that the next lookup takes the new files in
        project.signal("claim_written")
    return done


def _files(
    project: Project, checkout: Checkout, claims: Sequence[Claim], events: Mapping[str, list[Event]]
) -> tuple[dict[str, str], list[Unpushed]]:
    """The text of each event's file by its name, and the anchors whose code had to be left out."""
    from memorix.codegraph.anchors.reader import checkout_reader
    from memorix.knowledge.sharing.uncommitted import FIELD, PushedCode

    redactor = _Redactor(project.root, project.settings.data_dir, Path("~").expanduser())
    with checkout_reader(checkout) as reader:
        pushed = PushedCode(reader, project.memory.ledger)
        files = {
            name_of(event): redactor.file(pushed.event(event, claim.text))
            for claim in claims
            for event in events[claim.id]
        }
        cut = [
            (claim, anchor)
            for claim in claims
            for anchor in claim.anchors
            if claim.live and FIELD in pushed.anchor(anchor, claim.text).extra
        ]
    statuses = judge(checkout, [anchor for _, anchor in cut])
    return files, [
        {**mention(project.memory, claim), "anchor": anchor.spec, "state": status.state}
        for (claim, anchor), status in zip(cut, statuses, strict=True)
        # Where it is current and committed, the commit that has it goes out with the event.
        if status.state != "current" or anchor.path in checkout.changed
    ]


def _private_successors(memory: Memory, claims: Sequence[Claim]) -> list[tuple[Mention, Mention]]:
    going = {claim.id for claim in claims}
    return [
        (mention(memory, claim), mention(memory, later))
        for claim in claims
        if (later := memory.standing(claim)).id not in going and not later.shared
    ]


def _shareable(memory: Memory, claim: Claim) -> Claim:
    name = label(memory, claim)
    if claim.scope in PRIVATE_SCOPES and not claim.shared:
        raise MemorixError(
            f"{name} has the scope {claim.scope}, which stays private."
            " Store it again with `--scope team` to share it. Nothing was shared."
        )
    if claim.retired not in (None, "archived") and not claim.shared:
        instead = f" Share {label(memory, later)}." if (later := memory.standing(claim)).live else ""
        raise MemorixError(
            f"{name} is {claim.retired}, and the team never had it.{instead} Nothing was shared."
        )
    return claim


def _refuse_obstacles(workspace: Workspace, names: Sequence[str]) -> None:
    for name in names:
        if workspace.file(name).exists() and _is_ignored(workspace, [name]) is None:
            raise MemorixError(
                f"{workspace.shown(name)} is in the way, and doesn't hold its event."
                " Restore it from git, or delete it. Nothing was shared."
            )
    if first := _is_ignored(workspace, names):
        raise MemorixError(
            f"Git ignores {first}, so the team would never get it."
            " `git check-ignore -v` names the rule. Nothing was shared."
        )


def _is_ignored(workspace: Workspace, names: Sequence[str]) -> str | None:
    """The first of these files that git ignores."""
    if not names or not (workspace.project_root / ".git").exists():
        return None
    return next(iter(ignored(workspace.project_root, map(workspace.shown, names))), None)


def _unshared_events(shelf: Shelf, claim: Claim) -> list[Event]:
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


def _pending(shelf: Shelf) -> list[Claim]:
    """Shared claims that have changed in private, their new wordings, and claims of the team's scope."""
    waiting = shelf.catalogue.ever_keyed("unshared:")
    changed = [claim for claim in waiting if claim.shared]
    new = [*(claim for claim in waiting if not claim.shared), *(_last_wording(shelf, one) for one in changed)]
    ready = (one for one in new if one.live and one.review == "approved" and one.scope not in PRIVATE_SCOPES)
    return _unique([*changed, *(claim for claim in ready if not claim.shared)])


def _with_companions(shelf: Shelf, claims: Sequence[Claim]) -> list[Claim]:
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


class _Redactor:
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

    def _anchor(self, anchor: AnchorJson) -> AnchorJson:
        """What it kept of the code is dropped rather than reworded, or it would look changed."""
        clean = dict(anchor)
        if not is_inside(anchor["path"]):  # an imported one that never resolved
            clean["path"] = PureWindowsPath(anchor["path"]).name.strip(".") or "unknown"
        if self._value(anchor.get("text")) != anchor.get("text"):
            clean |= {"text": "", "partial": True}
        if "grounds" in anchor:
            clean["grounds"] = list(map(self._anchor, anchor["grounds"]))
        for name in {"watched", "marks"} & anchor.keys():
            clean[name] = [item for item in anchor[name] if self._value(item) == item]
        return clean


def _either_slash(folder: Path) -> str:
    return r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(folder))))


def _mentioned(shelf: Shelf, claim: Claim) -> set[str]:
    return {
        id_
        for event in _unshared_events(shelf, claim)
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
