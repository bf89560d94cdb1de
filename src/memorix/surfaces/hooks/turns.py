"""Notes the files of each turn, and keeps it as it ends: from its transcript, or else as the hooks saw it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.redacted_names import redacted_name
from memorix.surfaces.hooks.call import HookCall
from memorix.surfaces.hooks.files import text_of

if TYPE_CHECKING:
    from memorix.capture.passages.clients import Happening
    from memorix.project import Project

_SECONDS = 1.5  # what is left then is read in the background
_LONGEST = 16_000  # characters of a prompt
_MOST_WAITING = 60


def note_prompt(call: HookCall, is_small_talk: bool) -> None:
    """Small talk, such as a yes, gives nothing away, and is noted without opening the project."""
    if _has_transcript(call) or not (call.root and call.settings.keeps_conversations):
        return
    text = call.event.prompt
    if not is_small_talk:
        if not _keeping(call):
            return
        from memorix.core.redaction import redacted_part, without_private

        text = redacted_part(without_private(text), 0, _LONGEST)
    with call.editing() as conversation:
        conversation.turn = [*conversation.turn, ["person", text]][-_MOST_WAITING:]


def note_files(call: HookCall, paths: list[str], is_edit: bool) -> None:
    assert call.root
    kind, lines = "edited" if is_edit else "read", _edited_lines(call)
    with call.editing() as conversation:
        for path in paths:
            where = {"line": lines[file]} if (file := call.root / path) in lines else {}
            conversation.touch(call.root, redacted_name(path), kind, **where)
            if 0 < len(conversation.turn) < _MOST_WAITING and [kind, path] not in conversation.turn:
                conversation.turn.append([kind, path])


def _edited_lines(call: HookCall) -> dict[Path, int]:
    """In each file, that of the first line that an edit has added."""
    found = {}
    for file, old, new in call.event.changes[:_MOST_WAITING]:
        if old is None or not new:
            continue
        kept, source = set(old.split("\n")), text_of(file)
        added = next((line for line in new.split("\n") if line not in kept and line.strip()), new)
        if (at := source.find(added, max(0, source.find(new)))) >= 0:
            found[file.resolve()] = source.count("\n", 0, at) + 1
    return found


def _note_spoken(call: HookCall) -> None:
    """The files that an agent's answer names are what a "yes" then agrees to."""
    files = call.conversation().touched.get(str(call.root), {})
    if call.root and (spoken := [path for path in files if path.rpartition("/")[2] in call.event.answer]):
        with call.editing() as conversation:
            for path in spoken:
                conversation.touch(call.root, path, "spoken")


def keep_turn(call: HookCall, evicts: bool = False) -> None:
    """With `evicts`, all that was said so far is leaving the agent's context."""
    event, waiting = call.event, call.conversation().turn
    if event.reader or not (waiting or event.answer or evicts or _has_transcript(call)):
        return
    _note_spoken(call)
    if waiting:
        with call.editing() as conversation:
            waiting, conversation.turn = conversation.turn, []
    with call.logging_faults():
        if project := _keeping(call):
            _keep(call, project, waiting, evicts)


def _keep(call: HookCall, project: Project, waiting: list[list[str]], evicts: bool) -> None:
    from memorix.capture.passages.clients import Compacted, Said, Touched
    from memorix.capture.passages.conversations import Intake
    from memorix.capture.passages.transcripts import identified

    event = call.event
    intake, key, seen = Intake(project, _SECONDS), call.by, list["Happening"]()
    if (transcript := event.transcript and identified(event.transcript)) and intake.is_ours(transcript):
        intake.read(transcript)
        key = transcript.key
    elif transcript:  # it is a subagent's, or began in another project
        return
    else:
        seen += _served(call, project)
        seen += (
            Said("person", text) if kind == "person" else Touched(text, kind == "edited")
            for kind, text in waiting
        )
    if intake.is_late:
        project.signal("transcripts_due")
        return
    # A client may send the event before it has written its last message down.
    intake.take(key, [*seen, Said("agent", event.answer), *[Compacted()] * evicts])


def _has_transcript(call: HookCall) -> bool:
    event = call.event
    return event.agent in ("claude", "codex") and bool(event.transcript and event.transcript.is_file())


def _keeping(call: HookCall) -> Project | None:
    if not (call.root and call.settings.keeps_conversations):
        return None
    from memorix.knowledge.passages.keeping import is_keeping

    return project if is_keeping(project := call.project(call.root)) else None


def _served(call: HookCall, project: Project) -> list[Happening]:
    """The words of the claims and passages that the conversation was told, which its agent may repeat."""
    from memorix.capture.passages.clients import Served

    ids = [key for key in call.known() if key.isalnum()]
    texts = [claim.text for id_ in ids for claim in project.memory.by_prefix(id_, 1)]
    if project.passages.exists():
        with project.passages.explained():
            passages = [passage for id_ in ids for passage in project.passages.named(id_)]
        texts += [" ".join(said.text for said in one.sentences if said.firmness > 0) for one in passages]
    return [*map(Served, texts)]
