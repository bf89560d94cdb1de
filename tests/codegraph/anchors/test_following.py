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
        "changed a.py::delay",
    ),
    "a function that was renamed and gained an argument": (
        {"a.py": BACKOFF},
        "a.py::backoff",
        {
            "a.py": OTHER
            + "def delay(attempt, ceiling=CEILING):\n    return min(BASE * 2**attempt, ceiling)\n"
        },
        "changed a.py::delay",
    ),
    "a function that became a method with another name": (
        {"a.py": BACKOFF, "b.py": POOL},
        "a.py::backoff",
        {
            "a.py": OTHER,
            "b.py": POOL + "    def wait(self, attempt):\n        return min(BASE * 2**attempt, CEILING)\n",
        },
        "changed b.py::Pool.wait",
    ),
    "a Go method that was renamed and gained a context": (
        {"a.go": "package a\n" + WALK},
        "a.go::Tree.Walk",
        {"a.go": "package a\n" + WALK.replace("Walk(n", "WalkContext(ctx, n")},
        "changed a.go::Tree.WalkContext",
    ),
    "a class renamed and edited": (
        {"a.py": POOL},
        "a.py::Pool",
        {"a.py": POOL.replace("Pool", "Bag").replace("pop(key)", "pop(key, spare)")},
        "changed a.py::Bag",
    ),
    "a section renamed and edited": (
        {"a.md": SECTION.format("Releasing")},
        "a.md::Releasing",
        {"a.md": SECTION.format("Shipping").replace("Tag", "Sign and tag")},
        "changed a.md::Shipping",
    ),
    "a like function that was there all along": (
        {"a.py": BACKOFF + BACKOFF.replace("2", "3").replace("backoff", "delay")},
        "a.py::backoff",
        {"a.py": BACKOFF.replace("2", "3").replace("backoff", "delay")},
        "gone",
    ),
    "the new name of a like function": (
        {"a.py": BACKOFF + BACKOFF.replace("2", "3").replace("backoff", "delay")},
        "a.py::backoff",
        {"a.py": BACKOFF.replace("2", "3").replace("backoff", "pause")},
        "gone",
    ),
    "an unlike function in its place": ({"a.py": BACKOFF}, "a.py::backoff", {"a.py": OTHER}, "gone"),
    "a constant in a class of another file": (
        {"a.py": "TIMEOUT = 30\n" + OTHER, "b.py": POOL},
        "a.py::TIMEOUT",
        {"a.py": OTHER, "b.py": POOL + "    TIMEOUT = 30\n"},
        "moved b.py::Pool.TIMEOUT",
    ),
    "a constant that became a field": (
        {"a.py": "MAX_RETRIES = 3\n" + POOL},
        "a.py::MAX_RETRIES",
        {"a.py": POOL + "    max_retries: ClassVar[int] = 3\n"},
        "moved a.py::Pool.max_retries",
    ),
    "a constant that became an attribute": (
        {"a.py": "MAX_WAIT = 3 * 60\n" + POOL},
        "a.py::MAX_WAIT",
        {"a.py": POOL + "    def __init__(self):\n        self._max_wait = 3 * 60\n        self.idle = []\n"},
        "moved a.py::Pool.__init__",
    ),
    "an attribute whose value only starts alike": (
        {"a.py": "MAX_WAIT = 3\n" + POOL},
        "a.py::MAX_WAIT",
        {"a.py": POOL + "    def __init__(self):\n        self.max_wait = 3 * 60\n"},
        "gone",
    ),
    "a constant that became a static member": (
        {"a.ts": "export const MAX_RETRIES = 3;\nclass Pool {}\n"},
        "a.ts::MAX_RETRIES",
        {"a.ts": "class Pool {\n  private static readonly maxRetries = 3;\n}\n"},
        "moved a.ts::Pool.maxRetries",
    ),
    "a constant in another class": (
        {"A.java": "class A {\n  private static final long LIMIT = 1;\n  void run() {}\n}\n"},
        "A.java::A.LIMIT",
        {
            "A.java": "class A {\n  void run() {}\n}\n",
            "B.java": "class B {\n  static final long LIMIT = 1;\n}\n",
        },
        "moved B.java::B.LIMIT",
    ),
    "a constant that moved and got a new value": (
        {"a.py": "MAX_RETRIES = 3\n" + POOL},
        "a.py::MAX_RETRIES",
        {"a.py": POOL + "    MAX_RETRIES = 10\n"},
        "changed a.py::Pool.MAX_RETRIES",
    ),
    "a constant that moved and got a new type": (
        {"a.rs": "const LIMIT: u8 = 3;\n"},
        "a.rs::LIMIT",
        {"a.rs": "impl Pool {\n    pub const LIMIT: u64 = 3;\n}\n"},
        "changed a.rs::Pool.LIMIT",
    ),
    "a member of that name that was there all along": (
        {"a.py": "MAX_RETRIES = 3\n" + POOL + "    max_retries = 3\n"},
        "a.py::MAX_RETRIES",
        {"a.py": POOL + "    max_retries = 3\n"},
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
    "another folder with the same file names": (
        {"old/a.py": BACKOFF, "old/b.py": OTHER},
        "old/",
        {"old/a.py": None, "old/b.py": None, "new/a.py": POOL, "new/b.py": "x = 1\n"},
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


@pytest.mark.parametrize("git", [True, False])
def test_a_like_function_that_no_commit_had_yet_is_not_taken_for_its_new_name(make_repo, note, git):
    repo, like = (
        make_repo({"a.py": OTHER}, git=git),
        BACKOFF.replace("2", "3").replace("backoff", "backoff_3"),
    )
    repo.write({"a.py": BACKOFF + like})
    made = note(repo, "a.py::backoff")
    repo.write({"a.py": like})
    assert made.state() == "gone"
    repo.write({"a.py": like + BACKOFF.replace("backoff(attempt", "backoff_2(attempt, log")})
    assert made.state() == "changed a.py::backoff_2"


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
