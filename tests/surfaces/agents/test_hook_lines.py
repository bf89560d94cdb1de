"""The hooks that setup writes on either system, run by each system's shell as its client would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from memorix.surfaces.agents.checks import agent_checks
from memorix.surfaces.agents.target import Launcher

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")

EVENT = '{"prompt": "$(touch ran) `touch ran`"}'
# Each client's file, and the keys of the lines that it runs on Linux or macOS, and on Windows.
FILES = {
    "claude": (".claude/settings.local.json", "command", "command"),
    "codex": (".codex/hooks.json", "command", "commandWindows"),
    "copilot": (".github/hooks/memorix.json", "bash", "powershell"),
    "cursor": (".cursor/hooks.json", "command", "command"),
    "devin": (".devin/hooks.v1.json", "command", "command"),
    "gemini": (".gemini/settings.json", "command", "command"),
    "windsurf": (".windsurf/hooks.json", "command", "powershell"),
}
FROM_WINDOWS = "powershell -NoProfile -Command \"try {{ & 'memorix' hook --agent {} }} catch {{}}; exit 0\""
FROM_LINUX = "memorix hook --agent {} 2>/dev/null || true"


@pytest.fixture
def set_up(run, make_repo, monkeypatch):
    """set_up(program, windows) is a repository with every agent connected, by that program on that system."""

    def set_up_(program, windows):
        launcher = Launcher((str(program),), windows=windows)
        monkeypatch.setattr(Launcher, "find", lambda environ: launcher)
        run(repo := make_repo(name=f"windows-{windows}"), "setup", "--agent", "all")
        return repo

    return set_up_


def line(repo, agent, on_windows):
    settings = json.loads((repo.root / FILES[agent][0]).read_bytes())
    entry = next(iter(settings.get("hooks", settings).values()))[0]
    return entry.get("hooks", [entry])[0][FILES[agent][1 + on_windows]]


def echoing(program):
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text('#!/bin/sh\necho "$@"; /bin/cat')
    program.chmod(0o755)
    return program


def fired(folder, *command, event=EVENT):
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    quiet["PATH"] = f"{os.environ['PATH']}:{os.defpath}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | quiet, input=event, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "") and not (folder / "ran").exists()
    return done.stdout.strip()


def test_what_a_team_commits_is_the_same_from_either_system(set_up, tree):
    linux, windows = (tree(set_up("memorix", windows).root) for windows in (False, True))
    assert linux == windows


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])
def test_sh_runs_each_hook_from_an_awkward_path_and_does_nothing_without_it(set_up, tmp_path, shell, windows):
    program = echoing(tmp_path / "A B" / "用户 (x) $HOME it's" / "memorix")
    repo = set_up(program, windows)

    def said(agent):
        if agent == "cursor":
            return fired(repo.root, shell, "-c", f"{line(repo, agent, False)} <<'E'\n{EVENT}\nE", event="")
        return fired(repo.root, shell, "-c", line(repo, agent, False))

    assert [*map(said, FILES)] == [f"hook --agent {agent}\n{EVENT}" for agent in FILES]
    program.write_text("#!/bin/sh\necho No module named memorix >&2; exit 2")
    assert not any(map(said, FILES))
    program.unlink()
    assert not any(map(said, FILES))


@pytest.fixture
def pwsh(need_tool):
    """Found before the tests empty PATH."""
    return Path(need_tool("pwsh"))


def test_powershell_runs_each_form_of_hook_and_does_nothing_without_it(pwsh, set_up, tmp_path):
    (tmp_path / "bin/powershell").write_text(f'#!/bin/sh\nexec "{pwsh}" "$@"')
    (tmp_path / "bin/powershell").chmod(0o755)
    program = echoing(tmp_path / "A B" / "用户 (x) it's" / "memorix")
    repo = set_up(program, windows=True)
    around = {
        "codex": "{}",
        "copilot": "{}",
        "gemini": "{}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}",
    }
    around["cursor"] = "Get-Content event.json -Raw | & {{ $input | {} }}"
    repo.write({"event.json": EVENT})

    def said(agent):
        script = around[agent].format(line(repo, agent, True))
        return fired(repo.root, pwsh, "-NoProfile", "-Command", script, event=EVENT * (agent != "cursor"))

    assert [*map(said, around)] == [f"hook --agent {agent}\n{EVENT}" for agent in around]
    program.unlink()
    assert not any(map(said, around))


@pytest.mark.parametrize(("old", "system"), [(FROM_WINDOWS, "Linux and macOS"), (FROM_LINUX, "Windows")])
def test_doctor_names_committed_hooks_for_one_system_and_setup_mends_them(
    run, make_repo, open_project, old, system
):
    gemini, copilot = ({"type": "command", "command": old.format(agent)} for agent in ("gemini", "copilot"))
    theirs = {"type": "command", "command": "powershell ./notify.ps1"}
    files = {
        FILES["gemini"][0]: {"hooks": {"BeforeAgent": [{"hooks": [gemini]}]}},
        FILES["copilot"][0]: {"version": 1, "hooks": {"PreToolUse": [copilot]}},
        FILES["codex"][0]: {"hooks": {"Stop": [{"hooks": [theirs]}]}},
    }
    repo = make_repo({name: json.dumps(settings) for name, settings in files.items()})

    def named():
        return [check.message for name, check in agent_checks(open_project(repo)) if "teammate" in name]

    assert [message.partition(". That")[0] for message in named()] == [
        f"{FILES[agent][0]} is committed, and its hooks fail on {system}" for agent in ("copilot", "gemini")
    ]
    run(repo, "setup", "--agent", "all")
    repo.commit()
    assert named() == []
    assert len(json.loads((repo.root / FILES["copilot"][0]).read_bytes())["hooks"]["PreToolUse"]) == 1
