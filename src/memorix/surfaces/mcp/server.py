"""Answers the protocol's requests. Nothing of the product is imported or opened until one needs it."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError, RequestTimeoutError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from memorix import __version__
from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.surfaces.mcp import prompts, resources, tools
from memorix.surfaces.mcp.callers import ROOTS, Caller, Callers, folders_of
from memorix.surfaces.mcp.locating import Clues, ServerFolder, from_root, locate
from memorix.surfaces.mcp.tools import Toolbox, coerced
from memorix.surfaces.runner import Runner
from memorix.surfaces.wording.failures import describe

if TYPE_CHECKING:
    from memorix.project import Project

_log = logging.getLogger(__name__)

_T = TypeVar("_T")
_Params = TypeVar("_Params", bound=types.InputResponseRequestParams)
_Request = ServerRequestContext[None]

_ROOTS_SECONDS = (0.2, 1, 5, 30)
# What only the TypeScript Memorix's tools of these names take. `compat` reads them, and is loaded for them.
TYPESCRIPT_ARGUMENTS = {
    tools.CONTEXT.name: ("refresh", "agent", "limit"),
    tools.STORE.name: (
        *("entityName", "type", "title", "narrative", "facts", "topicKey", "concepts", "filesModified"),
        *("relatedCommits", "relatedEntities", "progress", "visibility", "longTerm", "attachments"),
        "overrideReadOnly",
    ),
}


class _NoProject(MemorixError):
    """None was found, or Memorix is switched off for it."""


class Handlers:
    def __init__(self, start: ServerFolder, profile: str | None, environ: Mapping[str, str]) -> None:
        self.runner = Runner(frugal=True)  # a client may keep a server for days, and one for each subagent
        self._start = start
        self._profile = profile
        self._toolbox = _compatible_toolbox(profile) if profile else Toolbox()
        self._callers = Callers(environ)

    def server(self) -> Server[None]:
        server = Server(
            "memorix",
            title="Memorix",
            version=__version__,
            instructions=tools.INSTRUCTIONS,
            lifespan=self._lifespan,
            on_list_tools=self._list_tools,
            on_call_tool=self._asking_first(self._call_tool),
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._asking_first(self._read_resource),
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._asking_first(self._get_prompt),
            on_completion=self._complete,
        )
        for method in ("notifications/initialized", "notifications/roots/list_changed"):
            server.add_notification_handler(method, types.NotificationParams, self._learn_roots)
        return server

    @asynccontextmanager
    async def _lifespan(self, _: Server[None]) -> AsyncIterator[None]:
        try:
            yield
        finally:
            self.runner.close()

    async def _learn_roots(self, request: _Request, _: object) -> None:
        """Runs beside the calls, which use the answer if it has come."""
        able = request.session.client_capabilities
        if self._start.pinned or not able or able.roots is None:
            return
        connection = self._callers.of(request).connection
        # Over HTTP, a request is lost if the client has not yet opened its stream.
        for seconds in _ROOTS_SECONDS if request.request else _ROOTS_SECONDS[-1:]:
            try:
                answer = await request.session.send_request(
                    types.ListRootsRequest(), types.ListRootsResult, seconds
                )
            except RequestTimeoutError:
                continue
            except (MCPError, ValidationError) as error:
                _log.info("The client gave no roots: %s", error)
            else:
                connection.roots = folders_of(answer)
            return

    def _asking_first(
        self, handler: Callable[[_Request, _Params], Awaitable[_T]]
    ) -> Callable[[_Request, _Params], Awaitable[_T | types.InputRequiredResult]]:
        """The modern protocol doesn't say when a client moves, as into a worktree, so each call asks."""

        async def handle(request: _Request, params: _Params) -> _T | types.InputRequiredResult:
            able = request.session.client_capabilities
            is_modern = request.protocol_version in MODERN_PROTOCOL_VERSIONS
            has_asked = params.request_state or params.input_responses is not None
            if is_modern and able and able.roots is not None and not (has_asked or self._start.pinned):
                asked: types.InputRequests = {ROOTS: types.ListRootsRequest()}
                return types.InputRequiredResult(input_requests=asked, request_state=ROOTS)
            return await handler(request, params)

        return handle

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(self._toolbox.tools.values()))

    async def _call_tool(self, request: _Request, call: types.CallToolRequestParams) -> types.CallToolResult:
        caller, toolbox, given = self._callers.of(request), self._toolbox, call.arguments or {}
        if call.name not in toolbox.tools or _has_typescript_arguments(call.name, given):
            toolbox = _compatible_toolbox(self._profile)
        try:
            arguments = coerced(toolbox.tool(call.name), given)
            work = partial(self._answer, toolbox, call.name, arguments, caller)
            text, failed = await self.runner.run(toolbox.queue(call.name, arguments), work), False
        except Exception as error:  # noqa: BLE001 (the model is told, whatever it is)
            _log.info("A tool failed.", exc_info=True)
            text, failed = describe(error), True
        return types.CallToolResult(content=[types.TextContent(text=tools.sendable(text))], is_error=failed)

    def _answer(self, toolbox: Toolbox, name: str, arguments: dict[str, Any], caller: Caller) -> str:
        from memorix.surfaces.mcp.calls import Call

        binding = toolbox.binding(name, arguments)
        clues = Clues.of(arguments.pop("project", None) or binding, arguments, toolbox.paths)
        with self._project(caller, clues) as (project, obvious):
            given = from_root(project.root, self._start, caller, arguments, toolbox.paths)
            text = toolbox.answer(name, Call(project, given, caller.agent, not obvious, caller.conversation))
        if binding and not caller.connection.lasting:
            return f"{text}\nThis connection keeps no state, so pass `project` with each call."
        if binding:
            caller.connection.bound = project.root
        return text

    @contextmanager
    def _project(self, caller: Caller, clues: Clues, keep: bool = True) -> Iterator[tuple["Project", bool]]:
        try:
            place = locate(self._start, caller, clues)
        except MemorixError as error:
            raise _NoProject(str(error)) from error
        with self.runner.project(place.root, keep=keep) as project:
            if not project.settings.enabled:
                why = next(iter(project.settings.faults), f"enabled = false in {CONFIG_NAME}")
                raise _NoProject(
                    f"Memorix is switched off for {one_line(str(project.root))} ({why}),"
                    " so nothing was read or stored. Carry on without it."
                )
            yield project, place.obvious

    async def _read(
        self,
        request: _Request,
        read: Callable[["Project"], _T],
        *,
        otherwise: _T | None = None,
    ) -> _T:
        """For resources and prompts. A client lists them unasked, so a list has an `otherwise`."""
        caller = self._callers.of(request)

        def work() -> _T:
            with self._project(caller, Clues(), keep=otherwise is None) as (project, _):
                return read(project)

        try:
            return await self.runner.run("library", work)
        except Exception as error:
            if otherwise is not None and isinstance(error, _NoProject):
                return otherwise
            _log.info("%s failed.", request.method, exc_info=True)
            code = types.INVALID_PARAMS if isinstance(error, MemorixError) else types.INTERNAL_ERROR
            raise MCPError(code, tools.sendable(describe(error))) from error

    async def _list_resources(
        self, request: _Request, page: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        cursor, none = page.cursor if page else None, types.ListResourcesResult(resources=[])
        return await self._read(request, lambda project: resources.listed(project, cursor), otherwise=none)

    async def _list_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=resources.TEMPLATES)

    async def _read_resource(
        self, request: _Request, asked: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        return await self._read(request, lambda project: resources.read(project, asked.uri))

    async def _list_prompts(self, request: _Request, _: object) -> types.ListPromptsResult:
        return await self._read(request, prompts.listed, otherwise=types.ListPromptsResult(prompts=[]))

    async def _get_prompt(
        self, request: _Request, asked: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        task = (asked.arguments or {}).get("task")
        return await self._read(request, lambda project: prompts.filled(project, asked.name, task))

    async def _complete(self, request: _Request, asked: types.CompleteRequestParams) -> types.CompleteResult:
        template = asked.ref.uri if isinstance(asked.ref, types.ResourceTemplateReference) else ""
        found: list[str] = await self._read(
            request, lambda project: resources.ids(project, template, asked.argument.value), otherwise=[]
        )
        return types.CompleteResult(completion=types.Completion(values=found))


def _has_typescript_arguments(tool: str, arguments: Mapping[str, Any]) -> bool:
    wants_receipt = str(arguments.get("format")).strip().lower() == "receipt"
    return wants_receipt or any(name in arguments for name in TYPESCRIPT_ARGUMENTS.get(tool, ()))


def _compatible_toolbox(profile: str | None) -> Toolbox:
    """The server's one way into `compat`: for a profile, or for a tool or an argument that is not ours."""
    from memorix.compat.tools.profiles import Profile

    return Profile(profile)


def build_server(
    folder: Path,
    profile: str | None = None,
    *,
    pinned: bool = False,
    environ: Mapping[str, str] | None = None,
) -> Server[None]:
    """`pinned` says that the user named `folder`. `environ` is what the client started us with."""
    return Handlers(ServerFolder(folder.absolute(), pinned), profile, environ or {}).server()
