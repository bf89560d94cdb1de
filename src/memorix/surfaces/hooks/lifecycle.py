"""A conversation starts, is compacted, stops or ends: pinned rules, checkpoints, and the one question."""

from collections.abc import Callable
from pathlib import Path

from memorix.knowledge.conversation_state import Conversation
from memorix.surfaces.hooks import repeats
from memorix.surfaces.hooks.turn import Turn

_RULES_BUDGET = 400
_FRAME_TOKENS = 40
_QUESTION = (
    "Memorix: {}. If that taught you something about this project that its code doesn't show, save it with"
    " memorix_store (or `memorix remember`): one sentence, anchored to the code. If not, save nothing."
    " This is asked once; change nothing else."
)


def on_start(turn: Turn) -> None:
    cause = turn.event.cause
    if cause == "compact":
        _evict(turn)
        remind(turn)
        return
    if cause == "clear" or not turn.event.conversation:
        _save(turn)
        with turn.editing() as conversation:
            vars(conversation).update(vars(Conversation()))
    turn.store.forget_old()
    if turn.root:
        turn.project(turn.root).signal("index_behind")  # so that the first prompt finds an index
        turn.project(turn.root).signal("ingest_due")  # another worktree's claims may not hold here
        _rules(turn, turn.root)


def on_compacting(turn: Turn) -> None:
    # Gemini CLI announces an automatic compaction before it has decided whether there will be one.
    if (turn.event.agent, turn.event.cause) != ("gemini", "auto"):
        _evict(turn)
    _save(turn)


def on_compacted(turn: Turn) -> None:
    if not turn.conversation().reminded:  # it may follow the start that has refilled the context
        _evict(turn)


def on_stop(turn: Turn) -> None:
    _save(turn)  # a terminal that is closed sends no end
    conversation = turn.conversation()
    if turn.event.continued or not turn.event.hook.speaks or not _owes_lesson(conversation):
        return
    from memorix.capture.conversations.test_runs import has_stored

    roots = [Path(root) for root in conversation.projects if Path(root).is_dir()]
    if not roots or any(has_stored(turn.project(root), turn.id) for root in roots):
        return
    with turn.editing() as conversation:
        if _owes_lesson(conversation):
            conversation.asked = True
            turn.said.append(_QUESTION.format(conversation.lesson))


def remind(turn: Turn) -> None:
    """After a compaction: the task as it stands, and the pinned rules."""
    from memorix.capture.conversations.checkpoints import read_checkpoint
    from memorix.workset.resuming import recap

    with turn.editing() as conversation:
        conversation.compacted, conversation.reminded = False, True
    work = conversation.work(turn.root or turn.event.folder)
    facts = {"task": conversation.task, "latest": conversation.latest, **work}
    turn.say("Memorix, from before the compaction:", recap(read_checkpoint(facts), "So far"))
    if turn.root:
        _rules(turn, turn.root)


def _rules(turn: Turn, root: Path) -> None:
    from memorix.workset.reminders import pinned_rules

    if room := turn.room(_RULES_BUDGET):
        known = turn.known()
        if (key := repeats.mark(f"rules of {root}")) in known:  # and a resumed conversation still has them
            return
        found = pinned_rules(
            turn.project(root),
            turn.event.agent,
            lambda id_: repeats.is_told(id_, known),
            room - _FRAME_TOKENS,
        )
        end = f"{len(found.left_out)} more were left out; a task that they bear on brings them."
        turn.say("Memorix, the pinned rules:", found.lines, end=end if found.left_out else "")
        turn.note([key] * bool(found.left_out))


def _evict(turn: Turn) -> None:
    with turn.editing() as conversation:
        conversation.told.pop(turn.event.reader, None)
        conversation.tokens.pop(turn.event.reader, None)
        if not turn.event.reader:
            conversation.compacted, conversation.reminded = True, False


def _owes_lesson(conversation: Conversation) -> bool:
    return bool(conversation.lesson) and not (conversation.asked or conversation.stored)


def _save(turn: Turn) -> None:
    if not (conversation := turn.conversation()).unsaved:
        return
    from memorix.capture.conversations.checkpoints import save_checkpoint

    for name, work in conversation.projects.items():
        if (root := Path(name)).is_dir() and turn.is_on(root):
            save_checkpoint(
                turn.project(root),
                turn.id,
                agent=turn.event.agent,
                task=conversation.task,
                latest=conversation.latest,
                files=work["files"],
                failing=work["failing"],
            )
    with turn.editing() as now:
        now.unsaved = (now.task, now.projects) != (conversation.task, conversation.projects)


HANDLERS: dict[str, Callable[[Turn], None]] = {
    "start": on_start,
    "compacting": on_compacting,
    "compacted": on_compacted,
    "stop": on_stop,
    "end": _save,
}
