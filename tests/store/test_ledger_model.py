"""Any sequence of writes, purges, damage and restores leaves the ledger equal to a plain dictionary."""

import json
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from memorix import api
from memorix.capture.imports.transfer import import_text
from memorix.health.checks import ledger_fault
from memorix.knowledge.claims.curation import restore
from memorix.ledgers.backups import back_up, restore_backup
from memorix.store import backups

WORDS = [f"zq{first}{second}word" for first in "bcdfghkm" for second in "bcdfghkm"]
any_claim = st.integers(0, 1000)


class Ledger(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        (self.folder / "project").mkdir()
        self.now = datetime(2027, 3, 1, tzinfo=UTC)
        self.projects = [self.open("data"), self.open("data")]  # as two servers would
        self.unused = iter(WORDS)
        self.word = {}  # by id, the word that only this claim has
        self.state = {}  # by id: live, forgotten, superseded or purged
        self.replaced = {}  # by id, the wording before it
        self.records = []

    def open(self, data):
        environ = {"MEMORIX_DATA_DIR": str(self.folder / data), "MEMORIX_WORKER": "off"}
        return api.Project(self.folder / "project", environ=environ, clock=lambda: self.now)

    def teardown(self):
        for project in self.projects:
            project.close()
        shutil.rmtree(self.folder)

    @property
    def project(self):
        self.projects.reverse()
        return self.projects[0]

    def having(self, *states):
        return [id_ for id_, state in self.state.items() if state in states]

    def pick(self, number, *states):
        return self.having(*states)[number % len(self.having(*states))]

    def write(self, **details):
        word = next(self.unused)
        id_ = api.remember(self.project, f"Mind the {word}.", tags=[f"{word}tag"], **details)["id"]
        self.word[id_], self.state[id_] = word, "live"
        return id_

    @initialize()
    def start(self):
        self.write()

    @rule()
    def store(self):
        self.write()

    @precondition(lambda self: self.having("live"))
    @rule(number=any_claim)
    def revise(self, number):
        old = self.pick(number, "live")
        self.replaced[self.write(supersedes=old)], self.state[old] = old, "superseded"

    @precondition(lambda self: self.having("live", "forgotten"))
    @rule(number=any_claim)
    def forget_or_bring_back(self, number):
        id_ = self.pick(number, "live", "forgotten")
        change, self.state[id_] = (
            (api.forget, "forgotten") if self.state[id_] == "live" else (restore, "live")
        )
        change(self.project, id_)

    @precondition(lambda self: self.having("live", "forgotten"))
    @rule(number=any_claim)
    def purge(self, number):
        api.forget(self.project, id_ := self.pick(number, "live", "forgotten"), purge=True)
        while id_:
            self.state[id_], id_ = "purged", self.replaced.get(id_)

    @rule(days=st.sampled_from([-4000, -1, 1, 4000]))
    def jump_the_clock(self, days):
        self.now += timedelta(days=days)

    @rule()
    def lose_the_index(self):
        home = self.project.home
        for project in self.projects:
            project.close()
        for file in (*home.glob("index-claims*"), home / "activity.db", home.parents[1] / "projects.db"):
            file.unlink(missing_ok=True)

    @rule(wiped=st.booleans())
    def damage_and_restore(self, wiped):
        file = self.project.home / "ledger.db"
        if wiped:
            back_up(self.project)
        file.write_bytes(b"junk" * 25 + (b"" if wiped else file.read_bytes()[100:]))
        done = restore_backup(self.project)
        assert done["lost"] == []
        Path(done["set_aside"]).unlink()

    @rule()
    def move_to_another_machine(self):
        export = "\n".join(api.export_ledger(self.project))
        with self.open("other") as other:
            import_text(other, export)
            assert "\n".join(api.export_ledger(other)) == export
        shutil.rmtree(self.folder / "other")
        assert "added" not in import_text(self.project, export)["counts"]

    @invariant()
    def a_search_finds_the_live_claims_and_no_other(self):
        project = self.project
        assert {claim["id"] for claim in api.check(project)["claims"]} == set(self.having("live"))
        for id_, word in self.word.items():
            found = [claim["id"] for claim in api.search(project, word)["claims"]]
            assert found == [id_] * (self.state[id_] == "live")
            assert (project.memory.get(id_).retired or "live") == self.state[id_]

    @invariant()
    def records_are_only_added_and_the_files_are_sound(self):
        records = [json.loads(line)["id"] for line in list(api.export_ledger(self.project))[1:]]
        assert set(self.records) <= set(records)
        self.records = records
        assert ledger_fault(self.project.home) is None
        assert 1 <= len(backups.listed(self.project.home)) <= 8

    @invariant()
    def no_byte_of_a_purged_claim_is_left(self):
        for file in (self.folder / "data").rglob("*") if self.having("purged") else ():
            content = file.read_bytes() if file.is_file() else b""
            assert not [id_ for id_ in self.having("purged") if self.word[id_].encode() in content], file


TestLedger = Ledger.TestCase
TestLedger.settings = settings(max_examples=10, stateful_step_count=20)
