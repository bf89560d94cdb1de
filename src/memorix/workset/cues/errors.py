"""The claims that quote an error which a command has just printed, or were stored after it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from memorix.capture.conversations.errors import COMPLAINT, error_words, is_telling, printed_lines
from memorix.workset import tuning
from memorix.workset.cues.wording import DEMANDS

_QUOTE = r"`+([^`]+)`+|\"([^\"\n]+)\"|“([^”\n]+)”|(?<!\w)'(\w.*?)'(?!\w)|「([^」\n]+)」"
# Such as TS2589, ECONNRESET, ERR_PNPM_OUTDATED_LOCKFILE, ImagePullBackOff or ChunkedEncodingError.
_CODE = (
    r"\b(?:[A-Z]{1,4}-?\d{3,5}|E(?!RROR|XPORT)[A-Z]{3,}|[A-Z_]*(?:ERR|FAILED)_?[A-Z_]*_[A-Z_]+|\w+_FAILED"
    r"|[A-Z]\w+(?:Error|Exception|Warning|BackOff|Killed|Denied|Exceeded))\b"
)
_EXPLAINS = r"(?i)\b(?:means?|says?|prints?|see|comes? from|caused|happens|dies|crash\w*|hangs?|complains?)\b"
_LEADS_UP = r"(?i)\b(?:(?:fail|die|crash|exit|abort|stop)\w* with|says?|prints?|see|error|warning):? $"
_UNMARKED = (
    r"(?i:\b(?:error|unknown|cannot|not \w+ed|denied|refused)\b)[^.]{0,60} means\b"
    r"|^(?:\S+ )?(?:[\w.]*(?:Error|Exception)|error|fatal|panic|ERR)[:!] "
)
_RUN = 3  # words in a row, for a quotation without marks


class ErrorCue(NamedTuple):
    id: str
    quotes: list[list[str]]  # the words of each
    prose: list[str]  # the rest of its words, which may quote without marks
    codes: list[str]


def error_cue(id_: str, text: str, when: str, stored_after: Sequence[str]) -> ErrorCue | None:
    said = f"{text}\n{when}"
    speaks_of_failure = bool(re.search(COMPLAINT, said) or re.search(_EXPLAINS, said))
    quoted = [(found[found.lastindex or 0], said[: found.start()]) for found in re.finditer(_QUOTE, said)]
    messages = [
        one
        for one, before in quoted
        if _complains(one) or _is_sentence(one) or re.search(_LEADS_UP, before[-40:])
    ]
    rest = said
    for message in messages:
        rest = rest.replace(message, " 0x ")
    lines = [line for message in (*messages, *stored_after) for line in message.splitlines()]
    quotes = [words for line in lines if len(words := error_words(line, without_paths=True)) > 1]
    codes = [code for code in re.findall(_CODE, rest) if is_telling(code.lower())]
    prose = error_words(rest) if speaks_of_failure else []
    return ErrorCue(id_, quotes, prose, codes) if quotes or prose or codes else None


def explains_error(text: str) -> bool:
    """Whether it starts from a message, rather than from what to do so that none comes."""
    advice = re.search(
        rf"{DEMANDS}|\b(?:before|first)\b", re.sub(_QUOTE, lambda one: "x" * len(one[0]), text)
    )
    opening = text[: advice.start()] if advice else text
    quoted = (found[found.lastindex or 0] for found in re.finditer(_QUOTE, opening))
    has_code = re.search(_CODE, opening) and re.search(_EXPLAINS, text)
    first = re.match(rf"(?:\S+ )?(?:{_QUOTE})", opening)
    opens_with_message = first and first[0][-1] != "`" and _is_sentence(first[first.lastindex or 0])
    return any(map(_complains, quoted)) or bool(
        opens_with_message or has_code or re.search(_UNMARKED, opening)
    )


def _complains(quote: str) -> bool:
    is_code = re.match(r"(?:except|raise|throw|catch|new|class|import|from) |\S+ --?\w", quote)
    return " " in quote and not is_code and bool(re.search(COMPLAINT, quote))


def _is_sentence(quote: str) -> bool:
    """As against a command line or a line of code."""
    plain = re.findall(r"(?<!\S)[^\W\d_]+[:,.]?(?!\S)" if quote.isascii() else r"\w", quote)
    is_terse = re.fullmatch(r"[a-z -]+", quote) and not re.search(
        r"\b(?:is|are|was|has|of|to|in|no)\b", quote
    )
    return len(plain) >= _RUN + bool(is_terse) and not re.search(r" --?\w", quote)


class _Output:
    def __init__(self, command: str, output: str) -> None:
        self.typed = typed = set(error_words(command))
        every = {line: error_words(line) for line in printed_lines(output)}
        lines = {line: words for line, words in every.items() if not typed.issuperset(words)}
        last = [line for line in [*lines][-2:] if "$ " not in line]  # a runner echoes its commands
        errors = [words for line, words in lines.items() if line in last or re.search(COMPLAINT, line)]
        sets = [set(words) for words in lines.values()]
        self.words = {word for words in sets for word in words}
        self.runs = {run for words in errors for run in _runs(words) if not typed.issuperset(run)}
        self.codes = {code for line in lines for code in re.findall(_CODE, line)}
        # A message may be wrapped.
        self.passages = [one | following for one, following in zip(sets, [*sets[1:], set()], strict=False)]


def about_error(cues: Sequence[ErrorCue], command: str, output: str) -> dict[str, float]:
    printed = _Output(command, output)
    return {cue.id: _score(cue, printed) for cue in cues}


def _score(cue: ErrorCue, printed: _Output) -> float:
    near = (quote for quote in cue.quotes if _share(quote, printed.words) >= tuning.SHARE_OF_QUOTE)
    quoted = max((_fit(quote, printed.passages) for quote in near), default=0)
    # "Permission denied" is printed for many reasons, so the claim must have more in common with it.
    if 0 < quoted < 1:
        quoted = any(map(is_telling, (printed.words | printed.typed).intersection(cue.prose)))
    unmarked = max(map(_weight, _shared_runs(cue.prose, printed.runs)), default=0)
    by_code = tuning.WEIGHT_OF_SURE_ERROR * (not printed.codes.isdisjoint(cue.codes))
    return max(quoted, by_code, unmarked * (unmarked >= tuning.WEIGHT_OF_UNMARKED))


def _fit(quote: Sequence[str], passages: Sequence[set[str]]) -> float:
    share = max(_share(quote, passage) for passage in passages)
    return share * _weight(quote) if share >= tuning.SHARE_OF_QUOTE else 0


def _share(quote: Sequence[str], printed: set[str]) -> float:
    return _weight([word for word in quote if word in printed]) / _weight(quote)


def _weight(words: Sequence[str]) -> float:
    return sum(1 if is_telling(word) else tuning.WEIGHT_OF_COMMON_WORD for word in set(words))


def _runs(words: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[at:] for at in range(_RUN)), strict=False))


def _shared_runs(words: Sequence[str], printed: set[tuple[str, ...]]) -> Iterator[list[str]]:
    for is_printed, group in groupby(_runs(words), printed.__contains__):
        if is_printed:
            yield [word for run in group for word in run]
