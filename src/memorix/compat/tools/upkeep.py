"""Answers the TypeScript Memorix's tools that look after the memory as a whole."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from memorix.capture.imports.transfer import export_ledger, import_text, refuse_purges
from memorix.compat.tools.claims import claim_line, referred
from memorix.core.errors import MemorixError
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.archiving import archive, archive_status
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.notes import Texts
from memorix.knowledge.claims.report import ClaimJson, is_doubted, reported
from memorix.knowledge.claims.search import check
from memorix.knowledge.claims.skills import demote
from memorix.knowledge.claims.skills import promote as promote_of_project
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.workspace.review.items import ItemJson
from memorix.knowledge.workspace.review.operations import accept, reflect, review_item, review_queue
from memorix.project import Project
from memorix.surfaces.mcp.calls import Call
from memorix.surfaces.wording.capture import imported
from memorix.surfaces.wording.claims import answer_text
from memorix.surfaces.wording.review import ruling_text

_LISTED = 30
_LONGEST_EXPORT = 500_000  # characters


def transfer(
    call: Call,
    action: Literal["export", "import"],
    format: Literal["json", "markdown"] = "json",
    data: str | None = None,
) -> str:
    project = call.project
    if action == "import":
        if not data:
            raise MemorixError("Give `data`, the text of an export or of JSON Lines.")
        refuse_purges(project, data)
        done = import_text(project, data, "data")
        return "\n".join([imported(done), *map(one_line, done["warnings"][:_LISTED])]) + call.place
    if format == "markdown":
        text = "\n".join(
            ["# Claims", "", *(f"- {claim_line(one, None)}" for one in check(project)["claims"])]
        )
    else:
        text = "[{}]".format(",\n".join(export_ledger(project)))
    if len(text) > _LONGEST_EXPORT:
        raise MemorixError("The export is too long for an answer. Run `memorix export > FILE` instead.")
    return text


def retention(call: Call, action: Literal["report", "stale", "archive"] = "report") -> str:
    if action == "report":
        state = archive_status(call.project)
        return f"{state['in_use']} in use, {state['sinking']} sinking, {len(state['archived'])} archived."
    due = archive(call.project, dry_run=action == "stale", by=call.by)["archived"]
    lines = [f"[{item['id'][:8]}] {one_line(item['text'], 120)}" for item in due[:_LISTED]]
    return "\n".join([f"{'Due for the archive' if action == 'stale' else 'Archived'}: {len(due)}.", *lines])


def dashboard(call: Call) -> str:
    from memorix.surfaces.dashboard.server import serve_in_background

    return f"The dashboard is at {serve_in_background(call.project.root)} for as long as this server runs."


def audit_project(call: Call) -> str:
    claims = check(call.project)["claims"]
    doubted = list(filter(is_doubted, claims))
    return _listing(f"Claims: {len(claims)}. In doubt or disputed: {len(doubted)}.", doubted)


def deduplicate(
    call: Call, action: Literal["preview", "execute"] = "preview", query: str = "", dry_run: bool = True
) -> str:
    project, wanted = call.project, set(terms(query))
    merges = [
        item
        for item in _proposed(call, "merge")
        if not wanted or wanted & set(terms(f"{item['title']} {item['reason']}"))
    ]
    if not merges:
        return "No two claims seem to say one thing."
    if dry_run and action == "preview":
        lines = (f'- "{one_line(item["title"])}": {one_line(item["reason"])}' for item in merges)
        return "\n".join(["These merges await review; nothing has changed yet.", *lines])
    # One merge can make another moot.
    pending = (item["id"] for item in merges if review_item(project, item["id"])["state"] == "pending")
    return "\n".join(ruling_text(accept(project, id_, by=call.by)) for id_ in pending) + call.place


def formation_metrics(call: Call) -> str:
    memory = call.project.memory
    live, retired = memory.every(), memory.every(live=False)
    states = Counter(
        claim.retired or ("disputed" if claim.disputed else claim.review) for claim in live + retired
    )
    counts = {"Claims": states, "In use, by kind": Counter(claim.kind for claim in live)}
    lines = [
        f"{title}: {', '.join(f'{count} {one_line(name)}' for name, count in own.most_common()) or 'none'}."
        for title, own in counts.items()
    ]
    return "\n".join([*lines, f"Confirmations: {sum(claim.confirmations for claim in live)}."])


def skills(
    call: Call, action: Literal["list", "generate", "show", "inject"] = "list", name: str | None = None
) -> str:
    project = call.project
    if action == "generate":
        lines = [f"- [{item['id'][:8]}] {one_line(item['title'])}" for item in _proposed(call, "lesson")]
        head = "These lessons recur. Accept one with memorix_knowledge, action proposal_apply:"
        return "\n".join([head, *lines]) if lines else "No lesson has recurred often enough yet."
    if action == "list":
        return _skills_listed(project)
    if not name:
        raise MemorixError("Give `name`: a mini-skill's number, or some of its words.")
    number, wanted = name.strip("# "), set(terms(name))
    found = (
        [referred(project, f"skill:{number}")]
        if number.isdecimal()
        else [one for one in _skills(project) if wanted and wanted <= project.memory.terms(one).keys()]
    )
    lines = [claim_line(one, None) for one in reported(project, found[:_LISTED])]
    return "\n".join(lines) or "No mini-skill matches."


def promote(
    call: Call,
    action: Literal["promote", "list", "delete"],
    observation_ids: Texts,
    tags: Texts,
    skill_id: str | None = None,
    trigger: str | None = None,
    instruction: str | None = None,
) -> str:
    project = call.project
    if action == "list":
        return _skills_listed(project)
    if action == "delete":
        if not skill_id:
            raise MemorixError("Give `skillId`, a number that the action list gives.")
        skill = referred(project, f"skill:{skill_id}")
        return answer_text(demote(project, skill.id, by=call.by)) + call.place
    claims = [referred(project, id_) for id_ in observation_ids]
    if not claims:
        raise MemorixError("Give `observationIds`, the numbers that memorix_search lists.")
    if instruction and len(claims) > 1:  # one skill that rests on them all
        links, theirs = [claim.id for claim in claims], [tag for claim in claims for tag in claim.tags]
        anchors = [one.spec for claim in claims for one in claim.anchors if one.resolved and not one.found]
        ids = [remember(project, instruction, anchors, links=links, tags=theirs, by=call.by)["id"]]
    else:
        ids = [claim.id for claim in claims]
    answers = (promote_of_project(project, id_, trigger, instruction, tags=tags, by=call.by) for id_ in ids)
    lines = (f"#{one['alias']} {answer_text(one)}" for one in answers)
    return "\n".join(lines) + call.place


def _proposed(call: Call, kind: str) -> list[ItemJson]:
    reflect(call.project, by=call.by)
    return review_queue(call.project, kind, _LISTED)["items"]


def _skills(project: Project) -> list[Claim]:
    return [claim for claim in project.memory.live() if claim.kind == "mini-skill"]


def _skills_listed(project: Project) -> str:
    found = _skills(project)
    return _listing(f"Mini-skills: {len(found)}.", reported(project, found))


def _listing(head: str, claims: Sequence[ClaimJson]) -> str:
    more = [f"And {len(claims) - _LISTED} more."] * (len(claims) > _LISTED)
    return "\n".join([head, *map(claim_line, claims[:_LISTED]), *more])


TOOLS = (transfer, retention, dashboard, audit_project, deduplicate, formation_metrics, skills, promote)
