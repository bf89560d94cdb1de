"""How the token gets from the command into a browser, and where it doesn't get."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

CLAIM = "Release connections before a retry."
LOCKED = "This dashboard needs its token"


def test_a_visitor_without_the_token_is_told_where_to_get_it(sample, serve, page):
    port = serve(sample.repo).port
    for query in ("", "?token=wrong", "?token=%E4%B8%AD%0A"):
        page.goto(f"http://127.0.0.1:{port}/{query}#/claims")
        expect(page.get_by_role("heading", level=1)).to_have_text(LOCKED)
        expect(page.get_by_role("alert")).to_contain_text("memorix dashboard")
        expect(page.get_by_role("link")).to_have_count(0)


def test_reloads_and_new_tabs_work_once_the_token_has_left_the_address(sample, visit, page):
    plain = f"http://127.0.0.1:{visit(sample.repo, 'claims').port}/"
    expect(page).to_have_url(f"{plain}#/claims")
    page.reload()
    expect(page.get_by_text(CLAIM)).to_be_visible()
    tab = page.context.new_page()
    tab.goto(f"{plain}?token=of-an-earlier-run")
    expect(tab.get_by_role("heading", level=1)).to_have_text(LOCKED)
    tab.goto(f"{plain}#/claims")
    expect(tab.get_by_text(CLAIM)).to_be_visible()


def test_another_port_is_sent_nothing_and_two_dashboards_work_side_by_side(sample, serve, visit, page):
    first, second = visit(sample.repo), serve(sample.repo)
    tab, sent = page.context.new_page(), []
    tab.on("request", lambda request: sent.append(request))
    tab.goto(f"http://127.0.0.1:{second.port}/")
    expect(tab.get_by_role("heading", level=1)).to_have_text(LOCKED)
    assert first.token not in str([request.all_headers() for request in sent if request.response()])
    assert not page.context.cookies()
    tab.goto(f"{second.url}#/claims")
    expect(tab.get_by_text(CLAIM)).to_be_visible()
    page.goto(f"http://127.0.0.1:{first.port}/#/claims")
    page.reload()
    expect(page.get_by_text(CLAIM)).to_be_visible()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a browser is a shell script")
def test_the_browser_is_opened_through_a_private_file_and_not_with_the_token(sample, page, tmp_path):
    os.mkfifo(pipe := tmp_path / "arguments")
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > "{pipe}"\n')
    browser.chmod(0o755)
    with subprocess.Popen(
        [sys.executable, "-m", "memorix", "dashboard", "--port", "0"],
        cwd=sample.repo.root,
        env={**os.environ, "BROWSER": str(browser)},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            token = server.stdout.readline().strip().partition("?token=")[2]
            opened = pipe.read_text().strip()
            file = Path(urlsplit(opened).path)
            assert token and token not in opened
            assert [stat.S_IMODE(one.stat().st_mode) for one in (file, file.parent)] == [0o600, 0o700]
            page.context.unroute_all()
            page.goto(opened, wait_until="commit")
            page.get_by_role("link", name="Claims", exact=True).click()
            expect(page.get_by_text(CLAIM)).to_be_visible()
            server.send_signal(signal.SIGINT)
            server.communicate(timeout=60)
        finally:
            server.kill()
    assert not file.parent.exists()
