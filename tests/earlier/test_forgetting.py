import pytest

from memorix.capture.imports.transfer import export_ledger
from memorix.capture.ingest.ingesting import ingest
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.curation import forget, remove_source
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.passages.browsing import find_passages, read_conversation
from memorix.knowledge.passages.forgetting import (
    erase_conversations,
    forget_conversation,
    list_conversations,
    restore_conversation,
)
from memorix.ledgers.merging import merge_ledger
from memorix.workset.earlier.looking_up import open_passage, search_passages

TASK = "Pool.acquire hangs when the pool is exhausted"


def test_a_forgotten_conversation_is_not_quoted_or_read_on_until_it_is_restored(
    project, talk, keep, earlier, said
):
    one = talk().agree()
    keep()
    id_ = earlier()[0]["id"]
    assert forget_conversation(project, id_[:7])["passages"] == 4
    one("One more thing.", "Yes?")
    keep()
    assert not earlier() and not search_passages(project, "pool") and "Yes?" not in said()
    assert list_conversations(project)["conversations"][0]["forgotten"]
    with pytest.raises(MemorixError, match="was forgotten"):
        open_passage(project, id_)

    restore_conversation(project, one.id)
    keep()
    assert earlier()[0]["id"] == id_ and "Yes?" in said()


def test_an_erased_conversation_is_in_no_file_and_never_comes_back(project, talk, keep, earlier, on_disk):
    keep()
    one = talk(days_ago=0)
    one.hook("UserPromptSubmit", prompt=(prompt := "Tell Quetzalcoatl that Pool.acquire must never wait."))
    one.row("user", prompt, uuid="a").agent("Understood, Quetzalcoatl.").hook("Stop")
    talk().agree()
    keep()
    assert {"passages.db", "ledger.db"} <= set(on_disk("quetzalcoatl"))

    forget_conversation(project, one.id, purge=True)
    assert not on_disk("quetzalcoatl")
    fork = talk(days_ago=0)
    fork.file.write_text(one.file.read_text().replace(one.id, fork.id))
    one("Quetzalcoatl again.", "Yes.")
    keep()
    assert not on_disk("quetzalcoatl") and earlier()


def test_all_conversations_can_be_erased_and_commits_stay(repo, project, talk, keep, earlier, on_disk):
    talk().agree()
    repo.replace("app/db.py", "timeout=30", "timeout=5")
    repo.commit(
        "Fail fast when the pool is exhausted\n\n"
        "Pool.acquire must not hang, because a retry holds a connection."
    )
    keep()
    assert erase_conversations(project)["passages"] == 4
    keep()
    assert [one["kind"] for one in earlier()] == ["commit"] and not on_disk("yellow")

    remove_source(project, "git-history")
    keep()
    assert not earlier()
    ingest(project, ["git-history"])
    assert earlier()


def test_purging_a_claim_takes_its_secret_out_of_the_passages(project, talk, keep, said, on_disk):
    talk()("The staging box answers to xk42-plum-otter. Keep it up.", "Noted, xk42-plum-otter it is.")
    keep()
    forget(project, remember(project, "Log in to staging with xk42-plum-otter")["id"], purge=True)
    assert not on_disk("otter") and "Keep it up." in said()


def test_no_export_has_a_passage(project, talk, keep):
    talk().agree()
    keep()
    assert "20 connections" not in "".join(export_ledger(project))


def test_a_merge_takes_the_conversations_along(project, make_repo, open_project, talk, earlier):
    other = open_project(
        make_repo({"app/db.py": "class Pool:\n    def acquire(self):\n        pass\n"}, name="other")
    )
    talk(folder=other.root).agree()
    forgotten = talk(folder=other.root)("My cat is called Biscuit.", "A fine name.")
    ingest(other, transcripts=True)
    forget_conversation(other, forgotten.id)
    other.close()
    merge_ledger(project, other.root)
    assert earlier() and not search_passages(project, "Biscuit")


def test_from_the_command_line(repo, talk):
    one = talk().agree()
    setup = ("setup", "--agent", "claude", "--no-verify")
    assert "to refuse, run `memorix setup --no-conversations`." in repo.memorix(*setup, "--dry-run").stdout
    for options in (["--no-conversations"], []):
        assert "Conversations are not kept" in repo.memorix(*setup, *options).stdout
    repo.memorix("knowledge", "jobs", "run")
    assert "No conversation is kept.\nNew ones are not" in repo.memorix("conversations").stdout

    assert "will keep your conversations" in repo.memorix(*setup, "--conversations").stdout
    repo.memorix("knowledge", "jobs", "run")
    assert f"{one.date} claude, 4 turns: What does Pool.acquire do" in repo.memorix("conversations").stdout
    (found,) = repo.json("search", "grow the pool")["earlier"]
    assert "docs job" in repo.memorix("conversations", "show", short := found["id"][:7]).stdout
    assert f"Forgot the conversation of [{short}] (4 passages)" in repo.memorix("forget", short).stdout
    assert repo.memorix("search", "grow the pool").stdout == "No claim matches.\n"
    assert repo.json("forget", short, "--purge")["outcome"] == "purged"
    assert "No passage or conversation" in repo.memorix("conversations", "show", short, status=1).stderr

    repo.memorix("uninstall")
    assert not repo.json("conversations")["keeping"]


def test_a_claim_cites_a_passage_by_its_id_alone_and_loses_it_when_it_is_erased(project, talk, keep, on_disk):
    talk()("Quetzalcoatl says that Pool.acquire must never wait.", "Understood.")
    keep()
    (found,) = find_passages(project, "quetzalco")["passages"]
    with pytest.raises(MemorixError, match="not the id of one passage"):
        remember(project, "Acquiring fails at once.", evidence=["passage:zzzzzzz"])
    id_ = remember(project, "Acquiring fails at once.", evidence=[f"passage:{found['id'][:7]}"])["id"]
    assert show(project, id_)["evidence"][1]["locator"] == found["id"]
    assert [one["id"] for one in read_conversation(project, found["id"])["turns"][0]["claims"]] == [id_]
    with pytest.raises(MemorixError, match="has gone on"):
        forget_conversation(project, found["id"], purge=True, turns=0)
    assert [one["id"] for one in forget_conversation(project, found["id"], purge=True)["claims"]] == [id_]
    assert [one["kind"] for one in show(project, id_)["evidence"]] == ["observation"]
    assert not on_disk("quetzalcoatl")


def test_a_passage_stays_found_at_every_letter_until_it_is_forgotten(project, talk, keep):
    one = talk()("Pool.acquire must never check the expiration of a lease.", "Understood.")
    keep()
    for typed in ("expiration", "lease expiration"):
        assert all(find_passages(project, typed[:end])["total"] == 1 for end in range(2, len(typed) + 1))
    assert find_passages(project, "db.py")["total"] == 1 and not find_passages(project, 'expirx" OR')["total"]
    forget_conversation(project, one.id)
    assert not find_passages(project, "lease")["total"]
