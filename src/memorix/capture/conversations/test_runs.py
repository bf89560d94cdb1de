"""Test runs that an agent made, as sources in the ledger, as results of gates and as evidence of claims."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.sources import Cited, run_source
from memorix.knowledge.conversation_state import Tested
from memorix.store.records import Source

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_RUNS_CITED = 4
_TERMS_IN_COMMON = 2


def record_test(project: Project, command: str, state: str, detail: str, by: str) -> Source:
    """Keeps a run, `passed`, `failed` or `unknown`, with the snapshot of the code. It makes no claim."""
    snapshot = project.checkout().snapshot
    text = one_line(redact(f"{state}: {detail}".removesuffix(": ")), 400)
    source = run_source(one_line(redact(command), 300), text, snapshot.id, project.memory.now(), by)
    ledger = project.memory.ledger
    with ledger.writing():
        ledger.append({"type": "snapshot", **snapshot.to_json()})
        ledger.append(source)
    return source


def report_gate(project: Project, command: str, passed: bool, detail: str, by: str) -> None:
    """Gives the result to the open run that has this command as a gate, or lifts that gate's old failure."""
    ledger = project.memory.ledger
    if not ledger.records("run"):
        return
    from memorix.knowledge.workspace.workflows.reporting import workflow_run
    from memorix.knowledge.workspace.workflows.runs import OPEN, history, is_here

    past, meant, report = history(ledger), _essence(command), partial(workflow_run, project, by=by)
    going = [run for run in past.runs if run.outcome == OPEN and is_here(run.worktree, project.root)]
    for run in going[::-1]:
        if gates := [gate for gate in run.gates if _essence(gate) == meant]:
            good, bad, why = (gates, [], None) if passed else ([], gates, detail)
            report(run.workflow, run=run.id, passed=good, failed=bad, failure_reason=why)
            return
    for result in past.failing(project.root) if passed else ():
        if _essence(result.gate) == meant:
            # Its run has ended, and a run of this one gate says nothing of the workflow as a whole.
            task = f"Check {result.gate} again"
            report(result.run.workflow, task, passed=[result.gate], outcome="cancelled")


@operation
def cite_runs(
    project: Project, ids: Sequence[str], runs: Sequence[Tested], edited: Sequence[str], by: str, asked: bool
) -> None:
    """Adds the runs to those of these claims that are about the same work, or were `asked` for because of it.

    A run says where a claim came from. It neither confirms nor verifies it: no test checks its words.
    """
    memory = project.memory
    ledger = memory.ledger
    sources = [
        cast("Source", source)
        for run in runs
        if (source := ledger.record("source", run["source"])) and "hash" in source
    ]
    words = {term for run in runs if run["tests"] for term in terms(" ".join([run["detail"], *run["tests"]]))}
    words -= set(terms("test tests failed error py in passed assert"))

    def change(recorder: Recorder, claim: Claim, new: Sequence[Source]) -> None:
        recorder.event("amended", recorder.now(claim.id), [Cited(source, "derives") for source in new])

    for id_ in ids:
        with suppress(MemorixError):  # it went to another project
            claim = memory.find(id_)
            cited = {(item.locator, item.hash) for item in claim.evidence if item.kind == "test"}
            new = [source for source in sources if (source["locator"], source["hash"]) not in cited]
            is_related = (
                asked
                or any(anchor.path in edited for anchor in claim.anchors)
                or len(words.intersection(terms(claim.text))) >= _TERMS_IN_COMMON
            )
            if new and is_related and claim.live and claim.scope != "user" and len(cited) < _MOST_RUNS_CITED:
                memory.write("project", by, partial(change, claim=claim, new=new))


@operation
def has_stored(project: Project, conversation: str) -> bool:
    """Whether one of the newest claims names this conversation as its source."""
    newest = project.memory.by_prefix("", 20)
    return any(item.locator.endswith(f"#{conversation}") for claim in newest for item in claim.evidence)


def _essence(command: str) -> str:
    """Without what changes how a command starts or prints. Other arguments make it prove something else."""
    plain = one_line(re.sub(r"""[`'"]""", "", command)).casefold()
    plain = re.sub(
        r"^(?:(?:uv|poetry|pdm) run |npx |bundle exec |(?:\S*/)?python[\d.]* -m )*(?:\S*/bin/)?", "", plain
    )
    return re.sub(r" (?:-[qvx]+|--(?:quiet|verbose|no-header|tb=\w+|color=\w+))(?!\S)", "", plain)
