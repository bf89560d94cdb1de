"""The rules that an edit breaks: those that name something which its new text has and its old text lacks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memorix.core.globs import covers

DOCUMENTS = r"(?i)\.(?:mdx?|rst|txt|adoc)$"
TESTS = (
    r"(?i)(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|[/_.-])(?:tests?|spec|conftest)[_.-][^/]*$|Tests?\.\w+$"
)
_COMMENT = r"(?m)(?:(?:^|(?<=\s))(?://|# |/\*)|^[ \t]*\* ).*$"
_MOST_READ = 200_000  # characters of an edit


class Edit(NamedTuple):
    path: str
    old: str
    new: str
    source: str = ""  # the file, from before the edit or after it


class Sign(NamedTuple):
    word: str  # that any match has, in lower case, which is quicker to look for
    pattern: str
    is_sure: bool  # the rule forbids it, and spells it as code


class CodeCue(NamedTuple):
    id: str
    signs: Sequence[Sign]
    remedies: Sequence[str]  # patterns; an edit that has one of these keeps the rule
    within: Sequence[str]  # patterns of paths; with none, it holds for all code
    apart_from: Sequence[str]
    reads_comments: bool
    is_on_tests: bool
    globs: Sequence[str] = ()  # of its rule file


def broken_rules(cues: Sequence[CodeCue], edits: Sequence[Edit]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for path, old, new, source in edits:
        whole = old[:_MOST_READ], new[:_MOST_READ]
        code, lowered = [re.sub(_COMMENT, "", text) for text in whole], whole[1].lower()
        for cue in cues:
            signs = [Sign(*sign) for sign in cue.signs if sign[0] in lowered]
            if not signs or not _holds_in(cue, path):
                continue
            before, after = whole if cue.reads_comments or re.search(DOCUMENTS, path) else code
            others = source.replace(new, "")[:_MOST_READ]
            added = [sign for sign in signs if _count(sign, after) > _count(sign, before)]
            added = [sign for sign in added if not _is_habit(cue, sign, path, others)]
            if any(sign.is_sure for sign in added):
                scores[cue.id] = 1.5
            elif added and not _has_remedy(cue, after):
                scores[cue.id] = 1
    return scores


def _has_remedy(cue: CodeCue, text: str) -> bool:
    return any(re.search(remedy, text) for remedy in cue.remedies)


def _is_habit(cue: CodeCue, sign: Sign, path: str, others: str) -> bool:
    """Whether the file does the same elsewhere with no remedy that we can see, so that we can't tell.

    What is plainly forbidden stays so, except in a test that the rule may not have meant.
    """
    may_be_allowed = not sign.is_sure or (re.search(TESTS, path) and not cue.is_on_tests)
    return bool(may_be_allowed and _count(sign, others) and not _has_remedy(cue, others))


def _count(sign: Sign, text: str) -> int:
    return len(re.findall(sign.pattern, text))


def _holds_in(cue: CodeCue, path: str) -> bool:
    if any(re.search(place, path) for place in cue.apart_from) or (cue.globs and not covers(cue.globs, path)):
        return False
    if cue.within:
        return any(re.search(place, path) for place in cue.within)
    return not re.search(DOCUMENTS, path)
