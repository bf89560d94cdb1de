import pytest

from memorix.capture.imports.transfer import import_text
from memorix.capture.ingest.ingesting import ingest
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.curation import remove_source, revise
from memorix.knowledge.claims.search import check
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.origins import list_origins
from memorix.surfaces.wording.capture import origin_list

FIRST, SECOND = "agent:claude#aaaa1111", "agent:codex#aaaa2222"


def standing(project):
    return {claim["text"]: claim["status"] for claim in check(project)["claims"]}


def test_each_origin_lists_the_claims_born_in_it(repo, project):
    born = remember(project, "Invoices are rounded half up.", by=FIRST)["id"]
    remember(project, "Invoices are rounded half up.", by=SECOND)
    import_text(project, '{"text": "Carts live in Redis."}', "notes.jsonl")
    repo.write({"AGENTS.md": "Never edit the generated files."})
    ingest(project)
    found = {
        one["id"]: (one["kind"], len(one["claims"]), one["supports"])
        for one in list_origins(project)["origins"]
    }
    assert found == {
        FIRST: ("conversation", 1, []),
        SECOND: ("conversation", 0, [born]),
        "notes.jsonl": ("import", 1, []),
        "AGENTS.md": ("document", 1, []),
    }
    assert "rounded half up" in origin_list(list_origins(project, "aaaa1"))
    for name, cause in (("aaaa", "Several"), ("other.md", "No claim comes from")):
        with pytest.raises(MemorixError, match=cause):
            list_origins(project, name)


def test_removing_a_conversation_heals_what_it_touched(project):
    old = remember(project, "Carts live in Redis.", by=SECOND)["id"]
    remember(project, "Drafts expire after 2 days.", by=SECOND)
    remember(project, "Invoices are rounded half up.", by=FIRST)
    remember(project, "Invoices are rounded half up.", by=SECOND)
    remember(project, "Drafts expire after 7 days.", by=FIRST, evidence=["code:app/db.py"])
    revise(
        project, revise(project, old, "Carts live in files.", by=FIRST)["id"], "Carts live nowhere.", by=FIRST
    )

    remove_source(project, FIRST)

    assert standing(project) == dict.fromkeys(
        ("Carts live in Redis.", "Drafts expire after 2 days.", "Invoices are rounded half up."), "active"
    )
    assert [(one["id"], len(one["claims"])) for one in list_origins(project)["origins"]] == [(SECOND, 3)]


def test_a_removed_document_is_not_read_again_until_it_is_named(repo, project):
    repo.write({"AGENTS.md": "- Never edit the generated files.\n"})
    ingest(project)
    remove_source(project, "AGENTS.md")
    repo.write({"AGENTS.md": "- Never edit the generated files.\n- Always round half up.\n"})
    ingest(project)
    assert not standing(project)
    ingest(project, ["AGENTS.md"])
    assert list(standing(project)) == ["Always round half up."]


def test_history_that_was_removed_is_not_read_again_until_it_is_named(repo, project):
    repo.replace("app/db.py", "30", "60")
    repo.commit("Fix the pool timing out, because it is under load")
    ingest(project)
    assert len(remove_source(project, "git-history")["forgotten"]) == 1
    repo.replace("app/invoices.py", "order.total", "round(order.total)")
    repo.commit("Fix invoices showing fractions, because totals were not rounded")
    ingest(project)
    assert not standing(project)
    ingest(project, ["git-history"])
    assert list(standing(project)) == ["Fix invoices showing fractions, because totals were not rounded."]


@pytest.mark.parametrize("spelling", ["claim remove-source aaaa1", "knowledge origins aaaa1 --remove"])
def test_either_command_removes_a_conversation_by_the_start_of_its_id(repo, project, spelling):
    old = remember(project, "Carts live in Redis.", by=SECOND)["id"]
    new = revise(project, old, "Carts live in files.", by=FIRST)["id"]
    assert repo.json(*spelling.split())["forgotten"] == [new]
    assert standing(project) == {"Carts live in Redis.": "active"}


def test_an_agents_own_origin_is_removed_without_its_conversations(repo, project):
    direct = remember(project, "Carts live in Redis.", by="agent:claude")["id"]
    remember(project, "Invoices are rounded half up.", by=FIRST)
    assert repo.json("knowledge", "origins", "agent:claude", "--remove")["forgotten"] == [direct]
