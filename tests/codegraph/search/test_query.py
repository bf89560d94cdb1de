import pytest

from memorix.codegraph.search.query import Frame, Query

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("text", "innermost"),
    [
        ('File "a/b.py", line 1, in outer\nFile "C:\\a\\c.py", line 9, in inner', ("C:/a/c.py", 9, "inner")),
        ("tests/test_a.py:3: in test_a\nsrc/a.py:12: in run", ("src/a.py", 12, "run")),
        ("at Router.match (src/router.ts:40:7)\nat main (src/app.ts:2:1)", ("src/router.ts", 40, "match")),
        ("\tat org.shop.Cart.add(Cart.java:88)", ("Cart.java", 88, "add")),
        ("thread 'main' panicked at src/parser.rs:17:5", ("src/parser.rs", 17, "")),
        ("\t/go/src/shop/pool.go:55 +0x1d", ("/go/src/shop/pool.go", 55, "")),
    ],
)
def test_stack_frames_are_read_in_each_languages_form(text, innermost):
    assert Query(f"Crash\n{text}").frames[0] == Frame(*innermost, 0)


def test_a_report_forms_boilerplate_is_not_searched_for():
    report = (
        "Cookies expire\n<!-- Describe your problem -->\n### Expected outcome\n"
        "- [x] I searched\nnumpy: 1.26.4"
    )
    assert Query(report).terms.texts == Query("Cookies expire").terms.texts
