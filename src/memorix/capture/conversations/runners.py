"""The test runs in a shell command, and how they went. What can't be told is `unknown`, never a pass."""

import re
from typing import NamedTuple

from memorix.capture.conversations.invocations import Call, read_call
from memorix.capture.conversations.shell import Step, typed

PREPARATIONS = ("cd", "pushd", "export", "source", ".", "set", "unset", "conda", "micromamba", "nvm")
_COUNT = r"\d+ (?:subtests? )?\w+"

# The runners' own summaries, each at the start of a line.
_FAILED = (
    rf"[= ]*(?:{_COUNT}, )*[1-9]\d* (?:subtests? |tests? )?(?:failed|errors?)(?:, {_COUNT})*"
    r"(?: in [\d.]+ ?s.*|[ =]*$)",
    r"FAILED \(|(?:FAILED|ERROR) \S+(?:::|\.py)|(?:--- )?FAIL\b|(?:FAILURES|ERRORS|Failed)!",
    r" *(?:Tests|Test Suites|Test Files):? .*\b[1-9]\d* failed| *[1-9]\d* fail(?:ing)?$|[#ℹ] fail +[1-9]",
    r"test result: FAILED|error: (?:test failed|could not compile)|(?:\[\w+\] )?BUILD FAIL(?:URE|ED)",
    r"\d+ (?:examples?|tests?|runs?), (?:\d+ \w+, )*[1-9]\d* (?:failures?|errors?)",
    r"The following tests FAILED|make(?:\[\d\])?: \*\*\*|ImportError while loading conftest",
    r" *(?:> +)?NX +(?:Ran|Running) targets? .* failed| *Failed: +\S+#test",
)
_PASSED = (
    rf"[= ]*[1-9]\d* (?:tests? )?passed(?:, {_COUNT})*(?: in [\d.]+ ?s.*| \([\d.]+m?s\)|[ =]*$)",
    r"Ran [1-9]\d* tests? in .*(?=\n+OK\b)|OK \([1-9]\d* tests?|Passed!|100% tests passed",
    r" *Tests:? +(?:\d+ \w+, )*[1-9]\d* passed| *[1-9]\d* passing\b| *0 fail$|[#ℹ] fail 0",
    r"(?:\[INFO\] )?BUILD SUCCESS|[1-9]\d* (?:examples?|tests?|runs?), (?:\d+ assertions, )?0 failures",
    r"# pass +[1-9]\d*(?=\n+# ok)",
    r" *Tasks: +(?P<tasks>[1-9]\d*) successful, (?P=tasks) total| *(?:> +)?NX +Successfully ran target",
)
_OF_CHECKS = {
    "failed": r"(?m)^Found [1-9]\d* errors?\b",
    "passed": r"(?m)^(?:All checks passed!|Success: no issues found)",
}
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
# Where nothing was built, the summary is a bare "FAIL", and only the compiler says why.
_BUILD_ERROR = r"(?m)^(?:error\[\w+\]:|[\w./-]++[:(]\d+[:,]\d+\)?: (?!warning|note)).*"
# Node lists these after its summary even if all of them are marked as still to do.
_FAILING_TODOS = r"(?m)(?<=^ℹ fail 0\n)((?:ℹ .*\n)*)\n*[✖⚠] failing tests:\n(?:\n|test at .*\n?|[✖⚠ ].*\n?)*"
_TAIL = 60_000
_MOST_TESTS = 100


class RunResult(NamedTuple):
    command: str  # the step alone, without what it was piped to
    step: Step
    state: str  # passed, failed or unknown
    detail: str
    tests: list[str]  # those that failed, if all of them are known
    call: Call
    output: str  # its end, if it is this run's alone


def runs(command: list[Step], output: str, exit_code: int | None, checks: bool = False) -> list[RunResult]:
    """With `checks`, also those of linters and type checkers."""
    calls = [(at, call) for at, step in enumerate(command) if (call := read_call(step.words))]
    found = [(at, call) for at, call in calls if checks or call.runner.is_test]
    if not found:
        return []
    from memorix.core.redaction import without_private

    output = without_private(output)  # single lines are kept, and their span may have opened far above
    text = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]|\r", "", output[-_TAIL:])
    text = re.sub(_FAILING_TODOS, r"\1", text)
    tested = sum(call.runner.is_test for _, call in calls)
    failures = list(re.finditer(_FAILED_TEST, text))
    tests = list(dict.fromkeys(failure[failure.lastindex or 0] for failure in failures))
    results = []
    for at, call in found:
        step = command[at]
        # The output of several runs can't be told apart.
        own = text if (tested if call.runner.is_test else len(calls)) == 1 else ""
        state, detail = _outcome(command, at, own, exit_code)
        if state == "unknown" and not call.runner.is_test:
            state = next((said for said, sign in _OF_CHECKS.items() if re.search(sign, own)), state)
        if state == "failed" and (first := failures[0] if failures else re.search(_BUILD_ERROR, own)):
            detail = "; ".join(dict.fromkeys((first[0], detail)))
        known = tests if state == "failed" and len(tests) <= _MOST_TESTS and len(output) < _TAIL else []
        results.append(RunResult(" ".join(map(typed, step.words)), step, state, detail, known, call, own))
    return results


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
    is_alone = not later and all(step.words[0] in PREPARATIONS for step in command[:at] if step.words)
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
    lines = [*re.finditer(rf"(?m)^(?:{'|'.join(patterns)}).*", text)]
    return lines[-1][0].strip("= \t") if lines else ""
