"""A page in git tells no loser as true, and holds neither private words nor uncommitted code."""

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.knowledge.claims.curation import resolve, revise
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import accept, reject
from memorix.surfaces.wording.pages import compiled_text

PRIVATE = "Because of the Zanzibar outage."


def sessions(wiki, *days):
    ids = [api.remember(wiki.project, f"Sessions expire after {count} days.")["id"] for count in days]
    api.share(wiki.project, ids)
    return ids


def told_as_true(wiki, words):
    return [line for line in wiki.lines_with(words) if line.startswith("- ") and "⚠" not in line]


def errors(project):
    return [one for one in api.lint_wiki(project)["findings"] if one["severity"] == "error"]


@pytest.fixture
def teammate(repo, open_project, monkeypatch):
    def open_():
        monkeypatch.setenv("MEMORIX_DATA_DIR", str(repo.root.parent / "teammate"))
        return open_project(repo)

    return open_


ENDINGS = {
    "ruled": lambda project, winner, loser: resolve(project, winner, PRIVATE),
    "forgotten": lambda project, winner, loser: api.forget(project, loser, reason=PRIVATE),
    "revised": lambda project, winner, loser: revise(project, loser, "Zanzibar has its own rules."),
    "rejected": lambda project, winner, loser: reject(project, loser, reason=PRIVATE),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_conflict_that_was_ended_in_private_is_shown_as_the_team_has_it(versioned, teammate, ending):
    winner, loser = sessions(versioned, 31, 7)
    ENDINGS[ending](versioned.project, winner, loser)
    assert "share --pending" in compiled_text(versioned.compile())
    versioned.publish()
    assert not told_as_true(versioned, "Sessions expire")
    assert "**Disputed:**" in versioned.read("pages/general.md")
    assert not versioned.lines_with("Zanzibar")
    assert not errors(versioned.project)
    assert not compile_wiki(teammate())["proposed"]


def test_once_the_ruling_is_shared_only_the_winner_is_stated(versioned):
    winner, *_ = sessions(versioned, 31, 7, 14)
    resolve(versioned.project, winner, "Checked.")
    versioned.publish()
    assert not told_as_true(versioned, "Sessions expire")
    api.share(versioned.project, pending=True)
    versioned.publish()
    assert len(told_as_true(versioned, "after 31 days")) == 2  # its page and MEMORY.md
    assert not told_as_true(versioned, "after 7 days") + told_as_true(versioned, "after 14 days")


def test_of_three_claims_none_is_true_while_two_still_differ(versioned):
    first, second, _ = sessions(versioned, 31, 7, 14)
    resolve(versioned.project, first, "Checked.", against=[second])
    api.share(versioned.project, pending=True)
    versioned.publish()
    assert not told_as_true(versioned, "Sessions expire")


def test_a_claim_that_lost_to_a_private_one_is_withdrawn_without_its_words(versioned):
    sessions(versioned, 7)
    versioned.publish()
    winner = api.remember(versioned.project, "Sessions expire after 31 days.")["id"]
    resolve(versioned.project, winner, PRIVATE)
    wrong = {one["path"] for one in errors(versioned.project)}
    assert wrong == {"docs/kb/MEMORY.md", "docs/kb/pages/general.md"}
    versioned.publish()
    assert not told_as_true(versioned, "after 7 days")
    assert not [line for words in ("31 days", "Zanzibar", winner[:8]) for line in versioned.lines_with(words)]
    assert not errors(versioned.project)


def test_lint_fails_on_a_committed_page_that_states_both_sides(versioned, teammate):
    (loser,) = sessions(versioned, 7)
    versioned.publish()
    (winner,) = sessions(versioned, 31)
    resolve(versioned.project, winner, PRIVATE)
    for project in (versioned.project, teammate()):
        assert {(one["rule"], loser[:8] in one["message"]) for one in errors(project)} == {
            ("unresolved-conflict", True)
        }


def test_a_page_proposed_before_the_ruling_is_not_accepted_after_it(versioned):
    sessions(versioned, 7)
    proposed = versioned.compile()["proposed"]
    (winner,) = sessions(versioned, 31)
    resolve(versioned.project, winner, PRIVATE)
    for path in ("docs/kb/MEMORY.md", "docs/kb/pages/general.md"):
        with pytest.raises(MemorixError, match="disputed or withdrawn"):
            accept(versioned.project, proposed[path], force=True)
    assert not told_as_true(versioned, "after 7 days")


def in_pages(wiki, words):
    return [name for name, data in wiki.bytes().items() if name.endswith(".md") and words.encode() in data]


@pytest.mark.parametrize(
    ("old", "new"), [("timeout=30", "timeout='swordfish'"), ("def acquire", "def swordfish")]
)
def test_an_uncommitted_edit_is_quoted_only_once_it_is_committed(versioned, old, new):
    versioned.repo.replace("app/db.py", old, new)
    versioned.publish()
    assert not in_pages(versioned, "swordfish")
    versioned.repo.commit()
    versioned.publish()
    assert in_pages(versioned, "swordfish")


def test_an_edit_that_a_claim_was_stored_on_is_not_quoted_after_it_is_taken_back(versioned):
    versioned.repo.replace("app/db.py", "timeout=30", "timeout='swordfish'")
    claim = api.remember(versioned.project, "Acquiring blocks the caller.", ["app/db.py::Pool.acquire"])
    api.share(versioned.project, [claim["id"]])
    versioned.repo.git("checkout", "app/db.py")
    versioned.publish()
    assert in_pages(versioned, "Acquiring blocks") and not in_pages(versioned, "swordfish")
