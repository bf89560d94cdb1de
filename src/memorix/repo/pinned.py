"""What every git command runs under, so that nobody's settings or environment shape the output that we parse.

What a repository means is left alone: ignore rules, attributes, line endings, identity and replaced objects.
A caller's own `-c` and options come later on the line, and so they win. `tests/repo/contrary.gitconfig`
sets each of these another way, for all tests.
"""

import os
from collections.abc import Mapping, Sequence

from memorix.core.programs import without_relative_paths

_SAFETY = (
    *("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "submodule.recurse=false"),
    "safe.bareRepository=explicit",  # one can be committed, settings and all
)
# By section. Nearly all are git's defaults.
_SETTINGS = {
    "core": "quotePath=false abbrev=auto bigFileThreshold=512m",
    "i18n": "logOutputEncoding=UTF-8",
    "color": "ui=false diff=false grep=false status=false branch=false",
    "column": "status=never branch=never tag=never",
    "format": "pretty=medium",
    "log": "showSignature=false showRoot=true follow=false decorate=false date=default abbrevCommit=false"
    " mailmap=true diffMerges=separate",
    "diff": "noprefix=false mnemonicPrefix=false srcPrefix=a/ dstPrefix=b/ relative=false context=3"
    " interHunkContext=0 algorithm=myers indentHeuristic=true renames=true renameLimit=1000 submodule=short"
    f" ignoreSubmodules=dirty suppressBlankEmpty=false autoRefreshIndex=true orderFile={os.devnull}",
    "grep": "lineNumber=false column=false fullName=false patternType=basic fallbackToNoIndex=false",
    "blame": "showRoot=false blankBoundary=false showEmail=false date=iso coloring=none",
    "status": "short=false branch=false showStash=false relativePaths=true renames=true renameLimit=1000"
    " aheadBehind=true submoduleSummary=false showUntrackedFiles=normal",
    "branch": "sort=refname",
    "tag": "sort=refname",
}
_OPTIONS = [
    word
    for setting in (*_SAFETY, *(f"{name}.{one}" for name, own in _SETTINGS.items() for one in own.split()))
    for word in ("-c", setting)
]
# For what no `-c` can undo: a list that only grows, or a program that is set under a name of anyone's choice.
_NO_PROGRAMS = ("--no-ext-diff", "--no-textconv")
_FLAGS = {
    "diff": _NO_PROGRAMS,
    "log": (*_NO_PROGRAMS, "--no-notes"),
    "show": (*_NO_PROGRAMS, "--no-notes"),
    "blame": ("--no-textconv", "--no-ignore-revs-file"),
}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # unlike `protocol.allow`, no setting overrides it
    "LC_ALL": "C",
    "COLUMNS": "80",
}
# These say where git, its settings and its objects are, and who the user is. Any other `GIT_` variable is
# dropped: it changes what git prints, or, inside a git hook, points every call at the hook's repository.
_INHERITED = (
    *("GIT_CONFIG_", "GIT_ATTR_NOSYSTEM", "GIT_EXEC_PATH", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_LFS_"),
    *("GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)


def pinned(args: Sequence[str], environ: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The arguments and the environment with which to run `git *args`."""
    at = 0
    while args[at] == "-c":
        at += 2
    kept = {key: value for key, value in environ.items() if key[:4] != "GIT_" or key.startswith(_INHERITED)}
    literal = {"GIT_LITERAL_PATHSPECS": "0" if args[at] == "check-ignore" else "1"}  # which refuses them
    words = [*_OPTIONS, *args[: at + 1], *_FLAGS.get(args[at], ()), *args[at + 1 :]]
    return words, without_relative_paths(kept) | _ENVIRONMENT | literal
