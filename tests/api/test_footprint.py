"""Where things are written, and what a search sees after an edit."""

import sys

import pytest

from memorix import api
from memorix.health.doctor import diagnose
from memorix.knowledge.claims.curation import revise
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import accept


def test_pages_go_to_the_declared_folder_and_never_beside_the_code(make_repo, open_project):
    paths = ["app/src/main/res/values/strings.xml", "app/src/main/res/layout/main.xml"]
    repo = make_repo({"settings.gradle": "include ':app'\n", **dict.fromkeys(paths, "<resources/>\n")})
    project = open_project(repo)
    api.init_workspace(project, "docs/knowledge")
    said = ["Labels are translated by the agency.", "The toolbar overlaps the notch."]
    api.share(
        project, [api.remember(project, text, [path])["id"] for text, path in zip(said, paths, strict=True)]
    )
    proposed = compile_wiki(project)["proposed"]
    for id_ in proposed.values():
        accept(project, id_)
    written = [row[3:] for row in repo.git("status", "--porcelain", "--ignored", "-uall").splitlines()]
    assert proposed and [path for path in written if not path.startswith("docs/knowledge/")] == [
        "memorix.toml"
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="the folder is asked of the system there")
def test_data_is_kept_in_the_users_own_folder_by_default(repo, open_project, tmp_path, monkeypatch):
    for name in ("MEMORIX_DATA_DIR", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    api.remember(open_project(repo), "Tags are signed.")
    (ledger,) = tmp_path.rglob("ledger.db")
    assert ledger.is_relative_to(home) and "cache" not in str(ledger.relative_to(home)).lower()
    assert any(str(ledger) in check["message"] for check in diagnose(repo.root)["checks"])


def test_a_search_follows_a_new_wording_and_new_tags_at_once(project):
    def found(query):
        return [claim["text"] for claim in api.search(project, query)["claims"]]

    revise(project, api.remember(project, "Exports go by courier.")["id"], "Exports go by pigeon.")
    api.remember(project, "Exports go by pigeon.", tags=["logistics"])
    assert found("courier") == []
    assert found("pigeon") == found("logistics") == ["Exports go by pigeon."]
