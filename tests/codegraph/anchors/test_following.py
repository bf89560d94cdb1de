"""Renames and moves, and look-alikes that are neither."""

import pytest

BACKOFF = "def backoff(attempt):\n    return min(BASE * 2**attempt, CEILING)\n"
OTHER = "def jitter(delay):\n    return delay * random()\n"
POOL = "class Pool:\n    def acquire(self, key):\n        return self.idle.pop(key)\n"
WALK = "func (t *Tree) Walk(n *Node) {\n\tvisit(n)\n\tt.Walk(n.next)\n}\n"
SECTION = "# Guide\n\n## {}\n\nTag the commit, then push the tag.\n"

CASES = {
    "a renamed function": (
        {"a.py": BACKOFF},
        "a.py::backoff",
        {"a.py": BACKOFF.replace("backoff", "delay")},
        "moved a.py::delay",
    ),
    "a function in a file that was there": (
        {"a.py": BACKOFF, "b.py": OTHER},
        "a.py::backoff",
        {"a.py": "from b import backoff\n", "b.py": OTHER + BACKOFF},
        "moved b.py::backoff",
    ),
    "a function renamed and moved": (
        {"a.py": BACKOFF},
        "a.py::backoff",
        {"a.py": None, "b.py": BACKOFF.replace("backoff", "delay")},
        "moved b.py::delay",
    ),
    "a function moved and edited": (
        {"a.py": BACKOFF},
        "a.py::backoff",
        {"a.py": OTHER, "b.py": BACKOFF.replace("2", "3")},
        "changed b.py::backoff",
    ),
    "a function renamed and edited": (
        {"a.py": BACKOFF},
        "a.py::backoff",
        {"a.py": BACKOFF.replace("2", "3").replace("backoff", "delay")},
        "gone",
    ),
    "a method of a renamed class": (
        {"a.py": POOL},
        "a.py::Pool.acquire",
        {"a.py": POOL.replace("Pool", "Bag")},
        "moved a.py::Bag.acquire",
    ),
    "a method pulled up": (
        {"a.py": POOL},
        "a.py::Pool.acquire",
        {"a.py": "class Pool(Base):\n    pass\n", "b.py": POOL.replace("Pool", "Base")},
        "moved b.py::Base.acquire",
    ),
    "a renamed class": (
        {"a.py": POOL},
        "a.py::Pool",
        {"a.py": POOL.replace("Pool", "Bag")},
        "moved a.py::Bag",
    ),
    "a renamed class with a constructor": (
        {
            "Pool.java": "class Pool {\n"
            "  Pool(int size) { fill(size); }\n  static Pool of() { return new Pool(1); }\n}"
        },
        "Pool.java::Pool",
        {
            "Pool.java": None,
            "Bag.java": "class Bag {\n"
            "  Bag(int size) { fill(size); }\n  static Bag of() { return new Bag(1); }\n}",
        },
        "moved Bag.java::Bag",
    ),
    "a recursive method with its receiver renamed": (
        {"a.go": "package a\n" + WALK},
        "a.go::Tree.Walk",
        {"a.go": "package a\n" + WALK.replace("Tree", "Trie").replace("Walk", "Visit")},
        "moved a.go::Trie.Visit",
    ),
    "JavaScript that became TypeScript": (
        {"a.js": "export function wait(ms) { return sleep(ms, clock) }\n"},
        "a.js::wait",
        {"a.js": None, "a.ts": "export function wait(ms) { return sleep(ms, clock) }\n"},
        "moved a.ts::wait",
    ),
    "a renamed constant": (
        {"a.py": "TIMEOUT = 30\nRETRIES = 3\n"},
        "a.py::TIMEOUT",
        {"a.py": "RETRIES = 3\nPOOL_TIMEOUT = 30\n"},
        "moved a.py::POOL_TIMEOUT",
    ),
    "a constant in another file": (
        {"a.py": "POOL_TIMEOUT = 30\n" + OTHER},
        "a.py::POOL_TIMEOUT",
        {"a.py": OTHER, "limits.py": "POOL_TIMEOUT = 30\n"},
        "moved limits.py::POOL_TIMEOUT",
    ),
    "one of two like fields that were made private": (
        {"a.ts": "class Node {\n  index?: Slot[]\n  varIndex?: Slot[]\n}\n"},
        "a.ts::Node.index",
        {"a.ts": "class Node {\n  #index?: Slot[]\n  #varIndex?: Slot[]\n}\n"},
        "moved a.ts::Node.#index",
    ),
    "another constant with that value": (
        {"a.py": "TIMEOUT = 30\nRETRIES = 3\n"},
        "a.py::TIMEOUT",
        {"a.py": "RETRIES = 3\nDAYS = 30\n"},
        "gone",
    ),
    "a constant renamed in place": (
        {"a.py": "TIMEOUT = 30\nRETRIES = 3\n"},
        "a.py::TIMEOUT",
        {"a.py": "WAIT = 30\nRETRIES = 3\n"},
        "moved a.py::WAIT",
    ),
    "a key under a renamed parent": (
        {"a.yaml": "pool:\n  timeout: 30\n"},
        "a.yaml::pool.timeout",
        {"a.yaml": "database:\n  timeout: 30\n"},
        "moved a.yaml::database.timeout",
    ),
    "a renamed section": (
        {"a.md": SECTION.format("Releasing")},
        "a.md::Releasing",
        {"a.md": SECTION.format("How to ship")},
        "moved a.md::How to ship",
    ),
    "a copy that was there all along": (
        {"a.py": BACKOFF, "b.py": BACKOFF},
        "a.py::backoff",
        {"a.py": OTHER, "b.py": BACKOFF + OTHER},
        "gone",
    ),
    "another empty function": (
        {"a.py": "def start():\n    pass\n"},
        "a.py::start",
        {"a.py": "def stop():\n    pass\n"},
        "gone",
    ),
    "two new copies": (
        {"a.py": BACKOFF},
        "a.py::backoff",
        {"a.py": None, "b.py": BACKOFF, "c.py": BACKOFF},
        "unknown",
    ),
    "an old name that now only forwards": (
        {"a.py": BACKOFF},
        "a.py::backoff",
        {"a.py": "def backoff(attempt):\n    return b.backoff(attempt)\n", "b.py": BACKOFF},
        "changed",
    ),
    "a renamed file": ({"a.py": BACKOFF}, "a.py", {"a.py": None, "b.py": BACKOFF}, "moved b.py"),
    "a file moved and edited": (
        {"a.py": BACKOFF + POOL},
        "a.py",
        {"a.py": None, "lib/a.py": BACKOFF + POOL + OTHER},
        "moved lib/a.py",
    ),
    "another empty file": (
        {"a/__init__.py": ""},
        "a/__init__.py",
        {"a/__init__.py": None, "b/__init__.py": ""},
        "gone",
    ),
    "a renamed folder": (
        {"old/a.py": BACKOFF, "old/b.py": OTHER},
        "old/",
        {"old/a.py": None, "old/b.py": None, "new/a.py": BACKOFF, "new/b.py": OTHER},
        "moved new",
    ),
}


@pytest.mark.parametrize(("before", "spec", "after", "expected"), CASES.values(), ids=list(CASES))
def test_where_it_is_now(make_repo, note, before, spec, after, expected):
    repo = make_repo(before)
    made = note(repo, spec)
    repo.write(after)
    uncommitted = made.state()
    repo.commit()
    assert (uncommitted, made.state()) == (expected, expected)


def test_a_move_is_found_among_many_changed_files(make_repo, note):
    repo = make_repo({"a.py": BACKOFF})
    made = note(repo, "a.py::backoff")
    noise = {f"n{n}.py": f"def backoff(attempt):\n    return attempt + {n}\n" for n in range(60)}
    repo.commit("Reorganise", {"a.py": None, "z.py": BACKOFF.replace("backoff", "delay"), **noise})
    assert made.state() == "moved z.py::delay"


def test_confirming_anchors_to_the_new_place_and_shape(make_repo, note):
    repo = make_repo({"a.py": BACKOFF})
    made = note(repo, "a.py::backoff")
    repo.commit("Move", {"a.py": None, "lib/a.py": BACKOFF.replace("2", "3")})
    made.confirm()
    assert (made.specs, made.state()) == (["lib/a.py::backoff"], "current")
    repo.replace("lib/a.py", "3", "2")
    assert made.state() == "changed"


def test_confirming_without_the_symbol_does_not_fall_back_to_its_file(make_repo, note):
    repo = make_repo({"a.py": BACKOFF + OTHER})
    made = note(repo, "a.py::backoff")
    repo.write({"a.py": OTHER})
    made.confirm()
    assert (made.specs, made.state()) == (["a.py::backoff"], "gone")


def test_confirming_keeps_what_cannot_be_seen_from_here(make_repo, note):
    repo = make_repo({"a.py": BACKOFF})
    made = note(repo, "a.py::backoff")
    before = made.anchors
    repo.replace("a.py", "CEILING)", "")
    made.confirm()
    assert made.anchors == before
