import json
from datetime import UTC, datetime, timedelta

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.surfaces.wording.claims import answer_text
from memorix.surfaces.wording.sharing import sharing_text

THIRTY = "Pool.acquire times out after 30 seconds."
SIXTY = "Pool.acquire times out after 60 seconds."
NIGHTLY = "Invoices are rendered nightly by the billing job."
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode("latin-1")


def test_private_claims_never_leave(alice, bob):
    first = alice.remember("Pool.acquire is Zebediah's mess, and times out.")["id"]
    linked = alice.remember("Zebediah leaves in May.")["id"]
    thirty = alice.revise(first, THIRTY, links=[linked])["id"]
    rival = alice.remember(SIXTY)["id"]
    alice.remember("I like tabs.", scope="user")
    alice.resolve(thirty, "I read the code.")
    alice.context("Ask Zebediah why Pool.acquire times out")

    assert alice.share([thirty], pending=True)["claims"] == [thirty]
    alice.push()

    left = alice.git("log", "--all", "-p")
    assert THIRTY in left
    assert not [word for word in ("Zebediah", "60 seconds", "tabs", rival) if word in left]
    bob.merge()
    assert bob.knows() == {THIRTY: "active"}
    assert "Zebediah" not in everything_in(bob.project.home)


def test_a_private_claim_that_beats_a_shared_one_stays_private(alice):
    thirty, sixty = alice.tell(THIRTY), alice.remember(SIXTY)["id"]
    alice.resolve(sixty, "It was raised.")

    shared = alice.share(pending=True)

    assert shared["claims"] == [thirty]
    assert f"gave way to [{sixty[:4]}], which stays private" in sharing_text(shared)
    assert "60 seconds" not in everything_in(alice.repo.root / "knowledge")


def test_files_carry_no_secret_and_no_path_of_this_machine(alice, bob, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home/alice"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home/alice"))
    home, root = (tmp_path / "home/alice").as_posix(), alice.repo.root.as_posix()
    alice.repo.write({"app/cache.py": f"def folder():\n    return '{home}/cache'\n"})
    text = f"{root}/app/db.py reads {home}/.config/app with the token {SECRET}."
    evidence = [f"document:{home}/diary/may.md", f"test:{root}/tests/test_db.py", "run:/mnt/alice/run.xml"]
    alice.tell(text, anchors=["app/cache.py::folder"], evidence=evidence, reason=f"See {home}.")
    alice.import_text(json.dumps({"text": NIGHTLY, "anchors": [f"{home}/old.py"], "scope": "team"}))
    alice.share(pending=True)
    alice.push()

    shared = everything_in(alice.repo.root / "knowledge")
    assert not [word for word in (SECRET, tmp_path.name, "alice", "diary") if word in shared]
    bob.merge()
    theirs, imported = sorted(bob.check()["claims"], key=lambda claim: claim["text"])
    assert theirs["text"].startswith("./app/db.py reads ~/.config/app with the token ")
    assert [item["locator"] for item in theirs["evidence"][1:]] == ["may.md", "./tests/test_db.py", "run.xml"]
    assert (theirs["freshness"], imported["freshness"]) == ("current", "gone")


def test_use_and_archiving_stay_private(join):
    now = [datetime(2027, 1, 1, tzinfo=UTC)]
    alice = join("alice", clock=lambda: now[0])
    nightly = alice.tell(NIGHTLY)
    for _ in range(61):
        now[0] += timedelta(days=1)
        alice.project.memory.usage.count_day()
    assert [claim["id"] for claim in alice.archive()["archived"]] == [nightly]
    assert alice.share([nightly], pending=True)["files"] == []

    alice.confirm(nightly)
    alice.context("When are invoices rendered?")
    alice.share([nightly])

    events = [json.loads(file.read_text()) for file in alice.event_files()]
    assert sorted(event["kind"] for event in events) == ["asserted", "confirmed"]
    assert {id_ for event in events for id_ in event["follows"]} <= {event["id"] for event in events}


def test_a_later_change_is_private_until_it_is_shared(alice, bob):
    thirty, nightly = alice.tell(THIRTY), alice.tell(NIGHTLY)
    alice.push()
    bob.merge()

    revised = bob.revise(thirty, SIXTY)
    forgotten = bob.forget(nightly)

    assert f"memorix knowledge share {revised['id'][:4]}" in answer_text(revised)
    assert f"memorix knowledge share {nightly[:4]}" in answer_text(forgotten)
    assert bob.knows() == {SIXTY: "active"}
    assert {claim.text for claim in bob.project.memory.shared()} == {THIRTY, NIGHTLY}
    assert len(bob.share(pending=True, dry_run=True)["files"]) == 3
    assert bob.git("status", "--porcelain") == ""
    assert THIRTY not in "".join(bob.export_ledger())

    bob.share([revised["id"]])
    assert {claim.text for claim in bob.project.memory.shared()} == {SIXTY, NIGHTLY}
    bob.share(pending=True)
    bob.push()
    alice.merge()
    assert alice.knows() == {SIXTY: "active"}
    assert sharing_text(bob.share(pending=True)) == "Nothing is waiting to be shared."


@pytest.mark.parametrize("author_purges", [True, False])
def test_a_purge_clears_every_index_and_no_file_revives_it(alice, bob, second_worktree, author_purges):
    text = "The staging host belongs to Zebediah."
    id_ = alice.tell(text)
    alice.push()
    bob.merge()
    purger, other = (alice, bob) if author_purges else (bob, alice)
    purger.git("branch", "side")
    side = second_worktree(purger, "side")
    assert side.knows() == other.knows() == {text: "active"}

    message = answer_text(purger.forget(id_, purge=True))

    assert f"A copy remains in knowledge/events/{id_[0]}/{id_}." in message
    assert purger.git("status", "--porcelain") == ""
    assert "zebediah" not in everything_in(purger.project.home).lower()
    assert side.knows() == purger.knows() == {}
    purger.project.memory.discard_index()
    assert purger.knows() == {}
    assert "zebediah" not in everything_in(purger.project.home).lower()

    assert len(purger.share(pending=True)["files"]) == 1
    purger.push()
    other.merge()
    assert other.knows() == {}
    other.forget(id_, purge=True)  # a teammate's purge hides it; only one's own erases
    assert "zebediah" not in everything_in(other.project.home).lower()


@pytest.mark.parametrize("scope", ["user", "workspace", "task"])
def test_a_claim_of_a_private_scope_is_refused_with_all_that_was_named(alice, scope):
    ids = [alice.remember(NIGHTLY)["id"], alice.remember("My database is on port 5433.", scope=scope)["id"]]

    with pytest.raises(MemorixError, match=f"scope {scope}, which stays private"):
        alice.share(ids)

    assert alice.event_files() == []


def test_pending_takes_the_teams_scope_and_no_other(alice):
    team = alice.remember(NIGHTLY, scope="team")["id"]
    alice.remember(THIRTY)
    alice.remember("Releases must be signed.", scope="team", review="draft")

    assert alice.share(pending=True)["claims"] == [team]


def test_sharing_twice_changes_nothing(alice):
    id_ = alice.tell(THIRTY)
    alice.push()

    again = alice.share([id_])

    assert (again["files"], sharing_text(again)) == ([], f"[{id_[:4]}] is shared already.")
    assert alice.git("status", "--porcelain") == ""


def test_sharing_says_what_is_in_its_way(alice, make_repo, open_project):
    old = alice.remember(THIRTY)["id"]
    new = alice.revise(old, SIXTY)["id"]
    with pytest.raises(MemorixError, match=rf"superseded, and the team never had it. Share \[{new[:4]}\]"):
        alice.share([old])
    with pytest.raises(MemorixError, match="Name the claims"):
        alice.share()
    alice.repo.write({".gitignore": "*.json\n"})
    with pytest.raises(MemorixError, match="Git ignores knowledge/events/"):
        alice.share([new])
    alice.repo.write({".gitignore": None})
    alice.share([new])
    alice.event_files()[0].write_text("mine")
    with pytest.raises(MemorixError, match="is in the way"):
        alice.share([new])
    assert alice.event_files()[0].read_text() == "mine"

    private = open_project(make_repo({"a.py": "x = 1\n"}))
    api.init_workspace(private)
    with pytest.raises(MemorixError, match="knowledge init --path"):
        api.share(private, [api.remember(private, NIGHTLY)["id"]])


def test_a_project_with_no_shared_events_is_not_searched_for_them(alice, monkeypatch):
    alice.remember(NIGHTLY)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(alice.project, "checkout", lambda: pytest.fail("It looked at the worktree."))

    assert alice.search("invoices")["claims"]
