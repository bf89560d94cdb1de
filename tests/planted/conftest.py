"""A tour of the product: it plants a text through every way in, then asks for every view of it."""

import io
import json
import logging
import re
import shlex
import sys
import tempfile
from contextlib import ExitStack
from unittest.mock import patch
from xml.sax.saxutils import quoteattr

import anyio
import pytest
from mcp import Client

from memorix import api
from memorix.surfaces.cli import main
from memorix.surfaces.dashboard.operations import OPERATIONS
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import read_event
from memorix.surfaces.mcp.server import build_server

POOL = "class Pool:\n    def acquire(self):\n        # {}\n        return self.idle.get({}, timeout={})\n"
TASK = "Fix the Pool.acquire timeout when deliveries retry"
# Arguments that say what to act on. Text in them is refused, and the rest of the call is then not tried.
CHOOSING = {"project", "projectRoot", "id", "since", "until"}


class Terminal(io.TextIOWrapper):
    def __init__(self):
        super().__init__(io.BytesIO(), encoding="utf-8")

    def isatty(self):
        return True


class Tour:
    """`plant(where)` is the text for one way in. `shown` collects (asker, what was printed or answered)."""

    def __init__(self, repo, home, plant):
        self.repo, self.home, self.plant = repo, home, plant
        self.shown = []
        self.ids = []

    def run(self, *words, works=True):
        out, err = Terminal(), Terminal()
        with ExitStack() as stack:
            for name, value in {"argv": ["memorix", *words], "stdout": out, "stderr": err}.items():
                stack.enter_context(patch.object(sys, name, value))
            stack.enter_context(patch.object(logging.root, "handlers", []))
            with pytest.raises(SystemExit) as end:
                main()
            if isinstance(status := end.value.code, str):
                print(status, file=sys.stderr)
            out.flush(), err.flush()
            printed, complaint = (stream.buffer.getvalue().decode() for stream in (out, err))
        assert "Unexpected" not in complaint and (not works or not status), (words, complaint)
        self.shown.append((" ".join(word for word in words[:3] if re.fullmatch(r"[a-z-]+", word)), printed))
        self.shown.append((f"stderr of {words[0]}", complaint))
        return printed

    def both(self, *words):
        self.run(*words, works=False)
        return json.loads(self.run(*words, "--json", works=False) or "{}")

    def remember(self, *words):
        self.ids.append(json.loads(self.run("remember", *words, "--json"))["id"])
        return self.ids[-1]

    def name(self, where):
        """As much of it as a file's name can hold."""
        return self.plant(where).replace("/", "_").replace("\0", "")[:150]

    def everything(self):
        for step in (self.history, self.store, self.ingest, self.imports, self.workflows, self.hooks):
            step()
        anyio.run(self.tools)
        self.dashboard()
        self.views()
        return self

    def history(self):
        repo, plant = self.repo, self.plant
        self.code = POOL.format(plant("code-comment").replace("\n", "\n        # "), '"a"', 30)
        self.file = f"app/{self.name('file-name')} pool.py"
        files = {"app/db.py": self.code.encode(), self.file: "def drain_pool(timeout):\n    return 1\n"}
        files["pyproject.toml"] = "[tool.pytest.ini_options]\n"
        files[f"tests/test_pool {self.name('test-name')}.py"] = "from app.db import Pool\n"
        files["settings.json"] = json.dumps({"pool": {plant("json-key"): 1, "note": plant("json-value")}})
        files["docs/adr/0001-pool.md"] = (
            f"# Use one pool {plant('adr-title')}\n\n## Status\n\nAccepted\n\n## Decision\n\n"
            f"We will always use `Pool.acquire` for deliveries, because {plant('adr')} needs it.\n"
        ).encode()
        files["AGENTS.md"] = (
            f"- Never call `Pool.gone` in `app/x.py` with {plant('agents-md')} set.\n".encode()
        )
        repo.commit("Start", files)
        repo.write({"app/db.py": self.code.replace("30", "31").encode()})
        author = f"{plant('author').replace('<', '').replace('>', '')} <a@example.com>"
        subject = f"Fix the pool deadlock on {plant('commit-subject')} retry"
        body = f"It hung because {plant('commit-body')} was held by `Pool.acquire`."
        repo.git("commit", "-qa", "-m", subject, "-m", body, "--author", author)
        self.run("knowledge", "init", "--path", "docs/knowledge")
        self.run("index")

    def store(self):
        plant, run = self.plant, self.run
        options = ("topic-key", "subject", "predicate", "value", "alternative", "tag", "reason")
        first = self.remember(
            f"Deliveries retry on a Pool.acquire timeout, with {plant('text')} set.",
            *(word for name in options for word in (f"--{name}", plant(name))),
            *("--evidence", f"test:{plant('locator')}", "--anchor", "settings.json"),
        )
        run("remember", "Draining waits for the pool timeout.", "--anchor", self.file, works=False)
        second = self.remember(f"The timeout of Pool.acquire is 31 s for {plant('rival')}")
        third = self.remember(f"I like short retries {plant('user-scope')}", "--scope", "user")
        run("claim", "pin", third)
        run("claim", "dispute", second, "--against", first, "--reason", plant("dispute"))
        run("claim", "resolve", first, "--both", "--reason", plant("resolve"))
        run("knowledge", "promote", first, "--trigger", plant("trigger"))
        run("knowledge", "share", first, second, works=False)
        for option in ("anchor", "kind", "scope", "link", "supersedes", "valid-to", "confidence", "project"):
            run("remember", "Refused", f"--{option}", plant(f"bad-{option}"), works=False)
        for words in (["forget"], ["import"], ["check"], ["check", "--base"], ["knowledge", "show"], []):
            run(*words, plant(f"bad-{'-'.join(words)}"), works=False)
        self.repo.commit("Share")
        self.repo.git(
            "switch",
            "-qc",
            "try-" + re.sub(r"[\x00-\x20~^:?*\[\\\x7f]+|\.\.", "-", self.name("branch")) + "x",
        )
        self.repo.commit("Try", {"app/spare.py": "def spare_pool(timeout):\n    return timeout * 2\n"})
        self.remember("Deliveries use `spare_pool` on a timeout.", "--anchor", "app/spare.py::spare_pool")
        self.repo.git("switch", "-q", "main")
        changed = self.code.replace('"a"', json.dumps(plant("code-literal"), ensure_ascii=False))
        self.repo.commit(f"Rework {plant('staling-subject')}", {"app/db.py": changed.encode()})

    def ingest(self):
        plant, root = self.plant, str(self.repo.root)
        folder = self.home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", root)
        (folder / "memory").mkdir(parents=True)
        said = {
            "user": f"No, never call Pool.acquire with {plant('transcript-user')} in a retry.",
            "assistant": f"The root cause was that Pool.acquire kept {plant('transcript-agent')} open.",
        }
        rows = [
            {"type": role, "cwd": root, "sessionId": "s1", "message": {"content": text}}
            for role, text in said.items()
        ]
        (folder / "s1.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        note = f"- Always drain the pool with {plant('memory-file')} before `Pool.acquire` retries.\n"
        (folder / "memory" / f"{self.name('memory-name')}.md").write_text(note, "utf-8")
        self.run("knowledge", "ingest", "--transcripts")

    def imports(self):
        plant = self.plant
        line = {"text": f"Retries wait {plant('jsonl')}", "anchors": [f"gone.py::{plant('jsonl-anchor')}"]}
        entity = {"type": "entity", "name": plant("entity"), "entityType": plant("entity-type")}
        relation = {"type": "relation", "from": "Pool", "to": plant("to"), "relationType": plant("verb")}
        theirs = {name: plant(f"their-{name}") for name in ("title", "narrative", "entityName", "topicKey")}
        theirs |= {name: [plant(f"their-{name}")] for name in ("facts", "concepts", "filesModified")}
        theirs |= {"id": 1, "type": "gotcha", "sessionId": plant("their-sessionId"), "projectId": "p"}
        session = {"id": plant("their-session"), "summary": plant("their-summary"), "projectId": "p"}
        header = {"type": "memorix-export", "format": 1, "scope": "project", "records": 1}
        files = {
            "lines": [line],
            "graph": [entity | {"observations": [f"It has {plant('observation')}"]}, relation],
            "theirs": [{"version": "1", "projectId": "p", "observations": [theirs], "sessions": [session]}],
            "ours": [header, {"type": "later", "id": plant("record-id"), plant("key"): plant("field")}],
            "bad": [{"text": "Fine", "kind": plant("bad-line")}],
        }
        for kind, rows in files.items():
            file = self.home / f"{kind} {self.name('import-name')}.jsonl"
            file.write_text("".join(json.dumps(row) + "\n" for row in rows))
            self.run("import", str(file), works=kind not in ("bad", "ours"))

    def workflows(self):
        plant = self.plant
        phase = {"id": "try", "title": plant("phase"), "instructions": plant("instructions")}
        fields = {"id": "retry", "title": plant("workflow"), "description": plant("description")}
        fields |= {"triggers": ["deliveries retry"], "gates": ["pytest", plant("gate")], "phases": [phase]}
        page = {"id": "retries", "title": f"Pool timeout and deliveries {plant('page-title')}"}
        theirs = f"---\ndescription: {json.dumps(plant('windsurf'))}\n---\n1. Run {plant('windsurf-step')}\n"
        self.repo.write(
            {
                "docs/knowledge/workflows/retry.md": f"---\n{json.dumps(fields)}\n---\n".encode(),
                "docs/knowledge/workflows/bad.md": f"---\nid: [{plant('bad-yaml')}\n---\n".encode(),
                f"docs/knowledge/pages/by hand {self.name('page-name')}.md": (
                    f"---\n{json.dumps(page)}\n---\nRetry {plant('page')} [a](<{plant('link')}>)\n"
                ).encode(),
                f".windsurf/workflows/{self.name('windsurf-name')}.md": theirs.encode(),
            }
        )
        name, message = (
            quoteattr(re.sub(r"[\x00-\x08\x0b-\x1f]", "", plant(where))) for where in ("junit-name", "junit")
        )
        report = self.home / f"{self.name('report-name')}.xml"
        case = f"<testcase name={name}><failure message={message}/></testcase>"
        report.write_text(f"<testsuite>{case}</testsuite>", "utf-8")
        run = ("knowledge", "workflow", "run", "retry", "--task", f"{TASK} {plant('run-task')}")
        self.run(*run, "--junit", str(report), "--gate", "pytest")
        self.run(*run, "--outcome", "failed", "--reason", plant("run-reason"))
        self.run("knowledge", "workflow", "import", works=False)
        self.run("knowledge", "workflow", "apply", "retry", "--agent", "cursor")

    def hooks(self):
        plant = self.plant
        common = {"session_id": plant("session-id"), "cwd": str(self.repo.root)}
        edited = [self.repo.root / "app/db.py", self.repo.root / self.file]
        failure = f"Exit code 1\nFAILED tests/test_db.py::test_a - {plant('test-output')}\n1 failed in 0.1s"
        command = f"pytest -k {shlex.quote(plant('command'))}"
        events = [
            ("SessionStart", {"source": "startup"}),
            ("UserPromptSubmit", {"prompt": f"{TASK} {plant('prompt')}"}),
            *(("PostToolUse", {"tool_name": "Edit", "tool_input": {"file_path": str(p)}}) for p in edited),
            (
                "PostToolUseFailure",
                {"tool_name": "Bash", "tool_input": {"command": command}, "error": failure},
            ),
            ("UserPromptSubmit", {"prompt": f"Also the invoices {plant('later')}", "agent_id": plant("sub")}),
            ("PreCompact", {"trigger": "auto"}),
            ("SessionStart", {"source": "compact"}),
            ("Stop", {}),
            ("UserPromptSubmit", {"prompt": "Continue where we left off", "session_id": "next"}),
        ]
        for name, fields in events:
            event = read_event({**common, "hook_event_name": name, **fields}, "claude", "", None)
            self.shown.append(("hook", handle(event)))

    def filled(self, schema, where):
        if "enum" in schema:
            return schema["enum"][0]
        if schema.get("type") == "array":
            return [self.filled(schema["items"], where)]
        if schema.get("type") == "object":
            inner = schema.get("properties", {"feature": {}})
            return {name: self.filled(one, f"{where}.{name}") for name, one in inner.items()}
        return {"integer": 1, "boolean": False}.get(schema.get("type")) or f"pool {self.plant(where)}"

    async def tools(self):
        """Each tool with a text in all that it takes, and again without the arguments that it may refuse."""
        async with Client(build_server(self.repo.root, "full", pinned=True)) as client:
            for tool in (await client.list_tools()).tools:
                every = {
                    name: self.filled(schema, f"{tool.name}.{name}")
                    for name, schema in tool.input_schema["properties"].items()
                    if name not in CHOOSING and schema.get("type") != "boolean"
                }
                refused = ("anchors", "action", "filesModified", "budget", "text", "longTerm", "attachments")
                for given in (every, {name: every[name] for name in every if name not in refused}):
                    [block] = (await client.call_tool(tool.name, given)).content
                    assert not block.text.startswith("Unexpected"), (tool.name, block.text)
                    self.shown.append((tool.name, block.text))

    def dashboard(self):
        with api.Project(self.repo.root) as project:
            id_ = api.remember(project, "Invoices are rounded once.")["id"]
            text = f"Invoices are rounded twice {self.plant('dashboard')}"
            id_ = OPERATIONS["revise"].run(project, id=id_, text=text, reason=self.plant("revised"))["id"]
            OPERATIONS["retire"].run(project, id=id_, reason=self.plant("retired"))
            OPERATIONS["explain"].run(project, task=f"{TASK} {self.plant('explained')}")
            self.ids.append(id_)

    def views(self):
        both = self.both
        for words in ("compile", "review reflect", "jobs run wiki-lint"):
            self.run("knowledge", *words.split(), works=False)
        for task in (f"{TASK} {self.plant('task')}", "drain_pool waits", "Continue where we left off"):
            both("context", task, "--budget", "2000")
            both("context", task, "--explain")
        for id_ in self.ids:
            both("claim", "show", id_)
        for item in both("knowledge", "review", "list")["items"]:
            both("knowledge", "review", "show", item["id"])
        for words in (
            *("search pool --retired --limit 50", "check", "check AGENTS.md", "check --base HEAD~1"),
            *("claim served", "status", "index --skipped", "backup", "merge", "hook --log"),
            *(
                f"knowledge {words}"
                for words in ("status", "query pool", "lint", "claims", "origins", "jobs")
            ),
            *(f"knowledge workflow {words}" for words in ("list", "show retry", "runs")),
            *("knowledge workflow preview retry --agent cursor", "knowledge show retries"),
        ):
            both(*words.split())
        self.run("check", "--base", "HEAD~1", "--format", "github")
        self.run("export")


@pytest.fixture
def tour(make_repo, tmp_path, monkeypatch):
    """tour(plant) is a `Tour` that has yet to start. Temporary files go to `tmp_path / "temporary"`."""
    for name in ("home", "temporary"):
        (tmp_path / name).mkdir()
    for name in ("CODEX_HOME", "XDG_CONFIG_HOME", "NO_COLOR", "FORCE_COLOR", "TERM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    if sys.platform == "win32":
        pytest.skip("the planted texts are no file names on Windows")
    monkeypatch.chdir((repo := make_repo()).root)
    return lambda plant: Tour(repo, tmp_path / "home", plant)
