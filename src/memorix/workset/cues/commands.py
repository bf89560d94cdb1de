"""The claims that speak of a command which is about to run.

The command says what to look for, so a claim needs no backticks and a program need not be known.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from memorix.capture.conversations.shell import Step, only_looks, without_launchers
from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.workset import tuning
from memorix.workset.cues import best
from memorix.workset.cues.command_lines import CommandLine, flags_in
from memorix.workset.cues.wording import DEMANDS, SPAN, Stance, clauses, forbidden_part, stance

# Their names alone say nothing: they run all day, or are ordinary words.
_EVERYDAY = """
    git gh go make python node bash sh test build install time sleep open set export cd rm cp mv find
    read wait kill exit source type which sort head tail cut touch
"""
_LOOPS = ("for", "while", "until", "case", "done")
_PLAIN = r"[a-z][a-z:_-]*\d?"
_PLACEHOLDER = r"<.*|.*>|\$.*|\.+(?:/\.*)?|…|[A-Z_]+|\d+|[xX]|foo|\{.*|--|.*[xX]\.[yY].*"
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
_OBJECT_FOLLOWS = r"(?i)(?:^|\b(?:never|not|no|avoid|use|using|run|of|than|or|from|with|plain|bare) )$"
_FIRM = r"(?i)\b(?:always|never|must|needs?|requires?|before|first|without|unless|only|ha(?:s|ve) to)\b"
_HAS_PURPOSE = r"(?i)\b(?:to|for|when|if|after|in case)\b"
_GENERIC = "run running use using command change changing file code test go git origin src main new add py"
_MOST_STEPS = 12
_MOST_WORDS = 60


class CommandCue(NamedTuple):
    id: str
    text: str
    when: str
    waits_for_error: bool  # it explains an error, which may never come


class _Mention(NamedTuple):
    said: CommandLine
    subcommands: list[str]
    stance: Stance
    before: str
    after: str
    is_code: bool  # in backticks, or spelled as it is typed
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
        return self.stance == "forbids" or bool(re.search(_FIRM, self.before + self.after))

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
    def is_general_advice(self) -> bool:
        outside = self.occasion + self.before + self.after
        is_general = re.search(r"(?i)\b(?:always|must|only)\b", outside) or not re.search(
            _HAS_PURPOSE, outside
        )
        return bool(is_general and re.match(_ENDS_THE_ADVICE, self.after))


def about_command(cues: Sequence[CommandCue], steps: Sequence[Step]) -> tuple[dict[str, float], set[str]]:
    """The scores, and the claims whose advice a step follows by preparing for a later command."""
    scores: dict[str, float] = {}
    prepared: set[str] = set()
    for step in steps[:_MOST_STEPS]:
        command = CommandLine.read(step.words[:_MOST_WORDS])
        if len(command.program) < 2 or command.program in _LOOPS or command.flags & {"--help", "--version"}:
            continue
        found: defaultdict[str, float] = defaultdict(float)
        for cue, mentions in _naming(cues, command):
            found[cue.id] = _by_name(cue, mentions, command, least=only_looks(step))
            if any(one.is_preparation and _is_run(one.said, command) for one in mentions):
                prepared.add(cue.id)
        for id_, score in () if only_looks(step) else (*_by_flag(cues, command), *_by_words(cues, command)):
            found[id_] += score
        for id_ in best(_without_crowd(found)):  # each step has its own best
            if id_ not in prepared:
                scores[id_] = max(scores.get(id_, 0), 1 + found[id_] / 100)
    return scores, prepared


def _by_name(cue: CommandCue, mentions: list[_Mention], command: CommandLine, least: float) -> float:
    if cue.waits_for_error:  # it names the command that printed the error, and the one that cures it
        mentions = [one for one in mentions if one.is_prominent and one.stance != "asks"]
        least = 1.5 + command.is_routine
    score = max((_fit(one, command) for one in mentions), default=0)
    return score if score > least else 0


def _without_crowd(scores: dict[str, float]) -> dict[str, float]:
    """Many claims that only name the program are each about something else."""
    loose = [id_ for id_, score in scores.items() if 0 < score <= 1]
    least = 1 if len(loose) > tuning.MOST_LOOSE_CUES else 0
    return {id_: score for id_, score in scores.items() if score > least}


def _is_run(said: CommandLine, command: CommandLine) -> bool:
    return bool(said.words) and all(map(command.has, said.words))


def _naming(cues: Sequence[CommandCue], command: CommandLine) -> Iterator[tuple[CommandCue, list[_Mention]]]:
    for cue in cues:
        if command.program.lower() not in f"{cue.text} {cue.when}".lower():
            continue
        # "Running pytest on Windows" is a narrower situation than the command shows.
        situations = [one for one in _mentions(cue.when, command) if not (command.is_routine and one.after)]
        if mentions := [*_mentions(cue.text, command), *situations]:
            yield cue, mentions


def _mentions(text: str, command: CommandLine) -> Iterator[_Mention]:
    name = rf"(?<![\w.-])(?:[\w./-]*/)?(?i:{re.escape(command.program)})(?![\w/(-]|\.\w|['’]s)"
    for sentence in sentences(text):
        if re.search(_NARRATES, sentence) and not re.search(DEMANDS, text):
            continue
        for clause in clauses(sentence):
            for found in re.finditer(name, clause):
                if mention := _mention(clause, found, command):
                    occasion = re.match(_HAS_PURPOSE, sentence)
                    yield mention._replace(occasion=f"{occasion[0]} " if occasion else "")


def _mention(clause: str, name: re.Match[str], command: CommandLine) -> _Mention | None:
    """None where the name is only an argument of another command."""
    span = next((one for one in re.finditer(SPAN, clause) if one.start() < name.start() < one.end()), None)
    if span:
        start, end = span.start(), span.end()
        lead = re.split(r"&&|[|;]", clause[span.start(1) : name.end()])[-1].split()
        if len(without_launchers(lead)) > 1:
            return None
        rest = re.split(r"&&|[|;>]\s", clause[name.end() : span.end(1)])[0].split()
    else:
        variables = re.search(r"(?:[A-Z_]+=\S+ )*$", clause[: name.start()])
        start = variables.start() if variables else name.start()
        lead, rest = clause[start : name.end()].split(), _in_prose(clause[name.end() :], command)
        end = name.end() + sum(len(word) + 1 for word in rest)
    how, before, after = stance(clause, start), clause[:start], clause[end:]
    said = CommandLine.read([*lead[:-1], command.program, *rest, *_flags_apart(how, before, after)])
    plain = [*takewhile(partial(re.fullmatch, _PLAIN), rest[rest[:1] == ["run"] :][:2])]
    return _Mention(said, plain, how, before, after, bool(span) or name[0].endswith(command.program))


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
    subcommands = len([*takewhile(partial(re.fullmatch, _PLAIN), command.words[:2])])
    for written in following.split() if following[:1] == " " else ():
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


def _fit(mention: _Mention, command: CommandLine) -> float:
    """How many of the command's words the mention has, or 0 if it means another command."""
    flags = mention.said.flags
    words = [word for word in mention.said.words if not re.fullmatch(_PLACEHOLDER, word)]
    if not (words or flags):
        return _fit_of_name(mention, command)
    missing = [word for word in words if not command.has(word)]
    missing_flags = [flag for flag in flags if not command.has_flag(flag)]
    shared = 1 + len(words) + len(flags) - len(missing) - len(missing_flags)
    subcommands = command.words[:1] if command.words[:1] == ["run"] else command.words[:4]
    if any(re.fullmatch(_PLAIN, word) and word not in subcommands for word in words[:1]):
        return 0
    if any(word in mention.subcommands for word in missing):
        return 0
    # "npm test" alone is said of many things, where `-race` or a test's path is said of one.
    is_vague = command.is_routine and shared <= command.routine_words
    if not (missing or missing_flags):
        if is_vague:
            return (mention.is_prominent and not mention.is_obeyed) * (shared if mention.is_firm else 1)
        is_all = mention.is_preparation or not mention.after.strip(".")  # that the clause says
        return int(not is_all) if mention.is_obeyed else shared
    if mention.stance == "asks":  # for a longer form of this command, such as one with a flag
        is_meant = mention.is_general_advice and not missing if is_vague else shared > 1 or not missing
        return is_meant * (shared + 0.2 if mention.is_firm or not is_vague else 1)
    has_flags = len(missing_flags) * 3 <= len(flags)
    has_words = not missing or (shared > 1 and mention.stance != "forbids" and not command.is_routine)
    return (shared - 0.5) * (has_flags and has_words and not is_vague)


def _fit_of_name(mention: _Mention, command: CommandLine) -> float:
    """Of a mention that is the program's name and no more."""
    if re.search(r"\.\w+$", command.program):  # a script of the project's
        return 2
    if command.program in _EVERYDAY.split():
        is_banned = mention.stance == "forbids" and re.search(r"(?i)\b(?:use|run|call) $", mention.before)
        return float(bool(is_banned) and not mention.after.strip(" ."))
    if mention.stance == "forbids" and re.search(_OBJECT_FOLLOWS, mention.before):
        return 1.5
    is_meant = mention.is_code or re.search(DEMANDS, mention.after)  # and not the product of that name
    signs = mention.is_prominent + mention.is_firm
    return float(bool(is_meant) and not mention.is_obeyed and signs > command.is_routine)


def _by_flag(cues: Sequence[CommandCue], command: CommandLine) -> Iterator[tuple[str, float]]:
    """A long flag or a variable that a claim forbids apart from any command."""
    for flag in (flag for flag in command.flags if len(flag) > 5):
        for cue in (cue for cue in cues if flag in cue.text and not cue.waits_for_error):
            for clause in clauses(cue.text):
                found = re.search(rf"(?:^|(?<=\s))`?{re.escape(flag)}(?![\w-])", clause)
                is_apart = found and clause[: found.start()].count("`") % 2 == 0
                if found and is_apart and stance(clause, found.start()) == "forbids":
                    yield cue.id, 2


def _by_words(cues: Sequence[CommandCue], command: CommandLine) -> Iterator[tuple[str, float]]:
    """A claim may say what the command does, as in "never force-push" or "when deploying to staging"."""
    names = [word.rstrip("/.").rpartition("/")[2] for word in command.words if not re.search("[ A-Z]", word)]
    flags = ["force" if flag == "-f" else flag for flag in command.flags]
    own = set(terms(" ".join([command.program, *names, *flags])))
    action = set(
        terms(" ".join([command.program, *(one for one in command.words[:2] if re.fullmatch(_PLAIN, one))]))
    )
    starts = [term[:4] for term in own.difference(terms(_GENERIC))]
    for cue in cues:
        said = f"{cue.when} {cue.text}".lower()
        if cue.waits_for_error or not any(start in said for start in starts):
            continue
        if shared := max(_in_common(part, own, action) for part in re.split(r",| or ", cue.when)):
            yield cue.id, shared * 0.8
        elif any(own.issuperset(one) and not action.isdisjoint(one) for one in _prohibitions(cue.text)):
            yield cue.id, 2


def _in_common(situation: str, own: set[str], action: set[str]) -> int:
    """A single term will do only where it is the whole situation, as "deploying" is."""
    said = terms(situation)
    telling = set(said) - set(terms(_GENERIC))
    shared = telling & own
    is_enough = len(shared) * 3 >= len(telling) * 2 and (len(shared) > 1 or shared == set(said[:1]))
    return len(shared) if is_enough and shared & action else 0


def _prohibitions(text: str) -> Iterator[list[str]]:
    """The first two terms of each thing that it forbids in plain words."""
    for clause in clauses(text):
        part = None if "`" in clause else forbidden_part(clause)
        if part and len(found := terms(clause[part[0] : part[1]])) > 1:
            yield found[:2]
