"""What a document or a claim says of test and lint commands: which to run, where, and which not."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from memorix.capture.conversations.invocations import HINT, PLACEHOLDER, Call, grouped, read_call
from memorix.capture.conversations.learned import is_fit_to_tell, preparation
from memorix.capture.conversations.shell import steps
from memorix.core.sentences import sentences

Sense = Literal["run", "forbidden", "broken", "not whole"]
ANY_PACKAGE = "*"

_ROOT = Path("/project").absolute()
_LONGEST_PARAGRAPH = 2000
_SPAN = r"`+([^`\n]{1,300})`+"
_CLAUSE_END = (
    r"[;:] (?!(?:it |this |that )?(?:crash|fail|hang|doesn't|does not|is broken|broken))| [-–—]+ (?=use|run)"
    r"|[,(] ?(?=(?:and |then |just |always )*(?:use|run|not|never|don't|do not)\b)"
    r"| (?:but|so|because|since|as|whereas) | (?=instead of|rather than)"
)
_FORBIDS = (
    r"(?:never|n't|not|avoid|instead of|rather than|no longer)(?: ever)?(?: (?:run|use|call|invok|try)\w*)?"
    r"(?: (?:bare|plain|raw|a|the|just|tests|with|via|whole|full|entire|suite|\d+,?(?: or| and)?))* \(?$"
)
_FAILS = (
    r"^(?:(?!\b(?:to|that|what|which|if|when|should|must|will|never|longer)\b|n't|\bnot\b).)*?\b(?P<how>crash"
    r"|(?:is|are|(?<=[-:–—] ))(?: ?(?:broken|deprecated))"
    r"|(?:n't|not|never|no longer|fails? to) (?:work|start|found|installed|run)"
    r"|hangs|dies|(?:does|do|wo|ca|is)n't (?:work|start|run|installed)"
    r"|cannot (?:start|run)|errors out|fails?\b)"
)
_CONDITION = (
    r"\b(?:if|when(?! (?:run|started|called|invoked))|unless|while"
    r"|before(?! (?:any|it|running|the (?:first )?test))|without(?! running)|after|until|on(?! start))\b"
)
_WHOLE = r"\b(?:whole|full|entire|slow|minutes|hours?|(?:without|no) (?:arg|a file|a path)\w*)\b"
_PLACE = (
    r"\b(?:in|from|inside|under|within)(?: (?:of|the|a|any|each|its"
    r"|repo\w*(?:'s)?|project(?:'s)?|workspace))* (\S+)"
)
# "Testing your app" and "Use with go test" are for the project's users.
_FOR_DEVELOPERS = (
    r"(?i)\b(?:develop(?:ment|ing|ers?)|contribut\w+|hacking)\b"
    r"|^\W*(?:(?:how|to|run|running|the|unit|build|building|and|&) )*test(?:s|ing| suite)?(?: and \w+)?\W*$"
)
_BAD_EXAMPLE = r"(?i)#.*(?:\b(?:wrong|bad|never|don't|do not|avoid|broken)\b|❌)|^❌"


class Mention(NamedTuple):
    sense: Sense
    call: Call
    folder: str | None  # None if nothing says where
    setup: str = ""


def in_document(text: str, kind: str) -> list[Mention]:
    """Markdown or reStructuredText. Of the `kind` "readme", only the sections for developers count."""
    found: list[Mention] = []
    is_fenced, meant_from = False, 0  # the level of the heading that such a section started with
    for block in re.split(r"(?m)(^ *(?:```|~~~).*)|\n\s*\n|\n(?= *(?:[-*+|]|\d+\.) )", text):
        if not block:
            continue
        if re.match(r" *(?:```|~~~)", block):
            is_fenced = not is_fenced
            continue
        heading = None if is_fenced else re.match(r"\n*(?:(#+) (.*)|(.*)\n[-=~^]{3})", block)
        if heading and ((level := len(heading[1] or "##")) <= meant_from or not meant_from):
            meant_from = level if re.search(_FOR_DEVELOPERS, heading[2] or heading[3] or "") else 0
        if (kind == "readme" and not meant_from) or not re.search(HINT, block := block[:_LONGEST_PARAGRAPH]):
            continue
        if is_fenced or (block.startswith(("  ", "\t", "$ ")) and "`" not in block):
            found += in_script(block)
        elif "`" in block:
            found += (one for sentence in sentences(block) for one in _in_sentence(sentence, is_claim=False))
    return found


def in_claim(text: str) -> list[Mention]:
    parts = sentences(text[:_LONGEST_PARAGRAPH])
    return [one for sentence in parts for one in _in_sentence(_with_code_marked(sentence), is_claim=True)]


def in_script(text: str) -> list[Mention]:
    """Lines of commands. A `cd` on a line of its own holds for those after it."""
    found: list[Mention] = []
    entered, is_bad = "", False
    for line in text.replace("\\\n", " ").splitlines():
        line = re.sub(r"^\s*(?:[$>%] |@)?", "", line)
        if re.fullmatch(r"cd \S+\s*(?:#.*)?", line):
            entered = f"{line.partition('#')[0]} && "
        elif line.startswith("#"):
            is_bad = bool(re.search(_BAD_EXAMPLE, line))
        elif not is_bad and not re.search(_BAD_EXAMPLE, line):
            found += _in_command(line if line.startswith("cd ") else entered + line)
    return found


def _in_command(line: str) -> Iterator[Mention]:
    if not re.search(HINT, line) or re.search(r"\$[({]|`", line):
        return
    command = steps(re.sub(r"[<‹][\w ./|-]+>|(?<!\S)\[[\w ./|-]+\]", "{files}", line), _ROOT)
    for at, step in enumerate(command):
        setup, variables = preparation(command[:at], _ROOT, step.folder)
        call = read_call([*variables, *step.words])
        is_plain = call and setup is not None and call.is_check and "$" not in "".join(call.way)
        if call and is_plain and is_fit_to_tell(line.expandtabs()):
            folder = os.path.relpath(step.folder, _ROOT).replace(os.sep, "/")
            folder = ANY_PACKAGE if re.fullmatch(PLACEHOLDER, folder) else folder
            yield Mention("run", call, None if folder == "." else folder, setup or "")


def _in_sentence(sentence: str, is_claim: bool) -> Iterator[Mention]:
    spans = re.findall(_SPAN, sentence)
    commands = {str(at): own for at, span in enumerate(spans) if (own := [*_in_command(span)])}
    numbers = iter(range(len(spans)))
    # Each span becomes its number between marks, so that its words can't pass for the sentence's.
    masked = re.sub(_SPAN, lambda _: f"\0{next(numbers)}\0", sentence.replace("\0", "")) if commands else ""
    for clause in re.split(_CLAUSE_END, re.sub(r"\*\*|__", "", masked).replace("’", "'"), flags=re.I):
        for span in re.finditer(r"\0(\d+)\0", clause):
            before, after = (
                re.sub("\0", "", part).lower() for part in (clause[: span.start()], clause[span.end() :])
            )
            for mention in commands.get(span[1], ()):
                placed = mention._replace(folder=mention.folder or _folder(clause, spans))
                if sense := _sense(placed, before, after, sentence.lower(), is_claim):
                    yield placed._replace(sense=sense)


def _sense(mention: Mention, before: str, after: str, sentence: str, is_claim: bool) -> Sense | None:
    """None for a command that is only spoken of, or that fails only in some cases."""
    is_told = re.search(r"\b(?:run|use|via)(?: (?:the|all|them|it|tests?|with|just|only))* $", before)
    failure = None if is_told and not re.search(r"\b(?:if|when)\b", before) else re.search(_FAILS, after)
    if re.search(_FORBIDS, before):
        if re.search(_WHOLE, sentence):
            return "not whole"
        return None if re.search(rf"^[^;:,]*(?:{_CONDITION}|\b(?:with|for)\b)", after) else "forbidden"
    if failure:
        has_a_file = any(not re.fullmatch(PLACEHOLDER, word) for word in mention.call.targets)
        is_weak = failure["how"] in ("fail", "fails", "hangs")
        # That some tests fail or hang says nothing against the way to run them, unless a folder is blamed.
        if is_weak and (not is_claim or (has_a_file and not mention.folder)):
            return None
        is_conditional = re.search(_CONDITION, before + after) and (is_weak or not mention.folder)
        return None if is_conditional else "broken"
    if re.search(r"\b(?:never|not|avoid|used to|formerly)\b|n't(?! forget)", before):
        return None
    if len(mention.call.words) == 1 and "/" not in mention.call.words[0]:  # a tool's name
        return "run" if re.search(r"\brun(?: (?:the|all|tests with))* $", before) else None
    is_advice = re.search(r"\b(?:run\w*|use|via|works?|command|test\w* with)\b", sentence)
    return "run" if is_advice or not is_claim else None


def _folder(clause: str, spans: list[str]) -> str | None:
    if not (found := re.search(_PLACE, clause, re.I)):
        return None
    word = re.sub(r"\0(\d+)\0.*", lambda span: spans[int(span[1])], found[1]).strip(",.;:()/")
    if re.fullmatch(r"root|top(?:-level)?", word):
        return ""
    return ANY_PACKAGE if re.fullmatch(r"(?:sub-?)?(?:package|folder|director)\w*(?:'s)?", word) else word


def _with_code_marked(sentence: str) -> str:
    """Agents often write a command without backticks. It ends at the first plain word."""
    if not re.search(HINT, re.sub(_SPAN, "", sentence)):
        return sentence
    words: list[str] = re.findall(r"\S*`[^`]*`\S*|\S+", sentence)
    bare = [word if "`" in word else word.strip("\"'(").rstrip(",.;:)\"'") or word for word in words]
    at = 0
    while at < len(words):
        end = at + 1
        if "`" not in bare[at] and (call := read_call(bare[at : at + 12])):
            end = at + len(call.words) - len(call.arguments)
            for own in grouped(call.arguments):
                if bare[end - 1] != words[end - 1].lstrip("\"'(") or not re.search(r"^-|[/.<=]", own[0]):
                    break
                end += 1 + (len(own) > 1 and bare[end] == words[end] and not own[1].isalpha())
            start = at - 3 if bare[max(0, at - 3) : at : 2] == ["cd", "&&"] else at
            is_placed = any(re.search("[/`]", place) for place in re.findall(_PLACE, sentence, re.I))
            # A runner's name alone is mostly the sentence's subject, and no command.
            if end - start > 1 or is_placed:
                last = words[end - 1]
                tail = last[last.rfind(bare[end - 1]) + len(bare[end - 1]) :].strip("\"'")
                words[start:end] = [f"`{' '.join(bare[start:end])}`{tail}", *[""] * (end - start - 1)]
        at = end
    return " ".join(filter(None, words))
