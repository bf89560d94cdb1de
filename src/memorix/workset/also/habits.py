"""What changes like one in hand have brought along, and the chance that this one needs it too.

A changelog entry, a test and a snapshot are each wanted as a kind: first whether, then where. Any other file
is wanted by name: see `ties`. `python -m benchmarks.left_out` measures all this, and fits the weights.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from functools import cached_property

from memorix.workset.also import LEAST_TIMES, Companion, Count
from memorix.workset.also.history import Aim, Kind, KindOf, Past, PastChange, Touch, folder_of, kind_of
from memorix.workset.also.ties import tied_files

KINDS: tuple[Kind, ...] = ("changelog", "test", "snapshot")
WEIGHTS: dict[Kind, dict[str, float]] = {
    "changelog": {
        "bias": -0.34,
        "near": 0.31,
        "anywhere": 0.79,
        "with_other": 0.29,
        "gained": 0.07,
        "rewritten": -1.36,
        "shrunk": -0.46,
        "upkeep": 0.0,
        "settings": -0.32,
        "known": 1.05,
        "branches": 0.31,
        "bodies": 0.17,
        "files": -0.3,
    },
    "test": {
        "bias": -1.22,
        "near": 0.66,
        "anywhere": 0.2,
        "with_other": 0.65,
        "gained": 0.27,
        "rewritten": -1.27,
        "shrunk": -0.12,
        "upkeep": -2.76,
        "settings": -0.53,
        "known": 0.32,
        "branches": 0.54,
        "bodies": 0.35,
        "files": -0.35,
    },
}
WEIGHTS["snapshot"] = WEIGHTS["changelog"]  # too few projects have them for a fit of their own
BARS: dict[Kind, float] = {"changelog": 0.5, "test": 0.52, "snapshot": 0.5}

_LATEST = 32  # changes in each scope
_LEAST_SHARE = 0.33  # whatever the chance, a lower count would speak against its own line
_UNSEEN = 0.35  # the rate before any change is seen
_IMAGINED = 2.0  # changes that go as those of the next wider scope do
_MOST_FILES = 12  # of the change, the largest first
_HALF_LIFE = {"changelog": 8, "test": 24, "snapshot": 24}  # in changes of a scope, for where it goes
_FILE_OVER_FOLDER = 1.35
_PER_LEVEL = 0.45  # what a folder is worth for a file that lies one level further down
_SECOND_PLACE = 0.15
_GAIN_OF_WORD = 2.0
_NAMESAKE = 1.5
_TEST_MARK = re.compile(r"^tests?_|[._-](?:tests?|spec|unittest)$|(?<=[a-z])(?:Tests?|Spec)$|^Test(?=[A-Z])")
_SETTINGS = re.compile(r"\.(?!changes)|[^/]+\.(?:toml|cfg|ini|json|ya?ml)$")
_FOLDER_FILES = ("__init__", "index", "mod", "lib", "main")


class Habits:
    def __init__(
        self,
        past: Past,
        touches: Sequence[Touch],
        files: Collection[str],
        aim: Aim = "",
        kind: KindOf | None = None,
    ) -> None:
        """`files` are the project's. With an `aim`, only the changes that had the same one count."""
        self._past, self._files, self._aim = past, files, aim
        self._kinds = {one.path: kind(one.path) if kind else kind_of(one.path, files) for one in touches}
        self._has = {self._kinds[one.path] for one in touches if one.status != "deleted"}
        self._has |= {"test" for one in touches if one.has_test}
        self._touches = sorted(
            (one for one in touches if one.status != "reworded"), key=lambda one: -one.gained
        )
        self._code = [one for one in self._touches if self._kinds[one.path] == "source"]
        self._scopes: dict[str, list[PastChange]] = {}

    def lacking(self, generated: Container[str] = ()) -> list[Companion]:
        """The likeliest first. `generated` has the files whose content says that they are."""
        named = self.by_name(generated)
        is_named = any(kind_of(one.path, self._files) == "snapshot" for one in named)
        by_kind = [[*self.of_kind(kind)] for kind in KINDS if not (kind == "snapshot" and is_named)]
        firsts = [*(one for found in by_kind for one in found[:1]), *named]
        found = [
            *sorted(firsts, key=lambda one: -one.chance),
            *(one for found in by_kind for one in found[1:]),
        ]
        return [one for at, one in enumerate(found) if not any(_covers(other, one) for other in found[:at])]

    def by_name(self, generated: Container[str] = ()) -> list[Companion]:
        """One test or entry is enough, whichever file it is in."""
        settled = {*self._has.intersection(KINDS[:2]), *KINDS[:1] * bool(self._code)}
        found = tied_files(
            self._past, {one: self._kinds[one.path] for one in self._touches}, self._files, generated
        )
        return [one for one in found if one.path not in self._kinds and one.kind not in settled]

    def of_kind(self, kind: Kind) -> Iterator[Companion]:
        if not (features := self.features(kind)):
            return
        chance = 1 / (1 + math.exp(-sum(weight * features[name] for name, weight in WEIGHTS[kind].items())))
        count = self._count(kind)
        if chance >= BARS[kind] and count.times >= LEAST_TIMES and count.times >= _LEAST_SHARE * count.of:
            for path, example, is_new in self._places(kind):
                yield Companion(path, kind, chance, count, example, is_new, True)

    def features(self, kind: Kind) -> dict[str, float]:
        """Empty if the change has one of this kind, or no code that could call for one."""
        if kind in self._has or not self._code:
            return {}
        rates, code = [self._rate(one.path, kind) for one in self._code[:_MOST_FILES]], self._code
        gained, lost = sum(one.gained for one in code), sum(one.lost for one in code)
        known = max(len(self._like(_scopes(one.path)[1])) for one in code[:_MOST_FILES])
        return {
            "bias": 1,
            "near": _logit(max(rates)),
            "anywhere": _logit(_shrunk(self._like(""), kind, _UNSEEN)),
            "with_other": not self._has.isdisjoint(KINDS),
            "gained": math.log1p(min(200, gained)),
            "rewritten": min(gained, lost) / (max(gained, lost) + 2),  # as by a move or a rename
            "shrunk": lost > gained,
            "upkeep": any(one.says_upkeep for one in self._touches),
            "settings": any(_SETTINGS.match(one.path) for one in self._touches),
            "known": math.log((known + 1) / (len(self._like("")) + 1)),  # low for scripts and the like
            "branches": any(one.branches for one in code),
            "bodies": any(one.bodies for one in code),
            "files": math.log(len(code)),
        }

    def _like(self, scope: str) -> list[PastChange]:
        """The latest changes to the code there that had what this one has, and were no mere upkeep."""
        if scope not in self._scopes:
            is_file = scope[-1:] not in ("", "/")
            paths = [scope] if is_file else [path for path in self._sources if path.startswith(scope)]
            places = sorted({at for path in paths for at in self._past.by_path.get(path, ())})
            needed = self._has.intersection(KINDS[:2])
            changes = (self._past.changes[at] for at in places)
            changes = (one for one in changes if (one.aim == self._aim if self._aim else one.aim != "upkeep"))
            like = [*changes]
            fitting = [one for one in like if needed.issubset(one.kinds.values())]
            self._scopes[scope] = (fitting if len(fitting) > LEAST_TIMES else like)[:_LATEST]
        return self._scopes[scope]

    @cached_property
    def _sources(self) -> list[str]:
        changes = self._past.changes
        return [path for path, at in self._past.by_path.items() if changes[at[0]].kinds[path] == "source"]

    def _rate(self, path: str, kind: Kind) -> float:
        rate = _UNSEEN
        for scope in _scopes(path):
            rate = _shrunk(self._like(scope), kind, rate)
        return rate

    def _count(self, kind: Kind) -> Count:
        """The one that says most, of all the scopes that the change is in."""
        scopes = dict.fromkeys(scope for one in self._code[:_MOST_FILES] for scope in _scopes(one.path))
        like = {scope: self._like(scope) for scope in scopes}
        counts = (
            Count(sum(kind in one.kinds.values() for one in own), len(own), scope)
            for scope, own in like.items()
        )
        return max(counts, key=lambda count: count.times / (count.of + 4))

    def _places(self, kind: Kind) -> Iterator[tuple[str, str, bool]]:
        """The file or the folder that is likeliest to be the place, and a second if much speaks for it."""
        chances, added = defaultdict[str, float](float), dict[str, int]()
        code = self._code[:_MOST_FILES]
        sizes = [math.sqrt(2 + one.gained) * self._rate(one.path, kind) for one in code]
        for touch, size in zip(code, sizes, strict=True):
            for path, chance in self._spread(touch.path, kind, added).items():
                chances[path] += chance * size / sum(sizes)
        self._heed_the_rest(chances, kind)
        for least in (0, _SECOND_PLACE):
            worth = defaultdict[str, float](float)
            for path, chance in chances.items():
                if path in self._files and (kind != "changelog" or path not in added):
                    worth[path] += chance * _FILE_OVER_FOLDER
                for level, folder in enumerate(_folders(path)):
                    worth[folder] += chance * _PER_LEVEL**level
            if not worth or worth[place := max(sorted(worth), key=worth.__getitem__)] < least:
                return
            inside = {
                path: chances.pop(path)
                for path in [*chances]
                if path == place or (place[-1] == "/" and path.startswith(place))
            }
            is_new = place not in inside and sum(
                inside[path] for path in inside if path in added
            ) > 0.6 * sum(inside.values())
            if is_new:
                new = sorted((path for path in inside if path in added), key=added.__getitem__)
                forms = Counter(_form(path) for path in new)
                yield place, max(new, key=lambda path: forms[_form(path)]), True
            else:
                best = max(sorted(inside), key=inside.__getitem__)
                is_likely = (
                    best != place and best in self._files and inside[best] > 0.25 * sum(inside.values())
                )
                yield place, best * is_likely, False

    def _heed_the_rest(self, chances: dict[str, float], kind: Kind) -> None:
        """A place gains by each word that it shares with the change. A test and its snapshot stay close."""
        words = {word for path, own in self._kinds.items() if own != "changelog" for word in _words(path)}
        for path in chances:
            chances[path] *= _GAIN_OF_WORD ** min(3, len(words & _words(path)))
        whole = sum(chances.values())
        others = [path for path, own in self._kinds.items() if {own, kind} == {"test", "snapshot"}]
        beside = {re.sub(r"__snapshots__/$", "", folder_of(path)) for path in others}
        if kind == "snapshot":  # where those are kept apart from their tests, this tells nothing
            beside &= {folder_of(path) for path in chances}
        elif beside:
            near = (path for path in self._files if path.startswith(tuple(beside)))
            beside &= {folder_of(path) for path in near if kind_of(path, self._files) == "test"}
        for path in chances:
            chances[path] *= (0.2 if beside else 1) / whole
        chances.update({f"{folder}*": 0.8 / len(beside) for folder in beside})

    def _spread(self, path: str, kind: Kind, added: dict[str, int]) -> dict[str, float]:
        """Where one file's changes put theirs. Notes in `added` the files that were new, with their age."""
        chances: dict[str, float] = {}
        for scope in _scopes(path):
            seen = defaultdict[str, float](float)
            for age, change in enumerate(self._like(scope)):
                own = [one for one, its in change.kinds.items() if its == kind]
                beside = {folder_of(one) for one, its in change.kinds.items() if its == "source"}
                for one in own:
                    weight = _weight(change) * 0.5 ** (age / _HALF_LIFE[kind]) / len(own)
                    if (
                        kind == "test"
                        and folder_of(one) in beside - {folder_of(path)}
                        and path not in change.kinds
                    ):
                        seen[f"{folder_of(path)}*"] += weight  # the habit is to keep a test beside its code
                    elif one in change.added and (kind != "changelog" or len(self._past.by_path[one]) <= 2):
                        added[one] = min(age, added.get(one, age))
                        seen[one] += weight
                    elif one in self._files:
                        seen[one] += weight
            if scope == path and kind != "changelog":
                seen |= {one: seen[one] + weight for one, weight in self._named_for(path, kind).items()}
            chances = _mixed(chances, seen, 1.0 if kind == "test" else 8.0)
        return chances

    def _named_for(self, path: str, kind: Kind) -> dict[str, float]:
        """The tests whose names end with this file's, each with the changes that this is worth."""
        *folders, name = path.split("/")
        stem = name.partition(".")[0]
        stem = folders[-1] if folders and stem in _FOLDER_FILES else stem.strip("_")
        found = {}
        for one in (one for one in self._files if stem in one):
            folder, _, own = one.rpartition("/")
            plain = _TEST_MARK.sub("", own.rpartition(".")[0])
            is_other = folder != "/".join(folders) and f"{folder}/{name}" in self._files
            if (
                plain in (stem, "_".join([*folders[-1:], stem]))
                and not is_other
                and kind_of(one, self._files) == kind
            ):
                found[one] = len({*folders} & {*re.split(r"[/_.]", one), *folder.split("/")}) + (
                    folder == "/".join(folders)
                )
        best = [one for one, shared in found.items() if shared == max(found.values())]
        return {one: (_NAMESAKE + found[one] / 2) / len(best) for one in best}


def _scopes(path: str) -> list[str]:
    """The widest first: all the code, the package, the folder and the file."""
    folders = _folders(path)
    return [*dict.fromkeys(("", *folders[-2:][:1], *folders[:1], path))]


def _folders(path: str) -> list[str]:
    """The nearest first."""
    return [path[: at + 1] for at in range(len(path) - 1, 0, -1) if path[at] == "/"]


def _words(path: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", path.rpartition(".")[0].lower())) - {"test", "tests", "src", "lib"}


def _form(path: str) -> str:
    """Such as `bugfix.rst`."""
    return path.rpartition("/")[2].partition(".")[2]


def _weight(change: PastChange) -> float:
    """The more code a change has, the less it says of any one file."""
    return 1 / math.sqrt(max(1, sum(kind == "source" for kind in change.kinds.values())))


def _shrunk(changes: Sequence[PastChange], kind: Kind, wider: float) -> float:
    weights = [(_weight(one), kind in one.kinds.values()) for one in changes]
    times = sum(weight for weight, had in weights if had)
    return (times + _IMAGINED * wider) / (sum(weight for weight, _ in weights) + _IMAGINED)


def _mixed(wider: dict[str, float], seen: dict[str, float], imagined: float) -> dict[str, float]:
    whole = sum(seen.values()) + imagined * bool(wider)
    return {path: (seen.get(path, 0) + imagined * wider.get(path, 0)) / whole for path in {**wider, **seen}}


def _logit(rate: float) -> float:
    rate = min(0.98, max(0.02, rate))
    return math.log(rate / (1 - rate))


def _covers(one: Companion, other: Companion) -> bool:
    return one.path == other.path or (one.path.endswith("/") and other.path.startswith(one.path))
