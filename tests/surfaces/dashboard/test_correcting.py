"""Correcting memory in a browser: the page stays current, acts on what was seen, and leaves no dead end."""

import re
import time

import pytest
from playwright.sync_api import expect

from memorix import api
from memorix.knowledge.claims.curation import revise
from memorix.knowledge.claims.details import show
from memorix.knowledge.passages.forgetting import list_conversations
from tests.earlier.conftest import Talk
from tests.surfaces.dashboard.conftest import card, press

RELEASE = "app/db.py::Pool.release"


def set_hidden(page, hidden):
    """A hidden tab notices nothing. One that is shown again looks at once."""
    page.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def stop_noticing(page):
    """Once what is under way has been drawn, the page stays as it is."""
    set_hidden(page, True)
    page.evaluate("import('/static/live.js').then(live => live.showOwnChange())")


def stop_the_clock(page):
    page.clock.pause_at(time.time() + 3600)


def waiting(sample, kind=None):
    return api.review_queue(sample.project, kind)["items"]


def more_conflicts(sample, *values):
    return [api.remember(sample.project, f"The cache holds {value} entries.")["id"] for value in values]


@pytest.fixture
def patch(sample):
    """A versioned workspace's proposed page."""
    api.init_workspace(sample.project, "wiki")
    api.share(sample.project, [sample.current])
    api.compile_wiki(sample.project)
    return next(item for item in waiting(sample, "page") if "/pages/" in item["path"])


def test_a_claim_is_added_from_anywhere_with_completed_anchors_and_taken_back(sample, visit, page):
    visit(sample.repo, "claims")
    page.keyboard.press("n")
    page.get_by_label("Text").fill("Waiting never blocks the caller.")
    page.get_by_role("dialog").get_by_label("Kind").select_option("gotcha")
    page.get_by_label("When it matters").fill("a request hangs")
    page.get_by_label("Anchors").fill("unkn")
    page.get_by_role("option", name="app/unknown.py").click()
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["waitapp/unknown.py"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    press(page, "Add")
    expect(page.locator(".claim-text").first).to_have_text("Waiting never blocks the caller.")
    added = show(sample.project, api.search(sample.project, "blocks")["claims"][0]["id"])
    assert (added["kind"], added["when"]) == ("gotcha", "a request hangs")
    assert added["anchors"][0]["anchor"] == "app/unknown.py::wait"
    press(page, "Undo")
    expect(page.locator(".claim-text")).to_have_count(4)

    page.get_by_label("File or folder").fill("tests/test_db.py")
    press(page, "Add a claim about test_db.py")
    expect(page.get_by_label("Anchors")).to_have_value("tests/test_db.py")


def test_an_open_page_follows_the_code_and_agents_and_keeps_typed_text(sample, visit, page):
    visit(sample.repo)
    expect(page.locator("[data-badge=snapshot]")).to_contain_text("clean")
    sample.repo.replace("app/db.py", "self.idle.put(connection)", "connection.close()")
    expect(page.locator("[data-badge=snapshot]")).to_contain_text("1 file changed")
    expect(page.locator("[data-badge=stale] strong")).to_have_text("2")
    press(page, "Add a claim")
    page.keyboard.type("Half a thought")
    api.remember(sample.project, "Ants march.", review="draft", by="agent:codex")
    expect(page.locator(".side .count")).to_have_text("3")
    expect(page.get_by_label("Text")).to_have_value("Half a thought")
    expect(page.get_by_label("Text")).to_be_focused()


def test_an_idle_page_asks_only_for_a_version_and_a_hidden_one_for_nothing(sample, visit, page):
    page.clock.install()
    visit(sample.repo)
    stop_the_clock(page)
    asked = []

    def look():
        with page.expect_response(lambda response: "/api/pulse" in response.url) as pulse:
            set_hidden(page, False)
        return [pulse.value.json()[part] for part in ("version", "verdicts", "waiting")]

    assert any(look() == look() for _ in range(5)), "looking changes nothing"
    page.on("request", lambda request: asked.append(request.url.partition("/api/")[2].partition("?")[0]))
    look()
    look()
    set_hidden(page, True)
    page.clock.run_for(60_000)
    page.evaluate("fetch('/api/end').then(answer => answer.text())")
    assert asked == ["pulse", "pulse", "end"]


def test_the_readers_place_outlasts_a_new_claim_going_back_and_a_reload(sample, visit, page):
    for number in range(18):
        api.remember(sample.project, f"Tenant{number} uses shard{number}.", kind="convention")
    page.set_viewport_size({"width": 1280, "height": 500})
    visit(sample.repo, "claims?kind=convention")
    row = page.get_by_role("link", name="Tenant6 uses")
    row.evaluate("row => row.scrollIntoView({block: 'center'})")
    top = round(row.bounding_box()["y"])
    api.remember(sample.project, "Ants march.", kind="convention")
    set_hidden(page, False)
    expect(page.locator(".claim-text")).to_have_count(19)
    for go_back in (page.go_back, page.get_by_role("link", name="All claims").click, None):
        assert abs(row.bounding_box()["y"] - top) < 2
        if go_back:
            row.click()
            card(page, "Statement").wait_for()
        (go_back or page.reload)()
        page.wait_for_function("() => scrollY > 0")
        expect(page.get_by_label("Kind")).to_have_value("convention")
    assert abs(row.bounding_box()["y"] - top) < 2


@pytest.mark.parametrize(
    ("view", "button"), [("conflicts", "Keep this one"), ("review?kind=draft", "Accept")]
)
def test_a_double_click_does_not_rule_on_what_has_moved_under_the_pointer(sample, visit, page, view, button):
    more_conflicts(sample, 100, 500)
    api.remember(sample.project, "Ants march.", ["app/retry.py::backoff"], review="draft")
    page.clock.install()
    visit(sample.repo, view)
    stop_the_clock(page)
    buttons, rulings = page.get_by_role("button", name=button, exact=True), []
    page.on("request", lambda request: request.method == "POST" and rulings.append(request.url))
    buttons.first.click()
    expect(page.locator(".side .count")).to_have_text("3")
    expect(page.locator(".conflict, .entry")).to_have_count(1)
    page.clock.run_for(310)
    buttons.first.click(force=True)
    page.clock.run_for(1000)
    expect(buttons.first).to_be_enabled()
    assert len(rulings) == 1 and len(waiting(sample)) == 3


def test_confirming_is_refused_for_code_that_was_not_on_the_page_and_then_shows_it(sample, visit, page):
    visit(sample.repo, f"claim?id={sample.current}")
    stop_noticing(page)
    sample.repo.replace("app/db.py", "self.idle.put(connection)", "connection.close()")
    press(page, "Confirm")
    expect(page.locator(".notice")).to_contain_text("has changed since you looked at it")
    expect(page.locator(".diff ins")).to_contain_text("connection.close()")
    assert show(sample.project, sample.current)["confirmations"] == 0
    press(page, "Confirm")
    expect(card(page, "Verdict")).to_contain_text("Holds")
    press(page, "Undo")
    expect(card(page, "Verdict")).to_contain_text("Check it")
    sample.repo.replace("app/db.py", "connection.close()", "connection.reset()")
    set_hidden(page, False)
    expect(card(page, "Statement")).to_contain_text("Its code changed while the page was open")


def test_retiring_a_claim_that_was_revised_elsewhere_shows_its_successor_first(sample, visit, page):
    visit(sample.repo, f"claim?id={sample.current}")
    press(page, "Retire")
    later = revise(sample.project, sample.current, "Close connections before a retry.")["id"]
    dialog = page.get_by_role("dialog")
    press(dialog, "Retire")
    expect(dialog.locator(".side-claim")).to_contain_text("Close connections before a retry.")
    assert show(sample.project, later)["retired"] is None
    press(dialog, "Retire")
    expect(card(page, "Statement")).to_contain_text("RetiredCode unchangedClose connections")
    expect(page.locator(".notice")).to_contain_text("is retired")
    assert "forgot" not in page.locator("body").inner_text().lower()


def test_a_new_kind_or_one_anchor_less_vouches_for_nothing(sample, visit, page):
    revise(sample.project, sample.stale, anchors=["app/db.py::Pool.acquire", RELEASE], when="it hangs")
    visit(sample.repo, f"claim?id={sample.stale}")
    press(page, "Edit")
    page.get_by_label("Kind").select_option("decision")
    page.get_by_label("When it matters").fill("")
    page.get_by_label("Anchors").fill("app/db.py::Pool.acquire")
    press(page, "Save")
    expect(card(page, "Details")).to_contain_text("decision")
    after = show(sample.project, sample.stale)
    assert (after["verdict"], after["confirmations"], after["when"]) == ("contradicted", 0, None)
    assert [one["anchor"] for one in after["anchors"]] == ["app/db.py::Pool.acquire"]


def test_an_edit_is_undone_and_its_history_stays_in_order_with_readable_dates(sample, visit, page):
    revise(sample.project, sample.current, valid_to="2099-03-01")
    visit(sample.repo, f"claim?id={sample.current}")
    press(page, "Edit")
    page.get_by_label("Text").fill("Close sockets before a retry.")
    press(page, "Save")
    expect(card(page, "Statement")).to_contain_text("Close sockets")
    press(page, "Undo")
    expect(card(page, "Statement")).to_contain_text("CurrentRelease connections")
    expect(page.locator(".history strong")).to_have_text(["Learned", "Changed", "Reworded", "Undone"])
    expect(card(page, "Details")).to_contain_text("Valid toMar 1, 2099")


def test_the_jobs_leave_a_private_workspaces_patch_until_it_is_accepted(sample, visit, page):
    api.init_workspace(sample.project)
    api.compile_wiki(sample.project)
    api.remember(sample.project, "Ants march in the pool.", [RELEASE])
    api.reflect(sample.project)
    item = next(one for one in waiting(sample, "page") if one["path"].endswith("/db.md"))
    api.run_jobs(sample.project, "wiki-compile")
    visit(sample.repo, f"review?id={item['id']}")
    expect(page.locator(".diff").first).to_contain_text("+- Ants march")
    assert not (sample.repo.root / item["path"]).exists()
    press(page, "Accept")
    expect(page.locator(".notice")).to_contain_text("Wrote")
    assert "Ants" in (sample.repo.root / item["path"]).read_text(encoding="utf-8")


def test_three_rivals_and_a_conflict_that_was_settled_elsewhere_lead_on(sample, visit, page):
    api.remember(sample.project, "A delivery is given up after 7 attempts.", ["app/retry.py::backoff"])
    visit(sample.repo, "review?kind=conflict")
    expect(page.locator(".entry")).to_have_count(3)
    page.get_by_role("button", name="Keep this one").first.click()
    expect(page.locator(".entry")).to_have_count(1)
    expect(page.locator(".side-claim")).to_have_count(2)
    api.reject(sample.project, waiting(sample, "conflict")[0]["id"])
    more_conflicts(sample, 100, 500)
    set_hidden(page, False)
    expect(page.get_by_role("article", name="Item")).to_contain_text("This has been settled.")
    page.get_by_role("link", name="Open the next").click()
    expect(page.locator("mark")).to_have_text(["100", "500"])
    stop_noticing(page)
    api.reject(sample.project, waiting(sample, "conflict")[0]["id"])
    press(page, "Keep this one")
    expect(page.locator(".notice")).to_contain_text("It was settled")
    expect(page.locator(".empty")).to_contain_text("Nothing of this kind awaits review")


def test_a_compile_says_what_it_left_out_and_offers_to_share_it(sample, visit, page):
    api.init_workspace(sample.project, "wiki")
    visit(sample.repo, "knowledge")
    press(page, "Compile pages")
    expect(page.locator(".callout.warn")).to_contain_text("5 private claims left out")
    press(page, "Share claims…")
    page.get_by_label("Release connections").check()
    press(page, "Share")
    expect(page.get_by_role("link", name="Review them")).to_be_visible()
    assert [one["id"] for one in api.check(sample.project)["claims"] if one["shared"]] == [sample.current]
    press(page, "Undo")
    expect(page.locator(".notice")).to_contain_text("Undone")
    assert not list((sample.repo.root / "wiki/events").rglob("*.json"))


def test_a_rejected_patch_is_named_by_lint_and_compile_and_can_be_proposed_again(sample, patch, visit, page):
    api.accept(sample.project, patch["id"])
    sample.repo.replace("app/db.py", "self.idle.put(connection)", "connection.close()")
    api.reject(sample.project, api.compile_wiki(sample.project)["proposed"][patch["path"]])
    visit(sample.repo, f"knowledge?name={patch['path'].removeprefix('wiki/')}")
    expect(card(page, "Lint")).to_contain_text("The change to this page was rejected.")
    press(page, "Compile pages")
    expect(page.locator(".callout", has_text="This change was rejected in review")).to_be_visible()
    press(page, "Propose it again")
    expect(page.locator(".diff").first).to_contain_text("Stale")


def test_a_patch_for_a_file_that_has_changed_is_shown_as_it_would_apply_or_proposed_afresh(
    sample, patch, visit, page
):
    api.accept(sample.project, patch["id"])
    api.share(sample.project, [api.remember(sample.project, "Ants march in the pool.", [RELEASE])["id"]])
    id_ = api.compile_wiki(sample.project)["proposed"][patch["path"]]
    file = sample.repo.root / patch["path"]
    file.write_text(file.read_text(encoding="utf-8") + "\nA line of mine.\n", encoding="utf-8")
    visit(sample.repo, f"review?id={id_}")
    expect(page.get_by_role("button", name="Accept anyway")).to_be_visible()
    sample.repo.replace(patch["path"], "updatedAt: ", "updatedAt:  ")
    set_hidden(page, False)
    expect(page.locator(".proposal")).to_contain_text("no longer fits")
    expect(page.locator(".diff").or_(page.get_by_role("button", name="Accept"))).to_have_count(0)
    press(page, "Propose it afresh")
    press(page, "Accept")
    expect(page.locator(".notice")).to_contain_text("Wrote")
    assert all(words in file.read_text(encoding="utf-8") for words in ("Ants march", "A line of mine."))


def test_typed_text_outlasts_escape_a_reload_and_restarts_of_the_server(sample, serve, visit, page):
    server = visit(sample.repo, f"claim?id={sample.current}")
    press(page, "Edit")
    text, dialog = page.get_by_label("Text"), page.get_by_role("dialog")
    text.fill("Close sockets before a retry.")
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(dialog).to_contain_text("Discard what you typed?")
    press(page, "Keep editing")
    page.reload()
    expect(text).to_have_value("Close sockets before a retry.")

    server.stop()
    press(page, "Save")
    expect(dialog.get_by_role("alert")).to_contain_text(f"memorix dashboard --port {server.port}")
    server = serve(sample.repo, server.port)
    press(page, "Save")
    dialog.get_by_label("Paste the new URL").fill(server.url)
    press(dialog, "Go on")
    expect(dialog.get_by_role("alert")).to_have_count(0)

    server.stop()
    tab = page.context.new_page()
    tab.goto(serve(sample.repo, server.port).url)
    expect(tab.locator("#project")).to_have_text("project")
    press(page, "Save")
    expect(card(page, "Statement")).to_contain_text("Close sockets before a retry.")
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Edit")
    text.fill("Something else")
    page.keyboard.press("Escape")
    press(page, "Discard")
    expect(dialog).to_have_count(0)


def test_a_passage_is_found_read_made_a_claim_forgotten_and_erased(sample, visit, page, own_home, data_dir):
    Talk(own_home, sample.repo.root, "claude", 3).agree()("Tell <b>Quetzalcoatl</b> so.", "I will.")
    api.ingest(sample.project, transcripts=True)
    visit(sample.repo, "workset")
    page.get_by_label("Task").fill("Pool.acquire hangs when the pool is exhausted")
    page.keyboard.press("Enter")
    card(page, "Why each is there").get_by_role("link", name="Never grow the pool").click()
    page.get_by_role("link", name="All conversations").click()
    expect(page.locator(".rows")).to_contain_text("Claude5 turns")
    page.get_by_label("Search conversations").fill("databas")
    page.get_by_role("link", name="Never grow the pool").click()
    expect(page.locator(".turn").last).to_contain_text("<b>Quetzalcoatl</b>")
    turn = page.locator(".turn[aria-current]")
    press(turn, "Make a claim")
    expect(page.get_by_label("Text")).to_have_value(re.compile("Never grow the pool"))
    page.get_by_label("Text").fill("The pool stays at the size that Quetzalcoatl chose.")
    press(page, "Add")
    turn.get_by_role("link", name="The pool stays").click()
    expect(card(page, "Evidence")).to_contain_text("allows only 20 connections")
    page.get_by_role("link", name="Open it where it was said").click()
    press(page, "Forget")
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    press(page, "Undo")
    expect(page.get_by_role("button", name="Forget")).to_be_visible()
    assert not list_conversations(sample.project)["conversations"][0]["forgotten"]
    press(page, "Erase")
    page.get_by_label("The pool stays").check()
    press(page, "Erase for good")
    expect(page.locator(".empty")).to_contain_text("No passage matches")
    files = [file for file in data_dir.rglob("*") if file.is_file()]
    assert not [file.name for file in files if re.search(b"(?i)quetzalcoatl|only 20", file.read_bytes())]


def test_learned_commands_are_listed_and_forgotten(sample, visit, page, own_home):
    ran = {"tool_input": {"command": "pytest -q"}, "tool_response": {"stdout": "1 passed in 0.1s"}}
    Talk(own_home, sample.repo.root, "claude", 0).hook("PostToolUse", tool_name="Bash", **ran)
    visit(sample.repo, "commands")
    expect(page.get_by_role("list", name="Commands")).to_contain_text("pytest -qPassed1 run")
    press(page, "Forget")
    press(page.get_by_role("dialog"), "Forget")
    expect(page.locator(".empty")).to_contain_text("No command has been learned")


def test_a_verdict_is_shown_with_the_constant_that_it_rests_on(sample, visit, page):
    job = "from app.limits import MOST_TRIES\n\n\ndef run(job):\n    return job.repeat(MOST_TRIES)\n"
    sample.repo.commit("Add jobs", {"app/limits.py": "MOST_TRIES = 5\n", "app/jobs.py": job})
    api.remember(sample.project, "A job gets 5 tries.", ["app/jobs.py::run"])
    sample.repo.replace("app/limits.py", "5", "9")
    visit(sample.repo, "claims?verdict=contradicted")
    page.get_by_role("link", name="A job gets").click()
    expect(card(page, "Verdict")).to_contain_text(re.compile("Contradicted.*MOST_TRIES"))
    expect(card(page, "What else it rests on").locator(".diff ins")).to_contain_text("MOST_TRIES = 9")


def test_a_file_is_found_by_its_name_and_after_a_rename_and_a_word_halfway(sample, visit, page):
    sample.repo.git("mv", "app/db.py", "app/sessions.py")
    visit(sample.repo, "claims")
    for label, typed, count in (
        ("Search claims", "sessions.py", 2),
        ("Search claims", "connecti", 1),
        ("Search claims", "", 4),
        ("File or folder", "sessions.py", 2),
    ):
        page.get_by_label(label).fill(typed)
        expect(page.locator(".claim-text")).to_have_count(count)
    visit(sample.repo, "graph?query=sessions.py")
    expect(page.locator(".claim-node")).to_have_count(2)


def test_the_map_has_a_file_one_key_away_and_keeps_its_selection_and_zoom(sample, visit, page):
    page.set_viewport_size({"width": 380, "height": 700})
    visit(sample.repo, "graph")
    picture = page.locator(".graph")
    picture.press("ArrowRight")
    expect(page.locator(".selection")).to_contain_text("File")
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator(".selection a")).to_be_in_viewport()
    picture.press("+")
    zoom, chosen = picture.get_attribute("viewBox"), page.locator(".selection a").inner_text()
    key = "key: 'ArrowLeft', altKey: true, cancelable: true"
    assert picture.evaluate(f"map => map.dispatchEvent(new KeyboardEvent('keydown', {{{key}}}))")
    picture.press("Enter")
    page.locator(".claim-text").first.wait_for()
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(picture).to_have_attribute("viewBox", zoom)
        expect(page.locator(".selection a")).to_have_text(chosen)


def test_what_is_ruled_on_can_be_read_in_a_narrow_window(sample, patch, visit, page):
    text = "Drafts can be long. " + "Each of these words matters to the ruling. " * 20 + "The end."
    draft = api.remember(sample.project, text, review="draft")["id"]
    page.set_viewport_size({"width": 380, "height": 800})
    visit(sample.repo, f"review?id={draft}")
    shown = page.locator(".proposal .claim-text")
    expect(shown).to_have_text(text)
    assert shown.evaluate("text => text.scrollHeight <= text.clientHeight + 1")
    visit(sample.repo, f"review?kind=page&id={patch['id']}")
    expect(page.locator(".diff ins", has_text="Release connections").first).to_be_in_viewport()
    visit(sample.repo)
    expect(page.locator(".troubled")).to_have_text("app/db.py1 contradicted")
    assert page.locator(".tile .whole").evaluate("name => name.scrollWidth <= name.clientWidth")


def test_a_workflow_and_a_page_are_shown_as_they_were_written(sample, visit, page, write_page):
    gate, block = 'test -z "`git status -s`"', "```sh\nmake   html\n```"
    head = "requiredContext: [docs/conf.py]\nallowedTools: [Bash]\nexpectedOutputs: [A site]"
    write_page(sample.project, "guide", block)
    folder = sample.project.writable_workspace().root / "workflows"
    folder.mkdir(exist_ok=True)
    (folder / "docs.md").write_text(
        f"---\nid: docs\ntitle: Docs\n{head}\nverificationGates: ['{gate}']\n---\n"
        f"Start from a *clean* tree.\n\n## Build\n\nRead the **warnings**.\n\n{block}\n"
    )
    api.workflow_run(sample.project, "docs", "First", passed=[gate], outcome="failed", failure_reason="No")
    visit(sample.repo, "workflows")
    workflow = page.get_by_role("article", name="Docs")
    expect(workflow.locator("em, strong")).to_have_text(["clean", "warnings"])
    expect(workflow).to_contain_text(re.compile("docs/conf.py.*Bash.*A site"))
    expect(workflow.locator(".final code")).to_have_text(gate)
    expect(card(page, "Runs").locator(".chip.bad")).to_have_text("Failed")
    expect(card(page, "Runs").locator(".chip.good")).to_have_count(0)
    api.workflow_run(sample.project, "docs", "Second", failed=[gate])
    set_hidden(page, False)
    expect(page.locator(".entry")).to_contain_text("Failing gate")
    visit(sample.repo, "knowledge?name=pages/guide.md")
    assert page.locator(".markdown pre").inner_text().strip() == "make   html"
