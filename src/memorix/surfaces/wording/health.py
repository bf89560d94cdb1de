"""The project at a glance, in the words that `status` and the TUI share."""

from typing import TYPE_CHECKING

from memorix.core.text import counted, one_line

if TYPE_CHECKING:
    from memorix.health.status import Attention


def describe(summary: "Attention") -> dict[str, str]:
    """The summary's facts in words, by label."""
    snapshot, workspace = summary["snapshot"], summary["workspace"]
    state = {"clean": "clean", "dirty": f"{snapshot['changed_paths']} changed", "unavailable": "no git"}
    judged = ", ".join(f"{count:,} {word}" for word, count in summary["freshness"].items())
    which = "anchored" if summary["all_judged"] else "the newest anchored"
    facts = {
        "Project": summary["root"] + ("" if summary["enabled"] else " (switched off in memorix.toml)"),
        "Code": f"{counted(snapshot['completeness']['indexed'], 'file')} indexed by {snapshot['provider']};"
        f" {(snapshot['revision'] or 'no commit')[:9]}, {state[snapshot['worktree']]}",
        "Claims": f"{summary['claims']:,} in use" + f"; {which}: {judged}" * bool(judged),
        "Workspace": f"{counted(workspace['pages'], 'page')}, {counted(workspace['workflows'], 'workflow')};"
        f" {workspace['mode']}, in {workspace['path']}"
        if workspace
        else "none",
    }
    return {label: one_line(fact) for label, fact in facts.items()}
