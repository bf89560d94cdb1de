import pytest

from memorix import api
from memorix.knowledge.claims.archiving import archive, archive_status
from memorix.knowledge.claims.curation import confirm, pin, restore, revise
from memorix.knowledge.claims.details import show

NIGHTLY = "Invoices are rendered nightly."


@pytest.fixture
def work(project, clock):
    """work(days) uses the project on that many days, for something else."""

    def work_(days):
        for _ in range(days):
            clock.pass_(days=1)
            project.memory.served("something else", {})

    return work_


def importance(project, id_):
    return show(project, id_)["importance"]


def test_importance_halves_in_fourteen_days_of_use_and_not_on_a_holiday(project, clock, work):
    id_ = api.remember(project, NIGHTLY)["id"]
    clock.pass_(days=400)
    assert importance(project, id_) == 0.6
    work(14)
    assert importance(project, id_) == 0.3
    work(16)
    shown = show(project, id_)
    assert (shown["importance"], shown["status"], shown["confidence"]) == (0.1, "active", 0.8)
    assert archive_status(project)["sinking"] == 1
    assert api.context(project, "Why are invoices rendered nightly?")["claims"][0]["id"] == id_
    assert importance(project, id_) == 0.6


def test_confirmations_raise_importance_and_expiry_and_correction_lower_it(project, work):
    confirmed = api.remember(project, NIGHTLY)["id"]
    confirm(project, confirmed)
    expiring = api.remember(project, "The staging cluster is frozen.", stale_after="1w")["id"]
    corrected = revise(project, api.remember(project, "Ada is on call.")["id"], "Bo is on call.")["id"]
    pinned = pin(project, api.remember(project, "Never force a push.")["id"])["id"]
    verified = api.remember(project, "Totals include tax.", evidence=["verifies:run:ci/7"])["id"]
    ids = (confirmed, expiring, corrected, pinned, verified)
    assert [importance(project, id_) for id_ in ids] == [0.72, 0.6, 0.6, 0.9, 0.9]
    work(14)
    assert [importance(project, id_) for id_ in ids] == [0.36, 0.15, 0.15, 0.9, 0.9]


def test_archiving_has_a_dry_run_a_trail_and_a_way_back(project, repo, work):
    idle = api.remember(project, NIGHTLY)["id"]
    outdated = api.remember(project, "render_invoice ignores discounts.")["id"]
    api.remember(project, "Pool.acquire blocks.")
    api.remember(project, "Never force a push.", pinned=True)
    api.remember(project, "Totals include tax.", evidence=["verifies:run:ci/7"])
    repo.replace("app/invoices.py", "order.total", "order.net")
    work(59)
    assert archive(project)["archived"] == []
    work(1)
    preview = archive(project, dry_run=True)
    assert [item["id"] for item in preview["archived"]] == [idle, outdated]
    assert preview["protected"] == {"anchored to current code": 1, "pinned": 1, "verified": 1}
    assert len(api.check(project)["claims"]) == 5

    assert archive(project, by="ada")["archived"] == preview["archived"]
    assert len(api.check(project)["claims"]) == 3
    entry = archive_status(project)["archived"][0]
    assert (entry["id"], entry["by"], entry["reason"]) == (idle, "ada", "Unused for 60 days of use.")

    restore(project, idle)
    assert api.remember(project, "render_invoice ignores discounts.")["outcome"] == "confirmed"
    assert [event["kind"] for event in show(project, idle)["history"]][1:] == ["archived", "unarchived"]
    assert (archive(project)["archived"], len(api.check(project)["claims"])) == ([], 5)


def test_losing_the_activity_file_archives_nothing(project, work):
    api.remember(project, NIGHTLY)
    work(60)
    project.close()
    (project.home / "activity.db").unlink()
    assert archive(project)["archived"] == []


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Never run the production migration without a snapshot.", None),
        ("Don't run the production migration on a Friday.", None),
        ("A production migration must be run by two people.", None),
        ("The production migration is run from the bastion.", "convention"),
    ],
)
def test_a_rule_for_a_rare_occasion_does_not_age_out(project, work, text, kind):
    id_ = api.remember(project, text, kind=kind)["id"]
    work(90)
    assert archive(project) == {"dry_run": False, "archived": [], "protected": {"a rule": 1}}
    assert importance(project, id_) == 0.6
    assert api.context(project, "Run the production migration")["claims"][0]["id"] == id_


def test_a_rule_that_is_in_the_archive_is_told_and_taken_out(project):
    id_ = api.remember(project, "Never run the production migration without a snapshot.")["id"]
    claim = project.memory.find(id_)
    project.memory.write("project", "job", lambda recorder: recorder.event("archived", claim))
    assert api.context(project, "Run the production migration")["claims"][0]["id"] == id_
    archive(project)
    assert show(project, id_)["retired"] is None


def test_an_archived_claim_that_fits_a_task_closely_is_offered_and_comes_back(project, work):
    id_ = api.remember(project, "The yearly tax export reads the frozen ledger copy.")["id"]
    work(60)
    archive(project)
    assert api.context(project, "Add a ledger column for the customer's country and currency")["claims"] == []
    assert [claim["retired"] for claim in api.search(project, "tax export")["claims"]] == ["archived"]
    work(1)
    assert "frozen ledger copy. (archived, " in api.context(project, "Run the yearly tax export")["prompt"]
    archive(project)
    assert show(project, id_)["retired"] is None
