"""Which tasks ask for a review of the change in hand."""

import pytest

from memorix.workset.task import read_task

pytestmark = pytest.mark.quick

ASKS = """
review my diff
Can you review my changes for race conditions?
review the diff
please review this PR
review
code review pls
self-review your changes before we push
ok now go over everything we changed
double-check my uncommitted changes
take a look at my branch and tell me what you think
review the last commit
review what I've done so far
anything I forgot before the PR?
did I miss anything?
am I forgetting something?
I'm about to open a PR, anything missing?
what's left before I can merge this?
what am I missing in this PR?
is this ready to merge?
ready for review?
does my diff look ok?
is my change complete?
make sure this is ready for the PR
final check before I commit
审查一下我的改动
変更をレビューして
"""
OTHERS = """
review the diff algorithm
review my diff parser for off-by-one errors
the diff of two dicts is shown in the wrong order
add a review button to the PR page
review comments are lost when the page reloads
check the diff for empty files in render_diff
fix the pool and then review your changes
review PR #123
review commit 3f2a91c
review the code in the pool module
what am I missing?
is the connection ready for commit when autocommit is off?
show a warning if anything is missing before the commit
does the diff viewer look ok on mobile?
check the commit message parser
give the review page a new look
merge conflicts from the parent, please fix
"""


@pytest.mark.parametrize("said", ASKS.strip().splitlines())
def test_a_request_for_a_review_is_known_however_it_is_put(said):
    assert read_task(said).asks_for_review


@pytest.mark.parametrize("said", OTHERS.strip().splitlines())
def test_a_task_about_diffs_reviews_or_someone_elses_change_is_none(said):
    assert not read_task(said).asks_for_review
