"""What each language's formatters are free to change, in the words of its grammar."""

from collections.abc import Mapping
from typing import NamedTuple


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


class Dialect(NamedTuple):
    """Every set holds node types."""

    strings: frozenset[str]
    parenthesized: frozenset[str]  # parentheses that say no more than the tree does
    optional: Mapping[str, frozenset[str]] = {}  # children that a node may have or not
    one_tuples: frozenset[str] = _set("")  # where the comma after a lone element means something
    lone: frozenset[str] = _set("")  # `parent>list`: a lone element needs no parentheses
    empty: frozenset[str] = _set("")  # `parent>list`: an empty list may be left out
    braced: frozenset[str] = _set("")  # a lone statement under these needs no braces
    statements: frozenset[str] = _set("")  # runs of statements with no bracket of their own
    for_heads: frozenset[str] = _set("for_statement for_clause")  # where a `;` holds a place
    synonyms: Mapping[str, str] = {}
    raw: str = r"(?!)"  # the opening of a string in which a backslash is itself
    one_number_type: bool = False
    revision: str = ""  # changes whenever some symbol's tokens do, so that its anchors are hashed again


_PARENS = _set("( )")
_CONTROL = _set(
    "if_statement else_clause else_if_clause for_statement for_in_statement enhanced_for_statement"
    " foreach_statement for_range_loop while_statement do_statement"
)
_C = Dialect(
    strings=_set("string_literal concatenated_string"),
    parenthesized=_set("parenthesized_expression"),
    braced=_CONTROL,
)
_ECMASCRIPT = Dialect(
    strings=_set("string template_string"),
    parenthesized=_set("parenthesized_expression parenthesized_type"),
    optional={"interface_body": _set(","), "object_type": _set(",")},
    lone=_set("arrow_function>formal_parameters"),
    empty=_set("new_expression>arguments"),
    braced=_CONTROL,
    one_number_type=True,
    revision="b",
)

DIALECTS: Mapping[str, Dialect] = {
    "python": Dialect(
        strings=_set("string concatenated_string"),
        parenthesized=_set(
            "parenthesized_expression parenthesized_list_splat tuple tuple_pattern generator_expression"
            " with_clause"
        ),
        optional={"import_from_statement": _PARENS},
        one_tuples=_set("tuple tuple_pattern expression_list pattern_list subscript expression_statement"),
        empty=_set("class_definition>argument_list"),
        statements=_set("block"),
        raw=r"(?i)[bft]?r",
    ),
    "javascript": _ECMASCRIPT,
    "typescript": _ECMASCRIPT,
    "go": Dialect(
        strings=_set("interpreted_string_literal raw_string_literal"),
        parenthesized=_set("parenthesized_expression parenthesized_type"),
        optional={"var_spec_list": _PARENS, "const_declaration": _PARENS, "type_declaration": _PARENS},
        statements=_set("statement_list"),
        raw="`",
    ),
    "rust": Dialect(
        strings=_set("string_literal raw_string_literal"),
        parenthesized=_set("parenthesized_expression"),
        optional={"match_arm": _set(",")},
        one_tuples=_set("tuple_expression tuple_pattern tuple_type"),
        braced=_set("closure_expression match_arm"),
        raw="[bc]?r",
    ),
    "java": Dialect(
        strings=_set("string_literal"),
        parenthesized=_set("parenthesized_expression"),
        lone=_set("lambda_expression>inferred_parameters"),
        braced=_CONTROL,
    ),
    "c": _C,
    "cpp": _C,
    "c-sharp": Dialect(
        strings=_set(
            "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression"
        ),
        parenthesized=_set("parenthesized_expression parenthesized_pattern"),
        lone=_set("lambda_expression>parameter_list"),
        empty=_set("object_creation_expression>argument_list"),
        braced=_CONTROL,
        raw=r'\$*(?:@|""")',
    ),
    "ruby": Dialect(
        strings=_set("string chained_string"),
        parenthesized=_set("parenthesized_statements"),
        optional={
            "argument_list": _PARENS,
            "method_parameters": _PARENS,
            "then": _set("then"),
            "do": _set("do"),
        },
        statements=_set("body_statement block_body then"),
        synonyms={"do": "{", "end": "}"},
        raw="'|%q",
        revision="b",
    ),
    "php": Dialect(
        strings=_set("string encapsed_string"),
        parenthesized=_set("parenthesized_expression"),
        optional={"array_creation_expression": _set("array")},
        empty=_set("object_creation_expression>arguments anonymous_class>arguments"),
        braced=_CONTROL,
        raw="b?'",
    ),
    "kotlin": Dialect(
        strings=_set("string_literal multiline_string_literal"),
        parenthesized=_set("parenthesized_expression parenthesized_type"),
        braced=_set("if_expression for_statement while_statement when_entry"),
        raw='"""',
        revision="b",
    ),
    "swift": Dialect(
        strings=_set("line_string_literal multi_line_string_literal"),
        parenthesized=_set(""),
        lone=_set("*>tuple_expression"),
        statements=_set("statements"),
    ),
    "bash": Dialect(
        strings=_set("string raw_string"),
        parenthesized=_set(""),
        optional={"function_definition": _set("function ( )"), "case_item": _set("( ;;")},
        for_heads=_set("c_style_for_statement"),
        raw="'",
    ),
}
PLAIN = Dialect(strings=_set(""), parenthesized=_set(""))


def reader_name(grammar: str) -> str:
    """The grammar with its version, and the revision of our rules for it."""
    revision = DIALECTS.get(dialect_name(grammar), PLAIN).revision
    return grammar.removeprefix("tree-sitter-") + (f" /{revision}" if revision else "")


def dialect_name(grammar: str) -> str:
    """`tree-sitter-typescript/tsx 0.23.2` is `typescript`."""
    return grammar.removeprefix("tree-sitter-").partition(" ")[0].partition("/")[0]
