"""A syntax tree as the tokens that carry meaning, with marks for its structure.

Node types are left out and a node with one child is that child, so `(a)` is `a`, while the marks keep
`(a + b) * c` from `a + b * c` and one Python indentation from another.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from memorix.codegraph.anchors.dialects import DIALECTS, PLAIN, dialect_name
from memorix.codegraph.anchors.tokens import BLOCK, END, GROUP, NAME, Token, code_tokens, number, unescape

if TYPE_CHECKING:
    from tree_sitter import Node

    Part = Node | Token

_IGNORED = frozenset(("line_continuation", "preproc_region", "preproc_endregion"))
_NUMBER_TYPE = re.compile("number|integer|int_|float|real|hex_|oct_|bin_|imaginary")
_CHAINS = frozenset(("binary_expression", "boolean_operator", "binary", "union_type", "intersection_type"))
_ASSOCIATIVE = frozenset(("&&", "||", "??", "and", "or"))
_CLOSERS = frozenset((")", "]", "}", ">", "|", "->", ";", ":"))
_JUMPS = ("return_expression", "break_expression", "continue_expression")
_STRING_TEXT = re.compile("content|fragment|escape|text|_start|_end|_quote|encoding")
_EMBEDS = re.compile(rb"(?s)html|css(?:\.\w+)?|keyframes|createGlobalStyle|styled[.(].*|gql|graphql")
_OPENING = re.compile(r'''[A-Za-z8$@]{0,3}#*(?:"""|\'\'\'|["'`])|%[qQ]?\W''')


class Reader:
    """Reads the nodes of one tree."""

    def __init__(self, source: bytes, grammar: str, revised: bool = True) -> None:
        self.source, self.revised = source, revised
        self.language = dialect_name(grammar)
        self.dialect = DIALECTS.get(self.language, PLAIN)
        self.rules = {
            "python": self._python,
            "javascript": self._ecmascript,
            "typescript": self._ecmascript,
            "rust": self._rust,
            "go": self._go,
            "ruby": self._ruby,
            "php": self._php,
            "bash": self._bash,
        }.get(self.language)

    def tokens(self, nodes: Iterable[Node], name: Node, without: Collection[int] = ()) -> list[Token]:
        """`name` stands as a mark, and the nodes whose ids are in `without` are left out."""
        out: list[Token | None] = []
        pending: list[tuple[Part, str] | None] = [(node, "") for node in reversed(list(nodes))]
        groups: list[tuple[int, int, str]] = []  # of each open node: its slot, its elder siblings, its type
        count = 0
        name_id = name.id
        while pending:
            entry = pending.pop()
            if entry is None:
                slot, elders, kind = groups.pop()
                mark = BLOCK if kind in self.dialect.statements else GROUP
                if count > 1 or (count and mark == BLOCK):
                    out[slot] = Token(mark, 0, 0)
                    out.append(Token(END, 0, 0))
                count = elders + bool(count)
                continue
            part, parent = entry
            if isinstance(part, Token):
                out.append(part)
                count += 1
            elif part.id == name_id:
                out.append(Token(NAME, *part.byte_range))
                count += 1
            elif part.id not in without:
                kind = part.type
                if not part.child_count and kind not in self.dialect.strings:
                    leaves = self._leaf(part, kind)
                    out += leaves
                    count += len(leaves)
                    continue
                groups.append((len(out), count, kind))
                out.append(None)
                count = 0
                pending.append(None)
                pending += [(child, kind) for child in reversed(self._parts(part, kind, parent))]
        return [token for token in out if token]

    def _text(self, start: int, end: int) -> str:
        return self.source[start:end].decode("utf-8", "replace")

    def _leaf(self, node: Node, kind: str) -> list[Token]:
        start, end = node.byte_range
        text = self._text(start, end)
        if kind in ("jsx_text", "ERROR"):
            return code_tokens(self.source, start, end, None)
        if kind == "preproc_arg" or (self.language == "c-sharp" and text.startswith("#")):
            return code_tokens(self.source, start, end, "c")  # code that the grammar doesn't look into
        if not text.strip():
            return []
        if not node.is_named:
            text = self.dialect.synonyms.get(text) or "".join(text.split())
        elif text[0] in "0123456789.-" and _NUMBER_TYPE.search(kind) and self.language != "bash":
            text = number(text, self.dialect.one_number_type)
        elif kind == "regex_flags":
            text = "".join(sorted(text))
        elif kind == "heredoc_beginning" and self.revised:
            text = "<<~" + text.lstrip("<-~")
        elif kind in ("heredoc_content", "string_content", "nowdoc_string"):
            text = re.sub(r"(?m)^[ \t]+", "", text)  # a heredoc moves with the code around it
        if self.language == "php" and (not node.is_named or kind in ("null", "boolean", "cast_type")):
            text = text.lower()
        return [Token(text, start, end)]

    def _children(self, node: Node) -> list[Part]:
        """Without comments, and with any text that the grammar gave no node."""
        parts: list[Part] = []
        at = node.start_byte
        for child in node.children:
            start, end = child.byte_range
            if start > at and self.source[at:start].strip(b" \t\n\f;\\"):
                parts += self._unparsed(at, start)
            at = end
            if start < end and not (child.is_extra and ("comment" in child.type or child.type in _IGNORED)):
                parts.append(child)
        if at < node.end_byte and self.source[at : node.end_byte].strip(b" \t\n\f;\\"):
            parts += self._unparsed(at, node.end_byte)
        return parts

    def _unparsed(self, start: int, end: int) -> list[Token]:
        if self.language != "typescript" or not self.revised:
            return code_tokens(self.source, start, end, "c")
        return [token for token in code_tokens(self.source, start, end, "tsx") if token.text not in ",;|"]

    def _parts(self, node: Node, kind: str, parent: str) -> list[Part]:
        dialect = self.dialect
        if kind == "template_string" and self.revised and _EMBEDS.fullmatch(self.source, *_tag_span(node)):
            return [_embedded(part) for part in self._string(node, parent)]
        if kind in dialect.strings:
            return self._string(node, parent)
        parts = self._children(node)
        if self.rules:
            parts = self.rules(node, kind, parent, parts)
        if kind in _CHAINS:
            return self._chain(kind, parts)
        if kind == "modifiers":
            return sorted(
                parts, key=lambda part: b"" if _type(part)[-10:] == "annotation" else self._bytes(part)
            )
        types = [_type(part) for part in parts]
        dropped = dialect.optional.get(kind, ())
        keeps_semicolons = (
            self.language == "rust" or (parent if kind == "empty_statement" else kind) in dialect.for_heads
        )
        kept = [
            part
            for part, type_ in zip(parts, types, strict=True)
            if type_ not in dropped and (keeps_semicolons or type_ not in (";", "empty_statement"))
        ]
        if "," in types and not (kind in dialect.one_tuples and types.count(",") == 1):
            kept = _without_trailing_comma(kept)
        if len(kept) < 2:
            return kept
        first, last, place = _type(kept[0]), _type(kept[-1]), f"{parent}>{kind}"
        if first == "(" and last == ")":
            if len(kept) == 2:
                return [] if place in dialect.empty else kept
            lone = len(kept) == 3 and (place in dialect.lone or f"*>{kind}" in dialect.lone)
            if lone or kind in dialect.parenthesized:
                return kept[1:-1]
        elif (
            first == "{"
            and len(kept) == 3
            and parent in dialect.braced
            and kind.endswith(("block", "statement"))
        ):
            return kept[1:-1]
        return kept

    def _bytes(self, part: Part) -> bytes:
        return part.text.encode() if isinstance(part, Token) else self.source[part.start_byte : part.end_byte]

    def _chain(self, kind: str, parts: list[Part]) -> list[Part]:
        """`a && (b && c)` is `a && b && c`, and `| A | B` is `A | B`."""
        operator = next((_type(part) for part in parts[-2:-1]), "")
        if operator == "+" and len(parts) == 3:
            return self._sum(kind, parts)
        if operator not in _ASSOCIATIVE and not kind.endswith("_type"):
            return parts
        flat: list[Part] = []
        pending = parts[::-1]
        while pending:
            part = self._bare(pending.pop())
            inner = self._children(part) if not isinstance(part, Token) and part.type == kind else []
            if len(inner) > 1 and _type(inner[-2]) == operator:
                pending += inner[::-1]
            elif flat or _type(part) != operator:
                flat.append(part)
        return flat

    def _sum(self, kind: str, parts: list[Part]) -> list[Part]:
        """`"a" + "b"` is `"ab"`: formatters split long strings that way."""
        backwards: list[Part] = []
        while len(parts) == 3 and _type(parts[1]) == "+":
            backwards += parts[:0:-1]
            left = self._bare(parts[0])
            parts = self._children(left) if not isinstance(left, Token) and left.type == kind else []
        flat: list[Part] = []
        for part in (left, *reversed(backwards)):
            is_string = not isinstance(part, Token) and part.type in self.dialect.strings
            pieces = self._string(part, kind) if is_string else []  # type: ignore[arg-type]
            if len(pieces) != 1 or not isinstance(text := pieces[0], Token):
                flat.append(part)
            elif flat and isinstance(before := flat[-2], Token):
                flat[-2:] = [Token(before.text + text.text[1:], before.start, text.end)]
            else:
                flat.append(text)
        return flat

    def _bare(self, part: Part) -> Part:
        while not isinstance(part, Token) and part.type.startswith("parenthesized"):
            inner = self._children(part)
            if len(inner) != 3:
                break
            part = inner[1]
        return part

    def _string(self, node: Node, parent: str) -> list[Part]:
        """A string's value, however it is quoted, escaped or split, around the code inside it."""
        joined = node.type in ("concatenated_string", "chained_string")
        parts: list[Part] = []
        value, flags = "", set[str]()
        for piece in self._children(node) if joined else [node]:
            if isinstance(piece, Token) or piece.type not in self.dialect.strings:
                parts += [Token('"' + value, *node.byte_range), piece]
                value = ""
                continue
            start, end = piece.byte_range
            opening = _OPENING.match(self._text(start, min(end, start + 24)))
            if not opening:
                return [Token(self._text(start, end), start, end)]
            prefix = opening[0].rstrip("\"'`#@$").lower().strip("%q") if opening[0][0] != "%" else ""
            flags.update(set(prefix) - set("ru" if self.language in ("python", "rust") else ""))
            at = start + len(opening[0])
            for child in piece.children:
                if child.is_named and not _STRING_TEXT.search(child.type):
                    value += self._value(at, child.start_byte, opening[0])
                    parts += [Token('"' + value, at, child.start_byte), child]
                    value, at = "", child.end_byte
            closing = 1 if opening[0][0] == "%" else len(opening[0]) - len(opening[0].rstrip("\"'`#"))
            value += self._value(at, end - closing, opening[0])
        if not parts and self.language in ("javascript", "typescript") and _is_key(node, parent):
            return [Token(value, *node.byte_range)]
        span = (at, end - closing) if parts and not joined else node.byte_range
        return [*(Token(flag, 0, 0) for flag in sorted(flags)), *parts, Token('"' + value, *span)]

    def _value(self, start: int, end: int, opening: str) -> str:
        text = self._text(start, end)
        if self.language == "python":
            if "f" in opening.lower():
                text = text.replace("{{", "{").replace("}}", "}")
        elif opening.endswith('"""'):
            text = textwrap.dedent(text)  # a text block moves with the code around it
        elif self.language == "rust":
            text = re.sub(r"(?<!\\)\\\n\s*", "", text)
        if not re.match(self.dialect.raw, opening):
            return unescape(text)
        return re.sub(r"\\(['\\])", r"\1", text) if self.language in ("php", "ruby") else text

    def _python(self, node: Node, kind: str, parent: str, parts: list[Part]) -> list[Part]:
        if kind == "block":
            parts = [part for part in parts if not self._is_docstring(part)]
            return [] if [_type(part) for part in parts] == ["pass_statement"] else parts
        if (
            kind == "argument_list"
            and len(parts) < 5
            and _type(self._bare(parts[1])) == "generator_expression"
        ):
            return parts[1:2] if _type(parts[-2]) == "," or len(parts) == 3 else parts
        if kind == "if_statement":
            return self._branches(parts)
        if kind == "subscript" and len(parts) == 4 and _type(parts[2]) == "tuple":
            inner = self._children(parts[2])[1:-1]  # type: ignore[arg-type]
            return [*parts[:2], *inner, parts[3]] if inner else parts
        if kind == "format_specifier" or (kind == "interpolation" and any(_type(p) == "=" for p in parts)):
            return [Token(self._text(*node.byte_range), *node.byte_range)]  # its spaces are printed
        return parts

    def _branches(self, parts: list[Part]) -> list[Part]:
        """An `else` that holds only an `if` is an `elif`, as it is to Python's own parser."""
        while not isinstance(last := parts[-1], Token) and last.type == "else_clause":
            body = last.child_by_field_name("body")
            inner = self._children(body) if body else []
            if len(inner) != 1 or isinstance(inner[0], Token) or inner[0].type != "if_statement":
                break
            keyword, *rest = self._children(inner[0])
            parts = [*parts[:-1], _as("elif", keyword), *rest]
        flat: list[Part] = []
        for part in parts:
            flat += (
                self._children(part) if not isinstance(part, Token) and part.type == "elif_clause" else [part]
            )
        return flat

    def _is_docstring(self, part: Part) -> bool:
        if isinstance(part, Token) or part.type != "expression_statement" or part.child_count != 1:
            return False
        inner = self._bare(part.children[0])
        return _type(inner) in self.dialect.strings and self._bytes(inner)[:1] not in b"fF"

    def _ecmascript(self, node: Node, kind: str, parent: str, parts: list[Part]) -> list[Part]:
        if kind == "jsx_expression" and re.fullmatch(
            rb"""(?:(["']) \1)?""", b"".join(map(self._bytes, parts[1:-1]))
        ):
            return []  # `{" "}` is how a formatter keeps a space at the end of a line
        if kind == "statement_block" and parent == "arrow_function":
            return [Token(BLOCK, 0, 0), *parts]  # `() => { a: 1 }` returns no object
        return parts

    def _rust(self, node: Node, kind: str, parent: str, parts: list[Part]) -> list[Part]:
        if kind == "empty_statement":
            return []
        if kind == "expression_statement" and _type(parts[0]) in _JUMPS:
            return parts[:1]
        if kind == "or_pattern" and _type(parts[0]) == "|":
            return parts[1:]
        if kind == "token_tree" and parent == "macro_invocation":
            return parts[1:-1]  # `vec!(..)` is `vec![..]`
        return parts

    def _go(self, node: Node, kind: str, parent: str, parts: list[Part]) -> list[Part]:
        if kind == "parameter_list" and len(parts) == 3 and _is_result(node):
            return parts[1:2]
        if kind == "var_declaration" and parent == "statement_list" and not isinstance(parts[-1], Token):
            spec = self._children(parts[-1])
            if len(spec) == 3 and _type(spec[1]) == "=":
                return [spec[0], _as(":=", spec[1]), spec[2]]
        if kind == "const_spec" and (len(parts) == 1 or b"iota" in self._bytes(node)) and node.parent:
            # Its value comes from its place in the block, and from the last expression above it.
            above = [
                spec
                for spec in node.parent.named_children
                if spec.type == kind and spec.start_byte <= node.start_byte
            ]
            value = next(filter(None, (spec.child_by_field_name("value") for spec in reversed(above))), None)
            return [*parts, *([value] if value and len(parts) == 1 else []), Token(str(len(above) - 1), 0, 0)]
        return parts

    def _ruby(self, node: Node, kind: str, parent: str, parts: list[Part]) -> list[Part]:
        if kind == "pair" and len(parts) == 3 and _type(parts[0]) == "simple_symbol":
            return [_as(self._bytes(parts[0])[1:].decode(), parts[0]), _as(":", parts[1]), parts[2]]
        if kind == "call" and _type(parts[0]) == "super":
            return [Token("(", 0, 0), *parts]  # without a list, it passes every argument on
        return parts

    def _php(self, node: Node, kind: str, parent: str, parts: list[Part]) -> list[Part]:
        if kind == "array_creation_expression" and _type(parts[0]) == "array":
            return [_as("[", parts[1]), *parts[2:-1], _as("]", parts[-1])]
        return parts

    def _bash(self, node: Node, kind: str, parent: str, parts: list[Part]) -> list[Part]:
        if kind == "command_substitution" and _type(parts[0]) == "`":
            return [_as("$(", parts[0]), *parts[1:-1], _as(")", parts[-1])]
        return parts


def _type(part: Part) -> str:
    return part.text if isinstance(part, Token) else part.type


def _as(text: str, part: Part) -> Token:
    return part._replace(text=text) if isinstance(part, Token) else Token(text, *part.byte_range)


def _without_trailing_comma(parts: list[Part]) -> list[Part]:
    types = ["", *map(_type, parts), ")"]
    return [
        part
        for at, part in enumerate(parts, 1)
        # The hole in `[a, , ]` is an element.
        if types[at] != "," or types[at + 1] not in _CLOSERS or types[at - 1] == ","
    ]


def _tag_span(template: Node) -> tuple[int, int]:
    tag = (
        template.prev_named_sibling if template.parent and template.parent.type == "call_expression" else None
    )
    return tag.byte_range if tag else (0, 0)


def _embedded(part: Part) -> Part:
    """A stretch of HTML, CSS or GraphQL in a template, without its layout."""
    if not isinstance(part, Token):
        return part
    words = re.findall(r"[\w#.%-]+|/>|[^\s;]", part.text[1:].replace("'", '"'))
    return part._replace(text='"' + " ".join(">" if word == "/>" else word for word in words))


def _is_key(node: Node, parent: str) -> bool:
    holder = node.parent
    return bool(holder) and node in (holder.child_by_field_name("key"), holder.child_by_field_name("name"))  # type: ignore[union-attr]


def _is_result(node: Node) -> bool:
    return node.parent is not None and node.parent.child_by_field_name("result") == node
