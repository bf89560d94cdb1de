"""The tools that each of the TypeScript Memorix's profiles lists, under its names and with its arguments."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from mcp_types import Tool, ToolAnnotations

from memorix.core.errors import MemorixError
from memorix.surfaces.mcp.tools import (
    CONTEXT,
    KNOWLEDGE,
    PROJECT,
    STORE,
    TEXT,
    TEXTS,
    PathArguments,
    Toolbox,
    choice,
)

if TYPE_CHECKING:
    from memorix.surfaces.mcp.calls import Call


_NUMBER = {"type": "integer"}
_NUMBERS = {"type": "array", "items": _NUMBER}
_SWITCH = {"type": "boolean"}
_TYPE = choice(
    *("session-request", "gotcha", "problem-solution", "reasoning", "how-it-works", "what-changed"),
    *("discovery", "why-it-exists", "decision", "trade-off", "probe"),
)
_RELATED = dict.fromkeys(("concepts", "filesModified", "relatedCommits", "relatedEntities"), TEXTS)
_SCOPE = choice("project", "global")


def _object(*required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def _objects(*required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "array", "items": _object(*required, **properties)}


def _plain(name: str, description: str, /, *required: str, writes: bool = False, **properties: Any) -> Tool:
    """None is destructive: whatever one retires can be restored."""
    hints = {"destructive_hint": False} if writes else {"read_only_hint": True}
    return Tool(
        name=name,
        title=name.removeprefix("memorix_").replace("_", " ").capitalize(),
        description=description,
        input_schema=_object(*required, **properties, project=PROJECT),
        annotations=ToolAnnotations.model_validate({**hints, "open_world_hint": False}),
    )


def _tool(name: str, description: str, /, *required: str, **properties: Any) -> Tool:
    return _plain(f"memorix_{name}", description, *required, **properties)


def _widened(tool: Tool, **properties: Any) -> Tool:
    return tool.model_copy(update={"input_schema": _object(**tool.input_schema["properties"] | properties)})


_RELATIONS = _objects("from", "to", "relationType", **dict.fromkeys(("from", "to", "relationType"), TEXT))
_MICRO = [
    _widened(
        CONTEXT,
        format=choice("prompt", "summary", "json", "receipt"),
        refresh=choice("auto", "always", "never"),
        agent=TEXT,
        limit=_NUMBER,
    ),
    _widened(
        STORE,
        **dict.fromkeys(("entityName", "title", "narrative", "topicKey"), TEXT),
        type=_TYPE,
        facts=TEXTS,
        **_RELATED,
        progress=_object(
            feature=TEXT, status=choice("in-progress", "completed", "blocked"), completion={"type": "number"}
        ),
        visibility=choice("personal", "project", "team"),
        longTerm=_object(
            kind=choice("episodic", "semantic", "procedural"),
            scope=choice("project", "user", "team"),
            tags=TEXTS,
            applicability=TEXT,
        ),
        overrideReadOnly=_SWITCH,
        attachments=_objects("url", **dict.fromkeys(("modality", "url", "mimeType", "name"), TEXT)),
    ),
    _tool(
        "search",
        "Lists the claims that match, each with its number and any doubt about it.",
        "query",
        **dict.fromkeys(("query", "since", "until", "purpose"), TEXT),
        limit=_NUMBER,
        type=_TYPE,
        maxTokens=_NUMBER,
        scope=_SCOPE,
        status=choice("active", "resolved", "archived", "all"),
        source=choice("agent", "git", "manual"),
        quality=choice("balanced", "fast", "thorough"),
        force=_SWITCH,
    ),
    _tool(
        "detail",
        "Opens claims by number, with evidence and history. typedRefs also takes a Workset's ids.",
        ids=_NUMBERS,
        refs=_objects("id", id=_NUMBER, projectId=TEXT),
        typedRefs=TEXTS,
        purpose=TEXT,
        force=_SWITCH,
    ),
    _tool(
        "context_pack",
        "The same Workset as memorix_project_context.",
        "task",
        task=TEXT,
        limit=_NUMBER,
        purpose=TEXT,
    ),
    _tool("codegraph_status", "How much of the code is indexed, and at which commit."),
    _tool(
        "resolve",
        "Retires claims that no longer matter, reversibly.",
        "ids",
        writes=True,
        ids=_NUMBERS,
        status=choice("resolved", "archived"),
    ),
    _tool(
        "session_start",
        "Gives a session id, and where the last sessions left off. projectRoot sets the project from now on.",
        **dict.fromkeys(("sessionId", "agent", "agentType", "instanceId", "role", "projectRoot"), TEXT),
        joinTeam=_SWITCH,
    ),
]
_LITE = [
    *_MICRO,
    _tool(
        "graph_context",
        "Lists the claims that match, and the relations of the entities that they are about.",
        "query",
        query=TEXT,
        limit=_NUMBER,
        format=choice("prompt", "summary"),
    ),
    _tool(
        "timeline",
        "Lists what was learned just before and after a claim.",
        "anchorId",
        **dict.fromkeys(("anchorId", "depthBefore", "depthAfter"), _NUMBER),
    ),
    _tool("suggest_topic_key", "Makes a topicKey from a title.", "type", "title", type=_TYPE, title=TEXT),
    _tool(
        "session_end",
        "Keeps a summary of the session, for whoever continues it.",
        "sessionId",
        writes=True,
        sessionId=TEXT,
        summary=TEXT,
    ),
    _tool("session_context", "Lists where the last sessions left off.", limit=_NUMBER),
    _tool(
        "store_reasoning",
        "Saves a decision with its reasons and the alternatives that were turned down.",
        *("decision", "rationale"),
        writes=True,
        **dict.fromkeys(("entityName", "decision", "rationale", "expectedOutcome"), TEXT),
        **dict.fromkeys(("alternatives", "constraints", "risks"), TEXTS),
        **_RELATED,
    ),
    _tool(
        "search_reasoning",
        "Lists the reasoning that matches.",
        "query",
        query=TEXT,
        limit=_NUMBER,
        scope=_SCOPE,
    ),
    _tool(
        "transfer",
        "Exports this project's memory, or imports `data`: an export, or JSON Lines of notes.",
        "action",
        writes=True,
        action=choice("export", "import"),
        format=choice("json", "markdown"),
        data=TEXT,
    ),
    _tool(
        "retention",
        "Counts claims by use, lists those due for the archive (stale), or archives them.",
        writes=True,
        action=choice("report", "stale", "archive"),
    ),
]
_TEAM = [*_LITE, _tool("dashboard", "Serves the dashboard on this machine, and gives its URL."), KNOWLEDGE]
_FULL = [
    *_TEAM,
    _tool("audit_project", "Lists the claims whose code has changed or is gone, and those in dispute."),
    _tool(
        "deduplicate",
        "Proposes merges of claims that say one thing. With dryRun=false it makes them.",
        writes=True,
        query=TEXT,
        dryRun=_SWITCH,
    ),
    _tool(
        "consolidate",
        "Proposes merges of claims that say one thing (preview), or makes them (execute).",
        writes=True,
        action=choice("preview", "execute"),
    ),
    _tool("formation_metrics", "Counts the claims by kind and by what became of them."),
    _tool(
        "skills",
        "Lists the mini-skills, proposes new ones from repeated lessons (generate), or opens one by name.",
        writes=True,
        action=choice("list", "generate", "show", "inject"),
        name=TEXT,
    ),
    _tool(
        "promote",
        "Makes claims mini-skills, which are recalled more readily; lists them; or makes one plain again.",
        "action",
        writes=True,
        action=choice("promote", "list", "delete"),
        observationIds=_NUMBERS,
        skillId=_NUMBER,
        trigger=TEXT,
        instruction=TEXT,
        tags=TEXTS,
    ),
    _tool(
        "compaction_checkpoint",
        "Lists the checkpoints kept before compactions and at sessions' ends, or opens one by id.",
        id=TEXT,
        limit=_NUMBER,
    ),
    _plain(
        "create_entities",
        "Adds entities to the graph, with their observations.",
        "entities",
        writes=True,
        entities=_objects("name", "entityType", name=TEXT, entityType=TEXT, observations=TEXTS),
    ),
    _plain(
        "create_relations", "Adds relations to the graph.", "relations", writes=True, relations=_RELATIONS
    ),
    _plain(
        "add_observations",
        "Adds observations to entities of the graph.",
        "observations",
        writes=True,
        observations=_objects("entityName", "contents", entityName=TEXT, contents=TEXTS),
    ),
    _plain(
        "delete_entities",
        "Retires entities with their observations and relations, reversibly.",
        "entityNames",
        writes=True,
        entityNames=TEXTS,
    ),
    _plain(
        "delete_observations",
        "Retires observations of entities, reversibly.",
        "deletions",
        writes=True,
        deletions=_objects("entityName", "observations", entityName=TEXT, observations=TEXTS),
    ),
    _plain(
        "delete_relations", "Retires relations, reversibly.", "relations", writes=True, relations=_RELATIONS
    ),
    _plain("read_graph", "Gives the graph's entities and relations, as JSON."),
    _plain("search_nodes", "Gives the entities that match, with their relations.", "query", query=TEXT),
    _plain("open_nodes", "Gives entities by name, with their relations.", "names", names=TEXTS),
]
_PROFILES = {"micro": _MICRO, "lite": _LITE, "team": _TEAM, "full": _FULL}

_ORCHESTRATION = (
    "Memorix doesn't orchestrate agents. Agents share what they know through memorix_store, and hand over"
    " work with memorix_session_end"
)
_MEDIA = "Memorix keeps no media. Say what the file shows with memorix_store, and name its path"
_SYNC = "Memorix doesn't copy settings between agents. The user can connect each with `memorix setup`"
_LEFT_OUT = {
    **dict.fromkeys(("team_manage", "team_message", "team_task", "team_file_lock"), _ORCHESTRATION),
    **dict.fromkeys(("memorix_handoff", "memorix_poll"), _ORCHESTRATION),
    **dict.fromkeys(("memorix_media", "memorix_ingest_image"), _MEDIA),
    **dict.fromkeys(("memorix_rules_sync", "memorix_workspace_sync"), _SYNC),
}
# These may scan the code, so they don't share a queue with the tools that only touch claims.
_QUEUES = {
    **dict.fromkeys(("memorix_context_pack", "memorix_codegraph_status"), "code"),
    **dict.fromkeys(("memorix_retention", "memorix_transfer"), "upkeep"),
    **dict.fromkeys(("memorix_deduplicate", "memorix_consolidate", "memorix_audit_project"), "upkeep"),
}


def tools_of(profile: str | None) -> list[Tool]:
    return [CONTEXT, STORE] if profile is None else _PROFILES[profile]


class Profile(Toolbox):
    """With no name, it lists our two tools, and takes the TypeScript Memorix's arguments for them too."""

    paths = PathArguments(
        lists=(*Toolbox.paths.lists, "filesModified"), prose=(*Toolbox.paths.prose, "query", "narrative")
    )

    def __init__(self, name: str | None) -> None:
        super().__init__(tools_of(name))

    def why_missing(self, name: str) -> str:
        if name in _LEFT_OUT:
            return f"{name} is left out on purpose: {_LEFT_OUT[name]}."
        for profile, tools in _PROFILES.items():
            if any(tool.name == name for tool in tools):
                option = f"`--mode {profile}`"
                return f"{name} is listed only when the server is started with {option} or a larger one."
        return super().why_missing(name)

    def queue(self, name: str, arguments: Mapping[str, Any]) -> str:
        return _QUEUES[name] if name in _QUEUES and "id" not in arguments else super().queue(name, arguments)

    def binding(self, name: str, arguments: Mapping[str, Any]) -> str | None:
        return arguments.get("projectRoot") if name == "memorix_session_start" else None

    def answer(self, name: str, call: "Call") -> str:
        if name == KNOWLEDGE.name:
            return super().answer(name, call)
        try:
            return _answer(name, call)
        except MemorixError as error:
            if advice := _lacking(self.tools[name], call.arguments):
                raise MemorixError(f"{error}{advice}") from error
            raise


def _answer(name: str, call: "Call") -> str:
    """The functions are loaded at the first call, since a server that only lists its tools needs none."""
    from memorix.compat.camel import arguments_of
    from memorix.compat.tools import claims, graph, upkeep
    from memorix.knowledge.claims.notes import validated

    tools: list[Callable[..., str]] = [*claims.TOOLS, *upkeep.TOOLS, *graph.TOOLS]
    by_name = {one.__name__: one for one in tools} | {"consolidate": upkeep.deduplicate}
    tool = by_name[name.removeprefix("memorix_")]
    return tool(call, **dict(validated(arguments_of(tool), call.arguments)))


def _lacking(tool: Tool, arguments: Mapping[str, Any]) -> str:
    """What to add to the error of a call that left out a required argument."""
    required = tool.input_schema.get("required", [])
    if not (missing := [name for name in required if name not in arguments]):
        return ""
    names = (name if name in required else f"{name}?" for name in tool.input_schema["properties"])
    return f" Call again with `{missing[0]}`. {tool.name} takes: {', '.join(names)}."
