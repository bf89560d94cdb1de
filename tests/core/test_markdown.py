"""Everything that reads Markdown agrees on what is code, what is a link and what is a heading."""

import pytest

from memorix.codegraph import providers
from memorix.core import markdown
from memorix.knowledge.documents.references import references
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages.links import links
from memorix.knowledge.workspace.workflows.reading import read_workflow

pytestmark = pytest.mark.quick

EXAMPLE = ["## Hidden", "See [this](hidden.md) and `hidden_call()`.", markdown_files.START]
CODE = {
    "a fence": ["```md", *EXAMPLE, "```"],
    "a quoted fence": [f"> {line}" for line in ("```md", *EXAMPLE, "```")],
    "a quoted fence that ends with its quote": [f"> {line}" for line in ("```md", *EXAMPLE)],
    "a fence in a list item": ["- ```md", *(f"  {line}" for line in (*EXAMPLE, "```"))],
    "a fence between HTML tags": ["<details>", "```md", "", *EXAMPLE, "```", "</details>"],
    "indented code": [f"    {line}" for line in EXAMPLE],
    "code indented by a tab": [f"\t{line}" for line in EXAMPLE],
}


@pytest.mark.parametrize("code", CODE.values(), ids=CODE)
def test_code_is_an_example_to_every_reader(code):
    text = "\n".join(["## Before", "", *code, "", "## After", "See [that](shown.md).", ""])
    assert [one.name for one in providers.outline("a.md", text.encode()).symbols] == ["Before", "After"]
    assert [one.target for one in links(markdown_files.parse(text))] == ["shown.md"]
    assert [one.text for one in references(text) if one.form != "command"] == ["shown.md"]
    assert markdown_files.zones(text) is None
    workflow, _ = read_workflow("a.md", f"---\nid: a\ntitle: A\n---\n{text}")
    assert [phase.id for phase in workflow.phases] == ["before", "after"]


def test_an_indented_paragraph_of_a_list_item_is_no_code():
    text = "1. First\n\n    See [this](a.md).\n"
    assert [(one.line, one.target) for one in links(markdown_files.parse(text))] == [(3, "a.md")]


@pytest.mark.parametrize("text", ["Run:\n\n    make lint\n", "Run:\n> ```sh\n> make lint\n> ```\n"])
def test_commands_are_read_from_indented_and_quoted_code(text):
    assert [(one.line, one.form, one.text) for one in references(text)] == [(3, "command", "make lint")]


def test_a_link_stands_on_the_line_of_its_target():
    text = (
        "[wrapped\nlabel](a.md) `[no](b.md)` \\[no](c.md) <!-- [no](d.md)\n--> [![e](e.png)](f\\_g.md)\n\n"
        "| h |\n| - |\n| [[i\\|label]] |\n\n[j]: <k l.md>\n[^note]: [m](n.md)\n"
    )
    found = [(one.line, one.target) for one in links(markdown_files.parse(text))]
    assert found == [(2, "a.md"), (3, "e.png"), (3, "f_g.md"), (7, "i"), (9, "k l.md"), (10, "n.md")]


def test_a_heading_after_a_tag_counts_and_a_quoted_one_does_not():
    text = '<div align="center">\n# Pool\n</div>\n---\n\n> # Quoted\n\n- # Listed\n'
    assert [one.title for one in markdown.blocks(text).headings] == ["Pool"]


def test_headings_pasted_with_no_break_spaces_make_phases():
    workflow, _ = read_workflow("a.md", "---\nid: a\ntitle: A\n---\n#\xa0A\n##\xa0Tag\xa0it\nDo so.\n")
    assert ([phase.title for phase in workflow.phases], workflow.notes) == (["Tag it"], "")


def test_a_deep_list_hides_nothing_after_it():
    text = "".join(f"{'  ' * depth}- item\n" for depth in range(15)) + "\n# After\n"
    assert [one.title for one in markdown.blocks(text).headings] == ["After"]


def test_lines_are_counted_alike_whatever_ends_them():
    assert [at for at, _ in markdown.prose("a\rb\r\n```\r\nc\r\n```\r\nd")] == [1, 5]
