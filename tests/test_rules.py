"""What always holds, over generated claims, edits, tasks and budgets.

For a long run with new examples: `pytest tests/test_rules.py --hypothesis-profile=long`.
"""

import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memorix import api
from memorix.capture.conversations.checkpoints import save_checkpoint
from memorix.capture.imports.transfer import import_text
from memorix.knowledge.claims import curation
from memorix.knowledge.claims.archiving import archive
from memorix.knowledge.claims.curation import confirm, remove_source
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.pages.operations import compile_wiki, list_pages
from memorix.knowledge.workspace.review import operations
from memorix.knowledge.workspace.review.operations import accept, review_queue

PATHS = {"acquire_lease": "app/leases.py", "render_invoice": "app/invoices.py", "send_mail": "app/mail.py"}
SUBJECTS = [*PATHS, "The nightly backup"]
SAYINGS = [
    "{} waits 30 seconds.",
    "{} waits 60 seconds.",
    "{} must be idempotent.",
    "{} must not be idempotent.",
    "{} 的重试次数是 3 次，见 3f2a91c8be01d4 🙂",
    "{} is slow on a cold start.\nVerify\n- It warms `every` cache, one by one, before it answers. " * 4,
]

functions = st.sampled_from(list(PATHS))
texts = st.builds(
    lambda said, it: said.replace("{}", it), st.sampled_from(SAYINGS), st.sampled_from(SUBJECTS)
)
picks = st.integers(0, 7)
details = st.sampled_from(
    [{}, {}, {}, {"pinned": True}, {"topic_key": "waiting"}, {"evidence": ["verifies:run:ci/7"]}]
)
tasks = st.builds(
    "{} {} {}".format,
    st.sampled_from(["Fix", "Explain", "Refactor", "修复"]),
    st.sampled_from(SUBJECTS) | st.just("acquire_lease, render_invoice and send_mail"),
    st.sampled_from(["which waits 30 seconds", "to be idempotent", "on a cold start"]) | st.text(max_size=20),
)
budgets = st.integers(1, 160) | st.just(400)
notes = st.tuples(st.just("remember"), texts, details)
edits = st.tuples(st.just("edit"), functions, st.sampled_from([0, 1, 2, 3, None]), st.booleans())
deeds = st.one_of(
    notes,
    edits,
    st.tuples(st.just("revise"), picks, texts),
    st.tuples(st.just("curate"), picks, st.sampled_from(["confirm", "forget", "restore", "pin"])),
    st.tuples(st.just("rule"), picks, st.sampled_from(["dispute", "resolve"])),
    st.tuples(st.just("withdraw"), picks),
    st.tuples(st.just("ask"), tasks),
    st.tuples(st.sampled_from(["compile", "reflect", "ingest", "checkpoint"])),
)
idling = st.tuples(st.just("work"), st.sampled_from([1, 20, 61]))


def histories(more=deeds | idling):
    """Each starts with claims and ends near an edit, so that even a short one has something to doubt."""
    parts = st.lists(notes, min_size=2, max_size=4), st.lists(more, max_size=6), st.lists(edits, max_size=2)
    return st.tuples(*parts).map(lambda lists: list(itertools.chain(*lists)))


class World:
    """A project, and what we know of it without asking the product."""

    def __init__(self, repo, data):
        self.repo, self.data = repo, data
        self.now = datetime(2027, 3, 1, 12, tzinfo=UTC)
        self.environ = {**os.environ, "MEMORIX_DATA_DIR": str(data)}
        self.project = api.Project(repo.root, environ=self.environ, clock=lambda: self.now)
        self.ids = []
        self.versions = dict.fromkeys(PATHS, 0)  # of each function; None once it is deleted
        self.vouched = {}  # for each claim, the versions of the functions whenever it was written to

    def do(self, name, *arguments):
        with suppress(api.MemorixError):  # such as confirming what is retired
            getattr(self, name)(*arguments)

    def pick(self, number):
        return self.ids[number % len(self.ids)]

    def wrote(self, answer):
        self.ids += [answer["id"]] * (answer["id"] not in self.ids)
        self.vouched.setdefault(answer["id"], set()).update(self.versions.items())

    def is_outdated(self, claim):
        names = {anchor["anchor"].partition("::")[2] for anchor in claim["anchors"]} & PATHS.keys()
        vouched = self.vouched.get(claim["id"])
        return bool(vouched) and any((name, self.versions[name]) not in vouched for name in names)

    def remember(self, text, details):
        self.wrote(api.remember(self.project, text, **details))

    def revise(self, number, text):
        self.wrote(curation.revise(self.project, self.pick(number), text))

    def curate(self, number, how):
        answer = getattr(curation, how)(self.project, self.pick(number))
        if how == "confirm":
            self.wrote(answer)

    def rule(self, number, how):
        getattr(curation, how)(self.project, self.pick(number), "It was measured.")

    def withdraw(self, number):
        for evidence in show(self.project, self.pick(number))["evidence"][:1]:
            remove_source(self.project, evidence["id"])

    def edit(self, name, version, commit):
        self.versions[name] = version
        self.repo.write({PATHS[name]: source(name, version)})
        if commit:
            self.repo.commit(f"Tune {name}\n\nIt must back off, because the relay drops bursts otherwise.")

    def ask(self, task, budget=400):
        return api.context(self.project, task, budget)

    def compile(self):
        compile_wiki(self.project)

    def reflect(self):
        operations.reflect(self.project)
        for item in review_queue(self.project)["items"]:
            if item["kind"] != "conflict":
                accept(self.project, item["id"])

    def ingest(self):
        api.ingest(self.project)

    def checkpoint(self):
        save_checkpoint(self.project, "c1", task="Speed up send_mail", files=["app/mail.py"], summary="Half")

    def work(self, days):
        for _ in range(days):
            self.now += timedelta(days=1)
            self.project.memory.served("something else", {})
        return archive(self.project)["archived"]

    def claims(self):
        return {claim["id"]: claim for claim in api.check(self.project)["claims"]}

    def records(self):
        records = map(json.loads, list(api.export_ledger(self.project))[1:])
        return {(record["type"], record["id"]): record for record in records}


def source(name, version):
    if version is None:
        return "VERSION = 1\n"
    return f"def {name}(relay):\n    return relay.{name.split('_')[0]}(backoff={version + 2})\n"


@pytest.fixture
def world_after(make_repo, tmp_path):
    """world_after(history) is a new project in which all that has happened."""
    numbers = itertools.count()
    readme = "# App\n\n## Rules\n\n- Never call `send_mail` inside a transaction, because it blocks.\n"
    first = make_repo({"README.md": readme, **{path: source(name, 0) for name, path in PATHS.items()}})

    @contextmanager
    def after(history):
        repo = make_repo(name=f"{next(numbers)}/project", git=False)
        shutil.copytree(first.root, repo.root, dirs_exist_ok=True)
        world = World(repo, repo.root.with_name("data"))
        with world.project:
            for step in history:
                world.do(*step)
            yield world

    return after


# Each example is a repository and a ledger, so there are fewer of them.
rule = settings(max_examples=settings.default.max_examples // 8, suppress_health_check=list(HealthCheck))


@rule
@given(histories(), tasks)
def test_deleting_the_index_loses_nothing(world_after, history, task):
    def everything():
        project, shown = world.project, [show(world.project, id_) for id_ in world.ids]
        found, pages = api.search(project, "waits idempotent", retired=True), list_pages(project)
        return (
            world.records(),
            world.claims(),
            shown,
            found,
            pages,
            review_queue(project),
            world.ask(task),
        )

    with world_after(history) as world:
        world.ask(task)
        before = everything()
        indexes = list(world.project.home.glob("index-*"))
        world.project.close()
        assert len(indexes) >= 2  # of the code and of the claims
        for path in indexes:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        assert everything() == before


@rule
@given(histories())
def test_every_claim_has_evidence_and_no_summary_replaces_it(world_after, history):
    with world_after(history) as world:
        before = world.claims()
        world.compile()
        world.reflect()
        records, after = world.records(), world.claims()
        for claim in after.values():
            assert claim["evidence"], claim
            assert all(("source", evidence["id"]) in records for evidence in claim["evidence"])
        cited = [{e["id"] for claim in side.values() for e in claim["evidence"]} for side in (before, after)]
        assert cited[0] <= cited[1]


ANOTHER_PROCESS = """
import datetime, json, sys
from memorix import api
now, task, budget = json.load(sys.stdin)
with api.Project(clock=lambda: datetime.datetime.fromisoformat(now)) as project:
    print(json.dumps(api.context(project, task, budget)))
"""


@settings(rule, max_examples=rule.max_examples // 2)
@given(histories(), tasks, budgets, st.integers(0, 1000))
def test_the_same_state_and_task_give_the_same_workset(world_after, history, task, budget, hash_seed):
    with world_after(history) as world:
        copy = shutil.copytree(world.data, world.data.with_name("copy"))
        there = subprocess.run(
            [sys.executable, "-c", ANOTHER_PROCESS],
            input=json.dumps([world.now.isoformat(), task, budget]).encode(),
            env={**world.environ, "MEMORIX_DATA_DIR": str(copy), "PYTHONHASHSEED": str(hash_seed)},
            cwd=world.repo.root,
            capture_output=True,
            check=True,
        )
        assert world.ask(task, budget) == json.loads(there.stdout) == world.ask(task, budget)


@rule
@given(histories(), st.lists(st.tuples(tasks | st.just("continue"), budgets), min_size=3, max_size=6))
def test_a_workset_keeps_to_its_budget_and_shows_no_claim_without_its_caution(
    world_after, exact_tokens, history, questions
):
    with world_after(history) as world:
        claims = world.claims()
        doubted = {
            id_
            for id_, claim in claims.items()
            if world.is_outdated(claim)
            or claim["status"] != "active"
            or claim["freshness"] not in ("current", "moved", "unanchored")
        }
        for task, budget in [*questions, *((claims[id_]["text"], 400) for id_ in doubted)]:
            workset = world.ask(task, budget)
            assert exact_tokens(workset["prompt"]) <= workset["tokens"] <= budget
            assert {claim["id"] for claim in workset["claims"]} <= claims.keys() - doubted
            cautioned = {id_ for caution in workset["cautions"] for id_ in caution["claims"]}
            assert all(caution["text"] in workset["prompt"] for caution in workset["cautions"])
            assert not [id_ for id_ in doubted - cautioned if f"[{id_[:4]}" in workset["prompt"]]


BLINDINGS = {
    "too few files": lambda path, code: {"memorix.toml": "[codegraph]\nmax_files = 1\n"},
    "too much to parse at once": lambda path, code: {f"lib/m{n}.py": f"X{n} = {n}\n" for n in range(250)},
    "too large": lambda path, code: {"memorix.toml": "[codegraph]\nmax_file_bytes = 20\n"},
    "excluded": lambda path, code: {"memorix.toml": '[codegraph]\nexclude_patterns = ["app/"]\n'},
    "half written": lambda path, code: {path: f"held = [(\n{code}"},
    "binary": lambda path, code: {path: code.encode() + b"\0\xff" * 40},
}


@rule
@given(histories(), functions, st.sampled_from(list(BLINDINGS)), budgets)
def test_unknown_is_never_shown_as_current_nor_a_partial_scan_as_complete(
    world_after, history, name, blinding, budget
):
    text = f"{name} gives up on a dead relay."
    with world_after([*history, ("edit", name, 8, True)]) as world:
        id_ = api.remember(world.project, text, [f"{PATHS[name]}::{name}"])["id"]
        world.edit(name, 9, commit=False)
        world.repo.write(BLINDINGS[blinding](PATHS[name], source(name, 9)))
        workset = world.ask(text, budget)
        if blinding in ("too few files", "too much to parse at once"):
            assert not workset["snapshot"]["complete"]
            assert "Partial" in workset["prompt"] or not workset["prompt"]
        assert id_ not in [claim["id"] for shown in (workset, world.ask(text)) for claim in shown["claims"]]
        for claim in (show(world.project, id_), world.claims()[id_]):
            assert claim["freshness"] not in ("current", "moved", "unanchored")


@rule
@given(histories(deeds), st.sampled_from([60, 0, 29, 30, 59, 90]), st.integers(0, 400))
def test_age_changes_rank_but_never_truth(world_after, history, days_of_use, holiday):
    with world_after(history) as world:
        before = {id_: show(world.project, id_) for id_ in world.claims()}
        world.now += timedelta(days=holiday)
        archived = {claim["id"] for claim in world.work(days_of_use)}
        for id_, then in before.items():
            now = show(world.project, id_)
            truth = ("text", "status", "freshness", "confidence", "evidence")
            assert [now[name] for name in truth] == [then[name] for name in truth]
            vouched = then["pinned"] or any(item["relation"] == "verifies" for item in then["evidence"])
            is_rule = " must " in then["text"]
            if vouched or is_rule or not days_of_use:
                assert now["importance"] >= min(then["importance"], 0.9)
            else:
                assert now["importance"] < then["importance"]
                assert now["importance"] == 0.1 or days_of_use < 30
            is_current = any(anchor["state"] in ("current", "moved") for anchor in then["anchors"])
            is_kept = vouched or is_rule or is_current or then["status"] == "disputed" or days_of_use < 60
            assert (id_ not in archived) == is_kept


@rule
@given(histories(), tasks, st.sampled_from([str, str.lower, " {}  ".format]), st.integers(0, 100))
def test_repeating_what_was_just_served_confirms_nothing(world_after, history, task, reword, minutes):
    with world_after([*history, ("remember", "send_mail signs with the tenant's key.", {})]) as world:
        before = world.claims()
        worksets = world.ask(task), world.ask("Which key does send_mail sign with?")
        known = [claim["id"] for workset in worksets for claim in workset["claims"]]
        doubted = [
            id_ for workset in worksets for caution in workset["cautions"] for id_ in caution["claims"]
        ]
        assert known
        world.now += timedelta(minutes=minutes)
        for id_ in (*known, *doubted):
            api.remember(world.project, reword(before[id_]["text"]))
        for id_ in known:
            confirm(world.project, id_)
        assert world.claims() == before


@rule
@given(histories(), st.lists(texts, min_size=1, max_size=5), st.lists(deeds | idling, max_size=3))
def test_importing_the_same_thing_twice_changes_nothing(world_after, history, said, meanwhile):
    with world_after(history) as theirs, world_after([("remember", said[0], {})]) as world:
        files = [
            "\n".join(api.export_ledger(theirs.project)),
            "\n".join(json.dumps({"text": text}) for text in said),
            json.dumps({"type": "entity", "name": "Relay", "entityType": "service", "observations": said}),
        ]
        for file in files:
            import_text(world.project, file)
        world.ids = list(world.claims()) or world.ids
        for step in meanwhile:
            world.do(*step)
        world.ingest()
        before = world.records(), world.claims()
        for file in files:
            import_text(world.project, file)
        world.ingest()
        assert (world.records(), world.claims()) == before


@rule
@given(histories(), picks)
def test_only_an_explicit_purge_destroys_data(world_after, history, number):
    with world_after([("remember", "Support answers in French.", {})]) as world:
        bystander = world.ids.pop()
        for step in [*history, ("work", 61)]:
            before = world.records()
            world.do(*step)
            after = world.records()
            assert {key: after.get(key) for key in before} == before
        doomed = world.pick(number)
        text = show(world.project, doomed)["text"]
        api.forget(world.project, doomed, purge=True)
        assert show(world.project, doomed)["text"] != text
        assert world.records().keys() >= after.keys()
        assert show(world.project, bystander)["text"] == "Support answers in French."


@rule
@given(histories(), tasks)
def test_by_default_there_is_no_network_use_and_no_write_to_the_project_or_to_settings(
    world_after, tmp_path, monkeypatch, history, task
):
    def files():
        paths = [*world.repo.root.rglob("*"), *home.rglob("*")]
        return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    (home := tmp_path / "home").mkdir(exist_ok=True)
    opened = []
    with socket.create_server(("127.0.0.1", 0)) as remote, monkeypatch.context() as patch:
        remote.setblocking(False)
        for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(home))
        for name in ("socket", "getaddrinfo"):
            patch.setattr(socket, name, lambda *arguments, **_: opened.append(arguments))
        with world_after([]) as world:
            world.repo.git("remote", "add", "origin", f"http://127.0.0.1:{remote.getsockname()[1]}/app.git")
            for step in [*history, ("ask", task), ("claims",)]:
                before = files()
                world.do(*step)
                assert step[0] == "edit" or files() == before
        assert not opened
        with pytest.raises(BlockingIOError):  # nor has git called
            remote.accept()
