"""The chance that each candidate helps, and the threshold that drops the weak tail."""

import math
from collections.abc import Mapping, Sequence

from memorix.codegraph.anchors import judge
from memorix.core.terms import terms
from memorix.knowledge.claims import ageing
from memorix.workset.recall.derived import is_worth_telling
from memorix.workset.recall.lanes import Candidate, Gathering
from memorix.workset.starts import Start

# Logistic weights, fitted by `python -m benchmarks.recall_fit`; docs/benchmarks/recall.md says on what.
WEIGHTS = {
    "bias": -5.0,
    "cosine": 6.25,  # of the task's and the claim's weighted terms
    "place": 4.4,  # the chance that its anchor is where the work is, on a log scale from 0 to 1
    "free": 2.7,  # there is no place to judge it by
    "named": 1.15,  # the task names its anchor
}
# The least chance that is told. A long report shares some words with many claims, and a file holds much
# that is not the task's concern.
_BAR_OF_LINE, _BAR_OF_REPORT, _BAR_OF_REPORT_AND_FILE = 0.18, 0.3, 0.5
_TERMS_OF_LINE, _TERMS_OF_REPORT = 10, 30
_SHARE_OF_BEST = 0.7
_UNLIKELY = 0.003  # where the log scale of `place` flattens out
_AS_GOOD_AS_FREE = 0.1  # the chance of a place that is worth what `free` is
# Cosines, tuned by replaying history; docs/benchmarks/replay.md says whose.
_LEAST_LIFTING, _LEAST_LIFTING_ALONE = 0.15, 0.3  # alone: code search found nothing

# Set by judgement: the fitting data has no pinned, linked or aged claims.
_PREFERENCE_BONUS = 1.5  # a pinned or personal claim, or a skill, applies on less evidence
_IMPORTANCE = 1.0  # from none to full, in the order only: age changes rank, never whether a claim is told
_LEAST_LEADER = 0.4  # the chance of a claim that brings its links along
_MOST_STANDING_RULES = 2
_MOST_FOLLOWED = 4
_CLOSE_FIT = 0.35  # the cosine from which an archived claim is offered
# Even odds at that cosine. Any lower, and a task gets more of its neighbours' claims than of its own.
_MEANING_EVEN, _MEANING_WEIGHT = 0.56, 14.0


def rank(gathering: Gathering) -> list[Candidate]:
    """The candidates worth telling, best first."""
    rated = [
        (candidate, row)
        for candidate, row in features(gathering)
        if not candidate.claim.retired or row["cosine"] >= _CLOSE_FIT or ageing.is_rule(candidate.claim)
    ]
    for candidate, row in rated:
        claim, candidate.features = candidate.claim, row
        favoured = claim.pinned or claim.scope == "user" or claim.kind == "mini-skill"
        # The bonus alone would carry a claim over the bar on one word in common.
        supported = len(candidate.shared) > 1 or row["place"] > 0
        candidate.chance = chance(row, WEIGHTS, _PREFERENCE_BONUS * favoured * supported)
        if "embeddings" in candidate.lanes:
            odds = _MEANING_WEIGHT * (candidate.meaning - _MEANING_EVEN)
            candidate.chance = max(candidate.chance, _logistic(odds))
    memory = gathering.memory

    def order(candidate: Candidate) -> tuple[float, int]:
        odds = math.log(candidate.chance / (1.001 - candidate.chance))
        return -odds - _IMPORTANCE * memory.importance(candidate.claim), candidate.claim.number

    # What an ingest derived must clear a higher bar, and never takes a stored claim's place.
    own = [pair for pair in rated if not pair[0].claim.derived]
    worthy = [(c, row) for c, row in rated if is_worth_telling(c)]
    told = []
    for pool in (own, worthy):
        kept = (pool[at][0] for at in passing([(candidate.chance, row["bar"]) for candidate, row in pool]))
        told += sorted((candidate for candidate in kept if candidate not in told), key=order)
    if "links" in gathering.lanes:
        told += _linked(gathering, told)
    # A pinned claim that is tied to no code is a rule for all work here.
    rules = [
        c for c in gathering.candidates.values() if c.claim.pinned and not c.claim.anchors and c not in told
    ]
    if "pinned" in gathering.lanes and (told or gathering.starts):
        told[2:2] = sorted(rules, key=order)[:_MOST_STANDING_RULES]
    return told


def lifts(gathering: Gathering) -> dict[str, float]:
    """What the ranked candidates say of where the work is. One in doubt counts: it still knows the place.

    By their words alone: a claim that is here because of a file must not lift that file in turn.
    """
    least = _LEAST_LIFTING if gathering.starts else _LEAST_LIFTING_ALONE
    found: dict[str, float] = {}
    for candidate in gathering.candidates.values():
        cosine = candidate.features.get("cosine", 0)
        # The code ranker reads history and documents for itself.
        if cosine >= least and "words" in candidate.lanes and not candidate.claim.derived:
            for path in candidate.paths:
                found[path] = min(1.0, found.get(path, 0) + cosine**2 / len(candidate.paths))
    return found


def passing(chances_and_bars: Sequence[tuple[float, float]]) -> list[int]:
    """Which reach their bar, best first. Beside a strong claim, a middling one is noise."""
    over = {at: odds for at, (odds, bar) in enumerate(chances_and_bars) if odds >= bar}
    least = _SHARE_OF_BEST * max(over.values(), default=0)
    return sorted((at for at in over if over[at] >= least), key=lambda at: -over[at])


def chance(row: Mapping[str, float], weights: Mapping[str, float], bonus: float = 0.0) -> float:
    return _logistic(bonus + sum(weight * row[name] for name, weight in weights.items()))


def _logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def features(gathering: Gathering) -> list[tuple[Candidate, dict[str, float]]]:
    query = gathering.query
    candidates = list(gathering.candidates.values())
    counts = [gathering.memory.terms(c.claim) if "words" in gathering.lanes else {} for c in candidates]
    query.learn(term for count in counts for term in count)
    rows = []
    for candidate, count in zip(candidates, counts, strict=True):
        vector = query.vector(count)
        shared = {
            term: weight * query.weights[term] for term, weight in vector.items() if term in query.weights
        }
        candidate.shared = tuple(sorted(shared, key=lambda term: (-shared[term], term)))
        cosine = sum(shared.values()) / (query.norm * math.hypot(*vector.values()) or 1)
        title, bar = len(query.title.intersection(shared)), _bar(candidate, len(query.weights))
        rows.append({"bias": 1.0, "cosine": cosine, "title": title, "bar": bar})
    starts = {start.path: start for start in gathering.starts}
    by_cosine = sorted(zip(candidates, rows, strict=True), key=lambda pair: -pair[1]["cosine"])
    for position, (candidate, row) in enumerate(by_cosine):
        row |= _nearness(candidate, gathering, starts, follow=position < _MOST_FOLLOWED)
    return by_cosine


def _bar(candidate: Candidate, task_terms: int) -> float:
    given = [anchor for anchor in candidate.claim.anchors if not anchor.found]
    whole_files = given and not any(anchor.symbol for anchor in given)
    length = min(1.0, max(0.0, (task_terms - _TERMS_OF_LINE) / (_TERMS_OF_REPORT - _TERMS_OF_LINE)))
    return _BAR_OF_LINE + length * (
        (_BAR_OF_REPORT_AND_FILE if whole_files else _BAR_OF_REPORT) - _BAR_OF_LINE
    )


def _nearness(
    candidate: Candidate, gathering: Gathering, starts: Mapping[str, Start], follow: bool
) -> dict[str, float]:
    anchors = candidate.claim.anchors if "anchors" in gathering.lanes else ()
    places = [(anchor.path, anchor.symbol, anchor.found) for anchor in anchors]
    present = any(anchor.path in gathering.checkout.files for anchor in anchors)
    paths = [anchor.path for anchor in anchors]
    # Judging costs a parse, so only the best matches are followed to where their code is now.
    if follow and anchors and candidate.shared:
        verdicts = judge(gathering.checkout, anchors)
        places += [(v.path, v.symbol, v.anchor.found) for v in verdicts if v.now]
        paths = [verdict.path for verdict in verdicts]
        present = any(verdict.state in ("current", "moved", "changed") for verdict in verdicts)
    # What the caller tied a claim to says where it belongs; what it mentions in passing does not.
    given = any(not found for *_, found in places)
    own = (path for path, anchor in zip(paths, anchors, strict=True) if not (anchor.found and given))
    candidate.paths = tuple(path for path in dict.fromkeys(own) if path in gathering.checkout.files)
    nearest, is_placed = 0.0, bool(given and present and starts)
    for path, symbol, found in places:
        if found and given:
            continue
        named = gathering.query.names_symbol(symbol) if symbol else gathering.query.names_path(path)
        near = _near(path, symbol, starts, gathering)
        if symbol and not named and _is_only_next_door(candidate, path, symbol, starts, gathering):
            near, is_placed = 0.0, True
        if (named, near) > (candidate.named, nearest):
            candidate.place = f"{path}::{symbol}" if symbol else path
        nearest, candidate.named = max(nearest, near), candidate.named or named
    free = not is_placed and nearest < _AS_GOOD_AS_FREE
    return {
        "place": 0.0 if free else math.log1p(nearest / _UNLIKELY) / math.log1p(1 / _UNLIKELY),
        "free": float(free),
        "named": float(candidate.named),
    }


def _near(path: str, symbol: str | None, starts: Mapping[str, Start], gathering: Gathering) -> float:
    if not (start := starts.get(path)):
        inside = (
            start.probability for start in starts.values() if start.path.startswith(f"{path.rstrip('/')}/")
        )
        return 0.0 if symbol else min(1.0, sum(inside))
    if not symbol:
        return start.probability
    share = _symbol_share(symbol, [found.name for found in start.symbols], gathering)
    # In a file of two or three functions, work on one is seldom far from the others.
    return start.probability * max(share, 1 / max(1, len(gathering.checkout.symbols(path))) ** 2)


def _is_only_next_door(
    candidate: Candidate, path: str, symbol: str, starts: Mapping[str, Start], gathering: Gathering
) -> bool:
    """The task names another function of the file, and shares only parts of that name with the claim."""
    others = (one.name for one in starts[path].symbols if one.kind != "class") if path in starts else ()
    named = [
        name for name in others if gathering.query.names_symbol(name) and not name.startswith(f"{symbol}.")
    ]
    return bool(named and candidate.shared) and set(candidate.shared) <= set(terms(" ".join(named)))


def _symbol_share(symbol: str, likely: Sequence[str], gathering: Gathering) -> float:
    """The right file is not yet the right function."""
    for position, name in enumerate(likely):
        if name == symbol or name.startswith(f"{symbol}."):
            spoken = not gathering.query.weights.keys().isdisjoint(terms(symbol.rpartition(".")[2]))
            return 1.0 if spoken or not position else 0.3
    return 0.05


def _linked(gathering: Gathering, told: Sequence[Candidate]) -> list[Candidate]:
    """The claims that the best ones point at: the reason behind a decision, the fix for a gotcha."""
    brought = []
    for leader in told[:2]:
        if leader.chance >= _LEAST_LEADER:
            for candidate in gathering.add("links", gathering.memory.linked(leader.claim)[:3]):
                if candidate not in told and candidate not in brought:
                    candidate.linked_to = gathering.memory.short_id(leader.claim)
                    brought.append(candidate)
    return brought
