"""`memorix check FILE...`: what a document names that the project no longer has."""

import pytest

from memorix.core.errors import MemorixError
from memorix.knowledge.documents.checking import check_documents

POOL = """
    class Pool:
        def acquire(self, key):
            return self.idle.pop(key)

        def close_all(self):
            self.idle.clear()


    def open_pool(url):
        return Pool(parse(url), cache="data/cache.json")
"""
FILES = {
    "src/app/__init__.py": "",
    "src/app/db.py": POOL,
    "src/app/retry.py": "def backoff_delay(attempt):\n    return min(BASE * 2**attempt, CEILING)\n",
    "src/config.rs": "#[derive(Default)]\nstruct Config {}\nfn main() { Other::default(); }\n",
    "tests/test_db.py": "def test_acquire():\n    pass\n",
    "scripts/seed.sh": "echo seed\n",
    "docs/guide.md": "# Guide\n",
    "package.json": '{"scripts": {"build": "tsc", "test:unit": "vitest", "test/fast": "vitest"}}',
    "Makefile": "lint:\n\truff check\nimage-%:\n\tdocker build\n",
    "justfile": "serve port:\n  run\n",
    ".gitignore": "generated/\n*.local.toml\n",
}


@pytest.fixture
def check(repo, open_project):
    project = open_project(repo)

    def check_(*paths):
        findings = check_documents(project, paths or ["AGENTS.md"])["findings"]
        return [f"{finding['line']}: {finding['message']}" for finding in findings]

    return check_


def test_what_history_took_away_is_listed_with_its_line_and_fate(repo, check):
    text = """
        Retries live in `src/app/retry.py`, in `backoff_delay`.
        Call `Pool.close_all()` after `open_pool`.
        Never edit [the seeds](scripts/seed.sh), and keep `scripts/` tidy.

        ```sh
        npm run build && make lint
        python -m app.retry
        ```
    """
    repo.commit("Instruct agents", {"AGENTS.md": text})
    assert check() == []
    repo.git("mv", "src/app/retry.py", "src/app/delays.py")
    repo.replace("src/app/db.py", "close_all", "shutdown")
    repo.replace("package.json", '"build"', '"build:all"')
    repo.replace("Makefile", "lint:", "style:")
    repo.git("rm", "-qr", "scripts")
    commit = repo.commit("Tidy up")[:7]
    assert check() == [
        "1: src/app/retry.py is now src/app/delays.py.",
        "2: Pool.close_all is now src/app/db.py::Pool.shutdown.",
        f'3: scripts/seed.sh was deleted in {commit} "Tidy up".',
        f'3: scripts was deleted in {commit} "Tidy up".',
        "6: package.json has no script build. Did you mean build:all?",
        "6: Makefile has no target lint.",
        "7: src/app/retry.py is now src/app/delays.py.",
    ]


def test_an_uncommitted_deletion_is_caught_before_the_commit(repo, check):
    repo.commit(
        "Instruct agents", {"AGENTS.md": "Use `backoff_delay` from `retry.py`.\nRun `mypy retry.py`."}
    )
    repo.write({"src/app/retry.py": None})
    assert check() == [
        "1: backoff_delay was deleted.",
        *(f"{n}: src/app/retry.py was deleted." for n in (1, 2)),
    ]


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_line_that_moved_to_another_file_is_as_old_as_its_words(repo, check, is_committed):
    text = "Use `backoff_delay` from `retry.py`, and read `guide.md`.\nRun e.g. `make lint`.\n"
    repo.commit("Instruct Claude", {"CLAUDE.md": text})
    repo.commit("Tidy", {"src/app/retry.py": None, "docs/guide.md": None, "Makefile": "all:\n"})
    repo.write({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": text.replace("Use", "Always use")})
    if is_committed:
        repo.commit("Instruct every agent")
    assert [finding.partition(" in ")[0] for finding in check()] == [
        "1: backoff_delay was deleted",
        "1: src/app/retry.py was deleted",
        "1: docs/guide.md was deleted",
        "2: Makefile has no target lint.",
    ]


def test_a_drawing_of_folders_and_cursors_links_are_checked(repo, check):
    text = """
        ```text
        shop/
        ├── src/
        │   ├── app/
        │   │   ├── db.py       # pools
        │   │   ├── retry.py
        │   │   └── planned.py
        └── scripts/
        ```
        See [db.py](mdc:src/app/db.py) and [retry.py](mdc:src/app/retry.py).
    """
    repo.commit("Instruct Cursor", {".cursor/rules/a.mdc": text})
    repo.write({"src/app/retry.py": None})
    assert check(".cursor/rules/a.mdc") == [f"{line}: src/app/retry.py was deleted." for line in (6, 10)]


def test_an_example_is_listed_only_if_the_project_had_it(repo, check):
    text = """
        ## Examples
        ### A plugin
        `src/app/plugin.py` uses `src/app/retry.py`.
        ## Naming
        For example:

        - `src/app/billing.py`
        ```sh
        pytest tests/test_billing.py
        ```
        The cache is in `src/app/cache.py`.
    """
    repo.commit("Instruct agents", {"AGENTS.md": text})
    repo.write({"src/app/retry.py": None})
    assert check() == ["3: src/app/retry.py was deleted.", "11: src/app/cache.py does not exist."]


def test_what_could_only_be_ours_is_listed_without_history(repo, check):
    lines = {
        "See `src/app/cache.py`.": "src/app/cache.py does not exist.",
        "See src/db.py for pools.": "src/db.py does not exist. Did you mean src/app/db.py?",
        "Read [this](docs/set%20up.md#first).": "docs/set up.md does not exist.",
        "@docs/style.md": "docs/style.md does not exist.",
        "Call `Pool.drain()`.": "Pool has no drain.",
        "Call `flush_queue()`.": "flush_queue is nowhere in the code.",
        "Run `pytest tests/test_db.py::test_close`.": "tests/test_db.py has no test_close.",
        "Run `./scripts/deploy.sh --all`.": "scripts/deploy.sh does not exist.",
        "Run `pnpm test:e2e`.": "package.json has no script test:e2e.",
        "Run `just deploy`.": "justfile has no recipe deploy.",
        "Run `python -m app.worker`.": "src/app/worker.py does not exist.",
    }
    repo.write({"AGENTS.md": "\r\n".join(lines).encode("utf-8-sig")})
    assert check() == [f"{number}: {message}" for number, message in enumerate(lines.values(), 1)]


def test_nothing_is_said_of_what_exists_or_is_not_ours(repo, check):
    text = """
        `db.py`, `app/db.py:12`, `src\\app\\db.py`, `src/app/db.py::Pool.acquire`, `app.db.open_pool`.
        `src/app/db` is imported.
        `Pool.idle`, `pool.acquire()`, `os.path.join()`, `Config::default()`, `useState`, `NODE_ENV`, `len()`.
        `src/generated/api.py` and `src/dev.local.toml` are ignored, and the code makes `data/cache.json`.
        `/etc/hosts`, `~/.config/app.toml`, `../other/main.py`, `src/**/*.py`, `src/<name>/x.py`.
        `@scope/pkg` is a package.
        `application/json`, `origin/main`, `github.com/a/b/c.go`, and/or Node.js, https://example.com/src/a.py.
        Create `src/app/plugin.py`. Name tests so: `tests/test_foo.py`.
        `src/app/legacy.py` was removed.
        `pytest tests/test_db.py::TestClass::test_method`, `tests/test_module.py`, `registerYourTool()`.
        Say "this belongs in `src/app/checks.py`". Call `close()` instead of `Pool.drain()`.
        Example: [schema](mdc:prisma/schema.prisma).
        Its parser is in `codex-rs/core/src/store.rs`. Run `pytest tests/path_to_test.py`.
        Keep derived fields out of it (e.g.
        `Pool.idle_count`).
        The task server has `find_tasks()`, `manage_task()` and `list_sources()`.
        `npm install`, `npm run test/fast`, `yarn add left-pad`, `make image-web`, `just serve 80`; make sure.
        `python -m http.server`, `python -m app.db`.
        <!-- `src/app/hidden.py` -->
        `src/app/later.py` <!-- memorix: ignore -->

        ```python
        import_file("src/app/sample.py")
        ```

        <!-- memorix: ignore -->
        ```sh
        make deploy
        ```

        ```
        src/
        ├── app/tree.py
        ```
    """
    repo.write({"AGENTS.md": text})
    assert check() == []


def test_a_manual_may_speak_of_its_readers_files(repo, check):
    text = "Put it in `app/notify.sh` and call `on_notify()`.\n"
    repo.write({"AGENTS.md": text, "docs/guide.md": text})
    assert (len(check("AGENTS.md")), check("docs/guide.md")) == (2, [])


def test_a_folder_stands_for_its_markdown_and_links_start_from_each_file(repo, check):
    repo.write({"docs/guide.md": "[db](../src/app/db.py)\n[faq](faq.md)\n"})
    assert check("docs") == ["2: docs/faq.md does not exist."]


def test_a_file_that_cannot_be_checked_is_an_error(repo, check):
    repo.write({"logo.png": b"\x89PNG\0\0"})
    with pytest.raises(MemorixError, match=r"Cannot read NOTES\.md: No such file"):
        check("NOTES.md")
    with pytest.raises(MemorixError, match="binary"):
        check("logo.png")


def test_the_command_prints_file_and_line_and_fails_the_build(repo):
    repo.write({"AGENTS.md": "# Notes\n\nSee `src/app/cache.py`.\n"})
    assert (
        repo.memorix("check", "AGENTS.md", status=1).stdout
        == "AGENTS.md:3: src/app/cache.py does not exist.\n"
    )
    assert repo.json("check", "-", stdin="See `src/app/db.py`.") == {"findings": []}
