"""Nothing that is shared holds code that no commit has, and teammates still judge it rightly."""

import json

import pytest

from memorix.core.redaction import redact
from memorix.surfaces.wording.sharing import sharing_text

SECRET = "tangerine-Moose41"
NOTE = "Pool.acquire hands out idle connections."
FIVE = "Pool.acquire times out after 5 seconds."


def db(body):
    return {"app/db.py": f"class Pool:\n    def acquire(self):\n        {body}\n"}


CLEAN = db("return self.idle.get(timeout=30)")
LEAKY = db(f"return self.idle.get(timeout=30, login='{SECRET}')")


def shared(person):
    return "".join(file.read_text() for file in person.event_files())


def judged(person):
    (claim,) = person.check()["claims"]
    return claim["freshness"]


def hashes(person):
    """Each that the ledger has of the code as it is."""
    records = [json.loads(line) for line in person.export_ledger()]
    event = [record for record in records if record["type"] == "event"][-1]
    found = [anchor.get(name) for anchor in event["set"]["anchors"] for name in ("shape", "blob")]
    for item in event["evidence"]:
        found += [item["snapshot"], *([item["hash"], item["source"]] if item["kind"] == "code" else [])]
    return list(filter(None, found))


@pytest.mark.parametrize("fate", ["reverted", "stashed", "amended", "on another branch", "still there"])
def test_a_password_that_was_in_a_function_is_not_shared_nor_any_hash_of_it(alice, bob, fate):
    assert SECRET in redact(LEAKY["app/db.py"])
    if fate == "on another branch":
        alice.git("checkout", "-qb", "private")
    alice.repo.write(LEAKY)
    if fate in ("amended", "on another branch"):
        alice.repo.commit("Try")
    id_ = alice.remember(NOTE, evidence=["code:app/db.py"])["id"]
    guessable = hashes(alice)
    if fate == "stashed":
        alice.git("stash")
    elif fate == "on another branch":
        alice.git("checkout", "-q", "main")
    elif fate != "still there":
        alice.repo.write(CLEAN)
    if fate == "amended":
        guessable.append(alice.git("rev-parse", "HEAD").strip())
        alice.git("commit", "-qa", "--amend", "-m", "Try")

    message = sharing_text(alice.share([id_]))

    assert ("commit the two together" if fate == "still there" else "gets it as a caution") in message
    assert len(guessable) >= 5
    assert [sign for sign in (SECRET, "login", *guessable) if sign in shared(alice)] == []
    alice.repo.write(CLEAN)
    alice.push()
    bob.merge()
    assert judged(bob) == "changed"

    if fate == "on another branch":
        alice.git("merge", "-q", "--no-edit", "-Xtheirs", "private")
    else:
        alice.confirm(id_, reason="It holds without that argument.")
        alice.share([id_])
    alice.push()
    bob.merge()
    assert judged(bob) == "current"


def test_an_earlier_event_of_the_claim_is_cut_down_too(alice):
    alice.repo.write(LEAKY)
    id_ = alice.remember(NOTE)["id"]
    alice.repo.write(CLEAN)
    alice.confirm(id_, reason="It holds without that argument.")

    assert "no commit" not in sharing_text(alice.share([id_]))
    assert len(alice.event_files()) == 2
    assert SECRET not in shared(alice)


def test_a_comment_leaves_the_shape_alone_and_is_not_shared(alice, bob):
    alice.repo.write(db(f"# try {SECRET}\n        return self.idle.get(timeout=30)"))
    alice.tell(NOTE)
    assert SECRET not in shared(alice)
    assert "timeout=30" in shared(alice)


@pytest.mark.parametrize(
    ("path", "text", "anchor"),
    [
        ("local.py", f'db_login = "{SECRET}"\nother = "Zanzibarrow"\n', "local.py"),
        ("local.yaml", f"db_login: {SECRET}\n", "local.yaml::db_login"),
        ("local.sh", f"db_login() {{\n  connect {SECRET} Zanzibarrow\n}}\n", "local.sh::db_login"),
        ("notes/a.md", f"# Staging\n\ndb_login is {SECRET}.\n", "notes/a.md::Staging"),
        (f"app/{SECRET}.txt", "x\n", "app"),
    ],
)
def test_an_untracked_file_stays_out_and_is_judged_once_it_is_committed(alice, bob, path, text, anchor):
    alice.repo.write({path: text})
    alice.tell("`db_login` is only for staging.", anchors=[anchor])
    assert [sign for sign in ("tangerine", "Moose41", "Zanzibarrow") if sign in shared(alice)] == []
    alice.push()
    bob.merge()
    assert judged(bob) == "current"
    if anchor != "app":
        bob.repo.commit("Rotate", {path: text.replace(SECRET, "another")})
        assert judged(bob) == "changed"


def test_the_shared_shape_is_the_same_whatever_the_password(alice):
    shapes = set()
    for secret in (SECRET, "swordfish"):
        alice.repo.write(db(f"return self.idle.get(timeout=30, login='{secret}')"))
        alice.tell(f"{NOTE} Really{'!' * len(secret)}")
    for file in alice.event_files():
        shapes.add(json.loads(file.read_text())["set"]["anchors"][0]["shape"])
    assert len(shapes) == 1


@pytest.mark.parametrize("code_first", [True, False])
def test_code_that_is_committed_with_its_claim_is_judged_as_if_it_had_been_before(
    alice, bob, join, code_first
):
    alice.repo.write(db("return self.idle.get(timeout=5, queue='interactive')"))
    alice.tell(FIVE)
    assert alice.check_branch("origin/main")["findings"] == []
    if not code_first:
        alice.git("add", "knowledge")
        alice.git("commit", "-qm", "Only the claim")
        alice.git("push", "-q", "origin", "HEAD")
        bob.merge()
        assert judged(bob) == "changed"
    alice.push()
    bob.merge()
    assert judged(bob) == judged(join("shallow", "--depth=1")) == "current"

    alice.repo.commit("Another queue", db("return self.idle.get(timeout=5, queue='batch')"))
    alice.git("push", "-q", "origin", "HEAD")
    assert judged(join("carol")) == "changed"
    bob.repo.commit("Wait longer", db("return self.idle.get(timeout=60, queue='interactive')"))
    assert "`5` became `60`" in bob.context("Pool.acquire times out")["prompt"]


def test_an_edit_between_sharing_and_committing_is_noticed(alice, bob):
    alice.repo.write(db("return self.idle.get(timeout=5, queue='interactive')"))
    alice.tell(FIVE)
    alice.repo.write(db("return self.idle.get(timeout=60, queue='interactive')"))
    assert len(alice.check_branch("origin/main")["findings"]) == 1
    alice.push()
    bob.merge()
    assert judged(bob) == "changed"


def test_the_value_that_an_edit_replaced_does_not_pass_for_it(alice, bob):
    committed = db("return connect('production')")
    alice.repo.commit("Connect", committed)
    alice.repo.write(db("return connect('sandbox-two')"))
    alice.tell("Pool.acquire is safe to try out.")
    alice.repo.write(committed)
    alice.push()
    bob.merge()
    assert judged(bob) == "changed"


def test_a_commit_that_is_amended_after_sharing_leaves_nothing_in_the_event(alice):
    alice.repo.commit("Try", LEAKY)
    alice.tell(NOTE)
    alice.repo.write(CLEAN)
    alice.git("commit", "-qa", "--amend", "-m", "Try")
    alice.push()
    assert SECRET not in alice.git("log", "-p", "origin/main")


def test_a_claim_that_went_stale_between_unpushed_commits_is_explained_to_the_team(alice, bob):
    alice.repo.commit("Connect", db("return connect('sandbox')"))
    id_ = alice.remember("Pool.acquire is safe to try out.")["id"]
    alice.repo.commit("Go live", db("return connect('production')"))
    alice.share([id_])
    alice.push()
    bob.merge()
    assert judged(bob) == "changed"
    assert "sandbox" in bob.context("Is Pool.acquire safe to try out?")["prompt"]
