"""What each kind of job does. Any may be killed and run again, and none writes into a checkout.

A job returns a line for the user that quotes no claim, or None if there was nothing to work on.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

from memorix.codegraph.anchors import worst
from memorix.codegraph.search.engine import CodeSearch
from memorix.jobs.queue import Queue
from memorix.jobs.site import Site
from memorix.knowledge.claims.archiving import archive_unused
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.report import verdicts_of

_BY = "maintenance"


def _refresh(site: Site) -> str:
    checkout = site.checkout(finish_scan=True)
    CodeSearch().prepare(checkout)
    return f"files: {checkout.snapshot.completeness.indexed}"


def _ingest(site: Site) -> str | None:
    from memorix.capture.ingest.keeping import Batch
    from memorix.capture.ingest.run import ingest_project
    from memorix.knowledge.ingested import is_following

    if not is_following(site.memory):
        return None
    batch, workspace = Batch(site.memory, site.checkout(finish_scan=True), site.go_on), site.workspace()
    ingest_project(batch, workspace)
    if batch.counts and workspace:
        Queue(site.activity, site.clock).ask(["wiki-compile"], site.root)
    return _counted(+(batch.counts + Counter(warnings=len(batch.warnings)))) or "nothing new"


def _requalify(site: Site) -> str:
    """Freshness is never stored. This warms its caches, and asks for new pages if a verdict has changed."""
    claims = site.memory.every()
    verdicts = verdicts_of(claims, partial(site.checkout, finish_scan=True))
    seen = digest(
        *(f"{claim.id} {[one.to_json() for one in own]}" for claim, own in zip(claims, verdicts, strict=True))
    )
    queue = Queue(site.activity, site.clock)
    if queue.mark("verdicts", site.root) != seen:
        queue.ask(["wiki-compile"], site.root)
        queue.set_mark("verdicts", site.root, seen)
    return _counted(Counter(map(worst, verdicts))) or "no claims"


def _compile(site: Site) -> str | None:
    from memorix.knowledge.workspace.pages.compiling import compile_wiki

    if not (workspace := site.workspace()):
        return None
    done = compile_wiki(site.memory, site.checkout(), workspace, _BY)
    Queue(site.activity, site.clock).ask(["wiki-lint"], site.root)
    written, proposed, skipped = map(len, (done["written"], done["proposed"], done["skipped"]))
    return f"written: {written}, in review: {proposed}, skipped: {skipped}"


def _lint(site: Site) -> str | None:
    from memorix.knowledge.workspace.pages.lint import lint

    if not (workspace := site.workspace()):
        return None
    rules = Counter(finding["rule"] for finding in lint(site.memory, site.checkout(), workspace))
    return _counted(rules) or "no findings"


def _analyse(site: Site) -> str | None:
    from memorix.knowledge.workspace.workflows.improvements import analyse

    if not (workspace := site.workspace()):
        return None
    return f"in review: {len(list(analyse(site.memory, workspace)))}"


def _review(site: Site) -> str:
    from memorix.knowledge.workspace.review.reflection import reflect

    run = reflect(site.memory, site.checkout, site.workspace(), _BY)
    end = "" if run.complete else ", stopped at its cap"
    return f"proposed: {len(run.proposed)}, examined: {run.examined} of {run.claims}{end}"


def _archive(site: Site) -> str:
    archived, protected = archive_unused(site.memory, partial(site.checkout, finish_scan=True), _BY)
    if archived and site.workspace():
        Queue(site.activity, site.clock).ask(["wiki-compile"], site.root)
    return f"archived: {len(archived)}, protected: {sum(protected.values())}"


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{name}: {count}" for name, count in sorted(counts.items()))


WORK: dict[str, Callable[[Site], str | None]] = {
    "snapshot-refresh": _refresh,
    "ingest": _ingest,
    "claim-requalification": _requalify,
    "wiki-compile": _compile,
    "wiki-lint": _lint,
    "workflow-analysis": _analyse,
    "stale-artifact-review": _review,
    "claim-archiving": _archive,
}
