import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from memorix import api
from memorix.jobs.control import run_jobs
from memorix.knowledge.claims.archiving import archive
from memorix.knowledge.claims.details import served, show
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import review_queue
from memorix.surfaces.wording.failures import describe

PAGE = 4096


def pages_after_the_first(content):
    return content[:PAGE] + random.Random(1).randbytes(len(content))[PAGE:]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"junk" * 3000,
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        pages_after_the_first,
    ],
    ids=["junk", "emptied", "cut short", "inner pages"],
)
def test_everything_but_the_ledger_mends_itself(shop, open_project, data_dir, damage):
    with api.Project(shop.root) as project:
        compile_wiki(project)
    for file in data_dir.rglob("*"):
        precious = {"ledger.db", "workspace", "aliases.json"} & set(file.relative_to(data_dir).parts)
        if file.is_file() and not precious:
            file.write_bytes(damage(file.read_bytes()))
    project = open_project(shop)
    assert shop.served(project) == shop.served(project) == shop.whole
    assert served(project)["served"]
    api.remember(project, "render_invoice leaves out the tax.")
    jobs = run_jobs(project)
    assert (jobs["failures"], {job["state"] for job in jobs["jobs"]}) == ([], {"done"})
    assert [claim["freshness"] for claim in api.check(project)["claims"]] == ["current"] * 2


def test_damage_that_is_met_in_a_large_index_costs_one_call_at_most(shop, monkeypatch):
    monkeypatch.setattr("memorix.store.sqlite._CHECKED_WHOLE_BELOW", 0)
    for file, table in (
        (next(shop.home.glob("index-claims*.db")), "shared"),
        (shop.home / "activity.db", "served"),
    ):
        with closing(sqlite3.connect(file)) as db:
            pages = db.execute(
                "SELECT rootpage FROM sqlite_master WHERE tbl_name LIKE ? || '%'", (table,)
            ).fetchall()
        with file.open("r+b") as opened:
            for (page,) in pages:
                opened.seek((page - 1) * PAGE)
                opened.write(b"\xff" * PAGE)
    try:
        with api.Project(shop.root) as project:
            show(project, "1")
    except sqlite3.DatabaseError as error:
        assert "try again" in describe(error)
    with api.Project(shop.root) as project:
        assert show(project, "1")["text"] == shop.claim
        assert shop.served(project) == shop.served(project) == shop.whole
        assert served(project)["served"]


def test_damage_to_any_one_page_of_the_claim_index_is_mended(shop):
    (index,) = shop.home.glob("index-claims*.db")
    content = index.read_bytes()
    for at in range(0, len(content), PAGE):
        index.write_bytes(content[:at] + b"\xff" * PAGE + content[at + PAGE :])
        with api.Project(shop.root) as project:
            assert shop.served(project) == shop.whole
            assert show(project, "1")["text"] == shop.claim
            assert len(api.search(project)["claims"]) == 1
            assert not review_queue(project)["items"]


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("DROP TABLE records", "memorix backup restore"),
        ("INSERT INTO schema_migrations VALUES (99, '', '')", "upgrade"),
    ],
)
def test_a_workset_is_served_without_a_ledger_that_cannot_be_read_and_says_so(
    shop, open_project, statement, advice
):
    with closing(sqlite3.connect(shop.home / "ledger.db", isolation_level=None)) as db:
        db.execute(statement)
    content = (shop.home / "ledger.db").read_bytes()
    workset = api.context(open_project(shop), shop.task)
    assert (workset["start"][0]["path"], workset["claims"]) == ("app/db.py", [])
    assert advice in workset["prompt"]
    assert (shop.home / "ledger.db").read_bytes() == content


@pytest.mark.parametrize("years", [-30, 30])
def test_a_clock_that_jumps_archives_nothing_early_and_stops_no_ageing(make_repo, open_project, years):
    now = datetime(2027, 3, 1, tzinfo=UTC)
    jump = timedelta(0)
    project = open_project(make_repo({"a.txt": "a"}), clock=lambda: now + jump)

    def work(days):
        nonlocal now
        for _ in range(days):
            now += timedelta(days=1)
            project.memory.usage.count_day()

    work(70)
    old = api.remember(project, "Invoices go out daily.", topic_key="invoices")["id"]
    jump = timedelta(days=365 * years)
    new = api.remember(project, "Invoices go out weekly.", topic_key="invoices")["id"]
    assert [claim["id"] for claim in api.context(project, "When do invoices go out?")["claims"]] == [new]
    jump = timedelta(0)
    assert [(claim["id"], claim["status"]) for claim in api.check(project)["claims"]] == [(new, "active")]
    assert show(project, old)["retired"] == "superseded"
    assert not project.memory.usage.just_served(project.memory.get(new))
    work(58)
    archive(project)
    assert show(project, new)["retired"] is None
    work(2)
    archive(project)
    assert show(project, new)["retired"] == "archived"
