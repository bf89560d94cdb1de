"""What a worktree's claims wait for, kept with the conversations so that a routine step opens no project."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from memorix.core.config import CONFIG_NAME
from memorix.knowledge.conversation_state import Watched
from memorix.repo.root import git_dirs

if TYPE_CHECKING:
    from memorix.knowledge.claims.claim import Claim
    from memorix.surfaces.hooks.call import HookCall

_FORMAT = "3"  # raise it when what a cue holds changes: the lists are then made anew
_MOST_READ_AT_ONCE = 1000

Kind = Literal["paths", "symbols", "commands", "errors", "code"]


def watchlist(call: HookCall, root: Path, kind: Kind) -> Any:
    """As JSON gives it back: `anchored_paths`, or the rows of one of the lists of `Cues`."""
    keep_up(call, root)
    return call.store.watchlist(root, kind)


def keep_up(call: HookCall, root: Path) -> Watched:
    """Makes the lists anew if they may be out of date, which takes git and many imports."""
    noted = call.store.watched(root)
    if noted and (root in call.read_in_part or noted.version == _version(call, root, noted.home)):
        return noted
    from memorix.workset.cues.collecting import claims_with_cues
    from memorix.workset.recall.crowds import is_crowded
    from memorix.workset.reminders import anchored_paths

    project = call.project(root)
    version = _version(call, root, str(project.home))
    paths, claims = anchored_paths(project), claims_with_cues(project)
    lists, is_whole = _renewed(call.store.watchlists(root), claims)
    noted = Watched(str(project.home), version if is_whole else "", is_crowded(project.memory))
    if not is_whole:
        call.read_in_part.add(root)
    call.store.note_watched(root, noted, {**lists, "paths": paths})
    return noted


def _renewed(old: dict[str, Any], claims: list[Claim]) -> tuple[dict[str, Any], bool]:
    """Only the claims that have changed are read, and of very many the next hook reads more."""
    from memorix.knowledge.claims.claim import digest
    from memorix.workset.cues.collecting import cues_of

    stamps = {one.id: digest(_FORMAT, f"{one.touched_at} {one.when} {one.errors}") for one in claims}
    kept = {id_ for id_, stamp in old.get("stamps", ()) if stamps.get(id_) == stamp}
    changed = [claim for claim in claims if claim.id not in kept]
    read = changed[:_MOST_READ_AT_ONCE]
    new = {**cues_of(read)._asdict(), "stamps": [(claim.id, stamps[claim.id]) for claim in read]}
    lists = {
        kind: [*rows, *(row for row in old.get(kind, ()) if row[0] in kept)] for kind, rows in new.items()
    }
    return lists, len(read) == len(changed)


def _version(call: HookCall, root: Path, home: str) -> str:
    """Changes with the ledgers, the checked-out commit and the remotes. It runs no git."""
    own, common = git_dirs(root)
    ledgers = Path(home, "ledger.db"), call.settings.data_dir / "user/ledger.db"
    files = (*ledgers, root / CONFIG_NAME, own / "HEAD", own / "logs/HEAD", common / "config")
    return " ".join([_FORMAT, *map(_stamp, files)])


def _stamp(file: Path) -> str:
    try:
        found = file.stat()
    except OSError:
        return "-"
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}"
