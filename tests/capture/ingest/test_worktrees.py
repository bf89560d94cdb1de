import shutil
from datetime import UTC, datetime, timedelta

import pytest

from memorix.capture.ingest.ingesting import ingest
from memorix.health.status import attention
from memorix.knowledge.claims.curation import confirm
from memorix.knowledge.claims.report import is_doubted
from memorix.knowledge.claims.search import check
from memorix.project import Project
from memorix.workset.context import context

OLD = "`Pool.acquire` gives up after 30 seconds, so never hold a lock around it."
NEW = "`Pool.acquire` gives up after 60 seconds, so never hold a lock around it."
FIX = "Fix lost letters. They must be posted twice, because the relay drops one."
TASK = "send loses letters that are posted to the relay"


@pytest.fixture
def main(repo, project):
    repo.replace("app/mail.py", "letter.post()", "letter.post(times=2)")
    repo.commit(FIX.replace(". ", "\n\n", 1), {"AGENTS.md": f"- {OLD}\n"})
    ingest(project)
    return project


@pytest.fixture
def branch(repo, main, tmp_path):
    """A worktree that has moved past both of the main one's claims."""
    repo.git("worktree", "add", "-q", "-b", "next", str(root := tmp_path / "next"))
    other = type(repo)(root)
    other.replace("app/db.py", "30", "60")
    other.replace("app/mail.py", "times=2", "times=1")
    other.commit("Next", {"AGENTS.md": f"- {NEW}\n"})
    with Project(root) as project:
        yield project


def texts(project):
    return {claim["text"] for claim in check(project)["claims"]}


def test_each_worktree_keeps_what_holds_in_it_and_is_not_troubled_by_the_rest(main, branch, ledger_bytes):
    ingest(branch)
    before = ledger_bytes()
    for project in (main, branch, main):
        assert not any(ingest(project)["counts"].values())
    assert ledger_bytes() == before
    assert (texts(main), texts(branch)) == ({OLD, FIX}, {NEW})
    for project in (main, branch):
        assert not any(map(is_doubted, check(project)["claims"]))
        assert attention(project)["freshness"].keys() == {"current"}
    assert "because the relay drops one" in context(main, TASK)["prompt"]
    assert not context(branch, TASK)["claims"] and not context(branch, TASK)["cautions"]


@pytest.mark.parametrize("ending", ["merged", "deleted", "idle"])
def test_a_claim_goes_with_the_last_worktree_that_had_it(repo, main, branch, ending):
    ingest(branch)
    if ending == "merged":
        repo.git("merge", "-q", "next")
    elif ending == "deleted":
        repo.git("merge", "-q", "next")
        repo.git("-C", str(branch.root), "reset", "-q", "--hard", "HEAD~")
        ingest(branch)
        ingest(main)
        shutil.rmtree(branch.root)
    with Project(
        branch.root if ending == "idle" else main.root,
        clock=lambda: datetime.now(UTC) + timedelta(days=15 * (ending == "idle")),
    ) as project:
        counts = ingest(project)["counts"]
        assert (counts["retired"], counts["archived"]) == (1, 1)
        assert {claim.text for claim in project.memory.every()} == {NEW}


def test_a_claim_that_someone_vouched_for_is_checked_in_every_worktree(main, branch):
    ingest(branch)
    confirm(main, next(claim["id"] for claim in check(main)["claims"] if claim["text"] == FIX))
    assert [claim["text"] for claim in check(branch)["claims"] if is_doubted(claim)] == [FIX]
