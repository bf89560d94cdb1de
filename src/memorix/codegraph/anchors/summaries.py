"""Two versions of a symbol's tokens, told apart in a few words."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from memorix.codegraph.anchors.tokens import NAME, Token, number
from memorix.core.redaction import REDACTED, redact
from memorix.core.text import one_line

_LONGEST = 110
_SNIPPET = 44
_MOST_COMPARED = 1500  # tokens between the common start and end; difflib is quadratic at worst
_IDENTIFIER = re.compile(r"[^\W\d]\w*")
_VALUE = re.compile(r'"|-?\d|(?i:true|false|none|null|nil)$')
_NOT_CALLS = frozenset(
    """if elif for while switch catch return and or not in is with assert await yield func function fn match
    len str int isinstance super list dict set tuple type range getattr hasattr print append Some Ok Err new
    sizeof typeof async lambda else pub make string bool""".split()  # noqa: SIM905
)


class Side:
    """One version. Snippets are cut from its source, and shown only if redacting it would leave them."""

    def __init__(self, source: bytes, tokens: Iterable[Token]) -> None:
        self.source = source
        self.tokens = [token for token in tokens if token.end > token.start]
        self.texts = [token.text for token in self.tokens]

    @cached_property
    def _redacted(self) -> str:
        start = self.source.rfind(b"\n", 0, self.tokens[0].start) + 1
        return redact(self.source[start : self.tokens[-1].end + 1].decode("utf-8", "replace"))

    def snippet(self, first: int, last: int) -> str:
        text = self.source[self.tokens[first].start : self.tokens[last - 1].end].decode("utf-8", "replace")
        if REDACTED in self._redacted and text not in self._redacted:
            return REDACTED
        return (
            "`"
            + one_line(re.sub(r"([(\[])\s+|,?(?<!\s)\s++(?=[)\]])", r"\1", text), _SNIPPET).replace("`", "'")
            + "`"
        )

    def starts_line(self, at: int) -> bool:
        if not 0 < at < len(self.tokens):
            return True
        return b"\n" in self.source[self.tokens[at - 1].end : self.tokens[at].start]

    @cached_property
    def header(self) -> tuple[int, int]:
        """The tokens from the name to the end of the parameters."""
        start = self.texts.index(NAME) if NAME in self.texts else 0
        depth = 0
        for at in range(start, len(self.texts)):
            text = self.texts[at]
            depth += (text in ("(", "[", "<")) - (text in (")", "]", ">"))
            if depth <= 0 and text in (")", "{", "=>"):
                return start, at + 1
        return start, start

    @cached_property
    def body(self) -> int:
        """Where the signature ends, its return type included."""
        for at in range(self.header[1], len(self.texts)):
            if self.starts_line(at) or self.texts[at] in ("{", "=", "=>"):
                return at
        return self.header[1]

    @cached_property
    def parameters(self) -> list[str]:
        names, depth = [], 0
        start, end = self.header
        texts = self.texts[start:end]
        parameter: list[str] = []
        for text in texts[texts.index("(") :] if "(" in texts else ():
            depth += (text in ("(", "[", "{", "<")) - (text in (")", "]", "}", ">"))
            if depth == 0 or (depth == 1 and text == ","):
                names.append(" ".join(parameter))
                parameter = []
            elif depth == 1 and text != "(":
                parameter.append(text)
        return list(filter(None, names))

    def calls(self) -> Counter[str]:
        pairs = zip(self.texts[self.header[1] :], self.texts[self.header[1] + 1 :], strict=False)
        return Counter(
            name
            for name, after in pairs
            if after == "(" and _IDENTIFIER.fullmatch(name) and name not in _NOT_CALLS
        )

    def raised(self) -> set[str]:
        texts = [text for text in self.texts if text != "new"]
        pairs = zip(texts, texts[1:], strict=False)  # noqa: RUF007
        return {name for verb, name in pairs if verb in ("raise", "throw") and name[:1].isupper()}


class TokenEdit(NamedTuple):
    """Ranges of tokens."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int

    @property
    def size(self) -> int:
        return max(self.old_end - self.old_start, self.new_end - self.new_start)


class Difference:
    def __init__(self, old: Side, new: Side, kind: str, types_first: bool = False) -> None:
        self.old, self.new, self.kind = old, new, kind
        self._types_first = types_first  # `int size` rather than `size: int`
        self.edits = [self._slid(edit) for edit in _edits(old.texts, new.texts)]

    def _slid(self, edit: TokenEdit) -> TokenEdit:
        """Among like tokens, an insertion or removal has several places. Take one that is whole lines."""
        if edit.old_start != edit.old_end and edit.new_start != edit.new_end:
            return edit
        side, (start, end) = (self.new, edit[2:]) if edit.old_start == edit.old_end else (self.old, edit[:2])
        texts, left, right = side.texts, 0, 0
        while left < min(edit) and texts[start - left - 1] == texts[end - left - 1]:
            left += 1
        while end + right < len(texts) and texts[start + right] == texts[end + right]:
            right += 1
        right = min(right, len(self.old.texts) - edit.old_end, len(self.new.texts) - edit.new_end)
        shift = max(
            sorted(range(-left, right + 1), key=abs),
            key=lambda by: side.starts_line(start + by) + side.starts_line(end + by),
        )
        return TokenEdit(*(at + shift for at in edit))

    def replacement(self, edit: TokenEdit) -> str:
        old_start, old_end, new_start, new_end = edit
        if old_start == old_end:
            return f"added {self.new.snippet(new_start, new_end)}"
        if new_start == new_end:
            return f"removed {self.old.snippet(old_start, old_end)}"
        before, after = self.old.snippet(old_start, old_end), self.new.snippet(new_start, new_end)
        return f"{before} became {after}" if before != after else "a long or secret value changed"

    def summary(self) -> str:
        if not self.edits:
            return "its nesting changed"
        facts, edits = [], self.edits
        if self.kind in ("function", "method"):
            in_body = [edit for edit in edits if edit.old_end > self.old.body or edit.new_end > self.new.body]
            if signature := self._signature([edit for edit in edits if edit not in in_body]):
                facts, edits = [signature], in_body
        exact = list(dict.fromkeys(self._in_context(edit) for edit in edits[:12]))
        small = all(edit.size <= 16 for edit in edits)
        if len(exact) <= 2 and small and len("; ".join(facts + exact)) <= _LONGEST:
            return "; ".join(facts + exact)
        if self.kind not in ("key", "section"):
            facts += self._behaviour()
        if not facts:
            largest = max(edits, key=lambda edit: edit.size)
            more = len(edits) - 1
            facts = [
                self._in_context(largest) + (f", and {more} more edit{'s' * (more > 1)}" if more else "")
            ]
        while len(facts) > 1 and len("; ".join(facts)) > _LONGEST:
            facts.pop()
        return "; ".join(facts)

    def _in_context(self, edit: TokenEdit) -> str:
        """An operator or a keyword says nothing without its neighbours."""
        old_start, old_end, new_start, new_end = edit
        texts = self.old.texts[old_start:old_end] + self.new.texts[new_start:new_end]
        if any(
            re.match(r'["\w]', text) and text not in ("not", "and", "or", "is", "in", "await")
            for text in texts
        ):
            return self.replacement(edit)
        left = min(1, old_start, new_start)
        right = min(1, len(self.old.texts) - old_end, len(self.new.texts) - new_end)
        return self.replacement(
            TokenEdit(old_start - left, old_end + right, new_start - left, new_end + right)
        )

    def _signature(self, edits: list[TokenEdit]) -> str:
        """Nothing where the edit speaks for itself, as a new default or decorator does."""
        old, new = (
            [self._named(parameter) for parameter in side.parameters] for side in (self.old, self.new)
        )
        facts = [
            *listed("now takes", [name for name in new if name not in old]),
            *listed("no longer takes", [name for name in old if name not in new]),
        ]
        if facts:
            return "its signature " + " and ".join(facts)
        if old != new or len(edits) > 2:
            return "its signature changed"
        if len(edits) == 1 and edits[0].old_start > self.old.header[0]:
            is_default = _values(self.old.texts[edits[0].old_start : edits[0].old_end])
            return "" if is_default else f"in its signature, {self._in_context(edits[0])}"
        return ""

    def _named(self, parameter: str) -> str:
        words = [word for word in _IDENTIFIER.findall(re.split(r" [:=]", parameter)[0]) if word != "mut"] or [
            "_"
        ]
        return str(words[-1] if self._types_first else words[0])

    def _behaviour(self) -> list[str]:
        old, new = self.old, self.new
        raised = old.raised() | new.raised()
        return [
            *listed("now raises", sorted(new.raised() - old.raised())),
            *listed("no longer raises", sorted(old.raised() - new.raised())),
            *listed(
                "now calls", [name for name in new.calls() if name not in old.calls() and name not in raised]
            ),
            *listed(
                "no longer calls",
                [name for name in old.calls() if name not in new.calls() and name not in raised],
            ),
        ]


def listed(verb: str, names: list[str]) -> list[str]:
    more = f" and {len(names) - 2} more" if len(names) > 2 else ""
    return [f"{verb} {', '.join(names[:2])}{more}"] if names else []


def plain_value(text: str) -> str:
    return text[1:] if text.startswith('"') else number(text, one_type=True)


def _values(texts: list[str], kind: str = "") -> list[str]:
    """In a config file a bare word is a value too."""
    return [
        plain_value(text) for text in texts if _VALUE.match(text) or (kind == "key" and text[0].isalnum())
    ]


def _edits(old: list[str], new: list[str]) -> list[TokenEdit]:
    shorter = min(len(old), len(new))
    start = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    end = next((at for at in range(shorter - start) if old[-1 - at] != new[-1 - at]), shorter - start)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > _MOST_COMPARED:
        return [TokenEdit(start, start + len(old), start, start + len(new))]
    edits: list[TokenEdit] = []
    for tag, *ends in SequenceMatcher(None, old, new, autojunk=len(new) > 400).get_opcodes():
        if tag == "equal":
            continue
        edit = TokenEdit(*(start + at for at in ends))
        between = old[edits[-1].old_end - start : ends[0]] if edits else []
        # Two edits with only punctuation between them are one.
        if edits and len(between) < 3 and not any(re.match(r'["\w]', text) for text in between):
            edit = edit._replace(old_start=edits[-1].old_start, new_start=edits.pop().new_start)
        edits.append(edit)
    return edits
