"""Each thing that doctor checks is broken in turn."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from memorix import api
from memorix.codegraph.providers import grammars
from memorix.health.doctor import diagnose
from memorix.health.hook_log import note_failure
from memorix.jobs.control import run_jobs
from memorix.knowledge.claims.curation import revise
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.workflows.operations import workflow_apply
from memorix.workset.workflow_operations import workflow_new

CLAIM = "Pool.acquire times out after 30 seconds."
posix = pytest.mark.skipif(os.name != "posix", reason="needs modes")


@pytest.fixture
def project(repo, open_project):
    project = open_project(repo)
    api.remember(project, CLAIM)
    return project


def failing(repo, **options):
    diagnosis = diagnose(repo.root, **options)
    found = {check["name"]: check for check in diagnosis["checks"] if not check["ok"]}
    assert diagnosis["ok"] == (not found)
    assert all(check["fix"] and "Unexpected" not in check["message"] for check in found.values()), found
    return found


def only(repo, name, **options):
    found = failing(repo, **options)
    assert list(found) == [name], found
    return found[name]


def fixed(repo):
    diagnosis = diagnose(repo.root, fix=True)
    assert diagnosis["ok"], diagnosis
    return [check["name"] for check in diagnosis["checks"] if check["fixed"]]


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


@pytest.mark.parametrize("kind", ["large", "no commit", "no git"])
def test_a_fresh_project_is_all_ok_and_gains_no_ledger(make_repo, data_dir, kind):
    files = {f"m{at}.py": f"x = {at}\n" for at in range(120 if kind == "large" else 0)}
    repo = make_repo(files, git=kind != "no git")
    data_dir.mkdir(0o755)
    diagnosis = diagnose(repo.root)
    assert diagnosis["ok"], diagnosis
    assert str(data_dir) in diagnosis["checks"][0]["message"]
    assert not list(data_dir.rglob("ledger.db"))
    assert kind == "no git" or repo.git("status", "--porcelain", "--ignored") == ""


def test_a_project_in_full_use_is_all_ok(project, repo):
    api.remember(project, "I prefer small commits.", scope="user")
    api.forget(project, api.remember(project, "The staging host is called ladybird.")["id"], purge=True)
    revise(project, api.remember(project, "Invoices are in euros.")["id"], "Invoices are in francs.")
    api.init_workspace(project, "knowledge")
    api.share(project, [api.search(project, "acquire")["claims"][0]["id"]])
    workflow_new(project, ["release"])
    workflow_apply(project, "release", "codex")
    assert failing(repo) == {}


def test_an_unusable_data_directory_leaves_the_other_checks_running(repo, data_dir):
    data_dir.write_text("A file is in the way.")
    found = failing(repo)
    assert str(data_dir) in found["data-directory"]["message"]
    assert (found["ledger"]["message"], found["ledger"]["fix"]) == (
        "Not checked.",
        "Mend data-directory first.",
    )
    passed = {check["name"] for check in diagnose(repo.root)["checks"] if check["ok"]}
    assert {"config", "git", "hook-failures"} <= passed


@posix
def test_data_that_others_can_read_is_closed(project, repo, data_dir):
    for path in (data_dir, data_dir / "projects"):
        path.chmod(0o755)
    assert only(repo, "permissions")["fixable"]
    assert fixed(repo) == ["permissions"]
    assert (data_dir / "projects").stat().st_mode & 0o777 == 0o700


def test_a_folder_that_is_no_project_is_a_finding(tmp_path):
    checks = diagnose(tmp_path / "missing")["checks"]
    assert (checks[0]["ok"], checks[-1]["name"], checks[-1]["fix"]) == (True, "project", "Check the path.")


def test_two_ledgers_of_one_origin_are_to_be_merged(project, repo, make_repo, open_project):
    other = make_repo({"a.py": "a = 1\n"}, name="other")
    other.git("remote", "add", "origin", "https://example.com/shop.git")
    api.remember(theirs := open_project(other), "Deploys happen on Tuesdays.")
    repo.git("remote", "add", "origin", "https://example.com/shop.git")
    assert f"memorix merge {theirs.home.name}" in only(repo, "project")["fix"]
    repo.memorix("merge", theirs.home.name)
    assert failing(repo) == {}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[codegraph\n", "line 1"),
        ("[codegraph]\nmax_files = 0\n", "max_files is 0"),
        ("[codegraph]\nmax_file = 9\n", "Did you mean [codegraph] max_files?"),
    ],
)
def test_a_bad_config_fails_only_its_own_check(project, repo, content, said):
    repo.write({"memorix.toml": content})
    assert said in only(repo, "config")["message"]


def test_the_typescript_settings_are_no_fault(repo):
    repo.write({"memorix.toml": '[memory]\ninject = "full"\n'})
    assert failing(repo) == {}


def test_a_repository_that_git_cannot_read(project, repo):
    (repo.root / ".git/HEAD").write_text("nonsense")
    assert "git failed" in only(repo, "git")["message"]


def test_git_that_is_not_installed(project, repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert only(repo, "git")["fix"] == "Install it and put it on PATH."


def test_a_corrupt_ledger_is_never_touched(project, repo):
    file = project.home / "ledger.db"
    project.close()
    file.write_bytes(damaged := file.read_bytes()[:4096] + b"\xff" * 20_000)
    found = failing(repo, fix=True)
    assert "memorix backup restore" in found["ledger"]["fix"]
    assert {check["message"] for name, check in found.items() if name != "ledger"} == {"Not checked."}
    assert file.read_bytes() == damaged


def test_a_ledger_that_is_held_fails_the_write_probe(project, repo):
    with closing(sqlite3.connect(project.home / "ledger.db", isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "Another process" in only(repo, "ledger-writes")["message"]
    assert failing(repo) == {}


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM keys WHERE key = 'pool'",
        "INSERT INTO keys VALUES ('banana', 1, 1)",
        "UPDATE counts SET count = 7 WHERE key = 'pool'",
        "UPDATE claims SET state = replace(state, '30 seconds', '90 seconds')",
        "DELETE FROM members",
    ],
)
def test_drifted_search_tables_are_built_again_under_an_open_project(project, repo, statement):
    sql(project.memory.shelf("project").index, statement)
    assert only(repo, "search-tables")["fixable"]
    assert fixed(repo) == ["search-tables"]
    assert [claim["text"] for claim in api.search(project, "pool")["claims"]] == [CLAIM]


def test_a_grammar_that_does_not_load_and_the_files_that_it_spoilt(repo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(grammars, "_load_once", lambda grammar: "tree-sitter-python does not load")
        assert "python does not load" in only(repo, "provider")["message"]
    assert "were indexed while" in only(repo, "provider")["message"]
    assert fixed(repo) == ["provider"]


def test_an_external_index_that_cannot_be_read(repo):
    repo.write({"memorix.toml": "[codegraph]\nexternal_context = true\n", ".codegraph/codegraph.db": "junk"})
    assert "codegraph.db" in only(repo, "provider")["message"]


def test_a_scan_that_its_limit_cuts_short(repo):
    repo.write({"memorix.toml": "[codegraph]\nmax_files = 1\n"})
    assert "2 files unscanned" in only(repo, "snapshot")["message"]


def test_an_embedding_model_that_is_not_there(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("MEMORIX_EMBEDDING_MODEL", str(tmp_path / "no-model"))
    assert "no-model" in only(repo, "embeddings")["message"]


@pytest.mark.parametrize(
    ("path", "said"), [("knowledge", "is missing"), ("../elsewhere", "outside the project")]
)
def test_a_workspace_path_that_leads_nowhere_is_not_made(repo, path, said):
    repo.write({"memorix.toml": f'[knowledge]\npath = "{path}"\n'})
    assert said in failing(repo, fix=True)["workspace"]["message"]
    assert not (repo.root / path).exists()


def test_a_workspace_that_git_ignores(project, repo):
    api.init_workspace(project, "knowledge")
    repo.write({".gitignore": "knowledge/\n"})
    assert "Git ignores knowledge" in only(repo, "workspace")["message"]


def test_a_broken_link_is_left_to_its_author(project, repo):
    api.init_workspace(project, "knowledge")
    repo.write({"knowledge/pages/a.md": "---\nid: page:a\ntitle: A\n---\nSee [b](b.md).\n"})
    check = only(repo, "lint", fix=True)
    assert "knowledge/pages/a.md:5: The link to b.md" in check["message"] and not check["fixable"]


def test_private_pages_that_are_behind_are_compiled(project, repo):
    compile_wiki(project)
    repo.replace("app/db.py", "timeout=30", "timeout=60")
    assert only(repo, "lint")["fixable"]
    assert fixed(repo) == ["lint"]


@pytest.fixture
def adapter(project, repo):
    api.init_workspace(project, "knowledge")
    workflow_new(project, ["release"])
    return repo.root / workflow_apply(project, "release", "cursor")["adapters"][0]["path"]


def test_an_adapter_that_is_behind_is_rendered_again(adapter, repo):
    repo.replace("knowledge/workflows/release.md", "Cut a release", "Ship it")
    assert "workflow apply release --agent cursor" in only(repo, "adapters")["fix"]
    assert fixed(repo) == ["adapters"]
    assert "Ship it" in adapter.read_text()


def test_an_adapter_that_someone_edited_is_theirs(adapter, repo):
    adapter.write_text(edited := "Mine now.\n" + adapter.read_text())
    repo.replace("knowledge/workflows/release.md", "Cut a release", "Ship it")
    assert (fixed(repo), adapter.read_text()) == ([], edited)


def test_the_adapter_of_an_archived_workflow(adapter, repo):
    repo.replace("knowledge/workflows/release.md", "status: active", "status: archived")
    assert "not active" in only(repo, "adapters", fix=True)["message"]
    assert adapter.exists()


def test_a_failed_job_passes_only_once_it_has_run_well(project, repo, tmp_path):
    api.init_workspace(project, "knowledge")
    shutil.move(repo.root / "knowledge", tmp_path / "away")
    run_jobs(project, "wiki-lint")
    check = failing(repo, fix=True)["jobs"]
    assert "wiki-lint failed" in check["message"] and "The fix didn't help" in check["message"]
    shutil.move(tmp_path / "away", repo.root / "knowledge")
    assert fixed(repo) == ["jobs"]


def test_only_this_project_s_recent_hook_failures_count(repo, data_dir, tmp_path):
    def fail(folder, hours):
        at = datetime.now(UTC) - timedelta(hours=hours)
        note_failure(data_dir, "claude", "Stop", folder, "Slow.", lambda: at)

    fail(repo.root, 30)
    fail(tmp_path / "other", 1)
    assert failing(repo) == {}
    fail(repo.root / "app", 1)
    assert only(repo, "hook-failures")["message"].startswith(
        "1 hook failed here in the last day, last claude's Stop"
    )


def test_agents_checks_that_crash_are_one_finding(repo):
    def crash(project):
        raise OSError("Too many open files")

    assert "Too many open files" in only(repo, "agents", agents=crash)["message"]
