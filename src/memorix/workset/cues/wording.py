"""How people word what must and must not be done. Patterns are compiled only when a claim gets that far."""

import re
from typing import Literal

from memorix.core.sentences import sentences

Stance = Literal["forbids", "asks", "describes"]

_FORBIDS = (
    r"\b(?:never|don['’]?t|do not|(?:must|should|may|shall|can) ?not|(?:mustn|shouldn|can)['’]?t|avoid"
    r"|no(?= )|not(?= [`\w]*[`.(_])|(?<=, )not|instead of|rather than|in place of|stop|dropped|replaces?"
    r"|(?:moved|migrated|switched|away) (?:away )?(?:from|off)"
    r"|(?:nothing|nobody|no one)\b.{0,40}? (?:may|should|can|uses|imports|calls)|ban(?:ned|s)?(?= [`\w])"
    r"|nie(?:mals)?|kein\w*|nunca|jamais|никогда|не)\b"
    r"|禁止|不要|不得|不能|切勿|严禁|避免"
)
_FORBIDDEN = (
    r"\b(?:(?:is|are|['’]s) (?:\w+ )?(?:banned|forbidden|prohibited|deprecated|off.limits|discouraged|gone"
    r"|out\b|not (?:allowed|permitted|to be|ok|welcome))|(?:isn|aren)['’]?t (?:allowed|permitted)"
    r"|(?:must|should|may) ?(?:not|never|n['’]?t) (?:be|appear)"
    r"|(?:does|do) ?(?:not|n['’]?t) (?:belong|appear)|has no place|verboten)|使わない|てはいけ|ないで|は禁止"
)
_ASKS = (
    r"(?<!\byou )(?<!\bwhen )(?<!\bevery )(?<!\bany )"
    r"\b(?:use|using|run|call|prefer|pass|add|set|put|with|via|through|always|be|as|it['’]s|is|write|import"
    r"|raise|throw|needs?|requires?|(?:switch|move|stick)(?:ed)? to)"
    r"(?: (?:the|a|an|our|only|just|plain|it as))* [`'\"]?$"
)
_RECOMMENDS = r"(?i)(?:always )?(?:use|prefer) (?:(?!(?:for|when|in|on|to|before|after|if) )\S+ )*"
_FROWNS = r"(?i)\b(?:nothing|nobody|no one|none|tempt\w+|anything that|if)\b|n['’]t "
# Where a new thought starts, and what came before it stops applying.
_CLAUSE_END = (
    r"[;，；。]|:(?= )|\s[-–—]+\s|—| \(|(?<=\w)\),? |\b(?:because|since|but|otherwise|so that)\b"
    r"|(?:,|,? and) (?=(?:just |always )?(?:use|prefer|go through) )"
    r"|, (?=(?:it|they|which|that|we|as|so|run|call|write|pass|or (?:it|the|you|else))\b(?!,| or | and ))"
)
DEMANDS = (
    r"(?i)\b(?:always|never|must|needs?|requires?|ha(?:s|ve) to|should|only|every|whenever|belongs?|don['’]?t"
    r"|do not|avoid|prefer|instead|make sure|remember to)\b|(?:^|[.:;,] )(?:use|run|pass|keep)\b"
    r"|必须|务必|需要|必ず"
)
IMPERATIVE = (
    r"(?i)(?:\S+ ){0,3}?(?:never|don['’]?t|do not|nothing|avoid|stop|dropped|keep|use|prefer|only)\b"
    r"|(?:(?:please|we|and|so|absolutely) (?:\w+ )?)?no\b|.*\b(?:must|should|may)(?: not| never|n['’]?t)\b"
)
SPAN = r"`+([^`\n]+)`+"


def clauses(text: str) -> list[str]:
    return [clause for sentence in sentences(text) for clause in _clauses(sentence)]


def _clauses(sentence: str) -> list[str]:
    """Nothing ends inside a code span or a call."""
    masked = re.sub(rf"{SPAN}|\w\([^()]{{0,40}}\)", lambda span: "x" * len(span[0]), sentence)
    ends = [found.span() for found in re.finditer(_CLAUSE_END, masked, re.I)]
    starts, stops = [0, *(end for _, end in ends)], [*(start for start, _ in ends), len(sentence)]
    return [
        clause for start, stop in zip(starts, stops, strict=True) if (clause := sentence[start:stop].strip())
    ]


def forbidden_part(clause: str) -> tuple[int, int] | None:
    """Where the clause has what it forbids: after "never" and its like, or before "is banned"."""
    masked = re.sub(SPAN, lambda span: f"`{'x' * (len(span[0]) - 2)}`", clause)
    if found := re.search(_FORBIDDEN, masked, re.I):
        return 0, found.start()
    if found := re.search(r"(?i)\bkeep (.+) out of\b", masked):
        return found.span(1)
    found = re.search(_FORBIDS, masked, re.I) or re.search(
        r"(?i)\b(?:prefer|favou?r)\b.* (?:over|to)\b", masked
    )
    if not found or re.match(r" (?:forget|skip|omit|longer|need)\b", masked[found.end() :]):
        return None
    remedy = re.search(r" (?:with|to|for) ", masked[found.end() :])
    is_swap = remedy and re.search(r"(?i)replace|from|off", found[0])
    return found.end(), found.end() + remedy.start() if remedy and is_swap else len(clause)


def stance(clause: str, at: int) -> Stance:
    """What the clause says of the thing that it names at this offset."""
    part = forbidden_part(clause)
    if part and part[0] <= at < part[1] and not re.search(r"\bwithout\b", clause[part[0] : at]):
        return "forbids"
    before = clause[:at]
    is_asked = re.search(_ASKS, before, re.I) or re.fullmatch(_RECOMMENDS, before)
    return "asks" if is_asked and not re.search(_FROWNS, before) else "describes"
