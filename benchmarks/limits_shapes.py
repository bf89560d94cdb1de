"""Each reader of text on long runs of one thing, which is where a pattern backtracks."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memorix.capture.conversations.runners import runs
from memorix.capture.conversations.shell import steps
from memorix.capture.ingest import genres
from memorix.capture.ingest.commit_messages import lesson_of
from memorix.capture.passages.speech import spoken
from memorix.codegraph.providers import headings, keys, lite
from memorix.codegraph.search.query import Query
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.core.tokens import estimate_tokens
from memorix.knowledge.claims.compare import Statement, compare
from memorix.knowledge.documents.references import references
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages.links import links
from memorix.knowledge.workspace.workflows.reading import read_workflow
from memorix.workset.task import Task

UNITS = (
    *"aA1 \t\n-=_./\\#*`\"'([{<:$@池",
    *("a ", "a\n", "a.", "a/", "a-", "a=", "a:", "aB", "1.", "1,", "`a", "a` b. ", "- ", "> ", "[a](", "[["),
    *("<a>", "<!--", "## a\n", "not ", "key=", "at a.", "http://a", "1 passed, "),
)


def _task(text: str) -> object:
    task = Task(text)
    return task.lenses, task.resumption, task.corrects(after_an_answer=True), task.stands_alone()


def _query(text: str) -> object:
    query = Query(f"Fix this\n{text}")
    return [getattr(query, name) for name, value in vars(Query).items() if hasattr(value, "attrname")]


READERS: dict[str, Callable[[str], object]] = {
    "redaction": lambda text: redact(f"password token://{text}"),
    "terms": terms,
    "token estimate": estimate_tokens,
    "task": lambda text: (_task(text), _query(text)),
    "sentences": sentences,
    "conflicts": lambda text: compare(Statement(f"It is 3 s {text}."), Statement(f"It is 4 s {text}.")),
    "page": lambda text: (markdown_files.zones(text), list(links(markdown_files.parse(f"x{text}x")))),
    "workflow": lambda text: read_workflow("a.md", f"---\nid: a\ntitle: A\n---\n## {text}x"),
    "document": lambda text: genres.read("a.md", f"Use {text}x", "named"),
    "references": lambda text: list(references(f"{text}x")),
    "commit message": lambda text: lesson_of(f"Fix the pool\n\n{text}x"),
    "transcript": lambda text: spoken("agent", f"{text}x"),
    "shell command": lambda text: runs(steps(f"pytest {text}", Path()), "", 0),
    "test output": lambda text: runs(steps("pytest", Path()), f"{text}x", 1),
    "Lite": lambda text: lite.outline("python", f"{text}x".encode()),
    "keys": lambda text: [keys.outline(name, f"{text}x".encode()) for name in ("yaml", "toml", "json")],
    "headings": lambda text: [headings.outline(name, f"{text}x".encode()) for name in ("markdown", "rst")],
}


class Cost(NamedTuple):
    unit: str
    small: float  # seconds of CPU
    large: float  # at ten times the length


def costs(reader: Callable[[str], object], length: int) -> Iterator[Cost]:
    _seconds(reader, "Warm up `the` patterns: a.b = 1.")
    for unit in UNITS:
        yield Cost(
            unit, *map(partial(_seconds, reader), (unit * (n // len(unit)) for n in (length, 10 * length)))
        )


def _seconds(reader: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    with suppress(MemorixError):
        reader(text)
    return time.process_time() - start
