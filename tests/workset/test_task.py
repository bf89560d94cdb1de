import pytest

from memorix.workset.task import Task, read_task

pytestmark = pytest.mark.quick

TASKS = {
    "small_talk": [
        *("hi", "thanks!", "Thank you so much :)", "write me a poem", "ok, sounds good", "", "👍"),
        *("hey, how are you?", "Can you tell me a joke about cats?", "你好", "谢谢你，辛苦了", "写一首诗"),
        *("ありがとうございます", "what's the weather like today?", "thanks, that's great!", "yes, go ahead"),
        "which model are you?",
    ],
    "bugfix": [
        *("hi, the login test fails", "Fix the crash in Pool.acquire", "why does the upload hang?"),
        *("登录接口报错了", "ログインのバグを直して", "Fix a typo, then fix the crash"),
        "Blueprint names with dots\n\nTraceback (most recent call last):\nValueError: bad name",
    ],
    "feature": ["Add a --json flag to export", "hey, can you implement rate limits?", "新增导出功能"],
    "refactor": [
        "Refactor the pool",
        "rename Pool.get to acquire",
        "重构连接池",
        "remove the unused imports",
    ],
    "review": ["review my PR", "Please check these changes", "このPRをレビューして"],
    "release": [
        "cut the 2.1 release",
        "release v3.0.1",
        "how do we publish?",
        "release the crate",
        "Push it to crates.io",
        "发布新版本",
    ],
    "migration": [
        "migrate the users table",
        "switch the tests from nose to pytest",
        "升级到 React 19",
        "Move to Python 3.13",
    ],
    "onboarding": [
        "I'm new here, where do I start?",
        "give me an overview of the project",
        "介绍一下这个项目",
    ],
    "question": [
        "How are sessions signed?",
        "连接池的超时是多少",
        "hi, where is the retry logic",
        "Can you explain auth?",
    ],
    "docs": ["Update the README"],
    "test": ["Write tests for the pool"],
    "general": [
        "release the lock",
        "history",
        "token cache",
        "write a story parser",
        "thanks page layout",
        "Can you speed it up?",
    ],
}


@pytest.mark.parametrize(("name", "task"), [(name, task) for name, tasks in TASKS.items() for task in tasks])
def test_a_task_gets_its_lens(name, task):
    assert Task(task).lens == name


@pytest.mark.parametrize(
    "task", ["No, we use pnpm here", "that's wrong, the timeout is 60 s", "不对，超时是 60 秒"]
)
def test_a_correction_is_told_by_its_first_words(task):
    assert Task(task).corrects()


def test_an_instruction_corrects_only_after_an_answer():
    task = Task("Don't use pip, use uv instead")
    assert task.corrects(after_an_answer=True) and not task.corrects()
    assert not Task("Use uv").corrects(after_an_answer=True)


@pytest.mark.parametrize(
    ("task", "subject", "earlier"),
    [
        ("continue", [], False),
        ("Let's resume the session", [], False),
        ("pick up where we stopped on Friday", [], False),
        ("continue what Claude Code was doing last night", [], True),
        ("continue with the session cookie", ["cooki", "session"], False),
        ("continue yesterday's work on the pool", ["pool"], True),
        ("昨日の作業を続けて", [], True),
    ],
)
def test_a_resumption_says_which_work_it_means(task, subject, earlier):
    assert read_task(task).resumption == (frozenset(subject), earlier)


@pytest.mark.parametrize("task", ["continue statements are parsed wrongly", "resume upload fails"])
def test_a_task_that_starts_like_a_resumption_is_none(task):
    assert read_task(task).resumption is None


@pytest.mark.parametrize(
    "task",
    [
        "Cut a release",
        "I'm new to this codebase, show me around",
        "Walk me through this repository",
        "Give me a high-level overview of the project",
        "How do I set up the development environment?",
        "这个项目的结构",
        "プロジェクトの全体像を教えて",
    ],
)
def test_a_task_with_no_subject_but_the_project_is_about_all_of_it(task):
    assert read_task(task).is_about_whole_project


@pytest.mark.parametrize(
    "task", ["I'm new here. How do sessions expire?", "Cut a release\n\nFirst mend the pool."]
)
def test_a_task_with_a_subject_of_its_own_is_not(task):
    assert not read_task(task).is_about_whole_project


def test_small_talk_keeps_none_of_its_words():
    assert read_task("write me a poem about hunter2").text == ""


@pytest.mark.parametrize(
    ("hasty", "full"),
    [
        ("whats the default timeout", "what's the default timeout"),
        ("it doesnt work", "it doesn't work"),
        ("Dont touch the pool pls", "Don't touch the pool please"),
        ("continue w/ the pool", "continue with the pool"),
        ("im new to this repo", "i'm new to this repo"),
    ],
)
def test_hasty_spelling_is_read_like_the_full_one(hasty, full):
    one, other = Task(hasty), Task(full)
    assert (one.subject, one.lenses, one.clauses) == (other.subject, other.lenses, other.clauses)
    assert "dont" in Task("fix dont_filter and dont()").subject
