import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.knowledge.claims.events import ARCHIVING, in_order, new_event
from memorix.knowledge.claims.fold import fold

pytestmark = pytest.mark.quick

CLAIM, TWIN = "c" * 20, "d" * 20
TIMES = st.sampled_from([f"2027-0{month}-01T00:00:00.000Z" for month in range(1, 10)])
KINDS = ("confirmed", "amended", "disputed", "resolved", "superseded", "forgotten", "restored", "detached")


def event(kind, *earlier, claim=CLAIM, at="2027-01-01T00:00:00.000Z", **details):
    return new_event(kind, claim, earlier, at, "test", **details)


def cites(source):
    return [{"source": source, "kind": "observation", "relation": "supports", "locator": "test"}]


def opening(claim=CLAIM):
    return event("asserted", claim=claim, set={"text": "It holds."}, evidence=cites(f"s{claim}"))


@st.composite
def histories(draw):
    """What three clones write to a claim, hearing from each other now and then, by clocks that disagree."""
    first = opening() | {"id": "first"}
    clones = [[first], [first], [opening(TWIN) | {"id": "twin"}]]
    for name in draw(st.lists(st.integers(0, 999), max_size=14, unique=True)):
        mine = draw(st.sampled_from(clones))
        if draw(st.booleans()):
            mine += [heard for heard in draw(st.sampled_from(clones)) if heard not in mine]
        kind, source = draw(st.sampled_from([*KINDS, *ARCHIVING, "unheard-of"])), f"s{name % 3}"
        details = {
            "confirmed": {"evidence": cites(source)},
            "amended": {"set": {"tags": [source], "confidence": name / 1000}},
            "resolved": {"settles": [one["id"] for one in mine if one["kind"] == "disputed"]},
            "superseded": {"successor": source},
            "detached": {"source": source},
        }.get(kind, {})
        mine.append(event(kind, *mine, at=draw(TIMES), **details) | {"id": f"e{name}"})
    return list({one["id"]: one for clone in clones for one in clone}.values())


def belief(events):
    """The state without what is only reported: times, and the order of the evidence."""
    state = fold(events)
    return {**state, "evidence": sorted(map(str, state["evidence"])), "touched_at": 0, "observed_at": 0}


@given(histories(), st.randoms())
def test_the_state_depends_on_the_set_of_events_alone(events, chance):
    again = [*events, *chance.sample(events, 2)]
    chance.shuffle(again)
    assert fold(again) == fold(events)
    assert fold(events)["evidence"]


@given(histories(), st.data())
def test_no_clock_decides_anything(events, data):
    assert belief([one | {"at": data.draw(TIMES)} for one in events]) == belief(events)


@given(histories())
def test_a_teammate_without_the_archiving_believes_the_same(events):
    mine, theirs = belief(events), belief([one for one in events if one["kind"] not in ARCHIVING])
    if mine.get("retired") == "archived":
        del mine["retired"]
    assert mine == theirs


@given(histories())
def test_a_history_is_read_with_each_event_after_those_that_it_follows(events):
    order = [one["id"] for one in in_order(events)]
    assert all(order.index(id_) < order.index(one["id"]) for one in events for id_ in one["follows"])


def test_of_concurrent_events_the_one_that_hides_least_wins():
    first = opening()
    forgotten, superseded = event("forgotten", first), event("superseded", first, successor=TWIN)
    assert fold([first, forgotten, superseded])["retired"] == "superseded"
    assert "retired" not in fold([first, forgotten, event("resolved", first)])
    assert "retired" not in fold([first, event("archived", first), event("confirmed", first)])


def test_a_purge_wins_over_everything():
    first = opening()
    purged = event("purged", first)
    assert fold([first, purged, event("restored", first, purged)]) == {"id": CLAIM, "retired": "purged"}
