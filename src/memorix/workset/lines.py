"""A Workset's lines as values, and the prompt, JSON and summary that are made of them.

To add a section: give it a heading and a class of line here, a list in `Workset` and `workset_json`, a part
in `summary`, a turn in `tuning.TURNS`, and a step in `pipeline.build_workset`. To keep hooks from repeating
it after a JSON answer, name its field in `surfaces.hooks.repeats`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, NotRequired, TypedDict, TypeVar

from memorix.core.text import one_line
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.report import ClaimJson
from memorix.workset import tuning
from memorix.workset.quoting import inert, inert_entry, inert_path, quoted

if TYPE_CHECKING:
    from memorix.codegraph.outline import Symbol
    from memorix.codegraph.snapshot import Snapshot

Section = Literal[
    "checkpoint", "start", "uses", "claims", "earlier", "cautions", "also", "pages", "workflows", "verify"
]
HEADINGS: dict[Section, str] = {  # in the prompt's order
    "checkpoint": "Last time",
    "start": "Start",
    "uses": "Uses",
    "claims": "Known",
    "earlier": "Earlier",
    "cautions": "Careful",
    "also": "Also",
    "pages": "Pages",
    "workflows": "Workflow",
    "verify": "Verify",
}
NOTHING = "Nothing known for this task."
FROM_REPOSITORY = " (from the repository)"
_LONGEST_SYMBOL = 80
NEEDED = 0.4  # the worth from which a quotation is incomplete without a sentence

CautionKind = Literal["stale", "conflict", "incomplete", "provider", "failed_gate"]
Ground = Literal[
    "named",  # the task names or quotes it
    "memory",  # a claim points to it
    "in hand",  # the conversation is already at work there
    "match",  # it shares words, code or history with the task
    "convention",  # the project's layout or manifests call for it
    "news",  # it happened, and bears on any task
    "limit",  # it says what this Workset could not see, and so is nothing by itself
    "ledger fault",  # likewise, where the ledger could not be read
]


class Reason(NamedTuple):
    """Why a line is there. Code decides by its `ground`; its `text` is only ever shown."""

    ground: Ground
    text: str


LIMIT = Reason("limit", "it limits this Workset")


@dataclass(frozen=True, kw_only=True)
class Line(ABC):
    section: ClassVar[Section]
    reason: Reason
    claims: tuple[str, ...] = ()  # the ids of those that it tells of
    left_out: int = 0  # how many more claims were worth telling
    asked: str = ""  # what was looked up, which makes it news to one who has been told of its subject

    @property
    @abstractmethod
    def subject(self) -> str:
        """What it is about, however it is worded: a path, a command or an id."""

    @abstractmethod
    def _words(self) -> str: ...

    def shorter(self) -> Line | None:
        """What to show if this doesn't fit."""
        return None

    @property
    def heading(self) -> str:
        return HEADINGS[self.section]

    @property
    def text(self) -> str:
        more = f"+{self.left_out}" if self.left_out < 10 else "10+"  # the search stops at some point
        return f"{self._words()} ({more} more left out)" if self.left_out else self._words()

    @property
    def row(self) -> str:
        return f"- {self.text}"

    @property
    def is_aside(self) -> bool:
        """Whether it only qualifies the other lines."""
        return self.reason.ground in ("limit", "ledger fault")

    def forms(self) -> Iterator[Line]:
        """Itself, and then ever shorter."""
        form: Line | None = self
        while form:
            yield form
            form = form.shorter()


@dataclass(frozen=True)
class Recap(Line):
    """One fact from a checkpoint."""

    section = "checkpoint"
    fact: str
    under: str  # its heading, which says whose checkpoint it is

    @property
    def subject(self) -> str:
        return self.fact

    @property
    def heading(self) -> str:
        return self.under

    def _words(self) -> str:
        return self.fact


@dataclass(frozen=True)
class Start(Line):
    section = "start"
    path: str
    probability: float  # that this is a file to change
    symbols: tuple[Symbol, ...] = ()

    @property
    def subject(self) -> str:
        return self.path

    @property
    def is_guess(self) -> bool:
        return self.probability < tuning.SURE_START and self.reason.ground not in ("convention", "in hand")

    @property
    def place(self) -> str:
        lead = "still " if self.reason.ground == "in hand" else "maybe " * self.is_guess
        return lead + inert_path(self.path)

    def _words(self) -> str:
        named = ", ".join(
            f"{inert(one.name, _LONGEST_SYMBOL)}:{one.line}"
            + f"-{one.last_line}" * (one.last_line > one.line)
            for one in self.symbols
        )
        return f"{self.place}{': ' if named else ''}{named} ({inert(self.reason.text)})"

    def shorter(self) -> Line | None:
        return replace(self, symbols=self.symbols[:-1]) if self.symbols else None

    def to_json(self) -> StartJson:
        symbols = [
            SymbolJson(name=one.name, line=one.line, end_line=max(one.line, one.last_line))
            for one in self.symbols
        ]
        return {"path": self.path, "symbols": symbols, "reason": self.reason.text, "guess": self.is_guess}


@dataclass(frozen=True)
class Tally(Line):
    """How many uses a name has, whether all are listed, and those that no start shows."""

    section = "uses"
    words: str  # one safe line
    counts: TallyJson

    @property
    def subject(self) -> str:
        return self.words

    def _words(self) -> str:
        return self.words


@dataclass(frozen=True)
class Known(Line):
    section = "claims"
    claim: ClaimJson
    short_id: str
    excerpt: str  # one safe line: the claim, or its best sentences
    provenance: str  # like "3f2a91c, confirmed 2x"; may be empty

    @property
    def subject(self) -> str:
        return self.claim["id"]

    def _words(self) -> str:
        return f"[{self.short_id}] {self.excerpt}" + (f" ({self.provenance})" if self.provenance else "")

    def to_json(self) -> KnownJson:
        return {**self.claim, "reason": self.reason.text}


class Spoken(NamedTuple):
    """One sentence of a quotation."""

    by: str  # "user", the agent's name, or empty in a commit
    text: str
    worth: float
    place: int  # among the sentences of its conversation, which shows where something is left out


@dataclass(frozen=True)
class Earlier(Line):
    """What was said in a conversation or a commit. It is evidence, and no checked claim."""

    section = "earlier"
    id: str
    short_id: str
    kind: Literal["conversation", "commit"]
    date: str
    origin: str  # like "commit 3f2a91c by Ada"; empty for a conversation, whose sentences say who spoke
    said: tuple[Spoken, ...]  # in order
    change: str = ""  # what has happened to its code since
    after: str = ""  # the id of a later passage on its subject, without which it is never shown
    is_cut: bool = False  # some of what was settled is left out

    @property
    def subject(self) -> str:
        return self.id

    def _words(self) -> str:
        quotes = " ".join(f"{by}: " * bool(by) + quoted(inert(text)) for by, text in self._speeches())
        asides = (
            "older: where they differ, the line above holds" * bool(self.after),
            inert(self.change),
            "cut; open its id" * self.is_cut,
        )
        aside = "; ".join(filter(None, asides))
        lead = f"{self.date}, {inert(self.origin)}:" if self.origin else f"{self.date},"
        return f"[{self.short_id}] {lead} {quotes}" + f" ({aside})" * bool(aside)

    def _speeches(self) -> Iterator[tuple[str, str]]:
        for by, run in groupby(self.said, key=lambda one: one.by):
            first, *rest = own = [*run]
            gaps = (_gap(*pair) for pair in pairwise(own))
            yield by, first.text + "".join(gap + one.text for gap, one in zip(gaps, rest, strict=True))

    def shorter(self) -> Line | None:
        least = min(self.said, key=lambda one: one.worth)
        rest = tuple(one for one in self.said if one is not least)
        return replace(self, said=rest, is_cut=self.is_cut or least.worth >= NEEDED) if rest else None

    def to_json(self) -> EarlierJson:
        speeches = [*self._speeches()]
        return {
            "id": self.id,
            "kind": self.kind,
            "date": self.date,
            "text": " … ".join(text for _, text in speeches),
            "by": [self.origin] if self.origin else [*dict.fromkeys(by for by, _ in speeches)],
            "changed": self.change or None,
            "amended_by": self.after or None,
            "reason": self.reason.text,
        }


def _gap(before: Spoken, after: Spoken) -> str:
    if after.place > before.place + 1:
        return " … "
    return " " if before.text.endswith((".", "!", "?", ":", "。")) else ". "


@dataclass(frozen=True)
class Caution(Line):
    section = "cautions"
    kind: CautionKind
    message: str
    briefer: tuple[str, ...] = ()  # ever shorter messages, for a small budget
    reason: Reason = field(default=LIMIT, kw_only=True)

    @property
    def subject(self) -> str:
        return self.claims[0] if self.claims else (self.message, *self.briefer)[-1]

    def _words(self) -> str:
        return inert_entry(self.message)

    def shorter(self) -> Line | None:
        return replace(self, message=self.briefer[0], briefer=self.briefer[1:]) if self.briefer else None

    def to_json(self) -> CautionJson:
        return {
            "kind": self.kind,
            "text": self._words(),
            "claims": [*self.claims],
            "reason": self.reason.text,
        }


@dataclass(frozen=True)
class Also(Line):
    """What a change like this one usually brings along. Its reason gives the count."""

    section = "also"
    path: str  # a folder ends with a slash
    chance: float  # that the change needs it

    @property
    def subject(self) -> str:
        return self.path

    def _words(self) -> str:
        return f"{inert_path(self.path)} ({inert(self.reason.text)})"

    def to_json(self) -> AlsoJson:
        return {"path": self.path, "reason": self.reason.text}


@dataclass(frozen=True)
class NamedPage(Line):
    section = "pages"
    id: str
    title: str
    path: str
    from_repository: bool

    @property
    def subject(self) -> str:
        return self.id

    def _words(self) -> str:
        return inert(f"{one_line(self.id, 100)}: {self.title}") + FROM_REPOSITORY * self.from_repository

    def to_json(self) -> PageJson:
        return {
            "id": self.id,
            "title": self.title,
            "path": self.path,
            "reason": self.reason.text,
            "from_repository": self.from_repository,
        }


@dataclass(frozen=True)
class NextStep(Line):
    """A workflow's first phase. The count of phases tells the agent that there is more to open."""

    section = "workflows"
    id: str
    title: str
    next: str
    phase: str  # the first one's title; may be empty
    phases: int
    from_repository: bool

    @property
    def subject(self) -> str:
        return self.id

    def _words(self) -> str:
        count = f" (phase 1 of {self.phases})" if self.phases > 1 else ""
        return inert(f"{self.id}: {self.next}") + count + FROM_REPOSITORY * self.from_repository

    def shorter(self) -> Line | None:
        return replace(self, next=self.phase, phase="") if self.phase else None

    def to_json(self) -> WorkflowJson:
        return {
            "id": self.id,
            "title": self.title,
            "next": self.next,
            "reason": self.reason.text,
            "from_repository": self.from_repository,
        }


@dataclass(frozen=True)
class Verify(Line):
    section = "verify"
    command: str
    note: str = ""  # where it comes from, and the test that it runs if it names none

    @property
    def subject(self) -> str:
        return self.command

    def _words(self) -> str:
        return f"{self.command}  # {self.note}" if self.note else self.command

    def shorter(self) -> Line | None:
        return replace(self, note="") if self.note else None

    def to_json(self) -> VerifyJson:
        return {"command": self.command, "reason": self.reason.text}


_Kind = TypeVar("_Kind", bound=Line)


def only(kind: type[_Kind], lines: Sequence[Line]) -> list[_Kind]:
    return [line for line in lines if isinstance(line, kind)]


def by_section(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """The lines of each section that has any, in the prompt's order."""
    return filter(None, ([line for line in lines if line.section == section] for section in HEADINGS))


def prompt(lines: Sequence[Line]) -> str:
    return "\n".join(row for own in by_section(lines) for row in (own[0].heading, *(one.row for one in own)))


class SymbolJson(TypedDict):
    name: str
    line: int
    end_line: int


class StartJson(TypedDict):
    path: str
    symbols: list[SymbolJson]
    reason: str
    guess: bool  # the prompt says "maybe"


class PlaceJson(TypedDict):
    path: str
    lines: list[int]


class TallyJson(TypedDict):
    name: str
    uses: int  # lines of code, without the definitions
    calls: int  # among those
    files: int  # that have a use
    mentions: int  # lines of comments, strings and documents
    complete: bool  # `places` has them all, and no file went unsearched
    places: list[PlaceJson]  # with the definitions


class KnownJson(ClaimJson):
    reason: str


class EarlierJson(TypedDict):
    id: str
    kind: Literal["conversation", "commit"]
    date: str
    text: str
    by: list[str]
    changed: str | None  # what has happened to its code since
    amended_by: str | None  # the id of a later passage on its subject
    reason: str


class CautionJson(TypedDict):
    kind: CautionKind
    text: str
    claims: list[str]
    reason: str


class AlsoJson(TypedDict):
    path: str
    reason: str


class _FromWorkspace(TypedDict):
    id: str
    title: str
    reason: str
    from_repository: bool


class PageJson(_FromWorkspace):
    path: str


class WorkflowJson(_FromWorkspace):
    next: str


class VerifyJson(TypedDict):
    command: str
    reason: str


class CheckpointJson(TypedDict):
    conversation: str
    agent: str
    at: str
    lines: list[str]


class Workset(TypedDict):
    """The lists hold what the prompt shows, in its order."""

    prompt: str
    tokens: int
    budget: int
    start: list[StartJson]
    uses: list[TallyJson]
    claims: list[KnownJson]
    earlier: list[EarlierJson]
    also: list[AlsoJson]
    pages: list[PageJson]
    workflows: list[WorkflowJson]
    cautions: list[CautionJson]
    verify: list[VerifyJson]
    snapshot: dict[str, Any]
    checkpoint: NotRequired[CheckpointJson]  # if the task was to go on with earlier work


def workset_json(lines: Sequence[Line], text: str, budget: int, snapshot: Snapshot) -> Workset:
    return Workset(
        prompt=text,
        tokens=count_tokens(text),
        budget=budget,
        start=[line.to_json() for line in only(Start, lines)],
        uses=[line.counts for line in only(Tally, lines)],
        claims=[line.to_json() for line in only(Known, lines)],
        earlier=[line.to_json() for line in only(Earlier, lines)],
        also=[line.to_json() for line in only(Also, lines)],
        pages=[line.to_json() for line in only(NamedPage, lines)],
        workflows=[line.to_json() for line in only(NextStep, lines)],
        cautions=[line.to_json() for line in only(Caution, lines)],
        verify=[line.to_json() for line in only(Verify, lines)],
        snapshot=snapshot.to_json(),
    )


def summary(lines: Sequence[Line]) -> str:
    """Any recap, the paths, and how much else there is. It states no claim, so it needs no caution's text."""
    parts: dict[Section, str] = {
        "start": ", ".join(start.place for start in only(Start, lines)),
        "uses": ", ".join(str(line.counts["uses"]) for line in only(Tally, lines)),
        "claims": str(len(only(Known, lines)) or ""),
        "earlier": ", ".join(line.short_id for line in only(Earlier, lines)),
        "cautions": ", ".join(dict.fromkeys(caution.kind for caution in only(Caution, lines))),
        "also": ", ".join(inert_path(line.path) for line in only(Also, lines)),
        "pages": _ids(only(NamedPage, lines)),
        "workflows": _ids(only(NextStep, lines)),
        "verify": "".join(verify.command for verify in only(Verify, lines)[:1]),
    }
    rows = [f"{HEADINGS[section]}: {part}" for section, part in parts.items() if part]
    return "\n".join(filter(None, (prompt(only(Recap, lines)), *rows)))


def _ids(lines: Sequence[NamedPage | NextStep]) -> str:
    return ", ".join(inert(line.id, 100) + FROM_REPOSITORY * line.from_repository for line in lines)
