"""Why anchored code that isn't among a checkout's files may exist all the same."""

from functools import partial

from memorix.codegraph.anchors.model import Anchor
from memorix.codegraph.anchors.survey import Survey
from memorix.codegraph.providers import language_of
from memorix.core.text import one_line
from memorix.repo.git import fields

HIDDEN = {
    "sparse checkout": "its file is not checked out",
    "submodule": "it is in a submodule",
    "nested repository": "it is in another repository",
    "symlink": "it is behind a symlink",
}


def is_lfs_pointer(survey: Survey, path: str) -> bool:
    return (survey.source(path) or b"").startswith(b"version https://git-lfs")


def out_of_sight(survey: Survey, anchor: Anchor) -> str:
    """For an anchor that was looked for in vain. Empty if it is really gone."""
    checkout, path = survey.checkout, anchor.path
    if path not in survey.files:
        if cause := checkout.hidden_by(path):
            return HIDDEN[cause]
        files = [f"{path}/{mark}" for mark in anchor.marks] if anchor.kind == "folder" else [path]
        if any(checkout.is_on_disk(file) and not (checkout.root / file).is_dir() for file in files):
            return "git ignores it"
    if not survey.head or checkout.is_whole:
        return ""
    question = ("destination", checkout.snapshot.id, path, anchor.commit, anchor.kind)
    place = survey.cached(question, partial(_destination, survey, anchor))
    return f"it may have moved to {one_line(place, 120)}, which can't be seen from here" if place else ""


def _destination(survey: Survey, anchor: Anchor) -> str:
    """An unseen place that changed along with the anchor's file. It reads names, and no content."""
    span = f"{anchor.commit}..HEAD" if survey.has_commit(anchor.commit) else "HEAD"
    options = ("-z", "--no-follow", "-n20", "--format=", "--name-only", "--no-renames", "--full-diff")
    for path in fields(survey.git("-c", "log.showRoot=false", "log", *options, span, "--", anchor.path)):
        cause = survey.checkout.unseen.get(path)
        fits = anchor.kind == "folder" or language_of(path) == language_of(anchor.path)
        if cause == "submodule" or (cause == "sparse checkout" and fits):
            return path
    return ""
