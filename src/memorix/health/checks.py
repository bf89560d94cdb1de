"""The checks of `doctor`: the private data, how the code is read, the workspace, and background work."""

import os
import shlex
import sqlite3
import stat
import tempfile
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from memorix.codegraph import providers
from memorix.core.clock import system_clock, timestamp
from memorix.core.config import CONFIG_NAME, config_notices
from memorix.core.errors import MemorixError
from memorix.core.files import DRAFTS, make_folder, remedy, write_whole
from memorix.core.ids import new_id
from memorix.core.operations import operation
from memorix.core.text import counted, one_line
from memorix.health import hook_log
from memorix.jobs.control import failing_jobs, list_jobs, run_jobs
from memorix.knowledge.claims.index.drift import drift, rebuild
from memorix.knowledge.conversation_state import FAILURES_NAME
from memorix.ledgers.relatives import unseen_ledgers
from memorix.project import Project, index
from memorix.repo.git import GitError, git, git_status, ignored
from memorix.store.backups import LEDGER_NAME
from memorix.store.faults import UNREGISTERED, USER_FOLDER, unregistered
from memorix.store.ledger import Ledger
from memorix.store.sqlite import connect, is_busy, transaction

_OTHERS = stat.S_IRWXG | stat.S_IRWXO
# The folder may be shared with another program, whose files are none of our business.
_OURS = ("projects", USER_FOLDER, "projects.db", FAILURES_NAME)
_NAMED = 3
_RECENT = timedelta(days=1)
_WAIT = 2.0  # seconds, for another process
_ROOM = 128 * 1024  # bytes that storing a claim may need, with its journal


class Check(NamedTuple):
    """One finding of `doctor`. It is a failure if it says how to fix it."""

    message: str
    fix: str | None = None  # a sentence, with any command in backticks
    repair: Callable[[], object] | None = None  # applies the fix, and only where that can lose nothing

    @property
    def ok(self) -> bool:
        return self.fix is None


def failed(error: Exception) -> Check:
    """The check that an error stands for."""
    if isinstance(error, MemorixError):
        return Check(error.problem, error.fix or "Mend that, and run `memorix doctor` again.")
    if isinstance(error, OSError):
        return Check(f"{error}.", "Check the free space and permissions there.")
    return Check(f"Unexpected {type(error).__name__}: {error}.", "Report this as a bug.")


def directory(folder: Path) -> Check:
    probe = folder / DRAFTS.replace("*", new_id())
    try:
        make_folder(folder, private=True)
        write_whole(probe, b"probe\n", private=True)
        probe.unlink()
    except OSError as error:
        fix = f"{remedy(error)} Or set MEMORIX_DATA_DIR to a folder that you can write to."
        return Check(f"Cannot write to {folder}: {error.strerror}.", fix)
    return Check(f"{folder} is writable.")


def permissions(folder: Path) -> Check | None:
    if os.name != "posix":  # access lists decide there, and a user's data folder is private by default
        return None
    held = [folder / name for name in _OURS if (folder / name).exists() and folder.stat().st_mode & _OTHERS]
    if not (exposed := [path for path in held if path.stat().st_mode & _OTHERS]):
        return Check("Only you can read the data.")

    def close() -> None:
        for path in exposed:
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_OTHERS)

    message = f"Other users can reach {', '.join(map(str, exposed))}."
    return Check(message, "Take their access away with `chmod go-rwx`.", close)


def identity(project: Project) -> Check:
    if project.home.name == UNREGISTERED:
        raise unregistered(project.home / LEDGER_NAME)
    for other in unseen_ledgers(project)[:1]:
        fix = f"If it is this project's, run `{other.command}`. If not, run `{other.command} --ignore`."
        return Check(f"{other.finding}.", fix)
    known = project.aliases
    by = f"its origin {known.remote}" if known.remote else "its first commit" if known.head else "its folder"
    return Check(f"{project.root} is known by {by}, and has the id {project.home.name}.")


def ledger(project: Project) -> Check:
    user = project.settings.data_dir / USER_FOLDER
    if fault := ledger_fault(project.home) or (user.exists() and ledger_fault(user)):
        raise fault
    file = project.home / LEDGER_NAME
    return Check(f"{file} is sound." if file.exists() else "Nothing is stored yet.")


def ledger_writes(project: Project) -> Check:
    if fault := why_writes_fail(project):
        raise fault
    return Check("A test write succeeded.")


@operation
def search_tables(project: Project) -> Check:
    memory = project.memory
    drifted = {shelf: why for shelf in memory.shelves() if (why := drift(shelf))}
    if not drifted:
        return Check(f"They match the ledger: {counted(memory.count, 'claim')} in use.")
    message = f"They have drifted from the ledger: {'; '.join(drifted.values())}."
    fix = "`memorix doctor --fix` builds them again from the ledger, and loses nothing."
    return Check(message, fix, lambda: list(map(rebuild, drifted)))


def config(project: Project) -> Check:
    settings = project.settings
    if not (settings.faults or (project.root / CONFIG_NAME).exists()):
        return Check(f"There is no {CONFIG_NAME}, so the defaults apply.")
    notices = config_notices(project.root)
    said = [*settings.faults, *(notice.text for notice in notices)]
    if settings.faults or any(notice.is_mistake for notice in notices):
        return Check(" ".join(said), f"Correct or remove it in {project.root / CONFIG_NAME}.")
    off = ["It switches the hooks, the tools and the jobs off here."] * (not settings.enabled)
    return Check(" ".join([f"{CONFIG_NAME} is valid.", *off, *said]))


def git_repository(project: Project) -> Check:
    if not (project.root / ".git").exists():
        return Check("This is no repository, so there is no history to rank by.")
    version = git(project.root, "--version").decode(errors="replace").strip()
    try:
        git_status(project.root, "--porcelain", "--untracked-files=no")
    except GitError as error:
        return Check(str(error), "Run `git status` there, and mend what it reports.")
    return Check(f"{version} reads the repository.")


def provider(project: Project) -> Check:
    from memorix.codegraph.index.segment import unloaded_grammars
    from memorix.codegraph.providers.external import external_outlines
    from memorix.codegraph.providers.grammars import loads

    checkout = project.checkout()
    paths = [*checkout.corpus.paths, *checkout.corpus.pending]
    languages = sorted({language for path in paths if (language := providers.language_of(path))})
    grammars = {name: grammar for name in languages if (grammar := providers.LANGUAGES[name].grammar)}
    if broken := [name for name, grammar in grammars.items() if not loads(grammar)]:
        message = f"The grammar for {', '.join(broken)} does not load, so its symbols are only guessed."
        return Check(message, "Reinstall Memorix, then run `memorix index`.")
    if any(map(providers.grammar_loads, unloaded_grammars(checkout.corpus.notes))):
        message = "Some files were indexed while their grammar did not load."
        return Check(message, "Run `memorix index`.", lambda: index(project))
    if checkout.settings.external_context and (failure := external_outlines(project.root, {}).failure):
        fix = f"Run `codegraph index`, or take external_context out of {CONFIG_NAME}."
        return Check(f"{failure}.", fix)
    parsed = f"tree-sitter parses {', '.join(grammars)}." if grammars else "No file here needs a grammar."
    return Check(parsed)


def snapshot(project: Project) -> Check:
    checkout = project.checkout()
    seen = checkout.snapshot.completeness
    if seen.limits:
        message = f"max_files leaves {counted(seen.skipped['over max_files'], 'file')} unscanned."
        fix = f"Raise [codegraph] max_files in {CONFIG_NAME}, or add to exclude_patterns."
        return Check(message, fix)
    if unread := [path for path, why in checkout.skipped.items() if why == "unreadable"]:
        message = f"{counted(len(unread), 'file')} could not be read: {', '.join(unread[:_NAMED])}."
        return Check(message, "Check their permissions, or add them to exclude_patterns.")
    # Files that await the scan are no fault: the first Workset queues it.
    waiting = f"; {seen.pending:,} await the first Workset or `memorix index`" * bool(seen.pending)
    return Check(f"{checkout.snapshot.id}: {counted(seen.indexed, 'file')} indexed{waiting}.")


def embeddings(project: Project) -> Check | None:
    if not (name := project.settings.embedding_model):
        return None
    from memorix.knowledge.claims.embeddings import load

    try:
        load(name)
    except MemorixError as error:
        return Check(str(error), "Or unset MEMORIX_EMBEDDING_MODEL: recall works without.")
    return Check(f"{name} loads.")


def workspace(project: Project) -> Check:
    if (found := project.workspace()) is None:
        return Check("There is none yet. `memorix knowledge init` makes one.")
    where = found.shown()
    if not os.access(found.root, os.R_OK | os.W_OK | os.X_OK):
        return Check(f"Cannot write to {where}.", "Check its permissions.")
    is_in_git = found.versioned and project.checkout().has_git
    if is_in_git and ignored(project.root, [f"{where}/index.md"], even_tracked=True):
        fix = f"Remove the rule that `git check-ignore -v --no-index {shlex.quote(where)}/index.md` names."
        return Check(f"Git ignores {where}, so the team gets nothing from it.", fix)
    return Check(f"{'Versioned' if found.versioned else 'Private'}, in {where}.")


@operation
def lint(project: Project) -> Check:
    from memorix.knowledge.workspace.pages.lint import findings_of, problems_in
    from memorix.knowledge.workspace.pages.operations import compile_wiki, init_workspace

    if (found := project.workspace()) is None:
        return Check("There are no pages or workflows.")
    problems = problems_in(project.memory, project.checkout(finish_scan=True), found)
    findings = findings_of(project.memory, found, problems)
    errors = [finding for finding in findings if finding["severity"] == "error"]
    if not errors:
        warnings = f" `memorix knowledge lint` lists {counted(len(findings), 'warning')}." * bool(findings)
        return Check(f"No errors.{warnings}")

    def compile_again() -> None:
        init_workspace(project)
        compile_wiki(project, by="doctor")

    is_ours = any(problem.is_error and problem.compiling_mends for problem in problems)
    first = "{path}:{line}: {message}".format_map(errors[0])
    message = f"{counted(len(errors), 'error')}, first {first}" if errors[1:] else first
    fix = errors[0]["fix"] + " `memorix knowledge lint` lists them all." * bool(errors[1:])
    # A team's pages change only in review.
    return Check(message, fix, compile_again if is_ours and not found.versioned else None)


def adapters(project: Project) -> Check:
    from memorix.knowledge.workspace.workflows.adapters import rendered
    from memorix.knowledge.workspace.workflows.library import load
    from memorix.knowledge.workspace.workflows.operations import workflow_apply

    workflows = load(project.workspace()).workflows
    found = [(workflow, one) for workflow in workflows for one in rendered(workflow, project.root)]
    if retired := [one["path"] for workflow, one in found if workflow.status != "active"]:
        message = f"Agents still load {', '.join(retired)}, though its workflow is not active."
        return Check(message, "Delete it, or set `status: active` in the workflow.")
    if behind := [(workflow.id, one) for workflow, one in found if one["action"] == "update"]:
        command = "`memorix knowledge workflow apply {} --agent {}`"
        again = [(id_, one["agent"]) for id_, one in behind]
        commands = [command.format(shlex.quote(id_), agent) for id_, agent in again]
        message = f"Rendered from an earlier version: {', '.join(one['path'] for _, one in behind)}."
        fix = f"Run {' and '.join(commands)}."
        return Check(message, fix, lambda: [workflow_apply(project, *one) for one in again])
    return Check(f"{counted(len(found), 'adapter')} up to date." if found else "No workflow is rendered.")


def jobs(project: Project) -> Check:
    report = list_jobs(project)
    if not (kinds := dict.fromkeys(job["kind"] for job in failing_jobs(report))):
        return Check("No job is failing.")
    errors = {failure["kind"]: failure["error"] for failure in reversed(report["failures"])}
    message = " ".join(
        f"{kind} failed: {one_line(errors.get(kind, 'Its worker died.'), 300)}" for kind in kinds
    )
    return Check(message, "Run `memorix knowledge jobs run`.", lambda: run_jobs(project))


def hook_failures(project: Project) -> Check:
    folder = project.settings.data_dir
    if not (failures := hook_log.hook_failures(folder, project.root, timestamp(project.clock() - _RECENT))):
        return Check("No hook has failed here in the last day.")
    last = "{agent}'s {event} at {at:.16}: {error}".format_map(failures[0])
    fix = f"Remove the cause. This passes again in a day, or once you delete {folder / FAILURES_NAME}."
    return Check(f"{counted(len(failures), 'hook')} failed here in the last day, last {last}", fix)


def ledger_fault(folder: Path) -> MemorixError | None:
    """What is wrong with the ledger in `folder` and what to do about it. It reads the whole file."""
    with closing(Ledger(folder, system_clock)) as ledger:
        try:
            ledger.check()
        except MemorixError as error:
            return error
    return None


def require_readable(folder: Path) -> None:
    with closing(Ledger(folder, system_clock, wait=_WAIT)) as ledger:
        ledger.last()


def why_writes_fail(project: Project) -> MemorixError | None:
    """Found by trying, for the project's claims and the user's. None if both can be stored now."""
    for shelf in map(project.memory.shelf, ("project", "user")):
        if fault := write_fault(shelf.folder) or _index_fault(shelf.index):
            return fault
    return None


def write_fault(folder: Path, wait: float = _WAIT) -> MemorixError | None:
    """Why a claim could not be stored in `folder` now, found by a real write. It makes no folder."""
    with closing(Ledger(folder, system_clock, wait=wait)) as ledger:
        try:
            if os.path.lexists(folder) or folder.name == UNREGISTERED:
                ledger.probe()
            with ledger.explained():
                _grow(ledger.path)
        except MemorixError as error:
            return error
    return None


def _index_fault(index: Path) -> MemorixError | None:
    """A write needs the claim index's lock too. Its other faults stop no write."""
    try:
        if index.exists():
            with closing(connect(index, wait=_WAIT)) as db, transaction(db):
                pass
    except (sqlite3.Error, OSError) as error:
        if is_busy(error):
            return MemorixError(
                f"Another process has held {index} for over {_WAIT:g} s.", "Try again when it is done."
            )
    return None


def _grow(ledger: Path) -> None:
    """The probe rewrites a page, which still works where no file can get any larger."""
    with tempfile.TemporaryFile(dir=next(filter(Path.is_dir, ledger.parents))) as scratch:
        scratch.seek(ledger.stat().st_size if ledger.exists() else 0)
        scratch.write(os.urandom(_ROOM))  # a file system may compress zeros away
        scratch.flush()
