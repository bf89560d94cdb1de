"""Tells "review my diff" from a task about a project's own diffs or reviews. It sees lower-cased text."""

import re
from collections.abc import Sequence

_WHICH = r"(?:uncommitted|(?:un)?staged|unpushed|local|current|la(?:te)?st|recent|pending|own|git|whole|full)"
_MADE = (
    r"(?:diffs?|changes?|changeset|edits|modifications|patch|branch|[pm]r|(?:pull|merge) request|commits?"
    r"|working (?:tree|copy))"
)
_OWN = (
    rf"(?:all (?:of )?)?(?:(?:my|y?our) (?:{_WHICH} )*(?:{_MADE}|work|code|fix|refactor\w*|implementation)"
    rf"|th(?:is|[eo]se) (?:{_WHICH} )*(?:{_MADE}|fix)|(?:the )?(?:{_WHICH} )+{_MADE}"
    r"|(?:what|everything|all|the (?:code|work|fix))(?: that)? (?:i|we|you)(?:'ve| have)? (?:just )?"
    r"(?:did|done|changed|made|wrote|written|touched)|what(?:'s| is| has)? (?:changed|staged))"
)
_ANY = rf"(?:{_OWN}|(?:all )?(?:the )?{_MADE})"
# What may follow. Any other word would make "diff" or "commit" part of a name, as in "my diff parser".
_CLOSE = (
    r"(?:\W*$|[,.!?;:]| (?:before|again|now|so far|please|pls|first|once|one (?:more|last)|against|vs|and"
    r"|(?:that )?(?:i|we|you)|(?:on|in|of) (?:this|my|the current) branch)\b)"
)
_FREE = rf"(?:{_CLOSE}| (?:for|on|in|to|with|from|since|as|like|\w+ly|real quick)\b)"
_HAND_IN = r"(?:commit|push|merg|ship|submit|land|[pm]r|(?:pull|merge) request|review)(?:t?ing|t?ed?)?\b"
_READY = rf"(?:ready|good|safe|ok(?:ay)?) (?:to|for) (?:be |open |an? |the )*{_HAND_IN}{_CLOSE}"
_IT = rf"(?:this|it|we|i|everything|{_ANY})"
# How a clause starts, and how it goes on. The rest is compiled only for a clause that starts so.
_REQUESTS = {
    r"(?:(?:re|self|code|peer)[ -]?)?review|audit|critique|proofread"
    r"|(?:do|give me|run) an? (?:\w+ ){0,2}(?:review|pass|check) (?:of|on|over)": (
        rf"{_ANY}{_FREE}|(?:this |it |everything )?before\b"
    ),
    r"(?:(?:double|sanity|re)[ -]?)?check(?: over)?|(?:(?:take|have) a (?:\w+ )?)?look (?:at|over|through)"
    r"|(?:go|read) (?:over|through)|inspect|verify|vet|summari[sz]e|what do you think of"
    r"|(?:give (?:me )?)?(?:any )?(?:feedback|thoughts) on": rf"{_OWN}{_FREE}|{_ANY}{_CLOSE}",
    r"give": rf"{_ANY} an? (?:\w+ )?(?:review|look|once.over|check)\b",
    r"(?:an? )?(?:final |last |quick )?pre-?(?:pr|merge|commit|push)": r"(?:review|check)\W*$",
    r"is|are|am|does|do": (
        rf"{_IT} (?:look )?{_READY}|{_ANY} (?:look )?"
        rf"(?:ok(?:ay)?|good|right|fine|complete|ready|done|safe|(?:break|miss(?:ing)?) \w+thing){_CLOSE}"
    ),
    r"get|make sure": rf"{_IT} (?:is )?{_READY}",
    r"how (?:does|do)": rf"{_OWN} look",
}
# These are about the change only if the task says little else.
_ALONE = (
    r"(?:do |give me )?(?:an? )?(?:quick |final )?(?:(?:self|code)[ -]?)?review"
    r"(?: (?:it|this|everything|again|please|pls))*\W*|what (?:did|have) (?:i|we|you) changed?(?: so far)?\W*"
)
_FORGOT = (
    r"\b(?:(?:forg[eo]t|miss|overlook|br[eo]a?k)\w* (?:any|some)thing|what (?:else )?(?:did|have) \w+ "
    r"(?:forg[eo]t|miss)\w*|(?:any|some)thing (?:else )?(?:that )?(?:(?:i|we|you)(?:'\w+| \w+){0,2} )?"
    r"(?:(?:forg[eo]t|miss|overlook)\w*|left out))"
)
# These also if it speaks of handing the change in.
_LACKS = (
    rf"{_FORGOT}|\b(?:anything|what(?:'s| is)?) (?:else|left|missing|still|wrong|to (?:fix|do|add))\b"
    r"|\bwhat am i (?:missing|forgetting)|\b(?:final|last) (?:check|look|pass)"
    r"|\banything (?:i|we) (?:should|need)"
)
_OCCASION = (
    rf"\b(?:before|about to|ready (?:to|for)) (?:\S+ ){{0,4}}{_HAND_IN}"
    rf"|\b(?:in|from|with|for) (?:{_OWN}|the (?:[pm]r|pull request)){_CLOSE}"
)
_OF_OTHERS = r"[#!]\d|\b(?:[pm]r|request) \d|https?://|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b"
_WORK = r"(?:add|fix|implement|make(?! sure)|write|refactor|update|remove|rename|show|warn|when|if) "
_UNSPACED = (
    r"(?:审查|评审|审阅|检查|review|看看|看一下).{0,4}"
    r"(?:(?:我|这次|本次|当前|这些|这个)的?(?:改动|修改|变更|提交|分支| ?diff| ?pr)|我的代码)\b"
    r"|(?:提交|合并|pr) ?之?前.{0,8}(?:遗漏|漏了|忘)"
    r"|(?:変更|差分|pr|ブランチ)を(?:レビュー|確認|チェック)して"
    r"|(?:pr|コミット|マージ)の?前に.{0,8}(?:忘れ|漏れ)"
)
_MOST_WORDS_ALONE = 10


def asks_for_review(request: str, clauses: Sequence[str], is_all: bool) -> bool:
    """`request` is the first line without its lead-in, and `is_all` says that no other line follows."""
    # In "fix the pool and then review your changes", there is nothing to review yet.
    if re.match(_WORK, request) or re.search(_OF_OTHERS, request):
        return False
    if not request.isascii() and re.search(_UNSPACED, request):
        return True
    for clause in clauses[:3]:
        for start, rest in _REQUESTS.items():
            if (found := re.match(f"(?:{start}) ", clause)) and re.match(rest, clause[found.end() :]):
                return True
    if not re.search(r"thing|what|check|look|pass|review|ready|good|ok", request):
        return False
    if re.search(_LACKS, request) and re.search(_OCCASION, request):
        return True
    is_brief = is_all and len(request.split()) <= _MOST_WORDS_ALONE and len(clauses) <= 2
    asks_if_ready = request.endswith("?") and re.match(_READY, request)
    return is_brief and bool(
        asks_if_ready
        or re.fullmatch(_ALONE, request)
        or re.search(rf"{_FORGOT}(?: here| else)?\W*$", request)
    )
