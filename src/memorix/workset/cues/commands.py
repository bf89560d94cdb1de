"""The claims that speak of a command which is about to run.

The command says what to look for, so a claim needs no backticks and a program need not be known.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorix.capture.conversations.shell import Step, only_looks
from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.workset import tuning
from memorix.workset.cues import best
from memorix.workset.cues.command_lines import CommandLine
from memorix.workset.cues.command_mentions import FIRM, PLAIN, Mention, mentions_in
from memorix.workset.cues.wording import IMPERATIVE, clauses, forbidden_part, stance

# Their names alone say nothing: they run all day, or are ordinary words.
_EVERYDAY = """
    git gh go make python node bash sh test build install time sleep open set export cd rm cp mv find
    read wait kill exit source type which sort head tail cut touch env file
"""
_LOOPS = ("for", "while", "until", "case", "done")
_PLACEHOLDER = r"<.*|.*>|\$.*|\.+(?:/\.*)?|…|[A-Z_]+|\d+|[xX]|foo|\{.*|--|.*[xX]\.[yY].*"
_OBJECT_FOLLOWS = r"(?i)(?:^|\b(?:never|not|no|avoid|use|using|run|of|than|or|from|with|plain|bare|system) )$"
_DEMAND_FOLLOWS = r" (?:also |still |here )?(?:needs?|requires?|must|should|has to|only|always|never)\b"
_PHRASE_ENDS = r"$|[.,)]| (?:or|and|in|on|for|to|here|anywhere|directly|at|with|from|any\w*)\b"
_TARGET = r" (?:against|on|to|in|for|from) (?:the )?`?([\w-]+(?:[./][\w-]+)+)"
_WANTS = r"(?i)\b(?:needs?|gets?|requires?|without|give it|takes?|have) (?:the |an? )?$"
# A flag or a variable, or else a code span that has a whole command line.
_OPTION = r"`((?:-|[A-Z_]+=)[^`]+)`|`[^`]+`|(?<!\S)((?:--?[a-z][\w-]*|[A-Z_]+(?==))(?:=[\w./-]*\w)?)"
_WEIGHTY = "rebase deploy publish release merge migrate stash amend revert"
_ABBREVIATIONS = {"bench": "benchmark", "cov": "coverage", "-f": "force"}
_FLAG = r"(?<!\S)`?(--?[A-Za-z][\w-]*|[A-Z][A-Z_]{5,})"
_GENERIC = "run running use using command change changing file code test go git origin src main new add py"
_MOST_STEPS = 12
_MOST_WORDS = 60


class CommandCue(NamedTuple):
    id: str
    text: str
    when: str
    waits_for_error: bool  # it explains an error, which may never come


def about_command(cues: Sequence[CommandCue], steps: Sequence[Step]) -> tuple[dict[str, float], set[str]]:
    """The scores, and the claims whose advice a step follows by preparing for a later command."""
    scores: dict[str, float] = {}
    prepared: set[str] = set()
    for step in steps[:_MOST_STEPS]:
        command = CommandLine.read(step.words[:_MOST_WORDS])
        is_program = re.fullmatch(r"\S{2,}", command.program) and command.program not in _LOOPS
        if not is_program or command.flags & {"--help", "--version"}:
            continue
        found: defaultdict[str, float] = defaultdict(float)
        for named in filter(None, (command, command.script)):
            for cue, mentions in _naming(cues, named):
                found[cue.id] = max(found[cue.id], _by_name(cue, mentions, named, least=only_looks(step)))
                if any(one.is_preparation and _is_run(one.said, named) for one in mentions):
                    prepared.add(cue.id)
        if not (only_looks(step) or command.is_query):
            # One that spells out another use of the program means that use, whatever its words.
            others = [cue for cue in cues if found.get(cue.id, 1)]
            for id_, score in (
                *_by_flag(cues, command),
                *_by_words(others, command),
                *_by_folder(others, step),
            ):
                found[id_] += score
        for cue in cues:
            if found.get(cue.id) and _is_followed(cue, step):
                del found[cue.id]
        for id_ in best(_without_crowd(found)):  # each step has its own best
            if id_ not in prepared:
                scores[id_] = max(scores.get(id_, 0), 1 + found[id_] / 100)
    return scores, prepared


def _by_name(cue: CommandCue, mentions: list[Mention], command: CommandLine, least: float) -> float:
    if cue.waits_for_error:  # it names the command that printed the error, and the one that cures it
        mentions = [one for one in mentions if one.is_prominent and one.stance != "asks"]
        least = 1.5 + command.is_routine
    if any(one.said.words or one.said.flags for one in mentions):  # the name alone then stands for that use
        mentions = [one for one in mentions if one.said.words or one.said.flags or one.stance == "forbids"]
    score = max((_fit(one, command) for one in mentions), default=0)
    return score if score > least else 0


def _is_followed(cue: CommandCue, step: Step) -> bool:
    """Whether the step has the very flags and variables that the claim asks for."""
    asked: list[str] = []
    for clause in clauses(cue.text):
        for found in re.finditer(_OPTION, clause):
            before, how = clause[: found.start()], stance(clause, found.start())
            is_trouble = before.endswith(" with ") and not re.search(r"(?i)\b(?:run|use|call)\b", before)
            if how != "forbids" and not is_trouble and (how == "asks" or re.search(_WANTS, before)):
                asked += (found[1] or found[2] or "").split()
    return bool(asked) and all(word in step.words for word in asked)


def _without_crowd(scores: dict[str, float]) -> dict[str, float]:
    """Many claims that only name the program are each about something else."""
    loose = [id_ for id_, score in scores.items() if 0 < score <= 1]
    least = 1 if len(loose) > tuning.MOST_LOOSE_CUES else 0
    return {id_: score for id_, score in scores.items() if score > least}


def _is_run(said: CommandLine, command: CommandLine) -> bool:
    return bool(said.words) and all(map(command.has, said.words)) and all(map(command.has_flag, said.flags))


def _naming(cues: Sequence[CommandCue], command: CommandLine) -> Iterator[tuple[CommandCue, list[Mention]]]:
    for cue in cues:
        if command.program.lower() not in f"{cue.text} {cue.when}".lower():
            continue
        # "Running pytest on Windows" is a narrower situation than the command shows.
        situations = [one for one in mentions_in(cue.when, command) if not (command.is_routine and one.after)]
        if mentions := [*mentions_in(cue.text, command), *situations]:
            yield cue, mentions


def _fit(mention: Mention, command: CommandLine) -> float:
    """How many of the command's words the mention has, or 0 if it means another command."""
    flags = mention.said.flags
    meant_as_is = (".",) if mention.stance == "forbids" else ()
    words = [one for one in mention.said.words if one in meant_as_is or not re.fullmatch(_PLACEHOLDER, one)]
    if not (words or flags):
        return _fit_of_name(mention, command)
    missing = [word for word in words if not command.has(word)]
    missing_flags = [flag for flag in flags if not command.has_flag(flag)]
    shared = 1 + len(words) + len(flags) - len(missing) - len(missing_flags)
    subcommands = [word.rstrip("/") for word in command.words[: 1 if command.words[:1] == ["run"] else 4]]
    if any(re.fullmatch(PLAIN, word) and word not in subcommands for word in words[:1]):
        return 0
    if any(word in mention.subcommands or command.is_query for word in missing):
        return 0
    # "npm test" alone is said of many things, where `-race` or a test's path is said of one.
    is_vague = command.is_routine and shared <= command.routine_words
    if not (missing or missing_flags):
        if is_vague:
            score = shared if mention.is_firm else not mention.is_aside
            return (mention.is_prominent and not mention.is_obeyed) * score
        if mention.is_remedy:
            return 0
        is_all = mention.is_preparation or not mention.after.strip(".")  # that the clause says
        return int(not is_all) if mention.is_obeyed else shared
    if mention.stance == "asks":  # for a longer form of this command, such as one with a flag
        missing = [word for word in missing if "=" not in word]  # a setting is as good as a flag
        is_same = shared > 1 or not (missing or command.program in _EVERYDAY.split())
        is_meant = mention.is_general_advice and not missing if is_vague else is_same
        return is_meant * (shared + 0.2 if mention.is_firm or not is_vague else 1)
    has_flags = len(missing_flags) * 3 <= len(flags)
    has_words = not missing or (shared > 1 and mention.stance != "forbids" and not command.is_routine)
    return (shared - 0.5) * (has_flags and has_words and not is_vague)


def _fit_of_name(mention: Mention, command: CommandLine) -> float:
    """Of a mention that is the program's name and no more."""
    if command.is_own_script:
        return 2
    if command.program in _EVERYDAY.split() and not mention.is_launched:
        is_banned = mention.stance == "forbids" and re.search(r"(?i)\b(?:use|run|call) $", mention.before)
        return float(bool(is_banned) and not mention.after.strip(" ."))
    if mention.stance == "forbids" and re.search(_OBJECT_FOLLOWS, mention.before):
        return 1.5 * bool(re.match(_PHRASE_ENDS, mention.after))
    if target := re.match(_TARGET, mention.after):
        return 2 * any(target[1] in word for word in command.words)
    if mention.is_obeyed:
        return 0
    is_subject = len(mention.before.split()) <= 1 and mention.stance == "describes"
    if is_subject and re.match(_DEMAND_FOLLOWS, mention.after):
        return 1
    # What is forbidden here is some use of it, which the command may not be. Uppercase names the product.
    if mention.stance == "forbids" or not mention.is_code:
        return 0
    is_means = mention.is_prominent or bool(re.search(r"\b(?:under|with|through) $", mention.before))
    if command.is_routine:
        return mention.is_prominent and mention.is_firm
    has_subcommand = any(re.fullmatch(PLAIN, word) for word in command.words[:1])
    opens_claim = is_subject and not mention.clause_number
    return is_means and (mention.is_firm or opens_claim or not (has_subcommand or mention.clause_number))


def _by_flag(cues: Sequence[CommandCue], command: CommandLine) -> Iterator[tuple[str, float]]:
    """A flag or a variable that a claim forbids apart from any command. A short one needs the command too."""
    name = " ".join([command.program, *command.words[: command.program == "git"]])
    for cue in (cue for cue in cues if any(flag in cue.text for flag in command.flags)):
        is_named = f" {name} " in re.sub(r"[^\w-]", " ", f" {cue.text} ")
        flags = [flag for flag in re.findall(_FLAG, cue.text) if command.has_flag(flag)]
        flags = [flag for flag in flags if is_named or (len(flag) > 5 and flag in command.flags)]
        for clause in clauses(cue.text) if flags and not cue.waits_for_error else ():
            for found in re.finditer(_FLAG, clause):
                is_apart = found[1] in flags and clause[: found.start()].count("`") % 2 == 0
                if is_apart and stance(clause, found.start()) == "forbids":
                    yield cue.id, 2


def _by_folder(cues: Sequence[CommandCue], step: Step) -> Iterator[tuple[str, float]]:
    """What is demanded in a folder holds for the scripts that lie there."""
    command = CommandLine.read(step.words[:_MOST_WORDS])
    place = f"/{(step.folder / command.folder).as_posix()}/"
    for cue in cues if command.is_own_script else ():
        for sentence in sentences(cue.text) if "/" in cue.text and not cue.waits_for_error else ():
            is_here = any(f"/{path}/" in place for path in re.findall(r"[\w.-]+(?:/[\w-]+)+", sentence))
            if is_here and re.search(FIRM, sentence) and re.search(r"(?i)\b(?:run|script|cd)", sentence):
                yield cue.id, 1.5


def _by_words(cues: Sequence[CommandCue], command: CommandLine) -> Iterator[tuple[str, float]]:
    """A claim may say what the command does, as in "never force-push" or "when deploying to staging"."""
    names = [word.rstrip("/.").rpartition("/")[2] for word in command.words if not re.search("[ A-Z]", word)]
    own = _spelled_out(command.program, *names, *command.flags)
    action = _spelled_out(command.program, *(one for one in command.words[:2] if re.fullmatch(PLAIN, one)))
    starts = [term[:4] for term in own.difference(terms(_GENERIC))]
    for cue in cues:
        said = f"{cue.when} {cue.text}".lower()
        if cue.waits_for_error or not any(start in said for start in starts):
            continue
        # "Running benchmarks" names its command, where "running the integration tests" is said of many.
        when = cue.when if command.is_routine else re.sub(r"(?i)^running ", "", cue.when)
        if shared := max(_in_common(part, own, action) for part in re.split(r",| or ", when)):
            yield cue.id, shared * 0.8
        elif any(own.issuperset(one) and not action.isdisjoint(one) for one in _prohibitions(cue.text)):
            yield cue.id, 2


def _spelled_out(*words: str) -> set[str]:
    return set(terms(" ".join(_ABBREVIATIONS.get(word, word) for word in words)))


def _in_common(situation: str, own: set[str], action: set[str]) -> int:
    """A single term will do only where it is the whole situation, as "deploying" is."""
    said = terms(situation)
    telling = set(said) - set(terms(_GENERIC))
    shared = telling & own
    is_enough = len(shared) * 3 >= len(telling) * 2 and (len(shared) > 1 or shared == set(said[:1]))
    return len(shared) if is_enough and shared & action else 0


def _prohibitions(text: str) -> Iterator[list[str]]:
    """The first two terms of each thing that it forbids in plain words, or one that says enough alone."""
    for clause in clauses(text):
        part = None if "`" in clause else forbidden_part(clause)
        if not (part and re.match(IMPERATIVE, clause)):
            continue
        said = clause[part[0] : part[1]]
        if said.strip(" .").partition(" ")[0] in _WEIGHTY.split():
            yield terms(said)[:1]
        elif len(terms(said)) > 1 and not said.startswith(" add "):  # which is seldom Git's
            yield terms(said)[:2]
