"""An evaluation's report as text and as JUnit XML."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from xml.etree import ElementTree

from memorix.core.text import one_line
from memorix.evaluation.runner import Report, Result, total
from memorix.evaluation.ways import WAYS

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_text(report: Report) -> str:
    lines = []
    width = max(len(result.fixture) for result in report.results)
    for result in report.results:
        mark, tokens = "FAIL" if result.failures else "ok", f"{result.tokens}/{result.budget}"
        task = one_line(result.task, 60)
        lines.append(f"{mark:4} {result.fixture:{width}} {result.kind:11} {tokens:>7}  {task}")
        lines += [f"       The Workset {one_line(failure)}" for failure in result.failures]
        if result.failures:
            lines.append(textwrap.indent(result.prompt, "       | "))
    return "\n".join(
        [*lines, "", *_table(report), "", f"{report.passed} of {len(report.results)} tasks passed."]
    )


def as_junit(report: Report) -> bytes:
    """A suite for each fixture and a case for each task, with the three ways' scores as properties."""
    root = ElementTree.Element("testsuites", _counted("memorix eval", report.results))
    for fixture in dict.fromkeys(result.fixture for result in report.results):
        results = [result for result in report.results if result.fixture == fixture]
        suite = ElementTree.SubElement(root, "testsuite", _counted(fixture, results))
        suite.extend([_case(result) for result in results])
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _table(report: Report) -> list[str]:
    rows = [["", "", *WAYS.values()], ["kind", "tasks", *["found  untrue  tokens"] * len(WAYS)]]
    for kind, results in {**report.by_kind(), "all": report.results}.items():
        scores = (total(results, way) for way in WAYS)
        cells = (
            f"{f'{one.found}/{one.expected}':>5}  {one.untrue:6}  {one.tokens / len(results):6.0f}"
            for one in scores
        )
        rows.append([kind, str(len(results)), *cells])
    return [
        *(f"{kind:11} {tasks:>5}" + "".join(f"   {c:>21}" for c in cells) for kind, tasks, *cells in rows),
        "found: expected files, symbols and notes. untrue: stale or conflicting notes served as true.",
        "tokens: the mean for a task. Only the full Workset passes or fails.",
    ]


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
