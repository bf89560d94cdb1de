import subprocess

import pytest

from memorix.capture.imports.transfer import export_ledger, import_text
from memorix.capture.ingest import commits, keeping
from memorix.capture.ingest.ingesting import follow, ingest
from memorix.jobs.control import list_jobs, run_jobs
from memorix.knowledge.claims.curation import confirm, forget, restore
from memorix.knowledge.claims.report import is_doubted
from memorix.knowledge.claims.writing import remember
from memorix.store.ledger import Ledger
from memorix.surfaces.wording.capture import ingested
from memorix.workset.context import context

MESSAGE = (
    "Fix deadlock when the pool is exhausted\n\nacquire must not block, because a retry holds a connection."
)
LESSON = (
    "Fix deadlock when the pool is exhausted. Acquire must not block, because a retry holds a connection."
)
TASK = "Pool.acquire deadlocks on a retry when the pool is exhausted"


@pytest.fixture
def fix(repo):
    repo.replace("app/db.py", "timeout=30", "block=False")
    return repo.commit(MESSAGE, {"tests/test_db.py": "def test_it():\n    assert True\n"})


def change_again(repo):
    repo.replace("app/db.py", "block=False", "block=True")
    return repo.commit("Wait for a connection")


def test_a_fix_is_anchored_to_the_symbol_that_it_changed_and_served(project, fix, claims):
    assert ingest(project)["counts"]["active"] == 1
    claim = claims()[LESSON]
    assert [anchor["anchor"] for anchor in claim["anchors"]] == ["app/db.py::Pool.acquire"]
    assert [(item["kind"], item["locator"]) for item in claim["evidence"]] == [("commit", fix)]
    told = context(project, TASK)
    assert told["prompt"].count("because a retry holds a connection") == 1
    assert f"commit {fix[:7]}" in told["prompt"] and [one["kind"] for one in told["earlier"]] == ["commit"]


def test_layout_alone_is_no_fix_whatever_the_message_says(repo, project, claims):
    repo.replace("app/db.py", "get(timeout=30)", "get(  # wait\n                timeout=30,\n            )")
    repo.commit(MESSAGE)
    ingest(project)
    assert not claims()


def test_a_revert_that_only_removes_code_is_tied_to_its_file(repo, project, claims):
    repo.replace("app/mail.py", "def send", "def cache():\n    return {}\n\ndef send")
    repo.git("revert", "--no-commit", repo.commit("Cache the letters"))
    repo.commit('Revert "Cache the letters"\n\nReaders got stale letters.')
    ingest(project)
    claim = claims()['Tried and reverted: "Cache the letters". Readers got stale letters.']
    assert claim["anchors"][0]["anchor"] == "app/mail.py"


def test_a_second_ingest_writes_nothing(project, fix, ledger_bytes):
    ingest(project)
    before = ledger_bytes()
    assert ingested(ingest(project)) == "Nothing new to read."
    assert ledger_bytes() == before


def test_a_fix_that_later_commits_changed_is_passed_over(repo, project, fix, claims):
    change_again(repo)
    assert ingest(project)["counts"]["outdated"] == 1
    assert not claims()


def test_an_uncommitted_edit_shows_and_archives_nothing(repo, project, fix, claims):
    repo.replace("app/db.py", "block=False", "block=True")
    ingest(project)
    assert claims()[LESSON]["freshness"] == "changed"
    assert "(its change to Pool.acquire was undone)" in context(project, TASK)["prompt"]


def test_a_later_commit_shows_until_an_ingest_archives_the_claim_and_a_revert_brings_it_back(
    repo, project, fix, claims
):
    ingest(project)
    later = change_again(repo)
    assert is_doubted(claims()[LESSON])
    assert ingest(project)["counts"]["archived"] == 1
    assert not claims()
    repo.git("reset", "-q", "--hard", f"{later}~")
    assert ingest(project)["counts"]["restored"] == 1
    assert claims()[LESSON]["freshness"] == "current"


def test_a_claim_that_someone_vouched_for_or_restored_is_theirs(repo, project, fix, claims, ledger_bytes):
    (id_,) = ingest(project)["claims"]
    change_again(repo)
    ingest(project)
    restore(project, id_)
    before = ledger_bytes()
    ingest(project)
    assert LESSON in claims() and ledger_bytes() == before
    confirm(project, id_)
    repo.replace("app/db.py", "block=True", "timeout=1")
    repo.commit("Wait a second")
    ingest(project)
    assert claims()[LESSON]["freshness"] == "changed"


@pytest.mark.parametrize("purge", [False, True])
def test_a_rebase_does_not_revive_what_was_forgotten(repo, project, fix, claims, purge):
    forget(project, ingest(project)["claims"][0], purge=purge)
    repo.git("commit", "-q", "--amend", "--no-edit", "--date=2020-01-01T00:00:00")
    assert ingest(project)["counts"]["declined"] == 1
    assert not claims()


def test_an_amended_commit_takes_over_its_claim(repo, project, fix, claims):
    ingest(project)
    repo.replace("app/db.py", "block=False", "block=False, timeout=0")
    repo.git("commit", "-qa", "--amend", "--no-edit")
    ingest(project)
    (claim,) = claims().values()
    assert (claim["freshness"], claim["confirmations"]) == ("current", 0)
    assert [item["locator"] for item in claim["evidence"]] == [repo.git("rev-parse", "HEAD")]


def test_a_shallow_clone_learns_nothing_from_its_boundary(repo, fix, tmp_path, open_project):
    repo.replace("app/mail.py", "post()", "post(retry=False)")
    repo.commit("Fix letters being posted twice, because a timeout was retried")
    subprocess.run(["git", "clone", "-q", "--depth=2", repo.root.as_uri(), tmp_path / "shallow"], check=True)
    done = ingest(open_project(type(repo)(tmp_path / "shallow")))
    assert (done["read"]["commits"], done["counts"]["active"], done["warnings"]) == (2, 1, [])


def test_a_partial_clone_fetches_nothing_and_learns_what_it_can(repo, fix, tmp_path, open_project):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), str(tmp_path / "partial"))
    clone = type(repo)(tmp_path / "partial")
    before = clone.git("count-objects", "-v")
    done = ingest(open_project(clone))
    assert (done["counts"]["unreadable"], done["claims"], done["warnings"]) == (1, [], [])
    assert clone.git("count-objects", "-v") == before


def test_progress_moves_with_an_export_and_outlives_the_commits_that_it_names(
    repo, project, fix, open_project, tmp_path
):
    ingest(project)
    other = open_project(repo, environ={"MEMORIX_DATA_DIR": str(tmp_path / "other"), "MEMORIX_WORKER": "off"})
    import_text(other, "\n".join(export_ledger(project)))
    assert ingest(other)["read"]["commits"] == 0
    repo.git("commit", "-q", "--amend", "--no-edit", "--date=2020-01-01T00:00:00")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("prune")
    done = ingest(other)
    assert (done["counts"]["known"], done["claims"], done["warnings"]) == (1, [], [])


@pytest.mark.parametrize("git", [True, False])
def test_a_project_without_commits_has_its_documents_read(make_repo, open_project, git):
    repo = make_repo(name="new", git=git)
    repo.write({"AGENTS.md": "Never edit the generated files.\n"})
    assert ingest(open_project(repo))["counts"]["active"] == 1


def test_only_the_newest_commits_of_a_long_history_are_read(repo, project, fix, claims, monkeypatch):
    monkeypatch.setattr(commits, "MOST_COMMITS", 2)
    repo.commit("One")
    repo.commit("Two")
    assert [ingest(project)["read"]["commits"] for _ in range(2)] == [2, 0]
    assert not claims()


def test_progress_that_cannot_be_written_takes_its_claims_with_it(project, fix, claims, monkeypatch):
    append = Ledger.append

    def full(ledger, record):
        if record["type"] == "ingested":
            raise KeyboardInterrupt
        return append(ledger, record)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Ledger, "append", full)
        ingest(project)
    assert not claims()
    assert ingest(project)["counts"]["active"] == 1


def test_two_ingests_at_once_make_one_claim(repo, project, fix, claims, open_project):
    slow = keeping.Ingest(project.memory, project.checkout())
    slow.go_on = lambda: ingest(open_project(repo))
    commits.ingest_history(slow)
    assert [(len(claim["evidence"]), claim["confirmations"]) for claim in claims().values()] == [(1, 0)]


def test_new_commits_follow_once_that_is_switched_on_and_never_before(repo, project, fix, claims):
    context(project, TASK)
    assert "ingest" not in [job["kind"] for job in list_jobs(project)["jobs"]]
    run_jobs(project, "ingest")
    assert not claims()
    follow(project)
    run_jobs(project)
    assert list(claims()) == [LESSON]
    repo.replace("app/mail.py", "post()", "post(retry=False)")
    repo.commit("Fix letters being posted twice, because a timeout was retried")
    context(project, TASK)
    assert not run_jobs(project)["failures"]
    assert len(claims()) == 2


def test_a_secret_in_a_message_never_reaches_the_disk(repo, project, claims, data_dir):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    repo.replace("app/db.py", "timeout=30", f"token='{secret}'")
    repo.commit(f"Fix the pool's login\n\nIt failed because the token {secret} was not passed.")
    ingest(project)
    assert [claim["status"] for claim in claims().values()] == ["unknown"]
    assert not [
        file for file in data_dir.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()
    ]


def test_commits_neither_crowd_out_a_stored_claim_nor_fill_the_workset(repo, project):
    said = "Callers must give their connection back before a retry."
    remember(project, said, ["app/db.py::Pool.acquire"])
    for number in range(14):
        repo.replace("app/db.py", "class Pool:", f"class Pool:\n    def retry{number}(self):\n        pass\n")
        repo.commit(f"Fix Pool.acquire deadlock on retry{number}, because the pool is exhausted")
    assert ingest(project)["counts"]["active"] == 14
    told = [claim["text"] for claim in context(project, TASK)["claims"]]
    assert told[0] == said and len(told) <= 2
