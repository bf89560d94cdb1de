"""Replaces secrets in text before it is stored, and leaves hashes, identifiers, prose and code alone."""

import re
from collections.abc import Iterable, Iterator

from memorix.core.redaction.escapes import Span, through_escapes
from memorix.core.redaction.rules import RULES, Rule, value_group

REDACTED = "[REDACTED]"
_PASSES = 4
_DEPTH = 4
_MARGIN = 5000  # characters; more than any rule reads before or after a value
_TAG = r"(?i)< ?(?P<closes>\\{0,7}/ ?)?private(?P<rest>\s[^<>]{0,200})?>"


def redact(text: str) -> str:
    """`text` with each secret replaced by `[REDACTED]`. Redacting the result changes nothing."""
    text = without_private(text)
    # A replacement can put a secret at a word's edge, where the next pass finds it.
    for _ in range(_PASSES):
        before, text = text, _hidden(text, through_escapes(_secrets, text))
        if text == before:
            break
    return text


def without_private(text: str) -> str:
    """For a text that is about to be cut or split, which would part a span from its opening tag."""
    if "private" not in text.lower():
        return text
    return _hidden(text, through_escapes(_private, text, whole=True))


def redacted_part(text: str, start: int, end: int) -> str:
    """`text[start:end]`, with no piece of a secret that the cut goes through. See also `without_private`."""
    offset = max(0, start - _MARGIN)
    around = through_escapes(_secrets, text[offset : end + _MARGIN])
    spans = [(max(0, first + offset - start), last + offset - start) for first, last in around]
    return redact(_hidden(part := text[start:end], (s for s in spans if s[1] > 0 and s[0] < len(part))))


def is_secret_value(name: str, value: str) -> bool:
    """For a name and its value that come in separate fields."""
    said = f"{name}: {value} "
    return (len(name) + 2, len(said) - 1) in _secrets(said)


def _hidden(text: str, spans: Iterable[Span]) -> str:
    kept, at = [], 0
    for start, end in sorted(spans):
        if start >= at:
            kept += [text[at:start], REDACTED]
        at = max(at, end)
    return "".join(kept) + text[at:]


def _secrets(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for rule in RULES:
        if any(hint in lowered for hint in rule.hints):
            yield from _found(rule, text, 0, _DEPTH)


def _found(rule: Rule, text: str, offset: int, depth: int) -> Iterator[Span]:
    for match in re.finditer(rule.pattern, text):
        group = value_group(match)
        if rule.applies(match):
            yield offset + match.start(group), offset + match.end(group)
        elif group and depth:  # a harmless value can hold a setting of its own
            yield from _found(rule, match[group], offset + match.start(group), depth - 1)


def _private(text: str) -> Iterator[Span]:
    """Spans nest, and one that is never closed runs to the end."""
    tags = list(re.finditer(_TAG, text))
    last_close = max((tag.start() for tag in tags if tag["closes"]), default=0)
    depth, start = 0, 0
    for tag in tags:
        if not tag["closes"]:
            # `ssh -i <private key>` is a placeholder, unless something closes it.
            if tag.start() < last_close or not (rest := tag["rest"] or "").strip() or "=" in rest:
                depth, start = depth + 1, start if depth else tag.start()
        elif depth and not (depth := depth - 1):
            yield start, tag.end()
    if depth:
        yield start, len(text)
