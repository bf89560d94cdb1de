"""The sentences for the workspace and its wiki."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from memorix.core.config import CONFIG_NAME
from memorix.core.text import counted, one_line

if TYPE_CHECKING:
    from memorix.knowledge.workspace.pages.compiling import Compiled
    from memorix.knowledge.workspace.pages.operations import (
        Initialised,
        Linted,
        OpenedPage,
        WikiMatches,
        WorkspaceStatus,
    )

_NO_WORKSPACE = "This project has no workspace. `memorix knowledge init` makes one."


def initialised_text(made: Initialised) -> str:
    verb = "Made a" if made["written"] else "There is already a"
    sentences = [f"{verb} {made['mode']} workspace in {made['path']}."]
    if made["written"] and made["mode"] == "versioned":
        sentences.append(f"Commit it together with {CONFIG_NAME}, by which clones find it.")
    if made["replaces"]:
        sentences.append(f"The private one is no longer used; its files stay in {made['replaces']}.")
    return " ".join(sentences)


def workspace_text(status: WorkspaceStatus) -> str:
    lines = [
        f"Workspace: {status['mode']}, in {status['path']}" if status["mode"] else _NO_WORKSPACE,
        f"Claims: {status['claims']} ({status['shared']} shared, {status['disputed']} disputed)",
    ]
    if status["mode"]:
        lines.append(f"Pages: {status['pages']}. Workflows: {status['workflows']}.")
    if status["outdated"]:
        lines.append(f"Files behind the claims: {len(status['outdated'])}. Run `memorix knowledge compile`.")
    if status["review"]:
        lines.append(f"Awaiting review: {status['review']}. See `memorix knowledge review`.")
    return "\n".join(lines)


def compiled_text(done: Compiled) -> str:
    def name(path: str) -> str:
        return one_line(path.removeprefix(f"{done['workspace']}/"))

    lines = [f"Wrote {name(path)}" for path in done["written"]]
    lines += [f"Proposed [{id_[:8]}] {name(path)}" for path, id_ in done["proposed"].items()]
    lines += [f"Skipped {name(path)}: {why}" for path, why in done["skipped"].items()]
    lines += [
        f"`memorix knowledge review reopen {id_[:8]}` proposes {name(path)} again."
        for path, id_ in done["rejected"].items()
    ]
    lines.append(f"Compiled {counted(done['claims'], 'claim')} for {done['workspace']}.")
    if done["proposed"]:
        lines[-1] += " `memorix knowledge review` shows the changes."
    elif not done["written"]:
        lines[-1] += " Nothing changed."
    if private := done["private"]:
        lines.append(f"Left out {counted(private, 'private claim')}. `memorix knowledge share ID` adds one.")
    if done["has_unshared_changes"]:
        lines.append("The team lacks some of your changes: `memorix knowledge share --pending` adds them.")
    return "\n".join(lines)


def lint_text(linted: Linted, paint: Callable[[str], str] = str) -> str:
    """`paint` may colour each severity."""
    if not linted["workspace"]:
        return _NO_WORKSPACE
    lines = [
        f"{one['path']}:{one['line']}: {paint(one['severity'])}: {one['message']} [{one['rule']}]"
        f"\n    {one['fix']}"
        for one in linted["findings"]
    ]
    warnings = len(lines) - linted["errors"]
    return "\n".join([*lines, f"{counted(linted['errors'], 'error')}, {counted(warnings, 'warning')}."])


def matches_text(found: WikiMatches) -> str:
    from memorix.knowledge.claims.report import doubts

    lines = ["Pages"] if found["pages"] else []
    for page in found["pages"]:
        id_ = f"[{page['id']}] " if page["id"] else ""
        source = " (from the repository)" if page["from_repository"] else ""
        lines.append(f"- {id_}{page['title']} ({page['path']}:{page['line']}){source}")
        lines += [f"    {text}" for text in (page["excerpt"], page["caution"]) if text]
    if found["claims"]:
        lines.append("Claims")
    for claim in found["claims"]:
        warning = "".join(f"({doubt}) " for doubt in doubts(claim))
        lines.append(f"- [{claim['id'][:8]}] {warning}{one_line(claim['text'], 240)}")
    return "\n".join(lines) or "No page or claim matches."


def page_text(page: OpenedPage) -> str:
    head = [f"From the repository: {page['origin']}"] if page["origin"] else []
    head += [f"Careful: {caution}" for caution in page["cautions"]]
    return "\n\n".join(filter(None, ("\n".join(head), page["text"])))
