"""One file in each language goes through all six states."""

from typing import NamedTuple

import pytest

from memorix.codegraph import providers
from memorix.codegraph.anchors import Change
from memorix.codegraph.verdicts import change_behind, weigh


class Sample(NamedTuple):
    path: str
    source: str  # `30` is the one value inside every anchored symbol
    restyled: str
    symbols: str  # separated by `|`


SAMPLES = [
    Sample(
        "pool.py",
        "LIMIT = {'wait': 30}\nclass Pool:\n    def acquire(self, key):\n        return self.take(key, 30)\n",
        'LIMIT = {\n  "wait": 30,\n}\n\n\nclass Pool():\n  """Doc."""\n  def acquire(\n    self, key,\n  ):\n'
        "    # why\n    return (self.take(key, 30))\n",
        "LIMIT|Pool|Pool.acquire",
    ),
    Sample(
        "pool.js",
        "export const LIMIT = {wait: 30};\nclass Pool {\n"
        "  acquire(key) { return take(k => k, 'a', 30); }\n}\n",
        'export const LIMIT = {\n  "wait": 30,\n}\nclass Pool {\n  /** Doc. */\n  acquire(key) {\n'
        '    return take((k) => k, "a", 30)\n  }\n}\n',
        "LIMIT|Pool|Pool.acquire",
    ),
    Sample(
        "pool.ts",
        "export const LIMIT = {wait: 30};\nclass Pool {\n"
        "  acquire(key: A | B) { return take(key, 30); }\n}\n",
        "export const LIMIT = {\n  wait: 30,\n}\nclass Pool {\n  acquire(\n    key:\n      | A\n      | B,\n"
        "  ) {\n    return take(key, 30) // why\n  }\n}\n",
        "LIMIT|Pool|Pool.acquire",
    ),
    Sample(
        "pool.tsx",
        "export function Pool(key: Key) { return <Row wait={30} id='a'>Free <b>now</b></Row>; }\n",
        'export function Pool(key: Key) {\n  return (\n    <Row wait={30} id="a">\n      Free{" "}\n'
        "      <b>now</b>\n    </Row>\n  )\n}\n",
        "Pool",
    ),
    Sample(
        "pool.go",
        "package pool\nconst Limit = 30*time.Second\ntype Pool struct { idle [30]Conn }\n"
        "func (p *Pool) Acquire(key string) (error) { if (p.full) { return p.take(key, 30) }; return nil }\n",
        "package pool\n\nconst Limit = 30 * time.Second\n\ntype Pool struct {\n\tidle [30]Conn // why\n}\n\n"
        "func (p *Pool) Acquire(key string) error {\n\tif p.full {\n\t\treturn p.take(\n"
        "\t\t\tkey, 30,\n\t\t)\n"
        "\t}\n\treturn nil\n}\n",
        "Limit|Pool|Pool.Acquire",
    ),
    Sample(
        "pool.rs",
        "const LIMIT: Wait = secs(30);\nstruct Pool { idle: [Conn; 30] }\n"
        "impl Pool {\n    fn acquire(&self, key: Key) -> Conn { key.map(|k| self.take(k, 30)) }\n}\n",
        "const LIMIT: Wait =\n    secs(30);\nstruct Pool {\n    /// Doc.\n    idle: [Conn; 30],\n}\n"
        "impl Pool {\n    fn acquire(\n        &self,\n        key: Key,\n    ) -> Conn {\n"
        "        key.map(|k| {\n            self.take(k, 30)\n        })\n    }\n}\n",
        "LIMIT|Pool|Pool.acquire",
    ),
    Sample(
        "Pool.java",
        "class Pool {\n  static final Wait LIMIT = secs(30);\n"
        "  Conn acquire(Key key) { if (full) wait(30); return take(key); }\n}\n",
        "class Pool\n{\n  final static Wait LIMIT =\n    secs(30);\n  /** Doc. */\n"
        "  Conn acquire(Key key)\n  {\n"
        "    if (full) {\n      wait(30);\n    }\n    return take(key);\n  }\n}\n",
        "Pool.LIMIT|Pool|Pool.acquire",
    ),
    Sample(
        "pool.c",
        "#define LIMIT secs(30)\nstruct pool { conn idle[30]; };\n"
        "conn *acquire(key k) { if (full) wait(30); return take(k); }\n",
        "#define LIMIT \\\n  secs(30)\nstruct pool\n{\n  conn idle[30]; /* why */\n};\n"
        "conn*\nacquire(key k)\n{\n  if (full) {\n    wait(30);\n  }\n  return (take(k));\n}\n",
        "LIMIT|pool|acquire",
    ),
    Sample(
        "pool.cpp",
        "const Wait kLimit = secs(30);\nclass Pool {\n"
        "  Conn acquire(Key &key) { return take(key, 30); }\n};\n",
        "const Wait kLimit =\n  secs(30);\nclass Pool\n{\n  Conn acquire(Key& key)\n  {\n"
        "    return take(key, 30); // why\n  }\n};\n",
        "kLimit|Pool|Pool.acquire",
    ),
    Sample(
        "Pool.cs",
        "class Pool {\n  const Wait Limit = 30 * Second;\n"
        "  Conn Acquire(Key key) { return Take(k => k, 30); }\n}\n",
        "class Pool\n{\n    const Wait Limit =\n        30 * Second;\n    /// Doc.\n"
        "    Conn Acquire(Key key)\n"
        "    {\n        return Take((k) => k, 30);\n    }\n}\n",
        "Pool.Limit|Pool|Pool.Acquire",
    ),
    Sample(
        "pool.rb",
        "LIMIT = {:wait => 30}\nclass Pool\n  def acquire key\n    take key, 'a', 30\n  end\nend\n",
        "LIMIT = {\n  wait: 30,\n}\nclass Pool\n  # Doc.\n  def acquire(key)\n"
        '    take(key, "a", 30)\n  end\nend\n',
        "LIMIT|Pool|Pool.acquire",
    ),
    Sample(
        "pool.php",
        "<?php\nconst LIMIT = array('wait' => 30);\n"
        "class Pool {\n  function acquire($key) { return take($key, NULL, 30); }\n}\n",
        '<?php\nconst LIMIT = [\n    "wait" => 30,\n];\nclass Pool\n{\n    /** Doc. */\n'
        "    function acquire($key)\n"
        "    {\n        return take($key, null, 30);\n    }\n}\n",
        "LIMIT|Pool|Pool.acquire",
    ),
    Sample(
        "Pool.kt",
        "val LIMIT = secs(30)\nclass Pool {\n  fun acquire(key: Key): Conn { return take(key, 30); }\n}\n",
        "val LIMIT =\n    secs(30)\nclass Pool {\n    /** Doc. */\n    fun acquire(\n"
        "        key: Key,\n    ): Conn {\n"
        "        return take(key, 30)\n    }\n}\n",
        "LIMIT|Pool|Pool.acquire",
    ),
    Sample(
        "Pool.swift",
        "let limit = secs(30)\nclass Pool {\n"
        "  func acquire(key: Key) { if (full) { take(key, [30]); } }\n}\n",
        "let limit =\n    secs(30)\nclass Pool {\n    /// Doc.\n    func acquire(key: Key) {\n"
        "        if full {\n"
        "            take(key, [\n                30,\n            ])\n        }\n    }\n}\n",
        "limit|Pool|Pool.acquire",
    ),
    Sample(
        "pool.sh",
        "LIMIT=wait:30\nfunction acquire { if test `full`; then sleep 30; fi; }\n",
        "LIMIT=wait:30 # why\nacquire() {\n\tif test $(full)\n\tthen\n\t\tsleep 30\n\tfi\n}\n",
        "LIMIT|acquire",
    ),
    Sample(
        "pool.lua",
        "function acquire(key)\n  return take(key, 'a', 30)\nend\n",
        'function acquire( key )\n    -- why\n    return take(key, "a", 30)\nend\n',
        "acquire",
    ),
    Sample(
        "pool.ipynb",
        '{"cells": [{"cell_type": "code", "source": "def acquire():\\n  return take(30)"}]}\n',
        '{"cells": [\n{"cell_type": "code", "source": ["def acquire():\\n", "    return take( 30 )"]}]}\n',
        "acquire",
    ),
    Sample(
        "pool.tf",
        'resource "pool" "main" {\n  wait=30\n  modes=["lazy"]\n}\n',
        'resource "pool" "main" {\n  wait  = 30 // why\n  modes = [\n    "lazy",\n  ]\n}\n',
        "pool.main|pool.main.wait",
    ),
    Sample(
        "pool.sql",
        "create table pool (id int, wait int default 30);\n",
        'CREATE TABLE "pool" (\n  id INT, -- why\n  wait INT DEFAULT 30\n);\n',
        "pool|pool.wait",
    ),
    Sample(
        "pool.mk",
        "WAIT=30\ndrain:\n\tsleep 30\n",
        "WAIT = 30\n# why\ndrain:\n\tsleep \\\n\t  30\n",
        "WAIT|drain",
    ),
    Sample(
        "pool.dockerfile",
        "FROM a AS pool\nENV WAIT=30\n",
        "FROM a AS pool\n# why\nENV  WAIT=30\n",
        "pool|WAIT",
    ),
    Sample("pool.cmake", "set(WAIT 30)\n", "set( WAIT # why\n  30 )\n", "WAIT"),
    Sample(
        "pool.css", ".pool{z-index:30;color:#FFF}\n", ".pool {\n  z-index: 30;\n  color: #fff;\n}\n", "pool"
    ),
    Sample(
        "pool.json",
        '{"pool": {"wait": 30, "mode": "lazy"}}\n',
        '{\n  "pool": {\n    "wait": 30,\n    "mode": "lazy"\n  }\n}\n',
        "pool|pool.wait",
    ),
    Sample(
        "pool.yaml",
        "pool:\n  wait: 30\n  modes:\n  - 'lazy'\n",
        "pool:\n    wait: 30 # why\n    modes:\n        - lazy\n",
        "pool|pool.wait",
    ),
    Sample(
        "pool.toml",
        "[pool]\nwait=30\nmodes=['lazy']\n",
        '[pool]\nwait  = 30 # why\nmodes = [\n  "lazy",\n]\n',
        "pool|pool.wait",
    ),
    Sample(
        "pool.ini",
        "[pool]\nwait=30\nmode=lazy\n",
        "[pool]\n; why\nwait = 30\nmode = lazy\n",
        "pool|pool.wait",
    ),
    Sample("pool.properties", "pool.wait=30\n", "# why\npool.wait = 30\n", "pool.wait"),
    Sample(
        "pool.md",
        "# Limits\n\nA caller waits *up to* 30 seconds:\n\n* then it fails\n",
        "Limits\n======\n\nA caller waits _up to_\n30 seconds:\n\n- then it fails\n",
        "Limits",
    ),
    Sample(
        "pool.rst",
        "Limits\n======\n\nA caller waits up to 30 seconds.\n",
        "Limits\n------\n\nA caller waits\nup to 30 seconds.\n",
        "Limits",
    ),
]


def test_there_is_a_sample_for_every_grammar_and_format():
    needed = {
        name
        for name, it in providers.LANGUAGES.items()
        if it.grammar or it.reader or it.role in ("config", "document")
    }
    assert needed <= {providers.language_of(sample.path) for sample in SAMPLES}


@pytest.fixture
def everything(make_repo, note):
    repo = make_repo({"README": "Start."})
    repo.git("switch", "-qc", "feature")
    repo.commit("Add pools", {f"old/{sample.path}": sample.source.encode() for sample in SAMPLES})
    specs = [f"old/{sample.path}::{name}" for sample in SAMPLES for name in sample.symbols.split("|")]
    made = note(repo, *specs, text="It is 30.")
    assert made.specs == specs
    return repo, made


def rewrite(repo, edit, folder="old"):
    files = {f"old/{sample.path}": None for sample in SAMPLES}
    return repo.commit("Rewrite", files | {f"{folder}/{it.path}": edit(it).encode() for it in SAMPLES})


def other_than(state, made):
    return {status.anchor.spec: status.state for status in made.statuses() if status.state != state}


def test_another_style_and_crlf_keep_every_anchor_current(everything):
    repo, made = everything
    rewrite(repo, lambda sample: sample.restyled.replace("\n", "\r\n"))
    assert other_than("current", made) == {}


def test_a_new_value_changes_every_anchor_and_contradicts_the_claim(everything):
    repo, made = everything
    commit = rewrite(repo, lambda sample: sample.source.replace("30", "60"))
    rewrite(repo, lambda sample: sample.restyled.replace("30", "60"))
    assert other_than("changed", made) == {}
    checkout = made.project.checkout()
    changes = {
        status.anchor.spec: change_behind(checkout, weigh(checkout, made.text, [status]).doubts[0])
        for status in made.statuses()
    }
    del changes["old/pool.sh::LIMIT"]  # one word to the shell
    expected = Change("`30` became `60`", commit, "Rewrite", True, False)
    assert {spec: change for spec, change in changes.items() if change != expected} == {}


def test_every_anchor_follows_its_file_through_a_restyling_move(everything):
    repo, made = everything
    rewrite(repo, lambda sample: sample.restyled, "new")
    assert other_than("moved", made) == {}
    assert [status.now for status in made.statuses()] == [spec.replace("old/", "new/") for spec in made.specs]


def test_every_anchor_is_gone_from_an_emptied_file(everything):
    repo, made = everything
    rewrite(repo, lambda sample: "{}" if sample.path.endswith(".json") else "")
    assert other_than("gone", made) == {}


def test_every_anchor_is_elsewhere_on_a_branch_that_never_had_it(everything):
    repo, made = everything
    repo.git("switch", "-q", "main")
    assert other_than("elsewhere", made) == {}
    repo.git("switch", "-q", "feature")
    assert other_than("current", made) == {}


def test_every_anchor_is_unknown_in_the_middle_of_a_merge(everything):
    repo, made = everything
    conflict = "<<<<<<< HEAD\n{}=======\n{}>>>>>>> other\n"
    for sample in SAMPLES:
        lines = sample.source.splitlines(keepends=True)
        text = "".join(conflict.format(it, it.replace("30", "60")) if "30" in it else it for it in lines)
        repo.write({f"old/{sample.path}": text.encode()})
    assert other_than("unknown", made) == {}


def test_code_that_is_cut_off_is_unknown_or_still_current(everything):
    repo, made = everything
    code = [it for it in SAMPLES if providers.LANGUAGES[providers.language_of(it.path)].grammar]
    repo.write({f"old/{it.path}": it.source[: it.source.rindex("30") - 1].encode() for it in code})
    assert {spec: state for spec, state in other_than("unknown", made).items() if state != "current"} == {}
