"""A document's text into statements that make sense without the rest of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memorix.capture.ingest.statements import LEANS_BACK
from memorix.core import markdown
from memorix.core.sentences import sentences
from memorix.core.text import one_line

_ONE_LINE = 220
_LONGEST = 600
_LONGEST_CONTEXT = 120
_SHORT = 50
_MOST_COMMANDS = 12
_OURS = re.compile(
    r"(?ms)^[ \t]*<!--\s*memorix:(?:begin|generated)\b.*?(?:<!--\s*memorix:end\b.*?-->|\Z)"
    r"|^(#{1,3}) Memorix\b.*?(?=^(?!\1#)#{1,3} |\Z)"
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

    @property
    def alone(self) -> str:
        """With as much of its context as it needs."""
        titles = self.headings[1:] or [title for title in self.headings if _TURNS.search(title)]
        titles = [title for title in titles if not _PLAIN_HEADING.fullmatch(title)]
        needs_lead = len(self.lead) <= _SHORT or len(self.text) <= _SHORT or _BINDS.search(self.lead)
        lead = self.lead if needs_lead else ""
        context = [*(title for title in titles[:-1] if _TURNS.search(title)), *titles[-1:], lead]
        return ": ".join([*(part.rstrip(":.") for part in context if part), self.text])


def without_ours(text: str) -> str:
    """What Memorix wrote into a document, it must not learn from it. Line numbers stay as they were."""
    return _OURS.sub(lambda found: "\n" * found[0].count("\n"), text)


def passages(text: str, is_markdown: bool = True) -> Iterator[Passage]:
    if not is_markdown:
        text = _as_markdown(text)
    tokens = markdown.parser().disable("inline").parse(text)
    headings: dict[int, str] = {}
    leads: list[str] = []  # of each open list
    last = ""  # the sentence just read
    row: list[str] | None = None
    for at, token in enumerate(tokens):
        above = tokens[at - 1]
        titles = tuple(headings.values()) if 1 in headings else ("", *headings.values())
        lead = ": ".join(filter(None, leads))
        if token.type.endswith("list_open"):
            introduces = last.endswith(":") or (bool(leads) and len(last) <= _LONGEST_CONTEXT)
            leads.append(last.rstrip(":") if introduces else "")
        elif token.type.endswith("list_close"):
            leads.pop()
            last = ""
        elif token.type == "tr_open":
            row = [] if above.type != "thead_open" else None
        elif token.type == "tr_close" and row and any(row):
            yield Passage(": ".join(filter(None, row)), titles)
        elif token.type == "inline" and above.type in ("td_open", "th_open"):
            row = None if row is None else [*row, _plain(token.content)]
        elif token.type == "inline" and above.type == "heading_open":
            level = int(above.tag[1])
            headings = {depth: title for depth, title in headings.items() if depth < level}
            headings[level], last = one_line(_plain(token.content))[:_LONGEST_CONTEXT], ""
        elif token.type == "inline":
            parts = list(_runs(_plain(token.content), whole=bool(leads)))
            last = sentences(parts[-1])[-1] if parts else ""
            if last.endswith(":"):
                parts[-1] = parts[-1].removesuffix(last).strip()
            yield from (Passage(part, titles, lead) for part in parts if part and len(part) <= _LONGEST)
        elif token.type in ("fence", "code_block") and token.info.strip().lower() in _SHELLS:
            said = last.rstrip(":") if last.endswith(":") else ""
            yield from (Passage(line, titles, said or lead) for line in _commands(token.content))
            last = ""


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
