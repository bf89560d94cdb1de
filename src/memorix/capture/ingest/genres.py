"""Which documents are read without being named, and what is taken from each kind."""

import posixpath
import re
from typing import Literal

from memorix.capture.ingest.prose import Passage, passages, without_ours
from memorix.capture.ingest.statements import Statement, doubt_about
from memorix.core.redaction import redact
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
_RULE = re.compile(
    r"(?i)\b(?:must|never|always|don't|do not|should(?:n't)?|avoid|prefer|required?|only|make sure|ensure"
    r"|needs? to|instead of|rather than)\b|(?:^|: )(?:use|run|keep|add|put|follow|update)\b|必须|不要"
    r"|禁止"
)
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


def genre_of(path: str) -> Genre | None:
    if _SAMPLES.search(path):
        return None
    return next((genre for genre, pattern in _GENRES.items() if pattern.fullmatch(path)), None)


def read(path: str, text: str, genre: Genre) -> tuple[list[Statement], list[str]]:
    """A document's statements, and the folders or files to which it says that they apply."""
    text = text.replace("\xa0", " ")  # after a `#` or a `-`, it would hide a heading or a list
    document = _parsed(redact(without_ours(text)))
    is_markdown = not path.lower().endswith((".rst", ".txt", ".adoc"))
    if genre == "memory":  # the index's lines only point at the other files
        body = re.sub(r"(?m)^[-*] \[.*\]\(\S+\.md\).*$", "", document.body)
        document = Document(body, document.meta, body)
    found = list(passages(document.body, is_markdown))
    if genre == "decision" or (genre == "named" and _is_decision(document, found)):
        return _decision(document, found), []
    whole = " ".join(passage.alone for passage in found)
    if genre == "memory" and document.meta and 0 < len(whole) <= _LONGEST_WHOLE:  # one fact, with its reason
        return [_statement(whole)], []
    kept = [passage for passage in found if _says_something(passage, genre)]
    statements = {one.mark: one for one in (_statement(passage.alone) for passage in kept)}
    return list(statements.values()), _scope(path, document) if genre == "instructions" else []


def _parsed(text: str) -> Document:
    # Cursor writes `globs: *.ts`, which is not YAML.
    quoted = re.sub(r"(?m)^(globs: *)(\*.*)$", r"\1'\2'", text, count=1)
    try:
        return markdown_files.parse(quoted)
    except markdown_files.Malformed:
        return Document(text, {}, re.sub(r"(?s)\A\s*---\n.*?\n---\n", "", text))


def _statement(text: str) -> Statement:
    return Statement(text, "convention" if _RULE.search(text) else "note", doubt_about(text))


def _says_something(passage: Passage, genre: Genre) -> bool:
    text = passage.text
    words = len(re.findall(r"[^\W\u3040-\u9fff]+|[\u3040-\u9fff]{2}", passage.alone))
    if words < _LEAST_WORDS or text.endswith("?") or _PREAMBLE.search(text) or text.startswith("<"):
        return False
    if _POINTERS.fullmatch(passage.headings[-1]) or _AFTERTHOUGHT.match(text):
        return False
    is_rule, names_code = bool(_RULE.search(passage.alone)), "`" in text
    if genre == "contributing":
        is_social = _SOCIAL.search(" ".join([*passage.headings[1:], passage.lead, text])) or _ASIDE.search(
            text
        )
        return not is_social and ((is_rule and len(text.split()) > _LEAST_WORDS + 1) or text.startswith("`"))
    return is_rule or names_code or len(text.split()) > _LEAST_WORDS or not text.isascii()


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


def _scope(path: str, document: Document) -> list[str]:
    home = posixpath.dirname(
        re.split(r"(?:^|(?<=/))\.(?:claude|cursor|windsurf|github|clinerules)/", path)[0]
    )
    globs = [
        glob
        for key in ("paths", "globs", "applyTo")
        for one in document.strings(key)
        for glob in one.split(",")
    ]
    fixed = [re.sub(r"(?<![^/])[^/*?{\[]*+[*?{\[].*", "", glob.strip()).strip("/") for glob in globs]
    places = [posixpath.join(home, one) for one in fixed] if fixed and all(fixed) else [home]
    return list(dict.fromkeys(filter(None, places)))
