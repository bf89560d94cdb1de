"""What a claim's text names other than by a plain identifier: `paid?`, `--brand`, the orders table."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import filterfalse, islice

from memorix.codegraph.anchors.locating import Place, files_called, narrowed, places_called
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.spelling import readings
from memorix.codegraph.providers import LANGUAGES, language_of
from memorix.codegraph.providers.notebooks import cell_called

_SPELLED = re.compile(
    r"`(?P<quoted>[^`\n]*+)`"
    r"|(?<![\w./:#-])(?P<bare>"
    r"[A-Z][\w:]*+#\w++[?!=]"  # Invoice#paid?
    r"|[\w.:]++[?!]?/\d\b"  # fetch_user/1
    r"|\w++\.(?:\w++\.)?\w++(?:-\w++)++(?:\.\w++)*+"  # module.access-logs
    r"|[A-Z][a-z]++-[A-Z][a-z]\w++)"  # Get-Widget
)
_LONGEST = 80
_PLAIN = re.compile(r"[A-Za-z_]\w*+(?:(?:\.|#|->)\w++)*+(?:\((?!--)[^()]*\))?")
_TABLE = re.compile(r"(?i)\b(\w{3,})`? (?:table|view)\b|\b(?:table|view) `?(\w{3,})")
_CELL = re.compile(r"(?i)\bcell (\d{1,4})\b")
_NOTEBOOK = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.ipynb")


def in_idiom(
    reader: CheckoutReader, text: str, given: Sequence[Place], lookups: int
) -> tuple[list[Place], str]:
    """The symbols that the text names so, and the text without those names."""
    places = [*_cells(reader, text, given), *_tables(reader, text, lookups)]
    spelled = (match for match in _SPELLED.finditer(text) if _is_unusual(reader, match[match.lastgroup or 0]))
    for match in list(islice(filterfalse(_is_advised_command, spelled), lookups)):
        written = match[match.lastgroup or 0]
        found = reader.once(("idiom", written), partial(_called, reader, written))
        found = [place for place in found if place.path in {one.path for one in given}] or found
        if len(found) == 1:
            places += found
            text = text.replace(match[0], " ")
    return places, text


def _is_advised_command(match: re.Match[str]) -> bool:
    """Advice to run `make test` holds whatever its recipe becomes. A sentence that starts with it may not."""
    before = match.string[max(0, match.start() - 4) : match.start()].rstrip()
    return match[0].startswith(("`make ", "`just ")) and bool(before) and not before.endswith((".", ";"))


def _is_unusual(reader: CheckoutReader, written: str) -> bool:
    is_path = language_of(written.partition("::")[0]) or written.rstrip("/") in reader.folders
    return (
        2 < len(written) <= _LONGEST
        and not (is_path or _PLAIN.fullmatch(written))
        and bool(readings(written))
    )


def _called(reader: CheckoutReader, written: str) -> list[Place]:
    """`dry-run` is more likely an option than the one setting or style of that name."""

    def fits(language: str) -> bool:
        return LANGUAGES[language].role != "config" and (
            language != "css" or bool(re.match(r"\W|var\(", written))
        )

    return [place for place in places_called(reader, written) if fits(language_of(place.path) or "text")]


def _tables(reader: CheckoutReader, text: str, lookups: int) -> Iterator[Place]:
    for match in islice(_TABLE.finditer(text), lookups):
        if not reader.once("has sql", lambda: any(language_of(name) == "sql" for name in reader.by_name)):
            return
        name = (match[1] or match[2]).lower()
        tables = (
            Place(path, name)
            for path, one in reader.defining(name)
            if (one.name, one.kind) == (name, "class")
        )
        found = narrowed(
            reader, [place for place in dict.fromkeys(tables) if language_of(place.path) == "sql"]
        )
        yield from found if len(found) == 1 else ()


def _cells(reader: CheckoutReader, text: str, given: Sequence[Place]) -> Iterator[Place]:
    """Those that the text numbers, if it is about one notebook."""
    named = (path for name in _NOTEBOOK.findall(text) for path in files_called(reader, name))
    notebooks = {
        path for path in (*named, *(place.path for place in given)) if language_of(path) == "notebook"
    }
    for path in notebooks if len(notebooks) == 1 else ():
        version = reader.version(path)
        for number in _CELL.findall(text):
            if version and (name := cell_called(version.source, number)) in version.places:
                yield Place(path, name)
