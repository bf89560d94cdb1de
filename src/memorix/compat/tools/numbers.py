"""Claims by their short numbers, as the TypeScript Memorix's tools name and list them."""

from memorix.compat.importer.projects import is_known_as
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import TYPESCRIPT
from memorix.knowledge.claims.report import ClaimJson, doubts
from memorix.project import Project


def referred(project: Project, reference: str) -> Claim:
    """By `42`, `obs:42`, `obs:42@org/repo`, `skill:3`, or an id of ours."""
    memory = project.memory
    name, _, its = reference.strip().partition("@")
    kind, _, number = name.rpartition(":")
    if its and not is_known_as(project.root, its):
        raise MemorixError(
            f"{one_line(reference, 80)} is another project's. Name that project's folder in `project`."
        )
    if kind != "skill":
        return memory.find(number)
    # Its mini-skills were counted apart from its memories, so an imported one has two numbers.
    for shelf in memory.shelves():
        if (claim := number.isdecimal() and shelf.catalogue.by_number(int(number[:15]))) and _is_skill(claim):
            return claim
        for key in shelf.catalogue.keys_from(f"cites:{TYPESCRIPT}skill/{number}@", 1):
            return memory.standing([*shelf.catalogue.keyed(key), *shelf.catalogue.keyed(key, live=False)][0])
    raise MemorixError(f"No mini-skill has the number {one_line(number, 20)}. memorix_promote lists them.")


def claim_line(claim: ClaimJson, width: int | None = 240) -> str:
    words = one_line(", ".join([claim["kind"], *doubts(claim)]))
    return f"#{claim['alias']} ({words}) {one_line(claim['text'], width)}"


def _is_skill(claim: Claim) -> bool:
    return claim.kind == "mini-skill"
