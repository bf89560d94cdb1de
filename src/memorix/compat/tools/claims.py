"""Answers the TypeScript Memorix's tools for memories and sessions, which name a claim by its number."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from memorix.capture.conversations.checkpoints import Checkpoint, end_conversation, list_checkpoints
from memorix.compat.camel import Camel, arguments_of
from memorix.compat.graph import load_graph
from memorix.compat.importer.tables import TYPESCRIPT, is_known_as
from memorix.compat.observations import ALTERNATIVE, KINDS, translated
from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.curation import forget, last_wording
from memorix.knowledge.claims.details import open_claim
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.notes import Texts, listed, moment, validated
from memorix.knowledge.claims.report import ClaimJson, doubts, reported
from memorix.knowledge.claims.search import search as search_of_project
from memorix.knowledge.claims.skills import first_kind
from memorix.project import Project
from memorix.surfaces.mcp import calls
from memorix.surfaces.mcp.calls import Call
from memorix.surfaces.wording.claims import answer_text, opened_text

_EVERY = 10_000
_SUMMARY_LISTED = 800
_WITHOUT_EFFECT = ("refresh", "agent", "limit")  # its context tool took these, and they steer nothing here
_KEY_WORDS = 8
_FILTERED = 200  # matches that the filters choose among

_Limit = Annotated[int, Field(ge=1)]
_Depth = Annotated[int, Field(ge=0, le=100)]


def referred(project: Project, reference: str) -> Claim:
    """By `42`, `obs:42`, `obs:42@org/repo`, `skill:3`, or an id of ours."""
    memory = project.memory
    name, _, its = reference.strip().partition("@")
    kind, _, number = name.rpartition(":")
    if its and not is_known_as(project.root, its):
        raise MemorixError(
            f"{one_line(reference, 80)} is another project's. Name that project's folder in `project`."
        )
    if kind != "skill":
        return memory.find(number)
    # Its mini-skills were counted apart from its memories, so an imported one has two numbers.
    for shelf in memory.shelves():
        claim = shelf.catalogue.by_number(int(number[:15])) if number.isdecimal() else None
        if claim and claim.kind == "mini-skill":
            return claim
        for key in shelf.catalogue.keys_from(f"cites:{TYPESCRIPT}skill/{number}@", 1):
            return memory.standing([*shelf.catalogue.keyed(key), *shelf.catalogue.keyed(key, live=False)][0])
    raise MemorixError(f"No mini-skill has the number {one_line(number, 20)}. memorix_promote lists them.")


def claim_line(claim: ClaimJson, width: int | None = 240) -> str:
    words = one_line(", ".join([claim["kind"], *doubts(claim)]))
    return f"#{claim['alias']} ({words}) {one_line(claim['text'], width)}"


def session_start(call: Call, session_id: str | None = None, join_team: bool = False) -> str:
    """It stores nothing: a session that has done nothing is no place to continue from."""
    session = one_line(redact(session_id or call.conversation or f"sess-{new_id()[:10]}"), 200)
    lines = [f"Session {session}, in {one_line(str(call.project.root))}."]
    lines += ["There is no team to join: Memorix doesn't orchestrate agents."] * join_team
    if earlier := list_checkpoints(call.project, 2):
        lines += ["Earlier sessions, in their agents' words:", *map(_checkpoint_line, earlier)]
    return "\n".join([*lines, "Call memorix_project_context with your task."])


def session_end(call: Call, session_id: str, summary: str = "") -> str:
    session = one_line(redact(session_id), 200)
    if not summary.strip():
        return f"Session {session} has ended. With no `summary`, nothing was kept."
    end_conversation(call.project, session, summary, call.client)
    return f"Session {session} has ended, and its summary is kept.{call.place}"


def session_context(call: Call, limit: _Limit = 3) -> str:
    lines = map(_checkpoint_line, list_checkpoints(call.project, limit))
    return "\n".join(lines) or "No session has left a checkpoint."


def compaction_checkpoint(call: Call, id: str | None = None, limit: _Limit = 3) -> str:
    if not id:
        return session_context(call, limit)
    for one in list_checkpoints(call.project, _EVERY):
        if id in (one["id"], one["conversation"]):
            return _checkpoint_line(one, None)
    raise MemorixError(f"No checkpoint has the id {one_line(id, 40)!r}. Leave out `id` to list them.")


def _checkpoint_line(checkpoint: Checkpoint, width: int | None = _SUMMARY_LISTED) -> str:
    parts = {
        "Task": checkpoint["task"],
        "Summary": checkpoint["summary"],
        "Files": ", ".join(checkpoint["files"]),
        "Was failing": ", ".join(one["command"] for one in checkpoint["failing"]),
    }
    who = ", ".join(filter(None, [checkpoint["conversation"], checkpoint["agent"], checkpoint["at"][:10]]))
    said = (f"{name}: {one_line(text, width)}" for name, text in parts.items() if text)
    return f"- [{one_line(who)}] {' | '.join(said)}"


class _Search(Camel):
    """Other arguments are ignored: they tuned or rationed a search that we don't have."""

    query: str
    limit: int = Field(10, ge=1)
    type: str | None = None
    max_tokens: int = 0
    since: str | None = None
    until: str | None = None
    status: Literal["active", "resolved", "archived", "all"] = "active"
    source: Literal["agent", "git", "manual"] | None = None

    def admits(self, memory: Memory, claim: Claim) -> bool:
        return (
            (self.status == "all" or (self.status == "active") == (claim.retired is None))
            and (
                self.type is None
                or KINDS.get(self.type, "note") == first_kind(memory.shelf(claim.scope), claim)
            )
            and (self.since is None or claim.observed_at >= moment(self.since))
            and (self.until is None or claim.observed_at <= moment(self.until, day_end=True))
            and self.source in (None, _source(claim))
        )


class _References(Camel):
    ids: Texts
    refs: Annotated[list[dict[str, Any]], BeforeValidator(listed), Field(default_factory=list)]
    typed_refs: Texts
    status: Literal["resolved", "archived"] = "resolved"

    def claims(self, project: Project) -> list[Claim]:
        """All of them, or an error."""
        own = (f"{one.get('id')}@{one.get('projectId') or ''}" for one in self.refs)
        if not (named := [*self.ids, *own, *self.typed_refs]):
            raise MemorixError("Give `ids`, the numbers that memorix_search lists.")
        return [referred(project, reference) for reference in named]


def search(call: Call) -> str:
    asked, memory = validated(_Search, call.arguments), call.project.memory
    plain = not {"type", "since", "until", "status", "source"} & asked.model_fields_set
    wanted = asked.limit if plain else max(asked.limit, _FILTERED)
    found = search_of_project(call.project, asked.query, wanted, retired=asked.status != "active")["claims"]
    admitted = [claim for claim in found if asked.admits(memory, memory.find(claim["id"]))][: asked.limit]
    lines = list(map(claim_line, admitted))
    while asked.max_tokens > 0 and lines and count_tokens("\n".join(lines)) > asked.max_tokens:
        lines.pop()
    memory.served(asked.query, {claim["id"]: "searched for" for claim in admitted[: len(lines)]})
    return "\n".join(lines) or ("No claim fits in maxTokens." if admitted else "No claim matches.")


def search_reasoning(call: Call) -> str:
    return search(call._replace(arguments={**call.arguments, "type": "reasoning"}))


def detail(call: Call) -> str:
    claims = validated(_References, call.arguments).claims(call.project)
    return "\n\n".join(
        f"#{one.alias} {opened_text(open_claim(call.project, one.id, call.by))}" for one in claims
    )


def resolve(call: Call) -> str:
    asked = validated(_References, call.arguments)
    reason, claims = f"It is {asked.status}.", asked.claims(call.project)
    # There, a memory keeps its number when it is reworded.
    ids = [last_wording(call.project.memory, one).id for one in claims]
    answers = [forget(call.project, id_, reason=reason, by=call.by) for id_ in ids]
    return "\n".join(map(answer_text, answers)) + call.place


def project_context(call: Call) -> str:
    arguments = {name: value for name, value in call.arguments.items() if name not in _WITHOUT_EFFECT}
    if str(arguments.get("format")).strip().lower() == "receipt":
        arguments["format"] = "summary"
    return calls.context(call._replace(arguments=arguments))


def context_pack(call: Call, task: str) -> str:
    return calls.context(call._replace(arguments={"task": task}))


def store(call: Call) -> str:
    """A caller that uses its arguments also expects the claim's number."""
    answer = calls.write(call._replace(arguments=translated(call.arguments, call.project.root)))
    if not {"title", "narrative"} & call.arguments.keys():
        return calls.stored_text(call, answer)
    return calls.stored_text(call, answer, after_label=f" #{call.project.memory.find(answer['id']).alias}")


def codegraph_status(call: Call) -> str:
    return json.dumps(call.project.checkout().snapshot.to_json())


def store_reasoning(
    call: Call,
    decision: str,
    rationale: str,
    alternatives: Texts,
    constraints: Texts,
    risks: Texts,
    expected_outcome: str | None = None,
) -> str:
    facts = [
        *(ALTERNATIVE + item for item in alternatives),
        *(f"Constraint: {item}" for item in constraints),
        *(f"Risk: {item}" for item in risks),
        *([f"Expected outcome: {expected_outcome}"] if expected_outcome else []),
    ]
    own = {field.alias for field in arguments_of(store_reasoning).model_fields.values()}
    rest = {name: value for name, value in call.arguments.items() if name not in own}
    told = {"type": "reasoning", "title": decision, "narrative": rationale, "facts": facts}
    return store(call._replace(arguments=rest | told))


def timeline(call: Call, anchor_id: str, depth_before: _Depth = 3, depth_after: _Depth = 3) -> str:
    anchor = referred(call.project, anchor_id)
    claims = [anchor, *(claim for claim in call.project.memory.live() if claim.id != anchor.id)]
    claims.sort(key=lambda claim: (claim.observed_at, claim.number))
    at = claims.index(anchor)
    around = claims[max(at - depth_before, 0) : at + 1 + depth_after]
    return "\n".join(
        f"{'>' if claim is anchor else '-'} {claim.observed_at[:16].replace('T', ' ')} {claim_line(judged)}"
        for claim, judged in zip(around, reported(call.project, around), strict=True)
    )


def suggest_topic_key(call: Call, type: str, title: str) -> str:
    parts = (re.findall(r"[^\W_]+", redact(part).casefold()) for part in (type, title))
    kind, words = ("-".join(part[:_KEY_WORDS]) for part in parts)
    if not words:
        raise MemorixError("Give a `title` with some words in it.")
    return f"{kind or 'note'}/{words}"


def graph_context(
    call: Call, query: str, limit: _Limit = 5, format: Literal["prompt", "summary"] = "prompt"
) -> str:
    project = call.project
    hits = search_of_project(project, query, limit)["claims"]
    graph, found = load_graph(project), [project.memory.find(hit["id"]) for hit in hits]
    names = [name for claim in found if (name := claim.subject or next(iter(claim.tags), None))]
    names += [node.name for word in (query, *query.split()) if (node := graph.node(word))]
    ids = {claim.id for claim in found}
    related = [claim for claim in graph.touching(names) if claim.id not in ids][: 2 * limit]
    if not (found or related):
        return "No claim matches."
    entities = f"Entities: {one_line(', '.join(dict.fromkeys(names)), 400) or 'none'}."
    if format == "summary":
        return f"Claims: {len(found)}. Relations beside them: {len(related)}. {entities}"
    project.memory.served(query, {claim.id: "searched for" for claim in (*found, *related)})
    return "\n".join([entities, *map(claim_line, [*hits, *reported(project, related)])])


def _source(claim: Claim) -> str:
    if any(item.kind == "commit" for item in claim.evidence):
        return "git"
    return "manual" if any(item.locator == "cli" for item in claim.evidence) else "agent"


TOOLS = (
    *(store, search, detail, resolve, context_pack, codegraph_status, store_reasoning, search_reasoning),
    *(project_context, timeline, suggest_topic_key, graph_context),
    *(session_start, session_end, session_context, compaction_checkpoint),
)
