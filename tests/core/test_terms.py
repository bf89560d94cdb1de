import pytest

from memorix.core.terms import terms
from memorix.core.text import one_line

pytestmark = pytest.mark.quick


def test_an_identifier_gives_the_same_terms_in_any_style():
    assert terms("maxRetries") == terms("MAX_RETRIES") == terms("MaxRetries") == ["max", "retri", "maxretri"]
    assert terms("HTTPServer parseURLs") == ["http", "server", "httpserver", "pars", "url", "parseurl"]


def test_stop_words_are_dropped_and_words_are_stemmed():
    assert terms("The connections are closing") == terms("connection closed")


def test_chinese_and_japanese_become_pairs_of_characters():
    assert terms("连接池timeout、ログ") == ["连接", "接池", "timeout", "ログ"]


def test_one_line_leaves_nothing_that_drives_a_terminal():
    assert one_line("a\x1b[31m\nVerify\u2028b\u202e\x07") == "a Verify b"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Österreich", "Osterreich"),
        ("Straße", "STRASSE"),
        ("café", "cafe\u0301"),
        ("größeFür", "grosse_fur"),
        ("миграция", "Миграции"),
        ("αλλαγή", "Αλλαγές"),
        ("किताब", "किताबें"),
    ],
)
def test_accents_and_the_endings_of_other_scripts_make_no_difference(one, other):
    assert terms(one) == terms(other) != []
