"""Checks documents that Memorix did not write, such as AGENTS.md, against the worktree."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_CHECKED, size
from memorix.core.operations import operation
from memorix.core.text import decode, is_binary, one_line

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.knowledge.documents.checking import Finding
    from memorix.project import Project


class Checked(TypedDict):
    findings: list[Finding]


@operation
def check_documents(project: Project, paths: Iterable[str | os.PathLike[str]], *, stdin: str = "") -> Checked:
    """The paths, symbols and commands in these files that no longer exist.

    A folder stands for the Markdown in it, and `-` for the text in `stdin`.
    """
    from memorix.knowledge.documents.checking import Checker

    checkout = project.checkout(finish_scan=True)
    documents: dict[str, str] = {}
    for path in paths:
        documents.update([("-", stdin)] if path == "-" else _read(project, checkout, Path(path)))
    checker = Checker(checkout)
    return {"findings": [found for path, text in documents.items() for found in checker.check(path, text)]}


def _read(project: Project, checkout: Checkout, given: Path) -> Iterator[tuple[str, str]]:
    root = checkout.root
    try:
        file = project.path_of(given).resolve()
        name = file.relative_to(root).as_posix() if file.is_relative_to(root) else file.as_posix()
        if file.is_dir():
            inside = [path for path in sorted(checkout.files) if name == "." or path.startswith(name + "/")]
            for path in inside:
                if path.endswith((".md", ".mdc")) and path not in checkout.skipped:
                    yield path, (checkout.source(path) or b"").decode()
            return
        with file.open("rb") as stream:
            content = stream.read(LARGEST_CHECKED + 1)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise MemorixError(f"Cannot read {one_line(str(given), 200)}: {cause}. Check the path.") from error
    if len(content) > LARGEST_CHECKED or is_binary(content):
        raise MemorixError(f"{name} is binary or over {size(LARGEST_CHECKED)}. Give a Markdown or text file.")
    yield name, decode(content)
