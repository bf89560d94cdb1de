"""What a worktree's claims wait for, kept with the conversations so that a routine step opens no project."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from memorix.core.config import CONFIG_NAME
from memorix.knowledge.conversation_state import Watched
from memorix.repo.root import git_dirs
from memorix.workset import tuning

if TYPE_CHECKING:
    from memorix.surfaces.hooks.call import HookCall

Kind = Literal["paths", "symbols", "commands", "errors", "code"]


def watchlist(call: HookCall, root: Path, kind: Kind) -> Any:
    """As JSON gives it back: `anchored_paths`, or the rows of one of the lists of `Cues`."""
    keep_up(call, root)
    return call.store.watchlist(root, kind)


def keep_up(call: HookCall, root: Path) -> Watched:
    """Makes the lists anew if they may be out of date, which takes git and many imports."""
    noted = call.store.watched(root)
    if noted and noted.version == _version(call, root, noted.home):
        return noted
    from memorix.knowledge.claims.claim import digest
    from memorix.workset.cues.collecting import claims_with_cues, cues_of
    from memorix.workset.reminders import anchored_paths

    project = call.project(root)
    version = _version(call, root, str(project.home))
    lists: dict[str, Any] = {"paths": anchored_paths(project)}
    claims = claims_with_cues(project)
    # Most changes are a commit or a test run, which leave the claims as they were.
    stamp = digest(*(f"{claim.id} {claim.touched_at}" for claim in claims))
    if not noted or noted.claims != stamp:
        lists |= cues_of(claims)._asdict()
    is_crowded = sum(not claim.derived for claim in claims) > tuning.MOST_UNCROWDED
    call.store.note_watched(root, noted := Watched(str(project.home), version, stamp, is_crowded), lists)
    return noted


def _version(call: HookCall, root: Path, home: str) -> str:
    """Changes with the ledgers, the checked-out commit and the remotes. It runs no git."""
    own, common = git_dirs(root)
    ledgers = Path(home, "ledger.db"), call.settings.data_dir / "user/ledger.db"
    files = (*ledgers, root / CONFIG_NAME, own / "HEAD", own / "logs/HEAD", common / "config")
    return " ".join(map(_stamp, files))


def _stamp(file: Path) -> str:
    try:
        found = file.stat()
    except OSError:
        return "-"
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}"
