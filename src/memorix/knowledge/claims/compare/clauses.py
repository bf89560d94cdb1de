"""A note into its clauses, and into the wording that decides whether two notes are one."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from memorix.core.limits import MOST_SENTENCE_TOKENS
from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.knowledge.claims.compare.grammar import ARTICLES, Clause, clause_of
from memorix.knowledge.claims.compare.tokens import Token, tokens_of, vocabulary

_MOST_CLAUSES = 40
_BREAK = re.compile(
    r"; ?|: | [-–—]+ |,? (?:because|so that|but|whereas|otherwise) |, (?:so|or|and|which|since|then|as) "
    r"|(?:^| )(?i:decided|agreed|found|learned|confirmed|means) that | turn(?:s|ed) out (?:that )?"
    r"|, (?=(?:it|they|we|you|callers?|don't|do not|never|always|use|see|call|run|pass|guard|wrap) )"
    r"| and (?=(?:the|it|they|is|are|must|never|not|does|do|has|can|will|throws|raises|returns"
    r"|\w+[^s]s (?:the|an?|it|all|everything)) )"
    r"|,?(?:因为|所以|但是|否则)|(?<=[^\x00-\x7f]),"
)
_ASIDE = re.compile(
    r" \((?:see|e\.g|i\.e|per|from|as|because|since)\b[^()]*\)|(?<!\S)\S+ ?ではなく"
    r"| \((?!only|when|if|unless|except|not|in |on |for )[^() ]+(?: [^() ]+){2,}\)"
    r"| with an? `?\w+(?:Error|Exception)`?"
    r"|(?i:^for (?:\w+ reasons|the record),? )| \(\w+ default\)"
)
_FRONTED = re.compile(
    r"(?i)(?:when|whenever|if|unless|before|after|in|inside|on|for|to|with|without|once|while) "
)
# What a commit's subject or a changelog's line says: one step, which the next does not contradict.
_STEP = re.compile(
    r"(?:(?:feat|fix|bugfix|hotfix|chore|refactor|perf|revert)(?:\([^()]*\))?|(?:docs?|tests?|build|ci|style)"
    r"\([^()]*\))!?: "
    r"|\S+: (?:add|fix|update|upgrade|bump|remove|drop|improve|clarify) "
    r"|bump(?:s|ed)? (?!.*\b(?:before|after|when|if|by|using|with(?! \d))\b)"
    r"|(?:(?:up|down)grad|updat|increas|decreas|reduc)e[ds]? .*\bto v?\d"
    r"|(?:released?|start(?:ed)?|prepared?|tag(?:ged)?|publish(?:ed)?):? (?:for )?(?:(?:version|release) v?\d"
    r"|v\d|\d+\.\d+\.\d)",
    re.IGNORECASE,
)
_LAST_ITEM = re.compile(r", [^\s,]+(?: [^\s,]+){0,2}$")  # but one, as in "a tag, a package, or an image"
_INSTEAD = re.compile(r"(?:, not(?! just| only| all)|,? instead of|,? rather than|,?而不是|,?而非) ?(.+)$")


class Reading(NamedTuple):
    wording: tuple[str, ...]  # equal for two texts that differ in nothing but form
    clauses: tuple[Clause, ...]  # those that say how things are now
    keys: frozenset[str]
    context: frozenset[str]  # the terms of its opening clause
    subjects: frozenset[str]  # the keys in any clause's subject


@lru_cache(maxsize=1 << 14)  # a team's claims arrive in no order, and each is a neighbour of many
def read(text: str) -> Reading:
    known = vocabulary()
    wording: list[str] = []
    clauses: list[Clause] = []
    keys: set[str] = set()
    opening: Clause | None = None
    for sentence in sentences(unicodedata.normalize("NFKC", text)):
        sentence = re.sub(
            r"(?i)^(?:note|nb|fyi|important|remember|gotcha|heads.up|btw|update)[:,] ", "", sentence
        )
        whole = tokens_of(sentence)
        wording += (
            t.exact for t in whole if t.exact != "," and (t.kind != "word" or t.word not in known.noise)
        )
        keys.update(token.key for token in whole)
        if sentence.endswith(("?", "吗", "か。")) or _STEP.match(sentence) or len(clauses) > _MOST_CLAUSES:
            continue
        if len(whole) > MOST_SENTENCE_TOKENS:
            continue
        for part in _parts(_ASIDE.sub("", sentence)):
            instead = _INSTEAD.search(part)
            kept = part[: instead.start()] if instead else part
            tokens = whole if kept == sentence else tokens_of(kept)
            clause = clause_of(tokens)
            if instead and len(rejected := {t.key for t in tokens_of(instead[1])} - known.light) < 3:
                clause.rejected = frozenset(rejected)
            if opening is None:
                opening = clause if clause.subject or len(clause.topic) > 1 else None
            else:
                clause.follows = True
                if tokens and (tokens[0].word in known.pronouns or _is_bare_predicate(tokens[0])):
                    clause.subject |= opening.subject
                    clause.topic |= {key: opening.topic[key] for key in opening.subject}
            if not _is_hedged(tokens):
                clauses.append(clause)
    about = opening.topic.values() if opening else ()
    context = terms(" ".join(token.shown for token in about if not token.word.endswith("ed")))
    subjects = frozenset(key for clause in clauses for key in clause.subject)
    return Reading(tuple(wording), tuple(clauses), frozenset(keys), frozenset(context), subjects)


def _is_hedged(tokens: list[Token]) -> bool:
    hedges = vocabulary().hedges
    if tokens and tokens[0].word == "found":
        return True
    return any(
        token.kind == "word" and token.word in hedges and not (at and tokens[at - 1].word in ARTICLES)
        for at, token in enumerate(tokens)
    )


def _parts(sentence: str) -> list[str]:
    parts: list[str] = []
    start = 0
    for found in _BREAK.finditer(sentence):
        before, after = sentence[start : found.start()], sentence[found.end() :]
        # "Timeout: 30 s" is one clause, and so is a condition with what it governs.
        labelled = found[0] == ": " and min(len(before.split()), len(after.split()) - 1) < 2
        labelled = (labelled and not after.startswith("it ")) or (found[0] == ": " and after[:1].isdigit())
        governs = found[0] == "," and re.search(r"^如果|^当|[时中下]$", before)
        governs = governs or (found[0] == ", " and _FRONTED.match(before))
        ends_a_list = found[0] in (", or ", ", and ") and _LAST_ITEM.search(before)
        if not (labelled or governs or ends_a_list or sentence.count("`", 0, found.start()) % 2):
            parts.append(before)
            start = found.end()
    return [*parts, sentence[start:]]


def _is_bare_predicate(token: Token) -> bool:
    verb = token.word.endswith("s") and token.key in vocabulary().verbs
    return (verb or token.word in ("is", "are", "must", "does", "has", "not")) and token.shown == token.word
