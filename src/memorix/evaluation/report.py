"""The outcome of an evaluation, as text, JSON and JUnit XML."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, get_args
from xml.etree import ElementTree

from memorix.core.text import one_line
from memorix.evaluation.spec import Kind
from memorix.evaluation.ways import WAYS

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Score:
    """How one way of giving context did."""

    found: int  # of the files, symbols and notes that were expected
    expected: int
    untrue: int  # stale or conflicting notes that it stated without a warning
    tokens: int


@dataclass(frozen=True)
class Result:
    fixture: str
    step: int
    task: str
    kind: str
    tokens: int
    budget: int
    failures: list[str]
    prompt: str
    ways: dict[str, Score]


@dataclass(frozen=True)
class Report:
    results: list[Result]

    @property
    def passed(self) -> int:
        return sum(not result.failures for result in self.results)

    @property
    def ok(self) -> bool:
        return self.passed == len(self.results)

    def to_json(self) -> dict[str, Any]:
        def totals(results: Sequence[Result]) -> dict[str, Any]:
            return {way: asdict(_total(results, way)) for way in WAYS}

        return {
            "ok": self.ok,
            "passed": self.passed,
            "failed": len(self.results) - self.passed,
            "ways": totals(self.results),
            "kinds": {kind: totals(results) for kind, results in self._by_kind().items()},
            "tasks": [{**asdict(result), "ok": not result.failures} for result in self.results],
        }

    def to_text(self) -> str:
        lines = []
        width = max(len(result.fixture) for result in self.results)
        for result in self.results:
            mark, tokens = "FAIL" if result.failures else "ok", f"{result.tokens}/{result.budget}"
            task = one_line(result.task, 60)
            lines.append(f"{mark:4} {result.fixture:{width}} {result.kind:11} {tokens:>7}  {task}")
            lines += [f"       The Workset {one_line(failure)}" for failure in result.failures]
            if result.failures:
                lines.append(textwrap.indent(result.prompt, "       | "))
        return "\n".join(
            [*lines, "", *self._table(), "", f"{self.passed} of {len(self.results)} tasks passed."]
        )

    def to_junit(self) -> bytes:
        """A suite for each fixture and a case for each task, with the three ways' scores as properties."""
        root = ElementTree.Element("testsuites", _counted("memorix eval", self.results))
        for fixture in dict.fromkeys(result.fixture for result in self.results):
            results = [result for result in self.results if result.fixture == fixture]
            suite = ElementTree.SubElement(root, "testsuite", _counted(fixture, results))
            suite.extend([_case(result) for result in results])
        ElementTree.indent(root)
        text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
        return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()

    def _by_kind(self) -> dict[str, list[Result]]:
        groups = {kind: [one for one in self.results if one.kind == kind] for kind in get_args(Kind)}
        return {kind: results for kind, results in groups.items() if results}

    def _table(self) -> list[str]:
        rows = [["", "", *WAYS.values()], ["kind", "tasks", *["found  untrue  tokens"] * len(WAYS)]]
        for kind, results in {**self._by_kind(), "all": self.results}.items():
            scores = (_total(results, way) for way in WAYS)
            cells = (
                f"{f'{one.found}/{one.expected}':>5}  {one.untrue:6}  {one.tokens / len(results):6.0f}"
                for one in scores
            )
            rows.append([kind, str(len(results)), *cells])
        return [
            *(
                f"{kind:11} {tasks:>5}" + "".join(f"   {c:>21}" for c in cells)
                for kind, tasks, *cells in rows
            ),
            "found: expected files, symbols and notes. untrue: stale or conflicting notes served as true.",
            "tokens: the mean for a task. Only the full Workset passes or fails.",
        ]


def _total(results: Sequence[Result], way: str) -> Score:
    scores = [asdict(result.ways[way]) for result in results]
    return Score(**{name: sum(score[name] for score in scores) for name in scores[0]})


def _counted(name: str, results: Sequence[Result]) -> dict[str, str]:
    failed = sum(bool(result.failures) for result in results)
    return {"name": name, "tests": str(len(results)), "failures": str(failed), "errors": "0"}


def _case(result: Result) -> ElementTree.Element:
    # A story may ask one task twice, and CI servers merge cases that have one name.
    name = f"step {result.step}: {one_line(result.task, 100)}"
    case = ElementTree.Element("testcase", classname=f"{result.fixture}.{result.kind}", name=name)
    properties = ElementTree.SubElement(case, "properties")
    for way, score in result.ways.items():
        for measure, value in asdict(score).items():
            ElementTree.SubElement(properties, "property", name=f"{way}.{measure}", value=str(value))
    if result.failures:
        said = [f"The Workset {one_line(failure)}" for failure in result.failures]
        ElementTree.SubElement(case, "failure", message=said[0]).text = "\n".join(said)
    ElementTree.SubElement(case, "system-out").text = result.prompt
    return case
