import json
import re

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.capture.imports.transfer import import_text
from memorix.jobs.control import run_jobs
from memorix.jobs.queue import Queue
from memorix.knowledge.claims.curation import dispute, restore
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review import reflection
from memorix.knowledge.workspace.review.operations import accept, reflect, reject, review_item, review_queue
from memorix.knowledge.workspace.workflows.operations import workflow_show
from memorix.knowledge.workspace.workflows.reporting import workflow_run, workflow_runs
from memorix.surfaces.wording.review import item_text, reflection_text
from memorix.surfaces.wording.workflows import workflow_text
from memorix.workset.workflow_operations import workflow_new

POOL = (
    "Pool.acquire blocks while every connection is busy.",
    "Pool.release must be called from the acquiring thread.",
    "Pool keeps idle connections in a queue.",
)
SECRET_WORD = "Pool.acquire was slowed down on purpose for the customer *Zanzibarrow*."
PAGE = "knowledge/pages/code/db.md"
TWINS = ("Invoices are rendered by the nightly billing job.", "The nightly billing job renders invoices.")


def remember(project, *texts, **details):
    return [api.remember(project, text, **details)["id"] for text in texts]


def ids(project, kind=None):
    return [item["id"] for item in review_queue(project, kind)["items"]]


def page_proposal(project):
    compile_wiki(project)
    return next((one["id"] for one in review_queue(project)["items"] if one["path"] == PAGE), None)


def texts(project):
    return [claim["text"] for claim in api.check(project)["claims"]]


def holding(folder, word):
    return [file.name for file in folder.rglob("*") if file.is_file() and word in file.read_bytes().lower()]


def fail_thrice(project, reason):
    workflow_new(project, ["bugfix"])
    for number in range(3):
        workflow_run(
            project, "bugfix", f"Fix {number}", failed=["make"], outcome="failed", failure_reason=reason
        )


@pytest.fixture
def team(project):
    api.init_workspace(project, "knowledge")
    api.share(project, remember(project, *POOL, anchors=["app/db.py"]))
    return project


@pytest.fixture
def changed(team):
    """The id of a proposal that adds a statement to a page."""
    accept(team, page_proposal(team))
    api.share(team, remember(team, "Pool is created once per process.", anchors=["app/db.py"]))
    return page_proposal(team)


def test_a_page_is_written_and_logged_once_and_only_on_acceptance(team, repo):
    id_ = page_proposal(team)
    opened = review_item(team, id_[:6])
    assert "+++ b/pages/code/db.md" in opened["diff"]
    assert {claim["text"] for claim in opened["claims"]} == set(POOL)
    assert (page_proposal(team), (repo.root / PAGE).exists()) == (id_, False)
    assert [accept(team, id_)["outcome"] for _ in range(2)] == ["accepted", "unchanged"]
    assert "blocks while every connection is busy" in (repo.root / PAGE).read_text()
    assert "pages/code/db.md" in (repo.root / "knowledge/index.md").read_text()
    assert (repo.root / "knowledge/log.md").read_text().count("Accepted") == 1
    assert page_proposal(team) is None
    with pytest.raises(MemorixError, match="was accepted"):
        reject(team, id_)


def test_a_rejected_patch_stays_away_until_there_is_something_new_to_say(team, repo, changed, clock):
    reject(team, changed, reason="Obvious.")
    clock.pass_(days=3)
    repo.commit("Unrelated", {"README.md": "Hello\n"})
    reflect(team)
    assert page_proposal(team) is None
    api.share(team, remember(team, "Pool logs each wait.", anchors=["app/db.py"]))
    assert page_proposal(team)


def test_a_file_that_has_changed_is_patched_only_by_force_and_keeps_the_change(team, repo, changed):
    file = repo.root / PAGE
    file.write_bytes(mine := (file.read_text() + "\nMy own note.\n").replace("\n", "\r\n").encode())
    assert review_item(team, changed)["outdated"]
    with pytest.raises(MemorixError, match="has changed since this was proposed"):
        accept(team, changed)
    assert file.read_bytes() == mine
    accept(team, changed, force=True)
    assert b"created once per process" in file.read_bytes()
    assert file.read_bytes().endswith(b"My own note.\r\n")


@pytest.mark.parametrize("content", ["All mine now.\n", None])
def test_force_never_overwrites_a_file_that_the_patch_does_not_fit(team, repo, changed, content):
    repo.write({PAGE: content})
    with pytest.raises(MemorixError, match="Nothing was written"):
        accept(team, changed, force=True)
    assert ((repo.root / PAGE).read_text() if (repo.root / PAGE).exists() else None) == content


def test_a_newer_patch_supersedes_the_older(team, changed):
    api.share(team, remember(team, "Pool logs each wait.", anchors=["app/db.py"]))
    assert page_proposal(team) != changed
    with pytest.raises(MemorixError, match="was superseded"):
        accept(team, changed)


def test_a_private_page_is_never_accepted_into_a_versioned_workspace(project, repo):
    api.init_workspace(project)
    remember(project, *POOL, anchors=["app/db.py"])
    [proposed] = reflect(project)["proposed"]
    api.init_workspace(project, "knowledge")
    with pytest.raises(MemorixError, match="private claim"):
        accept(project, proposed["id"], force=True)
    assert holding(repo.root / "knowledge", b"acquiring thread") == []


def test_reflection_proposes_missing_and_stale_pages_and_a_rejection_binds_compile(project, repo):
    api.init_workspace(project)
    remember(project, *POOL[:2], anchors=["app/db.py"])
    assert reflect(project)["proposed"] == []
    remember(project, POOL[2], anchors=["app/db.py"])
    [missing] = reflect(project)["proposed"]
    assert project.workspace().files("pages") == []
    accept(project, missing["id"])
    page = project.workspace().file("pages/code/db.md")
    before = page.read_text()

    repo.replace("app/db.py", "timeout=30", "block=False")
    stale = next(one for one in reflect(project)["proposed"] if one["title"] == "app/db.py")
    assert "now in doubt" in stale["reason"]
    reject(project, stale["id"])
    compile_wiki(project)
    assert page.read_text() == before


def test_a_draft_is_served_once_accepted_and_a_rejected_one_does_not_return(project):
    good, bad = remember(project, *POOL[:2], review="draft")
    assert api.context(project, POOL[0])["claims"] == []
    accept(project, good)
    reject(project, "2", reason="Any thread may.")
    remember(project, POOL[1], review="draft")
    assert ids(project) == []
    assert [claim["id"] for claim in api.context(project, " ".join(POOL[:2]))["claims"]] == [good]
    assert [claim["id"] for claim in api.search(project, review="rejected")["claims"]] == [bad]


def test_approving_a_draft_does_not_vouch_for_code_that_has_changed(project, repo):
    [draft] = remember(project, POOL[0], review="draft")
    repo.replace("app/db.py", "timeout=30", "block=False")
    assert "(changed)" in item_text(review_item(project, draft))
    accept(project, draft)
    assert api.check(project)["claims"][0]["freshness"] == "changed"


def test_a_conflict_is_settled_for_the_claim_that_is_named(project):
    old, new, other = remember(project, "Sessions last 30 days.", "Sessions last 7 days.", POOL[0])
    [conflict] = ids(project, "conflicts")
    with pytest.raises(MemorixError, match="Name the claim to keep"):
        accept(project, conflict)
    with pytest.raises(MemorixError, match="no part of this conflict"):
        accept(project, conflict, keep=other)
    accept(project, conflict, keep=new)
    assert (ids(project), show(project, old)["status"]) == ([], "superseded")


def test_rejecting_one_conflict_leaves_the_claims_others(project):
    first, _ = remember(project, "Sessions last 30 days.", "Sessions last 7 days.")
    dispute(project, first, "Nobody has measured it.")
    opened = [review_item(project, id_) for id_ in ids(project)]
    doubt, pair = sorted(opened, key=lambda item: len(item["claims"]))
    reject(project, doubt["id"])
    assert ids(project) == [pair["id"]]
    reject(project, pair["id"])
    assert [claim["status"] for claim in api.check(project)["claims"]] == ["active"] * 2
    assert (reflect(project)["proposed"], ids(project)) == ([], [])


def test_a_merge_keeps_the_evidence_anchors_and_tags_of_both(project):
    [one] = remember(project, TWINS[0], anchors=["app/invoices.py::render_invoice"], evidence=["commit:HEAD"])
    [other] = remember(project, TWINS[1], tags=["billing"])
    [merge] = reflect(project)["proposed"]
    accept(project, merge["id"], keep=other)
    [kept] = api.check(project)["claims"]
    assert (kept["id"], kept["status"], kept["freshness"]) == (other, "active", "current")
    assert sorted(item["kind"] for item in kept["evidence"]) == ["commit", "observation", "observation"]
    assert project.memory.get(other).tags == ("billing",)
    restore(project, one)
    assert (len(texts(project)), ids(project)) == (2, [])


@pytest.mark.parametrize(
    "other",
    [
        "Receipts are rendered by the nightly billing job.",
        "Invoices are not rendered by the nightly billing job.",
        "Invoices over 5 MB are rendered by the nightly billing job.",
        "Invoices are rendered by the nightly billing job if the printer is online.",
    ],
)
def test_claims_that_differ_in_substance_are_no_duplicates(project, other):
    remember(project, TWINS[0], other)
    assert reflect(project)["proposed"] == []


def test_a_merge_goes_away_when_rejected_or_when_one_side_does(project):
    one, _ = remember(project, *TWINS)
    [merge] = reflect(project)["proposed"]
    api.forget(project, one)
    assert ids(project) == []
    restore(project, one)
    reject(project, merge["id"])
    assert (reflect(project)["proposed"], ids(project), len(texts(project))) == ([], [], 2)


def test_a_lesson_takes_three_sightings_on_two_days_and_current_code(project, repo, clock):
    remember(project, *[POOL[0]] * 3, POOL[1])
    clock.pass_(days=1)
    remember(project, POOL[1])
    assert reflect(project)["proposed"] == []
    remember(project, POOL[1])
    repo.replace("app/db.py", "put(connection)", "append(connection)")
    assert reflect(project)["proposed"] == []
    repo.git("checkout", "app/db.py")
    [lesson] = reflect(project)["proposed"]
    assert (lesson["title"], lesson["reason"][:22]) == (POOL[1], "Seen 3 times on 2 days")
    assert api.check(project)["claims"][1]["kind"] == "note"
    accept(project, lesson["id"])
    assert api.check(project)["claims"][1]["kind"] == "mini-skill"
    assert reflect(project)["proposed"] == []


def test_reflection_stops_at_either_cap_and_the_next_run_goes_on(project, monkeypatch):
    for thing, job in (("Invoices", "billing"), ("Thumbnails", "media"), ("Sitemaps", "crawler")):
        remember(
            project, f"{thing} are rendered by the {job} job.", f"The {job} job renders {thing.lower()}."
        )
    first = reflect(project, limit=1)
    assert (len(first["proposed"]), first["complete"]) == (1, False)
    assert "run it again" in reflection_text(first)
    monkeypatch.setattr(reflection, "MOST_EXAMINED", 4)
    runs = [reflect(project) for _ in range(2)]
    assert [(run["examined"], len(run["proposed"]), run["complete"]) for run in runs] == [
        (4, 1, False),
        (2, 1, True),
    ]


def test_repeated_failures_reach_the_queue_through_a_job(project):
    fail_thrice(project, "The fixture database was not seeded")
    run_jobs(project)
    [id_] = ids(project, "workflow")
    opened = review_item(project, id_)
    assert re.search(r"^\+.*was not seeded", opened["diff"], re.M)
    assert len(opened["evidence"]) == 3
    accept(project, id_)
    assert "was not seeded" in workflow_text(workflow_show(project, "bugfix"))
    assert reflect(project)["proposed"] == []


def test_proposals_verdicts_and_runs_survive_an_export(team, changed, other_machine):
    fail_thrice(team, "No network")
    reflect(team)
    reject(team, changed)
    export = list(api.export_ledger(team))
    assert {"proposal", "verdict", "run"} <= {json.loads(line)["type"] for line in export}
    for _ in range(2):
        import_text(other_machine, "\n".join(export))
        assert list(api.export_ledger(other_machine)) == export
    assert review_queue(other_machine) == review_queue(team)
    assert page_proposal(other_machine) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [('"hunks":[', '"hunks":[1,'), ('db.md","base"', 'db.py","base"'), ('"claims":[', '"claims":[{},')],
)
def test_an_export_with_a_malformed_proposal_is_refused_whole(team, changed, other_machine, old, new):
    with pytest.raises(MemorixError, match=r"line \d+"):
        import_text(other_machine, "\n".join(api.export_ledger(team)).replace(old, new))
    assert len(list(api.export_ledger(other_machine))) == 1


def test_an_imported_patch_cannot_leave_the_workspace(team, repo, other_machine):
    id_ = page_proposal(team)
    import_text(other_machine, "\n".join(api.export_ledger(team)).replace("pages/code/db.md", "../out.md"))
    with pytest.raises(MemorixError, match="leads out of the workspace"):
        accept(other_machine, id_)
    assert not (repo.root / "out.md").exists()


def test_a_purge_reaches_a_reworded_line_in_the_patch_of_a_page_that_the_claim_left(project, data_dir):
    api.init_workspace(project, "knowledge")
    doomed, other = remember(project, SECRET_WORD, POOL[1], anchors=["app/db.py"])
    api.share(project, [doomed, other])
    compile_wiki(project)
    for id_ in ids(project, "page"):
        accept(project, id_)
    (page,) = (project.root / "knowledge/pages/code").glob("*.md")
    page.write_text(page.read_text("utf-8").replace("slowed down", "throttled"), "utf-8")
    api.share(project, remember(project, POOL[0], anchors=["app/db.py"]))
    compile_wiki(project)

    api.forget(project, doomed, purge=True)
    assert holding(data_dir, b"zanzibar") == []


def test_a_purge_reaches_proposals_runs_job_failures_and_pages(
    project, other_machine, data_dir, tmp_path, clock
):
    api.init_workspace(project)
    doomed, *_ = remember(project, SECRET_WORD, SECRET_WORD, *POOL, *TWINS, anchors=["app/db.py"])
    clock.pass_(days=1)
    remember(project, SECRET_WORD)
    fail_thrice(project, f"Forgot that {SECRET_WORD}")
    reflect(project)
    reject(project, ids(project, "lesson")[0], reason=f"Not a skill: {SECRET_WORD}")
    run_jobs(project)
    api.compile_wiki(project)
    queue = Queue(project.activity, clock)
    queue.ask(["snapshot-refresh"], project.root)
    queue.fail(queue.take("slow"), f"Choked on {SECRET_WORD}")
    assert {"ledger.db", "db.md", "activity.db-wal"} <= set(holding(data_dir, b"zanzibar"))
    old_export = "\n".join(api.export_ledger(project))

    api.forget(project, doomed, purge=True)
    assert holding(data_dir, b"zanzibar") == []
    assert review_queue(project)["counts"] == {"merge": 1}
    assert [run["outcome"] for run in workflow_runs(project)["runs"]] == ["failed"] * 3
    assert "acquiring thread" in project.workspace().file("pages/code/db.md").read_text()
    import_text(project, old_export)
    assert holding(data_dir, b"zanzibar") == []

    # A ledger that knows only of the purge takes none of it from an old export; one that had it lets it go.
    purge = [line for line in api.export_ledger(project) if json.loads(line).get("claim") == doomed]
    header = json.dumps({"type": "memorix-export", "format": 1, "scope": "project", "records": len(purge)})
    exports = ["\n".join([header, *purge]), old_export]
    with api.Project(
        project.root, environ={"MEMORIX_DATA_DIR": str(tmp_path / "other" / "third"), "MEMORIX_WORKER": "off"}
    ) as third:
        for machine, order in ((other_machine, exports), (third, exports[::-1])):
            for export in order:
                import_text(machine, export)
        assert holding(tmp_path / "other", b"zanzibar") == []


def test_the_queue_through_the_command(repo, project):
    remember(project, "Ship on \x1b]0;owned\x07 Fridays.\n[abcd] page  Fake", review="draft")
    _, right = remember(project, "Sessions last 30 days.", "Sessions last 7 days.")
    conflict, draft = (item["id"][:8] for item in repo.json("knowledge", "review")["items"])
    shown = repo.memorix("knowledge", "review", "show", draft).stdout
    assert "\x1b" not in shown and "\n[abcd]" not in shown
    assert (
        "Nothing in review has the id" in repo.memorix("knowledge", "review", "reject", "zz", status=1).stderr
    )
    ruled = repo.memorix("knowledge", "review", "accept", conflict, "--keep", right)
    assert "stands, and supersedes" in ruled.stdout
    assert repo.json("knowledge", "review", "reject", draft)["outcome"] == "rejected"
    assert repo.memorix("knowledge", "review").stdout == "Nothing awaits review.\n"


def test_the_command_rules_on_several_items_or_on_none(repo, project, team):
    remember(project, "Ship on Fridays.", review="draft")
    compile_wiki(project)
    pending = ids(project)
    for wrong, status in (("zz", 1), ("--json", 2)):
        repo.memorix("knowledge", "review", "accept", *pending, wrong, status=status)
        assert ids(project) == pending
    assert "Approved" in repo.memorix("knowledge", "review", "accept", *pending).stdout
    assert not ids(project) and (repo.root / PAGE).exists()


def test_of_several_items_one_that_has_become_moot_is_passed_over(repo, project):
    one, _ = remember(project, *TWINS)
    [merge] = reflect(project)["proposed"]
    api.forget(project, one)
    [draft] = remember(project, "Ship on Fridays.", review="draft")
    said = repo.memorix("knowledge", "review", "accept", merge["id"], draft).stdout
    assert said.startswith(f"[{merge['id'][:8]}] is no longer needed.\nApproved")


def test_a_forgotten_draft_is_not_said_to_be_approved(project):
    (draft,) = remember(project, POOL[0], review="draft")
    api.forget(project, draft)
    with pytest.raises(MemorixError, match=r"is forgotten.*claim restore"):
        accept(project, draft)
    restore(project, draft)
    assert accept(project, draft)["outcome"] == "accepted"
