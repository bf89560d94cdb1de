"""The provider that needs no grammar: patterns find the definitions, and indentation says where they end.

A pattern sees the source as Latin-1, so that its offsets are bytes. Definitions are sought at the start of
a line, after modifiers, with comments and strings blanked. Every repeat is bounded or possessive.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from memorix.codegraph.outline import Outline
from memorix.codegraph.providers import nesting
from memorix.codegraph.providers.nesting import Definition, Use, nest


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
    # A field that is called `type` or `model`, followed by its own type.
    Rule("local", rf"(?<=[ \t])(?!rpc ){_NAME} ++\w[^\n{{]*+(?!\s*+\{{)", "schema"),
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


CONFIDENCE = 0.6
_FLAGS = re.ASCII | re.MULTILINE
_LONGEST_LINE = 2000  # a longer one is generated: minified code or data


def outline(language: str, source: bytes) -> Outline:
    language, text = "python" if language == "notebook" else language, source.decode("latin-1")
    commentless, code, sound = _blank(language, text)
    lines = code.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    last_lines = _last_lines(lines)
    definitions: list[Definition] = []
    uses = list(_imports(language, commentless, code))
    names = set()
    for number, kind, match in _definitions(language, code, lines, offsets):
        first, last = number, last_lines[number]
        while first and re.match(
            r"\s*+(?:@(?!end|interface|implementation)\w|#\[|\[[A-Z].*\]$|template ?<)", lines[first - 1]
        ):
            if definitions and definitions[-1][4] >= first:
                break
            first -= 1
        start = offsets[first] + _indent(lines[first])
        end = offsets[last] + len(lines[last].rstrip(" \t"))
        if kind == "local":
            definitions.append((start, end, kind, "", number + 1, None))
            continue
        name = re.sub(r"<.*>|\.prototype\b", "", match["name"])
        name = name if language in ("shell", "lisp", "clojure") else re.sub("::?", ".", name)
        if owner := match.groupdict().get("owner"):
            name = f"{owner}.{name}"
        line = bisect_right(offsets, match.start("name"))
        definitions.append((start, end, kind, _unicode(name), line, None))
        if kind == "constant" and last > number:
            definitions.append((offsets[number + 1], end, "local", "", line, None))
        names.add(match.end("name"))
        if kind in ("class", "scope"):
            uses += ((start, "inherits", base) for base in _bases(language, kind, code, match))
    for call in re.finditer(rf"(?<![\w$\x80-\xff])({WORD})!?\(|@({WORD})", code, _FLAGS):
        word = call[1] or call[2]
        if word not in KEYWORDS and call.start() + len(word) not in names and (call[1] or language != "ruby"):
            uses.append((call.start(), "calls", _unicode(word)))
    nested = nest(definitions, uses)
    sound = min(sound, _unclosed(code))
    coverage = 1.0 if sound == len(code) else min(0.99, round(sound / len(code), 3))
    return Outline("lite", nested.symbols, nested.relations, coverage, CONFIDENCE)


def _unicode(latin: str) -> str:
    return latin if latin.isascii() else latin.encode("latin-1").decode("utf-8", "replace")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


@cache
def _unread(language: str) -> re.Pattern[str]:
    rules = [rule for rule in UNREAD if rule.serves(language)]
    comments, strings = (
        "|".join(r.pattern for r in rules if r.kind == kind) for kind in ("comment", "string")
    )
    return re.compile(f"(?P<comment>{comments})|{strings}", re.ASCII)


def _blank(language: str, text: str) -> tuple[str, str, int]:
    """The text without comments, the same without what is in strings, and where either is left open."""
    commentless: list[str] = []
    code: list[str] = []
    at, sound = 0, len(text)
    for match in _unread(language).finditer(text):
        before, found = text[at : match.start()], match[0]
        blank = "\n".join(" " * len(line) for line in found.split("\n"))
        if match["comment"] is None:
            # The closing quote stays, so that a definition that ends in a string covers it.
            inside = blank[1:-1] if "\n" not in found else blank[1:-1].rpartition("\n")[0] + "\n"
            blank = ('"' + inside).ljust(len(found) - 1, "\0" if "\n" in found else " ") + '"' * (
                len(found) > 1
            )
        commentless += (before, found if match["comment"] is None else blank)
        code += (before, blank)
        if match["unclosed"] is not None or match.groupdict().get("open") is not None:
            sound = match.start()
        at = match.end()
    return "".join(commentless) + text[at:], "".join(code) + text[at:], sound


def _unclosed(code: str) -> int:
    """Where the first bracket opens that is never closed."""
    opened = []
    for bracket in re.finditer(r"([({\[])|[)}\]]", code):
        if bracket[1]:
            opened.append(bracket.start())
        elif opened:
            opened.pop()
    return opened[0] if opened else len(code)


def _last_lines(lines: list[str]) -> list[int]:
    """For each line, the last line of the block that it opens: what is indented, and what closes it."""
    last_lines = list(range(len(lines)))
    blocks: list[tuple[int, int]] = []  # indentation and first line
    previous = 0
    continues = re.compile(r"[)\]}{>=|]|(?:end|where|rescue|ensure)\b(?! ?=)")
    for number, line in enumerate(lines):
        text = line.strip(" \t")
        if not text or re.match(r"#(?:if|else|elif|endif)|(?:public|private|protected):$", text):
            continue
        if not text.startswith("\0"):  # which marks the last line of a long string
            indent = _indent(line)
            joins = continues.match(text) is not None
            while blocks and blocks[-1][0] >= indent + joins:
                last_lines[blocks.pop()[1]] = previous
            if not joins:
                blocks.append((indent, number))
        previous = number
    for _, first in blocks:
        last_lines[first] = previous
    return last_lines


@cache
def _rules(language: str) -> list[tuple[str, re.Pattern[str]]]:
    return [(r.kind, re.compile(r.pattern, re.ASCII)) for r in DEFINITIONS if r.serves(language)]


def _definitions(
    language: str, code: str, lines: list[str], offsets: list[int]
) -> Iterator[tuple[int, str, re.Match[str]]]:
    modifiers = re.compile(rf"[ \t]*+{MODIFIERS}", re.ASCII)
    closure = re.compile(
        r"(?:=>|\b(?:function|func) ?\([^\n]{0,200}) *+\{ *+$"
        r"|\bfunction ?\([^()\n]*+\) *+$| do(?: \|.{0,80}\|)?$"
    )
    depth = 0  # of round brackets: `timeout=30` inside them is an argument
    for number, line in enumerate(lines):
        if not line or len(line) > _LONGEST_LINE or line.isspace():
            continue
        lead = modifiers.match(code, offsets[number])
        assert lead is not None
        depth = depth if line[0] in " \t\0" and language != "go" else 0
        for kind, pattern in _rules(language):
            match = pattern.match(code, lead.end())
            if match and match["name"] not in CONTROL and not (kind == "constant" and depth > 0):
                yield number, kind, match
                break
        else:
            if language != "elixir" and (match := closure.search(line)):
                yield number, "local", match
        depth += line.count("(") - line.count(")")


def _bases(language: str, kind: str, code: str, match: re.Match[str]) -> list[str]:
    header = code[match.end("name") : match.end("name") + 300].partition("{")[0].partition("\n")[0]
    if language == "rust" and kind == "scope":
        header = "extends " + match[0][4:].rpartition(" for ")[0]
    elif language in ("python", "cython"):
        header = re.sub(r"\b\w++ ?=.*|\).*", "", header).replace("(", " extends ", 1)
    count = 1
    while count:
        header, count = re.subn(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]", "", header)
    listed = re.match(r" *(?:extends|implements|with|is|[:<])(.*)", header.partition(" where ")[0])
    parts = re.split(r"[,+]|\b(?:implements|with)\b", listed[1]) if listed else []
    return [_unicode(word) for part in parts for word in re.findall(WORD, part, re.ASCII)[-1:]]


def _imports(language: str, text: str, code: str) -> Iterator[Use]:
    for rule in IMPORTS:
        for match in re.finditer(rule.pattern, text, _FLAGS) if rule.serves(language) else ():
            if code[match.start() : match.start("module")].strip() == "" and language != "go":
                continue  # it is inside a string
            module = _unicode(match["module"])
            targets = [module]
            if rule.kind == "path":
                targets = nesting.import_targets(module)
            elif rule.kind == "sibling" and not module.startswith("."):
                targets = [f"./{module}"]
            elif rule.kind == "members":
                members = re.findall(rf"(?:^|[,(])\s*+(?:type )?({WORD})", match["members"], re.ASCII)
                targets = [f"{module}::{_unicode(member)}" for member in members] or targets
            yield from ((match.start("module"), "imports", target) for target in targets)
