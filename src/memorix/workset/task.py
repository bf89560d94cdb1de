"""Reads a task once: what it asks for, what it is about, and what it is to its conversation.

The words and patterns are in `task_cues.toml`. A hook reads every prompt, so each answer is worked out
when it is first asked for.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from memorix.core.errors import MemorixError
from memorix.core.terms import terms, word_terms, words
from memorix.workset.background import Background
from memorix.workset.pasted import Paste, read_paste
from memorix.workset.review.asking import asks_for_review

# Characters.
_READ = 6000  # a task says what it is near its start
_LONGEST_TITLE = 300
_LONGEST_SMALL_TALK = 160
_LONGEST_RESUMPTION = 200

_LINES_OF_A_PLAN = 3
_TERMS_OF_A_TASK = 3  # a prompt with fewer needs its conversation to be understood

# Inline code, a call, a name with an underscore, a path, or a dotted name that is not a web address.
_CODE = (
    r"`[^`\n]*`|\b[\w.]+\(\)|\b[a-z]\w*_\w+|(?<![\w/])[\w.-]+/[\w./-]+\.\w+"
    r"|\b\w+\.(?!(?:io|com|org|net|dev)\b)[a-z]{2,}[\w.]*\b"
)
_LEAD_IN = (
    r"^(?:(?:hi|hey|hello|thanks|ok(?:ay)?|so|now|next|then|also|first|please|pls|task|todo|chore|just"
    r"|go ahead and|(?:can|could|would|will) (?:you|we)|let'?s|help(?: me| us)?(?: to)?"
    r"|(?:it'?s |it is )?time to"
    r"|(?:i|we)(?:'d| would)? (?:need|want|have|like|are going|'re going)(?: you)?(?: to)?"
    r"|need to|we (?:should|must)"
    r"|(?:we(?:'re| are)|i(?:'m| am)) (?:ready|about) to"
    r"|how (?:do|can|should) (?:i|we|you)|how to)\b[ ,.:!]*|[#*>-]+ )+"
)
# As people type in a hurry. Spelt so, these would pass for what a task is about.
_HASTY = (
    r"(?i)(?<!\S)(?:(?:do|does|did|is|are|was|were|has|have|ca|wo|[cw]ould|should)nt"
    r"|(?:what|where|that|there|how|who)s|^im|pl[sz]|w/)(?![\w(-]|\.\w)"
)
_BETWEEN_CLAUSES = r"[.!?;:] +|,? (?:and then|and|then) |, | [-–—] "
_CONDITION = r"( (?:when(?:ever)?|if|unless|so that|in case|to avoid|to prevent)) .*"
_DECLINED = r"(?:don'?t|do not|never|no need|without|not|stop|skip)\b|.*(?:不要|不用|しないで)"
_POLITE = r"\b(?:can|could|would|will) you\b"  # which points back at nothing
_ASKS_ABOUT = (
    r"(?:what|where|which|who|when (?:do|did|was|is|will)|how|is|are|does|did|was|should|explain"
    r"|describe|tell|summari[sz]e|list|show)\b|.*(?:什么|哪|是否|とは|ですか)"
)

_Cues = Mapping[str, Sequence[str]]


class Resumption(NamedTuple):
    """A request such as "continue", to go on with earlier work."""

    subject: frozenset[str]  # the terms that say which work, if any do
    earlier: bool  # it means another conversation, rather than the last turn


@dataclass(frozen=True)
class Task:
    text: str  # redacted; empty for small talk
    agent: str | None = None  # the client that asks, as it names itself
    conversation: str = ""  # the client's id for the one that asks, where that is known
    is_overheard: bool = False  # a hook heard it as a prompt, and nobody has asked us
    paste: Paste | None = None  # the output of a run, if the text holds any
    background: Background = field(default_factory=Background)

    @cached_property
    def title(self) -> str:
        return self.text.partition("\n")[0].strip()[:_LONGEST_TITLE]

    # What it asks for.

    @cached_property
    def is_small_talk(self) -> bool:
        if len(self._lowered) > _LONGEST_SMALL_TALK:
            return False
        cues = _cues()["small_talk"]
        # An ASCII pleasantry ends at a space; Chinese and Japanese ones run on.
        pleasantry = re.compile(rf"(?:{'|'.join(cues['pleasantries'])})(?: |$|(?<![\x00-\x7f]))")
        rest = " ".join(words(self._lowered))
        while found := pleasantry.match(rest):
            rest = rest[found.end() :]
        return not rest or any(re.fullmatch(pastime, rest) for pastime in _usable(cues["pastimes"], rest))

    @cached_property
    def lenses(self) -> tuple[str, ...]:
        """The kinds of task that it is. There is at least one."""
        if self.is_small_talk:
            return ("small_talk",)
        if self.asks_for_review:
            return ("review",)
        asked = tuple(name for name, cues in _cues()["lenses"].items() if self._fits(cues))
        if not {"release", "migration", "review", "bugfix"}.intersection(asked) and self._reports_a_fault():
            return ("bugfix", *asked)
        broad = (name for name, cues in _cues()["broad_lenses"].items() if self._fits(cues))
        return asked or (next(broad, "general"),)

    @property
    def lens(self) -> str:
        return self.lenses[0]

    @cached_property
    def clauses(self) -> list[str]:
        """The parts of its first line that ask for something: lower-cased, and with code as `code`."""
        parts = map(_without_lead_in, re.split(_BETWEEN_CLAUSES, self._title_in_words))
        return [part for part in parts if part and not re.match(_DECLINED, part)]

    @cached_property
    def is_question(self) -> bool:
        """Whether it asks to be told something, and for no work."""
        return bool(re.match(_ASKS_ABOUT, self._request))

    @cached_property
    def asks_for_work(self) -> bool:
        """Whether it asks for a change to the code, or reports a fault."""
        verbs = _cues()["lenses"]["bugfix"]["other_work"]
        return self.lens == "bugfix" or any(_found(verbs, clause) for clause in self._asked)

    @cached_property
    def asks_for_test(self) -> bool:
        """Of the work in hand, like "add a test for it"."""
        if not ("test" in self.lenses or self._says(_cues()["follow_up"]["wants_test"])):
            return False
        own = Task(self.title)  # what follows may be the conversation's
        is_vague = not own.subject - _test_terms() or (own.refers_back and not own.stands_alone())
        return is_vague and not (self.paste or re.search(_CODE, self.title))

    @cached_property
    def asks_what_was_said(self) -> bool:
        """Like "what did we decide about retries?"."""
        return _found(_cues()["recollection"]["says"], self._title_in_words)

    @cached_property
    def asks_for_review(self) -> bool:
        """Of the change in hand, like "review my diff" and "anything I forgot before the PR?"."""
        return asks_for_review(self._request, self.clauses, "\n" not in self.text)

    # What it is about.

    @cached_property
    def subject(self) -> frozenset[str]:
        """The terms that say what it is about. "Run the tests" has none, though some code always matches."""
        return self._terms - filler_terms() - _chore_terms()

    @cached_property
    def is_about_whole_project(self) -> bool:
        """A release in one line, or a newcomer who asks about nothing in particular."""
        if self.lens == "onboarding":
            rest = re.sub("|".join(_cues()["broad_lenses"]["onboarding"]["says"]), " ", self._lowered)
            return all(len(term) == 1 for term in Task(rest).subject)  # like the "m" of "I'm"
        return self.lens == "release" and self.text == self.title  # a longer text has words of its own

    @property
    def is_chore(self) -> bool:
        return not self._terms.isdisjoint(_chore_terms())

    @cached_property
    def is_about_process(self) -> bool:
        """Whether it is about git, CI or the agent itself. Its words then match code only by chance."""
        cues = _cues()["process"]
        if len(self.text) > _LONGEST_TITLE or self.paste or self.lens in ("review", "release"):
            return False
        text = re.sub(r",? please\b", "", re.sub(cues["names"], "name", self._lowered))
        clauses = [*map(_without_lead_in, re.split(rf"{_BETWEEN_CLAUSES}|\n+", text))]
        others = [one for one in clauses if not _found(cues["asks"], one)]
        if self._says(cues["unless"]) or any(re.search(_CODE, one) for one in others):
            return False
        rest = {term for term in terms(" ".join(others)) if len(term) > 1 and not term.isdigit()}
        if others == clauses and rest.isdisjoint(terms(cues["words"])):
            return False
        own = rest.intersection(terms(f"{cues['words']} {cues['beside']}"))
        foreign = rest - own - filler_terms() - _chore_terms()
        # Among many such words a stray one is only how people talk, unless it is what they ask to have built.
        is_work = any(_found(_cues()["lenses"]["bugfix"]["other_work"], one) for one in others)
        return not foreign or (not is_work and 2 * len(foreign) <= len(own) + 2 * (others != clauses) - 1)

    @cached_property
    def is_placeless(self) -> bool:
        """Whether its words can't say where the work is: it is a chore, or its substance is in a ticket."""
        cues = _cues()["process"]
        if self.paste or self.lens == "release":
            return False
        rest, links = re.subn(cues["link"], " ", self.text[:_READ])
        own = {term for term in Task(rest).subject if len(term) > 1}
        if links or self.is_chore or self.lens == "bugfix":
            own -= {*terms(f"{cues['words']} {cues['tools']}")}
        return len(own) <= (_TERMS_OF_A_TASK - 1 if links and not re.search(_CODE, rest) else 0)

    @property
    def asks_where(self) -> bool:
        return bool(re.search(r"\b(?:where|which (?:file|line)|find|show me)\b", self._request))

    @cached_property
    def is_plan(self) -> bool:
        """Steps that were worked out before, as against a report, which names a file only as a witness."""
        cues = _cues()["plan"]
        if self.text.count("\n") < _LINES_OF_A_PLAN:
            return False
        is_report = self.paste or _found(_cues()["lenses"]["bugfix"]["headings"], self._lowered)
        files = set(re.findall(cues["step"], self._lowered))
        return _found(cues["says"], self._lowered[:_LONGEST_TITLE]) or (len(files) > 1 and not is_report)

    @cached_property
    def gist(self) -> str:
        """What it says of the work, without the bulk of any output."""
        return (self.paste and self.paste.gist) or self.text

    @property
    def wants_workset(self) -> bool:
        """Whether a prompt is worth a look, which costs a hook the opening of the project."""
        if self.subject or self.is_chore or self.asks_for_test:
            return True
        from memorix.workset.asking import Asked

        return Asked(self.text).is_exact

    # What it is to its conversation.

    @cached_property
    def resumption(self) -> Resumption | None:
        text, cues = self._lowered, _cues()["resumption"]
        if len(text) > _LONGEST_RESUMPTION:
            return None
        matches = (re.fullmatch(pattern, text) for pattern in _usable(cues["asks"], text))
        if not (match := next(filter(None, matches), None)):
            return None
        about = re.sub("|".join([*cues["earlier"], *cues["occasion"]]), " ", match["rest"])
        return Resumption(frozenset(terms(about)) - filler_terms(), _found(cues["earlier"], text))

    @cached_property
    def refers_back(self) -> bool:
        text = re.sub(_POLITE, "", self._lowered)
        return self._points_back(text) or _found(_cues()["follow_up"]["says"], text)

    @property
    def is_personal(self) -> bool:
        return bool(re.search(r"\b(?:i|we|you|he|she|let'?s)\b", self._title_in_words))

    @cached_property
    def goes_ahead(self) -> bool:
        """Whether it agrees to what the agent has proposed."""
        return self._says(_cues()["follow_up"]["agrees"]) and not self.is_question

    def within(self, background: Background) -> Task:
        """A question like "why is this failing?" means the failure that its conversation last saw."""
        is_meant = background.failure and self.lens == "bugfix" and not (self.paste or self.stands_alone())
        # Where no file is known to be in hand, the task's words stand in for them.
        needs_task = self.refers_back and not (
            background.files or self.is_about_process or self.stands_alone()
        )
        placed = replace(self, background=background)
        added = background.failure if is_meant else background.task * (needs_task and not placed.is_first)
        return replace(placed, text=f"{self.text}\n{added}".strip())

    @property
    def is_first(self) -> bool:
        """Whether it is itself its conversation's task."""
        return self.gist.startswith(self.background.task) and bool(self.background.task)

    def corrects(self, after_an_answer: bool = False) -> bool:
        cues = _cues()["correction"]
        return self._says(cues["says"]) or (after_an_answer and _found(cues["objects"], self._lowered))

    def stands_alone(self, best_file: str = "") -> bool:
        """Whether it could be understood without the conversation. A word in its file's name counts twice."""
        cues, file_name = _cues()["follow_up"], best_file.rpartition("/")[2].partition(".")[0]
        needed = _TERMS_OF_A_TASK + 2 * self._points_back(self._lowered)
        count = len(self.subject) + (not self.subject.isdisjoint(terms(file_name)))
        return count >= needed and (count > 3 * needed or not _found(cues["says"], self._lowered))

    # The forms of it that patterns see.

    @cached_property
    def _lowered(self) -> str:
        return self._spelt_out.lower()

    @cached_property
    def _spelt_out(self) -> str:
        text = self.text[:_READ].replace("’", "'")
        return re.sub(_HASTY, lambda word: _in_full(word[0]), text[:_LONGEST_TITLE]) + text[_LONGEST_TITLE:]

    @cached_property
    def _terms(self) -> frozenset[str]:
        return frozenset(terms(self._spelt_out))

    @cached_property
    def _title_in_words(self) -> str:
        """The request comes first; what follows it is a log, a quotation or detail."""
        return re.sub(_CODE, "code", self._lowered.partition("\n")[0][:_LONGEST_TITLE].strip())

    @cached_property
    def _request(self) -> str:
        return _without_lead_in(self._title_in_words)

    @cached_property
    def _asked(self) -> list[str]:
        """What is asked for: the request as a whole, since "and" need not end it, and each of its parts."""
        whole = [] if re.match(_DECLINED, self._request) else [self._request]
        return [] if self.is_question else list(dict.fromkeys((*whole, *self.clauses)))

    def _points_back(self, text: str) -> bool:
        """In "the sales report has no dates in it", the pronoun means the statement's own subject."""
        cues = _cues()["follow_up"]
        own = None if self.is_personal else re.match(cues["statement"], text)
        if own and len(Task(own[1]).subject) >= _TERMS_OF_A_TASK:
            text = own[1] + text[own.end() :]
        return _found(cues["points_back"], text)

    def _says(self, patterns: Sequence[str]) -> bool:
        return _found(patterns, self._title_in_words) or _found(patterns, self._request)

    def _matching(self, cues: _Cues) -> list[str]:
        return [asked for asked in self._asked if _found(cues.get("asks", ()), asked)]

    def _fits(self, cues: _Cues) -> bool:
        is_asked = any(not _found(cues.get("unless", ()), asked) for asked in self._matching(cues))
        return is_asked or self._says(cues.get("says", ()))

    def _reports_a_fault(self) -> bool:
        """Whether it describes a fault without asking for its fix."""
        cues = _cues()["lenses"]["bugfix"]
        asks_for_work = any(_found(cues["other_work"], clause) for clause in self.clauses[:1])
        if asks_for_work or self._matching(cues) or re.match(_DECLINED, self._request):
            return False
        if _found(cues["crash"], self._lowered):
            return True
        stated = re.sub(
            _CONDITION, r"\1", self._request
        )  # in "email me when a job fails", nothing has failed
        is_report = _found(cues["reports"], stated) or _found(cues["headings"], self._lowered)
        return is_report and not self.is_question


def read_task(said: str, agent: str | None = None, conversation: str = "") -> Task:
    text = said.strip().removeprefix("\ufeff").strip()
    if not text:
        raise MemorixError("The task is empty. Say in a sentence what you are about to do.")
    # Small talk's words are of no use. Dropping them spares a hook the time that loading redaction takes.
    if (as_said := Task(text)).is_small_talk and not as_said.resumption:
        return Task("", agent)
    from memorix.core.queries import read_part
    from memorix.core.redaction import redact

    text = read_part(text).encode("utf-8", "replace").decode()
    text, paste = read_paste(redact(text.replace("\r\n", "\n")).strip())
    return Task(text, agent, conversation, paste=paste)


@cache
def filler_terms() -> frozenset[str]:
    """Those of any task in any project."""
    return frozenset(term for word in _cues()["words"]["filler"].split() for term in word_terms(word))


@cache
def lens_of_term() -> dict[str, str]:
    """The terms that stand for a kind of task, like that of "publish" for a release."""
    lenses = _cues()["lenses"].items()
    return {term: lens for lens, cues in lenses for term in terms(" ".join(cues["words"]))}


@cache
def activity_terms() -> frozenset[str]:
    """The kinds of work under which projects file their rules."""
    return frozenset(terms(_cues()["words"]["activities"]))


@cache
def _test_terms() -> frozenset[str]:
    return frozenset(terms(_cues()["words"]["tests"]))


@cache
def _chore_terms() -> frozenset[str]:
    return frozenset(terms(_cues()["words"]["chores"]))


@cache
def _cues() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("task_cues.toml").read_text(encoding="utf-8"))


def _in_full(hasty: str) -> str:
    return {"pl": "please", "w/": "with"}.get(hasty[:2].lower(), f"{hasty[:-1]}'{hasty[-1]}")


def _without_lead_in(clause: str) -> str:
    return re.sub(_LEAD_IN, "", clause).strip()


def _usable(patterns: Sequence[str], text: str) -> Iterable[str]:
    """Compiling is most of the cost, and a pattern for Chinese or Japanese can't match ASCII."""
    return (pattern for pattern in patterns if pattern.isascii() or not text.isascii())


def _found(patterns: Sequence[str], text: str) -> bool:
    return any(re.search(pattern, text) for pattern in _usable(patterns, text))
