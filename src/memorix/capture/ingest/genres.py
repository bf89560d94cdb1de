"""Which documents are read without being named, and what is taken from each kind."""

import re
from typing import Literal

from memorix.capture.ingest.prose import Passage, passages, without_ours
from memorix.capture.ingest.rule_files import RuleFile, read_rule_file
from memorix.capture.ingest.statements import Statement, doubt_about
from memorix.capture.ingest.wording import is_condition, is_demand, is_instruction, is_sentence, says_nothing
from memorix.core.globs import EVERYWHERE
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.markdown_files import Document

Genre = Literal["instructions", "decision", "contributing", "memory", "named"]

_TEXT = r"\.(?:md|markdown|rst|txt|adoc)"
_GENRES: dict[Genre, re.Pattern[str]] = {
    "instructions": re.compile(
        r"(?:.*/)?(?:AGENTS?(?:\.override)?\.md|CLAUDE(?:\.local)?\.md|GEMINI\.md|\.(?:cursor|windsurf"
        r"|cline)rules|\.(?:claude|cursor|windsurf)/rules/.*\.mdc?|\.clinerules/.*\.md)"
        r"|\.github/(?:copilot-instructions|instructions/.*\.instructions)\.md"
    ),
    "decision": re.compile(
        rf"(?i)(?:.*/)?(?:(?:adrs?|decisions|(?:architecture[-_])?decision[-_]records"
        rf"|architecture[-_]decisions)/(?:.*/)?(?!readme|index)[^/]*|adr[-_]?\d[^/]*)(?<!template){_TEXT}"
    ),
    "contributing": re.compile(rf"(?i)(?:\.github/|docs?/)?contributing(?:{_TEXT})?"),
}
_SAMPLES = re.compile(r"(?i)(?:^|/)(?:fixtures?|testdata|examples?|samples?|templates?)/")
_GUIDANCE = re.compile(r"(?i)(?:^|: |\(\d+\) )(?:use|run|keep|add|put|follow|update)\b")
# What a guide says to people about joining in, which no coding task needs.
_SOCIAL = re.compile(
    r"(?i)\b(?:conduct|licen[sc]\w*|cla|copyright|community|questions?|support|sponsor\w*|donat\w*|thanks?"
    r"|credits|report\w*|issues?|feature requests?|feedback|discord|slack|forum|mailing|fork\w*|clone|github"
    r"|maintainers?|triag\w*|contents|vulnerabilit\w*|security|welcome|contributors?|git)\b|https?://"
    r"|\b(?:squash\w*|backport\w*|submitting|accepted|examples)\b"
)
_ASIDE = re.compile(r"(?i)\b(?:pull requests?|prs?|contribut\w+|review\w*|branch\w*|you can|feel free)\b")
_POINTERS = re.compile(
    r"(?i)\W*(?:further reading|see also|(?:useful )?(?:links|resources)|(?:table of )?contents)"
)
# Said of the paragraph before, which it can't do without.
_AFTERTHOUGHT = re.compile(
    r"(?:This|That|It) (?:is|keeps|makes|means|ensures|helps|allows|avoids|will|way)\b"
)
_PREAMBLE = re.compile(r"(?i)^this (?:file|document|guide) (?:provides|contains|describes|is)\b|^@\S+$")
_STATUS = re.compile(r"(?im)^[ \t#*_|>:-]*+(?:status|状态)[\s*_:：|=~-]*(\w+)(.*(?:\n\s*\w.*)?)")
_ENDED = re.compile(
    r"(?i)^(?:supersed|supercede|deprecat|reject|obsolete|withdrawn|replaced|declined|abandon)"
)
_ACCEPTED = re.compile(r"(?i)accept|approved|adopted|implemented|decided|active|final|done|amended|已接受")
_LEAST_WORDS = 3
_LONGEST_WHOLE = 600
_LONGEST_SITUATION = 240


def genre_of(path: str) -> Genre | None:
    if _SAMPLES.search(path):
        return None
    return next((genre for genre, pattern in _GENRES.items() if pattern.fullmatch(path)), None)


def read(path: str, text: str, genre: Genre) -> tuple[list[Statement], list[str]]:
    """A document's statements, and the folder that they are all about, if there is one."""
    text = redact(without_ours(text.replace("\xa0", " ")))  # after a `#` or a `-`, it would hide them
    head = read_rule_file(path, text) if genre == "instructions" else RuleFile(text)
    document = Document(text, {}, head.body) if genre == "instructions" else _parsed(text)
    is_markdown = not path.lower().endswith((".rst", ".txt", ".adoc"))
    if genre == "memory":  # the index's lines only point at the other files
        body = re.sub(r"(?m)^[-*] \[.*\]\(\S+\.md\).*$", "", document.body)
        document, head = (
            Document(body, document.meta, body),
            head._replace(description=document.string("description")),
        )
    found = list(passages(document.body, is_markdown))
    if genre == "decision" or (genre == "named" and _is_decision(document, found)):
        return _decision(document, found), []
    whole = " ".join(passage.alone for passage in found)
    if genre == "memory" and document.meta and 0 < len(whole) <= _LONGEST_WHOLE:  # one fact, with its reason
        return [_statement(Passage(whole, ("",)), genre, head)], []
    if head.description and not found and EVERYWHERE not in head.globs:  # it is all examples
        found = [Passage(head.description, ("",))]
    kept = (_statement(passage, genre, head) for passage in found if _says_something(passage, genre))
    return list({one.mark: one for one in kept}.values()), [head.folder] * bool(head.folder)


def _parsed(text: str) -> Document:
    try:
        return markdown_files.parse(text)
    except markdown_files.Malformed:
        return Document(text, {}, re.sub(r"(?s)\A\s*---\n.*?\n---\n", "", text))


def _statement(passage: Passage, genre: Genre, head: RuleFile) -> Statement:
    text = passage.alone
    is_rule = is_demand(text) or is_instruction(passage.text) or is_condition(passage.lead)
    # The title of a file for the whole project is no one statement's situation.
    around = passage if head.name else passage._replace(headings=passage.headings[1:] or passage.headings)
    when = one_line(
        "; ".join(filter(None, (*around.situation, head.name, head.description))), _LONGEST_SITUATION
    )
    doubt = doubt_about(text, is_instruction=genre in ("instructions", "contributing"))
    return Statement(text, "convention" if is_rule else "note", doubt, when=when, globs=head.globs)


def _says_something(passage: Passage, genre: Genre) -> bool:
    text = passage.text
    words = len(re.findall(r"[^\W\u3040-\u9fff]+|[\u3040-\u9fff]{2}", passage.alone))
    if words < _LEAST_WORDS or text.endswith("?") or _PREAMBLE.search(text) or text.startswith("<"):
        return False
    if _POINTERS.fullmatch(passage.headings[-1]) or _AFTERTHOUGHT.match(text) or says_nothing(text):
        return False
    is_rule, names_code = is_demand(passage.alone) or bool(_GUIDANCE.search(passage.alone)), "`" in text
    if genre == "contributing":
        is_social = _SOCIAL.search(" ".join([*passage.headings[1:], passage.lead, text])) or _ASIDE.search(
            text
        )
        return not is_social and ((is_rule and len(text.split()) > _LEAST_WORDS + 1) or text.startswith("`"))
    is_whole = is_sentence(text) or len(text.split()) > _LEAST_WORDS
    return is_rule or names_code or is_whole or not text.isascii()


def _is_decision(document: Document, found: list[Passage]) -> bool:
    return bool(_status(document) and _chosen(found))


def _status(document: Document) -> str:
    if stated := document.string("status"):
        return stated
    found = _STATUS.search(document.body)
    # adr-tools leaves "Accepted" where it is, and adds a line below it.
    return "" if not found else "superseded" if re.search(r"(?i)super[sc]eded by", found[2]) else found[1]


def _chosen(found: list[Passage]) -> list[Passage]:
    heading = r"(?i)[\d. ]*(?:the )?(?:decision(?: outcome)?|outcome|决定|决策):?"
    return [one for one in found if re.fullmatch(heading, one.headings[-1])] or [
        one for one in found if re.match(r"(?i)decision:|we (?:will|decided|chose)\b|chosen option", one.text)
    ]


def _decision(document: Document, found: list[Passage]) -> list[Statement]:
    """One claim for a record: its title and what it decided. Its context and options are not facts."""
    status, chosen = _status(document), _chosen(found)
    if _ENDED.match(status) or not chosen:
        return []
    title = re.sub(r"(?i)^(?:adr)?[\s#-]*\d+[.:\s-]*", "", chosen[0].headings[0] or document.string("title"))
    text, lead = f"{title.rstrip('.')}:" * bool(title), ""
    for at, passage in enumerate(chosen):
        addition = f"{passage.lead}: " * (passage.lead not in ("", lead)) + passage.text
        if at and len(text) + len(addition) > _LONGEST_WHOLE:
            break
        stop = "." * (addition[-1].isalnum() and not addition.endswith((" because", " and", " or")))
        text, lead = f"{text} {addition}{stop}".strip(), passage.lead
    is_open = status and not _ACCEPTED.match(status)
    return [
        Statement(text, "decision", "The decision is not accepted yet." if is_open else doubt_about(text))
    ]
