"""Stages the cases of `benchmarks.earlier`: makes their commits, and writes their transcripts."""

import json
import os
import re
import subprocess
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.cases import Case, Workbench, git, read_cases
from memorix.capture.ingest.ingesting import ingest
from memorix.project import Project


def staged(file: Path, repos: Path, work: Path) -> tuple[Project, list[Case]]:
    """A case file's project with everything ingested, and its rows. `work` keeps it for the next time."""
    rows = read_cases(file)
    work = work.resolve()
    root, home = work / rows[0]["repo"].replace("/", "__"), work / "home"
    if not root.exists():
        bench = Workbench(repos, work)
        bench.at(rows[0]["repo"], rows[0]["commit"])
        bench.close()
        for row in sorted(of_type("commit", rows), key=lambda row: -row["days_ago"]):
            _commit(root, row)
        for row in of_type("conversation", rows):
            write_transcript(home, root, row)
    project = Project(root, environ=environment(work))
    ingest(project, transcripts=True)
    return project, rows


def environment(work: Path) -> dict[str, str]:
    return {"MEMORIX_DATA_DIR": str(work / "data"), "MEMORIX_WORKER": "off", "HOME": str(work / "home")}


def of_type(kind: str, rows: list[Case]) -> list[Case]:
    return [row for row in rows if row["type"] == kind]


def messages(turn: Case) -> list[str]:
    return turn["agent"] if isinstance(turn["agent"], list) else [turn["agent"]]


def write_transcript(home: Path, root: Path, conversation: Case) -> Path:
    id_ = f"{root.name}-{conversation['id']}"
    if conversation["client"] == "claude":
        file = claude_folder(home, root) / f"{id_}.jsonl"
        rows = [{**row, "cwd": str(root), "sessionId": id_} for row in _claude_rows(root, conversation)]
    else:
        file = home / ".codex/sessions" / f"rollout-{id_}.jsonl"
        rows = [{"type": "session_meta", "payload": {"id": id_, "cwd": str(root)}}]
        rows += [
            {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
            for item in _codex_items(root, conversation)
        ]
    began = _moment(conversation)
    times = ((began + timedelta(seconds=20 * number)).isoformat() for number in range(len(rows)))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        "".join(json.dumps({**row, "timestamp": at}) + "\n" for row, at in zip(rows, times, strict=True))
    )
    return file


def claude_folder(home: Path, root: Path) -> Path:
    return home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))


def _claude_rows(root: Path, conversation: Case) -> Iterator[Case]:
    def row(role: str, content: object) -> Case:
        return {"type": role, "uuid": str(uuid.uuid4()), "message": {"role": role, "content": content}}

    for turn in conversation["turns"]:
        yield row("user", turn["user"])
        calls = [("Read", {"file_path": str(root / path)}) for path in turn.get("read", ())]
        calls += [
            ("Edit", {"file_path": str(root / one["path"]), "old_string": one["at"], "new_string": one["at"]})
            for one in turn.get("edit", ())
        ]
        for name, given in calls:
            yield row("assistant", [{"type": "tool_use", "name": name, "input": given}])
            yield row("user", [{"type": "tool_result", "content": "ok"}])
        yield from (row("assistant", [{"type": "text", "text": text}]) for text in messages(turn))


def _codex_items(root: Path, conversation: Case) -> Iterator[Case]:
    for turn in conversation["turns"]:
        yield {"type": "UserMessage", "content": [{"type": "text", "text": turn["user"]}]}
        for path in turn.get("read", ()):
            yield {"type": "CommandExecution", "parsed_cmd": [{"type": "read", "path": path}]}
        for one in turn.get("edit", ()):
            change = {"type": "update", "unified_diff": f"@@ -1 +1 @@\n-{one['at']}\n+{one['at']}\n"}
            yield {"type": "FileChange", "changes": {str(root / one["path"]): change}}
        yield from (
            {"type": "AgentMessage", "content": [{"type": "Text", "text": text}]} for text in messages(turn)
        )


def _commit(root: Path, commit: Case) -> None:
    for edit in commit["edits"]:
        file = root / edit["path"]
        file.write_bytes(file.read_bytes().replace(edit["old"].encode(), edit["new"].encode(), 1))
    git(root, "add", "-u")
    person = {"NAME": "Developer", "EMAIL": "developer@example.com", "DATE": _moment(commit).isoformat()}
    env = {f"GIT_{role}_{name}": value for role in ("AUTHOR", "COMMITTER") for name, value in person.items()}
    command = ["git", "-c", "commit.gpgSign=false", "commit", "-qm", commit["message"]]
    subprocess.run(command, cwd=root, env={**os.environ, **env}, check=True)


def _moment(row: Case) -> datetime:
    return datetime.now(UTC).replace(microsecond=0) - timedelta(days=row["days_ago"])
