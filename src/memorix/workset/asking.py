"""What a task gives exactly: the messages that it quotes, the names in it, and whose uses it asks for."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

_BRIEF = 70  # words. A longer task is a report, most of whose names and quotations are its example's.
_READ = 8000
_MOST_QUOTES = 4
_MOST_NAMES = 8

# In ASCII, so that a name ends where Chinese or Japanese goes on without a space.
_LETTER = r"[A-Za-z_\u00c0-\u052f]"
_PART = rf"(?:{_LETTER}|[\d$])++"
_NAME = (
    rf"(?:[$#\\]|@@?|--)?+(?:{_LETTER}|\$)(?:{_PART})?(?:<\w++>(?=::))?"
    rf"(?:(?:\.[#]?|::~?|#|->|\\|-){_PART})*+(?:[?!]|=(?=`))?+"
)
_WRITTEN = (
    rf"(?<![A-Za-z\d_$#@./\\-])(?P<mark>[`'\"]?)(?P<name>{_NAME})(?![/\\])"
    rf"(?P<call>\([^()\n]{{0,80}}\))?[`'\"]?"
)
_CODE_LIKE = re.compile(
    r"[_$#@\\]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[A-Z]\w*[a-z]\d|\w\w(?:\.|::|->)\w\w|^--|[A-Z]\.\w\w"
)
_KIND = (
    r"(?:function|func|fn|def|method|class|struct|type|interface|enum|trait|macro|constant|const|variable|var"
    r"|field|property|attribute|helper|hook|component|symbol|decorator|fixture|predicate|getter"
    r"|flag|option|setting)s?\b"
)
_ADJECTIVE = r"(?:old|unused|deprecated|dead|private|public|internal|obsolete|legacy|static|whole|entire)"
_OBJECT = (
    rf"\s*(?P<article>(?:the|our|this|that|a|an|my|its|their|all|both) )?(?:{_ADJECTIVE} )*"
    rf"(?P<before>{_KIND} (?!to\b))?"
    rf"{_WRITTEN}(?P<after> (?:{_ADJECTIVE} )?{_KIND})?"
)
_CLAUSE = (
    r"(?:^|[.!?;:,] |\b(?:and|then|please|pls|just|now|also|so|ok|safely|let'?s|we (?:should|can|must)"
    r"|(?:need|want|like|time|safe|ok|have) to|(?:can|could|should|would|do) (?:i|we|you)"
    r"|(?<=happens )if (?:i|we)"
    r"|(?<=breaks )if (?:i|we)) )[\s*#>-]*"
)
_SEEK = (
    rf"{_CLAUSE}(?:(?:find|list|show|tell|give|know|see|check|count|update|fix|change|(?:what|where) are"
    r"|are there"
    r"|is there|does|do|is|(?:search|look) for)(?: me| out)? )?"
)
_USE = (
    r"(?:call|invok|us|referenc|instantiat|construct|import|implement|extend|subclass|overrid|access"
    r"|read|touch)"
)
_USED = rf"(?:{_USE}ed|read|set|overridden|unused|needed|dead|depended on)\b"
_USES = (
    r"(?:callers?|call[ -]?sites?|calls|uses?|usages?|users|references?|refs|occurrences|invocations"
    r"|consumers|dependents|subclasses|implementations|implementers|overrides)\b"
)
# Compiling the patterns below is most of a hook's work here, and each has one of these.
_MAY_ASK = (
    r"(?i)call|invo[ck]|\b(?:un)?us[ae]|using|ref(?:s|er)|instant|construct|import|implement|extend"
    r"|subcl|overrid"
    r"|access|read|touch|depend|rel[iy]|\bset\b|needed|dead|occur|consum|grep|break|happen|affect|name"
    r"|renam|inline"
    r"|deprec|signat|return|param|arg|move|delete|drop|rid of|rip|kill|retire|replace|[^\x00-\x7f]"
)
# The object starts the group `it`, or is all of the group `all`.
_ASKS_FOR_USES = (
    rf"{_SEEK}(?:whos?|whats?|(?:which|what|how many)(?: \w+){{1,3}}|\w+(?:thing|one|body)"
    r"|(?:all|every|any|the)?(?: the)? ?(?:places?|code|files?|functions?|modules?|class(?:es)?|tests?))"
    rf"(?: else| all| still| that| which|'s| is| are)* (?:{_USE}(?:e?s|e|ing)?|(?:depend|rel)\w* on) "
    r"(?P<it>.+)",
    rf"(?:\b(?:where|everywhere|places)(?: \w+){{0,2}}|{_CLAUSE}(?:do|are)) (?:we|i|you|code|they)"
    r"(?: still| ever)?"
    rf" {_USE}(?:e?s|e|ing)? (?P<it>.+)",
    rf"{_SEEK}(?:where(?:'s|(?: else| all)? (?:is|are|does))?|everywhere|(?:all )?(?:the )?places"
    r"(?: where)?|is|are"
    r"|how (?:often|many times) is) (?P<all>.+?)(?: (?:is|are|gets?|being|still|ever|even"
    rf"|actually))* {_USED}",
    rf"{_SEEK}(?:(?:all|every|any|how many|(?<!^)the)(?: of)?(?: the)? )?{_USES} (?:of|to|for) (?P<it>.+)",
    rf"{_SEEK}(?:all )?(?!its |their )(?P<all>\S+?)(?:'s)? {_USES}\W*$",
    rf"{_CLAUSE}(?:git )?grep(?: for)? (?P<all>.+?)\W*$",
    r"\bwhat (?:\w+ )?(?:breaks?|happens|is affected) if (?:i|we) (?:change|modify|touch|remove) (?P<it>.+)",
    rf"{_CLAUSE}(?:rename|renaming|inline|deprecate) (?P<it>.+)",
    rf"{_CLAUSE}(?:change|update|alter|modify) (?:the (?:name|signature|return type) of (?P<it>.+)"
    r"|(?:the )?(?P<all>\S+?)(?:'s)? (?:name|signature|return type)\b)",
    r"^(?P<all>.+?) (?:(?:should|must|needs to|can) be (?:renamed|removed|deleted)|is (?:unused|dead))\b",
    rf"{_CLAUSE}(?:add|remove|drop|reorder|swap|rename)\b.{{0,60}}\b(?:param(?:eter)?|arg(?:ument)?"
    r"|kwarg)s?\b"
    r".{0,30}? (?:to|from|of|in) (?P<it>.+)",
    rf"{_CLAUSE}(?:remove|delete|drop|get rid of|rip out|kill|retire|move|replace) (?P<all>.+?)"
    r"(?:[.!?]*$|[.,;:] | [-–—] | \(| (?:from|in|and (?:its|all|every\w*|the|update|fix)|with|by|to|into|out"
    r"|entirely|completely|everywhere|altogether|since|because|as|now|please|safely|if|across)\b)",
)
_ASKS_IN_OTHER_WORDS = (
    r"(?:谁|哪里|哪儿|哪些地方|什么地方)\S{0,2}?(?:调用|使用|引用|用)(?:了|到了?)?(?P<it>.+)|(?:重命名|删除|删掉|移除)(?P<it2>.+)",
    r"(?:把|将)?(?P<it>.+?)(?:重命名|改名|在哪\S{0,3}(?:调用|使用|用)|的(?:调用|引用)|を\S{0,40}(?:リネーム|削除|呼|使)"
    r"|の(?:呼び出し|使用|参照|名前を)|はどこで(?:使|呼))",
)
_ABOUT = (
    rf"{_CLAUSE}(?:change|make|fix|refactor|rewrite|simplify|optimi[sz]e|speed up|explain|document|test|debug"
    r"|update|improve|show(?: me)?|open|find|look at|(?:what|how|why|where)(?:'s| is| does)) (?P<all>\S+?)"
    r"(?:[.!?]*$| (?:to|so|do|work|defined|declared|implemented|returns?|\w+er|more|less|async|not"
    r"|handle|accept|support|use|raise|throw)\b)"
    r"|^(?P<all2>\S+) (?:is|isn't|should|must|does|doesn't|returns|throws|raises|crashes|fails|hangs)\b"
)
_IN_QUOTES = (
    r"\"(.+?)\"|“(.+?)”|(?<!\w)['‘]((?:[^'’\n]|(?<=\w)['’](?=\w))+)['’](?!\w)|`([^`\n]+)`"
    r"|[「『«„](.+?)[」』»“]"
)
_LABELLED = (
    r"(?:\w(?:Error|Exception|Warning)|(?i:\b(?:error|err|fatal|panic|warn(?:ing)?|exception)))"
    r"(?:\[\w+\]| ?\([\w ]+\))?(?::|\]:?) +(.+)"
)
_INTRODUCED = (
    r"(?i)\b(?:says?|saying|(?:fails?|failing|crashes|dies|exits|errors) with|error|message|warning"
    r"|gets?|getting"
    r"|got|see|seeing|throws?|raises?|prints?|logs?)(?: the| an?| this)?(?: error| message| warning)?:? (.+)"
    r"|\bwhere (?:does|is) (?:the )?(?:error |message )?(.+) (?:com(?:e|ing) from|thrown|raised|logged"
    r"|printed)"
)


class Name(NamedTuple):
    text: str
    # How sure it is that code is meant: it is written as code; it stands as only a name does; it has a
    # capital.
    form: Literal["code", "bare", "capital"]


class Quote(NamedTuple):
    text: str
    least: int  # how many of its words the source must spell out. It takes more where nothing marks it.
    is_marked: bool = True


class Asked:
    def __init__(self, text: str, before: str = "") -> None:
        """`before` is the task that this one follows up."""
        self._before = before
        self._text = text[:_READ].replace("\u00a0", " ")
        self.is_brief = len(self._text.split()) <= _BRIEF
        self.lead = self._text if self.is_brief else self._text.partition("\n")[0][:300]
        self._lead = re.sub(r"https?://\S+", " ", self.lead)

    @cached_property
    def quotes(self) -> list[Quote]:
        """What is in quotes, and what follows a label such as `ValueError:`."""
        found = [Quote(text, 2) for text in (*_quoted(self.lead), *re.findall(_LABELLED, self._text)[::-1])]
        if not self.is_brief:
            prose = re.sub(r"(?s)```.*?(?:```|\Z)|\n(?:    |\t|>>>)[^\n]*", "", self._text)
            found += [Quote(text, 4) for text in _quoted(prose) if len(text.split()) > 3]
        return _distinct(found)

    @cached_property
    def loose_quotes(self) -> list[Quote]:
        """Where a message may be that was pasted without quotes."""
        found = [Quote(one[0] or one[1], 3) for one in re.findall(_INTRODUCED, self._lead)]
        return _distinct(found + [Quote(line, 3, is_marked=False) for line in self._lead.splitlines()])

    @property
    def is_exact(self) -> bool:
        """Whether there is something to look up, even if all its words are those of any task."""
        return bool(self._objects or self.quotes)

    @cached_property
    def _objects(self) -> list[Name]:
        patterns = (*_ASKS_FOR_USES, *(() if self._lead.isascii() else _ASKS_IN_OTHER_WORDS))
        lines = (" ".join(line.split()) for line in self._lead.replace("’", "'").splitlines())
        asking = [line for line in lines if re.search(_MAY_ASK, line)]
        return [*dict.fromkeys(name for line in asking for one in patterns for name in _objects(one, line))][
            :3
        ]

    @cached_property
    def wanted(self) -> list[Name]:
        """Those whose uses it asks for, or needs: it renames, removes or changes the signature of them."""
        names = self._objects
        if names and names[0].text.rstrip("?!").lower() in ("it", "this", "that"):
            meant = {one.text: one for one in (*self.names, *Asked(self._before).names) if one.form == "code"}
            return [*meant.values()] if len(meant) == 1 else Asked(self._before).wanted[:1]
        return names

    @cached_property
    def names(self) -> list[Name]:
        """Those of a brief task or a report's title; failing that, those in backticks in its prose."""
        found = [*_names(self._lead), *_objects(_ABOUT, self._lead.partition("\n")[0].strip())]
        if not self.is_brief and all(name.form != "code" for name in found):
            prose = re.sub(r"(?s)```.*?(?:```|\Z)", "", self._text)
            found += _names(" ".join(re.findall(r"`[^`\s]+`", prose)[:3]))
        return [*dict.fromkeys(found)][:_MOST_NAMES]


def _distinct(quotes: list[Quote]) -> list[Quote]:
    """Of more than one word, or in a script without spaces."""
    first: dict[str, Quote] = {}
    for quote in quotes:
        if not re.fullmatch(r"[!-~]*", text := quote.text.strip()):
            first.setdefault(text, quote._replace(text=text))
    return [*first.values()][:_MOST_QUOTES]


def _quoted(text: str) -> Iterator[str]:
    for line in text.splitlines():
        if line.count('"') > 2:  # a message may have quotes of its own
            yield line[line.index('"') + 1 : line.rindex('"')]
        for match in re.finditer(_IN_QUOTES, line[:1000]):
            # In 'change "this" to "that"', the second is yet to be written.
            if not re.search(r"[\"'`”] (?:to|with|into|->|→)(?: say| read)? $", line[: match.start()]):
                yield match[match.lastindex or 0]


def _is_code(match: re.Match[str]) -> bool:
    is_marked = match["mark"] == "`" and match[0].endswith("`")
    return bool(is_marked or match["call"] is not None or _CODE_LIKE.search(match["name"]))


def _names(text: str) -> Iterator[Name]:
    for match in re.finditer(_WRITTEN, text):
        name, before, after = match["name"], text[: match.start()], text[match.end() :]
        if _is_code(match):
            yield Name(name, "code")
        elif (
            name[-1] in "?!"
            or (match["mark"] and match[0].endswith(match["mark"]))
            or re.match(rf" {_KIND}", after)
            or re.search(rf"\b{_KIND} $", before[-20:])
        ):
            yield Name(name, "bare" if name[-1] not in "?!" else "capital")
        elif name[0].isupper() and re.search(r"[\w,] $", before[-2:]):
            yield Name(name, "capital")


def _objects(pattern: str, line: str) -> Iterator[Name]:
    """The names that stand as the object of the pattern: one, or a list."""
    if not (asked := re.search(pattern, line, re.IGNORECASE)):
        return
    part, rest = next((part, text) for part, text in asked.groupdict().items() if text)
    found = []
    while match := re.match(_OBJECT, rest, re.IGNORECASE):
        rest = rest[match.end() :]
        has_kind = match["before"] or match["after"]
        ends = re.match(
            r"\W*$|[^\w' ]|[^\x00-\x7f]| (?:\W|(?:to|as|and|or|in|from|into|any\w+|so|is|for)\b)", rest
        )
        if _is_code(match):
            found.append(Name(match["name"], "code"))
        elif has_kind or (ends and (not match["article"] or match["name"][0].isupper())):
            found.append(Name(match["name"], "bare"))
        if not (comma := re.match(r",? (?:and|or) |, ", rest)):
            break
        rest = rest[comma.end() :]
    if not part.startswith("all") or not re.search(r"\w", rest):
        yield from (name for at, name in enumerate(found) if not at or part == "all" or name.form == "code")
