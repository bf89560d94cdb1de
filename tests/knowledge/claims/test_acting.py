"""An action is on what the user saw, and can be taken back."""

import pytest

from memorix import api
from memorix.knowledge.claims.curation import confirm, dispute, forget, pin, restore, revise
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.seen import Outdated
from memorix.knowledge.workspace.review.items import counts
from memorix.knowledge.workspace.review.operations import files_at_stake, reopen
from memorix.knowledge.workspace.review.undoing import recorded, undo

ACQUIRE, RELEASE = "app/db.py::Pool.acquire", "app/db.py::Pool.release"
KEPT = "text kind when status verdict anchors confirmations pinned review retired evidence"


@pytest.fixture
def claim(project):
    return api.remember(project, "Acquiring waits for an idle connection.", [ACQUIRE, RELEASE], when="hangs")[
        "id"
    ]


def waiting(project, kind=None):
    return api.review_queue(project, kind)["items"]


def taken_back(project, act, files=()):
    undo(project, recorded(project, "api", act, files)[1])


@pytest.mark.parametrize("act", [confirm, revise, pin, forget, restore])
def test_no_action_is_taken_on_code_or_words_that_the_user_did_not_see(project, repo, claim, act):
    for old, new in (("timeout=30", "timeout=60"), ("timeout=60", "timeout=90")):
        seen = show(project, claim)["seen"]
        repo.replace("app/db.py", old, new)
        with pytest.raises(Outdated, match=r"The code of .* has changed"):
            act(project, claim, seen=seen)
    seen = show(project, claim)["seen"]
    revise(project, claim, "Acquiring never waits.")
    written = project.memory.ledger.last()
    with pytest.raises(Outdated, match=r"replaced by .* never waits"):
        act(project, claim, seen=seen)
    assert project.memory.ledger.last() == written


def test_an_edit_elsewhere_in_the_file_or_an_agents_confirmation_stops_nothing(project, repo, claim):
    seen = show(project, claim)["seen"]
    repo.replace("app/db.py", "class Pool", "import os\n\n\nclass Pool")
    confirm(project, claim, by="agent:x")
    assert forget(project, claim, seen=seen)["outcome"] == "forgotten"


def test_retiring_a_wording_that_was_replaced_names_the_one_in_use(project, repo, claim):
    later = revise(project, claim, "Acquiring never waits.")
    assert f"[{later['short_id']}]" in repo.memorix("forget", claim, status=1).stderr


def test_each_change_to_a_claim_is_taken_back(project, repo, claim):
    repo.replace("app/db.py", "self.idle.get", "self.spare.pop")
    before = show(project, claim)
    for act in (
        lambda: confirm(project, claim),
        lambda: revise(project, claim, kind="gotcha", remove_anchors=[RELEASE], remove_when=True),
        lambda: revise(project, claim, "Acquiring never waits."),
        lambda: revise(project, claim, "Acquiring never waits."),
        lambda: pin(project, claim),
        lambda: forget(project, claim),
        lambda: api.remember(project, "Invoices go out on Fridays."),
    ):
        taken_back(project, act)
        after = show(project, claim)
        assert [after[name] for name in KEPT.split()] == [before[name] for name in KEPT.split()]
        assert [one["id"] for one in api.check(project)["claims"]] == [claim]
    times = [event["at"] for event in after["history"]]
    assert times == sorted(times)
    forget(project, claim)
    taken_back(project, lambda: restore(project, claim))
    assert show(project, claim)["retired"] == "forgotten"


def test_nothing_is_taken_back_over_a_later_change(project, claim):
    _, step = recorded(project, "api", lambda: pin(project, claim))
    revise(project, claim, kind="gotcha", by="agent:x")
    with pytest.raises(Outdated, match="changed again"):
        undo(project, step)
    assert show(project, claim)["pinned"]


@pytest.mark.parametrize("declared", [False, True])
def test_a_ruling_on_a_conflict_is_taken_back(project, declared):
    one = api.remember(project, "The cache holds 100 entries.")["id"]
    other = api.remember(project, "Nothing is cached." if declared else "The cache holds 500 entries.")["id"]
    if declared:
        dispute(project, one, "They can't both hold", against=other)
    (item,) = waiting(project)
    for rule in (api.accept, api.reject, api.accept):
        options = {"keep": one} if rule is api.accept else {}
        _, step = recorded(project, "api", lambda: rule(project, item["id"], **options))  # noqa: B023
        with pytest.raises(Outdated, match="was settled"):
            api.review_item(project, item["id"])
        undo(project, step)
        assert [again["id"] for again in waiting(project)] == [item["id"]]


def test_a_patch_is_taken_back_reopened_and_never_applied_to_a_file_that_was_not_seen(project, repo, claim):
    api.init_workspace(project, "wiki")
    api.share(project, [claim])
    api.compile_wiki(project)
    first = waiting(project, "page")[0]
    file = repo.root / first["path"]

    def again():
        return next(one["id"] for one in waiting(project) if one["path"] == first["path"])

    taken_back(project, lambda: api.accept(project, first["id"]), files_at_stake(project, first["id"]))
    assert not file.exists()
    taken_back(project, lambda: api.reject(project, again()))
    api.reject(project, again())
    reopen(project, api.compile_wiki(project)["rejected"][first["path"]])
    assert api.compile_wiki(project)["proposed"][first["path"]] == again()
    seen = api.review_item(project, again())["seen"]
    repo.write({first["path"]: "Written meanwhile.\n"})
    with pytest.raises(Outdated, match="Its file has changed"):
        api.accept(project, again(), force=True, seen=seen)
    opened = api.review_item(project, again())
    assert opened["diff"] is None and "no longer fits" in opened["obstacle"]


def test_a_rejected_draft_is_reopened_and_a_conflicts_loser_can_be_retired(project):
    draft = api.remember(project, "Ants march.", review="draft")["id"]
    api.reject(project, draft)
    reopen(project, draft)
    assert [one["id"] for one in waiting(project)] == [draft]
    winner, loser = (api.remember(project, f"The cache holds {size} entries.")["id"] for size in (100, 500))
    api.accept(project, waiting(project, "conflict")[0]["id"], keep=winner)
    assert forget(project, loser)["outcome"] == "forgotten"


def test_the_queue_is_counted_as_it_is_listed(project):
    ids = [api.remember(project, f"The cache holds {size} entries.")["id"] for size in (100, 500, 900)]
    api.remember(project, "I like ants.", review="draft", scope="user")
    dispute(project, ids[0], "Nobody has measured it")
    forget(project, ids[1])
    assert counts(project.memory, None) == api.review_queue(project)["counts"] == {"conflict": 2, "draft": 1}
