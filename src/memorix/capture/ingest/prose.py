"""A document's text into statements that make sense without the rest of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from memorix.capture.ingest.statements import LEANS_BACK
from memorix.capture.ingest.wording import (
    is_condition,
    is_demand,
    is_fragment,
    is_instruction,
    is_sentence,
    says_nothing,
)
from memorix.core import markdown
from memorix.core.sentences import sentences
from memorix.core.text import one_line

_ONE_LINE = 220
_LONGEST = 600
_TOGETHER = 340  # with its heading, as much as a Workset shows of it
_LONGEST_CONTEXT = 120
_SHORT = 50
_DEEP = 2  # levels of headings
_MOST_COMMANDS = 12
_OURS = re.compile(
    r"(?ms)^[ \t]*<!--\s*memorix:(?:begin|generated)\b.*?(?:<!--\s*memorix:end\b.*?-->|\Z)"
    r"|^(#{1,3}) Memorix\b.*?(?=^(?!\1#)#{1,3} |\Z)"
)
_WRAPPER = re.compile(r"(?m)^[ \t]*</?[A-Za-z][\w-]*(?: [^<>\n]*)?>[ \t]*$")  # as in `<rules>`
# What opens a box in MkDocs, with the lines under it, in Docusaurus and on GitHub.
_CALLOUT = re.compile(r"(?m)^(?:!!!|\?\?\?\+?) \w.*((?:\n+ {4}.*)*+)|^:::.*|(?<=^> )\[![A-Z]+\]")
_TO_AN_EXAMPLE = re.compile(r"(?:,? (?:i\.e\.|e\.g\.|for example|like(?: this| so)?|such as|as follows))?:+$")
_PROCEDURE = re.compile(
    r"(?i)\b(?:workflow|steps|checklist|process|procedure|how to)\b|^(?:adding|creating|releas)"
)
_UNDERLINED = re.compile(r"(?m)^(?:[=~^*#\"+-]{3,}\n)?(\S.*)\n([=~^*#\"+-])\2{2,}[ \t]*$")
_DIRECTIVE = re.compile(r"(?m)^[ \t]*\.\. .*$")
_LINK = re.compile(r"!?\[([^\]\n]{0,300})\](?:\([^)\n]{0,500}\)|\[[^\]\n]{0,100}\])")
_MARKUP = re.compile(r"(`+[^`]*`+)|\*\*|<!--(?:(?!<!--).)*?-->|^\[[ x]\] ")
_PLAIN_HEADING = re.compile(
    r"(?i)\W*(?:(?:project|general|key|important|core|other|coding|code|development|common|quick) )*(?:rules"
    r"|notes?|conventions|guidelines|overview|instructions|introduction|tips|general|important|summary"
    r"|gotchas|misc\w*|reference|context|principles|about)\W*"
)
# Under such a title, a line may mean the opposite of what it says alone.
_TURNS = re.compile(r"(?i)\b(?:don'?ts?|do not|never|avoid|forbidden|bad|anti-?patterns?|deprecated)\b")
_BINDS = re.compile(rf"{_TURNS.pattern}|\b(?:not?|if|when|unless|before|after|must|should|only|to|for|on)\b")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "text")
_COMMAND = re.compile(r"(?:\$ )?((?:[A-Z_]+=\S+ )*[a-z.][\w./-]*(?: (?![=(:{]).*?)?)(?: +# (.*))?")


class Passage(NamedTuple):
    text: str
    headings: tuple[str, ...]  # outermost first
    lead: str = ""  # the words that introduce its list
    opening: str = ""  # the first sentence of its section

    @property
    def alone(self) -> str:
        """With as much of its context as it needs."""
        titles = self.headings[1:] or [title for title in self.headings if _TURNS.search(title)]
        titles = [title for title in titles if not _PLAIN_HEADING.fullmatch(title)]
        needs_lead = len(self.lead) <= _SHORT or len(self.text) <= _SHORT or _BINDS.search(self.lead)
        lead = self.lead if needs_lead else ""
        context = [*(title for title in titles[:-1] if _TURNS.search(title)), *titles[-1:], lead]
        return ": ".join([*(part.rstrip(":.") for part in context if part), self.text])

    @property
    def situation(self) -> list[str]:
        """What the document says around it of when it applies."""
        titles = (title for title in self.headings if not _PLAIN_HEADING.fullmatch(title))
        opening = self.opening if is_condition(self.opening) and self.opening not in self.text else ""
        return [part.rstrip(":.") for part in (*titles, self.lead, opening) if part]


def without_ours(text: str) -> str:
    """What Memorix wrote into a document, it must not learn from it. Line numbers stay as they were."""
    return _OURS.sub(lambda found: "\n" * found[0].count("\n"), text)


def passages(text: str, is_markdown: bool = True) -> Iterator[Passage]:
    text = (
        _CALLOUT.sub(lambda found: dedent(found[1] or ""), _WRAPPER.sub("", text))
        if is_markdown
        else _as_markdown(text)
    )
    headings: dict[int, str] = {}
    section: list[SyntaxTreeNode] = []
    for node in (*SyntaxTreeNode(markdown.parser().disable("inline").parse(text)).children, None):
        if node and node.type != "heading":
            section.append(node)
            continue
        titles = tuple(headings.values()) if 1 in headings else ("", *headings.values())
        opening = sentences(_text_of(section[0]))[:1] if section and section[0].type == "paragraph" else []
        yield from _blocks(section, Passage("", titles, opening="".join(opening)[:_LONGEST_CONTEXT]))
        if node:
            level, section = int(node.tag[1]), []
            headings = {depth: title for depth, title in headings.items() if depth < level}
            headings[level] = _text_of(node)[:_LONGEST_CONTEXT]


def _blocks(nodes: Sequence[SyntaxTreeNode], place: Passage, in_item: bool = False) -> Iterator[Passage]:
    """Those of a section or of a list's item. `place` has their context."""
    said = ""  # the words that introduce the next block
    for node, after in pairwise([*nodes, None]):
        assert node
        intro, said = said, ""
        introduced = place._replace(lead=": ".join(filter(None, (place.lead, intro))))
        if node.type == "paragraph":
            parts = list(_runs(_text_of(node), whole=in_item))
            last = sentences(parts[-1])[-1] if parts else ""
            heads_a_list = in_item and _is_list(after) and len(last) <= _LONGEST_CONTEXT
            is_unfinished = last.endswith(":")
            if is_unfinished and is_instruction(last) and not (after and _goes_on(after)):
                parts[-1] = _TO_AN_EXAMPLE.sub(".", parts[-1])  # its example is left out
            elif last and (is_unfinished or heads_a_list):
                said, parts[-1] = last.rstrip(":"), parts[-1].removesuffix(last).strip()
            yield from (introduced._replace(text=part) for part in parts if 0 < len(part) <= _LONGEST)
        elif _is_list(node):
            yield from _list(node, introduced)
        elif node.type == "table":
            rows = (row for part in node.children[1:] for row in part.children)
            texts = (": ".join(filter(None, map(_text_of, row.children))) for row in rows)
            yield from (place._replace(text=text) for text in texts if text)
        elif node.type == "blockquote":
            yield from _blocks(node.children, introduced, in_item)
        elif commands := _commands_of(node):
            yield from (place._replace(text=line, lead=intro or place.lead) for line in commands)


def _list(node: SyntaxTreeNode, place: Passage) -> Iterator[Passage]:
    """Steps, and items that mean nothing alone, stay together as far as one statement holds them."""
    items = [(item, text) for item in node.children if not says_nothing(text := _flat(item))]
    texts = [text for _, text in items]
    are_rules = 2 * sum(map(is_demand, texts)) > len(texts)
    are_steps = node.type == "ordered_list" and not are_rules
    is_procedure = _PROCEDURE.search(place.lead or place.headings[-1]) and not are_rules
    is_one_occasion = is_procedure or is_condition(place.lead or place.headings[-1])
    is_whole = len(texts) > 1 and (are_steps or is_one_occasion or _are_fragments(texts, place))
    is_whole &= not _TURNS.search(" ".join([*place.headings, place.lead]))  # each item needs its "never"
    run = ""
    for item, text in items:
        text = f"({item.info}) {text}" if is_whole and are_steps else text
        if run and not (is_whole and len(run) + len(text) < _TOGETHER):
            yield place._replace(text=run)
            run = ""
        if len(text) >= _TOGETHER or not (is_whole or _is_one_thought(item)):
            yield from _blocks(item.children, place, in_item=True)
        else:
            run = f"{run.rstrip('.;,')}; {text}" if run else text
    if run:
        yield place._replace(text=run)


def _are_fragments(items: Sequence[str], place: Passage) -> bool:
    """Deep in a document, or after a colon, a list of short lines is about what the words above it say."""
    is_detail = bool(place.lead) or (len(place.headings) > _DEEP and not all(map(is_sentence, items)))
    are_short = sum(map(len, items)) <= _SHORT * len(items)
    return (is_detail and are_short) or 2 * sum(map(is_fragment, items)) > len(items)


def _is_one_thought(item: SyntaxTreeNode) -> bool:
    """Whether the items below it, if it has any, are only its details."""
    return not (any(map(_is_list, item.children)) and _TURNS.search(_flat(item)))


def _flat(item: SyntaxTreeNode) -> str:
    """A list's item on one line, with the commands and the list below it."""
    text = ""
    for node in item.children:
        if node.type == "paragraph":
            text = f"{text} {_text_of(node)}".strip()
            continue
        parts = [*map(_flat, node.children)] if _is_list(node) else _commands_of(node)
        if parts := [part.rstrip(".;,") for part in parts if not says_nothing(part)]:
            text = f"{text.rstrip(':.')}: {'; '.join(parts)}".lstrip(": ")
    return text.rstrip(":")


def _goes_on(node: SyntaxTreeNode) -> bool:
    """Whether it can finish a sentence that ends in a colon."""
    return _is_list(node) or node.type in ("paragraph", "blockquote") or bool(_commands_of(node))


def _is_list(node: SyntaxTreeNode | None) -> bool:
    return node is not None and node.type.endswith("_list")


def _text_of(node: SyntaxTreeNode) -> str:
    return _plain(node.children[0].content) if node.children else ""


def _commands_of(node: SyntaxTreeNode) -> list[str]:
    is_shell = node.type in ("fence", "code_block") and node.info.strip().lower() in _SHELLS
    return list(_commands(node.content)) if is_shell else []


def _as_markdown(text: str) -> str:
    """Enough of reStructuredText for its headings, lists and literal blocks."""
    levels: dict[str, int] = {}

    def heading(found: re.Match[str]) -> str:
        return "#" * min(6, levels.setdefault(found[2], len(levels) + 1)) + f" {found[1]}"

    text = _DIRECTIVE.sub("", _UNDERLINED.sub(heading, text)).replace("``", "`")
    return re.sub(r"(?m)::$", ":", re.sub(r"(?m)^( *)#\. ", r"\g<1>1. ", text))


def _plain(inline: str) -> str:
    pieces = re.split(r"(`+[^`]*`+(?!\]))", inline)
    unlinked = "".join(piece if at % 2 else _LINK.sub(r"\1", piece) for at, piece in enumerate(pieces))
    return one_line(_MARKUP.sub(lambda found: found[1] or "", _LINK.sub(_unlinked_code, unlinked)))


def _unlinked_code(found: re.Match[str]) -> str:
    return found[1] if found[1].startswith("`") else found[0]


def _runs(paragraph: str, whole: bool) -> Iterator[str]:
    """A short paragraph or list item is one statement; a long one is cut where a sentence can stand alone."""
    run = ""
    for sentence in sentences(paragraph):
        fits = len(run) + len(sentence) < (_LONGEST if whole else _ONE_LINE)
        if run and not (fits or LEANS_BACK.match(sentence)):
            yield run
            run = ""
        run = f"{run} {sentence}".strip()
    if run:
        yield run


def _commands(block: str) -> Iterator[str]:
    """Each command that a comment explains, or else a short block as one. Nothing if it is not a shell's."""
    lines = [line.strip() for line in block.replace("\\\n", " ").split("\n") if line.strip()]
    if not lines or not all(line.startswith("# ") or _COMMAND.fullmatch(line) for line in lines):
        return
    groups: list[tuple[str, list[str]]] = [("", [])]
    for line in lines[: 2 * _MOST_COMMANDS]:
        if not (found := _COMMAND.fullmatch(line)):
            groups.append((line[2:].rstrip(":."), []))
        elif found[2]:
            yield f"`{one_line(found[1])}` ({one_line(found[2])})"
        else:
            groups[-1][1].append(f"`{one_line(found[1])}`")
    for comment, commands in groups:
        if 0 < len(commands) <= 3:
            yield f"{comment}{': ' * bool(comment)}{'; '.join(commands)}"
