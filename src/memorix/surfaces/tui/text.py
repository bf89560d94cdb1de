"""What the tabs show, as styled text. Stored text only ever goes in as data, never as markup."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from textual.content import Content

from memorix.core.text import one_line
from memorix.health.doctor import Diagnosis
from memorix.health.status import Attention
from memorix.knowledge.claims.browsing import CodeChange, CodeChanges
from memorix.knowledge.claims.details import ClaimDetails, SourceJson
from memorix.knowledge.claims.report import ClaimJson, doubts
from memorix.knowledge.passages.browsing import Conversation
from memorix.knowledge.workspace.review.items import OpenedItem
from memorix.surfaces.wording.health import badges, describe

GOOD, WARNING, BAD = "$text-success", "$text-warning", "$text-error"
QUIET, ACCENT = "dim", "$text-primary"
_DIFF = {"+": GOOD, "-": BAD, "@": ACCENT}
_VERDICTS = {
    "holds": ("Holds: agents are told it as known.", GOOD),
    "check": ("Check it: agents get it only as a caution.", WARNING),
    "contradicted": ("Contradicted: the code has another value.", BAD),
}
_OUTDATED = "The file has changed since this was proposed."
SHORT_ID = 8
_MOST_LINES = 2000
_MOST_SOURCES = 50


def plain(text: str, style: str = "") -> Content:
    """One line."""
    return Content.assemble((one_line(text), style))


def spaced(*parts: Content) -> Content:
    return Content("  ").join(part for part in parts if part.plain)


def lines(*parts: Content) -> Content:
    return Content("\n").join(parts)


def claim_view(claim: ClaimDetails, code: CodeChanges) -> Content:
    marks = {"pinned": claim["pinned"], "verified": claim["verified"], "shared": claim["shared"]}
    facts = [claim["kind"], f"confidence {claim['confidence']:g}", *(word for word in marks if marks[word])]
    facts += [claim["review"]] * (claim["review"] != "approved")
    sections = {
        "Verdict": [plain(*_VERDICTS[claim["verdict"]])] * bool(claim["anchors"] and not claim["retired"]),
        "Conflicts": [
            _entry(plain(one["text"] or "Disputed", WARNING), plain(one["why"], QUIET))
            for one in claim["conflicts"]
        ],
        "Code": list(map(_place, code["anchors"])),
        "Rests on": [
            *map(_place, code["grounds"]),
            *(
                _entry(plain(f"who uses {one['symbol']}"), plain(", ".join(one["users"]), QUIET))
                for one in code["users"]
            ),
        ],
        "Matters when": [plain(claim["when"])] if claim["when"] else [],
        "Turned down": [plain(alternative) for alternative in claim["alternatives"]],
        "Evidence": [_source(source, claim["text"]) for source in claim["sources"][-_MOST_SOURCES:]],
        "History": [
            spaced(
                plain(event["at"][:10], QUIET),
                plain(f"{_retired(event['kind'])} by {event['by'] or 'unknown'}"),
                plain(event["reason"] or "", QUIET),
                plain(event["text"] or "" if event["claim"] != claim["id"] else "", "italic"),
            )
            for event in claim["history"]
        ],
    }
    state = plain(claim["id"][:SHORT_ID], ACCENT), plain(", ".join(facts), QUIET)
    head = spaced(*state, plain(doubts_of(claim), WARNING))
    return _sectioned([head, Content(), *_quoted(claim["text"], "bold")], sections)


def item_view(item: OpenedItem) -> Content:
    head = [
        spaced(plain(item["id"][:SHORT_ID], ACCENT), plain(item["kind"], QUIET)),
        Content(),
        *([plain(item["path"], "bold")] if item["path"] else []),
        plain(item["reason"]),
        *([plain(item["obstacle"] or _OUTDATED, WARNING)] if item["obstacle"] or item["outdated"] else []),
    ]
    claims = [
        lines(
            *_quoted(claim["text"], "" if item["diff"] else "bold"),
            spaced(plain(_grounds(claim), QUIET), plain(doubts_of(claim), WARNING)),
        )
        for claim in item["claims"]
    ]
    diffs = {"What the page says": _diff(item["gist"]), "Diff": _diff(item["diff"])}
    return _sectioned(head, {**diffs, "Claims": claims, "Evidence": list(map(plain, item["evidence"]))})


def conversation_view(read: Conversation) -> Content:
    """What a Workset may quote is bold."""
    title = f"Commit {read['commit'][:7]}" if read["commit"] else f"With {read['client'].capitalize()}"
    rows = [spaced(plain(title, f"bold {ACCENT}"), plain("forgotten" * read["forgotten"], WARNING))]
    rows += [plain("Earlier turns are left out.", QUIET)] * bool(read["before"])
    for turn in read["turns"]:
        notes = [turn["id"][:SHORT_ID], turn["at"][:10], *turn["places"][:3]]
        rows += [Content(), plain("  ".join(notes), ACCENT if turn["id"] == read["id"] else QUIET)]
        for by, own in groupby(turn["sentences"], itemgetter("by")):
            said = (plain(one["text"], "bold" if one["settles"] else QUIET * (by == "agent")) for one in own)
            name = "" if read["commit"] else "you: " if by == "person" else "agent: "
            rows.append(Content.assemble((f"▎{name}", ACCENT), Content(" ").join(said)))
        rows += [plain(f"Cited by [{one['short_id']}] {one['text']}", GOOD) for one in turn["claims"]]
    return lines(*rows, *[Content(), plain("Later turns are left out.", QUIET)] * bool(read["after"]))


def summary_view(summary: Attention) -> Content:
    facts = [
        plain(label, QUIET).pad_right(11 - len(label)) + plain(fact)
        for label, fact in describe(summary).items()
    ]
    marked = [
        _mark(badge["ok"], WARNING)
        + spaced(plain(badge["message"]), plain(badge["command"] * (not badge["ok"]), ACCENT))
        for badge in badges(summary)
    ]
    return _sectioned(facts, {"Attention": marked})


def check_rows(diagnosis: Diagnosis) -> Iterator[tuple[Content, Content]]:
    """The name and the finding of each check, failures first."""
    for check in sorted(diagnosis["checks"], key=lambda check: check["ok"] and not check["fixed"]):
        finding = plain("Fixed. " * check["fixed"] + check["message"], QUIET if check["ok"] else "")
        fix = [plain(f"Fix: {check['fix']}", ACCENT)] if check["fix"] else []
        yield _mark(check["ok"], BAD) + plain(check["name"]), lines(finding, *fix)


def readable_markdown(text: str) -> str:
    """Without anything that could drive a terminal, and with footnotes as numbers and a list."""
    text = "\n".join(_kept(line).plain for line in _cut(text.split("\n")))
    numbers = {name: at for at, name in enumerate(dict.fromkeys(re.findall(r"\[\^([\w-]+)\]", text)), 1)}
    definition = re.compile(r"^\[\^([\w-]+)\]:(.*)\n?", re.M)
    notes = sorted((numbers[name], note) for name, note in definition.findall(text))
    body = re.sub(r"\[\^([\w-]+)\]", lambda found: rf" \[{numbers[found[1]]}\]", definition.sub("", text))
    return body + "\n\n## Sources\n\n" * bool(notes) + "\n".join(rf"- \[{at}\]{note}" for at, note in notes)


def doubts_of(claim: ClaimJson) -> str:
    """A draft's status is unknown, which would read as if its code were."""
    words = map(_retired, doubts(claim))
    return ", ".join("not served" if word == "unknown" != claim["freshness"] else word for word in words)


def _retired(word: str) -> str:
    return "retired" if word == "forgotten" else word


def _place(one: CodeChange) -> Content:
    state = plain(one["change"] or "current", WARNING if one["bears"] else GOOD)
    return lines(_entry(plain(one["anchor"]), state), *(_diff(one["diff"]) if one["bears"] else []))


def _diff(diff: str | None) -> list[Content]:
    return [_kept(line, _DIFF.get(line[:1], "")) for line in _cut((diff or "").splitlines())]


def _grounds(claim: ClaimJson) -> str:
    cited = (f"{one['kind']} {one['locator']}" for one in claim["evidence"])
    anchors = (str(one["anchor"]) for one in claim["anchors"])
    return f"{claim['id'][:SHORT_ID]} {one_line(', '.join(dict.fromkeys([*anchors, *cited])), 300)}"


def _source(source: SourceJson, said: str) -> Content:
    revision = str((source["snapshot"] or {}).get("revision") or "")[:7]
    head = spaced(
        plain(source["relation"], BAD if source["relation"] == "contradicts" else GOOD),
        plain(f"{source['kind']} {source['locator']}"),
        plain(f"at {revision}" * bool(revision), QUIET),
    )
    return lines(head, *(_quoted(source["text"]) if source["text"] and source["text"] != said else []))


def _entry(title: Content, note: Content) -> Content:
    return lines(title, note.pad_left(2))


def _mark(ok: bool, style: str) -> Content:
    return Content.assemble(("✓ ", GOOD) if ok else ("✗ ", style))


def _quoted(text: str, style: str = "") -> list[Content]:
    """Behind a bar, so that no stored line can pass for one of ours."""
    return [Content.assemble(("▎", ACCENT), _kept(line, style)) for line in _cut(text.strip().splitlines())]


def _kept(line: str, style: str = "") -> Content:
    """One line with its spaces as they are."""
    parts = re.split(r"( +)", line.expandtabs(4))
    return Content.assemble(("".join(part if part[:1] == " " else one_line(part) for part in parts), style))


def _cut(rows: list[str]) -> list[str]:
    more = len(rows) - _MOST_LINES
    return [*rows[:_MOST_LINES], "", f"(and {more:,} more lines)"] if more > 0 else rows


def _sectioned(head: Sequence[Content], sections: Mapping[str, Sequence[Content]]) -> Content:
    rows = list(head)
    for heading, entries in sections.items():
        rows += [Content(), plain(heading, f"bold {ACCENT}"), *entries] if entries else []
    return lines(*rows)
