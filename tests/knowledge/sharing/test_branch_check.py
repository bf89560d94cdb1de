import pytest

from memorix.api import MemorixError

THIRTY = "Pool.acquire times out after 30 seconds."
RELEASE = "Pool.release puts a connection back, 100% of the time."
TOTAL = "render_invoice returns the total, without tax."


@pytest.fixture
def ids(alice):
    """Three shared claims on main, and Alice on a branch of it."""
    ids = {text: alice.tell(text) for text in (THIRTY, RELEASE, TOTAL)}
    alice.push()
    alice.git("switch", "-qc", "work")
    return ids


def stale(person):
    return {claim["text"]: claim["freshness"] for claim in person.check_branch("origin/main")["claims"]}


def test_it_lists_what_the_branch_made_stale_as_text_and_annotations(alice, ids):
    assert "made stale since main: none" in alice.repo.memorix("check", "--base", "main", "--strict").stdout
    alice.repo.replace("app/db.py", "30", "60")
    alice.repo.replace("app/db.py", "put(", "put_nowait(")
    commit = alice.repo.commit("Wait longer")[:7]

    text = alice.repo.memorix("check", "--base", "main").stdout.splitlines()
    github = alice.repo.memorix("check", "--base", "main", "--format", "github", "--strict", status=1).stdout

    assert text[0] == (
        f'app/db.py:2: [{ids[THIRTY][:4]}] "{THIRTY}": Pool.acquire changed: `30` became `60`'
        f' in {commit} "Wait longer"; the code now contradicts the claim.'
    )
    assert text[2].startswith("Shared claims made stale since main: 2.")
    second = github.splitlines()[1]
    assert second.startswith("::error file=app/db.py,line=5,title=Stale shared claim::[")
    assert "100%25 of the time" in second


def test_what_was_stale_before_is_not_the_branchs_doing(alice, ids):
    alice.git("switch", "-q", "main")
    alice.repo.replace("app/db.py", "30", "45")
    alice.push()
    alice.git("switch", "-qC", "work")
    alice.repo.replace("app/db.py", "45", "60")
    alice.repo.commit("Wait longer", {"app/invoices.py": None})

    assert stale(alice) == {TOTAL: "gone"}


def test_what_main_did_after_the_fork_is_not_the_branchs_doing(alice, bob, ids):
    bob.merge()
    bob.repo.replace("app/db.py", "30", "45")
    bob.push()
    alice.git("fetch", "-q")
    alice.repo.replace("app/invoices.py", "total", "gross")
    assert stale(alice) == {TOTAL: "changed"}

    alice.repo.commit()
    alice.merge()
    assert stale(alice) == {TOTAL: "changed"}


def test_a_move_is_no_finding_and_code_that_moved_earlier_is_followed(alice, ids):
    alice.git("mv", "app/invoices.py", "app/billing.py")
    assert stale(alice) == {}
    alice.repo.commit("Move")
    alice.git("push", "-q", "origin", "HEAD:main")

    alice.repo.commit("Drop", {"app/billing.py": None})

    assert stale(alice) == {TOTAL: "gone"}


def test_only_a_shared_confirmation_clears_it_and_private_claims_are_left_out(alice, ids):
    alice.remember("Pool.release never blocks its caller.")
    alice.repo.replace("app/db.py", "put(", "put_nowait(")
    alice.confirm(ids[RELEASE])
    assert stale(alice) == {RELEASE: "changed"}

    alice.share(pending=True)
    assert stale(alice) == {}

    alice.repo.replace("app/db.py", "put_nowait(", "append(")
    assert stale(alice) == {RELEASE: "changed"}


def test_a_deleted_folder_and_a_broken_event_file_are_findings(alice):
    alice.repo.commit("Add", {"jobs/nightly.py": "def run():\n    return 1\n"})
    alice.tell("Everything here runs under cron.", anchors=["jobs"])
    alice.push()
    alice.repo.commit("Drop", {"jobs/nightly.py": None, "knowledge/events/a/a,b.json": "{}"})

    lines = alice.repo.memorix("check", "--base", "origin/main", "--format", "github").stdout.splitlines()

    assert lines[0].startswith("::warning file=jobs,title=Stale shared claim::")
    assert lines[1].startswith("::warning file=knowledge/events/a/a%2Cb.json,title=Unreadable shared event::")


def test_a_base_that_cannot_be_compared_says_how_to_get_it(alice, join, ids):
    alice.push()
    for base in ("nowhere", "--all", "", "main\0"):
        with pytest.raises(MemorixError, match="is no commit here"):
            alice.check_branch(base)
    runner = join("runner", "--depth=1", "--no-single-branch", "--branch=work")
    with pytest.raises(MemorixError, match="fetch-depth: 0"):
        runner.check_branch("origin/main")
