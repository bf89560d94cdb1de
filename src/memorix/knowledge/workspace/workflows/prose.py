"""A whole workflow as Markdown for an agent to follow."""

import re
from collections.abc import Iterable, Sequence

from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.workspace.workflows.model import Workflow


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
    return "\n".join(_printable(redact("\n\n".join(filter(None, blocks))).split("\n")))


def _listed(label: str, items: Sequence[str]) -> list[str]:
    return [f"{label}:" + "".join(f"\n- {item}" for item in items)] if items else []


def _printable(lines: Iterable[str]) -> Iterable[str]:
    for line in lines:
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        yield line if line.replace("\t", "").isprintable() else indent + one_line(line)
