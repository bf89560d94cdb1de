"""A thinned version of a file says of its symbols what the whole file does."""

import pytest

from memorix.codegraph.anchors.reader import checkout_reader
from memorix.codegraph.anchors.shapes import Version
from memorix.codegraph.anchors.thinning import thinned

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
    checkout = open_project(make_repo({"a.py": ""})).checkout()

    def differing(before, after):
        names = before.places.keys() | after.places.keys()
        return {one: after.shape(one) for one in names if "." in one and before.text(one) != after.text(one)}

    for name, edit in EDITS.items():
        sources = [old.encode(), edit(old, member.format).encode()]
        with checkout_reader(checkout) as reader:
            thin = thinned(reader, path, sources)
            kept = thinned(reader, path, sources[:1], keep="Big.m50")[0].version
        whole = [Version(path, source) for source in sources]
        for ours, true in zip(thin, whole, strict=True):
            spans = (
                [(one.name, one.start, one.end) for one in own]
                for own in (ours.symbols, true.outline.symbols)
            )
            assert next(spans) == next(spans), name
        assert differing(*(one.version for one in thin)) == differing(*whole), name
        assert kept.shape("Big.m50") == whole[0].shape("Big.m50")
        assert kept.symbols("Big.m50")[0].line == whole[0].symbols("Big.m50")[0].line
        assert name != "a body" or len(thin[1].version.places) < 10
