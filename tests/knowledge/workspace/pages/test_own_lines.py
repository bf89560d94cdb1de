"""A person's line under a statement stays with that claim, whatever becomes of it."""

import pytest

from memorix import api
from memorix.knowledge.claims import curation
from memorix.knowledge.claims.curation import dispute, resolve, restore
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages.merging import without
from memorix.knowledge.workspace.review.operations import accept, reflect

MINE = "Ask the on-call engineer first."
PAGE = "pages/code/db.md"
FORMS = [f"  - {MINE}", f"- {MINE}", MINE, f"\n{MINE}\n"]


def write_under(wiki, words, line=MINE, name=PAGE):
    statement = next(one for one in wiki.read(name).split("\n") if words in one)
    wiki.edit(statement, f"{statement}\n{line}", name)


def above_mine(wiki, name=PAGE):
    """After a compile that a second one doesn't change."""
    wiki.publish()
    again = wiki.compile()
    assert not again["written"] and not again["proposed"]
    assert len(wiki.lines_with(MINE)) == 1
    assert not [one for one in wiki.findings() if one["severity"] == "error"]
    lines = [line for line in wiki.read(name).split("\n") if line.strip()]
    return lines[next(at for at, line in enumerate(lines) if MINE in line) - 1]


def revise(wiki, id_, text):
    return curation.revise(wiki.project, id_, text)["id"]


@pytest.mark.parametrize("line", FORMS)
def test_it_follows_a_chain_of_revisions(wiki, line):
    write_under(wiki, "Give a connection back", line)
    second = revise(wiki, wiki.ids["release"], "Return a connection before a retry, or it deadlocks.")
    third = revise(wiki, second, "Return a connection before any retry, or the pool deadlocks.")
    assert "before any retry" in above_mine(wiki)
    revise(wiki, third, "A retry that holds a connection deadlocks the pool.")
    assert "A retry that holds" in above_mine(wiki)


@pytest.mark.parametrize("line", FORMS)
def test_it_follows_its_claim_to_another_section_and_back(wiki, line):
    write_under(wiki, "times out after", line)
    wiki.change_the_timeout()
    assert "**Stale:**" in above_mine(wiki)
    wiki.repo.git("checkout", ".")
    assert above_mine(wiki).startswith("- Waiting for a connection")


def test_it_follows_a_merge_of_duplicates(wiki):
    text = "Give a connection back before a retry, or it deadlocks everything."
    twin = api.remember(wiki.project, text, ["app/db.py::Pool.release"], alternatives=["A bigger pool"])["id"]
    wiki.compile()
    write_under(wiki, "deadlocks everything")
    (merge,) = [one for one in reflect(wiki.project)["proposed"] if one["kind"] == "merge"]
    accept(wiki.project, merge["id"], keep=wiki.ids["release"])
    above = above_mine(wiki)
    assert "or it deadlocks." in above and twin[:8] not in above
    assert "A bigger pool" in above


def test_its_statement_stays_with_it_when_the_claim_moves_to_another_page(wiki):
    write_under(wiki, "Give a connection back")
    wiki.repo.git("mv", "app/db.py", "app/pool.py")
    wiki.repo.commit()
    assert "Give a connection back" in above_mine(wiki)
    assert "Give a connection back" in wiki.read("pages/code/pool.md")
    assert "times out after" not in wiki.read()
    wiki.edit(f"{MINE}\n", "")
    wiki.compile()
    assert "Give a connection back" not in wiki.read()


@pytest.mark.parametrize("name", [PAGE, "MEMORY.md"])
def test_under_a_forgotten_claim_it_is_kept_apart_until_that_is_restored(wiki, name):
    write_under(wiki, "times out after", name=name)  # the last statement of MEMORY.md
    api.forget(wiki.project, wiki.ids["timeout"])
    above = above_mine(wiki, name)
    assert "**Withdrawn:**" in above and wiki.ids["timeout"][:8] in above
    assert not wiki.lines_with("times out after")
    restore(wiki.project, wiki.ids["timeout"])
    assert "times out after" in above_mine(wiki, name)
    assert not wiki.lines_with("withdrawn statements")


def test_it_does_not_pass_to_the_claim_that_won_a_conflict(wiki):
    write_under(wiki, "Totals are in cents", name="MEMORY.md")
    rival = api.remember(wiki.project, "Invoices hold whole euros.")["id"]
    dispute(wiki.project, rival, "They differ.", against=wiki.ids["invoice"])
    resolve(wiki.project, rival, "Checked.")
    above = above_mine(wiki, "MEMORY.md")
    assert "**Withdrawn:**" in above and wiki.ids["invoice"][:8] in above


def test_naming_another_claim_does_not_move_it_there(wiki):
    write_under(wiki, "times out after", f"{MINE} See [claim {wiki.ids['close'][:8]}].")
    assert "times out after" in above_mine(wiki)
    assert "Closing drops idle" in wiki.read()


def test_under_a_heading_that_goes_it_does_not_join_a_statement(wiki):
    write_under(wiki, "## Watch out")
    api.forget(wiki.project, wiki.ids["release"])
    assert above_mine(wiki).startswith("## ")


def test_in_a_clone_it_follows_past_a_wording_that_was_never_shared(versioned, open_project, monkeypatch):
    wiki = versioned
    wiki.publish()
    write_under(wiki, "Give a connection back")
    second = revise(wiki, wiki.ids["release"], "Return a connection before a retry, or it deadlocks.")
    assert "Give a connection back" in above_mine(wiki)
    revise(wiki, second, "Return a connection before any retry, or the pool deadlocks.")
    api.share(wiki.project, pending=True)
    monkeypatch.setenv("MEMORIX_DATA_DIR", str(wiki.repo.root.parent / "teammate"))
    wiki.project = open_project(wiki.repo)
    assert "before any retry" in above_mine(wiki)


def test_erasing_its_statement_keeps_it_apart(wiki):
    write_under(wiki, "Give a connection back")
    zones = without(markdown_files.zones(wiki.read()), lambda line: wiki.ids["release"][:8] in line)
    wiki.write(PAGE, markdown_files.joined(zones))
    api.forget(wiki.project, wiki.ids["release"])
    assert above_mine(wiki) == "### Notes on an erased statement"
