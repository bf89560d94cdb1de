import random
from contextlib import suppress

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.capture.imports.transfer import import_text
from memorix.knowledge.claims.curation import confirm, dispute, resolve, restore, revise

TEXTS = [
    *(f"The upload limit is {size} MB." for size in (5, 10, 20)),
    *(f"Releases must {word}be signed." for word in ("", "not ")),
    "Invoices are rendered nightly.",
    "Support answers in French.",
]


def act(project, chance):
    known = [claim.id for live in (True, False) for claim in project.memory.every(live)]
    known.sort(key=lambda id_: project.memory.get(id_).number)
    text = chance.choice(TEXTS)
    if len(known) < 2 or chance.random() < 0.25:
        api.remember(project, text, topic_key=chance.choice([None, None, "topic"]))
        return
    one, other = chance.sample(known, 2)
    with suppress(MemorixError):  # such as confirming what is retired
        chance.choice(
            [
                lambda: revise(project, one, text),
                lambda: confirm(project, one),
                lambda: dispute(project, one, "No.", against=chance.choice([None, other])),
                lambda: resolve(project, one, "Yes."),
                lambda: resolve(project, one, "Both.", both=True),
                lambda: restore(project, one),
                lambda: api.forget(project, one, purge=chance.random() < 0.3),
            ]
        )()


def state(project):
    memory = project.memory
    memory.take_in()
    return {
        claim.id: (
            claim.text,
            claim.retired,
            claim.confirmations,
            sorted((other.id if other else "", why) for other, why in memory.conflicts(claim)),
        )
        for claim in (*memory.every(), *memory.every(live=False))
    }


def send(sender, receiver):
    import_text(receiver, "\n".join(api.export_ledger(sender)))


@pytest.mark.parametrize("seed", range(2))
def test_whatever_two_machines_do_they_agree_with_each_other_and_with_a_fresh_index(
    make_repo, open_project, tmp_path, seed
):
    folder, chance = make_repo({"a.txt": "a"}, git=False), random.Random(seed)
    ours, theirs = (open_project(folder, environ={"MEMORIX_DATA_DIR": str(tmp_path / n)}) for n in "ab")
    for _ in range(40):
        sides = chance.sample([ours, theirs], 2)
        act(sides[0], chance)
        if chance.random() < 0.15:
            send(*sides)
    send(ours, theirs)
    send(theirs, ours)
    merged = state(ours)
    assert state(theirs) == merged
    ours.memory.discard_index()
    assert state(ours) == merged
