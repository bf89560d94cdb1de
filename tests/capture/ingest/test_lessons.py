import json
import re
import tracemalloc

import pytest

from memorix.capture.ingest.ingesting import ingest
from memorix.capture.ingest.transcripts import Message, lessons_in
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.workspace.review.operations import reject
from memorix.workset.context import context

RULE = "Always release the connection before a retry."
CAUSE = "The root cause was that `Pool.acquire` blocks while it holds the lock."


def claude_folder(home, root):
    return home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))


def append(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as stream:
        stream.writelines(json.dumps(row) + "\n" for row in rows)
    return file


def claude(home, root, *said, id_="c0ffee", **extra):
    rows = (
        {"type": role, "cwd": str(root), "sessionId": id_, "message": {"content": text}, **extra}
        for role, text in said
    )
    return append(claude_folder(home, root) / f"{id_}.jsonl", rows)


def codex(home, root, *payloads):
    rows = [{"type": "session_meta", "payload": {"id": "0199", "cwd": str(root)}}]
    rows += [{"type": "event_msg", "payload": payload} for payload in payloads]
    return append(home / ".codex/sessions/2027/01/02/rollout-0199.jsonl", rows)


@pytest.mark.parametrize(
    ("role", "said", "lesson"),
    [
        ("user", "No, we use pnpm here, not npm. Try again.", "We use pnpm here, not npm."),
        ("user", "Remember that staging has no Redis server.", "Staging has no Redis server."),
        ("user", "Never edit `gen/` by hand. It is rebuilt.", "Never edit `gen/` by hand. It is rebuilt."),
        ("agent", f"Found it. {CAUSE} All tests pass.", CAUSE),
        ("user", "Fix the login test, and don't touch the CSS.", None),
        ("user", "Should we always use pnpm in this repo?", None),
        ("user", "For now we use the mock server.", None),
        ("user", f"<system-reminder>{RULE}</system-reminder> Go on.", None),
        ("user", f"```\n{RULE}\n```", None),
        ("agent", "Let me check whether the problem is the cache.", None),
        ("agent", "Memorix says that the root cause was the pool's lock.", None),
        ("agent", RULE, None),
    ],
)
def test_a_lesson_is_a_lasting_rule_or_a_cause(role, said, lesson):
    assert [one.text for one in lessons_in([Message(role, said)])] == [lesson] * bool(lesson)


def test_conversations_are_read_only_on_request_and_give_drafts(repo, project, home, claims, ledger_bytes):
    claude(home, repo.root, ("user", f"My cat is called Biscuit. {RULE}"))
    item = {"type": "AgentMessage", "content": [{"type": "Text", "text": CAUSE}]}
    codex(home, repo.root / "app", {"type": "item_completed", "item": item})
    assert not ingest(project)["claims"]
    assert ingest(project, transcripts=True)["counts"]["drafts"] == 2
    assert {text: claim["evidence"][0]["locator"] for text, claim in claims().items()} == {
        RULE: "agent:claude#c0ffee",
        CAUSE: "agent:codex#0199",
    }
    assert claims()[CAUSE]["anchors"][0]["anchor"] == "app/db.py::Pool.acquire"
    assert not context(project, "Pool.acquire blocks while it holds the lock")["claims"]
    before = ledger_bytes()
    ingest(project, transcripts=True)
    assert ledger_bytes() == before and b"Biscuit" not in before


def test_a_conversation_that_goes_on_adds_only_what_is_new(repo, project, home, claims):
    claude(home, repo.root, ("user", RULE))
    reject(project, ingest(project, transcripts=True)["claims"][0])
    claude(home, repo.root, ("assistant", [{"type": "text", "text": CAUSE}]), ("user", RULE))
    codex(home, repo.root, {"type": "user_message", "message": RULE})
    ingest(project, transcripts=True)
    assert list(claims()) == [CAUSE]


def test_another_project_s_conversations_are_not_read(repo, project, home, make_repo, claims):
    inner, beside = make_repo(name="project/vendor/lib"), make_repo(name="project-two")
    files = [claude(home, other.root, ("user", RULE)) for other in (inner, beside)]
    codex(home, beside.root, {"type": "user_message", "message": RULE})
    assert "no conversation" in ingest(project, transcripts=True)["warnings"][0]
    with pytest.raises(MemorixError, match="Ingest it there"):
        ingest(project, [files[1]])
    assert not claims()


def test_what_we_served_is_never_captured_again(repo, project, home, claims):
    known = "Release the connection before a retry, or Pool.acquire deadlocks under load."
    remember(project, known)
    prompt = context(project, "Pool.acquire deadlocks on a retry")["prompt"]
    assert known in prompt
    for number in range(3):
        echo = (
            "The root cause is that Pool.acquire deadlocks unless the connection is released before a retry."
        )
        file = claude(home, repo.root, ("user", prompt), ("assistant", echo), id_=f"c{number}")
        claude(
            home,
            repo.root,
            ("user", "We use a summary of earlier turns."),
            id_=file.stem,
            isCompactSummary=True,
        )
        ingest(project, transcripts=True)
    assert [(text, len(claim["evidence"])) for text, claim in claims().items()] == [(known, 1)]


def test_a_large_and_damaged_transcript_is_streamed(repo, project, home, claims):
    ingest(project, [claude(home, repo.root, ("user", "Hello"))])
    result = [{"type": "tool_result", "content": "x" * 100_000}]
    file = claude(home, repo.root, *[("user", result)] * 200, ("user", "y" * 20_000_000), ("user", 7))
    with file.open("ab") as stream:
        stream.write(b'[1]\n{"type": \xff\n')
    claude(home, repo.root, ("user", RULE))
    tracemalloc.start()
    try:
        ingest(project, [file])
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 4
    finally:
        tracemalloc.stop()
    assert list(claims()) == [RULE]
