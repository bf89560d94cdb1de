"""What an ingest or an import did, and where claims came from."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memorix.core.redaction import redact
from memorix.core.text import one_line

if TYPE_CHECKING:
    from memorix.capture.imports.transfer import Imported
    from memorix.capture.ingest.ingesting import Ingested
    from memorix.knowledge.origins import Origins

_OUTCOMES = {
    "passages": "New passages, which Worksets can quote",
    "passed_over": "Lines of transcripts passed over, since they are damaged or of an unknown kind",
    "active": "New claims",
    "drafts": "New drafts, which `memorix knowledge review` lists",
    "known": "Already known",
    "retired": "Retired, since their document no longer says them",
    "archived": "Archived, since later commits changed their code",
    "restored": "Back in use",
    "declined": "Left as someone forgot, replaced, purged or rejected them",
    "outdated": "Commits passed over, since their code has changed again",
    "unreadable": "Commits passed over, since this clone lacks their files",
}
_PROJECTS_NAMED = 20


def ingested(done: Ingested) -> str:
    new = ", ".join(
        f"{name}: {count}" for name, count in done["read"].items() if count and name != "unchanged"
    )
    lines = [f"Read {new}." if new else "Nothing new to read."]
    lines += [f"{_OUTCOMES[name]}: {count}." for name, count in done["counts"].items() if count]
    if proposal := done["proposal"]:
        lines.append(f"A page patch awaits review: `memorix knowledge review show {proposal[:8]}`.")
    if done["started_following"]:
        lines.append("New commits and changed documents will follow by themselves.")
    return "\n".join(lines)


def imported(done: Imported) -> str:
    lines = [
        f"{what[0].upper()}{what[1:]}: {', '.join(came)}."
        for what, counts in (done["kinds"] or {"records": done["counts"]}).items()
        if (came := [f"{count:,} {outcome}" for outcome, count in counts.items() if outcome != "left out"])
    ]
    if left_out := done["left_out"]:
        lines += ["Left out:", *(f"- {one['what']}, {one['count']:,}: {one['why']}." for one in left_out)]
    if others := sorted(done["other_projects"].items(), key=lambda one: -one[1]):
        named = [f"{name} ({rows:,})" for name, rows in others[:_PROJECTS_NAMED]]
        more = f" and {len(others) - len(named)} more" if len(others) > len(named) else ""
        lines.append(
            f"Rows of other projects: {', '.join(named)}{more}. Import each in its own folder, or here"
            " with --from-project."
        )
    return redact("\n".join(map(one_line, lines))) or "There was nothing to import."


def origin_list(found: Origins) -> str:
    lines = []
    for one in found["origins"]:
        more = f", supports {len(one['supports'])}" * bool(one["supports"])
        born = f"claims: {len(one['claims'])}{more}"
        lines.append(f"{one['kind']:12} {one['last_at'][:10]}  {one_line(one['id'])} ({born})")
    lines += [
        f"  [{one['id']}] {'(draft) ' * one['draft']}{one_line(one['text'], 160)}" for one in found["claims"]
    ]
    return "\n".join(lines) or "There are no claims yet."
