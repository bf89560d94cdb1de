"""What Windows brings that any system can try: its paths, its file names and its consoles."""

import json
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from memorix import api
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import accept, review_queue
from memorix.knowledge.workspace.workflows.operations import workflow_apply, workflow_import, workflow_list
from memorix.surfaces.hooks.events import native

POOL = "def acquire(pool, timeout=30):\n    return pool.take(timeout)\n"
FILES = {"src/db/pool.py": POOL, "src/web/pool.py": "def size(pool):\n    return len(pool)\n"}
DEVICES = {"con", "prn", "aux", "nul", *(f"{name}{n}" for name in ("com", "lpt") for n in "123456789¹²³")}


@pytest.mark.parametrize(
    "anchor", [r"src\db\pool.py::acquire", r".\src\db\pool.py:2", r"SRC\DB\Pool.py::acquire"]
)
def test_an_anchor_with_backslashes_is_stored_with_slashes(make_repo, open_project, anchor):
    answer = api.remember(open_project(make_repo(FILES)), "It may block.", anchors=[anchor])
    assert answer["anchors"] == ["src/db/pool.py::acquire"]


@pytest.mark.parametrize(
    "anchor", [r"Z:\other\src\db\pool.py", r"\\host\share\pool.py", r"src\..\..\pool.py"]
)
def test_an_anchor_on_another_drive_or_share_is_refused(make_repo, open_project, anchor):
    with pytest.raises(api.MemorixError, match="outside the project"):
        api.remember(open_project(make_repo(FILES)), "It may block.", anchors=[anchor])


@pytest.mark.parametrize(
    "frame",
    [
        r'File "C:\Users\A B\shop\src\db\pool.py", line 2, in acquire',
        r'File "C:\\Users\\me\\shop\\src\\db\\pool.py", line 2, in acquire',
        r"at acquire (C:\Program Files (x86)\shop\src\db\pool.py:2:5)",
        r"\\?\D:\a\shop\src\db\pool.py:2: TimeoutError",
        r"at Shop.acquire() in C:\shop\src\db\pool.py:line 2",
    ],
)
def test_a_traceback_from_windows_leads_to_its_file(make_repo, open_project, frame):
    first = api.context(open_project(make_repo(FILES)), f"It times out\r\n\r\n  {frame}\r\n")["start"][0]
    assert (first["path"], first["symbols"][0]["name"]) == ("src/db/pool.py", "acquire")
    assert ("traceback" if "acquire" in frame and "Shop." not in frame else "named") in first["reason"]


@pytest.mark.parametrize("path", [r"C:\shop\a.py", "/c:/shop/a.py", "/c/shop/a.py", "/C:\\shop/a.py"])
def test_a_hook_event_may_spell_a_drive_in_any_way(path):
    assert PureWindowsPath(native(path, windows=True)) == PureWindowsPath("C:/shop/a.py")
    assert native(path, windows=False) == path


def test_every_file_that_we_write_can_be_checked_out_on_windows(make_repo, open_project):
    names = ["con.py", "Aux/nul.py", "lpt².py", "pool.py", "Pool.py", "what?.py", "a:b.py", "dot..py"]
    names = names if sys.platform == "linux" else ["pool.py"]
    files = {name: POOL.replace("acquire", f"take{n}") for n, name in enumerate(names)}
    flows = {f".windsurf/workflows/{name[:-3]}.md": f"1. Do {name}.\n" for name in names}
    repo = make_repo(files | flows)
    project = open_project(repo)
    api.init_workspace(project, "kb")
    for n, name in enumerate(names):
        for fact in ("blocks while the pool is empty", "is measured by the watchdog", "logs nothing"):
            api.remember(project, f"take{n} {fact}.", anchors=[f"{name}::take{n}"], tags=["PRN", "a|b"])
    api.share(project, [claim["id"] for claim in api.check(project)["claims"]])
    compile_wiki(project)
    for item in review_queue(project, limit=100)["items"]:
        accept(project, item["id"])
    workflow_import(project)
    for workflow in workflow_list(project)["workflows"]:
        workflow_apply(project, workflow["id"], "claude")
    written = repo.git("ls-files", "-z", "--others").strip("\0").split("\0")
    assert all(
        any(part in path for path in written) for part in ("pages/", "events/", "kb/workflows/", "skills/")
    )
    assert len({path.lower() for path in written}) == len(written)
    for part in {part for path in written for part in path.split("/")}:
        assert part.partition(".")[0].lower() not in DEVICES
        assert not set(part) & set('<>:"\\|?*') and part == part.rstrip(". ")


@pytest.mark.parametrize("folder", ["docs/aux", "docs/what?", "docs/kb.", "NUL.d"])
def test_a_workspace_that_windows_could_not_check_out_is_refused(make_repo, open_project, folder):
    with pytest.raises(api.MemorixError, match="Windows"):
        api.init_workspace(open_project(make_repo(FILES)), folder)


@pytest.mark.parametrize("encoding", ["cp1252", "cp936", "ascii"])
def test_no_console_encoding_loses_a_character(make_repo, encoding):
    repo = make_repo({"données/池.py": POOL})
    env = {
        **os.environ,
        "PYTHONIOENCODING": encoding,
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "LC_ALL": "C",
    }

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "memorix", *arguments]
        done = subprocess.run(command, cwd=repo.root, env=env, input=stdin.encode(), capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    text = "acquire → 连接池 🙂 is naïve."
    run("remember", "-", "--anchor", "acquire", stdin=text)
    workset = json.loads(run("context", "acquire 连接池 hangs", "--json"))
    assert (workset["start"][0]["path"], workset["claims"][0]["text"]) == ("données/池.py", text)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(repo.root)}
    said = run("hook", "--agent", "claude", stdin=json.dumps({**event, "prompt": "Fix acquire, which hangs"}))
    assert text in json.loads(said)["hookSpecificOutput"]["additionalContext"]


def test_the_index_works_while_its_mapped_files_cannot_be_removed(make_repo, open_project, monkeypatch):
    repo = make_repo(FILES)
    project = open_project(repo)
    unlink = Path.unlink

    def refuse(path, missing_ok=False):
        if path.suffix == ".segment":
            raise PermissionError(13, "The file is in use by another process")
        unlink(path, missing_ok)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refuse)
        for n in range(12):
            repo.write({f"src/step{n}.py": f"def advance{n}(): pass\n"})
            starts = api.context(project, f"advance{n} fails")["start"]
            assert [start["path"] for start in starts].count(f"src/step{n}.py") == 1
    api.index(project)
    assert len(list(project.home.glob("index-*/*.segment"))) <= 2
