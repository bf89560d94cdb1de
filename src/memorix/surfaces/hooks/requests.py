"""What a prompt is to its conversation: a task, a follow-up, a chore, a correction, or no request at all."""

import re

# A client's notices and commands, our own question, and questions about the assistant.
_NO_REQUEST = (
    r"\s*(?:$|Memorix[,:] |<(?:task-notification|system-reminder|local-command|hook_prompt)|/[\w:-]+\s*$"
    r"|(?i:(?:what|which) \w+ (?:are you|is this)\W*$))"
)
_FOLLOWS_UP = (
    r"(?i)^\W*(?:(?:ok|okay|yes|yeah|great|good|thanks|please|hmm+)\W+)*"
    r"(?:also|and|but|then|so|no|it|that|those|same|again|try|still|wait|actually|(?:what|how) about)\b"
    r"|\b(?:too|as well|again|instead)\W*$|^(?:还有|另外|也|再|それ|あと)"
)
_POINTS_BACK = r"(?i)\b(?:it|that|this|them|these|those|you)\b"
_CORRECTS = (
    r"(?i)\b(?:don'?t|do not|never|stop) (?:use|using|do|doing|edit\w*|touch\w*)\b[^\n]{1,80}\binstead\b"
    r"|\bnot what i (?:asked|meant|wanted)|\byou (?:should(?:n'?t| not)? have|forgot|broke)\b"
)
# A claim or a workflow may say how these are done here.
_CHORES = "commit push pull merge rebase branch pr review lint format test git release"
_ANY_REQUEST = """add change explain fail find fix get give help make need new remove show tell update use
    want work run rerun look check try go ahead sound right good fine done thing stuff one next rest summary
    summarize message open revert undo instead first second option let think sure code file faster better
    simpler shorter clean lgtm plan step ok okay yes yeah great hmm still write something anything everything
    variable function comment rename descriptive understand approach mean"""
_TERMS_OF_A_TASK = 3
_READ = 2000


def is_request(prompt: str) -> bool:
    return not re.match(_NO_REQUEST, prompt)


def corrects(prompt: str) -> bool:
    """In ways that only make sense after an answer. The task lens knows the others."""
    return bool(re.search(_CORRECTS, prompt[:_READ]))


def own_terms(prompt: str) -> set[str]:
    """Those that say what it is about. "Run the tests" has none, though some code always matches it."""
    from memorix.core.terms import terms

    return set(terms(prompt[:_READ])) - set(terms(f"{_ANY_REQUEST} {_CHORES}"))


def is_chore(prompt: str) -> bool:
    from memorix.core.terms import terms

    return not set(terms(prompt[:_READ])).isdisjoint(terms(_CHORES))


def stands_alone(prompt: str, best_file: str = "") -> bool:
    """Whether it could be understood without the conversation. A word in its file's name counts twice."""
    from memorix.core.terms import terms

    needed = _TERMS_OF_A_TASK + 2 * bool(re.search(_POINTS_BACK, prompt[:_READ]))
    own = own_terms(prompt)
    count = len(own) + (not own.isdisjoint(terms(best_file.rpartition("/")[2].partition(".")[0])))
    return count >= needed and (count > 3 * needed or not re.search(_FOLLOWS_UP, prompt[:_READ]))
