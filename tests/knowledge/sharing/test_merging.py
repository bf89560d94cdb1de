import random
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from memorix.api import MemorixError

THIRTY = "Pool.acquire times out after 30 seconds."
SIXTY = "Pool.acquire times out after 60 seconds."
NIGHTLY = "Invoices are rendered nightly by the billing job."
SIGNED = "Releases must be signed."
TASK = "Pool.acquire times out too early"


def as_shared(claim):
    """Without what only its author's machine knows."""
    return replace(
        claim,
        number=0,
        foreign=False,
        evidence=[item._replace(snapshot=None, hash=None) for item in claim.evidence],
        anchors=[replace(anchor, commit="") for anchor in claim.anchors],
    )


def state(person):
    memory = person.project.memory
    memory.take_in()
    return {
        claim.id: (
            as_shared(claim),
            sorted((o.id if o else "", why) for o, why in memory.conflicts(claim)),
        )
        for claim in (*memory.every(), *memory.every(live=False))
    }


def test_two_branches_merge_to_one_state_in_either_order(alice, join):
    nightly, signed = alice.tell(NIGHTLY), alice.tell(SIGNED)
    limit = alice.tell("The upload limit is 5 MB.")
    alice.push()
    bob = join("bob", clock=lambda: datetime(2001, 1, 1, tzinfo=UTC))  # no clock decides anything
    for person, name in ((alice, "a"), (bob, "b")):
        person.git("switch", "-qc", name)
        person.confirm(nightly)
        person.tell("Support answers in French.")
    alice.tell(THIRTY)
    bob.tell(SIXTY)
    alice.revise(limit, "The upload limit is 10 MB.")
    bob.revise(limit, "Uploads are no longer limited.")
    alice.confirm(signed)
    bob.revise(signed, "Releases must be signed by two people.")
    for person in (alice, bob):
        person.share(pending=True)
        person.push()
        changes = person.git("diff", "--name-status", "main").splitlines()
        assert {line.split("/")[0] + line.split("/")[1] for line in changes} == {"A\tknowledgeevents"}

    alice.merge("b")
    bob.merge("a")
    carol, dave = join("carol"), join("dave")
    for newcomer, branches in ((carol, "ab"), (dave, "ba")):
        for branch in branches:
            newcomer.merge(branch)
            newcomer.knows()

    assert state(alice) == state(bob) == state(carol) == state(dave)
    assert carol.knows() == {
        NIGHTLY: "active",
        "Support answers in French.": "active",
        "Releases must be signed by two people.": "active",
        THIRTY: "disputed",
        SIXTY: "disputed",
        "The upload limit is 10 MB.": "disputed",
        "Uploads are no longer limited.": "disputed",
    }
    assert len(carol.check()["claims"]) == 7
    assert carol.show(nightly)["confirmations"] == 2
    workset = carol.context(TASK)
    [conflict] = [caution for caution in workset["cautions"] if caution["kind"] == "conflict"]
    assert "30 seconds" in conflict["text"] and "60 seconds" in conflict["text"]
    assert workset["claims"] == []
    assert workset["prompt"] == dave.context(TASK)["prompt"]


@pytest.mark.parametrize("seed", range(3))
def test_clones_converge_whatever_is_done_in_them(alice, bob, join, seed):
    chance = random.Random(seed)
    texts = [THIRTY, SIXTY, NIGHTLY, SIGNED, "Releases must not be signed."]

    def act(person):
        text, known = chance.choice(texts), sorted(state(person).values(), key=lambda item: item[0].text)
        one, other = (chance.choice(known)[0].id for _ in range(2)) if known else ("", "")
        with suppress(MemorixError):  # such as confirming what is retired
            chance.choice(
                [
                    *[lambda: person.tell(text)] * 3,
                    lambda: person.revise(one, text),
                    lambda: person.confirm(one),
                    lambda: person.dispute(one, "No.", against=chance.choice([None, other])),
                    lambda: person.resolve(one, "Yes.", both=chance.random() < 0.5),
                    lambda: person.restore(one),
                    lambda: person.forget(one, purge=chance.random() < 0.3),
                ]
            )()
        person.share(pending=True)

    alice.git("switch", "-qc", "a")
    bob.git("switch", "-qc", "b")
    for _ in range(2):
        for person in (alice, bob):
            for _ in range(5):
                act(person)
            person.push()
        alice.merge("b")
        bob.merge("a")
    for person in (alice, bob):
        person.share(pending=True)  # what the merge made a twin of a shared claim
        person.push()
    alice.merge("b")
    bob.merge("a")
    newcomer = join("newcomer")
    newcomer.merge("b", "a")

    assert state(alice) == state(bob) == state(newcomer) != {}


def test_a_fresh_clones_first_workset_has_the_teams_knowledge(alice, join):
    alice.tell(THIRTY)
    alice.push()
    newcomer = join("newcomer", "--depth=1", "-c", "core.autocrlf=true")

    workset = newcomer.repo.json("context", TASK)

    assert [(claim["text"], claim["freshness"]) for claim in workset["claims"]] == [(THIRTY, "current")]
    assert not [start for start in workset["start"] if start["path"].startswith("knowledge/")]
    assert newcomer.git("status", "--porcelain", "--ignored") == ""
    newcomer.repo.replace("app/db.py", "30", "60")
    assert "`30` became `60`" in newcomer.context(TASK)["prompt"]


def test_a_ruling_reaches_the_team_and_opposite_rulings_leave_the_conflict_open(alice, bob, join):
    thirty, sixty = alice.tell(THIRTY), alice.tell(SIXTY)
    alice.push()
    bob.merge()
    for person, branch, winner in ((alice, "a", thirty), (bob, "b", sixty)):
        person.git("switch", "-qc", branch)
        person.resolve(winner, "I read the code.")
        assert sorted(person.share([winner])["claims"]) == sorted([thirty, sixty])
        person.push()
    carol = join("carol")

    carol.merge("a")
    assert carol.knows() == {THIRTY: "active"}
    carol.merge("b")
    assert carol.knows() == {THIRTY: "disputed", SIXTY: "disputed"}


def test_checking_out_a_pull_request_changes_nothing_for_good(alice, bob):
    nightly, signed = bob.tell(NIGHTLY), bob.tell(SIGNED)
    bob.push()
    alice.merge()
    alice.git("switch", "-qc", "proposal")
    alice.tell(THIRTY)
    alice.forget(nightly)
    alice.forget(signed, purge=True)
    alice.share(pending=True)
    alice.push()
    ledger, before = list(bob.export_ledger()), state(bob)

    bob.git("fetch", "-q")
    bob.git("switch", "-q", "proposal")
    assert bob.knows() == {THIRTY: "active"}
    assert bob.context(TASK)["claims"]
    bob.git("switch", "-q", "main")

    assert state(bob) == before
    assert list(bob.export_ledger()) == ledger


def test_what_i_did_on_a_pull_request_holds_after_i_leave_it(alice, bob):
    nightly = alice.tell(NIGHTLY)
    alice.push()
    alice.git("switch", "-qc", "proposal")
    alice.confirm(nightly)
    alice.share([nightly])
    for _ in range(5):  # one of them has a lower id than Bob's, most likely
        alice.forget(alice.remember(SIGNED)["id"], purge=True)
    alice.tell(SIGNED)
    alice.push()
    signed = bob.remember(SIGNED)["id"]
    bob.merge()
    bob.git("switch", "-q", "proposal")

    bob.forget(nightly)
    bob.forget(signed)
    bob.git("switch", "-q", "main")

    assert bob.knows() == {}


def test_two_worktrees_share_a_ledger_and_see_their_own_branches(alice, bob, second_worktree):
    alice.git("switch", "-qc", "a")
    alice.tell(THIRTY)
    alice.push()
    alice.git("switch", "-qc", "b", "main")
    alice.tell(SIXTY)
    alice.push()
    bob.git("fetch", "-q")
    on_a, on_b = second_worktree(bob, "a"), second_worktree(bob, "b")

    assert on_a.knows() == {THIRTY: "active"}
    on_b.remember(NIGHTLY)

    assert on_b.knows() == {SIXTY: "active", NIGHTLY: "active"}
    assert on_a.knows() == {THIRTY: "active", NIGHTLY: "active"}
    assert bob.knows() == {NIGHTLY: "active"}


def test_a_removed_worktree_leaves_no_index_behind(alice, second_worktree):
    alice.tell(THIRTY)
    alice.push()
    for branch in "abc":
        alice.git("branch", branch)
        worktree = second_worktree(alice, branch)
        assert worktree.knows() == {THIRTY: "active"}
        worktree.project.close()
        shutil.rmtree(worktree.repo.root)

    assert len(list(alice.project.home.glob("index-claims*.db"))) == 2  # Alice's and c's


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"x" * 9000)])
def test_losing_the_index_loses_nothing_of_the_teams(alice, bob, damage):
    thirty = alice.tell(THIRTY)
    alice.push()
    bob.merge()
    bob.remember(SIXTY)
    before, alias = state(bob), bob.show(thirty)["alias"]
    bob.project.close()

    for index in bob.project.home.glob("index-claims*.db"):
        damage(index)

    assert state(bob) == before
    assert bob.show(alias)["id"] == thirty


def test_a_large_backlog_is_folded_in_steps_and_never_serves_a_retired_claim(alice, bob, monkeypatch):
    texts = [f"Service {name} is owned by the {name} guild." for name in ("ant", "bee", "cod", "doe")]
    ids = [alice.tell(text) for text in texts]
    for id_ in ids[:3]:
        alice.forget(id_)
    alice.share(pending=True)
    alice.push()
    bob.merge()
    monkeypatch.setattr("memorix.knowledge.claims.index.shelf._SHARED_STEP", 1)
    memory = bob.project.memory

    for is_last in (False, False, False, True):
        assert memory.take_in(seconds=0) is is_last
        assert memory.behind is not is_last
        assert {claim.text for claim in memory.every()} <= {texts[3]}

    assert bob.knows() == {texts[3]: "active"}


def test_what_the_team_believed_on_a_date_can_be_asked(join):
    day = [1]
    alice = join("alice", clock=lambda: datetime(2027, 3, day[0], tzinfo=UTC))
    thirty = alice.tell(THIRTY)
    day[0] = 9
    alice.share([alice.revise(thirty, SIXTY)["id"]])
    alice.push()
    bob = join("bob")

    for date, text in (("2027-03-05", THIRTY), ("2027-03-10", SIXTY)):
        assert [claim["text"] for claim in bob.search("pool acquire", as_of=date)["claims"]] == [text]
    assert [event["kind"] for event in bob.show(thirty)["history"]] == ["asserted", "superseded"]
