"""Where a newcomer starts, whose task names nothing that a search could find."""

import re

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.core.terms import terms
from memorix.workset.lens import Lens
from memorix.workset.starts import MOST_STARTS, Start
from memorix.workset.task import Task

_ASKING = """am architecture around begin brief code codebase describe dev development env environment explain
    first get give go hello help hey hi high join just layout learn level like local look need new onboard
    overview please project quick read repo repository set setup show start structure team tell through tour
    understand up us walk want work
    这个项目的结构 项目概览 项目架构 介绍一下这个仓库 我是新人 怎么上手 プロジェクトの全体像 概要を教えて"""
_ASIDE = ("test", "test data", "example")
_PROSE = r"(?:\.(?:md|rst|txt|adoc))?"
_STOPS = (
    ("introduces the project", rf"readme{_PROSE}|docs?/(?:index|readme){_PROSE}"),
    ("describes its design", rf"(?:docs?/)?(?:architecture|design){_PROSE}"),
    ("says how to work on it", rf"(?:\.github/|docs?/)?(?:contributing|development|hacking){_PROSE}"),
    (
        "the entry point",
        r"(?:cmd/[^/]+/)?main\.go|src/(?:main|lib)\.rs|(?:src/)?(?:[^/]+/)?(?:__main__|main)\.py"
        r"|(?:src/|lib/)?(?:index|main)\.[cm]?[jt]sx?",
    ),
    ("the manifest", r"pyproject\.toml|package\.json|cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?"),
)


def is_tour(task: Task, lens: Lens) -> bool:
    """Not so for "I'm new here, how do sessions expire?", which has a subject to search for."""
    if lens.name != "onboarding":
        return False
    return {term for term in terms(task.text) if len(term) > 1} <= set(terms(_ASKING))


def tour_starts(checkout: Checkout) -> list[Start]:
    starts = []
    for reason, pattern in _STOPS:
        fitting = filter(re.compile(pattern, re.IGNORECASE).fullmatch, checkout.files)
        own = [path for path in fitting if role_of(path, checkout.files) not in _ASIDE]
        if own:
            starts.append(Start(min(own, key=lambda path: (path.count("/"), path)), 0, (), reason))
    return starts[:MOST_STARTS]
