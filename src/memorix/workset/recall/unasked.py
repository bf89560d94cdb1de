"""Lines for claims that no task asked for, judged as a Workset's are."""

from collections.abc import Sequence
from typing import NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.workset.quoting import excerpt
from memorix.workset.recall.cautions import Doubts
from memorix.workset.recall.derived import Derived
from memorix.workset.recall.phrasing import provenance
from memorix.workset.recall.query import Query
from memorix.workset.task import Task

_WIDTH = 240


class Told(NamedTuple):
    known: list[str]
    careful: list[str]
    served: list[str]  # ids
    left_out: list[str]


def tell(
    ranked: Sequence[Claim], memory: Memory, checkout: Checkout, agent: str, budget: int, most: int
) -> Told:
    told = Told([], [], [], [])
    doubts, derived = Doubts(memory, checkout, Query(Task(""), memory)), Derived(agent, checkout)
    for claim in ranked:
        if claim.id in told.served or (claim.derived and not derived.may_tell(claim)):
            continue
        if told.left_out or len(told.known) + len(told.careful) == most:
            told.left_out.append(claim.id)
            continue
        if cautions := doubts.about(claim, ""):
            lines, line, ids = told.careful, cautions[0].text, cautions[0].claims
        else:
            text, whole = excerpt(claim.text, {}, _WIDTH)
            note = provenance(claim, doubts.judge.statuses([claim])[0], whole, doubts.judge.branch(claim))
            line = f"[{memory.short_id(claim)}] {text}" + f" ({note})" * bool(note)
            lines, ids = told.known, (claim.id,)
        if count_tokens("\n- ".join([*told.known, *told.careful, line])) > budget:
            told.left_out.append(claim.id)
        else:
            lines.append(line)
            told.served.extend(ids)
    return told
