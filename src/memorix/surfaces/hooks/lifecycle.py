"""A conversation starts, is compacted, stops or ends: standing rules, checkpoints, and the one question."""

from collections.abc import Callable
from pathlib import Path

from memorix.knowledge.conversation_state import Conversation
from memorix.surfaces.hooks import authorship, closing, openings, repeats
from memorix.surfaces.hooks.call import HookCall
from memorix.surfaces.hooks.turns import keep_turn

_RULES_BUDGET = 400
_FRAME_TOKENS = 30


def on_start(call: HookCall) -> None:
    cause = call.event.cause
    if cause == "compact":
        _evict(call)
        remind(call)
        return
    if cause == "clear" or not call.event.conversation:
        _save(call)
        with call.editing() as conversation:
            vars(conversation).update(vars(Conversation()))
    call.store.forget_old()
    if call.root:
        call.project(call.root).signal("index_behind")  # so that the first prompt finds an index
        call.project(call.root).signal("ingest_due")  # another worktree's claims may not hold here
        _rules(call, call.root)
        with call.logging_faults():
            authorship.note_start(call, call.root)


def on_subagent(call: HookCall) -> None:
    from memorix.surfaces.hooks.subagents import brief

    if call.event.cause == "fork":
        call.note(call.conversation().told.get("", []))
    elif call.root and call.event.reader:
        _rules(call, call.root)
        brief(call)


def on_compacting(call: HookCall) -> None:
    # Gemini CLI announces an automatic compaction before it has decided whether there will be one.
    if (call.event.agent, call.event.cause) != ("gemini", "auto"):
        _evict(call)
    _save(call)


def on_compacted(call: HookCall) -> None:
    if not call.conversation().reminded:  # it may follow the start that has refilled the context
        _evict(call)


def on_stop(call: HookCall) -> None:
    _save(call)  # a terminal that is closed sends no end
    keep_turn(call)
    if call.event.continued or not call.event.hook.speaks:
        return
    closing.on_turn_end(call)
    if not _owes_lesson(conversation := call.conversation()):
        return
    from memorix.capture.conversations.test_runs import has_stored

    roots = [Path(root) for root in conversation.projects if Path(root).is_dir()]
    if not roots or any(has_stored(call.project(root), call.id) for root in roots):
        return
    with call.editing() as conversation:
        if _owes_lesson(conversation):
            conversation.asked = True
            call.said.append(openings.LESSON_QUESTION.format(conversation.lesson))


def on_end(call: HookCall) -> None:
    _save(call)
    keep_turn(call, evicts=call.event.cause == "clear")


def remind(call: HookCall) -> None:
    """After a compaction: the task as it stands, and the standing rules."""
    from memorix.capture.conversations.checkpoints import read_checkpoint
    from memorix.workset.resuming import recap

    with call.editing() as conversation:
        conversation.compacted, conversation.reminded = False, True
    work = conversation.work(call.root or call.event.folder)
    facts = {"task": conversation.task, "latest": conversation.latest, **work}
    call.say(openings.AFTER_COMPACTION, recap(read_checkpoint(facts), "So far"))
    if call.root:
        _rules(call, call.root)


def _rules(call: HookCall, root: Path) -> None:
    from memorix.workset.reminders import rules_at_start

    if room := call.room(_RULES_BUDGET):
        known = call.known()
        if (key := repeats.mark(f"rules of {root}")) in known:  # and a resumed conversation still has them
            return
        found = rules_at_start(
            call.project(root),
            call.event.agent,
            lambda id_: repeats.is_told(id_, known),
            room - _FRAME_TOKENS,
        )
        end = f"{len(found.left_out)} more were left out: `memorix claim rules` lists them."
        call.say(openings.STANDING_RULES, found.lines, end=end if found.left_out else "")
        told = [repeats.standing(id_) for line in found.lines for id_ in line.claims]
        call.note([*told, *[key] * bool(found.left_out)])


def _evict(call: HookCall) -> None:
    keep_turn(call, evicts=True)
    with call.editing() as conversation:
        conversation.told.pop(call.event.reader, None)
        conversation.tokens.pop(call.event.reader, None)
        if not call.event.reader:
            conversation.compacted, conversation.reminded = True, False


def _owes_lesson(conversation: Conversation) -> bool:
    return bool(conversation.lesson) and not (conversation.asked or conversation.stored)


def _save(call: HookCall) -> None:
    if not (conversation := call.conversation()).unsaved:
        return
    from memorix.capture.conversations.checkpoints import save_checkpoint

    for name, work in conversation.projects.items():
        if (root := Path(name)).is_dir() and call.is_on(root):
            save_checkpoint(
                call.project(root),
                call.id,
                agent=call.event.agent,
                task=conversation.task,
                latest=conversation.latest,
                files=work["files"],
                failing=work["failing"],
            )
    with call.editing() as now:
        now.unsaved = (now.task, now.projects) != (conversation.task, conversation.projects)


HANDLERS: dict[str, Callable[[HookCall], None]] = {
    "start": on_start,
    "subagent": on_subagent,
    "compacting": on_compacting,
    "compacted": on_compacted,
    "answered": keep_turn,
    "stop": on_stop,
    "end": on_end,
}
