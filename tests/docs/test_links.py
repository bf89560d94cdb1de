"""Every relative link in the docs leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MARKDOWN = MarkdownIt().enable("table")


def anchors(page):
    """As GitHub makes them."""
    tokens, seen = MARKDOWN.parse(page.read_text("utf-8")), Counter()
    for opening, inline in zip(tokens, tokens[1:], strict=False):  # noqa: RUF007
        if opening.type == "heading_open":
            text = "".join(one.content for one in inline.children if one.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def links(page):
    for block in MARKDOWN.parse(page.read_text("utf-8")):
        for token in (block, *(block.children or ())):
            yield from filter(None, (token.attrGet("href"), token.attrGet("src")))
            if token.type.startswith("html_"):
                yield from re.findall(r'\b(?:href|src)="([^"]+)"', token.content)


def broken(page):
    for link in links(page):
        if (url := urlsplit(link)).scheme:
            continue
        target = (page.parent / unquote(url.path)).resolve() if url.path else page
        if not target.exists() or (
            url.fragment and target.suffix == ".md" and unquote(url.fragment) not in anchors(target)
        ):
            yield link


def test_no_link_is_broken(pages):
    assert [f"{page.relative_to(ROOT)}: {link}" for page in pages for link in broken(page)] == []


def test_a_missing_file_picture_or_heading_is_found(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# The `a_b` tool, 安装\n## Use\n## Use\n\n[1](#the-a_b-tool-安装) [2](a.md#use-1)"
        " [3](a.md#use-2) `[4](no.md)`"
        '\n\n| x |\n| - |\n| [5](b.md) |\n\n![6](c.png) <img src="d.png"> [7](https://example.com/e.md)\n',
        "utf-8",
    )
    assert list(broken(page)) == ["a.md#use-2", "b.md", "c.png", "d.png"]


def test_the_architecture_page_names_files_that_exist():
    root = Path(__file__).parents[2]
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (root / "docs/architecture.md").read_text("utf-8"))
    source = root / "src/memorix"
    missing = [name for name in named if not (source / name).exists()]
    assert len(named) > 30 and sorted(missing) == ["setup/", "src/memorix/"]  # neither is in the source
