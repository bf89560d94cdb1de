"""Reads a rule on code: what an edit that breaks it would contain, and in which files it holds."""

import re
from collections.abc import Collection, Iterator, Sequence

from memorix.core.terms import STOP_WORDS, terms
from memorix.workset.cues.edits import DOCUMENTS, TESTS, CodeCue, Sign
from memorix.workset.cues.errors import explains_error
from memorix.workset.cues.wording import DEMANDS, IMPERATIVE, SPAN, clauses, forbidden_part, stance

# A code span, a quoted word, or a word that prose doesn't have: a call, a dotted or joined name, a module.
_CODE = (
    rf"{SPAN}|\"([^\"\n]{{2,40}})\"|(?<![\w/.-])(@?[A-Za-z_][\w.]*\([^()\n]{{0,40}}\)|[A-Za-z_]\w*=\w+"
    r"|\w+\{\}|@?[A-Za-z_][\w-]*(?:(?:[./]|::?)[A-Za-z_][\w-]*)+|@[\w-]+|\w*[a-z][A-Z]\w*|\w*[A-Za-z]_\w+"
    r"|0[ox]\w+|%[a-z]\b|[=!]==?|\|\||\?\?)"
)
_FILE = r"[\w./*-]*(?:/|/\*+|\.(?:py|go|[jt]sx?|rs|java|rb|md|sh|ya?ml|toml|json))|(?:src|tests?|docs|lib)/.*"
_NO_CODE = rf"{_FILE}|e\.g|i\.e|macOS|iOS|GitHub|PyPI|\w+Script|[A-Z]+s"
# After what is forbidden, these lead on to where or why.
_CIRCUMSTANCE = (
    r"\b(?:in|inside|within|for|from|on|when|to|with|without|outside|under|unless|except|as|at|into|if)\b"
)
_EMPTY_WORDS = """
    use using used call calling import importing add adding write writing introduce put leave rely depend
    reach bare raw plain new direct directly statement statements function functions keyword library module
    package calls type types ever anywhere code say change changing edit editing make making file files
"""
_HARMS = (
    r"(?i)\b(?:breaks?|leaks?|crash(?:es)?|throws|blocks|unsafe|insecure|unavailable|too slow|doesn['’]?t"
    r"|does not|isn['’]?t|is not|reject\w*|hides?|swallows?|burn\w+|bit us|missing|lacks?|fails?)\b"
)
_NEEDS = (
    r"(?i)\b(?:needs?|requires?|gets?|have|pass|set|specify|give \w+) (?:an?|the) (?:explicit )?([a-z]{4,})"
)
# Constructs whose code doesn't spell their names.
_CONSTRUCTS = {
    r"f-strings?": r"\bf['\"]",
    r"(?:wildcard|star) imports?": r"import \*",
    r"relative imports?": r"\bfrom (?:\.|['\"]\.)",
    r"bare `?except": r"\bexcept:",
    r"non-null assertions?": r"[\w)\]]![.,;)\[]",
    r"goroutines?": r"\bgo (?:func\b|[\w.]+\()",
    r"mutable default": r"\w ?= ?(?:\[\]|\{\})[,)]",
    r"walrus": r" := ",
    r"top.level await": r"(?m)^(?:(?:export )?(?:const|let|var) [^=\n]{1,80}= )?await ",
    r"extensions? (?:in|on) .*imports?|imports? .*no (?:file )?extension": r"from .\.\S*\.[jt]sx?['\"]",
    r"nested ternar": r" \? [^?\n]{1,80} \? ",
    r"lambdas?\b(?! \w)": r"\blambda\b[^:\n]{0,40}:",
    r"inline styles?": r"\bstyle=",
    r"lookbehinds?": r"\(\?<[=!]",
    r"emojis?": "[\U0001f300-\U0001faff\u2705\u2728\u274c]",
}
_CHANGING = r"(?i)(?:add|edit|writ|chang|creat|touch|modify|updat)ing (?:an? |the |any )?(?:new )?(?:{})s?"
_CI = r"^\.github/workflows/|-ci\.ya?ml$"
_KINDS_OF_FILE = {
    r"(?:(?:CI|GitHub|Actions) )+(?:workflow|job|step|config)|workflow file": _CI,
    r"Dockerfile|(?:docker|container) image": r"Dockerfile",
    r"(?:(?:database|schema|db) )?migration": r"(?:^|/)(?:migrations?|migrate|alembic)/",
    r"changelog(?: entry)?|release note": r"(?i)(?:^|/)(?:changelog|changes|history)\.(?:md|rst|txt)$",
}
_COMMAND_LINE = (
    r"(?!(?:import|from|export|except|catch|raise|throw|new|as|await|async|return|if|for|is|not|del|with"
    r"|use|pub|const|let|var|def|func|go func|type|class|defer|assert|global|unsafe|select) )"
    r"[a-z][\w-]*(?: [\w./:=*@-]+)+"
)
_UNFIT = r"(?i:unsafe|insecure|unavailable|too slow|leaks|breaks)\b"
_OUTRIGHT = r"(?i)\b(?:never|don['’]?t|do not|no|nothing|avoid|banned|forbidden)\b|禁止|不要"
# As someone's methods, these names are other functions.
_BUILT_IN = (
    r"(?:print|open|eval|exec|fetch|input|require|exit|panic|format|filter|map|type|id|hash|compile)\(?"
)
_GAP = r"\.\.\.|…|<\w+>|(?<= )(?:x|foo)(?= )"
_SPREAD = "⋯"  # three dots that are code, and no gap
_EXCEPTING = r"\b(?:outside(?: of)?|except(?: in| for)?|(?:fine|ok|okay|allowed|only) in|^only)"
_PLACE = (
    rf"(?i)(?:(?:({_EXCEPTING})|\b(?:in|under|inside|within|out of)) |^)"
    r"(?:the |new |our )?`?([\w./*-]+)`?( (?:package|folder|directory|module|code|file)s?)?"
)
_NOT_TESTS = ("production", "library", "application", "app", "source", "runtime", "shipped", "non-test")
_ON_COMMENTS = r"(?i)comment|docstring|#|//|@|\b(?:todo|fixme|noqa|nolint)\b|-disable"
_ON_TESTS = r"(?i)\b(?:test|mock|fixture)|\bt\.[A-Z]"
_LONGEST_CODE = 80
_MOST_SIGNS = 12


def code_cue(
    id_: str, text: str, when: str, folders: Sequence[str], files: Sequence[str], own: Collection[str] = ()
) -> CodeCue | None:
    """`folders` and `files` are what it is anchored to, and `own` the project's symbols that it is about."""
    parts = clauses(text)
    asked = [code for clause in parts for at, code in _codes(clause) if stance(clause, at) == "asks"]
    may_guess = not (explains_error(text) or _is_on_running(text, when))
    has_remedy = bool(asked and re.search(DEMANDS, text))
    by_clause = [
        [sign for sign in _forbidden(clause, is_opening=not at) if sign.is_sure or may_guess]
        for at, clause in enumerate(parts)
    ]
    if may_guess and not any(sign.is_sure for signs in by_clause for sign in signs):
        for clause, signs in zip(parts, by_clause, strict=True):
            signs += _warned_of(clause, has_remedy, own)
    signs = [sign for signs in by_clause for sign in signs][:_MOST_SIGNS]
    if may_guess and has_remedy:
        signs += filter(None, map(_sign_of_situation, re.split(r",| or ", when)))
    if not signs:
        return _cue_of_files(id_, when)
    patterns = {sign.pattern for sign in signs}
    remedies = [sign.pattern for sign in map(_sign, asked) if sign and sign.pattern not in patterns]
    remedies += [f"(?i){word}" for word in re.findall(_NEEDS, text)]
    first = next((at for at, found in enumerate(by_clause) if found), 0)
    within, apart_from = _places(parts[: first + 1])[0], _places(parts)[1]
    is_on_tests = bool(re.search(_ON_TESTS, " ".join([text, when, *folders, *files])))
    if not (is_on_tests or (any(sign.is_sure for sign in signs) and re.search(_OUTRIGHT, text))):
        apart_from.append(TESTS)  # they do on purpose much that other code must not
    # A rule that offers a remedy is often anchored to that, and not to where it holds.
    near = [] if asked else [file.partition("/")[0] for file in files if "/" in file]
    within = [*map(_anchored, folders)] or within or [*map(_anchored, near)]
    return CodeCue(id_, signs, remedies, within, apart_from, bool(re.search(_ON_COMMENTS, text)), is_on_tests)


def _is_on_running(text: str, when: str) -> bool:
    """Whether it is about a command rather than about code."""
    first = re.search(SPAN, text)
    return bool(
        re.match(r"(?i)run(?:ning)? ", when or text) or (first and re.fullmatch(_COMMAND_LINE, first[1]))
    )


def _cue_of_files(id_: str, when: str) -> CodeCue | None:
    """Of a claim whose situation is any change to one kind of file."""
    forms = [form for kind, form in _KINDS_OF_FILE.items() if re.fullmatch(_CHANGING.format(kind), when)]
    return CodeCue(id_, [Sign("", r"\S+", True)], [], forms, [], True, False) if forms else None


def _warned_of(clause: str, has_remedy: bool, own: Collection[str]) -> list[Sign]:
    """People forbid in endless ways, but seldom name someone else's function except to warn of it.

    The project's own names are in every claim, so they count only where something is demanded of them.
    """
    is_ruling = has_remedy or re.search(DEMANDS, clause)
    codes = [code for at, code in _codes(clause) if stance(clause, at) != "asks"]
    if not is_ruling:
        codes = [code for code in codes if re.search(r"[.(_ ]|[a-z][A-Z]", code) or re.search(_HARMS, clause)]
        codes = [code for code in codes if code.split("(")[0].rpartition(".")[2] not in own]
    signs = [sign._replace(is_sure=False) for code in codes if code[-1] != "." and (sign := _sign(code))]
    if not codes and (part := forbidden_part(clause)) and re.match(IMPERATIVE, clause):
        means = re.findall(r"\b(?:with|using|via) (\w+)", clause[part[0] : part[1]])
        signs += map(_imported, _nouns(" ".join(means)))
    elif not codes and (subject := re.match(rf"(\w+) (?:is |are )?{_UNFIT}", clause)):
        signs += map(_imported, _nouns(subject[1]))
    return signs


def _imported(word: str) -> Sign:
    """As a module, which is all that a word of prose is likely to be in code."""
    name = re.escape(word)
    forms = rf"\b(?:import|from) ['\"]?{name}\b|(?<![\w.]){name}\.\w+\("
    return Sign(word.lower(), f"(?im){forms}", False)


def _codes(clause: str) -> Iterator[tuple[int, str]]:
    for found in re.finditer(_CODE, clause):
        code = found[found.lastindex or 0].strip()
        if len(code) <= _LONGEST_CODE and not re.fullmatch(_NO_CODE, code):
            yield found.start(), code


def _operator(code: str) -> str:
    """Whoever forbids `==` means `!=` too."""
    return "[=!]==?" if re.fullmatch("[=!]==?", code) else re.escape(code)


def _is_order(clause: str) -> bool:
    return bool(
        re.match(
            r"(?i:(?:we )?(?:never|don['’]?t|do not|avoid) )|[Nn]o (?:[A-Z]|\w+(?:[,.]|$| calls| imports))",
            clause,
        )
    )


def _forbidden(clause: str, is_opening: bool) -> Iterator[Sign]:
    """What the clause forbids, as code if it is spelled so, and else as words that code would have."""
    only = re.match(r"(?i)only \S+(?: \S+){0,3}? (?:may|can|should|is allowed to) ", clause)
    if not (part := (only.end(), len(clause)) if only else forbidden_part(clause)):
        return
    said = clause[part[0] : part[1]]
    masked = re.sub(_CODE, lambda code: "X" * len(code[0]), said)
    ends = (found.start() for found in re.finditer(_CIRCUMSTANCE, masked) if _nouns(masked[: found.start()]))
    end = next(ends, len(said))
    upto = clause[: part[0] + end]
    named = ((form, found) for name, form in _CONSTRUCTS.items() for found in re.finditer(name, upto, re.I))
    constructs = [form for form, found in named if found.end() > part[0]]
    if not constructs and (codes := [code for at, code in _codes(said) if at < end]):
        topic = [term for term in terms(re.sub(_CODE, " ", clause)) if len(term) > 3]
        yield from filter(None, (_sign(code) or _beside(_operator(code), topic) for code in codes))
    elif constructs:
        where = _nouns(said[end:])[:1] if re.match(r"in \w+ (?:calls|messages|queries)", said[end:]) else []
        yield from (_beside(form, terms(" ".join(where))) or Sign("", form, True) for form in constructs)
    elif "`" not in said[:end] and (not part[0] or re.match(IMPERATIVE, clause)):
        if source := re.fullmatch(r" ?import .+? from [`'\"]([\w@/.:-]+)[`'\"].*", said):
            yield _imported(source[1])._replace(is_sure=True)
            return
        # In "don't bump it", the only word is a verb, and in "no allow list" nobody is told anything.
        if not re.match(r" \w+ (?:it|them|that|this|one|another)\b", said) and (
            is_opening or _is_order(clause)
        ):
            yield from filter(None, map(_sign_of_words, re.split(r",|\b(?:or|and|nor|no)\b", said[:end])))
        # As in "don't pass secrets to `print()`".
        yield from filter(None, (_sign(code) for _, code in _codes(said) if re.search(r"^@|\(", code)))


def _nouns(phrase: str) -> list[str]:
    words = re.findall(r"[a-z][a-z\d-]+|x+", phrase.lower())
    return [
        one for one in words if (one not in STOP_WORDS or one == "any") and one not in _EMPTY_WORDS.split()
    ]


def _sign(code: str) -> Sign | None:
    """None for an operator, which says too little alone."""
    code = re.sub(r"\((?:|\.\.\.|…|[a-z]{1,4})\)$", "(", code)
    code = re.sub(r"\(\.\.\.\w+\)$", f"({_SPREAD}", code)
    if not (first := re.search(r"\w+", re.sub(_GAP, " ", code))):
        return None
    if len(names := re.findall(r"\w{3,}", code)) > 2 and re.search(r"[(, ][a-z][,) ]", code):
        # An example, whose variables and punctuation will differ.
        return Sign(names[-1].lower(), r"\b" + ".{1,40}".join(names[-3:]), True)
    pattern = r"(?<![\w.])" if re.fullmatch(_BUILT_IN, code) else r"\b" * bool(re.match(r"\w", code))
    for gap, piece in re.findall(rf"({_GAP})|(\w+|\S)", code):
        if gap and pattern.count(".{") < 2:  # more would make a search slow
            pattern += ".{0,80}"
        elif re.fullmatch(r"\dxx", piece):  # as in "4xx"
            pattern += rf"{piece[0]}\d\d\s?"
        elif piece == _SPREAD:
            pattern += r"\.\.\."
        else:
            pattern += ("['\"]" if piece in ("'", '"') else re.escape(gap or piece)) + r"\s?"
    ending = r"(?:f|ln)?\b" * bool(re.search(r"\w$", code))
    return Sign(first[0].lower(), pattern.removesuffix(r"\s?") + ending, True)


def _beside(pattern: str, stems: Sequence[str]) -> Sign | None:
    """The pattern, on a line that has one of these."""
    near = "|".join(map(re.escape, stems))
    return Sign("", rf"(?m)^(?=.{{0,200}}(?i:{near})).{{0,200}}{pattern}", True) if stems else None


def _on_one_line(stems: Sequence[str]) -> Sign:
    ahead = (
        rf"(?=.{{0,200}}(?:(?<![A-Za-z])(?i:{re.escape(one)})|{re.escape(one.title())}))" for one in stems
    )
    return Sign(stems[0], "(?m)^" + "".join(ahead), False)


def _sign_of_situation(situation: str) -> Sign | None:
    stems = [term.removesuffix("i") for term in terms(" ".join(_nouns(situation)))]
    return _on_one_line(stems[:2]) if 2 <= len(stems) <= 3 and re.match(r" ?\w+ing ", situation) else None


def _sign_of_words(phrase: str) -> Sign | None:
    """One word must stand as a call, a keyword, a type or an import does. Two need only share a line."""
    if name := re.fullmatch(r" ([A-Z][a-z]+) ?", phrase):
        as_class = rf"(?<![\w.]){name[1]}(?:[\[(<]|\.\w)"
        return Sign(name[1].lower(), f"{as_class}|(?i:(?:import|from) .?{name[1]}\\b)", False)
    words = [re.sub(r"(?<=[^s])s$", "", word) for word in _nouns(phrase)]
    if len(words) != 1:
        return _on_one_line(words[:2]) if len(words) in (2, 3) else None
    word = re.escape(words[0])
    uses = (
        rf"(?<![\w.]){word}(?:!?\(|\.\w)",
        rf"^[ \t]*(?:export |const |pub )*{word} [\w{{]",
        rf"(?:\w: |\bas |<){word}\b",
        rf"^[ \t]*(?:import|from|use|require)\b.{{0,200}}\b{word}\b",
        rf"require\(.{word}\b|^[ \t]*\"[\w./-]*\b{word}\"$",
    )
    return Sign(words[0], "(?m)" + "|".join(uses), False)


def _places(parts: Sequence[str]) -> tuple[list[str], list[str]]:
    """The paths in which the rule says that it holds, and those in which it says that it doesn't."""
    within: list[str] = []
    apart_from: list[str] = []
    for clause in parts:
        for found in re.finditer(_PLACE, re.sub(r"(?i)\b(?:even|including|also) in \S+", "", clause)):
            is_exception, name, kind = bool(found[1]), found[2].rstrip("."), (found[3] or "").strip()
            if (
                re.search(r"(?i)\b(?:use|with|through|via|from)\b", found.string[: found.start()])
                and "." in name
            ):
                continue  # where the remedy is
            if name.lower() in _NOT_TESTS:
                apart_from.append(TESTS)
            elif place := _place(name, kind, is_exception):
                (apart_from if is_exception else within).append(place)
    return within, apart_from


def _place(name: str, kind: str, is_exception: bool) -> str | None:
    if re.fullmatch(r"(?i)tests?|specs?", name):
        return TESTS
    if re.fullmatch(r"(?i)docs?|documentation|markdown|readme", name):
        return DOCUMENTS + r"|(?:^|/)docs?/"
    is_path = re.fullmatch(_FILE, name) or name in ("src", "lib")
    is_named = kind in ("package", "folder", "directory") and name.lower() not in STOP_WORDS
    if not (is_path or is_named or (kind and is_exception)):
        return None
    glob = re.sub(r"\*\*/|/\*+$", "", name).strip("/")
    return r"(?:^|/)" + ".*".join(map(re.escape, glob.split("*", 2))) + r"(?:[/.]|$)"


def _anchored(place: str) -> str:
    return rf"^{re.escape(place.rstrip('/'))}(?:/|$)"
