"""The errors in a command's output, as words that are the same when the error comes again."""

import re
from collections.abc import Iterable
from zlib import crc32

COMPLAINT = (
    r"(?i)(?<!\b0 )(?:error|exception|warning|\berr\b|\bfail|\bfatal|\bpanic|\babort|\bcan(?:not|['’]t)\b"
    r"|\b(?:could|did|does|is|was) ?n(?:ot|['’]t)\b|\bnot (?:\w+ed|found|available|a|in)\b"
    r"|\bno (?:such|\w+ \w+ed)\b"
    r"|\b(?:unable|denied|refus\w+|rejected|invalid|illegal|unknown|missing|unexpected|unsupported|undefined"
    r"|unauthori[sz]ed|forbidden|too (?:many|long|large|low)|timed? ?out|killed|expired|already|exceeded"
    r"|mismatch|out of memory|deadlock|segmentation)\b|错误|失败|エラー|失敗)"
)
# Any error may have these.
_COMMON = """
    a an the of to in on at by for from with is are was be been has have it this that or and not no can cannot
    could t while when as error errors err fail failed failure failing fatal warning exception traceback most
    recent call last line file directory such found find command permission denied exit exited status code
    module named attribute object type test tests passed expected got want received assert undefined defined
    name value connection refused make npm go py run build unknown invalid
    assertionerror attributeerror importerror keyerror modulenotfounderror nameerror oserror referenceerror
    runtimeerror syntaxerror typeerror valueerror indexerror filenotfounderror deprecationwarning enoent
"""
_COMMON_WORDS = frozenset(_COMMON.split())
_PATH = r"(?<![\w/])(?:[\w.@~-]*/){2,}[\w.@-]*|[\w./-]+\.\w{1,4}:\d+|<[^<>\s]+>"
_VARYING = r"\b(?=[a-f]*\d)[\da-f]{6,}\b|(?<![\w-])v?\d[\w.]*"
_UNSPACED = r"\u3040-\u30ff\u4e00-\u9fff"  # each of these characters counts as a word
_HEAD, _TAIL = 10_000, 30_000  # characters of the output that are read
_LONGEST_LINE = 400
_MOST_KEPT = 2
_LEAST_TELLING = 2


def printed_lines(output: str) -> list[str]:
    """Each once, up to any patch, whose errors are only its text."""
    text = output if len(output) <= _HEAD + _TAIL else f"{output[:_HEAD]}\n{output[-_TAIL:]}"
    lines = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]", "", text.partition("diff --git ")[0]).splitlines()
    return list(dict.fromkeys(line.strip()[:_LONGEST_LINE] for line in lines if line.strip()))


def error_words(line: str, without_paths: bool = False) -> list[str]:
    """In lower case, and without numbers or hashes."""
    plain = re.sub(_PATH, " ", line) if without_paths else line
    return re.findall(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+", re.sub(_VARYING, " ", plain.lower()))


def is_telling(word: str) -> bool:
    return (len(word) > 1 or not word.isascii()) and word not in _COMMON_WORDS


def telling_lines(output: str) -> list[str]:
    """The lines by which this error will be known again, without their paths. There may be none."""
    from memorix.core.redaction import redact, without_private

    lines = [re.sub(_PATH, "…", line) for line in printed_lines(redact(without_private(output)[-_TAIL:]))]
    lines = [line for line in lines if sum(map(is_telling, set(error_words(line)))) >= _LEAST_TELLING]
    # A runner's own line only names the test, and a frame only says where.
    lines = [line for line in lines if not re.match(r"(?:--- )?FAIL\b|at |File \"|raise |[=_-]{3}", line)]
    complaints = [line for line in lines if re.search(COMPLAINT, line)]
    return list(dict.fromkeys(complaints[:1] + complaints[-1:] or lines[-1:]))[:_MOST_KEPT]


def error_marks(lines: Iterable[str]) -> list[int]:
    """Knows these lines again, and keeps none of their words."""
    said = (error_words(line, without_paths=True) for line in lines)
    telling = (words for words in said if sum(map(is_telling, set(words))) >= _LEAST_TELLING)
    return [crc32(" ".join(words).encode("utf-8", "replace")) for words in telling]
