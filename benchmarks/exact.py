"""Are quoted messages, named symbols and their uses found? `git grep` says what is right.

    python -m benchmarks.exact CHECKOUT... [--cases 20] [--misses]

The cases are sampled from each checkout by the patterns here, which share nothing with the product's parsers.
"""

import argparse
import random
import re
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memorix import api
from memorix.project import Project

SOURCE = re.compile(
    r"(?!.*(?:test|spec\b|example|bench|docs?/|vendor|\.d\.ts)).*\.(?:py|[jt]s|go|rb|rs|java|c)$", re.I
)
FAILS = re.compile(
    r"raise|throw|panic|Error|Exception|bail!|anyhow!|warn|abort|fatal|stderr|errors\.New|expect\("
)
LITERAL = re.compile(r"""(["'`])((?:(?!\1)[^\\\n]|\\.)*)\1""")
GOES_ON = re.compile(
    r"""\s*\+?\s*\\?\n\s*\+?\s*[fr]?(?=["'`])|\s*\+\s*(?P<value>[\w.]+(?:\(\))?)\s*\+\s*(?=["'])"""
)
PLACEHOLDER = re.compile(r"[$#]?\{[^{}]*\}|%(?:\(\w+\))?[-+#\d.]*l*[a-zA-Z]")
VALUES = ("7", "alpha", "src/a.txt", "Widget", "user_id", "2.5")
DEFINITION = re.compile(
    r"^\s*(?:(?:export|pub|public|private|static|final|async|abstract)(?:\(crate\))? )*"
    r"(?:def (?:self\.)?|class |func (?:\(.*?\) )?|fn |function |struct |interface )(?P<a>[\w$]{4,}[?!]?)"
    r"|^ *(?:public|private|static) [\w<>\[\], *]+[ *](?P<b>[\w$]{4,})\(.*\{$|^\w[\w *]+[ *]"
    r"(?P<c>\w{4,})\(.*\{$",
    re.M,
)
WORDINGS = {
    "message": (
        '"{}"',
        'where does "{}" come from?',
        "Error: {}",
        "I'm getting `{}`, why",
        'reword the "{}" message',
        "{}",
    ),
    "uses": (
        *(
            "who calls {}",
            "rename {} to new_name",
            "where is `{}` used?",
            "remove {}",
            "find all usages of {}",
        ),
        *("is {} still used", "pls rename the {} function everywhere", "what references {}?"),
    ),
    "symbol": (
        "change {} to be lazier",
        "what does {} do?",
        "add logging to `{}`",
        "{} is too slow",
        "write docs for {}()",
    ),
}


class Case(NamedTuple):
    kind: str
    task: str
    lines: set[tuple[str, int]]  # that `git grep` finds
    definition: tuple[str, int, str] | None = None


def grep(root: Path, *args: str) -> set[tuple[str, int]]:
    found = subprocess.run(["git", "grep", "-nzIF", *args], cwd=root, capture_output=True, check=False).stdout
    rows = (row.split(b"\0") for row in found.split(b"\n") if row.count(b"\0") > 1)
    return {(row[0].decode(), int(row[1])) for row in rows}


def messages(text: str, chance: random.Random) -> Iterator[tuple[str, str]]:
    """Each as a user would see it, and the first stretch that its source spells out."""
    for fails in FAILS.finditer(text):
        start = re.compile(r"""[\w.!]*[( ]\s*(?:stderr,\s*)?[fr]?(?=["'`])""").match(text, fails.end())
        literal, template = start and LITERAL.match(text, start.end()), ""
        if not literal or re.match(r"\s*(?:#|//|\*)", text[text.rfind("\n", 0, fails.start()) + 1 :][:40]):
            continue
        fixed = max(re.split(rf"{PLACEHOLDER.pattern}|\\.", literal[2]), key=len)
        while literal:
            more = GOES_ON.match(text, literal.end())
            template += literal[2] + "{}" * bool(more and more["value"])
            literal = more and LITERAL.match(text, more.end())
        said = PLACEHOLDER.sub(lambda _: chance.choice(VALUES), template)
        said = " ".join(re.sub(r"\\(.)", r"\1", re.sub(r"\\[nt]", " ", said)).split())
        if len(PLACEHOLDER.sub(" ", template).split()) > 2 and len(fixed) > 8 and len(said) < 200:
            yield said, fixed


def cases(root: Path, count: int) -> Iterator[Case]:
    chance = random.Random(root.name)
    listed = subprocess.run(["git", "ls-files"], cwd=root, capture_output=True, text=True, check=True).stdout
    said, defined = set(), defaultdict(list)
    for path in filter(SOURCE.match, listed.splitlines()):
        text = (root / path).read_text(errors="replace")
        said |= set(messages(text, chance))
        for match in DEFINITION.finditer(text):
            name = match[match.lastgroup or 0]
            defined[name].append((path, text.count("\n", 0, match.start(match.lastgroup or 0)) + 1, name))
    for at, (message, fixed) in enumerate(chance.sample(sorted(said), min(count, len(said)))):
        yield Case("message", _worded("message", at, message), grep(root, "-e", fixed))
    names = sorted(name for name, places in defined.items() if len(places) == 1)
    for kind in ("uses", "symbol"):
        for at, name in enumerate(chance.sample(names, min(count, len(names)))):
            yield Case(kind, _worded(kind, at, name), grep(root, "-w", "-e", name), defined[name][0])


def _worded(kind: str, at: int, subject: str) -> str:
    return WORDINGS[kind][at % len(WORDINGS[kind])].format(subject)


def judge(case: Case, workset: Any) -> dict[str, bool]:
    starts, files = workset["start"], {path for path, _ in case.lines}
    if case.kind == "message":
        told = {(one["path"], int(n)) for one in starts for n in re.findall(r"\b\d+\b", one["reason"])}
        return {
            "its file is first": bool(starts) and starts[0]["path"] in files,
            "its line is given": bool(told & case.lines),
        }
    assert case.definition
    path, _, name = case.definition
    has = [
        one["path"] == path and any(f".{s['name']}".endswith(f".{name}") for s in one["symbols"])
        for one in starts
    ]
    if case.kind == "symbol":
        return {"it is given": any(has), "it is first": any(has[:1])}
    marks = {
        "the definition is given": any(has),
        "no start lacks the name": bool(starts) and all(one["path"] in files for one in starts),
        "every file is named": all(path in workset["prompt"] for path in files),
        "there is a count": bool(workset.get("uses")),
    }
    for tally in workset.get("uses", ())[:1]:
        listed = {(place["path"], line) for place in tally["places"] for line in place["lines"]}
        marks["every line that it lists has the name"] = listed <= case.lines
        if tally["complete"]:
            marks["a list that is called whole is"] = listed >= case.lines
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--cases", type=int, default=20, help="of each kind, for each checkout")
    parser.add_argument("--misses", action="store_true", help="print each Workset that falls short")
    options = parser.parse_args()
    right, asked, seconds = Counter[tuple[str, str]](), Counter[tuple[str, str]](), defaultdict(list)
    for root in options.checkouts:
        project = Project(root.resolve())
        api.index(project)
        for case in cases(root.resolve(), options.cases):
            began = time.process_time()
            workset = api.context(project, case.task)
            seconds[case.kind].append(time.process_time() - began)
            marks = judge(case, workset)
            asked.update((case.kind, mark) for mark in marks)
            right.update((case.kind, mark) for mark, is_right in marks.items() if is_right)
            if options.misses and (missed := [mark for mark, is_right in marks.items() if not is_right]):
                print(
                    f"## {root.name}: {case.task}\n{missed} {sorted(case.lines)[:8]}\n{workset['prompt']}\n"
                )
        project.close()
    for (kind, mark), count in asked.items():
        print(f"{kind}: {mark}: {right[kind, mark]} of {count} ({right[kind, mark] / count:.0%})")
    for kind, times in seconds.items():
        print(f"{kind}: median CPU time {1000 * sorted(times)[len(times) // 2]:.0f} ms")


if __name__ == "__main__":
    main()
