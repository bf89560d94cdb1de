import pytest

from memorix import api
from memorix.codegraph.search import covering, files, lanes, symbols
from memorix.codegraph.search.model import load_models
from memorix.codegraph.search.query import Query

TRACEBACK = """It crashes
Traceback (most recent call last):
  File "/srv/venv/lib/site-packages/httpx/pool.py", line 7, in send
  File "/srv/app/shop/prices.py", line 7, in round_to_cents
TypeError: type NoneType doesn't define __round__ method
"""


@pytest.mark.parametrize(
    ("task", "path", "symbol", "reason"),
    [
        (
            "The invoice footer lacks the VAT number",
            "shop/invoices.py",
            "InvoiceRenderer.render_footer",
            "matches",
        ),
        ("`round_to_cents` loses a penny", "shop/prices.py", "round_to_cents", "named in the task"),
        ("Something is off in shop/retry.py", "shop/retry.py", None, "named in the task"),
        (TRACEBACK, "shop/prices.py", "round_to_cents", "named in the task"),
        (
            "I get 'A coupon cannot take off more than the whole amount'",
            "shop/prices.py",
            "discount",
            "holds",
        ),
        ("库存会超卖", "shop/stock.py", "reserve", "matches"),
        ("確認メールが送信されない", "shop/mail.py", "send", "matches"),
        ("test_black_friday is flaky", "tests/test_checkout.py", "test_black_friday", "named in the task"),
        ("Document deploying behind a proxy", "docs/deploying.md", None, "matches"),
        ("ci: add Windows to the os matrix", ".github/workflows/ci.yml", None, "matches"),
    ],
)
def test_the_first_start_is_what_the_task_is_about(shop, starts, task, path, symbol, reason):
    first, *_ = starts(shop, task).values()
    assert first["path"] == path
    assert first["reason"].startswith(reason)
    assert symbol is None or first["symbols"][0]["name"] == symbol


def test_a_frame_in_a_library_is_not_taken_for_our_file_of_that_name(shop, starts):
    assert starts(shop, TRACEBACK).get("shop/pool.py", {}).get("reason") != "in the traceback"


@pytest.mark.parametrize("written", ["no-empty-cart", "Checks/NoEmptyCart", "no_empty_cart", "no empty cart"])
def test_a_files_name_is_found_however_it_is_spelled(shop, starts, written):
    rule = "def check(cart):\n    return cart.is_empty and report({})\n"
    names = ("no_empty_cart", "empty_cart_note", "cart_not_empty")
    shop.commit(files={f"shop/checks/{name}.py": rule.format(at) for at, name in enumerate(names)})
    assert next(iter(starts(shop, f"False positive in {written}"))) == "shop/checks/no_empty_cart.py"


@pytest.mark.parametrize(
    ("task", "path"),
    [
        ("update the docs on discounts", "docs/coupons.md"),
        ("the test for discount is flaky", "tests/test_checkout.py"),
        ("discount ignores the percent", "shop/prices.py"),
    ],
)
def test_a_request_to_work_on_docs_or_tests_ranks_them_above_their_code(shop, open_project, task, path):
    shop.commit(files={"docs/coupons.md": "# Coupons\n\nA discount is in percent.\n"})
    project = open_project(shop)
    assert project.code_search.rank(project.checkout(), task).files[0].path == path


def test_a_report_that_is_mostly_an_example_in_the_projects_words_is_ranked(shop, open_project):
    project = open_project(shop)
    example = "```\nsmtp.deliver(item.count, db.currency)\n```"
    assert project.code_search.rank(project.checkout(), f"Strange outcome\n{example}").files
    assert not project.code_search.rank(project.checkout(), "Strange outcome\n```\nflour, eggs\n```").files


def test_a_file_keeps_its_history_when_it_moves(shop, open_project):
    shop.commit("Stop the thundering herd", files={"shop/retry.py": "def backoff(n):\n    sleep(3**n)\n"})
    shop.git("mv", "shop/retry.py", "retry.py")
    shop.commit("Flatten")
    project = open_project(shop)
    found = lanes.gather(project.code_search.prepare(project.checkout()), Query("thundering herd"))
    assert found.space.corpus.paths[found.files["history.sum_title"].argmax()] == "retry.py"


def test_a_manuals_page_leads_to_the_source_of_its_name(shop, open_project):
    shop.commit(files={"docs/retry.md": "# Waiting\n\nWe pause for longer after each outage.\n"})
    project = open_project(shop)
    ranking = project.code_search.rank(project.checkout(), "The pause after an outage is too short")
    assert ranking.strengths("shop/retry.py")["twins"] == 1


def test_a_reason_has_no_filler_and_no_word_that_a_comment_has_in_passing(shop, starts):
    comment = "# Although nothing is cheaper here, although nothing is lost, although nothing is kept.\n"
    shop.commit(files={"shop/coupons.py": comment + "def redeem(coupon):\n    do_nothing(coupon)\n"})
    found = starts(shop, "Although I redeem it, nothing gets cheaper")
    assert found["shop/coupons.py"]["reason"] == "matches redeem"


def test_a_lone_match_is_less_sure_the_less_of_the_task_it_has(shop, open_project):
    project = open_project(shop)
    vague, exact = (
        project.code_search.rank(project.checkout(), task).files[0]
        for task in ("the footer flickers on narrow tablets after scrolling", "`render_footer` lacks the VAT")
    )
    assert vague.path == exact.path == "shop/invoices.py"
    assert vague.probability < exact.probability < 1


def test_the_test_that_imports_a_start_verifies_it_whatever_its_name(shop, open_project):
    verify = api.context(open_project(shop), "discount ignores the percent")["verify"]
    assert verify[0]["command"].endswith("pytest tests/test_checkout.py")


def test_rusts_inline_tests_are_no_place_to_start_unless_named(make_repo, starts):
    source = """
        pub fn parse_header(line: &str) -> Header { split(line) }

        #[cfg(test)]
        mod tests {
            fn empty_header_value_panics() { parse_header("empty header value") }
        }
        """
    repo = make_repo({"src/header.rs": source})

    def named(task):
        return [symbol["name"] for symbol in starts(repo, task)["src/header.rs"]["symbols"]]

    assert named("An empty header value panics") == ["parse_header"]
    assert named("`empty_header_value_panics` fails")[0].endswith("empty_header_value_panics")


def test_the_pages_of_a_versioned_workspace_are_not_starts(shop, starts):
    shop.memorix("knowledge", "init", "--path", "knowledge")
    shop.write({"knowledge/pages/pool.md": "---\nid: pool\ntitle: Pool\n---\n# Pool acquire timeout docs\n"})
    found = starts(shop, "Document the pool's acquire timeout")
    assert "shop/pool.py" in found
    assert not [path for path in found if path.startswith("knowledge/")]


@pytest.mark.parametrize("task", ["Release 1.4.0", "Cut the 1.4 release", "Release the package"])
def test_a_release_starts_at_the_changelog_and_the_version_not_at_a_method_of_that_name(
    shop, open_project, task
):
    shop.replace("pyproject.toml", "dependencies", 'version = "1.3.2"\ndependencies')
    shop.commit(
        files={"CHANGES.md": "# 1.3.2\n", ".cursor/rules/memorix-workflow-release.mdc": "# Release\n"}
    )
    workset = api.context(open_project(shop), task)
    assert [start["path"] for start in workset["start"]] == ["CHANGES.md", "pyproject.toml"]
    assert workset["verify"][0]["command"].endswith("pytest")


@pytest.mark.parametrize(
    "task", ["Deploy the shop to production", "Parse release notes from the feed", "How do we deploy?"]
)
def test_a_task_that_only_sounds_like_a_release_is_not_sent_to_the_version(shop, open_project, task):
    shop.replace("pyproject.toml", "dependencies", 'version = "1.3.2"\ndependencies')
    shop.commit(files={"CHANGES.md": "# 1.3.2\n"})
    reasons = {start["reason"] for start in api.context(open_project(shop), task)["start"]}
    assert not reasons & {"the changelog", "holds the version"}


def test_the_shipped_weights_were_fitted_on_exactly_the_signals_that_the_lanes_give(shop, open_project):
    project = open_project(shop)
    checkout = project.checkout()
    found = lanes.gather(project.code_search.prepare(checkout), Query("Pool.acquire hangs"))
    pool = checkout.corpus.number_of_path["shop/pool.py"]
    given = (
        files.candidates(found)[1],
        symbols.candidates(found, pool, checkout.symbols("shop/pool.py"), b"")[1],
        covering.candidates(found, {pool: 1})[1],
    )
    assert [set(signals) for signals in given] == [set(model.signals) for model in load_models()[:3]]
