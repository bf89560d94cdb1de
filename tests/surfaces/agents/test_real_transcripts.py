"""What Claude Code and Codex themselves write and load, against what an ingest assumes of them."""

import json

import pytest

from memorix.knowledge.documents.instructions import LoadedDocuments

RULE = "Always run the migrations with `make migrate` before the tests."


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_rule_that_the_user_typed_becomes_a_draft_of_that_conversation(agents, make_repo, agent):
    repo = make_repo({"app/db.py": "x = 1\n", "AGENTS.md": "Never commit the generated files.\n"})
    other = make_repo({"a.py": "x = 1\n"}, name="project_two")
    agents.converse(agent, repo.root / "app", f"Look at the pool. {RULE}")
    agents.converse(agent, other.root, "Never deploy the billing service on a Friday.")

    agents.run(repo.root, "memorix", "knowledge", "ingest", "--transcripts")

    claims = json.loads(agents.run(repo.root, "memorix", "check", "--json"))["claims"]
    (draft,) = [claim for claim in claims if claim["status"] != "active"]
    assert draft["text"] == RULE and len(claims) == 2
    assert draft["evidence"][0]["locator"].startswith(f"agent:{agent}#")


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
