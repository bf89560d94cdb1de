"""What Claude Code and Codex themselves write and load, against what an ingest assumes of them."""

import json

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
