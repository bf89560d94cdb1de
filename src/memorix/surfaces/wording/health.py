"""The project at a glance, its jobs, and what its hooks have done."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from memorix.core.clock import minute
from memorix.core.text import counted, one_line
from memorix.surfaces.wording.worksets import worktree_state

if TYPE_CHECKING:
    from memorix.health.hook_log import HookActivity
    from memorix.health.status import Attention
    from memorix.jobs.control import CancelledJobs, Jobs
    from memorix.jobs.queue import JobJson

_FAILURES_SHOWN = 5
_VERDICTS = {
    "holds": "holding",
    "check": "to check",
    "contradicted": "contradicted",
    "unsure": "out of sight",
    "unjudged": "not checked yet",
}
_NOTHING_COUNTED = {"ingest": "nothing new", "claim-requalification": "no claims", "wiki-lint": "no findings"}


class Badge(TypedDict):
    name: str  # snapshot, scan, stale, review, conflicts, links, jobs, writes or merge
    ok: bool
    count: int  # of what needs attention
    message: str
    command: str  # where to go on from here


def describe(summary: Attention) -> dict[str, str]:
    """The summary's facts in words, by label."""
    snapshot, workspace = summary["snapshot"], summary["workspace"]
    judged = ", ".join(f"{count:,} {_VERDICTS[group]}" for group, count in summary["verdicts"].items())
    facts = {
        "Project": summary["root"] + ("" if summary["enabled"] else " (switched off in memorix.toml)"),
        "Code": f"{counted(snapshot['completeness']['indexed'], 'file')} indexed by {snapshot['provider']};"
        f" {worktree_state(snapshot)}",
        "Claims": f"{summary['claims']:,} in use" + f"; anchored: {judged}" * bool(judged),
        "Workspace": f"{counted(workspace['pages'], 'page')}, {counted(workspace['workflows'], 'workflow')};"
        f" {workspace['mode']}, in {workspace['path']}"
        if workspace
        else "none",
    }
    return {label: one_line(fact) for label, fact in facts.items()}


def badges(summary: Attention) -> list[Badge]:
    """Always all nine, in the same order."""
    stale, review, faults = summary["stale"], summary["review"], summary["faults"]
    among = "" if summary["all_judged"] else f" so far; {summary['verdicts']['unjudged']:,} to be checked"
    conflicts = review.get("conflict", 0)  # they have a badge of their own
    links = _badge("links", summary["broken_links"], "broken link", "memorix knowledge lint")
    jobs = _badge("jobs", summary["failing_jobs"], "failed job", "memorix knowledge jobs")
    writes = _badge("writes", 0, "fault", "memorix doctor") | {"message": "Claims can be stored"}
    others = summary["other_ledgers"]
    merge = _badge("merge", len(others), "other ledger", "memorix merge", " of this project")
    return [
        *_snapshot_badges(summary),
        _badge("stale", stale, "stale claim", "memorix check", among),
        _badge(
            "review", sum(review.values()) - conflicts, "item", "memorix knowledge review", " awaiting review"
        ),
        _badge("conflicts", conflicts, "conflict", "memorix knowledge review --kind conflict"),
        _fault("links", faults["workspace"]) if "workspace" in faults else links,
        _fault("jobs", faults["jobs"]) if "jobs" in faults else jobs,
        _fault("writes", f"Writes fail. {faults['writes'].rstrip('.')}") if "writes" in faults else writes,
        merge | {"message": others[0]["finding"], "command": others[0]["command"]} if others else merge,
    ]


def _badge(name: str, count: int, noun: str, command: str, more: str = "") -> Badge:
    message = (counted(count, noun) if count else f"No {noun}s") + more
    return {"name": name, "ok": not count, "count": count, "message": message, "command": command}


def _fault(name: str, message: str) -> Badge:
    return {"name": name, "ok": False, "count": 1, "message": one_line(message), "command": "memorix doctor"}


def _snapshot_badges(summary: Attention) -> list[Badge]:
    seen = summary["snapshot"]["completeness"]
    fresh = _badge("snapshot", seen["pending"], "file", "memorix index", " not indexed yet")
    missed = seen["skipped"].get("over max_files", 0) + seen["skipped"].get("unreadable", 0)
    whole = _badge("scan", missed, "file", "memorix index --skipped", " missed by the scan")
    if fresh["ok"]:
        fresh["message"] = "The index matches the worktree"
    if summary["snapshot"]["complete"]:
        whole["message"] = "The scan is complete"
    elif not missed:
        whole |= {"ok": False, "message": "The scan is incomplete", "command": "memorix index"}
    return [fresh, whole]


def hooks_seen(activity: HookActivity) -> str:
    lines = [
        f"{minute(one['at'])}  {one_line(one['by'].removeprefix('agent:'), 16):16}"
        f"  {one['tokens']} of {activity['budget']} tokens  {one_line(one['task'], 50)}".rstrip()
        for one in activity["conversations"]
    ] or ["No hook has seen a conversation here. `memorix setup` connects an agent."]
    lines += [
        one_line(f"{minute(one['at'])}  {one['agent']} {one['event']} failed: {one['error']}")
        for one in activity["failures"]
    ]
    return "\n".join(lines)


def job_list(report: Jobs, root: Path) -> str:
    lines = []
    for job in report["jobs"]:
        when = f"due {minute(job['due'])}" if job["due"] else minute(job["at"])
        notes = [
            job_result(job) if job["state"] == "done" else None,
            f"attempts: {job['attempts']}" if job["attempts"] else None,
            f"in {one_line(job['worktree'])}" if job["worktree"] != str(root) else None,
        ]
        lines.append(f"{job['kind']:22} {job['state']:9} {when}  {'; '.join(filter(None, notes))}".rstrip())
    lines += [
        f"{one['kind']} failed at {minute(one['at'])}, attempt {one['attempt']}: {one['error']}"
        for one in report["failures"][:_FAILURES_SHOWN]
    ]
    return "\n".join(lines) or "There are no jobs."


def job_result(job: JobJson) -> str:
    if not isinstance(counts := job["result"], dict):
        return counts or ""
    if job["kind"] == "stale-artifact-review":
        end = ", stopped at its cap" if counts["capped"] else ""
        return f"proposed: {counts['proposed']}, examined: {counts['examined']} of {counts['claims']}{end}"
    said = ", ".join(f"{name.replace('_', ' ')}: {count}" for name, count in counts.items())
    return said or _NOTHING_COUNTED.get(job["kind"], "")


def jobs_cancelled(report: CancelledJobs) -> str:
    return f"Cancelled {report['cancelled']}." if report["cancelled"] else "No such job is open."
