"""Compares one piece of code, as a claim knew it, with what the checkout has in its place."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from memorix.codegraph import providers
from memorix.codegraph.anchors import Anchor, AnchorStatus
from memorix.codegraph.anchors.history import holds, versions_since
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.shapes import version_of
from memorix.codegraph.anchors.summaries import Difference, Side
from memorix.codegraph.anchors.tokens import code_tokens
from memorix.codegraph.verdicts.bearing import CommitsWork, Scope, Weighing
from memorix.codegraph.verdicts.edits import Edit
from memorix.codegraph.verdicts.reading import Reading
from memorix.codegraph.verdicts.refactorings import Draft
from memorix.codegraph.verdicts.steps import Step, steps_of
from memorix.codegraph.verdicts.trees import Tree, within
from memorix.core.redaction import redact
from memorix.core.terms import terms
from memorix.core.text import one_line

_MOST_VERSIONS = 12  # of a file, searched for the code that a claim was tied to
_MOST_STEPS = 5000
_ECHO = 0.7  # the share of their words that a claim and a commit's message must have in common


class Code(NamedTuple):
    path: str
    source: bytes
    steps: Sequence[Step]  # of the symbol, or of the whole source
    is_excerpt: bool = False  # the source is only what the anchor kept


class Outcome(NamedTuple):
    """It is cached, so it has no words of the claim's."""

    bears: bool
    summary: str = ""
    replaced: str = ""  # the value in the code, if another took its place and that contradicts the claim
    standing: Sequence[int] = ()  # places among the claim's values
    looked_around: bool = False  # it depends on other files too


def code_then(reader: CheckoutReader, anchor: Anchor) -> Code | None:
    """From git or, for code that was never committed as it stood, from the anchor."""
    is_blocks = bool(anchor.text and not anchor.symbol and not anchor.partial)
    source = reader.stored(anchor.blob, anchor.path) if anchor.blob and not is_blocks else None
    if source is None and anchor.text and not anchor.partial:
        kept = anchor.text.encode("utf-8", "replace")
        return Code(anchor.path, kept, steps_of(anchor.path, kept), True)
    if source is None and anchor.symbol and reader.head:
        blobs = versions_since(reader, reader.merge_base(anchor.commit), anchor.path)[:_MOST_VERSIONS]
        versions = (reader.stored(blob, anchor.path) for blob in blobs)
        source = next((one for one in versions if holds(reader, anchor, one)), None)
    return None if source is None else code_in(anchor.path, source, anchor.symbol)


def code_in(path: str, source: bytes, symbol: str | None) -> Code:
    symbols = version_of(path, source).symbols(symbol) if symbol else ()
    return Code(path, source, within(steps_of(path, source), symbols, symbol))


class Comparer:
    def __init__(self, reader: CheckoutReader, reading: Reading) -> None:
        self._reader, self._reading = reader, reading
        self._looked_around = False

    def outcome(self, status: AnchorStatus, source: bytes, scope: Scope) -> Outcome | None:
        """None if one of the two versions can't be had."""
        anchor = status.anchor
        old = code_then(self._reader, anchor)
        if not old or not old.steps:
            return None
        new = code_in(status.path, source, status.symbol)
        if old.is_excerpt and not anchor.symbol:
            new = new._replace(steps=_same_blocks(old.steps, new.steps))
        elif not new.steps:
            return None
        if max(len(old.steps), len(new.steps)) > _MOST_STEPS:
            return None
        looks_same = anchor.symbol and not anchor.shallow and _outline(old) == _outline(new)
        if looks_same and not holds(self._reader, anchor, source):
            return None  # the grammar sees a change that steps don't show
        before = Draft(old.steps, partial(self._definition_then, anchor, old))
        after = Draft(new.steps, partial(self._definition_now, new))
        if anchor.symbol and status.symbol and status.now:
            after.rename({status.symbol.rpartition(".")[2]: anchor.symbol.rpartition(".")[2]})
        weighing = Weighing(
            self._reading, before, after, scope._replace(work=self._commits_work(anchor, old))
        )
        found = weighing.bearing()
        if not found:
            standing = [self._reading.values.index(value) for value in weighing.standing]
            return Outcome(False, standing=standing, looked_around=self._looked_around)
        if found.swap:
            was, now = found.swap
            summary = one_line(redact(_swap(old, new, found.edit, was, now)))
            return Outcome(True, summary, redact(was.removeprefix('"') or '""'), (), self._looked_around)
        summary = _summary(old, new, found.edit) if weighing.can_tell or not scope.is_flagged else ""
        return Outcome(True, summary, looked_around=self._looked_around)

    def _definition_then(self, anchor: Anchor, code: Code, name: str) -> Sequence[Step]:
        source = (
            self._reader.stored(f"{anchor.commit}:{code.path}") if code.is_excerpt and anchor.commit else None
        )
        return _definition(steps_of(code.path, source or code.source), name)

    def _definition_now(self, code: Code, name: str) -> Sequence[Step]:
        """A constant may have been moved out to another file."""
        if (found := _definition(steps_of(code.path, code.source), name)) or not name.isupper():
            return found
        self._looked_around = True
        tree = Tree(self._reader)
        paths = {path for path, symbol in tree.defining(name) if symbol.kind == "constant"}
        return _definition(tree.steps(paths.pop()), name) if len(paths) == 1 else ()

    def _commits_work(self, anchor: Anchor, code: Code) -> CommitsWork | None:
        if not restates_commit(self._reader, self._reading.whole, anchor):
            return None
        earlier = self._reader.stored(f"{anchor.commit}^:{anchor.path}")
        before = (
            {step.key for step in code_in(anchor.path, earlier, anchor.symbol).steps} if earlier else set()
        )
        after = {step.key for step in code.steps}
        return CommitsWork(after - before, before - after) if before != after else None


def restates_commit(reader: CheckoutReader, text: str, anchor: Anchor) -> bool:
    """Whether a claim repeats the message of the commit at which it was tied. Then it is about that."""
    if anchor.dirty or not reader.has_commit(anchor.commit):
        return False
    logged = reader.once(
        ("message", anchor.commit), partial(reader.git, "log", "-1", "--format=%B", anchor.commit)
    )
    message, said = logged.decode(errors="replace"), set(terms(text))
    subject = set(terms(message.partition("\n")[0]))
    shares = (len(said & set(terms(message))) / (len(said) or 1), len(said & subject) / (len(subject) or 1))
    return min(shares) >= _ECHO


def _outline(code: Code) -> list[object]:
    return [
        (step.key, step.parameters, step.types, len([*step.ancestors]) - len([*code.steps[0].ancestors]))
        for step in code.steps
    ]


def _same_blocks(old: Sequence[Step], new: Sequence[Step]) -> list[Step]:
    """Of a whole file, the outermost blocks that an excerpt had, by what they set or else how they start."""

    def name(step: Step) -> object:
        return step.outermost.target or step.outermost.key[:4]

    names = set(map(name, old))
    return [step for step in new if name(step) in names]


def _definition(steps: Sequence[Step], name: str) -> Sequence[Step]:
    """Of a function, or of a value that is set once and outside any function."""
    heads = [step for step in steps if name in (step.function, step.target)]
    if len(heads) != 1 or any(above.function for above in heads[0].ancestors):
        return ()
    return [heads[0], *(step for step in steps if heads[0] in step.ancestors)]


def _swap(old: Code, new: Code, edit: Edit, was: str, now: str) -> str:
    """Two numbers are told alone, without whatever else changed in their step."""
    is_plain = (
        (was + now).replace(".", "").isdigit() and was.encode() in old.source and now.encode() in new.source
    )
    return f"`{was}` became `{now}`" if is_plain else _summary(old, new, edit)


def _summary(old: Code, new: Code, edit: Edit) -> str:
    def side(code: Code, step: Step | None) -> Side:
        span = (step.start, step.end) if step else (0, 0)
        return Side(code.source, code_tokens(code.source, *span, providers.language_of(code.path)))

    before, after = side(old, edit.old), side(new, edit.new)
    if before.texts != after.texts:
        return one_line(redact(Difference(before, after, "key").summary()))
    if not after.tokens:
        return ""
    what = "runs under another condition" if edit.is_reguarded else "means another thing"
    return one_line(redact(f"{after.snippet(0, len(after.tokens))} {'moved' if edit.is_moved else what}"))
