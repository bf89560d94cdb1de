"""Finds a claim's grounds: when it is stored or confirmed, or else from the commit at which it was tied."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from memorix.codegraph.anchors import Anchor, AnchorStatus
from memorix.codegraph.anchors.history import holds
from memorix.codegraph.anchors.reader import CheckoutReader, content_key
from memorix.codegraph.providers.languages import language_role
from memorix.codegraph.roles import role_of
from memorix.codegraph.verdicts.callers import users_ground, wrapped_ground
from memorix.codegraph.verdicts.comparing import code_then, restates_commit
from memorix.codegraph.verdicts.model import RULES, Doubt
from memorix.codegraph.verdicts.pointing import only_points_to
from memorix.codegraph.verdicts.reading import Reading, amounts
from memorix.codegraph.verdicts.steps import Step, is_code, steps_of
from memorix.codegraph.verdicts.tracing import Tracer
from memorix.codegraph.verdicts.trees import Tree

_MOST_TRACED = 4  # of a claim's anchors
_MOST_COMMITS = 12  # searched for the one that brought the anchored code


def reading_of(text: str, anchors: Sequence[Anchor]) -> Reading:
    """A constant's name is a word like any other: the claim may be about the line that uses it."""
    subjects = [one for one in anchors if not one.found] or anchors[:1]
    names = (one.symbol or "" for one in subjects if one.kind not in ("constant", "key"))
    return Reading(text, {part for name in names for part in name.split(".")})


def with_grounds(tree: Tree, text: str, anchors: Sequence[Anchor]) -> list[Anchor]:
    """The same anchors, with grounds for those that have none yet and that are as `tree` has them."""
    tracer = Tracer(tree, reading_of(text, anchors), anchors)
    traced = list(anchors)
    for at, anchor in enumerate(anchors):
        if anchor.traced or not anchor.resolved or not tree.has(anchor):
            continue
        if restates_commit(tree.reader, text, anchor):
            traced[at] = replace(anchor, traced=True)
            continue
        steps = _steps_of(tree, anchor) if at < _MOST_TRACED and not only_points_to(text, anchor) else []
        grounds = tracer.grounds(anchor, steps) if steps and is_code(anchor.path) else []
        if steps and anchor.dirty and (anchor.partial or not anchor.symbol):
            grounds += tracer.parts(anchor, steps)
        if not at and (users := users_ground(tree, text, anchors)):
            grounds += filter(None, (users, wrapped_ground(tree, reading_of(text, anchors), users)))
        traced[at] = replace(anchor, grounds=tuple(grounds), traced=True)
    return traced


def grounds_of(reader: CheckoutReader, text: str, anchors: Sequence[Anchor]) -> list[Anchor]:
    """Those that the anchors keep, and for anchors that keep none, what history gives."""
    grounds = [ground for anchor in anchors for ground in anchor.grounds]
    if (untraced := _untraced(anchors)) and not _has_same_code(reader, untraced, anchors):
        # Where the commit is still to come, or is not in this clone, a later one may tell more.
        question = (RULES, "grounds", text, _keys(anchors), _is_at_commit(reader, untraced) or reader.head)
        grounds += map(
            Anchor.from_json, reader.cached(question, partial(_from_history, reader, text, anchors))
        )
    return list(dict.fromkeys(grounds))


def unmet_number(reader: CheckoutReader, text: str, anchors: Sequence[Anchor]) -> Doubt | None:
    """Where nothing tells what a claim rested on: a constant that it points to, with another number."""
    untraced = _untraced(anchors)
    if not untraced or not any(map(str.isdigit, text)) or _is_at_commit(reader, untraced):
        return None
    question = (RULES, "unmet", text, _keys(anchors), reader.checkout.snapshot.id)
    found = reader.cached(question, partial(_unmet, reader, text, anchors))
    return Doubt(AnchorStatus(Anchor(*found), "changed"), "it is not the stated number") if found else None


def _has_same_code(reader: CheckoutReader, anchor: Anchor, anchors: Sequence[Anchor]) -> bool:
    """Whether no ground can have changed: only documents, new data, and tests if it is tied to none."""

    def roles() -> set[str] | None:
        if (differing := reader.differences(anchor.commit)) is None:
            return None
        return {
            role_of(path, reader.files)
            for path, how in differing.items()
            if (kind := language_role(path)) != "document" and (kind == "code" or how != "A")
        }

    changed = None if anchor.dirty else reader.once(("changed roles", anchor.commit), roles)
    return changed is not None and changed <= {"test"} - {role_of(one.path, reader.files) for one in anchors}


def _untraced(anchors: Sequence[Anchor]) -> Anchor | None:
    return next((one for one in anchors if one.resolved and one.kind != "folder" and not one.traced), None)


def _keys(anchors: Sequence[Anchor]) -> list[object]:
    return [(content_key(one), one.found, one.commit, one.blob, one.traced) for one in anchors]


def _is_at_commit(reader: CheckoutReader, anchor: Anchor) -> bool:
    question = ("has", anchor.commit, reader.head)
    return not anchor.dirty and reader.cached(question, partial(reader.has_commit, anchor.commit))


def _steps_of(tree: Tree, anchor: Anchor) -> Sequence[Step]:
    if anchor.kind == "folder":
        return []
    if anchor.dirty and tree.commit and anchor.symbol:
        code = code_then(tree.reader, anchor)
        return code.steps if code else []
    return tree.steps_in(anchor.path, anchor.symbol)


def _from_history(reader: CheckoutReader, text: str, anchors: Sequence[Anchor]) -> list[dict[str, Any]]:
    """Without their text, which git has, and the cache is not to."""
    untraced = _untraced(anchors)
    commit = _commit_of(reader, untraced) if untraced and reader.head else ""
    if not commit:
        return []
    traced = with_grounds(_tree_at(reader, commit), text, anchors)
    grounds = (one for was, now in zip(anchors, traced, strict=True) if not was.traced for one in now.grounds)
    return [replace(ground, text="").to_json() for ground in grounds if ground.symbol or ground.watched]


def _tree_at(reader: CheckoutReader, commit: str) -> Tree:
    """Claims come in runs that were tied at one commit, so the latest few are kept."""
    return reader.once("trees", lambda: lru_cache(maxsize=4)(partial(Tree, reader)))(commit)


def _commit_of(reader: CheckoutReader, anchor: Anchor) -> str:
    """Its own or, if that lacks its code or is lost, the first that has the code. Empty if there is none."""
    base = anchor.commit if reader.has_commit(anchor.commit) else ""
    if base and not anchor.dirty:
        return base
    commits = [one.id for one in reader.ancestry.touching([anchor.path], base or None)]
    for commit in commits[::-1][:_MOST_COMMITS] if base else commits[:_MOST_COMMITS][::-1]:
        if holds(reader, anchor, reader.stored(f"{commit}:{anchor.path}")):
            return commit
    return base


def _unmet(reader: CheckoutReader, text: str, anchors: Sequence[Anchor]) -> tuple[str, str | None] | None:
    tree, reading = Tree(reader), reading_of(text, anchors)
    tracer = Tracer(tree, reading, anchors)
    own = [(one, tree.steps_in(one.path, one.symbol)) for one in anchors[:_MOST_TRACED]]
    grounds = [ground for anchor, steps in own for ground in tracer.grounds(anchor, steps)]
    for ground in grounds if tracer.loose_numbers else ():
        steps = steps_of(ground.path, ground.text.encode("utf-8", "replace"))
        if any(
            step.target in ground.watched and reading.matched([step.target]) and any(amounts(step.value))
            for step in steps
        ):
            return ground.path, ground.symbol
    return None
