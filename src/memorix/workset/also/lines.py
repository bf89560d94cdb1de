"""The lines of the section Also, for a change and for a task that has yet to make one."""

from collections.abc import Collection, Sequence

from memorix.codegraph.checkout import Checkout
from memorix.workset import tuning
from memorix.workset.also import Companion
from memorix.workset.also.habits import Habits
from memorix.workset.also.history import Aim, Past, Touch, kinds_in, read_past
from memorix.workset.lines import Also, Reason, Start
from memorix.workset.task import Task

_AIM_OF_LENS: dict[str, Aim] = {"bugfix": "fix", "feature": "feature"}
_COUNTED = {"fix": "fixes", "feature": "features", "": "changes like this"}
_BROUGHT = {"changelog": "a changelog entry", "test": "a test", "snapshot": "a snapshot"}
_LEAST_START = 0.3  # for what goes with that very file
_USUAL = Touch(
    "", gained=30, lost=8, branches=1, bodies=1, may_lock=False
)  # stands for an edit that is yet to be made


def lacking(checkout: Checkout, touches: Sequence[Touch], own_commits: Collection[str]) -> list[Companion]:
    past = Past([one for one in read_past(checkout).changes if one.id not in own_commits])
    generated = {path for path, why in checkout.skipped.items() if why == "generated"}
    return Habits(past, touches, checkout.files, kind=kinds_in(checkout)).lacking(generated)[
        : tuning.MOST_ALSO
    ]


def for_task(checkout: Checkout, task: Task, starts: Sequence[Start]) -> list[Also]:
    """Only what is near-certain, and no test, of which Verify speaks. A scan in progress goes first."""
    aim = _AIM_OF_LENS.get(task.lens)
    if not (aim and starts and kinds_in(checkout)(starts[0].path) == "source") or checkout.corpus.pending:
        return []
    touches = [_USUAL._replace(path=starts[0].path, has_test=True)]
    touches += (Touch(path, "reworded") for path in checkout.changed[:200])  # what is there is not lacking
    habits = Habits(read_past(checkout), touches, checkout.files, aim, kinds_in(checkout))
    found = [*habits.of_kind("changelog")][:1]
    if starts[0].probability >= _LEAST_START:
        found += (one for one in habits.by_name() if one.kind != "test")
    shown = {start.path for start in starts}
    return [also(one, aim) for one in found if one.is_near_certain and one.path not in shown][:2]


def worded(found: Sequence[Companion]) -> list[Also]:
    """A second place for the same thing needs no count of its own."""
    firsts = {one.kind: one for one in reversed(found) if one.is_kind}
    return [
        Also(one.path, one.chance, reason=Reason("convention", f"another place for {_BROUGHT[one.kind]}"))
        if one.is_kind and one is not firsts[one.kind]
        else also(one)
        for one in found
    ]


def also(one: Companion, aim: Aim = "") -> Also:
    times, of, scope, is_of_new = one.seen
    if one.is_kind:
        where = f" in {scope}" if scope else ""
        text = f"{times} of {of} {_COUNTED[aim]}{where} come with {_BROUGHT[one.kind]}"
        if name := one.example.removeprefix(one.path):
            text += f", such as {name}" if one.is_new else f"; likeliest {name}"
    else:
        counted = f"changes that add a file in {scope or 'the root'}" if is_of_new else f"changes to {scope}"
        text = f"{times} of {of} {counted} {'regenerate' if one.kind == 'generated' else 'change'} it too"
    return Also(one.path, one.chance, reason=Reason("convention", text))
