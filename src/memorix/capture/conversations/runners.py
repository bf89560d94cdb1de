"""The test runs in a shell command, and how they went. What can't be told is `unknown`, never a pass."""

import re
import shlex
from typing import NamedTuple

from memorix.capture.conversations.shell import LAUNCHERS, Step

# Most commands hold none of these, and then the patterns below are never compiled.
_HINT = r"(?i)test|tox|nox|jest|mocha|spec|unit|pest|bats|check|verify|\bnpm t\b"
_RUNNERS = (
    r"pytest|py\.test|unittest|tox|nox|runtests\.py|(?:manage\.py|django|django-admin) test|bin/test"
    r"|jest|vitest(?: run)?|mocha|playwright test|node --test|npm t"
    r"|(?:npm|pnpm|yarn|bun)(?: (?:--filter|-F|-w|--prefix|-C|workspace) \S+| -\S+)*(?: run)? test(?::\S+)?"
    r"|(?:deno|go|dotnet|swift|mix|dart|flutter|sbt|rails|rake|bazel|artisan) test"
    r"|cargo(?: \+\S+)? (?:test|nextest run)|mvnw?(?: \S+)*? (?:test|verify)"
    r"|gradlew?(?: \S+)*? \S*(?:[tT]ests?|check)|rspec|phpunit|pest|bats|ctest"
    r"|(?:make|just)(?: -C \S+| -\S+)* (?:tests?(?:[-_]\S+)?|check)"
)
_RUNS_NONE = r"-h|--(?:help|version|co|collect-only|no-run|list|listTests|dry-run|fixtures)|-DskipTests.*"
_PREPARATIONS = ("cd", "pushd", "export", "source", ".", "set", "unset")

# The runners' own summaries, each at the start of a line.
_FAILED = (
    r"[= ]*(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)*(?: in [\d.]+ ?s.*|[ =]*$)",
    r"FAILED \(|(?:FAILED|ERROR) \S+(?:::|\.py)|(?:--- )?FAIL\b|(?:FAILURES|ERRORS|Failed)!",
    r" *(?:Tests|Test Suites|Test Files):? .*\b[1-9]\d* failed| *[1-9]\d* fail(?:ing)?$|[#ℹ] fail [1-9]",
    r"test result: FAILED|error: (?:test failed|could not compile)|(?:\[\w+\] )?BUILD FAIL(?:URE|ED)",
    r"\d+ (?:examples?|tests?|runs?), (?:\d+ \w+, )*[1-9]\d* (?:failures?|errors?)",
    r"The following tests FAILED|make(?:\[\d\])?: \*\*\*|ImportError while loading conftest",
)
_PASSED = (
    r"[= ]*[1-9]\d* passed(?:, \d+ \w+)*(?: in [\d.]+ ?s.*| \([\d.]+m?s\)|[ =]*$)",
    r"Ran [1-9]\d* tests? in .*(?=\n+OK\b)|OK \([1-9]\d* tests?|Passed!|100% tests passed",
    r" *Tests:? +(?:\d+ \w+, )*[1-9]\d* passed| *[1-9]\d* passing\b| *0 fail$|[#ℹ] fail 0",
    r"(?:\[INFO\] )?BUILD SUCCESS|[1-9]\d* (?:examples?|tests?|runs?), (?:\d+ assertions, )?0 failures",
)
# These come once for each package, so they prove nothing of output that was cut.
_PART_PASSED = (r"ok +\t\S+\t(?!.*no tests to run)", r"test result: ok\. [1-9]")
_UNFINISHED = r"(?im)^[= ]*no tests (?:ran|found)|^Ran 0 tests|KeyboardInterrupt|^command timed out"
# Not in a file's name, and not "0 failed" or "Errors: 0".
_COMPLAINT = (
    r"(?i)(?<!\b0 )(?<!\bno )(?<![\w./-])(?:errors?|fail(?:ed|ures?)?|not met)(?![\w/-]|\.\w|:? +0\b)"
)
_FAILED_TEST = (
    r"(?m)^(?:(?:FAILED|ERROR) (\S+(?:::|\.py)\S*)|(?:FAIL|ERROR): \w+ \(([\w.]+)\)|--- FAIL: (\S+)"
    r"|test (\S+) \.\.\. FAILED| ?FAIL +(\S+\.\w+)).*"
)
_TAIL = 60_000
_MOST_TESTS = 100


class RunResult(NamedTuple):
    command: str  # the step alone, without what it was piped to
    runner: str
    arguments: list[str]
    step: Step
    state: str  # passed, failed or unknown
    detail: str
    tests: list[str]  # those that failed, if all of them are known


def runs(command: list[Step], output: str, exit_code: int | None) -> list[RunResult]:
    found = [(at, match) for at, step in enumerate(command) if (match := _test_command(step))]
    if not found:
        return []
    from memorix.core.redaction import without_private

    output = without_private(output)  # single lines are kept, and their span may have opened far above
    text = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]|\r", "", output[-_TAIL:])
    failures = list(re.finditer(_FAILED_TEST, text))
    tests = list(dict.fromkeys(failure[failure.lastindex or 0] for failure in failures))
    results = []
    for at, match in found:
        step = command[at]
        # The output of several runs can't be told apart.
        state, detail = _outcome(command, at, text if len(found) == 1 else "", exit_code)
        if state == "failed" and failures:
            detail = "; ".join(dict.fromkeys((failures[0][0], detail)))
        known = tests if state == "failed" and len(tests) <= _MOST_TESTS and len(output) < _TAIL else []
        arguments = match.string[match.end("runner") :].split()
        results.append(
            RunResult(shlex.join(step.words), match["runner"], arguments, step, state, detail, known)
        )
    return results


def _test_command(step: Step) -> re.Match[str] | None:
    line = " ".join(step.words).replace("\\", "/")[:2000]
    if not re.search(_HINT, line) or any(re.fullmatch(_RUNS_NONE, word) for word in step.words):
        return None
    return re.match(rf"(?:(?:{LAUNCHERS}) ){{0,8}}?(?:\S*/)?(?P<runner>{_RUNNERS})(?:\.exe)?(?!\S)", line)


def _outcome(command: list[Step], at: int, text: str, exit_code: int | None) -> tuple[str, str]:
    later = {step.before for step in command[at + 1 :]}
    if failure := _summary(_FAILED, text):
        return "failed", failure
    if re.search(_UNFINISHED, text) or "&" in later:
        return "unknown", ""
    summary = _summary(_PASSED if "|" in later else _PASSED + _PART_PASSED, text)
    # A pipe, `;` or `||` after the run hides its exit code, and a step before it may be what failed.
    ran_none = not summary and re.search(r"no tests to run|no test files|ok\. 0 passed", text)
    if exit_code == 0 and not ran_none and later <= {"&&"} and command[at].before != "||":
        return "passed", summary
    is_alone = not later and all(step.words[0] in _PREPARATIONS for step in command[:at] if step.words)
    if exit_code and is_alone:
        last = text.strip().rpartition("\n")[2]
        never_ran = exit_code >= 124 or re.search(r"No module named \w+$|\bcd: ", last)
        return ("unknown" if never_ran else "failed"), last or f"exit code {exit_code}"
    # The command may do more after its tests, such as lint or check their coverage, and fail there.
    failed_last = exit_code and not later
    if not summary or failed_last or re.search(_COMPLAINT, text.rpartition(summary)[2]):
        return "unknown", ""
    return "passed", summary


def _summary(patterns: tuple[str, ...], text: str) -> str:
    lines = re.findall(rf"(?m)^(?:{'|'.join(patterns)}).*", text)
    return str(lines[-1]).strip("= \t") if lines else ""
