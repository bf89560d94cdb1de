"""A page's Markdown as a tree that holds no markup: the browser makes its elements, and never parses HTML."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from memorix.core import markdown
from memorix.knowledge.workspace.pages.reading import Target

Part = str | dict[str, Any]  # text, or {"type", "children"} with what that type needs

_PLAIN = frozenset((
    "p", "ul", "ol", "li", "blockquote", "em", "strong", "s", "hr", "table", "thead", "tbody", "tr",
    "th", "td", *(f"h{level}" for level in range(1, 7)),
))  # fmt: skip
_OUTSIDE = re.compile(r"https?://|mailto:", re.I)
_COMMENTS = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_BRACKETED = re.compile(
    r"\[\^?claim[- ](?P<claim>[0-9a-z]{4,40})\](?!\()|\[\^(?P<note>[^\]\s]{1,40})\]"
    f"|{markdown.WIKI_LINK.pattern}"
)
_FOOTNOTE = re.compile(r"^(\[\^[^\]\s]+\]):")


def outline(text: str, targets: Mapping[str, Target]) -> list[Part]:
    """`targets` says where the links to files lead. HTML is shown as text, but for comments."""
    parser = markdown.parser()
    parser.inline.ruler.before("link", "bracketed", _bracketed)
    lines = text.split("\n")
    for number, line in markdown.prose(text):  # CommonMark has no footnotes, so they become a list
        lines[number - 1] = _FOOTNOTE.sub(r"+ \1", line)
    known = {_plain(written): target for written, target in targets.items()}
    return [*_parts(SyntaxTreeNode(parser.parse("\n".join(lines))), known)]


def _bracketed(state: StateInline, silent: bool) -> bool:
    if not (found := _BRACKETED.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("bracketed", "", 0).meta = found.groupdict()
    state.pos = found.end()
    return True


def _parts(parent: SyntaxTreeNode, targets: Mapping[str, Target]) -> Iterator[Part]:
    for node in parent.children:
        children = [*_parts(node, targets)]
        if node.type == "inline" or node.hidden:
            yield from children
        elif node.type == "bracketed":
            yield _reference(node.meta, targets)
        elif node.type == "link":
            yield _link(str(node.attrs["href"]), children, targets)
        elif node.type == "image":
            yield {"type": "image", "children": children}
        elif node.type in ("fence", "code_block", "code_inline"):
            yield {"type": "code" if node.type == "code_inline" else "pre", "children": [node.content]}
        elif node.type in ("html_block", "html_inline"):
            if (shown := _COMMENTS.sub("", node.content)).strip():
                yield {"type": "p", "children": [shown]} if node.block else shown
        elif node.type in ("softbreak", "hardbreak"):
            yield " " if node.type == "softbreak" else {"type": "br", "children": []}
        elif node.tag in _PLAIN:
            kind = "notes" if node.markup == "+" and node.tag == "ul" and _are_notes(node) else node.tag
            start = {"start": node.attrs["start"]} if "start" in node.attrs else {}
            yield {"type": kind, "children": children, **start}
        elif node.content:
            yield node.content


def _are_notes(listed: SyntaxTreeNode) -> bool:
    return next((node.content for node in listed.walk() if node.type == "inline"), "").startswith("[^")


def _reference(found: Mapping[str, str | None], targets: Mapping[str, Target]) -> Part:
    if found["claim"]:
        return {"type": "claim", "id": found["claim"], "children": []}
    if found["note"]:
        return {"type": "sup", "children": [found["note"]]}
    page = (found["page"] or "").strip()
    return _link(f"[[{page}]]", [found["label"] or page], targets)


def _link(href: str, children: list[Part], targets: Mapping[str, Target]) -> Part:
    if _OUTSIDE.match(href):
        return {"type": "outside", "href": href, "children": children}
    target = targets.get(_plain(href))
    if target and target["problem"]:
        why = f"The link to {unquote(href)} {target['problem']}."
        return {"type": "broken", "why": why, "children": children}
    if target and target["page"]:
        heading = unquote(href.rstrip("]").partition("#")[2])
        return {"type": "page", "name": target["page"], "heading": heading, "children": children}
    return {"type": "span", "children": children}  # a file of the project, or a scheme that we don't follow


def _plain(target: str) -> str:
    return unquote(target).replace("\\", "")
