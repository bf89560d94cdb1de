"""Notes that say that one thing has taken another's place, and the notes that this leaves behind."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from memorix.core.limits import MOST_SENTENCE_TOKENS
from memorix.core.sentences import sentences
from memorix.knowledge.claims.compare.clauses import Reading
from memorix.knowledge.claims.compare.grammar import Clause, carries_meaning
from memorix.knowledge.claims.compare.tokens import Token, stem, tokens_of, vocabulary

_CHANGED = (
    r"(?:switched|migrated|moved|changed|converted|ported|rewritten|rewrote|renamed|went|upgraded|downgraded"
    r"|bumped|raised|lowered|increased|decreased|reduced|shortened|extended|cut)"
)
_THING = r"(?:`[^`]+`|[^\s,;:()]+)(?: (?:`[^`]+`|[^\s,;:()]+)){0,3}?"
_OLD, _NEW = rf"(?P<old>{_THING})", rf"(?P<new>{_THING})"
_REST = (
    r"(?: (?:for|as|in) (?P<purpose>(?:the |our )?(?-i:[a-z][a-z -]*?)))?"
    r"(?:\W*$|[,;:]| \("
    r"| (?:because|since|after|so|and|but|to|in|on|at|last|this|today|yesterday|any ?more)\b)"
)
_FORMS = (
    rf"(?P<of>.*?\b{_CHANGED}\b.*?) from {_OLD} to {_NEW}{_REST}",
    rf"(?P<of>.*?\b{_CHANGED}\b.*?) to {_NEW} from {_OLD}{_REST}",
    rf"{_OLD} (?:was|were|ha(?:s|ve) been|got) (?:replaced|superseded) (?:by|with) {_NEW}{_REST}",
    rf"(?P<of>.*?)\b(?:replaced|swapped(?: out)?) {_OLD} (?:with|by|for) {_NEW}{_REST}",
    rf"(?P<of>.*?)\b(?:dropped|removed|retired|abandoned|ditched) {_OLD} in favou?r of {_NEW}{_REST}",
    rf"(?P<of>.*?)\bnow (?:uses?|runs? on) {_NEW},? (?:instead of|rather than|not) {_OLD}{_REST}",
    rf"(?P<of>.*?)\b(?:no longer uses?|stopped using|{_CHANGED} (?:off(?: of)?|away from)) {_OLD}{_REST}",
    rf"{_NEW} (?:has |have )?(?:replaced|superseded) {_OLD}{_REST}",
    r"(?P<of>.*?)从(?P<old>.{1,30}?)(?:迁移|切换|改|换|升级)(?:到|为|成)了?(?P<new>[^，。]{1,30})",
    r"(?:(?P<of>.*)[をは])?(?P<old>.{1,30}?)から(?P<new>.{1,30}?)[にへ](?:移行|変更|切り替え)",
)
_HINTS = {
    *_CHANGED[3:-1].split("|"),
    "replaced",
    "superseded",
    "swapped",
    "favor",
    "favour",
    "now",
    "longer",
    "stopped",
}
# A plan, a condition, a denial, or what happens each time: "uploads are moved from tmp to storage".
_NOT_DONE = re.compile(
    r"(?i)\b(?:if|when|once|until|unless|never|will|would|should|must|may|might|could|can|plan\w*|partly)\b"
    r"|(?:\b(?:is|are|be|being|gets?|not)|n['’]t)(?: yet| been| \w+ly| then)* \w+ed\b|计划|如果|予定"
)
_LONGEST_SENTENCE = 6 * MOST_SENTENCE_TOKENS  # characters
_KEEPS_THE_OLD = re.compile(r"(?i)\b(?:still|legacy|only|except)\b")


class Replacement(NamedTuple):
    shown: str  # the old thing, as it was written
    old: frozenset[str]  # like `new` and `of`, as `keys_of` gives them
    new: frozenset[str]
    of: frozenset[str]  # what it was replaced for
    leeway: int  # how many other words a clause may have, and still be sure to mean that use of it

    def concerns(self, note: Reading) -> bool:
        """Whether the note speaks of the old thing, and doesn't know of the new one."""
        keys = keys_of(note.keys)
        return self.old | self.of <= keys and not (self.new and self.new <= keys)

    def denies(self, note: Reading, text: str) -> bool:
        """Whether the note says little else than that the old thing is in use."""
        return self.concerns(note) and not _KEEPS_THE_OLD.search(text) and any(map(self._ends, note.clauses))

    def _ends(self, clause: Clause) -> bool:
        known = vocabulary()
        rest = keys_of(clause.topic.keys() - known.generic - known.categories) - self.old - self.of
        is_about_it = self.old | self.of <= keys_of(clause.topic) and not (clause.negated or clause.condition)
        # "PostgreSQL folds names to lower case" stays true, whoever uses it.
        is_its_own_trait = self.old <= keys_of(clause.subject) and bool(rest)
        is_other_case = bool(self.of and rest & known.qualifiers)
        return is_about_it and len(rest) <= self.leeway and not (is_its_own_trait or is_other_case)


def keys_of(keys: Iterable[str]) -> frozenset[str]:
    """A name's key is not stemmed, except where it starts a sentence. These are alike in both places."""
    return frozenset(map(stem, keys))


def _may_tell(text: str) -> bool:
    return "从" in text or "から" in text or not _HINTS.isdisjoint(re.findall(r"\w+", text.lower()))


@lru_cache(maxsize=1 << 13)
def replacements(text: str) -> tuple[Replacement, ...]:
    found = []
    for sentence in sentences(text) if _may_tell(text) else ():
        if len(sentence) > _LONGEST_SENTENCE or sentence.endswith(("?", "？")):
            continue
        matches = (re.match(form, sentence, re.IGNORECASE) for form in _FORMS)
        if (match := next(filter(None, matches), None)) and not _NOT_DONE.search(match[0]):
            found.append(_replacement(match.groupdict("")))
    return tuple(filter(None, found))


def _replacement(parts: dict[str, str]) -> Replacement | None:
    known = vocabulary()
    old, new = _meant(parts["old"]), keys_of(token.key for token in _meant(parts.get("new", "")))
    subject = re.sub(rf"(?i)^.*[,:] |\b{_CHANGED}\b", " ", parts.get("of", ""))
    said = {
        token.key for token in tokens_of(f"{subject} {parts.get('purpose', '')}") if carries_meaning(token)
    }
    # In "from Node 18 to Node 20", only the numbers have changed places.
    kept = keys_of(token.key for token in old) & new
    old = [token for token in old if stem(token.key) not in kept]
    of = keys_of(said - known.generic - known.categories) | kept
    if not (old and (of or any(token.kind in ("word", "name", "code", "path") for token in old))):
        return None
    # "The database" need not be the only one, whereas "we dropped X" leaves no use of it.
    leeway = 1 if said & known.categories and not of else 2
    shown = " ".join(token.shown for token in old)
    return Replacement(shown, keys_of(token.key for token in old), new - kept, of, leeway)


def _meant(words: str) -> list[Token]:
    idle = vocabulary().categories
    return [token for token in tokens_of(words) if carries_meaning(token) and token.key not in idle]
