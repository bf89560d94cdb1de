"""The sentences for the review queue, its items and the rulings on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from memorix.core.text import one_line
from memorix.surfaces.wording.claims import label, quoted

if TYPE_CHECKING:
    from memorix.knowledge.workspace.review.items import ItemJson, OpenedItem, ReviewedClaim, ReviewQueue
    from memorix.knowledge.workspace.review.operations import Ruling
    from memorix.knowledge.workspace.review.reflection import Proposed, Reflection

_EFFECTS = {
    "approval": "Accepting lets agents have this very text. After any edit it needs approval again.",
    "conflict": "Accept it keeping the claim that is right, or reject it if all that it quotes holds.",
    "draft": "Accepting approves the claim; rejecting keeps it out of every Workset.",
    "merge": "Accepting keeps the first, or the one that you name, with the evidence of both.",
    "lesson": "Accepting promotes the claim to a mini-skill.",
}


def queue_text(queue: ReviewQueue) -> str:
    lines = [_line(item, _place(item)) for item in queue["items"]]
    if more := sum(queue["counts"].values()) - len(lines):
        lines.append(f"And {more} more.")
    return "\n".join(lines) or "Nothing awaits review."


def reflection_text(run: Reflection) -> str:
    count = len(run["proposed"])
    summary = f"Proposed {count}, having examined {run['examined']} of {run['claims']} claims."
    if not run["complete"]:
        summary += " It stopped at its cap: run it again to go on."
    return "\n".join([*map(_line, run["proposed"]), summary])


def _line(item: Proposed | ItemJson, place: str = "") -> str:
    why = "" if item["kind"] == "draft" else f"\n{'':20}{one_line(item['reason'], 200)}"
    return f"[{item['id'][:8]}] {item['kind']:8} {one_line(item['title'], 160)}{place}{why}"


def _place(item: ItemJson) -> str:
    return f" ({one_line(item['path'])}{', changed since' * item['outdated']})" if item["path"] else ""


def item_text(item: OpenedItem, paint: Callable[[str], str] = str) -> str:
    """`paint` may colour its diff."""
    lines = [
        f"[{item['id'][:8]}] {item['kind']}, {item['state']}: {one_line(item['path'] or item['reason'])}"
    ]
    if item["path"] and item["diff"]:
        lines.append(f"{one_line(item['title'])}: {one_line(item['reason'])}")
    lines += ["", paint(item["diff"])] if item["diff"] else [""]
    for claim in item["claims"]:
        lines += _described(claim)
    if item["more_claims"]:
        lines.append(f"And {item['more_claims']} more claims.")
    if item["evidence"]:
        lines.append(f"Evidence: {one_line(', '.join(item['evidence']), 500)}")
    if item["obstacle"]:
        lines += ["", f"It can't be accepted. {one_line(item['obstacle'])}"]
    elif item["state"] == "pending" and item["outdated"]:
        lines += ["", "The file has changed since this was proposed."]
    elif item["state"] == "pending" and item["kind"] in _EFFECTS:
        lines += ["", _EFFECTS[item["kind"]]]
    return "\n".join(lines).strip()


def _described(claim: ReviewedClaim) -> list[str]:
    from memorix.knowledge.claims.report import doubts

    cited = Counter(
        f"{one['kind']} {one['locator']}" + ("" if one["relation"] == "supports" else f" ({one['relation']})")
        for one in claim["evidence"]
    )
    grounds = [f"{anchor['anchor']} ({anchor['state']})" for anchor in claim["anchors"]]
    grounds += [name if count == 1 else f"{name} x{count}" for name, count in cited.items()]
    # A draft's status is unknown, which goes without saying here.
    notes = [word for word in doubts(claim) if word != "unknown" or claim["freshness"] == word]
    return [
        f"{label(claim)} {one_line(claim['text'], 2000)}" + (f" ({', '.join(notes)})" if notes else ""),
        f"    {claim['observed_at'][:10]}; {one_line(', '.join(grounds), 500)}",
    ]


def ruling_text(ruling: Ruling) -> str:
    if ruling["outcome"] != "unchanged":
        return _accepted(ruling) if ruling["outcome"] == "accepted" else _rejected(ruling)
    if ruling["kind"] != "draft":
        return f"[{ruling['id'][:8]}] is already {ruling['state']}."
    hint = " Its conflict has an id of its own in the queue." if ruling["disputed"] else ""
    return f"{label(ruling['claims'][0])} is already {ruling['state']}.{hint}"


def _accepted(ruling: Ruling) -> str:
    if ruling["kind"] == "approval":
        return f"Approved {ruling['path']}, as it now is."
    if ruling["path"]:
        return f"Wrote {one_line(ruling['path'])}."
    first, *others = ruling["claims"]
    if ruling["kind"] == "draft":
        return f"Approved {quoted(first)}{' It is in a conflict, now in the queue.' * ruling['disputed']}"
    if ruling["kind"] == "lesson":
        return f"{quoted(first)} is now a mini-skill."
    return f"{quoted(first)} stands{''.join(f', and supersedes {label(other)}' for other in others)}."


def _rejected(ruling: Ruling) -> str:
    claims, name = ruling["claims"], f"[{ruling['id'][:8]}]"
    match ruling["kind"]:
        case "approval":
            return f"{ruling['path']} is rejected, and is not served. Accepting {name} undoes this."
        case "draft":
            return f"{quoted(claims[0])} is rejected. Accepting it undoes this."
        case "conflict":
            return f"{' and '.join(map(label, claims))} {'both hold' if len(claims) > 1 else 'holds'}."
    return f"Rejected {name}. It will not be proposed again."
