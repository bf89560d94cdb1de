import os
import subprocess
import sys

import pytest
import yaml

from memorix import api
from memorix.knowledge.claims.curation import confirm, dispute, pin
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages import grouping
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import reflect, reject, review_item
from memorix.surfaces.wording.claims import answer_text
from memorix.surfaces.wording.pages import compiled_text


def test_claims_are_grouped_by_their_code_into_linked_pages(wiki):
    for text in ("Retries back off.", "Sockets use keepalive.", "Backups are nightly."):
        api.remember(wiki.project, text, tags=["operations"])
    wiki.compile()
    pages = {
        name: markdown_files.parse(wiki.read(name)) for name in wiki.bytes() if name.startswith("pages/")
    }
    assert {name: (page.meta["kind"], len(page.meta["claimIds"])) for name, page in pages.items()} == {
        "pages/code/app.md": ("subsystem", 1),
        "pages/code/db.md": ("subsystem", 3),
        "pages/decisions.md": ("decision", 1),
        "pages/general.md": ("topic", 1),
        "pages/risks.md": ("risk", 1),
        "pages/topics/operations.md": ("topic", 3),
    }
    assert "Part of: [app/](app.md)" in wiki.read()
    assert "## [app/db.py](code/db.md)\n\n- Give a connection back" in wiki.read("pages/risks.md")
    assert all(f"]({name})" in wiki.read("index.md") for name in pages)
    assert wiki.findings() == []


def test_a_page_has_its_frontmatter_and_each_statement_its_evidence(wiki):
    id_ = wiki.ids["release"]
    confirm(wiki.project, id_, evidence=["verifies:test:tests/test_db.py", "commit:HEAD"])
    wiki.compile()
    meta = yaml.safe_load(wiki.read().split("---\n")[1])
    assert set(meta) == {
        *("id", "title", "kind", "about", "status", "reviewState", "tags", "claimIds", "evidenceRefs"),
        *("snapshotId", "sourceHash", "generatedAt", "updatedAt"),
    }
    assert id_ in meta["claimIds"] and "test:tests/test_db.py" in meta["evidenceRefs"]
    head = wiki.repo.git("rev-parse", "HEAD")[:7]
    assert f"or it deadlocks.[^claim-{id_[:8]}]\n" in wiki.read()
    assert (
        f"{id_[:8]}]: `Pool.release` in `app/db.py` · commit {head} · verified by test `tests/test_db.py`"
        in wiki.read()
    )


def test_only_the_projects_approved_claims_are_compiled(wiki):
    api.remember(wiki.project, "Secretly a draft about queues.", review="draft")
    api.remember(wiki.project, "Secretly I like tabs.", scope="user")
    api.remember(wiki.project, "Secretly the freeze is over.", valid_to="2020-01-01")
    wiki.compile()
    assert wiki.lines_with("Secretly") == []


def test_compiling_again_changes_no_byte_even_after_an_unrelated_commit_and_use(wiki):
    before = wiki.bytes()
    wiki.repo.commit(files={"app/new.py": "X = 1\n"})
    wiki.repo.replace("app/db.py", "class Pool:", "# A comment.\n\n\nclass Pool:")
    api.context(wiki.project, "Why does waiting for a connection time out?")
    assert wiki.compile()["written"] == []
    assert wiki.bytes() == before


def test_a_stale_claim_is_marked_wherever_it_stands_until_the_code_is_back(wiki):
    current = wiki.lines_with("30 seconds")
    wiki.change_the_timeout()
    commit = wiki.repo.commit("Wait longer")
    wiki.compile()
    (line,) = set(wiki.lines_with("30 seconds"))
    assert line.startswith(
        f"- ⚠ **Stale:** `Pool.acquire` changed in commit {commit[:7]} (`30` became `60`)."
    )
    assert "30 seconds" not in wiki.read("MEMORY.md")
    wiki.repo.git("revert", "--no-edit", "HEAD")
    wiki.compile()
    assert sorted(wiki.lines_with("30 seconds")) == sorted(current)


def test_both_sides_of_a_conflict_are_marked(wiki):
    text = "Waiting for a connection times out after 90 seconds."
    assert api.remember(wiki.project, text, ["app/db.py::Pool.acquire"])["outcome"] == "conflict"
    wiki.compile()
    lines = wiki.lines_with("times out after")
    assert len(lines) == 4 and all(line.startswith("- ⚠ **Disputed:**") for line in lines)


def test_a_page_outlives_its_claims_and_its_move(wiki):
    (wiki.root / "pages/code/db.md").rename(wiki.root / "pages/The pool.md")
    for name in ("timeout", "release", "close"):
        api.forget(wiki.project, wiki.ids[name])
    wiki.compile()
    assert "No claim stands on this page" in wiki.read("pages/The pool.md")
    assert "pages/code/db.md" not in wiki.bytes()
    assert wiki.findings() == []


def test_a_reworded_statement_stands_for_ours_and_is_marked_like_it(wiki):
    wiki.edit("Waiting for a connection times out after 30 seconds.", "We wait half a minute.")
    wiki.edit("title: app/db.py", "title: The pool  # ours\nowner: no")
    wiki.compile()
    assert "- We wait half" in wiki.read() and "30 seconds" not in wiki.read()
    wiki.change_the_timeout()
    wiki.compile()
    assert "- ⚠ **Stale:** We wait half a minute." in wiki.read().partition("## Do not rely")[2]
    api.forget(wiki.project, wiki.ids["timeout"])
    wiki.compile()
    assert "- ⚠ **Withdrawn:** We wait half a minute." in wiki.read()
    assert "title: The pool  # ours\nowner: no\n" in wiki.read()
    assert "[The pool](pages/code/db.md)" in wiki.read("index.md")


def test_a_code_block_that_opens_on_a_list_item_does_not_hide_the_generated_zone(wiki):
    wiki.edit(markdown_files.START, f"1. ```sh\n   make db\n   ```\n\n{markdown_files.START}")
    wiki.change_the_timeout()
    wiki.compile()
    assert "⚠ **Stale:**" in wiki.read()


def test_a_file_without_markers_is_all_manual(wiki):
    lines = wiki.read().split("\n")
    wiki.write(
        "pages/code/db.md", own := "\n".join(line for line in lines if not markdown_files.is_marker(line))
    )
    wiki.write("MEMORY.md", "Mine.\n")
    wiki.change_the_timeout()
    wiki.compile()
    assert (wiki.read(), wiki.read("MEMORY.md")) == (own, "Mine.\n")
    assert [(one["rule"], one["severity"]) for one in wiki.findings()] == [("stale-snapshot", "error")]


@pytest.mark.parametrize(
    ("old", "new"),
    [("kind: subsystem", "kind: [oops"), ("<!-- memorix:end", "<!-- end")],
    ids=["yaml", "zone"],
)
def test_a_broken_page_is_reported_and_neither_touched_nor_doubled(wiki, old, new):
    wiki.edit(old, new)
    before = wiki.bytes()
    wiki.change_the_timeout()
    assert [path.rpartition("/")[2] for path in wiki.compile()["skipped"]] == ["db.md"]
    assert wiki.bytes().keys() == before.keys() and wiki.read().encode() == before["pages/code/db.md"]


def test_a_persons_page_keeps_its_name(repo, open_project):
    project = open_project(repo)
    root = project.writable_workspace().root
    (root / "pages/decisions.md").write_text(own := "---\nid: adr\ntitle: Ours\n---\nText.\n")
    api.remember(project, "We use SQLite.", kind="decision")
    compile_wiki(project)
    assert (root / "pages/decisions.md").read_text() == own
    assert "We use SQLite." in (root / "pages/decisions-2.md").read_text("utf-8")


def test_stored_text_cannot_pass_for_the_pages_own(wiki):
    text = "# Hi\n<!-- memorix:end -->\n<b>x</b> [a](gone.md) [[b]] ![c](//x) `Vec<T>` [^claim-abcd1234]"
    api.remember(wiki.project, text)
    wiki.compile()
    assert (
        r"- \# Hi \<!-- memorix:end --> \<b>x\</b> \[a\](gone.md) \[\[b\]\] !\[c\](//x) `Vec<T>`"
        in wiki.read("pages/general.md")
    )
    assert wiki.findings() == [] and wiki.compile()["written"] == []


def test_a_long_page_keeps_what_matters_most_and_says_what_it_left_out(wiki, monkeypatch):
    monkeypatch.setattr(grouping, "MOST_STATEMENTS", 1)
    pin(wiki.project, wiki.ids["close"])
    wiki.compile()
    assert "Closing drops" in wiki.read() and "2 more are not listed" in wiki.read()


def test_a_purge_takes_a_claim_out_of_every_generated_zone(wiki):
    wiki.edit("Give a connection back", "Always hand a connection back")
    wiki.write(
        "pages/mine.md", "---\nid: m\ntitle: M\n---\nGive a connection back before a retry, or it deadlocks."
    )
    message = answer_text(api.forget(wiki.project, wiki.ids["release"], purge=True))
    assert "pages/mine.md" in message
    (wiki.root / "pages/mine.md").unlink()
    assert wiki.lines_with("deadlocks") == wiki.lines_with(wiki.ids["release"][:8]) == []
    wiki.compile()
    assert "30 seconds" in wiki.read() and wiki.findings() == []


@pytest.mark.parametrize("survived", [0, 3])
def test_a_killed_compile_is_finished_with_no_duplicate(repo, open_project, survived):
    project = open_project(repo)
    root = project.writable_workspace().root
    api.remember(project, "Totals are in cents.", ["app/invoices.py"], kind="gotcha")
    api.remember(project, "We use SQLite.", kind="decision")
    dying = f"""if True:
        import os, pathlib
        from memorix import api
        from memorix.knowledge.workspace.pages.operations import compile_wiki
        replace, left = pathlib.Path.replace, [{survived}]
        def die(self, target):
            if target.suffix == ".md" and (left.append(left.pop() - 1) or left[0] < 0):
                os._exit(9)
            return replace(self, target)
        pathlib.Path.replace = die
        compile_wiki(api.Project("."))
    """
    assert subprocess.run([sys.executable, "-c", dying], cwd=repo.root).returncode == 9
    (leftover,) = root.rglob("*.tmp")
    os.utime(leftover, (0, 0))
    compile_wiki(project)
    assert len(list(root.glob("pages/**/*.md"))) == 4 and not leftover.exists()
    assert (root / "log.md").read_text().count("New, with") == 5


def test_a_versioned_workspace_gets_proposals_and_no_write(versioned):
    before = versioned.bytes()
    proposed = versioned.compile()["proposed"]
    assert versioned.bytes() == before and versioned.compile()["proposed"] == proposed
    assert "+- Give a connection back" in str(
        review_item(versioned.project, proposed["docs/kb/pages/code/db.md"])
    )
    versioned.publish()
    assert "`Pool.acquire` in [`app/db.py`](../../../../app/db.py)" in versioned.read()
    assert versioned.read("log.md").count("Accepted") == len(proposed)
    assert versioned.compile()["proposed"] == {} and versioned.findings() == []


def test_no_page_links_to_a_rejected_one(versioned):
    reject(versioned.project, versioned.compile()["proposed"]["docs/kb/pages/risks.md"])
    versioned.publish()
    versioned.publish()
    assert "pages/risks.md" not in versioned.bytes() and versioned.lines_with("risks.md)") == []


def test_nothing_private_reaches_a_versioned_page(versioned):
    project, ids = versioned.project, versioned.ids
    api.remember(
        project, "Waiting for a connection times out after 777 seconds.", ["app/db.py::Pool.acquire"]
    )
    confirm(project, ids["close"], evidence=["document:hush.md"])
    dispute(project, ids["release"], reason="hush, it is wrong", against=ids["invoice"])
    assert "1 private claim" in compiled_text(versioned.compile())
    versioned.publish()
    assert "Closing drops" in versioned.read()
    assert versioned.lines_with("777 sec") == versioned.lines_with("hush") == []


def test_pages_compiled_on_two_branches_merge_and_are_tidied(versioned):
    repo, project = versioned.repo, versioned.project
    base = repo.commit("Share")
    for branch, text in (("a", "Idle sockets are reused oldest first."), ("b", "There is no health check.")):
        repo.git("checkout", "-qb", branch, base)
        api.share(project, [api.remember(project, text, ["app/db.py::Pool"])["id"]])
        versioned.publish()
        versioned.write("pages/code/db.md", versioned.read() + f"\nA note from {branch}.\n")
        repo.commit(branch)
    repo.git("merge", "--no-edit", "a")
    assert [one for one in versioned.findings() if one["severity"] == "error"] == []
    versioned.publish()
    page = versioned.read()
    once = ("oldest first", "health check", "note from a", "note from b", "claimIds", "generatedAt", ":end")
    assert [page.count(words) for words in once] == [1] * len(once)
    assert versioned.compile()["proposed"] == {} and versioned.findings() == []


def test_a_line_with_a_redacted_secret_is_still_ours_after_review(versioned):
    project = versioned.project
    texts = ("Staging is postgres://bob:hunter2hunter2@db/app.", "CI needs API_TOKEN=q8Zr2LmX91vbT4kP0s7W")
    ids = [api.remember(project, text)["id"] for text in texts]
    api.share(project, ids)
    versioned.publish()
    assert "bob:[REDACTED]@db" in versioned.read("pages/general.md")
    assert versioned.compile()["proposed"] == {}
    for id_ in ids:
        api.forget(project, id_)
    api.share(project, pending=True)
    versioned.publish()
    assert "REDACTED" not in versioned.read("pages/general.md") + versioned.read("MEMORY.md")


@pytest.mark.parametrize("text", ["Never log the password", "Lines that start with secret:"])
def test_a_citation_is_not_taken_for_a_secret(wiki, text):
    id_ = api.remember(wiki.project, text, ["app/db.py::Pool.acquire"])["id"]
    for _ in ("current", "stale"):
        wiki.compile()
        [line] = [line for line in wiki.read().split("\n") if text in line]
        assert line.endswith(f"[^claim-{id_[:8]}]")
        wiki.repo.replace("app/db.py", "timeout=", "timeout=1")
    api.forget(wiki.project, id_, purge=True)
    assert wiki.lines_with(text) == []


def test_statements_that_get_their_own_page_are_said_to_have_moved(wiki):
    for text in ("Rounding is half to even.", "Credit notes carry a negative sign."):
        api.remember(wiki.project, text, ["app/invoices.py::render_invoice"])
    wiki.compile()
    assert "(pages/code/app.md). Statements: 1 moved to another page." in wiki.read("log.md")


def test_rejecting_a_new_page_leaves_its_statements_on_the_page_above(wiki):
    for text in ("Rounding is half to even.", "Credit notes carry a negative sign."):
        api.remember(wiki.project, text, ["app/invoices.py::render_invoice"])
    [new] = [one for one in reflect(wiki.project)["proposed"] if one["title"] == "app/invoices.py"]
    reject(wiki.project, new["id"])
    wiki.compile()
    assert "pages/code/invoices.md" not in wiki.bytes()
    assert all(words in wiki.read("pages/code/app.md") for words in ("in cents", "half to even"))
    assert reflect(wiki.project)["proposed"] == wiki.findings() == []
