"""The generated lines of a page, of index.md, and of MEMORY.md, which is for agents that have no MCP."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from memorix.codegraph.anchors import AnchorStatus
from memorix.knowledge.claims.claim import Evidence
from memorix.knowledge.claims.sources import path_in
from memorix.knowledge.workspace.folder import INDEX, LOG, MEMORY, SCHEMA, Workspace
from memorix.knowledge.workspace.pages.grouping import DECISIONS, GENERAL, RISKS, Grouping, Subject, parent
from memorix.knowledge.workspace.pages.markup import citing, code, escaped, footnote, link, marked, short
from memorix.knowledge.workspace.pages.page import Page, read_page
from memorix.knowledge.workspace.pages.statements import Statement, Statements
from memorix.knowledge.workspace.review.approvals import harmless, origin

# In reading order: a section's heading, and the label of its statements where they stand under another.
_SECTIONS = {
    "How it works": "",
    "Decisions": "Decision",
    "Conventions": "Convention",
    "Watch out": "Watch out",
    "Past fixes": "Past fix",
}
_RANKS = {section: rank for rank, section in enumerate(_SECTIONS)}
_SECTION_OF_KIND = {
    "decision": "Decisions",
    "reasoning": "Decisions",
    "convention": "Conventions",
    "mini-skill": "Conventions",
    "gotcha": "Watch out",
    "fix": "Past fixes",
}
_OPENINGS = {
    DECISIONS: "What was decided and why, by the code that it concerns.",
    RISKS: "What has caught people out, and what is in doubt.",
    GENERAL: "What holds for the project as a whole. None of it is tied to code, so none is checked.",
}
_VERBS = {"verifies": "verified by ", "contradicts": "contradicted by ", "derives": "derived from "}
_day = lru_cache(maxsize=1024)(escaped)
_LONGEST = 1200
_MOST_CITED = 4
_MOST_RELATED = 12
_HEADING_OF_KIND = {"decision": "Decisions and risks", "risk": "Decisions and risks", "subsystem": "Code"}
_ORDER = ("Decisions and risks", "Code", "Topics", "Workflows")
_REMEMBERED = {"convention": "Conventions", "gotcha": "Watch out", "decision": "Decisions"}
_MOST_REMEMBERED = 15
_MOST_CHARACTERS = 2400
_LONGEST_REMEMBERED = 400  # a longer one is left out, since a cut could turn its meaning


class Renderer:
    def __init__(
        self, workspace: Workspace, statements: Statements, grouping: Grouping, unlinked: Collection[str]
    ) -> None:
        """`unlinked` names the pages that are not going to exist."""
        self._workspace = workspace
        self._statements = statements
        self._homes = grouping.homes
        self._linkable = {
            subject.about: subject for subject in grouping.subjects if subject.name not in unlinked
        }
        self._holders = defaultdict(list)
        self._children = defaultdict(list)
        for subject in self._linkable.values():
            for statement in subject.statements:
                self._holders[statement.claim.id].append(subject)
            if above := self._above(subject):
                self._children[above].append(subject)

    def lines(self, subject: Subject, redacted: Collection[str] | None = ()) -> list[str]:
        """The `redacted` lines, or with None all, hold no secret, nor a citation that looks like one."""
        ordered = sorted(subject.statements, key=_reading_order)
        current = [statement for statement in ordered if not statement.mark]
        doubted = [statement for statement in ordered if statement.mark]
        blocks = [[self._opening(subject)], *self._sections(subject, current, redacted)]
        if subject.left_out:
            blocks.append([f"{subject.left_out} more are not listed. `memorix search` finds them."])
        if doubted:
            blocks += [["## Do not rely on these"], [self._doubted(statement) for statement in doubted]]
        blocks += [["## See also"], self._related(subject)]
        blocks.append([self._footnote(subject, statement) for statement in (*current, *doubted)])
        return [line for block in blocks if block for line in ("", *block)] + [""]

    def _opening(self, subject: Subject) -> str:
        if not subject.statements:
            return "No claim stands on this page at present."
        if subject.path == "/":
            return "What is known about the files in the project's root."
        if subject.path:
            others = ", apart from the code that has its own page" * bool(self._children[subject])
            return f"What is known about {self._code_link(subject, subject.path, subject.path)}{others}."
        tag = escaped(subject.about.removeprefix("topic:"))
        return _OPENINGS.get(subject.about) or f"What is known about {tag}, wherever in the code it applies."

    def _sections(
        self, subject: Subject, statements: Sequence[Statement], redacted: Collection[str] | None
    ) -> Iterable[list[str]]:
        """One file is read by kind of statement. Anything wider is read by its code."""
        by_kind = len({statement.home and statement.home.path for statement in statements}) == 1 and (
            subject.about == GENERAL or not (subject.path or "/").endswith("/")
        )
        sections = defaultdict(list)
        for statement in statements:
            label = "" if by_kind or subject.about in (DECISIONS, RISKS) else _SECTIONS[_section(statement)]
            heading = _section(statement) if by_kind else self._place(subject, statement)
            lead, (words, citation) = f"- {label and f'**{label}:** '}", _said(statement)
            line = lead + words + citation
            sections[heading].append(
                line if redacted is None or line in redacted else lead + citing(words, citation)
            )
        for heading in sections if by_kind else sorted(sections):
            yield [f"## {heading}"]
            yield sections[heading]

    def _place(self, subject: Subject, statement: Statement) -> str:
        if not statement.home:
            return "The project as a whole"
        if subject.path:
            name = (statement.home.path + "/").removeprefix(subject.path).rstrip("/")
            return code(name) if name else "The folder as a whole"
        return self._page_link(subject, self._homes[statement.claim.id])

    def _doubted(self, statement: Statement) -> str:
        why = self._statements.why(statement)
        line = citing(f"- {why}. It said: “{_words(statement)}”", footnote(statement.claim.id))
        return marked(line, statement.mark)

    def _related(self, subject: Subject) -> list[str]:
        above = self._above(subject)
        sharing = {other for one in subject.statements for other in self._holders[one.claim.id]} - {subject}
        if not subject.path:  # its headings already lead to the code's pages
            sharing = {other for other in sharing if not other.path}
        rows = {
            "Part of": [above] if above else [],
            "Inside": self._children[subject],
            "Related": sorted(sharing, key=lambda other: other.about)[:_MOST_RELATED],
        }
        lines = [
            f"- {label}: {', '.join(self._page_link(subject, other) for other in others)}"
            for label, others in rows.items()
            if others
        ]
        return [*lines, f"- {link('All pages', subject.name, INDEX)}"]

    def _above(self, subject: Subject) -> Subject | None:
        path = subject.path or "/"
        while (path := parent(path)) != "/":
            if found := self._linkable.get(f"code:{path}"):
                return found
        return None

    def _footnote(self, subject: Subject, statement: Statement) -> str:
        claim = statement.claim
        noted = f"noted {_day(claim.observed_at[:10])}"
        if commit := next((anchor.commit for anchor in claim.anchors if anchor.commit), None):
            noted += f", tied to the code at {commit[:7]}"
        if claim.confirmations:
            noted += f", confirmed {claim.confirmations}×"
        evidence = dict.fromkeys(self._evidence(subject, item) for item in claim.evidence)
        parts = [
            self._anchors(subject, statement.judgement.statuses[:_MOST_CITED]),
            *sorted(filter(None, evidence))[:_MOST_CITED],
            noted,
            f"claim `{short(claim.id)}`",
        ]
        return f"{footnote(claim.id)}: {' · '.join(filter(None, parts))}"

    def _anchors(self, subject: Subject, statuses: Sequence[AnchorStatus]) -> str:
        places = []
        for path in dict.fromkeys(status.path for status in statuses):
            symbols = ", ".join(code(one.symbol) for one in statuses if one.path == path and one.symbol)
            places.append(f"{symbols}{symbols and ' in '}{self._code_link(subject, path, path)}")
        return "; ".join(places)

    def _evidence(self, subject: Subject, item: Evidence) -> str:
        if item.kind in ("observation", "passage"):  # they mean nothing to another reader
            return ""
        if item.kind == "commit":
            what = escaped(item.locator[:7])
        else:
            what = self._code_link(subject, item.locator, path_in(item.locator))
        return f"{_VERBS.get(item.relation, '')}{escaped(item.kind, 20)} {what}"

    def _code_link(self, subject: Subject, label: str, path: str) -> str:
        """Only a versioned page has a fixed way to the code."""
        files = self._statements.checkout.files
        if self._workspace.versioned and (
            path in files or (path.endswith("/") and any(name.startswith(path) for name in files))
        ):
            return link(code(label), self._workspace.shown(subject.name), path)
        return code(label)

    def _page_link(self, subject: Subject, other: Subject) -> str:
        title = escaped(other.title)
        return link(title, subject.name, other.name) if other.about in self._linkable else title


def _section(statement: Statement) -> str:
    return _SECTION_OF_KIND.get(statement.claim.kind, "How it works")


def _reading_order(statement: Statement) -> tuple[int, str, int, str, str]:
    home, claim = statement.home, statement.claim
    place = (home.path, home.anchor.line) if home else ("", 0)
    return _RANKS[_section(statement)], *place, claim.observed_at, claim.id


def _words(statement: Statement) -> str:
    return escaped(statement.claim.text, _LONGEST)


def _said(statement: Statement) -> tuple[str, str]:
    claim, words = statement.claim, _words(statement)
    if claim.alternatives:
        options = "; ".join(escaped(option.rstrip("."), 200) for option in claim.alternatives[:5])
        words += f" *Turned down:* {options}."
    if statement.branch:
        words += f" *From unmerged branch {escaped(statement.branch)}.*"
    if claim.valid_to:
        words += f" *Until {escaped(claim.valid_to[:10])}.*"
    # Straight after other signs, a bracket could open an image or end a link.
    return words, " " * (not words.endswith((".", "。"))) + footnote(claim.id)


def index_lines(workspace: Workspace, pages: Sequence[Page]) -> list[str]:
    sections = defaultdict(list)
    for page in sorted(pages, key=lambda page: (page.title.lower(), page.name)):
        sections[_HEADING_OF_KIND.get(page.kind, "Topics")].append(_entry(workspace, page))
    sections["Workflows"] = [
        _entry(workspace, read_page(workspace, name)) for name in workspace.files("workflows")
    ]
    lines = [
        line for title in _ORDER if sections[title] for line in ("", f"## {title}", "", *sections[title])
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
