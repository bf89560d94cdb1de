"""Each parser of ours, on good samples that are spoiled at random: a result or its own error, and no hang.

For a longer, unseeded run: `pytest tests/inputs/test_fuzzing.py --hypothesis-profile=long`.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from memorix import api
from memorix.capture.conversations.runners import runs
from memorix.capture.conversations.shell import files, steps
from memorix.capture.imports.transfer import import_text
from memorix.capture.ingest import genres
from memorix.capture.ingest.commit_messages import explanation_in, lesson_of
from memorix.capture.passages.conversations import Intake
from memorix.capture.passages.transcripts import Transcript
from memorix.codegraph.anchors import bind
from memorix.codegraph.index.segment import read_segment
from memorix.codegraph.providers import LANGUAGES, headings, keys, lite
from memorix.core.config import config_notices, load_settings
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.notes import moment
from memorix.knowledge.documents.references import references
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages.links import links
from memorix.knowledge.workspace.workflows.junit import JUnitReport
from memorix.knowledge.workspace.workflows.reading import read_workflow
from memorix.repo import history, state
from memorix.repo.git import GitError, git
from memorix.repo.identity import normalise_origin
from memorix.surfaces.agents.document import Document
from memorix.surfaces.hooks.events import read_event

PIECES = (
    *"\n\t \0\\\"'`[]{}()<>:,.#*&!|=-/%$~?@é池²٣İ\u2028\x85\ufeff\U0001f600",
    *(
        "\n---\n",
        "```",
        "::",
        "..",
        "/*",
        "//",
        "<!--",
        "-->",
        "&a ",
        "*a",
        "- ",
        "\n  ",
        "\n## ",
        "null",
        '"""',
    ),
    *(
        "\\ud800",
        "\\UFFFFFFFF",
        "\\x",
        "-1",
        "1e999",
        "9" * 30,
        "9" * 5000,
        "[" * 1200,
        "a" * 300,
        "<<",
        "%00",
    ),
)
ODD = (
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    " ",
    "x",
    "\0",
    "\ud800",
    "../x",
    "9" * 5000,
    [],
    {},
    [[]],
    [1],
    {"a": 1},
)
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.sampled_from((0, 0, 0, 1, 3, 20, 999)), st.sampled_from(("", *PIECES))),
    max_size=5,
)
# The fixtures are shared between examples on purpose: what one leaves must not break the next.
shared = settings(suppress_health_check=list(HealthCheck))


def spoiled(*samples):
    def edit(text, edits):
        for place, dropped, piece in edits:
            at = place % (len(text) + 1)
            text = text[:at] + piece + text[at + dropped :]
        return text

    return st.builds(edit, st.sampled_from(samples), EDITS)


def reshaped(value, changes):
    """A copy of JSON data in which some values are of another type, or missing."""
    copy = json.loads(json.dumps(value))
    for place, other in changes:
        slots, pending = [], [copy]
        for holder in pending:
            for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
                slots.append((holder, key))
                pending += [holder[key]] if isinstance(holder[key], dict | list) else []
        if slots:
            holder, key = slots[place % len(slots)]
            if other is ...:
                del holder[key]
            else:
                holder[key] = json.loads(json.dumps(other))
    return copy


CHANGES = st.lists(st.tuples(st.integers(0, 999), st.sampled_from((..., *ODD))), max_size=3)


pytestmark = pytest.mark.usefixtures("no_hang")


CODE = (
    'import os\nclass A(B):\n    def f(self, x="(") -> int:\n        """d"""\n        return g(x)\n',
    "package a\n/* c */ pub fn f<T>(x: T) { g('}') }\nimpl A for B {\n  public void h() {\n }\n}\n",
    "defmodule A do\n  def f(x) do\n  end\nend\nfunction M.g()\nend\nCREATE TABLE t (a int);\nall: a\n\tb\n",
)
CONFIGS = (
    '{"a": {"b": [1, {"c": "d"}]}, // e\n "f": null}',
    "a:\n  b: |\n    c: d\n  - e: &f [g]\n---\nh: i\n",
)
TOML = '[project]\nenabled = true\n[codegraph]\nexclude_patterns = [\n  "a/",\n]\nmax_files = 5\n[a."b.c"]\n'
PAGE = (
    "---\nid: a\ntitle: 'A: b'\ntags: [a, b]\nstatus: accepted\nglobs: *.ts\n---\n# A\n\nB\n===\n"
    f"{markdown_files.START}\n- Use `a/b.py::C` [d](e.md#f), not [[g|h]].[^i]\n{markdown_files.END}\n"
    "## Decision\n\nNever run:\n```sh\nmake a # b\n```\n| a | b |\n| - | - |\n| c | d |\n"
)
WORKFLOW = (
    "---\nid: a\ntitle: A\nversion: 2\ntriggers: a, b\nphases:\n  - title: One\n    gates: [a]\n"
    "    branches:\n      - when: b\n        goto: one\n  - Two\n---\n# A\n## One\nDo it.\n"
)


def assert_within(outline, source):
    for symbol in outline.symbols:
        assert 0 <= symbol.start <= symbol.end <= len(source) and 1 <= symbol.line <= source.count(b"\n") + 1


@given(st.sampled_from([name for name, one in LANGUAGES.items() if one.role == "code"]), spoiled(*CODE))
def test_lite(language, text):
    assert_within(lite.outline(language, text.encode()), text.encode())


@given(spoiled(*CONFIGS, TOML, PAGE))
def test_key_and_heading_outlines(text):
    for provider, names in ((keys, ("json", "yaml", "toml", "ini")), (headings, ("markdown", "rst"))):
        for name in names:
            assert_within(provider.outline(name, text.encode()), text.encode())


@given(spoiled(PAGE.replace("*.ts", "a"), WORKFLOW))
def test_frontmatter_zones_and_links(text):
    with suppress(markdown_files.Malformed):
        document = markdown_files.parse(text)
        assert text.endswith(document.body)
        list(links(document)), document.strings("tags"), document.line_of("title")
        if parts := markdown_files.zones(text):
            assert markdown_files.zones(markdown_files.joined(parts)).generated == parts.generated


@given(spoiled(WORKFLOW))
def test_workflows(text):
    workflow, problems = read_workflow("a.md", text)
    assert (workflow is None) == any(problem.is_error for problem in problems)


@given(spoiled(PAGE), st.sampled_from(["instructions", "decision", "memory", "named"]), st.booleans())
@example("## Decision\n\n| a |\n| - |\n| |\n", "decision", True)
def test_ingested_documents(text, genre, is_markdown):
    statements, _ = genres.read("a.md" if is_markdown else "a.rst", text, genre)
    assert all(one.text.strip() for one in statements)
    assert all(1 <= one.line <= text.count("\n") + 1 for one in references(text))


@shared
@given(text=spoiled(TOML))
def test_settings(tmp_path, text):
    (tmp_path / "memorix.toml").write_bytes(text.encode())
    found = load_settings(tmp_path)
    assert found.max_files > 0 and (found.faults or not found.lost)
    config_notices(tmp_path)


@given(
    spoiled('{\n  // a\n  "s": {"b": [1, "c",], /* d */},\n}\n', "[s]\nb = [1] # c\n[t.u]\n"), st.booleans()
)
def test_the_editors_of_agents_settings(text, is_json):
    document = Document(Path("a.json" if is_json else "a.toml"), text)
    with suppress(ValueError):  # which `Document` promises, and setup reports with the file's name
        document.put(("s", "memorix"), {"command": "memorix"})
        assert document.get(("s", "memorix")) == {"command": "memorix"}


@given(spoiled('<testsuites><testsuite name="a" failures="1"><testcase classname="b" name="c">'
               '<failure message="d">e</failure></testcase></testsuite></testsuites>',
               '<?xml version="1.0" encoding="utf-8"?><testsuite errors="1"/>'))  # fmt: skip
def test_junit_reports(text):
    with suppress(MemorixError):
        (report := JUnitReport()).add(text.encode(), "a.xml")
        assert not report.passed & report.failed.keys()


@given(spoiled("2027-01-31", "1970-01-01T00:00:00+23:00", "9998-12-31 23:59 UTC", "3 Feb 2027", "9999w"))
def test_dates(text):
    with suppress(MemorixError):
        assert datetime.fromisoformat(moment(text, day_end=True, after=datetime(2027, 1, 1, tzinfo=UTC)))


@given(
    spoiled('Revert "Fix #1: the pool (#2)"\n\nThis reverts commit abcdef1.\nIt leaked, because\n* a b.\n')
)
def test_commit_messages(message):
    assert (lesson := lesson_of(message)) is None or lesson.text.strip()
    assert all(map(str.strip, explanation_in(message)[1:]))


@given(
    spoiled(
        "cd a && bash -lc 'uv run pytest \"a b\" 2>&1' | tail -3; cat <<EOF > b\nc\nEOF\nsed -i s/a/b/ c"
    ),
    spoiled("FAILED a.py::b - c\n=== 1 failed, 2 passed in 0.1s ===\n", "ok  \ta\t0.1s\n"),
    st.sampled_from([None, 0, 1]),
)
def test_shell_commands_and_test_output(command, output, status):
    files(found := steps(command, Path("nowhere")))
    assert all(run.state in ("passed", "failed", "unknown") for run in runs(found, output, status))


EVENT = {
    "hook_event_name": "PostToolUse",
    "session_id": "a",
    "cwd": "a",
    "workspace_roots": ["a"],
    "prompt": "b",
    "tool_input": {"command": ["bash", "-lc", "pytest"], "file_path": "a.py", "workdir": "b", "edits": [{}]},
    "tool_response": {"stdout": "1 passed", "exit_code": 0, "content": [{"text": "Exit code: 1"}]},
}


@given(
    CHANGES, st.sampled_from(["claude", "codex", "cursor", "gemini", ""]), st.sampled_from(["Bash", "Edit"])
)
def test_hook_events(changes, agent, tool):
    with suppress(MemorixError):
        if event := read_event(reshaped({**EVENT, "tool_name": tool}, changes), agent, "", None):
            assert isinstance(event.exit_code, int | None) and isinstance(event.command + event.output, str)


SAID = "The root cause is that `Pool.acquire` never releases the lock. Always release it first."
ROWS = [
    {"type": "user", "cwd": "a", "sessionId": "a", "message": {"content": SAID}},
    {
        "type": "assistant",
        "message": {"content": [{"type": "text", "text": SAID}, {"name": "memorix_store"}]},
    },
    {"type": "turn_context", "payload": {"cwd": "a"}},
    {
        "type": "event_msg",
        "payload": {"type": "item_completed", "item": {"type": "AgentMessage", "text": SAID}},
    },
]


@shared
@given(changes=CHANGES, said=spoiled(SAID), client=st.sampled_from(["claude", "codex"]))
def test_transcripts(shop, project, tmp_path, changes, said, client):
    text = "\n".join(map(json.dumps, reshaped(ROWS, changes))).replace(SAID, json.dumps(said)[1:-1])
    (file := tmp_path / "a.jsonl").write_text(
        text.replace('"cwd": "a"', f'"cwd": {json.dumps(str(shop.root))}')
    )
    Intake(project).read(Transcript(file, client, "a", str(shop.root)))
    assert all(one.text.strip() for passage in project.passages.select("TRUE") for one in passage.sentences)


OBSERVATION = {
    "id": 1,
    "entityName": "pool",
    "type": "gotcha",
    "title": "Waits",
    "narrative": "It waits.",
    "status": "active",
    "facts": ["a"],
    "filesModified": ["shop/pool.py"],
    "concepts": ["b"],
    "createdAt": "2026-01-01T00:00:00Z",
    "topicKey": "c",
    "projectId": "d/e",
    "revisionCount": 2,
    "commitHash": "abcdef1",
    "sessionId": "s",
}
IMPORTS = {
    "notes": [
        {"text": "It waits.", "anchors": ["shop/pool.py::Pool"], "tags": "a", "valid_to": "2030-01-01"}
    ],
    "graph": [
        {"type": "entity", "name": "a", "entityType": "b", "observations": ["It waits."]},
        {"type": "relation", "from": "a", "to": "b", "relationType": "uses"},
    ],
    "typescript": [
        {
            "projectId": "d/e",
            "observations": [OBSERVATION],
            "sessions": [{"id": "s", "summary": "We did it."}],
        }
    ],
}


@pytest.mark.parametrize("kind", [*IMPORTS, "export"])
def test_imports(project, shop, open_project, tmp_path, kind):
    theirs = open_project(
        shop, environ={"MEMORIX_DATA_DIR": str(tmp_path / "theirs"), "MEMORIX_WORKER": "off"}
    )
    claim = api.remember(theirs, "Pool.acquire waits.", tags=["a"])["id"]
    sample, numbers = IMPORTS.get(kind) or list(map(json.loads, api.export_ledger(theirs))), count()
    ids = {claim, *(record["id"] for record in sample[1:])} if kind == "export" else ()

    @settings(shared, max_examples=settings().max_examples // 3)
    @given(CHANGES)
    def run(changes):
        text, number = "\n".join(map(json.dumps, reshaped(sample, changes))), next(numbers)
        for id_ in ids:  # or all but the first would be skipped as known
            text = text.replace(id_, f"{id_[:-5]}{number:05}")
        with suppress(MemorixError):
            import_text(project, text.replace("waits", f"waits for number {number}"))

    run()
    assert api.check(project)["claims"] and api.context(project, "Why does Pool.acquire wait?")["start"]


@shared
@given(spec=spoiled("shop/pool.py::Pool.acquire", "shop/pool.py:2-3", "./shop/", "Pool.acquire()", "a.py#L1"))
def test_anchors_and_mentions(project, spec):
    with suppress(MemorixError):
        for anchor in bind(project.checkout(), f"See `{spec}`.", [spec]).anchors:
            assert not anchor.path.startswith(("/", "../"))


@given(spoiled("https://me:pw@example.com:22/a/b.git", "git@example.com:a/b", "file:///a/b", "../a"))
def test_remotes(url):
    # Git's configuration can hold no NUL.
    assert normalise_origin(url.replace("\0", ""), Path("nowhere").absolute())


@shared
@given(edits=EDITS, command=st.sampled_from(["status", "ls-files", "log"]))
def test_gits_output(shop, tmp_path, monkeypatch, edits, command):
    """As a wrapper script, or a git that is killed, may leave it."""

    def garbling(root, *words, **options):
        output = git(root, *words, **options)
        for place, dropped, piece in edits if command in words else ():
            at = place % (len(output) + 1)
            output = output[:at] + piece.encode() + output[at + dropped :]
        return output

    for module in (state, history):
        monkeypatch.setattr(module, "git", garbling)
    with suppress(GitError):
        assert all(
            isinstance(path, str) for path in state.GitWorktree(shop.root, tmp_path / "a").status().changed
        )
        list(history.read_commits(shop.root, ["HEAD"]))


@shared
@given(place=st.integers(0, 1 << 20), change=st.integers(0, 255))
def test_index_segments(project, tmp_path_factory, place, change):
    whole = min(project.home.rglob("*.segment"))
    data, copy = bytearray(whole.read_bytes()), tmp_path_factory.mktemp("segment") / "copy"
    data[place % len(data)] ^= change
    copy.write_bytes(data if change else data[: place % len(data)])
    with suppress(ValueError):  # on which the shelf drops it
        found, expected = read_segment(copy), read_segment(whole)
        assert found.keys == expected.keys  # only padding was hit
        assert all(found.arrays[name].tobytes() == array.tobytes() for name, array in expected.arrays.items())
