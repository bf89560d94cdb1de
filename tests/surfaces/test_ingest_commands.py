import pytest
from mcp import Client

from memorix.surfaces.mcp import build_server

FILES = {"AGENTS.md": "Never edit the generated files.\n", "docs/design.md": "Carts expire after two days.\n"}


def test_ingest_and_origins_from_the_command_line(make_repo):
    repo = make_repo(FILES)
    done = repo.json("knowledge", "ingest", "docs/design.md")
    assert (done["read"]["documents"], done["counts"]["active"], len(done["claims"])) == (2, 2, 2)
    assert "Carts expire" in repo.memorix("knowledge", "origins", "docs/design.md").stdout
    assert len(repo.json("knowledge", "origins", "AGENTS.md", "--remove")["forgotten"]) == 1
    assert "Cannot read nothing.md" in repo.memorix("knowledge", "ingest", "nothing.md", status=1).stderr


@pytest.mark.anyio
async def test_an_agent_can_ingest(make_repo):
    async with Client(build_server(make_repo(FILES).root, "full")) as client:
        result = await client.call_tool(
            "memorix_knowledge", {"action": "ingest", "paths": ["docs/design.md"]}
        )
    assert "New claims: 2." in result.content[0].text
