import codecs
import subprocess

import pytest

from memorix import api
from memorix.capture.ingest.ingesting import ingest
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.curation import forget, revise
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.workspace.pages.operations import compile_wiki, init_workspace, lint_wiki
from memorix.knowledge.workspace.review.operations import accept, reject, review_item, review_queue
from memorix.surfaces.wording.review import item_text
from memorix.workset.context import context

RULE = "`Pool.acquire` gives up after 30 seconds, so never hold a lock around it."
OTHER = "Invoices must be rounded half to even."
TASK = "Hold a lock around Pool.acquire"


def listed(*lines):
    return "".join(f"- {line}\n" for line in lines)


def test_a_changed_document_is_redone_and_an_unchanged_one_writes_nothing(
    repo, project, claims, ledger_bytes
):
    repo.write({"AGENTS.md": listed(RULE, OTHER)})
    ingest(project)
    kept, before = claims()[RULE], ledger_bytes()
    assert ingest(project)["read"]["unchanged"] == 1 and ledger_bytes() == before

    repo.write({"AGENTS.md": listed("Invoices must be rounded half up.", RULE)})
    counts = ingest(project)["counts"]
    assert (counts["active"], counts["retired"]) == (1, 1)
    assert claims()[RULE] == kept and claims()["Invoices must be rounded half up."]["status"] == "active"

    repo.write({"AGENTS.md": listed(RULE, OTHER)})
    ingest(project)
    assert claims().keys() == {RULE, OTHER}

    repo.write({"AGENTS.md": None})
    ingest(project)
    assert not claims()


def test_a_statement_is_not_served_once_its_document_stops_saying_it(repo, project):
    repo.write({"AGENTS.md": f"# App\n## The [pool](app/db.py)\n{listed(RULE)}"})
    ingest(project)
    repo.replace("AGENTS.md", "# App", "# The app\nAfter 30 years of this.")
    assert len(context(project, TASK)["claims"]) == 1
    repo.replace("AGENTS.md", "30 seconds", "60 seconds")
    assert not context(project, TASK)["claims"]


def test_two_documents_that_agree_make_one_claim_that_outlives_either(repo, project, claims):
    repo.write({"AGENTS.md": listed(RULE), "CLAUDE.md": listed(RULE)})
    ingest(project)
    assert (len(claims()[RULE]["evidence"]), claims()[RULE]["confirmations"]) == (2, 0)
    repo.write({"AGENTS.md": None})
    ingest(project)
    assert [item["locator"] for item in claims()[RULE]["evidence"]] == ["CLAUDE.md"]


def test_a_renamed_document_keeps_its_claims(repo, project, claims):
    repo.write({"CLAUDE.md": listed(RULE)})
    (id_,) = ingest(project)["claims"]
    repo.write({"CLAUDE.md": None, "AGENTS.md": listed(RULE)})
    ingest(project)
    assert (claims()[RULE]["id"], [item["locator"] for item in claims()[RULE]["evidence"]]) == (
        id_,
        ["AGENTS.md"],
    )


def test_a_document_that_disagrees_with_a_stored_claim_is_a_conflict(repo, project, claims):
    remember(project, "Drafts expire after 2 days.")
    repo.write(
        {
            "AGENTS.md": listed(
                "Drafts expire after 7 days.", "Carts live for 1 day.", "Carts live for 2 days."
            )
        }
    )
    ingest(project)
    assert [claim["status"] for claim in claims().values()] == ["disputed", "disputed", "active", "active"]


@pytest.mark.parametrize(
    ("one", "other", "is_conflict"),
    [
        ("## Build\n- Use pnpm to install.", "## Build\n- Use npm to install.", True),
        ("Run the tests with `pnpm test`.", "Run the tests with `npm test`.", True),
        ("Run the tests with `pytest`.", "Run the tests with `pytest tests/`.", False),
        ("## Build\n```sh\nnpm install\n```", "## Build\n```sh\nmake all\n```", False),
        ("Indent with tabs.", "---\nglobs: *.yml\n---\nIndent with spaces.", False),
    ],
)
def test_two_rule_files_conflict_only_in_substance(repo, project, claims, one, other, is_conflict):
    repo.write({"AGENTS.md": one, ".cursor/rules/a.mdc": other})
    ingest(project)
    assert [claim["status"] == "disputed" for claim in claims().values()] == [is_conflict] * 2


@pytest.mark.parametrize(
    "retire",
    [
        forget,
        reject,
        lambda project, id_: forget(project, id_, purge=True),
        lambda project, id_: revise(project, id_, "Sums are kept in cents."),
    ],
    ids=["forgotten", "rejected", "purged", "revised"],
)
def test_what_a_person_retired_is_never_revived(repo, project, claims, retire):
    repo.write({"AGENTS.md": listed(OTHER)})
    retire(project, ingest(project)["claims"][0])
    for files in (
        {"AGENTS.md": listed(RULE, OTHER)},
        {"AGENTS.md": listed(RULE)},
        {"CLAUDE.md": listed(OTHER)},
    ):
        repo.write(files)
        ingest(project)
        assert OTHER not in claims()


def test_a_decision_is_a_draft_then_active_then_retired(repo, project, claims):
    states = []
    for status in ("proposed", "accepted", "superseded by ADR-2"):
        repo.write(
            {"docs/adr/1.md": f"---\nstatus: {status}\n---\n# Jobs\n## Decision\nJobs live in SQLite.\n"}
        )
        ingest(project)
        states.append([claim["status"] for claim in claims().values()])
    assert states == [["unknown"], ["active"], []]


@pytest.mark.parametrize(
    ("files", "has_it"),
    [
        ({"AGENTS.md": listed(RULE), "CLAUDE.md": "\n"}, {"codex-mcp-client", "cursor-vscode"}),
        ({"CLAUDE.md": listed(RULE)}, {"claude-code"}),
        ({"docs/db.md": listed(RULE), "CLAUDE.md": "@docs/db.md\n"}, {"claude-code"}),
        ({".cursor/rules/db.mdc": f"---\nalwaysApply: true\n---\n{RULE}"}, {"cursor-vscode"}),
        ({".cursor/rules/db.mdc": f"---\ndescription: On request\n---\n{RULE}"}, set()),
        ({"CONTRIBUTING.md": listed(RULE)}, set()),
    ],
)
def test_an_agent_is_not_served_what_it_has_loaded(repo, project, files, has_it):
    repo.write(files)
    ingest(project)
    agents = {"claude-code", "codex-mcp-client", "cursor-vscode", "other", None}
    assert {agent for agent in agents if not context(project, TASK, agent=agent)["claims"]} == has_it


def test_a_link_to_another_instruction_file_is_read_once_and_counts_as_loaded(repo, project, claims):
    repo.write({"AGENTS.md": listed(RULE)})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    ingest(project)
    assert len(claims()[RULE]["evidence"]) == 1
    assert not context(project, TASK, agent="claude")["claims"]


def test_an_agent_is_warned_when_the_code_leaves_its_instructions_behind(repo, project):
    repo.write({"CLAUDE.md": listed(RULE)})
    ingest(project)
    repo.replace("app/db.py", "30", "60")
    (caution,) = context(project, TASK, agent="claude")["cautions"]
    assert (
        caution["kind"] == "stale"
        and "`30` became `60`" in caution["text"]
        and "CLAUDE.md" in caution["text"]
    )


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("Letters are sent by `app/mail.py` in one batch.", "app/mail.py is gone"),
        ("Letters are sent by `make post` in one batch.", "has no target post"),
    ],
)
def test_an_instruction_that_was_stale_before_the_ingest_is_a_warning(repo, project, line, warning):
    repo.commit("Say so", {"CLAUDE.md": listed(line), "Makefile": "test:\n\tpytest\n"})
    repo.commit("Drop it", {"app/mail.py": None})
    ingest(project)
    for agent in ("claude", "codex"):
        workset = context(project, "How are letters sent in a batch?", agent=agent)
        assert not workset["claims"] and warning in workset["cautions"][0]["text"]
    assert [one["verdict"] for one in api.check(project)["claims"]] == ["check"]


def test_a_named_document_is_followed_from_then_on(repo, project, claims):
    repo.write({"notes/db.txt": codecs.BOM_UTF16_LE + f"{OTHER}\r\n".encode("utf-16-le")})
    assert not ingest(project)["claims"]
    ingest(project, ["notes"])
    assert list(claims()) == [OTHER]
    repo.write({"notes/db.txt": RULE})
    ingest(project)
    assert list(claims()) == [RULE]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing.md", "No such file"),
        ("logo.png", "binary"),
        (".env", "secret"),
        ("app", "holds 0 documents"),
        ("notes.jsonl", "memorix import"),
        (".cursor/rules/memorix-workflow-a.mdc", "Memorix wrote"),
    ],
)
def test_a_bad_path_is_refused_before_anything_is_written(repo, project, claims, path, cause):
    repo.write({"AGENTS.md": RULE, "logo.png": b"\0\1", ".env": "A=1", "notes.jsonl": '{"text": "a"}'})
    repo.write({".cursor/rules/memorix-workflow-a.mdc": OTHER})
    with pytest.raises(MemorixError, match=cause):
        ingest(project, [path])
    assert not claims()
    ingest(project)
    assert list(claims()) == [RULE]


def test_a_link_out_of_the_project_is_not_read(repo, project, claims, tmp_path):
    (tmp_path / "private.md").write_text(OTHER)
    (repo.root / "AGENTS.md").symlink_to(tmp_path / "private.md")
    assert ingest(project)["warnings"] == ["AGENTS.md was not read (outside the project)."]
    assert not claims()


@pytest.mark.parametrize("folder", [None, "docs/knowledge"])
def test_an_ingest_ends_in_a_page_patch_that_links_to_its_sources(
    repo, project, claims, ledger_bytes, folder
):
    repo.replace("app/mail.py", "post()", "post(retry=False)")
    message = "Fix letters being posted twice, because a timeout was retried"
    commit = repo.commit(message, {"AGENTS.md": RULE, ".gitignore": "*.local.md"})
    repo.write({"CLAUDE.local.md": OTHER})
    init_workspace(project, folder)
    id_ = ingest(project)["proposal"]
    compile_wiki(project)
    before = ledger_bytes()
    assert ingest(project)["proposal"] == id_ and ledger_bytes() == before
    assert not project.workspace().file("pages/sources.md").exists()
    assert "+## [`AGENTS.md`](" in item_text(review_item(project, id_))

    accept(project, id_)
    page = project.workspace().file("pages/sources.md").read_text()
    assert commit[:10] in page and "app/mail.py)" in page and (OTHER in page) == (folder is None)
    assert not lint_wiki(project)["findings"]
    assert ingest(project)["proposal"] is None and len(claims()) == 3

    repo.replace("app/db.py", "30", "60")
    assert f"-- {RULE}" in item_text(review_item(project, ingest(project)["proposal"]))


def test_an_outside_document_loses_what_it_stops_saying_and_adds_only_when_named(
    project, claims, tmp_path, ledger_bytes
):
    new = "Letters must never be posted on Sundays."
    (notes := tmp_path / "notes.md").write_text(listed(RULE, OTHER))
    ingest(project, [notes])
    assert not ingest(project)["warnings"]

    notes.write_text(listed(OTHER, new))
    assert "Name it again" in ingest(project)["warnings"][0]
    assert claims().keys() == {OTHER} and not context(project, TASK)["claims"]
    before = ledger_bytes()
    ingest(project)
    assert ledger_bytes() == before

    ingest(project, [notes])
    assert not ingest(project)["warnings"] and claims().keys() == {OTHER, new}
    notes.unlink()
    ingest(project)
    assert not claims()


def test_a_statement_that_is_pushed_past_the_limit_is_not_retired(repo, project, claims, monkeypatch):
    monkeypatch.setattr("memorix.capture.ingest.documents.MOST_STATEMENTS", 1)
    repo.write({"AGENTS.md": listed(RULE)})
    ingest(project)
    repo.write({"AGENTS.md": listed(OTHER, RULE)})
    assert not ingest(project)["warnings"] and claims().keys() == {OTHER, RULE}


def test_a_conflict_inside_a_code_block_retires_nothing(repo, project, claims):
    def commit(command):
        repo.write({"AGENTS.md": f"Always run the migrations with:\n\n```sh\n{command}\n```\n"})
        repo.commit("Update the guide")

    commit("alembic upgrade base")
    repo.git("checkout", "-b", "theirs")
    commit("alembic upgrade heads")
    repo.git("checkout", "-")
    commit("alembic upgrade head")
    ingest(project)
    before = claims().keys()
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "theirs")
    assert "line 4 starts an unfinished merge" in ingest(project)["warnings"][0]
    assert before and claims().keys() == before


def test_a_document_that_git_ignores_is_read_again_when_it_changes(repo, project, claims):
    repo.write({".gitignore": "CLAUDE.local.md\n", "CLAUDE.local.md": listed(RULE)})
    ingest(project)
    repo.write({"CLAUDE.local.md": listed(OTHER)})
    ingest(project)
    assert claims().keys() == {OTHER}


def test_a_versioned_page_quotes_no_document_before_it_is_committed(make_repo, open_project):
    repo = make_repo({"app.py": "x = 1\n"})
    project = open_project(repo)
    api.init_workspace(project, "knowledge")
    repo.write({"AGENTS.md": "- Never deploy the billing service on a Friday.\n"})

    def proposed():
        api.ingest(project)
        return "Friday" in str([review_item(project, one["id"]) for one in review_queue(project)["items"]])

    assert not proposed()
    repo.commit("Add the rules")
    assert proposed()


def test_no_break_spaces_are_spaces(repo, project, claims):
    text = f"# The rules of this whole project\n\n{listed(RULE, OTHER)}"
    repo.write({"guide.md": text.replace(" ", "\xa0")})
    ingest(project, ["guide.md"])
    assert set(claims()) == {RULE, OTHER}
