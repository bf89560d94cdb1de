"""Anchors to the symbols that a commit changed, as it left them, and whether they have changed since."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from memorix.codegraph.anchors import Anchor, judge
from memorix.codegraph.anchors.reader import CheckoutReader, checkout_reader, content_key
from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.anchors.values import marks_of
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.files import skip_reason
from memorix.codegraph.roles import role_of
from memorix.core.redaction import redact
from memorix.repo.git import read_objects
from memorix.repo.history import Edit

_MOST_FILES = 4  # a wider commit is about no place in particular
_MOST_CHANGED = 10
_MOST_ANCHORS = 3
_TEXT = 400  # git has the rest
_BIG_CLASS = 4000  # bytes
_LOST = ("changed", "gone", "elsewhere")


def worth_reading(checkout: Checkout, edits: Sequence[Edit]) -> list[Edit]:
    """The edits to the product's code, or else to its configuration. None if there are too many."""
    for role in ("source", "config"):
        own = [e for e in edits if role_of(e.path, checkout.files) == role and not skip_reason(e.path)]
        own = [edit for edit in own if role == "source" or not edit.path.startswith(".")]  # CI and editors
        if own:
            return own if len(own) <= _MOST_FILES else []
    return []


def anchors_of(checkout: Checkout, commit: str, edits: Sequence[Edit], files_do: bool) -> list[Anchor]:
    """Nothing for a change of layout or comments. With `files_do`, a removal is tied to its file."""
    contents = read_objects(checkout.root, [blob for edit in edits for blob in (edit.old, edit.new)])
    with checkout_reader(checkout) as survey:
        sources = [survey.readable(content) for content in contents]
    edited: list[tuple[int, Edit, Version, Version, str]] = []
    files = []
    for edit, before, after in zip(edits, sources[::2], sources[1::2], strict=True):
        if after is None:
            continue
        old, new = version_of(edit.path, before or b""), version_of(edit.path, after)
        edited += [(size, edit, old, new, name) for name, size in _edited(old, new)]
        is_opaque = not new.places and b"".join(after.split()) != b"".join((before or b"").split())
        if files_do and (is_opaque or old.places.keys() - new.places.keys()):
            place = {"kind": "file", "scheme": new.scheme, "commit": commit, "blob": edit.new}
            files.append(Anchor.from_json({"path": edit.path, **place, "marks": marks_of(new)}))
    if len(edited) > _MOST_CHANGED:
        return []
    changed = (
        _anchor(commit, edit, new, name)
        for _, edit, old, new, name in sorted(edited, key=lambda one: -one[0])
        if name not in old.places or old.shape(name) != new.shape(name)
    )
    return list(islice(changed, _MOST_ANCHORS)) or files[:_MOST_ANCHORS]


def is_outdated(checkout: Checkout, anchors: Sequence[Anchor]) -> bool:
    """Whether later commits changed the code. An edit that is not committed may yet be undone."""
    with checkout_reader(checkout) as survey:
        for anchor in anchors:
            blob = checkout.files.get(anchor.path)
            if blob == anchor.blob:
                continue
            question = (
                "outdated",
                content_key(anchor),
                blob,
                survey.head if anchor.path in survey.changed else "",
            )
            differs = survey.cached(question, partial(_differs, survey, anchor))
            if differs or (differs is None and judge(checkout, [anchor])[0].state in _LOST):
                return True
    return False


def _differs(survey: CheckoutReader, anchor: Anchor) -> bool | None:
    """From what is committed in its file. None if it has to be looked for."""
    is_edited = anchor.path in survey.changed
    source = survey.stored(f"HEAD:{anchor.path}") if is_edited else survey.source(anchor.path)
    if source is None or not anchor.symbol:
        return None if source is None else False
    now = version_of(anchor.path, source)
    if anchor.symbol not in now.places or now.scheme != anchor.scheme:
        return None
    return now.shape(anchor.symbol, anchor.shallow) != anchor.shape


def _edited(old: Version, new: Version) -> Iterator[tuple[str, int]]:
    """The innermost symbols whose text differs, each with how many of its lines do."""
    differing = {name for name in new.places if new.text(name) != old.text(name)}
    removed = old.places.keys() - new.places.keys()
    outer = {name[:at] for name in differing | removed for at, char in enumerate(name) if char == "."}
    for name in sorted(differing - outer):
        lines = set(new.text(name).split("\n")) ^ set(old.text(name).split("\n"))
        # What was mended says more about the fault than a helper that came with the fix.
        yield name, len(lines) if name in old.places else 0


def _anchor(commit: str, edit: Edit, version: Version, name: str) -> Anchor:
    first, whole = version.symbols(name)[0], version.text(name)
    shallow = first.kind == "class" and not version.is_lite and version.size(name) > _BIG_CLASS
    text = redact(whole[: 4 * _TEXT])[:_TEXT]
    return Anchor(
        edit.path,
        name,
        kind=first.kind,
        shape=version.shape(name, shallow),
        scheme=version.scheme,
        commit=commit,
        blob=edit.new,
        line=first.line,
        text=text,
        partial=text != whole,
        rough=version.has_errors,
        shallow=shallow,
    )
