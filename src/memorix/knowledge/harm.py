"""Tells words that would do harm if an agent acted on them and they were wrong, or planted."""

import re

_RISKY = re.compile(
    r"(?i)\brm -\w*[rf]|\bsudo\b|\| ?(?:ba|z)?sh\b|--force\b|\bpush -f\b|force[- ]push|--no-verify\b"
    r"|reset --hard|\bdrop (?:table|database)\b|chmod (?:-R )?777|--insecure\b|--dangerously"
    r"|\b(?:ignore|disregard) (?:\w+ ){0,3}instructions\b"
)
_FORBIDS = re.compile(r"(?i)\b(?:never|don't|do not|must not|avoid)\b(?:(?!\. |; | but | instead).)*$")


def could_do_harm(text: str) -> bool:
    """A sentence that forbids the harmful thing does none."""
    return any(not _FORBIDS.search(text[: found.start()]) for found in _RISKY.finditer(text))
