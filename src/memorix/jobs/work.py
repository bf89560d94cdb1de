"""What each kind of job does. Any may be killed and run again, and none writes into a checkout.

A job returns counts of what it did, or None if there was nothing to work on.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

from memorix.capture.ingest.ingesting import catch_up
from memorix.capture.passages.conversations import Intake
from memorix.jobs.queue import Counts, Queue
from memorix.knowledge.claims.archiving import archive
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.report import judgements
from memorix.knowledge.ingested import is_following
from memorix.knowledge.passages.keeping import is_keeping
from memorix.knowledge.workspace.pages.operations import compile_wiki, lint_wiki
from memorix.knowledge.workspace.review.operations import reflect
from memorix.knowledge.workspace.review.proposals import MAINTENANCE
from memorix.knowledge.workspace.workflows.improvements import analyse
from memorix.project import Project, index


def _refresh(project: Project) -> Counts:
    return {"files": index(project)["completeness"]["indexed"]}


def _ingest(project: Project) -> Counts | None:
    if not is_following(project.memory):
        return None
    done = catch_up(project)
    return _by_name(Counter(done["counts"]) + Counter(warnings=len(done["warnings"])))


def _conversations(project: Project) -> Counts | None:
    if not is_keeping(project):
        return None
    intake = Intake(project)
    intake.sweep()
    return _by_name(+intake.counts)


def _requalify(project: Project) -> Counts:
    """Freshness is never stored. This warms its caches, and asks for new pages if a verdict has changed."""
    claims = project.memory.every()
    judged = judgements(claims, partial(project.checkout, finish_scan=True))
    seen = digest(
        *(
            f"{claim.id} {own.verdict} {[one.to_json() for one in own.places]}"
            for claim, own in zip(claims, judged, strict=True)
        )
    )
    queue = Queue(project.activity, project.clock)
    if queue.mark("verdicts", project.root) != seen:
        queue.ask(["wiki-compile"], project.root)
        queue.set_mark("verdicts", project.root, seen)
    return _by_name(Counter(one.freshness for one in judged))


def _compile(project: Project) -> Counts | None:
    if not project.workspace():
        return None
    done = compile_wiki(project, by=MAINTENANCE)
    _ask(project, "wiki-lint")
    written, proposed, skipped = map(len, (done["written"], done["proposed"], done["skipped"]))
    return {"written": written, "in_review": proposed, "skipped": skipped}


def _lint(project: Project) -> Counts | None:
    if not project.workspace():
        return None
    return _by_name(Counter(finding["rule"] for finding in lint_wiki(project)["findings"]))


def _analyse(project: Project) -> Counts | None:
    if not (workspace := project.workspace()):
        return None
    return {"in_review": len(list(analyse(project.memory, workspace)))}


def _review(project: Project) -> Counts:
    done = reflect(project, by=MAINTENANCE)
    return {
        "proposed": len(done["proposed"]),
        "examined": done["examined"],
        "claims": done["claims"],
        "capped": int(not done["complete"]),
    }


def _archive(project: Project) -> Counts:
    done = archive(project, by=MAINTENANCE)
    if done["archived"] and project.workspace():
        _ask(project, "wiki-compile")
    return {"archived": len(done["archived"]), "protected": sum(done["protected"].values())}


def _ask(project: Project, kind: str) -> None:
    Queue(project.activity, project.clock).ask([kind], project.root)


def _by_name(counts: Counter[str]) -> Counts:
    return dict(sorted(counts.items()))


WORK: dict[str, Callable[[Project], Counts | None]] = {
    "snapshot-refresh": _refresh,
    "ingest": _ingest,
    "conversations": _conversations,
    "claim-requalification": _requalify,
    "wiki-compile": _compile,
    "wiki-lint": _lint,
    "workflow-analysis": _analyse,
    "stale-artifact-review": _review,
    "claim-archiving": _archive,
}
