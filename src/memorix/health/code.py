"""Checks of how the project's code is read: its settings, git, the parsers and the snapshot."""

from memorix.codegraph import providers
from memorix.core.config import CONFIG_NAME, config_notices, load_settings
from memorix.core.errors import MemorixError
from memorix.core.text import counted
from memorix.health.status import Check
from memorix.project import Project
from memorix.repo.git import GitError, git, git_status
from memorix.workset.context import index

_NAMED = 3


def config(project: Project) -> Check:
    settings = load_settings(project.root)
    if not (settings.faults or (project.root / CONFIG_NAME).exists()):
        return Check("config", True, f"There is no {CONFIG_NAME}, so the defaults apply.")
    notices = config_notices(project.root)
    said = [*settings.faults, *(notice.text for notice in notices)]
    if settings.faults or any(notice.is_mistake for notice in notices):
        return Check(
            "config", False, " ".join(said), f"Correct or remove it in {project.root / CONFIG_NAME}."
        )
    off = ["It switches the hooks, the tools and the jobs off here."] * (not settings.enabled)
    return Check("config", True, " ".join([f"{CONFIG_NAME} is valid.", *off, *said]))


def git_repository(project: Project) -> Check:
    if not (project.root / ".git").exists():
        return Check("git", True, "This is no repository, so there is no history to rank by.")
    version = git(project.root, "--version").decode(errors="replace").strip()
    try:
        git_status(project.root, "--porcelain", "--untracked-files=no")
    except GitError as error:
        return Check("git", False, str(error), "Run `git status` there, and mend what it reports.")
    return Check("git", True, f"{version} reads the repository.")


def provider(project: Project) -> Check:
    from memorix.codegraph.providers.external import external_outlines
    from memorix.codegraph.providers.grammars import loads

    checkout = project.checkout()
    paths = [*checkout.corpus.paths, *checkout.corpus.pending]
    languages = sorted({language for path in paths if (language := providers.language_of(path))})
    grammars = {name: grammar for name in languages if (grammar := providers.LANGUAGES[name].grammar)}
    if broken := [name for name, grammar in grammars.items() if not loads(grammar)]:
        message = f"The grammar for {', '.join(broken)} does not load, so its symbols are only guessed."
        return Check("provider", False, message, "Reinstall Memorix, then run `memorix index`.")
    if any(map(providers.is_mended, {failure for _, _, failure in checkout.corpus.notes if failure})):
        message = "Some files were indexed while their grammar did not load."
        return Check("provider", False, message, "Run `memorix index`.", lambda: index(project))
    if checkout.settings.external_context and (failure := external_outlines(project.root, {}).failure):
        fix = f"Run `codegraph index`, or take external_context out of {CONFIG_NAME}."
        return Check("provider", False, f"{failure}.", fix)
    parsed = f"tree-sitter parses {', '.join(grammars)}." if grammars else "No file here needs a grammar."
    return Check("provider", True, parsed)


def snapshot(project: Project) -> Check:
    checkout = project.checkout()
    seen = checkout.snapshot.completeness
    if seen.limits:
        message = f"max_files leaves {counted(seen.skipped['over max_files'], 'file')} unscanned."
        fix = f"Raise [codegraph] max_files in {CONFIG_NAME}, or add to exclude_patterns."
        return Check("snapshot", False, message, fix)
    if unread := [path for path, why in checkout.skipped.items() if why == "unreadable"]:
        message = f"{counted(len(unread), 'file')} could not be read: {', '.join(unread[:_NAMED])}."
        return Check("snapshot", False, message, "Check their permissions, or add them to exclude_patterns.")
    # Files that await the scan are no fault: the first Workset queues it.
    waiting = f"; {seen.pending:,} await the first Workset or `memorix index`" * bool(seen.pending)
    return Check(
        "snapshot", True, f"{checkout.snapshot.id}: {counted(seen.indexed, 'file')} indexed{waiting}."
    )


def embeddings(project: Project) -> Check | None:
    if not (name := project.settings.embedding_model):
        return None
    from memorix.knowledge.claims.embeddings import load

    try:
        load(name)
    except MemorixError as error:
        return Check(
            "embeddings", False, str(error), "Or unset MEMORIX_EMBEDDING_MODEL: recall works without."
        )
    return Check("embeddings", True, f"{name} loads.")
