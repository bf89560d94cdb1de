"""SQL that is never edited: a later migration redefines, alters or drops what an earlier one made."""

import posixpath
import re
from collections.abc import Iterable

from memorix.codegraph.anchors.model import Anchor, AnchorStatus, spec_of
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.providers import language_of

_NUMBERED = re.compile(r"(?:^|/)[Vv]?\d[^/]*(?:/[^/\d][^/]*)?$")  # `003_x.sql`, `V3__x.sql`, `003_x/up.sql`
_UNDOES = re.compile(r"(?i)[./_-](?:down|undo|rollback)\.\w+$")
_DOWN_PART = re.compile(rb"(?im)^-- *(?:\+goose|\+migrate|migrate:) *down\b")


def later_migrations(reader: CheckoutReader, path: str, name: str) -> list[str]:
    """Those after `path` that say something of this symbol or drop its table, oldest first."""
    if not (series := _series(path)):
        return []
    table = name.partition(".")[0]
    candidates = {other for other, _ in reader.checkout.defining(table) if _series(other) == series}
    return [
        other
        for other in sorted(candidates, key=_order)
        if _order(other) > _order(path)
        and (_last_verb(reader, other, name) or _last_verb(reader, other, table) == b"drop")
    ]


def overtaken(reader: CheckoutReader, anchor: Anchor) -> AnchorStatus | None:
    """What the migrations that came after the claim have made of its symbol."""
    name = anchor.symbol or ""
    later = later_migrations(reader, anchor.path, name)
    known = max(_order(spec.partition("::")[0]) for spec in (anchor.path, *anchor.twins))
    if not later or _order(last := later[-1]) <= known:
        return None
    verbs = _verbs(reader, last, name)
    if not verbs or verbs[-1] == b"drop":
        return AnchorStatus(anchor, "gone", why=last)
    if b"create" not in verbs:
        return AnchorStatus(anchor, "changed", why=last)
    version = reader.version(last)
    is_same = version and version.shape(name, anchor.shallow) == anchor.shape
    return AnchorStatus(anchor, "moved" if is_same else "changed", spec_of(last, name))


def statement_of(reader: CheckoutReader, status: AnchorStatus) -> str:
    """The one with which the migration in `why` alters or drops the symbol."""
    version, name = reader.version(status.why), status.anchor.symbol or ""
    own = (version.symbols(name) or version.symbols(name.partition(".")[0])) if version else []
    return version.source[own[0].start : own[0].end].decode("utf-8", "replace") if version and own else ""


def in_force(
    reader: CheckoutReader, places: Iterable[tuple[str, str | None]]
) -> tuple[str, str | None] | None:
    """Of the places of one SQL name: the schema's own file, or else the last migration that creates it."""
    places = list(places)
    if len({name for _, name in places}) != 1 or any(language_of(path) != "sql" for path, _ in places):
        return None
    kept = [place for place in places if not _UNDOES.search(place[0])]
    if schemas := [place for place in kept if not _series(place[0])]:
        return schemas[0] if len(schemas) == 1 else None
    if len({_series(path) for path, _ in kept}) != 1:
        return None
    return max(kept, key=lambda one: (b"create" in _verbs(reader, one[0], one[1] or ""), _order(one[0])))


def _series(path: str) -> str:
    """The folder of the migrations that it is one of; empty if it is none."""
    numbered = _NUMBERED.search(path) if language_of(path) == "sql" and not _UNDOES.search(path) else None
    return posixpath.join(".", path[: numbered.start()]) if numbered else ""


def _order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


def _verbs(reader: CheckoutReader, path: str, name: str) -> list[bytes]:
    """The first word of each statement on `name`, short of the part that undoes the migration."""
    source = reader.source(path) or b""
    end = down.start() if (down := _DOWN_PART.search(source)) else len(source)
    own = (symbol for symbol in reader.checkout.symbols(path) if symbol.name == name and symbol.start < end)
    return [word.lower() for symbol in own for word in source[symbol.start : symbol.end].split()[:1]]


def _last_verb(reader: CheckoutReader, path: str, name: str) -> bytes:
    return b"".join(_verbs(reader, path, name)[-1:])
