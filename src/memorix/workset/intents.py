"""What a task asks to have done, where that is beyond doubt."""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from memorix.core.terms import terms

_READ = 6000
_LONGEST_REQUEST = 300
_CODE = re.compile(
    r"`[^`\n]*`|\b[\w.]+\(\)|\b[a-z]\w*_\w+|(?<![\w/])[\w.-]+/[\w./-]+\.\w+|\b\w+\.[a-z]{2,}[\w.]*\b"
)
_LEAD_IN = re.compile(
    r"(?:(?:hi|hey|hello|ok(?:ay)?|so|now|next|then|also|first|please|pls|task|todo|chore|just|go ahead and"
    r"|(?:can|could|would|will) (?:you|we)|let'?s|help(?: me| us)?(?: to)?"
    r"|(?:it'?s |it is )?time to"
    r"|(?:i|we)(?:'d| would)? (?:need|want|have|like|are going|'re going)(?: you)?(?: to)?"
    r"|need to|we (?:should|must)"
    r"|(?:we(?:'re| are)|i(?:'m| am)) (?:ready|about) to"
    r"|how (?:do|can|should) (?:i|we|you)|how to)\b[ ,.:!]*|[#*>-]+ )+"
)
_CLAUSE = re.compile(r"[.!?;:] +|,? (?:and then|and|then) |, | [-–—] ")
# In "emit an event when a job fails", nothing has failed.
_CONDITION = re.compile(r"( (?:when(?:ever)?|if|unless|so that|in case|to avoid|to prevent)) .*")
_DECLINED = re.compile(r"(?:don'?t|do not|never|no need|without|not|stop|skip)\b|.*(?:不要|不用|しないで)")
_ASKS_ABOUT = re.compile(
    r"(?:what|where|which|who|when (?:do|did|was|is|will)|how|is|are|does|did|was|should|explain"
    r"|describe|tell|summari[sz]e|list|show)\b|.*(?:什么|哪|是否|とは|ですか)"
)
_OTHER_WORK = re.compile(
    r"(?:add|implement|create|build|support|allow|make|write|document|refactor|rename|remove|delete"
    r"|move|extract"
    r"|update|change|log|retry|return|raise|throw|handle|send|notify|display|count|report|warn|use|release"
    r"|split|simplify|improve|mark|test|ensure|translate|expose|catch|wrap|bump"
    r"|set|prevent|avoid|skip|ignore|show|print|alert|track(?! down)|record|store|cache|enable|disable|let"
    r"|(?:verify|check|confirm|assert) that|feat\w*)\b"
    r"(?! (?:\w+ )?(?:is|was|fails|crashes|hangs|breaks|raises|throws)\b)"
    r"|添加|新增|增加|.*追加"
)


class Intent:
    def __init__(self, task: str) -> None:
        self._text = task.strip()[:_READ].lower().replace("’", "'")
        # The request comes first; what follows is a log, a quotation or detail.
        title = _CODE.sub(
            "code", self._text.partition("\n")[0][:_LONGEST_REQUEST].replace("crates.io", "npm")
        )
        parts = [title, *_CLAUSE.split(title)]
        requests = [part[lead.end() :] if (lead := _LEAD_IN.match(part)) else part for part in parts]
        self.request = requests[0].strip()
        self.clauses = [part.strip() for part in requests[1:] if part and not _DECLINED.match(part)]
        self.is_question = bool(_ASKS_ABOUT.match(self.request))

    @cached_property
    def _asked(self) -> list[str]:
        """Each thing that is asked for. After "add a button that saves and releases", "and" starts none."""
        if self.is_question:
            return []
        whole = [] if _DECLINED.match(self.request) else [self.request]
        return list(dict.fromkeys((*whole, *self.clauses)))

    def is_(self, kind: str) -> bool:
        table = _kinds()[kind]
        for asked in self._asked:
            if _found(table["is"], asked):
                if not _found(table["not"], asked):
                    return True
                if kind == "bugfix":
                    return False
        return "reports" in table and self._reports(table)

    def _reports(self, table: dict[str, Any]) -> bool:
        if self.is_question and not _found(table["shows"][:1], self._text):
            return False
        is_other_work = any(_OTHER_WORK.match(clause) for clause in self.clauses[:1])
        if is_other_work or _DECLINED.match(self.request):
            return False
        if any(self.is_(kind) for kind in ("release", "migration", "review")):
            return False
        stated = _CONDITION.sub(r"\1", self.request)
        return _found(table["reports"], stated) or _found(table["shows"], self._text)


def strict_kinds() -> list[str]:
    return list(_kinds())


@cache
def kind_of_term() -> dict[str, str]:
    """The search terms that stand for a kind of task."""
    return {term: kind for kind, table in _kinds().items() for term in terms(" ".join(table["words"]))}


@cache
def _kinds() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("intents.toml").read_text(encoding="utf-8"))


def _found(patterns: list[str], text: str) -> bool:
    return any(re.search(pattern, text) for pattern in patterns if pattern.isascii() or not text.isascii())
