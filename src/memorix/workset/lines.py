"""A Workset's lines, and the prompt, summary and JSON made of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from memorix.core.text import one_line
from memorix.core.tokens import count_tokens
from memorix.workset.pages import NamedPage
from memorix.workset.quoting import inert, inert_entry, inert_path
from memorix.workset.recall import Caution, Known
from memorix.workset.starts import Start
from memorix.workset.verify import Verify
from memorix.workset.workflows import NextStep

Section = Literal["start", "claims", "cautions", "pages", "workflows", "verify"]

HEADINGS: dict[Section, str] = {
    "start": "Start",
    "claims": "Known",
    "cautions": "Careful",
    "pages": "Pages",
    "workflows": "Workflow",
    "verify": "Verify",
}
NOTHING = "Nothing known for this task."
_LONGEST_SYMBOL = 80
_FROM_REPOSITORY = " (from the repository)"


class Workset(TypedDict):
    """The lists hold what the prompt shows, in its order."""

    prompt: str
    tokens: int
    budget: int
    start: list[dict[str, Any]]
    claims: list[dict[str, Any]]
    pages: list[dict[str, Any]]
    workflows: list[dict[str, Any]]
    cautions: list[dict[str, Any]]
    verify: list[dict[str, Any]]
    snapshot: dict[str, Any]
    checkpoint: NotRequired[dict[str, Any]]  # if the task was to go on with earlier work


class Line(NamedTuple):
    section: Section
    text: str
    item: dict[str, Any]
    shorter: "Line | None" = None  # what to show if this doesn't fit


def start_line(start: Start) -> Line:
    symbols = [{"name": symbol.name, "line": symbol.line} for symbol in start.symbols]
    named = ", ".join(f"{inert(symbol.name, _LONGEST_SYMBOL)}:{symbol.line}" for symbol in start.symbols)
    text = f"{inert_path(start.path)}{': ' if named else ''}{named} ({inert(start.reason)})"
    shorter = start_line(start._replace(symbols=start.symbols[:-1])) if start.symbols else None
    return Line("start", text, {"path": start.path, "symbols": symbols, "reason": start.reason}, shorter)


def known_line(known: Known) -> Line:
    text = f"[{known.short_id}] {known.text}" + (f" ({known.note})" if known.note else "")
    return Line("claims", text, {**known.claim, "reason": known.reason})


def caution_line(caution: Caution) -> Line:
    text = inert_entry(caution.text)
    item = {"kind": caution.kind, "text": text, "claims": list(caution.claims)}
    item["reason"] = caution.reason or "it limits this Workset"
    briefer = caution.briefer
    shorter = replace(caution, text=briefer[0], briefer=briefer[1:]) if briefer else None
    return Line("cautions", text, item, caution_line(shorter) if shorter else None)


def page_line(page: NamedPage) -> Line:
    title = inert(page.title, 80)
    text = inert(f"{one_line(page.id, 100)}: {title}") + _FROM_REPOSITORY * page.from_repository
    return Line("pages", text, {**page._asdict(), "title": title})


def workflow_line(step: NextStep) -> Line:
    """Only the first phase. The count tells the agent that there is more to open."""
    text = inert(f"{step.id}: {step.next}") + f" (phase 1 of {step.phases})" * (step.phases > 1)
    text += _FROM_REPOSITORY * step.from_repository
    item: dict[str, Any] = {"id": step.id, "title": step.title, "next": step.next, "reason": step.reason}
    item["from_repository"] = step.from_repository
    shorter = workflow_line(step._replace(next=step.phase, phase="")) if step.phase else None
    return Line("workflows", text, item, shorter)


def verify_line(verify: Verify) -> Line:
    bare = Line("verify", verify.command, {"command": verify.command, "reason": verify.reason})
    # Some runners take no file, and then the reason is what names the test.
    return (
        bare._replace(text=f"{verify.command}  # {verify.reason}", shorter=bare)
        if _names_tests(verify)
        else bare
    )


def _names_tests(verify: Verify) -> bool:
    return verify.reason.startswith(("runs ", "includes "))


def prompt(lines: Sequence[Line]) -> str:
    rows = []
    for section, heading in HEADINGS.items():
        if own := [f"- {line.text}" for line in lines if line.section == section]:
            rows += [heading, *own]
    return "\n".join(rows)


def workset_of(lines: Sequence[Line], text: str, budget: int, snapshot: dict[str, Any]) -> Workset:
    def items(section: Section) -> list[dict[str, Any]]:
        return [line.item for line in lines if line.section == section]

    return Workset(
        prompt=text,
        tokens=count_tokens(text),
        budget=budget,
        start=items("start"),
        claims=items("claims"),
        pages=items("pages"),
        workflows=items("workflows"),
        cautions=items("cautions"),
        verify=items("verify"),
        snapshot=snapshot,
    )


def summary(workset: Workset) -> str:
    """The paths, and how much else there is. It states no claim, so it needs none of their cautions."""
    if not any(workset[section] for section in HEADINGS):
        return workset["prompt"]
    paths = ", ".join(inert_path(start["path"]) for start in workset["start"])
    kinds = ", ".join(dict.fromkeys(caution["kind"] for caution in workset["cautions"]))
    parts = [
        paths and f"Start: {paths}",
        len(workset["claims"]) and f"Known: {len(workset['claims'])}",
        kinds and f"Careful: {kinds}",
        len(workset["pages"]) and f"Pages: {_ids(workset['pages'])}",
        len(workset["workflows"]) and f"Workflow: {_ids(workset['workflows'])}",
        len(workset["verify"]) and f"Verify: {workset['verify'][0]['command']}",
    ]
    return "\n".join(str(part) for part in parts if part)


def _ids(items: Sequence[dict[str, Any]]) -> str:
    return ", ".join(inert(item["id"], 100) + _FROM_REPOSITORY * item["from_repository"] for item in items)
