"""Words for a Workset's explanation, and for the snapshot that the index holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from memorix.core.text import counted, one_line

if TYPE_CHECKING:
    from memorix.workset.explanation import Explanation, Item


def explained(explanation: Explanation) -> str:
    workset, sections, missed = explanation["workset"], explanation["sections"], explanation["missed"]
    lines = [f"{workset['tokens']} of {counted(workset['budget'], 'token')}; lens: {explanation['lens']}"]
    lines += [] if sections else ["", workset["prompt"] or "Nothing fits the budget."]
    for section in sections:
        lines += ["", f"{section['heading']}: {counted(section['tokens'], 'token')}"]
        for item in section["items"]:
            cost = counted(item["tokens"], "token") + ", shortened to fit" * item["shortened"]
            lines += [
                f"- {item['text']}",
                f"    {cost}{_scores(item)}",
                f"    why: {one_line(item['reason'])}",
            ]
    lines += ["", "Just missed"] * bool(missed)
    for miss in missed:
        doubts = "".join(f"({doubt}) " for doubt in miss["doubts"])
        lines += [f"- {doubts}{miss['text']}", f"    {miss['why_not']}{_scores(miss)}"]
    return "\n".join(lines)


def _scores(item: Item) -> str:
    if item["chance"] is None:
        return ""
    scores = ", ".join(f"{name} {score:.2f}" for name, score in item["scores"].items())
    return f"; chance {item['chance']:.{2 if item['chance'] < 0.01 else 0}%}" + f" ({scores})" * bool(scores)


def indexed(snapshot: Mapping[str, Any], left_out: Mapping[str, str]) -> str:
    seen = snapshot["completeness"]
    lines = [
        f"Indexed {seen['indexed']} files ({_counts(seen['providers']) or 'none'})"
        f"{'' if snapshot['complete'] else ', incomplete'}.",
        f"Snapshot {snapshot['id']}: {worktree_state(snapshot)}; provider {snapshot['provider']}.",
    ]
    if seen["skipped"]:
        lines.append(f"Left out: {_counts(seen['skipped'])}.")
    lines += [f"Problem: {error}" for error in seen["errors"]]
    return "\n".join([*lines, *(one_line(f"{path}: {why}") for path, why in left_out.items())])


def worktree_state(snapshot: Mapping[str, Any]) -> str:
    state = {"clean": "clean", "dirty": f"{snapshot['changed_paths']} changed", "unavailable": "no git"}
    return f"{(snapshot['revision'] or 'no commit')[:9]}, {state[snapshot['worktree']]}"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())
