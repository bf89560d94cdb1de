import json
import shutil
from pathlib import Path

import anyio
import pytest
from mcp import Client
from mcp_types import Implementation, ListRootsResult, Root

from memorix import api
from memorix.surfaces.mcp import build_server

pytestmark = pytest.mark.anyio

CLAIM = "Pool.acquire gives up after 30 seconds."
TASK = "Pool.acquire hangs when the pool is exhausted"
CODEX = Implementation(name="codex-mcp-client", version="1")


def in_codex(*folders, session="s1"):
    turn = {"workspaces": {str(folder): {"has_changes": False} for folder in folders}}
    return {"sessionId": session, "threadId": "t1", "x-codex-turn-metadata": turn}


async def test_a_home_directory_or_the_root_is_never_a_project(home, call, data_dir):
    for folder in (home, home.parent, Path(home.anchor)):
        async with Client(build_server(folder)) as client:
            assert "`project` argument" in await call(client, "store", fails=True, text=CLAIM)
            assert "`project` argument" in await call(client, "project_context", fails=True, task=TASK)
            assert "is not a project" in await call(client, "store", fails=True, text=CLAIM, project="~")
            assert (await client.list_resources()).resources == (await client.list_prompts()).prompts == []
    assert not data_dir.exists()


async def test_one_server_in_an_unrelated_folder_keeps_two_projects_apart(make_app, tmp_path, call, stored):
    work, personal = make_app("work/my-app"), make_app("personal/my-app")
    (unrelated := tmp_path / "unrelated").mkdir()
    async with Client(build_server(unrelated)) as client:
        assert str(work.root) in await call(client, "store", text=CLAIM, project=str(work.root))
        assert CLAIM not in await call(client, "project_context", task=TASK, project=str(personal.root))
        assert CLAIM in await call(client, "project_context", task=TASK, project=str(work.root))
        assert "Which project?" in await call(client, "store", fails=True, text="We deploy on Tuesdays.")
    assert (stored(work), stored(personal)) == ([CLAIM], [])


async def test_a_plain_folder_is_a_project_and_is_named(make_repo, call):
    plain = make_repo({"db.py": "def acquire(): pass\n"}, git=False)
    async with Client(build_server(plain.root)) as client:
        assert f"(Project: {plain.root})" in await call(client, "store", text="We deploy on Tuesdays.")


async def test_a_new_worktree_is_named_in_the_reply_within_the_budget(repo, tmp_path, call, exact_tokens):
    async with Client(build_server(repo.root)) as client:
        assert "Project:" not in await call(client, "store", text=CLAIM)
        repo.git("worktree", "add", "-q", str(there := tmp_path / "feature"))
        (there / "app/coupons.py").write_text("def redeem_coupon(code): pass\n")
        asked = {"task": f"redeem_coupon fails, and {TASK}", "project": str(there)}
        reply = await call(client, "project_context", **asked)
        assert "app/coupons.py" in reply and CLAIM in reply and reply.endswith(f"(Project: {there})")
        whole = json.loads(await call(client, "project_context", format="json", **asked))
        assert whole["project"] == str(there)
        for budget in range(10, 130, 15):
            assert exact_tokens(await call(client, "project_context", budget=budget, **asked)) <= budget


async def test_in_a_folder_of_repositories_the_files_decide_or_the_call_asks(make_app, call, stored):
    a, b = make_app("code/repo-a"), make_app("code/team/repo-b")
    async with Client(build_server(a.root.parent)) as client:
        asking = await call(client, "store", fails=True, text=CLAIM)
        assert str(a.root) in asking and str(b.root) in asking
        both = ["repo-a/app/db.py", "team/repo-b/app/db.py"]
        assert "Which project?" in await call(client, "store", fails=True, text=CLAIM, anchors=both)

        reply = await call(client, "store", text=CLAIM, anchors=["repo-a/app/db.py::Pool.acquire"])
        assert " app/db.py::Pool.acquire" in reply and str(a.root) in reply
        await call(client, "store", text="Totals are net.", anchors=[str(b.root / "app/invoices.py")])
        assert CLAIM in await call(client, "project_context", task=f"{TASK}, see repo-a/app/db.py.")
    assert (stored(a), stored(b)) == ([CLAIM], ["Totals are net."])


async def test_the_clients_folder_outranks_ours_and_the_users_choice_outranks_both(make_app, call, stored):
    ours, claudes, codexes = make_app("ours"), make_app("claudes"), make_app("codexes")
    environ = {"CLAUDE_PROJECT_DIR": str(claudes.root / "app")}
    async with Client(build_server(ours.root, environ=environ)) as client:
        await call(client, "store", text="From Claude.")
    async with Client(build_server(ours.root), client_info=CODEX) as client:
        await call(client, "store", text="From Codex.", meta=in_codex(codexes.root))
        several = in_codex(codexes.root, claudes.root)
        assert "Which project?" in await call(client, "store", fails=True, text=CLAIM, meta=several)
    async with Client(build_server(ours.root, pinned=True, environ=environ)) as client:
        await call(client, "store", text="Pinned.", meta=in_codex(codexes.root))
    assert [*map(stored, (claudes, codexes, ours))] == [["From Claude."], ["From Codex."], ["Pinned."]]


@pytest.mark.parametrize("turn", [None, 7, "{", '{"workspaces": 1}', {"workspaces": {"relative": {}}}])
async def test_metadata_of_another_shape_is_passed_over(repo, call, stored, turn):
    async with Client(build_server(repo.root)) as client:
        await call(client, "store", text=CLAIM, meta={"x-codex-turn-metadata": turn, "sessionId": []})
    assert stored(repo) == [CLAIM]


@pytest.mark.parametrize(
    ("client_name", "meta", "author"),
    [
        ("claude-code", None, "agent:claude#c1"),
        ("codex-mcp-client", {"sessionId": "s1", "threadId": "t1"}, "agent:codex#s1"),
        ("cursor", None, "agent:cursor"),
    ],
)
async def test_a_claims_author_names_the_conversation(repo, home, call, client_name, meta, author):
    server = build_server(repo.root, environ={"CLAUDE_CODE_SESSION_ID": "c1"})
    async with Client(server, client_info=Implementation(name=client_name, version="1")) as client:
        await call(client, "store", text=CLAIM, meta=meta)
        shown = json.loads(await call(client, "project_context", id=1, format="json"))
    assert (shown["history"][0]["by"], shown["evidence"][0]["locator"]) == (author, author)


async def test_an_agent_is_not_told_what_its_own_instructions_say(repo, call, open_project):
    rule = "Never call Pool.acquire while holding a lock, because the pool is exhausted and hangs."
    repo.commit(files={"AGENTS.md": f"# Rules\n\n- {rule}\n"})
    api.ingest(open_project(repo))
    async with Client(build_server(repo.root)) as client:
        assert rule in await call(client, "project_context", task=TASK)
    async with Client(build_server(repo.root), client_info=CODEX) as client:
        assert rule not in await call(client, "project_context", task=TASK)


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("over_http", [False, True])
async def test_roots_are_used_once_they_have_come(home, make_app, serve_http, signed_in, stored, over_http):
    repo = make_app("my app é")

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=repo.root.as_uri())])

    server = signed_in(serve_http(home)) if over_http else build_server(home)
    async with Client(server, mode="legacy", list_roots_callback=roots) as client:
        with anyio.fail_after(90):
            while (await client.call_tool("memorix_store", {"text": CLAIM})).is_error:
                await anyio.sleep(0.05)
    assert stored(repo) == [CLAIM]


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("over_http", [False, True])
async def test_each_call_asks_a_modern_client_where_it_is_now(
    make_app, serve_http, signed_in, stored, over_http
):
    first, second = make_app("first"), make_app("second")
    moves = [second, first]

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=moves.pop(0).root.as_uri())])

    environ = {"CLAUDE_PROJECT_DIR": str(first.root)}
    server = signed_in(serve_http(first.root)) if over_http else build_server(first.root, environ=environ)
    async with Client(server, list_roots_callback=roots) as client:
        for text in (CLAIM, "Invoices are rounded half to even."):
            await client.call_tool("memorix_store", {"text": text})
    assert (stored(second), stored(first)) == ([CLAIM], [text])


def test_nothing_waits_on_a_client_that_declares_roots_and_never_answers(repo, start):
    wire = start(repo.root)
    wire.greet(roots={})
    assert "Stored" in wire.call("store", text=CLAIM)
    # A call that had waited for them would come after the server's notice that it has given up.
    assert [message["method"] for message in wire.unasked] == ["roots/list"]
    assert wire.process.communicate(timeout=60)[1] == b""


def test_a_variable_that_the_client_did_not_expand_is_no_folder(repo, start, stored):
    wire = start(repo.root, MEMORIX_PROJECT_ROOT="${workspaceFolder}")
    wire.greet()
    wire.call("store", text=CLAIM)
    assert (stored(repo), wire.unasked) == ([CLAIM], [])


async def test_a_server_outlives_the_folder_that_it_started_in(make_app, call):
    gone, repo = make_app("gone"), make_app()
    async with Client(build_server(gone.root)) as client:
        shutil.rmtree(gone.root, ignore_errors=True)
        await call(client, "store", text=CLAIM, project=str(repo.root))
        assert "project" in await call(client, "store", fails=True, text=CLAIM, project="a\0b")


async def test_the_off_switch_silences_the_server_until_it_is_switched_back(repo, call, data_dir):
    repo.write({"memorix.toml": "[project]\nenabled = false\n"})
    async with Client(build_server(repo.root, "full")) as client:
        assert "switched off" in await call(client, "store", fails=True, text=CLAIM)
        assert "switched off" in await call(client, "project_context", fails=True, task=TASK)
        assert (await client.list_resources()).resources == (await client.list_prompts()).prompts == []
        assert not data_dir.exists()
        repo.write({"memorix.toml": None})
        await call(client, "store", text=CLAIM)


ELF = b"\x7fELF\x02\x01\x01\0" + bytes(100)
ICON = b"\x89PNG\r\n\x1a\n" + bytes(100)


@pytest.mark.parametrize(
    "files",
    [
        {"editor": ELF, "icon.png": ICON},
        {"Editor.exe": b"MZ", "README.md": "An editor.", "resources/app/main.js": "start()"},
        {"bin/editor": ELF, "bin/editor.sh": "exec editor", "plugins/python/helper.py": "pass"},
        {"settings.json": "{}", "icon.png": ICON},
        {},
    ],
    ids=["binary and icon", "with its own scripts", "in bin", "settings", "empty"],
)
async def test_a_folder_that_is_plainly_no_project_asks(make_repo, call, data_dir, files):
    folder = make_repo(files, git=False).root
    async with Client(build_server(folder)) as client:
        assert "`project` argument" in await call(client, "store", fails=True, text=CLAIM)
        assert "`project` argument" in await call(client, "project_context", fails=True, task=TASK)
        assert not data_dir.exists()
        assert str(folder) in await call(client, "store", text=CLAIM, project=str(folder))


async def test_notes_that_were_stored_in_a_programs_folder_make_it_no_project(make_repo, call):
    from memorix.surfaces.hooks.call import project_at

    editor = make_repo({"editor": ELF, "icon.png": ICON}, git=False)
    editor.memorix("remember", CLAIM)
    async with Client(build_server(editor.root)) as client:
        assert "`project` argument" in await call(client, "project_context", fails=True, task=TASK)
    assert project_at(editor.root) is None


@pytest.mark.parametrize(
    "files",
    [
        {"main.c": "int main() {}", "a.out": ELF},
        {"go.mod": "module shop", "shop": ELF},
        {"src/main/java/Shop.java": "class Shop {}"},
        {"chapters/one.md": "# One"},
    ],
    ids=["built in place", "manifest", "deep source", "documents"],
)
async def test_a_real_project_needs_no_git(make_repo, call, files):
    plain = make_repo(files, git=False)
    async with Client(build_server(plain.root)) as client:
        assert f"(Project: {plain.root})" in await call(client, "store", text=CLAIM)


async def test_an_empty_folder_is_a_project_if_the_client_works_in_it(make_repo, home, call):
    empty = make_repo(git=False).root
    async with Client(build_server(home)) as client:
        assert f"(Project: {empty})" in await call(client, "store", text=CLAIM, meta=in_codex(empty))
