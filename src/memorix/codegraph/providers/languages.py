"""The one table of languages: which files each covers, and what reads them."""

from typing import Literal, NamedTuple

Role = Literal["code", "document", "config", "text"]


class Grammar(NamedTuple):
    wheel: str  # the module is `tree_sitter_<wheel>`
    queries: str  # names of files in queries/, without `.scm`
    entry: str = "language"
    # Node types that belong to the definition after them, though the grammar makes them its siblings.
    attributes: tuple[str, ...] = ()
    trailer: str | None = None  # and one that belongs to the definition before it
    # Another language that files with these names are often written in: tried where this one finds errors.
    second: str | None = None
    # Valid code that the grammar misreads: a pattern, and the byte to fill its group with before parsing.
    repairs: tuple[tuple[bytes, bytes], ...] = ()
    # More of those. Anchors from before their dialect's revision were hashed without them and the trailer.
    later_repairs: tuple[tuple[bytes, bytes], ...] = ()
    # Invalid code that the grammar accepts: how a definition ends when its body is yet to be written.
    unfinished: bytes | None = None


class Language(NamedTuple):
    role: Role
    files: str  # lower-case suffixes and whole file names
    grammar: Grammar | None = None
    reader: str = ""  # the module that outlines it without a grammar, if not the usual one for its role


_TYPED = "ecmascript typescript"
# `class POOL_API Pool {` would be read as a function.
_CPP_REPAIRS = ((rb"(?:class|struct) ([A-Z][A-Z0-9_]{2,}+) +(?!final\b)\w++\s*+(?:final\s*+)?[:{]", b" "),)
# ``styled.div<Props>`...` `` would be read as two comparisons.
_TAG_REPAIRS = ((rb"\b(?:css|styled(?:\.\w++|\([^()]{1,200}+\)))(<[^`]{1,1000}+(?<=>))`", b" "),)
_TYPESCRIPT_REPAIRS = (
    # In code without semicolons, a call signature's `<T>` would be read as part of the member above it.
    (
        rb"\n(?<=[\w>\])]\n)(?:\s{0,200}+(?://.*+|/\*(?:[^*]|\*(?!/)){0,4000}+\*/)){0,40}+"
        rb"\s{0,40}( )<[\nA-Z]",
        b";",
    ),
    (rb"export (type) \*", b" "),
)
# `object Limits { val max = 3 }` would break the rest of the file: the grammar wants the member ended.
_KOTLIN_REPAIRS = (
    (
        rb"(?m)^[\w @\t]{0,80}\b(?:class|object|interface)\b[^{\n]{0,200}+\{ (?=.{0,40}\b(?:fun|va[lr]) )"
        rb".{0,300}[^;\s]( )\}$",
        b";",
    ),
)
# A primary constructor on a line of its own would be read as a call, and the class would lose its body.
_CONSTRUCTOR_REPAIRS = (
    (
        rb"(?m)^[\w @\t]{0,80}\bclass \w++(?:<[^\n{]{1,200}>)?"
        rb"( *+\n(?:\s|//.*+|/\*(?:[^*]|\*(?!/)){0,4000}+\*/){0,200}+(?:@[\w:]++(?:\(.{0,200}\))?\s++){0,8}+)"
        rb"(?:\w++ ){0,3}constructor\b",
        b" ",
    ),
)
# `bits&MASK` would be read as a call with a block.
_RUBY_REPAIRS = ((rb"\b[a-z_]\w*+(&)\w", b"^"),)

LANGUAGES = {
    "python": Language(
        "code", ".py .pyi .pyw .bzl sconstruct sconscript", Grammar("python", "python", unfinished=b":")
    ),
    "notebook": Language("code", ".ipynb", Grammar("python", "python", unfinished=b":")),
    "javascript": Language(
        "code", ".js .jsx .mjs .cjs", Grammar("javascript", "ecmascript javascript jsx", second="tsx")
    ),
    "typescript": Language(
        "code",
        ".ts .mts .cts",
        Grammar(
            "typescript",
            _TYPED,
            "language_typescript",
            ("decorator",),
            repairs=_TYPESCRIPT_REPAIRS,
            later_repairs=_TAG_REPAIRS,
        ),
    ),
    "tsx": Language(
        "code",
        ".tsx",
        Grammar("typescript", f"{_TYPED} jsx", "language_tsx", ("decorator",), later_repairs=_TAG_REPAIRS),
    ),
    "go": Language("code", ".go", Grammar("go", "go")),
    "rust": Language("code", ".rs", Grammar("rust", "rust", attributes=("attribute_item",))),
    "java": Language("code", ".java", Grammar("java", "java")),
    "c": Language("code", ".c", Grammar("c", "c")),
    "cpp": Language(
        "code",
        ".cpp .cc .cxx .c++ .h .hpp .hh .hxx .ipp .tpp .inl .ino .cu .cuh",
        Grammar("cpp", "c cpp", second="c", repairs=_CPP_REPAIRS),
    ),
    "csharp": Language("code", ".cs .csx", Grammar("c_sharp", "csharp")),
    "ruby": Language(
        "code",
        ".rb .rake .gemspec .ru gemfile rakefile podfile vagrantfile",
        Grammar("ruby", "ruby", later_repairs=_RUBY_REPAIRS, trailer="heredoc_body"),
    ),
    "php": Language("code", ".php .phtml", Grammar("php", "php", "language_php")),
    "kotlin": Language(
        "code",
        ".kt .kts",
        Grammar("kotlin", "kotlin", repairs=_KOTLIN_REPAIRS, later_repairs=_CONSTRUCTOR_REPAIRS),
    ),
    "swift": Language("code", ".swift", Grammar("swift", "swift")),
    "shell": Language("code", ".sh .bash .zsh .ksh .bashrc .zshrc", Grammar("bash", "shell")),
    "clojure": Language("code", ".clj .cljs .cljc"),
    "cython": Language("code", ".pyx .pxd .pxi"),
    "dart": Language("code", ".dart"),
    "elixir": Language("code", ".ex .exs"),
    "erlang": Language("code", ".erl .hrl"),
    "groovy": Language("code", ".groovy .gradle jenkinsfile"),
    "haskell": Language("code", ".hs .elm .purs"),
    "julia": Language("code", ".jl"),
    "lisp": Language("code", ".el .lisp .scm .rkt"),
    "lua": Language("code", ".lua .luau"),
    "nim": Language("code", ".nim"),
    "objective-c": Language("code", ".m .mm"),
    "ocaml": Language("code", ".ml .mli .fs .fsx"),
    "perl": Language("code", ".pl .pm .t"),
    "powershell": Language("code", ".ps1 .psm1"),
    "r": Language("code", ".r"),
    "scala": Language("code", ".scala .sc .sbt"),
    "schema": Language("code", ".proto .thrift .graphql .gql .prisma"),
    "solidity": Language("code", ".sol"),
    "component": Language("code", ".vue .svelte .astro"),
    "zig": Language("code", ".zig"),
    "hcl": Language("code", ".tf .tofu .hcl", reader="hcl"),
    "markdown": Language("document", ".md .markdown .mdx .mdc"),
    "rst": Language("document", ".rst"),
    "json": Language("config", ".json .jsonc .json5 .babelrc .eslintrc .prettierrc .swcrc"),
    "toml": Language("config", ".toml pipfile"),
    "yaml": Language("config", ".yaml .yml .clang-format"),
    "ini": Language("config", ".ini .cfg .editorconfig .flake8 .coveragerc .pylintrc pylintrc .gitmodules"),
    "properties": Language("config", ".properties .env.example .env.sample .env.template"),
    "sql": Language("text", ".sql .ddl .psql", reader="sql"),
    "html": Language(
        "text",
        ".html .htm .xhtml .jinja .jinja2 .j2 .njk .twig .hbs .mustache .ejs .erb .haml .pug .liquid "
        ".tmpl .tpl .gotmpl .cshtml .razor .jsp .heex .eex",
    ),
    "css": Language("text", ".css .scss .sass .less .styl", reader="recipes"),
    "xml": Language("text", ".xml .xsd .xsl .xaml .plist .csproj .props .targets"),
    "make": Language("text", ".mk makefile gnumakefile justfile", reader="recipes"),
    "docker": Language("text", ".dockerfile dockerfile containerfile", reader="recipes"),
    "cmake": Language("text", ".cmake cmakelists.txt", reader="recipes"),
    "build": Language(
        "text",
        ".bazel .nix .ac .am .in .bat .cmd .conf procfile caddyfile meson.build go.mod go.work codeowners "
        ".gitignore .gitattributes .dockerignore",
    ),
    "text": Language(
        "text",
        ".txt .text .adoc .org .tex .pod .rdoc .feature .f .f90 .f95 .pas .vb .asm .s .y .l .g4 .awk "
        ".fish .vim .tcl .glsl .hlsl .wgsl .v .sv .vhd readme changelog changes news contributing "
        "install todo",
    ),
}
_BY_FILE = {file: name for name, language in LANGUAGES.items() for file in language.files.split()}
_TAKE_ANY_SUFFIX = ("dockerfile", "containerfile", "makefile")  # Dockerfile.dev


def language_of(path: str) -> str | None:
    """The language of a file, by its name alone. None if it is no kind of text that we know."""
    name = path.rpartition("/")[2].lower()
    stem, dot, suffix = name.rpartition(".")
    found = _BY_FILE.get(name) or _BY_FILE.get(dot + suffix)
    return found or (_BY_FILE[stem] if stem in _TAKE_ANY_SUFFIX else None)


def language_role(path: str) -> str:
    language = language_of(path)
    return LANGUAGES[language].role if language else ""
