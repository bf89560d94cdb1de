"""The generated lines of index.md, the catalogue, and of MEMORY.md, for agents that have no MCP."""

from collections import defaultdict
from collections.abc import Sequence

from memorix.knowledge.workspace.folder import INDEX, LOG, MEMORY, SCHEMA, Workspace
from memorix.knowledge.workspace.pages.markup import citing, code, escaped, link, short
from memorix.knowledge.workspace.pages.pages import Page, read_page
from memorix.knowledge.workspace.pages.statements import Statement
from memorix.knowledge.workspace.review.approvals import harmless, origin

_SHELVES = {"decision": "Decisions and risks", "risk": "Decisions and risks", "subsystem": "Code"}
_ORDER = ("Decisions and risks", "Code", "Topics", "Workflows")
_REMEMBERED = {"convention": "Conventions", "gotcha": "Watch out", "decision": "Decisions"}
_MOST_REMEMBERED = 15
_MOST_CHARACTERS = 2400
_LONGEST_REMEMBERED = 400  # a longer one is left out, since a cut could turn its meaning


def index_lines(workspace: Workspace, pages: Sequence[Page]) -> list[str]:
    shelves = defaultdict(list)
    for page in sorted(pages, key=lambda page: (page.title.lower(), page.name)):
        shelves[_SHELVES.get(page.kind, "Topics")].append(_entry(workspace, page))
    shelves["Workflows"] = [
        _entry(workspace, read_page(workspace, name)) for name in workspace.files("workflows")
    ]
    lines = [
        line for title in _ORDER if shelves[title] for line in ("", f"## {title}", "", *shelves[title])
    ] or ["", "There are no pages yet. `memorix knowledge compile` writes them from the project's claims."]
    footer = (
        f"The [schema]({SCHEMA}) says how to read and edit these files. The [log]({LOG}) lists what changed."
    )
    return [*lines, "", footer, ""]


def remembered(statements: Sequence[Statement]) -> list[Statement]:
    """The few that matter most, each kind in turn, and none that is in doubt."""
    turns: defaultdict[str, int] = defaultdict(int)
    ranked = []
    for statement in sorted(statements, key=lambda statement: statement.weight, reverse=True):
        claim = statement.claim
        if not statement.mark and len(claim.text) <= _LONGEST_REMEMBERED:
            turns[claim.kind] += 1
            ranked.append(((not claim.pinned, claim.kind not in _REMEMBERED, turns[claim.kind]), statement))
    chosen, room = [], _MOST_CHARACTERS
    for _, statement in sorted(ranked, key=lambda pair: pair[0])[:_MOST_REMEMBERED]:
        if (room := room - len(statement.claim.text)) >= 0:
            chosen.append(statement)
    return chosen


def memory_lines(chosen: Sequence[Statement]) -> list[str]:
    sections = defaultdict(list)
    for statement in sorted(chosen, key=lambda one: (one.home.path if one.home else "", one.claim.id)):
        place = f" ({code(statement.home.path)})" if statement.home else ""
        line = citing(f"- {escaped(statement.claim.text)}{place}", f" [claim {short(statement.claim.id)}]")
        sections[_REMEMBERED.get(statement.claim.kind, "Good to know")].append(line)
    index = link("index", MEMORY, INDEX)
    lines = [
        "",
        f"What matters most, as it stood when compiled. The {index} leads to the rest, with evidence.",
    ]
    for title in (*_REMEMBERED.values(), "Good to know"):
        lines += ["", f"## {title}", "", *sections[title]] if sections[title] else []
    return [*lines, ""]


def _entry(workspace: Workspace, page: Page) -> str:
    """Agents read the index unasked, so it repeats no harmful words from a repository's files."""
    standing = f" ({escaped(page.standing, 20)})" if page.standing else ""
    description = escaped(page.document.string("description"), 160)
    entry = f"- {link(escaped(page.title), INDEX, page.name)}{standing}{description and ': '}{description}"
    if origin(workspace, page.name, page.text):
        return harmless(entry, f"- {link(escaped(harmless(page.name, 'A page')), INDEX, page.name)}")
    return entry
