"""Brings a generated zone up to date or erases purged claims from it, and keeps people's own lines.

The end marker carries a hash of each line that we wrote. So a line without a hash is someone's own, and a
hash without a line is a deletion. What a person wrote under a statement belongs to its claim, and never
comes to stand under another.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from memorix.codegraph.anchors.model import spec_of
from memorix.core import markdown
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.purge.quotes import TELLING, Quotes
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.markdown_files import Malformed, Zones
from memorix.knowledge.workspace.pages.markup import WITHDRAWN, cited, code, escaped, is_marked, marked, short
from memorix.knowledge.workspace.pages.page import CACHES, Page, read_page

_TOP, _BOTTOM = "top", "bottom"
_HEADING_LINE = re.compile(r"#{1,6} ")
_FOOTNOTE = re.compile(r"\[\^claim-(\w+)\]:")

Mark = Callable[[str], str | None]  # the warning that a line needs
Heir = Callable[[str], str]  # from a claim's short id to that of its present wording


class _Manual(NamedTuple):
    runs: dict[str, list[str]]  # people's lines, by the key of the line that they follow or reword
    claims: list[str]  # those that such lines belong to


def merged(zones: Zones, wanted: Sequence[str], mark: Mark, heir: Heir = str) -> Zones:
    """`wanted` ends in a blank line. A warning is the only thing ever added to a person's line."""
    if zones.generated.split("\n")[:-1] == list(wanted) and zones.seals == (seal(wanted),):
        return zones
    present = {stamp(line) for line in zones.generated.split("\n")}
    # After git has merged two versions, a missing line may be the other side's doing.
    deleted = zones.stamps - present if len(zones.seals) == 1 else set()
    manual, claims = _manual(zones, wanted, heir)
    keys = {_key(line, heir) for line in wanted if line}
    wanted = _with_stand_ins(wanted, [id_ for id_ in claims if id_ not in keys], mark)

    lines: list[str] = []

    def add_manual(key: str) -> None:
        lines.extend(marked(line, mark(line)) if cited(line) else line for line in manual.pop(key, ()))

    add_manual(_TOP)
    for at, line in enumerate(wanted, 1):
        if not line:
            if at == len(wanted):
                add_manual(_BOTTOM)
            lines += [""] * (not lines or bool(lines[-1].strip()))
            continue
        key = _key(line, heir)
        reworded = stamp(line) not in present and any(key in cited(own) for own in manual.get(key, ())[:1])
        if is_marked(line) or not (reworded or stamp(line) in deleted):
            lines.append(line)
        add_manual(key)
    return zones._replace(generated="".join(f"{line}\n" for line in lines), seals=(seal(wanted),))


def annotated(zones: Zones, heir: Heir) -> list[str]:
    """The short ids of the claims whose statements people have reworded or written under."""
    is_untouched = zones.stamps.issuperset(map(stamp, filter(None, zones.generated.split("\n"))))
    return [] if is_untouched else _manual(zones, (), heir).claims


def without(zones: Zones, is_doomed: Callable[[str], bool]) -> Zones:
    """Takes lines out. Where a person wrote under one, a line of no words keeps theirs apart."""
    ours = zones.stamps
    old = zones.generated.split("\n")
    kept, stamps = [], set()
    for at, line in enumerate(old):
        if not is_doomed(line):
            kept.append(line)
            continue
        stamps.add(stamp(line))
        below = next((later for later in old[at + 1 :] if later.strip()), "")
        if (
            cited(line)
            and below
            and not (stamp(below) in ours or is_doomed(below) or _HEADING_LINE.match(below))
        ):
            kept += ["", "### Notes on an erased statement", ""]
    seals = tuple(" ".join(one for one in own.split() if one not in stamps) for own in zones.seals)
    return zones._replace(generated="\n".join(kept), seals=seals)


def stamp(line: str) -> str:
    return hashlib.sha256(" ".join(line.split()).encode("utf-8", "replace")).hexdigest()[:8]


def seal(lines: Iterable[str]) -> str:
    return " ".join(stamp(line) for line in lines if line)


def _key(line: str, heir: Heir) -> str:
    """A statement is known by its claim, whatever its words and wherever it goes."""
    if ids := cited(line):
        return heir(ids[0])
    return f"[^{heir(note[1])}]" if (note := _FOOTNOTE.match(line)) else stamp(line)


def _with_stand_ins(wanted: Sequence[str], ids: Sequence[str], mark: Mark) -> Sequence[str]:
    """With a line for each claim that has left the page, so that what was written under it stays its own."""
    if not ids:
        return wanted
    lines = [f"- Claim {code(id_)} is not stated here any more. [claim {id_}]" for id_ in ids]
    section = ["", "## Notes on withdrawn statements", "", *(marked(x, mark(x) or WITHDRAWN) for x in lines)]
    at = max((at - 1 for at, line in enumerate(wanted) if at and line.startswith("## ")), default=-1)
    return [*wanted[:at], *section, *wanted[at:]]


def _lost_statements(zones: Zones, wanted_keys: Iterable[str], heir: Heir) -> set[str]:
    """Those that may have stood here. A person's line that cites a claim can only reword one of these."""
    old = zones.generated.split("\n")[:-1]
    with_footnote = {heir(note[1]) for line in old if (note := _FOOTNOTE.match(line))}
    has_lost_lines = not zones.stamps <= set(map(stamp, old))
    return with_footnote.union(wanted_keys if has_lost_lines else ())


def _manual(zones: Zones, wanted: Sequence[str], heir: Heir) -> _Manual:
    """Blank lines go with their text. A heading of a person's own ends what belongs to a statement."""
    old = zones.generated.split("\n")[:-1]
    is_doubted = {_key(line, heir): is_marked(line) for line in wanted if line}
    ours = zones.stamps | set(map(stamp, wanted))
    generated = {at: line for at, line in enumerate(old) if line.strip() and stamp(line) in ours}
    missing = _lost_statements(zones, is_doubted, heir) - {_key(line, heir) for line in generated.values()}
    headings = {at for at, line in markdown.prose(zones.generated, 0) if _HEADING_LINE.match(line)}
    last = max(generated, default=-1)

    runs: defaultdict[str, list[str]] = defaultdict(list)
    claims: dict[str, None] = {}
    run: list[str] = []
    after = _TOP  # the key of the line that `run` follows
    is_claims = False  # that line is a statement
    unmoved = _TOP  # of the last line that stays in its section, after which a person's heading goes
    outside = _TOP  # of the last line that stays and is neither a statement nor a footnote

    def end_run() -> None:
        if any(line.strip() for line in run):
            runs[after] += run
            claims.update({after: None} if is_claims else {})
        run.clear()

    for at, line in enumerate(old):
        key = _key(line, heir)
        if cited(line) and (at in generated or key in missing):
            end_run()
            missing.discard(key)
            after, is_claims = key, True
            unmoved = key if is_doubted.get(key) == is_marked(line) else unmoved
        elif at in generated:
            end_run()
            note = _FOOTNOTE.match(line)
            if key in is_doubted:
                after = unmoved = key
                outside, is_claims = outside if note else key, False
            else:
                after, is_claims = (heir(note[1]), True) if note else (outside, False)
        elif at in headings and is_claims:
            blanks = []
            while run and not run[-1].strip():
                blanks.append(run.pop())
            end_run()
            after, is_claims = unmoved, False
            run += blanks
        if at not in generated:
            run.append(line)
        if at == last:
            unmoved = _BOTTOM
            after, is_claims = (after, True) if cited(line) else (_BOTTOM, False)
    end_run()
    return _Manual(runs, list(claims))


def erase(workspace: Workspace, claims: Sequence[Claim], quotes: Quotes | None = None) -> list[str]:
    """Removes each generated line that cites one of them, reworded or not. Returns the files that changed.

    A line that holds one of their secrets goes too, unless it states another claim with that secret.
    """
    ids = {short(id_) for claim in claims for id_ in claim.ids}
    holders = [short(id_) for id_ in quotes.holders()] if quotes else []

    def is_doomed(line: str) -> bool:
        if any(id_ in line for id_ in ids):
            return True
        if not quotes or any(id_ in line for id_ in holders):
            return False
        return quotes.has_secret(line) or (is_marked(line) and quotes.has_suspect(line))

    with workspace.locked():
        workspace.sweep(seconds=0)
        for cache in workspace.home.glob(CACHES):
            cache.unlink(missing_ok=True)
        pages = (read_page(workspace, name) for name in workspace.files())
        return [
            page.name
            for page in pages
            if any(map(is_doomed, page.text.splitlines()))
            and markdown_files.write(workspace.file(page.name), _without(page, is_doomed, claims))
        ]


def holding(workspace: Workspace, quotes: Quotes) -> list[str]:
    """The files in which their words still stand. Those are people's own, so they are only named."""
    texts = [" ".join(text.split()) for text in quotes.texts if len(text) >= TELLING]
    signs = [form[:200] for text in texts for form in (text, escaped(text))]
    held = {name: " ".join(read_page(workspace, name).text.split()) for name in workspace.files()}
    return [
        name for name, text in held.items() if quotes.has_secret(text) or any(map(text.__contains__, signs))
    ]


def _without(page: Page, is_doomed: Callable[[str], bool], claims: Sequence[Claim]) -> str:
    ids = {short(id_) for claim in claims for id_ in claim.ids}
    try:
        zones = markdown_files.zones(page.text)
    except Malformed:
        return page.text
    if not zones or not (
        any(map(is_doomed, zones.generated.split("\n"))) or ids & {*map(short, page.claims)}
    ):
        return page.text
    text = markdown_files.joined(without(zones, is_doomed))
    if not page.claims:
        return text
    theirs = {f"{item.kind}:{item.locator}" for claim in claims for item in claim.evidence}
    theirs |= {f"code:{spec_of(anchor.path, anchor.symbol)}" for claim in claims for anchor in claim.anchors}
    keys = {
        "claimIds": tuple(id_ for id_ in page.claims if short(id_) not in ids),
        "evidenceRefs": tuple(ref for ref in page.document.strings("evidenceRefs") if ref not in theirs),
        "sourceHash": "",
    }
    return markdown_files.with_keys(text, keys)
