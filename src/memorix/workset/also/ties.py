"""The files that seldom stay as they are when a certain other one is edited, or gets a sibling."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping, Sequence

from memorix.workset.also import LEAST_TIMES, Companion, Count
from memorix.workset.also.history import SNAPSHOT_ENDINGS, Kind, Past, Touch, folder_of

_BAR_OF_GENERATED = 0.35
_BAR = 0.78
_LATEST = 16  # changes of each file
_MOST_FILES = 40
_NARROW = 6  # files of a change
_WEIGHT_OF_UPKEEP = 0.3
_LEAST_MUTUAL = 0.3  # of the other file's changes
_FOLLOWING, _GAIN_OF_FOLLOWING = 0.8, 1.3  # a file that hardly changes but with this one may be made from it
_IS_RUN = re.compile(r"^test_|[._](?:test|spec)\.")  # as against the input of a test
_LOCK = re.compile(r"[.-]lock(?:\.\w+)?$|go\.sum$|shrinkwrap\.json$")


def tied_files(
    past: Past, touches: Mapping[Touch, Kind], files: Collection[str], generated: Container[str]
) -> list[Companion]:
    """The likeliest first. Some may be in the change already."""
    kinds = {one: touches[one] for one in [*touches][:_MOST_FILES] if one.status != "deleted"}
    found = [*_snapshots(past, [one.path for one, kind in kinds.items() if kind == "test"], files)]
    for touch, kind in kinds.items():
        if kind in ("source", "other") or (kind == "test" and touch.status == "added"):
            found += _tied_to(past, touch, files, generated)
        if kind in ("source", "other") and touch.may_lock:
            found += _locks(past, touch.path, files)
    best = {one.path: one for one in sorted(found, key=lambda one: (one.chance, one.path))}
    return sorted(best.values(), key=lambda one: -one.chance)


def _tied_to(
    past: Past, touch: Touch, files: Collection[str], generated: Container[str]
) -> Iterator[Companion]:
    if is_new := touch.status == "added":
        sibling = (scope := folder_of(touch.path)), touch.path.rpartition(".")[2]
        places = [
            at
            for at, one in enumerate(past.changes)
            if any((folder_of(new), new.rpartition(".")[2]) == sibling for new in one.added)
        ]
    else:
        scope = touch.path
        places = [at for at in past.by_path.get(scope, ()) if scope not in past.changes[at].added]
    changes = [past.changes[at] for at in places[:_LATEST]]
    # Wide changes and upkeep tie files by accident, and so does a file that most changes edit.
    weights = [
        min(1, _NARROW / len(one.kinds)) * (_WEIGHT_OF_UPKEEP if one.aim == "upkeep" else 1)
        for one in changes
    ]
    for (path, own), times in Counter(pair for one in changes for pair in one.kinds.items()).items():
        if times < LEAST_TIMES or path not in files or _LOCK.search(path):
            continue
        kind: Kind = "generated" if path in generated or own == "snapshot" else own
        count = Count(times, len(changes), scope, is_new)
        chance = sum(weight for weight, one in zip(weights, changes, strict=True) if path in one.kinds) / (
            sum(weights) + 0.7
        )
        mutual = times / sum(at <= places[len(changes) - 1] for at in past.by_path[path])
        if kind == "generated":
            if count.least >= _BAR_OF_GENERATED * (1 + (own == "snapshot")):
                yield Companion(path, kind, count.least, count)
        elif chance * (_GAIN_OF_FOLLOWING if mutual >= _FOLLOWING and own == "other" else 1) >= _BAR and (
            is_new or mutual >= _LEAST_MUTUAL
        ):
            yield Companion(path, kind, chance, count)


def _locks(past: Past, manifest: str, files: Collection[str]) -> Iterator[Companion]:
    """A workspace has one for all its manifests, so where this one has little history, theirs counts."""
    name = manifest.rpartition("/")[2]
    places, scope = past.by_path.get(manifest, []), manifest
    if len(places) < _LATEST and re.fullmatch(r"package\.json|Cargo\.toml|pyproject\.toml|go\.mod", name):
        namesakes = (own for path, own in past.by_path.items() if path.rpartition("/")[2] == name)
        if len(every := sorted({at for own in namesakes for at in own})) > len(places):
            places, scope = every, f"a {name}"
    changes = [past.changes[at] for at in places[:_LATEST]]
    for lock, times in Counter(path for one in changes for path in one.kinds if _LOCK.search(path)).items():
        count = Count(times, len(changes), scope)
        is_its_own = lock in files and manifest.startswith(folder_of(lock))
        if is_its_own and times >= LEAST_TIMES and count.least >= _BAR_OF_GENERATED:
            yield Companion(lock, "generated", count.least, count)


def _snapshots(past: Past, tests: Sequence[str], files: Collection[str]) -> Iterator[Companion]:
    """Those that are named for a test, if such tests seldom change without theirs."""
    by_name: dict[str, list[str]] = {}
    by_folder: dict[str, list[str]] = {}
    for path in (path for path in files if tests and path.endswith(SNAPSHOT_ENDINGS)):
        by_name.setdefault(re.split(r"[/@_]", path.rpartition(".")[0])[-1], []).append(path)
        by_folder.setdefault(folder_of(path), []).append(path)

    def named_for(test: str) -> list[str]:
        folder, name, stem = (
            folder_of(test),
            test.rpartition("/")[2],
            test.rpartition("/")[2].rpartition(".")[0],
        )
        near = [
            one
            for one in by_name.get(stem.rpartition("_")[2], ())
            if re.fullmatch(rf"(?:\w+/)?{re.escape(stem)}\.\w+", one.removeprefix(folder))
        ]
        whole = [
            one
            for one in by_name.get(name.rpartition("_")[2], ())
            if re.search(rf"[/@_]{re.escape(name)}\.\w+$", one)
        ]
        shared = by_folder.get(f"{folder}__snapshots__/", [])  # one may serve a folder of inputs
        whole = [one for one in whole if one.startswith(folder)] or whole[:1] * (len(whole) <= 2)
        return near or whole or shared * (len(shared) == 1 and not _IS_RUN.search(name))

    if not (own := [one for test in tests for one in named_for(test)[:2]]):
        return
    had = []
    for change in past.changes:
        if theirs := {
            one for path, kind in change.kinds.items() if kind == "test" for one in named_for(path)
        }:
            had.append(not theirs.isdisjoint(change.kinds))
            if len(had) == 2 * _LATEST:
                break
    count = Count(sum(had), len(had), "a test that has a snapshot")
    if count.times >= LEAST_TIMES and count.least >= 0.5:
        yield from (Companion(one, "generated", count.least, count) for one in own)
