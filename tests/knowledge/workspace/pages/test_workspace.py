import shutil

import pytest

from memorix import api
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages.operations import compile_wiki, workspace_status


def test_without_a_path_the_workspace_is_private(repo, data_dir):
    assert repo.json("knowledge", "status")["mode"] is None
    made = repo.json("knowledge", "init")
    (root,) = data_dir.glob("projects/*/workspace")
    assert (made["mode"], made["path"]) == ("private", root.as_posix())
    assert {path.name for path in root.iterdir()} == {"index.md", "log.md", "schema.md", "pages", "workflows"}
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_fresh_clone_finds_a_versioned_workspace(repo, make_repo, open_project, tmp_path):
    repo.write({"memorix.toml": b"# Ours.\r\n[codegraph]\r\nmax_files = 50"})
    repo.memorix("knowledge", "init", "--path", str(repo.root / "docs/知识 base"))
    repo.commit()
    assert (
        (repo.root / "memorix.toml").read_bytes().startswith(b"# Ours.\r\n[codegraph]\r\nmax_files = 50\r\n")
    )
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = open_project(
        make_repo(name="clone", git=False), environ={"MEMORIX_DATA_DIR": str(tmp_path / "d")}
    )
    assert workspace_status(clone)["path"] == "docs/知识 base"
    assert (clone.workspace().root / "workflows").is_dir() and api.lint_wiki(clone)["findings"] == []
    assert (
        api.init_workspace(clone)["written"] == api.init_workspace(clone, "docs/知识 base/")["written"] == []
    )


@pytest.mark.parametrize(
    ("ignored", "path", "words"),
    [
        ("build/", "build/kb", "Git ignores build/kb"),
        ("kb/", "kb", "Git ignores kb"),
        ("*.md", "kb", "Git ignores kb/index.md"),
        ("memorix.toml", "kb", "Git ignores memorix.toml"),
        ("", "../kb", "outside the project"),
        ("", "out/kb", "outside the project"),
        ("", ".git/kb", "git's own folder"),
        ("", ".", "project's root"),
        ("", "app/db.py", "Cannot make"),
    ],
)
def test_a_refused_path_leaves_nothing_behind(repo, open_project, tmp_path, ignored, path, words):
    (repo.root / "out").symlink_to(tmp_path)
    repo.commit(files={".gitignore": ignored + "\n"})
    project = open_project(repo)
    with pytest.raises(api.MemorixError, match=words):
        api.init_workspace(project, path)
    assert repo.git("status", "--porcelain", "--ignored") == "" and project.workspace() is None
    assert not (tmp_path / "kb").exists()


def test_a_missing_workspace_is_reported_and_no_other_is_written(versioned, data_dir):
    shutil.rmtree(versioned.root)
    for operation in (compile_wiki, api.lint_wiki, workspace_status, api.init_workspace):
        with pytest.raises(api.MemorixError, match=r"docs/kb, which memorix\.toml names, is missing"):
            operation(versioned.project)
    assert not versioned.root.exists() and not list(data_dir.glob("projects/*/workspace"))


def test_a_workspace_is_moved_and_never_doubled(versioned):
    with pytest.raises(api.MemorixError, match="git mv docs/kb wiki"):
        api.init_workspace(versioned.project, "wiki")
    versioned.root.rename(versioned.repo.root / "wiki")
    assert api.init_workspace(versioned.project, "wiki")["written"] == ["memorix.toml"]
    assert (versioned.repo.root / "memorix.toml").read_text() == '[knowledge]\npath = "wiki"\n'


def test_neither_the_settings_nor_a_link_lead_a_write_out_of_the_project(wiki, tmp_path):
    shutil.rmtree(wiki.root / "pages/code")
    (tmp_path / "outside").mkdir()
    (wiki.root / "pages/code").symlink_to(tmp_path / "outside")
    with pytest.raises(api.MemorixError, match="symbolic link"):
        wiki.compile()
    wiki.repo.write({"memorix.toml": '[knowledge]\npath = "../outside"\n'})
    with pytest.raises(api.MemorixError, match="outside the project"):
        wiki.compile()
    assert not list((tmp_path / "outside").iterdir())


def test_a_page_saved_on_windows_is_read_and_stays_that_way(wiki):
    page = wiki.root / "pages/code/db.md"
    page.write_bytes(wiki.read().replace("\n", "\r\n").encode("utf-8-sig"))
    assert wiki.compile()["written"] == []
    wiki.change_the_timeout()
    wiki.compile()
    saved = page.read_bytes()
    assert saved.startswith(b"\xef\xbb\xbf---\r\n") and saved.count(b"\n") == saved.count(b"\r\n")
    assert b"Stale" in saved


def test_setting_a_key_leaves_the_rest_of_the_frontmatter_as_typed():
    text = "---\n# Ours\nid: 0123\nclaimIds:\n- a\n- b\nno: 'x'  # why\n---\n  Body\n"
    changed = markdown_files.with_keys(text, {"claimIds": ("c", "12"), "new": "a: b"})
    assert (
        changed == '---\n# Ours\nid: 0123\nclaimIds: [c, "12"]\nno: \'x\'  # why\nnew: "a: b"\n---\n  Body\n'
    )
    assert markdown_files.parse(changed).meta == {
        "id": "0123",
        "claimIds": ["c", "12"],
        "no": "x",
        "new": "a: b",
    }


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("---\n", "---"), ("\n----  \n", "...\n\n\n  Body\n---\n\n"), ("---\n\n", "--- \n\n")],
)
def test_setting_a_key_keeps_the_delimiters_and_the_blank_lines(opening, closing):
    changed = markdown_files.with_keys(f"{opening}a: 1\n{closing}", {"title": "Ship 🚀"})
    assert changed == f"{opening}a: 1\ntitle: Ship 🚀\n{closing}"


def test_markers_in_a_code_block_are_only_an_example():
    assert markdown_files.zones(f"```\n{markdown_files.START}\n{markdown_files.END}\n```\n") is None
