import pytest
from mcp import Client
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, ResourceTemplateReference

from memorix import api
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.workflows.operations import workflow_show
from memorix.surfaces.mcp import build_server, resources
from memorix.surfaces.wording.workflows import workflow_text
from memorix.workset.workflow_operations import workflow_new

pytestmark = pytest.mark.anyio

CLAIM = "Pool.acquire gives up after 30 seconds."


@pytest.fixture
def project(repo, open_project):
    project = open_project(repo)
    api.remember(project, CLAIM)
    api.init_workspace(project)
    compile_wiki(project)
    return project


async def read(client, uri):
    [contents] = (await client.read_resource(uri)).contents
    return contents.text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_page_and_a_claim_are_judged_each_time_they_are_read(repo, project, mode):
    async with Client(build_server(repo.root), mode=mode) as client:
        page, claim = (await client.list_resources()).resources
        assert (page.uri, claim.title) == ("memorix://pages/app", "note about app/db.py::Pool.acquire")
        for resource in (page, claim):
            text = await read(client, resource.uri)
            assert "gives up after 30 seconds" in text and "changed" not in text
        repo.replace("app/db.py", "30", "60")
        assert (await read(client, page.uri)).startswith("Careful:")
        assert "`30` became `60`" in await read(client, claim.uri)


async def test_a_list_names_each_once_though_claims_are_added_between_its_pages(repo, project, monkeypatch):
    monkeypatch.setattr(resources, "_LISTED", 2)
    api.remember(project, "Releases go out on Tuesdays.")
    api.forget(project, api.remember(project, "Invoices are kept on paper.")["id"])
    for text in ("I like short answers.", "Use British spelling.", "Never force a push."):
        api.remember(project, text, scope="user")
    compile_wiki(project)
    async with Client(build_server(repo.root)) as client:
        pages = [await client.list_resources()]
        while cursor := pages[-1].next_cursor:
            pages.append(await client.list_resources(cursor=cursor))
            api.remember(project, f"Service {'abcdef'[len(pages)]} is new.")
    names = [resource.name for page in pages for resource in page.resources]
    assert names == ["page:app", "page:general", *(f"claim {n}" for n in (2, 1, "u3", "u2", "u1"))]


async def test_a_missing_workspace_hides_no_claim(repo, project):
    repo.write({"memorix.toml": '[knowledge]\npath = "docs/gone"\n'})
    async with Client(build_server(repo.root)) as client:
        assert [resource.name for resource in (await client.list_resources()).resources] == ["claim 1"]
        assert (await client.list_prompts()).prompts == []


async def test_templates_complete_their_ids(repo, project):
    async with Client(build_server(repo.root)) as client:
        for template in (await client.list_resource_templates()).resource_templates:
            reference = ResourceTemplateReference(uri=template.uri_template)
            [id_] = (await client.complete(reference, {"name": "id", "value": ""})).completion.values
            again = await client.complete(reference, {"name": "id", "value": id_[:6]})
            assert again.completion.values == [id_]
            assert "30 seconds" in await read(client, template.uri_template.format(id=id_))


async def test_what_is_not_there_is_an_error_that_says_so(repo, project):
    async with Client(build_server(repo.root)) as client:
        for asking, cause in (
            (client.read_resource("memorix://claims/99"), "No claim"),
            (client.read_resource("memorix://pages/..%2F..%2Fapp%2Fdb.py"), "No page"),
            (client.read_resource((repo.root / "app/db.py").as_uri()), "memorix://pages/{id}"),
            (client.list_resources(cursor="page 2"), "cursor"),
            (client.get_prompt("deploy"), "workflow"),
        ):
            with pytest.raises(MCPError) as raised:
                await asking
            assert raised.value.code == INVALID_PARAMS and cause in raised.value.message


async def test_active_workflows_are_prompts_and_a_broken_file_hides_no_other(repo, project):
    workflow_new(project, ["bugfix", "release"])
    folder = project.workspace().root / "workflows"
    (folder / "broken.md").write_text("---\nid: [\n---\n")
    release = (folder / "release.md").read_text("utf-8")
    (folder / "release.md").write_text(release.replace("status: active", "status: draft"), "utf-8")
    async with Client(build_server(repo.root)) as client:
        [prompt] = (await client.list_prompts()).prompts
        [message] = (await client.get_prompt(prompt.name, {"task": "The pool hangs"})).messages
    assert (prompt.name, prompt.title, message.role) == ("bugfix", "Fix a bug", "user")
    assert message.content.text.startswith("Follow this workflow for the task: The pool hangs\n")
    assert workflow_text(workflow_show(project, "bugfix")) in message.content.text
