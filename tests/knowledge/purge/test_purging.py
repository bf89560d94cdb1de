import json

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.capture.imports.transfer import import_text
from memorix.knowledge.claims.claim import digest, fingerprint
from memorix.knowledge.claims.curation import dispute, restore, revise
from memorix.knowledge.claims.details import show
from memorix.ledgers.backups import back_up
from memorix.surfaces.wording.claims import answer_text

FIRST = "Pool.acquire was slowed down on purpose for the customer Zanzibarrow."
SECOND = "Pool.acquire was slowed down on purpose for the customer Quixotrix."
KEPT = "Invoices are rendered nightly."


def holding(folder, *texts):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return [f.name for f in files if any(text.lower().encode() in f.read_bytes().lower() for text in texts)]


def test_a_purge_leaves_no_byte_of_any_wording_in_the_data_folder(project, repo, open_project, data_dir):
    first = api.remember(project, FIRST, tags=["Zanzibarrow"], topic_key="zanzibarrow")
    api.remember(project, KEPT)
    api.remember(project, FIRST.replace(".", "!").replace("Pool!", "Pool."), reason="Zanzibarrow said so.")
    second = revise(project, first["id"], SECOND, evidence=["document:contracts/quixotrix.pdf"])
    dispute(project, second["id"], "Quixotrix left.")
    assert api.context(project, SECOND)["cautions"]
    back_up(project)
    server = open_project(repo)  # which keeps its files open throughout
    api.search(server, "Quixotrix")
    signs = ["zanzibar", "quixotri", *(f(text) for text in (FIRST, SECOND) for f in (digest, fingerprint))]
    assert len(holding(data_dir, *signs)) >= 4

    assert "earlier wordings" in answer_text(api.forget(project, second["id"], purge=True))
    assert holding(data_dir, *signs) == []
    assert [claim["text"] for claim in api.check(server)["claims"]] == [KEPT]
    assert any(name.endswith("-after-purge.db") for name in holding(data_dir, KEPT))
    assert show(project, first["id"])["retired"] == "purged"
    with pytest.raises(MemorixError, match="nothing can bring it back"):
        restore(project, second["id"])
    assert api.forget(project, second["id"], purge=True)["outcome"] == "purged"


def test_a_preference_is_purged_from_every_project_that_served_it(project, make_repo, open_project, data_dir):
    id_ = api.remember(project, "Sign commits as Zanzibarrow.", scope="user")["id"]
    elsewhere = open_project(make_repo({"a.txt": "a"}, name="elsewhere"))
    assert api.context(elsewhere, "Sign the commits as Zanzibarrow")["claims"]
    api.forget(project, id_, purge=True)
    assert holding(data_dir, "zanzibar") == []


def test_no_export_revives_a_purged_claim_and_the_purge_travels(project, other_machine, data_dir, tmp_path):
    id_ = api.remember(project, FIRST)["id"]
    import_text(other_machine, "\n".join(api.export_ledger(project)))
    api.remember(other_machine, FIRST)
    api.forget(project, id_, purge=True)

    import_text(project, "\n".join(api.export_ledger(other_machine)))
    assert (api.check(project)["claims"], holding(data_dir, "zanzibar")) == ([], [])
    assert (
        "now purged here too"
        in import_text(other_machine, "\n".join(api.export_ledger(project)))["warnings"][0]
    )
    assert holding(tmp_path / "other", "zanzibar") == []


def test_a_purge_says_where_copies_remain(project, repo):
    import_text(project, json.dumps({"text": FIRST}), "handover.jsonl")
    repo.commit("Back up", {"backup/ledger.jsonl": "\n".join(api.export_ledger(project))})
    repo.write({"NOTES.md": f"- {FIRST}\n"})
    message = answer_text(api.forget(project, "1", purge=True))
    assert "A copy remains in NOTES.md, backup/ledger.jsonl, handover.jsonl." in message


def test_a_purged_line_is_not_imported_again_but_can_be_stored_as_a_new_claim(project):
    line = json.dumps({"text": FIRST})
    import_text(project, line)
    purged = api.forget(project, "1", purge=True)["id"]
    assert import_text(project, line)["counts"] == {"left out": 1}
    assert api.remember(project, FIRST)["id"] != purged
    assert show(project, purged)["text"] == ""
