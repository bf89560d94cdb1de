"""What a change goes against: claims, rules, and the code that still uses what it has altered."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.anchors import Anchor
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.exact.text import text_of
from memorix.codegraph.exact.uses import Place, Uses, uses_of
from memorix.codegraph.providers import language_of
from memorix.codegraph.verdicts import Doubt, Judgement, was_doubted
from memorix.codegraph.verdicts.model import USERS
from memorix.codegraph.verdicts.steps import is_code
from memorix.core.terms import terms
from memorix.core.text import counted
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge
from memorix.workset.cues.collecting import claims_with_cues
from memorix.workset.cues.edits import CodeCue, Edit, broken_rules
from memorix.workset.cues.surroundings import is_where_it_applies
from memorix.workset.lines import Caution, Reason
from memorix.workset.quoting import inert, inert_path, quoted
from memorix.workset.recall.derived import DerivedClaims
from memorix.workset.recall.phrasing import Phraser
from memorix.workset.review.differences import Changed, Difference

if TYPE_CHECKING:
    from memorix.project import Project

Differences = Mapping[str, Difference]

_ANY_EDIT = r"\S+"  # the sign of a claim that is for a kind of file, and forbids nothing
_MOST_JUDGED = 40  # claims
_MOST_LOOKED_UP = 8  # symbols
_MOST_PLACES = 5
_MOST_HUNKS = 200  # of a file
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize")
_SCRIPTS = {
    "typescript": "javascript",
    "tsx": "javascript",
    "component": "javascript",
    "cpp": "c",
    "kotlin": "java",
    "notebook": "python",
}


class Judged(NamedTuple):
    claim: Claim
    judgement: Judgement
    doubt: Doubt | None  # the gravest that these edits gave rise to


def claims_near(project: Project, differences: Differences) -> list[Claim]:
    """Those that were changed last, and in a large ledger also the older ones on these files."""
    memory = project.memory
    anchored = (claim for path in differences for claim in memory.anchored(path) if not claim.derived)
    claims = {claim.id: claim for claim in (*claims_with_cues(project), *anchored)}
    return [claim for claim in claims.values() if claim.servable(memory.now())]


def judged(checkout: Checkout, claims: Sequence[Claim], differences: Differences) -> list[Judged]:
    """The claims that rest on these files, those on the changed symbols first."""

    def nearness(claim: Claim) -> int:
        places = [one for anchor in claim.anchors for one in (anchor, *anchor.grounds)]
        if any(one.symbol and is_changed(differences.get(one.path), one.symbol) for one in places):
            return 2
        # One on who may use something rests on every file.
        return any(
            one.path in differences or one.kind == USERS or holds_any(one, differences) for one in places
        )

    near = sorted(filter(nearness, claims), key=lambda claim: (-nearness(claim), bool(claim.derived)))[
        :_MOST_JUDGED
    ]
    found = []
    for claim, judgement in zip(near, Judge(lambda: checkout).judgements(near), strict=True):
        new = (one for one in judgement.doubts if _is_new(checkout, claim, judgement, one, differences))
        found.append(Judged(claim, judgement, next(new, None)))
    return found


def holds_any(anchor: Anchor, differences: Differences) -> bool:
    folder = anchor.path.rstrip("/") + "/"
    return anchor.kind == "folder" and any(path.startswith(folder) for path in differences)


def is_changed(difference: Difference | None, symbol: str) -> bool:
    """It, something in it, or the class that it came or went with."""
    return any(
        f"{name}.".startswith(f"{symbol}.") or (one.how != "edited" and symbol.startswith(f"{name}."))
        for one in (difference.symbols if difference else ())
        for name in (one.symbol.name, one.was)
    )


def _is_new(
    checkout: Checkout, claim: Claim, judgement: Judgement, doubt: Doubt, differences: Differences
) -> bool:
    status = doubt.status
    if status.state not in ("changed", "gone") or not (difference := differences.get(status.path)):
        return False
    before = was_doubted(checkout, claim.text, judgement, status, difference.old) if difference.old else None
    if before is not None and status.state == "changed":
        return not before
    if not status.symbol:
        return status.state == "gone" or doubt.replaced.encode() in difference.went
    return is_changed(difference, status.symbol)


def breaches(
    memory: Memory, checkout: Checkout, cues: Sequence[CodeCue], differences: Differences
) -> list[Caution]:
    """The rules that the new lines break, the sure ones first. Code that only moved breaks none."""
    cues = [cue for cue in cues if cue.signs[0][1] != _ANY_EDIT]
    found: dict[str, tuple[float, str, int]] = {}
    files = Counter[str]()  # in how many each is surely broken
    edits = [
        Edit(path, *(text.decode(errors="replace") for text in (one.went, one.came, one.old)))
        for path, one in differences.items()
        if cues
    ]
    for edit in edits:
        for id_, score in broken_rules(cues, [edit]).items():
            files[id_] += score > 1
            if score > found.get(id_, (0,))[0]:
                line = _first_line([cue for cue in cues if cue.id == id_], differences[edit.path])
                found[id_] = score, edit.path, line
    gone, come = "".join(edit.old for edit in edits), "".join(edit.new for edit in edits)
    signs = {cue.id: [sign[1] for sign in cue.signs] for cue in cues if cue.id in found}
    phraser, derived, lines = Phraser(memory, checkout, {}), DerivedClaims(None, checkout), []
    for id_, (score, path, line) in sorted(found.items(), key=lambda item: -item[1][0]):
        claim = memory.get(id_)
        is_more = any(len(re.findall(sign, come)) > len(re.findall(sign, gone)) for sign in signs[id_])
        if not (claim and is_more and claim.servable(memory.now()) and derived.may_tell(claim)):
            continue
        # "Never call `get()` without a timeout" is kept by code that has one.
        conditions = terms(" ".join(re.findall(r"(?i)\b(?:without|unless) ([^.,;]+)", claim.text)))
        is_sure = (
            score > 1 and not claim.disputed and set(conditions).isdisjoint(terms(come) if conditions else ())
        )
        if is_sure and line:
            is_sure = is_where_it_applies(claim.text, differences[path].new.decode(errors="replace"), line)
        place = inert_path(path) + f":{line}" * bool(line)
        place += f", with {counted(files[id_] - 1, 'more file')}," if files[id_] > 1 else ""
        reason = Reason("named" if is_sure else "match", "the change adds what it forbids")
        known = phraser.known(claim, reason)
        origin = f" ({known.provenance})" * bool(claim.derived or claim.foreign)
        verdict = f"{place} {'breaks' if is_sure else 'may break'} this rule."
        message = f"[{known.short_id}] {quoted(known.excerpt.rstrip('.'))}{origin}: {verdict}"
        lines.append(
            Caution("conflict", message, (f"[{known.short_id}] {verdict}",), claims=(id_,), reason=reason)
        )
    return lines


def _first_line(cues: Sequence[CodeCue], difference: Difference) -> int:
    for went, came, numbers in difference.hunks[:_MOST_HUNKS]:
        for at, line in zip(numbers, came.splitlines(), strict=False):
            if line not in went and broken_rules(
                cues, [Edit(difference.path, "", line.decode(errors="replace"))]
            ):
                return at
    return 0


class LeftBehind(NamedTuple):
    changed: Changed
    places: list[Place]
    is_sure: bool  # they use a name that nothing has any more
    has_moved: bool = False

    def line(self) -> Caution:
        name, was = inert(self.changed.symbol.name, 80), inert(self.changed.was, 80)
        how = "imported" if self.places[0].kind == "import" else "used"
        what = {
            "signature": f"{name} has another signature; not touched",
            "widened": f"{name} takes more than it did; not touched",
            "renamed": f"{was} is now {name}, but is still used",
            "removed": f"{was} has moved, but is {how} as before"
            if self.has_moved
            else f"{was} is removed, but still used",
        }[self.changed.how]
        forms = (f"{what}: {self._listed(most)}.".replace("….", "…") for most in (_MOST_PLACES, 2, 1))
        message, *briefer = dict.fromkeys(forms)
        return Caution(
            "incomplete", message, tuple(briefer), reason=Reason("named", "it uses what the change alters")
        )

    def _listed(self, most: int) -> str:
        by_file: dict[str, list[Place]] = {}
        for place in self.places:
            by_file.setdefault(place.path, []).append(place)
        rows = []
        for path, own in [*by_file.items()][:most]:
            within = next((one.within.name for one in own if one.within), "")
            numbers = ",".join(str(one.line) for one in own[:3]) + "…" * (len(own) > 3)
            rows.append(
                f"{inert_path(path)}:{numbers}"
                + f" ({inert(within, 60)})" * bool(within and len(by_file) <= 3)
            )
        more = len(by_file) - most
        return ", ".join(rows) + f" and {more} more file{'s' * (more > 1)}" * (more > 0)


def left_behind(
    checkout: Checkout, differences: Differences, only_lost: bool = False
) -> Iterator[LeftBehind]:
    """The untouched uses of each symbol whose signature or name has changed, or that is gone."""
    altered = [
        (one, changed)
        for one in differences.values()
        if is_code(one.path) and one.status != "added"
        for changed in one.symbols
        if changed.was or not (only_lost or changed.how in ("edited", "new"))
    ]
    altered.sort(key=lambda pair: pair[1].how == "widened")
    for difference, changed in altered[:_MOST_LOOKED_UP]:
        name = changed.was or changed.symbol.name
        owner, _, last = name.rpartition(".")
        if is_constructor := bool(owner and (last in _CONSTRUCTORS or last == owner)):
            name = owner
        if (changed.was and is_constructor) or re.fullmatch(r"__\w+__", name.rpartition(".")[2]):
            continue
        uses = uses_of(checkout, name)
        places = [one for one in uses.places if _is_its_use(checkout, difference, name, uses, one)]
        if changed.was:
            places = _dangling(difference, uses, places)
        else:
            places = [
                one
                for one in places
                if one.kind == "call" and not _is_touched(differences.get(one.path), one.line)
            ]
        if places:
            is_sure = (
                bool(changed.was)
                and not uses.namesakes
                and _is_distinct(name)
                and any(one.kind != "use" for one in places)
            )
            yield LeftBehind(changed, places, is_sure, bool(uses.definitions))


def _is_its_use(checkout: Checkout, home: Difference, name: str, uses: Uses, place: Place) -> bool:
    """Uses go by name. Where that may be another's too, the file must know the symbol's class or module."""
    if place.kind == "mention" or _family(place.path) != _family(home.path):
        return False
    owner, _, last = name.rpartition(".")
    rivals = [(path, one) for path, one in (*uses.definitions, *uses.namesakes) if path != home.path]
    if any(path == place.path and not (owner and one.name != name) for path, one in rivals):
        return False  # it has one of its own
    word, text = re.escape(last), text_of(checkout, place.path)
    letters, imports = _glance(text.source if text else b"")
    is_member = bool(re.search(rf"(?:\.|::|->){word}\b", place.text))
    is_at_home = place.path == home.path
    if (
        owner
        and not is_member
        and not (is_at_home and _family(home.path) not in ("python", "javascript", "go", "rust"))
    ):
        return False
    folder, _, file = home.path.rpartition("/")
    module = [file.partition(".")[0], folder.rpartition("/")[2]]
    if (
        not owner
        and is_member
        and not re.search(
            rf"\b(?:{'|'.join(map(re.escape, filter(None, module)))})(?:\.|::){word}\b", place.text
        )
    ):
        return not rivals and _is_distinct(name)
    if not rivals and _is_distinct(name):
        return True
    if owner:
        # A receiver is often named for its class.
        return is_at_home or owner.rpartition(".")[2].lower() in letters
    shares_scope = (
        _family(home.path) in ("go", "java", "c", "ruby") and place.path.rpartition("/")[0] == folder
    )
    names = module[:1] if rivals and module[0] not in ("__init__", "index", "mod", "lib") else module
    return (
        is_at_home
        or is_member
        or shares_scope
        or any(re.search(rf"\b{re.escape(one)}\b", imports) for one in names if one)
    )


@lru_cache(maxsize=1)  # places come file by file
def _glance(content: bytes) -> tuple[str, str]:
    """A file in lower case without underscores, and its lines of imports."""
    source = content.decode(errors="replace")
    imports = re.findall(r"(?m)^[ \t]*(?:from|import|use|pub use|#include|\}? ?from|.*require\b).*", source)
    return source.replace("_", "").lower(), "\n".join(imports)


def _dangling(home: Difference, uses: Uses, places: list[Place]) -> list[Place]:
    """If the symbol has only moved, what is left behind is an import from where it was, or a use in there."""
    own = (one for one in uses.places if one.path == home.path and one.kind != "mention")
    if any(
        one.kind == "import" or (re.match(r"(?:\w+ )*\w+ ?= ", one.text) and not one.within)
        for one in own
        if one.kind != "call"
    ):
        return []  # its file now imports the name, or keeps it as an alias
    module = re.escape(home.path.rpartition("/")[2].partition(".")[0])
    stale = [one for one in places if one.kind == "import" and re.search(rf"\b{module}\b", one.text)]
    if uses.definitions and _family(home.path) in ("python", "javascript") and b"import *" not in home.new:
        own_name = re.escape(uses.definitions[0][1].name)
        lines = [one for one in uses.places if one.path == home.path and one.kind != "mention"]
        if all(one.kind == "call" for one in lines):  # any other line may be what binds the name
            stale += (one for one in lines if re.search(rf"(?<![\w.]){own_name}\(", one.text))
    return stale if uses.definitions else places


def _is_touched(difference: Difference | None, line: int) -> bool:
    """A call may run over several lines."""
    if not difference:
        return False
    last, depth = line, 0
    for last, text in enumerate(difference.new.split(b"\n")[line - 1 : line + 40], line):  # noqa: B007
        if (depth := depth + text.count(b"(") - text.count(b")")) <= 0:
            break
    return any(
        lines.start <= last and (line < lines.stop if came else line < lines.start)
        for _, came, lines in difference.hunks
    )


def _is_distinct(name: str) -> bool:
    """Whether a library or a local variable is unlikely to have it too."""
    return bool(re.search(r"[a-z\d]_[a-z]|[A-Z]_[A-Z]|[a-z][A-Z]|^_", name.rpartition(".")[2]))


def _family(path: str) -> str:
    language = language_of(path) or ""
    return _SCRIPTS.get(language, language)
