"""JUnit XML reports, as pytest, Maven, Gradle, vitest, Jest and gotestsum write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_REPORT, size
from memorix.core.redaction import redact
from memorix.core.text import decode, one_line

# Runners copy colour codes from a test's output, which XML forbids, raw or as references.
_FORBIDDEN = re.compile(
    r"(?:\x1b|&#27;|&#x1[bB];|#x1B)\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:x0*(?:1?[0-8bcefBCEF]|1[9adAD])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));"
)


class NotJUnit(MemorixError):
    """It is XML, of another kind."""


@dataclass
class JUnitReport:
    passed: set[str] = field(default_factory=set)
    failed: dict[str, str] = field(default_factory=dict)  # a test -> its message
    skipped: int = 0
    unloaded: set[str] = field(default_factory=set)  # failures of a file, class or package, not of a test

    def add(self, data: bytes, name: str) -> None:
        root = _parsed(data, name)
        for suite in root.iter():
            if _tag(suite) in ("testsuite", "testsuites"):
                self._add_suite(suite)
        self.passed -= self.failed.keys()

    def _add_suite(self, suite: ElementTree.Element) -> None:
        label = suite.get("name") or "the test run"
        for child in suite:
            if _tag(child) != "testcase":
                continue
            owner, own = child.get("classname") or "", child.get("name") or ""
            test = _safe(f"{owner}::{own}" if owner and own not in ("", owner) else own or label, 200)
            # Maven's `flakyFailure` passed on a rerun, and its `rerunFailure` comes with a `failure`.
            fault = next((part for part in child if _tag(part) in ("failure", "error")), None)
            if fault is not None:
                self.failed.setdefault(test, _message(fault))
                if not owner or own in ("", owner, "initializationError", "classMethod"):
                    self.unloaded.add(test)
            elif child.get("status") in ("notrun", "disabled") or "skipped" in map(_tag, child):
                self.skipped += 1
            else:
                self.passed.add(test)
        # A suite that fails to load or to build may only be counted.
        counted = any(suite.get(kind, "0").strip("0 ").isdecimal() for kind in ("failures", "errors"))
        below = {_tag(part) for part in suite.iter()} & {"failure", "error", "flakyFailure", "flakyError"}
        fault = next((part for part in suite if _tag(part) in ("failure", "error")), None)
        if fault is not None or (counted and not below):
            why = "it counts a failure and names no test" if fault is None else _message(fault)
            self.failed.setdefault(_safe(label, 200), why)
            self.unloaded.add(_safe(label, 200))


def report_files(path: Path) -> Iterator[tuple[Path, bytes]]:
    """A report, or those in a folder, such as Maven's `surefire-reports`."""
    try:
        files = sorted(path.glob("*.xml")) if path.is_dir() else [path]
        for file in files:
            if file.stat().st_size > LARGEST_REPORT or not file.is_file():
                raise MemorixError(
                    f"{file} is not a file of at most {size(LARGEST_REPORT)}. Report the gate without it."
                )
            yield file, file.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise MemorixError(f"Cannot read {one_line(str(path))}: {cause}. Name a JUnit XML report.") from error


def _parsed(data: bytes, name: str) -> ElementTree.Element:
    text = _FORBIDDEN.sub("", decode(data)).lstrip()
    if re.match(r"(?s)(?:<\?.*?\?>|<!--.*?-->|\s)*+<!DOCTYPE", text) and "<!ENTITY" in text:
        raise MemorixError(f"{name} declares XML entities, which no test runner does. It was not read.")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise MemorixError(f"{name} is not whole XML ({error}). Run the tests again to their end.") from error
    if _tag(root) not in ("testsuite", "testsuites"):
        raise NotJUnit(f"{name} is not a JUnit report: it has no <testsuite>. Have the runner write one.")
    return root


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _message(fault: ElementTree.Element) -> str:
    message = (fault.get("message") or "").strip()
    if message in ("", "Failed"):  # all that gotestsum ever says
        lines = (line for line in (fault.text or "").split("\n") if line.strip())
        message = next((line for line in lines if not line.lstrip().startswith(("=== ", "--- "))), message)
    return _safe(message, 160)


def _safe(text: str, limit: int) -> str:
    return one_line(redact(text[:5000]), limit)
