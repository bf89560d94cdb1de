"""The workflows of a workspace, what is wrong with them, and the cards by which a Workset knows them."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.ids import by_prefix
from memorix.core.redaction import redact
from memorix.core.sentences import sentences
from memorix.core.text import nearest, one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.sources import is_gone
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.markdown_files import cached
from memorix.knowledge.workspace.review import approvals
from memorix.knowledge.workspace.review.approvals import HeldFile
from memorix.knowledge.workspace.workflows.reading import malformed, read_workflow, written_key
from memorix.knowledge.workspace.workflows.starters import is_starter
from memorix.knowledge.workspace.workflows.workflow import FOLDER, Problem, Workflow

_log = logging.getLogger(__name__)
_CACHE = "workflows-6"  # raise the number when a file would give another card
_STEP_BYTES = 170
_MARKUP = re.compile(
    r"^\s*(?:(?:[-*+>]|#+|\d+[.)]|\[[ x]\])\s+)+|^\s*// turbo.*|^\s*(?:`{3}|~{3}|---).*|\*\*"
)


class Library(NamedTuple):
    workflows: list[Workflow]
    problems: list[Problem]
    held: list[tuple[Workflow, HeldFile]]  # not among `workflows`, until the user approves

    def withheld(self, reference: str) -> HeldFile | None:
        wanted = one_line(reference).strip("[]").casefold()
        return next((file for one, file in self.held if wanted in _names(one.name, one.id)), None)

    def get(self, reference: str) -> Workflow | None:
        """By id; failing that, by id in any case or by the file's name."""
        wanted = one_line(reference).strip("[]")
        exact = (workflow for workflow in self.workflows if workflow.id == one_line(reference))
        loose = (one for one in self.workflows if wanted.casefold() in _names(one.name, one.id))
        return next(exact, None) or next(loose, None)

    def find(self, reference: str) -> Workflow:
        """As `get`, or by the start of an id."""
        if workflow := self.get(reference):
            return workflow
        if file := self.withheld(reference):
            raise file.refusal()
        wanted = one_line(reference, 100)
        for problem in self.problems:
            if problem.is_error and wanted.casefold() in _names(problem.name):
                raise MemorixError(
                    f"{one_line(problem.name)}:{problem.line}: {problem.message} {problem.fix}"
                )
        if workflow := by_prefix(wanted, {one.id: one for one in self.workflows}, "workflows", "workflow:"):
            return workflow
        close = nearest(wanted, [workflow.id for workflow in self.workflows])
        hint = f"Did you mean {close[0]!r}?" if close else "`memorix knowledge workflow list` shows them."
        raise MemorixError(f"No workflow has the id {wanted!r}. {hint}")


def file_names(workspace: Workspace) -> list[str]:
    return [name for name in workspace.files(FOLDER) if not name.lower().endswith("/readme.md")]


def load(workspace: Workspace | None) -> Library:
    library = Library([], [], [])
    if not workspace:
        return library
    for name in file_names(workspace):
        try:
            text = markdown_files.read(workspace.file(name))
        except markdown_files.Malformed as error:
            library.problems.append(malformed(name, error))
            continue
        workflow, problems = read_workflow(name, text)
        if workflow and (file := approvals.held(workspace, name, text)):
            library.held.append((workflow, file))
            continue
        from_repository = bool(approvals.origin(workspace, name, text))
        library.problems.extend(problem.screened() if from_repository else problem for problem in problems)
        if not workflow:
            continue
        workflow = replace(workflow, from_repository=from_repository)
        if first := next((other for other in library.workflows if other.id == workflow.id), None):
            message = f"The id {workflow.id!r} is also that of {one_line(first.name)}."
            line = markdown_files.parse(text).line_of("id")
            library.problems.append(Problem("invalid-workflow", name, line, message, "Change one of them."))
        else:
            library.workflows.append(workflow)
    return library


def doubts(workspace: Workspace, workflow: Workflow, memory: Memory, checkout: Checkout) -> Iterator[Problem]:
    """The claims and the code that it refers to and that no longer stand."""

    def problem(rule: str, field: str, message: str, fix: str) -> Problem:
        document = markdown_files.parse(markdown_files.read(workspace.file(workflow.name)))
        line = document.line_of(written_key(document.meta, field))
        return Problem(rule, workflow.name, line, message, fix, is_error=False)

    for reference in gone_code(workflow.code, checkout):
        fix = "Check the steps that rely on it, then correct or remove the reference."
        yield problem("stale-workflow", "code", f"{reference} is not in the code.", fix)
    for reference in workflow.claims:
        if not (claim := memory.look_up(reference)):
            fix = "Correct the id, or have its author share the claim."
            yield problem("missing-evidence", "claims", f"No one claim has the id {reference}.", fix)
        elif claim.retired not in (None, "archived") or claim.disputed:
            later = memory.standing(claim)
            fix = f"Check the steps, then cite {later.id}." if later.id != claim.id else "Check the steps."
            message = f"The claim {reference} is {claim.retired or 'disputed'}."
            yield problem("stale-workflow", "claims", message, fix)


def gone_code(references: Sequence[str], checkout: Checkout) -> list[str]:
    """Of paths and `path::Symbol`s, those that are not here. Globs and others' ids can't be told."""
    told = (one for one in references if "*" not in one and not re.match(r"[a-z-]+:(?![:\d])|code-ref:", one))
    return [reference for reference in told if is_gone(checkout, reference)]


def _names(file: str, id_: str = "") -> set[str]:
    name, id_ = file.casefold(), id_.casefold()
    base = name.rpartition("/")[2]
    return {name, base, base.removesuffix(".md"), id_, id_.removeprefix("workflow:")} - {""}


class WorkflowCard(NamedTuple):
    id: str
    title: str
    is_active: bool
    triggers: Sequence[str]
    lenses: Sequence[str]
    code: Sequence[str]
    phases: int
    phase: str  # the first one's title, if it has one of its own
    step: str  # and how its instructions begin
    from_repository: bool
    is_risky: bool
    is_starter: bool  # it is ours, and says nothing yet of how this project works


def active_cards(workspace: Workspace) -> tuple[list[WorkflowCard], list[tuple[WorkflowCard, HeldFile]]]:
    """Those that may be served, and those that are held back. Files with errors are left out."""
    files = {}
    for name in file_names(workspace):
        try:
            text = markdown_files.read(workspace.root / name)
        except markdown_files.Malformed as error:
            _log.info("Left out %s: %s", name, error)
        else:
            files[digest(name, text)] = name, text
    wanted = {key: partial(_card, workspace, *file) for key, file in files.items()}
    cards = cached(workspace, _CACHE, wanted, lambda row: row and WorkflowCard(*row))
    by_id: dict[str, WorkflowCard] = {}
    held = []
    for key, card in cards.items():
        if card and card.is_risky and (file := approvals.held(workspace, *files[key])):
            held += [(card, file)] * card.is_active
        elif card:
            by_id.setdefault(card.id, card)
    return [card for card in by_id.values() if card.is_active], held


def _card(workspace: Workspace, name: str, text: str) -> WorkflowCard | None:
    if not (workflow := read_workflow(name, text)[0]):
        return None
    first, from_repository = workflow.phases[0], bool(approvals.origin(workspace, name, text))
    is_untitled = first.title == workflow.title
    return WorkflowCard(
        redact(workflow.id),
        one_line(redact(workflow.title), 200),
        workflow.status == "active",
        [redact(trigger) for trigger in workflow.triggers],
        [redact(lens) for lens in workflow.lenses],
        [redact(reference) for reference in workflow.code],
        len(workflow.phases),
        "" if is_untitled else one_line(redact(first.title), 60),
        _opening(redact(first.instructions or (workflow.description if is_untitled else ""))),
        from_repository,
        from_repository and bool(approvals.risks(name, text)),
        is_starter(workflow.id, [(one.title, one.instructions) for one in workflow.phases]),
    )


def _opening(instructions: str) -> str:
    """Whole sentences from the start. Where that isn't all, it says so."""
    text = ""
    for line in re.sub(r"(?s)<!--.*?-->", "", instructions[:4000]).split("\n"):
        if plain := one_line(_MARKUP.sub("", line)):
            is_item = not line.lstrip().startswith((plain[0], "**"))
            is_unended = text[-1:].isalnum() or text.endswith(("`", ")"))
            text += (";" if is_item and is_unended else "") + " " + plain
    shown = ""
    for sentence in sentences(text.strip()):
        if len(f"{shown} {sentence}".encode()) > _STEP_BYTES:
            cut = sentence.encode()[:_STEP_BYTES].decode(errors="ignore")
            return f"{shown} …".strip() if shown else (cut.rpartition(" ")[0] or cut) + "…"
        shown += f" {sentence.strip()}"
    return shown.strip()
