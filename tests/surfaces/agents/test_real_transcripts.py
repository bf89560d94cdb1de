"""What Claude Code and Codex themselves write and load, against what an ingest assumes of them."""

import json
import os
import time

import pytest

from memorix.knowledge.documents.instructions import LoadedDocuments

RULE = (
    "When the pool is exhausted, Pool.acquire must wait at most 5 seconds, because the gateway gives up at 6."
)
TASK = "Pool.acquire hangs when the pool is exhausted"
POOL = {"app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get(timeout=30)\n"}


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
def test_a_rule_that_was_agreed_with_one_agent_reaches_the_other(agents, make_repo, first, second):
    repo = make_repo(POOL)
    agents.setup(repo.root, "--no-verify")
    agents.trust_folder(repo.root)
    agents.trust_hooks(repo.root)
    agents.converse(first, repo.root, RULE)

    (request,) = agents.converse(second, repo.root, TASK)

    assert request.count(RULE) == 1 and "Earlier" in request
    assert not json.loads(agents.run(repo.root, "memorix", "check", "--json"))["claims"]
    kept = json.loads(agents.run(repo.root, "memorix", "conversations", "--json"))["conversations"]
    assert [(one["client"], one["opening"][:20], one["turns"]) for one in kept] == [
        (second, TASK[:20], 1),
        (first, RULE[:20], 1),
    ]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_transcript_from_before_setup_is_read_with_nothing_passed_over(agents, make_repo, agent):
    repo, other = make_repo(POOL), make_repo({"a.py": "x = 1\n"}, name="project_two")
    agents.converse(agent, repo.root / "app", RULE)
    agents.converse(agent, other.root, "Never deploy the billing service on a Friday.")

    done = json.loads(agents.run(repo.root, "memorix", "knowledge", "ingest", "--transcripts", "--json"))

    assert (done["counts"]["passages"], done["counts"]["passed_over"]) == (1, 0)
    (quote,) = json.loads(agents.run(repo.root, "memorix", "context", TASK, "--json"))["earlier"]
    assert quote["text"] == RULE


def test_a_transcript_that_codex_has_compressed_is_read_and_only_once(agents, make_repo):
    repo = make_repo(POOL)
    agents.converse("codex", repo.root, RULE)
    (plain,) = agents.home.glob(".codex/sessions/**/*.jsonl")
    os.utime(plain, (time.time() - 30 * 86400,) * 2)
    wait = ("exec_command", {"cmd": f"while [ -e '{plain}' ]; do sleep 0.1; done", "yield_time_ms": 30_000})
    options = ("--enable", "local_thread_store_compression", "--sandbox", "danger-full-access")
    agents.converse("codex", make_repo(POOL, name="other").root, "Hello", wait, options=options)
    packed = plain.with_suffix(".jsonl.zst")
    assert not plain.exists()
    packed.with_name("rollout-cut.jsonl.zst").write_bytes(packed.read_bytes()[:200])

    def ingested(*what):
        return json.loads(agents.run(repo.root, "memorix", "knowledge", "ingest", *what, "--json"))["counts"]

    assert [ingested(what)["passages"] for what in ("--transcripts", "--transcripts", packed)] == [1, 0, 0]
    (quote,) = json.loads(agents.run(repo.root, "memorix", "context", TASK, "--json"))["earlier"]
    assert quote["text"] == RULE


@pytest.mark.parametrize("agent", ["claude", "codex"])
@pytest.mark.parametrize(
    "extra",
    [{}, {"CLAUDE.md": "@docs/style.md\n"}, {".claude/CLAUDE.md": "Hi.\n"}, {"CLAUDE.local.md": "Hi.\n"}],
    ids=str,
)
def test_what_counts_as_loaded_is_what_the_client_sends_to_its_model(agents, make_repo, agent, extra):
    paths = ["AGENTS.md", "docs/style.md", ".claude/rules/db.md", "CONTRIBUTING.md", "app/AGENTS.md"]
    repo = make_repo({path: f"Said by {path} alone.\n" for path in paths} | extra)

    (request,) = agents.converse(agent, repo.root, "Hello")

    loaded = LoadedDocuments(agent, repo.root)
    assert [path for path in paths if path in loaded] == [p for p in paths if f"Said by {p} alone" in request]
