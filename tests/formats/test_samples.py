"""What earlier releases wrote opens whole. A sample is never edited: a new format adds one beside it."""

import json
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memorix import api
from memorix.capture.conversations.checkpoints import list_checkpoints
from memorix.capture.conversations.learned import list_commands, seen_runs
from memorix.knowledge.claims.details import show
from memorix.knowledge.passages.forgetting import list_conversations, restore_conversation
from memorix.knowledge.workspace.pages.operations import compile_wiki, list_pages
from memorix.knowledge.workspace.review.operations import accept, review_queue
from memorix.knowledge.workspace.workflows.operations import workflow_list
from memorix.knowledge.workspace.workflows.reporting import workflow_runs

pytestmark = pytest.mark.quick

SAMPLES = sorted((Path(__file__).parent / "samples").glob("*"))
NOW = datetime(2027, 6, 1, tzinfo=UTC)
_OF_A_CLAIM = (
    *("alias", "text", "kind", "scope", "status", "retired", "freshness", "confirmations", "subject"),
    *("predicate", "value", "alternatives", "tags", "topic_key", "review", "pinned", "verified", "shared"),
    *("observed_at", "valid_from", "valid_to", "stale_after", "successor", "links"),
)


def commit(root, step):
    """Always with the same id, so that the ledger's references to it resolve."""
    for name, text in step["files"].items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink() if text is None else (root / name).write_bytes(text.encode())
    who = {"NAME": "Test", "EMAIL": "test@example.com", "DATE": step["date"]}
    env = {f"GIT_{role}_{name}": value for role in ("AUTHOR", "COMMITTER") for name, value in who.items()}
    env["GIT_CONFIG_GLOBAL"] = os.devnull
    for words in (["init", "-qb", "main"], ["add", "--", *step["files"]], ["commit", "-qm", step["message"]]):
        subprocess.run(["git", *words], cwd=root, env={**os.environ, **env}, check=True, capture_output=True)


def accept_pages(project):
    compile_wiki(project)
    while pages := review_queue(project, "page")["items"]:  # accepting one may settle the index's too
        accept(project, pages[0]["id"])


def only(items, *names):
    """A later release may add fields."""
    return [{name: item[name] for name in names} for item in items]


def claim_reading(project, id_):
    shown = show(project, id_)
    return {
        **{name: shown[name] for name in _OF_A_CLAIM},
        **{name: shown[name] for name in ("when", "branch") if shown[name]},
        "anchors": only(shown["anchors"], "anchor", "state", "now"),
        "sources": only(shown["sources"], "id", "kind", "relation", "locator", "text"),
        "history": [f"{event['kind']} by {event['by']} at {event['at']}" for event in shown["history"]],
        "conflicts": [conflict["id"] for conflict in shown["conflicts"]],
    }


def readings(project, ids):
    runs = workflow_runs(project)["runs"]
    return {
        "claims": {id_: claim_reading(project, id_) for id_ in ids},
        "in use": sorted(claim["id"] for claim in api.check(project)["claims"]),
        "pages": only(list_pages(project)["pages"], "id", "title", "path"),
        "workflows": only(workflow_list(project)["workflows"], "id", "title", "status"),
        "runs": only(runs, "id", "workflow", "task", "phases", "outcome", "failure_reason"),
        "gates": [only(run["gates"], "gate", "detail") for run in runs],
        "review": only(review_queue(project)["items"], "id", "kind"),
        "checkpoints": only(list_checkpoints(project), "conversation", "agent", "task", "files", "at"),
    }


def private_readings(project):
    """Of the files beside the ledger that can't be rebuilt."""
    listed = list_conversations(project)
    passages = [
        {
            **{name: getattr(one, name) for name in ("id", "source", "turn", "at", "commit", "errors")},
            "said": [f"{sentence.by}: {sentence.text}" for sentence in one.sentences],
            "places": [f"{place.tie} {place.path} {place.symbol} {place.wrote}" for place in one.places],
        }
        for one in project.passages.select("TRUE ORDER BY id")
    ]
    found = {
        "keeping": listed["keeping"],
        "conversations": only(listed["conversations"], "source", "turns", "opening", "forgotten"),
        "passages": passages,
        "commands": only(
            list_commands(project)["commands"], "id", "command", "folder", "outcome", "at", "runs"
        ),
        "runs": [[run.setup, run.words, run.content, run.absent] for _, run in seen_runs(project)],
        "workflows": only(workflow_list(project)["workflows"], "id"),
        "review": only(review_queue(project)["items"], "id", "kind"),
    }
    return json.loads(json.dumps(found))


def loaded(path):
    return json.loads(path.read_bytes())


def records(lines):
    return [json.loads(line) for line in lines][1:]


def exported(sample):
    return records((sample / "export.jsonl").read_bytes().splitlines())


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def sample(request):
    return request.param


@pytest.fixture
def clone(sample, tmp_path):
    """The code and the versioned workspace, on a machine with no ledger."""
    root = shutil.copytree(sample / "checkout", tmp_path / "shop")
    for step in loaded(sample / "history.json"):
        commit(root, step)
    with api.Project(root, clock=lambda: NOW) as project:
        yield project


@pytest.fixture(params=["ledger.db", "export.jsonl"])
def project(request, sample, clone):
    if request.param == "ledger.db":
        clone.home.mkdir(parents=True, exist_ok=True)
        shutil.copy(sample / "ledger.db", clone.home)
    else:
        assert api.import_file(clone, sample / "export.jsonl")["warnings"] == []
    return clone


def test_it_opens_whole_and_its_anchors_are_judged(sample, project):
    expected = loaded(sample / "expected.json")
    assert readings(project, expected["claims"]) == expected
    assert records(api.export_ledger(project)) == exported(sample)
    assert {one["rule"] for one in workflow_list(project)["problems"]} <= {"unapproved"}  # no ledger has that
    errors = [finding for finding in api.lint_wiki(project)["findings"] if finding["severity"] == "error"]
    assert {error["rule"] for error in errors} == {"stale-snapshot"}  # the last commit outdated a page


def test_work_goes_on_in_it(sample, project):
    before = api.check(project)["claims"]
    api.import_file(project, sample / "notes.jsonl")  # one of its lines was purged
    api.ingest(project)
    assert api.check(project)["claims"] == before
    assert api.remember(project, "Never force a push.")["outcome"] == "confirmed"
    api.share(project, [api.remember(project, "Parcels are weighed twice.", kind="decision")["id"]])
    accept_pages(project)
    page = (project.root / "docs/knowledge/pages/decisions.md").read_text("utf-8")
    assert "weighed twice" in page and "Written by a person." in page


def test_a_clone_knows_what_was_shared_and_no_more(sample, clone):
    expected = loaded(sample / "expected.json")
    shared = {id_: expected["claims"][id_] for id_ in expected["in use"] if expected["claims"][id_]["shared"]}
    known = {claim["id"]: claim for claim in api.check(clone)["claims"]}
    assert shared and known.keys() == shared.keys()
    assert only(map(known.get, shared), "text", "freshness") == only(shared.values(), "text", "freshness")


@pytest.mark.parametrize(
    "sample", [one for one in SAMPLES if (one / "home").exists()], ids=lambda path: path.name
)
def test_conversations_commands_and_approvals_open_whole(sample, clone, tmp_path):
    def quoted(task):
        return " ".join(one["text"] for one in api.context(clone, task)["earlier"])

    shutil.copytree(sample / "home", clone.home, dirs_exist_ok=True)
    shutil.copy(sample / "ledger.db", clone.home)
    assert private_readings(clone) == loaded(sample / "expected-private.json")
    assert "only 20 connections" in quoted("Grow the pool when Pool.acquire hangs")

    assert "in red" not in quoted(on_invoices := "Print the total in red in render_invoice")
    restore_conversation(clone, "forgotten")
    assert "in red" in quoted(on_invoices)

    # A fork has the erased turn under another conversation's id.
    fork = (sample / "erased.jsonl").read_text().replace('"erased"', '"fork"')
    rows = ({**json.loads(line), "cwd": str(clone.root)} for line in fork.splitlines())
    (file := tmp_path / "fork.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    assert api.ingest(clone, [file])["read"]["conversations"] == 1
    assert not clone.passages.turns("agent:claude#fork")


def test_the_samples_hold_every_type_of_record_and_kind_of_event_that_is_documented():
    page = (Path(__file__).parents[2] / "docs/reference/ledger-format.md").read_text("utf-8")
    page = re.sub(r"(?m)^\| Field \|.*\n(?:\|.*\n)+", "", page)  # a table of fields, not of kinds
    cells = re.findall(r"(?m)^\| ((?:`[a-z-]+`(?:, )?)+) \|", page)
    documented = set(re.findall(r"[a-z-]+", " ".join(cells))) - {"kind", "type"}
    held = [record for sample in SAMPLES for record in exported(sample)]
    assert {one["kind"] if one["type"] == "event" else one["type"] for one in held} == documented
