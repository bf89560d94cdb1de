"""A task and a claim that say one thing in two ways, and those that only seem to."""

import pytest

from memorix import api

BILLING = """
    def compute_tax(amount):
        return amount * 0.19

    def format_address(customer):
        return customer.street
"""


@pytest.fixture
def project(make_repo, open_project):
    return open_project(make_repo({"app/billing.py": BILLING, "Makefile": "all:\n"}))


def told(project, task):
    return [claim["text"] for claim in api.context(project, task)["claims"]]


def found(project, query):
    return [claim["text"] for claim in api.search(project, query)["claims"]]


@pytest.mark.parametrize(
    ("claim", "task"),
    [
        ("Sessions expire after 31 days.", "Fix the expiry"),
        ("In Österreich gilt ein anderer Steuersatz.", "Osterreich"),
        ("Rechnungen werden niemals storniert.", "Rechnung stornieren"),
        ("Eine Rechnung ist unveränderlich.", "Rechnungen"),
        ("Las sesiones caducan pronto.", "arreglar la sesión"),
        ("Миграции нельзя откатывать.", "миграция"),
        ("A refund needs the original invoice.", "退款时找不到发票"),
        ("返金には元の請求書が必要です。", "refund without an invoice"),
        ("Bump dependencies one at a time.", "upgrade the libraries"),
        ("Deploy the app only from main.", "Deploy to staging"),
        ("Releases are cut from main on Tuesdays.", "Cut the 3.2 release"),
    ],
)
def test_a_claim_is_told_for_a_task_in_other_words(project, claim, task):
    api.remember(project, claim)
    assert told(project, task) == [claim]


@pytest.mark.parametrize(
    ("claim", "task"),
    [
        ("Die Rechnung ist nicht mit der Post zu senden.", "Die Suche ist nicht mit der Maus zu öffnen"),
        ("Les factures ne sont pas dans la base.", "Les images ne sont pas dans la page"),
        ("Это не для того, чтобы платить.", "Это не для того, чтобы рисовать"),
        ("ログをしてください。", "テーマをしてください"),
        ("Release the connection before a retry.", "Cut the 3.2 release"),
        ("Release the connection before a retry.", "Release version 3.2"),
        ("Lock the row before a refund.", "Regenerate the lock file"),
        ("Visitors pay monthly.", "Add a custom theme"),
    ],
)
def test_words_that_say_nothing_or_something_else_serve_no_claim(project, claim, task):
    api.remember(project, claim)
    assert told(project, task) == []


def test_a_task_that_names_one_function_is_not_told_of_its_neighbour(project):
    api.remember(project, "Rounding is half-even on purpose.", ["app/billing.py::compute_tax"])
    assert told(project, "Make format_address print the postcode") == []
    assert told(project, "Make compute_tax take a rate") == ["Rounding is half-even on purpose."]


def test_search_finds_a_claim_by_any_word_and_by_its_file_s_base_name(project):
    off, seven, tax = "Telemetry is off in CI.", "Logs stay for 7 days.", "Half-even, on purpose."
    api.remember(project, off, ["Makefile"])
    api.remember(project, seven)
    api.remember(project, "Die Rechnungen der Kunden: 17 days in the office.")
    api.remember(project, tax, ["app/billing.py::compute_tax"])
    assert found(project, "off") == found(project, "makefile") == [off]
    assert found(project, "7") == found(project, "7 days")[:1] == [seven]
    assert found(project, "billing.py") == found(project, "billing") == [tax]
    assert found(project, "Kunde") == found(project, "Rechnung") == found(project, "der") != []
    assert found(project, "the zebra") == []
