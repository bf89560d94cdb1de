"""Past a limit there is a clear refusal under a memory cap. Below it, long input is served."""

import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from memorix import api
from memorix.core import limits
from memorix.core.config import Settings
from memorix.core.errors import MemorixError
from memorix.core.limits import size
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages.operations import query_wiki

CAP = 900_000_000  # of address space, which is less than the largest import
ROWS = {
    "A task or another text on stdin": "LARGEST_INPUT",
    "The part of a task": "TASK_READ",
    "A claim's text": "LONGEST_TEXT",
    "A sentence": "MOST_SENTENCE_TOKENS",
    "An anchor": "LONGEST_LABEL",
    "A claim's anchors": "MOST_ITEMS",
    "An import from a file": "LARGEST_IMPORT",
    "An import through a pipe": "LARGEST_PIPED_IMPORT",
    "`memorix.toml`": "LARGEST_CONFIG",
    "A page or a workflow": "LARGEST_PAGE",
    "Frontmatter": "LONGEST_FRONTMATTER",
    "Nesting": "DEEPEST",
    "A workflow's phases": "MOST_WORKFLOW_ITEMS",
    "A shared event": "LARGEST_EVENT_FILE",
    "A document that is ingested": "LARGEST_DOCUMENT",
    "A document given": "LARGEST_CHECKED",
    "A JUnit report": "LARGEST_REPORT",
    "A line of a transcript": "LARGEST_TRANSCRIPT_ROW",
    "One exchange": "LONGEST_PASSAGE",
    "The passages of a project": "MOST_PASSAGES",
    "A request to the dashboard": "LARGEST_DASHBOARD_REQUEST",
}


def test_the_page_states_every_limit_as_the_code_has_it():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text("utf-8")
    assert set(ROWS.values()) == {name for name in vars(limits) if name.isupper()}
    for start, name in ROWS.items():
        value = getattr(limits, name)
        stated = re.search(rf"(?m)^\| {re.escape(start)}[^|]*\| ([^|]*)", page)[1]
        assert stated.startswith(f"{size(value)} " if name.startswith("LARGEST") else f"{value:,} "), name
    defaults = Settings(Path())
    assert f"| A source file | {size(defaults.max_file_bytes)} |" in page


@pytest.fixture
def capped(shop, monkeypatch):
    """capped(*words) runs the command under the cap, on a stdin that never ends."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on address space")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    start = (
        f"import resource, runpy; resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}));"
        "runpy.run_module('memorix', run_name='__main__')"
    )

    def run(*words):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            [sys.executable, "-c", start, *words], cwd=shop.root, bufsize=0, **pipes
        ) as child:
            with suppress(BrokenPipeError):
                while True:
                    child.stdin.write(b"more of the same\n" * 60_000)
            return child.wait(), child.stdout.read().decode() + child.stderr.read().decode()

    return run


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("context -", 1, "over the limit of 64 MB"),
        ("remember -", 1, "over the limit of 64 MB"),
        ("check -", 1, "over the limit of 5 MB"),
        ("import -", 1, "over the limit of 200 MB for an import through a pipe"),
        ("hook --agent claude", 0, "over the limit of 64 MB"),
    ],
)
def test_a_stdin_that_never_ends_is_refused(capped, monkeypatch, words, status, said):
    monkeypatch.setenv("MEMORIX_HOOK_SECONDS", "300")
    ended, output = capped(*words.split())
    assert ended == status and said in output and len(output) < 300


def test_huge_files_are_refused_or_left_out_unread(shop, capped):
    names = ("huge.jsonl", "kb/pages/huge.md", "kb/workflows/huge.md", "shop/huge.py")
    for name in names:
        with (shop.root / name).open("wb") as file:
            file.truncate(2 * limits.LARGEST_IMPORT)
    status, output = capped("import", "huge.jsonl")
    assert status == 1 and "over the limit of 1 GB" in output
    status, output = capped("context", "Fix the timeout bug in Pool.acquire")
    assert status == 0 and "shop/pool.py" in output and "mend" in output


def aliases(levels):
    rows = (f"k{at}: &k{at} [{', '.join([f'*k{at - 1}'] * 9)}]\n" for at in range(1, levels))
    return "k0: &k0 word\n" + "".join(rows)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (aliases(12), "line 7: The frontmatter is over 250,000 characters with its aliases"),
        ("a: " + "[" * 100_000 + "\n", "line 2: The frontmatter is nested more than 20 deep"),
        ("k0: &k0 a\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}]\n" for n in range(99)), "nested more than 20"),
        ("a: &a [*a]\n", "line 2: The frontmatter is not valid YAML"),
        ("a: b\n" * 60_000, "line 2: The frontmatter is over 250,000 characters."),
    ],
    ids=["aliases", "brackets", "nested aliases", "a cycle", "size"],
)
def test_frontmatter_past_a_limit_is_refused_with_its_line(keys, message):
    with pytest.raises(markdown_files.Malformed, match=message):
        markdown_files.parse(f"---\n{keys}---\n")


def test_frontmatter_within_the_limits_may_nest_and_use_aliases():
    deepest = "[" * (limits.DEEPEST - 1) + "]" * (limits.DEEPEST - 1)
    assert markdown_files.parse(f"---\n{aliases(3)}deep: {deepest}\n---\n").meta["k2"] == [["word"] * 9] * 9


def test_a_claim_at_its_limits_is_stored_and_one_past_them_refused(project):
    text = ("The pool waits. " * limits.LONGEST_TEXT)[: limits.LONGEST_TEXT - 1] + "."
    assert api.remember(project, text, ["shop/pool.py"] * limits.MOST_ITEMS)["outcome"] == "stored"
    with pytest.raises(MemorixError, match="at most 500 items"):
        api.remember(project, "It waits.", ["shop/pool.py"] * (limits.MOST_ITEMS + 1))
    with pytest.raises(MemorixError, match="over the limit of 2,000"):
        api.remember(project, "It waits.", ["a" * (limits.LONGEST_LABEL + 1)])


def test_a_long_log_is_a_query_too(project):
    log = "".join(f"request{number} served\n" for number in range(200_000))
    assert [page["id"] for page in query_wiki(project, f"pool timeout\n{log}")["pages"]] == ["pool"]


@pytest.mark.parametrize("before", [0, 20_000, 40_000])
def test_a_long_log_is_served_wherever_its_traceback_is(workset, before):
    noise = "2027-01-31 10:00:00 INFO request served in 12 ms\n"
    failure = 'Traceback (most recent call last):\n  File "/srv/shop/pool.py", line 3, in acquire\n'
    found = workset(f"Why does this fail?\n{noise * before}{failure}{noise * (40_000 - before)}")
    assert found["start"][0]["path"] == "shop/pool.py"
