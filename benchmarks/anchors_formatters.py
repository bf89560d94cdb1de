"""Does an anchor stay current when a real formatter lays its code out anew?

    python -m benchmarks.anchors_formatters --repos DIR [LANGUAGE...]

Files of a clone are copied to a new repository and every symbol in them is bound. The formatter runs, in a
style that the project doesn't use, and each symbol whose text it touched is judged. One that is not on
PATH is left out.
"""

import argparse
import difflib
import random
import shlex
import shutil
import subprocess
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.cases import find_repository, git
from memorix.codegraph.anchors import Anchor, bind, judge
from memorix.codegraph.anchors.shapes import Version
from memorix.project import Project
from memorix.repo.git import read_objects

PRETTIER = "prettier --write --print-width 60 --tab-width 4 --quote-props consistent"
CLANG = "clang-format -i --style='{BasedOnStyle: Mozilla, ColumnLimit: 60, InsertBraces: true}'"
RUNS = {
    "Python": ("sympy/sympy", "sympy/*.py", "black -q -l 60"),
    "JavaScript": ("django/django", "*/admin/js/[!v]*.js", f"{PRETTIER} --no-semi --arrow-parens avoid"),
    "TypeScript": ("vuejs/core", "packages/*/src/*.ts", PRETTIER),
    "TSX": ("honojs/hono", "*.tsx", PRETTIER),
    "Go": ("cli/cli", "*.go", "gofumpt -w"),
    "Rust": ("tokio-rs/tokio", "*/src/*.rs", "rustfmt --edition 2021 --config max_width=60,hard_tabs=true"),
    "Java": ("jhy/jsoup", "src/main/*.java", CLANG),
    "C": ("libuv/libuv", "src/*.c", CLANG),
    "C++": ("google/leveldb", "*.cc", CLANG),
    "C#": ("serilog/serilog", "src/*.cs", CLANG),
    "Ruby": (
        "sinatra/sinatra",
        "*.rb",
        "rubocop -a --force-default-config --only Layout,Style/StringLiterals",
    ),
    "PHP": ("guzzle/guzzle", "src/*.php", f"{PRETTIER} --plugin @prettier/plugin-php"),
    "Kotlin": ("square/okio", "*Main/*.kt", "ktfmt --kotlinlang-style"),
    "Shell": ("nvm-sh/nvm", "*.sh", "shfmt -w -i 4 -bn -ci -sr -fn"),
    "JSON": ("vuejs/core", "*.json", PRETTIER),
    "YAML": ("pylint-dev/pylint", "*.y*ml", f"{PRETTIER} --single-quote"),
    "TOML": ("clap-rs/clap", "*.toml", "taplo format -o column_width=40 -o align_entries=true"),
    "Markdown": ("tokio-rs/tokio", "*.md", f"{PRETTIER} --prose-wrap always"),
}
LARGEST = 200_000


def sample(clone: Path, pattern: str, count: int, seed: int) -> dict[str, bytes]:
    paths = [
        path
        for path in git(clone, "ls-tree", "-rz", "--name-only", "HEAD").split("\0")
        if fnmatch(path, pattern)
    ]
    paths = random.Random(seed).sample(paths, min(count, len(paths)))
    contents = read_objects(clone, [f"HEAD:{path}" for path in paths])
    return {path: text for path, text in zip(paths, contents, strict=True) if text and len(text) < LARGEST}


def commit(root: Path) -> None:
    git(root, "add", "-A")
    git(root, "-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-qm", "Step", "--allow-empty")


def reformat(root: Path, paths: list[str], command: str) -> None:
    """From the current folder, where prettier finds its plugins."""
    if command.startswith("rustfmt"):  # given a path, it wants every module that the file names
        for path in paths:
            done = subprocess.run(shlex.split(command), input=(root / path).read_bytes(), capture_output=True)
            if done.stdout:
                (root / path).write_bytes(done.stdout)
    else:
        subprocess.run([*shlex.split(command), *(str(root / path) for path in paths)], capture_output=True)


def measure(files: dict[str, bytes], command: str, scratch: Path, misses: bool) -> tuple[int, int]:
    """How many symbols the formatter touched, and how many of those are no longer current."""
    root = scratch / "project"
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
    git(root, "init", "-q")
    commit(root)
    with Project(root, environ={"MEMORIX_DATA_DIR": str(scratch / "data")}) as project:
        checkout = project.checkout(finish_scan=True)
        before = {path: Version(path, checkout.source(path) or b"") for path in files}
        reformat(root, list(files), command)
        after = {path: Version(path, checkout.source(path) or b"") for path in files}
        formatted = {path: (root / path).read_bytes() for path in files}
        git(root, "checkout", "-q", ".")
        anchors: list[Anchor] = []
        for path, old in before.items():
            touched = [name for name in old.places if old.text(name) != after[path].text(name)]
            anchors += [
                anchor for name in touched for anchor in bind(checkout, "", [f"{path}::{name}"]).anchors
            ]
        for path, content in formatted.items():
            (root / path).write_bytes(content)
        commit(root)
        flagged = [v for v in judge(project.checkout(finish_scan=True), anchors) if v.state != "current"]
    for anchor, state, *_ in flagged if misses else ():
        name = anchor.symbol or ""
        old, new = ([token.text for token in side[anchor.path].tokens(name)] for side in (before, after))
        print(state, anchor.spec, repr(" ".join(list(difflib.unified_diff(old, new, n=4))[3:30]))[:300])
    return len(anchors), len(flagged)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("languages", nargs="*", metavar="LANGUAGE", help=", ".join(RUNS))
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--files", type=int, default=20, help="how many to take for each language")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="shows the tokens that differ")
    options = parser.parse_args()
    print("| language | repository | formatter | symbols reformatted | flagged |\n|" + " --- |" * 5)
    for language in options.languages or RUNS:
        repo, pattern, command = RUNS[language]
        if shutil.which(formatter := command.split()[0]):
            count = options.files * (10 if language in ("Go", "Ruby") else 1)  # theirs find little to change
            files = sample(find_repository(options.repos, repo), pattern, count, options.seed)
            with tempfile.TemporaryDirectory() as scratch:
                touched, flagged = measure(files, command, Path(scratch), options.misses)
            share = f"{flagged / touched:.1%} ({flagged})" if touched else "the formatter changed nothing"
            print(f"| {language} | {repo} | {formatter} | {touched} | {share} |", flush=True)


if __name__ == "__main__":
    main()
