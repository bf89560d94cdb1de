"""The default provider: a file's syntax tree, the outline that its query captures, and how much parsed.

What a pattern in queries/ may capture:

    @function @method @class @constant   a definition, with its @name and perhaps the @owner that qualifies it
    @property @module @scope @local      see nesting.py
    @wrapper with @inner                 a node that belongs to the definition inside it, such as `export`
    @embedded                            braces that the grammar leaves unparsed, read as code if they can be
    @namespace                           a name to leave out of qualified names
    @calls @inherits                     the name that is used
    @imports, perhaps with @member       a module; @sibling is one beside this file, @submodule one below it
    @path                                an import by qualified path, see `import_targets` in nesting.py

Where several patterns capture one name, the first in the file wins.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node, Parser, QueryCursor, Range, Tree

from memorix.codegraph.outline import Outline, Symbol
from memorix.codegraph.providers import grammars, notebooks
from memorix.codegraph.providers.grammars import ParserError
from memorix.codegraph.providers.languages import LANGUAGES, Grammar
from memorix.codegraph.providers.nesting import Definition, Nested, Use, import_targets, nest

SECONDS_PER_FILE = 3.0


class Parsed(NamedTuple):
    outline: Outline
    tree: Tree
    nodes: tuple[Node, ...]  # of each symbol
    names: tuple[Node, ...]
    # The attributes of each symbol that stand before its node, where the grammar doesn't put them inside.
    attributes: tuple[tuple[Node, ...], ...]
    grammar: str


def outline(language: str, source: bytes) -> Outline:
    expired = grammars.timer(SECONDS_PER_FILE)
    grammar, prepared, tree = _best_tree(language, source, expired)
    nested = _completed(language, _read(grammar, tree, prepared, expired), tree, source)
    return _outline(grammar, nested, tree, prepared)


def parse(language: str, source: bytes, revised: bool = True) -> Parsed:
    expired = grammars.timer(SECONDS_PER_FILE)
    grammar, prepared, tree = _best_tree(language, source, expired, revised)
    # `Node.text` is slow on a tree that was read through a callback, so attach the bytes to a sound one.
    if not tree.root_node.has_error:
        tree = Parser(tree.language).parse(prepared, tree)
    nested = _completed(language, _read(grammar, tree, prepared, expired), tree, source)
    nodes, names, attributes = (tuple(extra[n] for extra in nested.extras) for n in range(3))
    return Parsed(
        _outline(grammar, nested, tree, prepared), tree, nodes, names, attributes, grammars.version(grammar)
    )


def _completed(language: str, nested: Nested, tree: Tree, source: bytes) -> Nested:
    if language == "notebook":
        return _with_cells(nested, tree, source)
    if tree.root_node.end_point[0] >= source.count(b"\n"):
        return nested
    # A repair has joined lines.
    line_ends = [match.start() for match in re.finditer(rb"\n", source)]
    lines = (bisect_left(line_ends, name.start_byte) + 1 for _, name, _ in nested.extras)
    symbols = (symbol._replace(line=line) for symbol, line in zip(nested.symbols, lines, strict=True))
    return nested._replace(symbols=tuple(symbols))


def _best_tree(
    language: str, source: bytes, expired: Callable[..., bool], revised: bool = True
) -> tuple[Grammar, bytes, Tree]:
    grammar = LANGUAGES[language].grammar
    assert grammar is not None
    grammar = grammar if revised else grammar._replace(later_repairs=(), trailer=None)
    source = grammars.prepare(grammar, source)
    tree = grammars.parse(grammar, source, expired)
    second = LANGUAGES[grammar.second].grammar if grammar.second else None
    if second and tree.root_node.has_error and grammars.loads(second):
        other = grammars.parse(second, source, expired)
        if not other.root_node.has_error:
            return second, source, other
    return grammar, source, tree


def _with_cells(nested: Nested, tree: Tree, source: bytes) -> Nested:
    """A notebook's cells and sections are runs of statements, which qualify no name."""
    root, entries = tree.root_node, list(zip(nested.symbols, nested.extras, strict=True))
    statements = [node for node in root.children if node.type != "comment"]
    starts = [node.start_byte for node in statements]
    for name, start, end, _ in notebooks.parts(source):
        if run := statements[bisect_left(starts, start) : bisect_left(starts, end)]:
            symbol = Symbol(name, "section", source.count(b"\n", 0, start) + 1, start, end)
            entries.append((symbol, (run[-1], root, tuple(run[:-1]))))
    entries.sort(key=lambda entry: (entry[0].start, -entry[0].end, entry[0].kind != "section"))
    symbols = [symbol for symbol, _ in entries]
    places = {symbol: place for place, symbol in enumerate(symbols)}
    relations = tuple(
        one._replace(source=places[nested.symbols[one.source]]) if one.source >= 0 else one
        for one in nested.relations
    )
    return Nested(tuple(symbols), relations, [extra for _, extra in entries])


def _outline(grammar: Grammar, nested: Nested, tree: Tree, source: bytes) -> Outline:
    coverage = _coverage(tree.root_node, len(source))
    if mark := grammar.unfinished:
        for end in {symbol.end for symbol in nested.symbols if source.endswith(mark, 0, symbol.end)}:
            if b"#" not in source[source.rfind(b"\n", 0, end) + 1 : end]:
                coverage = min(coverage, 0.99)
    return Outline("tree-sitter", nested.symbols, nested.relations, coverage, round((1 + coverage) / 2, 3))


def _coverage(root: Node, size: int) -> float:
    """Leaves out what the parser skipped, and each construct that it had to complete with a made-up token."""
    if not root.has_error:
        return 1.0
    broken, pending = 0, [root]
    while pending:
        node = pending.pop()
        faulty = [] if node.is_error else [child for child in node.children if child.has_error]
        if faulty and not any(child.is_missing for child in faulty):
            pending += faulty
        else:
            broken += node.end_byte - node.start_byte
    return max(0.0, min(0.99, round(1 - broken / max(size, 1), 3)))


_KINDS = frozenset(("function", "method", "class", "constant", "property", "module", "scope", "local"))
_IMPORT_PREFIXES = {"imports": "", "sibling": "./", "submodule": "self::"}
_Captures = dict[str, list[Node]]


class _Captured:
    """What a query's matches say, sorted by kind."""

    def __init__(self) -> None:
        self.uses: list[Use] = []
        self.closures: list[Definition] = []
        self.named: dict[int, tuple[int, Node, _Captures]] = {}  # by the name's offset, with its pattern
        self.wrappers: dict[int, Node] = {}  # by the id of the node inside
        self.namespaces = {"std"}

    def add_other(self, captures: _Captures, source: bytes) -> None:
        if "wrapper" in captures:
            self.wrappers[captures["inner"][0].id] = captures["wrapper"][0]
        elif "local" in captures:
            self.closures.append((*captures["local"][0].byte_range, "local", "", 0, None))
        elif "namespace" in captures:
            self.namespaces.add(_text(captures["namespace"][0], source))
        else:
            self.uses += _uses(captures, source)


def _read(grammar: Grammar, tree: Tree, source: bytes, expired: Callable[..., bool]) -> Nested:
    """Each symbol's extra is its node, its name's node and its attributes."""
    found = _Captured()
    function_start = function_end = 0  # of the last definition, if it is a function
    matches = _matches(grammar, tree, expired)
    # This loop is most of an index's time in Python code, so the commonest captures come first.
    for pattern, captures in matches:  # grows as embedded code is found
        if "calls" in captures:
            start, end = captures["calls"][0].byte_range
            found.uses.append((start, "calls", source[start:end].decode("utf-8", "replace")))
        elif "name" in captures:
            name = captures["name"][0]
            start = name.start_byte
            if "constant" not in captures:
                function_start, function_end = (
                    captures["function"][0].byte_range if "function" in captures else (0, 0)
                )
            elif function_start < start < function_end:
                continue  # a local: nesting would drop it too, after more work
            if start not in found.named or pattern < found.named[start][0]:
                found.named[start] = (pattern, name, captures)
        elif "embedded" in captures:
            if inner := _parse_inside(grammar, captures["embedded"][0], source, expired):
                matches += _matches(grammar, inner, expired)
        else:
            found.add_other(captures, source)
    return nest([*found.closures, *_definitions(grammar, found, source)], found.uses)


def _definitions(grammar: Grammar, found: _Captured, source: bytes) -> Iterator[Definition]:
    for _, name, captures in found.named.values():
        (kind,) = _KINDS.intersection(captures)
        node = captures[kind][0]
        while node.id in found.wrappers:
            node = found.wrappers[node.id]
        start, end = node.byte_range
        attributes = _attributes(node, grammar.attributes) if grammar.attributes else ()
        if attributes:
            start = attributes[0].start_byte
        if (after := grammar.trailer and node.next_sibling) and after.type == grammar.trailer:
            node, attributes, end = after, (node,), after.end_byte
        while end > start and source[end - 1] in b"\n ":  # a `#define` takes its line end with it
            end -= 1
        if name.child_count:
            name = _declared(name)
            label = _plain_name(_text(name, source), found.namespaces)
        else:
            label = _text(name, source).strip("`")
        if not label:
            continue  # the parser made it up, to get past an error
        if "owner" in captures:
            label = f"{_text(captures['owner'][0], source)}.{label}"
        yield start, end, kind, label, name.start_point[0] + 1, (node, name, attributes)


def _text(node: Node, source: bytes) -> str:
    start, end = node.byte_range
    return source[start:end].decode("utf-8", "replace")


def _matches(grammar: Grammar, tree: Tree, expired: Callable[..., bool]) -> list[tuple[int, _Captures]]:
    matches = QueryCursor(grammars.load(grammar).query).matches(tree.root_node, progress_callback=expired)
    if expired():
        raise ParserError("reading the syntax tree took too long")
    return matches


def _parse_inside(grammar: Grammar, braces: Node, source: bytes, expired: Callable[..., bool]) -> Tree | None:
    first, last = braces.child(0), braces.child(braces.child_count - 1)
    if braces.has_error or braces.child_count < 3:
        return None
    part = Range(first.end_point, last.start_point, first.end_byte, last.start_byte)
    tree = grammars.parse(grammar, source, expired, part)
    return None if tree.root_node.has_error else tree


def _uses(captures: _Captures, source: bytes) -> list[Use]:
    if "inherits" in captures:
        node = captures["inherits"][0]
        words = re.findall(r"[\w$]+", re.split(r"[<\[(]", _text(node, source), maxsplit=1)[0])
        return [(node.start_byte, "inherits", word) for word in words[-1:]]
    if "path" in captures:
        node = captures["path"][0]
        return [(node.start_byte, "imports", target) for target in import_targets(_text(node, source))]
    (capture,) = _IMPORT_PREFIXES.keys() & captures.keys()
    node = captures[capture][0]
    target = _text(node, source).strip("\"'`<>")
    if not target.startswith(("./", "../")):
        target = _IMPORT_PREFIXES[capture] + (target.lstrip("/") if capture == "sibling" else target)
    if "member" in captures:
        target += "::" + _text(captures["member"][0], source)
    return [(node.start_byte, "imports", target)] if target else []


def _declared(node: Node) -> Node:
    """The name inside a C declarator such as `*(*handlers[4])(int)`."""
    while node.type.endswith("_declarator") and node.named_child_count:
        inside = node.named_child(0 if node.type == "attributed_declarator" else node.named_child_count - 1)
        node = node.child_by_field_name("declarator") or inside
    return node


def _attributes(node: Node, types: tuple[str, ...]) -> tuple[Node, ...]:
    found = []
    before = node.prev_named_sibling
    while before is not None and (before.type in types or before.type.endswith("comment")):
        if before.type in types:
            found.append(before)
        before = before.prev_named_sibling
    return tuple(reversed(found))


def _plain_name(written: str, namespaces: set[str]) -> str:
    """`net::Pool<T>::operator <` is `Pool.operator<`."""
    path, *operator = re.split(r"(?=\boperator\b)", written[:1000], maxsplit=1)
    count = 1
    while count:
        path, count = re.subn(r"(?<=\w)\s*<[^<>]*>", "", path)
    *owners, name = (part.strip("\"'` \t\n") for part in path.split("::"))
    if operator:
        sign = " ".join(operator[0].removeprefix("operator").split())
        name += f"operator {sign.partition('(')[0].strip()}" if sign[:1].isalpha() else f"operator{sign}"
    return ".".join([*(owner for owner in owners if owner and owner not in namespaces), name])
