"""The sentences for claims: what became of one, one opened, and lists of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from memorix.core.text import one_line

if TYPE_CHECKING:
    from memorix.knowledge.claims.activity import Serving
    from memorix.knowledge.claims.answers import Answer, Effect, Mention, Remains
    from memorix.knowledge.claims.archiving import ArchiveStatus, Archiving
    from memorix.knowledge.claims.browsing import CodeChange
    from memorix.knowledge.claims.curation import Reattribution
    from memorix.knowledge.claims.details import ClaimDetails, Concerns, EventJson, SourceJson
    from memorix.knowledge.claims.report import ListedClaim
    from memorix.knowledge.claims.search import Claims

NO_CLAIMS = "There are no claims yet. `memorix remember` stores one."

_QUOTED = 120  # characters of a claim that a sentence names
_TEXT_SHOWN = 300  # of a claim in a list
_LINE = 200  # of an item of an opened claim
_ITEMS = 6  # of each list of an opened claim
_RIVALS_QUOTED = 2
_NAMED = 10  # claims or files in one sentence

_HEADLINES: dict[Effect, str] = {
    "stored": "Stored {label}.",
    "replaced": "Stored {label} in place of {others_quoted}.",
    "amended": "Changed {label}.",
    "nothing-to-amend": "Nothing changed in {label}. To say that it still holds, confirm it.",
    "brought-back": "Brought back {label}, which had been {state}.",
    "repeated": "Already known: confirmed {quoted} ({confirmations}x).",
    "echoed": "Already known: {label} was just served, so repeating it confirms nothing."
    " If you checked it against the code, confirm it by its id.",
    "rejected-before": "Already known as {label}, and rejected in review.",
    "not-borne-out": "Not confirmed: the code doesn't bear out {quoted}: {objection[reason]}.",
    "confirmed": "Confirmed {label} ({confirmations}x).",
    "just-served": "{label} was just served and its code hasn't changed,"
    " so only new evidence would confirm it.",
    "disputed": "Disputed {label}.",
    "won": "{label} stands, and supersedes {others}.",
    "both-hold": "{label} stands, and so does {others}.",
    "marked": "{quoted} is {outcome}.",
    "already": "{label} is already {state}.",
    "purged": "Purged {label}, with its earlier wordings {others}.",
    "promoted": "{quoted} is now a mini-skill.",
    "already-a-skill": "{quoted} is already a mini-skill.",
    "demoted": "{quoted} is now {state}.",
    "no-skill": "{quoted} is no mini-skill in use.",
}
_HEADLINES_WITHOUT_OTHERS: dict[Effect, str] = {
    "won": "{label} stands.",
    "both-hold": "{label} stands.",
    "purged": "Purged {label}.",
}
_TOOL_NAMES = {"typescript-memorix": "the TypeScript Memorix"}
_COUNTED = {"holds": "holding despite a change", "check": "to check"}
_CODE_IN_DOUBT = {"changed": ", whose code has changed since", "gone": ", whose code is gone"}


def label(claim: Mention) -> str:
    return f"[{claim['short_id']}]"


def quoted(claim: Mention, own_label: str = "") -> str:
    return f'{own_label or label(claim)} "{one_line(claim["text"], _QUOTED)}"'


def answer_text(answer: Answer, after_label: str = "") -> str:
    """What became of a claim, and what it is up against. Each surface adds its own way to settle that."""
    sentences = [_headline(answer, label(answer) + after_label), *_remarks(answer), *_conflicts(answer)]
    if answer["unshared"]:
        sentences.append(f"The team gets this with `memorix knowledge share {answer['short_id']}`.")
    if answer["conflicts"]:
        sentences.append("It is served as a conflict until that is resolved.")
    if close := answer.get("close"):
        sentences.append(f"It is close to {' and '.join(map(quoted, close))}.")
    if answer.get("not_promoted"):
        sentences.append("Promote it once that is settled.")
    return " ".join(sentences)


def answer_json(answer: Answer) -> dict[str, object]:
    """For `--json` and the dashboard."""
    return {
        "id": answer["id"],
        "outcome": answer["outcome"],
        "message": answer_text(answer),
        "anchors": answer["anchors"],
        "conflicts": answer["conflicts"],
        "close": [{"id": one["id"], "text": one["text"]} for one in answer.get("close", ())],
    }


def _headline(answer: Answer, own_label: str) -> str:
    effect, others = answer["effect"], answer["others"]
    template = _HEADLINES[effect] if others else _HEADLINES_WITHOUT_OTHERS.get(effect, _HEADLINES[effect])
    names = {
        "label": own_label,
        "quoted": quoted(answer, own_label),
        "others": _listed([label(other) for other in others]),
        "others_quoted": ", ".join(map(quoted, others[:3])),
    }
    return template.format_map({**answer, **names})


def _remarks(answer: Answer) -> Iterator[str]:
    match answer["effect"]:
        case "stored" | "replaced" | "amended" | "brought-back" | "repeated":
            yield from _remarks_on_stored(answer)
        case "not-borne-out" if answer["objection"]["is_gone"]:
            yield "Give the anchors that it is about now, or revise or retire it."
        case "not-borne-out":
            yield "Revise it, or confirm it by its id with a reason."
        case "confirmed" if answer["anchors"]:
            yield f"Anchored to {one_line(', '.join(answer['anchors']), _LINE)}."
        case "marked" if answer["outcome"] in ("forgotten", "retired"):
            yield "Restoring it undoes this."
            if answer.get("kept_elsewhere"):
                yield "A checkout that still has its code keeps it, until you retire it there."
        case "purged":
            yield from _remains(answer["remains"])


def _remarks_on_stored(answer: Answer) -> Iterator[str]:
    """On what the claim is tied to, and on what keeps it from being served as known."""
    if answer["anchors"]:
        yield f"Anchored to {_listed(answer['anchors'], 3)}."
    if answer.get("lost_anchors") or answer.get("unbound"):
        yield "It is tied to no code, so nothing checks it."
    if unbound := answer.get("unbound"):
        yield _why_unbound(unbound)
    if path := answer.get("unreadable_file"):
        yield f"{one_line(path)} is half-written, so the claim is checked once that can be read again."
    if objection := answer.get("objection"):
        yield f"The code doesn't bear it out: {objection['reason']}."
    if answer.get("awaits_review"):
        yield "It is not served until it is approved."
    if day := answer.get("ended_on"):
        yield f"It ended on {day}, so it is not served."


def _why_unbound(unbound: dict[str, list[str]]) -> str:
    name, places = max(unbound.items(), key=lambda item: bool(item[1]))
    why = f"could be {one_line(' or '.join(places), _LINE)}" if places else "was not found in the code"
    return f"`{one_line(name)}` {why}: to have it checked, store it again with an anchor."


def _remains(remains: Remains) -> Iterator[str]:
    if holders := _listed([f"[{id_}]" for id_ in remains["holders"]]):
        yield f"The wording of {holders} has some of the same: purge that too if it is secret."
    if places := [*remains["copies"], *(_TOOL_NAMES.get(tool, tool) for tool in remains["tools"])]:
        yield f"A copy remains in {_listed(places)}."
    if remains["projects"]:
        yield f"Another project has it too: purge it in {_listed(remains['projects'])} as well."
    yield "Any export made before now still holds it."
    if remains["had_secret"]:
        yield "So does any commit that had a secret of it: change that secret."
    if remains["was_shared"]:
        yield (
            "It was shared, so git's history holds it too. To hide it from the team, run"
            " `memorix knowledge share --pending` before you delete its older event files."
        )


def _conflicts(answer: Answer) -> Iterator[str]:
    rivals = {rival["id"]: rival for rival in answer["rivals"]}
    for conflict in answer["conflicts"][:_RIVALS_QUOTED]:
        why = one_line(conflict["why"], _QUOTED).rstrip(".")
        if rival := rivals.get(conflict["id"] or ""):
            yield f"It conflicts with {quoted(rival)}{_CODE_IN_DOUBT.get(rival['trouble'] or '', '')}: {why}."
        else:
            yield f"It is disputed: {why}."
    if len(answer["conflicts"]) > _RIVALS_QUOTED:
        yield "Open it to see its other conflicts."


def _listed(names: Sequence[str], most: int = _NAMED) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return one_line(", ".join(names[:most])) + more


def details_text(claim: ClaimDetails) -> str:
    """One claim in few words, for an agent or a terminal."""
    if claim["retired"] == "purged":
        return f"{label(claim)} was purged."
    lines = [one_line(f"{label(claim)} {', '.join(_facts(claim))}")]
    # Quoted, so that no stored line can pass for one of ours.
    lines += [f"> {one_line(line)}" for line in claim["text"].splitlines() if line.strip()]
    for heading, items in _sections(claim).items():
        if len(items) > _ITEMS + 1:
            items = [items[0], f"({len(items) - _ITEMS} more)", *items[1 - _ITEMS :]]
        if items:
            lines += [heading, *(f"- {one_line(item, _LINE)}" for item in items)]
    return "\n".join(lines)


def opened_text(claim: ClaimDetails) -> str:
    """For an agent, which doesn't get words that could do harm until the user has approved them."""
    from memorix.knowledge.claims.trust import NOT_APPROVED

    return f"{label(claim)} {NOT_APPROVED}" if claim["awaits_approval"] else details_text(claim)


def _facts(claim: ClaimDetails) -> Iterator[str]:
    from memorix.knowledge.claims.report import whence

    yield from (claim["kind"], claim["retired"] or claim["status"], claim["freshness"])
    if claim["anchors"]:
        yield f"verdict: {claim['verdict']}"
    yield f"confidence {claim['confidence']:g}"
    yield f"importance {claim['importance']:.2f}"
    if claim["confirmations"]:
        yield f"confirmed {claim['confirmations']}x"
    if claim["pinned"]:
        yield "pinned"
    if claim["verified"]:
        yield "verified"
    if claim["shared"]:
        yield "shared, with private changes" if claim["unshared_changes"] else "shared"
    yield from whence(claim["branch"], claim["from_repository"], claim["awaits_approval"])
    if claim["review"] != "approved":
        yield claim["review"]
    if claim["scope"] != "project":
        yield f"{claim['scope']} scope"


def _sections(claim: ClaimDetails) -> dict[str, list[str]]:
    def named(id_: str) -> str:
        return quoted(other) if (other := claim["mentions"].get(id_)) else id_

    stated = ("subject", "predicate", "value", "topic_key", "valid_from", "valid_to", "stale_after")
    specs = [str(anchor["anchor"]) for anchor in claim["anchors"]]
    superseded = "In this checkout, superseded by" if claim["set_aside"] else "Superseded by"
    return {
        "Stated": [f"{name.replace('_', ' ')}: {value}" for name in stated if (value := claim.get(name))],
        superseded: [named(claim["successor"])] if claim["successor"] else [],
        "Conflicts": [
            f"{named(one['id']) if one['id'] else 'disputed'}: {one['why']}" for one in claim["conflicts"]
        ],
        "Alternatives": claim["alternatives"],
        "Anchors": [f"{spec}: {claim['changes'].get(spec, 'current')}" for spec in specs],
        "Rests on": [f"{spec}: {change}" for spec, change in claim["changes"].items() if spec not in specs],
        "Linked": list(map(named, claim["links"])),
        "Evidence": [_source_line(source, claim) for source in claim["sources"]],
        "History": [_event_line(event, claim) for event in claim["history"]],
    }


def _source_line(source: SourceJson, claim: Mention) -> str:
    revision = (source["snapshot"] or {}).get("revision")
    at = f" at {str(revision)[:7]}" if revision and source["kind"] != "commit" else ""
    words = f': "{source["text"]}"' if source["text"] and source["text"] != claim["text"] else ""
    locator = source["locator"][:12] if source["kind"] == "commit" else source["locator"]
    return f"{source['id'][:8]} {source['relation']}: {source['kind']} {locator}{at}{words}"


def _event_line(event: EventJson, claim: Mention) -> str:
    words = f' "{one_line(event["text"], 100)}"' if event["text"] and event["claim"] != claim["id"] else ""
    reason = f": {event['reason']}" if event["reason"] else ""
    return f"{event['at'][:10]} {event['kind']}{words} by {event['by'] or 'unknown'}{reason}"


def claim_line(claim: ListedClaim, paint: Callable[[str], str] = str) -> str:
    """`paint` may colour what is doubtful about it."""
    from memorix.knowledge.claims.report import doubts

    notes = doubts(claim)
    if claim["review"] != "approved":  # that is why its status is unknown
        notes = [
            claim["review"],
            *(note for note in notes if note != "unknown" or note == claim["freshness"]),
        ]
    marked = paint(f"({one_line(', '.join(notes))}) ") if notes else ""
    return f"{label(claim)} {marked}{one_line(claim['text'], _TEXT_SHOWN)}"


def search_text(found: Claims, paint: Callable[[str], str] = str) -> str:
    lines = [claim_line(claim, paint) for claim in found["claims"]]
    if more := found.get("more"):
        lines.append(f"And {more:,} more.")
    return "\n".join(lines) or ("There are no such claims." if "more" in found else "No claim matches.")


def concern_lines(concerns: Concerns) -> list[str]:
    lines = [f"{spec} {change}" for spec, change in concerns.changes.items()]
    for other, why in concerns.conflicts:
        lines.append(f"conflicts with {label(other)}: {why}" if other else f"disputed: {why}")
    return [f"    {one_line(line, _TEXT_SHOWN)}" for line in lines]


def check_summary(claims: Sequence[ListedClaim]) -> str:
    from memorix.knowledge.claims.report import condition

    if not claims:
        return NO_CLAIMS
    counts = Counter(map(condition, claims))
    summary = ", ".join(f"{count:,} {_COUNTED.get(word, word)}" for word, count in counts.items())
    disputed = sum(claim["status"] == "disputed" for claim in claims)
    return f"Claims: {summary}; {disputed} disputed." if disputed else f"Claims: {summary}."


def served_text(served: Sequence[Serving]) -> str:
    lines = []
    for entry in served:
        lines.append(f"{entry['at'][:16].replace('T', ' ')} {entry['task']}")
        lines += [f"    [{id_[:8]}] {one_line(why)}" for id_, why in entry["claims"].items()]
    return "\n".join(lines) or "No claim has been served yet."


def archiving_text(run: Archiving) -> str:
    archived = run["archived"]
    lines = [
        f"[{one['id'][:8]}] idle {one['idle_days']} days: {one_line(one['text'], _QUOTED)}"
        for one in archived
    ]
    lines += [f"Kept {count}: {why}." for why, count in run["protected"].items()]
    if run["dry_run"]:
        return "\n".join([*lines, f"Would archive {len(archived)}."])
    way_back = " `memorix claim restore ID` brings one back." if archived else ""
    return "\n".join([*lines, f"Archived {len(archived)}.{way_back}"])


def archive_status_text(status: ArchiveStatus) -> str:
    lines = [
        f"[{one['id'][:8]}] {one['at'][:10]} {one_line(one['text'], _QUOTED)}" for one in status["archived"]
    ]
    counts = f"Claims: {status['in_use']} in use, {status['sinking']} sinking, {len(lines)} archived."
    return "\n".join([*lines, counts])


def reattribution_text(done: Reattribution) -> str:
    return (
        f"Removed {one_line(done['removed'])}. Claims that rest on other sources: {len(done['kept'])}."
        f" Forgotten: {len(done['forgotten'])}."
    )


def diff_note(change: CodeChange) -> str:
    """What is missing from the diff or the code that is shown for an anchor."""
    match change["obstacle"]:
        case "not in git" if change["code"]:
            return "Git doesn't have the file as it was then, and only this much was kept."
        case "not in git":
            return "Git doesn't have the file as it was then."
        case "unreadable":
            return "It can't be read here, so nothing is compared."
        case "too long":
            return "It is too long to compare here. Use `git diff`."
    return f"And {change['lines_cut']} more lines." if change["lines_cut"] else ""
