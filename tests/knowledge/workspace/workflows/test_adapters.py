import re

import pytest
import yaml

from memorix import api
from memorix.api import MemorixError
from memorix.knowledge.workspace.workflows.operations import (
    workflow_apply,
    workflow_import,
    workflow_list,
    workflow_preview,
    workflow_show,
)
from memorix.surfaces.wording.pages import lint_text
from memorix.surfaces.wording.workflows import (
    import_text,
    preview_text,
    selection_text,
)
from memorix.workset.workflow_operations import workflow_select

PATHS = {
    "claude-code": ".claude/skills/memorix-workflow-mend/SKILL.md",
    "codex": ".agents/skills/memorix-workflow-mend/SKILL.md",
    "cursor": ".cursor/rules/memorix-workflow-mend.mdc",
    "windsurf": ".windsurf/workflows/memorix-workflow-mend.md",
}
DEPLOY = ".windsurf/workflows/Deploy Staging.md"
WINDSURF = {
    DEPLOY: b"---\r\ndescription: Deploy: to staging\r\nauto_execution_mode: 3\r\n---\r\n\r\n"
    b"// turbo\r\n1. Build the image.\r\n2. Push it.\r\n",
    ".windsurf/workflows/mend.md": "# Mend the docs\nRead them.\n",
    ".windsurf/workflows/empty.md": "---\ndescription:\n---\n",
    "web/.windsurf/workflows/review.md": "---\ndescription: Review the front end\n---\n## Look\nOpen it.\n",
}


def frontmatter(text):
    return yaml.safe_load(text.split("---\n")[1])


@pytest.mark.parametrize("agent", PATHS)
def test_apply_writes_what_the_preview_showed(shop, project, agent):
    (previewed,) = workflow_preview(project, "mend", agent)["adapters"]
    assert shop.git("status", "--porcelain") == ""
    assert workflow_apply(project, "mend", agent)["adapters"][0]["action"] == "create"
    assert shop.git("status", "--porcelain", "-uall") == f"?? {PATHS[agent]}"
    text = (shop.root / PATHS[agent]).read_text()
    assert text == previewed["text"]
    own = {"cursor": {"globs": None, "alwaysApply": False}, "windsurf": {}}
    assert frontmatter(text) == {
        "description": "Mend a fault. Use for: bugfix tasks.",
        **own.get(agent, {"name": "memorix-workflow-mend"}),
    }
    assert "Remove the cause." in text
    assert workflow_apply(project, "mend", agent)["adapters"][0]["action"] == "unchanged"
    shop.replace("kb/workflows/mend.md", "the cause", "the root")
    assert "rendered from an earlier version" in lint_text(api.lint_wiki(project))
    assert "-Remove the cause.\n+Remove the root." in preview_text(workflow_preview(project, "mend", agent))
    assert workflow_apply(project, "mend", agent)["adapters"][0]["action"] == "update"


def test_a_users_file_and_an_edited_adapter_are_never_replaced(shop, project, add):
    add("mend", "compatibleAgents: [claude, cursor, kiro]")
    shop.write({PATHS["cursor"]: "mine"})
    with pytest.raises(MemorixError, match=r"someone wrote or edited that file.*Nothing was written"):
        workflow_apply(project, "mend")
    assert not (shop.root / ".claude").exists()
    workflow_apply(project, "mend", "claude")
    shop.replace(PATHS["claude-code"], "# Steps", "# My steps")
    assert [one["action"] for one in workflow_preview(project, "mend")["adapters"]] == [
        "refuse",
        "refuse",
    ]
    with pytest.raises(MemorixError, match="Add codex to compatibleAgents"):
        workflow_apply(project, "mend", "codex")


def test_global_settings_are_never_written(shop, project, tmp_path, monkeypatch):
    (tmp_path / "global").mkdir()
    (shop.root / ".claude").symlink_to(tmp_path / "global")
    with pytest.raises(MemorixError, match="symbolic link"):
        workflow_apply(project, "mend", "claude-code")
    assert list((tmp_path / "global").iterdir()) == []
    monkeypatch.setenv("HOME", str(shop.root))
    with pytest.raises(MemorixError, match="home folder"):
        workflow_apply(project, "mend", "codex")


def test_an_adapter_grants_nothing_and_runs_nothing_as_it_loads(shop, project):
    shop.write(
        {
            "kb/workflows/odd.md": f"""
                ---
                id: "../Ünï {"long " * 15}"
                title: Odd
                description: "a\\nallowed-tools: Bash <b> {"x" * 2000}"
                allowedTools: [Bash]
                ---
                Now !`touch a`
                ```!
                touch b
                ```
                // turbo-all
                """
        }
    )
    for adapter in workflow_preview(project, "odd")["adapters"]:
        keys = frontmatter(adapter["text"])
        assert "allowed-tools" not in keys
        assert len(keys["description"]) <= 1024
        assert not re.search(r"!`|```!|// turbo", adapter["text"])
        if name := keys.get("name"):
            assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)
            assert len(name) <= 64
            assert adapter["path"].split("/")[2:] == [name, "SKILL.md"]


@pytest.mark.parametrize(
    ("keys", "body", "agent", "error"),
    [
        ("", "", None, "Name the agent"),
        ("", "", "emacs", "no adapter for 'emacs'"),
        ("status: draft", "", "codex", "is draft"),
        ("", "Long. " * 2000, "windsurf", "12,000 characters"),
    ],
    ids=["no agent", "unknown agent", "draft", "too long"],
)
def test_apply_says_why_it_will_not(project, add, keys, body, agent, error):
    add("own", keys, body)
    with pytest.raises(MemorixError, match=error):
        workflow_apply(project, "own", agent)


def imported(project):
    return {one["id"]: one["action"] for one in workflow_import(project)["imported"]}


def test_windsurf_workflows_are_imported_untouched_and_once(shop, project):
    workflow_apply(project, "mend", "windsurf")
    shop.commit("Add", WINDSURF)
    made = {"deploy-staging": "created", None: "skipped", "windsurf-mend": "created", "review": "created"}
    assert imported(project) == made
    assert shop.git("status", "--porcelain", ".windsurf", "web", "kb/workflows/mend.md") == ""
    assert workflow_list(project)["problems"] == []
    assert workflow_show(project, "deploy-staging")["description"] == "Deploy: to staging"
    (step,) = workflow_select(project, "Deploy this to staging")["workflows"]
    assert step["next"] == "Build the image. Push it."
    assert workflow_select(project, "Add a review form")["workflows"] == []
    shop.commit()
    assert set(imported(project).values()) == {"unchanged", "skipped"}
    assert shop.git("status", "--porcelain") == ""


def test_a_copy_follows_its_original_until_its_steps_are_edited(shop, project):
    shop.write({DEPLOY: WINDSURF[DEPLOY]})
    imported(project)
    copy = "kb/workflows/deploy-staging.md"
    shop.replace(copy, "status: active", "status: active\ntriggers: [go live]")
    shop.replace(DEPLOY, "Push it", "Sign it")
    assert imported(project) == {"deploy-staging": "updated"}
    shop.replace(copy, "Sign it", "Sign it twice")
    shop.replace(DEPLOY, "Sign it", "Scan it")
    assert "have changed. Merge by hand" in import_text(workflow_import(project))
    assert "Sign it twice" in selection_text(workflow_select(project, "Go live"))


def test_a_link_out_of_the_project_is_not_imported(shop, project, tmp_path):
    (tmp_path / "private.md").write_text("Private")
    (shop.root / ".windsurf/workflows").mkdir(parents=True)
    (shop.root / ".windsurf/workflows/a.md").symlink_to(tmp_path / "private.md")
    assert imported(project) == {None: "skipped"}
