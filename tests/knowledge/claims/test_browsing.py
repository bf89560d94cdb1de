import pytest

from memorix import api
from memorix.knowledge.claims import browsing
from memorix.knowledge.claims.browsing import browse_claims, code_changes
from memorix.knowledge.claims.curation import confirm
from memorix.knowledge.claims.overviews import claim_timeline, repository_map
from memorix.knowledge.workspace.pages.reading import find_broken_links, linked_page

ACQUIRE, RELEASE = "app/db.py::Pool.acquire", "app/db.py::Pool.release"


@pytest.fixture
def ids(project, repo, clock):
    stored = {}
    for name, text, anchors, details in [
        ("stale", "The timeout is 30 seconds.", [ACQUIRE], {}),
        ("current", "Connections go back to the idle queue.", [RELEASE], {"kind": "gotcha", "pinned": True}),
        ("invoice", "Totals are in cents.", ["app/invoices.py::render_invoice"], {"review": "draft"}),
        ("free", "发布前必须更新变更日志。", [], {}),
        ("personal", "I prefer short commit subjects.", [], {"scope": "user"}),
        ("retired", "Connections are never closed.", [], {}),
    ]:
        clock.pass_(days=1)
        stored[name] = api.remember(project, text, anchors, **details)["id"]
    api.forget(project, stored["retired"])
    repo.replace("app/db.py", "timeout=30", "timeout=60")
    return stored


def names(ids, page):
    return [next(name for name in ids if ids[name] == claim["id"]) for claim in page["claims"]]


def test_each_filter_keeps_what_it_names_latest_first(project, ids):
    for asked, expected in [
        ({}, "personal free invoice current stale"),
        ({"offset": 1, "limit": 2}, "free invoice"),
        ({"standing": "retired"}, "retired"),
        ({"standing": "draft"}, "invoice"),
        ({"standing": "pinned"}, "current"),
        ({"kind": "gotcha"}, "current"),
        ({"scope": "user"}, "personal"),
        ({"freshness": "stale"}, "stale"),
        ({"freshness": "current"}, "invoice current"),
        ({"freshness": "unanchored"}, "personal free"),
        ({"path": "./app/", "freshness": "current"}, "invoice current"),
        ({"path": "app/db"}, ""),
        ({"query": "connection", "standing": "all"}, "retired current"),
        ({"query": "connections que"}, "current"),
        ({"query": "connections cents"}, ""),
        ({"query": "变更日志"}, "free"),
        ({"query": "anch"}, ""),
        ({"query": "?!"}, ""),
        ({"query": ACQUIRE}, "stale"),
        ({"query": ids["personal"][:9]}, "personal"),
    ]:
        assert names(ids, browse_claims(project, **asked)) == expected.split(), asked
    assert browse_claims(project, limit=1)["total"] == 5


def test_the_start_of_an_id_finds_that_claim_and_those_that_mention_it(project):
    id_ = api.remember(project, "Totals are in cents.")["id"]
    other = api.remember(project, f"Refunds follow {id_[:8]} too.")["id"]
    assert {claim["id"] for claim in browse_claims(project, id_[:8])["claims"]} == {id_, other}


def test_a_purged_claim_is_in_no_list_or_count(project, ids):
    api.forget(project, ids["stale"], purge=True)
    assert "stale" not in names(ids, browse_claims(project, standing="all"))
    assert repository_map(project)["claims"] == 2
    assert sum(one["in_use"] + one["retired"] for one in claim_timeline(project)["periods"]) == 5


def test_what_is_not_yet_judged_is_never_counted_as_current(project, ids, monkeypatch):
    monkeypatch.setattr(browsing, "_STEP", 1)
    monkeypatch.setattr("memorix.knowledge.claims.browsing._JUDGING_SECONDS", 0)
    first, second = repository_map(project), repository_map(project)
    assert (first["unjudged"], first["current"] + first["stale"]) == (1, 2)
    assert (second["unjudged"], second["current"], second["stale"]) == (0, 2, 1)


def test_the_map_follows_a_confirmation_a_move_and_a_deletion(project, repo, ids):
    def tiles():
        parts = repository_map(project, "app")["parts"]
        return {part["path"]: (part["kind"], part["current"], part["stale"]) for part in parts}

    assert tiles()["app/db.py"] == ("file", 1, 1)
    confirm(project, ids["stale"], reason="It counts half seconds.")
    assert tiles()["app/db.py"] == ("file", 2, 0)
    repo.commit()
    repo.git("mv", "app/db.py", "app/pool.py")
    repo.commit("Move", {"app/invoices.py": None})
    assert tiles() == {"app/pool.py": ("file", 2, 0), "app/invoices.py": ("missing", 0, 1)}
    assert names(ids, browse_claims(project, path="app/pool.py")) == ["stale", "current"]


def test_a_large_folder_is_cut_to_its_fullest_parts_and_loses_no_file(project, repo, ids):
    repo.write({f"app/m{number}.py": "" for number in range(60)})
    parts = repository_map(project, "app")["parts"]
    assert (parts[0]["path"], parts[-1]["kind"]) == ("app/db.py", "rest")
    assert sum(part["files"] for part in parts) == 62


def test_the_timeline_widens_its_periods_and_loses_no_claim(project, ids, clock):
    *_, day_before, today = claim_timeline(project)["periods"]
    assert (day_before["in_use"], today) == (1, {"start": "2027-03-07", "in_use": 0, "retired": 1})
    clock.pass_(days=100)
    assert claim_timeline(project)["days"] == 7
    clock.pass_(days=3000)
    assert claim_timeline(project)["earlier"] == 6


def test_the_diff_is_of_the_symbol_alone_even_if_it_was_learned_on_an_uncommitted_edit(project, repo, ids):
    id_ = api.remember(project, "Acquiring waits a minute.", [ACQUIRE])["id"]
    repo.replace("app/db.py", "timeout=60", "timeout=90")
    repo.replace("app/db.py", "put(connection)", "put(connection, False)")
    (anchor,) = code_changes(project, id_)["anchors"]
    assert anchor["diff"].splitlines()[1:] == [
        "     def acquire(self):",
        "-        return self.idle.get(timeout=60)",
        "+        return self.idle.get(timeout=90)",
    ]


def test_unchanged_code_is_shown_and_deleted_code_is_all_removed(project, repo, ids):
    (anchor,) = code_changes(project, ids["invoice"])["anchors"]
    assert (anchor["diff"], anchor["code"]) == ("", "def render_invoice(order):\n    return order.total")
    repo.write({"app/invoices.py": None})
    (anchor,) = code_changes(project, ids["invoice"])["anchors"]
    assert [line[0] for line in anchor["diff"].splitlines()] == ["@", "-", "-"]


def test_a_files_diff_hides_its_secrets(project, repo):
    id_ = api.remember(project, "Invoices are rendered here.", ["app/invoices.py"])["id"]
    repo.replace("app/invoices.py", "def ", 'DB_PASSWORD = "hunter2hunter2"\r\ndef ')
    (anchor,) = code_changes(project, id_)["anchors"]
    assert '+DB_PASSWORD = "[REDACTED]"' in anchor["diff"].splitlines()


def test_backlinks_follow_every_way_of_linking_and_no_mere_mention(project):
    pages = project.writable_workspace().root / "pages"
    for name, text in {
        "On Call.md": "# On call",
        "a.md": "[x](On%20Call.md#on-call)",
        "b.md": "[[on call|x]]",
        "c.md": "[x][r]\n\n[r]: <./On Call.md>",
        "d.md": "On Call.md, `[x](On%20Call.md)`",
        "e.md": "\0",
    }.items():
        pages.mkdir(exist_ok=True)
        (pages / name).write_text(text)
    backlinks = linked_page(project, "pages/On Call.md")["backlinks"]
    assert [link["name"] for link in backlinks] == ["pages/a.md", "pages/b.md", "pages/c.md"]
    (pages / "a.md").write_text("[x](Off.md)")
    assert len(linked_page(project, "pages/On Call.md")["backlinks"]) == 2
    assert [one["message"] for one in find_broken_links(project)["findings"]] == [
        "The link to Off.md leads nowhere."
    ]
    assert "malformed" in linked_page(project, "pages/e.md")["cautions"][0]
