"""Is the dashboard quick with a large ledger?

    python -m benchmarks.dashboard CASES --repos DIR --work DIR [--claims 100000] [--back 300]

The ledger is filled as in `claims_scale`. The checkout is then moved back by some commits, so that many
anchored files differ from what the claims were tied to. Each route is called over HTTP.
"""

import json
import os
import statistics
import time
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from benchmarks.cases import Workbench, first_line, last_cases, one_repository_parser
from benchmarks.claims_scale import fill, notes
from memorix import api
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.surfaces.dashboard.operations import OPERATIONS
from memorix.surfaces.dashboard.server import TOKEN_HEADER, serve_in_background
from memorix.workset.workflow_operations import workflow_new


class Page:
    def __init__(self, url: str) -> None:
        self._address = urlsplit(url).netloc
        (self._token,) = parse_qs(urlsplit(url).query)["token"]

    def _ask(self, method: str, path: str, body: str | None = None) -> str:
        connection = HTTPConnection(self._address)
        try:
            connection.request(method, path, body, {TOKEN_HEADER: self._token})
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        if response.status != 200:
            raise SystemExit(f"{path}: {text}")
        return text

    def call(self, route: str, **given: Any) -> Any:
        if OPERATIONS[route].method == "GET":
            return json.loads(self._ask("GET", f"/api/{route}?{urlencode(given)}"))
        return json.loads(self._ask("POST", f"/api/{route}", json.dumps(given)))

    def measure(self, label: str, route: str, repeats: int = 5, **given: Any) -> Any:
        wall, cpu = [], []
        for _ in range(1 + repeats):
            start, start_cpu = time.perf_counter(), time.process_time()
            answer = self.call(route, **given)
            wall.append((time.perf_counter() - start) * 1000)
            cpu.append((time.process_time() - start_cpu) * 1000)
        later = (f"{statistics.median(times[1:]):,.0f}" if repeats else "" for times in (cpu, wall))
        print(f"| {label} | {cpu[0]:,.0f} | {' | '.join(later)} |", flush=True)
        return answer


def measure_all(page: Page, task: str) -> None:
    print("| Route | First call, CPU | Later calls, CPU | Later calls, wall |\n| --- | --- | --- | --- |")
    page.measure("Overview: badges", "attention")
    page.measure("Overview: claims over time", "timeline")
    root = page.measure("Overview: map, while claims are being checked", "repository")
    waiting, start = root["unjudged"], time.process_time()
    while root["unjudged"]:
        root = page.call("repository")
    checking = time.process_time() - start
    page.measure("Overview: map, all checked", "repository")
    folder = root["parts"][0]["parts"][0]["path"]
    page.measure("Overview: map of the fullest folder", "repository", path=folder)
    page.measure("Workset: preview", "explain", task=task)
    page.measure("Workset: recently served", "served")
    total = page.measure("Claims: first page", "claims")["total"]
    page.measure("Claims: last page", "claims", offset=total - 25)
    page.measure("Claims: a common word", "claims", query="field")
    page.measure("Claims: three words", "claims", query="query set filter")
    page.measure("Claims: by kind and folder", "claims", kind="gotcha", path=folder)
    stale = page.measure("Claims: stale ones", "claims", freshness="stale")["claims"][0]["id"]
    page.measure("A claim", "claim", id=stale)
    page.measure("A claim's diff", "code", id=stale)
    page.measure("Conflicts", "conflicts")
    if items := page.measure("Review: queue", "review", limit=100)["items"]:
        page.measure("Review: an item", "review-item", id=items[0]["id"])
    page.measure("Graph", "map")
    if pages := page.measure("Knowledge: contents", "pages")["pages"]:
        page.measure("Knowledge: a page with its backlinks", "page", name=pages[len(pages) // 2]["name"])
        page.measure("Knowledge: broken links", "broken-links")
    if workflows := page.measure("Workflows: list", "workflows")["workflows"]:
        page.measure("Workflows: one", "workflow", id=workflows[0]["id"])
        page.measure("Workflows: runs", "runs", id=workflows[0]["id"])
    page.measure("Knowledge: the whole lint", "lint", repeats=0)
    page.measure("Pinning a claim", "pin", repeats=0, id=stale)
    page.measure("The map after that write", "repository", repeats=0)
    page.call("pin", id=stale, pinned=False)
    print(f"\n{total:,} claims, {root['stale']:,} of them stale; {len(pages):,} pages.")
    print(
        f"After the first six calls of the map, {waiting:,} were unchecked, and took {checking:.0f} s of CPU."
    )


def main() -> None:
    parser = one_repository_parser(__doc__, repo="django/django", tasks=1)
    parser.add_argument("--claims", type=int, default=100_000)
    parser.add_argument(
        "--work", type=Path, required=True, help="keeps the checkout and the ledger between runs"
    )
    parser.add_argument("--back", type=int, default=300, help="commits")
    options = parser.parse_args()
    case = last_cases(options)[-1]
    os.environ.update(MEMORIX_DATA_DIR=str(options.work.resolve() / "data"), MEMORIX_WORKER="off")
    bench = Workbench(options.repos, options.work)
    project = bench.at(options.repo, case["base_commit"])
    api.index(project)
    fill(project, options.claims, notes(project.root), float("inf"))
    if project.workspace() is None:
        workflow_new(project)
        compile_wiki(project)
    project = bench.at(options.repo, f"{case['base_commit']}~{options.back}")
    api.index(project)
    api.context(project, first_line(case["task"]))
    bench.close()
    measure_all(Page(serve_in_background(project.root)), case["task"])


if __name__ == "__main__":
    main()
