"""Sections of Markdown and reStructuredText."""

import pytest

from memorix.codegraph import providers

pytestmark = pytest.mark.quick


def sections(path, text):
    source = text.encode()
    return {s.name: source[s.start : s.end].decode() for s in providers.outline(path, source).symbols}


def test_a_section_runs_to_the_next_heading_of_its_level_or_higher():
    assert sections("a.md", "# Pool #\nintro\n### 限制\nthree\n\n## Use {#use}\n\n# C#\n") == {
        "Pool": "# Pool #\nintro\n### 限制\nthree\n\n## Use {#use}",
        "限制": "### 限制\nthree",
        "Use": "## Use {#use}",
        "C#": "# C#",
    }


def test_a_name_leaves_out_badges_and_the_targets_of_links():
    assert list(sections("a.md", "# [Pool](pool.md) [![CI](ci.svg)][ci]\n")) == ["Pool"]


def test_frontmatter_fences_and_comments_hold_no_headings():
    text = "---\n# a\ntitle: b\n---\n````md\n```\n# c\n```\n````\n<!--\n# d\n-->\n    # e\n#f\n# Real\n"
    assert list(sections("a.md", text)) == ["Real"]


def test_underlined_headings_count_but_a_rule_after_a_list_does_not():
    assert list(sections("a.md", "Pool\n====\n\n- item\n---\n\n---\nUse\n---\n")) == ["Pool", "Use"]


def test_an_unclosed_fence_lowers_coverage():
    assert providers.outline("a.md", b"# Pool\n```\n# Use\n").coverage < 0.5


def test_restructuredtext_takes_its_levels_from_the_order_of_styles():
    text = "====\nPool\n====\n\nUse\n===\nCall it::\n\n  a\n  --\n\nWait\n~~~~\n\n----\n\nEnd\n===\n"
    found = sections("a.rst", text)
    assert list(found) == ["Pool", "Use", "Wait", "End"]
    assert found["Pool"] == text.rstrip()
    assert found["Use"].endswith("Wait\n~~~~\n\n----")
