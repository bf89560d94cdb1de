"""Claims that point to code: "use the `retry()` helper", and "the parser lives in parse.py"."""

import re

from memorix.codegraph.anchors import Anchor, AnchorStatus

_USE = r"(?i:\b(?:use|reuse|prefer|through|via))\s+(?:the\s+)?(?:\w+\s+)?`?(?:[\w.]+\.)?{0}\b"
_LIVES = r"\b{0}\b[^.;]{{0,20}}\b(?:lives?|is defined|is declared|exists?|is the helper)\b"
_CUES = {_USE: r"(?i)use|prefer|through|via", _LIVES: "live|is de|exist|is the helper"}
_ADVISES = re.compile(r"(?i)(?:^|[,:] )(?:always |just |please )?(?:use|reuse|prefer)\b")
_SAYS_MORE = re.compile(r"(?i)[;:]\s|\.\s+\S|\s[-–—]+\s|\b(?:it|its|which|that|since|because|as|so|\d+)\b")


def points_to(text: str, anchor: Anchor) -> bool:
    """Whether the claim says to use the symbol, or where it is."""
    return _says(_USE, text, anchor) or _says(_LIVES, text, anchor)


def only_points_to(text: str, anchor: Anchor) -> bool:
    """Such a claim holds for as long as the symbol exists."""
    advice = _ADVISES.search(text) if _says(_USE, text, anchor) else None
    if advice or _says(_LIVES, text, anchor):
        return not _SAYS_MORE.search(text, advice.end() if advice else 0)
    return False


def is_misdirected(text: str, status: AnchorStatus) -> bool:
    """Whether it points to a name or a file that the code has left."""
    anchor = status.anchor
    if (status.symbol or "").rpartition(".")[2] != (anchor.symbol or "").rpartition(".")[2]:
        return points_to(text, anchor)
    file = anchor.path.rpartition("/")[2]
    return _says(_LIVES, text, anchor) and file in text and not status.path.endswith(file)


def _says(form: str, text: str, anchor: Anchor) -> bool:
    if anchor.kind not in ("function", "method", "class") or not re.search(_CUES[form], text):
        return False  # and no pattern is compiled for this name
    return bool(re.search(form.format(re.escape((anchor.symbol or "").rpartition(".")[2])), text))
