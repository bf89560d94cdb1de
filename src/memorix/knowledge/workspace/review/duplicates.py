"""Claims that probably say one thing, but not so surely that a write would merge them, and their merge."""

from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.compare.clauses import read
from memorix.knowledge.claims.conflicts import compared, same_period
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.sources import Cited

_LEAST_SHARED = 3  # words that carry meaning
_LEAST_OVERLAP = 0.6
_FILLERS = read("a an the is are by ,").keys


def likely_duplicates(one: Claim, other: Claim) -> bool:
    """One may add a few words, but neither may have a word, a value or a "not" in the other's place."""
    ruled_apart = set(one.distinct) & set(other.ids) or set(other.distinct) & set(one.ids)
    paths, other_paths = ({anchor.path for anchor in claim.anchors} for claim in (one, other))
    elsewhere = paths - other_paths and other_paths - paths
    if ruled_apart or elsewhere or not same_period(one, other):
        return False
    relation = compared(one, other).relation
    if relation != "unrelated":
        return relation == "same"
    if (bag := _bag(one.text)) == _bag(other.text):  # where order matters, another is a conflict
        return len(bag) >= _LEAST_SHARED
    (words, stance), (other_words, other_stance) = _gist(one.text), _gist(other.text)
    few, many = sorted((words, other_words), key=len)
    return (
        stance == other_stance and few <= many and len(few) >= max(_LEAST_SHARED, _LEAST_OVERLAP * len(many))
    )


def keeper_first(one: Claim, other: Claim) -> list[Claim]:
    """The team's wording stays; else the one that says more, so that nothing is lost."""
    return sorted(
        (one, other), key=lambda claim: (not claim.shared, -len(_gist(claim.text)[0]), claim.number)
    )


def merge(recorder: Recorder, kept: Claim, other: Claim, reason: str) -> None:
    """`kept` gains the other's evidence, anchors and the like, and supersedes it. No anchor is renewed."""
    anchors = {anchor.spec: anchor for anchor in (*other.anchors, *kept.anchors)}
    joined = {
        "text": kept.text,
        "anchors": [anchor.to_json() for anchor in anchors.values()],
        "tags": list(dict.fromkeys((*kept.tags, *other.tags))),
        "alternatives": list(dict.fromkeys((*kept.alternatives, *other.alternatives))),
        "links": [
            id_ for id_ in dict.fromkeys((*kept.links, *other.links)) if id_ not in (*kept.ids, *other.ids)
        ],
        "pinned": kept.pinned or other.pinned,
        "topic_key": kept.topic_key or other.topic_key,
    }
    cited = [
        Cited(
            {
                "type": "source",
                "id": item.source,
                "kind": item.kind,
                "locator": item.locator,
                "hash": item.hash,
            },
            item.relation,
        )
        for item in other.evidence
    ]
    stated = {name: value for name, value in joined.items() if value}
    recorder.event("revised", kept, cited, reason=reason, set=stated, replaces=[other.id])
    recorder.event("superseded", other, reason=reason, successor=kept.id)


def _bag(text: str) -> frozenset[str]:
    return read(text).keys - _FILLERS


def _gist(text: str) -> tuple[set[str], set[object]]:
    """Its words, and what must be equal in a duplicate: values, conditions, orders, yes and no."""
    words: set[str] = set()
    stance: set[object] = set()
    for clause in read(text).clauses:
        words |= clause.topic.keys()
        stance |= {key for key, token in clause.topic.items() if token.kind not in ("word", "name")}
        stance |= {(question, answer) for question, (answer, _) in clause.poles.items()}
        stance |= {("if", key) for key in clause.condition}
        stance |= {("not", frozenset(clause.topic))} if clause.negated else set()
        stance |= {tuple(map(frozenset, clause.order))} if clause.order else set()
    return words, stance
