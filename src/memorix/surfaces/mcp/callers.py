"""Who is calling and from where, as far as the client says."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mcp.server.context import ServerRequestContext
from mcp_types import ListRootsResult

from memorix.core.agents import agent_named
from memorix.core.text import one_line

ROOTS = "roots"  # our name for that question, in a call that we answer with one
_MOST_CONNECTIONS = 10_000
_LOCAL = (("file", ""), ("file", "localhost"))


@dataclass
class Connection:
    """What outlasts a request."""

    lasting: bool = True  # stateless HTTP has nothing to tell a client's next request by
    bound: Path | None = None
    roots: tuple[Path, ...] = ()
    names_projects: bool = False


@dataclass(frozen=True)
class Caller:
    connection: Connection
    agent: str = ""
    conversation: str = ""
    pinned: Path | None = None  # by `?project=` in the server's address
    folders: tuple[Path, ...] = ()  # where the client says that it works
    shares_server: bool = False  # so the server's own folder says little about the caller's
    has_moved: bool = False  # since it started the server


class Callers:
    def __init__(self, environ: Mapping[str, str]) -> None:
        """`environ` is the client's, if it started this process."""
        self._environ = environ
        self._claude = ClaudeConversation(environ)
        self._connections: dict[str, Connection] = {}

    def of(self, request: ServerRequestContext[Any]) -> Caller:
        hello, http = request.session.client_params, request.request
        agent = agent_named(_word(hello.client_info.name if hello else "", 40))
        meta: Mapping[str, Any] = request.meta or {}
        turn = _mapping(meta.get("x-codex-turn-metadata"))
        conversation = _word(
            meta.get("sessionId")
            or turn.get("session_id")
            or meta.get("threadId")
            # Whatever Claude Code runs inherits its variables, other agents included.
            or (self._claude.current() if agent == "claude" else ""),
            80,
        )
        connection = self._connection(http.headers.get("mcp-session-id", conversation) if http else "stdio")
        if roots := _mapping(_mapping(request.params).get("inputResponses")).get(ROOTS):
            with suppress(ValueError):
                connection.roots = folders_of(ListRootsResult.model_validate(roots))
        # Claude Code's first root is where it works. The others are folders that it may also read.
        roots = connection.roots[:1] if agent == "claude" else connection.roots
        launched = Path(self._environ.get("CLAUDE_PROJECT_DIR", ""))
        named = [*map(Path, _mapping(turn.get("workspaces")))] or roots or [launched]
        folders = tuple(path for path in named if path.is_absolute())
        has_moved = agent == "claude" and launched.is_absolute() and folders != (launched,)
        pinned = Path(given) if http and (given := http.query_params.get("project")) else None
        return Caller(connection, agent, conversation, pinned, folders, bool(http), has_moved)

    def _connection(self, key: str) -> Connection:
        if not key:
            return Connection(lasting=False)
        connection = self._connections[key] = self._connections.pop(key, Connection())
        if len(self._connections) > _MOST_CONNECTIONS:
            del self._connections[next(iter(self._connections))]
        return connection


def folders_of(answer: ListRootsResult) -> tuple[Path, ...]:
    """Those of the roots that are on this machine."""
    from urllib.request import url2pathname

    named = (urlsplit(str(root.uri)) for root in answer.roots)
    return tuple(Path(url2pathname(one.path)) for one in named if (one.scheme, one.netloc) in _LOCAL)


def _word(value: object, most: int) -> str:
    return one_line(value, most).replace("#", "") if isinstance(value, str) else ""


def _mapping(value: object) -> Mapping[str, Any]:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, Mapping) else {}


class ClaudeConversation:
    """The variable names the first one, but the server outlasts `/clear` and `/resume`.

    Claude Code keeps a record of each of its processes up to date. Ours is the one that starts with that id.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._first = environ.get("CLAUDE_CODE_SESSION_ID", "")
        self._record: Path | None = None
        if self._first:
            folder = Path(environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "sessions"
            self._record = next((one for one in folder.glob("*.json") if _id_in(one) == self._first), None)

    def current(self) -> str:
        return _id_in(self._record) if self._record else self._first


def _id_in(record: Path) -> str:
    try:
        return str(json.loads(record.read_bytes())["sessionId"])
    except (OSError, ValueError, LookupError, TypeError):
        return ""  # no conversation is better than the wrong one
