"""The sentences for sharing claims with a team, and for checking a branch against them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memorix.core.text import counted, one_line
from memorix.surfaces.wording.claims import label, quoted

if TYPE_CHECKING:
    from memorix.knowledge.sharing.branches import BranchCheck, BranchFinding
    from memorix.knowledge.sharing.outgoing import Sharing, Unpushed

_LISTED = 20
_TO_MEND = "Confirm, revise or forget a stale claim, then run `memorix knowledge share --pending`."
_TITLES = {"stale-claim": "Stale shared claim", "malformed-event": "Unreadable shared event"}
_WHAT_THE_TEAM_GETS = {
    "current": ". The event leaves that code out, so commit the two together.",
    "elsewhere": ", so the team gets it as a caution until that code is merged.",
}
_STALE = ", so the team gets it as a caution. If it holds here, confirm it and share it again."


def sharing_text(done: Sharing) -> str:
    verb, new = "Would share" if done["dry_run"] else "Shared", done["new"]
    lines = [
        f"{verb} {quoted(one) if one['text'] else label(one)}: {', '.join(one['events'])}."
        for one in new[:_LISTED]
    ]
    if len(new) > _LISTED:
        lines.append(f"And {len(new) - _LISTED:,} more.")
    lines += [f"{label(one)} is shared already." for one in done["already"][:_LISTED]]
    lines += [
        f"{label(old)} gave way to {label(later)}, which stays private until you share it."
        for old, later in done["private_successors"][:_LISTED]
    ]
    lines += map(_unpushed_line, done["unpushed"][:_LISTED])
    if done["files"] and not done["dry_run"]:
        config = f", and {name}" if (name := done["changed_config"]) else ""
        lines.append(f"Commit the {counted(len(done['files']), 'new file')} in {done['folder']}{config}.")
    return "\n".join(lines) or "Nothing is waiting to be shared."


def sharing_json(done: Sharing) -> dict[str, object]:
    return {"claims": done["claims"], "files": done["files"], "message": sharing_text(done)}


def _unpushed_line(one: Unpushed) -> str:
    about = f"{label(one)} is about code in {one_line(one['anchor'])} that no pushed commit has"
    return about + _WHAT_THE_TEAM_GETS.get(one["state"], _STALE)


def branch_text(checked: BranchCheck, base: str) -> str:
    """`base` as it was typed."""
    lines = []
    for finding in checked["findings"]:
        line = f":{finding['line']}" if finding["line"] else ""
        lines.append(one_line(f"{finding['path']}{line}: {_message(finding)}"))
    count = len(checked["claims"])
    lines.append(f"Shared claims made stale since {one_line(base)}: {count or 'none'}.")
    return "\n".join([*lines, _TO_MEND] if count else lines)


def branch_json(checked: BranchCheck, base: str) -> dict[str, object]:
    findings = [
        {
            "rule": one["rule"],
            "path": one["path"],
            "line": one["line"],
            "claim": one["claim"]["id"] if one["claim"] else None,
            "message": _message(one),
        }
        for one in checked["findings"]
    ]
    return {**checked, "findings": findings, "message": branch_text(checked, base)}


def github_annotation(finding: BranchFinding, is_error: bool) -> str:
    """A workflow command of GitHub Actions."""
    properties = {"file": finding["path"], "line": finding["line"], "title": _TITLES[finding["rule"]]}
    listed = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items() if value)
    message = f"{_message(finding)} {_TO_MEND}" if finding["claim"] else _message(finding)
    return f"::{'error' if is_error else 'warning'} {listed}::{_escaped(message)}"


def _message(finding: BranchFinding) -> str:
    if not finding["claim"]:
        return finding["reason"]
    return one_line(f"{quoted(finding['claim'])}: {finding['reason']}.", 600)


def _escaped(text: str, more: str = "") -> str:
    return one_line("".join(f"%{ord(c):02X}" if c in f"%\r\n{more}" else c for c in text))
