"""Branches, rewritten history and unfinished edits."""

from dataclasses import replace

import pytest

from memorix.codegraph import providers
from memorix.codegraph.anchors import Change

POOL = """
    import time

    TIMEOUT = 30


    class Pool:
        def acquire(self, key):
            time.sleep(self.backoff * 2)
            return self.idle.pop(key, timeout=30)

        def release(self, connection):
            self.idle.append(connection)
"""
RETRY = "def backoff(attempt):\n    return min(BASE * 2**attempt, CEILING)\n"
ACQUIRE = "pool.py::Pool.acquire"


@pytest.fixture
def repo(make_repo):
    return make_repo({"pool.py": POOL})


@pytest.fixture
def on_branch(repo, note):
    """A claim about a function that only the branch `retry` has."""
    repo.git("switch", "-qc", "retry")
    repo.commit("Add backoff", {"retry.py": RETRY})
    made = note(repo, "retry.py::backoff")
    repo.git("switch", "-q", "main")
    return made


def clone(repo, make_repo, *options):
    copy = make_repo(name="copy", git=False)
    copy.git("clone", "-q", *options, repo.root.as_uri(), ".")
    return copy


def test_a_revert_makes_a_claim_current_again(repo, note):
    made = note(repo, ACQUIRE)
    repo.replace("pool.py", "* 2", "* 3")
    repo.commit()
    assert made.state() == "changed"
    repo.replace("pool.py", "append", "insert")
    repo.replace("pool.py", "* 3", "* 2")
    assert made.state() == "current"


def test_code_on_an_unmerged_branch_is_elsewhere_until_the_branch_is_deleted(repo, on_branch):
    assert (on_branch.state(), on_branch.change().summary) == ("elsewhere", "only in branch retry")
    repo.git("branch", "-qD", "retry")
    assert on_branch.state() == "gone"


def test_a_branch_that_has_its_own_version_of_a_function_is_elsewhere(repo, note):
    repo.git("switch", "-qc", "faster")
    repo.replace("pool.py", "* 2", "* 1")
    repo.commit()
    made = note(repo, ACQUIRE)
    repo.git("switch", "-q", "main")
    assert made.state() == "elsewhere"


def test_uncommitted_code_in_another_worktree_is_elsewhere(repo, make_repo, note, open_project):
    other = make_repo(name="other", git=False)
    repo.git("worktree", "add", "-q", str(other.root))
    other.write({"retry.py": RETRY})
    made = note(other, "retry.py::backoff")
    assert made.change(open_project(repo)).summary == "only in worktree other"


@pytest.mark.parametrize("how", ["squash", "rebase", "cherry-pick"])
def test_rewritten_history_is_judged_by_content(repo, on_branch, how):
    repo.commit("Meanwhile", {"other.py": "x = 1\n"})
    if how == "squash":
        repo.git("merge", "-q", "--squash", "retry")
        repo.commit("Add backoff (#1)")
    elif how == "rebase":
        repo.git("rebase", "-q", "main", "retry")
        repo.git("switch", "-q", "main")
        repo.git("merge", "-q", "retry")
    else:
        repo.git("cherry-pick", "retry")
    assert on_branch.state() == "current"
    repo.replace("retry.py", "2**", "3**")
    commit = repo.commit("Back off faster")
    # The old branch still has it, but so did our own history.
    assert (on_branch.state(), on_branch.change().commit) == ("changed", commit)


def test_an_old_branch_does_not_excuse_a_change_made_here(repo, note):
    made = note(repo, ACQUIRE)
    repo.git("branch", "release")
    repo.commit("Drop the pool", {"pool.py": None})
    assert made.state() == "gone"


def test_a_shallow_clone_judges_and_explains_but_blames_no_commit(repo, note, make_repo, open_project):
    made = note(repo, ACQUIRE, text="The timeout is 30 s.")
    untouched = note(repo, "pool.py::Pool.release")
    repo.replace("pool.py", "timeout=30", "timeout=60")
    repo.commit("Wait longer")
    repo.commit("Unrelated", {"other.py": "x = 1\n"})
    shallow = open_project(clone(repo, make_repo, "--depth=1"))
    assert untouched.state(shallow) == "current"
    assert made.change(shallow) == Change("`30` became `60`", None, None, True, False)


def test_a_shallow_clone_follows_a_move(repo, note, make_repo, open_project):
    made = note(repo, ACQUIRE)
    repo.commit("Move", {"pool.py": None, "db/connections.py": POOL})
    shallow = open_project(clone(repo, make_repo, "--depth=1"))
    assert made.state(shallow) == "moved db/connections.py::Pool.acquire"


def test_a_clone_with_crlf_line_ends_is_current(repo, note, make_repo, open_project):
    repo.commit("Add a text", {"help.py": 'def usage():\n    return """one\n    two"""\n'})
    made = note(repo, "help.py::usage", "pool.py", text="TIMEOUT is 30")
    copy = clone(repo, make_repo, "-c", "core.autocrlf=true")
    copy.write({"help.py": b"\xef\xbb\xbf# New\r\n" + (copy.root / "help.py").read_bytes()})
    assert {status.state for status in made.statuses(open_project(copy))} == {"current"}


def test_a_file_left_out_of_a_sparse_checkout_is_unknown(repo, note):
    repo.commit("Add backoff", {"lib/retry.py": RETRY})
    made = note(repo, "lib/retry.py::backoff")
    repo.git("sparse-checkout", "set", "docs")
    assert made.change().summary == "can't be checked: its file is not checked out"


def test_a_merge_is_looked_into_for_the_commit(repo, note):
    made = note(repo, ACQUIRE)
    repo.git("switch", "-qc", "topic")
    repo.replace("pool.py", "* 2", "* 3")
    commit = repo.commit("Sleep longer")
    repo.replace("pool.py", "append", "insert")
    repo.commit("Release to the front")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "topic")
    assert made.change()[1:3] == (commit, "Sleep longer")


def test_the_commit_is_the_one_that_made_the_change_and_not_the_later_move(repo, note):
    made = note(repo, ACQUIRE, text="The timeout is 30 s.")
    repo.replace("pool.py", "timeout=30", "timeout=60")
    commit = repo.commit("Wait longer")
    repo.git("mv", "pool.py", "connections.py")
    repo.commit("Rename")
    assert made.state() == "changed connections.py::Pool.acquire"
    assert made.change().commit == commit


def test_the_last_of_several_commits_is_not_given_all_the_blame(repo, note):
    made = note(repo, ACQUIRE)
    repo.replace("pool.py", "* 2", "* 3")
    repo.commit("Sleep longer")
    repo.replace("pool.py", "pop", "get")
    repo.commit("Keep it idle")
    assert made.change().summary == "`2` became `3`; `pop` became `get`; partly in earlier commits"
    assert made.change().subject == "Keep it idle"


def test_the_commit_that_deleted_a_function_is_named_though_its_file_went_later(repo, note):
    made = note(repo, "pool.py::Pool.release")
    repo.replace("pool.py", "def release(self, connection):\n        self.idle.append(connection)", "")
    commit = repo.commit("Never release")
    repo.commit("Drop the pool", {"pool.py": None})
    assert made.change()[:2] == ("deleted", commit)


def test_a_claim_learned_on_uncommitted_code_survives_the_commit(repo, note):
    repo.write({"retry.py": RETRY})
    made = note(repo, "retry.py::backoff", text="The delay doubles: the factor is 2.")
    repo.commit("Add backoff", {"retry.py": "import math\n" + RETRY})
    assert made.state() == "current"
    repo.replace("retry.py", "2**", "3**")
    assert made.change() == Change("`2` became `3`", None, None, True, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("timeout=30)", "timeout="),
        ("def acquire(self, key):", "def acquire(self, key"),
        ("class Pool:", "class Pool("),
        ("import time", 'import time\n"""Not closed yet'),
        ("        time.sleep(self.backoff * 2)\n        return self.idle.pop(key, timeout=30)\n", ""),
    ],
)
def test_a_half_written_file_is_never_changed_or_gone(repo, note, old, new):
    made = note(repo, ACQUIRE)
    repo.replace("pool.py", old, new)
    assert made.state() in ("unknown", "current")


def test_a_half_written_neighbour_hides_neither_sameness_nor_change(repo, note):
    made = note(repo, "pool.py::TIMEOUT")
    repo.replace("pool.py", "append(connection)", "append(")
    assert made.state() == "current"
    repo.replace("pool.py", "TIMEOUT = 30", "TIMEOUT = 60")
    assert made.state() == "changed"


def test_a_folder_without_git_is_judged_too(make_repo, note):
    repo = make_repo({"pool.py": POOL}, git=False)
    made = note(repo, ACQUIRE, text="The timeout is 30 s.")
    repo.write({"pool.py": None, "db.py": POOL})
    assert made.state() == "moved db.py::Pool.acquire"
    repo.write({"pool.py": POOL.replace("=30", "=60"), "db.py": None})
    assert made.change() == Change("`30` became `60`", None, None, True, False)


@pytest.mark.parametrize("lost", [{}, {"blob": "1" * 40}])
def test_after_a_grammar_upgrade_the_old_text_is_hashed_again(repo, note, lost):
    made = note(repo, ACQUIRE)
    made.anchors = [replace(made.anchors[0], scheme="0.1 python 0.1", shape="of the old kind", **lost)]
    repo.replace("pool.py", "append", "insert")
    assert made.state() == "current"
    repo.replace("pool.py", "* 2", "* 3")
    assert made.state() == "changed"


def test_with_too_little_kept_to_hash_again_it_is_unknown(repo, note):
    made = note(repo, ACQUIRE)
    made.anchors = [replace(made.anchors[0], scheme="0.1 python 0.1", blob="1" * 40, partial=True)]
    assert made.state() == "current"  # the same hash is proof, whatever made it
    made.anchors = [replace(made.anchors[0], shape="of the old kind")]
    assert made.state() == "unknown"


@pytest.mark.parametrize("readable_at_first", [True, False])
def test_a_sound_file_that_defeats_the_grammar_is_still_judged(make_repo, note, readable_at_first):
    methods = "".join(f"  fun step{n}(a: Int) {{\n    go({n})\n  }}\n" for n in range(4))
    readable = f"class Job {{\n{methods}}}\n"
    unreadable = readable.replace("{\n", '{\n  context(a: A) fun odd() = $$"x" when when\n', 1)
    assert providers.outline("Job.kt", unreadable.encode()).provider == "lite"
    before, after = (readable, unreadable) if readable_at_first else (unreadable, readable)
    repo = make_repo({"Job.kt": before})
    same, edited = note(repo, "Job.kt::Job.step1"), note(repo, "Job.kt::Job.step2")
    repo.commit("Edit", {"Job.kt": after.replace("go(2)", "go(7)")})
    assert (same.state(), edited.state(), edited.change().summary) == ("current", "changed", "`2` became `7`")
