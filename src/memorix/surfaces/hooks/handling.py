"""What each moment of a conversation calls for. Handlers are imported when needed: most events need none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memorix.surfaces.hooks.messages import Event

if TYPE_CHECKING:
    from memorix.surfaces.hooks.turn import Turn

_TOOL_MOMENTS = ("before_tool", "after_tool", "tool_failed")
# Their prompts come by an event that can't carry an answer, so any tool's event may owe one.
_ANSWER_LATER = ("cursor", "copilot")


def handle(event: Event) -> str:
    """The text for the model, usually none."""
    moment = event.hook.moment
    if moment in _TOOL_MOMENTS and not (event.tool or event.agent in _ANSWER_LATER):
        return ""
    from memorix.surfaces.hooks.turn import Turn

    with Turn(event) as turn:
        if not turn.settings.enabled:
            return ""
        if moment in _TOOL_MOMENTS:
            from memorix.surfaces.hooks.tools import on_tool

            if event.hook.speaks and event.agent in _ANSWER_LATER:
                _catch_up(turn)
            on_tool(turn)
        elif moment == "prompt":
            from memorix.surfaces.hooks.prompts import on_prompt

            if event.hook.speaks:
                _catch_up(turn)
            on_prompt(turn)
        else:
            from memorix.surfaces.hooks import lifecycle

            lifecycle.HANDLERS[moment](turn)
        return "\n\n".join(turn.said)


def _catch_up(turn: Turn) -> None:
    """Says what earlier events could not."""
    conversation = turn.conversation()
    if conversation.compacted and not turn.event.reader:
        from memorix.surfaces.hooks.lifecycle import remind

        remind(turn)
    if conversation.waiting:
        from memorix.surfaces.hooks.prompts import answer_waiting

        answer_waiting(turn)
