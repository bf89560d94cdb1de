"""Where a claim names a program: the command line that it spells out, and what it says of that."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from memorix.core.sentences import sentences
from memorix.workset.cues.command_lines import CommandLine, flags_in, from_program
from memorix.workset.cues.wording import DEMANDS, SPAN, Stance, clauses, stance

PLAIN = r"[a-z][a-z:_-]*\d?[a-z]*"
# After a program's name in prose, these show that no subcommand is meant.
_NO_SUBCOMMAND = (
    r"\w+s|\w+ed|on|in|to|for|at|from|with|without|here|must|should|will|can|may|and|or|only|always|never"
    r"|\w+ly|against|by|first|anywhere|\w+n['’]t|the|an?|it|then|before|after|when|if|so|but|that|again|now"
)
_NARRATES = r"(?i)\b(?:was|were|had|came|chose|looked|tried|used to|once|originally|happened)\b"
_SAYS_NO_MORE = (
    r"`?(?:$|[.,)]| (?:first|before|beforehand|instead|after|afterwards|again|to|for|and|there|here)\b)"
)
_ENDS_THE_ADVICE = r"`?(?:$|[.,)]| (?:instead|so|or|from|in|here|on|rather|not|and|only|every|always)\b)"
_LEADS_UP = (
    r"(?i)\b(?:run|running|before|after|whenever|for|use|call)(?: (?:you|the|a|any|every|plain|bare))* $"
)
FIRM = r"(?i)\b(?:always|never|must|needs?|requires?|before|first|without|unless|only|ha(?:s|ve) to)\b"
_NOUN_FOLLOWS = r"(?i)\b(?:the|an?|our|its|each|their) (?:\w+ )?$"
_HAS_PURPOSE = r"(?i)\b(?:to|for|when|if|after|in case)\b"


class Mention(NamedTuple):
    said: CommandLine
    subcommands: list[str]
    stance: Stance
    before: str
    after: str
    is_code: bool  # in backticks, or spelled as it is typed
    is_launched: bool  # as by `python -m`, which shows that an ordinary word is a program
    clause_number: int = 0  # within the claim
    occasion: str = ""  # how the sentence starts, if that is "For", "When" or the like

    @property
    def is_prominent(self) -> bool:
        """Whether the clause is about it."""
        return (
            self.stance == "forbids"
            or len(self.before.split()) <= 2
            or bool(re.search(_LEADS_UP, self.before))
        )

    @property
    def is_firm(self) -> bool:
        return self.stance == "forbids" or bool(re.search(FIRM, self.before + self.after))

    @property
    def is_aside(self) -> bool:
        """Whether a later clause only offers it, as a way around what the claim opened with."""
        return self.clause_number > 0 and not re.search(_HAS_PURPOSE, self.before)

    @property
    def is_obeyed(self) -> bool:
        """Whether running it is all that the clause asks."""
        return self.stance == "asks" and bool(re.match(_SAYS_NO_MORE, self.after))

    @property
    def is_preparation(self) -> bool:
        """Whether it is to be run before another command, or in its place."""
        return self.stance == "asks" and bool(
            re.match(r",? (?:first|before|instead|not|never|rather)", self.after)
        )

    @property
    def is_remedy(self) -> bool:
        """Whether it is asked for as it is, for the trouble that the claim opened with."""
        has_condition = re.match(r" (?:with|under|only|from) ", self.after)
        is_offered = self.stance == "asks" or re.match(r" is (?:enough|fine|safe)", self.after)
        return bool(is_offered) and self.clause_number > 0 and not has_condition

    @property
    def is_general_advice(self) -> bool:
        if re.match(r",? (?:not|never|instead|rather)\b", self.after):  # only in another's place
            return False
        outside = self.occasion + self.before + self.after
        is_general = re.search(r"(?i)\b(?:always|must|only)\b", outside) or not re.search(
            _HAS_PURPOSE, outside
        )
        return bool(is_general and re.match(_ENDS_THE_ADVICE, self.after))


def mentions_in(text: str, command: CommandLine) -> Iterator[Mention]:
    name = rf"(?<![\w.-])(?:[\w./-]*/)?(?i:{re.escape(command.program)})(?![\w/(-]|\.\w|['’]s)"
    parts = ((sentence, clause) for sentence in sentences(text) for clause in clauses(sentence))
    for number, (sentence, clause) in enumerate(parts):
        if re.search(_NARRATES, clause) and not re.search(DEMANDS, text):
            continue
        for found in re.finditer(name, clause):
            if mention := _mention(clause, found, command):
                occasion = re.match(_HAS_PURPOSE, sentence)
                yield mention._replace(clause_number=number, occasion=f"{occasion[0]} " if occasion else "")


def _mention(clause: str, name: re.Match[str], command: CommandLine) -> Mention | None:
    """None where the name is only an argument of another command."""
    span = next((one for one in re.finditer(SPAN, clause) if one.start() < name.start() < one.end()), None)
    if span:
        start, end = span.start(), span.end()
        lead = re.split(r"&&|[|;]", clause[span.start(1) : name.end()])[-1].split()
        if len(from_program(lead)) > 1:
            return None
        rest = re.split(r"&&|[|;>]\s", clause[name.end() : span.end(1)])[0].split()
    else:
        variables = re.search(r"(?:[A-Z_]+=[^\s`]+ )*$", clause[: name.start()])
        start = variables.start() if variables else name.start()
        lead, rest = clause[start : name.end()].split(), _in_prose(clause[name.end() :], command)
        end = name.end() + sum(len(word) + 1 for word in rest)
    how, before, after = stance(clause, start), clause[:start], clause[end:]
    said = CommandLine.read([*lead[:-1], command.program, *rest, *_flags_apart(how, before, after)])
    plain = [*takewhile(partial(re.fullmatch, PLAIN), rest[rest[:1] == ["run"] :][:2])]
    is_code = bool(span) or (name[0].endswith(command.program) and not re.search(_NOUN_FOLLOWS, before))
    return Mention(said, plain, how, before, after, is_code, is_launched=len(lead) > 1)


def _flags_apart(how: Stance, before: str, after: str) -> list[str]:
    """As in "pytest with -n hangs" and "don't pass -n to pytest"."""
    following = re.match(r" with (?:the )?`?(-[\w-]+)", after) if how != "asks" else None
    leading = (
        re.search(r"(?<![\w-])(-[\w-]+)(?: \S+)?`? (?:to|with|on) $", before) if how == "forbids" else None
    )
    return [found[1] for found in (following, leading) if found]


def _in_prose(following: str, command: CommandLine) -> list[str]:
    """The words after a program's name that belong to its command line."""
    taken: list[str] = []
    subcommands = len([*takewhile(partial(re.fullmatch, PLAIN), command.words[:2])])
    subcommands = max(subcommands, following.startswith(" run "))
    for written in following.split() if following[:1] == " " else ():
        if written == ".":  # the folder, since a full stop would follow no space
            return [*taken, written]
        word = written.rstrip(".,;:!?)")
        is_subcommand = len(taken) - (taken[:1] == ["run"]) < subcommands and not re.fullmatch(
            _NO_SUBCOMMAND, word
        )
        if not (len(word) > 1 and (flags_in(word) or command.has(word) or is_subcommand or "/" in word)):
            break
        taken.append(word)
        if word != written:
            break
    return taken
