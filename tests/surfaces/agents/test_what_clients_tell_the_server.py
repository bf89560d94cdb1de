import json
import re
import sys

import pytest

from memorix import api
from memorix.compat.tools.profiles import tools_of

CLAIM = "Releases go out on Tuesdays."
# As `uv --directory` does.
ELSEWHERE = "import os, sys; os.chdir(sys.argv[1]); os.execv(sys.argv[2], sys.argv[2:])"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_server_started_elsewhere_learns_the_project_and_the_conversation(
    agents, make_repo, open_project, agent
):
    repo, other = make_repo({"app.py": "def main(): pass\n"}), make_repo({"x.py": "X = 1\n"}, name="other")
    arguments = ["-c", ELSEWHERE, str(other.root), str(agents.programs["memorix"]), "serve", "--mode", "full"]
    if agent == "claude":
        entry = {"command": sys.executable, "args": arguments, "alwaysLoad": True}
        config = json.dumps({"mcpServers": {"memorix": entry}})
        options = ["--mcp-config", config, "--strict-mcp-config", "--allowedTools", "mcp__memorix"]
    else:
        entry = {"command": sys.executable, "args": arguments, "required": True}
        entry |= {"env_vars": ["MEMORIX_DATA_DIR", "MEMORIX_WORKER"], "omit_tools_from": ["deferred"]}
        options = [
            f"--config=mcp_servers.memorix.{name}={json.dumps(value)}" for name, value in entry.items()
        ]
    store = ("mcp__memorix__memorix_store", {"text": CLAIM})
    requests = agents.converse(agent, repo.root, "Remember it.", store, options=options)

    assert [tool.name for tool in tools_of("full") if f"mcp__memorix__{tool.name}" not in requests[0]] == []
    assert "Stored [" in requests[1]
    assert api.check(open_project(other))["claims"] == []
    [claim] = api.check(open_project(repo))["claims"]
    author = re.fullmatch(rf"agent:{agent}#(.+)", claim["evidence"][0]["locator"])
    assert author and list(agents.home.rglob(f"*{author[1]}.jsonl")), "it names the client's transcript"
