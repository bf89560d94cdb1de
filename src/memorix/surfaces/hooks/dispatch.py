"""Which handler an event goes to. Handlers are imported when they are needed: most events need none."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from memorix.surfaces.hooks.events import Event, answer, read_event

if TYPE_CHECKING:
    from memorix.surfaces.hooks.call import HookCall, Lender
    from memorix.surfaces.hooks.relay import Request

_TOOL_MOMENTS = ("before_tool", "after_tool", "tool_failed")
# Their compactions, and Cursor's prompts, come by events that can't be answered. A tool's event makes up.
_ANSWER_LATER = ("cursor", "copilot", "devin", "opencode")


def event_of(request: Request) -> Event | None:
    folder = Path(request.here, request.folder) if request.folder else None
    return read_event(request.data, request.agent, request.event, folder, request.here, request.environ)


def respond(event: Event, lend: Lender | None = None) -> str:
    """What to print."""
    text = handle(event, lend)
    return answer(event, text) if text or event.amended else ""


def handle(event: Event, lend: Lender | None = None) -> str:
    """The text for the model, usually none."""
    moment = event.hook.moment
    if moment in _TOOL_MOMENTS and not (event.tool or event.agent in _ANSWER_LATER):
        return ""
    from memorix.surfaces.hooks.call import HookCall

    with HookCall(event, lend) as call:
        if not call.settings.enabled:
            return ""
        if moment in _TOOL_MOMENTS:
            from memorix.surfaces.hooks.tools import on_tool

            if event.hook.speaks and event.agent in _ANSWER_LATER:
                _catch_up(call)
            on_tool(call)
            if call.said and not event.hook.speaks:
                with call.editing() as conversation:
                    conversation.unsaid += call.said
                return ""
        elif moment == "prompt":
            from memorix.surfaces.hooks.prompts import on_prompt

            if event.hook.speaks:
                _catch_up(call)
            on_prompt(call)
        else:
            from memorix.surfaces.hooks import lifecycle

            lifecycle.HANDLERS[moment](call)
        if moment in ("start", "after_tool", "tool_failed") and call.root in call.opened:
            from memorix.surfaces.hooks.watchlists import keep_up

            keep_up(call, call.root)  # so that the next routine step need not open the project
        return "\n\n".join(call.said)


def _catch_up(call: HookCall) -> None:
    """Says what earlier events could not."""
    conversation = call.conversation()
    if conversation.compacted and not call.event.reader:
        from memorix.surfaces.hooks.lifecycle import remind

        remind(call)
    if conversation.unsaid:
        with call.editing() as now:
            call.said += now.unsaid
            now.unsaid = []
    if conversation.waiting:
        from memorix.surfaces.hooks.prompts import answer_waiting

        answer_waiting(call)
