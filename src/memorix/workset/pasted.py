"""A run's output in a task: what the person asked beside it, what failed, and the runner's own frame."""

import re
from typing import NamedTuple

# What a runner prints on any run. Each matches a whole line, without its indentation.
_FRAME = (
    # pytest and unittest
    r"=+ (?:test session starts|FAILURES|ERRORS|(?:short test|warnings) summary.*|.* in [\d.]+ ?s.*) =+",
    r"platform \w+ -- Python .*|(?:rootdir|cachedir|configfile|inifile|testpaths|plugins|asyncio): \S.*",
    r"collect(?:ing \.\.\. collect)?ed \d+ items?.*|-+ Captured \w+ \w+ -+|-- Docs: http\S+|!+ .* !+",
    r"(?:\S+ )?[.FEsx]+ +\[ *\d+%\]|.* PASSED +\[ *\d+%\]|Ran \d+ tests? in .*|FAILED \(\w+=\d+.*",
    r"\d+ (?:failed|passed)(?:, \d+ \w+)* in [\d.]+ ?s.*",
    # Jest, Vitest, Mocha, Node, and the package manager around them
    r"(?:Test Suites|Tests|Snapshots|Test Files|Type Errors):? +(?:\d+ \w+|no errors).*",
    r"Ran all test suites.*",
    r"(?:Time:|Start at|Duration) +\d[\d:.]* ?m?s?(?:[, ]*(?:\(|estimated).*)?|(?:RUN|DEV) +v\d.*|⎯{3,}.*",
    r"\d+ (?:passing|failing|pending)(?: \(\d+m?s\))?|(?:PASS|✓|✔) .*|ℹ \w+ [\d.]+",
    r"> \S+@\S* \S+(?: /.*)?|> (?:jest|vitest|mocha)\b.*|.?ELIFECYCLE.*",
    r"npm (?:ERR!|error) (?:Lifecycle|A complete).*",
    # Go and Cargo
    r"(?:ok|FAIL|\?) *\t\S+\t.*|FAIL|PASS|exit status \d+|=== (?:RUN|PAUSE|CONT) .*|--- (?:PASS|SKIP): .*",
    r"(?:Compiling|Checking) \S+ v\d.*|Finished .* target\(s\) in .*|Running .*\(target/.*",
    r"running \d+ tests?",
    r"test \S+ \.\.\. (?:ok|ignored)|test result: .*|note: run with `RUST_BACKTRACE.*",
    r"error: test failed, to rerun.*",
    # Maven, Gradle, RSpec, PHPUnit and make
    r"\[INFO\](?: +(?:-.*|T E S T S|BUILD \w+|(?:Building|Scanning|Total time|Finished at|Results).*))?",
    r"(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+",
    r"BUILD FAILED in .*|\d+ actionable tasks?:.*",
    r"Finished in [\d.]+ seconds.*|\d+ examples?, \d+ failures?.*|Randomized with seed \d+",
    r"PHPUnit \d\S* by .*|Tests: \d+, Assertions: .*|FAILURES!",
    r"make(?:\[\d+\])?: (?:\*\*\* |\w+ing directory).*",
)
_FAILED_TEST = (
    r"(?:FAILED|ERROR) (\S+::\S+)|(?:FAIL|ERROR): \w+ \(([\w.]+)\)|--- FAIL: (\S+)|test (\S+) \.\.\. FAILED"
    r"|FAIL +(?:\|?[\w-]+\|? +)?(\S+\.\w+)|rspec (\S+:\d+)|_{3,} ([\w.]*test\S*) _{3,}"
)
_ERROR = r"E {2,}\S|(?:[\w.]*(?:Error|Exception)|error\S*|panic): |\S+_test\.go:\d+: |assertion .*failed"
_OPENS = r"```|[$❯] \S|Traceback \(most|thread '.*panicked"
_LONGEST_LINE = 300


class Paste(NamedTuple):
    request: str  # the person's own words, on one line; there may be none
    tests: tuple[str, ...]  # that failed
    error: str

    @property
    def gist(self) -> str:
        failure = " ".join(filter(None, (*self.tests[:1], self.error)))
        return f"{self.request} ({failure})" if self.request and failure else self.request or failure


def read_paste(text: str) -> tuple[str, Paste | None]:
    """The text without any runner's frame and with the request first, since a first line counts most."""
    rows = text.split("\n")
    if len(rows) < 3:
        return text, None
    lines = [row.strip()[:_LONGEST_LINE] for row in rows]
    is_frame, failed = re.compile("|".join(_FRAME)).fullmatch, re.compile(_FAILED_TEST).match
    frame = {at for at, line in enumerate(lines) if is_frame(line)}
    tests = {at: found for at, line in enumerate(lines) if (found := failed(line))}
    errors = [at for at, line in enumerate(lines) if re.match(_ERROR, line)]
    if not (frame or tests or errors):
        return text, None
    printed = {*frame, *tests, *errors, *(at for at, line in enumerate(lines) if re.match(_OPENS, line))}
    first, last = min(printed), max(printed)
    # After the output, a person's words are set off by an empty line, or follow the runner's last one.
    after = [at for at in range(last + 1, len(rows)) if rows[at][:1].strip()]
    after = after if after and (last in frame or lines[last] == "```" or not lines[after[0] - 1]) else []
    request = " ".join(" ".join(rows[at] for at in (*range(first), *after)).split())
    # pytest heads each failure with a short name, and gives the whole one at the end.
    named = [one for one in tests.values() if not one[0].startswith("_")] or tests.values()
    names = tuple(dict.fromkeys(one[one.lastindex or 0] for one in named))
    paste = Paste(request, names, re.sub(r"^E +", "", lines[errors[0]]) if errors else "")
    kept = [row for at, row in enumerate(rows) if at not in frame]
    return "\n".join(kept if first else [paste.gist, *kept]).strip() or text, paste
