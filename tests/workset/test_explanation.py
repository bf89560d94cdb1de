import pytest

from memorix import api
from memorix.capture.conversations.checkpoints import save_checkpoint
from memorix.knowledge.claims.curation import confirm
from memorix.knowledge.claims.details import served
from memorix.workset.context import served_worksets
from memorix.workset.explanation import explain
from tests.conftest import POOL

FILES = {
    "app/db.py": POOL,
    "app/invoices.py": "def render_invoice(order):\n    return order.total\n",
}
TASK = "Fix the pool timeout in Pool.acquire"


@pytest.fixture
def claim(project):
    api.remember(project, "Released connections go back to the idle queue.", ["app/db.py::Pool.release"])
    return api.remember(project, "The pool timeout is 30 seconds.", ["app/db.py::Pool.acquire"])["id"]


@pytest.mark.parametrize("budget", [1, 20, 45, 400])
def test_it_explains_the_very_workset_and_its_sections_add_up(project, claim, budget):
    explained = explain(project, TASK, budget)
    assert explained["workset"] == api.context(project, TASK, budget)
    assert sum(section["tokens"] for section in explained["sections"]) == explained["workset"]["tokens"]
    shown = [item for section in explained["sections"] for item in section["items"]]
    cut = [miss for miss in explained["missed"] if "budget" in miss["why_not"]]
    assert len(shown) + len(cut) == api.context(project, TASK)["prompt"].count("\n- ")


def test_items_have_their_scores_and_a_near_miss_its_cause_and_doubts(project, repo, claim):
    repo.replace("app/db.py", "idle.put(connection)", "closed.append(connection)")
    explained = explain(project, TASK)
    start, known = (section["items"][0] for section in explained["sections"][:2])
    assert (start["id"], start["scores"]["mentions"]) == ("app/db.py", 1)
    assert (known["id"], known["scores"]["named"]) == (claim, 1)
    (miss,) = (miss for miss in explained["missed"] if miss["section"] == "claims")
    assert "idle queue" in miss["text"] and miss["why_not"] and miss["doubts"] == ["changed"]
    assert miss["chance"] < known["chance"]


def test_going_on_from_a_checkpoint_is_explained_as_it_is_served(project, claim):
    save_checkpoint(project, "one", task=TASK, summary="Halfway there.")
    explained = explain(project, "continue")
    assert explained["workset"] == api.context(project, "continue")
    assert [section["heading"] for section in explained["sections"]][:2] == ["Last time", "Start"]
    assert sum(section["tokens"] for section in explained["sections"]) == explained["workset"]["tokens"]


def test_explaining_is_not_serving(project, claim):
    explain(project, TASK)
    assert served(project)["served"] == served_worksets(project)["worksets"] == []
    assert confirm(project, claim)["outcome"] == "confirmed"  # it would not be, just after being served


def test_served_worksets_are_logged_with_or_without_claims_but_not_silence(project, claim):
    for task in (TASK, "Round the total in render_invoice", "thanks!"):
        api.context(project, task)
    plain, knowing = served_worksets(project)["worksets"]
    assert (plain["start"][0], plain["claims"]) == ("app/invoices.py", [])
    assert (knowing["task"], knowing["claims"][0]["id"]) == (TASK, claim)
    api.forget(project, claim, purge=True)
    assert [one["task"] for one in served_worksets(project)["worksets"]] == [""]


def test_the_command_prints_the_scores(repo, claim):
    printed = repo.memorix("context", TASK, "--explain").stdout
    assert all(words in printed for words in ("of 400 tokens", "Known: ", "chance", "why: ", "Just missed"))
    assert repo.json("context", "hello", "--explain")["sections"] == []
