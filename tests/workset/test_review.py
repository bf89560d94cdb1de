"""The Workset of a change: its symbols, what it leaves behind, what it goes against and what it lacks."""

import pytest

from memorix import api

FILES = {
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "app/pool.py": """
        TIMEOUT = 30

        class Pool:
            def acquire(self, name):
                return self.connections.pop(name, TIMEOUT)

            def release(self, connection):
                self.connections.append(connection)

        def make_pool():
            return Pool()
    """,
    "app/jobs.py": """
        from app.pool import make_pool

        def run_job(name):
            return make_pool().acquire(name)

        def run_all(pool):
            return pool.acquire(
                "all",
            )
    """,
    "app/locks.py": "def hold(lock):\n    lock.acquire()\n",
    "app/diff.py": "def review_diff(diff):\n    return diff.splitlines()\n",
    "tests/test_pool.py": "from app.pool import Pool\n\ndef test_release():\n    assert Pool().release\n",
}


@pytest.fixture
def review(project):
    return lambda task="review my diff": api.context(project, task)


def starts(workset):
    return {one["path"]: [symbol["name"] for symbol in one["symbols"]] for one in workset["start"]}


def cautions(workset):
    return [one["text"] for one in workset["cautions"]]


def also(workset):
    return {one["path"]: one["reason"] for one in workset["also"]}


def fix_often(repo, along, times=6):
    for n in range(times):
        repo.replace("app/pool.py", "self.connections.append(", f"self.f{n}(); self.connections.append(")
        repo.commit(f"Fix the pool's fault {n}", along(n))


def edit_pool(repo):
    repo.replace("app/pool.py", "    return Pool()", "    if TIMEOUT > 0:\n        return Pool()")


def test_it_is_about_what_the_branch_and_the_worktree_change(repo, review):
    repo.git("checkout", "-qb", "topic")
    edit_pool(repo)
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.commit("Someone else's", {"app/other.py": "def other():\n    pass\n"})
    repo.git("checkout", "-q", "topic")
    repo.git("merge", "-q", "--no-edit", "main")
    repo.replace("app/locks.py", "acquire()", "acquire(1)")

    assert starts(review()) == {"app/pool.py": ["make_pool"], "app/locks.py": ["hold"]}
    assert review()["verify"][0]["command"].endswith("pytest tests/test_pool.py")
    assert "not run since the last edit" in review()["prompt"]
    assert [*starts(review("review my uncommitted changes"))] == ["app/locks.py"]


def test_our_own_setup_is_no_part_of_it(repo, review):
    repo.commit("Instruct", {"AGENTS.md": "Be brief.\n"})
    repo.memorix("setup", "--agent", "all")
    assert cautions(review()) == [
        "There is no change to review: nothing is uncommitted, or only on this branch."
    ]

    repo.replace("AGENTS.md", "brief", "kind")
    assert [*starts(review())] == ["AGENTS.md"]


def test_a_task_about_the_projects_own_diffs_is_searched_as_any_other(repo, review):
    edit_pool(repo)
    assert review("review_diff drops the last line of a diff")["start"][0]["path"] == "app/diff.py"


def test_the_untouched_calls_of_a_changed_signature_are_named_and_a_namesakes_are_not(repo, review):
    repo.replace("app/pool.py", "acquire(self, name)", "acquire(self, name, owner)")
    assert cautions(review()) == [
        "Pool.acquire has another signature; not touched: app/jobs.py:4,7 (run_job)."
    ]

    repo.replace("app/jobs.py", '"all",', '"all", None,')
    assert cautions(review()) == ["Pool.acquire has another signature; not touched: app/jobs.py:4 (run_job)."]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {"make_pool": "new_pool"},
            ["make_pool is now new_pool, but is still used: app/jobs.py:1,4 (run_job)."],
        ),
        (
            {"def make_pool():\n    return Pool()": ""},
            ["make_pool is removed, but still used: app/jobs.py:1,4 (run_job)."],
        ),
        ({"make_pool": "new_pool", "return Pool()": "return Pool()\n\nmake_pool = new_pool"}, []),
        ({"def make_pool():\n    return Pool()": "from app.making import make_pool"}, []),
        ({"acquire(self, name)": "acquire(self, name: str)"}, []),
    ],
)
def test_a_lost_name_that_is_still_used_is_told(repo, review, files, said):
    for old, new in files.items():
        repo.replace("app/pool.py", old, new)
    assert cautions(review()) == said


@pytest.mark.parametrize(
    ("path", "old", "new", "how"),
    [
        ("a.py", "def f(a, **kw):\n    pass", "def f(a, b=(1, 2), **kw):\n    pass", "widened"),
        ("a.py", "def f(a):\n    pass", "async def f(a):\n    pass", "signature"),
        ("a.ts", "const f = (a: M<A, B>) => { g() }", "const f = (a: M<A, B>, b?: B) => { g() }", "widened"),
        ("a.js", "const f = a => g(1)", "const f = a => g(1, 2)", "edited"),
        (
            "a.go",
            "package a\nfunc F() int { return 1 }",
            "package a\nfunc F() (int, error) { return 1 }",
            "signature",
        ),
        ("a.rs", "fn f<'a>(a: &'a str, b: u8) {}", "fn f<'a>(a: &'a str) {}", "signature"),
        ("a.rb", "def f?(a)\n  1\nend", "def f?(a, b: 2)\n  1\nend", "widened"),
        ("A.java", "class A { void f(int a) {} }", "class A { void f(long a) {} }", "signature"),
    ],
)
def test_a_signature_is_read_in_each_language(path, old, new, how):
    from memorix.workset.review.differences import Difference

    assert [one.how for one in Difference(path, old.encode(), new.encode()).symbols] == [how]


def test_it_tells_the_claims_and_rules_that_this_change_goes_against(repo, project, review):
    timeout = api.remember(project, "The pool's TIMEOUT is 30 seconds.", ["app/pool.py::TIMEOUT"])["id"]
    rule = api.remember(project, "Never call `print()`; use the logger.")["id"]
    kept = api.remember(project, "A connection is released only once.", ["app/pool.py::Pool.release"])["id"]
    repo.replace("app/pool.py", "= 30", "= 60")
    repo.replace("app/pool.py", "append(connection)", "append(connection)\n        print(connection)")

    workset = review()
    assert [one["claims"] for one in workset["cautions"]][:2] == [[timeout], [rule]]
    assert "contradicts" in cautions(workset)[0] and "app/pool.py:9 breaks this rule" in cautions(workset)[1]
    assert kept[:4] in workset["prompt"]

    repo.commit()
    edit_pool(repo)
    assert cautions(review()) == []


def test_also_names_what_such_changes_bring_until_this_one_has_it(repo, review):
    fix_often(
        repo,
        lambda n: {f"changelog/{n}.bugfix.rst": "Fixed.", "tests/test_pool.py": f"def test_{n}(): ...\n"},
    )
    edit_pool(repo)
    assert also(review("anything I forgot before the PR?")) == {
        "changelog/": "6 of 6 changes like this come with a changelog entry, such as 5.bugfix.rst",
        "tests/test_pool.py": "6 of 6 changes like this come with a test",
    }

    repo.write({"changelog/7.bugfix.rst": "Fixed.", "tests/test_new.py": "def test_new(): ...\n"})
    assert also(review()) == {}


def test_a_change_of_comments_needs_nothing(repo, review):
    fix_often(repo, lambda n: {"CHANGES.md": f"Fixed {n}."})
    repo.replace("app/pool.py", "class Pool:", 'class Pool:  # of connections\n    """Shared."""\n')
    workset = review()
    assert (workset["start"][0]["reason"], workset["also"]) == ("only comments or layout", [])


def test_a_merged_branch_counts_as_one_change(repo, review):
    for n in range(4):
        repo.git("checkout", "-qb", f"fix-{n}")
        repo.replace("app/pool.py", "self.connections.append(", f"self.f{n}(); self.connections.append(")
        repo.commit("Fix it")
        repo.commit("Note it", {"CHANGES.md": f"Fixed {n}."})
        repo.git("checkout", "-q", "main")
        repo.git("merge", "-q", "--no-ff", "--no-edit", f"fix-{n}")
    edit_pool(repo)
    assert also(review()) == {"CHANGES.md": "4 of 4 changes like this come with a changelog entry"}


def test_a_lock_file_is_wanted_only_when_a_dependency_changes(repo, review):
    for n in range(5):
        repo.commit("Update", {"package.json": f'{{\n"name": "a",\n"left": "1.{n}"\n}}', "yarn.lock": str(n)})
    repo.replace("package.json", '"a"', '"b"')
    assert also(review()) == {}
    repo.replace("package.json", "1.4", "2.0")
    assert also(review()) == {"yarn.lock": "5 of 5 changes to package.json regenerate it too"}


def test_a_fix_is_told_of_its_changelog_beforehand_and_a_question_is_not(repo, review):
    fix_often(repo, lambda n: {f"news/{n}.bugfix": "Fixed."})
    assert also(review("Fix the crash in Pool.release")) == {
        "news/": "6 of 6 fixes come with a changelog entry, such as 5.bugfix"
    }
    assert also(review("How does Pool.release work?")) == {}


def test_without_git_or_a_commit_it_says_what_it_can(make_repo, open_project):
    plain = api.context(open_project(make_repo(FILES, "plain", git=False)), "review my diff")
    assert (plain["start"], cautions(plain)) == (
        [],
        ["There is no change to review: git doesn't track this folder."],
    )

    new = make_repo(name="new")
    new.write({"a.py": "def first():\n    pass\n"})
    assert starts(api.context(open_project(new), "review my diff")) == {"a.py": ["first"]}


def test_a_tests_snapshot_and_a_generated_file_are_wanted_with_what_makes_them(repo, review):
    for n in range(5):
        test = {f"web/{n}.test.js": "a()", f"web/__snapshots__/{n}.test.js.snap": "a"}
        made = {"api.proto": f"message M{n} {{}}", "app/api_pb2.py": f"M{n} = 1"}
        repo.commit("Extend", {**test, **made})
    repo.write({"web/2.test.js": "b()", "api.proto": "message N {}"})
    assert [*sorted(also(review()))] == ["app/api_pb2.py", "web/__snapshots__/2.test.js.snap"]


def test_a_rule_is_not_said_to_be_broken_by_code_that_keeps_it_or_only_moves(repo, project, review):
    api.remember(project, "Never call `requests.get()` without a timeout.")
    api.remember(project, "Never call `splitlines()`.")
    api.remember(project, "Each must be reversible.", when="adding a migration")
    repo.write({"app/diff.py": "", "app/moved.py": FILES["app/diff.py"], "migrations/1.py": "up()"})
    repo.write({"app/fetch.py": "requests.get(url, timeout=3)"})
    assert not any("breaks" in text for text in cautions(review()))

    repo.write({"app/fetch.py": "requests.get(url)"})
    assert [text.partition('": ')[2] for text in cautions(review())] == ["app/fetch.py:1 breaks this rule."]


def test_a_number_with_an_exponent_can_be_contradicted(repo, project, review):
    repo.commit("Compare", {"app/close.py": "class Close:\n    TOLERANCE: float = 1e-6\n"})
    api.remember(project, "The TOLERANCE is 1e-6.", ["app/close.py::Close.TOLERANCE"])
    repo.replace("app/close.py", "1e-6", "1e-5")
    workset = review()
    assert starts(workset) == {"app/close.py": ["Close.TOLERANCE"]}
    assert "the code now contradicts it" in cautions(workset)[0]


@pytest.mark.parametrize(
    ("top", "is_told"),
    [("", True), ("from app.ip import (\n    is_address,\n)\n", False), ("from app.ip import *\n", False)],
)
def test_a_call_in_the_file_that_a_function_has_left_needs_an_import(repo, review, top, is_told):
    helper, user = (
        "def is_address(host):\n    return host\n",
        "def proxies(host):\n    return is_address(host)\n",
    )
    repo.commit(files={"app/net.py": user + helper})
    repo.write({"app/net.py": top + user, "app/ip.py": helper})
    assert (
        cautions(review())
        == ["is_address has moved, but is used as before: app/net.py:2 (proxies)."] * is_told
    )


def test_an_import_from_where_a_symbol_was_is_told(repo, review):
    repo.git("mv", "app/pool.py", "app/pooling.py")
    assert "make_pool has moved, but is imported as before: app/jobs.py:1." in cautions(review())


def test_it_reads_the_files_that_the_index_does(repo, review):
    own = {"app/vendor/__init__.py": "", "app/vendor/terms.py": "def net_days():\n    return 30\n"}
    settings = {"memorix.toml": '[codegraph]\nexclude_patterns = ["private/**"]\n'}
    repo.commit(files={**own, **settings, "private/plan.py": "def takeover_plan():\n    pass\n"})
    repo.replace("app/vendor/terms.py", "30", "60")
    repo.write({"private/plan.py": None})
    assert starts(workset := review())["app/vendor/terms.py"] == ["net_days"]
    assert "takeover_plan" not in workset["prompt"]


def test_the_steps_of_a_release_are_no_rules_for_every_pull_request(repo, project, review):
    api.remember(project, "Releasing: create a pull request for review that bumps the version.")
    api.remember(project, rule := "A PR needs release notes before its review.")
    edit_pool(repo)
    assert [one["text"] for one in review()["claims"]] == [rule]


def test_a_package_of_our_own_called_vendor_is_source_like_any_other(repo, review):
    code = "def pay(total):\n    return total\n"
    repo.commit(files={"app/vendor/payouts.py": code, "app/vendor/fees.py": "def vendor_fee():\n    pass\n"})
    repo.commit(files={"app/bills.py": "from app.vendor.fees import vendor_fee\n"})
    for n in range(6):
        repo.replace("app/vendor/payouts.py", "return ", f"return {n} + ")
        repo.commit(f"Fix payout {n}", {f"changelog/{n}.bugfix.rst": "Fixed."})
    repo.replace("app/vendor/payouts.py", "+ total", "+ total if total else 0")
    assert also(review())["changelog/"].startswith("6 of ")
    repo.write({"app/vendor/fees.py": None})
    assert "vendor_fee is removed, but still used: app/bills.py:1." in cautions(review())


def test_a_rule_that_is_broken_in_several_files_says_so(repo, project, review):
    api.remember(project, "Never call `print()`; use the logger.")
    repo.replace("app/locks.py", "lock.acquire()", "print(lock)")
    repo.replace("app/diff.py", "return diff", "print(diff)\n    return diff")
    assert cautions(review())[0].endswith("app/diff.py:2, with 1 more file, breaks this rule.")
