import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.knowledge.claims.curation import dispute
from memorix.knowledge.claims.skills import demote, promote

LESSON = "Register the webhook before the first charge, or refunds are lost."
TASK = "Add Adyen as a payment provider"


def test_a_mini_skill_is_served_for_its_trigger_within_the_budget(shop, project):
    id_ = api.remember(project, LESSON)["id"]
    assert api.context(project, TASK)["claims"] == []
    promoted = shop.json("knowledge", "promote", id_, "--trigger", "adding a payment provider")
    assert (promoted["id"], promoted["outcome"]) == (id_, "promoted")
    prompt = api.context(project, TASK)["prompt"]
    assert LESSON in prompt and ", skill)" in prompt
    assert api.context(project, TASK, 12)["claims"] == []
    assert api.context(project, "Add a size to Pool")["claims"] == []
    assert promote(project, id_, "adding a payment provider")["outcome"] == "unchanged"


def test_a_mini_skill_goes_stale_with_its_code(shop, project, cautions):
    id_ = api.remember(project, "The pool waits.", ["shop/pool.py::Pool.acquire"])["id"]
    skill = promote(project, id_, instruction="Always pass a timeout to the pool.")
    assert skill["id"] != id_
    shop.replace("shop/pool.py", "30", "5")
    assert "Always pass a timeout" in cautions("stale", "Change the pool timeout")[0]


def test_a_doubted_or_retired_claim_is_not_promoted(project):
    id_ = api.remember(project, LESSON)["id"]
    dispute(project, id_, "Refunds arrive anyway.")
    with pytest.raises(MemorixError, match="in a conflict"):
        promote(project, id_)
    api.forget(project, id_)
    with pytest.raises(MemorixError, match="is forgotten"):
        promote(project, id_)


def test_the_pages_follow_a_promotion_and_its_undoing(make_repo, open_project):
    project = open_project(make_repo({"pay.py": "def charge():\n    return 1\n"}))
    id_ = api.remember(project, LESSON)["id"]
    api.init_workspace(project)
    api.compile_wiki(project)
    api.run_jobs(project)
    for change, heading in ((promote, "## Conventions"), (demote, "## How it works")):
        change(project, id_)
        api.run_jobs(project)
        assert heading in api.show_page(project, "page:general")["text"]
