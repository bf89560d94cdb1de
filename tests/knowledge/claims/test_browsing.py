import pytest

from memorix import api
from memorix.health.status import attention
from memorix.knowledge.claims import tally, typing_ahead
from memorix.knowledge.claims.browsing import browse_claims, code_changes
from memorix.knowledge.claims.completing import complete_anchor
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
        ({}, "personal free current stale"),
        ({"standing": "live"}, "personal free invoice current stale"),
        ({"offset": 1, "limit": 2}, "free current"),
        ({"standing": "retired"}, "retired"),
        ({"standing": "draft"}, "invoice"),
        ({"standing": "pinned"}, "current"),
        ({"kind": "gotcha"}, "current"),
        ({"scope": "user"}, "personal"),
        ({"verdict": "stale"}, "stale"),
        ({"verdict": "holds"}, "current"),
        ({"verdict": "unanchored"}, "personal free"),
        ({"path": "./app/", "verdict": "holds"}, "current"),
        ({"path": "app/db"}, "current stale"),
        ({"path": "b.py"}, ""),
        ({"verdict": "contradicted"}, "stale"),
        ({"verdict": "check"}, ""),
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
    assert browse_claims(project, limit=1)["total"] == 4
    assert browse_claims(project, "cents")["others"] == 1


def test_the_start_of_an_id_finds_that_claim_and_those_that_mention_it(project):
    id_ = api.remember(project, "Totals are in cents.")["id"]
    other = api.remember(project, f"Refunds follow {id_[:8]} too.")["id"]
    assert {claim["id"] for claim in browse_claims(project, id_[:8])["claims"]} == {id_, other}


def test_a_purged_claim_is_in_no_list_or_count(project, ids):
    api.forget(project, ids["stale"], purge=True)
    assert "stale" not in names(ids, browse_claims(project, standing="all"))
    assert repository_map(project)["claims"] == 1
    assert (
        sum(one["in_use"] + one["drafts"] + one["retired"] for one in claim_timeline(project)["periods"]) == 5
    )


def test_what_is_not_yet_judged_is_never_counted_as_current(project, ids, monkeypatch):
    monkeypatch.setattr(tally, "_STEP", 1)
    monkeypatch.setattr(tally, "_SECONDS", 0)
    first, second = repository_map(project), repository_map(project)
    assert (first["unjudged"], first["holds"] + first["contradicted"]) == (1, 1)
    assert (second["unjudged"], second["holds"], second["contradicted"]) == (0, 1, 1)


def test_two_claims_on_the_same_code_are_grouped_each_by_its_own_verdict(project, repo, ids):
    repo.commit()
    api.remember(project, "The timeout is 60 seconds at most.", [ACQUIRE])
    holding = api.remember(project, "Acquiring takes from the idle queue.", [ACQUIRE])["id"]
    repo.replace("app/db.py", "timeout=60", "timeout=90")
    checked = {one["id"]: one["verdict"] for one in api.check(project)["claims"] if one["anchors"]}
    assert checked[holding] != "contradicted" and "contradicted" in checked.values()
    for verdict in ("holds", "check", "contradicted"):
        listed = browse_claims(project, verdict=verdict, standing="live")["claims"]
        assert {one["id"] for one in listed} == {id_ for id_ in checked if checked[id_] == verdict}


def test_a_new_process_judges_only_the_claims_whose_grounds_have_changed(
    project, repo, open_project, monkeypatch
):
    monkeypatch.setattr(tally, "_FEW", 0)
    monkeypatch.setattr(tally, "_WORTH_SAVING", -1)
    job = "from app.limits import MOST_TRIES\n\n\ndef run(job):\n    return job.repeat(MOST_TRIES)\n"
    repo.commit("Add jobs", {"app/limits.py": "MOST_TRIES = 5\n", "app/jobs.py": job})
    api.remember(project, "A job gets 5 tries.", ["app/jobs.py::run"])
    api.remember(project, "Connections go back to the idle queue.", [RELEASE])
    assert attention(project, judge_all=True)["verdicts"] == {"holds": 2}
    repo.replace("app/limits.py", "5", "9")
    later = open_project(repo)
    assert tally.tally_of(later.memory, later.checkout(), judging=False).waiting == 1
    assert attention(later, judge_all=True)["verdicts"] == {"holds": 1, "contradicted": 1}
    assert [(one["anchor"], one["bears"]) for one in code_changes(later, "1")["grounds"]] == [
        ("app/limits.py::MOST_TRIES", True)
    ]


@pytest.mark.parametrize("most_read", [0, 3000])
def test_a_claim_stays_found_at_every_letter_of_its_words_and_its_paths(
    project, repo, monkeypatch, most_read
):
    monkeypatch.setattr(typing_ahead, "_MOST_READ", most_read)
    id_ = api.remember(project, "Check the expiration before retrying; the possibility is real.", [ACQUIRE])[
        "id"
    ]
    api.remember(project, "Totals are in cents.")
    repo.git("mv", "app/db.py", "app/sessions.py")
    typed = [
        "expiration retrying",
        "possibility",
        "db.py",
        "sessions.py expiration",
        "app/sessions.py::Pool.acquire",
    ]
    for whole in typed:
        for end in range(3, len(whole) + 1):
            assert [one["id"] for one in browse_claims(project, whole[:end])["claims"]] == [id_], whole[:end]
    for path in ("sessions.py", "sess", "app/sessions.py", "app/db.py"):
        assert browse_claims(project, path=path)["total"] == 1, path
    assert not browse_claims(project, "expirx")["claims"]


def test_an_anchor_is_completed_from_a_path_or_a_symbol(project):
    for typed, first in {
        "db": "app/db.py",
        "acq": ACQUIRE,
        "db::rel": RELEASE,
        "app/db.py": "app/db.py::Pool",
    }.items():
        assert complete_anchor(project, typed)["completions"][0]["anchor"] == first
    assert complete_anchor(project, "nowhere") == {"completions": []}


def test_the_map_follows_a_confirmation_a_move_and_a_deletion(project, repo, ids):
    def tiles():
        parts = repository_map(project, "app")["parts"]
        return {
            part["path"]: (part["kind"], part["holds"], part["check"] + part["contradicted"])
            for part in parts
        }

    confirm(project, ids["invoice"])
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
    assert (day_before["in_use"], today) == (
        1,
        {"start": "2027-03-07", "in_use": 0, "drafts": 0, "retired": 1},
    )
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
