"""The kinds of job, and the signals that ask for them. Reading this table imports none of the work."""

from typing import Literal, NamedTuple

Lane = Literal["quick", "slow"]  # each has a worker of its own, so a scan never holds up a lint
Signal = Literal["unscanned", "unread", "snapshot", "claim", "run"]

LANES: tuple[Lane, ...] = ("quick", "slow")


class Kind(NamedTuple):
    lane: Lane
    delay: float = 0  # seconds before it starts, in which a burst of signals becomes one job
    rest: float = 0  # seconds after it succeeds before it runs again


# Jobs that are due run in this order.
KINDS = {
    "snapshot-refresh": Kind("slow"),
    "ingest": Kind("slow", rest=10),
    "claim-requalification": Kind("slow", rest=60),
    "wiki-compile": Kind("quick", delay=2),
    "wiki-lint": Kind("quick"),
    "workflow-analysis": Kind("quick"),
    "stale-artifact-review": Kind("slow", delay=2, rest=600),
    "claim-archiving": Kind("slow", rest=86_400),
}

# What a signal asks for in a project that has a workspace.
WANTED: dict[Signal, tuple[str, ...]] = {
    "snapshot": ("claim-requalification", "stale-artifact-review"),
    "claim": ("wiki-compile", "stale-artifact-review"),
    "run": ("workflow-analysis",),
}
