"""A claim that says that something was replaced, and a new claim that only the caller can place."""

import pytest

from memorix import api
from memorix.knowledge.claims.compare import Statement, compare
from memorix.surfaces.wording.claims import answer_text

SWITCH = "We switched the database from PostgreSQL to MySQL."
REVIEW = "A schema change requires a second review before merging."


def relations(one, other):
    a, b = Statement(one), Statement(other)
    return {compare(a, b).relation, compare(b, a).relation}


@pytest.mark.parametrize(
    ("new", "old"),
    [
        (SWITCH, "The project uses PostgreSQL."),
        ("We migrated from Jest to Vitest last spring.", "Tests run with Jest."),
        ("We moved sessions from Redis to Postgres.", "Sessions are stored in Redis."),
        ("Webpack was replaced by Vite.", "The frontend is built with webpack."),
        ("We dropped Flake8 in favour of Ruff.", "We lint with flake8."),
        ("We have moved off Heroku.", "The app is deployed on Heroku."),
        ("The pool timeout was raised from 30 s to 60 s.", "The pool timeout is 30 seconds."),
        ("We upgraded from Node 18 to Node 20.", "The project runs on Node 18."),
        ("数据库从 PostgreSQL 迁移到了 MySQL。", "项目使用 PostgreSQL。"),
    ],
)
def test_a_replacement_conflicts_with_the_use_of_the_old_thing(new, old):
    assert relations(new, old) == {"conflict"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (SWITCH, "The project uses MySQL."),
        (SWITCH, "The reports still use PostgreSQL."),
        (SWITCH, "Do not use PostgreSQL."),
        ("We moved sessions from Redis to Postgres.", "Rate limits are kept in Redis."),
        ("Uploads are moved from tmp/ to storage/.", "Uploads land in tmp/."),
        ("We have not switched from PostgreSQL to MySQL.", "The project uses PostgreSQL."),
        ("The read timeout was raised from 5 s to 9 s.", "The write timeout is 5 s."),
        ("Do not merge a schema change without a second review.", REVIEW),
        (
            "Do not publish a tag, a package, or an image without approval.",
            "Releases need approval before publishing a tag, a package, or an image.",
        ),
        ("Do not merge unless CI is green.", "CI must be green before merging."),
    ],
)
def test_these_can_both_hold(one, other):
    assert relations(one, other) == {"unrelated"}


def test_a_workset_that_finds_only_the_old_fact_tells_the_new_one_too(project):
    api.remember(project, "The project uses PostgreSQL.", when="choosing a column type")
    assert api.remember(project, SWITCH)["outcome"] == "conflict"
    workset = api.context(project, "Choose a column type")
    assert not workset["claims"] and "to MySQL" in workset["prompt"]


def test_a_claim_that_only_speaks_of_the_old_thing_is_told_with_the_later_word(project):
    old = api.remember(project, "The nightly export takes a Postgres advisory lock.")
    assert [one["id"] for one in api.remember(project, SWITCH).get("close", [])] == [old["id"]]
    [line] = [
        row for row in api.context(project, "Fix the nightly export")["prompt"].split("\n") if "[" in row
    ]
    assert "advisory lock" in line and "but later: " in line and "to MySQL" in line
    api.remember(project, "The weekly archive reads an old PostgreSQL dump.")
    assert "MySQL" not in api.context(project, "Speed up the weekly archive")["prompt"]


def test_the_answer_quotes_a_close_claim_that_no_rule_can_place(project):
    api.remember(project, "Parcels are weighed at the depot.")
    old = api.remember(project, "Invoices go out by post at the end of the month.")
    new = api.remember(project, "Customers fetch their invoices at the end of the month.")
    assert new["outcome"] == "stored"
    assert f'It is close to [{old["short_id"]}] "Invoices go out by post' in answer_text(new)
    assert "close" not in api.remember(project, "Invoices are numbered without gaps.")
