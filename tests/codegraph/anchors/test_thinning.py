"""A thinned version of a file says of its symbols what the whole file does."""

import pytest

from memorix.codegraph.anchors.reader import checkout_reader
from memorix.codegraph.anchors.shapes import Version
from memorix.codegraph.anchors.thinning import thin_today, thinned

pytestmark = pytest.mark.quick

FILES = {
    "big.py": ("class Big:\n{}", "    def m{0}(self):\n        x = {0}\n        return x + {0}\n\n"),
    "big.rs": (
        "impl Big {{\n{}}}\n",
        "    fn m{0}(&self) -> u8 {{\n        let x = {0};\n        x + {0}\n    }}\n",
    ),
    "Big.java": (
        "class Big {{\n{}}}\n",
        "    int m{0}() {{\n        int x = {0};\n        return x + {0};\n    }}\n",
    ),
}
EDITS = {
    "a body": lambda text, member: text.replace("x = 100", "x = -1"),
    "a new neighbour": lambda text, member: text.replace(member(90), member(90) + member(900)),
    "a removal": lambda text, member: text.replace(member(90), ""),
    "a namesake": lambda text, member: text.replace(member(90), member(90) + member(20).replace("x", "y")),
    "the owner's name": lambda text, member: text.replace("Big", "Large"),
    "a move": lambda text, member: text.replace(member(9), "").replace(member(200), member(200) + member(9)),
    "a line after the last": lambda text, member: text.replace("x + 77\n", "x + 77\n        + 1\n"),
    "a torn file": lambda text, member: text.replace("x = 100", "x = ("),
}


@pytest.mark.parametrize("path", FILES)
def test_the_symbols_and_what_differs_are_those_of_the_whole(make_repo, open_project, path):
    frame, member = FILES[path]
    old = frame.format("".join(map(member.format, range(260))))
    checkout = open_project(make_repo({path: old})).checkout(finish_scan=True)

    def spans(symbols):
        return [(one.name, one.start, one.end) for one in symbols]

    for name, edit in EDITS.items():
        source = edit(old, member.format).encode()
        whole = Version(path, source)
        with checkout_reader(checkout) as reader:
            from_today, from_last = thin_today(reader, path).edited(source), thinned(reader, path, source)
        assert name != "a body" or len(from_today.parsed.places) < 10
        for thin in (from_today, from_last):
            assert spans(thin.symbols) == spans(whole.outline.symbols), name
            for symbol in whole.places.keys() & {"Big.m50", "Big.m77", "Big.m100", "Big"}:
                part = thin.holding(symbol, shallow := symbol == "Big")
                assert part.shape(symbol, shallow) == whole.shape(symbol, shallow), name
                assert part.symbols(symbol)[0].line == whole.symbols(symbol)[0].line


@pytest.mark.parametrize(
    ("body", "is_unlike"),
    [
        ("return x + y  # y and x", False),
        ('"""Adds z to y."""\n    return (x + y)', False),
        ("return x + z", True),
        ("return x", True),
        ("return y + x", True),
    ],
)
def test_only_another_shape_is_unlike(make_repo, open_project, body, is_unlike):
    checkout = open_project(make_repo({"a.py": "def f(x):\n    return x + y\n"})).checkout(finish_scan=True)
    with checkout_reader(checkout) as reader:
        old = thin_today(reader, "a.py")
    new = old.edited(f"def f(x):\n    {body}\n".encode())
    assert new.is_unlike(old, "f", False) == old.is_unlike(new, "f", False) == is_unlike


@pytest.mark.parametrize(
    ("path", "frame", "line"),
    [
        ("a.py", "{}", "FIRST_{0} = SECOND_{0} = {0}\n"),
        ("a.go", "package a\nconst (\nA = iota\n{})\n", "SECOND_{0}\n"),
    ],
)
def test_a_constant_keeps_what_it_shares_with_its_neighbours(make_repo, open_project, path, frame, line):
    source = frame.format("".join(map(line.format, range(500))))
    checkout = open_project(make_repo({path: source})).checkout(finish_scan=True)
    with checkout_reader(checkout) as reader:
        part = thin_today(reader, path).holding("SECOND_250")
    assert part.shape("SECOND_250") == Version(path, source.encode()).shape("SECOND_250")
