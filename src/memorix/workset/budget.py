"""Chooses the lines that fit the budget."""

from collections.abc import Callable, Mapping, Sequence

from memorix.workset.lines import Line, prompt

_SHARE_OF_SECTION = {
    "start": "start",
    **dict.fromkeys(("claims", "cautions", "pages", "workflows"), "known"),
    "verify": "verify",
}
_TURN_OF_SECTION = {"start": 0, "cautions": 1, "claims": 2, "workflows": 3, "verify": 4, "pages": 5}


def fit(
    required: Sequence[Line],
    lines: Sequence[Line],
    budget: int,
    shares: Mapping[str, float],
    count: Callable[[str], int],
) -> list[Line]:
    """`lines`, best first within each section, cut to the budget. Without `required`, nothing is shown.

    Sections take turns, each first within its share, and then they use what the others left. The count
    is always that of the whole prompt.
    """
    if count(prompt([*lines, *required])) <= budget:
        return [*lines, *required]
    if count(prompt(required)) > budget:
        return []
    rank = [sum(earlier.section == line.section for earlier in lines[:at]) for at, line in enumerate(lines)]
    turns = sorted(range(len(lines)), key=lambda at: (rank[at], _TURN_OF_SECTION[lines[at].section]))
    chosen: dict[int, Line] = {}

    def shown(lines_at: Mapping[int, Line]) -> list[Line]:
        return [*(lines_at[at] for at in sorted(lines_at)), *required]

    # Nothing may crowd out a failed gate, and only the first start may crowd out the first doubt.
    # Their detail waits its turn.
    gates = [at for at, line in enumerate(lines) if line.item.get("kind") == "failed_gate"]
    doubts = [at for at, line in enumerate(lines) if line.item.get("kind") in ("stale", "conflict")]
    start = [at for at, line in enumerate(lines) if line.section == "start" and doubts]
    for at in (*gates, *start[:1], *doubts[:1]):
        brief = lines[at]
        while brief.shorter:
            brief = brief.shorter
        if count(prompt(shown({**chosen, at: brief}))) <= budget:
            chosen[at] = brief

    for within_share in (True, False):
        for at in turns:
            share = _SHARE_OF_SECTION[lines[at].section]
            # A weaker start never stands in for a better one that was too long.
            if lines[at].section == "start" and rank[at] and at - 1 not in chosen:
                continue
            form: Line | None = lines[at]
            while form and form is not chosen.get(at):
                trial = shown({**chosen, at: form})
                own = [line for line in trial if _SHARE_OF_SECTION[line.section] == share]
                over_share = within_share and rank[at] and count(prompt(own)) > shares[share] * budget
                if not over_share and count(prompt(trial)) <= budget:
                    chosen[at] = form
                    break
                form = form.shorter
    return shown(chosen)
