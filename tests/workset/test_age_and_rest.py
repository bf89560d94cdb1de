"""What a claim's line says of its age, and of the claims that found no room."""

import json
from datetime import UTC, datetime

import pytest

from memorix import api
from memorix.capture.imports.transfer import import_text
from memorix.workset.explanation import explain

TASK = "Is refund support in billing.py done?"


@pytest.fixture
def repo(make_repo):
    return make_repo({"billing.py": "def pay(order):\n    return order.total\n"})


@pytest.fixture
def project(repo, open_project):
    return open_project(repo, clock=lambda: datetime(2027, 3, 1, tzinfo=UTC))


def line(project):
    (row,) = (row for row in api.context(project, TASK)["prompt"].split("\n") if row.startswith("- ["))
    return row


@pytest.mark.parametrize("text", ["Refund support is still pending.", "We have no refund support yet."])
def test_a_passing_state_shows_its_date_its_commit_and_that_its_file_was_edited(
    repo, project, open_project, text
):
    commit = repo.git("rev-parse", "HEAD")[:7]
    api.remember(project, text, ["billing.py"])
    assert line(project).endswith(f"{text} ({commit}, noted 2027-03-01)")
    repo.replace("billing.py", "def pay", "def pay_back(order): ...\n\n\ndef pay")
    repo.commit("Add refunds")
    assert line(project).endswith(f"({commit}, noted 2027-03-01, file edited since)")
    assert line(open_project(repo, clock=lambda: datetime(2031, 1, 1, tzinfo=UTC))) == line(project)


def test_a_claim_that_something_is_missing_is_doubted_when_its_file_gains_it(repo, project):
    api.remember(project, "We have no refund support yet.", ["billing.py"])
    repo.replace("billing.py", "def pay", "def refund(order): ...\n\n\ndef pay")
    assert "billing.py changed since (added `def refund(order): ...`)" in line(project)


def test_a_passing_state_whose_symbol_changed_is_a_caution_with_its_date(repo, project):
    api.remember(project, "Refund support is pending.", ["billing.py::pay"])
    repo.replace("billing.py", "order.total", "order.total - order.refunded")
    commit = repo.commit("Add refunds")
    assert "noted 2027-03-01): pay changed since" in line(project) and commit[:7] in line(project)


@pytest.mark.parametrize(
    ("anchors", "is_dated"), [([], True), (["billing.py"], True), (["billing.py::pay"], False)]
)
def test_a_claim_says_its_date_whenever_nothing_checks_it(project, anchors, is_dated):
    api.remember(project, "Refund support is in PR 41, which is open and waiting for CI.", anchors)
    assert line(project).endswith("noted 2027-03-01)") == is_dated


def test_the_claims_that_found_no_room_are_counted(project):
    for who in ("banks", "shops", "clerks", "auditors", "couriers"):
        assert "left out" not in api.context(project, TASK)["prompt"] or who == "couriers"
        api.remember(project, f"Refund support matters to {who}.", ["billing.py"])
    workset = api.context(project, TASK)
    assert len(workset["claims"]) == 3 and workset["prompt"].count("(+2 more left out)") == 1
    explained = explain(project, TASK)
    assert sum(section["tokens"] for section in explained["sections"]) == explained["workset"]["tokens"]
    assert not [one for one in explained["missed"] if "budget" in one["why_not"]]


def test_a_count_that_may_be_short_is_not_given_as_exact(project):
    notes = [{"text": f"Refund support matters to shop s{n}.", "subject": f"s{n}"} for n in range(14)]
    import_text(project, "\n".join(json.dumps({**note, "anchors": ["billing.py"]}) for note in notes))
    assert "(10+ more left out)" in api.context(project, TASK)["prompt"]
