import pytest

from memorix import api
from memorix.knowledge.workspace.pages.operations import query_wiki, show_page

RUNBOOK = "---\nid: runbook\ntitle: Rotating certificates\n{}---\nAsk the platform team for a new keystore.\n"


def named(wiki, task):
    return [page["id"] for page in api.context(wiki.project, task)["pages"]]


def test_a_query_finds_pages_and_claims(wiki):
    wiki.write("pages/runbook.md", RUNBOOK.format(""))
    (page,) = wiki.repo.json("knowledge", "query", "keystores")["pages"]
    assert (page["id"], page["line"]) == ("runbook", 5) and page["excerpt"].startswith("Ask the platform")
    found = query_wiki(wiki.project, "deadlock on retry")
    assert {page["id"] for page in found["pages"]} == {"page:db", "page:risks"}
    assert [claim["id"] for claim in found["claims"]] == [wiki.ids["release"]]
    assert query_wiki(wiki.project, "noted (claim) -see*")["pages"] == []


def test_a_page_that_is_behind_the_code_is_never_told_as_current(wiki):
    wiki.write("pages/runbook.md", RUNBOOK.format(f"claimIds: {wiki.ids['timeout']}\n"))
    wiki.change_the_timeout()
    assert query_wiki(wiki.project, "seconds")["pages"][0]["excerpt"].startswith("⚠ Stale: Waiting")
    assert "`30` became `60`" in query_wiki(wiki.project, "keystore")["pages"][0]["caution"]
    assert "- ⚠ **Stale:** Waiting" in wiki.repo.memorix("knowledge", "show", "page:db").stdout
    assert "`30` became `60`" in show_page(wiki.project, "pages/runbook.md")["cautions"][0]


@pytest.mark.parametrize("reference", ["page:nothing", "../ledger.db", "../../x.md", ""])
def test_only_a_page_can_be_opened(wiki, reference):
    with pytest.raises(api.MemorixError, match="No page has"):
        show_page(wiki.project, reference)


def test_a_workset_names_a_page_that_has_more_to_say_and_pastes_none(wiki):
    for text in ("There is no health check.", "Idle sockets are reused oldest first.", "Size is unbounded."):
        api.remember(wiki.project, text, ["app/db.py::Pool.close"])
    wiki.compile()
    wiki.write("pages/code/db.md", wiki.read() + "A manual remark.\n")
    workset = api.context(wiki.project, "Fix a crash in Pool.acquire")
    assert [(page["id"], page["reason"]) for page in workset["pages"]] == [("page:db", "about app/db.py")]
    assert "page:db" in workset["prompt"] and "manual remark" not in workset["prompt"]
    assert named(wiki, "Round the total in render_invoice") == []


def test_a_workset_names_at_most_two_pages_and_only_approved_ones(wiki):
    task = "Rotate the certificates that Pool uses"
    wiki.write("pages/runbook.md", RUNBOOK.format("reviewState: needs-review\n"))
    assert "runbook" not in named(wiki, task)
    for number in range(3):
        wiki.write(f"pages/{number}.md", RUNBOOK.format("").replace("runbook", f"r{number}"))
    assert named(wiki, task) == ["r0", "r1"]
    (wiki.root / "pages/0.md").write_bytes(b"\0")
    assert named(wiki, task) == ["r1", "r2"]
