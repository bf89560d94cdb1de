from typing import get_args

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.capture.imports.transfer import import_text
from memorix.knowledge.claims.claim import Kind, Scope
from memorix.knowledge.claims.curation import confirm, dispute, remove_source, resolve, restore, revise
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.notes import Note
from memorix.knowledge.claims.sources import Cited, observation
from memorix.knowledge.claims.writing import record_opening
from memorix.surfaces.mcp.tools import STORE
from memorix.surfaces.wording.claims import answer_text

pytestmark = pytest.mark.quick

THIRTY = "Pool.acquire times out after 30 seconds."
SIXTY = "Pool.acquire times out after 60 seconds."


def standing(project):
    return {claim["text"]: claim["status"] for claim in api.check(project)["claims"]}


def found(project, query, **options):
    return [claim["text"] for claim in api.search(project, query, **options)["claims"]]


def test_the_code_that_a_note_names_is_anchored_without_being_asked(project):
    stored = api.remember(project, "Pool.acquire must not be called from app/invoices.py.")
    assert stored["outcome"] == "stored"
    assert sorted(stored["anchors"]) == ["app/db.py::Pool.acquire", "app/invoices.py"]


def test_a_claim_opens_down_to_its_fields_evidence_and_history(project, repo):
    head = repo.git("rev-parse", "HEAD")
    stored = api.remember(
        project,
        "We keep a pool because connecting is slow.",
        ["app/db.py::Pool"],
        kind="Reasoning",
        subject="connections",
        predicate="strategy",
        value="pool",
        alternatives=["connect per request"],
        evidence=["derives:commit:HEAD", "verifies:test:app/db.py::Pool", "run:ci/41"],
        observed_at="3 Feb 2027",
        by="ada",
    )
    shown = show(project, stored["id"][:6])
    assert (shown["kind"], shown["value"], shown["verified"]) == ("reasoning", "pool", True)
    assert (shown["alternatives"], shown["observed_at"][:10]) == (["connect per request"], "2027-02-03")
    assert [(item["relation"], item["kind"], item["locator"]) for item in shown["sources"]] == [
        ("supports", "observation", "ada"),
        ("derives", "commit", head),
        ("verifies", "test", "app/db.py::Pool"),
        ("supports", "run", "ci/41"),
    ]
    assert shown["sources"][2]["hash"] == repo.git("rev-parse", "HEAD:app/db.py")
    assert {item["snapshot"]["revision"] for item in shown["sources"]} == {head}
    assert [(event["kind"], event["by"]) for event in shown["history"]] == [("asserted", "ada")]
    assert show(project, shown["alias"]) == shown


def test_one_fact_stored_many_times_is_one_claim_with_every_source(project):
    wordings = [
        THIRTY,
        THIRTY.upper(),
        f" \x1b[32m{THIRTY[:-1]}\0",
        "`Pool.acquire` times out after 30 seconds!",
    ]
    answers = [api.remember(project, text) for text in wordings]
    assert [answer["outcome"] for answer in answers] == ["stored", *["confirmed"] * 3]
    [claim] = api.check(project)["claims"]
    assert (claim["text"], claim["confirmations"], len(claim["evidence"])) == (THIRTY, 3, 4)


def test_two_facts_about_one_function_are_no_conflict(project):
    api.remember(project, THIRTY)
    assert api.remember(project, "Pool.acquire is not safe to call after a fork.")["outcome"] == "stored"


def test_a_contradiction_is_a_conflict_that_the_newer_side_does_not_win(project):
    old, new = api.remember(project, THIRTY), api.remember(project, SIXTY)
    assert new["outcome"] == "conflict"
    assert new["conflicts"] == [{"id": old["id"], "text": THIRTY, "why": "60 seconds against 30 seconds"}]
    assert show(project, old["id"])["conflicts"][0]["why"] == "30 seconds against 60 seconds"
    assert api.remember(project, SIXTY)["outcome"] == "confirmed"
    assert standing(project) == {THIRTY: "disputed", SIXTY: "disputed"}

    with pytest.raises(MemorixError, match="reason is needed"):
        resolve(project, old["id"], " ")
    resolve(project, old["id"], "Read the code.")
    assert standing(project) == {THIRTY: "active"}
    loser = show(project, new["id"])
    assert (loser["status"], loser["successor"]) == ("superseded", old["id"])
    assert loser["history"][-1]["reason"] == "Read the code."


def test_a_conflict_says_when_the_other_side_rests_on_older_code(project, repo):
    api.remember(project, THIRTY)
    repo.replace("app/db.py", "30", "60")
    assert "whose code has changed since" in answer_text(api.remember(project, SIXTY))


def test_a_ruling_that_both_hold_outlasts_later_events_and_the_index(project):
    old, new = api.remember(project, THIRTY), api.remember(project, SIXTY)
    resolve(project, new["id"], "One is for tests.", both=True)
    confirm(project, old["id"])
    project.memory.discard_index()
    assert standing(project) == {THIRTY: "active", SIXTY: "active"}


def test_fields_conflict_where_the_texts_have_nothing_in_common(project):
    about = {"subject": "Deploys", "predicate": "region"}
    api.remember(project, "Everything runs in Frankfurt.", value="eu-central-1", **about)
    assert (
        api.remember(project, "We host near Virginia.", value="us-east-1", **about)["outcome"] == "conflict"
    )


def test_claims_for_different_periods_are_no_conflict(project):
    api.remember(project, THIRTY, valid_from="2026-01-01", valid_to="2026-12-31")
    assert api.remember(project, SIXTY)["outcome"] == "stored"
    assert standing(project) == {THIRTY: "unknown", SIXTY: "active"}


def test_a_draft_is_not_served_and_casts_no_doubt_until_it_is_confirmed(project):
    api.remember(project, THIRTY)
    draft = api.remember(project, SIXTY, review="draft")
    assert [claim["text"] for claim in api.context(project, "Pool.acquire times out")["claims"]] == [THIRTY]
    assert confirm(project, draft["id"])["conflicts"][0]["text"] == THIRTY


def test_a_dispute_stands_until_it_is_resolved(project):
    one = api.remember(project, "Invoices are rendered nightly.")["id"]
    other = api.remember(project, "Customers see their bill at once.")["id"]
    dispute(project, one, "Support says otherwise.", evidence=["document:tickets/7"])
    assert show(project, one)["evidence"][-1]["relation"] == "contradicts"
    dispute(project, one, "Both can't be.", against=other)
    resolve(project, one, "Different invoices.", against=[other], both=True)
    assert list(standing(project).values()) == ["disputed", "active"]
    resolve(project, one, "Checked the cron table.")
    assert list(standing(project).values()) == ["active", "active"]


def test_a_topic_key_revises_without_erasing_and_that_can_be_undone(project):
    first = api.remember(project, THIRTY, topic_key="pool/timeout", kind="decision")
    second = api.remember(project, SIXTY, topic_key="Pool/Timeout")
    assert (second["outcome"], standing(project)) == ("revised", {SIXTY: "active"})
    shown = show(project, second["id"])
    assert shown["kind"] == "decision"
    assert [event["text"] for event in shown["history"]] == [THIRTY, None, SIXTY]

    back = api.remember(project, THIRTY, topic_key="pool/timeout")
    assert (back["id"], back["outcome"], standing(project)) == (first["id"], "revised", {THIRTY: "active"})
    assert restore(project, second["id"])["conflicts"][0]["id"] == first["id"]


def test_a_revision_that_names_no_code_keeps_the_anchors_that_still_exist(project, repo):
    first = api.remember(project, THIRTY)
    repo.replace("app/db.py", "30", "60")
    second = revise(project, first["id"], "The wait is now a minute.")
    assert (second["anchors"], show(project, second["id"])["freshness"]) == (first["anchors"], "current")
    repo.commit("Drop the pool", {"app/db.py": None})
    assert revise(project, second["id"], "There is no wait any more.")["anchors"] == []


def test_stating_a_claim_again_lifts_the_dates_that_it_has_outlived(project, other_machine, clock):
    id_ = api.remember(project, THIRTY, valid_to="2d", stale_after="1d")["id"]
    clock.pass_(days=3)
    assert standing(project) == {THIRTY: "unknown"}
    api.remember(project, THIRTY)
    import_text(other_machine, "\n".join(api.export_ledger(project)))
    shown = show(other_machine, id_)
    assert (shown["status"], shown["stale_after"]) == ("active", None)


def test_confidence_follows_the_code_and_nothing_is_written_when_it_does(project, repo):
    api.remember(project, THIRTY)
    before = list(api.export_ledger(project))

    def judged():
        [claim] = api.check(project)["claims"]
        return claim["freshness"], claim["confidence"]

    repo.replace("app/db.py", "30", "60")
    assert judged() == ("changed", 0.4)
    repo.write({"app/db.py": None})
    assert judged() == ("gone", 0.2)
    repo.git("checkout", "app/db.py")
    assert judged() == ("current", 0.8)
    repo.write({"memorix.toml": "[codegraph]\nmax_files = 1\n"})
    assert judged()[1] < 0.8
    assert list(api.export_ledger(project)) == before


@pytest.mark.parametrize("by_id", [True, False])
def test_confirming_ties_a_claim_to_the_code_as_it_is_now(project, repo, by_id):
    stored = api.remember(project, THIRTY)
    repo.replace("app/db.py", "self.idle.get", "self.free.get")
    assert api.check(project)["claims"][0]["freshness"] == "changed"
    answer = confirm(project, stored["id"]) if by_id else api.remember(project, THIRTY)
    assert (answer["outcome"], api.check(project)["claims"][0]["freshness"]) == ("confirmed", "current")


def test_repeating_what_was_just_served_confirms_nothing(project, clock):
    id_ = api.remember(project, THIRTY)["id"]
    assert api.context(project, "Pool.acquire times out")["claims"][0]["id"] == id_
    assert "confirms nothing" in answer_text(api.remember(project, THIRTY))
    assert confirm(project, id_)["outcome"] == "unchanged"
    assert show(project, id_)["confirmations"] == 0
    confirm(project, id_, evidence=["verifies:test:tests/test_db.py"])
    clock.pass_(days=1)
    api.remember(project, THIRTY)
    assert show(project, id_)["confirmations"] == 2


def test_what_was_believed_on_a_date_can_be_asked(project, clock):
    old = api.remember(project, THIRTY)
    clock.pass_(days=10)
    new = api.remember(project, SIXTY)
    clock.pass_(days=10)
    resolve(project, new["id"], "It was raised.")
    clock.pass_(days=10)
    api.forget(project, new["id"])

    def believed(date):
        return {c["id"]: c["status"] for c in api.search(project, "pool times out", as_of=date)["claims"]}

    assert believed("2027-02-28") == {}
    assert believed("2027-03-01") == {old["id"]: "active"}
    assert believed("2027-03-15") == {old["id"]: "disputed", new["id"]: "disputed"}
    assert believed("2027-03-25") == {new["id"]: "active"}
    assert believed("2027-04-01") == {}


def test_forgetting_is_reversible(project):
    id_ = api.remember(project, THIRTY)["id"]
    assert [api.forget(project, id_)["outcome"] for _ in range(2)] == ["forgotten", "unchanged"]
    assert (found(project, "pool"), found(project, "pool", retired=True)) == ([], [THIRTY])
    with pytest.raises(MemorixError, match="Restore it first"):
        confirm(project, id_)
    restore(project, id_)
    assert found(project, "pool") == [THIRTY]


def test_removing_a_source_leaves_claims_on_their_other_sources(project):
    only = "Invoices are rendered nightly."
    api.remember(project, THIRTY)
    import_text(project, f'{{"text": "{THIRTY}"}}\n{{"text": "{only}"}}', "notes.jsonl")
    assert api.check(project)["claims"][0]["confirmations"] == 1
    done = remove_source(project, "notes.jsonl")
    [kept] = api.check(project)["claims"]
    assert (done["kept"], kept["confirmations"]) == ([kept["id"]], 0)
    assert [item["locator"] for item in kept["evidence"]] == ["api"]
    restore(project, *done["forgotten"])
    assert found(project, "invoices") == [only]


def test_a_preference_follows_its_user_and_a_project_claim_stays_home(project, make_repo, open_project):
    api.remember(project, "Answer in British English.", scope="user")
    api.remember(project, "Invoices are in English.")
    elsewhere = open_project(make_repo({"a.txt": "a"}, name="elsewhere"))
    assert found(elsewhere, "English") == ["Answer in British English."]
    revise(elsewhere, "u1", "Answer in Irish English.")
    assert found(project, "answer") == ["Answer in Irish English."]


@pytest.mark.parametrize(
    "query", ["连接池", "pool.acquire()", '"pool" AND (NEAR* -x', "Pool's timeouts?", "app/db.py"]
)
def test_any_query_is_only_words(project, query):
    text = "连接池超时: Pool.acquire has a timeout."
    api.remember(project, text)
    api.remember(project, "Invoices are rendered nightly.")
    assert found(project, query) == [text]


def test_deleting_the_index_loses_nothing_and_a_corrupt_one_mends_itself(project):
    api.remember(project, THIRTY)
    api.remember(project, SIXTY)
    revise(project, api.remember(project, "Invoices go out daily.")["id"], "Invoices go out hourly.")
    before = api.check(project), show(project, "1")
    for damage in (lambda file: file.unlink(), lambda file: file.write_bytes(b"junk" * 2000)):
        project.close()
        [index] = project.home.glob("index-claims*.db")
        damage(index)
        assert (api.check(project), show(project, "1")) == before


def test_a_secret_reaches_no_file_by_any_field(project, data_dir):
    secret = "ghp_" + "aB3dE5" * 6
    said = f"export API_TOKEN={secret}"
    details = {"subject": said, "tags": [said], "topic_key": said, "reason": said, "by": said}
    id_ = api.remember(project, f"Deploys need {said} set.", evidence=[f"run:{said}"], **details)["id"]
    dispute(project, id_, said)
    api.context(project, f"Deploys fail, though {said} is set")
    files = [file for file in data_dir.rglob("*") if file.is_file()]
    assert not [file for file in files if secret.lower().encode() in file.read_bytes().lower()]
    assert "Deploys need export API_TOKEN=" in show(project, id_)["text"]


@pytest.mark.parametrize(
    ("text", "details", "advice"),
    [
        (" \n", {}, "it is empty"),
        ("x" * 50_001, {}, "over the limit of 50,000"),
        (THIRTY, {"kind": "rumour"}, "'decision'"),
        (THIRTY, {"kind": "relation"}, "needs a subject"),
        (THIRTY, {"valid_to": "01/02/2027"}, "year first"),
        (THIRTY, {"confidence": 7}, "less than or equal to 1"),
        (THIRTY, {"evidence": ["commit:0123abc"]}, "no commit here"),
        (THIRTY, {"supersedes": "zzzz"}, "No claim has the id"),
        (THIRTY, {"anchors": ["../outside.py"]}, "Nothing was stored"),
        (THIRTY, {"colour": "red"}, "no 'colour'"),
    ],
    ids=range(10),
)
def test_a_bad_claim_is_refused_with_its_cause(project, text, details, advice):
    with pytest.raises(MemorixError, match=advice):
        api.remember(project, text, **details)
    assert api.check(project)["claims"] == []


def test_a_huge_limit_means_all(project):
    stored = api.remember(project, "Release before a retry.", ["app/db.py"])["id"]
    assert [claim["id"] for claim in api.search(project, "app/db.py", 10**20)["claims"]] == [stored]


def test_an_imported_claim_is_found_by_the_id_that_its_tool_gave_it(project):
    source = observation(THIRTY, "other-tool:notes/Note-7#1")
    cited = [Cited(source)]
    id_ = project.memory.write("project", "import", lambda one: record_opening(one, {"text": THIRTY}, cited))
    assert show(project, "note-7")["id"] == id_
    with pytest.raises(MemorixError, match="No claim has the id"):
        show(project, "note-8")


def test_the_store_tool_offers_only_what_a_note_or_an_action_takes():
    offered = STORE.input_schema["properties"]
    assert offered.keys() - Note.model_fields.keys() == {"id", "action", "both", "project"}
    assert set(offered["kind"]["enum"]) <= set(get_args(Kind))
    assert set(offered["scope"]["enum"]) <= set(get_args(Scope))
