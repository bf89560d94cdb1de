import pytest

from memorix.codegraph.exact.uses import uses_of

pytestmark = pytest.mark.quick


@pytest.fixture
def places(make_repo, open_project):
    def find(files, name):
        found = uses_of(open_project(make_repo(files)).checkout(), name)
        return [f"{place.path}:{place.line} {place.kind}" for place in found.places]

    return find


def test_uses_are_told_from_the_definition_and_from_mentions(places):
    files = {
        "db.py": "def acquire():\n    pass\n\n\ndef reacquire():\n    return acquire_all\n",
        "app.py": '''
            from db import (
                acquire as take,
            )
            # acquire first
            take()
            print(f"{db.acquire()}", "acquire")
            hook = db.acquire
            """acquire() waits"""
            ''',
        "other.py": "def wait(acquire):\n    return db.acquire\n",
        "README.md": "先调用acquire函数\n",
    }
    assert places(files, "acquire") == [
        *("app.py:2 import", "app.py:4 mention", "app.py:5 call", "app.py:6 call", "app.py:7 use"),
        *("app.py:8 mention", "other.py:1 mention", "other.py:2 use", "README.md:1 mention"),
    ]


@pytest.mark.parametrize(
    ("path", "source", "name", "expected"),
    [
        ("a.rb", "def valid?\nend\nx.valid\nx.valid? && y\n", "valid?", ["4 call"]),
        ("a.rb", "def valid\nend\nx.valid != 1\nx.valid?\n", "valid", ["3 call"]),
        ("a.rb", "def size=(n)\nend\nx.size = 1\nx.size == 1\n", "size=", ["3 call"]),
        ("a.ts", "function $make() {}\nmake();\n$make<A>();\n", "$make", ["3 call"]),
        ("a.ts", "function make() {}\n$make();\nthis.#make();\n`${make()}`;\n", "make", ["4 call"]),
        ("a.js", "class A {\n  #run() {}\n  run() { this.#run(); }\n}\n", "#run", ["3 call"]),
        ("a.js", "function run() {}\ns.split(/['`]/);\nrun();\n", "run", ["3 call"]),
        (
            "a.c",
            "int run(void);\nint run(void) {}\nint a() {\n  return run();\n}\n",
            "run",
            ["1 use", "4 call"],
        ),
        (
            "a.rs",
            'fn run() {}\nfn a<\'x>() { r#"" run"#; }\nfn b() { run::<A>() }\n',
            "run",
            ["2 mention", "3 call"],
        ),
    ],
)
def test_a_name_is_whole_as_its_language_has_it(places, path, source, name, expected):
    assert places({path: source}, name) == [f"{path}:{place}" for place in expected]


def test_what_plainly_belongs_to_a_namesake_is_left_out(places):
    source = """
        class Pool:
            def acquire(self):
                self.acquire()
        class Lock:
            def acquire(self):
                self.acquire()
        Lock.acquire(lock)
        thing.acquire()
        """
    assert places({"a.py": source}, "Pool.acquire") == ["a.py:3 call", "a.py:8 call"]


def test_a_name_that_is_gone_still_has_its_uses_before_the_scan_is_done(make_repo, open_project):
    files = {f"m{n}.py": f"x{n} = 1\n" for n in range(120)} | {"z.py": "def run():\n    acquire()\n"}
    checkout = open_project(make_repo(files)).checkout()
    found = uses_of(checkout, "acquire")
    assert checkout.corpus.pending
    assert (found.definitions, found.is_whole) == ([], True)
    assert [(place.line, place.within.name, place.text) for place in found.places] == [
        (2, "run", "acquire()")
    ]
