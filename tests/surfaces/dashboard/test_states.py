"""What holds for every view, in a browser: its states, the keyboard, a narrow window, and hostile text."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from memorix import api
from memorix.knowledge.claims.curation import dispute
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.workflows.reporting import workflow_run
from memorix.workset.workflow_operations import workflow_new

EMPTY = {
    "overview": "No claims yet",
    "workset": "No Workset has been served",
    "claims": "No claims yet",
    "conflicts": "No conflicts",
    "conversations": "No conversation is kept",
    "commands": "No command has been learned",
    "knowledge": "no pages yet",
    "review": "Nothing awaits review",
    "workflows": "No workflows yet",
    "graph": "nothing to map",
}
HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.mark.parametrize("git", [True, False])
def test_every_view_of_an_empty_project_says_so_and_writes_nothing_to_it(make_repo, visit, page, git):
    repo = make_repo(git=git)
    for view, words in EMPTY.items():
        visit(repo, view)
        expect(page.locator("main")).to_contain_text(words)
        expect(page.get_by_role("alert")).to_have_count(0)
    assert {path.name for path in repo.root.iterdir()} <= {".git"}


def test_every_view_shows_that_it_is_loading_then_an_error_and_tries_again(sample, serve, page):
    url, held = serve(sample.repo).url, []
    for view in [*EMPTY, f"claim?id={sample.stale}"]:
        page.goto("about:blank")
        page.route("**/api/**", lambda route: held.append(route))
        page.goto(f"{url}#/{view}")
        expect(page.locator("[aria-busy=true] .loading").first).to_be_visible()
        page.unroute("**/api/**")
        page.goto("about:blank")
        page.route("**/api/**", lambda route: route.fulfill(status=500, json={"error": "The disk is full."}))
        page.goto(f"{url}#/{view}")
        expect(page.get_by_role("alert").first).to_contain_text("The disk is full.")
        expect(page.locator(".loading")).to_have_count(0)
        page.unroute("**/api/**")
        # At once, before the next pulse can mend it.
        page.get_by_role("button", name="Try again").evaluate_all("all => all.forEach(one => one.click())")
        expect(page.get_by_role("alert")).to_have_count(0)


def test_real_failures_are_named(sample, visit, page):
    for view, words in {
        "claim?id=zzzz": "No claim has the id",
        "claims?offset=many": "The offset is not valid",
        "overview?path=nowhere": "no folder 'nowhere'",
        "nonsense": "no such view",
    }.items():
        visit(sample.repo, view)
        expect(page.locator("main")).to_contain_text(words)
    server = visit(sample.repo, f"claim?id={sample.current}")
    server.stop()
    page.get_by_role("button", name="Pin").click()
    expect(page.locator(".notice.bad")).to_contain_text("does not answer")


def test_a_claim_is_found_and_corrected_by_keyboard_alone(sample, visit, page):
    def tab_to(target):
        expect(target).to_be_enabled()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                assert target.evaluate("element => getComputedStyle(element).outlineStyle") == "solid"
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab does not reach {target}")

    visit(sample.repo)
    tab_to(page.get_by_role("button", name="Skip to content"))
    expect(page.locator("main")).to_be_focused()
    page.keyboard.type("/timeout")
    expect(page.locator(".claim-text")).to_have_count(1)
    tab_to(page.locator(".claim-text"))
    tab_to(page.get_by_role("button", name="Pin"))
    expect(page.get_by_role("button", name="Unpin")).to_be_focused()
    tab_to(page.get_by_role("button", name="Retire"))
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Retire")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.type("and/or\n")
    expect(page.get_by_role("button", name="Restore")).to_be_focused()
    tab_to(page.get_by_role("link", name="Graph"))
    tab_to(page.locator(".graph"))
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".selection")).to_contain_text("Waits double each time.")
    page.keyboard.press("Enter")
    expect(page.locator(".claim .stated")).to_have_text("Waits double each time.")


def test_the_theme_follows_the_system_until_one_is_chosen(make_repo, visit, page):
    light, dark = "rgb(246, 246, 249)", "rgb(16, 17, 23)"
    visit(make_repo())
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


@pytest.fixture
def filled(sample, write_page):
    """fill(text) puts it wherever stored text is shown, and returns the views that then show it."""

    def fill(text):
        project = sample.project
        id_ = api.remember(project, f"Pool {text}", ["app/db.py"], tags=[text[:50]], by=f"agent:x#{text}")[
            "id"
        ]
        dispute(project, id_, text, against=sample.current)
        write_page(project, "guide", f"# {text}\n\n{text}\n\n    {text}\n\n| {text} |\n| - |\n| {text} |")
        workflow_new(project, ["bugfix"])
        workflow_run(project, "bugfix", text, failed=[text])
        api.context(project, f"Fix the Pool {text}")
        pages = ("knowledge?name=pages/guide.md", f"claim?id={id_}")
        return ["workset", "claims", "conflicts", "review?kind=conflict", "workflows", "graph", *pages]

    return fill


def test_nothing_overflows_a_narrow_window(sample, filled, visit, page):
    page.set_viewport_size({"width": 380, "height": 700})
    for view in ["overview", *filled("very_long_name" * 9)]:
        visit(sample.repo, view)
        if view == "workset":
            page.get_by_label("Task", exact=True).fill("Fix the Pool")
            page.keyboard.press("Enter")
            page.locator(".prompt").wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") == 380, view
    page.evaluate("scrollTo(0, 0)")
    for link in page.get_by_role("navigation", name="Views").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=1)


def test_stored_text_is_shown_as_text(sample, filled, visit, page):
    for view in filled(HOSTILE):
        visit(sample.repo, view)
        assert HOSTILE[:28] in page.locator("main").text_content(), view
        expect(page.locator("main img, main script")).to_have_count(0)


def test_markdown_loads_no_image_and_links_only_to_pages_and_the_web(sample, visit, page, write_page):
    lines = [
        "![a chart](https://example.invalid/chart.png) <!-- hidden -->",
        "[one](javascript:alert(1)) [two](JaVa&#83;cript:alert(1)) [three](data:text/html,x) <vbscript:x>",
        "[four](//example.invalid) [five](/api/index) [six](file:///x) [seven](ms-word:x)",
        '<a href="javascript:alert(1)">eight</a> [web](https://example.invalid/docs)',
    ]
    write_page(sample.project, "guide", "\n\n".join(lines))
    visit(sample.repo, "knowledge?name=pages/guide.md")
    body = page.locator(".markdown")
    expect(body).to_contain_text("Image not loaded: a chart")
    expect(body).to_contain_text('<a href="javascript:alert(1)">eight</a>')
    expect(body).not_to_contain_text("hidden")
    expect(body.locator("a, img")).to_have_text(["web"])
    expect(body.locator("a")).to_have_attribute("rel", "noopener noreferrer")


def test_two_projects_do_not_see_each_other(sample, make_repo, open_project, visit, page, serve, write_page):
    other = make_repo({"shop/cart.py": "def total():\n    return 1\n"}, name="shop")
    shop = open_project(other)
    own = api.remember(shop, "Basket totals include tax.", ["shop/cart.py"], review="draft")["id"]
    write_page(shop, "basket", "About the basket.")
    api.context(shop, "Fix the basket total in shop/cart.py")
    api.context(sample.project, "Fix the pool timeout")
    for repo, foreign in ((sample.repo, ("basket", "shop")), (other, ("pool", "attempts", "app/"))):
        for view in EMPTY:
            visit(repo, view)
            shown = page.locator("body").text_content().lower()
            assert not any(word in shown for word in foreign), view
    visit(other, f"claim?id={sample.stale}")
    expect(page.get_by_role("alert")).to_contain_text("No claim has the id")

    # A tab outlives its server, and another project's takes the port.
    server = visit(other, f"claim?id={own}")
    server.stop()
    taken = serve(sample.repo, server.port)
    page.get_by_role("link", name="All claims").click()
    alert = page.locator("main").get_by_role("alert")
    expect(alert).to_contain_text("has since stopped")
    alert.get_by_label("Paste the new URL").fill(taken.url)
    alert.get_by_role("button", name="Go on").click()
    expect(alert).to_contain_text("the dashboard of another project")


def test_another_site_cannot_write_even_with_the_token(sample, visit, page):
    server = visit(sample.repo)
    url, token = f"http://127.0.0.1:{server.port}/", server.token

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<p>Another site</p>")

    attempts = """async ([url, body, token]) => {
        await Promise.allSettled([
            fetch(url, {method: "POST", body, mode: "no-cors"}),
            fetch(url, {method: "POST", body, headers: {"X-Memorix-Token": token}}),
        ]);
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        tab = page.context.new_page()
        tab.goto(f"http://127.0.0.1:{site.server_port}/")
        arguments = [f"{url}api/retire", f'{{"id": "{sample.current}"}}', token]
        tab.evaluate(attempts, arguments)
        tab.close()
        site.shutdown()
    assert show(sample.project, sample.current)["retired"] is None
    page.evaluate(attempts, arguments)  # the same from its own page
    assert show(sample.project, sample.current)["retired"] == "forgotten"
