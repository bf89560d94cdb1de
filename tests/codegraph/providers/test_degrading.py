"""What is served when a file is half-written, or a grammar is missing, unfit or too slow."""

import gc
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.codegraph import providers
from memorix.codegraph.providers import treesitter

PYTHON = b"class Pool:\n    def acquire(self):\n        return 1\n"
REPORT = f"""
import json
from memorix.codegraph import providers
print(json.dumps([
    providers.outline("a.py", {PYTHON!r})._asdict(),
    providers.outline("a.go", b"package a\\nfunc Get() {{}}\\n")._asdict(),
    providers.parse("a.py", b"") is None,
]))
"""


def outlines_with(tmp_path, module, text):
    """Outlines from a process in which `module` is replaced by `text`."""
    (tmp_path / f"{module}.py").write_text(text)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", REPORT], env=environment, capture_output=True, check=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("raise ImportError('no such wheel')", "tree-sitter-python does not load (no such wheel)"),
        ("from tree_sitter_java import language", "our query does not fit the installed tree-sitter-python"),
    ],
)
def test_lite_takes_over_only_the_language_whose_grammar_is_broken(tmp_path, text, reason):
    python, go, no_tree = outlines_with(tmp_path, "tree_sitter_python", text)
    assert (python["provider"], python["confidence"], no_tree) == ("lite", 0.5, True)
    assert reason in python["failure"]
    assert [symbol[0] for symbol in python["symbols"]] == ["Pool", "Pool.acquire"]
    assert (go["provider"], go["confidence"], go["failure"]) == ("tree-sitter", 1, None)


def test_lite_takes_over_everything_without_tree_sitter(tmp_path):
    python, go, _ = outlines_with(tmp_path, "tree_sitter", "raise ImportError('not installed')")
    assert python["failure"].startswith("python: not installed; reinstall Memorix")
    assert (python["unloaded_grammar"], go["unloaded_grammar"]) == ("python", "go")
    assert providers.grammar_loads("python") and providers.grammar_loads("go")
    assert go["symbols"][0][0] == "Get"


def test_a_workset_says_that_lite_took_over(make_repo, tmp_path, monkeypatch):
    (tmp_path / "tree_sitter_python.py").write_text("raise ImportError('no such wheel')")
    repo = make_repo({"pool.py": PYTHON})
    with monkeypatch.context() as broken:
        broken.setenv("PYTHONPATH", str(tmp_path))
        workset = repo.json("context", "Pool.acquire")
    assert (workset["snapshot"]["provider"], workset["snapshot"]["confidence"]) == ("lite", 0.5)
    assert {"name": "Pool.acquire", "line": 2, "end_line": 3} in workset["start"][0]["symbols"]
    [caution] = workset["cautions"]
    assert caution["kind"] == "provider" and "tree-sitter-python does not load" in caution["text"]
    mended = repo.json("index")["snapshot"]
    assert (mended["provider"], mended["confidence"]) == ("tree-sitter", 1)


@pytest.mark.parametrize("read", [providers.outline, providers.parse])
@pytest.mark.parametrize("text", [PYTHON, PYTHON + b"x = = 1\n"], ids=["sound", "broken"])
def test_nothing_holds_on_to_a_source_once_it_is_read(read, text):
    source = text * 2
    holders = sys.getrefcount(source)
    gc.disable()  # as in a parser process
    try:
        read("a.py", source)
        assert sys.getrefcount(source) == holders
    finally:
        gc.enable()


def test_lite_takes_over_a_file_that_takes_too_long(monkeypatch):
    monkeypatch.setattr(treesitter, "SECONDS_PER_FILE", -1)
    outline = providers.outline("a.py", PYTHON)
    assert (outline.provider, outline.failure) == ("lite", "python: parsing took too long")
    assert len(outline.symbols) == 2
    assert outline.unloaded_grammar is None


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "def get():\n    return open(1,\n"),
        ("a.py", "def get():\n"),
        ("a.py", "<<<<<<< HEAD\nLIMIT = 1\n=======\nLIMIT = 2\n>>>>>>> topic\n"),
        ("a.go", "package a\nfunc Get() {\n"),
        ("a.java", "class Pool { int size = 1 }"),
        ("a.tsx", "const A = () => <div><b></div"),
        ("a.lua", "function get()\n  open(1,\n"),
        ("a.scala", "object A {\n}\n/* and then"),
    ],
)
def test_a_half_written_file_is_not_called_whole(path, source):
    outline = providers.outline(path, source.encode())
    assert outline.coverage < 1 and outline.confidence < 1 and outline.failure is None


def test_one_bad_line_costs_little_coverage():
    outline = providers.outline("a.py", PYTHON * 50 + b"x = = 1\n" + PYTHON * 50)
    assert outline.provider == "tree-sitter" and 0.95 < outline.coverage < 1


def test_definitions_after_an_unclosed_bracket_are_still_found():
    outline = providers.outline("a.go", b"package a\nfunc Open() {\n\tif ok {\n}\nfunc Close() {}\n")
    assert [symbol.name for symbol in outline.symbols] == ["Open", "Close"]
    assert outline.coverage < 1


@pytest.mark.parametrize("path", ["a.py", "a.ts", "a.lua", "a.json", "a.toml", "a.yaml"])
def test_deep_nesting_is_survived(path):
    outline = providers.outline(path, b"x = " + b"[" * 3000 + b"]" * 3000)
    assert outline.failure is None and len(outline.symbols) <= 1


def test_names_stop_growing_in_deeply_nested_functions():
    outline = providers.outline("a.js", b"function f() {" * 500 + b"}" * 500)
    assert 10 < len(outline.symbols) < 30


PIECES = [*"{}[]()\"'`:=,#-\\ \n\t", "\n  ", "a", "def ", "class ", '"""', "/*", "```", "---", "é", "连"]


@pytest.mark.parametrize(
    "suffix", ["json", "toml", "yml", "ini", "properties", "md", "rst", "dart", "vue", "ex"]
)
@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_our_own_readers_take_any_text(suffix, pieces):
    source = "".join(pieces).encode()
    outline = providers.outline(f"a.{suffix}", source)
    assert outline.failure is None and 0 <= outline.coverage <= 1
    assert all(symbol.name and 0 <= symbol.start < symbol.end <= len(source) for symbol in outline.symbols)
