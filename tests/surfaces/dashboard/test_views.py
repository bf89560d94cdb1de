"""Each view and action, in a browser."""

import re
from contextlib import closing

from playwright.sync_api import expect

from memorix import api
from memorix.jobs.queue import Queue
from memorix.knowledge.claims import tally
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.overviews import knowledge_map
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import review_item, review_queue
from memorix.knowledge.workspace.workflows.reporting import workflow_run
from memorix.store.sqlite import connect
from memorix.workset.context import served_worksets
from memorix.workset.workflow_operations import workflow_new
from tests.surfaces.dashboard.conftest import card, press


def test_the_overview_counts_what_needs_attention_and_leads_to_it(sample, visit, page, write_page):
    write_page(sample.project, "guide", "See [the runbook](runbook.md).")
    visit(sample.repo)
    expect(page.locator("h1")).to_have_text("Memory Overview")
    expect(page.locator(".stat strong")).to_have_text(["4", "1", "1", "1", "1"])
    expect(page.locator(".check.good")).to_have_count(3)
    expect(card(page, "Claims over time").get_by_role("img")).to_have_accessible_name(re.compile("4 in use"))
    page.locator("[data-badge=stale]").click()
    expect(page.locator(".claim-text")).to_have_text(["The pool timeout is 30 seconds."])


def test_the_repository_map_shows_what_is_known_and_stale(sample, visit, page):
    visit(sample.repo)
    tile = page.get_by_label("app/db.py: 2 claims, 1 stale")
    assert abs(tile.locator(".contradicted").bounding_box()["height"] * 2 - tile.bounding_box()["height"]) < 2
    colour = "tile => getComputedStyle(tile).backgroundColor"
    assert tile.evaluate(colour) != page.get_by_label("app/unknown.py: 0 claims").evaluate(colour)
    page.get_by_label("app: 3 files, 4 claims, 1 stale").click()
    expect(page.locator(".crumbs a")).to_have_text(["All files", "app"])
    tile.click()
    expect(page.locator(".claim-text")).to_have_count(2)


def test_claims_not_yet_checked_are_labelled_until_they_are(sample, visit, page, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tally.Tally, "advance", lambda *_, **__: None)
        visit(sample.repo)
        expect(page.locator(".tally a")).to_have_text(["2 holding", "2 not checked yet"])
        expect(page.locator("[data-badge=stale]")).to_contain_text("so far; 2 to be checked")
    expect(page.locator(".tally a")).to_have_text(["3 holding", "1 contradicted"])


def test_a_scan_that_is_behind_and_a_failed_job_are_shown_and_mended(sample, visit, page):
    sample.repo.write({f"more/m{number}.py": f"X = {number}\n" for number in range(120)})
    with closing(connect(sample.project.home / "activity.db")) as db:
        queue = Queue(db, sample.project.clock)
        queue.ask(["wiki-lint"], sample.project.root)
        while job := queue.take("quick"):
            queue.fail(job, "The disk was full.")
            queue.hurry(retry=False)
    visit(sample.repo)
    expect(page.locator(".check.warn")).to_contain_text(["files not indexed", "incomplete", "disk was full"])
    press(page, "Index now")
    expect(page.locator(".check.warn")).to_have_count(1)
    press(page, "Run again")
    expect(page.locator(".check.good")).to_have_count(3)


def test_a_preview_is_what_an_agent_gets_with_its_reasons_and_is_not_served(sample, visit, page):
    task = "Fix the pool timeout in Pool.acquire"
    visit(sample.repo, "workset")
    page.get_by_label("Task").fill(task)
    page.keyboard.press("Enter")
    expect(card(page, "Why each is there")).to_contain_text("The task names app/db.py::Pool.acquire")
    assert served_worksets(sample.project) == {"worksets": []}
    workset = api.context(sample.project, task)
    expect(page.locator(".prompt span")).to_have_text(workset["prompt"].split("\n"))
    costs = page.get_by_label("Tokens per section").locator("b").all_inner_texts()
    assert sum(map(int, costs)) == workset["tokens"]
    page.get_by_label("Budget").fill("30")
    press(page, "Preview")
    expect(card(page, "Just missed")).to_contain_text("It did not fit the budget")

    page.reload()
    card(page, "Recently served").get_by_text(task).click()
    expect(card(page, "Recently served").get_by_role("link", name="The pool timeout is 30")).to_be_visible()
    press(page, "Preview this task now")
    expect(page.locator(".prompt")).to_contain_text("app/db.py")


def test_claims_are_searched_filtered_and_paged(sample, visit, page):
    for number in range(25):
        api.remember(sample.project, f"Tenant{number} uses shard{number}.", kind="convention")
    visit(sample.repo, "claims")
    rows = page.locator(".claim-text")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("26–29 of 29 claims")
    page.get_by_label("Search claims").fill("releasing conn")
    expect(rows).to_have_text(["Release connections before a retry."])
    page.get_by_label("Kind").select_option("decision")
    expect(page.locator(".empty")).to_contain_text("No claim matches")
    page.get_by_label("Kind").select_option("")
    page.get_by_label("Search claims").fill("")
    page.get_by_label("Standing").select_option("disputed")
    expect(rows).to_have_count(2)
    rows.first.click()
    expect(page.locator(".callout")).to_contain_text("It conflicts with")
    page.go_back()
    expect(page.get_by_label("Standing")).to_have_value("disputed")
    expect(rows).to_have_count(2)


def test_a_claim_shows_its_diff_evidence_and_history_and_is_confirmed(sample, visit, page):
    visit(sample.repo, f"claim?id={sample.stale}")
    expect(page.locator(".diff del")).to_contain_text("timeout=30")
    expect(page.locator(".diff ins")).to_contain_text("timeout=60")
    expect(card(page, "Verdict")).to_contain_text("Raise the timeout")
    expect(card(page, "Evidence")).to_contain_text("agent:claude#aaaa1111")
    press(page, "Confirm")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("The code contradicts it")
    dialog.get_by_label("Reason").fill("It counts half seconds.")
    press(dialog, "Confirm")
    expect(card(page, "Statement").locator(".chip")).to_have_text(["Current"])
    expect(page.locator(".history li")).to_contain_text(["Learned", "by dashboard"])
    assert show(sample.project, sample.stale)["freshness"] == "current"


def test_a_claim_whose_code_is_gone_is_confirmed_with_new_anchors(sample, visit, page):
    sample.repo.commit("Drop the pool", {"app/db.py": None})
    visit(sample.repo, f"claim?id={sample.current}")
    press(page, "Confirm")
    page.get_by_label("Anchors").fill("app/retry.py::backoff")
    press(page, "Confirm")
    expect(page.locator(".anchor .meta")).to_contain_text("Currentapp/retry.py::backoff")


def test_an_edit_that_is_refused_loses_nothing_and_one_that_is_saved_keeps_the_history(sample, visit, page):
    visit(sample.repo, f"claim?id={sample.stale}")
    press(page, "Edit")
    page.get_by_label("Text").fill("The pool timeout is 60 seconds.")
    page.get_by_label("Anchors").fill("app/nowhere.py")
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("app/nowhere.py")
    page.get_by_label("Anchors").fill("app/db.py::Pool.acquire")
    page.get_by_label("Kind").select_option("decision")
    press(page, "Save")
    expect(card(page, "Statement")).to_contain_text("CurrentThe pool timeout is 60 seconds.")
    expect(card(page, "Details")).to_contain_text("decision")
    card(page, "History").get_by_role("link", name="The pool timeout is 30 seconds.").click()
    expect(card(page, "Statement")).to_contain_text("Superseded")


def test_an_edit_can_take_the_last_anchor_away_and_confirms_nothing(sample, visit, page):
    before = show(sample.project, sample.current)
    visit(sample.repo, f"claim?id={sample.current}")
    press(page, "Edit")
    page.get_by_label("Anchors").fill("")
    press(page, "Save")
    expect(page.get_by_text("It is tied to no code, so nothing checks it.").first).to_be_visible()
    after = show(sample.project, sample.current)
    assert before["anchors"] and (after["anchors"], after["confirmations"]) == ([], before["confirmations"])


def test_a_claim_is_pinned_retired_and_restored(sample, visit, page):
    visit(sample.repo, f"claim?id={sample.current}")
    chips = card(page, "Statement").locator(".chip")
    press(page, "Pin")
    expect(chips).to_have_text(["Current", "Pinned"])
    press(page, "Unpin")
    expect(chips).to_have_text(["Current"])
    press(page, "Retire")
    page.get_by_label("Reason").fill("We have no pool now")
    press(page, "Retire")
    expect(chips).to_have_text(["Retired", "Code unchanged"])
    expect(card(page, "History")).to_contain_text("We have no pool now")
    assert show(sample.project, sample.current)["retired"] == "forgotten"
    press(page, "Restore")
    expect(chips).to_have_text(["Current"])


def test_a_conflict_is_side_by_side_and_keeping_one_side_supersedes_the_other(sample, visit, page):
    visit(sample.repo, "conflicts")
    left, right = (side.bounding_box() for side in page.locator(".side-claim").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    expect(page.locator("mark")).to_have_text(["5", "9"])
    press(page, "Keep this one")
    expect(page.locator(".empty")).to_contain_text("No conflicts")
    expect(page.locator(".side .count")).to_have_text("1")
    assert show(sample.project, sample.five)["successor"] == sample.nine


def test_the_queue_is_worked_through_one_item_after_another(sample, visit, page):
    visit(sample.repo, "review")
    press(page, "Both hold")
    press(page.get_by_role("dialog"), "Both hold")
    expect(page.get_by_role("article", name="Item")).to_contain_text("Waits double each time.")
    press(page, "Accept")
    expect(page.locator(".empty")).to_contain_text("Nothing awaits review")
    assert {show(sample.project, id_)["status"] for id_ in (sample.five, sample.nine, sample.draft)} == {
        "active"
    }


def test_a_proposed_diff_is_accepted_or_rejected(sample, visit, page):
    api.init_workspace(sample.project, "wiki")
    api.share(sample.project, [sample.current])
    visit(sample.repo, "knowledge")
    press(page, "Compile pages")
    expect(page.locator(".notice")).to_contain_text("review")
    visit(sample.repo, "review?kind=page")
    first, second, *_ = review_queue(sample.project, "page")["items"]
    added = page.locator(".diff ins").last.text_content()[1:]
    press(page, "Accept")
    expect(page.locator(".proposal header")).to_contain_text(second["path"])
    assert added.strip() in (sample.repo.root / first["path"]).read_text(encoding="utf-8")
    press(page, "Reject")
    press(page, "Reject")
    expect(page.locator(".notice")).to_contain_text("Rejected")
    assert review_item(sample.project, second["id"])["state"] == "rejected"


def test_a_page_is_rendered_with_its_doubts_backlinks_and_lint(sample, visit, page, write_page):
    body = (
        f"# Guide\n\n- Wait 30 s.[^claim-{sample.stale[:8]}]\n\nSee [[notes]] and [the runbook](runbook.md)."
    )
    write_page(sample.project, "guide", body)
    write_page(sample.project, "notes", "| a | b |\n| - | - |\n| *one* | `two` |")
    visit(sample.repo, "knowledge?name=pages/guide.md")
    expect(page.locator(".markdown .doubted")).to_contain_text("Stale: Wait 30 s.")
    expect(page.locator(".markdown .broken")).to_contain_text("the runbook")
    expect(card(page, "Lint")).to_contain_text("The link to runbook.md leads nowhere.")
    page.locator(".markdown").get_by_role("link", name="notes").click()
    expect(page.locator(".markdown td em")).to_have_text("one")
    expect(card(page, "Backlinks").get_by_role("link")).to_have_text(["Guide"])
    page.get_by_label("Filter pages").fill("gui")
    expect(page.locator(".entry:visible")).to_have_text(["Guide"])
    page.get_by_role("link", name="Broken links").click()
    expect(card(page, "Broken links").locator(".chip")).to_have_text(["broken-link"])
    page.get_by_role("link", name="Lint findings").click()
    expect(card(page, "Lint findings")).to_contain_text("orphan-page")
    card(page, "Lint findings").get_by_role("link", name="pages/guide.md:9").click()
    page.locator(".citation").click()
    expect(card(page, "Statement")).to_contain_text("The pool timeout is 30 seconds.")


def test_a_workflow_shows_its_phases_gates_and_runs(sample, visit, page):
    workflow_new(sample.project, ["bugfix", "review"])
    workflow_run(sample.project, "bugfix", "Mend the pool", failed=["pytest"])
    visit(sample.repo, "workflows?id=review")
    expect(card(page, "Runs")).to_contain_text("No runs yet")
    page.get_by_role("link", name="Fix a bug").click()
    expect(page.locator(".phases h3").first).to_have_text("Reproduce")
    expect(page.locator(".phases")).to_contain_text("Gatespython -m pytest")
    expect(card(page, "Runs")).to_contain_text("Mend the pool")
    expect(page.locator(".gate.bad")).to_have_text("python -m pytest failed")


def test_the_graph_draws_each_claim_inside_the_conversation_where_it_was_born(sample, visit, page):
    compile_wiki(sample.project)
    visit(sample.repo, "graph")
    circle = page.locator(".cluster", has_text="agent:codex#bbbb2222").bounding_box()

    def is_inside(node):
        box = node.bounding_box()
        return all(0 < box[at] - circle[at] < circle["width"] for at in "xy")

    born = {node.text_content() for node in page.locator(".claim-node").all() if is_inside(node)}
    assert born == {"Claim: A delivery is given up after 9 attempts.", "Claim: Waits double each time."}
    expect(page.locator(".claim-node.good")).to_have_text(["Claim: Release connections before a retry."])
    expect(page.locator(".edge.conflicts")).to_have_count(1)
    assert page.locator(".node.page-node").count()
    whole = page.locator(".graph").get_attribute("viewBox")
    press(page, "Zoom in")
    expect(page.locator(".graph")).not_to_have_attribute("viewBox", whole)
    press(page, "Fit the map")
    page.locator(".claim-node.warn").click()
    page.locator(".selection a").click()
    expect(card(page, "Statement")).to_contain_text("The pool timeout is 30 seconds.")


def test_the_map_the_code_index_and_the_claims_are_never_presented_as_one_another(sample, visit, page):
    """Here they differ in size: 4 claims in use, 6 indexed files, and a map of 2 claims and 1 file."""
    sample.repo.commit("Add a module", {"app/extra.py": "import app.db\n"})
    visit(sample.repo)
    expect(page.get_by_role("link", name=re.compile(r"^Claims \d"))).to_have_text("Claims4in use")
    expect(page.locator("[data-badge=scan]")).to_contain_text("6 files in the code index")
    assert not re.search("graph|node|knowledge map", page.locator("main").inner_text(), re.I)

    visit(sample.repo, "claims")
    expect(page.locator(".pager")).to_have_text("4 claims")
    assert not re.search("graph|node|index|map", page.locator("main").inner_text(), re.I)

    visit(sample.repo, "graph?limit=2")
    expect(page.locator("h1")).to_have_text("Knowledge map")
    expect(page.locator(".heading p")).to_contain_text(
        re.compile("not the code index.*nor is it the list of claims")
    )
    expect(card(page, "Map")).to_contain_text("A sample: the latest 2 of 5 claims.")
    assert [title.partition(":")[0] for title in page.locator(".node > title").all_text_contents()] == [
        "Claim",
        "Claim",
        "File",
    ]
    # The index knows every file, and that one imports another. The map has only what claims are tied to.
    whole = knowledge_map(sample.project)
    assert {node["ref"] for node in whole["nodes"] if node["type"] == "file"} == {"app/db.py", "app/retry.py"}
    assert all("claim:" in edge["source"] + edge["target"] for edge in whole["edges"])
