import json

import pytest

from memorix import api
from memorix.workset.asking import Asked

pytestmark = pytest.mark.quick

FILES = {
    "shop/specs.py": """
        class CallSpec2:
            def merge(self, other):
                raise ValueError(f"Cannot merge {other} into a frozen call")


        def freeze(spec):
            return CallSpec2()
        """,
    "shop/runner.py": "from specs import CallSpec2, freeze\n\n\ndef run():\n    return freeze(CallSpec2())\n",
    "shop/spec_calls.py": "def call_spec(spec):\n    return spec.call()\n",
    "docs/api.md": "# API\n\nSee CallSpec2.\n",
    "web/core.ts": "function $constructor() {\n  return 1;\n}\nclass Box {\n  #open = 0;\n  #seal() {}\n}\n",
    "lib/user.rb": "class User\n  def valid\n  end\n\n  def valid?\n    @last_seen\n  end\nend\n",
    "net/pool.cc": "namespace net {\nint Foo::bar() {\n  return 1;\n}\nint Baz::bar() { return 2; }\n}\n",
}


def rows(project, task, **options):
    return api.context(project, task, **options)["prompt"].partition("\nVerify")[0].splitlines()


def test_a_rename_gets_the_definition_and_every_use_and_no_word_match(project):
    assert rows(project, "Rename CallSpec2 to CallSpec") == [
        "Start",
        "- shop/specs.py: CallSpec2:1-3, freeze:6-7 (defined here; called at 7)",
        "- shop/runner.py: run:4-5 (called at 5; imported at 1)",
        "Uses",
        "- CallSpec2: 3 uses in 2 files (2 calls), 1 other mention. All listed. Mentioned in docs/api.md:3",
    ]


@pytest.mark.parametrize(
    "task",
    [
        *("who calls freeze", "Who calls freeze?", "what still uses `freeze()`", "where is freeze used?"),
        *("find all callers of freeze", "list the call sites of the freeze function", "freeze usages"),
        *("is freeze still used anywhere?", "which files import freeze", "where do we call freeze"),
        *("remove freeze", "Please delete the unused freeze helper.", "can I safely remove freeze?"),
        *("get rid of freeze and its callers", "inline freeze", "move freeze to shop/util.py"),
        *("rename freeze -> lock", "ok, now rename freeze to lock everywhere", "freeze should be renamed"),
        *(
            "add a timeout parameter to freeze",
            "change the signature of freeze",
            "what breaks if I change freeze",
        ),
        *("谁调用了freeze？", "把 freeze 重命名为 lock", "freezeはどこで使われていますか"),
    ],
)
def test_each_wording_asks_for_the_uses(task):
    assert [name.text.rstrip("?") for name in Asked(task).wanted] == ["freeze"]


@pytest.mark.parametrize(
    "task",
    [
        *("It crashes when I delete `User`", "don't rename freeze", "remove the retry from `freeze`"),
        *("remove freeze's second check", "remove duplicate rows", "remove src/shop/specs.py"),
        *("a model which uses JSONField fails", "the references to User are lost", "wrong name of Model"),
        *("where is the cache used", "make calls to the bank idempotent", "we use freeze too often"),
    ],
)
def test_other_tasks_ask_for_none(task):
    assert Asked(task).wanted == []


@pytest.mark.parametrize("budget", [60, 100, 150, 250, 400, 2000])
def test_the_tally_is_true_of_what_fits_the_budget(repo, project, budget):
    repo.commit(files={f"shop/part{n}/user.py": "freeze(1)\nfreeze(2)\n" for n in range(30)})
    workset = api.context(project, "who calls freeze", budget)
    assert workset["tokens"] <= budget
    assert workset["start"][0]["path"] == "shop/specs.py"
    for tally in workset["uses"]:
        listed = sum(len(place["lines"]) for place in tally["places"]) - 1
        assert (tally["uses"], tally["files"], tally["complete"]) == (62, 31, listed == 62)
        assert ("All listed." if listed == 62 else f"{62 - listed} not listed") in workset["prompt"]
        assert all(place["path"] in workset["prompt"] for place in tally["places"])
    assert budget < 100 or workset["uses"][0]["complete"] == (budget == 2000)


def test_a_list_is_not_called_whole_if_a_file_that_was_left_out_has_the_name(repo, project):
    repo.commit(files={"shop/api_pb2.py": "freeze(1)\n"})
    workset = api.context(project, "who calls freeze")
    assert not workset["uses"][0]["complete"]
    assert "Not searched: shop/api_pb2.py (generated), where it also is." in workset["prompt"]


def test_a_name_in_the_wrong_case_is_found_but_a_new_name_is_not_taken_for_one(project):
    assert api.context(project, "where is callspec2 used")["uses"][0]["name"] == "CallSpec2"
    assert "spec_calls" not in api.context(project, "rename freeze to callSpec")["prompt"]


def test_a_task_that_names_a_symbol_gets_it_however_it_is_spelt(project):
    expected = {
        "change $constructor to be lazier": "- web/core.ts: $constructor:1-3 (named in the task)",
        "make valid? stricter": "- lib/user.rb: User.valid?:5-7 (named in the task)",
        "what does User#valid do?": "- lib/user.rb: User.valid:2-3 (named in the task)",
        "speed up net::Foo::bar": "- net/pool.cc: Foo.bar:2-4 (named in the task)",
        "make #seal idempotent": "- web/core.ts: Box.#seal:6 (named in the task)",
        "#open should be a boolean": "- web/core.ts: Box.#open:5 (named in the task)",
        "@last_seen is never reset": "- lib/user.rb: User.valid?:5-7 (@last_seen used at 6)",
        "freeze is too slow": "- shop/specs.py: freeze:6-7 (named in the task)",
        "explain specs.freeze": "- shop/specs.py: freeze:6-7 (named in the task)",
    }
    assert {task: rows(project, task)[1] for task in expected} == expected


def test_a_librarys_name_is_not_taken_for_ours(project):
    assert rows(project, "who calls numpy.freeze") == ["Uses", "- numpy.freeze: not in the project."]


def test_an_option_gets_the_strings_that_have_it(repo, project):
    repo.commit(files={"shop/cli.py": 'add("--dry-run")\nadd("--dry-run-all")\n'})
    assert rows(project, "delete the --dry-run flag") == [
        *("Start", "- shop/cli.py (mentioned at 1)"),
        *("Uses", "- --dry-run: 1 mention in 1 file. All listed."),
    ]


def test_an_error_that_wraps_another_gets_both_lines(repo, project):
    repo.commit(files={"shop/jobs.py": 'fail(f"the nightly job gave up: {error}")\n'})
    starts = api.context(project, "Error: the nightly job gave up: Cannot merge x into a frozen call")[
        "start"
    ]
    assert {start["path"]: start["reason"] for start in starts} == {
        "shop/jobs.py": 'holds "the nightly job gave up" at 1',
        "shop/specs.py": 'holds "Cannot merge x into a frozen call" at 3',
    }


@pytest.mark.parametrize(
    "task",
    [
        '"Cannot merge x into a frozen call"',
        "where does 'Cannot merge x into a frozen call' come from?",
        "ValueError: Cannot merge x into a frozen call",
        "Cannot merge x into a frozen call",
        "I keep getting Cannot merge x into a frozen call",
    ],
)
def test_a_message_gets_its_line_and_nothing_else(project, task):
    assert rows(project, task) == [
        "Start",
        '- shop/specs.py: CallSpec2.merge:2-3 (holds "Cannot merge x into a frozen call" at 3)',
    ]


def test_a_symbol_with_only_a_stray_word_is_left_out(repo, project):
    source = """
        def refund_late_invoice(invoice):
            return invoice.late_fee


        def print_label(parcel):
            return parcel.address  # also for a late one
        """
    repo.commit(files={"shop/billing.py": source})
    first = api.context(project, "a late invoice gets the wrong refund fee")["start"][0]
    assert first["symbols"] == [{"name": "refund_late_invoice", "line": 1, "end_line": 2}]


def test_the_first_start_keeps_its_clear_favourite_on_one_word(make_repo, open_project):
    words = "emit warning missing during build"
    files = {f"docs/{word}.txt": f"{word}\n" for word in words.split()}
    files["build.py"] = "def revision_hash():\n    return run('git')\n\n\ndef manpage():\n    return 1\n"
    first = api.context(open_project(make_repo(files)), f"build.py: {words} with git")["start"][0]
    assert (first["path"], [one["name"] for one in first["symbols"]]) == ("build.py", ["revision_hash"])


def test_a_claim_on_the_symbol_keeps_its_room_beside_a_long_list(repo, project):
    repo.commit(files={f"shop/part{n}/user.py": "freeze(1)\n" for n in range(60)})
    api.remember(
        project, "Plugins import freeze, so a rename needs an alias.", anchors=["shop/specs.py::freeze"]
    )
    workset = api.context(project, "rename freeze to lock")
    assert len(workset["claims"]) == len(workset["uses"]) == 1


def test_the_prompt_hook_answers_each_follow_up_once(repo, monkeypatch):
    monkeypatch.setenv("MEMORIX_HOOK_SECONDS", "100")

    def told(prompt):
        event = {
            "session_id": "s",
            "cwd": str(repo.root),
            "hook_event_name": "UserPromptSubmit",
            "prompt": prompt,
        }
        return repo.memorix("hook", "--agent", "claude", stdin=json.dumps(event)).stdout

    assert "freeze:6-7" in told("make `freeze` lazier")
    assert "freeze: 2 uses in 1 file" in told("who calls it?")
    assert "at 3" in told('where does "into a frozen call" come from')
    assert "Uses" not in told("who calls freeze")


def test_a_reports_quoted_command_does_not_make_a_document_the_start(repo, project):
    source = "def load_default_profile(credentials):\n    return credentials.default_profile\n"
    repo.commit(files={"shop/profiles.py": source, "docs/pack.md": "# Packing\n\nRun shop pack now.\n"})
    starts = api.context(project, "`shop pack now` is demanding a default profile and credentials")["start"]
    assert starts[0]["path"] == "shop/profiles.py"
    assert [start["guess"] for start in starts if start["path"] == "docs/pack.md"] == [True]
    assert rows(project, 'reword "shop pack now" to help new readers')[1].startswith("- docs/pack.md")


def test_a_file_that_the_task_names_goes_before_the_holder_of_its_message(project):
    task = 'shop/runner.py: "Cannot merge x into a frozen call"'
    starts = api.context(project, task)["start"]
    assert [start["path"] for start in starts[:2]] == ["shop/runner.py", "shop/specs.py"]
    assert "at 3" in starts[1]["reason"]


def test_a_tests_variable_is_not_what_a_request_names(repo, project):
    repo.commit(files={"web/core.test.ts": "export const boxName = 'a';\n"})
    starts = api.context(project, "Add a short alias for seal -f boxName")["start"]
    assert all(start["guess"] for start in starts if start["path"] == "web/core.test.ts")
    assert rows(project, "what is boxName")[1].endswith("(named in the task)")


def test_a_question_on_a_command_is_not_answered_by_the_page_that_quotes_it(make_repo, open_project):
    files = {
        "README.md": "# Shop\n\nRun `shop prune` now and then.\n",
        "shop/prune.py": "def prune(carts):\n    return [cart for cart in carts if cart.items]\n",
        "shop/orders.py": "def place(order):\n    return order\n",
    }
    workset = api.context(open_project(make_repo(files)), "what is `shop prune` doing?")
    assert workset["start"][0]["path"] == "shop/prune.py"


@pytest.mark.parametrize("folder", ["legacy", "legacy/third_party"])
def test_no_excluded_file_is_named_for_what_it_holds(repo, project, folder):
    code = "def settle_payout():\n    raise Error('the ledger of payouts is sealed')\n"
    settings = '[codegraph]\nexclude_patterns = ["legacy/"]\n'
    repo.commit(files={f"{folder}/acme.py": code, "memorix.toml": settings})
    for task in ("fix settle_payout", "who calls settle_payout", 'why "the ledger of payouts is sealed"?'):
        said = api.context(project, task)["prompt"]
        assert "excluded" in said and "acme" not in said


def test_a_message_is_quoted_from_where_the_source_has_it(repo, project):
    repo.commit(
        files={"shop/hops.py": "def hop():\n    raise Error('Exceeded maximum allowed redirects.')\n"}
    )
    task = "tests/client/test_redirects.py::test_max_redirects - Exceeded maximum allowed redirects."
    assert 'holds "Exceeded maximum allowed redirects." at 2' in api.context(project, task)["prompt"]
    task = "users get Exceeded maximum allowed redirects, where does that come from"
    assert 'holds "Exceeded maximum allowed redirects" at 2' in api.context(project, task)["prompt"]
