"""Checks a branch against the team's claims, telling what it made stale from what was stale before it."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.anchors import Anchor, AnchorStatus
from memorix.codegraph.anchors.history import holds
from memorix.codegraph.anchors.reader import checkout_reader
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.verdicts import Judgement, was_doubted
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.answers import Mention, mention
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.details import change_of
from memorix.knowledge.claims.fold import fold, identity
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import ClaimJson, claim_json, judgements
from memorix.knowledge.sharing.event_files import name_of
from memorix.repo.git import fields, git, read_objects
from memorix.repo.history import commit_named

if TYPE_CHECKING:
    from memorix.project import Project


class BranchFinding(TypedDict):
    rule: str  # stale-claim or malformed-event
    path: str
    line: int | None
    claim: Mention | None
    reason: str  # what happened to the claim's code, or why the event's file can't be read


class BranchCheck(TypedDict):
    base: str  # the commit at which the branch began
    claims: list[ClaimJson]
    findings: list[BranchFinding]


@operation
def check_branch(project: Project, base: str) -> BranchCheck:
    """The shared claims that held where this branch left `base`, or that it adds, and no longer do.

    Private events don't count, so the answer is the one that CI gets.
    """
    project.workspace()  # a missing one must not pass for a clean branch
    memory, checkout = project.memory, project.checkout(finish_scan=True)
    branch = Branch(checkout, base)
    memory.take_in(checkout=checkout)
    result: BranchCheck = {"base": branch.fork, "claims": [], "findings": []}
    shared = memory.shared()
    added = {path.rpartition("/")[2] for path in branch.touched}
    for claim, judgement in zip(shared, judgements(shared, lambda: checkout), strict=True):
        doubted = [doubt.status for doubt in judgement.doubts]
        before = _anchors_without(memory, claim, added) if doubted else ()
        is_new = any(anchor not in before for anchor in claim.anchors)  # then it is stale on arrival
        broken = [
            status
            for status in doubted
            if status.state != "unknown"
            and (
                (status.anchor not in before if status.anchor in claim.anchors else is_new)
                or branch.broke(claim, judgement, status)
            )
        ]
        if broken and claim.servable(memory.now()):
            result["claims"].append(claim_json(claim, judgement, now=memory.now()))
            result["findings"] += [_finding(project, checkout, claim, judgement, status) for status in broken]
    result["findings"].sort(key=lambda finding: (finding["path"], finding["line"] or 0))
    result["findings"] += [
        {"rule": "malformed-event", "path": path, "line": None, "claim": None, "reason": why}
        for path, why in memory.unread().items()
        if path in branch.touched
    ]
    return result


class Branch:
    """The worktree, uncommitted edits included, since it parted from `base`."""

    def __init__(self, checkout: Checkout, base: str) -> None:
        self._checkout = checkout
        self.fork = _fork(checkout, base)
        listed = git(checkout.root, "diff-tree", "-r", "-z", "--name-only", "--no-renames", self.fork, "HEAD")
        self.touched = {*fields(listed), *checkout.changed}
        self._sources = cache(self._sources_like)

    def broke(self, claim: Claim, judgement: Judgement, status: AnchorStatus) -> bool:
        """Whether the code behind a doubt gave none at the fork."""
        anchor = status.anchor
        if not anchor.resolved:  # a new user of what the claim names
            return anchor not in claim.anchors and anchor.path in self.touched
        if anchor.kind == "folder":
            return any(path.startswith(f"{anchor.path}/") for path in self.touched)
        # It may have moved before the fork, so every file of its type that the branch touched is tried.
        sources = self._sources(PurePosixPath(anchor.path).suffix)
        if status.path in sources:
            with checkout_reader(self._checkout) as reader:
                then = reader.readable(sources[status.path], status.path) or b""
            if (doubted := was_doubted(self._checkout, claim.text, judgement, status, then)) is not None:
                return not doubted
        known = anchor.symbol or anchor.marks
        paths = [path for path in sources if known or path in (anchor.path, status.path)]
        with checkout_reader(self._checkout) as reader:
            return any(
                holds(
                    reader,
                    replace(anchor, path=path, symbol=symbol),
                    reader.readable(sources[path], path) or b"",
                )
                for path in paths
                for symbol in {anchor.symbol, status.symbol}
            )

    def _sources_like(self, suffix: str) -> dict[str, bytes]:
        paths = sorted(path for path in self.touched if PurePosixPath(path).suffix == suffix)
        contents = read_objects(self._checkout.root, [f"{self.fork}:{path}" for path in paths], timeout=300)
        return {path: content for path, content in zip(paths, contents, strict=True) if content is not None}


def _fork(checkout: Checkout, base: str) -> str:
    name = one_line(base, 80)
    if not checkout.has_git or not checkout.snapshot.revision:
        raise MemorixError(f"There is no commit here to compare with {name!r}. Run it in a git clone.")
    if not (commit := commit_named(checkout.root, base)):
        raise MemorixError(f"{name!r} is no commit here. Fetch it, or name another, such as origin/main.")
    fork = git(checkout.root, "merge-base", commit, "HEAD", ok=(0, 1)).decode().strip()
    if not fork:
        raise MemorixError(
            f"{name} and HEAD have no commit in common here."
            " If this is a shallow clone, run `git fetch --unshallow` (in GitHub Actions, fetch-depth: 0)."
        )
    return fork


def _anchors_without(memory: Memory, claim: Claim, files: set[str]) -> tuple[Anchor, ...]:
    """Its anchors by the shared events that are not in files of these names."""
    held = (event for id_ in claim.ids for event in memory.shelf("project").shared.events(id_))
    events = [event for event in held if name_of(event).rpartition("/")[2] not in files]
    return Claim.from_state(fold(events)).anchors if identity(events) else ()


def _finding(
    project: Project, checkout: Checkout, claim: Claim, judgement: Judgement, status: AnchorStatus
) -> BranchFinding:
    symbols = checkout.symbols(status.path) if status.path in checkout.files else []
    name = status.anchor.symbol or status.anchor.path
    change = change_of(checkout, judgement, status)
    return {
        "rule": "stale-claim",
        "path": status.path,
        "line": next((symbol.line for symbol in symbols if symbol.name == status.symbol), None),
        "claim": mention(project.memory, claim),
        "reason": f"{name} {change}",
    }
