"""A claim rests on what it states, wherever that lives, and on nothing else."""

from dataclasses import replace

import pytest

from memorix import api
from memorix.knowledge.claims.curation import confirm
from memorix.knowledge.claims.report import Judge
from memorix.workset.reminders import Focus, anchored_paths, warnings_at

FILES = {
    "app/limits.py": "MAX_RETRIES = 3\nPAGE_SIZE = 50\n",
    "app/base.py": "class Transport:\n    timeout = 30\n    keep_alive = True\n",
    "app/mail.py": """
        from app.base import Transport
        from app.limits import MAX_RETRIES, PAGE_SIZE


        def backoff(attempt, cap=8):
            return min(2**attempt, cap)


        def deliver(message, outbox):
            if message.is_draft:
                outbox.park(message, PAGE_SIZE)
            for attempt in range(MAX_RETRIES):
                reply = outbox.post(message)
                if reply.ok:
                    return reply
                sleep(backoff(attempt))
            raise Undeliverable(message)


        class Smtp(Transport):
            def connect(self):
                return dial(self.host, self.timeout)


        def flush(outbox):
            for message in outbox:
                deliver(message, outbox)
        """,
    "app/upload.py": """
        class Uploader:
            def __init__(self):
                self.compress = True
                self.verbose = False

            def send(self, blob):
                return put(gzip(blob) if self.compress else blob)

            def close(self):
                self.session.close()
        """,
    "app/diff.py": """
        def diff_text(left, right):
            i = common_prefix(left, right)
            if i > 42:
                i -= 10
                left, right = left[i:], right[i:]
            if left.isspace():
                left = repr(left)
            return ndiff(left, right)


        def callequal(left, right):
            return explain("==", left, right)
        """,
    "web/limits.ts": "export const maxUpload = 2 * 1024 * 1024;\nexport const maxName = 80;\n",
    "web/form.ts": """
        import {maxUpload} from './limits';

        export function accept(file: File): boolean {
          return file.size <= maxUpload;
        }
        """,
    "poll/every.go": "package poll\n\nconst (\n\tinterval = 5 * time.Second\n\tjitter = 7\n)\n",
    "poll/run.go": "package poll\n\nfunc Watch() {\n\tfor {\n\t\tfetch()\n\t\ttime.Sleep(interval)\n\t}\n}\n",
    "app/shell.py": """
        def run_git(*args):
            log.debug("git %s", args)
            return subprocess.run(["git", *args], env=clean_env())


        def head():
            return run_git("rev-parse", "HEAD")
        """,
    "app/home.py": """
        FOLDER = ".mailer"


        def home():
            return Path.home() / FOLDER


        def spool():
            folder = home()
            if not folder:
                raise Homeless
            touch(folder)
            return folder / "spool.json"
        """,
    "settings.yaml": "cache:\n  max_entries: 500\n  shards: 4\n",
    "app/cache.py": 'def make_cache(settings):\n    return Lru(settings["cache"]["max_entries"])\n',
    "Makefile": "test:\n\tpytest --strict-markers\n\ndocs:\n\tmkdocs build\n",
    "package.json": '{\n  "dependencies": {\n    "react": "^18.2.0",\n    "zod": "^3.22.0"\n  }\n}\n',
    ".github/workflows/ci.yml": (
        "jobs:\n  test:\n    strategy:\n      matrix:\n        os: [ubuntu-latest, windows-latest]\n"
        '        python: ["3.11", "3.12"]\n'
    ),
}
MAIL, DIFF, CI = "app/mail.py", "app/diff.py", ".github/workflows/ci.yml"
RETRIES = "deliver() retries 3 times.", f"{MAIL}::deliver"
SKIPS = "Skips more than 42 equal characters and keeps 10.", f"{DIFF}::diff_text"
RAISES = "deliver() raises Undeliverable when every attempt has failed.", f"{MAIL}::deliver"
BACKOFF = "The backoff between attempts is capped at 8 seconds.", f"{MAIL}::deliver"
TIMEOUT = "SMTP connections time out after 30 seconds.", f"{MAIL}::Smtp"
COMPRESSED = "Uploads are compressed by default.", "app/upload.py"
UPLOAD = "Uploads over 2 MB are refused.", "web/form.ts::accept"
POLLS = "Watch polls every five seconds.", "poll/run.go::Watch"
CACHE = "The cache holds 500 entries.", "app/cache.py::make_cache"
REACT = "We are on React 18, so there is no `use` hook.", "package.json"
MAKE = "`make test` runs pytest with --strict-markers.", "Makefile"
MATRIX = "CI runs on Windows too.", CI
ONLY = "Only flush() calls deliver().", f"{MAIL}::flush"
HELPER = "Use the `callequal()` helper in tests of comparisons.", f"{DIFF}::callequal"
THROUGH = "Every git command goes through run_git().", "app/shell.py::run_git"
SPOOL = "Unsent letters wait in ~/.mailer/spool.json.", "app/home.py::spool"
VAGUE = "This one is delicate: read the ticket first.", f"{DIFF}::diff_text"

CASES = [
    (RETRIES, "app/limits.py", "= 3", "= 10", "contradicted"),
    (RETRIES, "app/limits.py", "= 50", "= 20", "holds"),
    (RETRIES, MAIL, "range(MAX_RETRIES)", "range(MAX_RETRIES + 1)", "check"),
    (RETRIES, MAIL, "outbox.park(", "outbox.shelve(", "holds"),
    (RAISES, "app/limits.py", "= 3", "= 10", "holds"),
    (RAISES, MAIL, "raise Undeliverable(message)", "return None", "check"),
    (RAISES, MAIL, "    raise Und", '    log.info("giving up")\n    raise Und', "holds"),
    (RAISES, MAIL, "    raise Und", "    if message.is_bulk:\n        return None\n    raise Und", "check"),
    (BACKOFF, MAIL, "cap=8", "cap=20", "contradicted"),
    (TIMEOUT, "app/base.py", "30", "45", "contradicted"),
    (TIMEOUT, "app/base.py", "True", "False", "holds"),
    (COMPRESSED, "app/upload.py", "compress = True", "compress = False", "check"),
    (COMPRESSED, "app/upload.py", "verbose = False", "verbose = True", "holds"),
    (COMPRESSED, "app/upload.py", "self.session.close()", "self.session.shutdown()", "holds"),
    (UPLOAD, "web/limits.ts", "2 * 1024", "8 * 1024", "contradicted"),
    (UPLOAD, "web/limits.ts", "2 * 1024 * 1024", "2_097_152", "holds"),
    (UPLOAD, "web/limits.ts", "80", "120", "holds"),
    (POLLS, "poll/every.go", "5 *", "9 *", "contradicted"),
    (POLLS, "poll/every.go", "time.Second", "time.Minute", "check"),
    (POLLS, "poll/every.go", "7", "8", "holds"),
    (CACHE, "settings.yaml", "500", "900", "contradicted"),
    (CACHE, "settings.yaml", "shards: 4", "shards: 6", "holds"),
    (REACT, "package.json", "^18.2.0", "^19.0.0", "contradicted"),
    (REACT, "package.json", "^18.2.0", "^18.3.1", "holds"),
    (REACT, "package.json", "^3.22.0", "^4.0.0", "holds"),
    (MAKE, "Makefile", " --strict-markers", "", "check"),
    (MAKE, "Makefile", "mkdocs build", "sphinx-build docs out", "holds"),
    (MATRIX, CI, ", windows-latest", "", "check"),
    (MATRIX, CI, '"3.12"', '"3.12", "3.13"', "holds"),
    (ONLY, "app/upload.py", "self.session.close()", "deliver(self.report, self.outbox)", "check"),
    (ONLY, MAIL, "        deliver(message, outbox)", "        outbox.post(message)", "check"),
    (ONLY, MAIL, "outbox.park(", "outbox.shelve(", "holds"),
    (ONLY, "tests/test_mail.py", None, "def test_it():\n    deliver(1, 2)\n", "holds"),
    (THROUGH, "app/tag.py", None, 'def tag():\n    subprocess.run(["git", "tag"])\n', "check"),
    (THROUGH, "app/tag.py", None, 'def tag():\n    log.debug("tag")\n    run_git("tag")\n', "holds"),
    (SPOOL, "app/home.py", '".mailer"', '".config/post"', "check"),
    (SKIPS, DIFF, "i -= 10", "i -= 5", "contradicted"),
    (SKIPS, DIFF, "i > 42", "i < 42", "check"),
    (SKIPS, DIFF, "repr(left)", "ascii(left)", "holds"),
    (SKIPS, DIFF, "diff_text(left, right)", "diff_text(left: str, right: str, color=None) -> list", "holds"),
    (SKIPS, DIFF, "    if i > 42:", "    limit = 42\n    if i > limit:", "holds"),
    (HELPER, DIFF, 'explain("==", left, right)', 'list(compare(left, "==", right))', "holds"),
    (HELPER, DIFF, "def callequal", "def call_equal", "check"),
    (VAGUE, DIFF, "repr(left)", "ascii(left)", "check"),
]


def edit(repo, path, old, new):
    if old is None:
        repo.write({path: new})
    else:
        repo.replace(path, old, new)


def verdict(project, untraced=False):
    """`untraced` judges it as a claim that kept no grounds."""
    (claim,) = project.memory.every()
    if untraced:
        claim = replace(claim, anchors=tuple(replace(one, grounds=(), traced=False) for one in claim.anchors))
    return Judge(lambda: project.checkout(finish_scan=True)).judgement(claim).verdict


@pytest.fixture
def told(make_repo, open_project):
    def told_(note, committed=True):
        repo = make_repo(FILES if committed else {"README.md": "Mail\n"})
        repo.write(FILES)
        project = open_project(repo)
        api.remember(project, note[0], [note[1]])
        return repo, project

    return told_


@pytest.mark.parametrize("committed", [True, False], ids=["committed", "never committed"])
@pytest.mark.parametrize(("note", "path", "old", "new", "expected"), CASES)
def test_an_edit_counts_if_it_touches_what_the_claim_states(told, committed, note, path, old, new, expected):
    repo, project = told(note, committed)
    assert verdict(project) == "holds"

    edit(repo, path, old, new)

    assert verdict(project) == expected
    if committed:
        repo.commit()
        assert verdict(project, untraced=True) == expected


def test_a_renamed_local_leaves_a_claim_known_with_a_mark(told):
    repo, _ = told(SKIPS)
    source = (repo.root / DIFF).read_text()
    repo.write({DIFF: source.replace(" i ", " same ").replace("[i:]", "[same:]")})

    workset = repo.json("context", "Why does diff_text skip equal characters?")

    assert "diff_text changed, but 42 and 10 still hold)" in workset["prompt"]
    assert [(one["freshness"], one["verdict"]) for one in workset["claims"]] == [("changed", "holds")]
    repo.memorix("check", "--strict")


def test_a_constant_in_another_file_is_named_with_its_commit_until_it_is_reverted(told):
    repo, project = told(RETRIES)
    repo.replace("app/limits.py", "= 3", "= 10")
    commit = repo.commit("Try harder")[:7]

    workset = repo.json("context", "How often does deliver retry?")
    checked = repo.memorix("check", "--strict", status=1).stdout

    assert not workset["claims"]
    assert f'In MAX_RETRIES, `3` became `10`, in {commit} "Try harder"' in workset["prompt"]
    assert "(contradicted)" in checked and "app/limits.py::MAX_RETRIES changed: `3` became `10`" in checked
    assert api.check(project)["claims"][0]["anchors"][0]["state"] == "current"
    repo.git("revert", "--no-edit", "HEAD")
    assert verdict(project) == "holds"


def test_a_claim_is_found_at_the_file_of_a_constant_that_it_rests_on(told):
    _, project = told(RETRIES)

    assert "app/limits.py" in anchored_paths(project)
    (line,) = warnings_at(project, ["app/limits.py"], "claude", lambda _: False, 200, Focus()).lines
    assert "retries 3 times" in line.text
    assert not project.memory.anchored("app/base.py")


def test_a_value_is_followed_into_the_constant_that_it_moved_to(told):
    repo, project = told(SKIPS)
    repo.replace(DIFF, "i > 42", "i > LONGEST_RUN")
    repo.replace("app/limits.py", "PAGE_SIZE", "LONGEST_RUN = 42\nPAGE_SIZE")
    assert verdict(project) == "holds"

    repo.replace("app/limits.py", "42", "64")

    assert verdict(project) == "contradicted"


def test_saying_it_again_does_not_make_a_contradicted_claim_known(told):
    repo, project = told(RETRIES)
    repo.replace("app/limits.py", "= 3", "= 10")

    answer = api.remember(project, RETRIES[0], [RETRIES[1]])

    assert (answer["outcome"], verdict(project)) == ("conflict", "contradicted")
    with pytest.raises(api.MemorixError, match="MAX_RETRIES"):
        confirm(project, answer["id"])


def test_a_claim_that_was_served_in_doubt_can_be_confirmed(told):
    repo, project = told(COMPRESSED)
    repo.replace("app/upload.py", "compress = True", "compress = has_gzip()")
    (caution,) = repo.json("context", "Are uploads compressed by default?")["cautions"]

    confirm(project, caution["claims"][0], by="agent")

    assert verdict(project) == "holds"


def test_each_branch_gets_the_wording_that_fits_its_constant(told):
    repo, project = told(RETRIES)
    repo.git("switch", "-qc", "harder")
    repo.replace("app/limits.py", "= 3", "= 10")
    repo.commit()
    repo.memorix("claim", "revise", project.memory.every()[0].id, "deliver() retries 10 times.")

    def known():
        return [(one["text"], one["verdict"]) for one in repo.json("check")["claims"]]

    assert known() == [("deliver() retries 10 times.", "holds")]
    repo.git("switch", "-q", "-")
    assert known() == [(RETRIES[0], "holds")]


def test_a_claim_with_no_grounds_and_no_commit_is_checked_against_the_constant_as_it_is(told):
    repo, project = told(RETRIES, committed=False)
    assert verdict(project, untraced=True) == "holds"

    repo.replace("app/limits.py", "= 3", "= 10")

    assert verdict(project, untraced=True) == "check"


def test_a_claim_that_repeats_a_commits_message_rests_on_what_that_commit_wrote(make_repo, open_project):
    repo = make_repo(FILES)
    repo.replace(DIFF, "    return ndiff", "    right = right.expandtabs()\n    return ndiff")
    repo.commit("Fix the crash that was reported on Friday")
    project = open_project(repo)
    api.remember(project, "Fix the crash that was reported on Friday", [f"{DIFF}::diff_text"])

    repo.replace(DIFF, "repr(left)", "ascii(left)")
    assert verdict(project) == "holds"
    repo.replace(DIFF, "    right = right.expandtabs()\n", "")
    assert verdict(project) == "check"


def test_the_dashboard_and_status_count_by_verdict(told):
    from memorix.health.status import attention
    from memorix.knowledge.claims.browsing import browse_claims, code_changes

    repo, project = told(RETRIES)
    repo.replace("app/limits.py", "= 3", "= 10")

    (claim,) = browse_claims(project, verdict="stale")["claims"]

    assert attention(project)["stale"] == 1
    assert not browse_claims(project, verdict="holds")["claims"]
    assert "+MAX_RETRIES = 10" in code_changes(project, claim["id"])["grounds"][0]["diff"]


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        ("deliver parks a draft message in the outbox.", [f"{MAIL}::deliver"]),
        ("deliver on Fridays is a bad idea.", []),
    ],
)
def test_a_plain_word_names_a_function_only_if_that_has_the_claims_other_words(
    make_repo, open_project, text, anchors
):
    project = open_project(make_repo(FILES))
    api.index(project)

    assert api.remember(project, text)["anchors"] == anchors
