"""A workflow as its file states it and as an agent is given it, and the problems that a file can have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace.review.approvals import HeldFile, harmless

FOLDER = "workflows"
_LONGEST_SLUG = 47
STATUSES = ("draft", "active", "archived")
LENSES = (
    *("bugfix", "release", "migration", "review", "feature", "refactor"),
    *("docs", "test", "onboarding", "question", "general"),
)


class Phase(NamedTuple):
    id: str
    title: str
    instructions: str = ""
    branches: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    gates: tuple[str, ...] = ()


@dataclass(frozen=True)
class Workflow:
    name: str  # of its file, within the workspace
    id: str
    title: str
    description: str = ""
    status: str = "active"
    version: str = "1"
    triggers: tuple[str, ...] = ()
    lenses: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    guardrails: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    final_gates: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    code: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    phases: tuple[Phase, ...] = ()
    notes: str = ""  # what the body says outside the phases
    from_repository: bool = False  # its file is one of the repository's, or a copy of one

    @property
    def gates(self) -> list[str]:
        """Those of its phases and its own, each once."""
        every = (*(gate for phase in self.phases for gate in phase.gates), *self.final_gates)
        return list({gate_key(gate): gate for gate in every}.values())


class Finding(TypedDict):
    rule: str
    severity: Literal["error", "warning"]
    path: str
    line: int
    message: str
    fix: str


class Problem(NamedTuple):
    rule: str
    name: str  # of the file, within the workspace
    line: int
    message: str
    fix: str
    is_error: bool = True  # an error keeps the workflow from being used
    compiling_mends: bool = False  # its fix is to have Memorix write its own files again
    claim: str = ""  # the short id of the one that it is about

    @classmethod
    def of_held(cls, name: str, file: HeldFile) -> "Problem":
        """Only a warning, since nobody has approved anything where CI runs."""
        return cls("unapproved", name, 1, file.why, file.remedy, is_error=False).screened()

    def finding(self, path: str) -> Finding:
        """`path` is its file's, as people are shown it."""
        return {
            "rule": self.rule,
            "severity": "error" if self.is_error else "warning",
            "path": one_line(path),
            "line": self.line,
            "message": one_line(redact(self.message), 500),
            "fix": one_line(self.fix, 500),
        }

    def screened(self) -> "Problem":
        """Without what it quotes of a repository's file, if that could do harm."""
        return self._replace(
            name=harmless(self.name, ""),
            message=harmless(self.message, "Something is wrong here, in words that could do harm."),
            fix=harmless(self.fix, "Correct that line."),
        )


def gate_key(gate: str) -> str:
    """Gates are told apart by their words alone, so `pytest` is one gate in every workflow."""
    return one_line(gate.replace("`", "")).casefold()


def slug(text: str) -> str:
    """Lower-case ASCII words and hyphens, as skill names must be. What is lost goes into a hash."""
    plain = "-".join(re.findall(r"[a-z0-9]+", text.lower()))
    if plain and text.isascii() and len(plain) <= _LONGEST_SLUG:
        return plain
    return f"{plain[: _LONGEST_SLUG - 7].rstrip('-')}-{digest(text)[:6]}".lstrip("-")


def written_out(workflow: Workflow) -> str:
    blocks = [f"# {workflow.title}", workflow.description, workflow.notes]
    blocks += _listed("Assumes", workflow.assumptions)
    blocks += _listed("Read first", (*workflow.context, *workflow.code))
    blocks += _listed("Guardrails", workflow.guardrails)
    blocks += _listed("Use only these tools", workflow.tools)
    for number, phase in enumerate(workflow.phases, 1):
        title = re.sub(r"^\d+[.)] ", "", phase.title)
        blocks += [f"## {number}. {title} (`{phase.id}`)", phase.instructions]
        blocks += _listed("Branches", phase.branches)
        blocks += _listed("Produces", phase.outputs)
        blocks += _listed("Gates", phase.gates)
    if ending := _listed("Produces", workflow.outputs) + _listed("Gates", workflow.final_gates):
        blocks += ["## Done when", *ending]
    return "\n".join(map(_printable, redact("\n\n".join(filter(None, blocks))).split("\n")))


def _listed(label: str, items: Sequence[str]) -> list[str]:
    return [f"{label}:" + "".join(f"\n- {item}" for item in items)] if items else []


def _printable(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    return line if line.replace("\t", "").isprintable() else indent + one_line(line)
