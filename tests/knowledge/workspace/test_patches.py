import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.knowledge.workspace.review.patches import applied, diff, make_patch

pytestmark = pytest.mark.quick

texts = st.lists(st.sampled_from(["a\n", "b\n", "\n", "é\u2028\n", "no end"]), max_size=12).map("".join)
PAGE = "# Pool\n\nStart\n- one\n- two\nEnd\n"


@given(st.none() | texts, texts)
def test_a_patch_turns_its_text_into_the_other(before, after):
    assert applied(make_patch("a.md", before, after), before) == after


def test_a_patch_follows_its_lines_through_an_edit_elsewhere_but_not_through_one_of_them():
    patch = make_patch("a.md", PAGE, PAGE.replace("two", "three"))
    assert applied(patch, f"Mine\n{PAGE}More\n") == f"Mine\n{PAGE.replace('two', 'three')}More\n"
    assert [applied(patch, text) for text in (PAGE.replace("two", "2"), PAGE * 2, None)] == [None] * 3
    assert diff(patch, None) == "--- a/a.md\n+++ b/a.md\n@@ -5,1 +5,1 @@\n-- two\n+- three\n"


def test_a_secret_in_a_persons_line_is_neither_stored_nor_rewritten():
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    before = PAGE.replace("Start", f"Use {secret}")
    patch = make_patch("a.md", before, before.replace("two", "three"))
    assert secret not in f"{patch}{diff(patch, before)}"
    assert applied(patch, before) == before.replace("two", "three")
