"""The operations that serve a task's Workset, and list those that were served."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import closing
from typing import TYPE_CHECKING, TypedDict

from memorix.capture.conversations.checkpoints import Checkpoint
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.activity import Shape
from memorix.knowledge.conversation_state import Conversations
from memorix.knowledge.passages.keeping import since_sweep
from memorix.workset import tuning
from memorix.workset.background import Background, background_of
from memorix.workset.lines import Caution, Start, Workset, only, summary
from memorix.workset.pipeline import LANES, BuiltWorkset, build_workset
from memorix.workset.resuming import checkpoint_meant
from memorix.workset.task import Task, read_task
from memorix.workset.tuning import DEFAULT_BUDGET

if TYPE_CHECKING:
    from memorix.project import Project


class ServedClaim(TypedDict):
    id: str
    text: str  # as it reads now
    retired: str | None
    reason: str


class ServedWorkset(Shape):
    at: str
    task: str  # its start; empty after a purge
    claims: list[ServedClaim]


class ServedWorksets(TypedDict):
    worksets: list[ServedWorkset]


@operation
def context(
    project: Project, task: str, budget: int = DEFAULT_BUDGET, *, agent: str | None = None, by: str = "api"
) -> Workset:
    """The Workset for `task`, in at most `budget` tokens. It never waits for a scan.

    `agent` names the client, which is then not told what its own instruction files say. A task such
    as "continue" gets the last checkpoint, and the Workset of the task that was in hand then.
    A claim that the same `by` goes on to confirm is found by tasks like this one.
    """
    read = _read(project, task, agent, by)
    if not read.background.task:
        take_up(project, read, by)
    _catch_up(project)
    return serve(project, read, budget, checkpoint_meant(project, read)).to_json()


@operation
def context_summary(
    project: Project, task: str, budget: int, *, agent: str | None = None, by: str = "api"
) -> str:
    """`context` in brief. It shows no claim, so none counts as served."""
    read = _read(project, task, agent, by)
    built = build_workset(project, read, budget, checkpoint_meant(project, read))
    _record(project, built, {})
    return summary(built.lines) or built.prompt


def context_by_lanes(
    project: Project, task: str, budget: int, lanes: Collection[str], agent: str | None = None
) -> Workset:
    """`context` with only some lanes, for measuring what each is worth."""
    return serve(project, read_task(task, agent), budget, lanes=lanes).to_json()


@operation
def serve(
    project: Project,
    task: Task,
    budget: int,
    checkpoint: Checkpoint | None = None,
    *,
    lanes: Collection[str] = LANES,
) -> BuiltWorkset:
    """Builds a Workset, and records it and its claims as served."""
    built = build_workset(project, task, budget, checkpoint, lanes=lanes)
    _record(project, built, {claim: line.reason.text for line in built.lines for claim in line.claims})
    return built


def take_up(project: Project, task: Task, by: str) -> None:
    """A claim that this caller goes on to confirm or open will be found by tasks like this one."""
    if task.subject:
        project.memory.usage.note_task(by, task.text)


def _read(project: Project, said: str, agent: str | None, by: str) -> Task:
    """A task that leans on its conversation gets what hooks saw of that, or else its caller's last task."""
    task = read_task(said, agent, _conversation(project, by))
    if task.resumption or not (task.asks_for_test or (task.refers_back and not task.stands_alone())):
        return task
    background = Background()
    if task.conversation:
        with closing(Conversations(project.settings.data_dir)) as conversations:
            background = background_of(conversations.named(task.conversation), project.root)
    if not background.task and by.startswith("agent"):
        background = background._replace(task=project.memory.usage.task_in_hand(by))
    return task.within(background)


def _conversation(project: Project, by: str) -> str:
    """The command line is often run by an agent, whose shell names its conversation."""
    if by != "cli":
        return by.partition("#")[2]
    return project.environ.get("CODEX_THREAD_ID") or project.environ.get("CLAUDE_CODE_SESSION_ID", "")


def _catch_up(project: Project) -> None:
    """Where no hook has kept the latest conversations, the first call after a pause reads them."""
    waited = since_sweep(project)
    if waited > tuning.SECONDS_OF_A_PAUSE:
        from memorix.capture.passages.conversations import catch_up

        catch_up(project, tuning.SECONDS_OF_CATCHING_UP)
    if waited > tuning.SECONDS_BETWEEN_SWEEPS:
        project.signal("transcripts_due")


def _record(project: Project, built: BuiltWorkset, reasons: dict[str, str]) -> None:
    shape = Shape(
        tokens=count_tokens(built.prompt),
        budget=built.budget,
        start=[start.path for start in only(Start, built.lines)],
        cautions=[caution.kind for caution in only(Caution, built.lines)],
    )
    project.memory.usage.record_served(built.task.title, reasons, shape if built.lines else None)


@operation
def served_worksets(project: Project, limit: int = 20) -> ServedWorksets:
    """The latest Worksets that had something to say, newest first."""
    limit = checked_limit(limit)
    memory = project.memory
    return {
        "worksets": [
            {
                **shape,
                "at": serving["at"],
                "task": serving["task"],
                "claims": [
                    {"id": claim.id, "text": claim.text, "retired": claim.retired, "reason": reason}
                    for id_, reason in serving["claims"].items()
                    if (claim := memory.get(id_))
                ],
            }
            for serving, shape in memory.usage.worksets(limit)
        ]
    }
