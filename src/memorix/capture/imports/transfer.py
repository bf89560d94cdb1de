"""The operations that export a ledger, and that import a file of any format."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BufferedReader, BytesIO
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypedDict

from memorix.capture.imports.exports import import_export, is_export, ledger_lines
from memorix.capture.imports.intake import Pieces, Tally, Text, values
from memorix.core.errors import MemorixError
from memorix.core.files import known_size, read_within
from memorix.core.limits import LARGEST_IMPORT, LARGEST_PIPED_IMPORT, size
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import is_binary

if TYPE_CHECKING:
    from memorix.compat.importer.importing import Importer
    from memorix.project import Project

_NAME_ONE = "Name an export, a JSON Lines file or the TypeScript Memorix's data directory."
_SQLITE_SIGNATURE = b"SQLite format 3\0"


class LeftOut(TypedDict):
    what: str
    why: str
    count: int


class Imported(TypedDict):
    format: str  # export, typescript, graph or lines
    counts: dict[str, int]  # by what became of each record, row or line
    kinds: dict[str, dict[str, int]]  # the same, for each kind of row
    left_out: list[LeftOut]
    other_projects: dict[str, int]  # rows that were not taken, by their project's id there
    warnings: list[str]


@operation
def export_ledger(project: Project, *, user: bool = False) -> Iterator[str]:
    """Everything in the project's ledger, or in the user's, as lines of JSON."""
    scope = "user" if user else "project"
    return ledger_lines(project.memory.shelf(scope).ledger, scope)


@operation
def import_file(
    project: Project,
    path: str | Path,
    *,
    from_projects: Sequence[str] = (),
    whole_graph: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Imported:
    """Reads what `import_text` does, or the TypeScript Memorix's data directory or database, read-only.

    `from_projects` are this project's ids there, if not the usual. `whole_graph` takes every entity.
    `progress` gets how many of its memories are tied to code, and how many there are.
    """
    file = Path(path).expanduser()
    with ExitStack() as opened:
        try:
            stream = None if file.is_dir() else opened.enter_context(file.open("rb"))
            text = (
                _text_in(stream, str(file))
                if stream and not stream.peek().startswith(_SQLITE_SIGNATURE)
                else None
            )
        except OSError as error:
            raise MemorixError(f"Cannot read {file}: {error.strerror}. {_NAME_ONE}") from error
        if text is not None:
            return import_text(project, text, file.name, from_projects=from_projects, progress=progress)
    with _importing(project, progress) as tally:
        _foreign_importer(project, from_projects, tally).read_database(file, whole_graph)
    return _report("typescript", tally)


def import_stream(
    project: Project,
    stream: BinaryIO,
    *,
    from_projects: Sequence[str] = (),
    progress: Callable[[int, int], None] | None = None,
) -> Imported:
    return import_text(project, _text_in(stream, "stdin"), from_projects=from_projects, progress=progress)


def _text_in(stream: BinaryIO, name: str) -> Pieces:
    """All is checked before any is written, so a pipe's bytes are held: on disk they would be unredacted."""
    length = known_size(stream)
    if (length or 0) > LARGEST_IMPORT:
        raise MemorixError(f"{name} is over the limit of {size(LARGEST_IMPORT)} for an import. Split it.")
    if is_binary(stream.peek() if isinstance(stream, BufferedReader) else b""):
        raise MemorixError(f"{name} is neither text nor a database's file. {_NAME_ONE}")
    if length:
        return Pieces(stream, name)
    if (data := read_within(stream, LARGEST_PIPED_IMPORT)) is None:
        raise MemorixError(
            f"{name} is over the limit of {size(LARGEST_PIPED_IMPORT)} for an import through a pipe."
            " Save it to a file, and name that."
        )
    return Pieces(BytesIO(data), name)


@operation
def import_text(
    project: Project,
    text: Text,
    name: str = "stdin",
    *,
    from_projects: Sequence[str] = (),
    progress: Callable[[int, int], None] | None = None,
) -> Imported:
    """Reads an export (ours or the TypeScript Memorix's), JSON Lines of notes, or a memory server's graph.

    A second time changes nothing.
    """
    with _importing(project, progress) as tally:
        format_ = _read(project, text, name, from_projects, tally)
    return _report(format_, tally)


def _read(project: Project, text: Text, name: str, from_projects: Sequence[str], tally: Tally) -> str:
    """Imports the text, and returns the name of its format."""
    from memorix.capture.imports.notes import WINDOW, import_notes, notes_in

    first: dict[str, object] = next((value for _, value in values(text, name)), {})
    is_ours = not from_projects and (is_export(first) or "text" in first)
    if not is_ours and (foreign := _foreign_importer(project, from_projects, tally).read_text(text, name)):
        return foreign
    memory = project.memory
    if is_export(first):
        import_export(memory, text, name, tally)
        return "export"
    checked = notes_in(memory, text, name, tally)
    kept = list(islice(checked, WINDOW))
    is_long = sum(1 for _ in checked)  # every line is checked before the first is written
    import_notes(project, notes_in(memory, text, name, Tally()) if is_long else kept, name, tally)
    return "lines"


def _foreign_importer(project: Project, from_projects: Sequence[str], tally: Tally) -> Importer:
    """The one way into `compat`, for what is not in a format of ours."""
    from memorix.compat.importer.importing import Importer

    return Importer(project, from_projects, tally)


@operation
def refuse_purges(project: Project, data: str) -> None:
    """An export carries its purges, and an agent can't purge."""
    for _, record in values(data, "data"):
        claim = record.get("kind") == "purged" and project.memory.get(str(record.get("claim")))
        if claim and claim.retired != "purged":
            raise MemorixError(
                "This export would purge a claim here, so nothing was stored."
                " The user can run `memorix import` on it."
            )


@contextmanager
def _importing(project: Project, progress: Callable[[int, int], None] | None) -> Iterator[Tally]:
    memory, tally = project.memory, Tally(progress=progress)
    try:
        yield tally
    except MemorixError as error:
        began = tally.counts.keys() - {"skipped", "left out", "anchored"}
        after = "Importing it again brings whatever has not come yet." if began else "Nothing was stored."
        raise MemorixError(f"{error} {after}") from error
    finally:
        # They may be old, but they have had no chance to be used here.
        memory.usage.count_day(tally.claims)
    if tally.claims:
        project.signal("claim_written")


def _report(format_: str, tally: Tally) -> Imported:
    kinds = {what: dict(counts) for what, counts in tally.kinds.items()}
    left_out: list[LeftOut] = [
        {"what": what, "why": redact(why), "count": count} for (what, why), count in tally.left_out.items()
    ]
    return {
        "format": format_,
        "counts": dict(tally.counts),
        "kinds": kinds,
        "left_out": left_out,
        "other_projects": {redact(name): rows for name, rows in tally.other_projects.items()},
        "warnings": list(map(redact, tally.warnings)),
    }
