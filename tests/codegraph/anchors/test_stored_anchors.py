"""Anchors whose code is read in another way today, with the shapes that 1.2.0 stored for them."""

from dataclasses import replace

import pytest

# 1.2.0 took the indented backticks for a fence, so for it Limits ran on through Next.
GUIDE = (
    b"# Pool\n\nKeep ten connections.\n\n## Limits\n\nWait 30 seconds.\n\n    ```\n\n"
    b"## Next\n\nMore.\n\n    ```\n\n# End\n"
)
SHAPES = {"Pool": "3201be8e8fdae622", "Limits": "c0253e7ce42f1344"}
NOTHING_KEPT = {"blob": "1" * 40, "partial": True}


@pytest.mark.parametrize(("section", "lost"), [("Pool", {}), ("Pool", NOTHING_KEPT), ("Limits", {})])
def test_a_stored_section_is_current_until_its_words_change(make_repo, note, section, lost):
    repo = make_repo({"guide.md": GUIDE})
    made = note(repo, f"guide.md::{section}")
    made.anchors = [replace(made.anchors[0], scheme="3.5 plain", shape=SHAPES[section], **lost)]
    assert made.state() == "current"
    repo.replace("guide.md", "# End", "# End\n\nElsewhere.")
    assert made.state() == "current"
    repo.replace("guide.md", "30", "60")
    assert made.state() == "changed"


KOTLIN = (
    "actual open class Pool\ninternal actual constructor(\n  internal actual val size: Int,\n"
    ') : Base<Pool> {\n  @Suppress("A")\n  var used = 0\n\n  fun acquire() = take(30)\n}\n'
)
RUBY = "def acquire(bits)\n  take(bits&MASK, <<-SQL, 30)\n    select\n  SQL\nend\n"
TSX = "function acquire() {\n  return html`<p>\n    30</p>`\n}\n"


@pytest.mark.parametrize("lost", [{}, {"blob": "1" * 40}, NOTHING_KEPT])
@pytest.mark.parametrize(
    ("path", "source", "scheme", "shape"),
    [
        ("a.kt", KOTLIN, "3.5 plain", "ff3f86d2c3521664"),  # where `acquire` was no member of its class
        ("a.rb", RUBY, "3.5 ruby 0.23.1", "b0f4ae1a72b1bb10"),
        ("a.tsx", TSX, "3.5 typescript/tsx 0.23.2", "58141625648af85a"),
    ],
    ids=["kt", "rb", "tsx"],
)
def test_a_stored_function_is_current_until_it_changes(make_repo, note, path, source, scheme, shape, lost):
    repo = make_repo({path: source.encode()})
    made = note(repo, f"{path}::acquire")
    made.anchors = [replace(made.anchors[0], symbol="acquire", scheme=scheme, shape=shape, **lost)]
    repo.write({path: f"\n{source}".encode()})
    assert made.state() == "current"
    repo.replace(path, "30", "60")
    assert made.state() == "changed"
