"""Files as people save them give what clean ones do, and no bad one takes down a Workset."""

import json
import os
import shutil

import pytest

from memorix import api
from memorix.core.errors import MemorixError
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.workflows.operations import workflow_list

PAGE, WORKFLOW, CONFIG = "kb/pages/pool.md", "kb/workflows/mend.md", "memorix.toml"
EDITED = (CONFIG, PAGE, WORKFLOW, "pyproject.toml", "package.json", "Makefile", "AGENTS.md", "kb/index.md")
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "trailing tabs": lambda text: text.replace("\n", " \t\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


def conflicted(text):
    return f"{text}<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n"


SPOILED = {
    "merge": lambda path, text: path.write_text(conflicted(text)),
    "cut short": lambda path, text: path.write_text(text[: len(text) // 2]),
    "binary": lambda path, text: path.write_bytes(bytes(range(256))),
    "nested": lambda path, text: path.write_text("---\na = " + "[" * 5000 + "\n---\n"),
    "folder": lambda path, text: path.mkdir(),
    "pipe": lambda path, text: os.mkfifo(path),
    "dangling link": lambda path, text: path.symlink_to("nowhere"),
    "looping link": lambda path, text: path.symlink_to(path.name),
}


def cautions(found):
    return [caution["text"] for caution in found["cautions"]]


def test_a_workset_is_the_same_however_its_files_were_saved(shop, project, workset, event_file):
    clean = workset()
    assert all(clean[part] for part in ("start", "claims", "pages", "workflows", "verify"))
    texts = {name: (shop.root / name).read_text() for name in (*EDITED, event_file)}
    for way, save in SAVED.items():
        shop.write({name: save(text) for name, text in texts.items()})
        assert workset()["prompt"] == clean["prompt"], way
        assert [one for one in api.lint_wiki(project)["findings"] if one["path"] != "kb/index.md"] == [], way


def test_a_pages_keys_may_be_in_any_case_and_its_lists_without_brackets(shop, workset):
    keys = "ID:\xa0pool\nTitle:\tWaiting\nTags: pool, timeout\nevidence_refs:\n\t- code:shop/pool.py\n"
    shop.write({PAGE: f"---\n{keys}...\nWhy.\n"})
    assert [(page["id"], page["title"]) for page in workset()["pages"]] == [("pool", "Waiting")]
    shop.replace(PAGE, "ID:", "Status: Draft\nID:")
    assert workset()["pages"] == []


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and links")
@pytest.mark.parametrize("way", SPOILED)
def test_no_bad_file_takes_down_a_workset(shop, project, workset, event_file, way):
    for names in ([*EDITED[1:], event_file, "kb/log.md"], [CONFIG]):
        for path in (shop.root / name for name in names):
            text = path.read_text()
            path.unlink()
            SPOILED[way](path, text)
        assert "shop/pool.py" in [start["path"] for start in workset()["start"]]
        if names != [CONFIG]:
            api.lint_wiki(project), workflow_list(project), api.ingest(project)
        api.check(project)
    assert len([text for text in cautions(workset()) if text.startswith(CONFIG)]) == 1


@pytest.mark.parametrize("name", ["kb/pages", "kb/workflows", "kb/events", "kb"])
def test_a_file_in_a_folders_place_takes_down_no_workset(shop, workset, name):
    shutil.rmtree(shop.root / name, ignore_errors=True)
    shop.write({name: "text"})
    assert workset()["start"][0]["path"] == "shop/pool.py"


def test_a_broken_config_is_a_caution_and_its_other_settings_hold(shop, workset):
    shop.replace(CONFIG, "\n\n", "\nmax_files 5\n")
    done = shop.memorix("context", "Fix the timeout bug in Pool.acquire", "--json")
    found = json.loads(done.stdout)
    assert [start["path"] for start in found["start"] if "pool.py" in start["path"]][:1] == ["shop/pool.py"]
    assert "old/" not in found["prompt"] and found["workflows"]
    (caution,) = cautions(found)
    assert caution.startswith("memorix.toml, line 3: not valid TOML") and caution in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_link_to_outside_the_project_or_into_gits_folder_is_not_read(shop, project, workset, tmp_path):
    (tmp_path / "other.toml").write_text("[hooks]\nbudget = 7\n")
    shop.write({CONFIG: None, "AGENTS.md": None})
    (shop.root / "AGENTS.md").symlink_to(".git/config")
    assert project.checkout().source("AGENTS.md") is None
    (shop.root / CONFIG).symlink_to(tmp_path / "other.toml")
    assert project.settings.hook_budget != 7 and "leads out of the project" in cautions(workset())[0]


def test_a_manifest_that_does_not_parse_is_named(shop, workset):
    shop.replace("pyproject.toml", '"1.0"', "1.0.0")
    (caution,) = cautions(workset())
    assert caution.startswith("Verify can't use pyproject.toml, line 3: Expected newline")
    shop.write({"shop/package.json": conflicted("{\n")})
    assert cautions(workset()) == ["Verify can't use shop/package.json, line 2: a merge is unfinished."]


def test_a_control_character_in_frontmatter_is_named_with_its_line(shop, project):
    shop.replace(PAGE, "timeout]", "\x1b[32mtimeout]")
    (found,) = [one for one in api.lint_wiki(project)["findings"] if one["rule"] == "malformed-frontmatter"]
    assert found["line"] == 4 and "special characters are not allowed." in found["message"]


def test_no_private_workspace_stands_in_for_one_whose_path_is_lost(shop, project):
    shop.replace(CONFIG, '"kb"', "[1]")
    with pytest.raises(MemorixError, match=r"line 5: \[knowledge\] path"):
        compile_wiki(project)


def test_an_unfinished_merge_is_named_and_neither_side_is_served(shop, project, workset, event_file):
    names = (PAGE, WORKFLOW, event_file, "AGENTS.md")
    shop.write({name: conflicted((shop.root / name).read_text()) for name in names})
    found = workset()
    assert (found["pages"], found["workflows"], found["claims"]) == ([], [], [])
    findings = api.lint_wiki(project)["findings"]
    merges = {one["path"]: one["line"] for one in findings if "merge" in one["message"]}
    assert merges.keys() == set(names[:3]) and (merges[PAGE], merges[WORKFLOW]) == (8, 8)
    assert "AGENTS.md was not read: line 4 starts an unfinished merge" in str(api.ingest(project))


def test_merge_markers_in_a_code_block_are_an_example(shop, workset):
    shop.write({WORKFLOW: (shop.root / WORKFLOW).read_text() + conflicted("```\n") + "```\n"})
    assert workset()["workflows"]


def test_a_log_that_was_saved_as_utf_16_stays_readable(shop, project):
    shop.write({"kb/log.md": "# Log\r\n\r\n- Café\r\n".encode("utf-16")})
    project.workspace().log("2027-01-31T10:00", "Compiled.")
    assert (shop.root / "kb/log.md").read_text("utf-8") == "# Log\n\n- Café\n- 2027-01-31 10:00 Compiled.\n"


def test_a_pattern_that_is_not_valid_leaves_the_others_in_force(make_repo, open_project):
    files = {f"{folder}/a.py": "a = 1\n" for folder in ("kept", "built", "old/code")}
    files[".gitignore"] = "!\r\nodd\\\r\n[z-a]\r\nbuilt/\r\n".encode("utf-16")
    files[CONFIG] = "[codegraph]\nexclude_patterns = ['!', 'old\\code\\']\n"
    checkout = open_project(make_repo(files, git=False)).checkout(finish_scan=True)
    assert [path for path in checkout.corpus.number_of_path if path.endswith(".py")] == ["kept/a.py"]
