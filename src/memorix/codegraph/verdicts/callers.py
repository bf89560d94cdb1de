"""Claims about who uses something: "only X calls Y", and "every request goes through Y"."""

import re
from collections.abc import Iterator, Sequence

from memorix.codegraph.anchors import Anchor, AnchorStatus, is_present
from memorix.codegraph.anchors.model import spec_of
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.roles import role_of
from memorix.codegraph.verdicts.model import RULES, USERS, Doubt
from memorix.codegraph.verdicts.reading import Reading
from memorix.codegraph.verdicts.steps import CONTROL, Step, is_code, is_word
from memorix.codegraph.verdicts.trees import Tree, within

ONLY, THROUGH, AROUND = "only", "through", "around"
_MOST_FILES = 40
_MOST_CALLS = 4  # of a wrapper, tried as the one that it wraps
_ONE = r"(?:only|sole|single|one|just|exclusively|nothing else|no ?(?:one|body|where)(?: else)?|no other)"
_USES = (
    r"(?:call|use|invoke|touch|write|read|set|construct|create|instantiate|access|mutate|import|run)(?:e?s)?"
)
_USED = r"(?:called|used|invoked|touched|written|read|set|constructed|created|instantiated|accessed|reached)"
_GAP = r"(?:[^.;]|\.\S){0,70}?"
# Each with whether what is used comes after the match.
_FORMS = (
    (
        ONLY,
        False,
        rf"\b(?:{_ONE}|never|not) (?:ever )?(?:be )?{_USED}\b|\b{_USED}\b{_GAP}\b(?:{_ONE}|nowhere)\b",
    ),
    (ONLY, True, rf"\b{_ONE} (?:\w+ ){{0,2}}(?:callers?|users?|call ?sites?) (?:of|for)\b"),
    (ONLY, False, rf"\b(?:{_ONE}|two|three|no) (?:\w+ )?(?:callers?|call ?sites?)\b"),
    (ONLY, True, rf"\b{_ONE} (?!when|if|after|once|for|on|with|the first){_GAP}\w\S* {_USES}\b"),
    (ONLY, True, rf"\b(?:nothing|no ?(?:one|body)) else (?:\w+ )?{_USES}\b"),
    (THROUGH, True, rf"\b(?:all|every\w*|always|each|both)\b{_GAP}\b(?:through|via|{_USES})\b"),
)
_NAME = re.compile(r"(?<![\w./])[A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*")
_CODE_LIKE = re.compile(r"_|[a-z\d][A-Z]|\w(?:\.|::|#)\w")


def users_ground(tree: Tree, text: str, anchors: Sequence[Anchor]) -> Anchor | None:
    """Its `symbol` is what the claim says is used, its `marks` are the users, and its `shape` the form."""
    for form, is_after, pattern in _FORMS:
        if match := re.search(pattern, text[:2000], re.IGNORECASE):
            names = list(_names(tree, text, anchors))
            after = [name for at, name in names if 0 <= at - match.end() < 40]
            before = [name for at, name in names if at < match.start()]
            own = [one.symbol for one in anchors if one.symbol and (not names or not is_after)]
            is_it = re.match(r" (?:it|this)\b", text[match.end() :])
            for name in ((before or own) if is_it else after if is_after else before[::-1] or own)[:1]:
                ground = Anchor(anchors[0].path, name, USERS, shape=form)
                if (found := users(tree, ground)) is not None:
                    return Anchor(ground.path, name, USERS, shape=form, marks=tuple(found))
    return None


def wrapped_ground(tree: Tree, reading: Reading, wrapper: Anchor) -> Anchor | None:
    """If all is to go through a function: the call that it alone makes, by which others could go around it.

    That is the one with most of the claim's words, or else the last.
    """
    defined = tree.defining(wrapper.symbol or "") if wrapper.shape == THROUGH else []
    if len(defined) != 1:
        return None
    path, symbol = defined[0]
    steps = within(tree.steps(path), [symbol], symbol.name)
    calls = dict.fromkeys(name for step in reversed(steps) for name in _calls(tree, step))
    for name in sorted(calls, key=lambda name: -len(reading.matched(name.split("."))))[:_MOST_CALLS]:
        ground = Anchor(path, name, USERS, shape=AROUND, marks=(spec_of(path, symbol.name),))
        if users(tree, ground) == list(ground.marks):
            return ground
    return None


def _calls(tree: Tree, step: Step) -> Iterator[str]:
    """Each with the word before its dot. A bare name that the project doesn't define may be any builtin."""
    if step.function or step.is_log or step.is_failure:
        return
    tokens = ["", "", *step.tokens]
    for owner, dot, name, after in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        if after != "(" or not is_word(name) or name in CONTROL:
            continue
        if tree.defining(name) and (dot not in (".", "::") or owner in ("self", "this")):
            yield name
        elif dot in (".", "::") and owner and is_word(owner):
            yield f"{owner}.{name}"


def doubt_about_users(reader: CheckoutReader, ground: Anchor) -> Doubt | None:
    snapshot = reader.checkout.snapshot
    question = (RULES, "users", snapshot.id, snapshot.complete, ground.path, ground.symbol)
    now = reader.cached(question, lambda: users(Tree(reader), ground))
    if now is None:
        return Doubt(AnchorStatus(Anchor(ground.path), "unknown", why="too many files name what it uses"))
    new = [_place(spec) for spec in now if spec not in ground.marks]
    former = [_place(spec) for spec in ground.marks if spec not in now]
    stopped = [one for one in former if is_present(reader.checkout, one)]
    if ground.shape == AROUND:  # with one user, the call has only moved
        return Doubt(new[0], f"it calls {ground.symbol} directly") if new and len(now) > 1 else None
    if ground.shape == ONLY and len(new) > len(former) - len(stopped):  # else a user was only renamed
        return Doubt(new[0], f"it uses {ground.symbol} too")
    if stopped and (ground.shape == ONLY or not new):
        return Doubt(stopped[0], f"it no longer uses {ground.symbol}")
    return None


def _place(spec: str) -> AnchorStatus:
    path, _, symbol = spec.partition("::")
    return AnchorStatus(Anchor(path, symbol or None), "changed")


def users(tree: Tree, ground: Anchor) -> list[str] | None:
    """The symbols that use it, tests aside. None if there are too many to list."""
    *qualifiers, name = (ground.symbol or "").split(".")
    defined = {(path, one.name) for path, one in tree.defining(name)}
    meant = {(path, own) for path, own in defined if not qualifiers or _fits(path, own, qualifiers[-1])}
    wanted = [qualifiers[-1], name] if qualifiers and not meant else [name]
    files = tree.reader.files
    roles = ("source", role_of(ground.path, files))
    paths = [
        one for one in tree.holding(name, 10 * _MOST_FILES) if is_code(one) and role_of(one, files) in roles
    ]
    if len(paths) > _MOST_FILES:
        return None
    if len(meant) == 1 < len(defined):  # its namesakes are used too
        paths = [path for path in paths if _knows(tree, path, *next(iter(meant)))]
    found = {
        spec_of(path, tree.symbol_at(path, step))
        for path in paths
        for step in tree.steps(path)
        if _uses(step, wanted)
    }
    return sorted(found - {spec_of(*pair) for pair in meant})


def _names(tree: Tree, text: str, anchors: Sequence[Anchor]) -> Iterator[tuple[int, str]]:
    own = {one.symbol.rpartition(".")[2]: one.symbol for one in anchors if one.symbol}
    for match in _NAME.finditer(text):
        name = re.sub(r"::|#", ".", match[0])
        is_marked = text[match.end() : match.end() + 1] in ("(", "`") and match.end() < len(text)
        if name in own or is_marked or (_CODE_LIKE.search(name) and name not in tree.reader.by_name):
            yield match.start(), own.get(name, name)


def _fits(path: str, symbol: str, qualifier: str) -> bool:
    return qualifier.lower() in (*symbol.lower().split("."), *re.split(r"[/.]", path.lower()))


def _knows(tree: Tree, path: str, home: str, symbol: str) -> bool:
    """Whether a file is beside the symbol's own, or names its class or module."""
    folder, _, file = home.rpartition("/")
    names = (symbol.rpartition(".")[0] or file, file.partition(".")[0])
    source = tree.source(path) or b""
    return path.rpartition("/")[0] == folder or any(
        name.encode("utf-8", "replace") in source for name in names
    )


def _uses(step: Step, wanted: list[str]) -> bool:
    if step.function == wanted[-1] or step.is_import:
        return False
    words = [text for text in step.tokens if text not in (".", "::")]
    return any(words[at : at + len(wanted)] == wanted for at in range(len(words)))
