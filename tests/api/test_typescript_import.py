"""Data directories of the TypeScript Memorix, in which a table has only the columns that its rows name."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.capture.conversations.checkpoints import list_checkpoints
from memorix.capture.imports.intake import Tally
from memorix.compat.graph import load_graph
from memorix.compat.importer.graph import graph_notes
from memorix.knowledge.claims.curation import confirm, remove_source, restore
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.workflows.operations import workflow_show
from memorix.knowledge.workspace.workflows.reporting import workflow_runs
from memorix.surfaces.wording.capture import imported
from memorix.surfaces.wording.workflows import workflow_text

OURS = "acme/app"
THEN = "2026-05-01T08:00:00.000Z"


def observation(id_, title, **columns):
    common = {"entityName": "pool", "type": "gotcha", "projectId": OURS, "createdAt": THEN}
    return {"id": id_, "title": title, **common, "status": "active", **columns}


def add_rows(db, **tables):
    for table, rows in tables.items():
        columns = list(dict.fromkeys(name for row in rows for name in row)) or ["id"]
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(columns)})")
        for row in rows:
            cells = [json.dumps(cell) if isinstance(cell, list | dict) else cell for cell in row.values()]
            db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", cells)
    db.commit()


def data_directory(folder, groups=(), observations=(), **tables):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "memorix.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(folder / "memorix.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        add_rows(db, observations=observations, **tables)
    (folder / ".project-aliases.json").write_text(json.dumps({"version": 1, "groups": list(groups)}))
    return folder


def exported(project):
    return [*api.export_ledger(project), *api.export_ledger(project, user=True)]


def checked(project, field="freshness"):
    return {claim["text"]: claim[field] for claim in api.check(project)["claims"]}


def files_in(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture
def theirs(tmp_path):
    return tmp_path / "theirs"


@pytest.fixture
def repo(repo, monkeypatch):
    """Its history starts before the memories."""
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z")
        repo.git("commit", "-q", "--amend", "--no-edit")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-09-01T00:00:00Z")
    repo.git("remote", "add", "origin", "git@example.com:Acme/app.git")
    return repo


OLD, NEW = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
PAGE = f"---\nid: page:abc\ntitle: Pool\nkind: topic\nstatus: active\nclaimIds:\n  - {NEW}\n---\n# Pool\n"
WORKFLOW = "---\nid: ship\ntitle: Ship\nstatus: active\n---\n## Build\nRun it.\n## Tag\nTag it.\n"


def everything(folder):
    mine = {"projectId": OURS, "createdAt": THEN}
    claim = {
        **mine,
        "subject": "pool",
        "predicate": "has_size",
        "scope": "project",
        "reviewState": "approved",
    }
    lasting = {"originProjectId": OURS, "createdAt": THEN, "scope": "project", "state": "approved"}
    workspace = folder / "knowledge-workspaces" / hashlib.sha256(OURS.encode()).hexdigest()[:24]
    for name, text in {"pages/pool.md": PAGE, "workflows/ship.md": WORKFLOW, "proposals/p.md": PAGE}.items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)
    return data_directory(
        folder,
        observations=[
            observation(4, "Release first", narrative="Release before a retry.", filesModified=["app/db.py"]),
            observation(7, "Keep a pool", type="reasoning", facts=["Alternative considered: pgbouncer"]),
            observation(8, "fix: round invoices", source="git", commitHash="58b04941", visibility="personal"),
            observation(9, "Write the guide", status="resolved"),
            observation(10, "Maybe DNS is slow", admissionState="candidate"),
            observation(11, ""),
            observation(12, "Theirs alone", projectId="other/app", entityName="mailer"),
        ],
        sessions=[
            {"id": "s1", "projectId": OURS, "startedAt": THEN, "summary": "Tuned it.", "agent": "codex"},
            {"id": "s2", "projectId": OURS, "startedAt": THEN},
        ],
        compaction_checkpoints=[
            {"id": "c1", "project_id": OURS, "session_id": "s3", "summary": "Half way.", "created_at": THEN}
        ],
        mini_skills=[
            {**mine, "id": 1, "sourceObservationIds": [4], "instruction": "Avoid: Release before a retry."},
            {**mine, "id": 2, "instruction": "Run the linter last.", "trigger_desc": "before a commit"},
        ],
        graph_entities=[
            {"name": "pool", "entityType": "auto", "observations": ["[#4] Release first"]},
            {"name": "postgres", "entityType": "database", "observations": ["Holds the orders"]},
            {"name": "smtp", "entityType": "service", "observations": []},
        ],
        graph_relations=[
            {"from_entity": "pool", "to_entity": "postgres", "relationType": "connects_to"},
            {"from_entity": "mailer", "to_entity": "smtp", "relationType": "uses"},
        ],
        knowledge_claims=[
            {**claim, "id": OLD, "objectValue": "5", "status": "superseded", "supersededBy": NEW},
            {**claim, "id": NEW, "objectValue": "10", "status": "active", "confidence": 0.9},
        ],
        knowledge_claim_evidence=[
            {"claimId": NEW, "evidenceKind": "observation", "evidenceId": "observation:4"},
            {"claimId": NEW, "evidenceKind": "git", "evidenceId": "git:abc1234", "relation": "verifies"},
        ],
        knowledge_claim_events=[{**mine, "claimId": NEW, "kind": "reviewed", "detail": "Read the config."}],
        long_term_memories=[
            {**lasting, "id": "l1", "title": "Deploy", "content": "Deploy on Mondays.", "kind": "procedural"},
            {**lasting, "id": "l2", "content": "Prefers tabs.", "originProjectId": "other/app"}
            | {"scope": "user", "portability": "portable"},
        ],
        knowledge_workflow_runs=[
            {"id": "r1", "projectId": OURS, "workflowId": "ship", "task": "Ship 1.0", "startedAt": THEN}
            | {"outcome": "failed", "failureReason": "No tag.", "phaseStateJson": {"build": "completed"}}
        ],
        team_tasks=[{"project_id": OURS}, {"project_id": "other/app"}],
        dreams=[{"id": 1}],
    )


def test_everything_comes_over_or_is_accounted_for(project, theirs):
    done = api.import_file(project, everything(theirs))
    assert done["kinds"] == {
        "observations": {"stored": 2, "archived": 1, "left out": 1},
        "reasoning": {"stored": 1},
        "Git memories": {"stored": 1},
        "mini-skills": {"promoted": 1, "stored": 1},
        "claims": {"superseded": 1, "stored": 1},
        "long-term memories": {"stored": 2},
        "compaction checkpoints": {"stored": 1},
        "sessions": {"stored": 1, "left out": 1},
        "entities": {"kept as tags": 1, "stored": 1, "left out": 1},
        "entities' observations": {"stored": 1},
        "relations": {"stored": 1, "left out": 1},
        "workflow runs": {"stored": 1},
        "pages": {"copied": 1},
        "workflows": {"copied": 1},
        "page proposals": {"left out": 1},
        "team_tasks": {"left out": 1},
        "dreams": {"left out": 1},
    }
    assert done["other_projects"] == {"other/app": 1}
    assert "- team_tasks, 1: Memorix doesn't orchestrate agents." in imported(done)

    shown = {number: show(project, number) for number in ("4", "7", "8", "9", "10", "u1")}
    assert (shown["4"]["kind"], shown["4"]["status"], shown["4"]["observed_at"]) == (
        "mini-skill",
        "active",
        THEN,
    )
    assert (shown["7"]["alternatives"], shown["8"]["scope"]) == (["pgbouncer"], "workspace")
    assert (shown["9"]["retired"], shown["10"]["review"]) == ("archived", "draft")
    assert shown["u1"]["text"] == "Prefers tabs."

    new, old = show(project, NEW), show(project, OLD)
    assert (new["text"], new["status"], old["status"]) == ("pool has size 10", "active", "superseded")
    assert (new["anchors"][0]["anchor"], new["evidence"][1]["relation"]) == ("app/db.py", "supports")
    assert "reviewed: Read the config." in new["history"][-1]["reason"]
    assert new["id"] in project.workspace().file("pages/pool.md").read_text()
    assert not [one for one in api.lint_wiki(project)["findings"] if one["severity"] == "error"]
    [run] = workflow_runs(project, "ship")["runs"]
    assert (run["task"], run["outcome"]) == ("Ship 1.0", "failed")
    assert {one["summary"] for one in list_checkpoints(project)} == {"Tuned it.", "Half way."}
    assert [claim.text for claim in load_graph(project).relations] == ["pool connects to postgres."]
    assert api.import_file(project, theirs, whole_graph=True)["kinds"]["relations"]["stored"] == 1


def test_a_second_import_changes_nothing_and_undoes_nothing(project, theirs):
    api.import_file(project, everything(theirs))
    api.forget(project, "7")
    api.forget(project, "4", purge=True)
    api.forget(project, load_graph(project).relations[0].id, purge=True)
    restore(project, "9")
    workspace = project.workspace().root
    (workspace / "workflows/ship.md").unlink()
    before = exported(project), files_in(workspace)
    counts = api.import_file(project, theirs / "memorix.db")["counts"]
    assert counts.keys() == {"skipped", "left out", "kept as tags"}
    assert (exported(project), files_in(workspace)) == before


def test_all_that_came_is_one_origin_that_can_be_removed(project, theirs):
    api.remember(project, "Invoices go out daily.")
    api.import_file(project, everything(theirs))
    remove_source(project, "typescript-memorix")
    assert list(checked(project)) == ["Invoices go out daily."]


def test_a_page_of_ours_is_not_replaced(project, theirs):
    page = project.writable_workspace().file("pages/pool.md")
    page.write_text("Mine.")
    left_out = api.import_file(project, everything(theirs))["left_out"]
    assert [one["why"][:14] for one in left_out if one["what"] == "pages"] == ["pages/pool.md:"]
    assert page.read_text() == "Mine."


def test_a_versioned_workspace_is_found_in_a_project_that_has_moved(project, repo, theirs):
    repo.commit(files={"docs/wiki/workflows/ship.md": WORKFLOW})
    row = {
        "projectId": OURS,
        "mode": "versioned",
        "rootPath": "/old/app/docs/wiki",
        "projectRoot": "/old/app",
    }
    api.import_file(project, data_directory(theirs, knowledge_workspaces=[row]))
    assert workflow_show(project, "ship")["title"] == "Ship"
    assert repo.git("status", "--porcelain") == ""


def test_a_lost_workflow_is_written_from_its_row_and_a_lost_page_is_counted(project, theirs):
    spec = {
        "id": "ship",
        "title": "Ship",
        "phases": [{"id": "tag", "title": "Tag", "instructions": "Tag it."}],
    }
    data_directory(
        theirs,
        knowledge_workspaces=[{"id": "w", "projectId": OURS, "rootPath": str(theirs / "lost")}],
        knowledge_pages=[{"workspaceId": id_, "relativePath": "pages/a.md"} for id_ in ("w", "another's")],
        knowledge_workflows=[{"workspaceId": "w", "sourcePath": "workflows/ship.md", "specJson": spec}],
    )
    assert api.import_file(project, theirs)["kinds"] == {"pages": {"left out": 1}, "workflows": {"copied": 1}}
    assert "Tag it." in workflow_text(workflow_show(project, "ship"))


def test_a_live_database_is_read_with_its_log_and_not_a_byte_is_written(project, theirs):
    data_directory(theirs, observations=[observation(1, "Checkpointed")])
    before = files_in(theirs)
    api.import_file(project, theirs)
    assert files_in(theirs) == before
    with closing(sqlite3.connect(theirs / "memorix.db")) as live:
        add_rows(live, observations=[observation(2, "Only in the log")])
        live.execute("UPDATE observations SET title = 'Not committed'")
        before = files_in(theirs)
        assert before[theirs / "memorix.db-wal"][0]
        api.import_file(project, theirs)
        assert files_in(theirs) == before
    assert set(checked(project)) == {"Checkpointed", "Only in the log"}


def test_both_products_can_share_a_data_directory(project, data_dir):
    before = files_in(everything(data_dir))
    assert api.import_file(project, data_dir)["counts"]["stored"]
    assert before.items() <= files_in(data_dir).items()


@pytest.mark.parametrize(
    ("aliases", "other_roots", "taken"),
    [
        (None, [], {OURS}),
        (["local/project", "acme/old-name", "other/app"], [], {OURS, "local/project", "acme/old-name"}),
        (["local/project", "acme/old-name", "other/app"], ["/src/other/app"], {OURS, "local/project"}),
    ],
    ids=["no group", "one folder", "folders merged for their name"],
)
def test_only_this_projects_rows_are_taken(project, theirs, aliases, other_roots, taken):
    ids = [OURS, "local/project", "acme/old-name", "other/app", "local/app"]
    group = {"canonical": OURS, "aliases": aliases, "rootPaths": [str(project.root), *other_roots]}
    rows = [observation(number, id_, projectId=id_) for number, id_ in enumerate(ids, 1)]
    done = api.import_file(project, data_directory(theirs, [group] if aliases else [], rows))
    assert (set(checked(project)), set(done["other_projects"])) == (taken, set(ids) - taken)


def test_a_project_with_no_remote_goes_by_its_folder_and_another_id_can_be_named(project, repo, theirs):
    repo.git("remote", "remove", "origin")
    data_directory(theirs, observations=[observation(1, "Remote")])
    with pytest.raises(MemorixError, match=r"only of acme/app \(1\).*--from-project. Nothing was stored"):
        api.import_file(project, theirs)
    assert "Observations: 1 stored." in repo.memorix("import", str(theirs), "--from-project", OURS).stdout
    api.import_file(
        project, data_directory(theirs, observations=[observation(2, "Local", projectId="local/project")])
    )
    assert set(checked(project)) == {"Remote", "Local"}


def test_a_number_that_is_taken_is_reported_and_costs_no_other_its_own(project, theirs):
    api.remember(project, "Invoices go out daily.")
    rows = [observation(1, "First there"), observation(2, "Second there"), observation(3, "Third there")]
    [warning] = api.import_file(project, data_directory(theirs, observations=rows))["warnings"]
    assert "#1 is now #4" in warning
    assert [show(project, number)["text"] for number in "234"] == [
        "Second there",
        "Third there",
        "First there",
    ]


def test_what_was_resolved_there_since_is_archived_here(project, theirs):
    api.import_file(project, data_directory(theirs, observations=[observation(1, "Write the guide")]))
    data_directory(theirs, observations=[observation(1, "Write the guide", status="resolved")])
    assert api.import_file(project, theirs)["counts"] == {"archived": 1}
    assert checked(project) == {}


def test_an_old_memory_is_judged_from_the_code_of_its_day(project, repo, theirs):
    repo.replace("app/db.py", "30", "60")
    repo.write({"app/invoices.py": "def total(order):\n    return sum(order.lines)\n"})
    commit = repo.commit("Wait longer")
    rows = [
        observation(1, "Pool.acquire waits 30 seconds", filesModified=["/home/ada/app/app/db.py"]),
        observation(2, "Pool.release never blocks"),
        observation(3, "render_invoice() rounds nothing"),
        observation(4, "Pool.acquire is fair", createdAt="2026-10-01T00:00:00Z"),
        observation(5, "Pool.acquire was patient", commitHash=commit, filesModified=["app/deleted.py"]),
        observation(6, "Pool.release came first", createdAt="2020-01-01T00:00:00Z"),
    ]
    [warning] = api.import_file(project, data_directory(theirs, observations=rows))["warnings"]
    assert "1 of the memories" in warning
    assert list(checked(project).values()) == ["changed", "current", "gone", "current", "current", "unknown"]
    cautions = api.context(project, "How long does Pool.acquire wait? 30 seconds?")["cautions"]
    assert any("`30` became `60`" in one["text"] and "Wait longer" in one["text"] for one in cautions)
    confirm(project, "6")
    assert show(project, "6")["freshness"] == "current"


def test_a_code_references_hash_proves_that_a_file_is_as_it_was_seen(project, repo, theirs):
    repo.replace("app/db.py", "30", "60")
    today = hashlib.sha256((repo.root / "app/db.py").read_bytes()).hexdigest()
    data_directory(
        theirs,
        observations=[observation(1, "It waits a minute"), observation(2, "Half of that is plenty")],
        observation_code_refs=[
            {"observationId": 1, "fileId": "f", "symbolId": "s", "capturedFileHash": today},
            {"observationId": 2, "fileId": "f", "symbolId": "s", "capturedFileHash": "0" * 64},
            {"observationId": 2, "fileId": "lost"},
        ],
        code_files=[{"id": "f", "path": "app/db.py"}],
        code_symbols=[{"id": "s", "name": "acquire"}],
    )
    assert api.import_file(project, theirs)["kinds"]["code references"] == {"anchored": 2, "left out": 1}
    assert list(checked(project).values()) == ["current", "changed"]


def test_git_memories_lose_their_statistics_and_do_not_dispute_each_other(project, theirs):
    footer = "[58b04941] Ada @ 2026-05-01T08:00:00+00:00\nFiles: 1 changed (+4/-0)"
    titles = ["release version 2.3.0", "release version 2.3.1"]
    git = {"source": "git", "facts": ["Commit: 58b04941", "Changes: +4/-0"]}
    rows = [
        observation(number, title, narrative=f"{title}\n\n{footer}", commitHash=str(number) * 40, **git)
        for number, title in enumerate(titles, 1)
    ]
    api.import_file(project, data_directory(theirs, observations=rows))
    assert checked(project, "status") == dict.fromkeys(titles, "active")


def test_a_secret_in_its_data_reaches_none_of_our_files(project, theirs, data_dir):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    row = observation(1, f"The token is {secret}", facts=[secret], progress=secret)
    api.import_file(project, data_directory(theirs, observations=[row]))
    assert "The token is" in show(project, "1")["text"]
    assert not any(secret.encode() in content for content, _ in files_in(data_dir).values())


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("notes.txt", b"", "has no memorix.db"),
        ("observations.json", b"[]", "before the TypeScript Memorix used SQLite"),
        ("memorix.db", b"SQLite format 3\0" + b"\xff" * 5000, "Cannot read .* Nothing was stored"),
    ],
)
def test_a_folder_that_cannot_be_read_is_explained(project, theirs, name, content, advice):
    theirs.mkdir()
    (theirs / name).write_bytes(content)
    with pytest.raises(MemorixError, match=advice):
        api.import_file(project, theirs)


def test_a_bad_row_of_the_graph_is_left_out_with_its_whole_reason():
    tally = Tally()
    assert not list(graph_notes([(1, {"type": "entity"})], "export: the graph", tally, strict=False))
    assert "Invalid name: it is missing" in repr(vars(tally)) and "line 1" not in repr(vars(tally))
