"""Turns a file into its outline, with the best provider that works for its language.

An outline depends on the content and on `language_of(path)`, and on nothing else: it is cached by those.
"""

import importlib
import logging
from typing import TYPE_CHECKING

from memorix.codegraph.outline import Outline
from memorix.codegraph.providers.languages import LANGUAGES, language_of

if TYPE_CHECKING:
    from memorix.codegraph.providers.treesitter import Parsed

__all__ = ["LANGUAGES", "VERSION", "grammar_loads", "language_of", "outline", "parse"]

VERSION = 10  # raise it whenever some file's outline changes
_STAND_IN_CONFIDENCE = 0.5
_TORN = 0.95
_CLEARLY_MORE = 1.2
_READERS = {"code": "lite", "config": "keys", "document": "headings", "text": ""}
_REMEDY = "; reinstall Memorix, then run `memorix index`"


def outline(path: str, source: bytes) -> Outline:
    """`source` is UTF-8 with `\\n` line ends. Never raises: a failure is reported in the outline."""
    language = language_of(path)
    if language is None or not _reader(language):
        return Outline("text")
    if LANGUAGES[language].grammar is None:
        return _without_grammar(language, source)
    if language == "notebook" and source.lstrip().startswith(b"{"):  # it was not made into a script
        return Outline(
            "text", coverage=0.0, failure="a notebook is broken or too old, so its cells were not read"
        )
    try:
        from memorix.codegraph.providers import treesitter

        parsed = treesitter.outline(language, source)
    except Exception as error:  # noqa: BLE001 - whatever went wrong is reported as the failure
        stand_in = _without_grammar(language, source)
        confidence = min(stand_in.confidence, _STAND_IN_CONFIDENCE)
        unloaded = language if isinstance(error, ImportError) else None
        return stand_in._replace(
            confidence=confidence, failure=_failure(language, error), unloaded_grammar=unloaded
        )
    if parsed.coverage < _TORN:
        # One unclosed bracket can hide the rest of a file from a parser, but not from Lite.
        stand_in = _without_grammar(language, source)
        if _definitions(stand_in) > _CLEARLY_MORE * _definitions(parsed):
            return stand_in._replace(coverage=parsed.coverage, confidence=_STAND_IN_CONFIDENCE)
    return parsed


def parse(path: str, source: bytes, revised: bool = True) -> "Parsed | None":
    """The outline with its syntax tree. None where no grammar serves; `outline` then says why.

    It is always the parser's own outline, even of a file so torn that `outline` prefers Lite's.
    """
    language = language_of(path)
    if language is None or LANGUAGES[language].grammar is None:
        return None
    try:
        from memorix.codegraph.providers import treesitter

        return treesitter.parse(language, source, revised)
    except Exception as error:  # noqa: BLE001 - the caller goes on with `outline`
        logging.getLogger(__name__).info("No syntax tree for %s: %s", path, _failure(language, error))
        return None


def grammar_loads(language: str) -> bool:
    """Whether an outline that has this as its `unloaded_grammar` can be made properly now."""
    try:
        from memorix.codegraph.providers.grammars import loads
    except ImportError:
        return False
    grammar = LANGUAGES[language].grammar
    return grammar is not None and loads(grammar)


def _reader(language: str) -> str:
    return LANGUAGES[language].reader or _READERS[LANGUAGES[language].role]


def _without_grammar(language: str, source: bytes) -> Outline:
    reader = _reader(language)
    try:
        found: Outline = importlib.import_module(f"{__name__}.{reader}").outline(language, source)
        return found
    except Exception as error:  # noqa: BLE001 - one odd file must not stop a scan
        provider = "lite" if reader == "lite" else "text"
        return Outline(provider, coverage=0.0, confidence=0.0, failure=_failure(language, error))


def _definitions(found: Outline) -> int:
    return sum(symbol.kind != "constant" for symbol in found.symbols)


def _failure(language: str, error: Exception) -> str:
    return f"{language}: {str(error) or type(error).__name__}{_REMEDY * isinstance(error, ImportError)}"
