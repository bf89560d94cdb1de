"""The code that a claim's text seems to name, for when none of it could be bound."""

import re
from itertools import islice

from memorix.codegraph.anchors.locating import files_called, places_called
from memorix.codegraph.anchors.model import Unbound, spec_of
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.spelling import readings
from memorix.codegraph.providers import language_of

_WORD = re.compile(
    r"\b[a-z]{2,10}://\S+|`(?P<quoted>[^`\n]*+)`|(?P<bare>\w(?:[\w/-]|[.:#]{1,2}(?=\w))*+(?:\(\))?)"
)
_SURELY_CODE = re.compile(r"[A-Za-z\d]_[A-Za-z]|\(\)$|::|^[a-z]{2,}[A-Z][a-z]")
_MAYBE_CODE = re.compile(r"[a-z][A-Z]|\w{2}[.#]\w{2}")  # or a product, as `GitHub` and `Node.js` are
_PLAIN = re.compile(r"[a-z\d -]+")  # in backticks, as likely a tool, a command or a branch
_LONGEST_NAME = 80
_MOST_NAMES = 4


def unbound(reader: CheckoutReader, text: str) -> list[Unbound]:
    matches = (match for match in _WORD.finditer(text) if match.lastgroup and len(match[0]) <= _LONGEST_NAME)
    sure = {match[match.lastgroup or 0]: _is_surely_code(match) for match in matches}
    names = (
        name for name, is_sure in sure.items() if is_sure or _MAYBE_CODE.search(name) or f"`{name}`" in text
    )
    found = (Unbound(name, _candidates(reader, name)) for name in islice(names, _MOST_NAMES))
    return [one for one in found if sure[one.name] or len(one.candidates) > 1]


def _is_surely_code(match: re.Match[str]) -> bool:
    name = match[match.lastgroup or 0]
    if "." in name and language_of(name) and " " not in name:
        return bool(match["quoted"] or "/" in name or name.islower())
    is_name = bool(readings(name)) and not name[0].isdigit() and not name.startswith("-")
    is_marked = match["quoted"] and not _PLAIN.fullmatch(name)
    return is_name and bool(is_marked or _SURELY_CODE.search(name))


def _candidates(reader: CheckoutReader, name: str) -> list[str]:
    return files_called(reader, name) or [spec_of(*place) for place in places_called(reader, name)]
