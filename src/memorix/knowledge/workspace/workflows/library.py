"""The workflows of a workspace, and what is wrong with them."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.prefixes import by_prefix
from memorix.core.text import one_line
from memorix.knowledge.claims.locators import is_gone
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.review import approvals
from memorix.knowledge.workspace.review.approvals import Held
from memorix.knowledge.workspace.workflows.model import FOLDER, Problem, Workflow
from memorix.knowledge.workspace.workflows.reading import malformed, read_workflow, written_key


class Library(NamedTuple):
    workflows: list[Workflow]
    problems: list[Problem]
    held: list[tuple[Workflow, Held]]  # not among `workflows`, until the user approves

    def withheld(self, reference: str) -> Held | None:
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
        close = get_close_matches(wanted, [workflow.id for workflow in self.workflows], 1)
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
            text = markdown.read(workspace.file(name))
        except markdown.Malformed as error:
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
            line = markdown.parse(text).line_of("id")
            library.problems.append(Problem("invalid-workflow", name, line, message, "Change one of them."))
        else:
            library.workflows.append(workflow)
    return library


def problems(workspace: Workspace, memory: Memory, checkout: Checkout) -> list[Problem]:
    """All that lint has to say about the workflows."""
    from memorix.knowledge.workspace.workflows import adapters

    workflows, found, held = load(workspace)
    for workflow, _ in held:
        for agent in adapters.FORMATS:
            if (adapter := adapters.plan(workflow, agent, checkout.root)).action in ("update", "unchanged"):
                message = f"Agents still load {adapter.path}, though its workflow is not approved."
                fix = "Approve the workflow, or delete that file."
                found.append(Problem("unapproved", workflow.name, 1, message, fix, is_error=False))
    for workflow in workflows:
        if workflow.status != "archived":
            found += doubts(workspace, workflow, memory, checkout)
        for agent in adapters.FORMATS:
            if (adapter := adapters.plan(workflow, agent, checkout.root)).action == "update":
                fix = f"Run `memorix knowledge workflow apply {shlex.quote(workflow.id)} --agent {agent}`."
                message = f"{adapter.path} was rendered from an earlier version."
                found.append(Problem("stale-workflow", workflow.name, 1, message, fix, is_error=False))
    return found


def doubts(workspace: Workspace, workflow: Workflow, memory: Memory, checkout: Checkout) -> Iterator[Problem]:
    """The claims and the code that it refers to and that no longer stand."""

    def problem(rule: str, field: str, message: str, fix: str) -> Problem:
        document = markdown.parse(markdown.read(workspace.file(workflow.name)))
        line = document.line_of(written_key(document.meta, field))
        return Problem(rule, workflow.name, line, message, fix, is_error=False)

    for reference in gone_code(workflow.code, checkout):
        fix = "Check the steps that rely on it, then correct or remove the reference."
        yield problem("stale-workflow", "code", f"{reference} is not in the code.", fix)
    for reference in workflow.claims:
        try:
            claim = memory.find(reference)
        except MemorixError:
            fix = "Correct the id, or have its author share the claim."
            yield problem("missing-evidence", "claims", f"No one claim has the id {reference}.", fix)
            continue
        if claim.retired not in (None, "archived") or claim.disputed:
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
