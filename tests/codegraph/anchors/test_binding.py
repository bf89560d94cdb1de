"""The places that a caller gives, and those that a note's text names."""

import json

import pytest

from memorix.codegraph.anchors import Anchor, Change
from memorix.core.errors import MemorixError

pytestmark = pytest.mark.quick

FILES = {
    "src/app/db.py": """
        POOL_TIMEOUT = 30
        RETRIES = 3


        class Pool:
            def acquire(self, key):
                return self.idle.pop(key, max_wait=5)

            def close_all(self):
                self.idle.clear()


        def run():
            return Pool()
    """,
    "src/app/retry.py": "def backoff(attempt):\n    return 2**attempt\n\n\ndef load_config():\n    pass\n",
    "src/app/util.py": "def load_config():\n    return {}\n",
    "src/web/util.py": "def escape_html(text):\n    return text\n",
    "tests/test_db.py": "def escape_html():\n    pass\n",
    "store/store.go": "package store\n\nfunc (s *Store) Flush() error { return nil }\n",
    "config.yaml": "cache:\n  max_entries: 100\n  max-age: 1h\n",
    "docs/guide.md": "# Guide\n\n## Cutting a release\n\nTag it.\n",
    "docs/設計 メモ.md": "# 設計\n",
    "Dockerfile": "FROM python\nEXPOSE 8080\n",
}
DB = "src/app/db.py"


def test_an_anchor_may_be_written_in_many_ways(repo, note):
    acquire = f"{DB}::Pool.acquire"
    ways = {
        f"./{acquire}()": acquire,
        f"{repo.root}/{acquire}": acquire,
        "src\\app\\db.py::Pool::acquire": acquire,
        f"{DB}::acquire": acquire,
        f"{DB}::app.db.Pool.acquire": acquire,
        f"{DB}:7": acquire,
        f"{DB}#L6-L7": acquire,
        f"{acquire}:5": acquire,
        "Pool.acquire": acquire,
        "db.py": DB,
        "src/app/": "src/app",
        "store/store.go::(*Store).Flush": "store/store.go::Store.Flush",
        "docs/guide.md#cutting-a-release": "docs/guide.md::Cutting a release",
        "docs/設計 メモ.md": "docs/設計 メモ.md",
    }
    assert {way: note(repo, way).specs for way in ways} == {way: [spec] for way, spec in ways.items()}


def test_an_anchor_that_names_nothing_says_why_and_what_to_do(repo, note):
    reasons = {
        f"{DB}::Pool.aquire": f"{DB} has no such symbol. Did you mean Pool.acquire?",
        f"{DB}::backoff": "Did you mean src/app/retry.py::backoff?",
        "src/db.py": f"there is no such file. Did you mean {DB}?",
        "util.py": "it could be in src/app/util.py or src/web/util.py. Say which.",
        "../other/db.py": "it is outside the project.",
        "::": "it names no file.",
    }
    for spec, reason in reasons.items():
        made = note(repo, spec)
        assert made.specs == []
        assert reason in str(made.unresolved[0])
        made.anchors = [made.unresolved[0].anchor]
        assert made.state() == "gone"


def test_a_symbol_behind_a_syntax_error_is_not_said_to_be_missing(repo, note):
    functions = "".join(f"\n\ndef {name}():\n    return 2\n" for name in ("second", "third"))
    repo.write({"torn.py": "def first():\n    return call(1,\n" + functions})
    assert note(repo, "torn.py::third").state() == "unknown"
    assert "torn.py has no such symbol" in str(note(repo, "torn.py::fourth").unresolved[0])


def test_a_text_is_bound_to_what_it_names_in_one_place(repo, note):
    texts = {
        "Pool.acquire blocks.": [f"{DB}::Pool.acquire"],
        "Call pool.close_all() at exit; see POOL_TIMEOUT.": [f"{DB}::Pool.close_all", f"{DB}::POOL_TIMEOUT"],
        "`backoff` has no ceiling.": ["src/app/retry.py::backoff"],
        "In retry.py, backoff has no ceiling.": ["src/app/retry.py::backoff"],
        f"Look at ({DB}).": [DB],
        f"It fails at {DB}:7.": [f"{DB}::Pool.acquire"],
        "Keep src/web/ free of SQL.": ["src/web"],
        "load_config in app/util.py is cached.": ["src/app/util.py::load_config"],
        "escape_html is not a test's helper.": ["src/web/util.py::escape_html"],
        "cache.max_entries is per process.": ["config.yaml::cache.max_entries"],
        "run() makes a pool each time.": [f"{DB}::run"],
        "The Pool is NEVER shared, and RETRIES is a total.": [f"{DB}::Pool", f"{DB}::RETRIES"],
        "config.yaml has a max-age.": ["config.yaml::cache.max-age"],
        "The Dockerfile pins nothing.": ["Dockerfile"],
        "See docs/guide.md#cutting-a-release first.": ["docs/guide.md::Cutting a release"],
        "调用Pool.acquire之前先看src/app/retry.py。": ["src/app/retry.py", f"{DB}::Pool.acquire"],
        "load_config is slow, and so is util.py.": [],
        "We run the pool with backoff and/or retries, e.g. in Node.js.": [],
        "See https://example.com/src/app/db.py and os.path.join().": [],
        "Never call subprocess.run() or lock.acquire() here.": [],
    }
    assert {text: note(repo, text=text).specs for text in texts} == texts


def test_a_claim_about_a_file_is_doubted_only_for_what_it_names(repo, note):
    made = note(repo, DB, text="The max_wait here is tuned for the proxy.")
    repo.replace(DB, "self.idle.clear()", "self.idle = {}")
    assert made.state() == "current"
    repo.replace(DB, "max_wait=5", "max_wait=9")
    assert (made.state(), made.change().summary) == ("changed", "max_wait: `5` became `9`")
    repo.replace(DB, ", max_wait=9", "")
    assert made.change().summary == "max_wait is no longer there"


def test_a_plain_word_is_watched_only_as_the_value_of_a_setting(repo, note):
    repo.write({"cli.py": 'MODE = "lazy"\nprint("Endpoint", "Methods")\n'})
    made = note(repo, "cli.py", text="The mode is lazy, and it lists each endpoint's Methods.")
    repo.replace("cli.py", "Methods", "Verbs")
    assert made.state() == "current"
    repo.replace("cli.py", "lazy", "eager")
    assert made.change().contradicts


def test_a_value_in_a_file_without_symbols_is_watched(repo, note):
    made = note(repo, text="The Dockerfile exposes port 8080.")
    repo.replace("Dockerfile", "python", "pypy")
    assert made.state() == "current"
    repo.replace("Dockerfile", "8080", "9090")
    assert made.change() == Change("EXPOSE: `8080` became `9090`", None, None, True, True)


def test_a_big_class_that_is_only_mentioned_is_not_doubted_for_every_method(repo, note):
    methods = "".join(f"    def step{n}(self, a):\n        return self.go(a, {n})\n" for n in range(80))
    repo.commit("Add", {"big.py": f"class BigMachine(Base):\n{methods}"})
    mentioned, given = note(repo, text="BigMachine is not thread-safe."), note(repo, "big.py::BigMachine")
    repo.replace("big.py", "(a, 7)", "(a, -7)")
    assert (mentioned.state(), given.state()) == ("current", "changed")
    repo.replace("big.py", "(Base)", "(Locked)")
    assert mentioned.state() == "changed"


def test_a_mention_in_a_half_written_file_is_not_kept_as_gone(repo, note):
    whole = "".join(f"def load_part{n}():\n    return {n}\n" for n in range(4))
    repo.write({"parts.py": f"broken = call(\n{whole}"})
    made = note(repo, text=" ".join(f"load_part{n}" for n in range(4)))
    repo.write({"parts.py": whole})
    assert "gone" not in {status.state for status in made.statuses()}
    made.confirm()
    assert [status.state for status in made.statuses()] == ["current"] * 4


def test_a_secret_in_the_code_is_neither_kept_nor_shown(repo, note):
    old, new = "ghp_" + "a1B2" * 9, "ghp_" + "c3D4" * 9
    repo.write({"auth.py": f'def login():\n    return connect(token="{old}")\n'})
    made = note(repo, "auth.py::login", "auth.py")
    assert "a1B2" not in json.dumps([anchor.to_json() for anchor in made.anchors])
    repo.commit()
    repo.replace("auth.py", old, new)
    made.anchors = made.anchors[:1]
    assert made.state() == "changed"
    assert "ghp_" not in made.change().summary


def test_a_stored_anchor_keeps_unknown_fields_and_drops_bad_ones():
    stored = {"path": "a.py", "line": "7", "commit": "--help", "colour": "red"}
    assert Anchor.from_json(stored).to_json() == {"path": "a.py", "colour": "red"}
    with pytest.raises(MemorixError, match='with a "path"'):
        Anchor.from_json({"symbol": "f"})
