import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.knowledge.workspace.pages.operations import query_wiki

OLDEST, DRAFT, REJECTED, NEWEST = (
    "Invoices are rendered nightly.",
    "Refunds may need an invoice.",
    "Every invoice is printed on vellum.",
    "Parcels are weighed twice.",
)


@pytest.fixture
def ids(project, clock):
    stored = {}
    for text, review in ((OLDEST, None), (DRAFT, "draft"), (REJECTED, "rejected"), (NEWEST, None)):
        stored[text] = api.remember(project, text, review=review)["id"]
        clock.pass_(days=1)
    return stored


def texts(project, *query, **options):
    return [claim["text"] for claim in api.search(project, *query, **options)["claims"]]


def test_no_query_lists_the_newest_claims_and_counts_the_rest(project, ids):
    assert texts(project) == [NEWEST, REJECTED, DRAFT, OLDEST]
    assert texts(project, " ", 1) == [NEWEST]
    assert api.search(project, limit=1)["more"] == 3


def test_a_list_leaves_out_retired_claims_unless_asked_and_purged_ones_always(project, ids):
    api.forget(project, ids[OLDEST])
    api.forget(project, ids[NEWEST], purge=True)
    assert texts(project) == [REJECTED, DRAFT]
    assert texts(project, retired=True) == [OLDEST, REJECTED, DRAFT]
    assert texts(project, as_of="2027-03-02") == [OLDEST]


def test_a_review_state_narrows_a_list_and_a_search_alike(project, ids):
    assert texts(project, review="approved") == [NEWEST, OLDEST]
    assert texts(project, "invoice", review="draft") == [DRAFT]
    assert texts(project, "invoice", review="rejected") == [REJECTED]
    assert REJECTED not in texts(project, "invoice")
    with pytest.raises(MemorixError, match="Choose from: approved"):
        api.search(project, review="pending")


def test_a_query_of_the_wiki_needs_words(project, ids):
    with pytest.raises(MemorixError, match="query is empty"):
        query_wiki(project, " ")


def test_knowledge_claims_is_another_spelling_of_search(repo, ids):
    listed = repo.memorix("search", "--review", "draft").stdout
    assert listed == f"[{ids[DRAFT][:4]}] (draft) {DRAFT}\n"
    assert repo.memorix("knowledge", "claims", "--review", "draft").stdout == listed
