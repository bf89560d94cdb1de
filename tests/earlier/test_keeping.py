import json
import tracemalloc

import pytest

from memorix.capture.ingest.ingesting import ingest
from memorix.capture.passages import transcripts
from memorix.capture.passages.speech import spoken
from memorix.core.errors import MemorixError
from memorix.jobs.control import run_jobs
from memorix.knowledge.claims.search import check
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.passages import store
from memorix.workset.context import context

pytestmark = pytest.mark.quick
RULE = "Always release the connection before a retry."


@pytest.mark.parametrize(
    ("by", "message", "kept"),
    [
        ("person", f"<system-reminder>Be brief.</system-reminder>\n{RULE}", [RULE]),
        ("person", "<command-name>/review</command-name><command-args>the pool</command-args>", ["the pool"]),
        (
            "person",
            "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nGo on.",
            ["Go on."],
        ),
        (
            "person",
            "Wrap it in a <div>box</div>, or in `<my-tag>x</my-tag>`.",
            ["Wrap it in a <div>box</div>, or in `<my-tag>x</my-tag>`."],
        ),
        ("person", "Stop hook feedback:\nSave it.", []),
        ("person", "[Request interrupted by user]", []),
        ("person", "/compact", []),
        (
            "person",
            "Memorix, on this task:\nStart\n- app/db.py\nKnown\n- [k3f9] Be quick.\n\nGo on.",
            ["Go on."],
        ),
        ("person", "Use <private>the old\nbilling host</private> for it.", ["Use [REDACTED] for it."]),
        ("person", "Cut the URL at the ? in the message.", ["Cut the URL at the ? in the message."]),
        ("person", "Look:\n```\n" + "a long log line\n" * 20 + "```\nWhy?", ["Look:", "Why?"]),
        ("agent", "<thinking>Hm.</thinking>Let me read it. It **never** blocks.", ["It never blocks."]),
        ("agent", "Memorix says so. As [k3f9] has it, yes. It takes `**kwargs`.", ["It takes `**kwargs`."]),
        ("agent", "## Options\n1. Wait. Then fail.\n* Grow.", ["Options", "1. Wait. Then fail.", "- Grow."]),
    ],
)
def test_only_what_someone_said_is_kept(by, message, kept):
    assert [one.text for one in spoken(by, message)] == kept


def test_nothing_is_kept_until_it_is_asked_for_and_then_all_that_follows(
    project, talk, client, keep, on_disk, said
):
    first = talk(client)("My cat is called Biscuit.", "A fine name.")
    ingest(project)
    first.hook("Stop", last_assistant_message="A fine name.")
    context(project, "Feed the cat")
    run_jobs(project, "conversations")
    assert not on_disk("Biscuit")

    done = keep()
    assert (done["read"]["conversations"], done["counts"]["passages"], done["claims"]) == (1, 1, [])
    talk(client, days_ago=1)(RULE, "Understood.")
    run_jobs(project, "conversations")
    assert said() == ["My cat is called Biscuit.", "A fine name.", RULE, "Understood."]
    assert not check(project)["claims"]


def test_a_passage_outlives_its_transcript_with_the_code_that_it_touched(project, talk, client, keep):
    one = (
        talk(client)
        .person("Shorten the wait.")
        .edit("app/db.py", "self.idle.get(timeout=60)", "connection = self.idle.get(timeout=30)")
    )
    one.output("SECRET OUTPUT").agent("Done, and `round_invoice_total` needs nothing.")
    keep()
    one.file.unlink()
    keep()
    (passage,) = project.passages.select("TRUE")
    assert [(place.symbol, place.tie) for place in passage.places] == [
        ("Pool.acquire", "edited"),
        ("round_invoice_total", "named"),
    ]
    assert (passage.date, passage.client, passage.said_by("agent")) == (
        one.date,
        client,
        ["Done, and `round_invoice_total` needs nothing."],
    )


def test_the_persons_answers_and_refusals_count_and_the_clients_own_rows_do_not(talk, keep, said):
    one = talk().person("Fix the pool.")
    one.row("assistant", [{"type": "thinking", "thinking": "Perhaps."}])
    one.row("user", "A skill's text.", isMeta=True).row("user", "A summary.", isCompactSummary=True)
    one.row("assistant", "A subagent's words.", isSidechain=True)
    question = {"question": "How long?", "options": [{"label": "Short", "description": "five seconds"}]}
    one.row(
        "user",
        [{"type": "tool_result"}],
        toolUseResult={"questions": [question], "answers": {"How long?": "Short"}},
    )
    refusal = "The user doesn't want to proceed with this tool use. "
    refusal += " To tell you how to proceed, the user said:\nNot there."
    one.row("user", [{"type": "tool_result", "is_error": True, "content": refusal}])
    one.add({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And be quick."}})
    keep()
    assert said() == ["Fix the pool.", "How long?", "Short: five seconds", "Not there.", "And be quick."]


def test_a_new_turn_costs_only_its_own_bytes(project, talk, client, keep, said, monkeypatch):
    one = talk(client)
    for number in range(300):
        one(f"Question {number}?", f"Answer {number}.")
    keep()
    parsed = []
    monkeypatch.setattr(
        transcripts, "_parsed", lambda raw, parse=transcripts._parsed: parsed.append(raw) or parse(raw)
    )
    assert keep()["read"]["unchanged"] == 1 and not parsed
    one.agent("And more.")(RULE, "Understood.")
    assert keep()["counts"]["passages"] == 1
    assert len(parsed) < 6 and said()[-4:] == ["Answer 299.", "And more.", RULE, "Understood."]


def test_damaged_and_unknown_lines_are_counted_and_a_half_written_one_waits(talk, client, keep, said):
    one = talk(client).person("First.")
    with one.file.open("ab") as stream:
        stream.write(b'{"type": "user", "mess\n\xff\xfe\n[1]\n\n{"type": "hologram"}\n')
    whole = one.person("Second.").person("Third.").file.read_bytes()
    one.file.write_bytes(whole[:-30])
    assert keep()["counts"]["passed_over"] == 4 and said() == ["First.", "Second."]
    one.file.write_bytes(whole.rstrip())
    assert keep()["counts"]["passed_over"] == 0 and said() == ["First.", "Second.", "Third."]


def test_a_rewritten_or_forked_transcript_adds_only_what_is_new(talk, keep, said):
    one = talk().row("user", "First.", uuid="a").row("user", "Second.", uuid="b")
    keep()
    fork = talk(days_ago=5)
    fork.file.write_text(one.file.read_text().replace(one.id, fork.id))
    fork.row("user", "Third.", uuid="c")
    one.file.write_text('{"type": "summary"}\n' + one.file.read_text())
    keep()
    assert said() == ["First.", "Second.", "Third."]


def test_a_large_transcript_is_streamed(talk, keep, said):
    one = talk().person("Read the logs.")
    keep()
    for _ in range(60):
        one.output("x" * 500_000)
    one.agent("They are empty.")
    tracemalloc.start()
    keep()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000 and said() == ["Read the logs.", "They are empty."]


def test_of_a_very_long_exchange_the_rule_and_the_ends_are_kept(talk, keep, said):
    filler = [f"Here is note number {number} on the weather." for number in range(300)]
    talk()("Go on.", " ".join([*filler[:150], "The pool must never grow.", *filler[150:]]))
    keep()
    assert len("".join(said())) <= 6000 and {"Go on.", filler[0], filler[-1]} <= set(said())
    assert filler[149] not in said()


def test_past_the_bound_the_oldest_go_and_rules_go_last(talk, keep, said, monkeypatch):
    monkeypatch.setattr(store, "MOST_PASSAGES", 3)
    talk(days_ago=30)("The pool must never hold more than 20 connections.", "Understood.")
    for days in (20, 10, 5):
        talk(days_ago=days).person(f"What happened {days} days ago?")
    keep()
    assert said()[0].startswith("The pool") and said()[2:] == [
        "What happened 10 days ago?",
        "What happened 5 days ago?",
    ]


def test_conversations_stay_in_their_project(project, talk, client, make_repo, keep, said, tmp_path):
    inner, beside = make_repo(name="project/vendor/lib"), make_repo(name="project-two")
    theirs = [talk(client, folder=other.root).person("Theirs.") for other in (inner, beside)]
    assert "no conversation" in keep()["warnings"][0]
    with pytest.raises(MemorixError, match="Ingest it there"):
        ingest(project, [theirs[1].file])

    one = talk(client, folder=project.root / "app").person("Ours.")
    one.add(
        {"type": "turn_context", "payload": {"cwd": str(beside.root)}}
        if client == "codex"
        else {"type": "system"}
    )
    one.folder = beside.root
    one.person("Theirs again.")
    keep()
    assert said() == ["Ours."]


def test_a_worktrees_conversations_are_the_projects(repo, talk, keep, project, tmp_path):
    repo.git("worktree", "add", "-q", str(tree := tmp_path / "side"))
    talk(folder=tree).person("Shorten it.").edit("app/db.py", "x", "self.idle.put(connection)")
    keep()
    assert project.passages.select("TRUE")[0].places[0][:2] == ("app/db.py", "Pool.release")


@pytest.mark.parametrize(("today", "tied"), [("POOL_SIZE = 12", "POOL_SIZE"), ("MOST_OPEN = 12", "")])
def test_a_commit_is_not_tied_to_the_lines_that_stood_beside_its_edit(repo, project, keep, today, tied):
    repo.commit(files={"app/limits.py": "MAX_REDIRECTS = 20\nPOOL_SIZE = 100\nREAD_SECONDS = 5\n"})
    repo.replace("app/limits.py", "POOL_SIZE = 100", "POOL_SIZE = 8")
    repo.commit("Shrink the pool\n\nIt must never grow, because the mail server bans us above that.")
    repo.replace("app/limits.py", "POOL_SIZE = 8", today)
    repo.commit()
    keep()
    (passage,) = project.passages.select("commit_id != ''")
    assert [place[:2] for place in passage.places] == [("app/limits.py", tied)]


def test_what_we_served_is_never_kept(project, talk, client, keep, said):
    known = "Release the connection before a retry, or Pool.acquire deadlocks under load."
    remember(project, known)
    prompt = context(project, "Pool.acquire deadlocks on a retry")["prompt"]
    assert known in prompt
    echo = "Pool.acquire deadlocks unless the connection is released before a retry. The lock is fine."
    talk(client).person("Why does it hang?").output(prompt).agent(echo)
    talk(client, days_ago=5).person(f"{prompt}\n\nIs that so?").agent(echo)
    talk(client, days_ago=4).person("And now?").output(json.dumps({"prompt": prompt})).agent(echo)
    keep()
    assert said() == [
        "Why does it hang?",
        "The lock is fine.",
        "Is that so?",
        "The lock is fine.",
        "And now?",
        "The lock is fine.",
    ]


def test_secrets_and_private_words_never_reach_the_disk(talk, client, keep, on_disk, said):
    talk(client)(
        "Staging uses DB_PASSWORD=hunter2x9. <private>It runs on Zanzibar.</private>",
        "I will connect to Zanzibar. The token is ghp_" + "a1B2" * 9 + " for it. Done.",
    )
    keep()
    assert "Done." in said() and not [word for word in ("hunter2x9", "Zanzibar", "a1B2a1B2") if on_disk(word)]


def test_one_setting_stops_the_keeping_and_the_quoting(repo, talk, keep, earlier, on_disk):
    talk().agree()
    keep()
    for setting in ("false", '"nope"'):
        repo.write({"memorix.toml": f"[conversations]\nkeep = {setting}\n"})
        one = talk(days_ago=1)("My cat is called Biscuit.", "A fine name.")
        one.hook("Stop")
        assert "says not to keep them" in keep()["warnings"][0]
        assert not earlier() and not on_disk("Biscuit")


def test_a_repositorys_setting_cannot_start_the_keeping(repo, project, talk, on_disk):
    repo.write({"memorix.toml": "[conversations]\nkeep = true\n"})
    talk()("My cat is called Biscuit.", "A fine name.").hook("Stop")
    ingest(project)
    assert not on_disk("Biscuit")


def test_a_damaged_store_costs_no_workset_and_is_read_again(project, talk, keep, earlier):
    talk().agree()
    keep()
    project.close()
    project.passages.path.write_bytes(b"not a database" * 100)
    workset = context(project, "Pool.acquire hangs when the pool is exhausted")
    assert workset["start"] and not workset["earlier"]
    keep()
    assert earlier() and project.passages.path.with_name(store.DAMAGED_NAME).exists()
