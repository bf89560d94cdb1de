"""A revision keeps all that it wasn't told to change, and that still fits its words."""

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.knowledge.claims.curation import confirm, dispute, resolve, revise
from memorix.knowledge.claims.details import show
from memorix.surfaces.wording.claims import answer_text

TYPO = "Deploys of billing are frozn until March 3, with 2 exceptions."
FIELDS = {
    "kind": "decision",
    "subject": "deploys",
    "predicate": "exceptions",
    "value": "2",
    "alternatives": ["canary releases"],
    "tags": ["ops"],
    "confidence": 0.95,
    "observed_at": "2027-02-01",
    "valid_from": "2027-02-20",
    "valid_to": "2027-03-03",
    "stale_after": "2027-03-02",
}


def changed(project, old, new):
    before, after = show(project, old), show(project, new)
    return {name for name in (*FIELDS, "review", "verified") if before[name] != after[name]}


def evidence(project, id_):
    return {one["kind"] for one in show(project, id_)["evidence"]}


@pytest.fixture
def freeze(project, clock):
    id_ = api.remember(project, TYPO, evidence=["commit:HEAD", "verifies:run:ci/4"], **FIELDS)["id"]
    clock.pass_(days=10)
    return id_


@pytest.mark.parametrize(
    "text", [TYPO.replace("frozn", "frozen"), "Billing deploys stay frozen until March 3, with 2 exceptions."]
)
def test_new_words_for_the_same_thing_keep_everything(project, freeze, text):
    answer = revise(project, freeze, text)
    assert changed(project, freeze, answer["id"]) == set()
    assert evidence(project, answer["id"]) == {"observation", "commit", "run"}
    assert "It ended on 2027-03-0" in answer_text(answer)
    assert api.context(project, "deploy billing, are deploys frozen?")["claims"] == []


def test_another_value_leaves_the_old_value_and_its_evidence_behind(project, freeze):
    new = revise(project, freeze, TYPO.replace("2 exc", "5 exc"))["id"]
    assert changed(project, freeze, new) == {"value", "verified", "observed_at"}
    assert evidence(project, new) == {"observation"}


def test_another_date_leaves_the_old_dates_behind(project, freeze):
    new = revise(project, freeze, TYPO.replace("March 3", "April 9"))["id"]
    assert (show(project, new)["valid_to"], show(project, new)["status"]) == (None, "active")


def test_an_alternative_that_is_now_the_choice_is_no_longer_turned_down(project):
    old = api.remember(project, "Carts are stored in Redis.", alternatives=["MySQL", "files"])["id"]
    assert show(project, revise(project, old, "Carts are stored in MySQL.")["id"])["alternatives"] == [
        "files"
    ]


def test_news_under_a_topic_key_does_not_inherit_an_end_that_has_passed(project, clock):
    api.remember(project, "Deploys are frozen for the audit.", topic_key="freeze", valid_to="2d")
    clock.pass_(days=5)
    new = api.remember(project, "Nothing ships during the move to new servers.", topic_key="freeze")["id"]
    assert show(project, new)["status"] == "active"


@pytest.mark.parametrize("text", ["Invoices are rendered nightly.", "invoices are rendred nightly", None])
def test_a_draft_stays_a_draft(project, text):
    draft = api.remember(project, "Invoices are rendred nightly.", review="draft")["id"]
    assert show(project, revise(project, draft, text, kind="gotcha")["id"])["review"] == "draft"


def test_mending_a_typo_neither_vouches_nor_settles_nor_forgets(project, repo):
    old = api.remember(project, "Pool.acquire blocks teh caller.")["id"]
    confirm(project, old)
    dispute(project, old, "It returns at once.")
    repo.replace("app/db.py", "self.idle.get", "self.idle.get_nowait")
    shown = show(project, revise(project, old, "Pool.acquire blocks the caller.")["id"])
    assert (shown["freshness"], shown["status"], shown["confirmations"]) == ("changed", "disputed", 1)


def test_a_ruling_that_both_hold_outlasts_a_rewording(project):
    old = api.remember(project, "The lease lasts 30 seconds.")["id"]
    resolve(project, api.remember(project, "The lease lasts 60 seconds.")["id"], "Tests.", both=True)
    assert revise(project, old, "A lease lasts for 30 seconds.")["conflicts"] == []


def test_anchors_are_replaced_and_removed_on_the_command_line(repo):
    id_ = repo.json("remember", "Pool.acquire is slow.", "--anchor", "app/invoices.py")["id"]

    def revised(*options):
        answer = repo.json("claim", "revise", id_, *options)
        assert answer["id"] == id_
        return answer["anchors"]

    assert revised("--anchor", "Pool.release") == ["app/db.py::Pool.release", "app/db.py::Pool.acquire"]
    assert revised("--remove-anchor", "app/db.py::Pool.acquire") == ["app/db.py::Pool.release"]
    assert revised("--kind", "gotcha") == ["app/db.py::Pool.release"]
    assert revised("--remove-anchor", "app/db.py::Pool.release") == []
    assert repo.json("claim", "show", id_)["confirmations"] == 0


def test_removing_an_anchor_that_the_claim_lacks_is_refused(project):
    id_ = api.remember(project, "Pool.acquire is slow.")["id"]
    with pytest.raises(MemorixError, match=r"no anchor app/x\.py\. It has: app/db\.py::Pool\.acquire"):
        revise(project, id_, "Pool.acquire is quick.", remove_anchors=["app/x.py"])


def test_rewording_into_another_claims_words_leaves_that_one_its_kind_and_anchors(project):
    words = "Totals include tax."
    kept = api.remember(project, words, ["app/invoices.py::render_invoice"], kind="decision")
    other = api.remember(project, "Sums have VAT in them.", ["app/db.py"], kind="gotcha", tags=["vat"])["id"]
    answer = revise(project, other, words)
    shown = show(project, answer["id"])
    assert (answer["id"], answer["anchors"]) == (kept["id"], kept["anchors"])
    assert (shown["kind"], shown["tags"]) == ("decision", ["vat"])
