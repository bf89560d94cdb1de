"""Anchors on sections of Markdown, with the shapes that 1.2.0 stored for them."""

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
