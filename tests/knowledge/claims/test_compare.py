import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.core.sentences import sentences
from memorix.knowledge.claims.compare import Statement, compare

TUNING = Path(__file__).parents[3] / "benchmarks/data/pairs_tuning.jsonl"


def relation(a, b):
    a, b = (Statement(side) if isinstance(side, str) else side for side in (a, b))
    assert compare(a, b).relation == compare(b, a).relation
    return compare(a, b).relation


@pytest.mark.parametrize(
    ("a", "b", "why"),
    [
        ("The lease lasts 30 s.", "The lease lasts 60 s.", "30 s against 60 s"),
        ("Drafts expire after 2 days.", "Drafts are valid for one week.", "2 days against one week"),
        ("The agent needs Go 1.2.", "The agent needs Go 1.20.", "1.2 against 1.20"),
        ("Themes live in ui/themes/.", "We keep themes in assets/css.", "ui/themes/ against assets/css"),
        ("Carts are stored in Redis.", "We store carts in MySQL.", "Redis against MySQL"),
        ("Hooks must be idempotent.", "Hooks must not be idempotent.", "one denies what the other says"),
        ("Tracing is enabled.", "Tracing is disabled.", "one denies what the other says"),
        ("Fonts load lazily.", "Fonts load eagerly.", "lazily against eagerly"),
        ("Flags override the profile.", "The profile overrides flags.", "the opposite order"),
        ("We tuned it. The relay buffers 4 KB. It is fast.", "The relay buffers 1 MB.", "4 KB against 1 MB"),
        ("Ada speaks Spanish.", "Ada does not speak Spanish.", "one denies what the other says"),
        ("The learning rate is 0.1.", "The learning rate is 0.3.", "0.1 against 0.3"),
        ("Start the relay on port 3000.", "Start the relay on port 8080.", "3000 against 8080"),
        ("Bump the version before tagging.", "Bump the version after tagging.", "before against after"),
        ("锁的超时是5秒。", "锁的超时是 9 秒", "5秒 against 9 秒"),
        ("通知は再送します。", "通知は再送しません。", "one denies what the other says"),
    ],
)
def test_one_differing_specific_is_a_conflict_that_says_what_differs(a, b, why):
    assert relation(a, b) == "conflict"
    assert compare(Statement(a), Statement(b)).why == why


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The read timeout is 5 s.", "The write timeout is 9 s."),
        ("The timeout is 5 s.", "The connect timeout is 9 s."),
        ("The queue size is 5.", "The queue priority is 3."),
        ("`Lease.renew` takes the lock.", "`Lease.renew` never sleeps."),
        ("`load` is cached.", "`load_all` is not cached."),
        ("The relay imports zlib.", "The relay imports ssl."),
        ("The lease lasts 30 s.", "The lease lasts 60 s when it is renewed."),
        ("The lease used to last 30 s.", "The lease lasts 60 s."),
        ("Tracing is not enabled.", "Tracing is disabled."),
        ("`charge` raises CardError.", "`charge` raises NetworkError."),
        ("`upload` writes to S3.", "`upload` writes to the audit log."),
        ("The default timeout is 30 s.", "The maximum timeout is 300 s."),
        ("The timeout is 60 s.", "Webhooks time out after 10 s."),
        ("The cache holds 1000 entries.", "The cache has 16 shards."),
        ("Run the tests with pytest.", "Tests live in tests/."),
        ("The project uses React.", "Use `make all` to build the project."),
        ("The exporter supports CSV.", "Avoid default exports."),
        ("Process 2 wrote fact 14", "Process 2 wrote fact 15"),
        ("Note 14 from writer 2", "Note 14 from writer 3"),
        ("Ada — Speaks Spanish", "Ada — Speaks French"),
        ("Ada is fluent in Spanish.", "Ada is fluent in French."),
        ("The team knows Python.", "The team knows Rust."),
        ("Attended PyCon 2023", "Attended PyCon 2024"),
        ("release version 3.1.3", "release version 3.1.2"),
        ("release: v3.5.41", "release: v3.5.40"),
        ("Bump the actions group with 3 updates", "Bump the actions group with 2 updates"),
        ("Increase the upper limit to 8", "Increase the upper limit to 7"),
        ("go.mod: Update x/crypto", "go.mod: Upgrade x/net"),
        ("chore: update changelog", "chore: fix typo"),
        ("build(deps): bump github.com/a/b", "build(deps): bump github.com/c/d"),
        ("The relay is new. The limit is 3.", "The mailer is old. The limit is 9."),
    ],
)
def test_facts_that_can_both_hold_are_no_conflict(a, b):
    assert relation(a, b) == "unrelated"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The lease lasts 120 seconds.", "Lease lasts 2 min"),
        ("Note: don't call `Lease.renew()` twice!", "Do not call Lease.renew 2 times."),
        ("超时是３０秒。", "超时是 30 秒"),
    ],
)
def test_a_change_of_form_alone_is_the_same_claim(a, b):
    assert relation(a, b) == "same"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Copy from staging to production.", "Copy from production to staging."),
        ("Use it when n < 5.", "Use it when n > 5."),
        ("Check that a != b.", "Check that a = b."),
        ("Hooks must retry.", "Hooks may retry."),
        ("The offset is -1.", "The offset is 1."),
        ("The link carries 10 Mb.", "The link carries 10 MB."),
        ("Pass -v to it.", "Pass -V to it."),
        ("Call `get_user`.", "Call `get_users`."),
        ("Call `user`.", "Call `users`."),
        ("The relay is slow.", "The relay was slow."),
        ("Stop the relay. Drain the queue.", "Drain the queue. Stop the relay."),
        ("Shard A holds the index.", "Shard holds the index."),
        ("The relay is slow.", "The relay is slow?"),
        ("The relay is slow.", "The relay is slow. Restart it."),
        ("👍", "👎"),
    ],
)
def test_texts_that_differ_in_meaning_are_never_merged(a, b):
    assert relation(a, b) != "same"


def test_anchors_say_what_a_claim_is_about():
    def about(text, *anchors):
        return Statement(text, anchors=anchors)

    get, put = "cache.py::Cache.get", "cache.py::Cache.put"
    assert relation(about("Not thread-safe.", get), about("It is thread-safe.", get)) == "conflict"
    assert relation(about("Not thread-safe.", get), about("It is thread-safe.", put)) == "unrelated"
    assert relation(about("Thread-safe.", get), about("Thread-safe.", put)) == "unrelated"
    assert relation(about("Thread-safe.", get), about("Thread-safe.", "cache.py")) == "same"
    assert relation(about("Cache.get waits 3 s.", get), about("Waits 5 s.", get)) == "conflict"


def test_given_fields_decide_before_the_text():
    def fact(subject, predicate, value, text=None):
        return Statement(text or f"{subject} {predicate} {value}", subject, predicate, value)

    assert (
        relation(fact("pool", "timeout", "30 s", "Slow"), fact("Pool", "timeout", "1 min", "Hm"))
        == "conflict"
    )
    assert relation(fact("pool", "timeout", "60 s"), fact("the pool", "timeout", "1 min")) == "same"
    assert relation(fact("pool", "timeout", "30 s"), fact("relay", "timeout", "60 s")) == "unrelated"
    assert relation(fact("api", "depends_on", "redis"), fact("api", "depends_on", "mysql")) == "unrelated"
    longer = fact("pool", "timeout", "30 s", "The pool timeout is 30 s, set by the proxy")
    assert relation(fact("pool", "timeout", "30 s"), longer) == "unrelated"


def test_most_tuning_pairs_are_caught_or_merged_and_none_wrongly():
    right, labelled = Counter(), Counter()
    for pair in map(json.loads, TUNING.read_text(encoding="utf-8").splitlines()):
        a, b = (Statement(pair[side], anchors=tuple(pair.get(f"{side}_anchors", ()))) for side in "ab")
        label, found = pair["label"], relation(a, b)
        assert found in {"unrelated", "same" if label == "agree" else label}, pair
        labelled[label] += 1
        right[label] += found == label
    assert right["conflict"] >= 0.9 * labelled["conflict"] > 0
    assert right["same"] >= 0.8 * labelled["same"] > 0


SPACED = "the pool is not 30 s 5 `a` `` when , . ; : but over before it a/b.py Redis use we 不 是 は ? - no"
WORDS = SPACED.split()
TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join)


@given(TEXTS, TEXTS)
def test_any_two_texts_compare_alike_both_ways_and_each_is_the_same_as_itself(a, b):
    assert relation(a, b) in ("same", "conflict", "unrelated")
    assert relation(a, a) == "same"


def test_sentences_end_at_stops_and_bullets_but_not_in_code_or_wrapped_lines():
    text = "Use `a. b` here, e.g. now. It is\nwrapped.\n- One\n- Two\n\n先停止。再启动。"
    assert sentences(text) == [
        "Use `a. b` here, e.g. now.",
        "It is wrapped.",
        "One",
        "Two",
        "先停止。",
        "再启动。",
    ]
