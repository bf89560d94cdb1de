"""What a document's line is, by its wording: an instruction, a fragment, or advice for any project."""

import re

_VERBS = (
    "use|run|keep|add|put|follow|update|create|write|place|read|check|call|pass|set|return|register|include"
    "|preserve|treat|validate|verify|mock|reuse|regenerate|generate|replace|store|import|export|name|prefix|wrap"
    "|handle|log|test|bump|commit|push|start|stop|ask|define|declare|execute|edit|remove|delete|select|record"
    "|provide|load|respect|document|implement|favou?r|group|split|move|open|tag|publish|install|rebuild|build"
    "|make|let|leave|throw|raise|mark|extend|target|fetch|pin|quote|escape|inject|review|compile|catch|send"
)
_DEMAND = re.compile(
    r"(?i)\b(?:must|never|always|don['’]t|do not|should(?:n['’]t)?|avoid|prefer|required?|only|make sure"
    r"|ensure|needs? to|instead of|rather than)\b|(?:^|: )no |必须|不要|禁止|务必|必ず|ください"
)
_ORDER = re.compile(
    rf"(?i)(?:^|[:.;] |\(\d+\) |^(?:when|if|before|after|for|on|in)\b[^,]{{0,100}}, )(?:{_VERBS})(?= )"
    r"(?! (?:is|are|files?|of|types?|output|level|names)\b)"
)
_CONDITION = re.compile(r"(?i)(?:important: )?(?:when(?:ever)?|before|after|if|for)\b")
_SPECIFIC = re.compile(r"[`\d/]|(?<=[a-z,] )[A-Z]|[a-z][A-Z]|\w[._]\w|[^\x00-\x7f]")
_PLATITUDE = re.compile(
    r"(?i)\b(?:appropriate(?:ly)?|proper(?:ly)?|concise|meaningful|descriptive|readable|readability"
    r"|maintainable|manageable|gracefully|best practices|(?:as|when|if) needed|clean(?= code| and|,)|simple"
    r"|focused|reusable|efficient|high.quality|well.\w+ed|self.documenting|single responsibility"
    r"|composition over inheritance|edge cases)\b"
)
_FIRM = re.compile(r"(?i)\b(?:never|must|because|only|not|instead|over(?! inheritance))\b|n['’]t\b")
_POINTER = re.compile(
    r"(?i)(?:see|refer to|check) \S*\.mdc?\b.*\b(?:details?|information|instructions)[\w .]*"
)
_PATH = re.compile(r"`[^` ]*(?:/|\.\w|\()[^`]*`")
_LONGEST_PLATITUDE = 12  # words
_LONGEST_FRAGMENT = 4


def is_demand(text: str) -> bool:
    return bool(_DEMAND.search(text))


def is_instruction(text: str) -> bool:
    """Whether it says what to do, and not only how things are."""
    return is_demand(text) or bool(_ORDER.search(text))


def is_condition(text: str) -> bool:
    """Whether it starts by saying when something is to be done."""
    return bool(_CONDITION.match(text))


def says_nothing(text: str) -> bool:
    """Whether it is advice that any project could give, or only points to another document."""
    is_vague = _PLATITUDE.search(text) and not (_SPECIFIC.search(text) or _FIRM.search(text))
    return bool(is_vague and len(text.split()) <= _LONGEST_PLATITUDE) or bool(_POINTER.fullmatch(text))


def is_fragment(item: str) -> bool:
    """Whether an item of a list needs its neighbours to mean something."""
    count = len(re.sub(r"\([^()]*\)|`[^`]*`", "x", item).split())
    if is_demand(item) or is_sentence(item):
        return False
    if _PATH.match(item):  # it says what some code is for, and goes stale by itself
        return count == 1
    is_labelled = bool(re.match(r"[^:]{1,30}(?::| [-–—]) ", item))
    return count <= 3 or (count <= _LONGEST_FRAGMENT * (1 + 2 * is_labelled) and not _ORDER.match(item))


def is_sentence(item: str) -> bool:
    """By its full stop or, without spaces to count words by, its length."""
    is_unspaced = len(re.findall(r"[\u3040-\u9fff]", item)) > 2 * _LONGEST_FRAGMENT
    return is_unspaced or (item.endswith((".", "!", "。")) and " " in item)
