"""Runs of one character that once took quadratic time or worse, at lengths where that would be minutes."""

import pytest

from memorix.capture.ingest import genres
from memorix.codegraph.search.query import Query
from memorix.core.sentences import sentences
from memorix.knowledge.claims.compare import Statement, compare
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages.links import links

LONG = 500_000

pytestmark = pytest.mark.usefixtures("no_hang")


def test_a_task_with_a_line_of_padding():
    assert Query("Fix it\n" + " " * 40_000 + "pool\nPython:   3.11").text.split() == ["Fix", "it", "pool"]


def test_sentences_around_padding():
    assert sentences("One" + " " * LONG + "two \n \n three") == ["One two", "three"]


def test_a_conflict_is_found_beside_a_pasted_log():
    said = [Statement(f"The pool timeout is {seconds} s.\n\n" + "<a>" * 16_000) for seconds in (30, 60)]
    assert compare(*said).relation == "conflict"


def test_links_after_comments_that_never_close():
    assert [link.target for link in links(markdown_files.parse("<!--" * LONG + "\n[a](b.md)"))] == ["b.md"]


def test_a_decision_with_many_blank_lines():
    text = "# Pool\n" + "\n" * (LONG // 5) + "## Decision\n\nWe keep one pool for each process.\n"
    assert "one pool" in genres.read("adr/1.md", text, "decision")[0][0].text
