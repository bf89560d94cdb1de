"""What a commit's message has to teach, if anything."""

import re

from memorix.capture.ingest.statements import LEANS_BACK, Statement, any_of, capitalised, doubt_about
from memorix.core.redaction import redact, without_private
from memorix.core.sentences import sentences
from memorix.core.text import one_line

_READ = 6000  # characters of a message
_ONE_LINE = 240  # what a Workset shows whole
_LONGEST = 360
_LEAST_WORDS = 4

_TICKET = r"(?:#|gh-|[A-Z]{2,10}-)\d+"
_CLOSES = r"(?i:fix(?:e[sd])?|refs?|closes?|resolves?)"
_TICKETS = any_of(
    rf"^(?:\[[\d.x]+\] )?(?:{_CLOSES},? {_TICKET}(?:,? (?:and )?{_TICKET})*,? ?)+ ?(?:--|:) ",
    rf"^\[?{_TICKET}\]?:? ",
    rf" ?\((?:{_CLOSES} )?{_TICKET}\)",
    r" \[(?:skip ci|ci skip)\]",
    flags=0,
)
_CHORE = any_of(
    r"^\W*merged? (?:branch|commit|pull|remote|tag|master|main)\b|\bmerge conflicts?\b",
    r"^\W*(?:wip|reapply)\b|^(?:fixup|squash|amend)!",
    # Releases and bumps.
    r"^\W*(?:(?:prepare |release |version )*v?\d+\.\d+|prepare (?:\w+ )?release)|\bbump(?:s|ed)?\b",
    r"^(?:\w+: )?(?:update|upgrade)\w* .*\b(?:to v?\d|dependenc|lock ?file)",
    # What its own label calls routine.
    r"^\W*(?:docs?|chore|ci|style|sty|tests?|tst|typing|types?|deps?|lint|pre-commit[\w.]*)(?:\(.*\))?!?[:\]]",
    r"^\w+\((?:deps|deps-dev|release|types?|docs?|tests?|lint)\)",
    # Wording and formatting.
    r"\b(?:typos?|spelling|grammar|changelog|reformat\w*|lint(?:s|ing|ers?)?|type (?:hints?|annotations?))\b",
    r"\b(?:flake8|pep ?8|clippy|rustfmt|gofmt|prettier|eslint|isort|ruff|mypy|pyupgrade)\b",
    r"^(?:run|apply) black\b",
    r"\b(?:code (?:style|review|quality|formatting)|review comments?)\b",
    r"^(?:\w+: )?(?:fix\w*|run|apply|format) (?:the |some )?"
    r"(?:format(?:ting)?|whitespace|indentation|style|imports?|tests?|ci|build|docs?|warnings?|code)"
    r"(?: (?:in|of|with|errors?|issues?|failures?)\b|\W*$)",
)
_FIX = any_of(
    r"^\W*(?:[\w./()-]+: )?(?:(?:bug|hot)?fix(?:e[sd])?|bug|(?:prevent|avoid|correct|guard)(?:s|ed)?"
    r"|stop(?:ped)?|don't|do not|never|work ?around|restore[sd]?)\b",
    r"\b(?:crash\w*|deadlocks?|race conditions?|data race|leaks?|regression|panic|segfault)\b",
    r"修复|修正",
)
_REVERT = re.compile(r"(?i)^(?:[\w./-]+: (?=revert))?revert(?:s|ed)?(?:\(.*?\))?:? +")
_WHY = re.compile(
    r"(?i)\b(?:because|otherwise|so that|caus(?:e[sd]?|ing)|due to|in order to|to (?:avoid|prevent)|must"
    r"|since (?:the|it|we|they|this|that|a|an|there)|on purpose|deliberate(?:ly)?|intentional(?:ly)?"
    r"|the reason|(?:leads?|led|leading) to|result(?:s|ed|ing) in|broke|breaks)\b|, so |因为|否则|ため"
)
_TRAILER = any_of(
    r"^[ \t]*+(?:[\w-]+-(?:by|id|to|on):|thanks?\b|[^\w\n]*+generated with\b).*",
    r"^\w++(?:-\w++)++: \S++$",  # any other trailer of one word
    rf"^[ \t]*+(?:{_CLOSES}|see|cc|related):? +(?:(?:[\w.-]++/[\w.-]++)?#|http|gh-).*",
    r"^[ \t]*+(?:regression in\b|(?:bug|follow.up) (?:in|to) [0-9a-f]{7}|backport of\b|\(cherry picked).*",
    r"^[ \t]*+(?:(?:- )?\[[ x]\]|#+ |-{3,}|\*\*[^*\n.]++\*\*:?[ \t]*+$).*",  # a pull request's template
    flags=re.I | re.M,
)
_REVERTS = re.compile(r"(?i)this (?:partially )?reverts (?:commits? )?(?:[0-9a-f]{7,64}(?:,|\s|and)*)+\.?")
# Code, comments, quotations, and the subjects that a squash merge lists.
_NOT_PROSE = re.compile(
    r"(?ms)^```.*?(?:^```|\Z)|<!--.*?(?:-->|\Z)|^(?: {4}|\t|>).*?$|^\* [^\n]*+(?=\n\n|\s*\Z)"
)
_EMPTY = re.compile(
    r"(?i)\b(?:fix\w*|bugs?|issues?|errors?|problems?|minor|small|some|the|an?|in|for|of|to|and|with|it|this"
    r"|more|another|few|stuff|things?|code)\b|#\d+"
)
_GENERATED = re.compile(r"(?m)^(?:updated-dependencies:|Bumps? \[|updates:$)")
_ABOUT_THE_CHANGE = re.compile(r"(?i)https?://|\b(?:tests?|pr|pull request|review\w*|changelog)\b")


def explanation_in(message: str) -> list[str]:
    """Its subject and sentences as written, if it says more than what was done. Else it is empty."""
    subject, body = _parts(message)
    said = [one for one in _prose(redact(body)) if _substance(one)]
    # A routine subject may stand over a real reason, but over nothing else.
    gives_reason = _WHY.search(" ".join([subject, *said]))
    says_much = not _CHORE.search(subject) and _substance(" ".join(said)) >= 2 * _LEAST_WORDS
    return [subject, *said] if (gives_reason or says_much) and not _GENERATED.search(body) else []


def lesson_of(message: str) -> Statement | None:
    """A change that gives its reason, or a fix or revert that explains itself. It has no anchors yet."""
    subject, body = _parts(message)
    is_revert = bool(_REVERT.match(subject))
    if is_revert:
        subject = _TICKETS.sub("", _REVERT.sub("", subject).strip('"')).strip()
    if _CHORE.search(subject) or (is_revert and _REVERT.match(subject)):
        return None
    is_fix = bool(_FIX.search(subject))
    if not (is_revert or is_fix or _WHY.search(message)):
        return None
    said = _sentences(redact(body), subject)
    reasons = [sentence for sentence in said if _WHY.search(sentence)]
    if not (((is_revert or is_fix) and said) or reasons or _WHY.search(subject)):
        return None
    text = f'Tried and reverted: "{subject.rstrip(".")}".' if is_revert else subject.rstrip(".。") + "."
    text = _with_reasons(text, said, reasons or (said[:1] if is_fix or is_revert else []))
    if not is_revert and _substance(text) < _LEAST_WORDS:
        return None
    text = redact(text)
    return Statement(text, "gotcha" if is_revert else "fix" if is_fix else "reasoning", doubt_about(text))


def _parts(message: str) -> tuple[str, str]:
    """The subject, which is redacted, and the body."""
    message = without_private(message[:_READ])
    written, _, body = message.strip().partition("\n")
    if len(written) > _LONGEST:  # a paragraph with no subject
        written, _, body = "\n".join(sentences(redact(message))).partition("\n")
    return _TICKETS.sub("", one_line(redact(written), _LONGEST)).strip(), body


def _prose(body: str) -> list[str]:
    prose = _TRAILER.sub("", _NOT_PROSE.sub("", _REVERTS.sub("", body)))
    return [one_line(sentence) for sentence in sentences(prose)]


def _sentences(body: str, subject: str) -> list[str]:
    return [
        capitalised(sentence)
        for sentence in _prose(body)
        if _substance(sentence) >= 2
        and not sentence.endswith((":", "?"))
        and sentence.lower().rstrip(".") not in subject.lower()
        and not _CHORE.search(sentence)
        and (_WHY.search(sentence) or not _ABOUT_THE_CHANGE.search(sentence))
    ]


def _with_reasons(text: str, said: list[str], reasons: list[str]) -> str:
    taken: list[str] = []
    for reason in reasons[:2]:
        at = said.index(reason)
        # "This caused a leak" says nothing without the sentence before it.
        start = at
        while start and LEANS_BACK.match(said[start]):
            start -= 1
        wanted = [one for one in said[start : at + 1] if one not in taken]
        if len(" ".join([text, *taken, *wanted])) <= (_ONE_LINE if taken else _LONGEST):
            taken += wanted
    return " ".join(
        [text, *(one if one.endswith((".", "!", "。")) else f"{one.rstrip(',;')}." for one in taken)]
    )


def _substance(text: str) -> int:
    """How many words say something; a Chinese word is about two characters."""
    return len(
        re.findall(r"[A-Za-z\d\u00c0-\u052f]{2,}|[\u3040-\u9fff\uac00-\ud7af]{2}", _EMPTY.sub("", text))
    )
