import pytest

from memorix.capture.ingest.commit_messages import lesson_of

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "message",
    [
        "Merge branch 'fix-deadlock' because it is ready",
        "Bump urllib3 from 1.0 to 2.0 because of a crash in the pool",
        "chore(deps): update serde to v2, which fixes a panic",
        "Release 2.1.0\n\nBecause the last one crashed on start.",
        "Fix typo in the pool's error message",
        "Fix formatting",
        "Run black because the style check fails",
        "docs: fix the example of the connection pool",
        "fixup! Fix the deadlock when a request is retried",
        "fix bug",
        "Fixed #123 -- Fixed some minor issues.",
        "Fixed #34717, Refs #1 -- Fixed aggregate() crash on window functions.\n\nThanks Ann.",
        "Fix the deadlock in the connection pool\n\nReview-Token: 5d41402abc4b",
        "Fix handling of Safari errors with domains\n\nSee someone/is-offline#12.",
        "Fix the choice of a subprotocol in the handshake\n\n**Summary of Changes**\n",
        "Add a JSON flag to the export command",
        'Revert "Revert "Cache the DNS lookups""',
        "",
    ],
)
def test_a_routine_commit_teaches_nothing(message):
    assert lesson_of(message) is None


@pytest.mark.parametrize(
    ("message", "kind", "text"),
    [
        (
            "Fixed #34717, Refs #1 -- Fixed aggregate() crash on window functions.\n\n"
            "The subquery lost its mask.\n\nThanks Ann.",
            "fix",
            "Fixed aggregate() crash on window functions. The subquery lost its mask.",
        ),
        (
            "Release the connection before a retry (#12)\n\nIt was held. This caused a deadlock\nunder load."
            "\n\nSigned-off-by: A <a@example.com>",
            "reasoning",
            "Release the connection before a retry. It was held. This caused a deadlock under load.",
        ),
        (
            'Revert "Cache DNS lookups"\n\nThis reverts commit 0123abc.\n\nFailover kept the old address.',
            "gotcha",
            'Tried and reverted: "Cache DNS lookups". Failover kept the old address.',
        ),
        ("修复连接池死锁，因为重试占用连接", "fix", "修复连接池死锁，因为重试占用连接."),
    ],
)
def test_a_lesson_is_the_subject_and_its_reason(message, kind, text):
    assert lesson_of(message)[:3] == (text, kind, "")


def test_a_fix_that_its_author_doubts_is_in_doubt():
    assert lesson_of("Try to fix the deadlock in the pool, caused by retries").doubt
