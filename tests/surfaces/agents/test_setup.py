"""`setup` and `uninstall` on real files."""

import codecs
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest

from memorix.core.errors import MemorixError
from memorix.knowledge.ingested import is_following
from memorix.surfaces.agents import changes
from memorix.surfaces.agents.clients import CLIENTS
from memorix.surfaces.agents.parts import GUIDANCE
from memorix.surfaces.agents.plans import connected
from memorix.surfaces.agents.target import Launcher, SetupTarget, is_hook
from memorix.surfaces.hooks.events import HOOKS

SCRIPT = shutil.which("memorix", path=sysconfig.get_path("scripts"))
STDIO = {"command": SCRIPT, "args": ["serve"]}
KEY = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vX7zA9cE1gH3jK5"
THEIRS = {
    ".mcp.json": b'{"mcpServers":{"github":{"command":"gh","env":{"GITHUB_TOKEN":"%s"}}}}' % KEY.encode(),
    ".claude/settings.local.json": codecs.BOM_UTF8
    + b'{\r\n    "permissions": {"allow": ["Bash(ls)"]},\r\n    "hooks": {\r\n        "Stop": [\r\n'
    b'            {"hooks": [{"type": "command", "command": "notify"}]}\r\n        ]\r\n    }\r\n}',
    ".codex/config.toml": b'# ours\r\nmodel = "x" # why\n\n[mcp_servers.other]\ncommand = "o"',
    ".vscode/mcp.json": b'{\n\t// team\n\t"servers": {\n\t\t"a": {"url": "http://h"}, // a\n\t},\n}\n',
    ".cursor/hooks.json": b'{"version": 1, "hooks": {}}\n',
    ".gemini/settings.json": '{\n  "ui": {"theme": "café"}\n}\n'.encode("utf-16"),
    "opencode.jsonc": b"",
    "AGENTS.md": b"# Rules\n\nCaf\xe9 first.",
    "CLAUDE.md": b"# Notes\r\n",
}
OLD_SECTION = (
    "# Memorix - Automatic Memory Rules\n\n## On start\n```sh\n# a comment\n```\nCall memorix_search.\n"
)
posix = pytest.mark.skipif(os.name == "nt", reason="needs links, modes and a POSIX shell")


def loaded(repo, name):
    text = (repo.root / name).read_text("utf-8-sig")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


@pytest.mark.parametrize(
    ("agent", "name", "table", "entry", "guidance"),
    [
        (
            "claude",
            ".mcp.json",
            "mcpServers",
            {"type": "stdio", **STDIO, "alwaysLoad": True},
            ".claude/rules/memorix.md",
        ),
        (
            "cursor",
            ".cursor/mcp.json",
            "mcpServers",
            {"type": "stdio", **STDIO, "env": {"MEMORIX_PROJECT_ROOT": "${workspaceFolder}"}},
            ".cursor/rules/memorix.mdc",
        ),
        ("windsurf", ".devin/mcp_config.json", "mcpServers", STDIO, ".windsurf/rules/memorix.md"),
        (
            "vscode",
            ".vscode/mcp.json",
            "servers",
            {"type": "stdio", **STDIO},
            ".github/copilot-instructions.md",
        ),
        ("Gemini-CLI", ".gemini/settings.json", "mcpServers", STDIO, "GEMINI.md"),
        ("opencode", "opencode.json", "mcp", {"type": "local", "command": [SCRIPT, "serve"]}, "AGENTS.md"),
    ],
)
def test_each_agent_gets_its_entry_and_guidance(run, make_repo, agent, name, table, entry, guidance):
    run(repo := make_repo(), "setup", "--agent", agent)
    assert loaded(repo, name)[table] == {"memorix": entry}
    assert (repo.root / guidance).read_text().endswith(GUIDANCE)


def test_codex_waits_for_the_server_lists_its_tools_and_passes_the_data_directory_on(run, make_repo):
    run(repo := make_repo(), "setup", "--agent", "codex")
    config = loaded(repo, ".codex/config.toml")
    entry = config["mcp_servers"]["memorix"]
    assert config["mcp_optional_startup_grace_ms"] == 10_000 and "required" not in entry
    assert entry["omit_tools_from"] == ["deferred"] and "MEMORIX_DATA_DIR" in entry["env_vars"]


def test_opencode_2_gets_its_entry_beside_the_others(run, make_repo):
    run(repo := make_repo({"opencode.jsonc": '{"mcp": {"servers": {}}}'}), "setup", "--agent", "opencode")
    assert list(loaded(repo, "opencode.jsonc")["mcp"]["servers"]) == ["memorix"]


@pytest.mark.parametrize(
    ("agent", "name", "event", "shape"),
    [
        ("claude", ".claude/settings.local.json", "Stop", {"hooks": [{"type": "command", "timeout": 10}]}),
        ("codex", ".codex/hooks.json", "Stop", {"hooks": [{"type": "command", "timeout": 10}]}),
        (
            "gemini",
            ".gemini/settings.json",
            "AfterAgent",
            {"hooks": [{"type": "command", "timeout": 10_000}]},
        ),
        ("cursor", ".cursor/hooks.json", "stop", {"timeout": 10}),
        ("copilot", ".github/hooks/memorix.json", "Stop", {"type": "command", "timeoutSec": 10}),
        ("windsurf", ".windsurf/hooks.json", "pre_user_prompt", {}),
    ],
)
def test_each_agent_gets_its_hooks_in_its_own_format(run, make_repo, agent, name, event, shape):
    run(repo := make_repo(), "setup", "--agent", agent)
    hooks = loaded(repo, name)["hooks"]
    assert set(hooks) == {hook.event for hook in HOOKS[agent]}
    (entry,) = hooks[event]
    handler = entry.get("hooks", [entry])[0]
    lines = [
        handler.pop(key) for key in ("command", "commandWindows", "bash", "powershell") if key in handler
    ]
    assert lines and all(f"hook --agent {agent}" in line for line in lines)
    assert entry == shape


def test_the_rest_of_each_file_keeps_its_bytes_and_a_second_run_changes_nothing(run, make_repo, tree, home):
    repo = make_repo(THEIRS)
    (repo.root / ".mcp.json").chmod(0o640)
    before = tree(repo.root)
    run(repo, "setup", "--agent", "all")
    after = tree(repo.root)
    for name, content in THEIRS.items():
        remaining = iter(after[name][0])
        assert all(byte in remaining for byte in content), f"{name} lost something"
        assert after[name][0] != content and after[name][1] == before[name][1]
    assert b"\n" not in after[".claude/settings.local.json"][0].replace(b"\r\n", b"")
    assert loaded(repo, ".claude/settings.local.json")["hooks"]["Stop"][0]["hooks"][0]["command"] == "notify"
    assert "\nNothing to change." in run(repo, "setup", "--agent", "all")
    assert tree(repo.root) == after and tree(home) == {}
    run(repo, "uninstall")
    assert tree(repo.root) == before


def test_uninstall_removes_the_files_and_folders_that_setup_made_and_no_others(run, make_repo, tree):
    repo = make_repo({"a.py": ""})
    (repo.root / ".cursor").mkdir()
    before = tree(repo.root)
    for agent in CLIENTS:
        run(repo, "setup", "--agent", agent)
    repo.write({".codex/mine.txt": "mine"})
    for agent in CLIENTS:
        run(repo, "uninstall", "--agent", agent)
    assert set(tree(repo.root)) == {*before, ".codex", ".codex/mine.txt"}
    assert run(repo, "uninstall") == "There is no setup to undo here.\n"


def test_ingesting_stops_with_the_last_worktree_that_is_connected(run, make_repo, open_project, tmp_path):
    repo = make_repo({"a.py": ""})
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    both = (repo, type(repo)(tmp_path / "other"))
    for one in both:
        run(one, "setup", "--agent", "cursor")
    for one, goes_on in zip(both, (True, False), strict=True):
        run(one, "uninstall")
        assert is_following(open_project(repo).memory) == goes_on


def test_uninstall_keeps_what_was_added_since(run, make_repo):
    repo = make_repo({"AGENTS.md": "# Rules\n", ".codex/config.toml": "# mine\n"})
    run(repo, "setup", "--agent", "codex", "--agent", "claude")
    repo.replace("AGENTS.md", "end -->\n", "end -->\n\nBe kind.\n")
    repo.replace(".mcp.json", '"mcpServers": {\n', '"mcpServers": {\n    "x": {},\n')
    repo.replace(".codex/config.toml", "# mine\n", "# mine\nmodel = 'x'\n")
    repo.replace(".claude/settings.local.json", '"allow": [', '"allow": ["Read", ')
    repo.replace(".codex/hooks.json", '"timeout": 3}', '"timeout": 3}, {"command": "notify"}')
    run(repo, "uninstall")
    assert (repo.root / "AGENTS.md").read_text() == "# Rules\n\nBe kind.\n"
    assert (repo.root / ".codex/config.toml").read_text() == "# mine\nmodel = 'x'\n"
    assert loaded(repo, ".mcp.json") == {"mcpServers": {"x": {}}}
    assert loaded(repo, ".claude/settings.local.json") == {"permissions": {"allow": ["Read"]}}
    assert loaded(repo, ".codex/hooks.json") == {
        "hooks": {"SessionEnd": [{"hooks": [{"command": "notify"}]}]}
    }


def test_a_teammate_can_undo_a_committed_setup(run, make_repo, data_dir):
    repo = make_repo({name: THEIRS[name] for name in (".mcp.json", ".vscode/mcp.json", "CLAUDE.md")})
    run(repo, "setup", "--agent", "all")
    shutil.rmtree(data_dir / "setup")
    run(repo, "uninstall")
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_guidance_stays_while_another_agent_reads_it(run, make_repo):
    run(repo := make_repo(), "setup", "--agent", "codex,opencode")
    run(repo, "uninstall", "--agent", "codex")
    assert (repo.root / "AGENTS.md").read_text() == GUIDANCE and not (repo.root / ".codex").exists()
    run(repo, "uninstall", "--agent", "opencode")
    assert not (repo.root / "AGENTS.md").exists()


def test_copilots_cli_gets_the_server_and_shares_its_entry_with_claude(run, make_repo):
    repo = make_repo()

    def after(*command):
        run(repo, *command)
        return [client.name for client in connected(SetupTarget(repo.root, os.environ))]

    assert after("setup", "--agent", "copilot") == ["copilot"]
    assert loaded(repo, ".mcp.json")["mcpServers"] == {"memorix": {"type": "stdio", **STDIO}}
    assert after("setup", "--agent", "claude") == ["claude", "copilot"]
    assert after("uninstall", "--agent", "copilot") == ["claude"]
    assert after("setup", "--agent", "copilot") == ["claude", "copilot"]
    assert after("uninstall", "--agent", "claude") == ["copilot"] and (repo.root / ".mcp.json").exists()
    assert after("uninstall", "--agent", "copilot") == [] and not (repo.root / ".mcp.json").exists()


def test_no_new_file_hides_the_servers_that_copilot_has_unnoticed(run, make_repo):
    run(repo := make_repo({".github/mcp.json": '{"mcpServers": {"a": {}}}'}), "setup", "--agent", "copilot")
    assert list(loaded(repo, ".github/mcp.json")["mcpServers"]) == ["a", "memorix"]
    assert not (repo.root / ".mcp.json").exists()
    assert "Move your servers over" in run(repo, "setup", "--agent", "claude")


def test_devins_hooks_are_the_whole_of_their_file_and_others_stay(run, make_repo, data_dir):
    theirs = {"Stop": [{"hooks": [{"type": "command", "command": "lint"}]}]}
    run(repo := make_repo({".devin/hooks.v1.json": json.dumps(theirs)}), "setup", "--agent", "devin")
    hooks = loaded(repo, ".devin/hooks.v1.json")
    assert set(hooks) == {hook.event for hook in HOOKS["devin"]} and len(hooks["Stop"]) == 2
    shutil.rmtree(data_dir / "setup")
    run(repo, "uninstall")
    assert loaded(repo, ".devin/hooks.v1.json") == theirs


def test_setup_in_a_worktree_says_where_codex_takes_its_hooks_from(run, make_repo, tmp_path):
    repo = make_repo({"a.py": ""})
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    step = f"Run `memorix setup --agent codex` in the main checkout, {repo.root}."
    assert step in run(other := type(repo)(tmp_path / "other"), "setup", "--agent", "codex")
    run(repo, "setup", "--agent", "codex")
    assert step not in run(other, "setup", "--agent", "codex")


def test_a_dry_run_shows_every_line_and_writes_nothing(run, make_repo, tree, tmp_path):
    repo = make_repo(THEIRS)
    before = tree(tmp_path)
    shown = run(repo, "setup", "--agent", "codex,claude", "--dry-run")
    assert "Edit .codex/config.toml: the MCP server" in shown and "+[mcp_servers.memorix]" in shown
    assert "hook --agent codex" in shown
    listed = json.loads(run(repo, "setup", "--agent", "codex", "--dry-run", "--json"))["changes"]
    assert [(one["action"], one["path"]) for one in listed] == [
        ("edit", ".codex/config.toml"),
        ("create", ".codex/hooks.json"),
        ("edit", "AGENTS.md"),
    ]
    assert tree(tmp_path) == before


def test_no_secret_of_another_server_is_printed_or_copied(run, make_repo, data_dir):
    assert KEY not in run(make_repo(THEIRS), "setup", "--agent", "claude")
    assert not [file for file in data_dir.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_a_backup_is_never_overwritten(run, make_repo, data_dir):
    repo = make_repo()
    for text in ("First\n", "Second\n", "First\n"):
        repo.write({"GEMINI.md": text})
        run(repo, "setup", "--agent", "gemini")
    assert [file.read_text() for file in sorted(data_dir.rglob("*-GEMINI.md"))] == ["First\n", "Second\n"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".gemini/settings.json", '{\n"a": 1\n"b": 2}', "line 3"),
        (".codex/config.toml", "[a\n", "line 1"),
        (".cursor/hooks.json", '{"hooks": {"stop": "x"}}', "`hooks.stop` should be a list"),
        (".mcp.json", '{"mcpServers": []}', "`mcpServers` should be a table"),
        ("GEMINI.md", "<!-- memorix:begin -->\nMine\n", "has no line <!-- memorix:end -->"),
        ("GEMINI.md", b"\x89PNG\0", "not text"),
        ("GEMINI.md/inside", "", "not a file"),
    ],
)
def test_one_file_that_cannot_be_parsed_stops_all_changes(run, make_repo, tree, name, content, cause):
    repo = make_repo({name: content})
    before = tree(repo.root)
    with pytest.raises(MemorixError, match=f"{name.removesuffix('/inside')}.*{cause}"):
        run(repo, "setup", "--agent", "all")
    assert tree(repo.root) == before


def test_a_write_that_fails_takes_back_those_before_it(run, make_repo, tree, monkeypatch):
    repo = make_repo(THEIRS)
    before, write = tree(repo.root), changes.write_whole

    def full_disk(path, content, **options):
        if path.name == "GEMINI.md":
            raise OSError(28, "No space left on device")
        write(path, content, **options)

    monkeypatch.setattr(changes, "write_whole", full_disk)
    with pytest.raises(MemorixError, match=r"GEMINI\.md: No space left on device\. Nothing was changed"):
        run(repo, "setup", "--agent", "all")
    assert tree(repo.root) == before


def test_a_read_only_file_is_respected(run, make_repo):
    repo = make_repo({"AGENTS.md": "Mine\n"})
    (repo.root / "AGENTS.md").chmod(0o444)
    with pytest.raises(MemorixError, match="read-only"):
        run(repo, "setup", "--agent", "codex")
    assert repo.git("status", "--porcelain") == ""


@posix
def test_links_stay_links_and_their_target_is_edited_once(run, make_repo, tree, home):
    repo = make_repo({"AGENTS.md": "Mine\n"})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.commit()
    (home / "mcp.json").write_text("{}")
    (repo.root / ".mcp.json").symlink_to(home / "mcp.json")
    before = tree(repo.root), tree(home)
    run(repo, "setup", "--agent", "claude,codex")
    assert (repo.root / "CLAUDE.md").is_symlink() and (repo.root / ".mcp.json").is_symlink()
    assert (repo.root / "AGENTS.md").read_text() == f"Mine\n\n{GUIDANCE}"
    assert "memorix" in (home / "mcp.json").read_text()
    run(repo, "uninstall")
    assert (tree(repo.root), tree(home)) == before


@posix
@pytest.mark.parametrize(
    ("link", "target"),
    [("AGENTS.md", "../home/notes"), (".codex", "../home"), ("AGENTS.md", ".git/description")],
)
def test_a_link_that_came_with_the_clone_cannot_lead_setup_out_of_it(
    run, make_repo, tree, home, link, target
):
    repo = make_repo()
    (repo.root / link).symlink_to(target)
    repo.commit()
    with pytest.raises(MemorixError, match="committed link"):
        run(repo, "setup", "--agent", "codex")
    assert tree(home) == {}


@pytest.mark.parametrize("brought_by", ["archive", "submodule"])
def test_nor_can_a_link_that_the_projects_git_does_not_list(run, make_repo, tree, home, brought_by):
    repo = make_repo(git=brought_by == "submodule")
    inner = make_repo(name="project/.codex", git=brought_by == "submodule")
    (inner.root / "config.toml").symlink_to(home / "config.toml")
    if brought_by == "submodule":
        inner.commit()
        repo.commit()
    with pytest.raises(MemorixError, match="link that leads out"):
        run(repo, "setup", "--agent", "codex")
    assert tree(home) == {}


def test_the_typescript_memorixs_entries_are_replaced_and_come_back_on_uninstall(run, make_repo, tree):
    old = {"command": "npx", "args": ["-y", "memorix", "serve", "--mode", "lite"], "env": {"A": "b"}}
    hook, other = {"type": "command", "command": "memorix.cmd hook"}, {"type": "command", "command": "lint"}
    hooks = {"Stop": [{"hooks": [other, hook]}], "Notification": [{"hooks": [hook]}]}
    repo = make_repo(
        {
            ".claude/settings.json": json.dumps({"model": "x", "mcpServers": {"memorix": old}}),
            ".claude/settings.local.json": json.dumps({"hooks": hooks}, indent=2),
            ".cursor/mcp.json": json.dumps({"mcpServers": {"memorix": old}}),
            ".cursor/hooks.json": json.dumps(
                {"version": 1, "hooks": {"afterFileEdit": [hook], "stop": [hook]}}
            ),
            ".vscode/mcp.json": json.dumps({"servers": {"memorix": {"type": "http", "url": "http://h/mcp"}}}),
            ".opencode/plugins/memorix.js": "export const Memorix = {}",
            "CLAUDE.md": f"# Mine\n\n{OLD_SECTION}\n# Also mine\n",
        }
    )
    before = tree(repo.root)
    run(repo, "setup", "--agent", "claude,cursor,copilot,opencode")
    assert loaded(repo, ".claude/settings.json") == {"model": "x"}
    now = loaded(repo, ".claude/settings.local.json")["hooks"]
    assert "Notification" not in now and now["Stop"][0] == {"hooks": [other]} and len(now["Stop"]) == 2
    assert [len(entries) for entries in loaded(repo, ".cursor/hooks.json")["hooks"].values()] == [1] * len(
        HOOKS["cursor"]
    )
    entry = loaded(repo, ".cursor/mcp.json")["mcpServers"]["memorix"]
    assert (entry["command"], entry["args"], entry["env"]["A"]) == (SCRIPT, ["serve", "--mode", "lite"], "b")
    assert loaded(repo, ".vscode/mcp.json")["servers"]["memorix"] == {"type": "stdio", **STDIO}
    assert (repo.root / "CLAUDE.md").read_text() == f"# Mine\n\n{GUIDANCE}\n# Also mine\n"
    assert not (repo.root / ".opencode/plugins/memorix.js").exists()
    assert "Cursor still has an entry, from before setup" in run(repo, "uninstall")
    assert tree(repo.root) == before


@pytest.mark.parametrize("text", ["# Memorix\n\nHow we build it.\n", f"```\n{GUIDANCE}```\n"])
def test_text_that_only_looks_like_ours_is_kept(run, make_repo, text):
    run(repo := make_repo({"AGENTS.md": text}), "setup", "--agent", "codex")
    assert (repo.root / "AGENTS.md").read_text() == f"{text}\n{GUIDANCE}"


def test_a_users_own_choices_survive_setup(run, make_repo):
    mine = 'mcp_optional_startup_grace_ms = 5\n[mcp_servers.memorix]\ncommand = "/gone/memorix" # mine\n'
    repo = make_repo({".codex/config.toml": mine + 'args = ["serve", "--mode=team"]\nenv_vars = ["A"]\n'})
    run(repo, "setup", "--agent", "codex")
    config = loaded(repo, ".codex/config.toml")
    entry = config["mcp_servers"]["memorix"]
    assert config["mcp_optional_startup_grace_ms"] == 5 and entry["args"] == ["serve", "--mode", "team"]
    assert entry["command"] == SCRIPT and entry["env_vars"][:2] == ["A", "MEMORIX_DATA_DIR"]


def test_global_writes_only_the_users_settings_and_follows_their_variables(
    run, make_repo, tree, home, monkeypatch
):
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    (home / ".claude.json").write_text('{\n  "numStartups": 3\n}')
    repo, before = make_repo(), tree(home)
    run(repo, "setup", "--agent", "all", "--global")
    assert tree(repo.root) == {}
    for name in (
        ".claude.json",
        "elsewhere/config.toml",
        ".codeium/windsurf/mcp_config.json",
        ".cursor/mcp.json",
    ):
        assert "serve" in (home / name).read_text()
    assert "still connected by your own settings" in run(repo, "uninstall")
    run(repo, "uninstall", "--global")
    assert tree(home) == before


def test_global_works_from_the_home_folder_and_reads_nothing_there(run, make_repo, home, data_dir):
    repo = make_repo(name="home", git=False)
    with pytest.raises(MemorixError, match="not a project"):
        run(repo, "setup", "--agent", "cursor")
    run(repo, "setup", "--agent", "cursor", "--global")
    assert (home / ".cursor/mcp.json").exists() and not (data_dir / "projects").exists()


def test_the_agents_in_use_are_found_in_the_project_the_home_and_on_path(run, make_repo, home, tmp_path):
    repo = make_repo({"AGENTS.md": "", ".vscode/settings.json": "{}"})
    with pytest.raises(MemorixError, match="Found no coding agent"):
        run(repo, "setup")
    repo.write({".cursorrules": ""})
    (home / ".codex").mkdir()
    (tmp_path / "bin" / ("gemini.cmd" if os.name == "nt" else "gemini")).touch(0o755)
    assert json.loads(run(repo, "setup", "--json"))["agents"] == ["codex", "cursor", "gemini"]


def test_an_unknown_agent_is_told_the_names(run, make_repo):
    with pytest.raises(MemorixError, match=r"'emacs'\. Name one of claude, codex"):
        run(make_repo(), "setup", "--agent", "emacs")


def test_the_user_is_told_what_only_they_can_do(run, make_repo, home):
    (home / "plugins/memorix").mkdir(parents=True)
    steps = run(make_repo(), "setup", "--agent", "codex").partition("Only you can do this:")[2]
    assert "trust the project" in steps and "/hooks" in steps and "TypeScript Memorix's plugin" in steps


@posix
def test_shared_files_name_no_path_of_this_machine_once_memorix_is_on_path(run, make_repo, tmp_path):
    repo = make_repo({".gitignore": "settings.local.json"})
    assert "hold a path of this machine: .mcp.json." in run(repo, "setup", "--agent", "claude")
    (tmp_path / "bin/memorix").symlink_to(SCRIPT)
    assert "this machine" not in run(repo, "setup", "--agent", "all")
    repo.commit()
    assert repo.git("grep", "-l", "memorix") and not any(
        "/bin/memorix" in line for line in repo.git("show").splitlines()
    )
    assert str(tmp_path / "bin/memorix") in (repo.root / ".claude/settings.local.json").read_text()


@posix
def test_the_bare_name_is_not_used_for_an_active_environment_or_another_memorix(tmp_path):
    (tmp_path / "memorix").touch(0o755)
    assert Launcher.find({"PATH": str(tmp_path)}).spellings(shared=True) == [(SCRIPT,)]
    active = Launcher.find({"PATH": sysconfig.get_path("scripts"), "CONDA_PREFIX": sys.prefix})
    assert active.spellings(shared=True) == [(SCRIPT,), ("memorix",)]


def test_setup_queues_the_first_index_and_ingest_and_leaves_git_alone(run, make_repo, open_project, tree):
    from memorix.jobs.control import list_jobs

    repo = make_repo({"a.py": "", ".git-hooks/post-commit": "#!/bin/sh\n"})
    repo.git("config", "core.hooksPath", ".git-hooks")
    before = tree(repo.root / ".git")
    run(repo, "setup", "--agent", "claude")
    queued = {job["kind"] for job in list_jobs(open_project(repo))["jobs"] if job["state"] == "queued"}
    assert {"snapshot-refresh", "ingest"} <= queued
    assert tree(repo.root / ".git") == before


def test_without_a_terminal_setup_asks_nothing_and_tries_the_server(make_repo, home):
    said = make_repo().memorix("setup", "--agent", "cursor").stdout
    assert "Connected: Cursor." in said and "The server answers, with 2 tools." in said


@posix
def test_at_a_terminal_no_means_no(make_repo, home):
    repo = make_repo()
    ours, theirs = os.openpty()
    os.write(ours, b"n\n")
    command = [sys.executable, "-m", "memorix", "setup", "--agent", "cursor"]
    done = subprocess.run(command, cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs, timeout=120)
    shown = os.read(ours, 10_000)
    os.close(ours), os.close(theirs)
    assert b"Connect Cursor? [Y/n]" in shown and b"Nothing was changed" in shown and done.returncode == 1
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("folder", "warned"),
    [(".cache/uv/archive-v0/x1", True), (".cache/pipx/3f2a", True), (".local/share/uv/tools/m", False)],
)
def test_setup_from_a_cache_says_that_it_will_not_last(run, make_repo, monkeypatch, home, folder, warned):
    launcher = Launcher((str(home / folder / "bin" / "memorix"),))
    monkeypatch.setattr(Launcher, "find", lambda environ: launcher)
    assert ("is in a cache" in run(make_repo({"a.py": ""}), "setup", "--agent", "claude")) == warned


@posix
def test_every_hook_that_setup_wrote_does_nothing_once_the_package_is_removed(
    run, make_repo, monkeypatch, tmp_path, tree
):
    def commands(value):
        if isinstance(value, dict):
            yield from (value[key] for key in ("command", "bash") if is_hook(value.get(key)))
            value = list(value.values())
        for item in value if isinstance(value, list) else ():
            yield from commands(item)

    repo = make_repo({"a.py": ""})
    monkeypatch.setattr(Launcher, "find", lambda environ: Launcher((str(tmp_path / "removed" / "memorix"),)))
    run(repo, "setup", "--agent", ",".join(HOOKS))
    lines = {line for file in repo.root.rglob("*.json") for line in commands(json.loads(file.read_bytes()))}
    before = tree(tmp_path)
    assert len(lines) == len(HOOKS.keys() - {"opencode"})
    for line in lines:
        done = subprocess.run(line, shell=True, cwd=repo.root, input=b"{}", capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert tree(tmp_path) == before
    repo.commit("Nothing of ours stands in a commit's way")


@pytest.mark.parametrize(
    ("agent", "name", "edits"),
    [
        ("claude", ".claude/settings.local.json", "Edit|MultiEdit|Write|NotebookEdit"),
        ("codex", ".codex/hooks.json", "apply_patch"),
    ],
)
def test_setup_again_adds_commands_to_a_hook_that_was_only_for_edits(make_repo, run, agent, name, edits):
    repo = make_repo({"a.py": ""})
    run(repo, "setup", "--agent", agent)
    current, earlier = loaded(repo, name), loaded(repo, name)
    earlier["hooks"]["PreToolUse"][0]["matcher"] = edits
    (repo.root / name).write_text(json.dumps(earlier))
    run(repo, "setup", "--agent", agent)
    assert loaded(repo, name) == current
    assert "Bash" in current["hooks"]["PreToolUse"][0]["matcher"].split("|")
