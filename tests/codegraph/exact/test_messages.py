import pytest

from memorix.codegraph.exact.messages import lines_holding

pytestmark = pytest.mark.quick

FILES = {
    "pool.py": '''
        def acquire(name, n):
            """Fails with: the pool is exhausted."""
            fail("the pool is exhausted")
            fail(f"Pool {name!r} gave no connection in {n}s")
            fail(
                "A connection can't be released twice, "
                "nor by another thread (%s)" % name
            )
            fail("Dropped %d idle connection%s\\nfrom the pool" % (n, "s"))
            fail("No such %s" % name)
            fail(f"连接池{name}已经耗尽")
            return pool.timeout
        ''',
    "Cart.java": """
        class Cart {
          void add() { fail("Cannot add " + item.name() + " to a closed cart"); }
          void pay() { fail("Unknown currency " + code); }
        }
        """,
    "ref.ts": "function f() {\n  throw Error(`Reference not found: ${ref.map((r) => `#${r}`)}`);\n}\n",
    "load.go": 'package a\n\nfunc f() error {\n\treturn Errorf("failed to load settings: %w", err)\n}\n',
    "mail.rb": 'def send\n  raise <<~TEXT\n    Mailbox #{box["id"]} is over its quota\n  TEXT\nend\n',
    "io.c": 'void f() {\n  die("short read of %" PRIu64 " bytes from disk", n);\n}\n',
    "Row.tsx": "const Row = () => <p>Only {left} seats remain</p>;\n",
    "locales/en.yml": 'en:\n  late: "Your order %{id} is running late"\n',
    "test_pool.py": 'say("Pool \'main\' gave no connection in 5s")\nsay("only a test says this")\n',
}


@pytest.mark.parametrize(
    "cases",
    [
        {
            "the pool is exhausted": "pool.py:3",
            "Pool is EXHAUSTED!": "pool.py:3",
            "Pool 'main' gave no connection in 5s": "pool.py:4",
            "Pool {name!r} gave no connection": "pool.py:4",
            "released twice, nor by another thread": "pool.py:6",
            "A connection can't be released twice, nor by another thread (worker-2)": "pool.py:6",
            "Dropped 3 idle connections from the pool": "pool.py:9",
            "连接池main已经耗尽": "pool.py:11",
            "Cannot add green tea to a closed cart": "Cart.java:2",
            "Unknown currency doubloon": "Cart.java:3",
            "Reference not found: #/defs/a": "ref.ts:2",
            "failed to load settings: open a.toml: permission was denied": "load.go:4",
            "Mailbox 7 is over its quota": "mail.rb:3",
            "short read of 512 bytes from disk": "io.c:2",
            "Only 2 seats remain": "Row.tsx:1",
            "Your order 1041 is running late": "locales/en.yml:2",
            "only a test says this": "test_pool.py:2",
        },
        dict.fromkeys(
            [
                "No such file or directory: 'a'",
                "pool timeout",
                "the pool is closed",
                "Cannot add two numbers",
            ],
            "",
        ),
    ],
    ids=["the line that holds it", "nothing for another program's"],
)
def test_a_message_gets(make_repo, open_project, cases):
    checkout = open_project(make_repo(FILES)).checkout()
    found = {message: lines_holding(checkout, message) for message in cases}
    assert {said: " ".join(f"{one.path}:{one.line}" for one in own) for said, own in found.items()} == cases
