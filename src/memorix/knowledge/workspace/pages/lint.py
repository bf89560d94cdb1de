"""Checks a workspace. Each finding has its file, its line and a way to fix it."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from urllib.parse import unquote

from memorix.codegraph.checkout import Checkout
from memorix.core import markdown
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.sources import is_gone, path_in
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import INDEX, LOG, SCHEMA, Workspace
from memorix.knowledge.workspace.pages import markup
from memorix.knowledge.workspace.pages.compiling import due_changes
from memorix.knowledge.workspace.pages.links import (
    Link,
    Resolved,
    Resolver,
    linking_files,
    links,
    links_by_file,
)
from memorix.knowledge.workspace.pages.page import FOOTNOTE, Page, Pristine, glance_at, read_page
from memorix.knowledge.workspace.pages.statements import Doubt, Statements
from memorix.knowledge.workspace.pages.withholding import held_files
from memorix.knowledge.workspace.review import proposals
from memorix.knowledge.workspace.workflows import adapters, library
from memorix.knowledge.workspace.workflows.workflow import Finding, Problem

_SETTLE = "Settle it with `memorix claim resolve RIGHT_ID --reason WHY`."


def problems_in(memory: Memory, checkout: Checkout, workspace: Workspace) -> list[Problem]:
    statements = Statements(memory, checkout, shared_only=workspace.versioned)
    statements.judge_all()
    read = cache(partial(read_page, workspace))
    files = glance_at(workspace, linking_files(workspace), read)
    pages = [page for page in files if page.name.startswith("pages/")]
    recompile = _how_to_compile(workspace)
    of_claims = [problem for page in files for problem in _claims(page, statements, recompile)]
    told = {problem.name for problem in of_claims if problem.rule in ("stale-snapshot", "superseded-claim")}
    due = {change.path: change.reason for change in due_changes(workspace, statements, pages, told)}
    problems = [
        *_frontmatter([page for page in files if not page.name.startswith("workflows/")], pages),
        *_links(workspace, files, links_by_file(workspace, read), due, checkout),
        *of_claims,
        *(problem for page in pages for problem in _evidence(page, checkout)),
    ]
    problems += [
        Problem(
            "stale-snapshot",
            page.name,
            page.document.line_of("snapshotId"),
            f"The claims or the code have moved on since it was compiled. {due[page.name]}.",
            recompile,
            is_error=False,
            compiling_mends=True,
        )
        for page in files
        if page.name in due and page.name not in told
    ]
    problems += _conflicts(statements, files, problems)
    problems += _workflows(workspace, memory, checkout)
    problems += [
        Problem.of_held(name, file)
        for name, file in held_files(workspace, memory).items()
        if not file.is_rejected
    ]
    return problems


def findings_of(memory: Memory, workspace: Workspace, problems: Sequence[Problem]) -> list[Finding]:
    """The problems as they are shown, together with the shared files that can't be read."""
    findings = _findings(workspace, _after_rejections(memory, problems))
    for path, why in memory.unread().items():
        fix = "Restore the file from git, or remove it."
        findings.append(Problem("malformed-event", path, 1, why, fix).finding(path))
    return sorted(findings, key=lambda finding: (finding["path"], finding["line"]))


def broken_links(workspace: Workspace) -> list[Finding]:
    """The one rule that needs neither the claims nor the code. It parses only the files that break it."""
    resolver = Resolver(workspace)
    broken = [
        read_page(workspace, name)
        for name, own in links_by_file(workspace).items()
        if any(resolver.resolve(name, link).problem for link in {link._replace(line=0) for link in own})
    ]
    return _findings(workspace, _broken_in(workspace, broken))


def lint_page(workspace: Workspace, page: Page, statements: Statements) -> list[Finding]:
    """What one file shows by itself. Whether it is an orphan or due for a compile takes the whole lint."""
    own = [page] if page.name.startswith("pages/") else []
    problems = [
        *_frontmatter([page], own),
        *_broken_in(workspace, [page] if page.name != LOG else []),
        *_claims(page, statements, _how_to_compile(workspace)),
        *(problem for one in own for problem in _evidence(one, statements.checkout)),
    ]
    problems.sort(key=lambda problem: problem.line)
    return _findings(workspace, _after_rejections(statements.memory, problems))


def _broken_in(workspace: Workspace, files: Sequence[Page]) -> list[Problem]:
    resolver = Resolver(workspace)
    return [
        _broken_link(workspace, page, link, found)
        for page in files
        for link in links(page.document)
        if (found := resolver.resolve(page.name, link)).problem
    ]


def _how_to_compile(workspace: Workspace) -> str:
    return "Run `memorix knowledge compile`" + (", and accept its proposal." if workspace.versioned else ".")


def _after_rejections(memory: Memory, problems: Sequence[Problem]) -> list[Problem]:
    """A compile doesn't bring back a change that was rejected, so it would mend nothing."""
    names = {problem.name for problem in problems if problem.compiling_mends}
    fixes = {
        name: "The change to this page was rejected. Edit it yourself, or run"
        f" `memorix knowledge review reopen {id_[:8]}`, compile, and accept the proposal."
        for name in names
        if (id_ := proposals.last_rejected(memory.ledger, name))
    }
    return [
        one._replace(fix=fixes.get(one.name, one.fix)) if one.compiling_mends else one for one in problems
    ]


def _findings(workspace: Workspace, problems: Sequence[Problem]) -> list[Finding]:
    if workspace.versioned:
        problems = [problem.screened() for problem in problems]
    return [problem.finding(workspace.shown(problem.name)) for problem in dict.fromkeys(problems)]


def _frontmatter(files: Sequence[Page], pages: Sequence[Page]) -> Iterator[Problem]:
    rule = "malformed-frontmatter"
    for page in files:
        if fault := page.fault:
            kind = "malformed-zone" if "zone" in fault.problem else rule
            yield Problem(kind, page.name, fault.line, fault.problem, fault.fix)
    first: dict[str, str] = {}
    for page in pages:
        if page.fault:
            continue
        bad, owner = [*page.bad_keys()], first.setdefault(page.id, page.name)
        if page.id and owner != page.name:
            bad.append(("id", f"The id {page.id} is also that of {owner}.", "Give one of them another id."))
        yield from (Problem(rule, page.name, page.document.line_of(key), what, fix) for key, what, fix in bad)


def _is_unseen(checkout: Checkout, workspace: Workspace, page: str, target: str) -> bool:
    """Whether a link leads into a submodule, or to a file that is not checked out."""
    folder = posixpath.dirname(workspace.shown(page))
    path = posixpath.normpath(posixpath.join(folder, unquote(target.partition("#")[0]))).lstrip("/")
    return workspace.versioned and checkout.hidden_by(path) in ("submodule", "sparse checkout")


def _links(
    workspace: Workspace,
    files: Sequence[Page],
    by_file: Mapping[str, list[Link]],
    due: Collection[str],
    checkout: Checkout,
) -> Iterator[Problem]:
    resolver, linked = Resolver(workspace), set()
    for page in files:
        for link in by_file.get(page.name, ()):
            found = resolver.resolve(page.name, link)
            if found.page != page.name:
                linked.add(found.page)
            if found.problem and not _is_unseen(checkout, workspace, page.name, link.target):
                yield _broken_link(workspace, page, link, found, due)
    for page in files:
        if page.name.startswith("pages/") and page.name not in linked:
            fix = "Link to it from a page, or let `memorix knowledge compile` add it to the index."
            yield Problem("orphan-page", page.name, 1, "Nothing links to this page.", fix, is_error=False)
    for name in (INDEX, LOG, SCHEMA):
        if not (workspace.root / name).exists():
            fix = "Run `memorix knowledge init`."
            yield Problem("missing-file", name, 1, "It is missing.", fix, compiling_mends=True)


def _broken_link(
    workspace: Workspace, page: Page, link: Link, found: Resolved, due: Collection[str] = ()
) -> Problem:
    """`due` are the files that a compile would write."""
    broken = Problem("broken-link", page.name, link.line, f"The link to {link.target} {found.problem}.", "")
    if found.page and found.page in due and not workspace.file(found.page).exists():
        fix = f"That page is yet to be written. {_how_to_compile(workspace)}"
        return broken._replace(fix=fix, compiling_mends=True)
    if _is_generated(page, link.line):
        return broken._replace(fix=_how_to_compile(workspace), compiling_mends=True)
    return broken._replace(fix=f"Link to {found.near}." if found.near else "Correct the link, or remove it.")


def _is_generated(page: Page, line: int) -> bool:
    zones = None if page.fault else markdown_files.zones(page.text)
    return bool(zones and 0 < line - zones.before.count("\n") - 1 <= zones.generated.count("\n"))


def _claims(page: Page, statements: Statements, recompile: str) -> Iterator[Problem]:
    """It is an error if a reader would take a doubted claim for true."""
    ids = page.claims if isinstance(page, Pristine) else markup.mentioned(page.document.body)
    if page.is_compiled and not any(map(statements.doubt, ids)):
        return
    lines = markdown.prose(page.document.body, page.document.body_line)
    cited = [(id_, number, markup.is_marked(line)) for number, line in lines for id_ in markup.cited(line)]
    if page.name.startswith("pages/") and not page.is_compiled:
        in_text = {id_ for id_, _, _ in cited}
        cited += [
            (id_, _line_with(page, id_), False) for id_ in page.claims if markup.short(id_) not in in_text
        ]
    for id_, number, is_marked in cited:
        if is_marked or not (doubt := statements.doubt(id_)):
            continue
        rule, fix = _rule(doubt, markup.short(id_))
        if is_generated := _is_generated(page, number):
            fix = recompile
        told = "reads as current, but is in doubt" if doubt.claim else "is cited, but missing"
        message = f"Claim {markup.short(id_)} {told}: {markup.unescaped(doubt.why)}."
        is_error = doubt.mark not in (markup.UNCHECKED, markup.ELSEWHERE)
        yield Problem(rule, page.name, number, message, fix, is_error, is_generated, markup.short(id_))


def _line_with(page: Page, text: str) -> int:
    return page.text.count("\n", 0, max(page.text.find(text), 0)) + 1


def _rule(doubt: Doubt, id_: str) -> tuple[str, str]:
    if doubt.mark == markup.DISPUTED:
        return "unresolved-conflict", _SETTLE
    if doubt.mark != markup.WITHDRAWN:
        command = f"memorix claim confirm {shlex.quote(id_)}"
        return "stale-snapshot", f"Check it, then `{command}`, or revise it and the page."
    if doubt.claim is None:
        return (
            "missing-evidence",
            "Correct the id or remove it. If it is private, `memorix knowledge share` it.",
        )
    return "superseded-claim", "Bring the text up to date, and cite a claim that stands."


def _conflicts(statements: Statements, files: Sequence[Page], told: Sequence[Problem]) -> list[Problem]:
    """Each disputed claim once: on the first page that states it, else on the index."""
    errors = {problem.claim for problem in told if problem.rule == "unresolved-conflict"}
    disputed = [statement for statement in statements.all if statement.claim.disputed]
    stating = reversed(files) if disputed else ()
    first = {
        id_: page
        for page in stating
        for id_ in (
            map(markup.short, page.claims) if isinstance(page, Pristine) else re.findall(FOOTNOTE, page.text)
        )
    }
    problems = []
    for statement in disputed:
        id_ = markup.short(statement.claim.id)
        if id_ not in errors:
            page = first.get(id_)
            name, line = (page.name, _line_with(page, markup.footnote(id_))) if page else (INDEX, 1)
            message = f"Claim {id_} is disputed: {markup.unescaped(statements.why(statement))}."
            problems.append(Problem("unresolved-conflict", name, line, message, _SETTLE, is_error=False))
    return problems


def _evidence(page: Page, checkout: Checkout) -> Iterator[Problem]:
    if page.fault or page.is_compiled:  # a compiled page rests on its claims
        return
    references = page.document.strings("evidenceRefs")
    for reference in references:
        found = re.fullmatch(r"(?:code|test|document):(.+)|([\w.-]+/[\w./-]+\.\w+(?:[:#].*)?)", reference)
        if found and _is_path(locator := found[1] or found[2]) and is_gone(checkout, locator):
            message = f"The evidence {locator} is not in the project."
            fix = "Name the place where it is now, or remove it and check what rested on it."
            yield Problem("missing-evidence", page.name, _line_with(page, reference), message, fix)
    cites = references or page.claims or any(map(markup.cited, page.text.split("\n")))
    if page.kind in ("decision", "risk") and not cites:
        fix = "List what it rests on in `claimIds` or `evidenceRefs`."
        line = page.document.line_of("kind")
        yield Problem("missing-evidence", page.name, line, f"This {page.kind} has no evidence.", fix, False)


def _is_path(locator: str) -> bool:
    """As opposed to the name of a test, say."""
    path = path_in(locator)
    return " " not in path and ("/" in path or "." in path)


def _workflows(workspace: Workspace, memory: Memory, checkout: Checkout) -> list[Problem]:
    workflows, found, held = library.load(workspace)
    for workflow, _ in held:
        for adapter in adapters.rendered(workflow, checkout.root):
            message = f"Agents still load {adapter['path']}, though its workflow is not approved."
            fix = "Approve the workflow, or delete that file."
            found.append(Problem("unapproved", workflow.name, 1, message, fix, is_error=False))
    for workflow in workflows:
        if workflow.status != "archived":
            found += library.doubts(workspace, workflow, memory, checkout)
        for agent in adapters.FORMATS:
            if (adapter := adapters.plan(workflow, agent, checkout.root))["action"] == "update":
                fix = f"Run `memorix knowledge workflow apply {shlex.quote(workflow.id)} --agent {agent}`."
                message = f"{adapter['path']} was rendered from an earlier version."
                found.append(Problem("stale-workflow", workflow.name, 1, message, fix, is_error=False))
    return found
