"""A subagent starts with an empty context: it gets the rules, and what its parent was told for this task."""

from memorix.surfaces.hooks import openings, repeats
from memorix.surfaces.hooks.call import HookCall
from memorix.workset.task import Task
from memorix.workset.tuning import DEFAULT_BUDGET

_FRAME_TOKENS = 30


def brief(call: HookCall) -> None:
    """Clients don't say what the subagent was asked, so its parent's task stands in, but gives no starts.

    Every line is judged anew, since the parent may have changed the code.
    """
    conversation = call.conversation()
    told = repeats.since_the_task(conversation.told.get("", []))
    if not (call.root and told and (room := call.room(DEFAULT_BUDGET))):
        return
    from memorix.workset.budget import fit
    from memorix.workset.context import serve
    from memorix.workset.lines import Earlier, only
    from memorix.workset.reminders import called_for

    project, known, budget = call.project(call.root), call.known(), room - _FRAME_TOKENS
    ids = [key for key in told if key.isalnum() and not repeats.is_told(key, known)]
    claims = {id_: found[0].id for id_ in ids if (found := project.memory.by_prefix(id_, 1))}
    why = "its parent was told of it"
    lines = called_for(project, [*dict.fromkeys(claims.values())], call.event.agent, budget, why).lines
    if len(claims) < len(ids):  # the others are passages, which are quoted to fit a task
        task = Task(f"{conversation.task}\n{conversation.latest}".strip(), call.event.agent)
        lines += only(Earlier, serve(project, task, budget).lines)
    call.say(openings.FROM_THE_PARENT, fit(lines, budget))
