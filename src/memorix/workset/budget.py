"""Chooses the lines that fit the budget."""

from collections.abc import Callable, Mapping, Sequence

from memorix.core.tokens import count_tokens
from memorix.workset import tuning
from memorix.workset.lines import Caution, Earlier, Line, Start, prompt


def fit(
    offered: Sequence[Line],
    budget: int,
    required: Sequence[Line] = (),
    count: Callable[[str], int] = count_tokens,
) -> list[Line]:
    """`offered`, best first within each section, cut to the budget.

    The `required` lines are added whole, and if they alone are over the budget the result is empty.
    The sections take turns, so each gets its best line before any gets a second. A line that is too long
    is shortened if it can be. The count is always that of the whole prompt.
    """

    def shown(chosen: Mapping[int, Line]) -> list[Line]:
        return [*(chosen[at] for at in sorted(chosen)), *required]

    def fits(chosen: Mapping[int, Line]) -> bool:
        return count(prompt(shown(chosen))) <= budget

    if fits(everything := dict(enumerate(offered))):
        return shown(everything)
    chosen: dict[int, Line] = {}
    if not fits(chosen):
        return []
    for at in _urgent(offered):
        *_, briefest = offered[at].forms()  # its detail waits its turn
        if fits(chosen | {at: briefest}):
            chosen[at] = briefest
    rank = [sum(one.section == line.section for one in offered[:at]) for at, line in enumerate(offered)]
    # A second passage comes after every section's first line, and before any weaker start.
    rounds = [rank[at] / (2 if isinstance(line, Earlier) else 1) for at, line in enumerate(offered)]
    for at in sorted(everything, key=lambda at: (rounds[at], tuning.TURNS.index(offered[at].section))):
        # A weaker start never stands in for a better one that was too long, nor a passage for a later one.
        if isinstance(offered[at], Start | Earlier) and rank[at] and at - 1 not in chosen:
            continue
        if form := next((form for form in offered[at].forms() if fits(chosen | {at: form})), None):
            chosen[at] = form
    return shown(chosen)


def _urgent(lines: Sequence[Line]) -> list[int]:
    """Nothing may crowd out a failed gate, and only the first start may crowd out the first doubt."""
    kinds = {at: line.kind for at, line in enumerate(lines) if isinstance(line, Caution)}
    gates = [at for at, kind in kinds.items() if kind == "failed_gate"]
    doubts = [at for at, kind in kinds.items() if kind in ("stale", "conflict")]
    starts = [at for at, line in enumerate(lines) if isinstance(line, Start)]
    return [*gates, *starts[:1], *doubts[:1]] if doubts else gates
