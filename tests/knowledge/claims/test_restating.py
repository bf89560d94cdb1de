"""Saying a claim again, or confirming it, never passes off what the code contradicts as current."""

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.capture.imports.transfer import import_text
from memorix.compat.graph import Entity, add_to_graph, load_graph
from memorix.knowledge.claims.curation import confirm, revise
from memorix.surfaces.wording.claims import answer_text

THIRTY = "Pool.acquire times out after 30 seconds."
REWRITTEN = (
    "class Pool:\n    def acquire(self):\n        for _ in range(4):\n            self.wait(a, b, c)\n"
)


def states(project):
    return [(one["freshness"], one["confirmations"]) for one in api.check(project)["claims"]]


def test_words_that_the_code_contradicts_stay_doubted_on_the_command_line(repo):
    repo.memorix("remember", THIRTY)
    repo.replace("app/db.py", "30", "60")
    commit = repo.commit("Wait longer")
    answer = repo.json("remember", THIRTY)
    assert answer["outcome"] == "conflict"
    assert f"`30` became `60`, in {commit[:7]}" in answer["message"]
    assert repo.json("context", "Pool.acquire times out")["claims"] == []
    repo.memorix("check", "--strict", status=1)


@pytest.mark.parametrize(
    "again",
    [
        lambda project, id_: api.remember(project, THIRTY, ["app/db.py::Pool.acquire"]),
        lambda project, id_: api.remember(project, THIRTY, ["app/db.py"]),
        lambda project, id_: api.remember(project, "`Pool.acquire` times out after 30 seconds!"),
        lambda project, id_: import_text(project, f'{{"text": "{THIRTY}"}}'),
        lambda project, id_: revise(project, id_, THIRTY),
        lambda project, id_: revise(project, id_, "Pool.acquire gives up when 30 seconds have passed."),
    ],
)
def test_no_way_of_saying_them_again_makes_them_current(project, repo, again):
    id_ = api.remember(project, THIRTY)["id"]
    repo.replace("app/db.py", "30", "60")
    again(project, id_)
    assert states(project) == [("changed", 0)]


def test_a_stated_value_that_a_rewrite_took_away_is_a_contradiction(project, repo):
    api.remember(project, THIRTY)
    repo.write({"app/db.py": REWRITTEN})
    assert "`30` is no longer there" in answer_text(api.remember(project, THIRTY))
    repo.write({"app/db.py": f"TIMEOUT = 30\n{REWRITTEN}"})
    assert api.remember(project, THIRTY)["outcome"] == "confirmed"


def test_an_old_wording_that_the_code_contradicts_is_not_brought_back(project, repo):
    id_ = api.remember(project, THIRTY)["id"]
    repo.replace("app/db.py", "30", "60")
    new = revise(project, id_, THIRTY.replace("30", "60"))["id"]
    api.remember(project, THIRTY)
    assert [(one["id"], one["status"]) for one in api.check(project)["claims"]] == [(new, "active")]


def test_confirming_contradicted_words_needs_a_reason(project, repo):
    id_ = api.remember(project, THIRTY)["id"]
    repo.replace("app/db.py", "30", "60")
    for unreasoned in ({}, {"reason": THIRTY}, {"anchors": ["app/db.py"]}):
        with pytest.raises(MemorixError, match=r"`30` became `60`.*give a reason"):
            confirm(project, id_, **unreasoned)
    confirm(project, id_, reason="The queue counts in half seconds.")
    assert states(project) == [("current", 1)]


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        (THIRTY, []),
        ("It gives up in the end.", ["app/db.py::Pool.acquire"]),
        ("Call Pool.release after Pool.acquire.", []),
    ],
)
def test_a_symbol_that_is_gone_is_neither_dropped_nor_widened(project, repo, text, anchors):
    stored = api.remember(project, text, anchors)
    repo.replace(
        "app/db.py", "acquire(self):\n        return self.idle.get(timeout=30)", "take(self):\n        pass"
    )
    with pytest.raises(MemorixError, match=r"Pool\.acquire is gone"):
        confirm(project, stored["id"], reason="It still holds.")
    again = api.remember(project, text)
    assert "Pool.acquire is gone" in answer_text(again)
    assert (again["anchors"], states(project)) == (stored["anchors"], [("gone", 0)])
    assert "app/db.py::Pool.take" in confirm(project, stored["id"], ["Pool.take"])["anchors"]
    assert states(project) == [("current", 1)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use the -v flag", "Use the -V flag"),
        ("Run ls -lr to list them.", "Run ls -lR to list them."),
        ("Press q to leave.", "Press Q to leave."),
        ("Format the year with %y.", "Format the year with %Y."),
        ("Set debug before a run.", "Set DEBUG before a run."),
        ("Import `Config` first.", "Import `config` first."),
        ("The field is called userId.", "The field is called userID."),
        ("Notes go in docs/Notes.md now.", "Notes go in docs/notes.md now."),
        ("The link carries 100 Mb each second.", "The link carries 100 MB each second."),
        ("use -v", "USE -V"),
    ],
)
def test_case_that_carries_meaning_makes_another_claim(project, one, other):
    api.remember(project, one)
    api.remember(project, other)
    assert [claim["text"] for claim in api.check(project)["claims"]] == [one, other]


def test_the_case_of_a_flag_counts_in_a_value_too(project):
    for flag in ("-v", "-V"):
        api.remember(project, f"The tool has flag {flag}", subject="tool", predicate="flag", value=flag)
    assert len(api.check(project)["claims"]) == 2


@pytest.mark.parametrize(
    "again",
    [
        "a cache in redis must never expire",
        "A Cache In Redis Must Never Expire.",
        "A cache in Redis must NEVER expire.",
    ],
)
def test_the_case_of_plain_words_does_not(project, again):
    api.remember(project, "A cache in Redis must never expire.")
    assert api.remember(project, again)["outcome"] == "confirmed"


def test_entities_whose_names_differ_in_the_case_of_code_are_two(project):
    notes = [note for name in ("userId", "userID", "Ada", "ada") for note in Entity(name=name).notes()]
    add_to_graph(project, notes, "api")
    assert [node.name for node in load_graph(project).nodes.values()] == ["userId", "userID", "Ada"]
