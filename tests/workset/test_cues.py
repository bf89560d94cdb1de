"""Which commands, errors and edits call for a claim, in the ways that people word one."""
# ruff: noqa: E501

from pathlib import Path

import pytest

from memorix.capture.conversations.errors import telling_lines
from memorix.capture.conversations.shell import steps
from memorix.workset.cues import best
from memorix.workset.cues.code_rules import code_cue
from memorix.workset.cues.commands import CommandCue, about_command
from memorix.workset.cues.edits import Edit, broken_rules
from memorix.workset.cues.errors import about_error, error_cue, explains_error
from memorix.workset.cues.symbols import SymbolCue, about_edited_code

pytestmark = pytest.mark.quick

# Each row is a claim, what calls for it, and something near that which doesn't. `when` follows a `¦`.
COMMANDS = [
    ("`terraform apply` needs the staging workspace selected first.", "cd infra && terraform apply -auto-approve", "terraform plan"),
    ("Select the staging workspace before terraform apply.", "terraform -chdir=infra apply", "echo 'terraform apply'"),
    ("Run `make proto` before `make build`.", "make -j4 build", "make proto"),
    ("Never run `git push --force` on a shared branch.", "git push -f origin dev", "git push --force-with-lease"),
    ("Don't force-push.", "git push --force", "git push"),
    ("Never push to main.", "git push origin main", "git push origin fix"),
    ("We use pnpm here, never npm.", "npm install left-pad", "pnpm install"),
    ("Use `bun run test`, not `bun test`: the latter is Bun's own runner.", "bun test src/a.test.ts", "bun run test"),
    ("`npm run build` takes ten minutes; for types use `npx tsc --noEmit`.", "npm run build 2>&1 | tail", "npm run lint"),
    ("The `build` script also publishes source maps, so unset SENTRY_TOKEN for `yarn build`.", "yarn run build", "yarn test"),
    ("Always run pytest with `-p no:cacheprovider` in the container.", "python -m pytest tests -q", "python -m pip list"),
    ("Run the suite as `uv run pytest -n 4`, or it takes an hour.", "pytest", "uv run ruff check"),
    ("`pytest tests/test_slow.py` hangs without a network.", "pytest -x tests/test_slow.py::test_a", "pytest tests/test_fast.py"),
    ("For coverage, run `pytest --cov` from the root.", "pytest --cov=app", "pytest -q"),
    ("pytest-xdist breaks the server fixture, so don't pass `-n auto` to pytest.", "pytest -n auto", "pytest -q"),
    ("Don't run pytest with -n; the tests share a port.", "pytest -n 4 tests", "pytest tests"),
    ("`twine upload dist/*` sends old wheels too. Empty dist first.", "python -m twine upload dist/a-1.whl", "twine check dist/*"),
    ("`pip install -e .` needs --no-build-isolation on the mirror.", "pip install -e '.[dev]'", "pip install rich"),
    ("`wrangler deploy` goes to production unless you pass `--env staging`.", "npx wrangler@latest deploy", "npx wrangler dev"),
    ("scripts/reindex.py locks the table for an hour.", "python3 ./scripts/reindex.py --all", "cat scripts/reindex.py"),
    ("`docker compose down -v` deletes the seeded database.", "docker-compose -f dev.yml down --volumes", "docker compose down"),
    ("`manage.py migrate` must wait for the backup.", "python manage.py migrate shop", "python manage.py shell"),
    ("Build before `npm test`, or it fails with 'Cannot find module dist'.", "npm test", "npm ls"),
    ("aws s3 sync must never get --delete.", "aws s3 sync . s3://a --delete", "aws s3 ls"),
    ("Docker needs the VPN for pulls.", "docker pull a", "docker --help"),
    ("To publish a preview, use `npm publish --tag next`.", "npm publish", "npm pack"),
    ("`docker compose up db` wipes the seed.", "docker compose up -d", "docker compose ps"),
    ("The tests of the old branch only pass under tox with Python 3.8.", "tox -e py312", "ls"),
    ("Never pass --no-verify.", "git commit --no-verify -m x", "git commit -m 'no verify'"),
    ("Updating snapshots with `vitest -u` hides real regressions.", "npx vitest run -u", "npx vitest run"),
    ("Get the on-call's approval first.¦deploying to staging", "./deploy.sh staging", "git log staging"),
    ("Bump the lock file by hand afterwards.¦running cargo update", "cargo update -p serde", "cargo build"),
    ("运行 `alembic upgrade head` 之前必须先备份。", "alembic upgrade head", "alembic history"),
    ("`git clean -fdx` also removes the certificates.", "git clean -xdf", "git clean -n"),
    ("Use `git push --force-with-lease`, never plain --force.", "git push -f origin dev", "git push origin dev"),
    ("Stage by name. No git add -A or git add . please.", "git add .", "git add a.py"),
    ("`gh run rerun` should get `--failed`.", "gh run rerun 7", "gh run rerun 7 --failed"),
    ("load.ts saturates the machine, so take the lock.", "timeout 60 bun run load.ts", "bun run build"),
    ("npm run build wipes dist first.", "npm run build", "npm run e2e.mjs"),
    ("Without `CI=1`, test:e2e waits for a browser.", "pnpm run test:e2e", "CI=1 pnpm run test:e2e"),
    ("In tools/bench, install first and then run any script.", "tsx tools/bench/src/a.ts", "tsx tools/a.ts"),
    ("When adding a dependency use `bun add --exact`.", "bun add left-pad", "bun why left-pad"),
    ("Connect with `psql service=reader`.", "psql -d shop", "pg_dump shop"),
    ("curl against staging.example.com needs the key.", "curl https://staging.example.com/a", "curl localhost"),
    ("Remove dist/ before `python -m build`.", "python -m build --sdist", "python -m venv a"),
    ("`docker system prune` removes an image whose base was withdrawn. It was our only one.", "docker system prune -af", "docker system info"),
    ("kubectl points at production by default.", "kubectl get pods", "helm list"),
    ("`npx prettier` takes the newest version. Use `npm run format:fix`.", "npx prettier -w .", "npm run format:fix"),
    ("Always run cargo clippy with --all-targets, CI does.", "cargo clippy", "cargo clippy --all-targets"),
    ("pytest with -n hangs.", "pytest -n 4", "pytest"),
    ("`mvn install` pollutes ~/.m2; `mvn verify` is enough.", "mvn -q clean install", "mvn verify"),
    ("Set RUST_LOG=off, or logging dominates.¦running benchmarks", "cargo bench", "RUST_LOG=off cargo bench"),
    ("Never rebase a branch that has an open PR.", "git rebase origin/main", "git merge main"),
    ("`rm -rf target` costs 20 minutes.", "rm -rf target/", "rm -rf /tmp/a"),
    ("`pnpm install` must be run with `--frozen-lockfile`.", "pnpm i", "pnpm i --frozen-lockfile"),
]  # fmt: skip

ERRORS = [
    ("`ModuleNotFoundError: No module named 'yaml'` means the venv is stale.", "E   ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'rich'"),
    ('If you see "database is locked", stop the dev server.', "sqlite3.OperationalError: database is locked", "the database is empty"),
    ("`Error: listen EADDRINUSE: address already in use :::3000` is the old preview.", "Error: listen EADDRINUSE: address already in use 127.0.0.1:8787", "Error: listen EACCES"),
    ("TS2589 here comes from chaining over 30 routes.", "src/a.ts(4,1): error TS2589: Type instantiation is excessively deep", "error TS2345: Argument of type"),
    ("JavaScript heap out of memory during the build means the cap is too low.", "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory", "Build failed"),
    ("`Permission denied` from the uploader is the read-only mount.", "uploader: /srv/a: Permission denied", "bash: ./x.sh: Permission denied"),
    ("`open /var/run/app/3f9a2c1d.sock: resource busy after 30s` clears after a restart.", "open /tmp/x/77aa01bc.sock: resource busy after 5s", "open /tmp/x/a.sock: timeout"),
    ("`Cannot find module '@rollup/rollup-linux-x64-gnu'`: reinstall.", "Error: Cannot find module @rollup/rollup-linux-x64-gnu. npm has a bug", "Error: Cannot find module './util'"),
    ("`RuntimeError: Event loop is closed` in teardown is harmless.", "\x1b[31mRuntimeError: Event loop is closed\x1b[0m", "RuntimeError: no running event loop"),
    ("`fixture 'httpbin' not found` means the dev requirements are missing.", "E       fixture 'httpbin' not found", "E       fixture 'db' not found"),
    ("`SSLError: [SSL: CERTIFICATE_VERIFY_FAILED] certificate has expired (_ssl.c:1006)`: regenerate the test certs.", "SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: certificate has expired (_ssl.c:997)')", "SSLError: wrong version number"),
    ("ReferenceError: crypto is not defined means Node 18.", "ReferenceError: crypto is not defined", "ReferenceError: foo is not defined"),
    ("出现「数据库连接池已耗尽」时先重启代理。", "错误:数据库连接池已耗尽", "错误:文件不存在"),
]  # fmt: skip

EDITS = [
    ("Never call `time.After()` in a loop.", "a.go", "case <-time.After(d):", "time.AfterFunc(d, f)"),
    ("Never call time.After in a loop; use `time.NewTicker`.", "a.go", "<-time.After(d)", "t := time.NewTicker(d)"),
    ("Use `pathlib` instead of `os.path`.", "a.py", "os.path.join(a, b)", "pathlib.Path(a)"),
    ("No print statements in library code.", "app/a.py", "print(x)", "pprint(x)  # not print(x)"),
    ("No bare `except:`.", "a.py", "except:", "except OSError:"),
    ("Don't use lodash.", "a.ts", "import { map } from 'lodash'", "const dash = 1"),
    ("No default exports.", "a.ts", "export default app", "export const app = 1"),
    ("We don't use enums; write a union.", "a.ts", "export enum Kind {", "enumerate(x)"),
    ("`as any` is banned.", "a.ts", "(x as any).y", "x as anything"),
    ("Never add `@ts-ignore`; use `@ts-expect-error`.", "a.ts", "// @ts-ignore", "// @ts-expect-error"),
    ("Never pass verify=False, even in tests.", "tests/test_a.py", "get(url, verify=False)", "get(url, verify=True)"),
    ("Every `subprocess.run` needs a timeout.", "a.py", "subprocess.run(cmd)", "subprocess.run(cmd, timeout=5)"),
    ("Always pass `encoding=` to `open()`.", "a.py", "open(path)", "open(path, encoding='utf-8')"),
    ("Don't import from `node:` modules in core.", "a.ts", "import fs from 'node:fs'", "const node = 1"),
    ("Use `Uint8Array`, not `Buffer`, since Workers have none.", "a.ts", "Buffer.from(s)", "new ArrayBuffer(1)"),
    ("Prefer `datetime.now(UTC)` over `datetime.utcnow()`.", "a.py", "datetime.utcnow()", "datetime.now(UTC)"),
    ("Read settings with `env(c)`; `process.env` doesn't exist on the edge.", "a.ts", "process.env.KEY", "env(c).KEY"),
    ("Don't commit `it.only` or `describe.only`.", "a.test.ts", "describe.only('x', f)", "describe('x', f)"),
    ("Compare tokens with `hmac.compare_digest`, never `==`.", "a.py", "if token == given:", "if count == 2:"),
    ("Avoid `.unwrap()` outside tests.", "src/a.rs", "x.unwrap()", "x.unwrap_or(1)"),
    ("Never use `from x import *`.", "a.py", "from os.path import *", "from os import sep"),
    ("Don't use f-strings in log calls.", "a.py", 'log.info(f"got {x}")', 'name = f"a{x}"'),
    ("Don't use assert for validation; it is stripped under -O.", "app/a.py", "    assert size > 0", "asserted = 1"),
    ("`Math.random()` must never be used for ids.", "a.ts", "Math.random().toString(36)", "Math.round(x)"),
    ("Don't call `save()` inside `Model.clean`.", "a.py", "self.save()", "Model.clean(self)"),
    ("禁止在循环里调用 `time.After()`。", "a.go", "<-time.After(d)", "time.Now()"),
    ("Always answer with an `ApiError`.¦throwing an error", "a.ts", "throw new Error('x')", "throw new ApiError(400)"),
    ("Whenever you call `os.walk`, pass `followlinks=False`.", "a.py", "os.walk(a)", "os.walk(a, followlinks=False)"),
    ("Nothing under src/ may import from `node:fs`.", "src/a.ts", "import fs from 'node:fs'", "import x from './fs'"),
    ("We got burned by Date.now() in the token code; take the time as a parameter.", "a.ts", "const t = Date.now()", "now(t)"),
    ("structuredClone is not available on every runtime, so copy with a spread.", "a.ts", "structuredClone(a)", "({ ...a })"),
    ("Reviewers reject any `eval`.", "a.py", "eval(text)", "model.eval()"),
    ("`except Exception` hides our own bugs. Catch what you expect.", "a.py", "except Exception:", "except OSError:"),
    ("Pickle is unsafe for anything a user sends.", "a.py", "pickle.loads(b)", "json.loads(b)"),
    ("Never load cached responses with pickle.", "a.py", "import pickle", "import json"),
    ("Don't call `decodeURI` yourself, use `tryDecode` in src/utils/url.ts.", "src/a.ts", "decodeURI(p)", "tryDecode(p)"),
    ("No `sleep()` in handlers. In tests it doesn't matter.", "a.py", "n = 2 * sleep(1)", "n = 2"),
    ("A plain `ConnectionAbortedError` must never escape; wrap it.", "a.py", "raise ConnectionAbortedError()", "raise Wrapped()"),
    ("If you use `new Function`, the edge runtime refuses to start.", "a.ts", "new Function('a')", "function a() {}"),
    ("We don't ever want to use `var`.", "a.js", "var a = 1", "const variant = 1"),
    ("Never use bare `except`.", "a.py", "except:", "except OSError:"),
    ("Avoid `setTimeout`; prefer awaiting `nextTick()`.", "a.ts", "setTimeout(f)", "await nextTick()"),
    ("Keep `console.log` out of middleware.", "a.ts", "console.log(c)", "console.error(c)"),
    ("Don't read `self._cache` directly, go through `lookup()`.", "a.py", "self._cache[key]", "self.lookup(key)"),
    ("Don't wait with `await new Promise(r => setTimeout(r, n))`.", "a.ts", "await new Promise((done) => setTimeout(done, 9))", "await new Promise(f)"),
    ("Avoid spreading bytes into String.fromCharCode(...bytes).", "a.ts", "String.fromCharCode(...new Uint8Array(b))", "String.fromCharCode(b)"),
    ("No top-level await.", "a.ts", "const a = await f()", "  const a = await f()"),
    ("Defaults for options use ??, not ||.", "a.ts", "const n = options.depth || 16", "if (a || b) {"),
    ("Throw, rather than returning c.text(..., 4xx), so that it is logged.", "a.ts", "return c.text('no', 401)", "return c.text('ok')"),
    ("No Optional, Union or Dict from typing.", "a.py", "def f() -> Optional[str]:", "optional = 1"),
    ("Don't import describe, it or expect from 'vitest'.", "a.ts", "import { it } from 'vitest'", "describe('a', f)"),
    ("Do not use dbg! for diagnostics.", "a.rs", "dbg!(x);", "let dbg = 1;"),
    ("Field injection with @Autowired is out.", "A.java", "@Autowired Foo foo;", "A(Foo foo) {}"),
    ("Use modules; we don't use namespaces at all.", "a.ts", "export namespace A {", "const namespaced = 1"),
]  # fmt: skip


def at_command(claim, command):
    text, _, when = claim.partition("¦")
    return best(
        about_command([CommandCue("id", text, when, explains_error(text))], steps(command, Path()))[0]
    )


def at_error(text, output, after=""):
    cue = error_cue("id", text, "", telling_lines(after))
    return cue and best(about_error([cue], "make", output))


def at_edit(text, path, new, old="", folders=()):
    text, _, when = text.partition("¦")
    cue = code_cue("id", text, when, folders, ())
    return cue and best(broken_rules([cue], [Edit(path, old, new)]))


@pytest.mark.parametrize(("claim", "meant", "other"), COMMANDS)
def test_a_command_calls_for_the_claims_on_it(claim, meant, other):
    assert at_command(claim, meant)
    assert not at_command(claim, other)


def test_a_command_that_has_been_prepared_for_calls_for_nothing():
    assert not at_command("Run `make proto` before `make build`.", "make proto && make build")


def test_what_cannot_be_checked_is_not_told_where_the_file_does_it_already():
    cue = code_cue("id", "Every `time.Sleep` needs a reason.", "", (), ())
    assert broken_rules([cue], [Edit("a.go", "", "time.Sleep(2)", "package a")])
    assert not broken_rules([cue], [Edit("a.go", "", "time.Sleep(2)", "time.Sleep(1) // the port is slow")])
    cue = code_cue("id", "Never use `0o644`.", "", (), ())
    assert broken_rules([cue], [Edit("a.go", "", "f(b, 0o644)", "f(a, 0o644)")])
    assert not broken_rules([cue], [Edit("a_test.go", "", "f(b, 0o644)", "f(a, 0o644)")])
    assert not at_edit("Prefer returning `ActionResult` with content.", "a.py", "return ActionResult()")
    assert not at_edit("Never create random example files.", "a.py", "import random\ncreate()")
    assert not at_edit("Subjects are cut at 72 runes, not bytes.", "a.go", "bytes.Equal(a, b)")


def test_a_command_that_is_named_in_passing_calls_for_nothing():
    assert not at_command("The fixtures were made with `jq -c`.", "jq -c . a.json")
    assert not at_command("The badge shows what CI's last `go test` said.", "go test ./...")
    assert not at_command("`make check` rewrites the lock file. Call pytest directly.", "pytest")
    assert not at_command("The wrapper only adds colours. Plain npm test runs the same tests.", "npm test")
    assert not at_command("Resume can't find a renamed folder.", "find . -name a")
    assert not at_command("`git commit --amend` loses the trailer.", "git commit -am x")
    assert not at_command("Run `pytest tests/test_slow.py -x` alone.", "pytest -q")
    assert not at_command("Paths differ.¦running pytest on Windows", "pytest -q")
    assert not at_command("pytest prints the seed at the top.", "pytest -q")
    assert not at_command("Don't point pytest at docs.", "pytest tests")
    assert not at_command("Downgrading in the main venv is always forgotten.", "python -m venv a")
    assert not at_command("Imports are relative. pip vendors us under another name.", "pip install a")
    assert not at_command("Never run npm install; npm writes a lock file.", "npm version patch")
    assert not at_command("Imports carry no file extension.", "curl -s a | file -")
    assert not at_command("TypeError: no duplex option. Bun and Deno don't need one.", "bun run test")
    assert not at_command("Never `git push --tags`.¦pushing a tag", "git tag --list")
    assert not at_command("Make sure that the pool is closed.", "make")
    assert not at_command("If `pytest` says 'fixture not found', reinstall.", "pytest")


@pytest.mark.parametrize(("claim", "meant", "other"), ERRORS)
def test_an_error_calls_for_the_claims_that_quote_it(claim, meant, other):
    assert at_error(claim, f"starting\n{meant}\ndone")
    assert not at_error(claim, other)


def test_an_error_is_known_again_with_other_paths_and_numbers():
    first = 'File "/a/b/db.py", line 4\npsycopg.OperationalError: server at 10.0.0.1 port 5432 closed the connection'
    assert at_error("Start the tunnel.", first.replace("/a/b", "/c").replace("5432", "6543"), after=first)
    assert not at_error("Start the tunnel.", "psycopg.OperationalError: deadlock detected", after=first)
    assert telling_lines("--- FAIL: TestPoolSize (0.1s)\nFAIL\nexit status 1\n1 failed in 0.2s") == []


@pytest.mark.parametrize(("claim", "path", "breaks", "keeps"), EDITS)
def test_an_edit_calls_for_the_rules_that_it_breaks(claim, path, breaks, keeps):
    assert at_edit(claim, path, breaks)
    assert not at_edit(claim, path, keeps)
    assert not at_edit(claim, path, f"{breaks}\nmore()", old=breaks), "it was there already"
    assert not at_edit(claim, "README.md", breaks)


@pytest.mark.parametrize(
    ("claim", "inside", "outside"),
    [
        ("No `sleep()` in tests.", "tests/test_a.py", "app/a.py"),
        ("Tests must not call `sleep()`.", "a_test.go", "a.go"),
        ("`sleep()` doesn't appear in new doc examples.", "docs/a.rst", "app/a.py"),
        ("Use `wait()` rather than `sleep()`.", "app/a.py", "tests/test_a.py"),
        ("No `sleep()` in src/api/.", "src/api/a.py", "src/jobs/a.py"),
        ("No `sleep()` outside `src/jobs/`.", "src/api/a.py", "src/jobs/a.py"),
        ("Only worker.py may call `sleep()`.", "app/web.py", "app/worker.py"),
        ("`sleep()` is not allowed in production code.", "app/a.py", "tests/test_a.py"),
        ("Don't call `sleep()` in `*.tsx` files.", "ui/a.tsx", "ui/a.ts"),
    ],
)
def test_a_rule_holds_where_it_says(claim, inside, outside):
    assert at_edit(claim, inside, "sleep(1)")
    assert not at_edit(claim, outside, "sleep(1)")


def test_a_claim_on_a_kind_of_file_comes_with_an_edit_of_one():
    claim = "Actions are pinned by SHA.¦editing GitHub Actions workflows"
    assert at_edit(claim, ".github/workflows/docs.yml", "- uses: actions/cache@v4")
    assert not at_edit(claim, "compose.yml", "- uses: actions/cache@v4")


def test_a_claim_that_is_no_rule_on_code_waits_for_no_edit():
    assert not at_edit("Session isn't thread-safe.", "a.py", "session.get(url)")
    assert not at_edit("The version is a placeholder. Don't bump it.", "a.py", "bump(version)")
    assert not at_edit(
        "Run tests as `python -m pytest`. Bare `pytest` must wait.", "test_a.py", "import pytest"
    )


def test_a_rule_that_is_anchored_to_a_folder_holds_there():
    assert at_edit("No `sleep()`.", "api/v1/a.py", "sleep(1)", folders=["api"])
    assert not at_edit("No `sleep()`.", "api2/a.py", "sleep(1)", folders=["api"])


def test_an_edit_is_in_the_function_around_it():
    source = "class Pool:\n    def acquire(\n        self,\n    ):\n        return 1\n\n    def release(self):\n        return 2\n"
    cues = [SymbolCue(name, "a.py", name) for name in ("Pool", "Pool.acquire", "Pool.release")]
    assert about_edited_code(cues, Edit("a.py", "return 1", "return 3", source)) == ["Pool", "Pool.acquire"]
    assert about_edited_code(cues, Edit("a.py", "return 3", "return 2", source)) == ["Pool", "Pool.release"]
