"""Adds a sample of the formats that this release writes: python tests/formats/make_sample.py NAME FOLDER

FOLDER is made and worked in. Checkpoints and runs record its path, so choose one that tells nothing.
"""

import json
import os
import shutil
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from test_samples import NOW, accept_pages, commit, readings, records

from memorix import api
from memorix.capture.conversations.checkpoints import save_checkpoint
from memorix.capture.conversations.test_runs import record_test
from memorix.capture.imports.transfer import import_text
from memorix.knowledge.claims.archiving import archive
from memorix.knowledge.claims.curation import confirm, dispute, pin, remove_source, resolve, restore
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import reject
from memorix.knowledge.workspace.workflows.reporting import workflow_run
from memorix.workset.workflow_operations import workflow_new

POOL = """class Pool:
    def acquire(self):
        return self.idle.get(timeout=30)

    def release(self, connection):
        self.idle.put(connection)
"""
ROUNDING = """def round_total(order):
    cents = sum(line.cents for line in order.lines)
    return cents // 5 * 5
"""
CODE = {
    "pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "AGENTS.md": "# Rules\n\n- Never call `Pool.release` twice, because the pool would hand it out twice.\n",
    "shop/pool.py": POOL,
    "shop/invoices.py": ROUNDING + "\n\ndef render_invoice(order):\n    return str(order)\n",
    "shop/fax.py": "def send_fax(number):\n    return dial(number)\n",
    "web/cart.ts": "export function addItem(cart: Cart, item: Item) {\n  return [...cart, item];\n}\n",
    "relay/main.go": "package main\n\nfunc (r *Relay) Flush() int {\n\treturn len(r.queue)\n}\n",
    "deploy.yaml": "replicas: 3\n",
    "tests/test_pool.py": "from shop.pool import Pool\n\n\ndef test_acquire():\n    assert Pool()\n",
}
HISTORY = [
    {"date": "2027-01-04T09:00:00Z", "message": "Start the shop", "files": CODE},
    {
        "date": "2027-01-05T09:00:00Z",
        "message": "Fix a deadlock in Pool.release\n\nPool.release must not block, because callers hold the"
        " lock that Pool.acquire waits for.",
        "files": {"shop/pool.py": (POOL := POOL.replace("put(", "put_nowait("))},
    },
    {
        "date": "2027-05-20T09:00:00Z",
        "message": "Tidy up",
        "files": {
            "shop/pool.py": POOL.replace("30", "60"),
            "shop/invoices.py": "def render_invoice(order):\n    return str( order )  # as before\n",
            "shop/money.py": ROUNDING,
            "shop/fax.py": None,
        },
    },
]
NOTES = ["Support answers in French.", "The door code is the founder's birthday.", "发票每晚生成。"]
GRAPH = [
    {"type": "entity", "name": "Depot", "entityType": "place", "observations": ["Opens at dawn"]},
    {"type": "relation", "from": "Depot", "to": "Harbour", "relationType": "ships_to"},
]


class Clock:
    now = datetime(2027, 1, 6, 9, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(seconds=1)
        return self.now


def live(project, teammate, clock, notes):
    def said(text, *anchors, **details):
        return api.remember(project, text, anchors, **details)["id"]

    idle = said("The staging cluster is shared."), said("Demos are given on request.")
    for _ in range(60):
        clock.now += timedelta(days=1)
        api.context(project, "hello")
    archive(project)
    restore(project, idle[0])

    api.init_workspace(project, "docs/knowledge")
    api.ingest(project)
    api.import_file(project, notes)
    import_text(project, "\n".join(map(json.dumps, GRAPH)), "memory.jsonl")
    api.forget(project, api.search(project, NOTES[1])["claims"][0]["id"], purge=True)
    changed = said("Pool.acquire times out after 30 seconds.", evidence=["commit:HEAD"])
    moved = said("round_total rounds down to five cents.", kind="decision", alternatives=["Round half up"])
    said("send_fax needs the country code.", kind="gotcha")
    said("addItem never changes its cart.", links=[moved], tags=["web"])
    said("Relay.Flush only counts.", evidence=["verifies:run:ci/7"])
    said("There are 3 replicas.", "deploy.yaml", subject="shop", predicate="replicas", value="3")
    said(
        "Sales tax is frozen.",
        "shop/",
        valid_from="2027-01-01",
        valid_to="2028-01-01",
        stale_after="2027-12-01",
    )
    kept = said("render_invoice leaves out the tax.", evidence=["document:AGENTS.md"])
    confirm(project, kept, reason="Read it again.")
    remove_source(project, show(project, kept)["evidence"][0]["id"], reason="It was hearsay.")
    pin(project, said("Never force a push."))
    pin(project, pin(project, kept)["id"], False)
    said("Exports go by courier.", topic_key="exports")
    revised = said("Exports go by post.", topic_key="exports")
    restore(project, api.forget(project, revised)["id"])
    api.forget(project, said("The office has a fax."), reason="It was sold.")
    said("The upload limit is 5 MB.")
    said("The upload limit is 10 MB.")
    said("Sessions expire after 2 days.")
    resolve(project, said("Sessions expire after 7 days."), "It was measured.")
    dispute(project, said("Backups are tested weekly."), "The last test was in March.")
    said("Couriers may be tipped.", review="draft")
    reject(project, said("Nobody reads the logs.", review="draft"), reason="Some do.")

    api.share(project, [changed, moved, revised])
    api.share(teammate, [api.remember(teammate, "Refunds need a receipt.", kind="decision")["id"]])
    workflow_new(project, ["bugfix"])
    accept_pages(project)
    page = project.root / "docs/knowledge/pages/decisions.md"
    page.write_bytes(page.read_bytes() + b"\nWritten by a person.\n")

    run = workflow_run(project, "bugfix", "Fix the deadlock", phases=["reproduce"])
    gates = [gate["gate"] for gate in run["gates"]]
    workflow_run(project, "bugfix", failed=gates[:1], outcome="failed", failure_reason="It still hangs.")
    workflow_run(project, "bugfix", "Fix the deadlock for good", passed=gates, outcome="passed")
    record_test(project, "pytest -q", "passed", "1 passed", "claude")
    save_checkpoint(project, "c1", agent="claude", task="Speed up Pool.acquire", files=["shop/pool.py"])

    commit(project.root, HISTORY[-1])
    api.ingest(project)
    rejected, *_ = compile_wiki(project)["proposed"].values()
    reject(project, rejected, reason="Not now.")


def main(name, folder):
    sample, work = Path(__file__).parent / "samples" / name, Path(folder)
    sample.mkdir(parents=True)
    (root := work / "shop").mkdir(parents=True)
    os.environ.update(MEMORIX_WORKER="off", GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")

    def write(file, text):
        (sample / file).write_bytes(f"{text}\n".encode())

    def opened(who):
        return api.Project(root, environ={**os.environ, "MEMORIX_DATA_DIR": str(work / who)}, clock=clock)

    write("history.json", json.dumps(HISTORY, indent=1))
    write("notes.jsonl", "\n".join(json.dumps({"text": text}) for text in NOTES))
    for step in HISTORY[:-1]:
        commit(root, step)
    clock = Clock()
    with opened("ours") as project, opened("theirs") as teammate:
        live(project, teammate, clock, sample / "notes.jsonl")
        clock.now = NOW
        lines = list(api.export_ledger(project))
        write("export.jsonl", "\n".join(lines))
        ids = {record["claim"] for record in records(lines) if record["type"] == "event"}
        ids |= {claim["id"] for claim in api.check(project)["claims"]}
        write("expected.json", json.dumps(readings(project, sorted(ids)), indent=1, ensure_ascii=False))
        shutil.copy(project.home / "ledger.db", sample)
    shutil.copytree(root / "docs", sample / "checkout" / "docs")
    shutil.copy(root / "memorix.toml", sample / "checkout")


if __name__ == "__main__":
    main(*sys.argv[1:])
