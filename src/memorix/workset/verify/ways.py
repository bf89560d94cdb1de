"""The ways to run tests and checks that are known beside the manifests', and those that are ruled out."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from memorix.capture.conversations import learned
from memorix.capture.conversations.invocations import RUNNERS, Call, read_call
from memorix.codegraph.snapshot import digest
from memorix.core.clock import timestamp
from memorix.core.terms import terms
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.report import Judge
from memorix.store.faults import LedgerError
from memorix.workset.verify import said, simple
from memorix.workset.verify.command import Command, folder_of, stem_of
from memorix.workset.verify.manifests import Manifests

if TYPE_CHECKING:
    from memorix.knowledge.claims.memory import Memory
    from memorix.project import Project

_FOR_AGENTS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md", ".cursorrules", ".windsurfrules")
_RULE_FILES = ((".github", "copilot-instructions.md"), (".claude/rules", "*.md"), (".cursor/rules", "*.md*"))
_FOR_CONTRIBUTORS = r"(?i)(?:contributing|develop(?:ment|ing|ers)|hacking|testing)(?:\.(?:md|rst|txt|adoc))?"
_WORDS_OF_CLAIMS = " ".join(
    [*(runner.words[0] for runner in RUNNERS.values()), *RUNNERS, "pnpm yarn gradlew mvnw just crash instead"]
)
_MOST_CLAIMS = 30


class Way(NamedTuple):
    call: Call
    folder: str
    setup: str
    note: str  # says where it comes from
    kind: Literal["seen", "told", "shown"]  # told to agents, or shown to contributors
    is_placed: bool = True  # if not, `folder` is only where its document lies
    is_current: bool = False  # it ran with the manifests as they are
    document: str = ""


class _Statement(NamedTuple):
    mention: said.Mention
    source: str  # a document's path, or a claim's short id
    claim: Claim | None = None

    @property
    def way(self) -> Way:
        mention, home = self.mention, "" if self.claim else _home(self.source)
        folder = home if mention.folder in (None, said.ANY_PACKAGE) else str(mention.folder)
        note = f"as {'claim ' * bool(self.claim)}{self.source} says"
        return Way(mention.call, folder, mention.setup, note, "told", mention.folder == folder)


class Ways:
    def __init__(self, manifests: Manifests, project: Project) -> None:
        self._manifests = manifests
        self._checkout = manifests.checkout
        self._project = project
        self._settings_of = cache(partial(learned.settings_of, self._checkout))

    def for_file(self, path: str) -> Iterator[list[Way]]:
        """Those of each source, the most trusted source first."""
        yield self._seen("passed")
        yield [one.way for one in self._claimed if one.mention.sense == "run"]
        for document in self._for_agents(path):
            yield [one.way for one in self._in(document) if one.mention.sense == "run"]
        yield self._seen("failed")  # a way in which tests have only failed may be why they did
        for document in self._for_contributors(path):
            ways = (one.way for one in self._in(document) if one.mention.sense == "run")
            yield [way._replace(kind="shown", document=document) for way in ways]
        if task := simple.task(self._manifests, path, "test", "tests"):
            yield [
                Way(call, posixpath.join(task.folder, folder or "").rstrip("/"), "", task.origin, "shown")
                for _, call, folder, setup in said.in_script(simple.recipe(self._manifests, task))
                if call.runner.takes != "script" and not setup and len(call.way) > 1
            ]

    @cached_property
    def runs(self) -> list[tuple[learned.Run, Call]]:
        """In this worktree, newest first."""
        return [(run, call) for run, call in self._all_runs if run.worktree == digest(self._checkout.root)]

    def last_run(self, command: Command) -> str:
        """How this very command went, in words; empty if it was not seen."""
        if not (own := read_call(command.argv)):
            return ""
        for run, call in self.runs:
            is_same = (run.folder, call.way, call.selection) == (command.folder, own.way, own.selection)
            if is_same and {*call.targets} == {*own.targets} and run.outcome != "broke off":
                return f"{run.outcome} here {self._day(run.at)}"
        return ""

    def did_not_start(self, command: Command) -> bool:
        """The latest run that bears on it decides. A change of the manifests gives it another chance."""
        if not (own := read_call(command.argv)):
            return False
        is_there = False
        for run, call in self.runs:
            has_its_program = (run.setup, call.program) == (command.setup, own.program)
            is_same = has_its_program and (run.folder, call.start) == (command.folder, own.start)
            if run.outcome in ("passed", "failed"):
                if is_same and {*call.options} >= {*own.options} - {"--"}:
                    return False
                is_there |= has_its_program
            elif run.absent and has_its_program and not is_there and ("/" not in own.program or is_same):
                return True
            elif is_same and {*call.options} <= {*own.options, "--"} and self._is_current(run):
                is_empty = run.outcome == "found no tests" and {*own.targets} & {*call.targets}
                if is_empty or (run.outcome == "did not start" and not run.absent):
                    return True
        return False

    def is_ruled_out(self, command: Command, path: str) -> bool:
        """By a claim or by the project's instructions."""
        if not (own := read_call(command.argv)):
            return False
        documents = (*self._for_agents(path), *self._for_contributors(path))
        for one in (*self._claimed, *(one for document in documents for one in self._in(document))):
            if one.mention.sense == "run" or not _is_meant(one, command, own):
                continue
            since = one.claim.touched_at if one.claim else ""
            has_passed = any(
                (run.outcome, run.folder, call.way) == ("passed", command.folder, own.way) and run.at > since
                for run, call in self.runs
            )
            if not (one.mention.sense == "broken" and has_passed):
                return True
        return False

    @cached_property
    def _all_runs(self) -> list[tuple[learned.Run, Call]]:
        return [(run, call) for _, run in learned.seen_runs(self._project) if (call := read_call(run.words))]

    def _seen(self, outcome: learned.Outcome) -> list[Way]:
        note = "worked here " if outcome == "passed" else "ran here "
        return [
            Way(call, run.folder, run.setup, note + self._day(run.at), "seen", True, self._is_current(run))
            for run, call in self._all_runs
            if run.outcome == outcome
        ]

    def _is_current(self, run: learned.Run) -> bool:
        return run.settings == self._settings_of(run.folder)

    def _day(self, at: str) -> str:
        return "today" if at[:10] == timestamp(self._project.clock())[:10] else f"on {at[:10]}"

    @cached_property
    def _claimed(self) -> list[_Statement]:
        """Of claims that hold here, newest first."""
        try:
            if (memory := self._project.memory).is_empty:
                return []
            now, judge = memory.now(), Judge(lambda: self._checkout)
            claims = memory.of_this_worktree(self._naming_commands(memory))
            return [
                _Statement(mention, memory.short_id(claim), claim)
                for claim in sorted(claims, key=lambda claim: claim.touched_at, reverse=True)
                if claim.servable(now) and not claim.disputed and claim.scope != "user"
                if (mentions := self._placed(said.in_claim(claim.text), ""))
                and (not claim.derived or self._still_warns(claim, mentions))
                and not judge.judgement(claim).doubts
                for mention in mentions
            ]
        except LedgerError:  # the Workset says so
            return []

    def _naming_commands(self, memory: Memory) -> list[Claim]:
        """They are the same for every task, until a claim changes."""
        kept: tuple[str, list[Claim]] | None = self._checkout.memo.get(Ways)
        if not kept or kept[0] != memory.version:
            hits = memory.matching(dict.fromkeys(terms(_WORDS_OF_CLAIMS), 1.0), _MOST_CLAIMS)
            kept = memory.version, [hit.claim for hit in hits if said.in_claim(hit.claim.text)]
            self._checkout.memo[Ways] = kept
        return kept[1]

    def _still_warns(self, claim: Claim, mentions: list[said.Mention]) -> bool:
        """Any document or commit may name a command in passing, so only a warning counts from there."""
        documents = (item for item in claim.evidence if item.kind == "document")
        is_unchanged = all(self._checkout.files.get(one.locator, one.hash) == one.hash for one in documents)
        return is_unchanged and any(mention.sense != "run" for mention in mentions)

    def _for_agents(self, path: str) -> Iterator[str]:
        yield from self._manifests.above(path, *_FOR_AGENTS)
        yield from (file for where in _RULE_FILES for file in self._manifests.matching(*where))

    def _for_contributors(self, path: str) -> Iterator[str]:
        files = [*self._manifests.above(path, "[CDHTcdht]*")]
        for folder in (".github", "docs", "doc"):
            files += self._manifests.matching(folder, "*")
        yield from (file for file in files if re.fullmatch(_FOR_CONTRIBUTORS, posixpath.basename(file)))
        yield from self._manifests.above(path, "README.md", "README.rst", "readme.md", "Readme.md")

    def _in(self, document: str) -> list[_Statement]:
        mentions = self._manifests.read(document, said.in_document, stem_of(document).lower())
        return [_Statement(mention, document) for mention in self._placed(mentions, _home(document))]

    def _placed(self, mentions: list[said.Mention], home: str) -> list[said.Mention]:
        """With their folders from the root. What fails "in CI" is not ruled out here."""
        found = []
        for one in mentions:
            if one.folder and one.folder != said.ANY_PACKAGE:
                paths = (posixpath.normpath(posixpath.join(top, one.folder)) for top in (home, ""))
                folder = next(filter(self._manifests.has_folder, paths), None)
                if folder is None and one.sense != "run":
                    continue
                one = one._replace(folder=folder)
            found.append(one)
        return found


def _home(document: str) -> str:
    return "" if re.match(r"\.|docs?/", document) else folder_of(document)


def _is_meant(statement: _Statement, command: Command, own: Call) -> bool:
    mention, call = statement.mention, statement.mention.call
    if call.selection or not {*call.options} <= {*own.options, "--"}:
        return False
    if mention.sense == "not whole" and (own.selection or {*own.targets} - {*call.targets}):
        return False
    if mention.folder:  # there the runner is at fault, however it is started
        is_there = mention.folder == command.folder or (mention.folder == said.ANY_PACKAGE and command.folder)
        return bool(is_there) and call.name in (own.name, command.via)
    if command.note == statement.way.note or (mention.folder == "" and command.folder):
        return False  # what it recommends in its place
    is_guess = not command.note and "run" not in own.head[:-1]
    return call.start == own.start or (is_guess and len(call.head) == 1 and call.name == own.name)
