"""The chance that each candidate helps, and the threshold that drops the weak tail."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from memorix.codegraph.anchors import Anchor, judge
from memorix.codegraph.checkout import Checkout
from memorix.core.languages import prose_terms, translated_terms
from memorix.core.terms import terms
from memorix.knowledge.claims import ageing
from memorix.workset import tuning
from memorix.workset.recall.candidates import Candidate, Candidates
from memorix.workset.recall.crowds import without_chance_matches
from memorix.workset.recall.derived import is_worth_telling
from memorix.workset.recall.namesakes import without_namesakes
from memorix.workset.recall.query import Query
from memorix.workset.recall.rules import rule_features, rules_to_tell
from memorix.workset.recall.senses import is_coincidence
from memorix.workset.starts import LikelyFile

_TURNS = (None, "document", "commit")  # by what a claim was derived from


def rank(candidates: Candidates) -> list[Candidate]:
    """The candidates worth telling, best first."""
    candidates.keep(one.claim for one in without_namesakes(candidates))
    rated = [candidate for candidate, row in features(candidates) if _rate(candidate, row)]
    rated = without_chance_matches(rated, candidates)

    def order(candidate: Candidate) -> tuple[float, int]:
        odds = math.log(candidate.chance / (1.001 - candidate.chance))
        importance = candidates.memory.importance(candidate.claim)
        return -odds - tuning.IMPORTANCE * importance, candidate.claim.number

    # What an ingest derived must clear a higher bar, and never takes a stored claim's place.
    stored = [candidate for candidate in rated if not candidate.claim.derived]
    told: list[Candidate] = []
    for pool in (stored, [one for one in rated if one.claim.derived != "document" and is_worth_telling(one)]):
        kept = (pool[at] for at in passing([(one.chance, one.features["bar"]) for one in pool]))
        told += sorted((candidate for candidate in kept if candidate not in told), key=order)
    told = sorted([*told, *rules_to_tell(rated)], key=lambda one: _TURNS.index(one.claim.derived))
    if "links" in candidates.lanes:
        told += _linked(candidates, told)
    if "pinned" in candidates.lanes and (told or candidates.starts):
        # A pinned claim that is tied to no code is a rule for all work here.
        rules = [one for one in candidates if one.claim.pinned and not one.claim.anchors and one not in told]
        told[2:2] = sorted(rules, key=order)[: tuning.MOST_PINNED_RULES]
    for candidate in told:
        candidate.passed = True
    return told


def _rate(candidate: Candidate, row: dict[str, float]) -> bool:
    """Sets its features and its chance. False for an archived claim that doesn't fit closely."""
    claim = candidate.claim
    if claim.retired and row["cosine"] < tuning.LEAST_COSINE_OF_ARCHIVED and not ageing.is_rule(claim):
        return False
    favoured = claim.pinned or claim.scope == "user" or claim.kind == "mini-skill"
    # The bonus alone would carry a claim over the bar on one word in common.
    supported = len(candidate.shared) > 1 or row["place"] > 0
    candidate.features = row
    weights = tuning.RULE_WEIGHTS if claim.derived == "document" else tuning.WEIGHTS
    candidate.chance = chance(row, weights, tuning.PREFERENCE_BONUS * favoured * supported)
    if "embeddings" in candidate.lanes:
        odds = tuning.MEANING_WEIGHT * (candidate.meaning - tuning.EVEN_MEANING)
        candidate.chance = max(candidate.chance, _logistic(odds))
    return True


def lifts(candidates: Candidates) -> dict[str, float]:
    """What the ranked candidates say of where the work is. One in doubt counts: it still knows the place.

    By their words alone: a claim that is here because of a file must not lift that file in turn.
    """
    least = tuning.LEAST_LIFTING_COSINE if candidates.starts else tuning.LEAST_LIFTING_COSINE_ALONE
    found: dict[str, float] = {}
    for candidate in candidates:
        cosine = candidate.features.get("cosine", 0)
        # The code ranker reads history and documents for itself.
        if cosine >= least and "words" in candidate.lanes and not candidate.claim.derived:
            for path in candidate.paths:
                found[path] = min(1.0, found.get(path, 0) + cosine**2 / len(candidate.paths))
    return found


def passing(chances_and_bars: Sequence[tuple[float, float]]) -> list[int]:
    """Which reach their bar, best first."""
    over = {at: odds for at, (odds, bar) in enumerate(chances_and_bars) if odds >= bar}
    least = tuning.SHARE_OF_BEST * max(over.values(), default=0)
    return sorted((at for at in over if over[at] >= least), key=lambda at: -over[at])


def chance(row: Mapping[str, float], weights: Mapping[str, float], bonus: float = 0.0) -> float:
    return _logistic(bonus + sum(weight * row[name] for name, weight in weights.items()))


def _logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def features(candidates: Candidates) -> list[tuple[Candidate, dict[str, float]]]:
    query = candidates.query
    counts = [candidates.memory.terms(c.claim) if "words" in candidates.lanes else {} for c in candidates]
    query.learn(term for count in counts for term in count)
    rows = []
    for candidate, count in zip(candidates, counts, strict=True):
        vector, matches = query.vector(count), query.matches(count)
        shared = {term: query.weights[own] * vector[term] * share for own, (term, share) in matches.items()}
        candidate.shared = tuple(sorted(shared, key=lambda term: (-shared[term], term)))
        cosine = max(_cosine(candidate, count, query), candidate.lent_cosine)
        title, bar = len(query.title.intersection(matches)), _bar(candidate, len(query.weights))
        rows.append({"bias": 1.0, "cosine": cosine, "title": title, "bar": bar})
        if candidate.claim.derived == "document":
            rows[-1] |= rule_features(candidate, count, candidates)
    starts = {start.path: start for start in candidates.starts}
    by_cosine = sorted(zip(candidates, rows, strict=True), key=lambda pair: -pair[1]["cosine"])
    for position, (candidate, row) in enumerate(by_cosine):
        row |= _nearness(candidate, candidates, starts, follow=position < tuning.MOST_FOLLOWED)
    return by_cosine


def _cosine(candidate: Candidate, counts: Mapping[str, int], query: Query) -> float:
    """A claim's `when` is held against the task by itself too, so that neither part waters the other down."""
    claim = candidate.claim
    matches = query.matches(counts)
    if is_coincidence(claim, matches, query.task):
        return 0.0
    is_a_guess = [one.share for one in matches.values()] == [tuning.SHARE_OF_SYNONYM]
    if is_a_guess and len(query.task.subject) > 1 and not (claim.anchors or claim.derived):
        return 0.0  # one synonym, and no code to bear it out
    if not (claim.when and counts):
        return query.cosine(counts)
    situation = Counter([*prose_terms(claim.when), *translated_terms(claim.when)])
    own = counts.keys() - (situation.keys() - set(prose_terms(claim.text)))
    return max(map(query.cosine, (counts, situation, {term: counts[term] for term in counts if term in own})))


def _bar(candidate: Candidate, task_terms: int) -> float:
    given = [anchor for anchor in candidate.claim.anchors if not anchor.found]
    is_on_whole_files = given and not any(anchor.symbol for anchor in given)
    highest = tuning.BAR_OF_REPORT_AND_FILE if is_on_whole_files else tuning.BAR_OF_REPORT
    lowest = tuning.BAR_OF_LINE
    if candidate.claim.derived == "document":
        lowest, highest = tuning.BAR_OF_RULE, tuning.BAR_OF_REPORT_AND_RULE
    length = (task_terms - tuning.TERMS_OF_LINE) / (tuning.TERMS_OF_REPORT - tuning.TERMS_OF_LINE)
    return lowest + min(1.0, max(0.0, length)) * (highest - lowest)


def _nearness(
    candidate: Candidate, candidates: Candidates, starts: Mapping[str, LikelyFile], follow: bool
) -> dict[str, float]:
    """The features that say how near its anchors are to the work. It also notes them on the candidate."""
    anchors = candidate.claim.anchors if "anchors" in candidates.lanes else ()
    places, is_present = _places(candidate, anchors, candidates.checkout, follow)
    # Much of the work is in a folder such as `src`, so to mention one says nothing of where a claim belongs.
    in_passing = {
        one.path for one in anchors if one.found and one.kind == "folder" and not candidate.claim.derived
    }
    nearest = 0.0
    for path, symbol in places:
        named = candidates.query.names_symbol(symbol) if symbol else candidates.query.names_path(path)
        near = 0.0 if path in in_passing and not named else _near(path, symbol, starts, candidates)
        if path in starts and not (symbol or named):
            near *= _file_share(candidate, path, candidates.checkout)
        if (named, near) > (candidate.named, nearest):
            candidate.place = f"{path}::{symbol}" if symbol else path
        nearest, candidate.named = max(nearest, near), candidate.named or named
    is_placed = any(not anchor.found for anchor in anchors) and is_present and bool(starts)
    free = not is_placed and nearest < tuning.PLACE_AS_GOOD_AS_FREE
    place = math.log1p(nearest / tuning.UNLIKELY_PLACE) / math.log1p(1 / tuning.UNLIKELY_PLACE)
    return {"place": 0.0 if free else place, "free": float(free), "named": float(candidate.named)}


def _places(
    candidate: Candidate, anchors: Sequence[Anchor], checkout: Checkout, follow: bool
) -> tuple[list[tuple[str, str | None]], bool]:
    """Its paths and symbols, as bound and as they are now, and whether any of its code is here."""
    # What the caller tied a claim to says where it belongs; what it mentions in passing does not.
    own = [anchor for anchor in anchors if not anchor.found] or anchors
    places = [(anchor.path, anchor.symbol) for anchor in own]
    paths = [anchor.path for anchor in own]
    is_present = any(anchor.path in checkout.files for anchor in anchors)
    if follow and anchors and candidate.shared:
        judged = judge(checkout, anchors)
        statuses = [status for anchor, status in zip(anchors, judged, strict=True) if anchor in own]
        places += [(status.path, status.symbol) for status in statuses if status.now]
        paths = [status.path for status in statuses]
        is_present = any(status.state in ("current", "moved", "changed") for status in judged)
    candidate.paths = tuple(path for path in dict.fromkeys(paths) if path in checkout.files)
    return places, is_present


def _near(path: str, symbol: str | None, starts: Mapping[str, LikelyFile], candidates: Candidates) -> float:
    if not (start := starts.get(path)):
        inside = (
            start.probability for start in starts.values() if start.path.startswith(f"{path.rstrip('/')}/")
        )
        return 0.0 if symbol else min(1.0, sum(inside))
    if not symbol:
        return start.probability
    share = _symbol_share(symbol, [found.name for found in start.symbols], candidates)
    names = [found.name for found in candidates.checkout.symbols(path)]
    if _is_beside_the_point(symbol, names, candidates.query):
        return start.probability * tuning.SHARE_OF_PASSED_OVER_SYMBOL
    # In a file of two or three functions, work on one is seldom far from the others.
    return start.probability * max(share, 1 / max(1, len(names)) ** 2)


def _file_share(candidate: Candidate, path: str, checkout: Checkout) -> float:
    """A rule holds for all of its file. A fact is about some part, and a large file has many."""
    if candidate.shared or candidate.claim.pinned or ageing.is_rule(candidate.claim):
        return 1.0
    return tuning.SYMBOLS_OF_SMALL_FILE / max(tuning.SYMBOLS_OF_SMALL_FILE, len(checkout.symbols(path)))


def _is_beside_the_point(symbol: str, names: Sequence[str], query: Query) -> bool:
    """Whether the task names some other symbol of the file, and says nothing of this one."""

    def own_terms(name: str) -> set[str]:
        return {*terms(name.rpartition(".")[2].replace("_", " "))}

    named = [name for name in names if query.names_symbol(name)]
    named = [name for name in named if not any(other.startswith(f"{name}.") for other in named)]
    if not named or any(
        f"{name}.".startswith(f"{symbol}.") or symbol.startswith(f"{name}.") for name in named
    ):
        return False
    return query.weights.keys().isdisjoint(own_terms(symbol).difference(*map(own_terms, named)))


def _symbol_share(symbol: str, likely: Sequence[str], candidates: Candidates) -> float:
    """The right file is not yet the right function."""
    for position, name in enumerate(likely):
        if name == symbol or name.startswith(f"{symbol}."):
            spoken = not candidates.query.weights.keys().isdisjoint(terms(symbol.rpartition(".")[2]))
            return 1.0 if spoken or not position else tuning.SHARE_OF_LESSER_SYMBOL
    return tuning.SHARE_OF_UNSHOWN_SYMBOL


def _linked(candidates: Candidates, told: Sequence[Candidate]) -> list[Candidate]:
    """The claims that the best ones point at: the reason behind a decision, the fix for a gotcha."""
    brought = []
    for leader in told[:2]:
        if leader.chance >= tuning.LEAST_CHANCE_TO_BRING_LINKS:
            for candidate in candidates.add(
                "links", candidates.memory.linked(leader.claim)[: tuning.BY_LINK]
            ):
                if candidate not in told and candidate not in brought:
                    candidate.linked_to = candidates.memory.short_id(leader.claim)
                    brought.append(candidate)
    return brought
