"""Each checkout gets the wording that its code bears out, and is told what comes from another branch."""

import json

import pytest

from memorix import api
from memorix.capture.imports.transfer import import_text
from memorix.knowledge.claims import curation
from memorix.knowledge.claims.browsing import browse_claims
from memorix.knowledge.claims.curation import confirm, resolve, restore
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.index.drift import drift
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import accept, review_queue
from memorix.surfaces.wording.claims import answer_text

POOL = """\
class Pool:
    def __init__(self):
        self.timeout = 30

    def acquire(self):
        return self.idle.get()
"""
THIRTY, FIVE = (f"Pool.__init__ sets a timeout of {seconds} seconds." for seconds in (30, 5))
TASK = "Change the timeout in Pool.__init__"


@pytest.fixture
def repo(make_repo):
    return make_repo({"pool.py": POOL, "upload.py": "def upload(data):\n    return send(pack(data))\n"})


@pytest.fixture
def thirty(project, repo):
    """The id of a claim from main, with the branch `quick` checked out, on which 30 has become 5."""
    id_ = api.remember(project, THIRTY)["id"]
    repo.git("checkout", "-qb", "quick")
    repo.replace("pool.py", "30", "5")
    return id_


def leave(repo, to="main"):
    repo.commit("Work")
    repo.git("checkout", "-q", to)


def told(project, task=TASK):
    """The Workset's known claims. Every listing must agree, and nothing may be doubted."""
    workset = api.context(project, task)
    known = [claim["text"] for claim in workset["claims"]]
    assert workset["cautions"] == []
    for listing in (api.check(project), api.search(project, "timeout"), browse_claims(project)):
        assert [(one["text"], one["freshness"]) for one in listing["claims"]] == [
            (text, "current") for text in known
        ]
    return known


def revise(project, id_):
    curation.revise(project, id_, FIVE)


def confirm_then_revise(project, id_):
    confirm(project, id_, reason="Not looked at closely.")
    curation.revise(project, id_, FIVE)


def revise_twice(project, id_):
    curation.revise(project, curation.revise(project, id_, "The pool waits five seconds.")["id"], FIVE)


def store_and_rule(project, id_):
    resolve(project, api.remember(project, FIVE)["id"], "It was lowered.")


def store_and_review(project, id_):
    new = api.remember(project, FIVE)["id"]
    accept(project, review_queue(project)["items"][0]["id"], keep=new)


@pytest.mark.parametrize(
    "change", [revise, confirm_then_revise, revise_twice, store_and_rule, store_and_review]
)
def test_a_branchs_wording_stays_with_its_code(project, repo, thirty, change):
    change(project, thirty)
    assert told(project) == [FIVE]
    leave(repo)
    assert told(project) == [THIRTY]
    tip = repo.git("rev-parse", "quick")
    repo.git("branch", "-D", "quick")
    project.memory.discard_index()
    assert told(project) == [THIRTY]
    assert drift(project.memory.shelf("project")) is None
    repo.git("merge", "--squash", tip)
    assert told(project) == [FIVE]


@pytest.mark.parametrize("change", [revise, confirm_then_revise, revise_twice, store_and_rule])
def test_main_doubts_its_own_wording_when_it_changes_the_code_as_well(project, repo, thirty, change):
    repo.commit("Shorter")
    change(project, thirty)
    repo.git("checkout", "-q", "main")
    repo.replace("pool.py", "30", "60")
    [caution] = api.context(project, TASK)["cautions"]
    assert caution["claims"] == [thirty] and "`30` became `60`" in caution["text"]
    repo.git("checkout", "-qf", "quick")
    repo.replace("pool.py", "5", "6")
    assert [(one["text"], one["freshness"]) for one in api.check(project)["claims"]] == [(FIVE, "changed")]


def test_events_that_do_not_say_what_they_outdate_are_read_by_their_anchors(
    project, repo, thirty, open_project, tmp_path
):
    revise(project, thirty)
    leave(repo)
    records = [json.loads(line) for line in api.export_ledger(project)]
    bare = [{name: value for name, value in one.items() if name not in ("on", "outdated")} for one in records]
    other = open_project(repo, environ={"MEMORIX_DATA_DIR": str(tmp_path / "other"), "MEMORIX_WORKER": "off"})
    import_text(other, "\n".join(map(json.dumps, bare)))
    assert bare != records and told(other) == [THIRTY]


def test_two_worktrees_have_their_own_wordings_at_once(project, repo, thirty, make_repo, open_project):
    trunk = make_repo(name="trunk", git=False)
    repo.git("worktree", "add", "-q", str(trunk.root), "main")
    revise(project, thirty)
    assert (told(open_project(trunk)), told(project)) == ([THIRTY], [FIVE])
    assert THIRTY in trunk.memorix("context", TASK).stdout


def test_a_conflict_that_a_branch_opened_is_none_on_main(project, repo, thirty):
    assert api.remember(project, FIVE)["outcome"] == "conflict"
    leave(repo)
    assert told(project) == [THIRTY]


def test_confirming_on_either_side_takes_nothing_from_the_other(project, repo, thirty):
    confirm(project, thirty, reason="Units of six.")
    leave(repo)
    assert told(project) == [THIRTY]
    repo.commit("More", {"notes.txt": "x"})
    confirm(project, thirty, evidence=["commit:HEAD"])
    repo.git("checkout", "-q", "quick")
    assert told(project) == [THIRTY]


def test_a_claim_that_a_branch_tied_to_a_new_name_is_still_current_on_main(project, repo, thirty):
    repo.replace("pool.py", "__init__", "setup")
    confirm(project, thirty, ["pool.py::Pool.setup"])
    leave(repo)
    assert told(project) == [THIRTY]


def test_a_claim_retired_with_its_code_stays_on_main_until_it_is_retired_there(project, repo, thirty):
    assert "still has its code keeps it" in answer_text(api.forget(project, thirty))
    assert told(project) == []
    leave(repo)
    assert told(project) == [THIRTY]
    api.forget(project, thirty)
    assert told(project) == []


def test_a_correction_that_no_change_of_code_caused_holds_everywhere(project, repo):
    wrong = api.remember(project, "Pool.__init__ sets no timeout.")["id"]
    repo.git("checkout", "-qb", "other")
    curation.revise(project, wrong, THIRTY)
    leave(repo)
    assert told(project) == [THIRTY]


def test_the_wording_that_was_set_aside_can_be_opened_and_restored(project, repo, thirty):
    new = curation.revise(project, thirty, "The timeout is short.")["id"]
    leave(repo)
    shown = show(project, new)
    assert (shown["status"], shown["successor"], shown["set_aside"]) == ("superseded", thirty, True)
    restore(project, new)
    assert [claim["id"] for claim in api.check(project)["claims"]] == [new]


def test_code_that_flips_back_gets_the_latest_words_for_it(project, repo, thirty):
    five = curation.revise(project, thirty, FIVE)["id"]
    repo.replace("pool.py", "5", "30")
    latest = "The timeout of Pool.__init__ is 30 seconds again."
    curation.revise(project, five, latest)
    assert told(project) == [latest]


def test_a_private_page_states_the_wording_of_its_checkout(project, repo, thirty):
    revise(project, thirty)
    leave(repo)
    api.init_workspace(project)
    compile_wiki(project)
    pages = "".join(path.read_text("utf-8") for path in project.workspace().root.glob("pages/**/*.md"))
    assert "30 seconds" in pages and "of 5 seconds" not in pages


def test_a_branchs_revision_of_a_note_on_a_whole_file_stays_there(project, repo):
    old = api.remember(project, "Uploads are compressed.", ["upload.py"])["id"]
    repo.git("checkout", "-qb", "raw")
    repo.replace("upload.py", "pack(data)", "data")
    curation.revise(project, old, "Uploads are sent as they are.")
    leave(repo)
    assert [(one["id"], one["freshness"]) for one in api.check(project)["claims"]] == [(old, "current")]


@pytest.mark.parametrize("committed_first", [True, False])
@pytest.mark.parametrize("anchor", ["upload.py", "upload.py::upload"])
def test_a_note_on_a_file_that_an_unmerged_branch_changed_is_not_known(
    project, repo, anchor, committed_first
):
    repo.git("checkout", "-qb", "raw")
    repo.replace("upload.py", "def upload", "pack = bytes\n\n\ndef upload")
    if committed_first:
        repo.commit("Stop packing")
    api.remember(project, "Uploads are not compressed.", [anchor])
    leave(repo)
    workset = api.context(project, "Are uploads compressed?")
    assert workset["claims"] == []
    assert "noted in branch raw, and upload.py differs here" in workset["prompt"]
    assert api.search(project, "uploads")["claims"][0]["freshness"] == "elsewhere"
    assert "noted in branch raw, and its file differs here" in repo.memorix("check").stdout
    api.init_workspace(project)
    compile_wiki(project)
    pages = "".join(path.read_text("utf-8") for path in project.workspace().root.glob("pages/**/*.md"))
    assert "noted on another branch, and `upload.py` differs here" in pages and "only on" not in pages

    repo.commit(
        "Other work", {"upload.py": "def upload(data):\n    return send(pack(data))\n\n\nLIMIT = 9\n"}
    )
    repo.git("merge", "--squash", "raw")
    repo.commit("Squash")
    [known] = api.context(project, "Are uploads compressed?")["claims"]
    assert (known["freshness"], known["branch"]) == ("current", None)


def test_a_discarded_edit_does_not_make_code_another_branchs(project, repo):
    repo.git("checkout", "-qb", "work")
    repo.commit("Unrelated", {"notes.txt": "x"})
    repo.replace("pool.py", "get()", "pop()")
    api.remember(project, THIRTY)
    repo.git("stash", "-q")
    repo.git("checkout", "-q", "main")
    assert told(project) == [THIRTY]


@pytest.mark.parametrize(
    "merge", [["merge", "queue"], ["merge", "--squash", "queue"], ["cherry-pick", "queue"]]
)
@pytest.mark.parametrize("anchors", [[], ["pool.py"]])
def test_any_other_note_names_its_branch_until_that_is_merged(project, repo, anchors, merge):
    repo.git("checkout", "-qb", "queue")
    api.remember(project, "Jobs wait in Redis.", anchors)
    repo.commit("Queue", {"queue.py": "import redis\n"})
    assert "unmerged" not in api.context(project, "Where do jobs wait in Redis?")["prompt"]
    repo.git("checkout", "-q", "main")
    repo.commit("Meanwhile", {"notes.txt": "x"})
    assert "from unmerged branch queue" in api.context(project, "Where do jobs wait in Redis?")["prompt"]
    assert "from unmerged branch queue" in repo.memorix("search", "redis").stdout
    assert browse_claims(project)["claims"][0]["branch"] == "queue"
    api.init_workspace(project)
    compile_wiki(project)
    pages = project.workspace().root.glob("pages/**/*.md")
    assert any("From unmerged branch queue" in page.read_text("utf-8") for page in pages)
    repo.git(*merge)
    repo.commit("Merge")
    [known] = api.context(project, "Where do jobs wait in Redis?")["claims"]
    assert known["branch"] is None


def test_a_note_from_a_detached_head_is_traced_to_its_branch(project, repo):
    repo.git("checkout", "-qb", "queue")
    repo.git("checkout", "-q", repo.commit("Queue", {"queue.py": "import redis\n"}))
    api.remember(project, "Jobs wait in Redis.")
    repo.git("checkout", "-q", "main")
    assert api.check(project)["claims"][0]["branch"] == "queue"
    api.remember(project, "Jobs wait in Redis.")
    assert api.check(project)["claims"][0]["branch"] is None


def test_a_note_from_main_needs_no_label_on_an_older_branch(project, repo):
    repo.git("branch", "old")
    repo.commit("Queue", {"queue.py": "import redis\n"})
    api.remember(project, "Jobs wait in Redis.")
    repo.git("checkout", "-q", "old")
    assert api.check(project)["claims"][0]["branch"] is None


@pytest.fixture(params=["merge", "diff3"])
def in_conflict(request, repo):
    """A rebase that has stopped at 5 against 60."""
    repo.git("config", "merge.conflictStyle", request.param)
    repo.git("branch", "quick")
    repo.commit("Longer", {"pool.py": POOL.replace("30", "60")})
    repo.git("checkout", "-q", "quick")
    repo.commit("Shorter", {"pool.py": POOL.replace("30", "5")})
    with pytest.raises(Exception, match="rebase"):
        repo.git("rebase", "main")


@pytest.mark.parametrize(
    ("text", "anchors", "edit"),
    [
        (FIVE, [], ("= 5", "= 6")),
        ("Pool.acquire blocks.", [], ("get()", "get_nowait()")),
        ("It blocks.", ["pool.py::Pool.acquire"], ("get()", "get_nowait()")),
    ],
)
def test_a_note_stored_during_a_conflict_is_bound_afterwards(project, repo, in_conflict, text, anchors, edit):
    answer = api.remember(project, text, anchors)
    assert len(answer["anchors"]) == 1 and "pool.py is half-written" in answer_text(answer)

    def freshness():
        return api.check(project)["claims"][0]["freshness"]

    assert freshness() == "unknown"
    repo.write({"pool.py": POOL.replace("30", "5")})
    assert freshness() == "current"
    repo.commit("Shorter")
    repo.git("rebase", "--continue")
    repo.replace("pool.py", *edit)
    assert freshness() == "changed"


def test_it_is_not_bound_to_a_resolution_that_contradicts_it(project, repo, in_conflict):
    api.remember(project, FIVE)
    repo.write({"pool.py": POOL.replace("30", "60")})
    assert "`5` became `60`" in api.context(project, TASK)["cautions"][0]["text"]


def test_nor_to_another_worktrees_code(project, repo, in_conflict, make_repo, open_project):
    api.remember(project, "Pool.acquire blocks.")
    trunk = make_repo(name="trunk", git=False)
    repo.git("worktree", "add", "-q", str(trunk.root), "main")
    assert api.check(open_project(trunk))["claims"][0]["freshness"] == "unknown"
