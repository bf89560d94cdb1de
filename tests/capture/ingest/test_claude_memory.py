import json
import re
import shutil

import pytest

from memorix.capture.ingest.ingesting import catch_up, ingest
from memorix.workset.context import context

RULE = "Always release the connection before a retry."


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.fixture
def folder(home, repo):
    return home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo.root)) / "memory"


def test_memory_files_reach_other_agents_and_follow_their_files(project, folder, claims):
    write(folder / "MEMORY.md", f"- [Mail](mail.md) - how letters are sent out\n- {RULE}\n")
    write(
        folder / "mail.md", "---\ntype: feedback\n---\nSend letters once.\n\n**Why:** the post bills twice.\n"
    )
    ingest(project)
    assert claims().keys() == {RULE, "Send letters once. Why: the post bills twice."}
    task = "Release the connection on retry"
    assert [len(context(project, task, agent=name)["claims"]) for name in ("claude", "codex")] == [0, 1]
    (folder / "mail.md").unlink()
    catch_up(project)
    assert list(claims()) == [RULE]


def test_a_process_that_cannot_see_claude_s_folder_retires_nothing(project, folder, home, claims):
    write(folder / "MEMORY.md", RULE)
    ingest(project)
    shutil.rmtree(home / ".claude")
    catch_up(project)
    assert list(claims()) == [RULE]


def test_the_memory_of_a_project_with_a_like_name_is_not_read(project, folder, claims):
    write(folder / "MEMORY.md", RULE)
    write(folder.parent / "a.jsonl", json.dumps({"type": "user", "cwd": "/another/project"}))
    ingest(project)
    assert not claims()


@pytest.mark.parametrize(
    ("settings", "is_committed", "is_read"),
    [
        ("~/.claude/settings.json", False, True),
        (".claude/settings.local.json", False, True),
        (".claude/settings.local.json", True, False),
        (".claude/settings.json", True, False),
    ],
)
def test_only_the_user_can_name_a_memory_folder_outside_the_project(
    repo, project, home, claims, settings, is_committed, is_read
):
    write(home / "notes/MEMORY.md", RULE)
    file = home / settings[2:] if settings.startswith("~") else repo.root / settings
    write(file, '{\n  // mine\n  "autoMemoryDirectory": "~/notes",\n}')
    if is_committed:
        repo.git("add", "-f", settings)
    ingest(project)
    assert list(claims()) == [RULE] * is_read


@pytest.mark.parametrize("text", ["{", "[]", '{"autoMemoryDirectory": 3}', '{"autoMemoryDirectory": "a"}'])
def test_settings_that_name_no_folder_leave_the_usual_one(project, folder, home, claims, text):
    write(folder / "MEMORY.md", RULE)
    write(home / ".claude/settings.json", text)
    ingest(project)
    assert list(claims()) == [RULE]
