"""What Lite looks for: how languages write comments, strings, definitions and imports.

A pattern sees the source as Latin-1, so that its offsets are bytes. Definitions are sought at the start of
a line, after modifiers, with comments and strings blanked. Every repeat is bounded or possessive.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    kind: str
    pattern: str
    languages: str = ""  # all of them, unless some are named

    def serves(self, language: str) -> bool:
        return not self.languages or language in self.languages.split()


WORD = r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*+"
_NAME = rf"(?P<name>{WORD})"
_DOTTED = rf"(?P<name>{WORD}(?:(?:\.|::?)~?{WORD}|-\w++)*+(?:[?!]|=(?=\())?)"
_LAST = rf"(?:{WORD}(?:\.|::))*+{_NAME}"
_GENERICS = r"(?:<(?:->|[^<>\n]|<(?:[^<>\n]|<[^<>\n]*+>)*+>){0,200}+>)?"
_PARENS = r"\((?:[^(){};]|\((?:[^();]|\([^();]*+\))*+\)|\{[^(){}]*+\}){0,1500}+\)"
_TYPE = rf"(?:[\w.:]++{_GENERICS}[?\[\]]*+[ \t*&]++)"

_FIELD = (
    r"(?!(?:import|package|namespace|using|return|class|struct \w++;))"
    rf"{_TYPE}{{1,4}}{_NAME}(?:\[\w*+\])? *+(?:=[^=]|;|\{{ get\b)"
)

_SCRIPTS = "javascript typescript tsx component"
_TYPE_FIRST = "c cpp objective-c java csharp dart groovy"
_HASHED = "python cython ruby shell perl r elixir julia nim powershell schema"
_SLASHED = f"{_SCRIPTS} {_TYPE_FIRST} go rust php kotlin swift scala zig solidity schema"

UNREAD = (
    Rule("comment", r"(?:\A(?!<script)|</script>)(?s:.*?)(?:<script\b[^>]{0,300}>|\Z)", "component"),
    Rule("comment", r"//[^\n]*+|/\*(?s:.*?)(?:\*/|(?P<open>\Z))", _SLASHED),
    Rule("comment", r"(?m:^=[a-z](?s:.*?)(?:^=(?:cut|end)\b|\Z))", "perl ruby"),
    Rule("comment", r"(?<![$\\{])#[^\n]*+", _HASHED),
    Rule("comment", r"--\[\[(?s:.*?)(?:\]\]|\Z)|\{-(?s:.*?)(?:-\}|\Z)|--[^\n]*+", "lua haskell"),
    Rule("comment", r"\(\*(?s:.*?)(?:\*\)|\Z)", "ocaml"),
    Rule("comment", r"%[^\n]*+", "erlang"),
    Rule("comment", r";[^\n]*+", "lisp clojure"),
    Rule("string", r'''(?P<quotes>"""|\'\'\')(?s:[^\\]|\\.)*?(?:(?P=quotes)|(?P<unclosed>\Z))'''),
    Rule("string", r"`(?s:[^`\\]|\\.)*+`?", f"{_SCRIPTS} go"),
    Rule("string", r'"(?s:[^"\\]|\\.)*+"?', "rust lisp clojure"),
    Rule("string", r'"(?:[^"\\\n]|\\(?s:.))*+"?'),
    Rule("string", r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"),
    Rule(
        "string", r"'(?:[^'\\\n]|\\.)*+'?", f"{_SCRIPTS} python cython ruby shell perl r php dart groovy lua"
    ),
)

MODIFIERS = (
    r"(?:(?:pub(?:\([\w: ]*+\))?|export|default|declare|public|private|protected|internal|fileprivate|static"
    r"|final|abstract|async|local|override|open|sealed|inline|extern(?: \" *+\")?|unsafe"
    r"|suspend|partial|virtual|actual|expect|operator(?= fun)|infix|weak|private\(set\)"
    r"|readonly|implicit|lazy|mutating|mutable|typedef|(?:data|case|enum|cdef|inner)(?= (?:class|object)\b)"
    r"|const(?= (?:fn|val|enum|unsafe)\b)|class(?= (?:func|var)\b)"
    r"|@(?!interface|implementation)\w++(?:\([^()\n]*+\))?)[ \t]++)*+"
)

# The first rule that matches a line wins.
DEFINITIONS = (
    Rule(
        "function",
        r"\((?:def(?:n-?|un|macro|method|multi) ++|define ++\()(?P<name>[^\s()]++)",
        "lisp clojure",
    ),
    Rule(
        "constant", r"\(def(?:var|const|custom|once|ine)? ++(?:\^\S++ ++)?(?P<name>[^\s()]++)", "lisp clojure"
    ),
    Rule("function", rf"{_NAME}{_PARENS}\s*+(?:when\b.{{0,200}}?)?->(?<![ \t]{{9}})", "erlang"),
    Rule("function", rf"{_NAME}'*+ ::? ", "haskell"),
    Rule("function", rf"(?:let(?: rec)?|and) (?!open |module |rec ){_NAME} ++[^=: ]", "ocaml"),
    Rule("class", rf"(?:data|newtype|type(?: alias)?) {_NAME}", "haskell"),
    Rule("module", rf"(?:module|defmodule|defprotocol) ++{_LAST}", "ruby elixir"),
    Rule(
        "scope", rf"impl\b{_GENERICS}\s++(?:[^{{;]{{1,200}}? for ++)?(?:&|mut |dyn |'\w++ )*+{_LAST}", "rust"
    ),
    Rule("scope", rf"extension ++{_NAME}", "swift"),
    Rule("class", rf"@(?:interface|implementation|protocol) ++{_NAME}", "objective-c java"),
    Rule("class", rf"(?:message|service|model|input|contract|library) ++{_NAME}", "schema solidity"),
    Rule("class", rf"const ++{_NAME} = (?:extern |packed )?(?:struct|enum|union|opaque)\b", "zig"),
    Rule(
        "class",
        rf"(?:struct|enum|union|class) ++(?:[A-Z_]{{3,}}+ (?=[A-Z]))?{_NAME}\s*+(?:final\s*+)?[:{{]",
        "c cpp objective-c",
    ),
    Rule(
        "class",
        r"(?!(?:enum|union|class) \w++;|(?:struct|enum|union|class) \w++(?: ?\*| \w++ ?[;=,(\[]))"
        r"(?:class|struct|interface|trait|enum|object|protocol|record|union|type|typealias|actor|mixin)"
        rf" ++(?!(?:in|is|if|and|or|not|as|else|for)\b){_LAST}(?!,)",
    ),
    Rule("function", rf"func \((?:\w++ )?\*?(?P<owner>{WORD})[^()\n]*+\) {_NAME}(?=[(\[])", "go"),
    Rule("function", rf"fun ++{_GENERICS} *+(?:\w++{_GENERICS}\??\.)*+{_NAME}", "kotlin"),
    Rule("function", rf"(?:c|cp)def ++(?:[\w.]++(?:\[[^\]\n]*+\])?[ *]++){{0,6}}{_NAME}\(", "cython"),
    Rule(
        "function",
        r"(?:defp?|defmacrop?|fn|func|fun|function ?[*&]?|sub|proc|macro|macro_rules!|rpc|modifier)"
        rf" ++(?:self\.)?(?!(?:in|is|if|and|or|not|as|else|for)\b){_DOTTED}",
    ),
    Rule("function", r"(?P<name>init|deinit|subscript)\b(?=[?(<]| \{)", "swift"),
    Rule("function", rf"[-+] ?\([^()\n]*+\) ?{_NAME}", "objective-c"),
    Rule("function", r"(?P<name>[\w:.-]++) ?\(\)", "shell"),
    Rule("function", rf"# *+define ++{_NAME}\(", "c cpp objective-c"),
    Rule("constant", rf"# *+define ++{_NAME} ++\S", "c cpp objective-c"),
    Rule(
        "function",
        rf"(?:(?:const|let|var) ++)?(?:(?:module\.)?exports\.|module\.|this\.)?{_DOTTED}"
        rf"(?:: [^=\n]{{1,100}})? *+(?:=|<-) *+"
        rf"(?:async ++)?(?:function\b|(?:{_GENERICS}{_PARENS}(?:: [^=\n]{{1,100}})?|{WORD}) *+=>)",
        f"{_SCRIPTS} lua r",
    ),
    Rule(
        "function",
        rf"(?:[gs]et ++|\*)?(?P<name>#?{WORD}){_GENERICS}{_PARENS}(?:: [^=;\n]{{1,200}}?)? *+\{{",
        _SCRIPTS,
    ),
    Rule(
        "function",
        rf"{_GENERICS} *+(?!(?:return|new|else|throw|case|await)\b|:){_TYPE}{{0,6}}"
        rf"(?P<name>~?{WORD}(?:{_GENERICS}::~?{WORD})*+)"
        rf"{_GENERICS} ?{_PARENS}\s*+(?:(?:const|noexcept|override|async\*?|throws [\w., ]++)\s*+)*+"
        rf"(?:\{{|=>|: \w++[({{])",
        _TYPE_FIRST,
    ),
    Rule(
        "constant",
        rf"(?:const|val|let|var|our|my) ++(?:mut ++)?[$@%]?(?!_ ){_NAME}"
        r"(?! *+=\s*+(?:require|@import)\()(?! \w++ ?=)",
    ),
    Rule("constant", _FIELD, "java csharp dart"),
    Rule("constant", rf"(?:(?<=\nstatic )|(?<=\n)){_FIELD}", "c cpp objective-c"),
    Rule("constant", rf"(?<=\n\t)(?!_ ){_NAME}(?: [\w.]++)? ++= ", "go"),
    Rule(
        "constant",
        rf"{_NAME}(?:: [^=\n]{{1,100}})? *+(?:=(?![=>~])|<-)(?! *+require\b)",
        "python cython ruby shell r lua julia",
    ),
)

# Words that start a statement which looks like the head of a function.
CONTROL = frozenset(
    ["if", "for", "foreach", "while", "switch", "catch", "function", "using", "lock", "fixed", "synchronized"]
)
# Words that stand before a parenthesis without being called.
KEYWORDS = frozenset(
    """if elif elsif else for foreach while until unless switch match when case catch except try return
    yield await throw raise assert in is not and or with as import from function func fn fun lambda
    sizeof typeof using lock synchronized async let var const pub del defined package namespace cfg
    derive
    """.split()  # noqa: SIM905
)

_QUOTED = r"""["'](?P<module>[^"'\n]{1,300})["']"""
IMPORTS = (
    Rule("path", r"^[ \t]*+(?:pub(?:\(\w++\))? )?use (?P<module>[^;]{1,2000});", "rust"),
    Rule("path", r"^use (?P<module>[^;]{1,2000});", "php"),
    Rule("path", r"^[ \t]*+import (?P<module>[^;\n]{1,300})", "java kotlin scala groovy"),
    Rule(
        "members",
        r"^[ \t]*+from (?!__future__)(?P<module>[\w.]++) c?import ++"
        r"(?P<members>\([^()]{0,4000}\)|[^\n]{1,500})",
        "python cython",
    ),
    Rule(
        "members",
        rf"\b(?:import|export) [^;{{}}\n]{{0,80}}\{{(?P<members>[^{{}}]{{0,4000}})\}} from {_QUOTED}",
        _SCRIPTS,
    ),
    Rule("module", rf"(?:\b(?:from|import|require|require_once|include|source)\b|^export)[ (]*+{_QUOTED}"),
    Rule("module", r'^[ \t]*+(?:source|\.) ++"?(?P<module>[^\s";]{1,300})', "shell"),
    Rule("sibling", rf"\brequire_relative[ (]*+{_QUOTED}", "ruby"),
    Rule("module", r'^\t(?:[\w.]++ )?"(?P<module>[\w./-]++)"$', "go"),
    Rule("module", r'^# *+(?:include|import) *+["<](?P<module>[^">\n]{1,300})', "c cpp objective-c"),
    Rule(
        "module",
        r"^[ \t]*+(?:c?import|(?:global )?using|use|alias|require|open) ++(?!var |\w++ =)"
        r"(?:qualified |static )?(?P<module>\w++(?:(?:\.|::)\w++)*+)",
        "python cython csharp swift elixir perl haskell julia nim ocaml",
    ),
)
